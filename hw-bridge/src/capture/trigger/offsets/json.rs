//! A clock's offset in CTF 2, or in its first proposal.

use ctf_metadata::ClockClass;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value, json};

pub fn set_offset(text: &str, clock: &ClockClass) -> Option<String> {
    let (seconds, cycles) =
        (i64::try_from(clock.offset_seconds).ok()?, u64::try_from(clock.offset_cycles).ok()?);
    fragments(text).find_map(|old| {
        let mut new: Value = serde_json::from_str(old).ok()?;
        if new["type"] == "clock-class" && new["id"] == *clock.name {
            new["offset-from-origin"] = json!({ "seconds": seconds, "cycles": cycles });
        } else if new["fragment"] == "data-stream-clock-class" && new["name"] == *clock.name {
            (new["offset-seconds"], new["offset-cycles"]) = (seconds.into(), cycles.into());
        } else {
            return None;
        }
        let start = old.as_ptr().addr() - text.as_ptr().addr();
        Some(format!("{}{new}{}", &text[..start], &text[start + old.len()..]))
    })
}

/// They follow record separators or one another, or are the items of an array.
fn fragments(text: &str) -> impl Iterator<Item = &str> {
    let values = text.split('\x1e').flat_map(|record| {
        Deserializer::from_str(record).into_iter::<&RawValue>().map_while(Result::ok)
    });
    let items = |value| serde_json::from_str(RawValue::get(value)).unwrap_or_else(|_| vec![value]);
    values.flat_map(items).map(RawValue::get)
}

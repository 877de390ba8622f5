//! Reading numbers, strings and blobs, and checking that they fit.

use super::node::{self, Checked, JsonMembers, ValueMistake, brief, suggestion};
use super::{EXPONENT, MANTISSA, PADDED};
use crate::float::from_double;
use crate::{RawValues, StoredValue};
use ctf_core::{ByteOrder, limits};
use ctf_metadata::{Encoding, Integer, Meaning};
use num_bigint::BigInt;

/// A wrong label is compared with only this many labels, since every event may repeat the mistake.
const SUGGESTED_LABELS: usize = 1000;

/// An integer's value, and the bytes that it takes at least if its length is variable.
pub(super) fn integer<'t>(
    text: &'t str,
    class: &Integer,
    raw: &mut RawValues,
) -> Checked<'t, (StoredValue, u16)> {
    let bits = class.layout.map_or(limits::NUMBER_BITS / 7 * 7, |layout| layout.bits);
    let value = match (text, &class.meaning) {
        ("true" | "false", Meaning::Boolean) => StoredValue::Unsigned((text == "true").into()),
        (_, Meaning::Enumeration(mappings)) if text.starts_with('"') => {
            let label = node::string(text)?;
            let range = mappings.named(&label).and_then(|its| its.ranges.first());
            let labels = mappings.all().iter().take(SUGGESTED_LABELS).map(|its| &*its.label);
            let cause = || format!("there is no such label{}", suggestion(&label, labels));
            let range = range.ok_or_else(|| ValueMistake::new(text, cause()))?;
            in_range(text, (*range.start()).into(), bits, class.signed)
                .map(|its| raw.keep_integer(its))?
        }
        _ if class.layout.is_none() && text.starts_with('{') => {
            let [value, width] = pair(text, PADDED)?;
            let width = whole(width, 13, false)?.try_into().unwrap_or(0);
            return Ok((raw.keep_integer(whole(value, bits, class.signed)?), width));
        }
        _ => match (text.parse::<u64>(), bits - u32::from(class.signed)) {
            (Ok(value), room) if value.checked_shr(room).unwrap_or(0) == 0 => {
                StoredValue::Unsigned(value)
            }
            _ => raw.keep_integer(whole(text, bits, class.signed)?),
        },
    };
    Ok((value, 0))
}

fn whole(text: &str, bits: u32, is_signed: bool) -> Checked<'_, BigInt> {
    // Scripts write whole numbers as `5.0` once they have divided.
    let text = text.strip_suffix(".0").unwrap_or(text);
    let digits = text.strip_prefix('-').unwrap_or(text);
    if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return Err(ValueMistake::expected(text, "an integer"));
    }
    // Parsing takes quadratic time, and more digits than bits cannot fit.
    let number =
        Some(text).filter(|_| digits.len() <= bits as usize).and_then(|text| text.parse().ok());
    in_range(text, number.unwrap_or_else(|| BigInt::from(1) << bits), bits, is_signed)
}

pub(super) fn in_range(
    text: &str,
    number: BigInt,
    bits: u32,
    is_signed: bool,
) -> Checked<'_, BigInt> {
    let highest: BigInt = (BigInt::from(1) << (bits - u32::from(is_signed))) - 1;
    let lowest = if is_signed { !&highest } else { BigInt::ZERO };
    if lowest <= number && number <= highest {
        return Ok(number);
    }
    let kind = if is_signed { "a signed" } else { "an unsigned" };
    let range = if bits <= 64 { format!(" ({lowest} to {highest})") } else { String::new() };
    Err(ValueMistake::new(
        text,
        format!("{} does not fit {kind} integer of {bits} bits{range}", brief(text)),
    ))
}

fn pair<'t>(text: &'t str, keys: [&str; 2]) -> Checked<'t, [&'t str; 2]> {
    let mut object = JsonMembers::parse(text)?;
    let values = keys.map(|key| object.take(key));
    object.finish(keys)?;
    let [Some(first), Some(second)] = values else {
        return Err(ValueMistake::new(
            text,
            format!("it needs both `{}` and `{}`", keys[0], keys[1]),
        ));
    };
    Ok([first, second])
}

pub(super) fn float(text: &str, bits: u32, exponent_bits: u8) -> Checked<'_, BigInt> {
    let fraction_bits = bits - 1 - u32::from(exponent_bits);
    let double = match text {
        "\"NaN\"" => Ok(f64::NAN),
        "\"Infinity\"" => Ok(f64::INFINITY),
        "\"-Infinity\"" => Ok(f64::NEG_INFINITY),
        _ if text.starts_with('{') => {
            let [mantissa, exponent] = pair(text, [MANTISSA, EXPONENT])?;
            let part = |text, bits, key| match text {
                "0" => Ok(BigInt::ZERO),
                _ => whole(text, bits, false).map_err(|its| its.within(format_args!(".{key}"))),
            };
            let high = part(exponent, bits - fraction_bits, EXPONENT)?;
            return Ok(high << fraction_bits | part(mantissa, fraction_bits, MANTISSA)?);
        }
        // By way of a double, it would be rounded twice.
        _ if (bits, exponent_bits) == (32, 8) => text.parse::<f32>().map(f64::from),
        _ => text.parse(),
    };
    let double = double
        .map_err(|_| ValueMistake::expected(text, "a number, or its `mantissa` and `exponent`"))?;
    let raw = from_double(double, bits, exponent_bits)
        .filter(|_| double.is_finite() || text.starts_with('"'));
    raw.ok_or_else(|| {
        ValueMistake::new(text, format!("{} does not fit a float of {bits} bits", brief(text)))
    })
}

/// A string in this encoding or, with none, hexadecimal digits; or an array of bytes.
pub(super) fn bytes<'t>(text: &'t str, encoding: Option<Encoding>) -> Checked<'t, Vec<u8>> {
    if text.starts_with('[') {
        // Plain bytes need no list of items, and so may be more than an event has values.
        if let Ok(bytes) = serde_json::from_str(text) {
            return Ok(bytes);
        }
        let items = node::array(text, limits::WRITTEN_VALUES)?.into_iter().enumerate();
        // The characters of TSDL may be signed integers.
        let byte = |text: &'t str| {
            let number = whole(text, 8, encoding.is_some() && text.starts_with('-'))?;
            Ok(i16::try_from(number).unwrap_or(0) as u8)
        };
        return items
            .map(|(index, item)| {
                byte(item).map_err(|its: ValueMistake<'t>| its.within(format_args!("[{index}]")))
            })
            .collect();
    }
    let string = node::string(text)?;
    let ordered = |code: u32, size: usize, order| {
        let shifts = (0..size)
            .map(move |index| if order == ByteOrder::Big { size - 1 - index } else { index });
        shifts.map(move |shift| (code >> (8 * shift)) as u8)
    };
    Ok(match encoding {
        Some(Encoding::Utf8) => string.into_owned().into_bytes(),
        Some(Encoding::Utf16(order)) => {
            string.encode_utf16().flat_map(|code| ordered(code.into(), 2, order)).collect()
        }
        Some(Encoding::Utf32(order)) => {
            string.chars().flat_map(|code| ordered(code.into(), 4, order)).collect()
        }
        None => {
            let digit = |byte: &u8| char::from(*byte).to_digit(16);
            let bytes = string
                .as_bytes()
                .chunks(2)
                .map(|pair| Some((digit(&pair[0])? << 4 | digit(pair.get(1)?)?) as u8));
            let bytes: Option<_> = bytes.collect();
            bytes.ok_or_else(|| {
                ValueMistake::new(text, "a blob needs two hexadecimal digits for each byte")
            })?
        }
    })
}

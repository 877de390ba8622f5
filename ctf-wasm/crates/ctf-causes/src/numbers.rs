//! How results give their numbers.

use serde::Serializer;

/// JavaScript gets counts and durations as numbers, and only times as `bigint`.
pub fn number<S: Serializer>(value: &u64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(*value as f64)
}

/// As [`number`], for one that may be missing.
pub fn optional_number<S: Serializer>(value: &Option<u64>, out: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => number(value, out),
        None => out.serialize_none(),
    }
}

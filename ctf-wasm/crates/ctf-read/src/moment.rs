//! Times as people write them, where no calendar is involved.

use crate::Nanos;
use ctf_core::TimeError;
use std::str::FromStr;

/// A number of seconds or of another unit, as in `1700000000.000000120` or `+1.5ms`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// From the clock's origin.
    Absolute(Nanos),
    /// From the first event. It is written with `+`.
    AfterStart(Nanos),
}

impl FromStr for Moment {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let is_offset = text.trim_start().starts_with('+');
        text.parse().map(if is_offset { Self::AfterStart } else { Self::Absolute })
    }
}

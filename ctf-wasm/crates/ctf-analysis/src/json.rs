//! The results of the analysis as JSON. They are declared for JavaScript, so their keys are put in
//! snake case, and their whole numbers lose their `.0`.

use serde::Serialize;
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter, Serializer};
use std::io::{self, Write};

/// Writes a result as the `ctf` program does.
pub fn write_json(result: &impl Serialize, out: &mut impl Write) -> io::Result<()> {
    let formatter = SnakeCase { inner: PrettyFormatter::new(), is_in_key: false };
    result.serialize(&mut Serializer::with_formatter(&mut *out, formatter))?;
    writeln!(out)
}

pub(crate) fn write_compact(result: &impl Serialize, out: &mut Vec<u8>) -> serde_json::Result<()> {
    let formatter = SnakeCase { inner: CompactFormatter, is_in_key: false };
    result.serialize(&mut Serializer::with_formatter(out, formatter))
}

struct SnakeCase<F> {
    inner: F,
    is_in_key: bool,
}

macro_rules! as_inner {
    ($($method:ident($($first:ident)?)),*) => {$(
        fn $method<W: ?Sized + Write>(&mut self, out: &mut W $(, $first: bool)?) -> io::Result<()> {
            self.inner.$method(out $(, $first)?)
        }
    )*};
}

impl<F: Formatter> Formatter for SnakeCase<F> {
    as_inner!(begin_array(), end_array(), begin_array_value(first), end_array_value());
    as_inner!(begin_object(), end_object(), begin_object_value(), end_object_value());

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.is_in_key = true;
        self.inner.begin_object_key(out, first)
    }

    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if !std::mem::take(&mut self.is_in_key) {
            return out.write_all(text.as_bytes());
        }
        text.chars().try_for_each(|letter| match letter.is_ascii_uppercase() {
            true => write!(out, "_{}", letter.to_ascii_lowercase()),
            false => write!(out, "{letter}"),
        })
    }

    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        let is_whole = value.fract() == 0.0 && value.abs() < u64::MAX as f64;
        if is_whole { write!(out, "{value:.0}") } else { self.inner.write_f64(out, value) }
    }
}

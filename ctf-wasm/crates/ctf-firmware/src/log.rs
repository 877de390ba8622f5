//! Filling in the format of a log line with its arguments.

use ctf_core::{Place, Visitor};
use ctf_metadata::{Metadata, Scope};
use ctf_read::Event;
use fish_printf::{Arg, printf_c_locale};

/// The name of a log line's class is this and its format.
pub(crate) const LOG_PREFIX: &str = "log: ";
const MOST_ARGUMENTS: usize = 8;
/// The highest width or precision.
const WIDEST: i64 = 256;

/// The format of one of the recorder's log lines.
#[derive(Clone, Debug)]
pub struct LogFormat(String);

#[derive(Clone, Debug)]
enum Argument {
    /// Its two's complement, and its width.
    Integer(u64, u32),
    Float(f64),
    Text(String),
}

impl LogFormat {
    /// For each event class, its format if it is a log line. It is empty for another tracer.
    pub fn of_classes(metadata: &Metadata) -> Vec<Option<Self>> {
        let classes = metadata.events.iter().filter(|_| metadata.is_of_recorder());
        classes
            .map(|class| Some(Self(class.name.as_ref()?.strip_prefix(LOG_PREFIX)?.into())))
            .collect()
    }

    /// The line as `printf` would write it. It may have any characters.
    pub fn message(&self, event: &Event<'_>) -> String {
        let mut collector = Collector { metadata: event.metadata(), arguments: Vec::new() };
        event.visit(&mut (), &mut collector);
        fill(&self.0, &collector.arguments)
    }
}

struct Collector<'a> {
    metadata: &'a Metadata,
    arguments: Vec<Argument>,
}

impl Collector<'_> {
    fn add(&mut self, place: Place, argument: impl FnOnce(u32) -> Argument) {
        let field = &self.metadata[place.field];
        if field.scope == Scope::Payload && self.arguments.len() < MOST_ARGUMENTS {
            let layout = field.kind.integer().and_then(|integer| integer.layout);
            self.arguments.push(argument(layout.map_or(64, |layout| layout.bits.clamp(1, 64))));
        }
    }
}

impl Visitor for Collector<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        self.add(place, |bits| Argument::Integer(value, bits));
    }

    fn signed(&mut self, place: Place, value: i64) {
        self.unsigned(place, value as u64);
    }

    fn float(&mut self, place: Place, value: f64) {
        self.add(place, |_| Argument::Float(value));
    }

    fn bytes(&mut self, place: Place, value: &[u8]) {
        self.add(place, |_| Argument::Text(String::from_utf8_lossy(value).into()));
    }
}

/// A conversion that does not fit its argument stays as it is written.
fn fill(mut format: &str, arguments: &[Argument]) -> String {
    let (mut line, mut arguments) = (String::new(), arguments.iter());
    while let Some(start) = format.find('%') {
        line += &format[..start];
        let rest = &format[start + 1..];
        let length = rest.find(|letter| !"-+ #0123456789.*hljztL".contains(letter));
        let Some((length, letter)) = length.and_then(|at| Some((at, rest[at..].chars().next()?)))
        else {
            return line + &format[start..];
        };
        let end = start + 1 + length + letter.len_utf8();
        match letter {
            '%' => line.push('%'),
            _ => {
                line += convert(&rest[..length], letter, &mut arguments)
                    .as_deref()
                    .unwrap_or(&format[start..end])
            }
        }
        format = &format[end..];
    }
    line + format
}

/// `options` is what stands between the `%` and the `letter`.
fn convert<'a>(
    options: &str,
    letter: char,
    arguments: &mut impl Iterator<Item = &'a Argument>,
) -> Option<String> {
    let signed = |value: u64, bits: u32| (value << (64 - bits)) as i64 >> (64 - bits);
    let mut values = Vec::new();
    for _ in options.matches('*') {
        let &Argument::Integer(value, bits) = arguments.next()? else { return None };
        values.push(Arg::SInt(signed(value, bits).clamp(-WIDEST, WIDEST), 32));
    }
    let (argument, layout) = (arguments.next()?, options.trim_end_matches(char::is_alphabetic));
    let mut numbers =
        layout.split(|sign: char| !sign.is_ascii_digit()).filter(|its| !its.is_empty());
    numbers.all(|digits| digits.parse().is_ok_and(|number: i64| number <= WIDEST)).then_some(())?;
    values.push(match *argument {
        Argument::Integer(value, bits) => {
            let bits = bits.min(match &options[layout.len()..] {
                "hh" => 8,
                "h" => 16,
                _ if letter == 'c' => 8,
                _ => 64,
            });
            match letter {
                'd' | 'i' => Arg::SInt(signed(value, bits), 64),
                _ => Arg::UInt(value << (64 - bits) >> (64 - bits)),
            }
        }
        Argument::Float(value) => Arg::Float(value),
        Argument::Text(ref text) => Arg::Str(text),
    });
    // A pointer to characters was recorded as its text.
    let letter = if letter == 'p' && matches!(argument, Argument::Text(_)) { 's' } else { letter };
    let mut text = String::new();
    printf_c_locale(&mut text, format!("%{layout}{letter}").as_str(), &mut values).ok()?;
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::Argument::{Float, Integer, Text};
    use super::*;

    #[test]
    fn the_letter_decides_the_sign_and_the_field_the_width() {
        let minus_one = [Integer(u64::MAX, 32), Integer(0xffff_ffff, 32), Integer(0x1ff, 32)];
        assert_eq!(fill("%lx %d %hhu%%", &minus_one), "ffffffff -1 255%");
    }

    #[test]
    fn a_conversion_that_does_not_fit_stays() {
        let arguments = [Text("a".into()), Float(1.5), Integer(1, 32), Integer(2, 32)];
        assert_eq!(fill("%d %.2f %n %é %d %", &arguments), "%d 1.50 %n %é %d %");
    }

    #[test]
    fn no_width_makes_a_long_line() {
        assert_eq!(fill("%999999999d", &[Integer(1, 32)]), "%999999999d");
        assert_eq!(fill("%*d", &[Integer(1 << 30, 32), Integer(1, 32)]).len(), WIDEST as usize);
    }
}

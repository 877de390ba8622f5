//! Drawing a value of a type, writing it, and giving its JSON.

use super::bits::Writer;
use super::layout::{Int, Layout, Length, Type};
use fastrand::Rng;
use std::collections::HashMap;

pub struct Encoder<'a> {
    pub layout: &'a Layout,
    pub rng: &'a mut Rng,
    pub out: &'a mut Writer,
    pub counts: HashMap<String, u64>,
}

impl Encoder<'_> {
    pub fn value(&mut self, name: &str, class: &Type) -> String {
        self.out.align(self.layout.alignment_of(class));
        match class {
            Type::Integer(int) => self.integer(*int).to_string(),
            Type::Boolean(int) => (self.integer(*int) != 0).to_string(),
            &Type::Count(int, bound, selects) => {
                let count = self.rng.u64(..bound);
                self.out.put(int, count.into());
                self.counts.insert(name.to_owned(), count);
                match selects {
                    true => format!(r#"{{"value":{count},"labels":["o{count}"]}}"#),
                    false => count.to_string(),
                }
            }
            Type::Float(int) => {
                let value = f32::from(self.rng.i16(..)) / 8.0;
                let bits = if int.bits == 32 {
                    value.to_bits().into()
                } else {
                    f64::from(value).to_bits()
                };
                self.out.put(*int, bits.into());
                format!("{:?}", f64::from(value))
            }
            &Type::String(unit) => {
                let text: String =
                    (0..self.rng.usize(..20)).map(|_| self.rng.alphanumeric()).collect();
                for byte in text.bytes().chain([0]) {
                    self.out.put(self.layout.int(8 * unit as u32), byte.into());
                }
                format!("\"{text}\"")
            }
            Type::Text(length) => {
                let bytes = self.bytes(length, b"ab\0");
                format!("\"{}\"", String::from_utf8(bytes).unwrap().split('\0').next().unwrap())
            }
            Type::Blob(length) => {
                let digits =
                    self.bytes(length, b"\0\x0f\xa5").into_iter().map(|byte| format!("{byte:02x}"));
                format!("\"{}\"", digits.collect::<String>())
            }
            Type::Structure(_, members) => {
                let member = |(name, class): &(String, Type)| {
                    format!("\"{name}\":{}", self.value(name, class))
                };
                format!("{{{}}}", members.iter().map(member).collect::<Vec<_>>().join(","))
            }
            Type::Union(int) => {
                let word = self.integer(*int);
                let &[first, second] = self.out.bytes.last_chunk().unwrap();
                format!(r#"{{"word":{word},"bytes":[{first},{second}]}}"#)
            }
            Type::Array(_, length, element) => {
                let elements: Vec<_> =
                    (0..self.length(length)).map(|_| self.value("", element)).collect();
                format!("[{}]", elements.join(","))
            }
            Type::Variant(tag, options) => self.value("", &options[self.counts[tag] as usize]),
            Type::Optional(flag, _) if self.counts[flag] == 0 => "null".into(),
            Type::Optional(_, inner) => self.value("", inner),
        }
    }

    /// The extremes are drawn often.
    fn integer(&mut self, int: Int) -> i128 {
        let bits = if int.bits == 0 { self.rng.u32(1..100) } else { int.bits };
        let pattern = [0, u128::MAX, 1 << 127].get(self.rng.usize(..12)).copied();
        let pattern = pattern.unwrap_or_else(|| self.rng.u128(..));
        let value = if int.signed {
            pattern as i128 >> (128 - bits)
        } else {
            (pattern >> (128 - bits)) as i128
        };
        self.out.put(int, value);
        value
    }

    fn length(&self, length: &Length) -> u64 {
        match length {
            Length::Fixed(length) => *length,
            Length::Field(name) => self.counts[name],
        }
    }

    fn bytes(&mut self, length: &Length, alphabet: &[u8]) -> Vec<u8> {
        let bytes: Vec<_> =
            (0..self.length(length)).map(|_| *self.rng.choice(alphabet).unwrap()).collect();
        self.out.put_bytes(&bytes);
        bytes
    }
}

//! Numbers as people read them.

use super::number::Number;
use ctf_metadata::{Integer, Kind, Meaning};
use num_bigint::{BigInt, Sign};

/// The value of a field of this kind in its declared base, or in `base`, and the labels that it has.
pub fn number_text(
    number: &Number,
    kind: Option<&Kind>,
    base: Option<u8>,
) -> (String, Vec<String>) {
    let whole = match number {
        Number::Float(value) => return (float_text(*value, kind), Vec::new()),
        Number::Integer(value) => BigInt::from(*value),
        Number::Big(value) => BigInt::clone(value),
    };
    let class = kind.and_then(Kind::integer);
    let bits = class.and_then(|class| class.layout).map(|layout| layout.bits);
    let digits = match class.map(|class| &class.meaning) {
        Some(Meaning::Boolean) => (whole.sign() != Sign::NoSign).to_string(),
        _ => digits(&whole, base.or(class.map(|class| class.base)).unwrap_or(10), bits),
    };
    (digits, class.map(|class| labels(class, &whole)).unwrap_or_default())
}

fn float_text(value: f64, kind: Option<&Kind>) -> String {
    match kind {
        Some(Kind::Float { layout, exponent_bits: 8 }) if layout.bits == 32 => {
            format!("{:?}", value as f32)
        }
        _ => format!("{value:?}"),
    }
}

/// In a base other than ten, a negative number shows its bits.
fn digits(value: &BigInt, base: u8, bits: Option<u32>) -> String {
    let prefix = match base {
        2 => "0b",
        8 => "0o",
        16 => "0x",
        _ => return value.to_string(),
    };
    match (value.sign(), bits) {
        (Sign::Minus, None) => format!("-{prefix}{}", (-value).to_str_radix(base.into())),
        (Sign::Minus, Some(bits)) => {
            format!("{prefix}{}", (value + (BigInt::from(1) << bits)).to_str_radix(base.into()))
        }
        _ => format!("{prefix}{}", value.to_str_radix(base.into())),
    }
}

fn labels(class: &Integer, value: &BigInt) -> Vec<String> {
    let mut found = Vec::new();
    let mappings =
        class.meaning.labels(|| value.try_into().ok(), value.iter_u64_digits(), &mut found);
    let label = |&index: &u32| Some(mappings?[index as usize].label.clone());
    found.iter().filter_map(label).collect()
}

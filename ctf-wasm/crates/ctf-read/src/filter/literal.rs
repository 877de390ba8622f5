//! What a literal means beside each shape of field.

use super::catalog::FieldShape;
use super::check::ValueCheck;
use super::glob::{Glob, fold_case};
use super::number::Number;
use super::tokens::{Operator, Token, TokenKind};
use super::value::FilterValue;
use ctf_metadata::Mappings;
use std::collections::HashMap;
use std::sync::Arc;

/// An operator and the literal on its right, or else a word to search for.
pub(super) struct Operand {
    operator: Operator,
    pub text: Arc<str>,
    pub number: Option<Number>,
    is_quoted: bool,
    /// What text must pass.
    pub for_text: ValueCheck,
    for_blobs: Option<ValueCheck>,
    /// What an integer must pass, if this is the name of some.
    pub for_named: Option<ValueCheck>,
    /// By the address of the mappings, which many fields may share.
    for_labels: HashMap<*const Mappings, Option<ValueCheck>>,
}

impl Operand {
    pub fn new(operator: Operator, token: &Token<'_>) -> Self {
        let (text, is_quoted) = (Arc::<str>::from(token.value()), token.kind == TokenKind::Quoted);
        let lower = text.to_ascii_lowercase();
        let digits = lower.strip_prefix("0x").unwrap_or(&lower);
        let (for_text, for_blobs) = if operator.is_glob() {
            let mut pattern = token.characters();
            let for_text = ValueCheck::Glob(Glob::new(&pattern).into());
            pattern.iter_mut().for_each(|(character, _)| character.make_ascii_lowercase());
            (
                for_text,
                Some(
                    ValueCheck::Glob(Glob::new(&pattern).into()).negated_if(operator.is_negative()),
                ),
            )
        } else {
            let is_bytes =
                digits.len() % 2 == 0 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
            (
                ValueCheck::Text(operator, text.clone()),
                is_bytes.then(|| ValueCheck::Text(operator, digits.into())),
            )
        };
        let number = Number::parse(token.text).filter(|_| !operator.is_glob());
        let may_be_blob = number.is_none() || (lower.starts_with("0x") && operator.is_equality());
        let for_blobs = for_blobs.filter(|_| may_be_blob);
        Self {
            operator,
            text,
            number,
            is_quoted,
            for_text,
            for_blobs,
            for_named: None,
            for_labels: HashMap::new(),
        }
    }

    pub fn search(token: &Token<'_>) -> Self {
        let glob = Glob::search(&token.characters(), token.kind == TokenKind::Word);
        Self {
            for_text: ValueCheck::Search(glob.into()),
            for_blobs: None,
            ..Self::new(Operator::Like, token)
        }
    }

    /// Whether the operand matches this label or name.
    pub fn names(&self, label: &str) -> bool {
        match &self.for_text {
            ValueCheck::Text(_, text) => **text == *label,
            pattern => pattern.passes(FilterValue::Text(label), &mut String::new()),
        }
    }

    /// What a value of this shape must pass, if comparing the two makes sense.
    pub fn check(&mut self, shape: FieldShape<'_>) -> Option<ValueCheck> {
        let operator = self.operator;
        match (shape, &self.number) {
            (FieldShape::Text, None) => {
                Some(self.for_text.clone().negated_if(operator == Operator::Unlike))
            }
            (FieldShape::Blob, _) => self.for_blobs.clone(),
            (FieldShape::Text | FieldShape::Structure(_), _) => None,
            (FieldShape::Float { bits, exponent_bits }, Some(number)) => {
                Some(ValueCheck::Number(operator, number.rounded(bits, exponent_bits)))
            }
            (_, Some(number)) => Some(ValueCheck::Number(operator, number.clone())),
            (FieldShape::Labelled { mappings, is_bit_map }, None) => {
                if !self.for_labels.contains_key(&(mappings as *const _)) {
                    self.for_labels.insert(mappings, self.for_label(mappings, is_bit_map));
                }
                self.for_labels[&(mappings as *const _)].clone()
            }
            (FieldShape::Float { .. }, None) => self.for_special_float(),
            (FieldShape::Integer, None) if self.for_named.is_some() => self.for_named.clone(),
            (FieldShape::Integer | FieldShape::Boolean, None) => self.for_truth(),
        }
    }

    /// As [`Self::check`], and also where it only makes sense beside another field of the same name:
    /// an enumeration that lacks a label still differs from it.
    pub fn lenient_check(&mut self, shape: FieldShape<'_>) -> Option<ValueCheck> {
        self.check(shape).or_else(|| match (shape, &self.for_text) {
            (FieldShape::Labelled { .. }, _) if self.operator.is_negative() => {
                Some(ValueCheck::labelled(Vec::new(), false).negated_if(true))
            }
            (FieldShape::Blob, ValueCheck::Text(..)) => self.check(FieldShape::Text),
            _ => None,
        })
    }

    fn for_label(&self, mappings: &Mappings, is_bit_map: bool) -> Option<ValueCheck> {
        let named = mappings.all().iter().filter(|mapping| self.names(&mapping.label));
        let ranges: Vec<_> = named.flat_map(|mapping| mapping.ranges.iter().cloned()).collect();
        let lowest = ranges.iter().map(|range| *range.start()).min()?;
        let highest = ranges.iter().map(|range| *range.end()).max()?;
        let bound = match self.operator {
            Operator::Less | Operator::AtLeast => lowest,
            Operator::Greater | Operator::AtMost => highest,
            other => {
                return Some(
                    ValueCheck::labelled(ranges, is_bit_map).negated_if(other.is_negative()),
                );
            }
        };
        (!is_bit_map).then_some(ValueCheck::Number(self.operator, Number::Integer(bound)))
    }

    /// `nan`, `inf` and the like, which `jsonl` has in quotes.
    fn for_special_float(&self) -> Option<ValueCheck> {
        let value = self.text.parse().ok().filter(|value: &f64| !value.is_finite())?;
        match value.is_nan() {
            true => self
                .operator
                .is_equality()
                .then(|| ValueCheck::IsNan.negated_if(self.operator.is_negative())),
            false => (!self.operator.is_glob())
                .then_some(ValueCheck::Number(self.operator, Number::Float(value))),
        }
    }

    /// TSDL has no booleans, so any integer is true unless it is zero.
    fn for_truth(&self) -> Option<ValueCheck> {
        let truth: bool = fold_case(&self.text, &mut String::new()).parse().ok()?;
        let operator =
            if truth == self.operator.is_negative() { Operator::Equal } else { Operator::Unequal };
        (self.operator.is_equality() && !self.is_quoted)
            .then_some(ValueCheck::Number(operator, Number::Integer(0)))
    }
}

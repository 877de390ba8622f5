//! Text with the values of fields in it, such as `irq {number}`.

use crate::names::{Symbol, SymbolPart, Symbols, tag};
use ctf_metadata::Meaning;
use ctf_read::filter::{FieldFinder, Number, Slot, SlotReader, SlotValue, number_text};
use ctf_read::{AddressName, Addresses, Event};
use std::io::Write;
use std::sync::Arc;

/// A smaller number is more likely a count than an address.
pub(crate) const LOWEST_ADDRESS: i128 = 0x10000;

#[derive(Clone)]
enum TemplatePart {
    Text(String),
    /// The first of these that the event has.
    Field {
        slots: Vec<Slot>,
        is_optional: bool,
        form: NumberFormat,
    },
    Thread,
    Cpu,
}

/// How a number is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum NumberFormat {
    /// As its labels, as what it points to, or else in its declared base.
    Natural,
    Hexadecimal,
    /// As what it points to. Any other value counts as missing.
    Name,
}

impl NumberFormat {
    fn base(self) -> Option<u8> {
        (self == Self::Hexadecimal).then_some(16)
    }
}

/// A text with places for the values of fields.
#[derive(Clone, Default)]
pub struct Template {
    parts: Vec<TemplatePart>,
    /// What is taken off either end of a field's text.
    trim: Vec<String>,
    /// Whether its fields tell things apart, and so are no quantities.
    is_of_objects: bool,
}

/// Why a template cannot be used.
pub(crate) enum TemplateError {
    Syntax(&'static str),
    UnknownField(String),
}

/// The event in hand, and where it is.
#[derive(Clone, Copy)]
pub(crate) struct TemplateInput<'a> {
    pub event: &'a Event<'a>,
    /// The indexes of its stream and of its class among those of all traces.
    pub place: (usize, usize),
    pub system: u32,
    pub addresses: Option<&'a Addresses>,
    pub named_fields: &'a [Arc<str>],
    /// What `$cpu` gives.
    pub cpu: Symbol,
}

/// A [`TemplateInput`], with scratch space.
pub(crate) struct TemplateScope<'a> {
    pub input: TemplateInput<'a>,
    pub fields: &'a mut SlotReader,
    pub key: &'a mut Vec<u8>,
}

impl TemplateScope<'_> {
    pub fn read(&mut self, slot: Slot) -> Option<&SlotValue> {
        self.fields.read(slot, self.input.place, self.input.event)
    }
}

/// What makes two keys the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeyEquality {
    Value,
    Appearance,
}

impl Template {
    pub(crate) fn parse(
        mut text: &str,
        finder: &mut FieldFinder<'_>,
    ) -> Result<Self, TemplateError> {
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once('{') {
            parts.extend((!before.is_empty()).then(|| TemplatePart::Text(before.into())));
            if let Some(rest) = rest.strip_prefix('{') {
                parts.push(TemplatePart::Text("{".into()));
                text = rest;
                continue;
            }
            let end =
                unquoted(rest, '}').next().ok_or(TemplateError::Syntax("a `{` is never closed"))?;
            parts.push(Self::operand(&rest[..end], finder)?);
            text = &rest[end + 1..];
        }
        parts.extend((!text.is_empty()).then(|| TemplatePart::Text(text.into())));
        Ok(Self { parts, ..Self::default() })
    }

    /// As [`Template::parse`], but text with no braces is the name of a field.
    pub(crate) fn parse_key(
        text: &str,
        finder: &mut FieldFinder<'_>,
    ) -> Result<Self, TemplateError> {
        match unquoted(text, '{').next() {
            Some(_) => Self::parse(text, finder),
            None => Self::operand(text, finder).map(Self::of),
        }
    }

    fn operand(text: &str, finder: &mut FieldFinder<'_>) -> Result<TemplatePart, TemplateError> {
        let (text, form) = match text.trim().rsplit_once(':') {
            Some((text, "x")) => (text, NumberFormat::Hexadecimal),
            Some((text, "name")) => (text, NumberFormat::Name),
            _ => (text, NumberFormat::Natural),
        };
        match text.trim() {
            "$thread" => return Ok(TemplatePart::Thread),
            "$cpu" => return Ok(TemplatePart::Cpu),
            "" => return Err(TemplateError::Syntax("the name of a field is missing")),
            _ => {}
        }
        let mut start = 0;
        let ends = unquoted(text, '|').chain([text.len()]);
        let paths: Vec<_> =
            ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim()).collect();
        let slots: Vec<_> = paths.iter().filter_map(|path| finder.find(path)).collect();
        let is_optional = paths.last() == Some(&"");
        match slots.is_empty() && !is_optional {
            true => Err(TemplateError::UnknownField(paths[0].into())),
            false => Ok(TemplatePart::Field { slots, is_optional, form }),
        }
    }

    fn of(part: TemplatePart) -> Self {
        Self { parts: vec![part], ..Self::default() }
    }

    pub(crate) fn of_field(slot: Slot) -> Self {
        let form = NumberFormat::Natural;
        Self::of(TemplatePart::Field { slots: vec![slot], is_optional: false, form })
    }

    /// The name of the first of these that points to something.
    pub(crate) fn of_addresses(slots: Vec<Slot>) -> Self {
        Self::of(TemplatePart::Field { slots, is_optional: false, form: NumberFormat::Name })
    }

    pub(crate) fn of_thread() -> Self {
        Self::of(TemplatePart::Thread)
    }

    pub(crate) fn trimming(self, trim: &[String]) -> Self {
        Self { trim: trim.into(), ..self }
    }

    pub(crate) fn of_objects(self) -> Self {
        Self { is_of_objects: true, ..self }
    }

    /// With only some of its fields, if any is left.
    pub(crate) fn with_fields(mut self, is_kept: impl Fn(Slot) -> bool) -> Option<Self> {
        for part in &mut self.parts {
            if let TemplatePart::Field { slots, .. } = part {
                slots.retain(|&slot| is_kept(slot));
                slots.first()?;
            }
        }
        Some(self)
    }

    pub(crate) fn after(mut self, prefix: String) -> Self {
        self.parts.insert(0, TemplatePart::Text(prefix));
        self
    }

    /// Its fields, if it has nothing else.
    pub fn lone_field(&self) -> Option<&[Slot]> {
        if let [TemplatePart::Field { slots, .. }] = &self.parts[..] { Some(slots) } else { None }
    }

    pub(crate) fn is_thread(&self) -> bool {
        matches!(self.parts[..], [TemplatePart::Thread])
    }

    /// Whether it has `$thread`.
    pub fn has_thread(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, TemplatePart::Thread))
    }

    /// Whether it has any field.
    pub fn has_field(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, TemplatePart::Field { .. }))
    }

    /// Whether it has `$cpu`.
    pub fn has_cpu(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, TemplatePart::Cpu))
    }

    /// Its symbol, unless the event lacks a field or the text is empty.
    pub(crate) fn symbol(
        &self,
        scope: &mut TemplateScope<'_>,
        symbols: &mut Symbols,
    ) -> Option<Symbol> {
        self.find(scope, symbols)?.or_else(|| {
            let pieces = self.pieces(scope, symbols, KeyEquality::Appearance);
            Some(symbols.add_label(scope.key, pieces))
        })
    }

    /// As [`Template::symbol`], but the inner result is `None` if there is no such symbol yet.
    pub(crate) fn find(
        &self,
        scope: &mut TemplateScope<'_>,
        symbols: &mut Symbols,
    ) -> Option<Option<Symbol>> {
        match self.parts[..] {
            [TemplatePart::Thread] => return Some(Some(Symbol::THE_THREAD)),
            [TemplatePart::Cpu] => return Some(Some(scope.input.cpu)),
            _ => scope.key.clear(),
        }
        self.extend_key(scope, symbols, KeyEquality::Appearance)?;
        (!scope.key.is_empty()).then(|| symbols.find(scope.key))
    }

    /// The object of the event's system that its value stands for.
    pub(crate) fn object(
        &self,
        scope: &mut TemplateScope<'_>,
        symbols: &mut Symbols,
    ) -> Option<Symbol> {
        match self.integer(scope) {
            Some(value) => Some(object_of(value, scope.input.system, symbols)),
            None => self.symbol(scope, symbols),
        }
    }

    /// The first of its fields that the event has, if it has nothing else and that is an integer.
    pub(crate) fn integer(&self, scope: &mut TemplateScope<'_>) -> Option<i128> {
        let number = |&slot: &Slot| Some(scope.read(slot)?.number.clone());
        match self.lone_field()?.iter().find_map(number)? {
            Some(Number::Integer(value)) => Some(value),
            _ => None,
        }
    }

    /// The object that a field's value stands for, if a rule may name that. A count can equal an
    /// object's number by chance.
    fn nameable(
        &self,
        reading: &SlotValue,
        scope: &TemplateInput<'_>,
        symbols: &mut Symbols,
    ) -> Option<Symbol> {
        let Some(Number::Integer(value)) =
            reading.number.as_ref().filter(|_| !scope.named_fields.is_empty())
        else {
            return None;
        };
        let field = &scope.event.metadata()[reading.field?];
        let is_likely =
            !field.kind.has_labels() && (self.is_of_objects || *value >= LOWEST_ADDRESS);
        (is_likely || scope.named_fields.contains(&field.name))
            .then(|| object_of(*value, scope.system, symbols))
    }

    /// Appends to the scope's key, unless the event lacks a field.
    pub(crate) fn extend_key(
        &self,
        scope: &mut TemplateScope<'_>,
        symbols: &mut Symbols,
        equality: KeyEquality,
    ) -> Option<()> {
        let TemplateScope { input, fields, key } = scope;
        let TemplateInput { event, place, addresses, cpu, .. } = *input;
        let add_symbol = |key: &mut Vec<u8>, symbol: Symbol| {
            key.push(tag::SYMBOL);
            key.extend(symbol.0.to_le_bytes());
        };
        for part in &self.parts {
            match part {
                TemplatePart::Text(text) => key.extend(text.as_bytes()),
                TemplatePart::Thread => add_symbol(key, Symbol::THE_THREAD),
                TemplatePart::Cpu => add_symbol(key, cpu),
                TemplatePart::Field { slots, is_optional, form } => {
                    let is_found = slots.iter().any(|&slot| {
                        let Some(found) = fields.read(slot, place, event) else { return false };
                        let is_shown = equality == KeyEquality::Appearance;
                        let object =
                            is_shown.then(|| self.nameable(found, input, symbols)).flatten();
                        match name_of(found, addresses, equality, *form) {
                            Some(name) => write!(key, "{name}").expect("a vector takes all"),
                            None if *form == NumberFormat::Name && object.is_none() => {
                                return false;
                            }
                            None => self.add_value(found, event, (equality, form.base()), key),
                        }
                        if let Some(object) = object {
                            add_symbol(key, object);
                            key.push(*form as u8);
                        }
                        true
                    });
                    (is_found || *is_optional).then_some(())?;
                }
            }
        }
        Some(())
    }

    fn add_value(
        &self,
        reading: &SlotValue,
        event: &Event<'_>,
        (equality, base): (KeyEquality, Option<u8>),
        key: &mut Vec<u8>,
    ) {
        let Some(number) = &reading.number else {
            return key.extend(self.trimmed(&reading.text).as_bytes());
        };
        key.push(tag::NUMBER);
        match number {
            Number::Integer(value) => key.extend(value.to_le_bytes()),
            Number::Big(value) => key.extend(value.to_signed_bytes_le()),
            Number::Float(value) => key.extend(value.to_le_bytes()),
        }
        let class = reading.field.and_then(|field| event.metadata()[field].kind.integer());
        if equality == KeyEquality::Appearance {
            match class.map(|class| &class.meaning) {
                Some(Meaning::Enumeration(mappings) | Meaning::BitMap(mappings)) => {
                    let mut found = Vec::new();
                    let value =
                        if let Number::Integer(value) = number { Some(*value) } else { None };
                    let words = value.map(|value| value as u64).into_iter();
                    class.map(|class| class.meaning.labels(|| value, words, &mut found));
                    found
                        .iter()
                        .for_each(|&at| key.extend(mappings.all()[at as usize].label.bytes()));
                }
                Some(Meaning::Boolean) => key.push(1),
                _ => key.push(base.or(class.map(|class| class.base)).unwrap_or(10)),
            }
        }
    }

    fn trimmed<'a>(&self, text: &'a str) -> &'a str {
        self.trim.iter().fold(text, |text, affix| {
            text.strip_prefix(affix).or_else(|| text.strip_suffix(affix)).unwrap_or(text)
        })
    }

    pub(crate) fn pieces(
        &self,
        scope: &mut TemplateScope<'_>,
        symbols: &mut Symbols,
        equality: KeyEquality,
    ) -> Vec<SymbolPart> {
        let TemplateScope { input, fields, .. } = scope;
        let TemplateInput { event, place, addresses, cpu, .. } = *input;
        let mut piece_of = |slot: Slot, form: NumberFormat| {
            let reading = fields.read(slot, place, event)?;
            let object = self.nameable(reading, input, symbols);
            let text = match (name_of(reading, addresses, equality, form), &reading.number) {
                (Some(name), _) => name.to_string(),
                (None, _) if form == NumberFormat::Name => object.map(|_| String::new())?,
                (None, None) => self.trimmed(&reading.text).to_owned(),
                (None, Some(number)) => {
                    let kind = reading.field.map(|field| &event.metadata()[field].kind);
                    let (digits, labels) = number_text(number, kind, form.base());
                    if labels.is_empty() { digits } else { labels.join("|") }
                }
            };
            Some(match object {
                Some(object) => SymbolPart::Object(object, text.into()),
                None => SymbolPart::Text(text.into()),
            })
        };
        let piece = |part: &TemplatePart| match part {
            TemplatePart::Text(text) => SymbolPart::Text(text.as_str().into()),
            TemplatePart::Thread => SymbolPart::Symbol(Symbol::THE_THREAD),
            TemplatePart::Cpu => SymbolPart::Symbol(cpu),
            TemplatePart::Field { slots, form, .. } => slots
                .iter()
                .find_map(|&slot| piece_of(slot, *form))
                .unwrap_or(SymbolPart::Text("".into())),
        };
        self.parts.iter().map(piece).collect()
    }
}

fn object_of(value: i128, system: u32, symbols: &mut Symbols) -> Symbol {
    let mut key = [tag::OBJECT; 21];
    key[1..5].copy_from_slice(&system.to_le_bytes());
    key[5..].copy_from_slice(&value.to_le_bytes());
    symbols.find(&key).unwrap_or_else(|| symbols.add_object(&key, system, value.to_string()))
}

/// What is written in place of a value that points to something.
fn name_of<'a>(
    reading: &SlotValue,
    addresses: Option<&'a Addresses>,
    equality: KeyEquality,
    form: NumberFormat,
) -> Option<AddressName<'a>> {
    let addresses =
        addresses.filter(|_| equality == KeyEquality::Appearance || form == NumberFormat::Name)?;
    addresses.name(reading.field?, reading.number.as_ref()?.address()?)
}

/// The places of `sign` outside the backticks around a field's name.
fn unquoted(text: &str, sign: char) -> impl Iterator<Item = usize> {
    let mut is_quoted = false;
    text.char_indices().filter_map(move |(at, found)| {
        is_quoted ^= found == '`';
        (found == sign && !is_quoted).then_some(at)
    })
}

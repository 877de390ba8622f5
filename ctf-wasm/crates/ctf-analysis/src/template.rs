//! Text with the values of fields in it, such as `irq {number}`.

use super::symbols::{Piece, Symbol, Symbols, tag};
use ctf_metadata::{Kind, Meaning};
use ctf_read::internal::{FieldFinder, Gatherer, Number, Reading, Slot, number_text};
use ctf_read::{Addresses, Event, Name};
use std::io::Write;

#[derive(Clone)]
enum Part {
    Text(String),
    /// The first of these that the event has.
    Field {
        slots: Vec<Slot>,
        is_optional: bool,
        form: Form,
    },
    Thread,
    Cpu,
}

/// How a number is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// As its labels, as what it points to, or else in its declared base.
    Natural,
    Hexadecimal,
    /// As what it points to. Any other value counts as missing.
    Name,
}

impl Form {
    fn base(self) -> Option<u8> {
        (self == Self::Hexadecimal).then_some(16)
    }
}

#[derive(Clone, Default)]
pub(super) struct Template {
    parts: Vec<Part>,
    /// What is taken off either end of a field's text.
    trim: Vec<String>,
}

/// Why a template cannot be used.
pub(super) enum Flaw {
    Syntax(&'static str),
    UnknownField(String),
}

/// The event in hand, and scratch space.
pub(super) struct Scene<'a> {
    pub event: &'a Event<'a>,
    /// The indexes of its stream and of its class among those of all traces.
    pub place: (usize, usize),
    pub addresses: Option<&'a Addresses>,
    pub fields: &'a mut Gatherer,
    pub key: &'a mut Vec<u8>,
    /// They are set before a template that has them is used.
    pub thread: Symbol,
    pub cpu: Symbol,
}

impl Scene<'_> {
    pub fn read(&mut self, slot: Slot) -> Option<&Reading> {
        self.fields.read(slot, self.place, self.event)
    }
}

/// What makes two keys the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Likeness {
    Value,
    Appearance,
}

impl Template {
    pub fn parse(mut text: &str, finder: &mut FieldFinder<'_>) -> Result<Self, Flaw> {
        let mut parts = Vec::new();
        while let Some((before, rest)) = text.split_once('{') {
            parts.extend((!before.is_empty()).then(|| Part::Text(before.into())));
            if let Some(rest) = rest.strip_prefix('{') {
                parts.push(Part::Text("{".into()));
                text = rest;
                continue;
            }
            let end = unquoted(rest, '}').next().ok_or(Flaw::Syntax("a `{` is never closed"))?;
            parts.push(Self::operand(&rest[..end], finder)?);
            text = &rest[end + 1..];
        }
        parts.extend((!text.is_empty()).then(|| Part::Text(text.into())));
        Ok(Self { parts, trim: Vec::new() })
    }

    /// The same, but text with no braces is the name of a field.
    pub fn parse_key(text: &str, finder: &mut FieldFinder<'_>) -> Result<Self, Flaw> {
        match unquoted(text, '{').next() {
            Some(_) => Self::parse(text, finder),
            None => Ok(Self { parts: vec![Self::operand(text, finder)?], trim: Vec::new() }),
        }
    }

    fn operand(text: &str, finder: &mut FieldFinder<'_>) -> Result<Part, Flaw> {
        let (text, form) = match text.trim().rsplit_once(':') {
            Some((text, "x")) => (text, Form::Hexadecimal),
            Some((text, "name")) => (text, Form::Name),
            _ => (text, Form::Natural),
        };
        match text.trim() {
            "$thread" => return Ok(Part::Thread),
            "$cpu" => return Ok(Part::Cpu),
            "" => return Err(Flaw::Syntax("the name of a field is missing")),
            _ => {}
        }
        let mut start = 0;
        let ends = unquoted(text, '|').chain([text.len()]);
        let paths: Vec<_> =
            ends.map(|end| text[std::mem::replace(&mut start, end + 1)..end].trim()).collect();
        let slots: Vec<_> = paths.iter().filter_map(|path| finder.find(path)).collect();
        let is_optional = paths.last() == Some(&"");
        match slots.is_empty() && !is_optional {
            true => Err(Flaw::UnknownField(paths[0].into())),
            false => Ok(Part::Field { slots, is_optional, form }),
        }
    }

    pub fn of_field(slot: Slot) -> Self {
        let field = Part::Field { slots: vec![slot], is_optional: false, form: Form::Natural };
        Self { parts: vec![field], trim: Vec::new() }
    }

    /// The name of the first of these that points to something.
    pub fn of_addresses(slots: Vec<Slot>) -> Self {
        let field = Part::Field { slots, is_optional: false, form: Form::Name };
        Self { parts: vec![field], trim: Vec::new() }
    }

    pub fn of_thread() -> Self {
        Self { parts: vec![Part::Thread], trim: Vec::new() }
    }

    pub fn trimming(self, trim: &[String]) -> Self {
        Self { trim: trim.into(), ..self }
    }

    pub fn after(mut self, prefix: String) -> Self {
        self.parts.insert(0, Part::Text(prefix));
        self
    }

    /// Its fields, if it has nothing else.
    pub fn lone_field(&self) -> Option<&[Slot]> {
        if let [Part::Field { slots, .. }] = &self.parts[..] { Some(slots) } else { None }
    }

    pub fn is_thread(&self) -> bool {
        matches!(self.parts[..], [Part::Thread])
    }

    pub fn has_thread(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Thread))
    }

    pub fn has_field(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Field { .. }))
    }

    pub fn has_cpu(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Cpu))
    }

    /// The symbol of its text, unless the event lacks a field or the text is empty.
    pub fn symbol(&self, scene: &mut Scene<'_>, symbols: &mut Symbols) -> Option<Symbol> {
        self.find(scene, symbols)?.or_else(|| {
            let pieces = self.pieces(scene, Likeness::Appearance);
            Some(symbols.add(scene.key, pieces))
        })
    }

    /// The same, but the inner result is `None` if there is no such symbol yet.
    pub fn find(&self, scene: &mut Scene<'_>, symbols: &Symbols) -> Option<Option<Symbol>> {
        match self.parts[..] {
            [Part::Thread] => return Some(Some(scene.thread)),
            [Part::Cpu] => return Some(Some(scene.cpu)),
            _ => scene.key.clear(),
        }
        self.extend_key(scene, Likeness::Appearance)?;
        (!scene.key.is_empty()).then(|| symbols.find(scene.key))
    }

    /// Adds to the scene's key, unless the event lacks a field.
    pub fn extend_key(&self, scene: &mut Scene<'_>, likeness: Likeness) -> Option<()> {
        let Scene { event, place, addresses, fields, key, thread, cpu } = scene;
        for part in &self.parts {
            match part {
                Part::Text(text) => key.extend(text.as_bytes()),
                Part::Thread | Part::Cpu => {
                    key.push(tag::SYMBOL);
                    key.extend(if let Part::Cpu = part { cpu.0 } else { thread.0 }.to_le_bytes());
                }
                Part::Field { slots, is_optional, form } => {
                    let is_found = slots.iter().any(|&slot| {
                        let Some(found) = fields.read(slot, *place, event) else { return false };
                        match name_of(found, *addresses, likeness, *form) {
                            Some(name) => write!(key, "{name}").expect("a vector takes all"),
                            None if *form == Form::Name => return false,
                            None => self.add_value(found, event, (likeness, form.base()), key),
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
        reading: &Reading,
        event: &Event<'_>,
        (likeness, base): (Likeness, Option<u8>),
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
        if likeness == Likeness::Appearance {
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

    pub fn pieces(&self, scene: &mut Scene<'_>, likeness: Likeness) -> Vec<Piece> {
        let metadata = scene.event.metadata();
        let mut text_of = |slot: Slot, form: Form| {
            let reading = scene.fields.read(slot, scene.place, scene.event)?;
            let name = name_of(reading, scene.addresses, likeness, form);
            if name.is_some() || form == Form::Name {
                return name.map(|name| name.to_string());
            }
            let Some(number) = &reading.number else {
                return Some(self.trimmed(&reading.text).to_owned());
            };
            let kind: Option<&Kind> = reading.field.map(|field| &metadata[field].kind);
            let (digits, labels) = number_text(number, kind, form.base());
            Some(if labels.is_empty() { digits } else { labels.join("|") })
        };
        let piece = |part: &Part| match part {
            Part::Text(text) => Piece::Text(text.as_str().into()),
            Part::Thread => Piece::Symbol(scene.thread),
            Part::Cpu => Piece::Symbol(scene.cpu),
            Part::Field { slots, form, .. } => Piece::Text(
                slots.iter().find_map(|&slot| text_of(slot, *form)).unwrap_or_default().into(),
            ),
        };
        self.parts.iter().map(piece).collect()
    }
}

/// What is written in place of a value that points to something.
fn name_of<'a>(
    reading: &Reading,
    addresses: Option<&'a Addresses>,
    likeness: Likeness,
    form: Form,
) -> Option<Name<'a>> {
    let addresses = addresses.filter(|_| likeness == Likeness::Appearance || form == Form::Name)?;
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

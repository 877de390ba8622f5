//! The `trace`, `env`, `clock`, `stream`, `event` and `callsite` blocks.

use super::attributes::*;
use super::notes::Notes;
use super::scopes::Resolver;
use super::syntax::{Literal, Statement};
use super::wording::Wording;
use crate::diagnostic::{At, Outcome};
use crate::lower::Root;
use crate::{Callsite, ClockClass, EventClass, Setting};
use ctf_core::ByteOrder;
use foldhash::{HashMap, HashSet};
use std::collections::hash_map::Entry;
use std::num::NonZeroU64;
use uuid::Uuid;

const ENDIAN: ValueKind<ByteOrder> =
    ValueKind("`big` or `little`", |literal| match word(literal)? {
        "big" => Some(ByteOrder::Big),
        "little" => Some(ByteOrder::Little),
        _ => None,
    });
const FREQUENCY: ValueKind<NonZeroU64> =
    ValueKind("a positive integer of 64 bits", |literal| NonZeroU64::new(UNSIGNED.1(literal)?));
const OFFSET: ValueKind<i128> = ValueKind("an integer of 64 bits", |literal| {
    integer(literal).filter(|offset| (i64::MIN.into()..=u64::MAX.into()).contains(offset))
});

/// The blocks of a text. They may come in any order, so they are lowered only when all are read.
#[derive(Default)]
pub(super) struct Blocks {
    pub trace: Option<Outcome<TraceBlock>>,
    pub environment: Option<Vec<(String, Setting)>>,
    setting_names: HashSet<String>,
    pub clocks: Vec<ClockClass>,
    pub clock_names: HashSet<String>,
    pub streams: Vec<(At, Option<u64>, Outcome<[Root; 3]>)>,
    pub events: Vec<EventBlock>,
    pub callsites: Vec<Callsite>,
}

/// The first declaration of each stream class and event class, by its keyword and its ids.
type Firsts<'a> = HashMap<(&'a str, Option<u64>, Option<u64>), Wording<'a>>;

pub(super) struct TraceBlock {
    pub at: At,
    pub version: (Option<u64>, Option<u64>),
    pub uuid: Option<Uuid>,
    pub order: Option<ByteOrder>,
    pub packet_header: Root,
}

pub(super) struct EventBlock {
    pub at: At,
    pub stream_id: Option<u64>,
    pub has_id: bool,
    pub class: EventClass,
    pub roots: [Root; 2],
}

impl Blocks {
    pub fn read<'a>(
        statements: &[(Statement<'a>, &'a str)],
        resolver: &mut Resolver<'a, '_>,
    ) -> Self {
        let (mut blocks, mut firsts) = (Self::default(), Firsts::default());
        // Array lengths can come from `env`, wherever it stands.
        for (statement, _) in statements {
            let Statement::Block { keyword: "env", body } = statement else { continue };
            for entry in body {
                if let Statement::Assign { key, value } = entry
                    && let Some(number) = integer(&value.literal)
                {
                    resolver.environment.entry(key.join(".")).or_insert(number);
                }
            }
        }
        for (statement, text) in statements {
            resolver.turn_to(text);
            match statement {
                Statement::Block { keyword, body } => {
                    let attributes = resolver.attributes(keyword, body);
                    blocks.add(attributes, resolver.wording, &mut firsts, &mut resolver.notes);
                }
                Statement::Broken("trace", reported) => {
                    blocks.trace = blocks.trace.or(Some(Err(*reported)))
                }
                Statement::Broken(at @ "stream", reported) if blocks.streams.is_empty() => {
                    blocks.streams.push((resolver.notes.at(at), Some(0), Err(*reported)));
                }
                other => drop(resolver.declare_types(other)),
            }
        }
        blocks
    }

    fn add<'a>(
        &mut self,
        attributes: Attributes<'_, 'a>,
        wording: Wording<'a>,
        firsts: &mut Firsts<'a>,
        notes: &mut Notes<'_, '_>,
    ) {
        let at = attributes.at;
        let mut repeats = |stream, id| match firsts.entry((at, stream, id)) {
            Entry::Occupied(first) => *first.get() == wording,
            Entry::Vacant(entry) => {
                entry.insert(wording);
                false
            }
        };
        match at {
            "trace" if self.trace.is_some() => {
                notes.violation(at, "a second `trace` block is ignored")
            }
            "trace" => self.trace = Some(trace(attributes, notes)),
            "env" => self.add_environment(attributes, notes),
            "clock" => match clock(attributes, notes) {
                Ok(clock) if self.clock_names.insert(clock.name.clone()) => self.clocks.push(clock),
                Ok(clock) => {
                    notes.violation(at, format!("a second clock named `{}` is ignored", clock.name))
                }
                Err(_) => {}
            },
            "stream" => match stream(attributes, notes) {
                (at, id, Ok(_)) if repeats(None, id) => notes.report.repeat(at),
                stream => self.streams.push(stream),
            },
            "event" => match event(attributes, notes) {
                Ok(its) if repeats(its.stream_id, Some(its.class.id)) => {
                    notes.report.repeat(its.at)
                }
                event => self.events.extend(event.ok()),
            },
            _ => self.callsites.extend(callsite(attributes, notes).ok()),
        }
    }

    fn add_environment(&mut self, attributes: Attributes<'_, '_>, notes: &mut Notes<'_, '_>) {
        if self.environment.is_some() {
            notes.violation(attributes.at, "there can be only one `env` block");
        }
        let environment = self.environment.get_or_insert_default();
        for Attribute { key, at, content } in attributes.rest {
            let literal = if let AttributeContent::Value(value) = content {
                Some(&value.literal)
            } else {
                None
            };
            let setting = match literal {
                Some(Literal::Text(text)) => Setting::Text(text.clone()),
                Some(&Literal::Integer(number)) => {
                    if i64::try_from(number).is_err() {
                        notes
                            .violation(at, format!("`{key}` must fit a signed integer of 64 bits"));
                    }
                    Setting::Integer(number)
                }
                _ => {
                    notes.violation(at, format!("`{key}` must be an integer or a string"));
                    continue;
                }
            };
            if self.setting_names.insert(key.to_string()) {
                environment.push((key.into(), setting));
            } else {
                notes.violation(at, format!("`{key}` is set twice; the first one counts"));
            }
        }
    }
}

fn trace(mut attributes: Attributes<'_, '_>, notes: &mut Notes<'_, '_>) -> Outcome<TraceBlock> {
    if attributes.has("endian") {
        notes.draft_spelling(
            attributes.place("endian"),
            "`endian` is `byte_order`, with `le` or `be`",
        );
    }
    let order_at = attributes.place("byte_order");
    let is_network = attributes.word("byte_order") == Some("network");
    let order = attributes.vital("byte_order", BYTE_ORDER, notes);
    if order == Some(None) || is_network {
        notes.violation(order_at, "the trace's own byte order must be `le` or `be`");
    }
    let trace = TraceBlock {
        at: notes.at(attributes.at),
        version: (
            attributes.optional("major", UNSIGNED, notes),
            attributes.optional("minor", UNSIGNED, notes),
        ),
        uuid: attributes.optional("uuid", UUID, notes),
        order: order.flatten().or(attributes.vital("endian", ENDIAN, notes)),
        packet_header: attributes.root("packet.header", notes),
    };
    attributes.finish(notes).map(|()| trace)
}

fn clock(mut attributes: Attributes<'_, '_>, notes: &mut Notes<'_, '_>) -> Outcome<ClockClass> {
    let name = attributes.required("name", NAME, notes);
    let default = ClockClass::named(name.as_deref().unwrap_or_default());
    let absolute = attributes.optional("absolute", BOOLEAN, notes).unwrap_or(false);
    let clock = ClockClass {
        description: attributes.optional("description", TEXT, notes),
        uid: attributes.optional("uuid", UUID, notes).map(|uuid| uuid.to_string()),
        frequency: attributes.vital("freq", FREQUENCY, notes).unwrap_or(default.frequency),
        offset_seconds: attributes.vital("offset_s", OFFSET, notes).unwrap_or(0),
        offset_cycles: attributes.vital("offset", OFFSET, notes).unwrap_or(0),
        precision: attributes.optional("precision", UNSIGNED, notes).unwrap_or(0),
        origin: absolute.then(|| ClockClass::UNIX_EPOCH.to_owned()),
        ..default
    };
    attributes.finish(notes).and(name).map(|_| clock)
}

fn stream(
    mut attributes: Attributes<'_, '_>,
    notes: &mut Notes<'_, '_>,
) -> (At, Option<u64>, Outcome<[Root; 3]>) {
    let (at, id) = (notes.at(attributes.at), attributes.vital("id", UNSIGNED, notes));
    let roots =
        ["packet.context", "event.header", "event.context"].map(|key| attributes.root(key, notes));
    (at, id, attributes.finish(notes).map(|()| roots))
}

fn event(mut attributes: Attributes<'_, '_>, notes: &mut Notes<'_, '_>) -> Outcome<EventBlock> {
    if attributes.has("stream") {
        notes.draft_spelling(
            attributes.place("stream"),
            "an event names its stream with `stream_id`",
        );
    }
    let event = EventBlock {
        at: notes.at(attributes.at),
        stream_id: attributes
            .vital("stream_id", UNSIGNED, notes)
            .or(attributes.vital("stream", UNSIGNED, notes)),
        has_id: attributes.has("id"),
        class: EventClass {
            id: attributes.vital("id", UNSIGNED, notes).unwrap_or(0),
            name: attributes.optional("name", NAME, notes),
            log_level: attributes.optional("loglevel", SIGNED, notes),
            model_uri: attributes.optional("model.emf.uri", TEXT, notes),
            ..EventClass::default()
        },
        roots: ["context", "fields"].map(|key| attributes.root(key, notes)),
    };
    attributes.finish(notes).map(|()| event)
}

fn callsite(mut attributes: Attributes<'_, '_>, notes: &mut Notes<'_, '_>) -> Outcome<Callsite> {
    let callsite = Callsite {
        name: attributes.optional("name", NAME, notes),
        function: attributes.optional("func", NAME, notes),
        file: attributes.optional("file", TEXT, notes),
        line: attributes.optional("line", UNSIGNED, notes),
        address: attributes.optional("ip", UNSIGNED, notes),
    };
    attributes.finish(notes).map(|()| callsite)
}

//! Remembering what events mean, by the values that the rules read.
//!
//! Most events repeat an earlier one in all those values, so they cost a few loads and one lookup.

use super::interpreter::Interpreter;
use super::key::{self, KeyLayout};
use super::{EventFacts, Fact};
use crate::names::Names;
use crate::rules::RulePlan;
use ctf_read::{Event, Events, TraceSet};
use foldhash::HashMap;

/// The most entries. When full, the cache starts anew, so that it follows a trace that changes.
const CAPACITY: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FactsId(u32);

/// The packet and the class, and a few words.
type ShortKey = (u64, u64, u64, u64);

pub(crate) struct FactCache {
    interpreter: Interpreter,
    /// How to make the key of each class of each trace in turn, unless no rule is about the class.
    layouts: Vec<Option<KeyLayout>>,
    /// For each stream: the offset of its last packet, and a number for what is read of that.
    packets: Vec<Option<(u64, u32)>>,
    packet_ids: HashMap<Box<[u64]>, u32>,
    by_short_key: HashMap<ShortKey, FactsId>,
    by_key: HashMap<Box<[u64]>, FactsId>,
    meanings: Vec<EventFacts>,
    facts: Vec<Fact>,
    key: Vec<u64>,
}

impl FactCache {
    pub fn new(plan: &RulePlan, set: &TraceSet, locates_all: bool) -> Self {
        // On a CPU that never switches, any event may tell which thread has it.
        let may_name_thread =
            plan.context.thread.is_some() && plan.systems.iter().any(|system| system.has_switches);
        let layouts = set.traces.iter().zip(&plan.read_fields).flat_map(|(trace, is_read)| {
            let classes = 0..trace.schema.metadata().events.len();
            classes.map(|class| KeyLayout::new(&trace.schema, class, is_read))
        });
        let needed = |(layout, triggers): (KeyLayout, &Vec<_>)| {
            (locates_all
                || !triggers.is_empty()
                || may_name_thread && !matches!(layout, KeyLayout::Empty))
            .then_some(layout)
        };
        let (packet_ids, by_short_key, by_key, meanings, facts, key) = Default::default();
        Self {
            interpreter: Interpreter::new(plan),
            layouts: layouts.zip(&plan.triggers).map(needed).collect(),
            packets: vec![None; plan.streams.len()],
            packet_ids,
            by_short_key,
            by_key,
            meanings,
            facts,
            key,
        }
    }

    #[inline]
    pub fn get(&self, id: FactsId) -> (&EventFacts, &[Fact]) {
        let meaning = &self.meanings[id.0 as usize];
        (meaning, &self.facts[meaning.facts.start as usize..meaning.facts.end as usize])
    }

    /// Appends what each of `events` means, if anything. They are of one packet of the stream with this index.
    #[inline]
    pub fn interpret(
        &mut self,
        plan: &RulePlan,
        names: &mut Names,
        (stream, events): (usize, &Events<'_>),
        out: &mut Vec<Option<FactsId>>,
    ) {
        let (place, first) = (&plan.streams[stream], events.get(0));
        let packet = match self.packets[stream] {
            Some((offset, id)) if offset == first.packet_offset() => id,
            _ => self.enter_packet(stream, &first, &plan.read_fields[place.trace]),
        };
        let bytes = events.bytes_of_packet(&first);
        out.extend(events.records().iter().enumerate().map(|(index, record)| {
            let layout = self.layouts[place.first_class + record.class as usize].as_ref()?;
            let head = u64::from(packet) << 33 | u64::from(record.class) << 1;
            let short_key = layout.few_words(record, bytes).map(|[a, b, c]| (head, a, b, c));
            Some(match short_key.and_then(|key| self.by_short_key.get(&key)) {
                Some(&known) => known,
                None => {
                    self.look_further(plan, names, (stream, &events.get(index)), head, short_key)
                }
            })
        }));
    }

    #[inline(never)]
    fn look_further(
        &mut self,
        plan: &RulePlan,
        names: &mut Names,
        (stream, event): (usize, &Event<'_>),
        head: u64,
        short_key: Option<ShortKey>,
    ) -> FactsId {
        let place = &plan.streams[stream];
        self.key.clear();
        self.key.push(head);
        if let (None, Some(layout)) =
            (short_key, &self.layouts[place.first_class + event.class_index()])
        {
            layout.write(event, &plan.read_fields[place.trace], &mut self.key);
            if let Some(&known) = self.by_key.get(&self.key[..]) {
                return known;
            }
        }
        let id = FactsId(self.meanings.len() as u32);
        self.meanings.push(self.interpreter.interpret(
            plan,
            names,
            (stream, event),
            &mut self.facts,
        ));
        match short_key {
            _ if plan.reads_more || self.key.len() > key::LONGEST => None,
            Some(key) => self.by_short_key.insert(key, id),
            None => self.by_key.insert(self.key[..].into(), id),
        };
        id
    }

    fn enter_packet(&mut self, stream: usize, event: &Event<'_>, is_read: &[bool]) -> u32 {
        self.key.clear();
        self.key.push(stream as u64);
        key::write_packet(event, is_read, &mut self.key);
        let id = self.packet_ids.get(&self.key[..]).copied().unwrap_or_else(|| {
            let id = self.packet_ids.len() as u32;
            self.packet_ids.insert(self.key[..].into(), id);
            id
        });
        self.packets[stream] = Some((event.packet_offset(), id));
        id
    }

    /// If the cache is full, drops all entries but those `in_use`, which it renumbers.
    pub fn make_room<'a>(&mut self, in_use: impl Iterator<Item = &'a mut FactsId>) {
        if self.meanings.len() + self.facts.len() + self.packet_ids.len() < CAPACITY {
            return;
        }
        let (mut meanings, mut facts) = (Vec::new(), Vec::new());
        for id in in_use {
            let ((meaning, own), first) = (self.get(*id), facts.len() as u32);
            facts.extend_from_slice(own);
            *id = FactsId(meanings.len() as u32);
            meanings.push(EventFacts { facts: first..facts.len() as u32, ..meaning.clone() });
        }
        (self.meanings, self.facts) = (meanings, facts);
        self.by_short_key.clear();
        self.by_key.clear();
        self.packet_ids.clear();
        self.packets.fill(None);
    }
}

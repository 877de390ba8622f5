//! Remembering what events mean, by the values that the rules read.
//!
//! Most events repeat one that came before in all of those, so they cost one visit and one lookup.

use super::interpreter::Interpreter;
use super::{Fact, Meaning};
use crate::names::Names;
use crate::rules::Plan;
use ctf_core::{FieldId, Place, Visitor, WideInteger};
use ctf_read::{Event, TraceSet};
use foldhash::HashMap;

/// Meanings and facts. With more it starts anew, so that it follows a trace that changes.
const CAPACITY: usize = 1 << 16;
/// An event of which the rules read more words than this is not remembered.
const LONGEST_KEY: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct MeaningId(u32);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Need {
    /// No rule is about the class.
    Nothing,
    /// The class and the packet tell all.
    Packet,
    Fields,
}

pub(crate) struct Memo {
    interpreter: Interpreter,
    /// For each class of each trace in turn.
    needs: Vec<Need>,
    /// For each stream: the offset of its last packet, and a number for what is read of that.
    packets: Vec<Option<(u64, u32)>>,
    packet_ids: HashMap<Box<[u64]>, u32>,
    known: HashMap<Box<[u64]>, MeaningId>,
    meanings: Vec<Meaning>,
    facts: Vec<Fact>,
    key: Vec<u64>,
}

impl Memo {
    pub fn new(plan: &Plan, set: &TraceSet) -> Self {
        // On a CPU that never switches, any event may tell which thread has it.
        let tells_thread =
            plan.context.thread.is_some() && plan.systems.iter().any(|its| its.has_switches);
        let classes = set.traces.iter().zip(&plan.read_fields).flat_map(|(trace, is_read)| {
            let metadata = trace.schema.metadata();
            metadata.events.iter().map(move |class| {
                let common = metadata.streams[class.stream].common_context;
                let mut fields = [common, class.specific_context, class.payload]
                    .into_iter()
                    .flat_map(|root| metadata.subtree(root));
                fields.any(|field| is_read[field.0 as usize])
            })
        });
        let need = |(has_fields, triggers): (bool, &Vec<_>)| match has_fields {
            _ if triggers.is_empty() && !(tells_thread && has_fields) => Need::Nothing,
            true => Need::Fields,
            false => Need::Packet,
        };
        let (packet_ids, known, meanings, facts, key) = Default::default();
        Self {
            interpreter: Interpreter::new(plan),
            needs: classes.zip(&plan.triggers).map(need).collect(),
            packets: vec![None; plan.streams.len()],
            packet_ids,
            known,
            meanings,
            facts,
            key,
        }
    }

    #[inline]
    pub fn get(&self, id: MeaningId) -> (&Meaning, &[Fact]) {
        let meaning = &self.meanings[id.0 as usize];
        (meaning, &self.facts[meaning.facts.start as usize..meaning.facts.end as usize])
    }

    /// What an event of the stream with this index means, if anything.
    #[inline]
    pub fn meaning(
        &mut self,
        plan: &Plan,
        names: &mut Names,
        stream: usize,
        event: &Event<'_>,
    ) -> Option<MeaningId> {
        let place = &plan.streams[stream];
        let need = self.needs[place.first_class + event.class_index()];
        if need == Need::Nothing {
            return None;
        }
        let is_read = &plan.read_fields[place.trace];
        let packet = match self.packets[stream] {
            Some((offset, id)) if offset == event.packet_offset() => id,
            _ => self.enter_packet(stream, event, is_read),
        };
        self.key.clear();
        self.key.push(u64::from(packet) << 32 | event.class_index() as u64);
        if need == Need::Fields {
            event.visit(&mut (), &mut KeyWriter { is_read, key: &mut self.key });
        }
        Some(match self.known.get(&self.key[..]) {
            Some(&known) => known,
            None => self.learn(plan, names, stream, event),
        })
    }

    fn enter_packet(&mut self, stream: usize, event: &Event<'_>, is_read: &[bool]) -> u32 {
        self.key.clear();
        self.key.push(stream as u64);
        event.visit_packet(&mut (), &mut KeyWriter { is_read, key: &mut self.key });
        let id = self.packet_ids.get(&self.key[..]).copied().unwrap_or_else(|| {
            let id = self.packet_ids.len() as u32;
            self.packet_ids.insert(self.key[..].into(), id);
            id
        });
        self.packets[stream] = Some((event.packet_offset(), id));
        id
    }

    #[inline(never)]
    fn learn(
        &mut self,
        plan: &Plan,
        names: &mut Names,
        stream: usize,
        event: &Event<'_>,
    ) -> MeaningId {
        let id = MeaningId(self.meanings.len() as u32);
        self.meanings.push(self.interpreter.interpret(
            plan,
            names,
            (stream, event),
            &mut self.facts,
        ));
        if !plan.reads_more && self.key.len() <= LONGEST_KEY {
            self.known.insert(self.key[..].into(), id);
        }
        id
    }

    /// If it is full, it forgets all but these, which it renumbers.
    pub fn make_room<'a>(&mut self, in_use: impl Iterator<Item = &'a mut MeaningId>) {
        if self.meanings.len() + self.facts.len() + self.packet_ids.len() < CAPACITY {
            return;
        }
        let (mut meanings, mut facts) = (Vec::new(), Vec::new());
        for id in in_use {
            let ((meaning, own), first) = (self.get(*id), facts.len() as u32);
            facts.extend_from_slice(own);
            *id = MeaningId(meanings.len() as u32);
            meanings.push(Meaning { facts: first..facts.len() as u32, ..meaning.clone() });
        }
        (self.meanings, self.facts) = (meanings, facts);
        self.known.clear();
        self.packet_ids.clear();
        self.packets.fill(None);
    }
}

/// Writes down the values that are read, so that no two different events get the same words.
struct KeyWriter<'a> {
    is_read: &'a [bool],
    key: &'a mut Vec<u64>,
}

impl KeyWriter<'_> {
    /// `length` is the number of bytes that follow, or a mark that no length has.
    #[inline(always)]
    fn start(&mut self, field: FieldId, length: u32) -> bool {
        let is_read = self.is_read[field.0 as usize];
        if is_read {
            self.key.push(u64::from(field.0) << 32 | u64::from(length));
        }
        is_read
    }
}

impl Visitor for KeyWriter<'_> {
    #[inline(always)]
    fn unsigned(&mut self, place: Place, value: u64) {
        if self.start(place.field, 8) {
            self.key.push(value);
        }
    }

    #[inline(always)]
    fn signed(&mut self, place: Place, value: i64) {
        if self.start(place.field, u32::MAX) {
            self.key.push(value as u64);
        }
    }

    fn wide(&mut self, place: Place, value: WideInteger<'_>) {
        value.words().for_each(|word| self.unsigned(place, word));
        self.start(place.field, u32::MAX - 1 - u32::from(value.is_negative()));
    }

    fn boolean(&mut self, place: Place, value: bool) {
        self.unsigned(place, value.into());
    }

    fn float(&mut self, place: Place, value: f64) {
        self.unsigned(place, value.to_bits());
    }

    #[inline]
    fn bytes(&mut self, place: Place, value: &[u8]) {
        if self.start(place.field, value.len() as u32) {
            let (words, rest) = value.as_chunks::<8>();
            self.key.extend(words.iter().map(|word| u64::from_le_bytes(*word)));
            if !rest.is_empty() {
                self.key.push(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
            }
        }
    }

    /// It counts only where a path names one element.
    #[inline(always)]
    fn element(&mut self, field: FieldId, _: u64) {
        self.start(field, u32::MAX - 3);
    }
}

//! Remembering what events mean, by the values that the rules read.
//!
//! Most events repeat one that came before in all of those, so they cost a few loads and one lookup.

use super::interpreter::Interpreter;
use super::key::{self, Recipe};
use super::{Fact, Meaning};
use crate::names::Names;
use crate::rules::Plan;
use ctf_read::{Event, TraceSet};
use foldhash::HashMap;
use foldhash::fast::RandomState;
use hashbrown::HashTable;
use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

/// Meanings and facts. With more it starts anew, so that it follows a trace that changes.
const CAPACITY: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct MeaningId(u32);

/// A key, among the words of all.
struct Known {
    words: Range<u32>,
    id: MeaningId,
}

impl Known {
    #[inline]
    fn words<'a>(&self, all: &'a [u64]) -> &'a [u64] {
        &all[self.words.start as usize..self.words.end as usize]
    }
}

#[inline]
fn hash(state: &RandomState, key: &[u64]) -> u64 {
    let mut hasher = state.build_hasher();
    key.iter().for_each(|&word| hasher.write_u64(word));
    hasher.finish()
}

pub(crate) struct Memo {
    interpreter: Interpreter,
    /// For each class of each trace in turn, unless no rule is about it.
    recipes: Vec<Option<Recipe>>,
    /// For each stream: the offset of its last packet, and a number for what is read of that.
    packets: Vec<Option<(u64, u32)>>,
    packet_ids: HashMap<Box<[u64]>, u32>,
    known: HashTable<Known>,
    hasher: RandomState,
    words: Vec<u64>,
    meanings: Vec<Meaning>,
    facts: Vec<Fact>,
    key: Vec<u64>,
}

impl Memo {
    pub fn new(plan: &Plan, set: &TraceSet) -> Self {
        // On a CPU that never switches, any event may tell which thread has it.
        let tells_thread =
            plan.context.thread.is_some() && plan.systems.iter().any(|its| its.has_switches);
        let recipes = set.traces.iter().zip(&plan.read_fields).flat_map(|(trace, is_read)| {
            let classes = 0..trace.schema.metadata().events.len();
            classes.map(|class| Recipe::new(&trace.schema, class, is_read))
        });
        let needed = |(recipe, triggers): (Recipe, &Vec<_>)| {
            (!triggers.is_empty() || tells_thread && !matches!(recipe, Recipe::Empty))
                .then_some(recipe)
        };
        let (packet_ids, known, hasher, words, meanings, facts, key) = Default::default();
        Self {
            interpreter: Interpreter::new(plan),
            recipes: recipes.zip(&plan.triggers).map(needed).collect(),
            packets: vec![None; plan.streams.len()],
            packet_ids,
            known,
            hasher,
            words,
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
        let class = place.first_class + event.class_index();
        self.recipes[class].as_ref()?;
        let is_read = &plan.read_fields[place.trace];
        let packet = match self.packets[stream] {
            Some((offset, id)) if offset == event.packet_offset() => id,
            _ => self.enter_packet(stream, event, is_read),
        };
        let Self { recipes, known, hasher, words, key, .. } = self;
        key.clear();
        key.push(u64::from(packet) << 33 | (event.class_index() as u64) << 1);
        recipes[class].as_ref()?.write(event, is_read, key);
        let is_same = |its: &Known| {
            its.words.len() == key.len() && its.words(words).iter().zip(&*key).all(|(a, b)| a == b)
        };
        Some(match known.find(hash(hasher, key), is_same) {
            Some(known) => known.id,
            None => self.learn(plan, names, stream, event),
        })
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
        if !plan.reads_more && self.key.len() <= key::LONGEST {
            let Self { known, hasher, words, key, .. } = self;
            let new = Known { words: words.len() as u32..(words.len() + key.len()) as u32, id };
            words.extend_from_slice(key);
            known.insert_unique(hash(hasher, key), new, |its| hash(hasher, its.words(words)));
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
        self.words.clear();
        self.packet_ids.clear();
        self.packets.fill(None);
    }
}

//! The symbols that some events name, so that the rest of a program need not be shared with them.

use super::{Addresses, SymbolTable};
use crate::{Events, Place, Visitor};
use std::sync::Arc;

/// The symbols that the events so far have named.
#[derive(Default)]
pub struct Mentions(Vec<(Arc<SymbolTable>, Vec<bool>)>);

impl Mentions {
    /// Takes events of the trace that has these `addresses`.
    pub fn add(&mut self, addresses: &Addresses, events: &Events<'_>) {
        let (mut lookups, mut packet) = (Lookups { addresses, mentions: self }, None);
        for event in events.iter() {
            if packet.replace(event.packet_offset()) != Some(event.packet_offset()) {
                event.visit_packet(&mut (), &mut lookups);
            }
            event.visit(&mut (), &mut lookups);
        }
    }

    /// Like [`SymbolTable::to_elf`], with only the symbols that were named, if there are any.
    pub fn to_elf(&self, table: &Arc<SymbolTable>) -> Option<Vec<u8>> {
        let (_, is_named) = self.0.iter().find(|(its, _)| Arc::ptr_eq(its, table))?;
        Some(table.part_to_elf(|index| is_named[index]))
    }

    fn note(&mut self, table: &Arc<SymbolTable>, index: usize) {
        let known = self.0.iter().position(|(its, _)| Arc::ptr_eq(its, table));
        let place = known.unwrap_or_else(|| {
            self.0.push((table.clone(), vec![false; table.symbols.len()]));
            self.0.len() - 1
        });
        self.0[place].1[index] = true;
    }
}

struct Lookups<'a> {
    addresses: &'a Addresses,
    mentions: &'a mut Mentions,
}

impl Visitor for Lookups<'_> {
    fn unsigned(&mut self, place: Place, value: u64) {
        if let Some((table, index, _)) = self.addresses.locate(place.field, value) {
            self.mentions.note(table, index);
        }
    }

    fn signed(&mut self, place: Place, value: i64) {
        value.try_into().into_iter().for_each(|value| self.unsigned(place, value));
    }
}

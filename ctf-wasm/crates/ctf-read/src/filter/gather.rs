//! Reading several named fields of an event in one visit.

use super::advice;
use super::catalog::{Catalog, FieldShape};
use super::error::FilterError;
use super::number::Number;
use super::path::FieldPath;
use super::source::{BuiltInField, FieldSelection, StreamOrigin, ValueSource};
use super::tokens::Token;
use super::value::{Feeder, FilterValue, IndexGate, ValueSink};
use crate::{Event, FieldId, Place, TraceSet};
use ctf_metadata::Scope;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

/// Longer text is cut, since it is to serve as a name.
const LONGEST_TEXT: usize = 200;

/// A handle for a path that a [`FieldFinder`] has found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(u32);

/// Resolves field paths to slots. Classes are numbered through all the traces in turn.
pub struct FieldFinder<'a> {
    catalog: Catalog<'a>,
    known: HashMap<String, Slot>,
    /// For each slot and class.
    sources: Vec<Vec<Option<ValueSource>>>,
}

impl<'a> FieldFinder<'a> {
    /// For the classes of these traces.
    pub fn new(set: &'a TraceSet) -> Self {
        Self { catalog: Catalog::new(set), known: HashMap::new(), sources: Vec::new() }
    }

    /// `None` if no event has such a value.
    pub fn find(&mut self, path: &str) -> Option<Slot> {
        if let Some(&slot) = self.known.get(path) {
            return Some(slot);
        }
        let field = self.catalog.resolve(&FieldPath::parse(path)?)?;
        field.shapes.iter().find(|shape| !matches!(shape, FieldShape::Structure(_)))?;
        self.sources.push(field.sources);
        Some(*self.known.entry(path.into()).or_insert(Slot(self.sources.len() as u32 - 1)))
    }

    /// Why [`FieldFinder::find`] gave nothing.
    pub fn why_not(&self, path: &str) -> FilterError {
        let word = Token::word(path);
        match FieldPath::parse(path).and_then(|path| self.catalog.resolve(&path)) {
            Some(field) => advice::not_a_value(&word, field.shapes[0], "has no value of its own"),
            None => advice::unknown_field(&self.catalog, &word),
        }
        .locate(path)
    }

    /// Whether the events of this class have the field.
    pub fn is_in(&self, slot: Slot, class: usize) -> bool {
        self.sources[slot.0 as usize][class].is_some()
    }

    /// Whether, in any wanted class, the field is text, a flag or an enumeration rather than a
    /// quantity.
    pub fn is_discrete(&self, slot: Slot, is_wanted: impl Fn(usize) -> bool) -> bool {
        let classes = self.catalog.classes().zip(&self.sources[slot.0 as usize]).enumerate();
        classes.filter(|(index, _)| is_wanted(*index)).any(|(_, (class, source))| {
            let is_one_bit = |&id: &FieldId| {
                let layout = class.metadata[id].kind.integer().and_then(|integer| integer.layout);
                layout.is_some_and(|layout| layout.bits == 1)
            };
            let is_quantity = |shape: &FieldShape<'_>| {
                matches!(shape, FieldShape::Integer | FieldShape::Float { .. })
            };
            match source {
                Some(ValueSource::Fields(found)) if found.fields.iter().any(is_one_bit) => true,
                Some(source) => !class.shapes(source).iter().all(is_quantity),
                None => false,
            }
        })
    }

    /// What the fields of a slot are called, in any class.
    pub fn field_names(&self, slot: Slot) -> BTreeSet<Arc<str>> {
        let mut names = BTreeSet::new();
        for (class, source) in self.catalog.classes().zip(&self.sources[slot.0 as usize]) {
            if let Some(ValueSource::Fields(found)) = source {
                names.extend(found.fields.iter().map(|&id| class.metadata[id].name.clone()));
            }
        }
        names
    }

    /// As [`Filter::mark_read_fields`](super::Filter::mark_read_fields), for all slots.
    pub fn mark_read_fields(&self, is_read: &mut [Vec<bool>]) -> bool {
        let mut is_all = true;
        for (class, source) in
            self.sources.iter().flat_map(|by_class| self.catalog.classes().zip(by_class))
        {
            match source {
                Some(ValueSource::Fields(found)) => {
                    let fields =
                        found.fields.iter().chain(found.indexes.iter().map(|(array, _)| array));
                    fields.for_each(|id| is_read[class.trace][id.0 as usize] = true);
                }
                Some(ValueSource::BuiltIn(BuiltInField::Cycles | BuiltInField::Time)) => {
                    is_all = false
                }
                _ => {}
            }
        }
        is_all
    }

    /// All the paths that it has found.
    pub fn finish(self) -> Slots {
        let Self { catalog, sources, .. } = self;
        let needs = |class: usize| {
            let in_body =
                |(slot, sources): (usize, &Vec<Option<ValueSource>>)| match &sources[class] {
                    Some(ValueSource::Fields(found)) if found.scope != Scope::PacketContext => {
                        Some((slot, found.clone()))
                    }
                    _ => None,
                };
            sources.iter().enumerate().filter_map(in_body).collect()
        };
        let needs = (0..catalog.classes().count()).map(needs).collect();
        Slots { needs, origins: catalog.origins(), sources }
    }
}

/// The paths that a [`FieldFinder`] found.
#[derive(Default)]
pub struct Slots {
    sources: Vec<Vec<Option<ValueSource>>>,
    /// For each class, the slots in its contexts and payload.
    needs: Vec<Vec<(usize, Arc<FieldSelection>)>>,
    origins: Vec<StreamOrigin>,
}

impl Slots {
    /// Whether its value is the same for all the events of a packet.
    pub fn is_of_packet(&self, slot: Slot) -> bool {
        let mut sources = self.sources[slot.0 as usize].iter().flatten();
        sources.all(
            |source| matches!(source, ValueSource::Fields(found) if found.scope == Scope::PacketContext),
        )
    }
}

/// What a path leads to in one event. Of an array it is the last element.
#[derive(Clone, Debug, Default)]
pub struct SlotValue {
    /// The value, if it is a number.
    pub number: Option<Number>,
    /// The value, if `number` is `None`.
    pub text: String,
    /// The field that holds the value. A built-in one, such as the time, has none.
    pub field: Option<FieldId>,
    /// The lowest and the highest of the elements before the last.
    pub earlier: Option<(f64, f64)>,
    is_present: bool,
    gate: IndexGate,
}

impl SlotValue {
    fn clear(&mut self) {
        (self.is_present, self.earlier, self.gate) = (false, None, IndexGate::default());
    }

    fn take(&mut self, field: Option<FieldId>, value: FilterValue<'_>) {
        if let Some(last) = self.number.as_ref().filter(|_| self.is_present).map(Number::to_double)
        {
            let (low, high) = self.earlier.unwrap_or((last, last));
            self.earlier = Some((low.min(last), high.max(last)));
        }
        (self.is_present, self.field) = (true, field);
        match value {
            FilterValue::Number(number) => self.number = Some(number.clone()),
            FilterValue::Text(text) => {
                let end =
                    (0..=LONGEST_TEXT.min(text.len())).rfind(|&end| text.is_char_boundary(end));
                self.number = None;
                text[..end.unwrap_or(0)].clone_into(&mut self.text);
            }
        }
    }
}

/// Reads slots on demand, and keeps what it has read of the event in hand and of each packet.
pub struct SlotReader {
    slots: Arc<Slots>,
    slot_values: Vec<SlotValue>,
    is_visited: bool,
    /// For each stream: a slot in a packet's context, that packet's offset, and the reading.
    packets: Vec<Vec<(Slot, Option<u64>, SlotValue)>>,
    buffer: String,
}

impl SlotReader {
    /// For the paths that a [`FieldFinder`] has found.
    pub fn new(slots: Arc<Slots>) -> Self {
        Self {
            slot_values: vec![SlotValue::default(); slots.sources.len()],
            is_visited: false,
            packets: vec![Vec::new(); slots.origins.len()],
            buffer: String::new(),
            slots,
        }
    }

    /// Forgets the values of the last event.
    #[inline]
    pub fn next_event(&mut self) {
        self.is_visited = false;
    }

    /// The value of `slot` in `event`, if it has one. `class` is numbered as by [`FieldFinder`].
    pub fn read(
        &mut self,
        slot: Slot,
        (stream, class): (usize, usize),
        event: &Event<'_>,
    ) -> Option<&SlotValue> {
        let Self { slots, slot_values, is_visited, packets, buffer } = self;
        let (index, metadata) = (slot.0 as usize, event.metadata());
        let slot_value = match slots.sources[index][class].as_ref()? {
            ValueSource::Fields(found) if found.scope == Scope::PacketContext => {
                let known = &mut packets[stream];
                let place = known.iter().position(|known| known.0 == slot).unwrap_or_else(|| {
                    known.push((slot, None, SlotValue::default()));
                    known.len() - 1
                });
                let (_, offset, slot_value) = &mut known[place];
                if offset.replace(event.packet_offset()) != Some(event.packet_offset()) {
                    let needs = [(0, found.clone())];
                    let sink = SlotCollector::new(&needs, std::slice::from_mut(slot_value));
                    event.visit_packet(&mut (), &mut Feeder { metadata, buffer, sink });
                }
                slot_value
            }
            ValueSource::Fields(_) => {
                if !std::mem::replace(is_visited, true) {
                    let sink = SlotCollector::new(&slots.needs[class], slot_values);
                    event.visit(&mut (), &mut Feeder { metadata, buffer, sink });
                }
                &mut slot_values[index]
            }
            built_in @ ValueSource::BuiltIn(_) => {
                let slot_value = &mut slot_values[index];
                slot_value.clear();
                built_in.read(&slots.origins[stream], event, buffer, &mut |value| {
                    slot_value.take(None, value)
                });
                slot_value
            }
        };
        slot_value.is_present.then_some(slot_value)
    }
}

struct SlotCollector<'a> {
    needs: &'a [(usize, Arc<FieldSelection>)],
    slot_values: &'a mut [SlotValue],
}

impl<'a> SlotCollector<'a> {
    fn new(needs: &'a [(usize, Arc<FieldSelection>)], slot_values: &'a mut [SlotValue]) -> Self {
        needs.iter().for_each(|(slot, _)| slot_values[*slot].clear());
        Self { needs, slot_values }
    }
}

impl ValueSink for SlotCollector<'_> {
    #[inline]
    fn wants(&self, field: FieldId) -> bool {
        self.needs.iter().any(|(_, found)| found.fields.contains(&field))
    }

    fn take(&mut self, place: Place, value: FilterValue<'_>) {
        for (slot, found) in self.needs {
            let slot_value = &mut self.slot_values[*slot];
            if found.fields.contains(&place.field) && slot_value.gate.is_open() {
                slot_value.take(Some(place.field), value);
            }
        }
    }

    fn enter(&mut self, array: FieldId, index: Option<u64>) {
        for (slot, found) in self.needs {
            if let Some(&(_, wanted)) = found.indexes.iter().find(|(id, _)| *id == array) {
                self.slot_values[*slot].gate.enter(array, index, wanted);
            }
        }
    }
}

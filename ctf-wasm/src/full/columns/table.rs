//! The rows of one class, as the bytes of typed arrays.

use super::layout::{Element, Storage};
use super::numbers::Numbers;
use crate::flat_events::FlatEvents;
use ctf_core::{Clock, Record};

pub(super) struct Column {
    pub is_double: bool,
    pub elements: Numbers,
    /// Where a row has any number of elements: that number, until the table is finished, and then
    /// where the row ends.
    pub ends: Numbers,
    /// Where the last finished row ends.
    end: u32,
}

impl Column {
    fn new(storage: Storage) -> Option<Self> {
        let element = match storage {
            Storage::Numbers(element) | Storage::Lists(element) => element,
            Storage::Text | Storage::Blobs => Element::Uint8,
            Storage::Values => return None,
        };
        let elements = Numbers::new(element.bytes());
        Some(Self {
            is_double: element == Element::Float64,
            elements,
            ends: Numbers::new(4),
            end: 0,
        })
    }

    fn reorder(&mut self, order: &[u32], spare: &mut Vec<u8>) {
        if self.ends.bytes().is_empty() {
            return self.elements.reorder(order, spare);
        }
        let ends = self.ends.words().iter().scan(0, |end, &length| {
            *end += u32::from_le_bytes(length) as usize;
            Some(*end)
        });
        let mut starts = Vec::with_capacity(order.len() + 1);
        starts.extend([0].into_iter().chain(ends));
        self.elements.reorder_ragged(order, &starts, spare);
        self.ends.reorder(order, spare);
    }
}

pub(super) struct Table {
    pub rows: u32,
    pub times: Numbers,
    pub cycles: Numbers,
    pub streams: Numbers,
    pub columns: Vec<Column>,
    /// The rows of the columns that are not typed arrays, if there are any.
    pub flat: Option<FlatEvents>,
    /// If rows were added stream by stream, the order that they must be put in.
    pub order: Vec<u32>,
    /// Among the events in hand, the indexes of those that are to be its next rows.
    pub arriving: Vec<u32>,
}

impl Table {
    pub fn new(storages: impl Iterator<Item = Storage> + Clone, stream: Element) -> Self {
        Self {
            rows: 0,
            times: Numbers::new(8),
            cycles: Numbers::new(8),
            streams: Numbers::new(stream.bytes()),
            flat: storages
                .clone()
                .any(|storage| storage == Storage::Values)
                .then(FlatEvents::default),
            columns: storages.filter_map(Column::new).collect(),
            order: Vec::new(),
            arriving: Vec::new(),
        }
    }

    /// Adds the times of the arriving events. Gives the index of one whose time had to be clamped.
    pub fn add_times(
        &mut self,
        records: &[Record],
        clock: Clock,
        has_cycles: bool,
    ) -> Option<usize> {
        let (count, mut overflow) = (self.arriving.len(), None);
        let arriving = self.arriving.iter().map(|&index| index as usize);
        let times = arriving.clone().map(|index| {
            let time = clock.nanos(records[index].cycles).0;
            i64::try_from(time).unwrap_or_else(|_| {
                overflow = overflow.or(Some(index));
                if time < 0 { i64::MIN } else { i64::MAX }
            }) as u64
        });
        self.times.extend(count, times);
        if has_cycles {
            self.cycles.extend(count, arriving.map(|index| records[index].cycles.0));
        }
        overflow
    }

    /// Makes the rows ready to be copied. If `goes_on`, they will be appended to the earlier ones.
    pub fn finish(&mut self, goes_on: bool, spare: &mut Vec<u8>) {
        let Self { times, cycles, streams, columns, order, .. } = self;
        if !order.is_sorted() {
            [times, cycles, streams].into_iter().for_each(|buffer| buffer.reorder(order, spare));
            columns.iter_mut().for_each(|column| column.reorder(order, spare));
        }
        for Column { ends, end, .. } in columns {
            *end = if goes_on { *end } else { 0 };
            for word in ends.words() {
                *end = end.wrapping_add(u32::from_le_bytes(*word));
                *word = end.to_le_bytes();
            }
        }
    }

    /// Its buffers, in the order that `js/reading/tables.ts` expects.
    pub fn part(&self, index: usize) -> &[u8] {
        let Some(index) = index.checked_sub(3) else {
            return [&self.times, &self.cycles, &self.streams][index].bytes();
        };
        self.columns
            .get(index / 2)
            .map_or(&[], |column| [&column.elements, &column.ends][index % 2].bytes())
    }

    pub fn clear(&mut self) {
        self.rows = 0;
        self.order.clear();
        let columns =
            self.columns.iter_mut().flat_map(|column| [&mut column.elements, &mut column.ends]);
        [&mut self.times, &mut self.cycles, &mut self.streams]
            .into_iter()
            .chain(columns)
            .for_each(Numbers::clear);
        self.flat.iter_mut().for_each(FlatEvents::clear);
    }
}

//! The extra pass of a cut, which finds the names (of threads, say) that only events outside the
//! cut give.

use crate::writer::{ConversionSource, ConvertError, Outbox};
use ctf_analysis::{NameScanner, SavedNames};
use ctf_read::{FilterScratch, Host, Item, Job, Mark, Order, Reader, Selection};
use std::task::{Poll, ready};

pub(super) struct NamePass {
    /// Reads the classes that give names, up to the end of the cut.
    pub reader: Reader,
    /// The names from all those events. `kept` has the names from the events in the cut.
    all: NameScanner,
    kept: NameScanner,
    filter_scratch: FilterScratch,
}

impl NamePass {
    /// `None` unless the cut can lose a name. Warnings about the rules go to `out`.
    pub fn new(
        source: &ConversionSource,
        rules: &str,
        out: &mut Outbox,
    ) -> Result<Option<Self>, ConvertError> {
        let Selection { begin, end, filter, from, until, .. } = &source.selection;
        if begin.is_none() && filter.is_none() && *from == Mark::FIRST {
            return Ok(None);
        }
        let scanner = || NameScanner::new(source.set(), rules);
        let all = scanner()?;
        out.warn_of_rules(&all.warnings);
        let Some(naming) = all.filter() else { return Ok(None) };
        let mut selection = Selection::default();
        (selection.end, selection.until, selection.filter) = (*end, *until, Some(naming));
        let reader = Reader::select(&source.index, Order::Time, selection);
        Ok(Some(Self { reader, all, kept: scanner()?, filter_scratch: FilterScratch::default() }))
    }

    /// For each trace whose cut would lack any names: one of its streams, and all the names.
    /// Problems are ignored, since they may lie outside the cut.
    pub fn step(&mut self, cut: &Selection, host: &mut dyn Host) -> Poll<Vec<(usize, SavedNames)>> {
        let Self { reader, all, kept, filter_scratch } = self;
        while ready!(reader.step(host)) {
            let Item::Events(stream, events) = reader.item() else { continue };
            for (index, event) in events.iter().enumerate() {
                if !all.wants(stream, event.class_index()) {
                    continue;
                }
                all.see_one(stream, &event);
                if cut.begin.is_none_or(|begin| event.time() >= Some(begin))
                    && reader.mark(index).is_none_or(|mark| mark >= cut.from)
                    && cut
                        .filter
                        .as_ref()
                        .is_none_or(|its| filter_scratch.admits(its, stream, &event))
                {
                    kept.see_one(stream, &event);
                }
            }
        }
        let set = self.reader.traces().clone();
        let first = |trace| set.streams.iter().position(|stream| stream.trace == trace);
        let lacking = |stream| {
            let saved_names = self.all.saved_names(stream);
            (saved_names != self.kept.saved_names(stream)).then_some((stream, saved_names))
        };
        Poll::Ready((0..set.traces.len()).filter_map(first).filter_map(lacking).collect())
    }
}

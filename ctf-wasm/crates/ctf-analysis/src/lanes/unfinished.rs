//! What each lane has under way.

use super::derived::{as_drawn, in_handler_lane};
use ctf_model::analyzer::{Analyzer, ROWS, Span, SpanEnding};
use ctf_model::driver::Driver;
use ctf_model::names::{CpuId, LaneId, Names};

pub(super) struct UnfinishedSpans {
    /// Sorted by lane.
    spans: Vec<Span>,
    has_derived: bool,
}

impl UnfinishedSpans {
    pub fn of(driver: &Driver, names: &Names, has_derived: bool) -> Self {
        let mut all = Self { spans: Vec::new(), has_derived };
        driver.emit_unfinished(&driver.extents(), names, &mut all);
        all.spans.sort_by_key(|span| span.lane);
        all
    }

    pub fn lanes(&self) -> impl Iterator<Item = LaneId> {
        self.spans.iter().map(|span| span.lane)
    }

    pub fn in_lane(&self, lane: LaneId) -> impl Iterator<Item = &Span> {
        let later = &self.spans[self.spans.partition_point(|span| span.lane < lane)..];
        later.iter().take_while(move |span| span.lane == lane)
    }
}

impl Analyzer for UnfinishedSpans {
    fn wants_details(&self) -> bool {
        self.has_derived
    }

    fn span(&mut self, span: &Span) {
        let span = if self.has_derived { as_drawn(span) } else { *span };
        // A hidden span is kept too, since its end may yet come.
        let is_kept = (span.is_drawn() || span.ending == SpanEnding::Hidden) && span.row < ROWS;
        self.spans.extend(is_kept.then_some(span));
    }

    fn interrupt(&mut self, cpu: CpuId, span: &Span) {
        in_handler_lane(cpu, span).iter().for_each(|span| self.span(span));
    }
}

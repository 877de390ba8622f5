//! What each lane has under way.

use ctf_model::analyzer::{Analyzer, ROWS, Span, SpanEnding};
use ctf_model::driver::Driver;
use ctf_model::names::{LaneId, Names};

/// Sorted by lane.
pub(super) struct UnfinishedSpans(Vec<Span>);

impl UnfinishedSpans {
    pub fn of(driver: &Driver, names: &Names) -> Self {
        let mut all = Self(Vec::new());
        driver.emit_unfinished(&driver.extents(), names, &mut all);
        all.0.sort_by_key(|span| span.lane);
        all
    }

    pub fn in_lane(&self, lane: LaneId) -> impl Iterator<Item = &Span> {
        let later = &self.0[self.0.partition_point(|span| span.lane < lane)..];
        later.iter().take_while(move |span| span.lane == lane)
    }
}

impl Analyzer for UnfinishedSpans {
    fn span(&mut self, span: &Span) {
        // A hidden span is kept too, since its end may yet come.
        self.0.extend(
            ((span.is_drawn() || span.ending == SpanEnding::Hidden) && span.row < ROWS)
                .then_some(span),
        );
    }
}

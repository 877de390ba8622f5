//! The lanes of `[[plot]]` rules.

use super::ModelUpdate;
use crate::analyzer::{Span, SpanRole, ValueRange};
use crate::facts::Term;
use crate::names::{Lane, LaneId, LaneKind, Symbol};

impl ModelUpdate<'_> {
    pub(super) fn plot_tick(&mut self, plot: u32, title: Term) {
        let lane = self.plot_lane(plot, title, LaneKind::Ticks);
        self.analyzer.tick(lane, self.model.now);
    }

    pub(super) fn plot_sample(&mut self, plot: u32, title: Term, values: ValueRange) {
        let lane = self.plot_lane(plot, title, LaneKind::Line);
        self.analyzer.values(lane, self.model.now, values);
    }

    pub(super) fn plot_state(&mut self, plot: u32, title: Term, label: Symbol) {
        let (lane, now) = (self.plot_lane(plot, title, LaneKind::States), self.model.now);
        if self.model.plotted.get(&lane).is_some_and(|shown| shown.label == label) {
            return;
        }
        let next = Span::new(lane, SpanRole::Value, label, self.stamp, now);
        if let Some(shown) = self.model.plotted.insert(lane, next) {
            self.analyzer.span(&Span { end: now, ..shown });
        }
    }

    fn plot_lane(&mut self, plot: u32, title: Term, kind: LaneKind) -> LaneId {
        let title = self.resolve(title);
        self.names.lane(Lane { group: Symbol::PLOTS, title, kind, plot: Some(plot) })
    }
}

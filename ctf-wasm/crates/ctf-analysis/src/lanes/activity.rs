//! The lanes that mark every event: one for each stream, and one for each class.

use ctf_model::analyzer::EventInfo;
use ctf_model::names::{Lane, LaneId, LaneKind, Names, Symbol};
use ctf_model::rules::RulePlan;
use ctf_read::TraceSet;

pub(super) struct ActivityLanes {
    pub tracks: Vec<LaneId>,
    /// For each class of each trace in turn.
    classes: Vec<LaneId>,
}

impl ActivityLanes {
    pub fn new(set: &TraceSet, plan: &RulePlan, names: &mut Names) -> Self {
        let lane = |group, title| Lane { group, title, kind: LaneKind::Ticks, plot: None };
        let tracks = plan
            .tracks
            .iter()
            .map(|track| names.lane(lane(Symbol::STREAMS, track.title)))
            .collect();
        let classes = set.traces.iter().flat_map(|trace| &trace.schema.metadata().events);
        let classes = classes.map(|class| {
            let name = class.name.clone().unwrap_or_else(|| format!("id {}", class.id));
            let title = names.symbols.of_text(&name);
            names.lane(lane(Symbol::CLASSES, title))
        });
        Self { tracks, classes: classes.collect() }
    }

    #[inline]
    pub fn lanes_of(&self, event: &EventInfo) -> Option<[LaneId; 2]> {
        event
            .has_time
            .then(|| [self.tracks[event.stamp.track as usize], self.classes[event.class as usize]])
    }
}

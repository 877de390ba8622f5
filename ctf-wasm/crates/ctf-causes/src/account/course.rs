//! A critical path in the order of time, to be drawn.

use super::{Party, Step, ThreadState, Wording};
use ctf_model::analyzer::Time;
use serde::Serialize;
use std::cmp::Reverse;

/// Of more pieces than this, the shorter half is dropped.
const MOST_PIECES: usize = 2048;

/// For a while, the time in question hinges on one party.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PathPiece {
    /// As in a [`Blame`](super::Blame).
    pub name: String,
    /// Likewise.
    pub state: ThreadState,
    /// The time from the begin of the stretch.
    pub offset_ns: f64,
    /// How long it lasts.
    pub duration_ns: f64,
}

#[derive(Default)]
pub(super) struct Course(Vec<((Party, ThreadState), Time, Time)>);

impl Course {
    pub fn add(&mut self, step: Step, begin: Time, end: Time) {
        let (Some(party), state) = step.blamed() else { return };
        match self.0.last_mut() {
            Some((last, _, until)) if *last == (party, state) && *until == begin => *until = end,
            _ => self.0.push(((party, state), begin, end)),
        }
        if self.0.len() > MOST_PIECES {
            self.0.sort_by_cached_key(|&(_, begin, end)| Reverse(end - begin));
            self.0.truncate(MOST_PIECES / 2);
        }
    }

    pub fn pieces(&self, first: Time, wording: &Wording<'_>) -> Vec<PathPiece> {
        let mut all = self.0.clone();
        all.sort_by_cached_key(|&(_, begin, _)| begin);
        let piece = |((party, state), begin, end): (_, Time, Time)| PathPiece {
            name: wording.full(party),
            state,
            offset_ns: (begin - first) as f64,
            duration_ns: (end - begin) as f64,
        };
        all.into_iter().map(piece).collect()
    }
}

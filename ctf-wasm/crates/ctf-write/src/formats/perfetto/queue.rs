//! The pieces of the file in their order, while other threads encode the instants.

use super::declarations::{Declaration, Piece};
use super::instants::{Instants, Layout};
use crate::formats::time_axis::TimeAxis;
use crate::writer::{FileId, Outbox};
use ctf_parallel::{Ordered, Parcel, Workers};
use ctf_read::Events;
use foldhash::HashSet;
use std::sync::Arc;

/// A parcel that takes more than this is encoded only when its turn has come.
const MOST_BYTES: usize = 8 << 20;

/// The times before a parcel, and the layout.
type Context = (TimeAxis, Layout);

enum Queued {
    Encoded(Piece),
    Unencoded(Parcel, Context),
}

pub(super) struct PieceQueue {
    file: FileId,
    instants: Arc<Instants>,
    parcel: Parcel,
    context: Context,
    pieces: Ordered<Queued>,
    declared: HashSet<Declaration>,
}

impl PieceQueue {
    pub fn new(file: FileId, instants: &Arc<Instants>, workers: &Workers) -> Self {
        let (context, declared) = Default::default();
        let (parcel, pieces) = (Parcel::new(&instants.ids.set), Ordered::new(workers));
        Self { file, instants: instants.clone(), parcel, context, pieces, declared }
    }

    /// Adds events of the stream with this index.
    #[inline]
    pub fn add_events(
        &mut self,
        (stream, events): (usize, &Events<'_>),
        (times, layout): (&TimeAxis, Layout),
        out: &mut Outbox,
    ) {
        if self.parcel.is_empty() {
            self.context = (times.clone(), layout);
        }
        self.parcel.add(stream, events);
        if self.parcel.is_full() {
            let is_heavy = self.parcel.is_heavy();
            self.hand_over();
            self.write(is_heavy, out);
        }
    }

    pub fn add_piece(&mut self, piece: Piece, out: &mut Outbox) {
        self.hand_over();
        self.pieces.push(Queued::Encoded(piece));
        self.write(false, out);
    }

    /// Ends the parcel in hand, so that the next events can have another context.
    pub fn hand_over(&mut self) {
        if self.parcel.is_empty() {
            return;
        }
        let (instants, parcel, context) =
            (self.instants.clone(), self.parcel.take(), self.context.clone());
        self.pieces.spawn(move || {
            let piece = instants.encode(&parcel.round(), context.clone(), MOST_BYTES);
            piece.map_or_else(|| Queued::Unencoded(parcel, context), Queued::Encoded)
        });
    }

    /// Writes `all` that has been handed over, or as much as makes room for more.
    pub fn write(&mut self, all: bool, out: &mut Outbox) {
        while (all || self.pieces.is_full())
            && let Some(queued) = self.pieces.pop()
        {
            let piece = match queued {
                Queued::Encoded(piece) => piece,
                Queued::Unencoded(parcel, context) => {
                    self.instants.encode(&parcel.round(), context, usize::MAX).unwrap_or_default()
                }
            };
            out.write(self.file, |out| self.instants.ids.write(&piece, &mut self.declared, out));
            piece.left_out.into_iter().for_each(|problem| out.report(problem));
        }
    }
}

//! What happens to a board, or to its bytes.

use super::board::{Board, Form, PERIOD, Piece, SECOND};
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    /// Only wraps.
    None,
    LateWrites,
    /// Of less than a period.
    Silence,
    /// Of up to twenty periods.
    LongSilence,
    Rollover,
    Restart,
    /// The host stops reading for up to five periods.
    Stall,
    Ring,
    FlippedStamp,
    DroppedBytes,
    /// Late writes, then a silence, then a restart, then dropped bytes.
    Several,
}

pub struct Story {
    pub board: Board,
    pub pieces: Vec<Piece>,
    /// The serial numbers of the events at which something happened.
    pub places: Vec<usize>,
    /// When the host did not listen.
    pub stall: std::ops::Range<u64>,
}

impl Mishap {
    pub const ALL: [Self; 11] = [
        Self::None,
        Self::LateWrites,
        Self::Silence,
        Self::LongSilence,
        Self::Rollover,
        Self::Restart,
        Self::Stall,
        Self::Ring,
        Self::FlippedStamp,
        Self::DroppedBytes,
        Self::Several,
    ];

    pub fn can_befall(self, form: Form, is_live: bool) -> bool {
        match self {
            Self::Rollover => !form.has_packets(),
            Self::Ring => form.has_packets() && !is_live,
            Self::Stall => is_live,
            _ => true,
        }
    }

    /// Whether events must go missing, so that a mark is no false alarm.
    pub fn does_damage(self) -> bool {
        matches!(self, Self::FlippedStamp | Self::DroppedBytes | Self::Several)
    }

    pub fn draw(self, rng: &mut Rng, form: Form) -> Story {
        let mut board = Board::draw(rng, form);
        let hertz = 1_000_000 * *rng.choice(&[12, 25, 48, 64, 80, 120, 168, 240, 480]).unwrap();
        board.counter_hertz = (self == Self::Rollover).then_some(hertz);
        board.has_banner = rng.bool();
        let events = rng.usize(100..400);
        match self {
            Self::Rollover => board.wait(PERIOD * SECOND / hertz - events as u64 * board.pace),
            // The capture joins a board that is running.
            _ if rng.bool() => board.wait(rng.u64(..100 * SECOND)),
            _ => board.boot(rng),
        }
        board.work(rng, events);
        let mut places = Vec::new();
        let several = [Self::LateWrites, Self::Silence, Self::Restart, Self::None];
        for mishap in if self == Self::Several { &several[..] } else { std::slice::from_ref(&self) }
        {
            places.push(board.events.len());
            mishap.befall(rng, &mut board);
            board.work(rng, 200);
        }
        let place = places[places.len() - 1];
        let start = board.events[place].written;
        let stall =
            start..start + if self == Self::Stall { rng.u64(SECOND..5 * PERIOD) } else { 0 };
        let mut pieces = board.pieces();
        self.damage(rng, form, &mut pieces, place);
        Story { board, pieces, places, stall }
    }

    fn befall(self, rng: &mut Rng, board: &mut Board) {
        match self {
            Self::LateWrites => (0..3).for_each(|_| {
                // From a microsecond to ten milliseconds.
                let lateness = (1e3 * 1e4_f64.powf(rng.f64())) as u64;
                board.write(lateness.min(board.time() / 2), None);
                board.work(rng, 5);
            }),
            Self::Silence => board.wait(rng.u64(SECOND / 10..PERIOD - SECOND / 2)),
            Self::LongSilence => board.wait(rng.u64(PERIOD..20 * PERIOD)),
            Self::Restart => {
                // At once, or when a watchdog bites.
                let downtime = [SECOND / 100, 2 * SECOND, 5 * SECOND][rng.usize(..3)];
                board.reset(downtime + rng.u64(..SECOND / 100));
                board.boot(rng);
            }
            Self::Stall => {
                let end = board.time() + 5 * PERIOD;
                board.pace = board.pace.max(SECOND / 100);
                while board.time() < end {
                    board.work(rng, 1);
                }
            }
            _ => {}
        }
    }

    fn damage(self, rng: &mut Rng, form: Form, pieces: &mut Vec<Piece>, place: usize) {
        let index = pieces.iter().position(|piece| piece.events.contains(&place)).unwrap();
        let Piece { bytes, starts, events, .. } = &mut pieces[index];
        let start = starts[place - events.start];
        match self {
            // Lower bits move an event by less than the steps around it, which nothing can tell.
            Self::FlippedStamp => {
                bytes[start + rng.usize(3..form.stamp_bytes())] ^= 16 << rng.u8(..4)
            }
            Self::DroppedBytes | Self::Several => {
                let first = start + rng.usize(..9);
                bytes.drain(first..bytes.len().min(first + rng.usize(1..=4)));
            }
            Self::Ring => {
                let slots = rng.usize(4..16);
                pieces.drain(..pieces.len() - slots);
                pieces.rotate_right(rng.usize(1..slots));
            }
            _ => {}
        }
    }
}

//! Mishaps that lose bytes, and so cannot be undone.
//!
//! Timestamps soon take every value of a byte. So a value that never comes, while the others all
//! do, was taken out. In a small sample, putting it back must also mend the places that fail.

use crate::Mishap;
use crate::walk::{DecodeTest, EventStart, EventWalk, RUN_BYTES, Site};
use ctf_core::{Bits, Cursor, Record, Window};

const XON: u8 = 0x11;
const XOFF: u8 = 0x13;
/// How many sites are tried, and how many events and bytes before each.
const TRIED_SITES: usize = 16;
const EVENTS_BEFORE: usize = 2;
const TRIED_BYTES: usize = 128;
/// Where hardly any value comes less often than this, none is missing by chance.
const PLENTY: u32 = 10;

/// How often each value of a byte comes.
struct ByteHistogram([u32; 256]);

impl ByteHistogram {
    fn of(bytes: &[u8]) -> Self {
        let mut counts = [0; 256];
        bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        Self(counts)
    }

    /// How many of the odd values that terminals leave alone come less often than `count`. Round
    /// numbers make even ones more common.
    fn rarer_than(&self, count: u32) -> usize {
        let odd = (1..=u8::MAX).step_by(2).filter(|byte| ![XON, XOFF, b'\r'].contains(byte));
        odd.filter(|&byte| self.0[usize::from(byte)] < count).count()
    }
}

fn lacks(bytes: &[u8], byte: u8) -> bool {
    memchr::memchr(byte, bytes).is_none()
}

/// Whether a larger sample might show that line ends were changed.
pub(crate) fn hints_at_line_ends(walk: &EventWalk<'_>) -> bool {
    let bytes = walk.bytes;
    (lacks(bytes, b'\r') != lacks(bytes, b'\n') && ByteHistogram::of(bytes).rarer_than(1) < 32)
        || steps_back_from(walk, b'\r', b'\n') + steps_back_from(walk, b'\n', b'\r') > 0
}

pub(crate) fn find(walk: &EventWalk<'_>, is_all: bool) -> Option<Mishap> {
    match () {
        () if has_flow_control(walk, is_all) => Some(Mishap::FlowControl),
        () if has_lost(walk, b'\r', b'\n') => Some(Mishap::NoReturns),
        () if has_lost(walk, b'\n', b'\r') => Some(Mishap::NoNewlines),
        () => has_joined_line_ends(walk).then_some(Mishap::JoinedLineEnds),
    }
}

fn has_flow_control(walk: &EventWalk<'_>, is_all: bool) -> bool {
    if walk.faults == 0 || !lacks(walk.bytes, XON) || !lacks(walk.bytes, XOFF) {
        return false;
    }
    // Two given values are missing by chance with the square of the share of all values that are
    // missing.
    let missing = ByteHistogram::of(walk.bytes).rarer_than(1);
    if missing <= 1 || (missing <= 5 && (walk.faults > 1 || walk.is_lost)) {
        return true;
    }
    let is_mended = |only_ids: bool| {
        let mends = |site: &&Site| {
            let fits = |byte| mends_with(walk, site, byte, only_ids, &|_| true);
            fits(XON) || fits(XOFF)
        };
        let sites = &walk.sites[..walk.sites.len().min(TRIED_SITES)];
        sites.iter().filter(mends).count()
            >= sites.len().div_ceil(2).max(if walk.is_lost { 1 } else { 3 })
    };
    is_mended(true) || (is_all && missing <= 24 && is_mended(false))
}

/// Whether every `lost` was dropped, or became `other`.
fn has_lost(walk: &EventWalk<'_>, lost: u8, other: u8) -> bool {
    if !lacks(walk.bytes, lost) || lacks(walk.bytes, other) {
        return false;
    }
    let counts = ByteHistogram::of(walk.bytes);
    let is_doubled = counts.rarer_than(counts.0[usize::from(other)] * 3 / 4) > 62;
    let is_plain = match walk.faults {
        0 => counts.rarer_than(PLENTY) <= 2 && is_doubled,
        _ => counts.rarer_than(3) <= 1,
    };
    let explained = steps_back_from(walk, lost, other);
    is_plain || (explained >= 3 && 2 * explained > walk.steps_back)
}

/// How many steps back are explained if a timestamp byte that was `sent` arrived as `found`.
fn steps_back_from(walk: &EventWalk<'_>, sent: u8, found: u8) -> usize {
    if walk.steps_back == 0 {
        return 0;
    }
    let is_explained = |&(event, step, bits): &(&Record, i64, u32)| {
        // The clock steps back to a time that was lowered, and from one that was raised.
        let changed = event.cycles.0.wrapping_sub(if sent > found { 0 } else { step as u64 });
        let most = |shift| u64::from(sent.abs_diff(found)) << shift;
        let fits = |shift| (changed >> shift) as u8 == found && step.unsigned_abs() <= most(shift);
        step < 0 && (8..bits).step_by(8).any(fits)
    };
    walk.steps().filter(is_explained).count()
}

fn has_joined_line_ends(walk: &EventWalk<'_>) -> bool {
    if walk.faults == 0 || walk.bytes.windows(2).any(|pair| pair == b"\r\n") {
        return false;
    }
    let sites = &walk.sites[..walk.sites.len().min(TRIED_SITES)];
    let mends = |site: &&Site| mends_with(walk, site, b'\r', false, &|next| next == b'\n');
    if sites.iter().filter(mends).count() >= (3 * sites.len()).div_ceil(4).max(3) {
        return true;
    }
    // Where line ends are many, none can be mended alone. But then they are of one string or
    // value, and so have the same byte after them.
    let pairs = || walk.bytes.windows(2);
    let sequels: Vec<_> = pairs().filter(|pair| pair[0] == b'\n').map(|pair| pair[1]).collect();
    let counts = ByteHistogram::of(&sequels).0;
    let usual = (0..=u8::MAX).max_by_key(|&byte| counts[usize::from(byte)]).unwrap_or(0);
    let mut undone = Vec::new();
    for pair in pairs() {
        undone.extend((pair == [b'\n', usual]).then_some(b'\r').into_iter().chain([pair[0]]));
    }
    let other = EventWalk::new(walk.schema, &undone, None);
    let (events, own_events) = (other.events.len(), walk.events.len());
    events > 4 * own_events + 32 || (events > own_events && 2 * other.faults + 8 <= walk.faults)
}

/// Whether events run on through a site once `byte` is put in somewhere, before a byte that
/// `may_precede` allows. With `as_id`, it must be the id of the event that fails there.
fn mends_with(
    walk: &EventWalk<'_>,
    site: &Site,
    byte: u8,
    as_id: bool,
    may_precede: &dyn Fn(u8) -> bool,
) -> bool {
    let (program, mut slots) = (walk.schema.program(), walk.slots.clone());
    let starts = walk.leading_to(site, EVENTS_BEFORE);
    let is_near = |start: &&(_, EventStart)| {
        start.1.base == site.start.base && site.start.offset() - start.1.offset() <= TRIED_BYTES
    };
    let before = starts.iter().take_while(is_near).count();
    let EventStart { base, cursor } = starts[before - 1].1;
    let first = cursor.position.floor_bytes();
    let bytes = walk.bytes.get(base + first as usize..).unwrap_or_default();
    let bytes = &bytes[..bytes.len().min(RUN_BYTES)];
    let at_site = site.start.offset() - base - first as usize;
    let test = DecodeTest { schema: walk.schema, resize: None, wanted: before + 2, is_timed: true };
    let from = if as_id { at_site } else { 0 };
    (from..bytes.len().min(at_site + 16)).filter(|&at| may_precede(bytes[at])).any(|at| {
        let mended = [&bytes[..at], &[byte], &bytes[at..]].concat();
        let window = Window::new(&mended, first);
        let has_id = |slots: &mut [u64]| {
            let mut cursor = Cursor { end: Bits::UNBOUNDED, ..site.start.cursor };
            let mut event = [Record::default()];
            program.scan(&mut cursor, window, slots, &mut event).0 == 1
                && walk.schema.metadata().events[event[0].class as usize].id == u64::from(byte)
        };
        (!as_id || has_id(&mut slots)) && test.holds(cursor, window, &mut slots)
    })
}

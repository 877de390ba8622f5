//! Translations of newlines that lose nothing, and so can be undone on trial.

use crate::Mishap;
use crate::walk::EventWalk;

/// One or two steps back may go by chance.
const FEWEST_STEPS_BACK: usize = 3;

pub(crate) fn undone(walk: &EventWalk<'_>) -> Option<Mishap> {
    if has_added_returns(walk) {
        return Some(Mishap::AddedReturns);
    }
    has_swapped_line_ends(walk).then_some(Mishap::SwappedLineEnds)
}

fn has_added_returns(walk: &EventWalk<'_>) -> bool {
    let bytes = walk.bytes;
    if walk.faults == 0 && walk.sites.is_empty() {
        return false;
    }
    let (mut undone, mut from) = (Vec::new(), 0);
    for newline in memchr::memchr_iter(b'\n', bytes).filter(|&newline| newline > 0) {
        if bytes[newline - 1] != b'\r' {
            return false;
        }
        undone.extend_from_slice(&bytes[from..newline - 1]);
        from = newline;
    }
    undone.extend_from_slice(&bytes[from..]);
    from > 0 && EventWalk::new(walk.schema, &undone, None).mends(walk)
}

/// The swap moves no byte, so it may show only as times that step back.
fn has_swapped_line_ends(walk: &EventWalk<'_>) -> bool {
    let trouble = |walk: &EventWalk<'_>| walk.faults + walk.steps_back;
    let has = |byte| memchr::memchr(byte, walk.bytes).is_some();
    if (walk.faults == 0 && walk.steps_back < FEWEST_STEPS_BACK) || !has(b'\r') || !has(b'\n') {
        return false;
    }
    let swap = |&byte: &u8| match byte {
        b'\r' => b'\n',
        b'\n' => b'\r',
        _ => byte,
    };
    let undone: Vec<u8> = walk.bytes.iter().map(swap).collect();
    let other = EventWalk::new(walk.schema, &undone, None);
    // Events that were written late step back either way.
    let is_rid = 2 * trouble(&other) + FEWEST_STEPS_BACK <= trouble(walk)
        || (walk.faults > 0 && trouble(&other) == 0);
    is_rid && other.faults <= walk.faults && other.events.len() >= walk.events.len()
}

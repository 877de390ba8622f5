//! One class whose events are longer or shorter than declared.

use crate::Mishap;
use crate::walk::{DecodeTest, EventWalk, RUN_BYTES, RUN_EVENTS, Resize};
use ctf_capture::is_text;
use ctf_core::{Record, Window};

/// Sizes are tried up to this many bytes from the declared one.
const LARGEST_EXCESS: i32 = 128;
/// How many sites suggest sizes, and for how many events before each.
const TRIED_SITES: usize = 12;
const EVENTS_BEFORE: usize = 3;
/// This many of the suggestions get a walk of their own.
const TRIED_SIZES: usize = 6;

/// With `must_be_whole`, the size has to leave no fault at all.
pub(crate) fn find(walk: &EventWalk<'_>, must_be_whole: bool) -> Option<Mishap> {
    // Faults that follow closely count as one, but so does noise, which a rare class could fit.
    let fewest = match walk.faults {
        0 => return None,
        1 => 3,
        _ => 2,
    };
    let (mut suggestions, mut best) = (suggestions(walk), None);
    for _ in 0..TRIED_SIZES {
        let weight = |&at: &usize| (suggestions[at].1, -suggestions[at].0.1.abs());
        let Some(at) = (0..suggestions.len()).max_by_key(weight) else { break };
        let (resize @ (class, excess), _) = suggestions.swap_remove(at);
        let other = EventWalk::new(walk.schema, walk.bytes, Some(resize));
        let is_followed = |pair: &&[Record]| pair[0].class == class && pair[0].tag == pair[1].tag;
        let repeats = other.events.windows(2).filter(is_followed).count();
        // A large size can leap over unrelated damage, but then over events too.
        let is_repeated = repeats
            >= fewest + 4 * other.faults.min(2) + excess.unsigned_abs() as usize / 24
            && (repeats >= 8 || other.events.len() > walk.events.len());
        // A size that also takes in the next event fits as well, but gives fewer events.
        let merit = (other.events.len() as i64 - 4 * other.faults as i64, -excess.abs());
        if other.mends(walk)
            && is_repeated
            && other.is_varied()
            && (other.faults == 0 || !must_be_whole)
            && best.is_none_or(|(most, _)| merit > most)
            && !is_console_text(&other, resize)
        {
            best = Some((merit, Mishap::Size { class, excess }));
        }
    }
    best.map(|(_, mishap)| mishap)
}

/// The sizes with which events run on through a site, and through how many sites.
fn suggestions(walk: &EventWalk<'_>) -> Vec<(Resize, usize)> {
    let (mut found, mut slots) = (Vec::<(Resize, usize)>::new(), walk.slots.clone());
    // Sites from all over, since a stream's start is unlike its rest.
    for site in walk.sites.iter().step_by(walk.sites.len().div_ceil(TRIED_SITES).max(1)) {
        for (before, (class, start)) in walk.leading_to(site, EVENTS_BEFORE).into_iter().enumerate()
        {
            let Some((class, bytes)) = class.zip(walk.bytes.get(start.offset()..)) else {
                continue;
            };
            let first = start.cursor.position.floor_bytes();
            let window = Window::new(&bytes[..bytes.len().min(RUN_BYTES)], first);
            for excess in (-LARGEST_EXCESS..=LARGEST_EXCESS).filter(|&excess| excess != 0) {
                let (resize, wanted) = ((class, excess), before + RUN_EVENTS);
                let test = DecodeTest {
                    schema: walk.schema,
                    resize: Some(resize),
                    wanted,
                    is_timed: true,
                };
                if test.holds(start.cursor, window, &mut slots) {
                    match found.iter_mut().find(|(known, _)| *known == resize) {
                        Some((_, sites)) => *sites += 1,
                        None => found.push((resize, 1)),
                    }
                }
            }
        }
    }
    found
}

/// Whether the bytes beyond the declared size are a line that the firmware prints each time.
fn is_console_text(walk: &EventWalk<'_>, (class, excess): Resize) -> bool {
    let mut pairs = walk.events.windows(2).filter(|pair| pair[0].class == class);
    excess > 1
        && !walk.schema.has_packets()
        && pairs.all(|pair| {
            let end = pair[1].position.floor_bytes() as usize;
            let extra =
                walk.bytes.get(end.saturating_sub(excess as usize)..end).unwrap_or_default();
            extra.ends_with(b"\n") && extra.iter().all(|&byte| is_text(byte))
        })
}

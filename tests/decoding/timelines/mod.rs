//! Timelines with known true times come out right, or the place is marked.
//!
//! With `--nocapture`, this prints the rates of mistakes that `docs/times.md` gives.

mod board;
mod files;
mod kept;
mod mishaps;
mod reading;

use board::Form;
use ctf_read::Order;
use ctf_test_support::converting::convert_all;
use ctf_test_support::random::for_seeds;
use ctf_test_support::world::{assert_same, window};
use ctf_write::Format;
use mishaps::{Mishap, Story};
use reading::{Shown, capture, save, show};
use std::sync::Mutex;

/// A mark is at a place if it is within so many events of it, which is more than a packet has.
const NEAR: usize = 16;
/// A rollover is rounded to a nanosecond twice.
const ROUNDING: u64 = 2;

/// Counts of timelines.
#[derive(Clone, Copy, Debug, Default)]
struct Score {
    all: u32,
    /// A step is wrong, or an event or a restart is missing, and nothing there says so.
    silent: u32,
    /// It has a restart, a gap or a doubt where all was well.
    false_alarms: u32,
}

impl Score {
    fn add(&mut self, mishap: Mishap, story: &Story, shown: &[Shown]) {
        let (mut is_silent, mut is_false) = (false, false);
        let truth = &story.board.events;
        let is_at_place = |serial: usize| story.places.iter().any(|it| it.abs_diff(serial) <= NEAR);
        let sent = story.pieces.iter().flat_map(|piece| piece.events.clone());
        let mut sent: Vec<_> = sent.filter(|&serial| truth[serial].of_boot.is_none()).collect();
        sent.sort_unstable();
        // Damage can make an event's own number wrong.
        let is_damaged = |serial| mishap.does_damage() && serial == *story.places.last().unwrap();
        let (mut last, mut marks) = (None::<(usize, u64)>, Vec::new());
        for &item in shown {
            let Shown::Event { serial, time } = item else {
                marks.push(item);
                continue;
            };
            let is_in_turn = last.is_none_or(|(before, _)| before < serial && serial < before + 99);
            if mishap.does_damage() && !is_in_turn {
                continue;
            }
            let (before, then) = last.replace((serial, time)).unwrap_or((sent[0], time));
            let (from, to) = (truth[before], truth[serial]);
            let error =
                (time.wrapping_sub(then) as i64).abs_diff(to.time as i64 - from.time as i64);
            let skipped = sent.iter().filter(|&&it| before < it && it < serial).count();
            let (is_restart, is_marked) = (from.run != to.run, !marks.is_empty());
            let is_right = !is_restart && error <= ROUNDING && skipped == 0;
            let is_own_time = (is_damaged(before) || is_damaged(serial))
                && error <= 40 * story.board.pace
                && skipped <= 1;
            is_silent |= !is_right && !is_marked && !is_own_time;
            is_false |= marks.contains(&Shown::Restart) && !is_restart;
            let is_due = is_restart
                || mishap.does_damage() && is_at_place(before) && is_at_place(serial)
                || !is_right && skipped == 0
                || to.stamp < from.stamp && to.time > from.time;
            is_false |= is_marked && !is_due;
            marks.clear();
        }
        let is_whole = last.map(|(serial, _)| serial) == sent.last().copied();
        is_silent |= !is_whole && marks.is_empty();
        is_false |= !marks.is_empty();
        self.all += 1;
        self.silent += u32::from(is_silent);
        self.false_alarms += u32::from(is_false);
    }
}

/// The share of timelines, in per cent, that may have each kind of mistake.
fn allowance(mishap: Mishap, has_wide_times: bool) -> u32 {
    match mishap {
        Mishap::None | Mishap::LateWrites => 0,
        _ if has_wide_times => 1,
        // Without a counter, a ring that spans half a period looks like a file with a silence.
        Mishap::Ring => 10,
        Mishap::Stall => 8,
        Mishap::Rollover | Mishap::Several => 5,
        _ => 3,
    }
}

fn score(mishap: Mishap, forms: [Form; 2], is_live: bool) -> Score {
    let score = Mutex::new(Score::default());
    for form in forms.into_iter().filter(|&form| mishap.can_befall(form, is_live)) {
        for_seeds(50, |rng| {
            let story = mishap.draw(rng, form);
            let runs = if is_live { capture(rng, &story) } else { save(&story) };
            let shown = show(&runs, usize::MAX);
            assert_eq!(show(&runs, window(rng)), shown, "{mishap:?}, {form:?}: with other reads");
            score.lock().unwrap().add(mishap, &story, &shown);
        });
    }
    score.into_inner().unwrap()
}

fn check_rates(is_live: bool) {
    let (narrow, wide) = ([Form::Events32, Form::Packets32], [Form::Events64, Form::Packets64]);
    for mishap in Mishap::ALL {
        for (forms, has_wide_times) in [(narrow, false), (wide, true)] {
            let Score { all, silent, false_alarms } = score(mishap, forms, is_live);
            if all == 0 {
                continue;
            }
            let row = format!("{mishap:?}, {forms:?}, live: {is_live}");
            println!("{row}: {silent} silent, {false_alarms} false, of {all}");
            let most = allowance(mishap, has_wide_times) * all / 100;
            // Nothing but arrival times can tell how many wraps a silence had.
            let is_unknowable = mishap == Mishap::LongSilence && !is_live && !has_wide_times;
            assert!((silent <= most || is_unknowable) && false_alarms <= most, "{row}");
        }
    }
}

#[test]
fn a_file_gives_true_times_or_a_mark() {
    check_rates(false);
}

#[test]
fn a_link_with_arrival_times_gives_true_times_or_a_mark() {
    check_rates(true);
}

#[test]
fn an_index_a_seek_and_a_conversion_keep_the_times_and_the_marks() {
    for_seeds(300, |rng| {
        let (mishap, form) = (Mishap::ALL[rng.usize(..11)], Form::ALL[rng.usize(..4)]);
        let is_live = rng.bool();
        if !mishap.can_befall(form, is_live) {
            return;
        }
        let story = mishap.draw(rng, form);
        for world in if is_live { capture(rng, &story) } else { save(&story) } {
            let what = format!("{mishap:?}, {form:?}, live: {is_live}");
            let all = world.plain_pass().events;
            for index in world.indexes(rng) {
                let (selection, holds) = world.draw_selection(rng, &all);
                let found = world.read(&index, Order::Time, &selection, window(rng), usize::MAX);
                assert_same(&found.events, all.iter().filter(|event| holds(event)), &what);
            }
            let format = [Format::Ctf1, Format::Ctf2, Format::Json][rng.usize(..3)];
            let converted = convert_all(&world, format).reopen();
            let [source, converted] = [world, converted].map(|world| {
                let shown = show(&[world], usize::MAX);
                let mut events: Vec<_> = (shown.iter())
                    .filter_map(|item| match *item {
                        Shown::Event { serial, time } => Some((serial, time)),
                        _ => None,
                    })
                    .collect();
                events.sort_unstable();
                // A restart stands for the banner before it too.
                (events, [Shown::Restart, Shown::Mark].into_iter().find(|it| shown.contains(it)))
            });
            assert_eq!(converted.1, source.1, "{what}, {format:?}");
            assert!(converted.0 == source.0, "{what}, {format:?}");
        }
    });
}

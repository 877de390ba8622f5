//! `ctf print --follow`

use crate::followed_capture::{BridgeState, FollowedCapture, place_of_run};
use crate::print::{PrintArguments, Printer};
use crate::{Failure, Reporter, names};
use ctf_metadata::Printable;
use ctf_open::fs;
use ctf_read::{Item, Order, Problem, Selection, Severity, TraceSet, Watermark};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The pause between two polls of the files, unless a poll takes longer.
const INTERVAL: Duration = Duration::from_millis(20);
/// How long to wait for a trace before warning, and to go on printing after Ctrl-C.
const GRACE: Duration = Duration::from_secs(1);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

pub fn run(
    print: &PrintArguments,
    reporter: &mut Reporter,
    out: &mut impl Write,
) -> Result<(), Failure> {
    // The first Ctrl-C prints what is being held back. A second exits at once, in case the output blocks.
    ctrlc::set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(crate::INTERRUPTED);
        }
    })
    .map_err(|cause| Failure::Other(format!("cannot catch Ctrl-C: {cause}")))?;
    let mut printer = Printer::new(print, out, reporter);
    let paths = &print.input.traces;
    let (mut captures, numbers): (Vec<_>, Vec<_>) =
        paths.iter().map(|it| FollowedCapture::of(it)).unzip();
    while captures.iter_mut().any(|it| it.state() == BridgeState::Replacing) && !is_interrupted() {
        std::thread::sleep(INTERVAL);
    }
    if let [capture] = &mut captures[..] {
        follow_runs(print, capture, (paths[0].clone(), numbers[0]), &mut printer, reporter)?;
    } else {
        // Every capture is polled each time, since it takes several polls to tell that a bridge has died.
        let has_ended = || captures.iter_mut().map(is_over).filter(|is_over| !is_over).count() == 0;
        follow(print, paths.clone(), has_ended, &mut printer, reporter)?;
    }
    for capture in &mut captures {
        if capture.state() == BridgeState::Dead {
            let shown = capture.first().to_string_lossy();
            reporter.warn(&format!(
                "{}: hw-bridge died before it ended this capture",
                Printable(&shown)
            ));
        }
    }
    Ok(())
}

fn is_over(capture: &mut FollowedCapture) -> bool {
    matches!(capture.state(), BridgeState::Ended | BridgeState::Dead)
}

/// From the folder at `path`, whose name has this `number`.
fn follow_runs(
    print: &PrintArguments,
    capture: &mut FollowedCapture,
    (mut path, mut number): (PathBuf, u64),
    printer: &mut Printer<'_, impl Write>,
    reporter: &mut Reporter,
) -> Result<(), Failure> {
    loop {
        let place = place_of_run(&path);
        let mut has_restarted = false;
        let has_ended = || {
            has_restarted = capture.run_after(number).is_some();
            has_restarted || is_over(capture)
        };
        let outcome = follow(print, vec![path.clone()], has_ended, printer, reporter);
        let next = loop {
            let is_last_look = !has_restarted || is_over(capture);
            match capture.run_after(number) {
                _ if is_interrupted() => return outcome,
                Some(next) => break next,
                None if is_last_look => return outcome,
                // A flight recorder has deleted all the runs that its report lists.
                None => std::thread::sleep(INTERVAL),
            }
        };
        let is_forgotten =
            matches!(outcome, Err(Failure::Other(_))) && !path.join("metadata").exists();
        if !is_forgotten {
            outcome?;
        }
        (path, number) = next;
        let shown = path.to_string_lossy();
        reporter.warn(&format!("the target restarted; the trace goes on in {}", Printable(&shown)));
        if is_forgotten || place_of_run(&path) > place.unwrap_or(1).checked_add(1) {
            reporter.warn("the flight recorder deleted runs before they were read");
        }
        printer.forget_time();
    }
}

fn follow(
    print: &PrintArguments,
    paths: Vec<PathBuf>,
    mut has_ended: impl FnMut() -> bool,
    printer: &mut Printer<'_, impl Write>,
    reporter: &mut Reporter,
) -> Result<(), Failure> {
    let shown: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let absence = format!("there is no trace in {}", Printable(&shown.join(", ")));
    let namings = names::read(&print.input.elf)?;
    let mut watcher = print.input.watch(paths)?.with_names(namings.clone());
    let mut reader = fs::Reader::new(watcher.traces().clone(), Order::Time);
    let mut waiting_since = Some(Instant::now());
    let (mut selection, mut known) = (None, Arc::<TraceSet>::default());
    let mut last_watermark = Watermark::START;
    loop {
        let (looked, was_interrupted) = (Instant::now(), is_interrupted());
        let watermark = watcher.look(was_interrupted || has_ended())?;
        let (set, pause) = (&watcher.traces().set, INTERVAL.max(looked.elapsed()));
        if set.traces.is_empty() && set.refused.is_empty() {
            if watermark == Some(Watermark::END) && selection.is_none() {
                return Err(Failure::Other(absence));
            }
            if waiting_since.take_if(|since| since.elapsed() >= GRACE).is_some() {
                reporter.warn(&format!("{absence} yet; waiting for it"));
            }
        }
        let is_news =
            |&watermark: &Watermark| watermark != last_watermark || !Arc::ptr_eq(set, &known);
        if let Some(watermark) = watermark.filter(is_news) {
            let is_new = |problem: &&Problem| !known.problems.contains(problem);
            set.problems.iter().filter(is_new).for_each(|problem| reporter.report(problem));
            // A time such as +1s counts from the first event.
            let has_events = watcher.index().events() > 0 || watermark == Watermark::END;
            if has_events && (selection.is_none() || !set.has_shape_of(&known)) {
                selection = Some(printer.prepare(
                    watcher.traces(),
                    watcher.index(),
                    selection,
                    reporter,
                )?);
            }
            (known, last_watermark) = (set.clone(), watermark);
            reader.follow(
                watcher.traces(),
                watcher.index(),
                selection.clone().unwrap_or_default(),
                watermark,
            );
            let is_whole = print_round(&mut reader, was_interrupted, printer, reporter)?;
            let end = selection.as_ref().and_then(|selection: &Selection| selection.end);
            if !is_whole
                || watermark == Watermark::END
                || end.is_some_and(|end| watermark.has_passed(end))
            {
                return names::check(&print.input.elf, &namings, watcher.traces(), reporter);
            }
        }
        reporter.list_more_now_and_then();
        std::thread::sleep(pause);
    }
}

/// Returns false if Ctrl-C cut it short.
fn print_round(
    reader: &mut fs::Reader,
    was_interrupted: bool,
    printer: &mut Printer<'_, impl Write>,
    reporter: &mut Reporter,
) -> Result<bool, Failure> {
    let started = Instant::now();
    while let Some(item) = reader.next_item() {
        match item {
            // The writer was not given the time to finish it.
            Item::Problem(stream, problem) if was_interrupted && problem.is_unfinished() => {
                let mut warning = problem.clone();
                warning.severity = Severity::Warning;
                printer.print(Item::Problem(stream, &warning), reporter)?;
            }
            item => printer.print(item, reporter)?,
        }
        if is_interrupted() && started.elapsed() >= GRACE {
            return Ok(printer.flush().map(|()| false)?);
        }
    }
    Ok(printer.flush().map(|()| true)?)
}

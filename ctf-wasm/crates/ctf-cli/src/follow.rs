//! `ctf print --follow`

use crate::arguments::Print;
use crate::print::Printer;
use crate::{Failure, Reporter, names};
use ctf_metadata::Printable;
use ctf_trace::{Horizon, Item, Order, Problem, Selection, Severity, TraceSet, fs};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Between two looks at the files, unless a look takes long.
const INTERVAL: Duration = Duration::from_millis(20);
/// How long there can be no trace before that is said.
const PATIENCE: Duration = Duration::from_secs(1);

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn is_interrupted() -> bool {
    IS_INTERRUPTED.load(Ordering::Relaxed)
}

/// What `hw-bridge` says of a capture into some folder.
#[derive(Default)]
struct Capture {
    has_ended: bool,
    /// That folder, and one for each restart of the target.
    runs: Vec<PathBuf>,
}

impl Capture {
    fn of(folder: &Path) -> Option<Self> {
        let text = std::fs::read(folder.join(".hw-bridge/report.json")).ok()?;
        let report: serde_json::Value = serde_json::from_slice(&text).ok()?;
        let beside = |trace: &serde_json::Value| {
            let name = Path::new(trace["directory"].as_str()?).file_name()?;
            Some(match folder.file_name() {
                Some(_) => folder.with_file_name(name),
                None => folder.join("..").join(name),
            })
        };
        let later = report["traces"].as_array()?.iter().skip(1).filter_map(beside);
        let runs = [folder.to_owned()].into_iter().chain(later).collect();
        Some(Self { has_ended: report["ending"].is_string(), runs })
    }
}

pub fn run(print: &Print, reporter: &mut Reporter, out: &mut impl Write) -> Result<(), Failure> {
    // The first lets out what is being held back, and the second is for a pipe that takes nothing.
    ctrlc::set_handler(|| {
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(crate::INTERRUPTED);
        }
    })
    .map_err(|cause| Failure::Other(format!("cannot catch Ctrl-C: {cause}")))?;
    let mut printer = Printer::new(print, out, reporter);
    let capture = |path: &Path| Capture::of(path).unwrap_or_default();
    let [first] = &print.input.traces[..] else {
        let has_ended = || print.input.traces.iter().all(|path| capture(path).has_ended);
        return follow(print, print.input.traces.clone(), has_ended, &mut printer, reporter);
    };
    let mut path = first.clone();
    for next in 1.. {
        let has_ended = || {
            let Capture { has_ended, runs } = capture(first);
            has_ended || runs.len() > next
        };
        follow(print, vec![path], has_ended, &mut printer, reporter)?;
        let Some(run) = capture(first).runs.into_iter().nth(next).filter(|_| !is_interrupted())
        else {
            break;
        };
        let shown = run.to_string_lossy();
        reporter.warn(&format!("the target restarted; the trace goes on in {}", Printable(&shown)));
        printer.forget_time();
        path = run;
    }
    Ok(())
}

fn follow(
    print: &Print,
    paths: Vec<PathBuf>,
    has_ended: impl Fn() -> bool,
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
    let mut last_horizon = Horizon::START;
    loop {
        let (looked, was_interrupted) = (Instant::now(), is_interrupted());
        let horizon = watcher.look(was_interrupted || has_ended())?;
        let (set, pause) = (&watcher.traces().set, INTERVAL.max(looked.elapsed()));
        if set.traces.is_empty() && set.refused.is_empty() {
            if horizon == Some(Horizon::END) && selection.is_none() {
                return Err(Failure::Other(absence));
            }
            if waiting_since.take_if(|since| since.elapsed() >= PATIENCE).is_some() {
                reporter.warn(&format!("{absence} yet; waiting for it"));
            }
        }
        let is_news = |&horizon: &Horizon| horizon != last_horizon || !Arc::ptr_eq(set, &known);
        if let Some(horizon) = horizon.filter(is_news) {
            let is_new = |problem: &&Problem| !known.problems.contains(problem);
            set.problems.iter().filter(is_new).for_each(|problem| reporter.report(problem));
            // A time such as +1s counts from the first event.
            let has_events = watcher.index().events() > 0 || horizon == Horizon::END;
            if has_events && (selection.is_none() || !set.has_shape_of(&known)) {
                selection = Some(printer.prepare(
                    watcher.traces(),
                    watcher.index(),
                    selection,
                    reporter,
                )?);
            }
            (known, last_horizon) = (set.clone(), horizon);
            reader.follow(&watcher, selection.clone().unwrap_or_default(), horizon);
            let is_whole = print_round(&mut reader, was_interrupted, printer, reporter)?;
            let end = selection.as_ref().and_then(|selection: &Selection| selection.end);
            if !is_whole
                || horizon == Horizon::END
                || end.is_some_and(|end| horizon.has_passed(end))
            {
                return names::check(&print.input.elf, &namings, watcher.traces(), reporter);
            }
        }
        reporter.list_more_now_and_then();
        std::thread::sleep(pause);
    }
}

/// Returns false if it was interrupted amid more than a moment's work.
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
        if is_interrupted() && started.elapsed() >= PATIENCE {
            return Ok(printer.flush().map(|()| false)?);
        }
    }
    Ok(printer.flush().map(|()| true)?)
}

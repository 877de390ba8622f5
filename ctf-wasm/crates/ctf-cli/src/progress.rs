//! A progress bar on standard error, for work that turns out to be long.

use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The terminal must have been left alone for this long.
const DELAY: Duration = Duration::from_millis(300);
const STEPS: u64 = 10_000;
const TEMPLATE: &str = "{wide_bar} {percent:>3}%, {eta} left";

struct BarState {
    quiet_since: Instant,
    bar: Option<ProgressBar>,
}

/// It holds nothing where standard error is no terminal. Clones share one bar.
#[derive(Clone)]
pub struct ProgressDisplay(Arc<Mutex<Option<BarState>>>);

impl ProgressDisplay {
    pub fn new() -> Self {
        let state =
            io::stderr().is_terminal().then(|| BarState { quiet_since: Instant::now(), bar: None });
        Self(Arc::new(Mutex::new(state)))
    }

    /// Takes the share of the work that is done, from 0 to 1.
    pub fn show(&self, done: f64) {
        self.with(|state| {
            state.iter_mut().for_each(|state| state.show((done * STEPS as f64) as u64))
        });
    }

    /// The same, for a reader to keep.
    pub fn listener(&self) -> impl FnMut(f64) + Send + 'static {
        let progress = self.clone();
        move |done| progress.show(done)
    }

    /// Makes room for other text.
    pub fn clear(&self) {
        self.with(|state| {
            if let Some(BarState { quiet_since, bar }) = state {
                bar.take().inspect(|bar| bar.finish_and_clear());
                *quiet_since = Instant::now();
            }
        });
    }

    /// Leaves the terminal to another program.
    pub fn give_up(&self) {
        self.clear();
        self.with(|state| *state = None);
    }

    fn with(&self, change: impl FnOnce(&mut Option<BarState>)) {
        if let Ok(mut state) = self.0.lock() {
            change(&mut state);
        }
    }
}

impl BarState {
    fn show(&mut self, passed: u64) {
        if self.quiet_since.elapsed() < DELAY {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            let bar = ProgressBar::new(STEPS).with_style(style).with_position(passed);
            bar.reset_eta();
            bar
        });
        bar.set_position(passed);
    }
}

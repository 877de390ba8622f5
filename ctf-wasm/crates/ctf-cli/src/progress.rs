//! A progress bar on standard error, for work that turns out to be long.

use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The terminal must have been left alone for this long.
const DELAY: Duration = Duration::from_millis(300);
const TEMPLATE: &str = "{wide_bar} {percent:>3}%, {eta} left";

struct BarState {
    quiet_since: Instant,
    bar: Option<ProgressBar>,
}

/// It holds nothing where standard error is no terminal. Clones share one bar.
#[derive(Clone)]
pub struct Progress(Arc<Mutex<Option<BarState>>>);

impl Progress {
    pub fn new() -> Self {
        let state =
            io::stderr().is_terminal().then(|| BarState { quiet_since: Instant::now(), bar: None });
        Self(Arc::new(Mutex::new(state)))
    }

    /// What a job calls with the bytes that it has passed, and their total.
    pub fn listener(&self) -> impl FnMut(u64, u64) + Send + 'static {
        let progress = self.clone();
        move |passed, total| {
            progress.with(|state| state.iter_mut().for_each(|state| state.show(passed, total)))
        }
    }

    /// The same for a share of the work, from 0 to 1.
    pub fn fraction_listener(&self) -> impl FnMut(f64) + 'static {
        const STEPS: u32 = 1000;
        let mut listener = self.listener();
        move |fraction| listener((fraction * f64::from(STEPS)) as u64, STEPS.into())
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
    fn show(&mut self, passed: u64, total: u64) {
        if self.quiet_since.elapsed() < DELAY {
            return;
        }
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid");
            let bar = ProgressBar::new(total).with_style(style).with_position(passed);
            bar.reset_eta();
            bar
        });
        bar.set_length(total);
        bar.set_position(passed);
    }
}

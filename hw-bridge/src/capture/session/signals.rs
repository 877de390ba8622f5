//! What asks a capture to end.

use crate::capture::report::CaptureEnding;
use anyhow::{Context, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub struct Signals {
    /// Set by a signal, and by the viewer's button.
    pub stops: Arc<AtomicBool>,
    /// Set by a signal alone, which ends the server too.
    pub quits: Arc<AtomicBool>,
    has_hung_up: Arc<AtomicBool>,
}

impl Signals {
    #[cfg(unix)]
    pub fn catch() -> Result<Self> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let signals = Self::default();
        // `nohup` works by having it ignored, which a handler would undo.
        let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        let endings = [SIGINT, SIGTERM].into_iter().chain(hang_up);
        // They are set in this order, so whoever sees `stops` sees the others.
        let flags = (hang_up.map(|signal| (signal, &signals.has_hung_up)).into_iter())
            .chain(endings.flat_map(|signal| [(signal, &signals.quits), (signal, &signals.stops)]));
        for (signal, flag) in flags {
            signal_hook::flag::register(signal, flag.clone()).context("cannot catch Ctrl-C")?;
        }
        Ok(signals)
    }

    #[cfg(not(unix))]
    pub fn catch() -> Result<Self> {
        let signals = Self::default();
        let flags = [signals.quits.clone(), signals.stops.clone()];
        ctrlc::set_handler(move || flags.iter().for_each(|it| it.store(true, Ordering::SeqCst)))
            .context("cannot catch Ctrl-C")?;
        Ok(signals)
    }

    pub fn ending(&self) -> Option<CaptureEnding> {
        self.stops.load(Ordering::SeqCst).then(|| match self.has_hung_up.load(Ordering::SeqCst) {
            true => CaptureEnding::HangUp,
            false => CaptureEnding::Interrupted,
        })
    }
}

/// No safe wrapper can ask for a signal's action without setting it.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

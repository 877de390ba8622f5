//! The job of running one analyzer over all events.

use super::Pass;
use crate::analyzer::Analyzer;
use ctf_read::{Host, Job};
use std::task::{Poll, ready};

/// Makes a job of an [`Analyzer`] that ends with one result.
///
/// ```
/// use ctf_model::analyzer::{Analyzer, Span};
/// use ctf_model::driver::{Analyze, Pass};
///
/// struct Longest(i64);
///
/// impl Analyzer for Longest {
///     fn span(&mut self, span: &Span) {
///         self.0 = self.0.max(span.length());
///     }
/// }
///
/// # std::env::set_current_dir("../../..")?;
/// let traces = ctf_open::fs::open(&["fixtures/ctf1/rtos"], Default::default())?;
/// let (pass, _warnings) = Pass::with_rules(&traces.index(), "")?;
/// let mut job = Analyze::new(pass, Longest(0), |_, longest| longest.0);
/// assert!(traces.run(&mut job, &mut ())? > 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Analyze<A, Output> {
    pass: Pass,
    analyzer: A,
    conclude: fn(&Pass, &mut A) -> Output,
}

impl<A, Output> Analyze<A, Output> {
    /// `conclude` gives the result, once `analyzer` has had all the events of `pass`.
    pub fn new(pass: Pass, analyzer: A, conclude: fn(&Pass, &mut A) -> Output) -> Self {
        Self { pass, analyzer, conclude }
    }
}

impl<A: Analyzer + Send, Output> Job for Analyze<A, Output> {
    type Output = Output;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Output> {
        ready!(self.pass.step(&mut self.analyzer, host));
        Poll::Ready((self.conclude)(&self.pass, &mut self.analyzer))
    }

    fn progress(&self) -> f64 {
        self.pass.reader.progress()
    }
}

//! What the lookout finds.

use super::account::{Firing, Length};
use super::arguments::Arguments;
use super::criteria::Criteria;
use super::history::History;
use ctf_analysis::live::Overrun;
use ctf_capture::Schema;
use ctf_core::Nanos;
use ctf_metadata::Printable;

/// Something that calls for a window.
#[derive(Clone, Copy)]
pub struct Hit {
    pub begin: Nanos,
    pub end: Nanos,
    /// The index of its stream, if it is in one.
    pub track: Option<usize>,
    pub cause: Cause,
}

#[derive(Clone, Copy)]
pub enum Cause {
    /// The index of its class.
    Event(usize),
    Span(Overrun),
    Signal,
}

impl Hit {
    pub fn is_open(&self) -> bool {
        matches!(self.cause, Cause::Span(overrun) if !overrun.has_ended)
    }

    /// Whether it only tells more of a span that has been a hit before.
    pub fn is_sequel(&self) -> bool {
        matches!(self.cause, Cause::Span(overrun) if overrun.is_known)
    }

    pub fn describe(
        &self,
        arguments: &Arguments,
        criteria: Option<&Criteria>,
        schema: &Schema,
        history: &History,
    ) -> Firing {
        let printable = |text: &str| Printable(text).to_string();
        let (trigger, name, span) = match self.cause {
            Cause::Event(class) => {
                let name = schema.metadata().events[class].name.as_deref().map(printable);
                (arguments.filter.as_deref().map(printable).unwrap_or_default(), name, None)
            }
            Cause::Span(overrun) => {
                let length = Length {
                    duration_ns: overrun.end.0 - overrun.begin.0,
                    open: !overrun.has_ended,
                    uncertain: overrun.is_uncertain,
                };
                let label = criteria.and_then(|its| Some(its.spans.as_ref()?.label(&overrun)));
                (arguments.bounds[overrun.bound].to_string(), label, Some(length))
            }
            Cause::Signal => ("SIGUSR1".into(), None, None),
        };
        let stream = self.track.map(|track| history.tracks[track].name.clone());
        Firing { trigger, time_ns: self.begin.0, stream, name, span }
    }
}

impl From<Overrun> for Hit {
    fn from(overrun: Overrun) -> Self {
        let Overrun { begin, end, stream, .. } = overrun;
        Self { begin, end, track: Some(stream), cause: Cause::Span(overrun) }
    }
}

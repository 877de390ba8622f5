//! The figures that an assertion can name, and how it spells them.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Figure {
    Of(Statistic, Subject),
    /// Events of this name in a second.
    Rate(String),
    /// The percentage of a CPU that the threads of this name have.
    Share(String),
    Events,
    /// The instances that lack their begin or their end.
    Open(Subject),
    /// The responses of the threads of this name that are over their deadline.
    Misses(String),
    /// The percentage of the calls for this lock that have to wait.
    Contention(String),
    /// Of this queue.
    FailedSends(String),
    /// With `true`, the highest; otherwise the lowest.
    Extreme(bool, Level),
    /// Which of the lost events, the lost packets and the skipped bytes are added up.
    Losses([bool; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Statistic {
    Max,
    Min,
    Mean,
    /// In millionths.
    Percentile(u32),
    Total,
    Jitter,
    Count,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    /// `NAME`, or `NAME[LABEL]`.
    Span(String),
    /// Of the threads of this name, or of all if it is empty.
    Latency(String),
    /// Of the events of this name, or that match this filter.
    Period(String),
    /// Of the activations of the threads of this name.
    Execution(String),
    Response(String),
    /// For the object of this name.
    Wait(String),
    Hold(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// Of the queue of this name.
    Depth(String),
    /// The bytes in use.
    Heap,
    /// Of the lines of this title, or of this plot.
    Value(String),
}

impl Figure {
    /// The name of the thread, the span, the event or the object that it is of.
    pub fn name_mut(&mut self) -> Option<&mut String> {
        use Subject::*;
        match self {
            Self::Of(_, subject) | Self::Open(subject) => match subject {
                Span(name) | Latency(name) | Period(name) | Execution(name) | Response(name)
                | Wait(name) | Hold(name) => Some(name),
            },
            Self::Rate(name)
            | Self::Share(name)
            | Self::Misses(name)
            | Self::Contention(name)
            | Self::FailedSends(name)
            | Self::Extreme(_, Level::Depth(name) | Level::Value(name)) => Some(name),
            Self::Events | Self::Losses(_) | Self::Extreme(_, Level::Heap) => None,
        }
    }

    pub fn name(&self) -> Option<String> {
        self.clone().name_mut().map(std::mem::take)
    }

    /// The same figure of something else.
    pub fn with_name(&self, name: &str) -> Self {
        let mut figure = self.clone();
        figure.name_mut().into_iter().for_each(|own| name.clone_into(own));
        figure
    }

    pub fn subject(&self) -> Option<&Subject> {
        match self {
            Self::Of(_, subject) | Self::Open(subject) => Some(subject),
            _ => None,
        }
    }

    /// Whether it is a share, which an assertion gives in percent.
    pub fn is_share(&self) -> bool {
        matches!(self, Self::Share(_) | Self::Contention(_))
    }
}

/// Whether this stands for a filter, unless something has that name.
pub(super) fn looks_like_filter(text: &str) -> bool {
    text.contains(['=', '<', '>', '~', '&', '|'])
        || text.split(' ').any(|word| ["and", "or", "not"].contains(&word))
}

/// In quotes if it would otherwise read as a pattern or as another subject.
struct Name<'a>(&'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(name) = *self;
        let is_call =
            name.split_once('(').is_some_and(|(word, _)| SUBJECT_WORDS.contains(&word.trim()));
        match is_call || name.contains('*') && !looks_like_filter(name) {
            true if name.contains('"') => write!(out, "'{name}'"),
            true => write!(out, "\"{name}\""),
            false => out.write_str(name),
        }
    }
}

/// The words that make a subject or a level of the name after them.
pub(super) const SUBJECT_WORDS: [&str; 8] =
    ["latency", "period", "execution", "response", "wait", "hold", "depth", "value"];

impl fmt::Display for Subject {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, name) = match self {
            Self::Span(name) => return Name(name).fmt(out),
            Self::Latency(name) => ("latency", name),
            Self::Period(name) => ("period", name),
            Self::Execution(name) => ("execution", name),
            Self::Response(name) => ("response", name),
            Self::Wait(name) => ("wait", name),
            Self::Hold(name) => ("hold", name),
        };
        write!(out, "{word}({})", Name(name))
    }
}

impl fmt::Display for Statistic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match *self {
            Self::Max => "max",
            Self::Min => "min",
            Self::Mean => "mean",
            Self::Percentile(500_000) => "median",
            Self::Percentile(millionths) => return write!(out, "p{}", f64::from(millionths) / 1e4),
            Self::Total => "total",
            Self::Jitter => "jitter",
            Self::Count => "count",
        })
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (word, name) = match self {
            Self::Of(statistic, subject) => return write!(out, "{statistic}({subject})"),
            Self::Open(subject) => return write!(out, "open({subject})"),
            Self::Extreme(is_max, level) => {
                let word = if *is_max { "max" } else { "min" };
                return match level {
                    Level::Depth(name) => write!(out, "{word}(depth({}))", Name(name)),
                    Level::Value(name) => write!(out, "{word}(value({}))", Name(name)),
                    Level::Heap => write!(out, "{word}(heap)"),
                };
            }
            Self::Events => return out.write_str("events"),
            Self::Losses([true, false, false]) => return out.write_str("lost_events"),
            Self::Losses([false, true, false]) => return out.write_str("lost_packets"),
            Self::Losses([false, false, true]) => return out.write_str("skipped_bytes"),
            Self::Losses(_) => return out.write_str("losses"),
            Self::Rate(name) => ("rate", name),
            Self::Share(name) => ("cpu", name),
            Self::Misses(name) => ("misses", name),
            Self::Contention(name) => ("contention", name),
            Self::FailedSends(name) => ("failed_sends", name),
        };
        write!(out, "{word}({})", Name(name))
    }
}

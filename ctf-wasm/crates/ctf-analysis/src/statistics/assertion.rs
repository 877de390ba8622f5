//! Bounds on statistics as people write them, such as `max(irq) < 50us`.

use ctf_metadata::Printable;
use ctf_read::filter::nearest;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

const FIGURES: [&str; 19] = [
    "max",
    "min",
    "mean",
    "median",
    "p99",
    "total",
    "jitter",
    "count",
    "open",
    "misses",
    "contention",
    "failed_sends",
    "rate",
    "cpu",
    "losses",
    "lost_events",
    "lost_packets",
    "skipped_bytes",
    "events",
];

/// A bound on one figure, which `docs/stats.md` describes.
#[derive(Clone, Debug)]
pub struct Assertion {
    text: String,
    pub(crate) figure: Figure,
    pub(crate) comparison: BoundComparison,
    /// In the unit of the figure.
    pub(crate) bound: f64,
}

#[derive(Clone, Debug)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

#[derive(Clone, Debug)]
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

#[derive(Clone, Debug)]
pub(crate) enum Level {
    /// Of the queue of this name.
    Depth(String),
    /// The bytes in use.
    Heap,
    /// Of the lines of this title, or of this plot.
    Value(String),
}

/// Whether it holds for a value below the bound, at it, and above it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BoundComparison([bool; 3]);

impl BoundComparison {
    fn parse(sign: &str) -> Option<Self> {
        let is_known = matches!(sign, "<" | "<=" | "==" | "=" | ">=" | ">");
        is_known.then(|| Self(['<', '=', '>'].map(|part| sign.contains(part))))
    }

    pub fn allows(self, side: Ordering) -> bool {
        self.0[(side as i8 + 1) as usize]
    }
}

impl Assertion {
    /// One that is about the longest instance of a subject, and only serves to name that.
    pub(crate) fn about(subject: &str) -> Self {
        let subject =
            call(subject).filter(|(word, _)| *word == "max").map_or(subject, |(_, inner)| inner);
        let figure = Figure::Of(Statistic::Max, parse_subject(subject));
        Self { text: subject.into(), figure, comparison: BoundComparison([true; 3]), bound: 0.0 }
    }

    pub(crate) fn subject(&self) -> Option<&Subject> {
        match &self.figure {
            Figure::Of(_, subject) | Figure::Open(subject) => Some(subject),
            _ => None,
        }
    }

    pub(crate) fn holds_for(&self, value: f64) -> bool {
        self.comparison.allows((value + 0.0).total_cmp(&(self.bound + 0.0)))
    }

    /// Whether lowering a value for which it holds can never break it.
    pub(crate) fn is_upper_bound(&self) -> bool {
        self.comparison.allows(Ordering::Less)
    }

    /// Whether `value` is wrong, and so is anything higher.
    pub(crate) fn is_exceeded_by(&self, value: f64) -> bool {
        value >= self.bound && !self.holds_for(value) && !self.comparison.allows(Ordering::Greater)
    }
}

impl fmt::Display for Assertion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(&self.text).fmt(out)
    }
}

/// A mistake in the text of an assertion, or of a [bound](crate::live::SpanBound).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AssertionError {
    /// The text does not have the form of an assertion.
    #[error("an assertion is a figure, a comparison and a bound, as in `max(irq) < 50us`")]
    Form,
    /// The text does not have the form of a bound.
    #[error("it takes a span, `>` and a duration, as in `irq > 50us`")]
    BoundForm,
    /// The text does not have the form of a deadline.
    #[error("a deadline is a thread, `=` and a duration, as in `control=2ms`")]
    DeadlineForm,
    /// This level has no such figure.
    #[error("of `{}` there are only `max` and `min`", Printable(.0))]
    OnlyExtremes(String),
    /// This is no comparison.
    #[error("`{0}` is not one of <, <=, ==, >= and >")]
    Sign(String),
    /// This figure takes no argument, but has one.
    #[error("`{0}` is of all the traces, and takes nothing in parentheses")]
    NeedlessName(String),
    /// This figure lacks its argument.
    #[error("`{0}` needs a name in parentheses, as in `{0}(NAME)`")]
    NoName(String),
    /// A percentile is out of range.
    #[error("a percentile is from p0 to p100, as in p99.9")]
    Percentile,
    /// This subject, such as a latency, stands alone.
    #[error("say which figure, as in `max({})`", Printable(.0))]
    NoFigure(String),
    /// This word is no figure. The second text is advice.
    #[error("`{}` is not a figure; {}", Printable(.0), .1)]
    UnknownFigure(String, String),
    /// This bound is not what the figure takes.
    #[error("the bound `{}` is not {}", Printable(.0), .1)]
    Bound(String, &'static str),
}

impl FromStr for Assertion {
    type Err = AssertionError;

    fn from_str(text: &str) -> Result<Self, AssertionError> {
        const SIGNS: [char; 4] = ['<', '=', '>', '!'];
        let text = text.trim();
        // A subject may hold any sign, and a bound holds none.
        let (before, bound) = text.split_at(text.rfind(SIGNS).ok_or(AssertionError::Form)? + 1);
        let (figure, sign) = before.split_at(before.trim_end_matches(SIGNS).len());
        let comparison =
            BoundComparison::parse(sign).ok_or_else(|| AssertionError::Sign(sign.into()))?;
        let figure = match parse_figure(figure.trim())? {
            // A span may be called that too.
            Figure::Of(statistic, Subject::Span(name))
                if name == "heap"
                    && statistic != Statistic::Count
                    && ctf_core::parse_duration(bound.trim()).is_err() =>
            {
                extreme(statistic, Level::Heap, &name)?
            }
            figure => figure,
        };
        let bound = parse_bound(bound.trim(), &figure)?;
        Ok(Self { text: text.into(), figure, comparison, bound })
    }
}

/// The word and the argument of `word(argument)`.
fn call(text: &str) -> Option<(&str, &str)> {
    let (word, argument) = text.strip_suffix(')')?.split_once('(')?;
    Some((word.trim(), argument.trim()))
}

fn unquoted(text: &str) -> String {
    let inside = |quote| {
        text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.contains(quote))
    };
    inside('"').or(inside('\'')).unwrap_or(text).into()
}

fn parse_figure(text: &str) -> Result<Figure, AssertionError> {
    if text.is_empty() || text.contains('(') && !text.ends_with(')') {
        return Err(AssertionError::Form);
    }
    let (word, argument) = call(text).unwrap_or((text, ""));
    let word = word.to_lowercase();
    let figure = match &*word {
        "events" => Figure::Events,
        "losses" => Figure::Losses([true; 3]),
        "lost_events" => Figure::Losses([true, false, false]),
        "lost_packets" => Figure::Losses([false, true, false]),
        "skipped_bytes" => Figure::Losses([false, false, true]),
        "rate" => Figure::Rate(unquoted(argument)),
        "cpu" => Figure::Share(unquoted(argument)),
        "open" => Figure::Open(parse_subject(argument)),
        "misses" => Figure::Misses(unquoted(argument)),
        "contention" => Figure::Contention(unquoted(argument)),
        "failed_sends" => Figure::FailedSends(unquoted(argument)),
        _ => match (parse_statistic(&word, text)?, call(argument)) {
            (statistic, Some(("depth", queue))) => {
                extreme(statistic, Level::Depth(unquoted(queue)), argument)?
            }
            (statistic, Some(("value", plot))) => {
                extreme(statistic, Level::Value(unquoted(plot)), argument)?
            }
            (statistic, _) => Figure::Of(statistic, parse_subject(argument)),
        },
    };
    match (matches!(figure, Figure::Events | Figure::Losses(_)), argument.is_empty()) {
        (true, false) => Err(AssertionError::NeedlessName(word)),
        (false, true) => Err(AssertionError::NoName(word)),
        _ => Ok(figure),
    }
}

fn parse_subject(text: &str) -> Subject {
    match call(text) {
        Some(("latency", thread)) => Subject::Latency(unquoted(thread)),
        Some(("period", events)) => Subject::Period(unquoted(events)),
        Some(("execution", thread)) => Subject::Execution(unquoted(thread)),
        Some(("response", thread)) => Subject::Response(unquoted(thread)),
        Some(("wait", object)) => Subject::Wait(unquoted(object)),
        Some(("hold", lock)) => Subject::Hold(unquoted(lock)),
        _ => Subject::Span(unquoted(text)),
    }
}

fn extreme(statistic: Statistic, level: Level, text: &str) -> Result<Figure, AssertionError> {
    match statistic {
        Statistic::Max | Statistic::Min => Ok(Figure::Extreme(statistic == Statistic::Max, level)),
        _ => Err(AssertionError::OnlyExtremes(text.into())),
    }
}

/// `word` starts `figure`.
fn parse_statistic(word: &str, figure: &str) -> Result<Statistic, AssertionError> {
    let percent = word.strip_prefix('p').and_then(|digits| digits.parse::<f64>().ok());
    Ok(match (word, percent) {
        (_, Some(percent @ 0.0..=100.0)) => Statistic::Percentile((percent * 1e4).round() as u32),
        (_, Some(_)) => return Err(AssertionError::Percentile),
        ("max", _) => Statistic::Max,
        ("min", _) => Statistic::Min,
        ("mean" | "avg", _) => Statistic::Mean,
        ("median", _) => Statistic::Percentile(500_000),
        ("total", _) => Statistic::Total,
        ("jitter", _) => Statistic::Jitter,
        ("count", _) => Statistic::Count,
        (
            "latency" | "period" | "execution" | "response" | "wait" | "hold" | "depth" | "value"
            | "heap",
            _,
        ) => {
            return Err(AssertionError::NoFigure(figure.into()));
        }
        _ => {
            let advice = match nearest(word, FIGURES) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("there are {}", FIGURES.join(", ")),
            };
            return Err(AssertionError::UnknownFigure(word.into(), advice));
        }
    })
}

fn parse_bound(text: &str, figure: &Figure) -> Result<f64, AssertionError> {
    let number = |text: &str| {
        text.trim()
            .parse::<f64>()
            .ok()
            .filter(|number| number.is_finite() && !text.starts_with('-'))
    };
    let (bound, expected) = match figure {
        Figure::Extreme(_, Level::Value(_)) => {
            (text.parse().ok().filter(|number: &f64| number.is_finite()), "a number")
        }
        Figure::Extreme(_, Level::Heap) => (
            text.parse().ok().map(|size: bytesize::ByteSize| size.0 as f64),
            "a number of bytes, such as 4096 or 20kB",
        ),
        Figure::Of(Statistic::Count, _)
        | Figure::Events
        | Figure::Losses(_)
        | Figure::Open(_)
        | Figure::Misses(_)
        | Figure::FailedSends(_)
        | Figure::Extreme(..) => (number(text), "a number"),
        Figure::Rate(_) => {
            let digits = text.strip_suffix("Hz").or(text.strip_suffix("/s")).unwrap_or(text);
            (number(digits), "a number of events in a second")
        }
        Figure::Share(_) | Figure::Contention(_) => {
            (text.strip_suffix('%').and_then(number), "a percentage, such as 20%")
        }
        Figure::Of(..) => {
            let duration =
                ctf_core::parse_duration(text).ok().map(|duration| duration.as_nanos() as f64);
            (duration, "a duration in ns, us, ms, s, min or h, such as 50us")
        }
    };
    bound.ok_or_else(|| AssertionError::Bound(text.into(), expected))
}

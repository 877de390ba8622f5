//! Bounds on statistics as people write them, such as `max(irq) < 50us`.

use ctf_metadata::Printable;
use ctf_read::filter::nearest;
use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

const FIGURES: [&str; 15] = [
    "max",
    "min",
    "mean",
    "median",
    "p99",
    "total",
    "jitter",
    "count",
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
    pub(crate) fn holds_for(&self, value: f64) -> bool {
        self.comparison.allows(value.total_cmp(&self.bound))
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
    /// This latency or period stands alone.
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
        let figure = parse_figure(figure.trim())?;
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
        _ => {
            let subject = match call(argument) {
                Some(("latency", thread)) => Subject::Latency(unquoted(thread)),
                Some(("period", events)) => Subject::Period(unquoted(events)),
                _ => Subject::Span(unquoted(argument)),
            };
            Figure::Of(parse_statistic(&word, text)?, subject)
        }
    };
    match (matches!(figure, Figure::Events | Figure::Losses(_)), argument.is_empty()) {
        (true, false) => Err(AssertionError::NeedlessName(word)),
        (false, true) => Err(AssertionError::NoName(word)),
        _ => Ok(figure),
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
        ("latency" | "period", _) => {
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
        Figure::Of(Statistic::Count, _) | Figure::Events | Figure::Losses(_) => {
            (number(text), "a number")
        }
        Figure::Rate(_) => {
            let digits = text.strip_suffix("Hz").or(text.strip_suffix("/s")).unwrap_or(text);
            (number(digits), "a number of events in a second")
        }
        Figure::Share(_) => (text.strip_suffix('%').and_then(number), "a percentage, such as 20%"),
        Figure::Of(..) => {
            let duration =
                ctf_core::parse_duration(text).ok().map(|duration| duration.as_nanos() as f64);
            (duration, "a duration in ns, us, ms, s, min or h, such as 50us")
        }
    };
    bound.ok_or_else(|| AssertionError::Bound(text.into(), expected))
}

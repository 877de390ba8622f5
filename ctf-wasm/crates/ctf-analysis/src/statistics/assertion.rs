//! Bounds on statistics as people write them, such as `max(irq) < 50us`.

use super::figure::{Figure, Level, SUBJECT_WORDS, Statistic, Subject, looks_like_filter};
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
    /// In the unit of the figure, or in percent of its earlier value.
    pub(crate) bound: f64,
    pub(crate) basis: Basis,
    /// Whether the `*` in its figure's name stands for any text.
    pub(crate) is_pattern: bool,
    /// The text of the assertion with a `*` that it comes from.
    pub(crate) pattern: Option<String>,
}

/// What a bound is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    /// The figure itself.
    Value,
    /// How much higher it is than in an earlier run.
    Difference,
    /// That, in percent of the earlier value.
    Percent,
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
        Self {
            text: subject.into(),
            ..Self::measuring(Figure::Of(Statistic::Max, parse_subject(subject)))
        }
    }

    /// One that any value meets.
    pub(crate) fn measuring(figure: Figure) -> Self {
        Self {
            text: figure.to_string(),
            figure,
            comparison: BoundComparison([true; 3]),
            bound: 0.0,
            basis: Basis::Value,
            is_pattern: false,
            pattern: None,
        }
    }

    /// Whether it bounds the change from an earlier run, as `cpu(net) < +10%` does.
    pub fn is_relative(&self) -> bool {
        self.basis != Basis::Value
    }

    /// Fails if any is relative. Where there is only one run, such a one would check nothing.
    pub fn refuse_relative(all: &[Self]) -> Result<(), AssertionError> {
        let relative = all.iter().find(|assertion| assertion.is_relative());
        relative.map_or(Ok(()), |its| Err(AssertionError::Relative(its.to_string())))
    }

    /// The same bound on one of the figures that its `*` stands for.
    pub(crate) fn for_match(&self, figure: Figure) -> Self {
        let (_, sign, bound) = split(&self.text).unwrap_or_default();
        let text = format!("{figure} {sign} {bound}");
        Self { text, figure, is_pattern: false, pattern: Some(self.to_string()), ..*self }
    }

    pub(crate) fn subject(&self) -> Option<&Subject> {
        self.figure.subject()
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
    /// A trigger is to watch another kind of figure.
    #[error("a trigger watches a span, a latency or a period")]
    NotWatched,
    /// The text does not have the form of a deadline.
    #[error("a deadline is a thread, `=` and a duration, as in `control=2ms`")]
    DeadlineForm,
    /// This level has no such figure.
    #[error("of `{}` there are only `max` and `min`", Printable(.0))]
    OnlyExtremes(String),
    /// This assertion is on a change, but there is only one run.
    #[error("`{0}`: a bound with a sign is on a change, so it takes two runs, as in `ctf diff`")]
    Relative(String),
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
        let text = text.trim();
        let (spelled, sign, bound) = split(text).ok_or(AssertionError::Form)?;
        let comparison =
            BoundComparison::parse(sign).ok_or_else(|| AssertionError::Sign(sign.into()))?;
        let size = bound.strip_prefix(['+', '-']).unwrap_or(bound).trim();
        let figure = match parse_figure(spelled)? {
            // A span may be called that too.
            Figure::Of(statistic, Subject::Span(name))
                if name == "heap"
                    && statistic != Statistic::Count
                    && ctf_core::parse_duration(size).is_err() =>
            {
                extreme(statistic, Level::Heap, &name)?
            }
            figure => figure,
        };
        let (basis, bound) = parse_signed_bound(bound, &figure)?;
        let is_pattern = figure.name().is_some_and(|name| {
            let is_quoted =
                ['"', '\''].iter().any(|mark| spelled.contains(&format!("{mark}{name}{mark}")));
            name.contains('*') && !is_quoted && !looks_like_filter(&name)
        });
        Ok(Self { text: text.into(), figure, comparison, bound, basis, is_pattern, pattern: None })
    }
}

/// The figure, the comparison and the bound. A subject may hold any sign, and a bound holds none.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    const SIGNS: [char; 4] = ['<', '=', '>', '!'];
    let (before, bound) = text.split_at(text.rfind(SIGNS)? + 1);
    let (figure, sign) = before.split_at(before.trim_end_matches(SIGNS).len());
    Some((figure.trim(), sign, bound.trim()))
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
        _ if word == "heap" || SUBJECT_WORDS.contains(&word) => {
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

/// A sign makes it relative, except on a plotted value, which can be negative itself.
fn parse_signed_bound(text: &str, figure: &Figure) -> Result<(Basis, f64), AssertionError> {
    let sign = if text.starts_with('-') { -1.0 } else { 1.0 };
    let Some(size) = text.strip_prefix(['+', '-']).map(str::trim) else {
        return Ok((Basis::Value, parse_bound(text, figure)?));
    };
    Ok(match figure {
        _ if size.ends_with('%') => {
            (Basis::Percent, sign * parse_bound(size, &Figure::Share(String::new()))?)
        }
        Figure::Extreme(_, Level::Value(_)) => (Basis::Value, parse_bound(text, figure)?),
        _ => (Basis::Difference, sign * parse_bound(size, figure)?),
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

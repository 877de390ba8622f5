//! Messages and suggestions for an expression that does not fit the traces.

use super::catalog::{Catalog, FieldShape, Resolved};
use super::error::FilterMistake;
use super::literal::Operand;
use super::number::Number;
use super::parse::Comparison;
use super::path::{FieldPath, PathStep, SCOPES, field_path};
use super::source::BuiltInField;
use super::tokens::{Operator, Token, TokenKind, is_plain, quote};
use std::collections::BTreeSet;

/// Longer words get no suggestion: the distance between two costs the product of their lengths.
const LONGEST_WORD: usize = 200;
/// All such products in the search for one word. Further candidates can only contain it.
const MOST_WORK: usize = 20_000_000;
/// Longer paths get no suggestion either.
const LONGEST_PATH: usize = 16;
/// Labels that a message lists when none is near.
const LISTED_LABELS: usize = 8;

/// The candidate that `word` most likely misspells, or else one that contains it.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = Some(word.to_lowercase()).filter(|word| word.len() <= LONGEST_WORD)?;
    let allowed = (word.chars().count() + 1) / 3;
    let mut work = 0_usize;
    let rank = |candidate: &'a str| {
        let (lower, gap) = (candidate.to_lowercase(), candidate.len().abs_diff(word.len()));
        let distance = (gap <= 2 * allowed && work < MOST_WORK).then(|| {
            work += word.len() * lower.len();
            strsim::osa_distance(&word, &lower)
        });
        match distance.filter(|&distance| distance <= allowed) {
            Some(distance) => Some((distance, candidate)),
            None => (word.len() > 2 && lower.contains(&word)).then_some((allowed + gap, candidate)),
        }
    };
    candidates.into_iter().filter_map(rank).min().map(|(_, candidate)| candidate)
}

pub(super) fn unknown_field(catalog: &Catalog<'_>, word: &Token<'_>) -> FilterMistake {
    let Token { text, span, .. } = word;
    match FieldPath::parse(text) {
        Some(path) => FilterMistake::new(span, format!("no event has the field `{text}`"))
            .suggest(nearest_path(catalog, path).map(|path| path.to_string())),
        None => {
            FilterMistake::new(span, format!("`{text}` is not a path such as `frame.bytes[0]`"))
        }
    }
}

/// Mends the spelling of each name. If that leads nowhere, finds the last name wherever it is.
fn nearest_path(catalog: &Catalog<'_>, mut path: FieldPath) -> Option<FieldPath> {
    if path.0.len() > LONGEST_PATH {
        return None;
    }
    let mut names: BTreeSet<_> =
        catalog.fields().map(|(metadata, id)| &*metadata[id].name).collect();
    names.extend(BuiltInField::ALL.map(|(name, _)| name));
    if path.0.len() > 1 {
        names.extend(SCOPES.map(|scope| scope.name()).into_iter().chain([BuiltInField::PREFIX]));
    }
    names.remove("");
    for step in &mut path.0 {
        let unknown = step.name().filter(|name| !names.contains(name));
        if let Some(name) = unknown.and_then(|name| nearest(name, names.iter().copied())) {
            *step = PathStep::Name(name.into());
        }
    }
    if catalog.resolve(&path).is_some() {
        return Some(path);
    }
    let last = path.0.iter().rev().find_map(PathStep::name)?;
    let (metadata, id) = catalog.fields().find(|&(metadata, id)| *metadata[id].name == *last)?;
    let whole = FieldPath::of(metadata, id);
    let short = FieldPath(whole.0[1..].into());
    let needs_scope = short.0.is_empty()
        || short.scope().or(path.scope()).is_some()
        || BuiltInField::named(&short).is_some();
    Some(if needs_scope { whole } else { short })
}

/// For a comparison of two literals.
pub(super) fn no_field(
    catalog: &Catalog<'_>,
    Comparison { left, .. }: &Comparison<'_>,
) -> FilterMistake {
    let paths =
        [Some(FieldPath(vec![PathStep::Name(left.value())])), FieldPath::parse(&left.value())];
    let meant = paths.into_iter().flatten().find(|path| catalog.resolve(path).is_some());
    FilterMistake::new(&left.span, "one side of a comparison must be a field")
        .suggest(meant.map(|path| path.to_string()))
}

/// For a literal that makes no sense beside any of the fields that the left side names.
pub(super) fn mismatch(
    catalog: &Catalog<'_>,
    comparison: &Comparison<'_>,
    field: &Resolved<'_>,
    literal: &Operand,
) -> FilterMistake {
    let Comparison { left, operator, sign, right } = comparison;
    let rank = |shape: &&FieldShape<'_>| match shape {
        FieldShape::Labelled { .. } => 0,
        FieldShape::Structure(_) => 2,
        _ => 1,
    };
    let shape = *field.shapes.iter().min_by_key(rank).unwrap_or(&FieldShape::Structure(None));
    let fact = format!("`{}` is {}", left.text, shape.description());
    let with_operator =
        || FilterMistake::new(&sign.span, format!("{fact}, so `{}` does not apply", sign.text));
    let with_value = || {
        FilterMistake::new(
            &right.span,
            format!("{fact}, and cannot be compared with `{}`", right.text),
        )
    };
    let is_truth = literal.text.to_lowercase().parse::<bool>().is_ok();
    let is_number = Number::parse(&literal.text).is_some();
    let labels = || field.shapes.iter().flat_map(|shape| shape.labels());
    match shape {
        FieldShape::Structure(_) => not_a_value(left, shape, "has no value to compare"),
        FieldShape::Labelled { .. } if labels().any(|label| literal.names(label)) => {
            with_operator()
        }
        FieldShape::Labelled { .. } => unknown_label(comparison, literal, labels().collect()),
        FieldShape::Text => with_value().suggest(Some(quote(&literal.text, '"'))),
        FieldShape::Blob => FilterMistake::new(
            &right.span,
            format!("{fact}, and needs two hexadecimal digits for each byte, in quotes"),
        ),
        _ if operator.is_glob() => with_operator()
            .suggest(is_number.then_some(if operator.is_negative() { "!=" } else { "==" })),
        _ if !operator.is_equality() && (is_truth || literal.text.eq_ignore_ascii_case("nan")) => {
            with_operator()
        }
        _ if right.kind == TokenKind::Quoted => {
            with_value().suggest((is_number || is_truth).then_some(&*literal.text))
        }
        FieldShape::Boolean => with_value().suggest(nearest(&literal.text, ["true", "false"])),
        _ if right.text.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && !is_truth =>
        {
            unknown_field(catalog, right)
        }
        _ => with_value(),
    }
}

/// For a field that is of no use where it stands.
pub(super) fn not_a_value(
    word: &Token<'_>,
    shape: FieldShape<'_>,
    consequence: &str,
) -> FilterMistake {
    let member = if let FieldShape::Structure(member) = shape { member } else { None };
    let meant = member
        .map(|member| format!("{}.{}", word.text, FieldPath(vec![PathStep::Name(member.into())])));
    FilterMistake::new(
        &word.span,
        format!("`{}` is {}, and {consequence}", word.text, shape.description()),
    )
    .suggest(meant)
}

fn unknown_label(
    comparison: &Comparison<'_>,
    literal: &Operand,
    labels: BTreeSet<&str>,
) -> FilterMistake {
    let Comparison { left, operator, right, .. } = comparison;
    let like = if operator.is_glob() { "like " } else { "" };
    let mut message = format!("`{}` has no label {like}`{}`", left.text, literal.text);
    let meant = match Number::parse(&literal.text) {
        Some(_) if !operator.is_glob() => Some(literal.text.to_string()),
        _ => nearest(&literal.text, labels.iter().copied()).map(|label| spelt_like(right, label)),
    };
    if meant.is_none() && !labels.is_empty() {
        let listed: Vec<_> = labels.iter().copied().take(LISTED_LABELS).collect();
        let more = if labels.len() > listed.len() { " and more" } else { "" };
        message += &format!(": it has {}{more}", listed.join(", "));
    }
    FilterMistake::new(&right.span, message).suggest(meant)
}

/// The warning for a name that no event, stream or trace has.
pub(super) fn unknown_name(
    catalog: &Catalog<'_>,
    comparison: &Comparison<'_>,
    field: &Resolved<'_>,
    literal: &Operand,
) -> Option<FilterMistake> {
    let Comparison { left, operator, sign, right } = comparison;
    let thing = match field.built_in? {
        _ if field.shapes.len() > 1 || !(operator.is_equality() || operator.is_glob()) => {
            return None;
        }
        BuiltInField::Name => "event",
        BuiltInField::Stream => "stream",
        BuiltInField::Trace => "trace",
        _ => return None,
    };
    let (names, text) = (catalog.texts(field.built_in), &*literal.text);
    if names.iter().any(|name| literal.names(name)) {
        return None;
    }
    let like = if operator.is_glob() { "a name like" } else { "the name" };
    let message = format!("no {thing} has {like} `{text}`");
    let warn = |span| {
        let mut warning = FilterMistake::new(span, message);
        warning.is_absent_stream = matches!(field.built_in, Some(BuiltInField::Stream));
        warning
    };
    let pattern = Operand::new(Operator::Like, right);
    if names.iter().any(|name| pattern.names(name)) {
        let meant = if operator.is_negative() { "!~" } else { "~" };
        return Some(warn(&sign.span).suggest(Some(meant)));
    }
    let meant = match operator.is_glob() && names.iter().any(|name| name.contains(text)) {
        true => Some(quote(&format!("*{text}*"), '"')),
        false => nearest(text, names).map(|name| spelt_like(right, name)),
    };
    // Zephyr's threads have a `name`, which the event's own hides.
    let hidden = || catalog.fields().find(|&(metadata, id)| *metadata[id].name == *left.text);
    Some(match meant.is_none().then(hidden).flatten() {
        Some((metadata, id)) => warn(&left.span).suggest(Some(field_path(metadata, id))),
        None => warn(&right.span).suggest(meant),
    })
}

/// `text` as a literal, in quotes unless `token` has none and it needs none.
fn spelt_like(token: &Token<'_>, text: &str) -> String {
    if token.kind == TokenKind::Word && is_plain(text) { text.into() } else { quote(text, '"') }
}

pub(super) fn two_arrays(Comparison { right, .. }: &Comparison<'_>) -> FilterMistake {
    FilterMistake::new(
        &right.span,
        "two arrays cannot be compared: choose an element of one with `[n]`",
    )
}

/// `shapes` are those of the two fields in a class that has both.
pub(super) fn unlike_fields(
    comparison: &Comparison<'_>,
    first: FieldShape<'_>,
    shapes: Option<[FieldShape<'_>; 2]>,
) -> FilterMistake {
    let (left, right) = (comparison.left.text, comparison.right.text);
    let message = match shapes.map(|shapes| shapes.map(FieldShape::description)) {
        Some([first, second]) => {
            format!("`{left}` is {first} and `{right}` is {second}, so they cannot be compared")
        }
        None => format!("no event has both `{left}` and `{right}`"),
    };
    FilterMistake::new(&comparison.right.span, message)
        .suggest(first.is_text().then(|| quote(right, '"')))
}

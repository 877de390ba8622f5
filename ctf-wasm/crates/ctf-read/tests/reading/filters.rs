//! Random expressions select the same events as a plain evaluator of the `jsonl` output.

use ctf_read::{Filter, FilterScratch, NumericField, Verdict};
use ctf_test_support::random::for_seeds;
use ctf_test_support::samples::{FIXTURES, Json, SCOPES, Sample};
use fastrand::Rng;
use std::cmp::Ordering;

const COMPARISONS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];
const OWN: [&str; 6] = ["name", "id", "stream", "trace", "cycles", "time_ns"];

#[test]
fn random_layouts_are_filtered_as_their_json_would_be() {
    for_seeds(300, |rng| hold_to_json(&Sample::draw(rng), rng));
}

#[test]
fn fixtures_are_filtered_as_their_json_would_be() {
    for_seeds(10, |rng| {
        FIXTURES.iter().for_each(|name| hold_to_json(&Sample::fixtures(&[name]), rng));
        hold_to_json(&Sample::fixtures(&FIXTURES), rng);
    });
}

#[test]
fn a_probe_reads_the_numbers_of_the_json() {
    for_seeds(200, |rng| {
        let sample = Sample::draw(rng);
        let events = sample.events();
        let event = rng.choice(&events).unwrap();
        let (path, value) = Field::draw(rng, event);
        if as_double(value).is_none() {
            return;
        }
        let probe = NumericField::new(&path.text(), sample.set()).unwrap();
        let mut expected =
            events.iter().map(|event| path.values(event).into_iter().filter_map(as_double));
        sample.read(|stream, batch| {
            for event in batch.iter() {
                let mut found = Vec::new();
                probe.read(stream, &event, &mut |value| found.push(value));
                assert_eq!(found, Vec::from_iter(expected.next().unwrap()), "{}", path.text());
                assert!(found.is_empty() || probe.is_in(stream, event.class_index()));
            }
        });
    });
}

fn hold_to_json(sample: &Sample, rng: &mut Rng) {
    let (events, mut filter_scratch) = (sample.events(), FilterScratch::default());
    for _ in 0..20 {
        let Term { text, holds } = expression(rng, &events, 3);
        let filter = match Filter::new(&text, sample.set()) {
            // Where one class has a single value, another may have an array of the same name.
            Err(error) if error.message.starts_with("two arrays") => continue,
            result => result.unwrap_or_else(|error| panic!("{error}")),
        };
        let (mut rest, mut kept) = (&events[..], Vec::new());
        sample.read(|stream, batch| {
            let count = batch.records().len();
            let split = if rng.bool() { 0 } else { rng.usize(..=count) };
            for part in [batch.slice(0..split), batch.slice(split..count)] {
                let lines = rest.split_off(..part.records().len()).unwrap();
                filter_scratch.sift(&filter, stream, &part, &mut kept);
                let expected = (0..).zip(lines).filter(|(_, line)| holds(line));
                assert_eq!(kept, Vec::from_iter(expected.map(|(index, _)| index)), "{text}");
                for (index, event) in (0..).zip(part.iter()) {
                    let wrong = Verdict::from(!kept.contains(&index));
                    assert_ne!(filter.verdict(stream, event.class_index()), wrong, "{text}");
                }
            }
        });
    }
}

/// An expression, and what it means.
struct Term {
    text: String,
    holds: Box<dyn Fn(&Json) -> bool>,
}

fn term(text: String, holds: impl Fn(&Json) -> bool + 'static) -> Term {
    Term { text, holds: Box::new(holds) }
}

fn expression(rng: &mut Rng, events: &[Json], depth: u32) -> Term {
    let (choice, style) = (rng.u32(if depth == 0 { 3 } else { 0 }..9), rng.usize(..2));
    let mut inner = || expression(rng, events, depth - 1);
    match choice {
        0 => {
            let Term { text, holds } = inner();
            term(format!("{}{text}", ["not ", "! "][style]), move |event| !holds(event))
        }
        1 => {
            let [first, second] = [inner(), inner()];
            let text = format!("({} {} {})", first.text, ["and", "&&"][style], second.text);
            term(text, move |event| (first.holds)(event) && (second.holds)(event))
        }
        2 => {
            let parts = [inner(), inner(), inner()];
            let [a, b, c] = parts.each_ref().map(|part| &part.text);
            term(format!("({a} {} {b} and {c})", ["or", "||"][style]), move |event| {
                let [a, b, c] = parts.each_ref().map(|part| (part.holds)(event));
                a || (b && c)
            })
        }
        _ => loop {
            let event = rng.choice(events).unwrap();
            let (field, value) = Field::draw(rng, event);
            let found = match rng.u32(..6) {
                0 => search(rng, value),
                1 => pair(rng, event, field, value),
                _ => comparison(rng, events, field, value),
            };
            if let Some(found) = found {
                break found;
            }
        },
    }
}

fn search(rng: &mut Rng, value: &Json) -> Option<Term> {
    fn has(value: &Json, word: &str) -> bool {
        match value {
            Json::Text(text) => text.to_lowercase().contains(word),
            Json::Labelled(_, labels) => {
                labels.iter().any(|label| label.to_lowercase().contains(word))
            }
            Json::Array(items) => items.iter().any(|item| has(item, word)),
            Json::Object(members) => members.values().any(|member| has(member, word)),
            _ => false,
        }
    }
    let word: String = text_of(rng, value)?.chars().skip(rng.usize(..2)).take(3).collect();
    let word = word.to_lowercase();
    // JSON does not tell a blob or a special float from text.
    if word.chars().all(|digit| digit.is_ascii_hexdigit()) || "nan -infinity".contains(&word) {
        return None;
    }
    Some(term(format!("{:?}", word.to_ascii_uppercase()), move |event| {
        SCOPES.iter().chain(&["name"]).filter_map(|key| event.get(key)).any(|part| has(part, &word))
    }))
}

fn pair(rng: &mut Rng, event: &Json, left: Field, value: &Json) -> Option<Term> {
    let ((right, other), sign) = (Field::draw(rng, event), *rng.choice(&COMPARISONS)?);
    order(value, other)?;
    Some(term(format!("{} {sign} {}", left.text(), right.text()), move |event| {
        let others = right.values(event);
        let holds = |value| others.iter().any(|other| compares(order(value, other), sign));
        left.values(event).into_iter().any(holds)
    }))
}

fn comparison(rng: &mut Rng, events: &[Json], field: Field, value: &Json) -> Option<Term> {
    let all: Vec<_> = events.iter().flat_map(|event| field.values(event)).collect();
    let has_text = all.iter().any(|value| matches!(value, Json::Text(_)));
    let mut sign = if rng.bool() { "==" } else { rng.choice(COMPARISONS)? };
    if let Some(text) = text_of(rng, value).filter(|_| rng.u32(..4) > 0) {
        let is_ordered = !all.iter().any(|value| matches!(value, Json::Labelled(..)));
        return text_comparison(rng, field, text, Some(sign).filter(|_| is_ordered));
    }
    let (literal, spelt) = match *value {
        Json::Integer(value) | Json::Labelled(value, _) => {
            let near = value.checked_add(rng.i128(-1..=1))?;
            let (minus, size) = (if near < 0 { "-" } else { "" }, near.unsigned_abs());
            let spelt = match rng.u32(..4) {
                0 if !has_text => format!("{minus}{size:#x}"),
                1 => format!("{minus}{size:#b}"),
                _ => near.to_string(),
            };
            (Json::Integer(near), spelt)
        }
        Json::Float(value) => (Json::Float(value), format!("{value:?}")),
        Json::Boolean(truth) if all.iter().all(|value| matches!(value, Json::Boolean(_))) => {
            sign = COMPARISONS[rng.usize(..2)];
            (value.clone(), truth.to_string())
        }
        _ => return None,
    };
    let (path, is_left) = (field.text(), rng.u32(..4) == 0);
    let text =
        if is_left { format!("{spelt}{sign}{path}") } else { format!("{path} {sign} {spelt}") };
    Some(term(text, move |event| {
        let order = |value| if is_left { order(&literal, value) } else { order(value, &literal) };
        field.values(event).into_iter().any(|value| compares(order(value), sign))
    }))
}

/// `sign` is only given where no enumeration has the field's name, since JSON does not order labels.
fn text_comparison(
    rng: &mut Rng,
    field: Field,
    text: String,
    sign: Option<&'static str>,
) -> Option<Term> {
    let may_be_other = text.parse::<f64>().is_ok_and(|value| !value.is_finite())
        || (text.chars().all(|digit| digit.is_ascii_hexdigit()) && text != text.to_lowercase());
    let start: String = text.chars().take(2).collect();
    if may_be_other || !text.chars().all(|found| found.is_alphanumeric() || found == '_') {
        return None;
    }
    let sign = sign.filter(|_| rng.bool()).or_else(|| rng.choice(["==", "!=", "~", "!~"]))?;
    if sign.ends_with('~') && start.chars().any(|found| matches!(found, 'A'..='F')) {
        return None;
    }
    let literal = if sign.ends_with('~') { format!("{start}*") } else { text.clone() };
    Some(term(format!("{} {sign} \"{literal}\"", field.text()), move |event| {
        let fits = |found: &String| {
            if sign.ends_with('~') { found.starts_with(&start) } else { *found == text }
        };
        field.values(event).into_iter().any(|value| match value {
            Json::Labelled(_, labels) => labels.iter().any(fits) != sign.starts_with('!'),
            Json::Text(found) if sign.ends_with('~') => fits(found) != sign.starts_with('!'),
            Json::Text(found) => compares(Some(found.cmp(&text)), sign),
            _ => false,
        })
    }))
}

fn text_of(rng: &mut Rng, value: &Json) -> Option<String> {
    match value {
        Json::Text(text) => Some(text.clone()),
        Json::Labelled(_, labels) => rng.choice(labels).cloned(),
        _ => None,
    }
}

fn as_integer(value: &Json) -> Option<i128> {
    match *value {
        Json::Integer(value) | Json::Labelled(value, _) => Some(value),
        Json::Boolean(value) => Some(value.into()),
        _ => None,
    }
}

fn as_double(value: &Json) -> Option<f64> {
    if let Json::Float(value) = value {
        Some(*value)
    } else {
        as_integer(value).map(|value| value as f64)
    }
}

/// The floats here are small, so an integer that is near one is exact as a double.
fn order(left: &Json, right: &Json) -> Option<Ordering> {
    match (left, right, as_integer(left).zip(as_integer(right))) {
        (Json::Text(left), Json::Text(right), _) => Some(left.cmp(right)),
        (.., Some((left, right))) => Some(left.cmp(&right)),
        _ => as_double(left)?.partial_cmp(&as_double(right)?),
    }
}

fn compares(order: Option<Ordering>, sign: &str) -> bool {
    order.is_some_and(|order| match order {
        Ordering::Less => ["!=", "<", "<="].contains(&sign),
        Ordering::Equal => ["==", "<=", ">="].contains(&sign),
        Ordering::Greater => ["!=", ">", ">="].contains(&sign),
    })
}

/// A path, as its steps: `.name` or `[n]`.
struct Field(Vec<String>);

impl Field {
    /// A way to one of the values of `event`.
    fn draw<'a>(rng: &mut Rng, event: &'a Json) -> (Self, &'a Json) {
        let (mut steps, mut value, mut skips_indexes) = (Vec::new(), event, false);
        if let Some(payload) = event.get("payload").filter(|_| rng.bool()) {
            (steps, value) = (vec![".payload".to_owned()], payload);
        }
        loop {
            value = match value {
                Json::Object(members) if !members.is_empty() => {
                    let (name, member) = rng.choice(members).unwrap();
                    steps.push(format!(".{name}"));
                    skips_indexes = false;
                    member
                }
                Json::Array(items) if !items.is_empty() => {
                    let index = rng.usize(..items.len());
                    skips_indexes |= rng.bool();
                    steps.extend((!skips_indexes).then(|| format!("[{index}]")));
                    &items[index]
                }
                _ => break,
            };
        }
        if OWN.contains(&&steps[0][1..]) {
            steps.insert(0, ".event".into());
        } else if steps.len() > 1 && !OWN.contains(&&steps[1][1..]) && rng.bool() {
            steps.remove(0);
        }
        (Self(steps), value)
    }

    fn text(&self) -> String {
        self.0.concat()[1..].into()
    }

    fn values<'a>(&self, event: &'a Json) -> Vec<&'a Json> {
        match &self.0[0][1..] {
            "event" => follow(event, &self.0[1..]),
            first if SCOPES.contains(&first) => follow(event, &self.0),
            first => {
                let mut scopes = SCOPES.iter().filter_map(|scope| event.get(scope));
                let scope = scopes.find(|scope| scope.get(first).is_some());
                scope.map_or(Vec::new(), |scope| follow(scope, &self.0))
            }
        }
    }
}

fn follow<'a>(value: &'a Json, steps: &[String]) -> Vec<&'a Json> {
    let index = steps.first().and_then(|step| step.trim_matches(['[', ']']).parse::<usize>().ok());
    let next = match (value, index, steps) {
        (Json::Array(items), Some(index), _) => items.get(index),
        (Json::Array(items), None, _) => {
            return items.iter().flat_map(|item| follow(item, steps)).collect();
        }
        (_, _, []) => return vec![value],
        (_, _, [name, ..]) => value.get(&name[1..]),
    };
    next.map_or(Vec::new(), |next| follow(next, &steps[1..]))
}

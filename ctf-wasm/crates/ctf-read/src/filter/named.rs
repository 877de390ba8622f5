//! The terms that go by names: `$thread`, and a name in the place of a number.

use super::advice::nearest;
use super::check::ValueCheck;
use super::error::FilterMistake;
use super::literal::Operand;
use super::number::Number;
use super::parse::Comparison;
use super::plan::{Leaf, PlanNode};
use crate::TraceSet;
use ctf_metadata::Range;
use std::sync::atomic::Ordering;

pub(super) const THREAD: &str = "$thread";

/// Notes that names (0) or threads (1) are wanted. Returns whether they are yet to be found out.
fn ask(set: &TraceSet, what: usize) -> bool {
    let asked = set.system_names.as_ref().and_then(|names| names.asked.as_ref());
    asked.inspect(|asked| asked[what].store(true, Ordering::Relaxed)).is_some()
}

/// What the programs and the events of a trace have a name for.
fn places(set: &TraceSet, trace: usize) -> impl Iterator<Item = (&str, Range)> {
    let tables = set.traces[trace].addresses.iter().flat_map(|addresses| addresses.tables());
    let numbers =
        set.system_names.iter().filter_map(move |names| names.numbers.get(trace)).flatten();
    tables
        .flat_map(|table| table.places())
        .chain(numbers.map(|(name, number)| (&**name, *number..=*number)))
}

/// For each trace, what a number must pass. There is none unless `literal` names a number.
pub(super) fn number_checks(
    set: &TraceSet,
    comparison: &Comparison<'_>,
    literal: &Operand,
) -> Option<Vec<ValueCheck>> {
    let operator = Some(comparison.operator)
        .filter(|operator| operator.is_equality() || operator.is_glob())?;
    Number::parse(&literal.text).is_none().then_some(())?;
    let ranges = |trace| {
        places(set, trace).filter(|(name, _)| literal.names(name)).map(|(_, range)| range).collect()
    };
    let all: Vec<Vec<_>> = (0..set.traces.len()).map(ranges).collect();
    let is_known = ask(set, 0) || all.iter().any(|ranges| !ranges.is_empty());
    let check = |ranges| ValueCheck::labelled(ranges, false).negated_if(operator.is_negative());
    is_known.then(|| all.into_iter().map(check).collect())
}

/// For a word that is near the name of a number.
pub(super) fn misspelt_name(
    set: &TraceSet,
    comparison: &Comparison<'_>,
    literal: &Operand,
) -> Option<FilterMistake> {
    let names = (0..set.traces.len()).flat_map(|trace| places(set, trace)).map(|(name, _)| name);
    let meant = nearest(&literal.text, names).filter(|meant| **meant != *literal.text)?;
    Some(
        FilterMistake::new(&comparison.right.span, format!("nothing is called `{}`", literal.text))
            .suggest(Some(meant)),
    )
}

/// For a comparison with `$thread` on its left.
pub(super) fn thread_node(
    set: &TraceSet,
    Comparison { left, operator, sign, right }: &Comparison<'_>,
) -> Result<PlanNode, FilterMistake> {
    if !operator.is_equality() && !operator.is_glob() {
        return Err(FilterMistake::new(
            &sign.span,
            format!("threads have no order, so `{}` does not apply", sign.text),
        ));
    }
    if ask(set, 1) {
        return Ok(PlanNode::Constant(false));
    }
    let Some((names, threads)) =
        set.system_names.as_ref().and_then(|names| Some((names, names.threads.as_ref()?)))
    else {
        let message = "`$thread` takes a reading of the whole trace first, which only `ctf` and the npm package do, on a trace that is complete";
        return Err(FilterMistake::new(&left.span, message));
    };
    let literal = Operand::new(*operator, right);
    let is_it = |spellings: &Vec<String>| {
        let has_number = |number| {
            Number::parse(&spellings[0])
                .is_some_and(|id| id.compare(number).is_some_and(|order| order.is_eq()))
        };
        spellings.iter().any(|text| literal.names(text))
            || literal.number.as_ref().is_some_and(has_number)
    };
    if !threads.iter().any(is_it) {
        let advice =
            if threads.is_empty() { "; no rule tells of threads in this trace" } else { "" };
        let meant = nearest(&literal.text, threads.iter().flatten().map(String::as_str));
        return Err(FilterMistake::new(
            &right.span,
            format!("there is no thread `{}`{advice}", literal.text),
        )
        .suggest(meant));
    }
    let passes =
        threads.iter().map(|spellings| is_it(spellings) != operator.is_negative()).collect();
    Ok(PlanNode::Leaf(Leaf::Thread(names.clone(), passes)))
}

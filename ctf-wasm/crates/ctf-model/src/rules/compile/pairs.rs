//! Making a span of each two classes whose names differ as `X_enter` and `X_exit` do.

use super::RulesCompiler;
use crate::rules::file::PairTable;
use crate::rules::plan::{Action, SpanRule, Trigger};
use crate::rules::template::Template;
use ctf_metadata::{EventClass, Field, Kind};
use ctf_read::filter::{Slot, quoted_name};
use ctf_read::{FieldId, Metadata};
use std::collections::BTreeMap;

const SEPARATORS: [char; 5] = ['_', '.', ':', '-', ' '];

pub(crate) fn add(compiler: &mut RulesCompiler<'_>, pair: &PairTable) {
    let set = compiler.set;
    let class_of = |(trace, class): (usize, usize)| {
        let metadata = set.traces[trace].schema.metadata();
        (metadata, &metadata.events[class])
    };
    let mut stems = BTreeMap::<&str, [Vec<usize>; 2]>::new();
    for (index, &place) in compiler.classes.iter().enumerate() {
        let name = class_of(place).1.name.as_deref().unwrap_or_default();
        for (side, words) in [&pair.begin, &pair.end].into_iter().enumerate() {
            if let Some(stem) = words.iter().find_map(|word| stem(name, word))
                && (side == 1 || !compiler.is_claimed[index])
            {
                stems.entry(stem).or_default()[side].push(index);
            }
        }
    }
    for (stem, [begins, ends]) in stems {
        let (Some(&begin), Some(&end)) = (begins.first(), ends.first()) else { continue };
        if compiler.is_overridden(stem) {
            continue;
        }
        let addresses = address_fields(compiler, &begins);
        let [begin, end] = [begin, end].map(|class| members(class_of(compiler.classes[class])));
        let is_shared = |field: &&&Field| end.iter().any(|other| other.name == field.name);
        let is_key = |field: &&&Field| pair.keys.iter().any(|key| fits(&field.name, key));
        let key = begin.iter().filter(is_shared).find(is_key);
        let label = begin.iter().filter(is_shared).find(|field| field.kind.has_labels());
        let [key, label] =
            [key, label].map(|field| Some(Template::of_field(slot_of(compiler, field?)?)));
        let label = label.or((!addresses.is_empty()).then(|| Template::of_addresses(addresses)));
        let rule = compiler.plan.spans.len();
        let span = SpanRule {
            // Those that are told apart by a key overlap, and would crowd a thread's lane.
            lane: key.is_none().then(Template::of_thread),
            label: label.map(|label| label.after(format!("{stem} "))),
            is_nested: pair.nested && key.is_none(),
            keys: [key.clone(), key],
            roams: pair.roams,
            joins_systems: !compiler.is_built_in,
            name: compiler.symbols.of_text(stem),
            ..SpanRule::default()
        };
        compiler.push_span(stem, span);
        begins.iter().for_each(|&class| compiler.is_claimed[class] = true);
        for (classes, action) in [(begins, Action::Begin(rule)), (ends, Action::End(rule))] {
            classes.iter().for_each(|&class| {
                compiler.plan.triggers[class].push(Trigger { action, filter: None })
            });
        }
    }
}

fn slot_of(compiler: &mut RulesCompiler<'_>, member: &Field) -> Option<Slot> {
    compiler.finder.find(&format!("payload.{}", quoted_name(&member.name)))
}

/// The members that a program's symbols may name, in the first of `classes` that has any symbols.
fn address_fields(compiler: &mut RulesCompiler<'_>, classes: &[usize]) -> Vec<Slot> {
    let set = compiler.set;
    let fields = classes.iter().find_map(|&index| {
        let (trace, class) = compiler.classes[index];
        let (metadata, addresses) =
            (set.traces[trace].schema.metadata(), &set.traces[trace].addresses);
        let (payload, addresses) = (metadata.events[class].payload, addresses.as_ref()?);
        let fits = move |&id: &FieldId| metadata[id].parent == payload && addresses.may_name(id);
        Some(metadata.subtree(payload).filter(fits).map(|id| &metadata[id]))
    });
    fields.into_iter().flatten().filter_map(|field| slot_of(compiler, field)).collect()
}

/// What comes before `word`, if that is the last word of `name`: as in `a_word`, `a.word` or `aWord`.
/// With no word it is the whole name.
fn stem<'a>(name: &'a str, word: &str) -> Option<&'a str> {
    if word.is_empty() {
        return Some(name);
    }
    let (before, last) = name.split_at_checked(name.len().checked_sub(word.len())?)?;
    let is_new_word = last.starts_with(char::is_uppercase) && !before.ends_with(char::is_uppercase);
    let stem = before.strip_suffix(SEPARATORS).or(is_new_word.then_some(before))?;
    (last.eq_ignore_ascii_case(word) && !stem.is_empty()).then_some(stem)
}

fn fits(name: &str, key: &str) -> bool {
    key.strip_prefix('*').map_or(name == key, |ending| name.ends_with(ending))
}

fn members<'a>((metadata, class): (&'a Metadata, &EventClass)) -> Vec<&'a Field> {
    match class.payload.map(|payload| &metadata[payload].kind) {
        Some(Kind::Structure(members)) => members.iter().map(|&member| &metadata[member]).collect(),
        _ => Vec::new(),
    }
}

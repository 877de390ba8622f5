//! The ways to say the name of a thread or a label.

use foldhash::HashMap;

/// A longer name keeps its id, since it would be compared at each bracket of each text.
const LONGEST_NAME: usize = 1000;

/// The name and the id in `sensor (17)`.
fn name_and_id(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(')')?.rsplit_once(" (")
}

/// The ways to say `text`: for `sensor (17)`, also `sensor` and `17`.
pub(crate) fn spellings(text: &str) -> impl Iterator<Item = &str> {
    let parts = name_and_id(text).into_iter().flat_map(|(name, id)| [name, id]);
    [text].into_iter().chain(parts).chain(text.strip_prefix("thread "))
}

/// A thread's name without its id, which the next build or run may change.
pub fn short_name(text: &str) -> &str {
    name_and_id(text).map_or(text, |(name, _)| name)
}

/// The labels of a pair start with its name, which assertions leave out.
pub fn short_label<'a>(span: &str, label: &'a str) -> &'a str {
    label.strip_prefix(span).and_then(|rest| rest.strip_prefix(' ')).unwrap_or(label)
}

/// The name of each thread, by its id.
#[derive(Default)]
pub struct ThreadIds(HashMap<String, String>);

impl ThreadIds {
    /// For the texts of all threads.
    pub fn of<'a>(threads: impl Iterator<Item = &'a str>) -> Self {
        let named = threads.filter_map(name_and_id).filter(|(name, _)| name.len() <= LONGEST_NAME);
        Self(named.map(|(name, id)| (id.into(), name.into())).collect())
    }

    /// `text` without the ids of the threads in it.
    pub fn strip(&self, text: &str) -> String {
        let mut pieces = text.split(" (");
        let mut stripped = String::from(pieces.next().unwrap_or_default());
        for piece in pieces {
            let is_id = |id| self.0.get(id).is_some_and(|name| stripped.ends_with(name));
            match piece.split_once(')').filter(|&(id, _)| is_id(id)) {
                Some((_, rest)) => stripped.push_str(rest),
                None => stripped.extend([" (", piece]),
            }
        }
        stripped
    }
}

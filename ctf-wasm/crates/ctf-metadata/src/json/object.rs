//! Reading the properties of an object, and noticing those that nothing reads.

use super::JsonNode;
use crate::diagnostic::{At, Outcome, Report};
use foldhash::HashSet;

pub(crate) struct JsonObject<'n, 't> {
    pub at: At,
    unread: Vec<&'n [JsonNode<'t>; 2]>,
    read: Vec<&'static str>,
}

impl<'n, 't> JsonObject<'n, 't> {
    pub(super) fn new(at: At, members: &'n [[JsonNode<'t>; 2]]) -> Self {
        Self { at, unread: members.iter().collect(), read: Vec::new() }
    }

    /// Takes the first property of this name that has not been taken.
    pub fn take(&mut self, key: &'static str) -> Option<&'n JsonNode<'t>> {
        self.read.push(key);
        let index = self.unread.iter().position(|[name, _]| name.as_str() == Some(key))?;
        Some(&self.unread.remove(index)[1])
    }

    pub fn required(
        &mut self,
        key: &'static str,
        report: &mut Report,
    ) -> Outcome<&'n JsonNode<'t>> {
        self.take(key).ok_or_else(|| report.error(self.at, format!("this object needs `{key}`")))
    }

    pub fn optional<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(&'n JsonNode<'t>) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        self.take(key).map(read).transpose()
    }

    /// For a property that decoding can do without: a fault in it is only a violation.
    pub fn descriptive<T>(
        &mut self,
        key: &'static str,
        report: &mut Report,
        read: impl FnOnce(&'n JsonNode<'t>, &mut Report) -> Outcome<T>,
    ) -> Option<T> {
        let node = self.take(key)?;
        report.forgiving(|report| read(node, report))
    }

    pub fn text(&mut self, key: &'static str, report: &mut Report) -> Option<String> {
        self.descriptive(key, report, JsonNode::string).map(str::to_owned)
    }

    /// Every property with its name, for an object whose names are the user's.
    pub fn entries(self, report: &mut Report) -> Vec<(&'n str, &'n JsonNode<'t>)> {
        let mut names = HashSet::default();
        let entry = |[key, value]: &'n [JsonNode<'t>; 2]| {
            let name = key.as_str().unwrap_or_default();
            if !names.insert(name) {
                report.violation(key.at(), format!("`{name}` is repeated"));
            }
            (name, value)
        };
        self.unread.into_iter().map(entry).collect()
    }

    /// Reports the properties that were not taken.
    pub fn finish(self, report: &mut Report) {
        for [key, _] in self.unread {
            let name = key.as_str().unwrap_or_default();
            let fault = if self.read.contains(&name) { "repeated" } else { "unknown here" };
            report.violation(key.at(), format!("`{name}` is {fault}, and is ignored"));
        }
    }
}

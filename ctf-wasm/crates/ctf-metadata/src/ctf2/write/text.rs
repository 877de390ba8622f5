//! Writing JSON.

use crate::Annotations;
use std::fmt::{self, Display};

/// The text of a JSON object, whose properties keep their order.
#[derive(Default)]
pub(super) struct ObjectText(Vec<String>);

impl ObjectText {
    pub fn typed(name: impl AsRef<str>) -> Self {
        Self::default().text("type", Some(name.as_ref()))
    }

    pub fn with(mut self, key: &str, json: impl Display) -> Self {
        self.0.push(format!("{}: {json}", quoted(key)));
        self
    }

    pub fn maybe(self, key: &str, json: Option<impl Display>) -> Self {
        json.into_iter().fold(self, |object, json| object.with(key, json))
    }

    pub fn text(self, key: &str, text: Option<&str>) -> Self {
        self.maybe(key, text.map(quoted))
    }

    pub fn annotated(self, notes: &Annotations, name: Option<&str>, uid: Option<&str>) -> Self {
        self.text("namespace", notes.namespace.as_deref())
            .text("name", notes.name.as_deref().or(name))
            .text("uid", notes.uid.as_deref().or(uid))
            .maybe("attributes", notes.attributes.as_ref())
    }
}

impl Display for ObjectText {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0[..] {
            [] => out.write_str("{}"),
            lines => write!(out, "{{\n  {}\n}}", lines.join(",\n").replace('\n', "\n  ")),
        }
    }
}

pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub(super) fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    format!("[{}]", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

//! The names that a system sent before a trace of it begins, which a cut keeps in its metadata.

use super::Names;
use ctf_metadata::{Dialect, Metadata, Setting};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The names of one system, each by the text that it stands for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct SavedNames {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) threads: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) idle: BTreeSet<String>,
    /// By their values in decimal.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) objects: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) labels: BTreeMap<String, String>,
}

impl SavedNames {
    /// The entry of the metadata's environment that holds the names.
    pub const SETTING: &str = ctf_read::NAMES_SETTING;

    /// The names in `metadata`, if it has any that can be read.
    pub(crate) fn in_metadata(metadata: &Metadata) -> Option<Self> {
        let Setting::Text(text) = metadata.setting(Self::SETTING)? else { return None };
        serde_json::from_str(text).ok()
    }

    /// All that is known of the system with this index.
    pub(crate) fn of(names: &Names, system: u32) -> Self {
        let symbols = &names.symbols;
        let mut saved_names = symbols.saved_names.get(system as usize).cloned().unwrap_or_default();
        let entry = |symbol| Some((symbols.own_text(symbol), symbols.name_text(symbol)?));
        for thread in names.threads.iter().filter(|thread| thread.system == system) {
            saved_names.threads.extend(entry(thread.symbol));
            saved_names.idle.extend(thread.is_idle.then(|| symbols.own_text(thread.symbol)));
        }
        for (symbol, owner) in symbols.named() {
            match owner {
                None => saved_names.labels.extend(entry(symbol)),
                Some(owner) => {
                    saved_names.objects.extend(entry(symbol).filter(|_| owner == system))
                }
            }
        }
        saved_names
    }

    /// The text of the metadata `file` with these names, if there are any and it can take them.
    pub fn add_to(&self, file: &[u8], dialect: Option<Dialect>) -> Option<String> {
        let names = serde_json::to_string(self).ok().filter(|_| *self != Self::default())?;
        ctf_metadata::with_setting(file, dialect, Self::SETTING, &names)
    }
}

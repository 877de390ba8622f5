//! Names for types, where one scope holds them all.

use super::Type;
use crate::diagnostic::{At, Outcome, Report};
use foldhash::HashMap;
use std::rc::Rc;

/// A type with an error keeps its name, so that its uses are not blamed too.
#[derive(Default)]
pub(crate) struct Aliases(HashMap<String, Outcome<Rc<Type>>>);

impl Aliases {
    pub fn add(&mut self, name: &str, class: Outcome<Rc<Type>>, at: At, report: &mut Report) {
        let repeated = |_: &_| report.error(at, format!("a second alias is named `{name}`"));
        let class = self.0.get(name).map(repeated).map_or(class, Err);
        self.0.insert(name.to_owned(), class);
    }

    pub fn get(&self, name: &str, at: At, report: &mut Report) -> Outcome<Rc<Type>> {
        let missing = || Err(report.error(at, format!("no earlier alias is named `{name}`")));
        self.0.get(name).cloned().unwrap_or_else(missing)
    }
}

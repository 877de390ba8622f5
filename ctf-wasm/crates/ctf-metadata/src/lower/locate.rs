//! Following a path from the field being expanded to the earlier fields that it depends on.

use super::{Lowering, PathOrigin, Reference, work_of_name};
use crate::diagnostic::Outcome;
use crate::{Dialect, Kind, Location};
use ctf_core::FieldId;
use std::sync::Arc;

/// Why a path leads nowhere.
enum DeadEnd {
    Missing(Arc<str>),
    NotYetDecoded,
    InsideArray,
    NotAnInteger,
}

/// The state of one attempt to follow a path.
#[derive(Default)]
struct PathSearch {
    targets: Vec<FieldId>,
    may_be_absent: bool,
    steps: usize,
}

impl Lowering<'_> {
    pub(super) fn locate(&mut self, reference: &Reference) -> Outcome<Location> {
        let mut first_failure = None;
        for start in self.starts(reference.origin) {
            let mut search = PathSearch::default();
            let followed = self.follow(start, &reference.path, &mut search);
            self.spend(reference.at, search.steps)?;
            match followed {
                Ok(()) => {
                    return Ok(Location {
                        targets: search.targets,
                        may_be_absent: search.may_be_absent,
                    });
                }
                Err(failure) if matches!(first_failure, None | Some(DeadEnd::Missing(_))) => {
                    first_failure = Some(failure);
                }
                Err(_) => {}
            }
        }
        let problem = match first_failure {
            None => "starts outside of all that precedes this field".to_owned(),
            Some(DeadEnd::Missing(name)) => {
                format!("leads nowhere: no earlier field is named `{name}`")
            }
            Some(DeadEnd::NotYetDecoded) => "leads to the very field that depends on it".to_owned(),
            Some(DeadEnd::InsideArray) => "leads into an array, from outside of it".to_owned(),
            Some(DeadEnd::NotAnInteger) => "does not lead to an integer".to_owned(),
        };
        let path = reference.path.join(".");
        self.spend(reference.at, work_of_name(&path))?;
        Err(self.report.error(reference.at, format!("the path `{path}` {problem}")))
    }

    /// The fields to try a path from, in order.
    fn starts(&self, origin: PathOrigin) -> Vec<FieldId> {
        let enclosing = self
            .open
            .iter()
            .rev()
            .filter(|(_, class)| matches!(class.kind, Kind::Structure(_) | Kind::Union(_)));
        match origin {
            PathOrigin::Scope(scope) => self.roots[scope as usize].into_iter().collect(),
            PathOrigin::Structure(at) => {
                enclosing.filter(|(_, class)| class.at == at).map(|(id, _)| *id).take(1).collect()
            }
            PathOrigin::Enclosing => enclosing.map(|(id, _)| *id).collect(),
            PathOrigin::Ancestor(levels) => {
                enclosing.map(|(id, _)| *id).skip(levels).take(1).collect()
            }
            PathOrigin::Nearest => {
                let earlier = self.roots.iter().rev().flatten().skip(1);
                enclosing.map(|(id, _)| id).chain(earlier).copied().collect()
            }
        }
    }

    fn follow(
        &self,
        id: FieldId,
        path: &[Arc<str>],
        search: &mut PathSearch,
    ) -> Result<(), DeadEnd> {
        search.steps += 1 + path.first().map_or(0, |name| work_of_name(name));
        let named =
            |name: &Arc<str>| self.member(id, name).ok_or_else(|| DeadEnd::Missing(name.clone()));
        let by_name = |search: &mut PathSearch| match path {
            [name, rest @ ..] => self.follow(named(name)?, rest, search),
            [] => Err(DeadEnd::NotAnInteger),
        };
        if let Ok(depth) = self.open.binary_search_by_key(&id, |(open, _)| *open) {
            // Around the dependent field, the element or option that counts is the one it is in.
            let &(inner, _) = self.open.get(depth + 1).ok_or(DeadEnd::NotYetDecoded)?;
            return match (&self.open[depth].1.kind, path) {
                (Kind::Structure(_) | Kind::Union(_), _) => by_name(search),
                (Kind::Variant { .. }, [name, _, ..])
                    if named(name).is_ok_and(|option| option == inner) =>
                {
                    self.follow(inner, path, search).or_else(|_| by_name(search))
                }
                _ => self.follow(inner, path, search),
            };
        }
        match &self.metadata[id].kind {
            Kind::Integer(_) if path.is_empty() => {
                search.targets.push(id);
                Ok(())
            }
            Kind::Structure(_) | Kind::Union(_) => by_name(search),
            Kind::Array { .. } => Err(DeadEnd::InsideArray),
            Kind::Optional { present, .. } => {
                search.may_be_absent = true;
                self.follow(present.field, path, search)
            }
            Kind::Variant { options, .. } => {
                let (found, mut failure) = (search.targets.len(), None);
                for option in options {
                    failure = failure.or(self.follow(option.field, path, search).err());
                }
                let Some(failure) = failure else { return Ok(()) };
                search.may_be_absent = true;
                if let Dialect::Ctf2 | Dialect::Proposal = self.metadata.dialect {
                    return if search.targets.len() > found { Ok(()) } else { Err(failure) };
                }
                // TSDL may name one option instead.
                search.targets.truncate(found);
                by_name(search).map_err(|_| failure)
            }
            _ => Err(DeadEnd::NotAnInteger),
        }
    }
}

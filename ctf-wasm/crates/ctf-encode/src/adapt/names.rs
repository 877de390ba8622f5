//! Giving fields and clocks names that the target allows.

use super::changes::Lack;
use super::identifiers::{identifier, is_identifier, letters, new_identifier};
use super::{Adapter, Target};
use ctf_core::FieldId;
use ctf_metadata::tsdl::{name_of_role, role_of_name};
use ctf_metadata::{Field, Kind};
use foldhash::{HashMap, HashSet};
use std::sync::Arc;

const NAME: Lack = ("place for such a name", "renamed");

impl Adapter<'_> {
    pub(super) fn rename(&mut self) {
        for id in (0..self.source.fields.len() as u32).map(FieldId) {
            match &self.original[id].kind {
                Kind::Structure(members) | Kind::Union(members) => self.rename_all(members, true),
                Kind::Variant { options, .. } => {
                    let options: Vec<_> = options.iter().map(|option| option.field).collect();
                    self.rename_all(&options, false);
                }
                _ => {}
            }
        }
        if self.target == Target::Ctf1 {
            self.rename_clocks();
        }
    }

    /// TSDL drops one leading underscore.
    pub(super) fn spelling_of(&self, name: &str) -> Arc<str> {
        match self.target {
            Target::Ctf1 if name.starts_with('_') => format!("_{name}").into(),
            Target::Ctf1 => identifier(name).into(),
            Target::Ctf2 => name.into(),
        }
    }

    fn rename_all(&mut self, siblings: &[FieldId], are_members: bool) {
        let mut taken = HashSet::default();
        let wanted: HashSet<_> = siblings.iter().map(|&id| self.wanted_name(id)).collect();
        for (index, &id) in siblings.iter().enumerate() {
            let mut name = self.wanted_name(id);
            if name.is_empty() && self.target == Target::Ctf2 && !are_members {
                continue;
            }
            let is_twin = taken.contains(&name);
            if is_twin && self.name_of_role(id).is_some() {
                self.changes.obstruct(self.original, id, "two such fields side by side");
            }
            if is_twin || name.is_empty() {
                name = format!("{}_{index}", if is_twin { &name } else { "field" });
                while wanted.contains(&name) {
                    name.push('_');
                }
            }
            let Field { name: old, spelling, bookkeeping, .. } = &self.source[id];
            let is_escaped = spelling.strip_prefix('_') == Some(&name) && is_identifier(spelling);
            let spelling = match is_escaped && self.name_of_role(id).is_none() {
                true => spelling.clone(),
                false => self.spelling_of(&name),
            };
            if **old != name && are_members && !bookkeeping {
                self.change(id, NAME);
            }
            (self.source[id].name, self.source[id].spelling) = (name.as_str().into(), spelling);
            taken.insert(name);
        }
    }

    fn wanted_name(&self, id: FieldId) -> String {
        let field = &self.source[id];
        if self.target == Target::Ctf2 {
            return field.name.to_string();
        }
        let name = self.name_of_role(id).map_or_else(|| letters(&field.name), str::to_owned);
        let role = role_of_name(field.scope, &name);
        if role.is_some_and(|role| !field.roles.contains(&role)) { name + "_" } else { name }
    }

    /// The name that gives a field its role in TSDL, unless the one that it has will do.
    fn name_of_role(&self, id: FieldId) -> Option<&'static str> {
        let Field { name, scope, roles, bookkeeping, .. } = &self.source[id];
        let &role = roles.first().filter(|_| self.target == Target::Ctf1)?;
        name_of_role(*scope, role)
            .filter(|_| *bookkeeping || role_of_name(*scope, name) != Some(role))
    }

    fn rename_clocks(&mut self) {
        let (mut renamed, mut taken) = (HashMap::default(), HashSet::default());
        for clock in &mut self.source.clocks {
            let name = new_identifier(&clock.name, &mut taken);
            renamed.insert(std::mem::replace(&mut clock.name, name.clone()), Arc::from(name));
        }
        for field in &mut self.source.fields {
            field.clock = field.clock.take().and_then(|name| renamed.get(&*name).cloned());
        }
    }
}

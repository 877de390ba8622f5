//! The facts about objects, blocks of memory and faults.

use super::Fact;
use super::interpreter::EventInterpreter;
use crate::analyzer::Block;
use crate::names::{ObjectName, Symbol, tag};
use crate::rules::{LOWEST_ADDRESS, ObjectOperation, Template};
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

impl EventInterpreter<'_> {
    pub fn object(&mut self, key: &Template) -> Option<Symbol> {
        key.object(&mut self.scope, &mut self.names.symbols)
            .filter(|&object| object != Symbol::OTHERS)
    }

    /// The object that `key` stands for, in `process` if the event has one.
    pub fn labelled_object(
        &mut self,
        key: &Template,
        process: Option<&Template>,
    ) -> Option<Symbol> {
        let (mut object, process) = (self.object(key)?, self.integer(process));
        if let Some(process) = process {
            let key =
                [&[tag::PROCESS][..], &object.0.to_le_bytes(), &process.to_le_bytes()].concat();
            let symbols = &mut self.names.symbols;
            object = symbols.find(&key).unwrap_or_else(|| symbols.add(&key, Vec::new()));
        }
        if !self.names.objects.contains_key(&object) {
            let prefix = &self.plan.systems[self.scope.input.system as usize].prefix;
            let process = process.map(|id| format!(" of process {id}")).unwrap_or_default();
            let label = format!("{}{process}", self.number_label(key)?);
            let label = self.names.symbols.of_text(&format!("{prefix}{label}"));
            self.names.objects.insert(object, ObjectName { label, kind: None });
        }
        Some(object).filter(|&object| object != Symbol::OTHERS)
    }

    /// The text of a key, with an address in hexadecimal whatever its declared base.
    fn number_label(&mut self, key: &Template) -> Option<String> {
        let symbol = self.term(key)?.symbol;
        let text = self.names.symbols.own_text(symbol);
        Some(match text.parse::<i128>() {
            Ok(address @ LOWEST_ADDRESS..) => format!("{address:#x}"),
            _ => text,
        })
    }

    fn integer(&mut self, key: Option<&Template>) -> Option<i128> {
        key?.integer(&mut self.scope)
    }

    pub fn object_fact(&mut self, index: usize, operation: ObjectOperation) -> Option<Fact> {
        let rule = &self.plan.objects[index];
        let object = match &rule.id {
            Some(id) => self.labelled_object(id, rule.process.as_ref())?,
            None => Symbol::SCHEDULER,
        };
        // One event may tell of a timeout on any kind of object.
        if operation != ObjectOperation::Fail {
            let name = ObjectName { label: object, kind: None };
            self.names.objects.entry(object).or_insert(name).kind = Some(rule.kind);
        }
        let depth = self.integer(rule.depth.as_ref()).and_then(|depth| depth.try_into().ok());
        Some(Fact::Object { rule: index as u32, object, operation, depth })
    }

    pub fn block_fact(&mut self, index: usize, is_free: bool) -> Option<Fact> {
        let rule = &self.plan.heaps[index];
        let address = match &rule.addresses[usize::from(is_free)] {
            // A null pointer is no block.
            Some(key) => Some(self.integer(Some(key)).filter(|&address| address != 0)? as u64),
            None => None,
        };
        let count = self.integer(rule.count.as_ref()).unwrap_or(1);
        let size = self
            .integer(rule.size.as_ref())
            .and_then(|size| size.checked_mul(count)?.try_into().ok());
        let owner = (self.scope.input.system, index, self.integer(rule.process.as_ref()));
        let site = rule.site.as_ref().filter(|_| !is_free || address.is_none());
        // Blocks that have no address are told apart by their site alone, whoever frees them.
        let site = site
            .and_then(|key| self.number_label(key))
            .or(address.is_none().then(|| "the heap".into()));
        let site = site.map(|text| self.names.symbols.of_text(&text));
        let block = Block { heap: FixedState::default().hash_one(owner) as u32, address, size };
        Some(Fact::Block { block, is_free, site })
    }

    pub fn fault_fact(&mut self, index: usize) -> Fact {
        let rule = &self.plan.faults[index];
        let [address, detail] = [&rule.address, &rule.detail].map(|key| self.term(key.as_ref()?));
        Fact::Fault { address, detail }
    }
}

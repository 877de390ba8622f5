//! Choosing the slots that hold lengths, selectors and counters.

use crate::{Kind, Location, Metadata, Scope};
use ctf_core::FieldId;
use foldhash::HashMap;

/// Fields of the scopes that event classes share keep their slots. The rest are reused by each
/// stretch of instructions, so the number needed does not grow with the number of classes.
pub(super) struct SlotAllocator<'m> {
    metadata: &'m Metadata,
    /// The slot for some fields, and whether it is in `cleared`.
    by_targets: HashMap<&'m [FieldId], (u32, bool)>,
    /// The slots that each field's value goes to.
    written: HashMap<FieldId, Vec<u32>>,
    /// The slots that each variant or optional first sets to zero, as it may skip what sets them.
    cleared: HashMap<FieldId, Vec<u32>>,
    shared: u32,
    next: u32,
    most: u32,
}

impl<'m> SlotAllocator<'m> {
    pub fn new(metadata: &'m Metadata) -> Self {
        let (by_targets, written, cleared) = Default::default();
        let mut slots =
            Self { metadata, by_targets, written, cleared, shared: 0, next: 0, most: 0 };
        let locations = metadata.fields.iter().filter_map(|field| field.kind.dependency());
        for location in
            locations.filter(|found| metadata[found.targets[0]].scope <= Scope::CommonContext)
        {
            slots.assign(location);
        }
        slots.shared = slots.next;
        slots
    }

    pub fn start_stretch(&mut self, roots: &[Option<FieldId>]) {
        let metadata = self.metadata;
        self.next = self.shared;
        let fields = roots.iter().flat_map(|&root| metadata.subtree(root));
        for location in fields.filter_map(|id| metadata[id].kind.dependency()) {
            self.assign(location);
        }
    }

    /// The first of `count` slots that nothing else in this stretch uses.
    pub fn take(&mut self, count: u32) -> u32 {
        self.next += count;
        self.most = self.most.max(self.next);
        self.next - count
    }

    pub fn of(&self, location: &Location) -> u32 {
        self.by_targets[&location.targets[..]].0
    }

    pub fn written_by(&self, field: FieldId) -> &[u32] {
        self.written.get(&field).map_or(&[], Vec::as_slice)
    }

    pub fn cleared_by(&self, field: FieldId) -> &[u32] {
        self.cleared.get(&field).map_or(&[], Vec::as_slice)
    }

    pub fn most(&self) -> usize {
        self.most as usize
    }

    fn assign(&mut self, location: &'m Location) {
        let metadata = self.metadata;
        let known = self.by_targets.get(&location.targets[..]).copied();
        let (slot, is_cleared) = known.unwrap_or_else(|| {
            let slot = self.take(1);
            location
                .targets
                .iter()
                .for_each(|&target| self.written.entry(target).or_default().push(slot));
            (slot, false)
        });
        self.by_targets.insert(&location.targets, (slot, is_cleared || location.may_be_absent));
        for &target in location.targets.iter().filter(|_| location.may_be_absent && !is_cleared) {
            for outer in metadata.lineage(target).skip(1) {
                if matches!(metadata[outer].kind, Kind::Variant { .. } | Kind::Optional { .. }) {
                    let cleared = self.cleared.entry(outer).or_default();
                    cleared.extend(Some(slot).filter(|slot| cleared.last() != Some(slot)));
                }
            }
        }
    }
}

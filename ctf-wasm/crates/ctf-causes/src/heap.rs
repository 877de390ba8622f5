//! The blocks of memory that are allocated, and where each came from.

use ctf_core::limits;
use ctf_model::analyzer::{HeapUse, Time};
use ctf_model::names::Symbol;
use foldhash::HashMap;
use foldhash::quality::FixedState;
use std::hash::BuildHasher;

#[derive(Clone, Copy)]
pub(crate) struct LiveBlock {
    pub since: Time,
    /// A larger block counts as 4 GiB.
    pub size: u32,
    /// Its index in [`Heap::sites`].
    pub site: u32,
}

#[derive(Clone)]
pub(crate) struct Site {
    pub name: Symbol,
    pub heap: u32,
    /// Whether its blocks are from before the scheduler started.
    pub is_boot: bool,
    pub has_sizes: bool,
    pub allocated: u64,
    pub live: u64,
    /// The longest that one of its blocks has lived until it was freed.
    pub longest_life: Option<Time>,
}

/// All the heaps of the traced systems.
#[derive(Clone, Default)]
pub struct Heap {
    /// By a hash of the heap and the address.
    pub(crate) blocks: HashMap<u64, LiveBlock>,
    pub(crate) sites: Vec<Site>,
    site_indexes: HashMap<(u32, Symbol, bool), u32>,
    /// Those of its blocks.
    pub bytes: u64,
    /// By heap, the frees of blocks that it was not seen to allocate.
    pub(crate) strays: HashMap<u32, u64>,
    /// When a block first found no room here.
    pub full_since: Option<Time>,
}

impl Heap {
    /// The number of its blocks.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// Whether the size of each block is traced.
    pub fn has_sizes(&self) -> bool {
        self.sites.iter().all(|site| site.has_sizes)
    }

    /// Whether a block has been freed that was not seen to be allocated.
    pub fn has_strays(&self) -> bool {
        !self.strays.is_empty()
    }

    /// Takes an allocation or a free.
    pub fn take(&mut self, HeapUse { block, time, is_free, site, is_boot }: HeapUse) {
        let key = |place| FixedState::default().hash_one((block.heap, place));
        if let (true, Some(address)) = (is_free, block.address) {
            return self.free(key((None, address)), block.heap, time);
        }
        // Without addresses, each free is taken for that of the site's newest block.
        let is_boot = is_boot && block.address.is_some();
        let Some(index) = self.site(block.heap, site, is_boot) else { return self.overflow(time) };
        let live = self.sites[index as usize].live;
        if is_free {
            return self.free(key((Some(index), live.wrapping_sub(1))), block.heap, time);
        }
        let key = key(block.address.map_or((Some(index), live), |address| (None, address)));
        // Its free is missing, or its process has ended.
        self.remove(key);
        if self.blocks.len() == limits::LIVE_BLOCKS {
            return self.overflow(time);
        }
        let size = block.size.map_or(0, |size| size.try_into().unwrap_or(u32::MAX));
        self.blocks.insert(key, LiveBlock { since: time, size, site: index });
        let site = &mut self.sites[index as usize];
        (site.allocated, site.live) = (site.allocated + 1, site.live + 1);
        site.has_sizes &= block.size.is_some();
        self.bytes += u64::from(size);
    }

    fn overflow(&mut self, time: Time) {
        self.full_since.get_or_insert(time);
    }

    fn site(&mut self, heap: u32, name: Symbol, is_boot: bool) -> Option<u32> {
        if let Some(&known) = self.site_indexes.get(&(heap, name, is_boot)) {
            return Some(known);
        }
        let index = Some(self.sites.len()).filter(|&count| count < limits::CALL_SITES)? as u32;
        self.sites.push(Site {
            name,
            heap,
            is_boot,
            has_sizes: true,
            allocated: 0,
            live: 0,
            longest_life: None,
        });
        Some(*self.site_indexes.entry((heap, name, is_boot)).or_insert(index))
    }

    fn free(&mut self, key: u64, heap: u32, time: Time) {
        match self.remove(key) {
            Some(block) => {
                let longest = &mut self.sites[block.site as usize].longest_life;
                *longest = Some(time - block.since).max(*longest);
            }
            None if self.full_since.is_none() && self.strays.len() < limits::CALL_SITES => {
                *self.strays.entry(heap).or_default() += 1
            }
            None => {}
        }
    }

    fn remove(&mut self, key: u64) -> Option<LiveBlock> {
        let block = self.blocks.remove(&key)?;
        self.sites[block.site as usize].live -= 1;
        self.bytes -= u64::from(block.size);
        Some(block)
    }
}

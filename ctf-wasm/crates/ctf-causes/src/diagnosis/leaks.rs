//! Call sites whose live blocks keep growing.

use super::FindingKind;
use super::verdict::Verdict;
use crate::account::{Wording, length_text};
use crate::heap::{Heap, LiveBlock, Site};
use ctf_capture::counted;
use ctf_model::analyzer::Time;
use ctf_model::names::grown;

/// Blocks that are lost on fewer occasions show no trend. It takes twice as many if their site has
/// freed fewer than it has kept, as a cache does until it is full.
const FEWEST_OCCASIONS: usize = 8;
/// The most gaps whose times are kept. After more, no block counts as leaked.
const MOST_GAPS: usize = 4096;

#[derive(Default)]
pub(super) struct Leaks {
    pub heap: Heap,
    /// When each gap begins, and when it ends.
    gaps: Vec<Time>,
}

impl Leaks {
    pub fn note_gap(&mut self, time: Time) {
        if self.gaps.len() < MOST_GAPS {
            self.gaps.push(self.gaps.last().map_or(time, |&last| last.max(time)));
        }
    }

    /// Whether a block was seen to live for longer than any of its site that was freed.
    fn has_outlived(&self, block: &LiveBlock, site: &Site, end: Time) -> bool {
        let next = self.gaps.partition_point(|&gap| gap < block.since);
        let seen_until = match self.gaps.get(next) {
            _ if next % 2 == 1 || next == MOST_GAPS => block.since,
            gap => gap.map_or(end, |&gap| gap.min(end)),
        };
        let margin = if seen_until < end { 2 } else { 1 };
        seen_until - block.since > site.longest_life.map_or(-1, |life| life.saturating_mul(margin))
    }

    /// `end` is the last time of the traces.
    pub fn verdicts(&self, end: Time, wording: &Wording<'_>) -> Vec<Verdict> {
        let (heap, mut survivors) = (&self.heap, Vec::<Vec<LiveBlock>>::new());
        let end = heap.full_since.unwrap_or(end);
        for block in heap.blocks.values() {
            let site = &heap.sites[block.site as usize];
            if !site.is_boot && block.since <= end && self.has_outlived(block, site, end) {
                grown(&mut survivors, block.site as usize).push(*block);
            }
        }
        let verdict = |(index, (site, mut blocks)): (usize, (&Site, Vec<LiveBlock>))| {
            blocks.sort_unstable_by_key(|block| block.since);
            let blocks = steady_growth(&blocks, site, end)?;
            // They may only take the place of blocks from before the trace.
            let strays = heap.strays.get(&site.heap).copied().unwrap_or(0);
            (blocks.len() as u64 > 2 * strays).then(|| Verdict {
                identity: (index as u32, 0),
                ..self.verdict(site, blocks, end, wording)
            })
        };
        heap.sites.iter().zip(survivors).enumerate().filter_map(verdict).collect()
    }

    fn verdict(
        &self,
        site: &Site,
        blocks: &[LiveBlock],
        end: Time,
        wording: &Wording<'_>,
    ) -> Verdict {
        let (name, first, count) =
            (wording.names.symbols.text(site.name), blocks[0].since, blocks.len() as u64);
        let bytes =
            site.has_sizes.then(|| blocks.iter().map(|block| u64::from(block.size)).sum::<u64>());
        let size = bytes.map(|bytes| format!(" ({})", counted(bytes, "byte"))).unwrap_or_default();
        let text = format!(
            "{count} blocks{size} from {name} were never freed, and their number keeps growing: one more every {}",
            length_text((end - first) / count as Time)
        );
        let mut verdict = Verdict::new(FindingKind::Leak, text, (first, end), wording);
        let finding = &mut verdict.finding;
        finding.evidence.push(match site.longest_life {
            Some(life) => {
                format!(
                    "Of its {} blocks, {} were freed, each within {}",
                    site.allocated,
                    site.allocated - site.live,
                    length_text(life)
                )
            }
            None => format!("None of its {} blocks was freed", site.allocated),
        });
        finding.doubts.extend(
            (!self.gaps.is_empty())
                .then(|| "The trace has gaps, in which a late free may be lost".into()),
        );
        (finding.count, finding.site, finding.bytes) = (count, Some(name), bytes);
        // A trigger is to fire once, and not for each block.
        Verdict { latest: (Time::MIN, end), gravity: bytes.unwrap_or(count) as f64, ..verdict }
    }
}

/// The last of `blocks`, if they come steadily over a quarter of the trace or more, until its end.
/// A burst, and a pause as long as all that follows it, are the setting up of something.
fn steady_growth<'a>(
    mut blocks: &'a [LiveBlock],
    site: &Site,
    end: Time,
) -> Option<&'a [LiveBlock]> {
    let until = end - site.longest_life.unwrap_or(0);
    let fewest =
        if site.allocated < 2 * site.live { 2 * FEWEST_OCCASIONS } else { FEWEST_OCCASIONS };
    loop {
        let (first, last) = (blocks.first()?.since, blocks.last()?.since);
        let (count, length) = (blocks.len(), until.max(last) - first);
        (count >= fewest && length >= end / 4 && until - last <= length / 4).then_some(())?;
        let (pause, after) =
            (1..count).map(|at| (blocks[at].since - blocks[at - 1].since, at)).max()?;
        if pause > length / 2 {
            blocks = &blocks[after..];
            continue;
        }
        // A pool that fills up does so ever more slowly.
        let late = count - blocks.partition_point(|block| block.since < first + length / 2);
        let occasions = blocks
            .chunk_by(|a, b| {
                (a.since - first) / (length / 256 + 1) == (b.since - first) / (length / 256 + 1)
            })
            .count();
        let goes_on = until - last <= 2 * pause;
        return (goes_on && occasions >= fewest && late * 5 >= count).then_some(blocks);
    }
}

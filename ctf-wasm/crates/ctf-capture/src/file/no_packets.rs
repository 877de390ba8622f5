//! Scanning a stream that has no packets, and so no next packet to resume at.

use super::batch::Batch;
use super::buffers::Buffers;
use super::open_packet::{OpenPacket, ScanProgress};
use super::seam_cursor::SeamCursor;
use crate::Schema;
use crate::resync::{Decision, ResyncContext, hold_back_last};
use crate::source::Need;
use ctf_core::{Halt, Stop};

/// Scanning beyond a seam is wasted, so its distance is taken to hold events of this size.
const GUESSED_EVENT_BYTES: u64 = 16;

impl OpenPacket {
    /// An event is only passed on once the next has been seen, since it may turn out to be torn.
    pub(super) fn advance_unsized(
        &mut self,
        schema: &Schema,
        buffers: &mut Buffers,
        batch: &mut Batch,
        seams: &mut SeamCursor,
    ) -> Result<ScanProgress, Need> {
        let Some(resync) = &mut self.resync else { return Ok(ScanProgress::More) };
        let context = ResyncContext {
            schema,
            offset: self.extent.offset,
            events: self.events,
            slots: &mut self.slots,
        };
        let trusted = match resync
            .decide(context, &mut self.cursor, buffers)
            .map_err(|need| buffers.ask_probe(need))?
        {
            Decision::Report(offset, kind) => return Ok(ScanProgress::Notice(offset, kind)),
            Decision::Trust(count) => Some(count),
            Decision::Scan => None,
        };
        let (before, first, seam) = (self.cursor, batch.count, seams.next_offset());
        let distance = seam.map_or(u64::MAX, |seam| seam.saturating_sub(self.offset()));
        let most = usize::try_from(distance / GUESSED_EVENT_BYTES + 2).unwrap_or(usize::MAX);
        let stop = self.scan(schema, buffers, batch, trusted.unwrap_or(usize::MAX).min(most));
        let count = std::mem::replace(&mut batch.count, first) - first;
        let (mut records, room) = (&batch.free()[..count], first + count);
        if trusted.is_none() && stop != Stop::End {
            records = &records[..hold_back_last(&mut self.cursor, before.clock, records)];
        }
        let is_before = |seam: u64| {
            records.partition_point(|its| self.extent.offset + its.position.floor_bytes() < seam)
        };
        let at_seam = seam.map(is_before).and_then(|index| Some((index, *records.get(index)?)));
        if let Some((index, _)) = at_seam {
            records =
                &records[..hold_back_last(&mut self.cursor, before.clock, &records[..=index])];
        }
        let kept = records.len();
        let Some(resync) = &mut self.resync else { return Ok(ScanProgress::More) };
        if resync.shift != 0 {
            for record in &mut batch.free()[..kept] {
                record.cycles.0 = record.cycles.0.wrapping_add(resync.shift);
            }
        }
        let is_full = batch.free().len() == room - first;
        (batch.count, self.events) = (first + kept, self.events - (count - kept) as u64);
        resync.passed(kept);
        if let Some((_, event)) = at_seam {
            let (time, notice) = seams.pass();
            self.time_before_seam = self.cursor.clock.0.wrapping_add(resync.shift);
            resync.shift = time.map_or(resync.shift, |time| time.wrapping_sub(event.cycles.0));
            return Ok(
                notice.map_or(ScanProgress::More, |kind| ScanProgress::Seam(self.offset(), kind))
            );
        }
        Ok(match stop {
            Stop::End if trusted.is_none() => ScanProgress::Finished,
            _ if trusted == Some(count) => ScanProgress::More,
            Stop::BatchFull if is_full => ScanProgress::BatchFull,
            Stop::BatchFull => ScanProgress::More,
            Stop::Halt(Halt::NeedMore(end)) => return Err(self.ask_up_to(end, buffers)),
            _ => {
                resync.doubt();
                ScanProgress::More
            }
        })
    }
}

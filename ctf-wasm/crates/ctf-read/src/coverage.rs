//! The time that all the streams of a trace cover.

use crate::{Index, Job, Nanos, Origin, PacketSampler, Port, Task, origin, seek_byte};
use ctf_metadata::{Metadata, Setting};
use std::collections::BTreeMap;
use std::ops::Range;

/// For each trace, the first and the last time that all its streams cover.
type CommonTimes = Vec<Option<(Nanos, Nanos)>>;

/// The job of finding, for each trace, when the last of its streams begins and when the first ends.
/// The folders of one session count as one trace. It fails with the index of a stream whose packets
/// do not have both times.
pub fn intersect_streams(index: &Index) -> Task<Result<CommonTimes, usize>> {
    let index = index.clone();
    Task::new(|port| async move {
        let (set, mut ranges) = (index.traces(), BTreeMap::<Origin, (Nanos, Nanos)>::new());
        for track in &set.tracks {
            if track.clone().all(|stream| set.stream_size(stream) == 0) {
                continue;
            }
            let (begin, end) = covered(&port, &index, track.clone()).await.ok_or(track.start)?;
            let common =
                ranges.entry(origin(set, set.streams[track.start].trace)).or_insert((begin, end));
            *common = (common.0.max(begin), common.1.min(end));
        }
        Ok((0..set.traces.len()).map(|trace| ranges.get(&origin(set, trace)).copied()).collect())
    })
}

async fn covered(port: &Port, index: &Index, track: Range<usize>) -> Option<(Nanos, Nanos)> {
    let set = index.traces();
    let mut sampler = PacketSampler::new(port, set, track.clone());
    let first = sampler.first_packet().await?;
    let last = sampler.last_packet(first).await;
    let (begin, opened) = (first.opened?, last.opened?);
    let is_closed = last.end_stamp? != 0 && last.closed.is_some_and(|closed| closed >= opened);
    if is_closed && !may_close_early(set.stream_schema(track.start).metadata()) {
        return Some((begin, last.closed?));
    }
    let mut seek = seek_byte(index, sampler.position(last.offset).stream, u64::MAX);
    let last_event = port.run(|host| seek.step(host)).await;
    Some((begin, last_event.map_or(opened, |mark| mark.reached.max(opened))))
}

/// These releases of LTTng can write an event after its packet's end, so Babeltrace goes by the event.
fn may_close_early(metadata: &Metadata) -> bool {
    let number = |name| metadata.setting(name).and_then(|its| its.to_string().parse::<u64>().ok());
    let Some((Setting::Text(tracer), major)) =
        metadata.setting("tracer_name").zip(number("tracer_major"))
    else {
        return false;
    };
    let [minor, patch] =
        ["tracer_minor", "tracer_patchlevel"].map(|name| number(name).unwrap_or(0));
    match (&**tracer, (major, minor)) {
        ("lttng-modules", (2, 10)) => patch < 10,
        ("lttng-modules", (2, 9)) => patch < 13,
        ("lttng-modules" | "lttng-ust", release) => release < (2, 11),
        _ => false,
    }
}

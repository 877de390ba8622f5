//! Applying a filter to batches of events.

use super::Filter;
use super::number::Number;
use super::plan::{Leaf, Plan, Verdict};
use super::screen::Screen;
use super::source::{Origin, Source};
use super::tokens::Operator;
use super::value::{Feeder, Value};
use super::watch::Findings;
use crate::{Event, Events};
use std::sync::Arc;

/// Scratch space for applying a [`Filter`]. One serves all the streams of a reader.
#[derive(Debug, Default)]
pub struct Sieve {
    /// What `packets` were found with.
    plan: Option<Arc<Plan>>,
    /// For each stream, the offset of its last packet and what that packet's context passed.
    packets: Vec<(Option<u64>, Findings)>,
    body: Findings,
    screen: Screen,
    is_clear: Vec<bool>,
    buffers: [String; 2],
}

impl Sieve {
    /// Replaces `kept` with the indexes of those of `events` that match, in ascending order. They
    /// are of the stream with this index, in the set that `filter` was made for.
    pub fn sift(
        &mut self,
        filter: &Filter,
        stream: usize,
        events: &Events<'_>,
        kept: &mut Vec<u32>,
    ) {
        let (plan, records) = (&filter.plan, events.records());
        if !self.plan.as_ref().is_some_and(|last| Arc::ptr_eq(last, plan)) {
            self.plan = Some(plan.clone());
            self.packets.clear();
            self.packets.resize_with(plan.origins.len(), Default::default);
        }
        let origin = &plan.origins[stream];
        let trace = &plan.traces[origin.trace];
        let mut is_clear = std::mem::take(&mut self.is_clear);
        self.screen.run(trace, origin, events, &mut is_clear);
        kept.clear();
        kept.resize(records.len(), 0);
        let mut count = 0;
        for (index, (record, &is_clear)) in records.iter().zip(&is_clear).enumerate() {
            let mut verdict = trace.verdicts[record.class as usize][usize::from(is_clear)];
            if verdict == Verdict::Depends {
                verdict = self.judge(plan, stream, &events.get(index), is_clear);
            }
            kept[count] = index as u32;
            count += usize::from(verdict == Verdict::Always);
        }
        kept.truncate(count);
        self.is_clear = is_clear;
    }

    /// Visits the event and its packet only if the answer needs them.
    #[inline(never)]
    fn judge(&mut self, plan: &Plan, stream: usize, event: &Event<'_>, is_clear: bool) -> Verdict {
        let Self { packets, body, buffers: [buffer, spare], .. } = self;
        let (origin, metadata) = (&plan.origins[stream], event.metadata());
        let (trace, (offset, packet)) = (&plan.traces[origin.trace], &mut packets[stream]);
        let mut is_visited = false;
        let mut holds = |leaf: &Leaf| match leaf {
            Leaf::Body(_) if is_clear => false,
            Leaf::Body(slot) => {
                if !std::mem::replace(&mut is_visited, true) {
                    let sink = body.start(plan.slots, &trace.watches, spare);
                    event.visit(&mut (), &mut Feeder { metadata, buffer, sink });
                }
                body.passed(*slot)
            }
            Leaf::Packet(slot) => {
                if offset.replace(event.packet_offset()) != Some(event.packet_offset()) {
                    let sink = packet.start(plan.slots, &trace.watches, spare);
                    event.visit_packet(&mut (), &mut Feeder { metadata, buffer, sink });
                }
                packet.passed(*slot)
            }
            Leaf::Stream(check) => check.passes(Value::Text(&origin.file_name), spare),
            Leaf::Clock(own, check) => {
                let mut passes = false;
                Source::Own(*own)
                    .read(origin, event, buffer, &mut |value| passes = check.passes(value, spare));
                passes
            }
            Leaf::Pair(pair) => compare(pair, origin, event, buffer, spare),
        };
        trace.nodes[event.class_index()].judge(&mut |leaf| holds(leaf).into())
    }
}

/// Keeps the one value of the first field, and sets each value of the second against it.
fn compare(
    (first, operator, second): &(Source, Operator, Source),
    origin: &Origin,
    event: &Event<'_>,
    buffer: &mut String,
    text: &mut String,
) -> bool {
    let (mut number, mut is_text) = (None::<Number>, false);
    first.read(origin, event, buffer, &mut |value| match value {
        Value::Number(value) => number = Some(value.clone()),
        Value::Text(value) => {
            value.clone_into(text);
            is_text = true;
        }
    });
    let Some(kept) = number.as_ref().map(Value::Number).or(is_text.then_some(Value::Text(text)))
    else {
        return false;
    };
    let mut holds = false;
    second.read(origin, event, buffer, &mut |value| {
        holds |= kept.compare(value).is_some_and(|order| operator.holds(order));
    });
    holds
}

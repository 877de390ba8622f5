//! Applying a filter to batches of events.

use super::Filter;
use super::field_checks::CheckResults;
use super::number::Number;
use super::plan::{ClassForecast, FilterPlan, Leaf, TracePlan, Verdict};
use super::prefilter::ColumnPrefilter;
use super::source::{StreamOrigin, ValueSource};
use super::tokens::Operator;
use super::value::{Feeder, FilterValue};
use crate::{Event, Events};
use ctf_core::Record;
use std::mem::replace;
use std::sync::Arc;

/// Scratch space for applying a [`Filter`]. One serves all the streams of a reader.
#[derive(Debug, Default)]
pub struct FilterScratch {
    /// The plan for which `packets` is valid.
    plan: Option<Arc<FilterPlan>>,
    /// For each stream, the offset of its last packet and what that packet's context passed.
    packets: Vec<(Option<u64>, CheckResults)>,
    forecasts: ClassForecasts,
    prefilter: ColumnPrefilter,
    is_clear: Vec<bool>,
    matcher: EventMatcher,
}

impl FilterScratch {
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
        self.adopt(plan);
        kept.clear();
        if !plan.traces[plan.origins[stream].trace].asks_packet {
            return self.sift_run(plan, stream, events, 0, kept);
        }
        let mut first = 0;
        for run in records.chunk_by(|a, b| a.tag == b.tag) {
            let run = events.with_records(run);
            self.enter_packet(plan, stream, &run.get(0));
            self.sift_run(plan, stream, &run, first, kept);
            first += run.records().len() as u32;
        }
    }

    /// Whether one event matches. For a batch, [`FilterScratch::sift`] is several times as fast.
    pub fn admits(&mut self, filter: &Filter, stream: usize, event: &Event<'_>) -> bool {
        let (plan, origin) = (&filter.plan, &filter.plan.origins[stream]);
        let trace = &plan.traces[origin.trace];
        self.adopt(plan);
        if trace.asks_packet {
            self.enter_packet(plan, stream, event);
        }
        let site = EventSite { slots: plan.slots, trace, origin, packet: &self.packets[stream].1 };
        self.matcher.event(&site, event, false) == Verdict::Always
    }

    fn adopt(&mut self, plan: &Arc<FilterPlan>) {
        if !self.plan.as_ref().is_some_and(|last| Arc::ptr_eq(last, plan)) {
            self.plan = Some(plan.clone());
            self.packets.clear();
            self.packets.resize_with(plan.origins.len(), Default::default);
        }
    }

    fn enter_packet(&mut self, plan: &FilterPlan, stream: usize, event: &Event<'_>) {
        let ((offset, packet), [buffer, spare]) =
            (&mut self.packets[stream], &mut self.matcher.buffers);
        if offset.replace(event.packet_offset()) != Some(event.packet_offset()) {
            let sink = packet.start(
                plan.slots,
                &plan.traces[plan.origins[stream].trace].field_checks,
                spare,
            );
            event.visit_packet(&mut (), &mut Feeder { metadata: event.metadata(), buffer, sink });
        }
    }

    /// Sifts events whose packets give the same results. Their indexes start at `first`.
    fn sift_run(
        &mut self,
        plan: &FilterPlan,
        stream: usize,
        events: &Events<'_>,
        first: u32,
        kept: &mut Vec<u32>,
    ) {
        let (origin, records) = (&plan.origins[stream], events.records());
        let (trace, packet) = (&plan.traces[origin.trace], &self.packets[stream].1);
        let site = EventSite { slots: plan.slots, trace, origin, packet };
        let forecasts = self.forecasts.of(&site, records);
        self.prefilter.run(trace, forecasts, events, &mut self.is_clear);
        if trace.needs_pass && self.is_clear.iter().fold(true, |all, &is_clear| all & is_clear) {
            return;
        }
        let mut count = kept.len();
        kept.resize(count + records.len(), 0);
        for (index, (record, &is_clear)) in records.iter().zip(&self.is_clear).enumerate() {
            let forecast = forecasts[record.class as usize];
            let mut verdict = if is_clear { forecast.clear } else { forecast.any };
            if verdict == Verdict::Depends {
                verdict = self.matcher.event(&site, &events.get(index), is_clear);
            }
            kept[count] = first + index as u32;
            count += usize::from(verdict == Verdict::Always);
        }
        kept.truncate(count);
    }
}

/// The trace, stream and packet of the events being sifted.
struct EventSite<'a> {
    slots: u32,
    trace: &'a TracePlan,
    origin: &'a StreamOrigin,
    packet: &'a CheckResults,
}

impl EventSite<'_> {
    fn decides(&self, leaf: &Leaf) -> Verdict {
        match leaf {
            Leaf::Packet(slot) => self.packet.passed(*slot).into(),
            _ => leaf.in_stream(self.origin),
        }
    }
}

/// The forecasts of classes at one [`EventSite`]. Only those of classes that occur are worked out.
#[derive(Debug, Default)]
struct ClassForecasts {
    by_class: Vec<ClassForecast>,
    /// For each class, the run that its forecast is for.
    runs: Vec<u64>,
    run: u64,
}

impl ClassForecasts {
    fn of<'a>(&'a mut self, site: &EventSite<'a>, records: &[Record]) -> &'a [ClassForecast] {
        let trace = site.trace;
        if !trace.asks_packet && !trace.asks_stream {
            return &trace.forecasts;
        }
        self.by_class.extend(trace.forecasts.iter().skip(self.by_class.len()));
        self.runs.resize(self.by_class.len(), 0);
        self.run += 1;
        for class in records.iter().map(|record| record.class as usize) {
            if replace(&mut self.runs[class], self.run) != self.run {
                self.by_class[class] = trace.nodes[class].forecast(|leaf| site.decides(leaf));
            }
        }
        &self.by_class
    }
}

/// Decides events one by one.
#[derive(Debug, Default)]
struct EventMatcher {
    body: CheckResults,
    buffers: [String; 2],
}

impl EventMatcher {
    /// Visits the event only if the answer needs it.
    #[inline(never)]
    fn event(&mut self, site: &EventSite<'_>, event: &Event<'_>, is_clear: bool) -> Verdict {
        let Self { body, buffers: [buffer, spare] } = self;
        let (&EventSite { slots, trace, origin, .. }, mut is_visited) = (site, false);
        trace.nodes[event.class_index()].evaluate(&mut |leaf| match leaf {
            Leaf::Body(_) if is_clear => Verdict::Never,
            Leaf::Body(slot) => {
                if !replace(&mut is_visited, true) {
                    let sink = body.start(slots, &trace.field_checks, spare);
                    event.visit(&mut (), &mut Feeder { metadata: event.metadata(), buffer, sink });
                }
                body.passed(*slot).into()
            }
            Leaf::Packet(_) | Leaf::Stream(_) => site.decides(leaf),
            Leaf::Clock(built_in, check) => {
                let mut passes = false;
                let mut take = |value: FilterValue<'_>| passes = check.passes(value, spare);
                ValueSource::BuiltIn(*built_in).read(origin, event, buffer, &mut take);
                passes.into()
            }
            Leaf::Thread(names, passes) => {
                (names.thread_of(origin.index, event).and_then(|at| passes.get(at)) == Some(&true))
                    .into()
            }
            Leaf::Pair(pair) => compare(pair, origin, event, buffer, spare).into(),
        })
    }
}

/// Keeps the one value of the first field, and sets each value of the second against it.
fn compare(
    (first, operator, second): &(ValueSource, Operator, ValueSource),
    origin: &StreamOrigin,
    event: &Event<'_>,
    buffer: &mut String,
    text: &mut String,
) -> bool {
    let (mut number, mut is_text) = (None::<Number>, false);
    first.read(origin, event, buffer, &mut |value| match value {
        FilterValue::Number(value) => number = Some(value.clone()),
        FilterValue::Text(value) => {
            value.clone_into(text);
            is_text = true;
        }
    });
    let Some(kept) =
        number.as_ref().map(FilterValue::Number).or(is_text.then_some(FilterValue::Text(text)))
    else {
        return false;
    };
    let mut holds = false;
    second.read(origin, event, buffer, &mut |value| {
        holds |= kept.compare(value).is_some_and(|order| operator.holds(order));
    });
    holds
}

//! Each kind of fragment.

use super::ProposalReader;
use super::tags::{Tag, main_clock};
use super::values::{BYTE_ORDERS, finish, integer, standard, unsigned, uuid};
use crate::diagnostic::Outcome;
use crate::json::{JsonNode, JsonObject, Repeats};
use crate::lower::{checked_frequency, checked_offset};
use crate::{ClockClass, EventClass, Setting, StreamClass};

#[derive(Clone, Copy)]
enum Fragment {
    Alias,
    Trace,
    Clock,
    Stream,
    Event,
}

const FRAGMENTS: [(&str, Fragment); 5] = [
    ("field-type-alias", Fragment::Alias),
    ("trace-class", Fragment::Trace),
    ("data-stream-clock-class", Fragment::Clock),
    ("data-stream-class", Fragment::Stream),
    ("event-record-class", Fragment::Event),
];

impl ProposalReader<'_> {
    /// Fails if no stream can be read.
    pub(super) fn fragments(&mut self, fragments: &[JsonNode<'_>]) -> Outcome<()> {
        let (mut trace_tags, mut trace_clock) = (Ok(Vec::new()), None);
        let mut repeats = Repeats::default();
        for node in fragments {
            let report = &mut *self.lowering.report;
            if repeats.includes(node, report) {
                continue;
            }
            let Ok(mut object) = node.object(report) else { continue };
            let name = object.required("fragment", report);
            let read = name.and_then(|name| name.one_of(&FRAGMENTS, report)).and_then(|fragment| {
                match fragment {
                    Fragment::Trace => {
                        trace_tags = self.trace(node, object);
                        trace_clock = trace_tags.as_deref().ok().and_then(main_clock);
                        trace_tags.as_ref().map(drop).map_err(|reported| *reported)
                    }
                    Fragment::Alias => self.alias(object),
                    Fragment::Clock => self.clock(object),
                    Fragment::Stream => self.stream(object, trace_clock),
                    Fragment::Event => self.event(object),
                }
            });
            // The other classes serve without one that has an error.
            read.ok();
        }
        if !self.has_trace_class {
            self.lowering.report.violation(None, "the metadata has no trace class");
        }
        // A time in the packet header can only serve a clock that times every stream.
        let mut clocks = self.lowering.metadata.streams.iter().map(|stream| stream.clock);
        let clock =
            clocks.next().flatten().filter(|&first| clocks.all(|other| other == Some(first)));
        self.apply(&trace_tags?, &[self.lowering.metadata.packet_header], clock);
        Ok(())
    }

    fn alias(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let class =
            object.required("field-type", self.lowering.report).and_then(|node| self.class(node));
        let (report, at) = (&mut *self.lowering.report, object.at);
        let name = object.required("name", report).and_then(|name| name.string(report));
        finish(object, report);
        self.aliases.add(name?, class, at, report);
        Ok(())
    }

    fn trace(&mut self, node: &JsonNode<'_>, mut object: JsonObject<'_, '_>) -> Outcome<Vec<Tag>> {
        let (header, tags) =
            (self.root(&mut object, "packet-header-field-type"), self.tags(&mut object));
        let (metadata, report) = (&mut self.lowering.metadata, &mut *self.lowering.report);
        if std::mem::replace(&mut self.has_trace_class, true) {
            return Err(report.error(object.at, "there is a second trace class"));
        }
        if !metadata.streams.is_empty() {
            report.violation(object.at, "the trace class must precede the data stream classes");
        }
        let order =
            object.optional("default-byte-order", |node| node.one_of(&BYTE_ORDERS[..2], report));
        metadata.uuid = object.descriptive("uuid", report, uuid);
        metadata.annotations = finish(object, report);
        let environment =
            standard(node, "env").and_then(|env| report.forgiving(|report| env.object(report)));
        for (name, value) in environment.map_or(Vec::new(), |object| object.entries(report)) {
            let text = value.as_str().map(|text| Setting::Text(text.into()));
            let setting = text.or_else(|| {
                report.forgiving(|report| integer(value, report)).map(Setting::Integer)
            });
            metadata.environment.extend(setting.map(|setting| (name.to_owned(), setting)));
        }
        metadata.native_order = order?.flatten();
        self.lowering.packet_header(header?).and(tags)
    }

    fn clock(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let (report, at) = (&mut *self.lowering.report, object.at);
        let name = object.required("name", report).and_then(|name| name.string(report));
        let frequency = (object.required("freq", report))
            .and_then(|node| checked_frequency(integer(node, report)?, node.at(), report));
        let [seconds, cycles] = ["offset-seconds", "offset-cycles"].map(|key| {
            let read =
                |node: &JsonNode<'_>| checked_offset(integer(node, report)?, node.at(), report);
            object.optional(key, read).map(Option::unwrap_or_default)
        });
        let is_absolute =
            object.descriptive("is-absolute", report, JsonNode::boolean) == Some(true);
        let described = ClockClass {
            uid: object.descriptive("uuid", report, uuid).map(|uuid| uuid.to_string()),
            precision: object.descriptive("error-cycles", report, unsigned).unwrap_or(0),
            origin: is_absolute.then(|| ClockClass::UNIX_EPOCH.into()),
            annotations: finish(object, report),
            ..ClockClass::named(name?)
        };
        if self.clocks.contains_key(name?) {
            return Err(report.error(at, format!("a second clock class is named `{}`", name?)));
        }
        let known = &mut self.lowering.metadata.clocks;
        let index = frequency.and_then(|frequency| {
            known.push(ClockClass {
                frequency,
                offset_seconds: seconds?,
                offset_cycles: cycles?,
                ..described
            });
            Ok(known.len() - 1)
        });
        self.clocks.insert(name?.to_owned(), index);
        Ok(())
    }

    fn stream(
        &mut self,
        mut object: JsonObject<'_, '_>,
        trace_clock: Option<usize>,
    ) -> Outcome<()> {
        let [context, header, common] = [
            "packet-context-field-type",
            "event-record-header-field-type",
            "event-record-context-field-type",
        ]
        .map(|key| self.root(&mut object, key));
        let tags = self.tags(&mut object);
        let (report, at) = (&mut *self.lowering.report, object.at);
        let id = object.optional("id", |node| unsigned(node, report));
        let annotations = finish(object, report);
        let roots = tags
            .as_ref()
            .map_err(|reported| *reported)
            .and_then(|_| Ok([context?, header?, common?]));
        let (index, tags) = (self.lowering.stream(at, id?.unwrap_or(0), roots)?, tags?);
        let class = &mut self.lowering.metadata.streams[index];
        (class.clock, class.annotations) = (main_clock(&tags).or(trace_clock), annotations);
        let StreamClass { packet_context, event_header, common_context, clock, .. } = *class;
        self.apply(&tags, &[packet_context, event_header, common_context], clock);
        Ok(())
    }

    fn event(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let [context, payload] =
            ["context-field-type", "payload-field-type"].map(|key| self.root(&mut object, key));
        let tags = self.tags(&mut object);
        let (report, at) = (&mut *self.lowering.report, object.at);
        let [id, stream] = ["id", "parent-data-stream-class-id"].map(|key| {
            object.optional(key, |node| unsigned(node, report)).map(Option::unwrap_or_default)
        });
        let (annotations, tags) = (finish(object, report), tags?);
        let class = EventClass {
            id: id?,
            name: annotations.name.clone(),
            annotations,
            ..EventClass::default()
        };
        let index = self.lowering.metadata.events.len();
        self.lowering.event(at, stream?, class, [context?, payload?]);
        let metadata = &mut self.lowering.metadata;
        if let Some(&EventClass { stream, specific_context, payload, .. }) =
            metadata.events.get(index)
        {
            let clock = metadata.streams[stream].clock.or(main_clock(&tags));
            metadata.streams[stream].clock = clock;
            self.apply(&tags, &[specific_context, payload], clock);
        }
        Ok(())
    }
}

//! Each kind of fragment, and their order.

use super::properties::{finish, id, identity};
use super::{Ctf2Reader, clocks, lttng, roles};
use crate::diagnostic::{Outcome, Report};
use crate::json::{JsonNode, JsonObject, Repeats, each};
use crate::{Annotations, ClockClass, EventClass, Setting, Uuid};
use ctf_core::Role;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fragment {
    Preamble,
    Alias,
    Trace,
    Clock,
    Stream,
    Event,
}

const FRAGMENTS: [(&str, Fragment); 6] = [
    ("preamble", Fragment::Preamble),
    ("field-class-alias", Fragment::Alias),
    ("trace-class", Fragment::Trace),
    ("clock-class", Fragment::Clock),
    ("data-stream-class", Fragment::Stream),
    ("event-record-class", Fragment::Event),
];

impl Ctf2Reader<'_> {
    /// Fails if no stream can be read.
    pub(super) fn fragments(&mut self, fragments: &[Outcome<JsonNode<'_>>]) -> Outcome<()> {
        if fragments.is_empty() {
            return Err(self.lowering.report.error(None, "the metadata has no fragments"));
        }
        let (mut outcome, mut repeats) = (Ok(()), Repeats::default());
        for (index, node) in fragments.iter().enumerate() {
            let report = &mut *self.lowering.report;
            if node.as_ref().is_ok_and(|node| repeats.includes(node, report)) {
                continue;
            }
            let typed = node.as_ref().map_err(|reported| *reported).and_then(|node| {
                let mut object = node.object(report)?;
                Ok((object.required("type", report)?.one_of(&FRAGMENTS, report)?, node, object))
            });
            let Ok((fragment, node, object)) = typed else {
                // It may be what says how every packet starts.
                outcome = outcome.and(if self.has_stream_class { Ok(()) } else { typed.map(drop) });
                continue;
            };
            if (fragment == Fragment::Preamble) != (index == 0) {
                report
                    .violation(object.at, "the first fragment, and no other, must be the preamble");
            }
            let read = match fragment {
                Fragment::Preamble => Ok(self.preamble(object)?),
                Fragment::Trace => self.trace(object),
                Fragment::Alias => self.alias(object),
                Fragment::Clock => self.clock(object),
                Fragment::Stream => self.stream(object),
                Fragment::Event => self.event(node, object),
            };
            // The other classes serve without one that has an error.
            if fragment == Fragment::Trace {
                outcome = outcome.and(read);
            }
        }
        if !self.has_stream_class && outcome.is_ok() {
            self.lowering.report.warning(None, "the metadata has no data stream class");
        }
        roles::check(&mut self.lowering);
        self.lowering.add_roles_by_name();
        outcome
    }

    fn preamble(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let report = &mut *self.lowering.report;
        let version = object.required("version", report).and_then(|node| match node.text {
            "2" => Ok(()),
            _ => Err(node.must_be("2", report)),
        });
        self.lowering.metadata.uuid = object.descriptive("uuid", report, uuid);
        finish(object, report).and(version)
    }

    fn alias(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let class = self.class_in(&mut object, "field-class");
        let (report, at) = (&mut *self.lowering.report, object.at);
        let name = object.required("name", report).and_then(|name| name.string(report));
        let class = finish(object, report).and(class);
        self.aliases.add(name?, class, at, report);
        Ok(())
    }

    fn trace(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let header = self.root(&mut object, "packet-header-field-class");
        let report = &mut *self.lowering.report;
        if std::mem::replace(&mut self.has_trace_class, true) {
            return Err(report.error(object.at, "there is a second trace class"));
        }
        if self.has_stream_class {
            report.violation(object.at, "the trace class must precede the data stream classes");
        }
        let (metadata, identity) = (&mut self.lowering.metadata, identity(&mut object, report));
        let environment = object.descriptive("environment", report, JsonNode::object);
        for (name, node) in environment.map_or(Vec::new(), |object| object.entries(report)) {
            let text = node.as_str().map(|text| Setting::Text(text.into()));
            let setting = text
                .or_else(|| report.forgiving(|report| node.integer(report)).map(Setting::Integer));
            metadata.environment.extend(setting.map(|setting| (name.to_owned(), setting)));
        }
        metadata.annotations = Annotations { attributes: finish(object, report)?, ..identity };
        self.lowering.packet_header(header?)
    }

    fn clock(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let (report, at) = (&mut *self.lowering.report, object.at);
        let id = object.required("id", report).and_then(|id| id.string(report));
        let (clock, id) = (clocks::read(id.unwrap_or_default(), object, report), id?);
        if self.clocks.contains_key(id) {
            return Err(report.error(at, format!("a second clock class has the id `{id}`")));
        }
        let known = &mut self.lowering.metadata.clocks;
        if let Ok(clock) = &clock
            && let Some(key) = clocks::identity_key(clock)
            && let Some(Ok(twin)) = self.clock_identities.insert(key, Ok(known.len()))
            && !clocks::agree(clock, &known[twin])
        {
            let message =
                "clocks of one identity must agree in frequency, precision, accuracy and origin";
            report.violation(at, message);
        }
        self.clocks
            .insert(id.to_owned(), clock.map(|clock| known.push(clock)).map(|()| known.len() - 1));
        Ok(())
    }

    fn stream(&mut self, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        self.has_stream_class = true;
        let [context, header, common] = [
            "packet-context-field-class",
            "event-record-header-field-class",
            "event-record-common-context-field-class",
        ]
        .map(|key| self.root(&mut object, key));
        let (report, at) = (&mut *self.lowering.report, object.at);
        let (id, identity) = (id(&mut object, "id", report), identity(&mut object, report));
        let clock = object.optional("default-clock-class-id", |node| {
            let id = node.string(report)?;
            let missing = || {
                Err(report.error(node.at(), format!("no earlier clock class has the id `{id}`")))
            };
            self.clocks.get(id).copied().unwrap_or_else(missing)
        });
        let attributes = finish(object, report);
        let roots = attributes.clone().and(clock).and_then(|_| Ok([context?, header?, common?]));
        let index = self.lowering.stream(at, id?, roots)?;

        let (metadata, mut clock) = (&mut self.lowering.metadata, clock?);
        let class = &metadata.streams[index];
        let timestamp = [Role::Timestamp, Role::EndTimestamp].into_iter().find_map(|role| {
            metadata
                .with_role(class.event_header, role)
                .or(metadata.with_role(class.packet_context, role))
        });
        if let Some(timestamp) = timestamp.filter(|_| clock.is_none()) {
            let message =
                "a timestamp needs a `default-clock-class-id`; it is taken to count nanoseconds";
            self.lowering.report.violation(metadata[timestamp].declared_at, message);
            clock = Some(*self.default_clock.get_or_insert_with(|| {
                metadata.clocks.push(ClockClass::named("default"));
                metadata.clocks.len() - 1
            }));
        }
        metadata.streams[index].clock = clock;
        metadata.streams[index].annotations = Annotations { attributes: attributes?, ..identity };
        Ok(())
    }

    fn event(&mut self, node: &JsonNode<'_>, mut object: JsonObject<'_, '_>) -> Outcome<()> {
        let [context, payload] = ["specific-context-field-class", "payload-field-class"]
            .map(|key| self.root(&mut object, key));
        let (report, at) = (&mut *self.lowering.report, object.at);
        let [id, stream] = ["id", "data-stream-class-id"].map(|key| id(&mut object, key, report));
        let identity = identity(&mut object, report);
        let annotations = Annotations { attributes: finish(object, report)?, ..identity };
        let class = EventClass {
            id: id?,
            name: annotations.name.clone(),
            log_level: lttng::log_level(node),
            model_uri: lttng::model_uri(node),
            annotations,
            ..EventClass::default()
        };
        self.lowering.event(at, stream?, class, [context?, payload?]);
        Ok(())
    }
}

fn uuid(node: &JsonNode<'_>, report: &mut Report) -> Outcome<Uuid> {
    let bytes = each(node.array(report)?, |byte| {
        Ok(byte.within(byte.integer(report)?, 0..=255, report)? as u8)
    })?;
    Uuid::from_slice(&bytes).map_err(|_| report.error(node.at(), "a UUID must have 16 bytes"))
}

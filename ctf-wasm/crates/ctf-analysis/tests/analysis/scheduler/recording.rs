//! A tracer's events in streams and packets, and as files.

use super::tracers::{Family, Tracer};
use super::truth::{Step, Time};
use ctf_test_support::world::Files;
use fastrand::Rng;

#[derive(Clone)]
pub struct Event {
    pub step: Step,
    /// As [`Tracer::event`] gives it.
    pub text: String,
}

#[derive(Clone)]
pub struct Packet {
    pub begin: Time,
    pub end: Time,
    pub number: u64,
    /// In this packet and those before it.
    pub discarded: u64,
    pub events: Vec<Event>,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Without, a stream is held as one packet, of which only the events are written.
    pub has_packets: bool,
    pub has_stream_per_core: bool,
    pub core_field: Option<&'static str>,
}

impl Layout {
    /// One in which each event's core can be told.
    pub fn draw(rng: &mut Rng, tracer: &Tracer) -> Self {
        if tracer.is_linux() {
            return Self {
                has_packets: true,
                has_stream_per_core: true,
                core_field: Some("cpu_id"),
            };
        }
        let core_field = [Some("cpu_id"), Some("core_id"), Some("cpu"), None][rng.usize(..4)];
        let has_stream_per_core = core_field.is_none() || rng.bool();
        Self { has_packets: rng.u32(..3) == 0, has_stream_per_core, core_field }
    }

    fn has_core_in_packets(&self) -> bool {
        self.has_packets && self.has_stream_per_core
    }
}

pub struct Recording {
    pub layout: Layout,
    pub streams: Vec<Vec<Packet>>,
}

impl Recording {
    /// As in LTTng, all streams begin and end together, and a packet ends where the next begins.
    pub fn new(rng: &mut Rng, layout: Layout, cores: usize, events: &[Event]) -> Self {
        let (first, last) = (events[0].step.time, events[events.len() - 1].step.time);
        let stream = |core| {
            let is_own = |event: &&Event| !layout.has_stream_per_core || event.step.core == core;
            let own: Vec<_> = events.iter().filter(is_own).cloned().collect();
            let size = if layout.has_packets { rng.usize(4..30) } else { events.len() };
            let packet = |(number, events): (usize, &[Event])| Packet {
                begin: if number == 0 { first } else { events[0].step.time },
                end: own.get((number + 1) * size).map_or(last, |next| next.step.time),
                number: number as u64,
                discarded: 0,
                events: events.to_vec(),
            };
            own.chunks(size).enumerate().map(packet).collect()
        };
        let streams = if layout.has_stream_per_core { cores } else { 1 };
        Self { layout, streams: (0..streams).map(stream).collect() }
    }

    pub fn stream_of(&self, core: usize) -> &[Packet] {
        &self.streams[if self.layout.has_stream_per_core { core } else { 0 }]
    }

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.streams.iter().flatten().flat_map(|packet| &packet.events).map(|event| &event.step)
    }

    pub fn files(&self, tracer: &Tracer) -> Files {
        let classes = tracer.classes();
        let streams = self.streams.iter().enumerate().filter(|(_, packets)| !packets.is_empty());
        let streams = streams.map(|(core, packets)| {
            let bytes = |packet| self.packet_bytes(tracer, &classes, core, packet);
            (format!("t/stream_{core}"), packets.iter().flat_map(bytes).collect())
        });
        streams.chain([("t/metadata".into(), self.metadata(tracer, &classes).into())]).collect()
    }

    fn metadata(&self, tracer: &Tracer, classes: &[Vec<String>]) -> String {
        let core = self.layout.core_field.map_or(String::new(), |name| format!("u64 {name};"));
        let (in_packet, in_event) =
            if self.layout.has_core_in_packets() { (&*core, "") } else { ("", &*core) };
        let stream = match self.layout.has_packets {
            true => format!(
                "packet.context := struct {{
                    u64 packet_size; u64 content_size; u64 timestamp_begin; u64 timestamp_end;
                    u64 packet_seq_num; u64 events_discarded; {in_packet}
                }};
                event.header := struct {{ u64 timestamp; u8 id; }};"
            ),
            false => "event.header := struct { u32 timestamp; u8 id; };".into(),
        };
        let release = tracer.linux.release;
        let (environment, common) = match tracer.family {
            Family::Lttng => (format!("env {{ kernel_release = \"{release}\"; }};"), ""),
            Family::Perf => {
                (format!("env {{ release = \"{release}\"; }};"), "u64 perf_tid; u64 perf_cpu;")
            }
            Family::OldZephyr | Family::Zephyr => (String::new(), in_event),
        };
        let class = |(id, words): (usize, &Vec<String>)| {
            let declare =
                |name: &String| format!("{} {name};", if is_text(name) { "string" } else { "i64" });
            let (name, fields) = (&words[0], words[1..].iter().map(declare).collect::<String>());
            format!(
                "event {{ id = {id}; name = \"{name}\"; fields := struct {{ {common}{fields} }}; }};\n"
            )
        };
        format!(
            "/* CTF 1.8 */
            typealias integer {{ size = 8; }} := u8;
            typealias integer {{ size = 32; }} := u32;
            typealias integer {{ size = 64; }} := u64;
            typealias integer {{ size = 64; signed = true; }} := i64;
            trace {{ major = 1; minor = 8; byte_order = le; }};
            {environment}
            stream {{ {stream} }};
            {}",
            classes.iter().enumerate().map(class).collect::<String>()
        )
    }

    fn packet_bytes(
        &self,
        tracer: &Tracer,
        classes: &[Vec<String>],
        core: usize,
        packet: &Packet,
    ) -> Vec<u8> {
        let events = packet.events.iter().flat_map(|it| self.event_bytes(tracer, classes, it));
        let events: Vec<_> = events.collect();
        if !self.layout.has_packets {
            return events;
        }
        let mut context = vec![0, 0, packet.begin, packet.end, packet.number, packet.discarded];
        if self.layout.core_field.is_some() && self.layout.has_core_in_packets() {
            context.push(core as u64);
        }
        let bits = 8 * (8 * context.len() + events.len());
        context[..2].fill(bits as u64);
        context.into_iter().flat_map(u64::to_le_bytes).chain(events).collect()
    }

    fn event_bytes(&self, tracer: &Tracer, classes: &[Vec<String>], event: &Event) -> Vec<u8> {
        let Step { time, core, thread, .. } = event.step;
        let words: Vec<_> = event.text.split(',').collect();
        let id = classes.iter().position(|class| class[0] == words[0]).unwrap();
        assert_eq!(words.len(), classes[id].len(), "{}", event.text);
        let mut bytes = time.to_le_bytes()[..if self.layout.has_packets { 8 } else { 4 }].to_vec();
        bytes.push(id as u8);
        if tracer.family == Family::Perf {
            bytes.extend([tracer.id(thread), core as u64].into_iter().flat_map(u64::to_le_bytes));
        } else if self.layout.core_field.is_some() && !self.layout.has_core_in_packets() {
            bytes.extend((core as u64).to_le_bytes());
        }
        for (field, value) in classes[id].iter().zip(words).skip(1) {
            match is_text(field) {
                true => bytes.extend(value.bytes().chain([0])),
                false => bytes.extend(value.parse::<i64>().unwrap().to_le_bytes()),
            }
        }
        bytes
    }
}

fn is_text(field: &str) -> bool {
    field == "name" || field.ends_with("comm")
}

//! Encoding the array of packets.

use super::streams::JsonStreams;
use super::text::{JsonHalt, JsonText, TextPlace};
use super::times::EventTimes;
use crate::archive::ArchiveMember;
use crate::archive::io_buffer::{ArchiveIo, ArchiveRefusal};
use ctf_capture::StreamKey;
use ctf_core::{Cycles, Role};
use ctf_encode::json::{ValueReader, key, suggestion};
use ctf_encode::{EncodeError, PacketBuilder, Padding, RawValues};
use ctf_metadata::Printable;
use ctf_read::{ProblemKind, Schema};
use std::collections::HashMap;

const KEYS: [&str; 5] = [key::HEADER, key::CONTEXT, key::EVENTS, key::STREAM, key::KEEP_TIMES];

pub(super) struct Packets {
    schema: Schema,
    /// Whether the packets of any stream class have a context.
    has_context: bool,
    values: ValueReader,
    builder: PacketBuilder,
    event: RawValues,
    streams: JsonStreams,
    /// The clock after the last packet of each stream of each file.
    clocks: HashMap<(usize, StreamKey), Cycles>,
}

/// What has been read of a packet's object.
struct Keys {
    start: TextPlace,
    path: String,
    /// The header and the context.
    head: [Option<(TextPlace, String)>; 2],
    stream: Option<String>,
    keeps_times: bool,
    /// Whether sizes of variable length get room to grow.
    is_roomy: bool,
}

enum PacketEvents {
    Absent,
    /// The events start here, and are encoded once the keys after them have been read.
    Later(TextPlace),
    Encoded,
}

/// A packet that is being encoded.
struct PendingPacket {
    class: usize,
    key: StreamKey,
    stream: usize,
    /// Where the packet starts in its stream.
    offset: u64,
    times: EventTimes,
}

impl Packets {
    pub fn new(schema: Schema) -> Self {
        let (builder, event, streams, clocks) = Default::default();
        Self {
            has_context: schema.metadata().streams.iter().any(|its| its.packet_context.is_some()),
            values: ValueReader::new(schema.metadata()),
            schema,
            builder,
            event,
            streams,
            clocks,
        }
    }

    pub async fn finish(
        self,
        io: &mut ArchiveIo,
        folder: &str,
    ) -> Result<Vec<ArchiveMember>, ArchiveRefusal> {
        self.streams.finish(io, folder).await
    }

    /// Skips the array, for a file whose metadata comes after it.
    pub async fn skip(text: &mut JsonText<'_>, io: &mut ArchiveIo) -> Result<(), JsonHalt> {
        let mut packets = text.enter(io, b'[').await?;
        while text.next_item(io, &mut packets).await? {
            let mut packet = text.enter(io, b'{').await?;
            while let Some((_, name)) = text.next_key(io, &mut packet).await? {
                match &*name {
                    key::EVENTS => skip_events(text, io).await?,
                    _ => _ = text.value(io).await?,
                }
            }
        }
        Ok(())
    }

    pub async fn read(
        &mut self,
        text: &mut JsonText<'_>,
        io: &mut ArchiveIo,
    ) -> Result<(), JsonHalt> {
        let mut packets = text.enter(io, b'[').await?;
        while text.next_item(io, &mut packets).await? {
            text.peek(io).await?;
            let (start, path) = (text.place, format!("{}[{}]", key::PACKETS, packets.count - 1));
            let mut keys = Keys {
                start,
                path,
                head: [None, None],
                stream: None,
                keeps_times: false,
                is_roomy: false,
            };
            while let Some(error) = self.packet(text, io, &mut keys).await? {
                let is_variable = self.schema.metadata()[error.field].kind.layout().is_none();
                if !is_variable || keys.is_roomy || self.builder.spilled() > 0 {
                    self.report(text, io, (start, &keys.path), &error).await?;
                    break;
                }
                (text.place, keys.is_roomy) = (start, true);
            }
        }
        Ok(())
    }

    /// Encodes one packet. Returns an error as its value if a size field is too narrow for the
    /// packet.
    async fn packet(
        &mut self,
        text: &mut JsonText<'_>,
        io: &mut ArchiveIo,
        keys: &mut Keys,
    ) -> Result<Option<EncodeError>, JsonHalt> {
        let mut open = None;
        let mut events = PacketEvents::Absent;
        let mut outcome = self.members(text, io, keys, &mut events, &mut open).await;
        // The events before a fault are intact, if what they need came first.
        let can_encode =
            outcome.is_ok() || matches!(outcome, Err(JsonHalt::Reported)) && self.has_head(keys);
        match events {
            PacketEvents::Later(place) if can_encode => {
                let end = std::mem::replace(&mut text.place, place);
                outcome = outcome.and(self.encode(text, io, keys, &mut open).await);
                text.place = end;
            }
            PacketEvents::Absent if outcome.is_ok() => open = self.open(text, io, keys).await?,
            _ => {}
        }
        if let Some(at) =
            open.as_ref().and_then(|open| open.times.stray).filter(|_| !keys.keeps_times)
        {
            let cause = "this timestamp is narrow and lower than the one before, so it counts as a wrap; keep events in the order of time";
            text.forgive(io, at, cause).await?;
        }
        let error = match open {
            Some(open) => self.close(io, open, keys.keeps_times).await?,
            None => None,
        };
        outcome.map(|()| error)
    }

    async fn members(
        &mut self,
        text: &mut JsonText<'_>,
        io: &mut ArchiveIo,
        keys: &mut Keys,
        events: &mut PacketEvents,
        open: &mut Option<PendingPacket>,
    ) -> Result<(), JsonHalt> {
        let (mut object, mut seen) = (text.enter(io, b'{').await?, [false; KEYS.len()]);
        while let Some((at, name)) = text.next_key(io, &mut object).await? {
            match KEYS.iter().position(|&key| key == name) {
                Some(index) if !std::mem::replace(&mut seen[index], true) => {}
                known => {
                    let cause = match known {
                        Some(_) => "this key is given twice".into(),
                        None => format!("a packet has no such key{}", suggestion(&name, KEYS)),
                    };
                    let cause = format!("`{}.{}`: {cause}", keys.path, Printable(&name));
                    text.report(io, at, ProblemKind::Field, cause).await?;
                    text.value(io).await?;
                    continue;
                }
            }
            match &*name {
                key::STREAM => keys.stream = Some(text.string(io).await?.1),
                key::KEEP_TIMES => keys.keeps_times = text.either(io, ["false", "true"]).await?,
                key::EVENTS if keys.stream.is_some() && self.has_head(keys) => {
                    *events = PacketEvents::Encoded;
                    self.encode(text, io, keys, open).await?;
                }
                key::EVENTS => {
                    *events = PacketEvents::Later(text.place);
                    skip_events(text, io).await?;
                }
                _ => {
                    let (at, value) = text.value(io).await?;
                    keys.head[usize::from(name == key::CONTEXT)] = Some((at, value.to_owned()));
                }
            }
        }
        Ok(())
    }

    fn has_head(&self, Keys { head: [header, context], .. }: &Keys) -> bool {
        (header.is_some() || self.schema.metadata().packet_header.is_none())
            && (context.is_some() || !self.has_context)
    }

    async fn encode(
        &mut self,
        text: &mut JsonText<'_>,
        io: &mut ArchiveIo,
        keys: &Keys,
        open: &mut Option<PendingPacket>,
    ) -> Result<(), JsonHalt> {
        *open = self.open(text, io, keys).await?;
        let Some(open) = open else { return skip_events(text, io).await };
        let mut events = text.enter(io, b'[').await?;
        while text.next_item(io, &mut events).await? {
            let (at, event) = match text.value(io).await {
                Err(JsonHalt::Reported) => {
                    text.resume(io, &mut events).await?;
                    continue;
                }
                outcome => outcome?,
            };
            let (metadata, path) = (self.schema.metadata(), || {
                format!("{}.{}[{}]", keys.path, key::EVENTS, events.count - 1)
            });
            let class = match self.values.event(
                metadata,
                (open.class, &self.builder.head),
                event,
                &mut self.event,
            ) {
                Ok(class) => class,
                Err(mistake) => {
                    text.report_mistake((at, event), &path(), &mistake);
                    continue;
                }
            };
            if let Err(error) = self.builder.add(metadata, class, &self.event) {
                self.report(text, io, (at, &path()), &error).await?;
                continue;
            }
            open.times.add(metadata, &self.event, at);
            if let Some(bytes) = self.builder.spill(metadata) {
                self.streams.append(io, open.stream, &bytes, 0).await?;
            }
        }
        Ok(())
    }

    /// `None` if the packet's header or context has a mistake.
    async fn open(
        &mut self,
        text: &mut JsonText<'_>,
        io: &mut ArchiveIo,
        keys: &Keys,
    ) -> Result<Option<PendingPacket>, ArchiveRefusal> {
        let (metadata, head) = (self.schema.metadata(), &mut self.builder.head);
        let parts = keys.head.each_ref().map(|part| part.as_ref().map(|(_, text)| &**text));
        let class = match self.values.head(metadata, ("{", parts), keys.is_roomy, head) {
            Ok(class) => class,
            Err(mistake) => {
                let part = keys.head.iter().flatten().map(|(at, text)| (*at, &**text));
                let mut holding = part.filter(|(_, text)| {
                    text.as_bytes().as_ptr_range().contains(&mistake.at.as_ptr())
                });
                text.report_mistake(
                    holding.next().unwrap_or((keys.start, "{")),
                    &keys.path,
                    &mistake,
                );
                return Ok(None);
            }
        };
        let key =
            StreamKey { class: class as u32, instance: head.value_of(metadata, Role::StreamId) };
        let name = keys.stream.clone().unwrap_or_else(|| {
            let instance = key.instance.or(head.value_of(metadata, Role::Cpu));
            StreamKey { instance, ..key }.name(metadata.streams[class].id)
        });
        let stream = self.streams.named(io, &name)?;
        let (before, offset) = (
            self.clocks.get(&(stream, key)).copied().unwrap_or_default(),
            self.streams.all[stream].size,
        );
        let times = EventTimes::new(metadata, head, before);
        if let Err(error) = self.builder.open(metadata, class) {
            return self.report(text, io, (keys.start, &keys.path), &error).await.map(|()| None);
        }
        Ok(Some(PendingPacket { class, key, stream, offset, times }))
    }

    async fn close(
        &mut self,
        io: &mut ArchiveIo,
        open: PendingPacket,
        keeps_times: bool,
    ) -> Result<Option<EncodeError>, ArchiveRefusal> {
        let (metadata, head) = (self.schema.metadata(), &mut self.builder.head);
        if !keeps_times {
            open.times.put_right(metadata, head);
        }
        let clock = self.builder.clock_after(metadata, open.times.clock);
        let closed = match self.builder.close(&self.schema, Padding::Kept) {
            Ok(closed) => closed,
            Err(error) => return Ok(Some(error)),
        };
        let stream = &mut self.streams.all[open.stream];
        self.clocks.insert((open.stream, open.key), clock);
        stream.patches.extend(closed.head.map(|head| (open.offset, head.to_vec())));
        self.streams.append(io, open.stream, closed.bytes, closed.padding).await.map(|()| None)
    }

    async fn report(
        &mut self,
        text: &mut JsonText<'_>,
        io: &mut ArchiveIo,
        (at, path): (TextPlace, &str),
        error: &EncodeError,
    ) -> Result<(), ArchiveRefusal> {
        let field = self.schema.metadata().path(error.field);
        let cause = format!("`{path}`: field `{}`: {}", Printable(&field), error.cause);
        text.report(io, at, ProblemKind::Field, cause).await
    }
}

async fn skip_events(text: &mut JsonText<'_>, io: &mut ArchiveIo) -> Result<(), JsonHalt> {
    let mut events = text.enter(io, b'[').await?;
    while text.next_item(io, &mut events).await? {
        match text.value(io).await {
            Err(JsonHalt::Reported) => text.resume(io, &mut events).await?,
            outcome => _ = outcome?,
        }
    }
    Ok(())
}

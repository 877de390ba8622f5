//! JSON CTF, which is encoded into the scratch file as the trace that it stands for.

mod asides;
mod packets;
mod streams;
mod text;
mod times;
mod utf16;

use super::io_buffer::{ArchiveIo, ArchiveRefusal};
use super::{ArchiveMember, Contents};
use ctf_core::{ByteOrder, limits};
use ctf_encode::json::{EXTERNAL, key};
use ctf_metadata::{FileEncoding, Metadata, Position, Printable, decode_text};
use ctf_read::{Problem, ProblemKind, Schema, Severity};
use packets::Packets;
use text::{JsonHalt, JsonText, TextPlace};

/// How far a file is looked into for a key of JSON CTF.
const SNIFFED_BYTES: u64 = 4 << 10;

/// `None` if `file` is not JSON CTF. Its metadata may be among `siblings`.
pub(super) async fn open(
    io: &mut ArchiveIo,
    file: &ArchiveMember,
    siblings: &[ArchiveMember],
) -> Result<Option<Contents>, ArchiveRefusal> {
    let start = io.bytes(file.range.first(SNIFFED_BYTES)).await?;
    if !starts_with_object(start) {
        let refusal = |problem| Contents { problems: vec![problem], ..Contents::default() };
        return Ok(behind_aside(&file.path, start).map(refusal));
    }
    let encoding = FileEncoding::of(start).map_err(|cause| ArchiveRefusal(cause.to_string()))?;
    let mut range = file.range.after(encoding.mark_bytes as u64);
    if !encoding.is_utf8() {
        range = utf16::transcode(io, range, encoding).await?;
    }
    let mut import = JsonImport {
        file,
        siblings,
        text: JsonText::new(&file.path, range),
        contents: Contents::default(),
        packets: None,
    };
    match import.run(io).await {
        Err(JsonHalt::Refusal(refusal)) => return Err(refusal),
        Ok(()) | Err(JsonHalt::Reported) => {}
    }
    let JsonImport { text, mut contents, packets, .. } = import;
    if let Some(packets) = packets {
        contents.members.extend(packets.finish(io, &file.path).await?);
    }
    contents.problems = text.problems();
    Ok(Some(contents))
}

/// Whether `bytes` start like JSON CTF, even if it has to be refused.
pub(super) fn is_start(bytes: &[u8]) -> bool {
    starts_with_object(bytes) || behind_aside("", bytes).is_some()
}

/// The refusal of JSON CTF that follows a comment or a code fence.
fn behind_aside(path: &str, start: &[u8]) -> Option<Problem> {
    let text = decode_text(start).ok()?;
    let (aside, at, _) =
        asides::split(&text).filter(|(.., rest)| starts_with_object(rest.as_bytes()))?;
    let mut problem = Problem::new(Severity::Error, ProblemKind::File, path, aside.to_string());
    problem.position = Some(Position::in_piece(&text, at, (1, 1)));
    Some(problem)
}

/// Only the ASCII of `bytes` counts, so that text in a wrong encoding is recognised and explained.
fn starts_with_object(bytes: &[u8]) -> bool {
    let ascii: String =
        bytes.iter().filter(|byte| byte.is_ascii_graphic()).map(|&byte| char::from(byte)).collect();
    let first = bytes.iter().find(|byte| !b"\xef\xbb\xbf\xfe\xff\0 \t\r\n".contains(byte));
    // A tool's configuration may have these keys too, but with other kinds of value. A cut file
    // may have none.
    let starts = [(key::METADATA, '"'), (key::METADATA, '['), (key::PACKETS, '[')];
    let has = |&(key, value)| {
        let label = format!("\"{key}\":");
        ascii.split(&label).skip(1).any(|rest| rest.is_empty() || rest.starts_with(value))
    };
    first == Some(&b'{') && starts.iter().any(has)
}

struct JsonImport<'a> {
    file: &'a ArchiveMember,
    siblings: &'a [ArchiveMember],
    text: JsonText<'a>,
    contents: Contents,
    packets: Option<Packets>,
}

impl JsonImport<'_> {
    async fn run(&mut self, io: &mut ArchiveIo) -> Result<(), JsonHalt> {
        let (mut metadata, mut packets_at) = (None::<Option<Metadata>>, None);
        let (mut order, mut in_bytes) = (None, None);
        let mut object = self.text.enter(io, b'{').await?;
        let start = object.start;
        while let Some((at, name)) = self.text.next_key(io, &mut object).await? {
            match &*name {
                key::METADATA if metadata.is_none() => metadata = Some(self.metadata(io).await?),
                key::BYTE_ORDER => {
                    let is_big = self.text.either(io, ["\"le\"", "\"be\""]).await?;
                    order = Some(if is_big { ByteOrder::Big } else { ByteOrder::Little });
                }
                key::SIZE_UNIT => {
                    in_bytes = Some(self.text.either(io, ["\"bits\"", "\"bytes\""]).await?)
                }
                key::PACKETS if packets_at.is_none() => {
                    packets_at = Some(self.text.place);
                    let is_settled = |its: &mut Metadata| {
                        its.native_order.or(order).is_some()
                            && its.sizes_in_bytes.or(in_bytes).is_some()
                            || its.dialect == ctf_metadata::Dialect::Ctf2
                    };
                    match metadata.as_mut().and_then(|its| its.take_if(is_settled)) {
                        Some(metadata) => self.packets(io, metadata, (order, in_bytes)).await?,
                        None => Packets::skip(&mut self.text, io).await?,
                    }
                }
                key::METADATA | key::PACKETS => {
                    return Err(self.text.halt(io, at, format!("`{name}` is given twice")).await);
                }
                _ => _ = self.text.value(io).await?,
            }
        }
        self.text.end(io).await?;
        let (Some(metadata), Some(packets_at)) = (metadata, packets_at) else {
            let cause =
                format!("JSON CTF needs the keys `{}` and `{}`", key::METADATA, key::PACKETS);
            return Err(self.text.halt(io, start, cause).await);
        };
        self.text.place = packets_at;
        match metadata {
            Some(metadata) => self.packets(io, metadata, (order, in_bytes)).await,
            None => Ok(()),
        }
    }

    async fn packets(
        &mut self,
        io: &mut ArchiveIo,
        mut metadata: Metadata,
        (order, in_bytes): (Option<ByteOrder>, Option<bool>),
    ) -> Result<(), JsonHalt> {
        metadata.native_order = metadata.native_order.or(order);
        metadata.sizes_in_bytes = in_bytes.or(metadata.sizes_in_bytes);
        self.packets.insert(Packets::new(Schema::new(metadata))).read(&mut self.text, io).await
    }

    /// Lists the metadata as a member. Its problems are reported when the trace is opened.
    async fn metadata(&mut self, io: &mut ArchiveIo) -> Result<Option<Metadata>, JsonHalt> {
        let (at, text) = self.text.string(io).await?;
        let (range, parsed) = match text.strip_prefix(EXTERNAL) {
            Some(name) => {
                let range = self.external(io, at, name).await?.range;
                (
                    range,
                    ctf_metadata::parse(io.bytes(range.first(limits::METADATA_BYTES + 1)).await?),
                )
            }
            None => {
                let start = io.scratch_end();
                io.append(text.as_bytes()).await?;
                (
                    super::FileRange { size: text.len() as u64, ..start },
                    ctf_metadata::parse(text.as_bytes()),
                )
            }
        };
        self.contents
            .members
            .push(ArchiveMember { path: format!("{}/metadata", self.file.path), range });
        Ok(parsed.metadata)
    }

    async fn external(
        &mut self,
        io: &mut ArchiveIo,
        at: TextPlace,
        name: &str,
    ) -> Result<&ArchiveMember, JsonHalt> {
        let is_plain = !(name.contains(['/', '\\', ':', '\0']) || ["", ".", ".."].contains(&name));
        let folder = self.file.path.rfind('/').map_or("", |slash| &self.file.path[..=slash]);
        let is_it = |its: &&ArchiveMember| is_plain && its.path.strip_prefix(folder) == Some(name);
        if let Some(found) = self.siblings.iter().find(is_it) {
            return Ok(found);
        }
        self.contents.wanted = is_plain.then(|| name.to_owned());
        let cause = match is_plain {
            true => format!(
                "its metadata, `{}`, must be in the same folder and be opened with it",
                Printable(name)
            ),
            false => {
                format!("`{EXTERNAL}` takes the name of a file in the same folder, not a path")
            }
        };
        self.text.report(io, at, ProblemKind::File, cause).await?;
        Err(JsonHalt::Reported)
    }
}

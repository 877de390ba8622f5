//! From JSON to raw values, putting lengths right on the way.

use super::node::{self, Checked, JsonMembers, ValueMistake};
use super::{EVENT_KEYS, HEAD_KEYS, scalars};
use crate::{RawCell, RawValues, StoredValue, event_roots};
use ctf_core::{FieldId, MAGIC, Role, find_terminator, limits};
use ctf_metadata::{Choice, Encoding, Kind, Length, Location, Metadata, Printable, Range, Scope};
use std::collections::HashMap;

/// The bytes reserved for a variable-length size that is not known yet. Any size fits in them.
const ROOMY_WIDTH: u16 = 9;

/// Reads the packets' heads and the events of one trace.
pub struct ValueReader {
    /// For each field, whether it is a length, which may be left out.
    is_length: Vec<bool>,
    /// For each field, where its last cell was put.
    last_cells: Vec<u32>,
    streams: HashMap<u64, usize>,
    /// The id of a packet whose header has none.
    lowest_stream: u64,
    /// Each variant's ranges with the index of their option, in order. They do not overlap.
    cases: Vec<(u32, Range, u32)>,
    classes: HashMap<(usize, u64), usize>,
    /// For each stream class, the id of an event whose header has none.
    default_ids: Vec<Option<u64>>,
}

impl ValueReader {
    /// For the trace that `metadata` describes.
    pub fn new(metadata: &Metadata) -> Self {
        let mut is_length = vec![false; metadata.fields.len()];
        let selects = |kind: &Kind| matches!(kind, Kind::Variant { .. } | Kind::Optional { .. });
        let lengths = metadata
            .fields
            .iter()
            .filter(|its| !selects(&its.kind))
            .filter_map(|its| its.kind.dependency());
        lengths
            .flat_map(|location| &location.targets)
            .for_each(|id| is_length[id.0 as usize] = true);
        let mut default_ids = vec![None; metadata.streams.len()];
        for class in &metadata.events {
            let id = &mut default_ids[class.stream];
            *id = Some(id.map_or(class.id, |_| 0));
        }
        let mut cases = Vec::new();
        for (field, id) in metadata.fields.iter().zip(0..) {
            let Kind::Variant { options, .. } = &field.kind else { continue };
            for (option, index) in options.iter().zip(0..) {
                cases.extend(option.ranges.iter().map(|range| (id, range.clone(), index)));
            }
        }
        cases.sort_by_key(|(id, range, _)| (*id, *range.start()));
        Self {
            cases,
            lowest_stream: metadata.streams.iter().map(|stream| stream.id).min().unwrap_or(0),
            last_cells: vec![0; is_length.len()],
            is_length,
            streams: metadata.streams.iter().map(|stream| stream.id).zip(0..).collect(),
            classes: metadata
                .events
                .iter()
                .map(|class| (class.stream, class.id))
                .zip(0..)
                .collect(),
            default_ids,
        }
    }

    /// Fills `raw` from a packet's header and context, and gives the index of its stream class.
    /// What is missing is blamed on `packet`. With `is_roomy`, sizes can become any number.
    pub fn head<'t>(
        &mut self,
        metadata: &Metadata,
        (packet, [header, context]): (&'t str, [Option<&'t str>; 2]),
        is_roomy: bool,
        raw: &mut RawValues,
    ) -> Checked<'t, usize> {
        raw.clear();
        let mut walk = ValueWalk { metadata, reader: self, head: None, raw, items: 0 };
        walk.scope(HEAD_KEYS[0], metadata.packet_header, header, packet)?;
        let id = walk.raw.value_of(metadata, Role::StreamClassId);
        let id = id.unwrap_or(walk.reader.lowest_stream);
        let &stream = walk.reader.streams.get(&id).ok_or_else(|| {
            ValueMistake::new(header.unwrap_or(packet), format!("no stream class has the id {id}"))
                .within(".header")
        })?;
        walk.scope(HEAD_KEYS[1], metadata.streams[stream].packet_context, context, packet)?;
        for cell in raw.cells.iter_mut().filter(|_| is_roomy) {
            if metadata[cell.field]
                .roles
                .iter()
                .any(|role| matches!(role, Role::ContentSize | Role::TotalSize))
            {
                cell.width = ROOMY_WIDTH;
            }
        }
        Ok(stream)
    }

    /// Fills `raw` from an event of the packet that was last read, and gives the index of its class.
    pub fn event<'t>(
        &mut self,
        metadata: &Metadata,
        (stream, head): (usize, &RawValues),
        text: &'t str,
        raw: &mut RawValues,
    ) -> Checked<'t, usize> {
        raw.clear();
        let mut object = JsonMembers::parse(text)?;
        let scopes = EVENT_KEYS.map(|key| object.take(key));
        object.finish(EVENT_KEYS)?;
        let mut walk = ValueWalk { metadata, reader: self, head: Some(head), raw, items: 0 };
        walk.scope(EVENT_KEYS[0], metadata.streams[stream].event_header, scopes[0], text)?;
        let id = walk
            .raw
            .value_of(metadata, Role::EventClassId)
            .or(walk.reader.default_ids[stream])
            .unwrap_or(0);
        let &class = walk.reader.classes.get(&(stream, id)).ok_or_else(|| {
            ValueMistake::new(scopes[0].unwrap_or(text), format!("no event class has the id {id}"))
                .within(".header")
        })?;
        for index in 1..EVENT_KEYS.len() {
            walk.scope(
                EVENT_KEYS[index],
                event_roots(metadata, class)[index],
                scopes[index],
                text,
            )?;
        }
        Ok(class)
    }

    /// The index of the option of `variant` that `value` selects.
    fn option(&self, FieldId(variant): FieldId, value: i128) -> Option<u32> {
        let first =
            self.cases.partition_point(|(id, range, _)| (*id, *range.end()) < (variant, value));
        let (id, range, index) = self.cases.get(first)?;
        (*id == variant && range.contains(&value)).then_some(*index)
    }
}

struct ValueWalk<'a> {
    metadata: &'a Metadata,
    reader: &'a mut ValueReader,
    /// The packet's header and context, while an event is read.
    head: Option<&'a RawValues>,
    raw: &'a mut RawValues,
    /// The number of items in all arrays so far.
    items: usize,
}

impl ValueWalk<'_> {
    fn scope<'t>(
        &mut self,
        key: &str,
        root: Option<FieldId>,
        text: Option<&'t str>,
        holder: &'t str,
    ) -> Checked<'t> {
        let outcome = match (root, text.filter(|&text| text != "null")) {
            (Some(root), text) => self.field(root, text, holder),
            (None, Some(text)) => JsonMembers::parse(text).and_then(|object| object.finish([])),
            (None, None) => Ok(()),
        };
        outcome.map_err(|mistake| mistake.within(format_args!(".{key}")))
    }

    fn push(&mut self, field: FieldId, value: StoredValue, width: u16) {
        self.reader.last_cells[field.0 as usize] = self.raw.cells.len() as u32;
        let is_pinned = !self.metadata[field].roles.is_empty();
        self.raw.cells.push(RawCell { field, width, is_pinned, value });
    }

    /// `holder` is blamed if `text` is missing and cannot be done without.
    fn field<'t>(&mut self, id: FieldId, text: Option<&'t str>, holder: &'t str) -> Checked<'t> {
        let kind = &self.metadata[id].kind;
        if self.raw.cells.len() >= limits::WRITTEN_VALUES {
            return Err(ValueMistake::new(holder, node::too_many_values()));
        }
        match (kind, text) {
            (Kind::Null, None | Some("null")) => {}
            (Kind::Null, Some(text)) => return Err(ValueMistake::expected(text, "null")),
            (Kind::Structure(members), _) => self.members(members, text, holder, false)?,
            (Kind::Union(views), Some(_)) => self.members(views, text, holder, true)?,
            (Kind::Optional { selector, present }, _) => {
                let (value, at) = (self.selection(selector), text.unwrap_or(holder));
                match (present.ranges.iter().any(|range| range.contains(&value)), text) {
                    (true, _) => self.option(id, (0, present), text, holder)?,
                    (false, None | Some("null")) => self.push(id, StoredValue::Absent, 0),
                    (false, _) => {
                        let cause =
                            format!("it must be null while {} is {value}", self.name(selector));
                        return Err(ValueMistake::new(at, cause));
                    }
                }
            }
            (Kind::Variant { selector, options }, _) => {
                let value = self.selection(selector);
                let cause =
                    || format!("it has no option for when {} is {value}", self.name(selector));
                let index = (self.reader.option(id, value))
                    .ok_or_else(|| ValueMistake::new(text.unwrap_or(holder), cause()))?;
                self.option(id, (index, &options[index as usize]), text, holder)?;
            }
            (_, None) => {
                return self.default(id).ok_or_else(|| ValueMistake::new(holder, "it is missing"));
            }
            (Kind::Integer(class), Some(text)) => {
                let (value, width) = scalars::integer(text, class, self.raw)?;
                self.push(id, value, width);
            }
            (&Kind::Float { layout, exponent_bits }, Some(text)) => {
                let value =
                    self.raw.keep_integer(scalars::float(text, layout.bits, exponent_bits)?);
                self.push(id, value, 0);
            }
            (Kind::Text { encoding, length }, Some(text)) => {
                self.bytes(id, text, Some(*encoding), length.as_ref())?
            }
            (Kind::Blob(length), Some(text)) => self.bytes(id, text, None, Some(length))?,
            (Kind::Array { length, element }, Some(text)) => {
                let items = node::array(text, limits::WRITTEN_VALUES - self.items)?;
                self.items += items.len();
                let count = self.fit(length, text, items.len() as u64, "element", false)?;
                self.push(id, StoredValue::Count(count), 0);
                for (index, item) in items.into_iter().enumerate() {
                    self.field(*element, Some(item), text)
                        .map_err(|its| its.within(format_args!("[{index}]")))?;
                }
            }
        }
        Ok(())
    }

    fn members<'t>(
        &mut self,
        members: &[FieldId],
        text: Option<&'t str>,
        holder: &'t str,
        are_views: bool,
    ) -> Checked<'t> {
        let (metadata, holder) = (self.metadata, text.unwrap_or(holder));
        let mut object = text.map_or(Ok(JsonMembers::default()), JsonMembers::parse)?;
        let mut values: Vec<_> =
            members.iter().map(|&id| object.take(&metadata[id].spelling)).collect();
        for (value, &id) in values.iter_mut().zip(members).filter(|(value, _)| value.is_none()) {
            *value = object.take(&metadata[id].name);
        }
        object.finish(members.iter().map(|&id| &*metadata[id].spelling))?;
        let has_view = are_views && values.iter().any(Option::is_some);
        for (&id, value) in members.iter().zip(values) {
            match value {
                None if has_view => self.push(id, StoredValue::Absent, 0),
                _ => self
                    .field(id, value, holder)
                    .map_err(|its| its.within(format_args!(".{}", metadata[id].spelling)))?,
            }
        }
        Ok(())
    }

    fn option<'t>(
        &mut self,
        id: FieldId,
        (index, option): (u32, &Choice),
        text: Option<&'t str>,
        holder: &'t str,
    ) -> Checked<'t> {
        self.push(id, StoredValue::Choice(index), 0);
        self.field(option.field, text, holder)
    }

    /// Gives a value to a field that is put right later, or that can only have one.
    fn default(&mut self, id: FieldId) -> Option<()> {
        let (metadata, field) = (self.metadata, &self.metadata[id]);
        let role = field.roles.first().filter(|_| field.scope < Scope::EventHeader);
        match (role, &field.kind) {
            (Some(Role::Magic), _) => self.push(id, StoredValue::Unsigned(MAGIC.into()), 0),
            (Some(Role::Uuid), _) => self.raw.push_uuid(metadata, id),
            (Some(_), Kind::Integer(_)) => self.push(id, StoredValue::Unsigned(0), ROOMY_WIDTH),
            _ if self.reader.is_length[id.0 as usize] => self.push(id, StoredValue::Unsigned(0), 0),
            _ if field.is_padding() => self.push(id, StoredValue::Unsigned(0), 0),
            _ => return None,
        }
        self.raw.cells.last_mut()?.is_pinned = false;
        Some(())
    }

    fn bytes<'t>(
        &mut self,
        id: FieldId,
        text: &'t str,
        encoding: Option<Encoding>,
        length: Option<&Length>,
    ) -> Checked<'t> {
        let mut bytes = scalars::bytes(text, encoding)?;
        let unit = encoding.map_or(1, |encoding| encoding.unit().into());
        match length {
            Some(length) => {
                let count =
                    self.fit(length, text, bytes.len() as u64, "byte", encoding.is_some())?;
                if count.saturating_add(self.raw.byte_count()) > limits::EVENT_BYTES {
                    return Err(ValueMistake::new(
                        text,
                        format!("it is over the limit of {} MiB", limits::EVENT_BYTES >> 20),
                    ));
                }
                bytes.resize(count as usize, 0);
            }
            None if find_terminator(&bytes, unit).is_some()
                || !bytes.len().is_multiple_of(unit) =>
            {
                return Err(ValueMistake::new(
                    text,
                    "this string ends at a NUL, so it needs whole characters and no NUL",
                ));
            }
            None => {}
        }
        let value = self.raw.keep_bytes(&bytes);
        self.push(id, value, 0);
        Ok(())
    }

    /// Makes `length` say `count` where it can, and gives what it says.
    fn fit<'t>(
        &mut self,
        length: &Length,
        text: &'t str,
        count: u64,
        noun: &str,
        can_pad: bool,
    ) -> Checked<'t, u64> {
        let has = || format!("it has {}", ctf_capture::counted(count, noun));
        let (needed, reason) = match length {
            Length::Fixed(needed) => (*needed, None),
            &Length::Prefix(prefix) => return self.check_length(prefix, text, count, has),
            Length::Field(location) => match self.find(location) {
                Some((index, cell)) if !cell.is_pinned && !self.is_in_head(cell.field) => {
                    let value =
                        StoredValue::Unsigned(self.check_length(cell.field, text, count, has)?);
                    self.raw.cells[index] = RawCell { value, is_pinned: true, ..cell };
                    return Ok(count);
                }
                found => (found.map_or(0, |(_, cell)| cell.value.word()), Some(location)),
            },
        };
        if count == needed || can_pad && count < needed {
            return Ok(needed);
        }
        let cause = match reason {
            None => format!("{}, and the field has room for {needed}", has()),
            Some(location) => format!(
                "{}, but {} is {needed}, and others go by that too",
                has(),
                self.name(location)
            ),
        };
        Err(ValueMistake::new(text, cause))
    }

    fn check_length<'t>(
        &self,
        field: FieldId,
        text: &'t str,
        count: u64,
        has: impl Fn() -> String,
    ) -> Checked<'t, u64> {
        let integer = self.metadata[field].kind.integer();
        let room =
            integer.and_then(|its| Some(its.layout?.bits - u32::from(its.signed))).unwrap_or(64);
        match count.checked_shr(room) {
            Some(1..) => Err(ValueMistake::new(
                text,
                format!("{}, and its length can say at most {}", has(), (1_u64 << room) - 1),
            )),
            _ => Ok(count),
        }
    }

    fn is_in_head(&self, field: FieldId) -> bool {
        self.head.is_some() && self.metadata[field].scope < Scope::EventHeader
    }

    /// The cell that gives a length or a selection, and its index. Without one, the value is zero.
    fn find(&self, location: &Location) -> Option<(usize, RawCell)> {
        let last = |field: FieldId| {
            let raw = self.head.filter(|_| self.is_in_head(field)).unwrap_or(self.raw);
            let index = self.reader.last_cells[field.0 as usize] as usize;
            raw.cells.get(index).filter(|cell| cell.field == field).map(|&cell| (index, cell))
        };
        let (index, cell) =
            location.targets.iter().filter_map(|&id| last(id)).max_by_key(|found| found.0)?;
        // In an array, it may be left from an earlier element.
        let is_stale = |outer| last(outer).is_some_and(|(later, _)| later > index);
        (!location.may_be_absent || !self.metadata.lineage(cell.field).any(is_stale))
            .then_some((index, cell))
    }

    fn selection(&mut self, location: &Location) -> i128 {
        let Some((index, cell)) = self.find(location) else { return 0 };
        if !self.is_in_head(cell.field) {
            self.raw.cells[index].is_pinned = true;
        }
        match cell.value {
            StoredValue::Signed(value) => value.into(),
            other => other.word().into(),
        }
    }

    fn name(&self, location: &Location) -> String {
        format!("`{}`", Printable(&self.metadata[location.targets[0]].spelling))
    }
}

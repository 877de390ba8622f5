//! How the events of each trace are to be laid out.

use crate::writer::{ConvertError, Outbox, Written};
use ctf_analysis::SavedNames;
use ctf_core::{Clock, Cycles, FieldId, Record};
use ctf_encode::adapt::{Adapted, FieldMapping};
use ctf_encode::{NeededBits, Translator, event_roots};
use ctf_metadata::{Dialect, Integer, Kind, Layout, Metadata, Printable, Target};
use ctf_read::{Events, Schema, TraceSet};
use std::sync::Arc;

#[derive(Clone, Copy, Default)]
pub(super) struct LayoutFindings {
    /// Whether events may be missing, or time, where no counter says so.
    pub has_gaps: bool,
    pub has_runs: bool,
    /// Whether the events that show a restart may be left out.
    pub is_cut: bool,
    /// How far events are behind those before them, in cycles.
    pub lateness: u64,
}

pub(super) struct OutputLayout {
    pub source: Arc<Schema>,
    pub target: Arc<Schema>,
    /// The target's metadata.
    text: String,
    /// The names that a cut adds to the metadata.
    pub saved_names: Option<SavedNames>,
    /// `None` if events keep their bytes.
    field_map: Option<Vec<FieldMapping>>,
    /// Whether the output is for Babeltrace, which stops at what other readers pass over.
    pub is_strict: bool,
    /// For each class, the bits that an event can be moved by and keep its bytes.
    pub alignments: Vec<u64>,
    /// Why the events cannot keep their bytes, once reading has shown that.
    pub obstacle: Option<&'static str>,
    /// What reading has shown of the trace's streams.
    pub found: LayoutFindings,
    /// Whether each gap is written as a packet that is missing, and each restart as a counter at 0.
    pub shows_breaks: bool,
    /// Events that are up to this many cycles late are sorted into their places.
    pub lateness: u64,
    /// Whether the output is for other readers too, which need events in the order of their times.
    is_standard: bool,
    /// Whether an event can be shorter than a byte, so that padding could pass for one.
    pub has_tiny_events: bool,
    /// Whether Babeltrace knows the tracer, and mends packets whose times miss their events.
    pub is_mended: bool,
    pub was_unpacked: bool,
    pub was_split: bool,
    /// The widths of the variable-length integers that 64 bits cannot hold.
    widths: NeededBits,
    /// Whether this pass has raised any of those.
    has_widened: bool,
    /// Whether the output's clocks count nanoseconds, since metadata cannot say the source's rate.
    counts_nanoseconds: bool,
    dialect: Target,
    changes: Vec<String>,
    path: String,
}

impl OutputLayout {
    /// With no `dialect`, it keeps the trace's metadata if it can.
    pub fn new(set: &TraceSet, trace: usize, dialect: Option<Target>) -> Written<Self> {
        let opened = &set.traces[trace];
        let metadata = opened.schema.metadata();
        let nearest = if let Dialect::Draft | Dialect::Ctf1 = metadata.dialect {
            Target::Ctf1
        } else {
            Target::Ctf2
        };
        let tracer = metadata.setting("tracer_name").map(ToString::to_string);
        let mut layout = Self {
            source: opened.schema.clone(),
            target: opened.schema.clone(),
            text: opened.text.clone(),
            saved_names: None,
            field_map: None,
            is_strict: dialect == Some(Target::Ctf1),
            alignments: (0..metadata.events.len())
                .map(|class| alignment(metadata, class))
                .collect(),
            obstacle: None,
            found: LayoutFindings::default(),
            shows_breaks: false,
            lateness: 0,
            is_standard: dialect.is_some(),
            has_tiny_events: (0..metadata.events.len()).any(|class| is_tiny(metadata, class)),
            is_mended: metadata.setting("tracer_major").is_some()
                && tracer.is_some_and(|name| name.starts_with("lttng") || name == "barectf"),
            was_unpacked: false,
            was_split: false,
            widths: NeededBits::new(),
            has_widened: false,
            counts_nanoseconds: (0..metadata.streams.len() as u32)
                .filter_map(|class| opened.schema.clock(class))
                .any(|clock| !clock.has_whole_frequency()),
            dialect: dialect.unwrap_or(nearest),
            changes: Vec::new(),
            path: Printable(set.trace_path(trace)).to_string(),
        };
        if set.has_silences(trace) {
            return layout.reencode("silences that the timestamps cannot show").map(|()| layout);
        }
        if layout.counts_nanoseconds {
            return layout.reencode("a drift, which takes a clock of nanoseconds").map(|()| layout);
        }
        if opened.schema.is_amended() && dialect.is_none() {
            return layout.reencode("the metadata does not fit the data").map(|()| layout);
        }
        if opened.schema.is_retimed() && dialect.is_none() {
            return layout.reencode("the clock has been moved").map(|()| layout);
        }
        match dialect.map(|dialect| ctf_encode::adapt::describe(metadata, dialect)) {
            None => {}
            Some(Ok(Adapted { text, changes, .. })) => {
                (layout.text, layout.changes) =
                    (text, changes.iter().map(ToString::to_string).collect());
            }
            Some(Err(obstacle)) => layout.reencode(&obstacle.to_string())?,
        }
        Ok(layout)
    }

    /// The metadata to write.
    pub fn text(&mut self) -> String {
        let Some(saved_names) = &self.saved_names else { return self.text.clone() };
        saved_names.add_to(self.text.as_bytes(), None).unwrap_or_else(|| {
            self.changes.push("the metadata cannot take the names from before the cut".into());
            self.text.clone()
        })
    }

    fn reencode(&mut self, reason: &str) -> Written {
        let adapt = if self.shows_breaks {
            ctf_encode::adapt::reencode_numbered
        } else {
            ctf_encode::adapt::reencode
        };
        let Adapted { metadata, text, field_map, changes, .. } =
            adapt(&self.model_to_adapt(), self.dialect)
                .map_err(|cause| ConvertError::Indescribable(self.path.clone(), cause))?;
        let all =
            format!("the events are encoded anew, behind plain headers, because of this: {reason}");
        self.changes = [all].into_iter().chain(changes.iter().map(ToString::to_string)).collect();
        (self.target, self.text, self.field_map) =
            (Arc::new(Schema::new(metadata)), text, Some(field_map));
        Ok(())
    }

    /// The source's model, with the widths and the clocks that the output needs.
    fn model_to_adapt(&self) -> Metadata {
        let mut model = self.source.metadata().clone();
        for (field, &bits) in &self.widths {
            if let Kind::Integer(integer) = &mut model.fields[field.0 as usize].kind {
                integer.layout = Some(Layout { bits, order: None, reversed: false, unit: None });
            }
        }
        for (class, stream) in (0..).zip(&model.streams).filter(|_| self.counts_nanoseconds) {
            let Some((index, clock)) = stream.clock.zip(self.source.clock(class)) else { continue };
            let retiming =
                ctf_core::Retiming { offset: clock.nanos(Cycles(0)), ..Default::default() };
            model.clocks[index].resemble(&Clock::NANOSECONDS.retimed(retiming), Cycles(0));
        }
        model
    }

    /// The records of `events` on the output's clocks, unless those are the source's.
    pub fn recounted(&self, events: &Events<'_>) -> Option<Vec<Record>> {
        let recount = |(event, record): (ctf_read::Event<'_>, &Record)| {
            let zero = self.source.nanos(event.class().stream as u32, Cycles(0));
            let since = event.time().zip(zero).map(|(time, zero)| time.0 - zero.0);
            let cycles = since.map(|since| Cycles(since.try_into().unwrap_or(u64::MAX)));
            Record { cycles: cycles.unwrap_or(record.cycles), ..*record }
        };
        self.counts_nanoseconds.then(|| events.iter().zip(events.records()).map(recount).collect())
    }

    /// Makes room for wider values, from the next pass on.
    #[inline]
    pub fn widen(&mut self, needed: NeededBits) {
        for (field, bits) in needed {
            let width = self.widths.entry(field).or_default();
            (*width, self.has_widened) = (bits.max(*width), true);
        }
    }

    /// After a pass, changes the layouts that met an obstacle. Returns whether any did.
    pub fn retry(layouts: &mut [Self], out: &mut Outbox) -> Result<bool, ConvertError> {
        let mut must_restart = false;
        for layout in &mut *layouts {
            let obstacle = layout.obstacle.take();
            let finding = layout.adopt_findings(obstacle.is_some());
            match finding.or(obstacle) {
                Some(cause) if layout.field_map.is_some() && finding.is_none() => {
                    return Err(ConvertError::NoLayout(layout.path.clone(), cause));
                }
                Some(cause) => layout.reencode(cause).map(|()| must_restart = true)?,
                None => {}
            }
        }
        if must_restart {
            out.restart();
        } else {
            layouts.iter().for_each(|layout| layout.report_changes(out));
        }
        Ok(must_restart)
    }

    /// Returns why the events must be written again, if what was found calls for that.
    fn adopt_findings(&mut self, has_obstacle: bool) -> Option<&'static str> {
        let LayoutFindings { has_gaps, has_runs, lateness, .. } = self.found;
        let must_sort = self.is_standard && lateness > self.lateness;
        let changes_bytes =
            has_obstacle || must_sort || self.field_map.is_some() || self.found.is_cut;
        let must_show = !self.shows_breaks && (has_gaps || has_runs && changes_bytes);
        self.shows_breaks |= must_show;
        self.lateness = if must_sort { lateness } else { self.lateness };
        let cause = if has_gaps { "gaps that no counter shows" } else { "a restart of the target" };
        let widened = std::mem::take(&mut self.has_widened).then_some("values of over 64 bits");
        must_show
            .then_some(cause)
            .or(must_sort.then_some("events that were written late"))
            .or(widened)
    }

    fn report_changes(&self, out: &mut Outbox) {
        let unpacked = self
            .was_unpacked
            .then(|| "packets are written without their compression or cipher".to_owned());
        let split = self
            .was_split
            .then(|| "CTF 1.8 has no files with several streams, so each gets its own".to_owned());
        let rounded = (self.source.is_retimed() && !self.counts_nanoseconds).then(|| {
            "metadata has whole cycles, so the offset of the moved clock is rounded to one"
                .to_owned()
        });
        let shown = (self.shows_breaks && self.found.has_gaps).then(|| {
            "each gap, and each time that is not sure, is written as a missing packet".to_owned()
        });
        let sorted = (self.lateness > 0).then(|| {
            "events that were written late are put in the order of their times".to_owned()
        });
        for change in self
            .changes
            .iter()
            .cloned()
            .chain(unpacked)
            .chain(split)
            .chain(rounded)
            .chain(shown)
            .chain(sorted)
        {
            out.change(if self.path.is_empty() {
                change
            } else {
                format!("{}: {change}", self.path)
            });
        }
    }

    /// `None` if events keep their bytes.
    pub fn translator(&self) -> Option<Translator<'_>> {
        let (source, target) = (self.source.metadata(), self.target.metadata());
        self.field_map.as_deref().map(|field_map| Translator { source, target, field_map })
    }
}

fn alignment(metadata: &Metadata, class: usize) -> u64 {
    let fields = event_roots(metadata, class).into_iter().flat_map(|root| metadata.subtree(root));
    fields.map(|id| metadata[id].alignment).fold(8, u64::max)
}

/// No value of a field takes fewer bits.
fn least_bits(metadata: &Metadata, id: FieldId) -> u64 {
    match &metadata[id].kind {
        Kind::Integer(Integer { layout: None, .. }) | Kind::Text { length: None, .. } => 8,
        Kind::Structure(members) => members.iter().map(|&id| least_bits(metadata, id)).sum(),
        Kind::Variant { options, .. } => {
            options.iter().map(|its| least_bits(metadata, its.field)).min().unwrap_or(0)
        }
        kind => kind.layout().map_or(0, |layout| layout.bits.into()),
    }
}

fn is_tiny(metadata: &Metadata, class: usize) -> bool {
    event_roots(metadata, class)
        .into_iter()
        .flatten()
        .map(|root| least_bits(metadata, root))
        .sum::<u64>()
        < 8
}

//! How the events of each trace are to be laid out.

use crate::convert::{Outbox, Refusal};
use ctf_core::FieldId;
use ctf_encode::{Translator, event_roots};
use ctf_metadata::{Adapted, Dialect, Metadata, Passage, Printable, Target};
use ctf_trace::{Schema, TraceSet};
use std::collections::BTreeSet;
use std::sync::Arc;

pub(super) struct Layout {
    pub source: Arc<Schema>,
    pub target: Arc<Schema>,
    /// The target's metadata.
    pub text: String,
    /// There are none if events keep their bytes.
    passages: Option<Vec<Passage>>,
    /// Whether its readers take bytes after the last event for another event.
    pub is_strict: bool,
    /// For each class, the bits that an event can be moved by and keep its bytes.
    pub alignments: Vec<u64>,
    /// Why the events cannot keep their bytes, once reading has shown that.
    pub obstacle: Option<&'static str>,
    pub was_unpacked: bool,
    /// The fields that had a value too wide for their new type.
    pub cut_fields: BTreeSet<FieldId>,
    dialect: Target,
    changes: Vec<String>,
    path: String,
}

impl Layout {
    /// With no `dialect`, it keeps the trace's metadata if it can.
    pub fn new(set: &TraceSet, trace: usize, dialect: Option<Target>) -> Result<Self, Refusal> {
        let opened = &set.traces[trace];
        let metadata = opened.schema.metadata();
        let nearest = if let Dialect::Draft | Dialect::Ctf1 = metadata.dialect {
            Target::Ctf1
        } else {
            Target::Ctf2
        };
        let mut layout = Self {
            source: opened.schema.clone(),
            target: opened.schema.clone(),
            text: opened.text.clone(),
            passages: None,
            is_strict: dialect == Some(Target::Ctf1),
            alignments: (0..metadata.events.len())
                .map(|class| alignment(metadata, class))
                .collect(),
            obstacle: None,
            was_unpacked: false,
            cut_fields: BTreeSet::new(),
            dialect: dialect.unwrap_or(nearest),
            changes: Vec::new(),
            path: Printable(set.trace_path(trace)).to_string(),
        };
        match dialect.map(|dialect| ctf_metadata::describe(metadata, dialect)) {
            None => {}
            Some(Ok(Adapted { text, changes, .. })) => {
                (layout.text, layout.changes) =
                    (text, changes.iter().map(ToString::to_string).collect());
            }
            Some(Err(obstacle)) => layout.reencode(&obstacle.to_string())?,
        }
        Ok(layout)
    }

    fn reencode(&mut self, reason: &str) -> Result<(), Refusal> {
        let Adapted { metadata, text, passages, changes, .. } =
            ctf_metadata::reencode(self.source.metadata(), self.dialect)
                .map_err(|cause| Refusal::Other(format!("{}: {cause}", self.path)))?;
        let all =
            format!("the events are encoded anew, behind plain headers, because of this: {reason}");
        self.changes = [all].into_iter().chain(changes.iter().map(ToString::to_string)).collect();
        (self.target, self.text, self.passages) =
            (Arc::new(Schema::new(metadata)), text, Some(passages));
        Ok(())
    }

    /// After a pass, changes those that met an obstacle. Returns whether any did.
    pub fn retry(layouts: &mut [Self], out: &mut Outbox) -> Result<bool, Refusal> {
        let mut must_restart = false;
        for layout in &mut *layouts {
            match layout.obstacle.take() {
                Some(cause) if layout.passages.is_some() => {
                    return Err(Refusal::Other(format!("{}: {cause}", layout.path)));
                }
                Some(cause) => layout.reencode(cause).map(|()| must_restart = true)?,
                None => {}
            }
        }
        if must_restart {
            out.restart();
        } else {
            layouts.iter().for_each(|layout| layout.tell(out));
        }
        Ok(must_restart)
    }

    fn tell(&self, out: &mut Outbox) {
        let unpacked = self
            .was_unpacked
            .then(|| "packets are written without their compression or cipher".to_owned());
        let cut = self.cut_fields.iter().map(|&field| {
            let path = self.source.metadata().path(field);
            format!(
                "`{}` has values of over 64 bits, of which only the low ones are kept",
                Printable(&path)
            )
        });
        for change in self.changes.iter().cloned().chain(unpacked).chain(cut) {
            out.change(if self.path.is_empty() {
                change
            } else {
                format!("{}: {change}", self.path)
            });
        }
    }

    /// There is none if events keep their bytes.
    pub fn translator(&self) -> Option<Translator<'_>> {
        let (source, target) = (self.source.metadata(), self.target.metadata());
        self.passages.as_deref().map(|passages| Translator { source, target, passages })
    }
}

fn alignment(metadata: &Metadata, class: usize) -> u64 {
    let fields = event_roots(metadata, class).into_iter().flat_map(|root| metadata.subtree(root));
    fields.map(|id| metadata[id].alignment).fold(8, u64::max)
}

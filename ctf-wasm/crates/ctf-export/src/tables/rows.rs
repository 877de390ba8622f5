//! The columns of the derived tables, and their cells.

use CellType::{Flag, Number, Text};
use ctf_analysis::{ThreadIds, short_label, short_name};
use ctf_causes::Finding;
use ctf_model::analyzer::{Activity, Analyzer, Span, SpanEnding, SpanRole, Time};
use ctf_model::driver::Driver;
use ctf_model::names::{Names, ObjectKind, Symbol, ThreadId};
use foldhash::HashMap;

/// What a column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellType {
    /// Signed integers of 64 bits.
    Number,
    /// Booleans.
    Flag,
    /// Strings.
    Text,
}

/// One value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    /// There is none, or it is not known.
    Null,
    /// An integer.
    Number(i64),
    /// A boolean.
    Flag(bool),
    /// The index of a text, among the [new ones](RowBatch::new_texts) of all batches.
    Text(u32),
}

/// The name and the columns of a table.
pub struct DerivedTable {
    /// Its name.
    pub name: &'static str,
    /// The name and the type of each column.
    pub columns: &'static [(&'static str, CellType)],
}

/// A table of stretches: these columns, and then those of time.
macro_rules! stretches {
    ($name:literal: $($column:expr),*) => {
        DerivedTable {
            name: $name,
            columns: &[
                ("thread", Text),
                ("thread_id", Text),
                $($column,)*
                ("begin_ns", Number),
                ("end_ns", Number),
                ("duration_ns", Number),
                ("status", Text),
            ],
        }
    };
}

/// All the tables.
pub const DERIVED_TABLES: [DerivedTable; 5] = [
    stretches!("spans": ("name", Text), ("label", Text), ("lane", Text)),
    stretches!("thread_states": ("state", Text), ("object", Text)),
    stretches!("waits": ("object", Text), ("kind", Text), ("holder", Text), ("has_failed", Flag)),
    stretches!("holds": ("object", Text)),
    DerivedTable {
        name: "findings",
        columns: &[
            ("kind", Text),
            ("text", Text),
            ("count", Number),
            ("begin_ns", Number),
            ("duration_ns", Number),
            ("thread", Text),
            ("object", Text),
            ("holder", Text),
            ("culprit", Text),
            ("site", Text),
            ("bytes", Number),
        ],
    },
];
const STATUSES: [&str; 3] = ["whole", "open", "uncertain"];
const SPANS: usize = 0;
const STATES: usize = 1;
const WAITS: usize = 2;
const HOLDS: usize = 3;
const FINDINGS: usize = 4;

/// Some rows of each table.
#[derive(Default)]
pub struct RowBatch {
    /// For each of the [tables](DERIVED_TABLES), its cells row by row.
    pub cells: [Vec<Cell>; DERIVED_TABLES.len()],
    /// The texts that no earlier batch had.
    pub new_texts: Vec<String>,
}

fn number(value: impl TryInto<i64>) -> Cell {
    value.try_into().map_or(Cell::Null, Cell::Number)
}

impl RowBatch {
    fn text(&mut self, text: Option<String>) -> Cell {
        text.map_or(Cell::Null, |text| {
            self.new_texts.push(text);
            Cell::Text(self.new_texts.len() as u32 - 1)
        })
    }

    /// The first batch.
    pub(super) fn of_findings(findings: &[Finding], names: &Names) -> Self {
        let threads: Vec<_> =
            (0..names.threads.len() as u32).map(|id| names.thread_text(ThreadId(id))).collect();
        let (mut batch, ids) = (Self::default(), ThreadIds::of(threads.iter().map(String::as_str)));
        for finding in findings {
            let Finding { thread, object, holder, culprits, site, .. } = finding;
            let named = [
                thread.as_ref(),
                object.as_ref(),
                holder.as_ref(),
                culprits.first(),
                site.as_ref(),
            ];
            let named = named.map(|name| batch.text(name.map(|name| ids.strip(name))));
            let texts =
                [finding.kind.name(), &finding.text].map(|text| batch.text(Some(text.into())));
            let numbers =
                [number(finding.count), number(finding.begin_ns), number(finding.duration_ns)];
            let bytes = finding.bytes.map_or(Cell::Null, number);
            batch.cells[FINDINGS]
                .extend(texts.into_iter().chain(numbers).chain(named).chain([bytes]));
        }
        batch
    }
}

/// What a text is made from. Each is made once.
#[derive(Clone, Copy)]
enum TextSource {
    Kind(ObjectKind),
    /// By its index in [`STATUSES`].
    Status(usize),
    Symbol(Symbol),
    Object(Symbol),
    /// Of a span with the first as its name.
    Label(Symbol, Symbol),
    Thread(ThreadId),
    ThreadId(ThreadId),
}

#[derive(Default)]
pub(super) struct RowCollector {
    /// Each wait has the last thread that held its object meanwhile.
    spans: Vec<(Span, Option<ThreadId>)>,
    /// For each lock, who held it last and until when.
    last_holds: HashMap<Symbol, (ThreadId, Time)>,
    /// By the key of its source, the index of each text that a batch has had.
    known: HashMap<u64, u32>,
    /// Of the texts of all batches.
    text_count: u32,
}

impl Analyzer for RowCollector {
    fn wants_details(&self) -> bool {
        true
    }

    fn span(&mut self, span: &Span) {
        let holder = match span.role {
            SpanRole::Hold(thread) => {
                self.last_holds.insert(span.label, (thread, span.end));
                None
            }
            SpanRole::Wait { thread, .. } => (self.last_holds.get(&span.label))
                .filter(|&&(holder, end)| holder != thread && end >= span.begin.time)
                .map(|&(holder, _)| holder),
            SpanRole::Span(_) | SpanRole::Thread { .. } if span.is_drawn() => None,
            _ => return,
        };
        self.spans.push((*span, holder));
    }
}

impl RowCollector {
    /// For the batches after this one.
    pub fn after(first: &RowBatch) -> Self {
        Self { text_count: first.new_texts.len() as u32, ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    pub fn take(&mut self, driver: &Driver, names: &Names) -> RowBatch {
        let RowBatch { mut cells, mut new_texts } = RowBatch::default();
        for (cells, table) in cells.iter_mut().zip(&DERIVED_TABLES).take(STATES + 1) {
            cells.reserve(self.spans.len() * table.columns.len());
        }
        let mut add = |source: TextSource| {
            new_texts.push(source.text(names));
            self.text_count += 1;
            self.text_count - 1
        };
        let mut text =
            |source: TextSource| *self.known.entry(source.key()).or_insert_with(|| add(source));
        let [whole, open, uncertain] = [0, 1, 2].map(|status| text(TextSource::Status(status)));
        let mut push = |row: &mut Vec<Cell>, source: Option<TextSource>| match source {
            Some(source) => row.push(Cell::Text(text(source))),
            None => row.push(Cell::Null),
        };
        for &(ref span, holder) in &self.spans {
            let title = names.lanes[span.lane.index()].title;
            let (table, thread) = match span.role {
                SpanRole::Thread { thread, .. } => (STATES, Some(thread)),
                SpanRole::Wait { thread, .. } => (WAITS, Some(thread)),
                SpanRole::Hold(thread) => (HOLDS, Some(thread)),
                _ => {
                    (SPANS, names.symbols.thread_of(title).or(names.symbols.thread_of(span.label)))
                }
            };
            let row = &mut cells[table];
            push(row, thread.map(TextSource::Thread));
            push(row, thread.map(TextSource::ThreadId));
            match span.role {
                SpanRole::Span(rule) => {
                    let name = driver.plan.spans[rule as usize].name;
                    push(row, Some(TextSource::Symbol(name)));
                    push(row, Some(TextSource::Label(name, span.label)));
                    push(row, Some(TextSource::Symbol(title)));
                }
                SpanRole::Thread { activity, .. } => {
                    let object =
                        if let Activity::Waiting(object) = activity { object } else { None };
                    push(
                        row,
                        Some(TextSource::Symbol(object.map_or(span.label, |_| Symbol::BLOCKED))),
                    );
                    push(row, object.map(TextSource::Object));
                }
                SpanRole::Wait { has_failed, .. } => {
                    push(row, Some(TextSource::Object(span.label)));
                    push(row, names.object_kind(span.label).map(TextSource::Kind));
                    push(row, holder.map(TextSource::Thread));
                    row.push(if span.lacks_end() { Cell::Null } else { Cell::Flag(has_failed) });
                }
                _ => push(row, Some(TextSource::Object(span.label))),
            }
            let status = match span.ending {
                _ if span.is_uncertain => uncertain,
                SpanEnding::Seen if !span.lacks_begin => whole,
                _ => open,
            };
            row.push(number(driver.nanos(span.begin.time).0));
            row.push(number(driver.nanos(span.end).0));
            row.push(if status == whole { Cell::Number(span.length()) } else { Cell::Null });
            row.push(Cell::Text(status));
        }
        self.spans.clear();
        RowBatch { cells, new_texts }
    }
}

fn kind_name(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Semaphore => "semaphore",
        ObjectKind::Lock => "lock",
        ObjectKind::Queue => "queue",
        ObjectKind::Scheduler => "scheduler",
    }
}

impl TextSource {
    /// One word hashes faster than the whole. No id has 30 bits.
    #[inline(always)]
    fn key(self) -> u64 {
        let (kind, first, second) = match self {
            Self::Kind(kind) => (0, kind as u32, 0),
            Self::Status(status) => (1, status as u32, 0),
            Self::Symbol(symbol) => (2, symbol.0, 0),
            Self::Object(object) => (3, object.0, 0),
            Self::Label(name, label) => (4, name.0, label.0),
            Self::Thread(thread) => (5, thread.0, 0),
            Self::ThreadId(thread) => (6, thread.0, 0),
        };
        kind << 60 | u64::from(second) << 30 | u64::from(first)
    }

    fn text(self, names: &Names) -> String {
        let symbols = &names.symbols;
        match self {
            Self::Kind(kind) => kind_name(kind).into(),
            Self::Status(status) => STATUSES[status].into(),
            Self::Symbol(symbol) => symbols.text(symbol),
            Self::Object(object) => names.object_text(object),
            Self::Label(_, label) if symbols.thread_of(label).is_some() => {
                short_name(&symbols.text(label)).into()
            }
            Self::Label(name, label) => {
                short_label(&symbols.text(name), &symbols.text(label)).into()
            }
            Self::Thread(thread) => short_name(&names.thread_text(thread)).into(),
            Self::ThreadId(thread) => symbols.own_text(names.threads[thread.index()].symbol),
        }
    }
}

//! The tables of what the rules make of the events.

use super::column::{ColumnType, Levels, ParquetColumn};
use super::table::Tables;
use crate::writer::Outbox;
use ctf_export::{Cell, CellType, DERIVED_TABLES, DerivedTable, RowBatch};
use ctf_parallel::Workers;
use parquet::errors::ParquetError;
use parquet::schema::types::Type;
use std::sync::Arc;

/// No class can take their names in it, and a glob for the events' tables passes over it.
const FOLDER: &str = "derived";
/// Of their own, so that their row groups do not depend on when their rows come.
const HELD_BYTES: usize = 16 << 20;

pub(super) struct DerivedTables {
    folder: String,
    tables: Tables,
    is_created: bool,
    texts: Vec<String>,
}

impl DerivedTables {
    pub fn new(folder: &str, workers: &Workers) -> Self {
        let (folder, tables) = (format!("{folder}/{FOLDER}"), Tables::new(HELD_BYTES, workers));
        Self { folder, tables, is_created: false, texts: Vec::new() }
    }

    fn create(&mut self, table: &DerivedTable, out: &mut Outbox) -> Result<(), ParquetError> {
        let types = table.columns.iter().map(|(name, kind)| match kind {
            CellType::Number => (name, ColumnType::Integer { bits: 64, is_signed: true }),
            CellType::Flag => (name, ColumnType::Boolean),
            CellType::Text => (name, ColumnType::Text),
        });
        let fields = types.clone().map(|(name, kind)| kind.field(name).map(Arc::new));
        let schema = Type::group_type_builder(table.name)
            .with_fields(fields.collect::<Result<_, _>>()?)
            .build()?;
        let columns = types.map(|(_, kind)| ParquetColumn::new(kind)).collect();
        let path = format!("{}/{}.parquet", self.folder, table.name);
        self.tables.create(&path, schema, columns, out).map(drop)
    }

    pub fn add(&mut self, batch: RowBatch, out: &mut Outbox) -> Result<(), ParquetError> {
        const TOP: Levels = Levels { definition: 0, repetition: 0 };
        self.texts.extend(batch.new_texts);
        if batch.cells.iter().all(Vec::is_empty) {
            return Ok(());
        }
        // All are made, so that a query finds an empty one rather than none.
        if !std::mem::replace(&mut self.is_created, true) {
            DERIVED_TABLES.iter().try_for_each(|table| self.create(table, out))?;
        }
        let push = |cell: Cell, column: &mut ParquetColumn| match cell {
            Cell::Null => column.push_null(TOP),
            Cell::Number(number) => column.push_word(number as u64, TOP),
            Cell::Flag(flag) => column.push_word(flag.into(), TOP),
            Cell::Text(index) => {
                column.push_keyed(index as usize, || &self.texts[index as usize], TOP)
            }
        };
        for (table, cells) in batch.cells.iter().enumerate() {
            self.tables.add(table, |columns| {
                let mut bytes = 0;
                for row in cells.chunks_exact(columns.len()) {
                    bytes += row
                        .iter()
                        .zip(&mut *columns)
                        .map(|(&cell, column)| push(cell, column))
                        .sum::<usize>();
                }
                bytes
            });
        }
        self.tables.make_room(out)
    }

    pub fn close(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        self.tables.close(out)
    }
}

//! The tables of what the rules make of the events.

use super::column::{ColumnType, Levels, ParquetColumn};
use super::table::Tables;
use crate::formats::values::ScalarValue;
use crate::writer::Outbox;
use ctf_export::{Cell, CellType, DERIVED_TABLES, RowBatch};
use parquet::errors::ParquetError;
use parquet::schema::types::Type;
use std::sync::Arc;

/// No class can take their names in it, and a glob for the events' tables passes over it.
const FOLDER: &str = "derived";

/// Makes all the tables, so that a query finds an empty one rather than none. Gives their indexes.
pub(super) fn create(
    folder: &str,
    tables: &mut Tables,
    out: &mut Outbox,
) -> Result<Vec<usize>, ParquetError> {
    let create = |table: &ctf_export::DerivedTable| {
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
        tables.create(&format!("{folder}/{FOLDER}/{}.parquet", table.name), schema, columns, out)
    };
    DERIVED_TABLES.iter().map(create).collect()
}

pub(super) fn add(batch: &RowBatch, places: &[usize], tables: &mut Tables) {
    const TOP: Levels = Levels { definition: 0, repetition: 0 };
    for (cells, &table) in batch.cells.iter().zip(places) {
        tables.add(table, |columns| {
            let mut bytes = 0;
            for (&cell, column) in cells.iter().zip((0..columns.len()).cycle()) {
                let value = match cell {
                    Cell::Null => None,
                    Cell::Number(number) => Some(ScalarValue::Signed(number)),
                    Cell::Flag(flag) => Some(ScalarValue::Boolean(flag)),
                    Cell::Text(index) => {
                        Some(ScalarValue::Text((&*batch.texts[index as usize]).into()))
                    }
                };
                let column = &mut columns[column];
                bytes += value
                    .and_then(|value| column.push(&value, TOP))
                    .unwrap_or_else(|| column.push_null(TOP));
            }
            bytes
        });
    }
}

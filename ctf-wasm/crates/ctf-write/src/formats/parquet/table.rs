//! Parquet files that are being written, within one budget of memory.

use super::column::ParquetColumn;
use crate::writer::{FileId, Outbox};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use std::sync::Arc;

/// The most that all tables together keep in memory. Beyond that, the largest get a row group.
const HELD_BYTES: usize = 48 << 20;

struct Table {
    file: FileId,
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<ParquetColumn>,
    held_bytes: usize,
}

#[derive(Default)]
pub(super) struct Tables {
    all: Vec<Table>,
    held_bytes: usize,
}

impl Tables {
    /// Gives the new table's index.
    pub fn create(
        &mut self,
        path: &str,
        schema: Type,
        columns: Vec<ParquetColumn>,
        out: &mut Outbox,
    ) -> Result<usize, ParquetError> {
        // An index of pages would stay in memory until the end.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let writer =
            SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties.build()))?;
        self.all.push(Table { file: out.create(path), writer, columns, held_bytes: 0 });
        Ok(self.all.len() - 1)
    }

    pub fn schema(&self, table: usize) -> &Type {
        self.all[table].writer.schema_descr().root_schema()
    }

    /// `fill` adds whole rows, and gives the bytes that they take.
    #[inline]
    pub fn add(&mut self, table: usize, fill: impl FnOnce(&mut [ParquetColumn]) -> usize) {
        let table = &mut self.all[table];
        let bytes = fill(&mut table.columns);
        (table.held_bytes, self.held_bytes) = (table.held_bytes + bytes, self.held_bytes + bytes);
    }

    #[inline]
    pub fn make_room(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        if self.held_bytes <= HELD_BYTES {
            return Ok(());
        }
        while self.held_bytes > HELD_BYTES / 2
            && let Some(table) = self.all.iter_mut().max_by_key(|table| table.held_bytes)
        {
            self.held_bytes -= table.held_bytes;
            table.flush(out)?;
        }
        Ok(())
    }

    /// Ends all the files.
    pub fn close(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        for mut table in std::mem::take(self).all {
            table.flush(out)?;
            out.append(table.file, &table.writer.into_inner()?);
        }
        Ok(())
    }
}

impl Table {
    fn flush(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        if std::mem::take(&mut self.held_bytes) > 0 {
            let mut group = self.writer.next_row_group()?;
            for column in &mut self.columns {
                let Some(mut writer) = group.next_column()? else { break };
                column.drain(&mut writer)?;
                writer.close()?;
            }
            group.close()?;
        }
        out.append(self.file, &std::mem::take(self.writer.inner_mut()));
        Ok(())
    }
}

//! Parquet files that are being written, within one budget of memory.

use super::chunk::{self, Chunk};
use super::column::ParquetColumn;
use crate::writer::{FileId, Outbox};
use ctf_parallel::{Ordered, Workers};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;
use std::sync::Arc;

struct Table {
    file: FileId,
    writer: SerializedFileWriter<Vec<u8>>,
    columns: Vec<ParquetColumn>,
    held_bytes: usize,
}

pub(super) struct Tables {
    all: Vec<Table>,
    held_bytes: usize,
    /// The most that all tables together hold. Beyond that, the largest get a row group.
    budget: usize,
    /// The tables whose row groups are being encoded, and all the chunks of those.
    flushed: Vec<usize>,
    chunks: Ordered<Result<Chunk, ParquetError>>,
}

impl Tables {
    pub fn new(budget: usize, workers: &Workers) -> Self {
        let (all, flushed) = Default::default();
        Self { all, held_bytes: 0, budget, flushed, chunks: Ordered::new(workers) }
    }

    /// Gives the new table's index.
    pub fn create(
        &mut self,
        path: &str,
        schema: Type,
        columns: Vec<ParquetColumn>,
        out: &mut Outbox,
    ) -> Result<usize, ParquetError> {
        let properties = WriterProperties::builder().set_offset_index_disabled(true);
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
        if self.held_bytes <= self.budget {
            Ok(())
        } else {
            self.flush_down_to(self.budget / 2, out)
        }
    }

    fn flush_down_to(&mut self, bytes: usize, out: &mut Outbox) -> Result<(), ParquetError> {
        self.write_flushed(out)?;
        let mut largest: Vec<_> = (0..self.all.len()).collect();
        largest.sort_by_key(|&index| self.all[index].held_bytes);
        while let Some(index) = largest.pop().filter(|_| self.held_bytes > bytes) {
            let Table { writer, columns, held_bytes, .. } = &mut self.all[index];
            self.held_bytes -= std::mem::take(held_bytes);
            for (column, described) in columns.iter_mut().zip(writer.schema_descr().columns()) {
                let (column, described) = (column.take(), described.clone());
                self.chunks.spawn(move || chunk::encode(column, described));
            }
            self.flushed.push(index);
        }
        Ok(())
    }

    fn write_flushed(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        for index in self.flushed.drain(..) {
            let Table { file, writer, columns, .. } = &mut self.all[index];
            let mut group = writer.next_row_group()?;
            for chunk in columns.iter().map_while(|_| self.chunks.pop()) {
                chunk.and_then(|(bytes, closed)| group.append_column(&bytes, closed))?;
            }
            group.close()?;
            out.append(*file, &std::mem::take(writer.inner_mut()));
        }
        Ok(())
    }

    /// Ends all the files.
    pub fn close(&mut self, out: &mut Outbox) -> Result<(), ParquetError> {
        self.flush_down_to(0, out)?;
        self.write_flushed(out)?;
        for table in self.all.drain(..) {
            out.append(table.file, &table.writer.into_inner()?);
        }
        Ok(())
    }
}

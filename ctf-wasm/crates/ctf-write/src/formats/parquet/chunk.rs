//! From the values of a column to its chunk in a row group: one page, after any dictionary.

use super::column::{ColumnType, ParquetColumn};
use super::encodings;
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

/// Integers of 32 and of 64 bits that lie this close together are stored by their differences. Some
/// readers have gone wrong on wider ones.
const CLOSE: [u64; 2] = [1 << 30, 1 << 47];

/// Its bytes, and what the file says of it.
pub(super) type Chunk = (Bytes, ColumnCloseResult);

pub(super) fn encode(
    mut column: ParquetColumn,
    described: ColumnDescPtr,
) -> Result<Chunk, ParquetError> {
    let (mut page, mut sink) = (Vec::new(), TrackedWrite::new(Vec::new()));
    let repetitions = column.runs().map(|(levels, length)| (levels.repetition, length));
    encodings::levels(repetitions, described.max_rep_level(), &mut page);
    let definitions = column.runs().map(|(levels, length)| (levels.definition, length));
    encodings::levels(definitions, described.max_def_level(), &mut page);
    let rows = column
        .runs()
        .filter(|(levels, _)| levels.repetition == 0)
        .map(|(_, length)| u64::from(length))
        .sum();
    let mut metadata = ColumnChunkMetaData::builder(described);
    if let Some(statistics) = statistics(&column) {
        metadata = metadata.set_statistics(statistics);
    }
    let encoding = write_values(&mut column, &mut page);
    let (mut pages, mut unpacked_size) = (SerializedPageWriter::new(&mut sink), 0);
    let mut write = |plain: &[u8], page: &dyn Fn(Bytes) -> Page| {
        let packed = snap::raw::Encoder::new()
            .compress_vec(plain)
            .map_err(|cause| ParquetError::External(cause.into()))?;
        let written = pages.write_page(CompressedPage::new(page(packed.into()), plain.len()))?;
        unpacked_size += written.uncompressed_size as i64;
        Ok::<_, ParquetError>(written.offset as i64)
    };
    let mut encodings = vec![Encoding::RLE, encoding];
    if encoding == Encoding::RLE_DICTIONARY {
        let (mut entries, num_values) = (Vec::new(), column.texts.len() as u32);
        for text in &column.texts {
            entries.extend_from_slice(&(text.len() as u32).to_le_bytes());
            entries.extend_from_slice(text);
        }
        let encoding = Encoding::PLAIN;
        let offset = write(&entries, &|buf| Page::DictionaryPage {
            buf,
            num_values,
            encoding,
            is_sorted: false,
        })?;
        metadata = metadata.set_dictionary_page_offset(Some(offset));
        encodings.push(encoding);
    }
    let offset = write(&page, &|buf| Page::DataPage {
        buf,
        num_values: column.count,
        encoding,
        def_level_encoding: Encoding::RLE,
        rep_level_encoding: Encoding::RLE,
        statistics: None,
    })?;
    let bytes = sink.into_inner()?;
    let metadata = metadata
        .set_encodings(encodings)
        .set_compression(Compression::SNAPPY)
        .set_num_values(column.count.into())
        .set_data_page_offset(offset)
        .set_total_compressed_size(bytes.len() as i64)
        .set_total_uncompressed_size(unpacked_size)
        .build()?;
    let (bytes_written, (bloom_filter, column_index, offset_index)) =
        (bytes.len() as u64, Default::default());
    let closed = ColumnCloseResult {
        bytes_written,
        rows_written: rows,
        metadata,
        bloom_filter,
        column_index,
        offset_index,
    };
    Ok((bytes.into(), closed))
}

/// The extremes of integers let a reader pass over a row group, as for a range of time.
fn statistics(column: &ParquetColumn) -> Option<Statistics> {
    let ColumnType::Integer { bits, is_signed } = column.class else { return None };
    let (low, high) = extremes(&column.words, is_signed).unzip();
    let nulls = Some(u64::from(column.count) - column.words.len() as u64);
    Some(match bits {
        ..=32 => Statistics::int32(
            low.map(|low| low as i32),
            high.map(|high| high as i32),
            None,
            nulls,
            false,
        ),
        _ => Statistics::int64(
            low.map(|low| low as i64),
            high.map(|high| high as i64),
            None,
            nulls,
            false,
        ),
    })
}

fn extremes(words: &[u64], is_signed: bool) -> Option<(u64, u64)> {
    let flip = u64::from(is_signed) << 63;
    let widen = |(low, high): (u64, u64), word: &u64| (low.min(word ^ flip), high.max(word ^ flip));
    let (low, high) = words.iter().fold((u64::MAX, 0), widen);
    (low <= high).then_some((low ^ flip, high ^ flip))
}

fn write_values(
    ParquetColumn { class, words, texts, .. }: &mut ParquetColumn,
    out: &mut Vec<u8>,
) -> Encoding {
    let is_short = matches!(class, ColumnType::Integer { bits: ..=32, .. } | ColumnType::Single);
    match class {
        _ if words.is_empty() => return Encoding::PLAIN,
        ColumnType::Text | ColumnType::Blob => {
            encodings::indexes(words, texts.len(), out);
            return Encoding::RLE_DICTIONARY;
        }
        ColumnType::Boolean => {
            encodings::pack(words, 1, 8, out);
            return Encoding::PLAIN;
        }
        ColumnType::Single => {
            words
                .iter_mut()
                .for_each(|word| *word = (f64::from_bits(*word) as f32).to_bits().into());
        }
        ColumnType::Double => {}
        ColumnType::Integer { .. } => {
            // Parquet stores an unsigned integer as the signed one with its bits.
            words.iter_mut().filter(|_| is_short).for_each(|word| *word = *word as i32 as u64);
            let is_close =
                |(low, high): (u64, u64)| high.wrapping_sub(low) < CLOSE[usize::from(!is_short)];
            if extremes(words, true).is_some_and(is_close) {
                encodings::differences(words, out);
                return Encoding::DELTA_BINARY_PACKED;
            }
        }
    }
    match is_short {
        true => out.extend(words.iter().flat_map(|&word| (word as u32).to_le_bytes())),
        false => out.extend(words.iter().flat_map(|word| word.to_le_bytes())),
    }
    Encoding::PLAIN
}

#[cfg(test)]
mod tests {
    use super::super::column::Levels;
    use super::*;
    use crate::formats::values::ScalarValue;
    use ctf_test_support::random::for_seeds;
    use fastrand::Rng;
    use parquet::file::reader::{FileReader, SerializedFileReader};
    use parquet::file::writer::SerializedFileWriter;
    use parquet::record::Field;
    use parquet::schema::types::Type;

    /// A word, as it is given to a column and as the library should read it.
    fn value_of(class: ColumnType, word: u64) -> (ScalarValue<'static>, Field) {
        match class {
            ColumnType::Boolean => {
                (ScalarValue::Boolean(word & 1 == 1), Field::Bool(word & 1 == 1))
            }
            ColumnType::Integer { bits: 32, is_signed: true } => {
                (ScalarValue::Signed((word as i32).into()), Field::Int(word as i32))
            }
            ColumnType::Integer { bits: 32, .. } => {
                (ScalarValue::Unsigned((word as u32).into()), Field::UInt(word as u32))
            }
            ColumnType::Integer { is_signed: true, .. } => {
                (ScalarValue::Signed(word as i64), Field::Long(word as i64))
            }
            ColumnType::Integer { .. } => (ScalarValue::Unsigned(word), Field::ULong(word)),
            ColumnType::Single => {
                (ScalarValue::Float((word as f32).into()), Field::Float(word as f32))
            }
            ColumnType::Double => (ScalarValue::Float(word as f64), Field::Double(word as f64)),
            _ => (ScalarValue::Text(word.to_string().into()), Field::Str(word.to_string())),
        }
    }

    fn read_back(column: ParquetColumn) -> Vec<Field> {
        let fields = vec![column.class.field("only").unwrap().into()];
        let schema = Type::group_type_builder("table").with_fields(fields).build().unwrap();
        let mut writer =
            SerializedFileWriter::new(Vec::new(), schema.into(), Default::default()).unwrap();
        let (bytes, closed) = encode(column, writer.schema_descr().column(0)).unwrap();
        let mut group = writer.next_row_group().unwrap();
        group.append_column(&bytes, closed).unwrap();
        group.close().unwrap();
        let reader = SerializedFileReader::new(Bytes::from(writer.into_inner().unwrap())).unwrap();
        reader
            .get_row_iter(None)
            .unwrap()
            .map(|row| row.unwrap().into_columns().remove(0).1)
            .collect()
    }

    #[test]
    fn the_library_reads_back_any_column() {
        let integer =
            |rng: &mut Rng| ColumnType::Integer { bits: 32 << rng.u32(..2), is_signed: rng.bool() };
        for_seeds(1500, |rng| {
            let others =
                [ColumnType::Boolean, ColumnType::Single, ColumnType::Double, ColumnType::Text];
            let class = if rng.bool() { integer(rng) } else { others[rng.usize(..4)] };
            let base = [0, 1 << 31, 1 << 63, rng.u64(..)][rng.usize(..4)];
            let (spread, nulls, most) =
                (u64::MAX >> rng.u32(..64) >> 1, [0, 3, 100][rng.usize(..3)], 2 << rng.u32(..11));
            let (mut column, mut expected) = (ParquetColumn::new(class), Vec::new());
            for _ in 0..rng.usize(1..most) {
                let (value, field) =
                    value_of(class, base.wrapping_add(rng.u64(..=spread)).wrapping_sub(spread / 2));
                if rng.u32(..100) < nulls {
                    column.push_null(Levels::default());
                    expected.push(Field::Null);
                } else {
                    column.push(&value, Levels::default()).unwrap();
                    expected.push(field);
                }
            }
            assert_eq!(read_back(column), expected);
        });
    }

    #[test]
    fn extremes_go_by_the_sign() {
        let words = [5, -3_i64 as u64, 9];
        assert_eq!(extremes(&words, true), Some((words[1], 9)));
        assert_eq!(extremes(&words, false), Some((5, words[1])));
        assert_eq!(extremes(&[], true), None);
    }
}

//! The values of a column that wait for their row group.

use crate::formats::values::ScalarValue;
use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::ParquetError;
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::Type;

/// Strings that are handed to the writer at once. It needs a `ByteArray` for each.
const STRINGS_AT_ONCE: usize = 4096;

#[derive(Clone, Copy)]
pub(super) enum ColumnType {
    Boolean,
    Integer { bits: u32, is_signed: bool },
    Single,
    Double,
    Text,
    Blob,
}

/// How deep a value is defined, and at which depth of lists it repeats.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    pub definition: i16,
    pub repetition: i16,
}

pub(super) struct ParquetColumn {
    class: ColumnType,
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    /// The bits of each number, or the end of each string in `bytes`.
    words: Vec<u64>,
    bytes: Vec<u8>,
    /// The definition level of a value that is not null.
    full: i16,
}

impl ColumnType {
    pub fn field(self, name: &str) -> Result<Type, ParquetError> {
        use ConvertedType as Logical;
        let (physical, logical) = match self {
            Self::Boolean => (Physical::BOOLEAN, Logical::NONE),
            Self::Integer { bits, is_signed } => {
                let (physical, kinds) = match bits {
                    ..=8 => (Physical::INT32, [Logical::UINT_8, Logical::INT_8]),
                    9..=16 => (Physical::INT32, [Logical::UINT_16, Logical::INT_16]),
                    17..=32 => (Physical::INT32, [Logical::UINT_32, Logical::INT_32]),
                    _ => (Physical::INT64, [Logical::UINT_64, Logical::INT_64]),
                };
                (physical, kinds[usize::from(is_signed)])
            }
            Self::Single => (Physical::FLOAT, Logical::NONE),
            Self::Double => (Physical::DOUBLE, Logical::NONE),
            Self::Text => (Physical::BYTE_ARRAY, Logical::UTF8),
            Self::Blob => (Physical::BYTE_ARRAY, Logical::NONE),
        };
        Type::primitive_type_builder(name, physical)
            .with_repetition(Repetition::OPTIONAL)
            .with_converted_type(logical)
            .build()
    }
}

impl ParquetColumn {
    pub fn new(class: ColumnType) -> Self {
        Self {
            class,
            definitions: Vec::new(),
            repetitions: Vec::new(),
            words: Vec::new(),
            bytes: Vec::new(),
            full: -1,
        }
    }

    /// Returns the bytes of memory that this takes, as [`Self::push`] does.
    pub fn push_null(&mut self, levels: Levels) -> usize {
        self.definitions.push(levels.definition);
        self.repetitions.push(levels.repetition);
        size_of::<Levels>()
    }

    /// `None` if the value does not fit. `levels` are those of what holds the column.
    pub fn push(&mut self, value: &ScalarValue<'_>, levels: Levels) -> Option<usize> {
        let before = self.bytes.len();
        let mut keep = |bytes: &[u8]| {
            self.bytes.extend_from_slice(bytes);
            self.bytes.len() as u64
        };
        let word = match (self.class, value) {
            (ColumnType::Text, ScalarValue::Unsigned(value)) => keep(value.to_string().as_bytes()),
            (ColumnType::Text, ScalarValue::Signed(value)) => keep(value.to_string().as_bytes()),
            (ColumnType::Text, ScalarValue::Wide(digits)) => keep(digits.as_bytes()),
            (ColumnType::Integer { is_signed: true, .. }, &ScalarValue::Unsigned(value)) => {
                i64::try_from(value).ok()? as u64
            }
            (_, ScalarValue::Wide(_)) => return None,
            (_, ScalarValue::Text(text)) => keep(text.as_bytes()),
            (_, ScalarValue::Blob(bytes)) => keep(bytes),
            (_, &ScalarValue::Unsigned(value)) => value,
            (_, &ScalarValue::Signed(value)) => value as u64,
            (_, &ScalarValue::Boolean(value)) => value.into(),
            (_, ScalarValue::Float(value)) => value.to_bits(),
        };
        self.words.push(word);
        self.full = levels.definition + 1;
        Some(
            self.push_null(Levels { definition: self.full, ..levels })
                + size_of::<u64>()
                + self.bytes.len()
                - before,
        )
    }

    pub fn drain(&mut self, writer: &mut SerializedColumnWriter<'_>) -> Result<(), ParquetError> {
        let Self { definitions, repetitions, words, bytes, full, .. } =
            std::mem::replace(self, Self::new(self.class));
        let (bytes, mut level, mut value, mut offset) = (ByteArray::from(bytes), 0, 0, 0);
        while level < definitions.len() {
            // A batch must hold whole rows.
            let end = (level + STRINGS_AT_ONCE..definitions.len())
                .find(|&at| repetitions[at] == 0)
                .unwrap_or(definitions.len());
            let (defined, repeated) =
                (Some(&definitions[level..end]), Some(&repetitions[level..end]));
            let count = definitions[level..end].iter().filter(|&&its| its == full).count();
            let words = &words[value..value + count];
            fn each<T>(words: &[u64], convert: impl FnMut(u64) -> T) -> Vec<T> {
                words.iter().copied().map(convert).collect()
            }
            match writer.untyped() {
                ColumnWriter::BoolColumnWriter(out) => {
                    out.write_batch(&each(words, |word| word != 0), defined, repeated)
                }
                ColumnWriter::Int32ColumnWriter(out) => {
                    out.write_batch(&each(words, |word| word as i32), defined, repeated)
                }
                ColumnWriter::Int64ColumnWriter(out) => {
                    out.write_batch(&each(words, |word| word as i64), defined, repeated)
                }
                ColumnWriter::FloatColumnWriter(out) => out.write_batch(
                    &each(words, |word| f64::from_bits(word) as f32),
                    defined,
                    repeated,
                ),
                ColumnWriter::DoubleColumnWriter(out) => {
                    out.write_batch(&each(words, f64::from_bits), defined, repeated)
                }
                ColumnWriter::ByteArrayColumnWriter(out) => {
                    let string = |end| {
                        let start = std::mem::replace(&mut offset, end as usize);
                        bytes.slice(start, offset - start)
                    };
                    out.write_batch(&each(words, string), defined, repeated)
                }
                _ => Err(ParquetError::General("no column has this type".into())),
            }?;
            (level, value) = (end, value + count);
        }
        Ok(())
    }
}

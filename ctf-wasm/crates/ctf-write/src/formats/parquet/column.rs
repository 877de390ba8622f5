//! The values of a column that wait for their row group.

use crate::formats::values::ScalarValue;
use indexmap::IndexSet;
use parquet::basic::{ConvertedType, Repetition, Type as Physical};
use parquet::errors::ParquetError;
use parquet::schema::types::Type;

/// What a string of a dictionary takes beside its bytes.
const ENTRY_BYTES: usize = 48;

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
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Levels {
    pub definition: i16,
    pub repetition: i16,
}

pub(super) struct ParquetColumn {
    pub class: ColumnType,
    /// Each change of the levels, with the number of values and nulls before it.
    changes: Vec<(Levels, u32)>,
    levels: Levels,
    /// Its values and nulls.
    pub count: u32,
    /// The bits of each number, or the index of each string in `texts`.
    pub words: Vec<u64>,
    pub texts: IndexSet<Box<[u8]>, foldhash::fast::RandomState>,
    /// By the key that a string was given with, one more than its index.
    keyed: Vec<u32>,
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

/// Each method that adds something returns the bytes of memory that this takes. Its `levels` are
/// those of what holds the column.
impl ParquetColumn {
    pub fn new(class: ColumnType) -> Self {
        let (changes, levels, words, texts, keyed) = Default::default();
        Self { class, changes, levels, count: 0, words, texts, keyed }
    }

    #[inline(always)]
    pub fn push_null(&mut self, levels: Levels) -> usize {
        self.count += 1;
        if levels == self.levels {
            return 1;
        }
        self.changes.push((levels, self.count - 1));
        self.levels = levels;
        size_of::<(Levels, u32)>()
    }

    #[inline(always)]
    pub fn push_word(&mut self, word: u64, levels: Levels) -> usize {
        self.words.push(word);
        self.push_null(Levels { definition: levels.definition + 1, ..levels }) + size_of::<u64>()
    }

    #[inline]
    pub fn push_text(&mut self, text: &[u8], levels: Levels) -> usize {
        let (index, bytes) = match self.texts.get_index_of(text) {
            Some(index) => (index, 0),
            None => (self.texts.insert_full(text.into()).0, text.len() + ENTRY_BYTES),
        };
        self.push_word(index as u64, levels) + bytes
    }

    /// For a text that always comes with the same small `key`, which saves hashing it.
    #[inline(always)]
    pub fn push_keyed<'a>(
        &mut self,
        key: usize,
        text: impl FnOnce() -> &'a str,
        levels: Levels,
    ) -> usize {
        match self.keyed.get(key) {
            Some(&known @ 1..) => self.push_word((known - 1).into(), levels),
            _ => self.add_key(key, text(), levels),
        }
    }

    #[cold]
    fn add_key(&mut self, key: usize, text: &str, levels: Levels) -> usize {
        let (bytes, keys) = (self.push_text(text.as_bytes(), levels), self.keyed.len());
        self.keyed.resize(keys.max(key + 1), 0);
        self.keyed[key] = self.words[self.words.len() - 1] as u32 + 1;
        bytes + size_of_val(&self.keyed[keys..])
    }

    /// `None` if the value does not fit.
    #[inline(always)]
    pub fn push(&mut self, value: &ScalarValue<'_>, levels: Levels) -> Option<usize> {
        let mut digits = itoa::Buffer::new();
        let word = match (self.class, value) {
            (ColumnType::Text, &ScalarValue::Unsigned(value)) => {
                return Some(self.push_text(digits.format(value).as_bytes(), levels));
            }
            (ColumnType::Text, &ScalarValue::Signed(value)) => {
                return Some(self.push_text(digits.format(value).as_bytes(), levels));
            }
            (ColumnType::Text, ScalarValue::Wide(digits)) => {
                return Some(self.push_text(digits.as_bytes(), levels));
            }
            (ColumnType::Integer { is_signed: true, .. }, &ScalarValue::Unsigned(value)) => {
                i64::try_from(value).ok()? as u64
            }
            (_, ScalarValue::Wide(_)) => return None,
            (_, ScalarValue::Text(text)) => return Some(self.push_text(text.as_bytes(), levels)),
            (_, ScalarValue::Blob(bytes)) => return Some(self.push_text(bytes, levels)),
            (_, &ScalarValue::Unsigned(value)) => value,
            (_, &ScalarValue::Signed(value)) => value as u64,
            (_, &ScalarValue::Boolean(value)) => value.into(),
            (_, ScalarValue::Float(value)) => value.to_bits(),
        };
        Some(self.push_word(word, levels))
    }

    /// The levels of each run of values and nulls that share them, and its length.
    pub fn runs(&self) -> impl Iterator<Item = (Levels, u32)> {
        let starts = [(Levels::default(), 0)].into_iter().chain(self.changes.iter().copied());
        let ends = self.changes.iter().map(|&(_, start)| start).chain([self.count]);
        starts.zip(ends).map(|((levels, start), end)| (levels, end - start)).filter(|run| run.1 > 0)
    }

    /// Moves its values to a new column.
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.class))
    }
}

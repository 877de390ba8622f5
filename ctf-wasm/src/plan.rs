//! Which fields are flattened, and in what form.

#[cfg(feature = "full")]
use ctf_firmware::LogFormat;
use ctf_metadata::{Encoding, Field, Integer, Kind, Length, Metadata};
use ctf_read::FieldId;
use serde::Serialize;
use std::borrow::Cow;

/// The widest integer that a double holds exactly.
const DOUBLE_BITS: u32 = 53;

/// How an integer is written. It follows from the declaration, never from the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Form {
    /// A double.
    Number,
    /// A word.
    Unsigned,
    /// A word, in two's complement.
    Signed,
    /// A count of words, and then the words in two's complement from the least significant.
    Wide,
}

impl Form {
    pub fn of(integer: &Integer) -> Self {
        match integer.layout.map(|layout| layout.bits) {
            Some(..=DOUBLE_BITS) => Self::Number,
            Some(..=64) if integer.signed => Self::Signed,
            Some(..=64) => Self::Unsigned,
            _ => Self::Wide,
        }
    }
}

/// What the bytes of a field are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TextForm {
    Blob,
    /// UTF-8 with no NUL.
    Terminated,
    /// UTF-8 up to the first NUL.
    Padded,
    Other(Encoding),
}

impl TextForm {
    fn of(kind: &Kind) -> Self {
        match *kind {
            Kind::Text { encoding: Encoding::Utf8, length: None, .. } => Self::Terminated,
            Kind::Text { encoding: Encoding::Utf8, .. } => Self::Padded,
            Kind::Text { encoding, .. } => Self::Other(encoding),
            _ => Self::Blob,
        }
    }

    /// Text becomes UTF-8, which may not be valid.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Self::Blob | Self::Terminated => bytes.into(),
            Self::Padded => {
                bytes[..ctf_core::find_terminator(bytes, 1).unwrap_or(bytes.len())].into()
            }
            Self::Other(encoding) => encoding.decode(bytes),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct FieldPlan {
    pub is_shown: bool,
    pub form: Form,
    pub text_form: TextForm,
    pub has_labels: bool,
    /// The values that JavaScript makes for it: itself, and the structures that start with it.
    pub values: u8,
}

/// The plans of all the fields of one trace.
pub(crate) struct Plan {
    pub fields: Vec<FieldPlan>,
    #[cfg(feature = "full")]
    pub logs: Vec<Option<LogFormat>>,
}

impl Plan {
    pub fn new(metadata: &Metadata) -> Self {
        let plan = |(field, is_shown): (&Field, bool)| FieldPlan {
            is_shown,
            form: field.kind.integer().map_or(Form::Number, Form::of),
            has_labels: field.kind.has_labels(),
            text_form: TextForm::of(&field.kind),
            values: 1,
        };
        let shown = metadata.shown_fields(|field| field.bookkeeping);
        let mut plans: Vec<_> = metadata.fields.iter().zip(shown).map(plan).collect();
        for (index, field) in metadata.fields.iter().enumerate() {
            match &field.kind {
                Kind::Structure(members) | Kind::Union(members) => {
                    if let Some(first) = members.first() {
                        plans[first.0 as usize].values = plans[index].values.saturating_add(1);
                    }
                }
                Kind::Text { length: Some(Length::Prefix(prefix)), .. }
                | Kind::Blob(Length::Prefix(prefix))
                | Kind::Array { length: Length::Prefix(prefix), .. } => {
                    plans[prefix.0 as usize].is_shown = false;
                }
                _ => {}
            }
        }
        Self {
            fields: plans,
            #[cfg(feature = "full")]
            logs: LogFormat::of_classes(metadata),
        }
    }

    /// The format of the class with this index, if it is a log line.
    #[cfg(feature = "full")]
    #[inline]
    pub fn log(&self, class: usize) -> Option<&LogFormat> {
        self.logs.get(class)?.as_ref()
    }

    /// The plan of a field, unless it is left out.
    #[inline]
    pub fn shown(&self, field: FieldId) -> Option<FieldPlan> {
        Some(self.fields[field.0 as usize]).filter(|plan| plan.is_shown)
    }
}

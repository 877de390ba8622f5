//! Output formats for the events of Common Trace Format traces: lines for `ctf print`, and the
//! files of a [`Conversion`].

mod conversion;
mod csv;
mod cycles;
mod digits;
mod fields;
mod formats;
mod jsonl;
mod number;
mod replace;
mod template;
mod text;
mod writer;

pub use conversion::Conversion;
pub use csv::Csv;
pub use cycles::CycleLines;
pub use formats::{Format, FormatInfo, FormatOption, Settings, UnknownFormat};
pub use jsonl::JsonLines;
pub use replace::{FolderEntry, Occupied, PathKind};
pub use text::{Colours, HeaderField, ShownNames, Text, TextOptions, TimeStyle};
pub use writer::{ConvertError, Output, OutputBytes};

use ctf_read::Events;

type Drain<'a> = &'a mut dyn FnMut(&mut Vec<u8>);

/// A format with one event a line.
pub trait LineFormat {
    /// Appends a line to `out` for each of `events`, which are of the stream with this index.
    fn write(&mut self, stream: usize, events: &Events<'_>, out: &mut Vec<u8>);

    /// Like [`LineFormat::write`], but `drain` may be asked to empty `out` within a line that grows
    /// very long.
    #[doc(hidden)]
    fn write_draining(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        out: &mut Vec<u8>,
        _drain: Drain<'_>,
    ) {
        self.write(stream, events, out);
    }

    /// The time of the last line, where the next one depends on it.
    #[doc(hidden)]
    fn last_time(&mut self) -> Option<&mut Option<i128>> {
        None
    }
}

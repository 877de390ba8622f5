//! Output formats for the events of Common Trace Format traces: lines for `ctf print`, and the
//! files of a [`Conversion`].

mod conversion;
mod csv;
mod cycles;
mod digits;
mod fields;
mod fixed_line;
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

use ctf_read::{Cycles, Events, Nanos, Round};

/// Events formatted between looks at the size of the text, which one event can add much to.
const EVENTS_AT_ONCE: usize = 32;

type Drain<'a> = &'a mut dyn FnMut(&mut Vec<u8>);

/// A format with one event a line.
pub trait LineFormat {
    /// Appends a line to `out` for each of `events`, which are of the stream with this index.
    fn write(&mut self, stream: usize, events: &Events<'_>, out: &mut Vec<u8>);

    /// Like [`LineFormat::write`], but `drain` may be asked to empty `out` within a line that grows
    /// very long.
    #[doc(hidden)]
    #[inline(always)]
    fn write_draining(
        &mut self,
        stream: usize,
        events: &Events<'_>,
        out: &mut Vec<u8>,
        _drain: Drain<'_>,
    ) {
        self.write(stream, events, out);
    }

    /// Writes the events of `round` in their order. `drain` is also called whenever `out` has `enough`.
    #[doc(hidden)]
    fn write_round(
        &mut self,
        round: &Round<'_>,
        out: &mut Vec<u8>,
        enough: usize,
        drain: Drain<'_>,
    ) {
        for (stream, events) in round.in_order() {
            for records in events.records().chunks(EVENTS_AT_ONCE) {
                self.write_draining(stream, &events.with_records(records), out, drain);
                if out.len() >= enough {
                    drain(out);
                }
            }
        }
    }

    /// Gives it the time of the last line that had one, which another may have written.
    #[doc(hidden)]
    fn follow(&mut self, _last: Option<(Nanos, Cycles)>) {}
}

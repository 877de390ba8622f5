//! All that `ctf-wasm/lite` leaves out: traces in files, and the jobs that run on them.

mod aligner;
mod analyser;
mod calculation;
mod causes;
mod columns;
mod comparison;
mod converter;
mod cursor;
mod description;
mod elf;
mod event_queue;
mod ftdi;
mod growth;
#[cfg(target_arch = "wasm32")]
mod headroom;
mod helpers;
mod import;
mod index;
mod job;
mod matcher;
mod names;
mod policy;
mod recorder;
mod selection;
mod statistics;
mod surveys;
mod traces;

pub use aligner::Aligner;
pub use analyser::Analyser;
pub use calculation::Calculation;
pub use causes::filters_of_why;
pub use columns::Columns;
pub use comparison::{ComparedRun, starts_like_baseline};
pub use converter::Converter;
pub use cursor::Cursor;
pub use elf::{ElfReader, FirmwareReader};
pub use ftdi::ftdi_setup;
pub use import::{Importer, served_limits};
pub use matcher::Matcher;
pub use names::{LearntNames, Symbols};
pub use policy::*;
pub use recorder::Recorder;
pub use selection::{EventSelection, mark_after, mark_at, parse_moment};
pub use statistics::filters_of_statistics;
pub use traces::{Opener, Traces};

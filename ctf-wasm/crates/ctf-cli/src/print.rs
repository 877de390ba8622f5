//! `ctf print`

use crate::arguments::{Format, Print};
use crate::{Failure, Reporter};
use ctf_trace::{Item, Order, fs};
use ctf_write::{JsonLines, LineFormat, Text, TextOptions, TimeStyle};
use jiff::tz::TimeZone;
use std::io::Write;

const FLUSH_BYTES: usize = 64 << 10;
/// Events formatted between looks at the size of the text, which one event can add much to.
const EVENTS_AT_ONCE: usize = 32;

pub fn run(print: &Print, reporter: &mut Reporter, out: &mut impl Write) -> Result<(), Failure> {
    let traces = print.input.open(reporter)?;
    let mut format: Box<dyn LineFormat> = match print.format {
        Format::Text => Box::new(Text::new(&traces.set, text_options(print))),
        Format::Jsonl => Box::new(JsonLines::new(&traces.set)),
    };
    let mut reader = fs::Reader::new(traces, Order::Time);
    let mut lines = Vec::with_capacity(2 * FLUSH_BYTES);
    let mut flush = |lines: &mut Vec<u8>| out.write_all(lines).map(|()| lines.clear());
    while let Some(item) = reader.next_item() {
        match item {
            Item::Events(stream, events) => {
                let count = events.records().len();
                for first in (0..count).step_by(EVENTS_AT_ONCE) {
                    format.write(
                        stream,
                        &events.slice(first..count.min(first + EVENTS_AT_ONCE)),
                        &mut lines,
                    );
                    if lines.len() >= FLUSH_BYTES {
                        flush(&mut lines)?;
                    }
                }
            }
            Item::Problem(_, problem) => {
                flush(&mut lines)?;
                reporter.report(problem);
            }
        }
    }
    Ok(flush(&mut lines)?)
}

fn text_options(print: &Print) -> TextOptions {
    let time = if print.clock_cycles {
        TimeStyle::Cycles
    } else if print.clock_seconds {
        TimeStyle::Seconds
    } else {
        let zone = if print.clock_gmt { TimeZone::UTC } else { TimeZone::system() };
        TimeStyle::Wall { zone, date: print.clock_date }
    };
    TextOptions { time, delta: !print.no_delta }
}

//! What a capture shows while it runs: warnings, the target's own text, and a status line.

use super::CaptureReport;
use bytesize::ByteSize;
use ctf_metadata::Printable;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

/// Lines of one kind come in bursts of at most this many, and then one each `REFILL`.
const BURST: u32 = 20;
const REFILL: Duration = Duration::from_secs(1);
/// After noise, a shorter line than this is taken for noise too.
const SHORTEST_AFTER_NOISE: usize = 24;
const LONGEST_LINE: usize = 200;
const PLAIN_STATUS: Duration = Duration::from_secs(10);

/// Keeps a flood of lines of one kind from burying all else.
struct Throttle {
    /// When it will again allow a whole burst.
    full_at: Instant,
    unshown: u64,
}

impl Throttle {
    fn allows(&mut self) -> bool {
        let now = Instant::now();
        let allows = self.full_at < now + REFILL * BURST - REFILL;
        if allows {
            self.full_at = self.full_at.max(now) + REFILL;
        }
        self.unshown += u64::from(!allows);
        allows
    }
}

pub struct Console {
    is_terminal: bool,
    has_status: bool,
    status_at: Instant,
    warnings: Throttle,
    texts: Throttle,
    /// The text since the last line or stray byte, and whether noise has come since a long line.
    line: (Vec<u8>, bool),
}

impl Console {
    pub fn new() -> Self {
        let throttle = || Throttle { full_at: Instant::now(), unshown: 0 };
        Self {
            is_terminal: io::stderr().is_terminal(),
            has_status: false,
            status_at: Instant::now(),
            warnings: throttle(),
            texts: throttle(),
            line: Default::default(),
        }
    }

    pub fn say(&mut self, line: impl Display) {
        self.clear_status();
        crate::say(line);
    }

    pub fn warn(&mut self, message: impl FnOnce() -> String) {
        if self.warnings.allows() {
            self.say(format_args!("warning: {}", message()));
        }
    }

    /// Shows the lines of text among rejected bytes.
    pub fn show_text(&mut self, mut bytes: &[u8]) {
        let is_text = |byte: &u8| matches!(byte, b' '..=b'~' | b'\t' | b'\r' | 0x1b);
        // Only the ends of lines are looked at, so that noise passes quickly.
        while !bytes.is_empty() {
            let end = memchr::memchr(b'\n', bytes);
            let piece = &bytes[..end.unwrap_or(bytes.len())];
            bytes = &bytes[bytes.len().min(piece.len() + 1)..];
            let (line, follows_noise) = &mut self.line;
            let length = piece.iter().rev().take_while(|byte| is_text(byte)).count();
            if length < piece.len() {
                line.clear();
                *follows_noise = true;
            }
            line.extend(
                piece[piece.len() - length..].iter().take(LONGEST_LINE.saturating_sub(line.len())),
            );
            if end.is_some() {
                *follows_noise &= line.len() < SHORTEST_AFTER_NOISE;
                if !*follows_noise && line.len() > 1 && self.texts.allows() {
                    let text = without_colours(&String::from_utf8_lossy(line));
                    self.say(format_args!("target: {}", Printable(text.trim_end())));
                }
                self.line.0.clear();
            }
        }
    }

    /// Notes that valid bytes came, so that text before them is no part of text after.
    pub fn end_text(&mut self) {
        self.line.0.clear();
        self.line.1 = false;
    }

    pub fn status(&mut self, elapsed: Duration, bytes_per_second: f64, report: &CaptureReport) {
        if !self.is_terminal && self.status_at.elapsed() < PLAIN_STATUS {
            return;
        }
        self.status_at = Instant::now();
        let (seconds, rate) = (elapsed.as_secs(), ByteSize(bytes_per_second as u64).display().si());
        let lost = |count: Option<u64>| count.map_or("?".into(), |count| count.to_string());
        let line = format!(
            "{}:{:02}:{:02}  {rate}/s  {} packets  {} events  lost {}p {}e  rejected {}",
            seconds / 3600,
            seconds / 60 % 60,
            seconds % 60,
            report.totals.packets,
            report.totals.events,
            lost(report.totals.lost_packets),
            lost(report.totals.lost_events),
            ByteSize(report.rejected()).display().si(),
        );
        if self.is_terminal {
            // With wrapping off, a narrow terminal cuts the line instead of scrolling.
            write!(io::stderr(), "\r\x1b[K\x1b[?7l{line}\x1b[?7h").ok();
            self.has_status = true;
        } else {
            self.say(line);
        }
    }

    /// Says how many lines were held back.
    pub fn finish(&mut self) {
        self.clear_status();
        if let more @ 1.. = self.warnings.unshown {
            self.say(format_args!("warning: {more} more like those above"));
        }
        if let more @ 1.. = self.texts.unshown {
            self.say(format_args!("warning: {more} more lines from the target were not shown"));
        }
    }

    fn clear_status(&mut self) {
        if std::mem::take(&mut self.has_status) {
            write!(io::stderr(), "\r\x1b[K").ok();
        }
    }
}

/// Logs are often coloured, and their codes would only be shown escaped.
fn without_colours(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let rest =
            piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m');
        text + rest.unwrap_or(piece)
    })
}

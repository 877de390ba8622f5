//! Events as text in an HTML file that has no script.

use super::markup::escaped;
use crate::writer::{FileId, Outbox, PassOrder, Writer, Written};
use crate::{LineFormat, Text, TextOptions, TimeStyle};
use ctf_read::{Events, Problem, TraceSet};
use jiff::tz::TimeZone;

const EVENTS_PER_PAGE: u64 = 1000;
const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>:root { color-scheme: light dark; font-family: system-ui } summary { cursor: pointer } mark { font-weight: bold }</style>
"#;

pub(crate) struct Pages {
    file: FileId,
    text: Text,
    line: Vec<u8>,
    events: u64,
}

impl Pages {
    pub fn new(set: &TraceSet, name: &str, out: &mut Outbox) -> Self {
        let (file, title) = (out.create(name), escaped(name));
        let start = format!(
            "{HEAD}<title>{title}</title>\n<h1>{title}</h1>\n<p>Times are in UTC.</p>\n{}",
            page(0)
        );
        out.append(file, start.as_bytes());
        let text =
            Text::new(set, TextOptions::new(TimeStyle::Wall { zone: TimeZone::UTC, date: true }));
        Self { file, text, line: Vec::new(), events: 0 }
    }
}

/// A browser lays out only the pages that are open.
fn page(before: u64) -> String {
    format!(
        "<details{}><summary>From event {}</summary><pre>\n",
        if before == 0 { " open" } else { "" },
        before + 1
    )
}

impl Writer for Pages {
    fn next_pass(&mut self, done: u32, out: &mut Outbox) -> Written<Option<PassOrder>> {
        if done > 0 {
            out.append(
                self.file,
                format!(
                    "</pre></details>\n<p>{}</p>\n</html>\n",
                    ctf_capture::counted(self.events, "event")
                )
                .as_bytes(),
            );
            out.change(
                "the viewer is not at hand, so the events are written as plain pages".into(),
            );
        }
        Ok((done == 0).then_some(PassOrder::Time))
    }

    fn events(&mut self, stream: usize, events: &Events<'_>, out: &mut Outbox) -> Written {
        for index in 0..events.records().len() {
            if self.events > 0 && self.events.is_multiple_of(EVENTS_PER_PAGE) {
                out.append(
                    self.file,
                    format!("</pre></details>\n{}", page(self.events)).as_bytes(),
                );
            }
            self.line.clear();
            self.text.write(stream, &events.slice(index..index + 1), &mut self.line);
            out.append(self.file, escaped(&String::from_utf8_lossy(&self.line)).as_bytes());
            self.events += 1;
        }
        Ok(())
    }

    fn problem(&mut self, _: usize, problem: &Problem, out: &mut Outbox) {
        out.append(
            self.file,
            format!("<mark>{}</mark>\n", escaped(&problem.to_string())).as_bytes(),
        );
    }
}

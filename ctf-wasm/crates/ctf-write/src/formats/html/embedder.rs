//! The viewer's page, followed by the pieces of a trace's files. `www/src/opening/embedded.ts` reads them.

use super::markup::element;
use crate::writer::{Output, OutputBytes};
use std::sync::Arc;

pub(crate) struct Embedder {
    path: Arc<str>,
    /// What the file starts with.
    start: String,
    size: u64,
    /// Gives what follows the last piece, and is `None` once it has.
    end: Option<Box<dyn FnOnce() -> String + Send>>,
}

impl Embedder {
    pub fn new(
        name: &str,
        viewer: &str,
        rules: &str,
        end: impl FnOnce() -> String + Send + 'static,
    ) -> Self {
        let mut start = viewer.to_owned();
        if !rules.trim().is_empty() {
            start += &element("rules.toml", 0, rules.as_bytes());
        }
        Self { path: name.into(), start, size: 0, end: Some(Box::new(end)) }
    }

    /// Turns each output into a part of the page. After the last comes the mark by which the page
    /// knows that nothing was cut off.
    pub fn wrap(&mut self, output: Option<Output>) -> Option<Output> {
        match output {
            Some(Output::Write(OutputBytes { path, offset, bytes })) => {
                Some(self.write(element(&path, offset, &bytes)))
            }
            Some(Output::Restart) => {
                self.size = 0;
                output
            }
            Some(_) => output,
            None => self.end.take().map(|end| {
                self.write(end() + "<script type=\"application/x-ctf-end\"></script>\n")
            }),
        }
    }

    fn write(&mut self, text: String) -> Output {
        let (offset, text) =
            (self.size, if self.size == 0 { self.start.clone() + &text } else { text });
        self.size += text.len() as u64;
        Output::Write(OutputBytes { path: self.path.clone(), offset, bytes: text.into_bytes() })
    }
}

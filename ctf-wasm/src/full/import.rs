//! Opening archives.

use super::exchange::{self, ReadRequest, file_infos};
use crate::records::{ProblemRecord, to_js};
use ctf_core::limits;
use ctf_open::archive::{Contents, Import, Member, Need, Stored};
use js_sys::Uint8Array;
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// The job of opening those among some files that are archives.
#[wasm_bindgen]
pub struct Importer(Import);

#[derive(Serialize)]
struct ContentsRecord<'a> {
    members: Vec<MemberRecord<'a>>,
    problems: Vec<ProblemRecord>,
    wanted: Option<&'a str>,
}

#[derive(Serialize)]
struct MemberRecord<'a> {
    path: &'a str,
    file: u32,
    offset: f64,
    size: f64,
}

impl<'a> From<&'a Contents> for ContentsRecord<'a> {
    fn from(contents: &'a Contents) -> Self {
        let member = |Member { path, extent }: &'a Member| MemberRecord {
            path,
            file: extent.file as u32,
            offset: extent.offset as f64,
            size: extent.size as f64,
        };
        Self {
            members: contents.members.iter().map(member).collect(),
            problems: contents.problems.iter().map(ProblemRecord::from).collect(),
            wanted: contents.wanted.as_deref(),
        }
    }
}

#[wasm_bindgen]
impl Importer {
    /// Starts on the files with these paths and sizes. The index after theirs is the scratch file's.
    #[wasm_bindgen(constructor)]
    pub fn new(paths: Vec<String>, sizes: &[f64], is_remote: bool) -> Self {
        let stored = if is_remote { Stored::Trust } else { Stored::Check };
        Self(Import::new(file_infos(paths, sizes), stored))
    }

    /// Works until it needs a range read or some bytes appended to the scratch file, or is done.
    #[wasm_bindgen(unchecked_return_type = "ReadRequest | Uint8Array | undefined")]
    pub fn need(&mut self) -> JsValue {
        match self.0.need() {
            Some(Need::Read(request)) => ReadRequest::from(request).into(),
            Some(Need::Append(bytes)) => Uint8Array::from(&bytes[..]).into(),
            None => JsValue::UNDEFINED,
        }
    }

    /// Answers a request with its bytes, or with a string that says why it failed.
    pub fn fill(&mut self, answer: &JsValue) {
        exchange::fill(&mut self.0, answer);
    }

    /// Says that the bytes were appended, or why they were not.
    pub fn appended(&mut self, failure: Option<String>) {
        self.0.appended(failure.map_or(Ok(()), Err));
    }

    /// How much is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.0.progress()
    }

    /// For each file, its members and problems if it is an archive.
    pub fn finish(self) -> Result<JsValue, JsValue> {
        let outcome = self.0.finish();
        let records = outcome.iter().map(|contents| contents.as_ref().map(ContentsRecord::from));
        to_js(&records.collect::<Vec<_>>())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ServedLimits {
    index_bytes: u32,
    entries: u32,
    depth: u32,
    download_bytes: f64,
}

/// The limits on what is taken from a server.
#[wasm_bindgen(js_name = servedLimits)]
pub fn served_limits() -> Result<JsValue, JsValue> {
    to_js(&ServedLimits {
        index_bytes: limits::SERVED_INDEX_BYTES,
        entries: limits::SERVED_ENTRIES,
        depth: limits::SERVED_DEPTH,
        download_bytes: limits::DOWNLOAD_BYTES as f64,
    })
}

//! Opening archives.

use super::job::{JsHost, file_infos, job_methods};
use crate::records::{ProblemRecord, to_js};
use ctf_core::limits;
use ctf_open::archive::{ArchiveMember, Contents, Import, Imported, Stored};
use ctf_read::Job;
use js_sys::Uint8Array;
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// The job of opening those among some files that are archives.
#[wasm_bindgen]
pub struct Importer {
    import: Import,
    host: JsHost,
    contents: Vec<Option<Contents>>,
}

job_methods!(Importer, import, host);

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
        let member = |ArchiveMember { path, range }: &'a ArchiveMember| MemberRecord {
            path,
            file: range.file as u32,
            offset: range.offset as f64,
            size: range.size as f64,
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
        Self {
            import: Import::new(file_infos(paths, sizes), stored),
            host: JsHost::default(),
            contents: Vec::new(),
        }
    }

    /// Works until it needs bytes, has some for the end of the scratch file, or is finished.
    #[wasm_bindgen(unchecked_return_type = "ReadRequest | Uint8Array | false")]
    pub fn step(&mut self) -> JsValue {
        let step = self.import.step(&mut self.host).map(|output| match output {
            Imported::Append(bytes) => Uint8Array::from(&bytes[..]).into(),
            Imported::Contents(contents) => {
                self.contents = contents;
                JsValue::FALSE
            }
        });
        self.host.to_js(step)
    }

    /// Says why the last bytes could not be added to the scratch file.
    #[wasm_bindgen(js_name = appendFailed)]
    pub fn append_failed(&mut self, cause: String) {
        self.import.append_failed(std::io::Error::other(cause));
    }

    /// For each file, its members and problems if it is an archive.
    pub fn finish(self) -> Result<JsValue, JsValue> {
        let records =
            self.contents.iter().map(|contents| contents.as_ref().map(ContentsRecord::from));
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

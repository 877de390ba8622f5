//! The decisions that JavaScript shares with `ctf`: about listings, replacing, text and times.

use super::job::file_infos;
use crate::records::to_js;
use ctf_core::{Nanos, RoundedDuration};
use ctf_open::{FileRole, NoTrace};
use ctf_write::{FolderEntry, Occupied, PathKind};
use serde_wasm_bindgen::from_value;
use std::path::Path;
use wasm_bindgen::prelude::*;

/// What the file or the folder at this path is to a reader.
#[wasm_bindgen(js_name = roleOf)]
pub fn role_of(path: &str) -> Result<JsValue, JsValue> {
    to_js(&FileRole::of(path))
}

/// The folder of the trace that the file would belong to.
#[wasm_bindgen(js_name = traceFolder)]
pub fn trace_folder(path: &str) -> String {
    ctf_open::trace_folder(path).into()
}

/// The indexes of the files that belong to a trace.
#[wasm_bindgen(js_name = filesInTraces)]
pub fn files_in_traces(paths: Vec<String>) -> Vec<usize> {
    ctf_open::files_in_traces(&paths)
}

/// Whether a file that was handed over with its whole path is left out.
#[wasm_bindgen(js_name = isHiddenPath)]
pub fn is_hidden_path(path: &str) -> bool {
    ctf_open::is_hidden_path(path)
}

/// How much `metadataByContent` needs of each file, unless there are too many.
#[wasm_bindgen(js_name = sniffedLengths)]
pub fn sniffed_lengths(paths: Vec<String>, sizes: &[f64]) -> Option<Vec<usize>> {
    ctf_open::sniffed_lengths(&file_infos(paths, sizes))
}

/// The index of the one file that starts as metadata does. It throws if there are several.
#[wasm_bindgen(js_name = metadataByContent)]
pub fn metadata_by_content(
    paths: Vec<String>,
    sizes: &[f64],
    starts: Vec<js_sys::Uint8Array>,
) -> Result<Option<usize>, JsError> {
    let starts: Vec<_> = starts.iter().map(js_sys::Uint8Array::to_vec).collect();
    Ok(ctf_open::metadata_by_content(&file_infos(paths, sizes), &starts)?)
}

/// Why these files hold no trace, and whether that includes advice.
#[wasm_bindgen(js_name = explainNoTrace)]
pub fn explain_no_trace(searched: JsValue, paths: Vec<String>) -> Result<JsValue, JsValue> {
    let cause = NoTrace::new(from_value(searched)?, paths.iter().map(String::as_str));
    to_js(&(cause.to_string(), cause.advice.is_some()))
}

/// Throws unless output may take the place of what is of this kind.
#[wasm_bindgen(js_name = checkReplacing)]
pub fn check_replacing(kind: JsValue, is_folder: bool, overwrite: bool) -> Result<(), JsError> {
    from_value::<PathKind>(kind)?.check(is_folder, overwrite).map_err(|cause| match cause {
        Occupied::Exists => JsError::new(&format!("{cause}; the option `overwrite` replaces it")),
        _ => cause.into(),
    })
}

/// How much `checkFolder` needs of each file.
#[wasm_bindgen(js_name = checkedBytes)]
pub fn checked_bytes() -> usize {
    FolderEntry::START_BYTES
}

/// Throws unless a folder with these entries may be replaced. Gives the subfolders to check too.
#[wasm_bindgen(js_name = checkFolder)]
pub fn check_folder(entries: JsValue, sources: Vec<String>) -> Result<Vec<usize>, JsError> {
    let sources: Vec<_> = sources.iter().map(Path::new).collect();
    Ok(FolderEntry::check_all(&from_value::<Vec<_>>(entries)?, &sources)?)
}

/// The text of a file.
#[wasm_bindgen(js_name = fileText)]
pub fn decode_text(bytes: &[u8]) -> Result<String, JsError> {
    Ok(ctf_metadata::decode_text(bytes)?.into())
}

/// Seconds with nine decimals.
#[wasm_bindgen(js_name = formatSeconds)]
pub fn format_seconds(nanos: i128) -> String {
    Nanos(nanos).to_string()
}

/// A duration with its unit, to this many digits or else the usual number.
#[wasm_bindgen(js_name = formatDuration)]
pub fn format_duration(nanos: f64, digits: Option<u8>) -> String {
    let duration = RoundedDuration(nanos);
    digits.map_or_else(|| duration.to_string(), |n| format!("{duration:.*}", usize::from(n)))
}

/// Whether a time counts from 1970, and not from a boot.
#[wasm_bindgen(js_name = isDate)]
pub fn is_date(nanos: i128) -> bool {
    Nanos(nanos).is_date()
}

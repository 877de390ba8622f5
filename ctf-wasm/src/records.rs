//! Values as they cross to and from JavaScript.

use ctf_metadata::UnknownDialect;
use ctf_open::Options;
use ctf_read::{Key, Loss, Problem, ProblemKind, Severity};
use js_sys::TypeError;
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

/// Integers of 64 bits or more become `BigInt`s.
pub(crate) fn to_js(value: &impl Serialize) -> Result<JsValue, JsValue> {
    Ok(value.serialize(&Serializer::new().serialize_large_number_types_as_bigints(true))?)
}

/// Reads the options that say what a trace cannot say about itself.
pub(crate) fn options(dialect: Option<String>, key: Option<Vec<u8>>) -> Result<Options, JsValue> {
    let mut options = Options::default();
    options.dialect = dialect
        .map(|name| name.parse())
        .transpose()
        .map_err(|cause: UnknownDialect| TypeError::new(&cause.to_string()))?;
    let key = key.map(|bytes| Key::parse(&bytes)).transpose();
    options.key = key.map_err(|cause| TypeError::new(&cause.to_string()))?;
    Ok(options)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ProblemRecord {
    severity: &'static str,
    kind: ProblemKind,
    file: String,
    message: String,
    offset: Option<f64>,
    time_ns: Option<i128>,
    line: Option<u32>,
    column: Option<u32>,
    excerpt: Option<String>,
    losses: LossRecord,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct LossRecord {
    lost_events: u64,
    lost_packets: u64,
    skipped_bytes: u64,
}

impl From<Loss> for LossRecord {
    fn from(Loss { lost_events, lost_packets, skipped_bytes, .. }: Loss) -> Self {
        Self { lost_events, lost_packets, skipped_bytes }
    }
}

impl From<&Problem> for ProblemRecord {
    fn from(problem: &Problem) -> Self {
        let position = problem.position.as_ref();
        Self {
            severity: match problem.severity {
                Severity::Warning => "warning",
                Severity::Violation => "violation",
                Severity::Error => "error",
            },
            kind: problem.kind,
            file: problem.file.clone(),
            message: problem.message.clone(),
            offset: problem.offset.map(|offset| offset as f64),
            time_ns: problem.time.map(|time| time.0),
            line: position.map(|at| at.line as u32),
            column: position.map(|at| at.column as u32),
            excerpt: position.map(|at| at.excerpt.clone()),
            losses: problem.loss.into(),
        }
    }
}

//! What all jobs pass to JavaScript, and take from it.

use ctf_trace::{Job, Key, Loss, Options, Problem, ProblemKind, Request, Severity};
use js_sys::{TypeError, Uint8Array};
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

/// A read costs a browser about a millisecond, whatever its size.
pub(crate) const READ_BYTES: usize = 2 << 20;

/// Why a step ended.
#[wasm_bindgen]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The job has a request, to be answered with `fill`.
    Read,
    /// The job has something to take, and goes on with the next step.
    Ready,
    /// Everything has been read.
    Done,
}

/// A range of a file.
#[wasm_bindgen]
#[derive(Clone, Copy, Debug)]
pub struct ReadRequest {
    /// The index of the file.
    pub file: usize,
    /// The start of the range. It is exact, as the file's size came from a JavaScript number.
    pub offset: f64,
    /// Its length.
    pub length: usize,
}

impl From<Request> for ReadRequest {
    fn from(Request { file, offset, length }: Request) -> Self {
        Self { file, offset: offset as f64, length }
    }
}

/// The share of the bytes that a job has passed, from 0 to 1.
pub(crate) fn fraction((passed, total): (u64, u64)) -> f64 {
    passed as f64 / total.max(1) as f64
}

/// `answer` is the bytes that `job` asked for, or a string that says why they cannot be read.
pub(crate) fn fill(job: &mut impl Job, answer: &JsValue) {
    #[cfg(target_arch = "wasm32")]
    crate::headroom::keep();
    job.fill(|buffer| match answer.dyn_ref::<Uint8Array>() {
        Some(bytes) if bytes.length() as usize == buffer.len() => {
            bytes.copy_to(buffer);
            Ok(())
        }
        Some(_) => Err("its size changed while it was read".into()),
        None => Err(answer.as_string().unwrap_or_else(|| "its source gave no bytes".into())),
    });
}

/// Gives a class the methods by which JavaScript drives the `Computation` in its first field.
macro_rules! driven_as_computation {
    ($class:ident) => {
        #[wasm_bindgen]
        impl $class {
            /// Works until it needs bytes, or is finished.
            pub fn request(&mut self) -> Option<$crate::ReadRequest> {
                ctf_trace::Computation::request(&mut self.0).map(Into::into)
            }

            /// Answers the request with its bytes, or with a string that says why it failed.
            pub fn fill(&mut self, answer: &JsValue) {
                $crate::exchange::fill(&mut self.0, answer);
            }

            /// The share of the streams' bytes that has been passed, from 0 to 1.
            pub fn progress(&self) -> f64 {
                $crate::exchange::fraction(ctf_trace::Computation::progress(&self.0))
            }
        }
    };
}
pub(crate) use driven_as_computation;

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
        .map_err(|cause: String| TypeError::new(&cause))?;
    options.key = key.map(|bytes| Key::parse(&bytes)).transpose().map_err(TypeError::new)?;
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

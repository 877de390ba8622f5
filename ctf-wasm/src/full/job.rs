//! How JavaScript drives a job. A step gives the range that the job needs, or else whether it goes
//! on. The bytes of that range are then given to `fill`, for the next step.

use crate::records::{ProblemRecord, to_js};
use ctf_read::{FileInfo, Host, Problem, Request};
use js_sys::Uint8Array;
use serde::Serialize;
use std::io;
use std::task::Poll;
use wasm_bindgen::prelude::*;

/// A read costs a browser about a millisecond, whatever its size.
const READ_SIZE: usize = 2 << 20;

#[wasm_bindgen(typescript_custom_section)]
const TYPES: &str = "
export interface ReadRequest { readonly file: number; readonly offset: number; readonly length: number }
export type Step = ReadRequest | boolean;";

#[derive(Serialize)]
struct ReadRequest {
    file: u32,
    /// It is exact, as the file's size came from a JavaScript number.
    offset: f64,
    length: u32,
}

pub(super) fn request_to_js(Request { file, offset, length }: Request) -> JsValue {
    let request = ReadRequest { file: file as u32, offset: offset as f64, length: length as u32 };
    to_js(&request).unwrap_or_else(|cause| cause)
}

/// The host of one job.
#[derive(Default)]
pub(crate) struct JsHost {
    /// The read that is pending, and its answer once that has come.
    pending: Option<(Request, Option<JsValue>)>,
    problems: Vec<ProblemRecord>,
}

impl JsHost {
    /// What JavaScript gets for a step.
    pub fn to_js(&self, step: Poll<impl Into<JsValue>>) -> JsValue {
        match (step, &self.pending) {
            (Poll::Ready(output), _) => output.into(),
            (Poll::Pending, Some((request, _))) => request_to_js(*request),
            (Poll::Pending, None) => JsValue::TRUE,
        }
    }

    pub fn fill(&mut self, answer: JsValue) {
        #[cfg(target_arch = "wasm32")]
        super::headroom::keep();
        if let Some((_, place)) = &mut self.pending {
            *place = Some(answer);
        }
    }

    pub fn take_problems(&mut self) -> Result<JsValue, JsValue> {
        to_js(&std::mem::take(&mut self.problems))
    }
}

impl Host for JsHost {
    fn read(&mut self, request: Request, buffer: &mut [u8]) -> Poll<io::Result<()>> {
        let Some((_, Some(answer))) = self.pending.take().filter(|(its, _)| *its == request) else {
            self.pending = Some((request, None));
            return Poll::Pending;
        };
        let cause = match answer.dyn_ref::<Uint8Array>() {
            Some(bytes) if bytes.length() as usize == buffer.len() => {
                bytes.copy_to(buffer);
                return Poll::Ready(Ok(()));
            }
            Some(_) => "its size changed while it was read".into(),
            None => answer.as_string().unwrap_or_else(|| "its source gave no bytes".into()),
        };
        Poll::Ready(Err(io::Error::other(cause)))
    }

    fn read_size(&self) -> usize {
        READ_SIZE
    }

    fn report(&mut self, problem: &Problem) {
        self.problems.push(problem.into());
    }
}

/// Gives a class all that JavaScript drives it by but `step`, from the fields of its job and its host.
macro_rules! job_methods {
    ($class:ident, $($job:ident).+, $($host:ident).+) => {
        #[wasm_bindgen]
        impl $class {
            /// Answers the last request with its bytes, or with a string that says why it failed.
            /// The bytes must stay as they are until the next step.
            pub fn fill(&mut self, answer: JsValue) {
                self.$($host).+.fill(answer);
            }

            /// How much is done, from 0 to 1.
            pub fn progress(&self) -> f64 {
                self.$($job).+.progress()
            }

            /// Takes the problems that it has met.
            pub fn problems(&mut self) -> Result<JsValue, JsValue> {
                self.$($host).+.take_problems()
            }
        }
    };
    // With a `step` too, for a job that has one output, which `keep` is given.
    ($class:ident, $job:ident, $host:ident, $keep:expr) => {
        job_methods!($class, $job, $host);

        #[wasm_bindgen]
        impl $class {
            /// Works until it needs bytes, or is finished.
            #[wasm_bindgen(unchecked_return_type = "Step")]
            pub fn step(&mut self) -> JsValue {
                let step = self.$job.step(&mut self.$host);
                let step = step.map(|output| { let keep: fn(&mut Self, _) = $keep; keep(self, output) });
                self.$host.to_js(step.map(|()| false))
            }
        }
    };
}
pub(super) use job_methods;

pub(crate) fn file_infos(paths: Vec<String>, sizes: &[f64]) -> Vec<FileInfo> {
    paths.into_iter().zip(sizes).map(|(path, &size)| FileInfo { path, size: size as u64 }).collect()
}

//! How a job asks JavaScript for bytes, and is given them.

use ctf_read::{FileInfo, Job, Request};
use js_sys::Uint8Array;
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
    super::headroom::keep();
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
                ctf_read::Computation::request(&mut self.0).map(Into::into)
            }

            /// Answers the request with its bytes, or with a string that says why it failed.
            pub fn fill(&mut self, answer: &JsValue) {
                $crate::full::exchange::fill(&mut self.0, answer);
            }

            /// The share of the streams' bytes that has been passed, from 0 to 1.
            pub fn progress(&self) -> f64 {
                $crate::full::exchange::fraction(ctf_read::Computation::progress(&self.0))
            }
        }
    };
}
pub(crate) use driven_as_computation;

pub(crate) fn file_infos(paths: Vec<String>, sizes: &[f64]) -> Vec<FileInfo> {
    paths.into_iter().zip(sizes).map(|(path, &size)| FileInfo { path, size: size as u64 }).collect()
}

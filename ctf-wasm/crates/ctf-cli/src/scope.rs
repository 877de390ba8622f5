//! Options that can be for only some of the traces, as `TRACE=VALUE`.

use crate::Failure;
use ctf_metadata::Printable;
use ctf_read::TraceSet;

/// The trace, if one is named, and the value.
pub fn split(text: &str) -> (Option<String>, &str) {
    text.rsplit_once('=').map_or((None, text), |(trace, value)| (Some(trace.into()), value))
}

/// Refuses a trace that is not among those of `set`.
pub fn check(option: &str, trace: Option<&str>, set: &TraceSet) -> Result<(), Failure> {
    let refusal = trace.and_then(|trace| set.unknown_trace(trace));
    refusal.map_or(Ok(()), |cause| Err(Failure::Usage(format!("{option}: {}", Printable(&cause)))))
}

//! Options that can be for only some of the traces, as `TRACE=VALUE`.

use crate::Failure;
use ctf_read::TraceSet;

/// The trace, if one is named, and the value.
pub fn split(text: &str) -> (Option<String>, &str) {
    text.rsplit_once('=').map_or((None, text), |(trace, value)| (Some(trace.into()), value))
}

/// Refuses a trace that is not among those of `set`.
pub fn check(option: &str, trace: Option<&str>, set: &TraceSet) -> Result<(), Failure> {
    let checked = trace.map_or(Ok(()), |trace| set.check_trace(trace));
    checked.map_err(|cause| Failure::Usage(format!("{option}: {cause}")))
}

//! The folders in which a capture went on after its target restarted.

use super::read_text;
use ctf_read::{FileInfo, LaterRun, Port};
use serde::Deserialize;

#[derive(Deserialize)]
struct ReportedRuns {
    traces: Vec<ReportedRun>,
}

#[derive(Deserialize)]
struct ReportedRun {
    directory: String,
}

/// The later runs of the capture in the folder `first`, whose report is the file with this index.
pub(super) async fn later_runs(
    port: &Port,
    files: &[FileInfo],
    file: usize,
    first: &str,
) -> Option<Vec<LaterRun>> {
    let (text, _) = read_text(port, files, file).await.ok()?;
    let ReportedRuns { traces } = serde_json::from_str(&text).ok()?;
    let is_run = |run: &&ReportedRun| ctf_read::capture_of_window(&run.directory).is_none();
    Some(
        traces
            .iter()
            .skip(1)
            .filter(is_run)
            .map(|run| LaterRun::new(first, &run.directory))
            .collect(),
    )
}

//! Looking for a mishap in each stream, so that it is reported before the damage that it causes.

use ctf_capture::Schema;
use ctf_mishap::{Finding, Mishap};
use ctf_read::{FileInfo, Port, Problem, ProblemKind, Request, Severity};

/// Of more streams than this only the largest is looked at, unless that has a mishap.
const FEW_STREAMS: usize = 4;
const MOST_STREAMS: usize = 64;

/// Adds an error for each mishap among a trace's `streams`, and returns the schema to read them
/// with. The schema is amended only if `may_amend`, and if no stream fits the declared one.
pub(crate) async fn examine(
    port: &Port,
    (files, streams): (&[FileInfo], &[usize]),
    schema: Schema,
    may_amend: bool,
    problems: &mut Vec<Problem>,
) -> Schema {
    let with_data = || streams.iter().copied().filter(|&file| files[file].size > 0);
    let Some(largest) = with_data().max_by_key(|&file| files[file].size) else { return schema };
    let others = with_data().filter(|&file| file != largest).take(MOST_STREAMS);
    let (mut found, mut amendment) = (Vec::new(), None);
    let mut is_unanimous = true;
    for file in [largest].into_iter().chain(others) {
        let Some((mishap, sample)) = look_at(port, &schema, file, files[file].size).await else {
            if found.is_empty() && streams.len() > FEW_STREAMS {
                break;
            }
            // Another stream may have too few events, or none of that class, to show the mishap.
            is_unanimous &= file != largest;
            continue;
        };
        let is_of_metadata = matches!(mishap, Mishap::ByteOrder | Mishap::Size { .. });
        if is_of_metadata && found.iter().any(|&(_, known)| known == mishap) {
            continue;
        }
        is_unanimous &= found.is_empty();
        if found.is_empty() && may_amend {
            amendment = mishap.amended(&schema, &sample);
        }
        found.push((file, mishap));
    }
    let amendment = amendment.filter(|_| is_unanimous);
    for (file, mishap) in found {
        let reading = match (mishap, &amendment) {
            (_, None) => "",
            (Mishap::Size { .. }, _) => ". They are read as if the difference were at their end",
            _ => ". It is read in that order",
        };
        let message = mishap.describe(schema.metadata()) + reading;
        problems.push(Problem::new(Severity::Error, ProblemKind::File, &files[file].path, message));
    }
    amendment.unwrap_or(schema)
}

/// The mishap at the start of a file, and the bytes that show it.
async fn look_at(
    port: &Port,
    schema: &Schema,
    file: usize,
    size: u64,
) -> Option<(Mishap, Vec<u8>)> {
    let mut sample = Vec::new();
    for wanted in [Mishap::GLANCE_BYTES, Mishap::SAMPLE_BYTES] {
        let length = size.min(wanted as u64) as usize - sample.len();
        // A stream that cannot be read is reported when its events are.
        let more = port.read(Request { file, offset: sample.len() as u64, length }).await.ok()?;
        sample.extend_from_slice(&more);
        let is_all = wanted == Mishap::SAMPLE_BYTES || sample.len() as u64 == size;
        match Mishap::find(schema, &sample, is_all) {
            Finding::Mishap(mishap) => return Some((mishap, sample)),
            Finding::Unexplained if !is_all => {}
            _ => break,
        }
    }
    None
}

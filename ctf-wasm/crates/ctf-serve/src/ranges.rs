//! A file, or one range of it.

use crate::ServedFile;
use crate::response::{BINARY, Response, TEXT, answer, with};
use http_range_header::{SyntacticallyCorrectRange::Indexed, parse_range_header};
use hyper::StatusCode;
use hyper::header::{CONTENT_RANGE, HeaderValue};
use std::ops::Range;

/// The viewer asks for less.
const LONGEST_RANGE: u64 = 4 << 20;

pub fn part_of(file: &ServedFile, header: Option<&HeaderValue>) -> Response {
    let size = file.size;
    let wanted = header.map_or(Some(0..size), |header| one_range(header, size));
    let Some(wanted) = wanted.filter(|range| range.end - range.start <= LONGEST_RANGE) else {
        let advice = "ask for one range of up to 4 MiB, within the file";
        return answer(StatusCode::RANGE_NOT_SATISFIABLE, TEXT, advice);
    };
    let mut bytes = vec![0; (wanted.end - wanted.start) as usize];
    match (file.read)(wanted.start, &mut bytes) {
        Ok(()) if header.is_none() => answer(StatusCode::OK, BINARY, bytes),
        Ok(()) => {
            let range = format!("bytes {}-{}/{size}", wanted.start, wanted.end - 1);
            with(answer(StatusCode::PARTIAL_CONTENT, BINARY, bytes), CONTENT_RANGE, &range)
        }
        Err(error) => answer(StatusCode::GONE, TEXT, error.to_string()),
    }
}

fn one_range(header: &HeaderValue, size: u64) -> Option<Range<u64>> {
    let parsed = parse_range_header(header.to_str().ok()?).ok()?;
    let (first, last) = parsed.validate(size).ok()?.pop()?.into_inner();
    match parsed.into_ranges()[..] {
        // HTTP would shorten such a range, which a reader could take for the end of the data.
        [Indexed(_, asked)] if asked > last => None,
        [_] => Some(first..last + 1),
        _ => None,
    }
}

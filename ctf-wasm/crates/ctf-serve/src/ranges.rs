//! A file, or one range of it.

use crate::response::{BINARY, Response, TEXT, answer, with};
use http_range_header::{SyntacticallyCorrectRange::Indexed, parse_range_header};
use hyper::StatusCode;
use hyper::header::{CONTENT_RANGE, HeaderValue};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// The viewer asks for less.
const LONGEST_RANGE: u64 = 4 << 20;

/// Only the first `size` bytes of the file are served, however it has grown since.
pub fn part_of(path: &Path, size: u64, header: Option<&HeaderValue>) -> Response {
    let wanted = header.map_or(Some(0..size), |header| one_range(header, size));
    let Some(wanted) = wanted.filter(|range| range.end - range.start <= LONGEST_RANGE) else {
        let advice = "ask for one range of up to 4 MiB, within the file";
        return answer(StatusCode::RANGE_NOT_SATISFIABLE, TEXT, advice);
    };
    match read(path, &wanted) {
        Ok(bytes) if header.is_none() => answer(StatusCode::OK, BINARY, bytes),
        Ok(bytes) => {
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

fn read(path: &Path, range: &Range<u64>) -> io::Result<Vec<u8>> {
    let (mut file, length) = (std::fs::File::open(path)?, range.end - range.start);
    let mut bytes = Vec::with_capacity(length as usize);
    file.seek(SeekFrom::Start(range.start))?;
    match file.take(length).read_to_end(&mut bytes)? as u64 {
        count if count == length => Ok(bytes),
        _ => Err(io::Error::other("it has been cut short")),
    }
}

//! Which traces have one clock between them, and which have nothing to do with each other.

use crate::ClockAligner;
use ctf_capture::Leap;
use ctf_metadata::Printable;
use ctf_read::{Nanos, Origin, TraceSet, capture_of_window, first_time_in, origin};
use std::collections::BTreeMap;

const LISTED_TRACES: usize = 4;

/// Traces whose times are of one clock.
pub(crate) struct ClockDomain {
    pub traces: Vec<usize>,
    tracks: Vec<usize>,
    /// Whether the user has said where it lies, or it has been fitted to another.
    pub is_placed: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum DomainKey<'a> {
    Clock(&'a str),
    Windows((&'a str, &'a str)),
    Origin(Origin),
}

pub(crate) fn of(set: &TraceSet) -> Vec<ClockDomain> {
    let uid = |trace: usize| set.traces[trace].schema.metadata().clocks.first()?.uid.as_deref();
    // Boards with the same firmware have the same UUIDs. Other metadata means that it is shared on purpose.
    let mut texts = BTreeMap::new();
    for (trace, uid) in (0..set.traces.len()).filter_map(|trace| Some((trace, uid(trace)?))) {
        let (text, is_shared) = texts.entry(uid).or_insert((&set.traces[trace].text, false));
        *is_shared |= **text != set.traces[trace].text;
    }
    let (mut domains, mut known, mut domain_of) = (Vec::new(), BTreeMap::new(), Vec::new());
    for trace in 0..set.traces.len() {
        let origin = origin(set, trace);
        let shared = uid(trace).filter(|uid| texts[uid].1 || matches!(origin, Origin::Session(_)));
        let key = (capture_of_window(set.trace_path(trace)).map(DomainKey::Windows))
            .or(shared.map(DomainKey::Clock))
            .unwrap_or(DomainKey::Origin(origin));
        let domain = *known.entry(key).or_insert_with(|| {
            domains.push(ClockDomain { traces: Vec::new(), tracks: Vec::new(), is_placed: false });
            domains.len() - 1
        });
        domains[domain].traces.push(trace);
        domain_of.push(domain);
    }
    for (track, streams) in set.tracks.iter().enumerate() {
        domains[domain_of[set.streams[streams.start].trace]].tracks.push(track);
    }
    domains
}

impl ClockAligner {
    pub(crate) fn name_of(&self, domain: usize) -> String {
        let path = self.result.set.trace_path(self.domains[domain].traces[0]);
        let path = capture_of_window(path)
            .filter(|(_, run)| run.is_empty())
            .map_or(path, |window| window.0);
        Printable(if path.is_empty() { "." } else { path }).to_string()
    }

    pub(crate) fn has_doubtful_times(&self, domain: usize) -> bool {
        let set = &self.result.set;
        let mut streams =
            self.domains[domain].tracks.iter().flat_map(|&track| set.tracks[track].clone());
        streams.any(|stream| set.has_leap(stream, Leap::Doubt))
    }

    /// The time of its first event, as its clocks now stand.
    pub(crate) async fn first_time(&self, domain: usize) -> Option<Nanos> {
        let mut first = None;
        for &track in &self.domains[domain].tracks {
            first = first
                .into_iter()
                .chain(first_time_in(&self.port, &self.result.set, track).await)
                .min();
        }
        first
    }

    pub(crate) async fn unrelated(&self) -> Option<String> {
        (self.domains.len() > 1).then_some(())?;
        let (mut dated, mut others) = (None, Vec::new());
        for domain in (0..self.domains.len()).filter(|&domain| !self.domains[domain].is_placed) {
            for &track in &self.domains[domain].tracks {
                match first_time_in(&self.port, &self.result.set, track).await {
                    Some(time) if time.is_date() => dated = dated.or(Some(domain)),
                    Some(_) => others.push(domain),
                    None => continue,
                }
                break;
            }
        }
        (others.len() + usize::from(dated.is_some()) > 1).then_some(())?;
        let listed = others.iter().take(LISTED_TRACES).map(|&domain| self.name_of(domain));
        let mut names = listed.collect::<Vec<_>>().join(", ");
        if let Some(more @ 1..) = others.len().checked_sub(LISTED_TRACES) {
            names += &format!(" and {more} more");
        }
        let starts = match others.len() {
            1 => format!("{names} counts from a start of its own"),
            _ => format!("{names} each count from a start of their own"),
        };
        let date = dated.map(|domain| format!(", and {} from 1970", self.name_of(domain)));
        let date = date.unwrap_or_default();
        Some(format!(
            "the clocks are unrelated, so the order across traces means nothing: {starts}{date}"
        ))
    }
}

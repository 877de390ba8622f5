//! The events of opened traces, one by one.

use super::{Reader, Traces};
use ctf_metadata::{FieldError, Fields, FromValue};
use ctf_read::{Index, Item, Loss, Nanos, Order, Problem, Selection, Severity, TraceSet};
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// Beyond this many, warnings only add to the loss.
const LISTED_WARNINGS: usize = 100;

impl Traces {
    /// All events, in the order of time.
    pub fn events(&self) -> EventIter {
        self.select(Selection::default())
    }

    /// Some events, in the order of time.
    pub fn select(&self, selection: Selection) -> EventIter {
        let reader = Reader::select(self, &Index::new(self.set.clone()), Order::Time, selection);
        let mut events = EventIter {
            reader,
            set: self.set.clone(),
            waiting: 0..0,
            errors: VecDeque::new(),
            warnings: Vec::new(),
            loss: Loss::default(),
        };
        self.set.problems.iter().for_each(|problem| events.note(problem.clone()));
        events
    }
}

/// An event that owns its values.
#[derive(Clone)]
#[non_exhaustive]
pub struct DecodedEvent {
    /// The index of its stream in the [`TraceSet`].
    pub stream: usize,
    /// Its time, if its stream has a clock.
    pub time: Option<Nanos>,
    /// Its payload and its contexts.
    pub fields: Fields,
    set: Arc<TraceSet>,
    class: usize,
}

impl DecodedEvent {
    /// The name of its class, if that has one.
    pub fn name(&self) -> Option<&str> {
        let trace = &self.set.traces[self.set.streams[self.stream].trace];
        trace.schema.metadata().events[self.class].name.as_deref()
    }

    /// The field at a path, as [`Fields::get`] finds it.
    pub fn field<T: FromValue>(&self, path: &str) -> Result<T, FieldError> {
        self.fields.get(path)
    }
}

/// An iterator over events. It gives an error for whatever cannot be read, in the metadata too, and
/// goes on after that.
pub struct EventIter {
    reader: Reader,
    set: Arc<TraceSet>,
    /// The events of the reader's item that have yet to come out.
    waiting: Range<usize>,
    errors: VecDeque<Box<Problem>>,
    warnings: Vec<Problem>,
    loss: Loss,
}

impl EventIter {
    /// The first 100 problems so far that are no errors, such as events that the tracer dropped.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }

    /// The loss that has been found so far.
    pub fn loss(&self) -> Loss {
        self.loss
    }

    fn note(&mut self, problem: Problem) {
        self.loss += problem.loss;
        if problem.severity == Severity::Error {
            self.errors.push_back(Box::new(problem));
        } else if self.warnings.len() < LISTED_WARNINGS {
            self.warnings.push(problem);
        }
    }
}

impl Iterator for EventIter {
    type Item = Result<DecodedEvent, Box<Problem>>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.errors.is_empty() {
            if let Some(index) = self.waiting.next()
                && let Item::Events(stream, events) = self.reader.job().item()
            {
                let (event, set) = (events.get(index), self.set.clone());
                let (time, class) = (event.time(), event.class_index());
                return Some(match event.fields() {
                    Ok(fields) => Ok(DecodedEvent { stream, time, fields, set, class }),
                    Err(cause) => Err(Box::new(Problem::in_event(
                        &set.stream_file(stream).path,
                        &event,
                        cause.to_string(),
                    ))),
                });
            }
            match self.reader.next_item()? {
                Item::Events(_, events) => self.waiting = 0..events.records().len(),
                Item::Problem(_, problem) => {
                    let problem = problem.clone();
                    self.note(problem);
                }
            }
        }
        self.errors.pop_front().map(Err)
    }
}

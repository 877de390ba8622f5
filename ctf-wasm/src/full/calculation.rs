//! The jobs that have one result.

use super::exchange::{self, READ_BYTES, ReadRequest};
use super::selection::{mark, mistake};
use super::{EventSelection, Traces};
use crate::records::{LossRecord, ProblemRecord, to_js};
use ctf_read::inspect::Inspection;
use ctf_read::{
    ByteSeek, Computation, Counts, Density, Extremes, Index, Losses, Measure, Pixels, Probe, Query,
    Seek,
};
use js_sys::{Array, Float64Array, RangeError};
use serde::Serialize;
use wasm_bindgen::prelude::*;

/// A [`Computation`] with the means to hand over its result, whatever its type.
trait Erased {
    fn request(&mut self, met: &mut Vec<ProblemRecord>) -> Option<ReadRequest>;
    fn fill(&mut self, answer: &JsValue);
    fn progress(&self) -> f64;
    fn result(&self) -> Result<JsValue, JsValue>;
}

impl<C: Computation, F: Fn(&C) -> Result<JsValue, JsValue>> Erased for (C, F) {
    fn request(&mut self, met: &mut Vec<ProblemRecord>) -> Option<ReadRequest> {
        self.0.request_telling(&mut |problem| met.push(problem.into())).map(ReadRequest::from)
    }

    fn fill(&mut self, answer: &JsValue) {
        exchange::fill(&mut self.0, answer);
    }

    fn progress(&self) -> f64 {
        exchange::fraction(self.0.progress())
    }

    fn result(&self) -> Result<JsValue, JsValue> {
        self.1(&self.0)
    }
}

/// A job that has one result.
#[wasm_bindgen]
pub struct Calculation {
    job: Box<dyn Erased>,
    met: Vec<ProblemRecord>,
}

impl Calculation {
    pub(crate) fn of<C: Computation + 'static>(
        job: C,
        hand_over: impl Fn(&C) -> Result<JsValue, JsValue> + 'static,
    ) -> Self {
        Self { job: Box::new((job, hand_over)), met: Vec::new() }
    }
}

#[wasm_bindgen]
impl Calculation {
    /// Works until it needs bytes, or is finished.
    pub fn request(&mut self) -> Option<ReadRequest> {
        self.job.request(&mut self.met)
    }

    /// Takes the problems that it has met, if it is of a kind that tells of them.
    pub fn problems(&mut self) -> Result<JsValue, JsValue> {
        to_js(&std::mem::take(&mut self.met))
    }

    /// Answers the request with its bytes, or with a string that says why it failed.
    pub fn fill(&mut self, answer: &JsValue) {
        self.job.fill(answer);
    }

    /// The share of the streams' bytes that has been passed, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.job.progress()
    }

    /// The result, once there is no request.
    pub fn result(&self) -> Result<JsValue, JsValue> {
        self.job.result()
    }
}

#[derive(Serialize)]
struct LossMap {
    total: LossRecord,
    /// Those that have problems: the pixel, their number and their cost.
    pixels: Vec<(u32, f64, LossRecord)>,
    listed: Vec<ProblemRecord>,
}

/// Those for plots cover only what is indexed, so that they are quick while the index grows.
#[wasm_bindgen]
impl Traces {
    /// Gives the mark of the event with this number.
    pub fn seek(&self, number: f64) -> Calculation {
        let seek = Seek::new(self.indexer.index(), number as u64, READ_BYTES);
        Calculation::of(seek, |seek| Ok(seek.mark().map(|mark| mark.to_string()).into()))
    }

    /// Gives the mark of the first event at or after a byte of the stream at `path`, or of its last.
    #[wasm_bindgen(js_name = seekByte)]
    pub fn seek_byte(&self, path: &str, offset: f64) -> Result<Calculation, JsError> {
        let found = self.set.find_byte(path, offset as u64);
        let (stream, offset) = found.ok_or_else(|| JsError::new("there is no such stream"))?;
        let seek = ByteSeek::new(self.indexer.index(), stream, offset, READ_BYTES);
        Ok(Calculation::of(seek, |seek| Ok(seek.mark().map(|mark| mark.to_string()).into())))
    }

    /// Gives the fields and the bytes of the event at a mark, if there is one.
    pub fn inspect(&self, place: &str) -> Result<Calculation, JsValue> {
        let inspection = Inspection::new(self.indexer.index(), mark(place)?, READ_BYTES);
        Ok(Calculation::of(inspection, |inspection| to_js(&inspection.anatomy())))
    }

    /// Gives the counts of each stream, and of each class of each trace.
    pub fn counts(
        &self,
        selection: &EventSelection,
        only_indexed: bool,
        meets_problems: bool,
    ) -> Calculation {
        let index = if only_indexed { &self.quick_index() } else { self.indexer.index() };
        let start = if meets_problems { Query::meeting_problems } else { Query::new };
        let query = start(index, selection.0.clone(), Counts::new(&self.set), READ_BYTES);
        Calculation::of(query, |query| {
            let counts = query.measure();
            let classes: Array = counts.classes.iter().map(|classes| doubles(classes)).collect();
            Ok(Array::of2(&doubles(&counts.streams), &classes).into())
        })
    }

    /// Gives the count of each pixel.
    pub fn density(
        &self,
        selection: &EventSelection,
        width: f64,
        blur: f64,
    ) -> Result<Calculation, JsValue> {
        let density = Density::new(pixels(selection, width)?).blurred(blur as usize);
        Ok(self.plot(selection, density, |density| Ok(doubles(&density.events))))
    }

    /// Gives the minima and the maxima of the pixels.
    pub fn extremes(
        &self,
        selection: &EventSelection,
        width: f64,
        field: &str,
    ) -> Result<Calculation, JsValue> {
        let field = Probe::new(field, &self.set).map_err(|error| mistake(&error))?;
        Ok(self.plot(selection, Extremes::new(pixels(selection, width)?, field), |found| {
            let [minima, maxima] =
                [&found.minima, &found.maxima].map(|values| Float64Array::from(&values[..]));
            Ok(Array::of2(&minima, &maxima).into())
        }))
    }

    /// Gives what was lost in all, in which pixels, and the first of the problems.
    pub fn losses(&self, selection: &EventSelection, width: f64) -> Result<Calculation, JsValue> {
        Ok(self.plot(selection, Losses::new(pixels(selection, width)?), |losses| {
            let troubled = (0..).zip(&losses.pixels).filter(|(_, (count, _))| *count > 0);
            to_js(&LossMap {
                total: losses.total.into(),
                pixels: troubled
                    .map(|(pixel, &(count, loss))| (pixel, count as f64, loss.into()))
                    .collect(),
                listed: losses.listed.iter().map(|(_, problem)| problem.into()).collect(),
            })
        }))
    }
}

impl Traces {
    /// What is indexed. Once traces have grown it is all, since their last chunks are then indexed
    /// anew, and without those a count would go back.
    fn quick_index(&self) -> Index {
        let index = self.indexer.index();
        if self.settled.was_complete { index.clone() } else { index.covered_part() }
    }

    fn plot<M: Measure + 'static>(
        &self,
        selection: &EventSelection,
        measure: M,
        hand_over: fn(&M) -> Result<JsValue, JsValue>,
    ) -> Calculation {
        let index = self.quick_index();
        let query = Query::new(&index, selection.0.clone(), measure, READ_BYTES);
        Calculation::of(query, move |query| hand_over(query.measure()))
    }
}

fn pixels(EventSelection(selection): &EventSelection, width: f64) -> Result<Pixels, JsValue> {
    let pixels = selection
        .begin
        .zip(selection.end)
        .and_then(|(begin, end)| Pixels::new(begin, end, width as usize));
    let refusal = || {
        format!("a plot needs `begin`, `end` no earlier, and from 1 to {} `pixels`", Pixels::MOST)
    };
    pixels.ok_or_else(|| RangeError::new(&refusal()).into())
}

fn doubles(counts: &[u64]) -> JsValue {
    Float64Array::from(&counts.iter().map(|&count| count as f64).collect::<Vec<_>>()[..]).into()
}

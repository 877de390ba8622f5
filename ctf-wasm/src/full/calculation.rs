//! The jobs that have one result.

use super::job::{JsHost, job_methods};
use super::selection::{mark, mistake};
use super::{EventSelection, Traces};
use crate::records::{LossRecord, ProblemRecord, to_js};
use ctf_inspect::inspect;
use ctf_read::{
    Counts, Density, Extremes, Host, Index, Job, Losses, Measure, NumericField, Pixels, Query,
    Seek, seek_byte,
};
use js_sys::{Array, Float64Array, RangeError};
use serde::Serialize;
use std::task::Poll;
use wasm_bindgen::prelude::*;

/// A job whose output is turned into a JavaScript value.
struct Converting<J: Job>(J, fn(&J::Output) -> Result<JsValue, JsValue>);

impl<J: Job> Job for Converting<J> {
    type Output = Result<JsValue, JsValue>;

    fn step(&mut self, host: &mut dyn Host) -> Poll<Self::Output> {
        self.0.step(host).map(|output| self.1(&output))
    }

    fn progress(&self) -> f64 {
        self.0.progress()
    }
}

/// A job that has one result.
#[wasm_bindgen]
pub struct Calculation {
    job: Box<dyn Job<Output = Result<JsValue, JsValue>>>,
    host: JsHost,
    result: Result<JsValue, JsValue>,
}

job_methods!(Calculation, job, host, |its, result| its.result = result);

impl Calculation {
    pub(crate) fn of<J: Job + 'static>(
        job: J,
        hand_over: fn(&J::Output) -> Result<JsValue, JsValue>,
    ) -> Self {
        Self {
            job: Box::new(Converting(job, hand_over)),
            host: JsHost::default(),
            result: Ok(JsValue::UNDEFINED),
        }
    }
}

#[wasm_bindgen]
impl Calculation {
    /// The result, once it is finished.
    pub fn result(&self) -> Result<JsValue, JsValue> {
        self.result.clone()
    }
}

#[derive(Serialize)]
struct LossMap {
    total: LossRecord,
    /// For each pixel that has problems: its index, their number and their cost.
    pixels: Vec<(u32, f64, LossRecord)>,
    listed: Vec<ProblemRecord>,
}

/// The jobs for plots cover only what is indexed, so that they are quick while the index grows.
#[wasm_bindgen]
impl Traces {
    /// Gives the mark of the event with this number.
    pub fn seek(&self, number: f64) -> Calculation {
        let seek = Seek::new(self.indexer.index(), number as u64);
        Calculation::of(seek, |mark| Ok(mark.to_string().into()))
    }

    /// Gives the mark of the first event at or after a byte of the stream at `path`, or of its last.
    #[wasm_bindgen(js_name = seekByte)]
    pub fn seek_byte(&self, path: &str, offset: f64) -> Result<Calculation, JsError> {
        let found = self.set.find_byte(path, offset as u64);
        let (stream, offset) = found.ok_or_else(|| JsError::new("there is no such stream"))?;
        let seek = seek_byte(self.indexer.index(), stream, offset);
        Ok(Calculation::of(seek, |mark| Ok(mark.map(|mark| mark.to_string()).into())))
    }

    /// Gives the fields and the bytes of the event at a mark, if there is one.
    pub fn inspect(&self, place: &str, unfolding: JsValue) -> Result<Calculation, JsValue> {
        let unfolding = serde_wasm_bindgen::from_value(unfolding)?;
        let inspection = inspect(self.indexer.index(), mark(place)?, unfolding);
        Ok(Calculation::of(inspection, to_js))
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
        let query = start(index, selection.0.clone(), Counts::new(&self.set));
        Calculation::of(query, |counts| {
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
        let field = NumericField::new(field, &self.set).map_err(|error| mistake(&error))?;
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
        let query = Query::new(&index, selection.0.clone(), measure);
        Calculation::of(query, hand_over)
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

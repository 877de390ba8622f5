//! Writing traces in other formats.

use super::analyser::rules_mistake;
use super::exchange::{self, READ_BYTES, ReadRequest, Status};
use super::{EventSelection, Traces};
use crate::records::{ProblemRecord, to_js};
use ctf_write::{Conversion, Refusal, Settings, Step};
use js_sys::{Array, TypeError, Uint8Array};
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SettingsRecord {
    to: String,
    name: String,
    packetized_metadata: Option<bool>,
    external_metadata: Option<bool>,
    rules: Option<String>,
    viewer: Option<String>,
}

/// The job of converting some events.
#[wasm_bindgen]
pub struct Converter {
    conversion: Conversion,
    /// What the last step gave, until it is taken.
    step: Option<Step>,
}

#[wasm_bindgen]
impl Traces {
    /// `settings` is as `ConvertOptions`.
    pub fn converter(
        &self,
        selection: &EventSelection,
        settings: JsValue,
    ) -> Result<Converter, JsValue> {
        let record: SettingsRecord = serde_wasm_bindgen::from_value(settings)?;
        let format = record.to.parse().map_err(|cause: String| TypeError::new(&cause))?;
        let mut settings = Settings::new(format, record.name);
        settings.packetized_metadata = record.packetized_metadata == Some(true);
        settings.external_metadata = record.external_metadata == Some(true);
        (settings.rules, settings.viewer) =
            (record.rules.unwrap_or_default(), record.viewer.map(Into::into));
        let conversion =
            Conversion::new(self.indexer.index(), selection.0.clone(), &settings, READ_BYTES);
        Ok(Converter { conversion: conversion.map_err(refused)?, step: None })
    }
}

fn refused(refusal: Refusal) -> JsValue {
    match refusal {
        Refusal::Rules(error) => rules_mistake(&error),
        other => JsError::new(&other.to_string()).into(),
    }
}

#[wasm_bindgen]
impl Converter {
    /// What it writes at the top: the name that it was given, and any file beside that.
    pub fn names(&self) -> Vec<String> {
        self.conversion.names().to_vec()
    }

    /// Whether the first of those is a folder.
    #[wasm_bindgen(js_name = isFolder)]
    pub fn is_folder(&self) -> bool {
        self.conversion.is_folder()
    }

    /// Works until it needs bytes, has something to take, or is done.
    pub fn step(&mut self) -> Result<Status, JsValue> {
        Ok(match self.step.insert(self.conversion.step().map_err(refused)?) {
            Step::Read(_) => Status::Read,
            Step::Done => Status::Done,
            _ => Status::Ready,
        })
    }

    /// The range that the last step asked for.
    pub fn request(&mut self) -> Option<ReadRequest> {
        if let Some(Step::Read(request)) = self.step { Some(request.into()) } else { None }
    }

    /// Answers the request with its bytes, or with a string that says why it failed.
    pub fn fill(&mut self, answer: &JsValue) {
        exchange::fill(&mut self.conversion, answer);
    }

    /// How much is done, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.conversion.progress()
    }

    /// The problem that the last step met.
    pub fn problem(&self) -> Result<JsValue, JsValue> {
        let Some(Step::Problem(problem)) = &self.step else { return Ok(JsValue::UNDEFINED) };
        to_js(&ProblemRecord::from(&**problem))
    }

    /// A piece to write, the text of a change, or `null` if all that was written is void.
    #[wasm_bindgen(
        unchecked_return_type = "[path: string, offset: number, bytes: Uint8Array] | string | null | undefined"
    )]
    pub fn take(&mut self) -> JsValue {
        match self.step.take() {
            Some(Step::Write(piece)) => {
                let bytes = Uint8Array::from(&piece.bytes[..]);
                Array::of3(&(*piece.path).into(), &(piece.offset as f64).into(), &bytes).into()
            }
            Some(Step::Change(change)) => change.into(),
            Some(Step::Restart) => JsValue::NULL,
            _ => JsValue::UNDEFINED,
        }
    }
}

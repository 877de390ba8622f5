//! Writing traces in other formats.

use super::analyser::rules_mistake;
use super::job::{JsHost, job_methods};
use super::{EventSelection, Traces};
use ctf_read::Job;
use ctf_write::{Conversion, ConvertError, Output, Settings, UnknownFormat};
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
    output: Option<Output>,
    host: JsHost,
}

job_methods!(Converter, conversion, host);

#[wasm_bindgen]
impl Traces {
    /// `settings` is as `ConvertOptions`.
    pub fn converter(
        &self,
        selection: &EventSelection,
        settings: JsValue,
    ) -> Result<Converter, JsValue> {
        let record: SettingsRecord = serde_wasm_bindgen::from_value(settings)?;
        let format =
            record.to.parse().map_err(|cause: UnknownFormat| TypeError::new(&cause.to_string()))?;
        let mut settings = Settings::new(format, record.name);
        settings.packetized_metadata = record.packetized_metadata == Some(true);
        settings.external_metadata = record.external_metadata == Some(true);
        (settings.rules, settings.viewer) =
            (record.rules.unwrap_or_default(), record.viewer.map(Into::into));
        let conversion = Conversion::new(self.indexer.index(), selection.0.clone(), &settings);
        Ok(Converter {
            conversion: conversion.map_err(refused)?,
            output: None,
            host: JsHost::default(),
        })
    }
}

fn refused(refusal: ConvertError) -> JsValue {
    match refusal {
        ConvertError::Rules(error) => rules_mistake(&error),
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

    /// Works until it needs bytes, has something to take, or is finished.
    #[wasm_bindgen(unchecked_return_type = "Step")]
    pub fn step(&mut self) -> Result<JsValue, JsValue> {
        let step = self.conversion.step(&mut self.host).map_err(refused)?.map(|output| {
            self.output = output;
            self.output.is_some()
        });
        Ok(self.host.to_js(step))
    }

    /// A piece to write, the text of a change, or `null` if all that was written is void.
    #[wasm_bindgen(
        unchecked_return_type = "[path: string, offset: number, bytes: Uint8Array] | string | null | undefined"
    )]
    pub fn take(&mut self) -> JsValue {
        match self.output.take() {
            Some(Output::Write(piece)) => {
                let bytes = Uint8Array::from(&piece.bytes[..]);
                Array::of3(&(*piece.path).into(), &(piece.offset as f64).into(), &bytes).into()
            }
            Some(Output::Change(change)) => change.into(),
            Some(Output::Restart) => JsValue::NULL,
            None => JsValue::UNDEFINED,
        }
    }
}

//! One HTML file: the viewer with a trace inside or, without a viewer, the events as text.

mod embedder;
mod markup;
mod pages;
mod programs;

use super::Settings;
use super::packets::BinaryWriter;
use crate::writer::{ConversionSource, Outbox, Writer, Written};
use embedder::Embedder;
use pages::Pages;
use std::sync::{Arc, PoisonError};

pub(super) fn start(
    source: &ConversionSource,
    settings: &Settings,
    out: &mut Outbox,
) -> Written<Box<dyn Writer>> {
    let Settings { name, rules, viewer, .. } = settings;
    let Some(viewer) = viewer else { return Ok(Box::new(Pages::new(source.set(), name, out))) };
    let mut writer = BinaryWriter::new(source, settings, None)?;
    let (set, folders) = (source.set().clone(), writer.folders().to_vec());
    let mentions = writer.mentions.insert(Arc::default()).clone();
    let symbols = move || {
        programs::elements(&set, &folders, &mentions.lock().unwrap_or_else(PoisonError::into_inner))
    };
    let mut embedder = Embedder::new(name, viewer, rules, symbols);
    out.wrapper = Some(Box::new(move |output| embedder.wrap(output)));
    Ok(Box::new(writer))
}

//! The formats of other tools.

mod embedder;
mod pages;
#[cfg(feature = "parquet")]
mod parquet;
mod perfetto;
mod programs;
mod values;
mod vcd;

pub(crate) use embedder::Embedder;
pub(crate) use pages::Pages;
#[cfg(feature = "parquet")]
pub(crate) use parquet::Parquet;
pub(crate) use perfetto::Perfetto;
pub(crate) use vcd::Vcd;

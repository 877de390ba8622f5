//! Sharing the work on the index with other workers, which have the same traces open.

use super::Traces;
use crate::records::to_js;
use ctf_parallel::{IndexAhead, ScanOrder, Stretch, scan_stretch};
use ctf_read::Cycles;
use js_sys::Uint8Array;
use serde::{Deserialize, Serialize};
use std::task::Poll;
use wasm_bindgen::prelude::*;

/// The indexer takes about as long for this as helpers take to start.
const HEAD_BYTES: u64 = 32 << 20;

#[derive(Serialize)]
struct OrderRecord {
    id: u32,
    stream: u32,
    parts: Vec<PartRecord>,
}

/// Offsets are exact, as the file's size came from a JavaScript number. The clock is only a guess.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct PartRecord {
    start: f64,
    end: f64,
    clock: f64,
    bytes_end: f64,
}

#[wasm_bindgen]
impl Traces {
    /// Has the index give orders to so many helpers. Says whether it has use for them.
    #[wasm_bindgen(js_name = useHelpers)]
    pub fn use_helpers(&mut self, helpers: usize) -> bool {
        self.ahead = IndexAhead::new(&self.set, helpers, HEAD_BYTES);
        self.ahead.is_some()
    }

    /// Takes the orders that have come up.
    #[wasm_bindgen(js_name = takeOrders)]
    pub fn take_orders(&mut self) -> Result<JsValue, JsValue> {
        let part = |(Stretch { range, clock }, bytes_end): (Stretch, u64)| PartRecord {
            start: range.start as f64,
            end: range.end as f64,
            clock: clock.0 as f64,
            bytes_end: bytes_end as f64,
        };
        let record = |ScanOrder { id, stream, parts }| OrderRecord {
            id,
            stream: stream as u32,
            parts: parts.into_iter().map(part).collect(),
        };
        let orders = self.ahead.iter_mut().flat_map(|ahead| ahead.new_orders.drain(..));
        to_js(&orders.map(record).collect::<Vec<_>>())
    }

    /// The id of the order that the last step is waiting for.
    #[wasm_bindgen(js_name = awaitedOrder)]
    pub fn awaited_order(&self) -> Option<u32> {
        self.ahead.as_ref()?.awaited
    }

    /// Takes a helper's result. No bytes say that it has failed.
    pub fn deliver(&mut self, id: u32, result: Vec<u8>) {
        if let Some(ahead) = &mut self.ahead {
            ahead.deliver(id, result);
        }
    }

    /// In a helper: the result of a part of an order, for the bytes from its start.
    pub fn scan(
        &self,
        stream: usize,
        part: JsValue,
        bytes: &Uint8Array,
    ) -> Result<Vec<u8>, JsValue> {
        let PartRecord { start, end, clock, .. } = serde_wasm_bindgen::from_value(part)?;
        let stretch = Stretch { range: start as u64..end as u64, clock: Cycles(clock as u64) };
        let mut read = |offset: u64, buffer: &mut [u8]| {
            let from = offset.checked_sub(start as u64).and_then(|from| u32::try_from(from).ok());
            let part =
                from.map(|from| bytes.subarray(from, from.saturating_add(buffer.len() as u32)));
            let part = part.filter(|part| part.length() as usize == buffer.len());
            Poll::Ready(part.map(|part| part.copy_to(buffer)).is_some())
        };
        Ok(scan_stretch(&self.set, stream, stretch, &mut read))
    }
}

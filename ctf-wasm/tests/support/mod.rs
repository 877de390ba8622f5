//! Plays the part of the JavaScript that drives the bindings.

use ctf_metadata::Kind;
use ctf_open::{Opening, discover};
use ctf_read::{FileInfo, MemoryHost, Schema};
use ctf_wasm::{Cursor, Opener, Traces};
use js_sys::{BigUint64Array, Object, Reflect, Uint8Array};
use std::sync::Arc;
use wasm_bindgen::JsValue;

/// Names and contents.
pub struct Files<'a>(pub &'a [(&'a str, &'a [u8])]);

impl Files<'_> {
    pub fn open(&self) -> Traces {
        let sizes: Vec<_> = self.0.iter().map(|(_, bytes)| bytes.len() as f64).collect();
        let mut opener = Opener::new(self.0.iter().map(|&(name, _)| name.into()).collect(), &sizes);
        while let Some(bytes) = self.answer(&opener.step()) {
            opener.fill(bytes);
        }
        opener.finish()
    }

    /// Opens the one trace, with `change` applied to the name and the class of each field.
    pub fn open_changed(&self, change: impl Fn(&str, &mut Kind)) -> Traces {
        let info = |&(name, bytes): &(&str, &[u8])| FileInfo {
            path: name.into(),
            size: bytes.len() as u64,
        };
        let files: Vec<_> = self.0.iter().map(info).collect();
        let contents: Vec<_> = self.0.iter().map(|(_, bytes)| bytes).collect();
        let mut set =
            MemoryHost::new(&contents).run(&mut Opening::new(files.clone(), discover(&files)));
        let mut metadata = set.traces[0].schema.metadata().clone();
        metadata.fields.iter_mut().for_each(|field| change(&field.name, &mut field.kind));
        set.traces[0].schema = Arc::new(Schema::new(metadata));
        set.into()
    }

    /// The bytes that a step asks for, if it does.
    pub fn answer(&self, step: &JsValue) -> Option<JsValue> {
        step.is_object().then_some(())?;
        let [file, offset, length] =
            ["file", "offset", "length"].map(|key| get(step, key).as_f64().unwrap() as usize);
        Some(Uint8Array::from(&self.0[file].1[offset..][..length]).into())
    }

    /// Steps until the cursor's batch has events, and says whether there were any left.
    pub fn advance(&self, cursor: &mut Cursor, most: u32) -> bool {
        loop {
            let step = cursor.step(most);
            self.answer(&step).into_iter().for_each(|bytes| cursor.fill(bytes));
            let has_events = !words(cursor).is_empty();
            if has_events || step == false {
                return has_events;
            }
        }
    }
}

/// Metadata for events with no header, whose payload is declared by `fields`.
pub fn one_class(fields: &str) -> Vec<u8> {
    let text = format!(
        "/* CTF 1.8 */ typealias integer {{ size = 8; }} := u8;
         trace {{ major = 1; minor = 8; byte_order = le; }};
         event {{ name = sample; fields := struct {{ {fields} }}; }};"
    );
    text.into_bytes()
}

/// For all events, with their marks.
pub fn cursor_of(traces: &Traces) -> Cursor {
    traces.cursor("time", &traces.select(Object::new().into()).unwrap(), true).unwrap()
}

pub fn words(cursor: &Cursor) -> Vec<u64> {
    BigUint64Array::from(cursor.flat(None).get(0)).to_vec()
}

/// The cursor's batch, with every word read as a double.
pub fn doubles(cursor: &Cursor) -> Vec<f64> {
    words(cursor).into_iter().map(f64::from_bits).collect()
}

/// The property at a dotted path.
pub fn get(root: &JsValue, path: &str) -> JsValue {
    path.split('.').fold(root.clone(), |value, key| Reflect::get(&value, &key.into()).unwrap())
}

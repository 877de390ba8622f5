//! What the metadata alone says of each field's place, against where the decoder finds it.

use ctf_metadata::{Extent, FieldMap, Fusion, Part, map_fields};
use ctf_read::{Dialect, FieldId, Item, Order, Place, Reader, Visitor};
use ctf_test_support::harness::{Trace, fixture, tsdl};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use std::sync::Arc;

/// The places of numbers, but for those after an array's first element.
#[derive(Default)]
struct Places {
    found: Vec<Place>,
    later_in: Option<FieldId>,
}

impl Places {
    fn add(&mut self, place: Place) {
        self.found.extend(self.later_in.is_none().then_some(place));
    }
}

impl Visitor for Places {
    fn unsigned(&mut self, place: Place, _: u64) {
        self.add(place);
    }

    fn signed(&mut self, place: Place, _: i64) {
        self.add(place);
    }

    fn float(&mut self, place: Place, _: f64) {
        self.add(place);
    }

    fn element(&mut self, field: FieldId, index: u64) {
        self.later_in = self.later_in.or((index > 0).then_some(field));
    }

    fn leave(&mut self, field: FieldId) {
        self.later_in.take_if(|array| *array == field);
    }
}

/// Returns how many places it has compared.
fn compare(metadata: &str, stream: &[u8]) -> usize {
    let trace = Trace::new(metadata, &[stream]);
    let set = Arc::new(trace.open(Fusion::Off));
    let (model, mut count) = (set.traces[0].schema.metadata(), 0);
    let maps = map_fields(model);
    let fields = |part| &maps.iter().find(|map: &&FieldMap| map.part == part).unwrap().fields;
    let mut check = |parts: &[Part], from: u64, places: [Places; 2]| {
        let mapped: Vec<_> = parts.iter().flat_map(|&part| fields(part)).collect();
        let start =
            from.next_multiple_of(mapped.first().map_or(1, |first| model[first.id].alignment));
        for Place { field, position } in places.into_iter().flat_map(|its| its.found) {
            let Extent { least, most } = mapped.iter().find(|its| its.id == field).unwrap().offset;
            let (offset, path) = (position.0 - start, model.path(field));
            assert!(
                (least..=most.unwrap_or(u64::MAX)).contains(&offset),
                "{path} at {offset} in {metadata}"
            );
            count += 1;
        }
    };
    let mut reader = Reader::new(set.clone(), Order::Time);
    let mut host = trace.host(usize::MAX);
    while host.run(&mut reader) {
        let Item::Events(_, events) = reader.item() else { continue };
        for event in events.iter() {
            let [mut a, mut b, mut c, mut d] = <[Places; 4]>::default();
            event.visit_packet(&mut a, &mut b);
            event.visit(&mut c, &mut d);
            let (stream, class) = (event.class().stream, event.class_index());
            check(&[Part::Packet(stream)], 0, [a, b]);
            check(&[Part::EventStart(stream), Part::Event(class)], event.position().0, [c, d]);
        }
    }
    count
}

#[test]
fn every_field_is_found_where_its_map_says() {
    for_seeds(600, |rng| {
        let dialect = [Dialect::Ctf1, Dialect::Ctf2, Dialect::Proposal][rng.usize(..3)];
        let layout = Layout::draw(rng, dialect);
        compare(&layout.metadata(), &Stream::draw(rng, &layout, 3).bytes);
    });
    for name in ["draft/bit-fields", "prop/sensors", "ctf2/sensors"] {
        let (metadata, stream) = fixture(name);
        assert!(compare(&metadata, &stream) > 10, "{name}");
    }
}

#[test]
fn what_does_not_depend_on_the_data_is_exact() {
    let declarations = "typealias integer { size = 3; align = 1; } := u3;
        typealias integer { size = 32; align = 32; } := word;
        stream { event.header := struct { u8 id; }; };
        event { id = 0; fields := struct { u3 a; word b; struct { word c; u3 d; } e[2]; word f; }; };
        event { id = 1; fields := struct { string s; word g; u8 h[4]; }; };";
    let model =
        ctf_metadata::parse(tsdl("byte_order = le;", declarations).as_bytes()).metadata.unwrap();
    let maps = map_fields(&model);
    let fields =
        maps.iter().flat_map(|map| &map.fields).filter(|its| model[its.id].name.len() == 1);
    let rows: Vec<_> = fields
        .map(|its| format!("{} {} {} {}", model[its.id].name, its.offset, its.size, its.padding))
        .collect();
    // Every event ends on a word, so the padding after the header is always the same.
    let expected = [
        "a 32 3 0",
        "b 64 32 29",
        "e 96 99 0",
        "c 96 32 0",
        "d 128 3 0",
        "f 224 32 29",
        "s 32 8.. 0",
        "g 40.. 32 0..24",
        "h 72.. 32 0",
    ];
    assert_eq!(rows, expected);
}

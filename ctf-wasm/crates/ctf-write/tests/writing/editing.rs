//! JSON CTF as people write and change it.

use ctf_read::{Dialect, Order, Severity};
use ctf_test_support::converting::{convert_all, essence, import, lines, one_stream};
use ctf_test_support::harness::{fixture, tsdl};
use ctf_test_support::random::{Layout, Stream, for_seeds};
use ctf_test_support::world::World;
use ctf_write::Format;
use serde_json::Value;

const CLASSES: &str = "stream {
  packet.context := struct { u16 packet_size; u16 content_size; u64 timestamp_begin; u64 timestamp_end; };
  event.header := struct { u8 id; u64 timestamp; };
};
event { id = 1; name = tx; fields := struct {
  u8 _len; u16 data[_len]; enum : u8 { idle, busy } state; variant <state> { string idle; u8 busy; } why;
  integer { size = 8; encoding = UTF8; } tag[4]; floating_point { exp_dig = 8; mant_dig = 24; } level;
}; };";
const PAYLOAD: &str =
    r#"{"_len": 1, "data": [7], "state": 1, "why": 2, "tag": "ab", "level": 0.5}"#;
const PRINTED: &str =
    r#"{"len":1,"data":[7],"state":{"value":1,"labels":["busy"]},"why":2,"tag":"ab","level":0.5}"#;

fn metadata() -> String {
    tsdl("byte_order = le; packet.header := struct { u32 magic; };", CLASSES)
}

fn event(time: u64, payload: &str) -> String {
    format!(r#"{{"header": {{"id": 1, "timestamp": {time}}}, "payload": {payload}}}"#)
}

/// Its first event is on line 4.
fn document(context: &str, events: &[String]) -> String {
    let metadata = Value::from(metadata());
    format!(
        "{{\"metadata\": {metadata},\n\"packets\": [{{\"context\": {{{context}}},\n\"events\": [\n{}\n]}}]}}",
        events.join(",\n")
    )
}

fn open(text: impl Into<Vec<u8>>) -> (World, Vec<String>) {
    import(vec![("t.json".into(), text.into())])
}

fn payloads(world: &World) -> Vec<String> {
    essence(&lines(world)).iter().map(|event| event.2.to_owned()).collect()
}

fn context_of(world: &World) -> Value {
    let json: Value = serde_json::from_slice(convert_all(world, Format::Json).file("out")).unwrap();
    json["packets"][0]["context"].clone()
}

#[test]
fn sizes_lengths_and_times_are_put_right() {
    let context =
        r#""packet_size": 800, "content_size": 1, "timestamp_begin": 10, "timestamp_end": 20"#;
    let longer = r#"{"level": {"exponent": 383, "mantissa": 0}, "tag": "", "why": "é", "state": "idle", "data": [1, 2.0, 3]}"#;
    let (world, problems) = open(document(context, &[event(5, PAYLOAD), event(30, longer)]));
    assert_eq!(problems, [""; 0]);
    let printed = r#"{"len":3,"data":[1,2,3],"state":{"value":0,"labels":["idle"]},"why":"é","tag":"","level":-1.0}"#;
    assert_eq!(payloads(&world), [PRINTED, printed]);
    let expected =
        r#"{"packet_size": 800, "content_size": 592, "timestamp_begin": 5, "timestamp_end": 30}"#;
    assert_eq!(context_of(&world), expected.parse::<Value>().unwrap());

    let (grown, _) = open(document(context, &vec![event(15, PAYLOAD); 10]));
    let expected = r#"{"packet_size": 1952, "content_size": 1952, "timestamp_begin": 10, "timestamp_end": 20}"#;
    assert_eq!(context_of(&grown), expected.parse::<Value>().unwrap());
}

#[test]
fn a_value_that_does_not_fit_is_named_and_costs_only_its_event() {
    let many = format!("[{}]", ["0"; 256].join(","));
    for (old, new, said) in [
        (
            "[7]",
            "[7, 65536]",
            "5:74: `packets[0].events[1].payload.data[1]`: 65536 does not fit an unsigned integer of 16 bits (0 to 65535)",
        ),
        ("[7]", "[-1]", "data[0]`: -1 does not fit"),
        ("[7]", "[1.5]", "data[0]`: expected an integer, not 1.5"),
        ("[7]", &many, "data`: it has 256 elements, and its length can say at most 255"),
        ("\"ab\"", "\"abcde\"", "tag`: it has 5 bytes, and the field has room for 4"),
        ("\"why\": 2", "\"why\": \"x\"", "why`: expected an integer, not a string"),
        ("\"state\": 1", "\"state\": 9", "why`: it has no option for when `state` is 9"),
        ("\"state\": 1", "\"state\": \"bsy\"", "there is no such label; did you mean `busy`?"),
        ("0.5", "1e39", "level`: 1e39 does not fit a float of 32 bits"),
        (
            "\"level\"",
            "\"levle\"",
            "levle`: the metadata has no such field here; did you mean `level`?",
        ),
        (", \"level\": 0.5", "", "level`: it is missing"),
        ("\"why\": 2", "\"why\": 2, \"why\": 3", "why`: this key is given twice"),
        ("[7]", "[7,]", "the JSON cannot be read: "),
    ] {
        let events = [event(1, PAYLOAD), event(2, &PAYLOAD.replace(old, new)), event(3, PAYLOAD)];
        let (world, problems) = open(document("", &events));
        assert!(
            matches!(&problems[..], [only] if only.starts_with("t.json:5:") && only.contains(said)),
            "{problems:?}"
        );
        assert_eq!(payloads(&world), [PRINTED; 2]);
    }
    let (_, problems) = open(document("", &vec![event(1, PAYLOAD); 400]));
    assert!(
        problems[0]
            .contains("`packets[0]`: field `packet_context.content_size`: it cannot hold 70592"),
        "{problems:?}"
    );
}

#[test]
fn files_as_people_save_them_give_the_same() {
    let text = document("", &[event(1, PAYLOAD), event(2, &PAYLOAD.replace("ab", "😀"))]);
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    let sorted = format!("{:#}", text.parse::<Value>().unwrap());
    let (start, packets) = text.split_once(",\n").unwrap();
    let reversed = format!("{{{}, {}}}", packets.strip_suffix('}').unwrap(), &start[1..]);
    let texts = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        format!("\n{text}\n\0"),
        sorted,
        reversed,
    ];
    let expected = lines(&open(text.clone()).0);
    for bytes in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        let (world, problems) = open(bytes);
        assert_eq!((lines(&world), problems), (expected.clone(), Vec::new()));
    }
    let (world, problems) = open(text.replace("}},\n", "}}\n").replace("}}\n]", "}},\n]"));
    assert_eq!((lines(&world), problems.len()), (expected, 2));
}

#[test]
fn a_file_that_is_cut_anywhere_keeps_its_whole_events() {
    let text = document("", &[event(1, PAYLOAD), event(2, PAYLOAD)])
        .replace("{\"context\"", "{\"header\": {}, \"context\"");
    for length in 12..text.len() {
        let (world, problems) = open(&text[..length]);
        assert!(
            matches!(&problems[..], [only] if only.ends_with("the file is cut short")),
            "{length}: {problems:?}"
        );
        assert_eq!(lines(&world).len(), text[..length].matches("0.5}}").count(), "{length}");
    }
}

#[test]
fn external_metadata_is_only_taken_from_the_same_folder() {
    let with = |name: &str| {
        let text = document("", &[event(1, PAYLOAD)])
            .replace(&Value::from(metadata()).to_string(), &format!("\"external:{name}\""));
        let others = ["a/m.tsdl", "a/b/m.tsdl", "n.tsdl"]
            .map(|path| (path.to_owned(), metadata().into_bytes()));
        import([("a/t.json".into(), text.into())].into_iter().chain(others).collect())
    };
    assert_eq!(payloads(&with("m.tsdl").0), [PRINTED]);
    for (name, said) in [
        ("b/m.tsdl", "not a path"),
        ("../n.tsdl", "not a path"),
        ("/a/m.tsdl", "not a path"),
        ("n.tsdl", "the same folder"),
    ] {
        let (world, problems) = with(name);
        assert!(world.set.traces.is_empty() && problems[0].contains(said), "{problems:?}");
    }
}

#[test]
fn the_views_of_a_union_must_agree() {
    let (metadata, stream) = fixture("prop/sensors");
    let world = one_stream(&metadata, &stream);
    let mut json: Value =
        serde_json::from_slice(convert_all(&world, Format::Json).file("out")).unwrap();
    let model = world.set.traces[0].schema.metadata();
    let (union, views) = (model.fields.iter())
        .find_map(|field| {
            if let ctf_metadata::Kind::Union(views) = &field.kind {
                Some((&*field.name, views))
            } else {
                None
            }
        })
        .unwrap();
    let number =
        &*model[*views.iter().find(|&&view| model[view].kind.integer().is_some()).unwrap()].name;
    let events = json["packets"][0]["events"].as_array().unwrap();
    let place = format!(
        "/packets/0/events/{}/payload/{union}",
        events.iter().position(|its| its["payload"].get(union).is_some()).unwrap()
    );
    json.pointer_mut(&place).unwrap()[number] = 258.into();
    assert!(open(json.to_string()).1[0].contains("its views disagree"));
    json.pointer_mut(&place).unwrap().as_object_mut().unwrap().retain(|view, _| view == number);
    let (world, problems) = open(json.to_string());
    assert!(
        problems.is_empty() && lines(&world).concat().contains(&format!("\"{number}\":258")),
        "{problems:?}"
    );
}

#[test]
fn lines_can_be_removed_and_repeated_in_any_layout() {
    for_seeds(200, |rng| {
        let dialect = [Dialect::Ctf1, Dialect::Ctf2, Dialect::Proposal][rng.usize(..3)];
        let layout =
            Layout { has_checksums: dialect == Dialect::Ctf1, ..Layout::draw(rng, dialect) };
        let stream = Stream::draw(rng, &layout, 3);
        let json = convert_all(&one_stream(&layout.metadata(), &stream.bytes), Format::Json);
        let (mut edited, mut expected, mut events) =
            (String::new(), Vec::new(), stream.events.iter());
        for line in str::from_utf8(json.file("out")).unwrap().lines() {
            if !line.starts_with("        {") {
                edited = edited.trim_end_matches(",\n").to_owned()
                    + if line.trim() != "]" && edited.ends_with(",\n") { ",\n" } else { "\n" }
                    + line
                    + "\n";
                continue;
            }
            let (payload, copies) = (&events.next().unwrap().2, rng.usize(..3));
            edited += &format!("{},\n", line.trim_end_matches(',')).repeat(copies);
            expected.extend(vec![payload.clone(); copies]);
        }
        let (world, problems) = open(edited);
        assert_eq!((payloads(&world), problems), (expected, Vec::new()));
        assert!(
            world.read_all(Order::Time).problems.iter().all(|its| its.severity != Severity::Error)
        );
    });
}

#[test]
fn a_narrow_timestamp_that_is_lowered_moves_the_begin_or_is_told_of() {
    let times = |timestamps: [u64; 2]| {
        let context = r#""timestamp_begin": 1040, "timestamp_end": 1060"#;
        let text = document(context, &timestamps.map(|time| event(time, PAYLOAD)));
        let (world, problems) = open(text.replace("u64 timestamp;", "u8 timestamp;"));
        let events = world.read_all(Order::Time).events;
        (events.iter().map(|event| event.cycles.unwrap()).collect::<Vec<_>>(), problems)
    };
    assert_eq!(times([10, 30]), (vec![1034, 1054], Vec::new()));
    assert_eq!(times([20, 90]), (vec![1044, 1114], Vec::new()));
    let (wrapped, problems) = times([30, 20]);
    assert_eq!(wrapped, [1054, 1300]);
    assert!(
        problems[0].starts_with("t.json:5:1: this timestamp is narrow and lower"),
        "{problems:?}"
    );
}

/// A document whose one packet has these events, each with only a payload.
fn with_payloads(stream: &str, members: &str, payloads: &[&str]) -> String {
    let classes = format!("{stream} event {{ name = e; fields := struct {{ {members} }}; }};");
    let metadata = Value::from(tsdl("byte_order = le;", &classes));
    let events: Vec<_> = payloads.iter().map(|its| format!(r#"{{"payload": {its}}}"#)).collect();
    format!(
        "{{\"metadata\": {metadata}, \"packets\": [{{\"events\": [\n{}\n]}}]}}",
        events.join(",\n")
    )
}

#[test]
fn characters_may_be_signed_and_padding_may_be_left_out() {
    let members =
        "integer { size = 8; signed = true; encoding = UTF8; } t[2]; u8 a:2, :2, b:2, :2;";
    let (world, problems) =
        open(with_payloads("", members, &[r#"{"b": 2, "t": [-61, -87], "a": 1}"#]));
    assert_eq!(problems, [""; 0]);
    assert!(lines(&world)[0].contains(r#"{"t":"é","a":1,"b":2}"#));
}

#[test]
fn the_arrays_of_an_event_have_only_so_many_items() {
    let payload = format!(r#"{{"x": [{}0]}}"#, "0,".repeat(4 << 20));
    let (_, problems) = open(with_payloads("", "u32 n; u8 x[n];", &[&payload]));
    assert!(problems[0].ends_with("payload.x`: it has over the limit of 4194304 values"));
}

#[test]
fn values_that_are_never_closed_are_searched_only_so_often() {
    let line = format!("{{\"payload\": {{\"x\": [\"{}\",\n", "x".repeat(10_000));
    let start = with_payloads("", "u8 x;", &[]);
    let (_, problems) = open(start.strip_suffix("\n]}]}").unwrap().to_owned() + &line.repeat(150));
    assert!(problems.last().unwrap().ends_with("never closed, so the rest is not read"));
}

#[test]
fn a_packet_with_a_checksum_has_a_size() {
    let stream = "stream { packet.context := struct { u8 checksum_scheme; u8 packet_size; }; };";
    let members =
        "u8 a; enum : u8 { b } t; variant <t> { integer { size = 8; align = 0x20000000; } b; } v;";
    let text = with_payloads(stream, members, &[r#"{"a": 0, "t": 0, "v": 0}"#; 5]);
    let (_, problems) =
        open(text.replace("{\"events", "{\"context\": {\"checksum_scheme\": 3}, \"events"));
    assert!(
        problems.concat().contains("a packet with a checksum is over the limit of 256 MiB"),
        "{problems:?}"
    );
}

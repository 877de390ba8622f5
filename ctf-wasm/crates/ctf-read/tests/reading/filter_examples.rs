//! What expressions select, and what is said of mistakes.

use ctf_read::{Filter, FilterError, FilterScratch, NumericField, TraceSet, Verdict};
use ctf_test_support::harness::{hex, tsdl};
use ctf_test_support::random::for_seeds;
use ctf_test_support::samples::Sample;

/// Stream 0 has the events 0 to 2 on CPU 0, and stream 1 has 3 to 5 on CPU 1.
fn board() -> Sample {
    let metadata = tsdl(
        "byte_order = be;",
        r#"stream {
            packet.context := struct { u8 cpu; };
            event.header := struct { u8 id; u8 timestamp; };
            event.context := struct { u8 tid; };
        };
        event { id = 0; name = sched_switch; fields := struct {
            string comm; u8 next_tid; enum : u8 { IDLE, READY, BLOCKED = 2 ... 9, OR } state;
        }; };
        event { id = 1; name = "net:rx"; fields := struct {
            u8 tid; u8 id; string name; struct { u8 a; u8 b; } pairs[2];
        }; };
        event { id = 2; name = sample; fields := struct {
            floating_point { exp_dig = 8; mant_dig = 24; } gain;
            enum : u8 { small, huge } size;
            variant <size> { u8 small; integer { size = 136; } huge; } count;
        }; };"#,
    );
    let first = hex(
        "00  00 01 07 42617368 00 07 01  01 02 07 09 2a 6574682f30 00 01020304  02 03 08 3dcccccd 00 05",
    );
    let second = hex(&format!(
        "01  00 04 08 2a 00 c8 05  02 05 09 7fc00000 01 80{}  00 06 09 00 00 0a",
        "00".repeat(16)
    ));
    Sample::new(&metadata, &[&first, &second])
}

#[track_caller]
fn selected(sample: &Sample, text: &str) -> Vec<u32> {
    let filter = Filter::new(text, sample.set()).unwrap_or_else(|error| panic!("{error}"));
    let (mut filter_scratch, mut kept, mut all, mut passed) =
        (FilterScratch::default(), Vec::new(), Vec::new(), 0);
    sample.read(|stream, events| {
        filter_scratch.sift(&filter, stream, events, &mut kept);
        all.extend(kept.iter().map(|index| passed + index));
        passed += events.records().len() as u32;
    });
    all
}

/// The message, then what is marked and what should replace it.
fn brief(text: &str, error: &FilterError) -> String {
    let marked: String = text.chars().skip(error.column - 1).take(error.length).collect();
    format!("{} | {marked} | {}", error.message, error.suggestion.as_deref().unwrap_or("-"))
}

#[track_caller]
fn assert_refused(set: &TraceSet, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(brief(text, &Filter::new(text, set).expect_err(text)), *expected);
    }
}

#[test]
fn expressions_select_what_the_manual_says() {
    let cases: &[(&str, &[u32])] = &[
        (" ", &[0, 1, 2, 3, 4, 5]),
        (r#"name == "sched_switch" and next_tid > 100"#, &[3]),
        ("name == net:rx OR name ~ sam*", &[1, 2, 4]),
        ("name == 'eth/0'", &[]),
        ("payload.name ~ '*0'", &[1]),
        ("id == 42 and event.id == 1", &[1]),
        ("id == 1", &[]),
        ("tid == 7", &[0]),
        ("stream_context.tid == 7", &[0, 1]),
        ("tid == 7 or tid == 9 and cpu == 1", &[0, 4, 5]),
        ("tid == next_tid", &[0]),
        ("pairs.a > cpu and `pairs`.b > pairs[1].a", &[1]),
        ("next_tid != 7", &[3, 5]),
        ("!(next_tid == 7)", &[1, 2, 3, 4, 5]),
        ("next_tid == true", &[0, 3]),
        ("stream == stream1 and time_ns < 6 and cycles >= 4.5", &[4]),
        ("trace ~ '*'", &[0, 1, 2, 3, 4, 5]),
        ("state == READY", &[0]),
        ("BLOCKED == state", &[3]),
        ("state == OR", &[5]),
        ("state >= BLOCKED", &[3, 5]),
        ("state > BLOCKED", &[5]),
        ("state !~ '*D*'", &[5]),
        ("pairs.b == 4", &[1]),
        ("pairs[0].b == 4", &[]),
        ("gain == 0.1", &[2]),
        ("gain > 0.1", &[]),
        ("gain != 0.1", &[4]),
        ("gain == nan", &[4]),
        ("gain < inf", &[2]),
        ("count >= 5", &[2, 4]),
        ("count.small >= 5", &[2]),
        ("count == 0x80_0000_0000_0000_0000_0000_0000_0000_0000", &[4]),
        ("count > 0x80_0000_0000_0000_0000_0000_0000_0000_0000", &[]),
        ("comm == Bash", &[0]),
        ("comm ~ bash", &[]),
        (r#"comm ~ "\*""#, &[3]),
        ("bash", &[0]),
        ("NET:", &[1]),
        ("block or eth/", &[1, 3]),
        ("sch*itch", &[0, 3, 5]),
        ("'*'", &[3]),
    ];
    let board = board();
    for (text, expected) in cases {
        assert_eq!(selected(&board, text), *expected, "{text}");
    }
}

#[test]
fn an_empty_string_that_ends_an_event_is_found_among_many() {
    let metadata = tsdl(
        "byte_order = le;",
        "event { name = e; fields := struct { u8 n; integer { size = 8; encoding = UTF8; } s[n]; }; };",
    );
    let stream = [[1, 0x80].repeat(40), vec![0], [1, 0x80].repeat(40)].concat();
    assert_eq!(selected(&Sample::new(&metadata, &[&stream]), "s == ''"), [40]);
}

#[test]
fn each_packet_of_a_batch_has_its_own_context() {
    let metadata = tsdl(
        "byte_order = le;",
        "stream { packet.context := struct { u16 packet_size; u8 cpu; }; };
        event { name = e; fields := struct { u8 n; }; };",
    );
    let packet = |cpu| [184, 0, cpu].into_iter().chain(0..20);
    let sample = Sample::new(&metadata, &[&Vec::from_iter([0, 1, 0].into_iter().flat_map(packet))]);
    assert_eq!(selected(&sample, "cpu == 0 and n == 3 or cpu == 1 and n == 4"), [3, 24, 43]);
}

#[test]
fn the_class_and_the_stream_decide_what_they_can() {
    use Verdict::{Always, Depends, Never};
    let board = board();
    let verdicts = |text, stream| {
        let filter = Filter::new(text, board.set()).unwrap();
        [0, 1, 2].map(|class| filter.verdict(stream, class))
    };
    assert_eq!(verdicts("name == sample or next_tid > 1", 0), [Depends, Never, Always]);
    assert_eq!(verdicts("not gain > 1", 0), [Always, Always, Depends]);
    assert_eq!(verdicts("switch", 0), [Always, Depends, Never]);
    assert_eq!(verdicts("stream == stream1 and id != 0", 0), [Never; 3]);
    assert_eq!(verdicts("stream == stream1 and id != 0", 1), [Never, Depends, Always]);
}

#[test]
fn an_error_shows_its_place_and_its_suggestion() {
    let error = Filter::new("comm ~ 'é'\nand nxt_tid > 1", board().set()).unwrap_err();
    let lines = [
        "no event has the field `nxt_tid`",
        "1 | comm ~ 'é' and nxt_tid > 1",
        "  |                ^^^^^^^",
        "did you mean `next_tid`?",
    ];
    assert_eq!((error.to_string(), error.column, error.length), (lines.join("\n"), 16, 7));
}

#[test]
fn mistakes_of_syntax_are_explained() {
    let cases = [
        ("tid = 1", "`=` is not an operator | = | =="),
        ("tid =~ 1", "`=~` is not an operator | =~ | ~"),
        ("a & b", "`&` is not an operator | & | &&"),
        ("comm == \"ba", "this quote is never closed | \"ba | \"ba\""),
        ("(a or b", "this `(` is never closed | ( | -"),
        ("a or b)", "this `)` closes nothing | ) | -"),
        ("tid >", "expected a value, but the expression ends |  | -"),
        ("a and or b", "expected a comparison or a word, not `or` | or | -"),
        ("tid > 1 cpu > 2", "expected `and` or `or`, not `cpu` | cpu | and cpu"),
        ("1 < tid < 3", "expected `and` or `or`, not `<` | < | -"),
        ("state is READY", "expected `and` or `or`, not `is` | is | =="),
        ("`tid`", "expected an operator such as `==`, but the expression ends |  | -"),
        ("pairs[-1] > 1", "`pairs[-1]` is not a path such as `frame.bytes[0]` | pairs[-1] | -"),
        (&"(".repeat(5000), "this is nested over the limit of 100 levels | ( | -"),
    ];
    assert_refused(board().set(), &cases);
    let error = Filter::new(&"a or ".repeat(20_000), board().set()).unwrap_err();
    assert_eq!(error.message, "the expression is over the limit of 65536 bytes");
    assert!(error.to_string().len() < 400);
}

#[test]
fn what_does_not_fit_the_trace_is_explained() {
    let cases = [
        ("nmae == sample", "no event has the field `nmae` | nmae | name"),
        ("paylod.gain > 1", "no event has the field `paylod.gain` | paylod.gain | payload.gain"),
        (
            "payload.cpu > 1",
            "no event has the field `payload.cpu` | payload.cpu | packet_context.cpu",
        ),
        ("b > 1", "no event has the field `b` | b | pairs.b"),
        ("pair[1].a > 1", "no event has the field `pair[1].a` | pair[1].a | pairs[1].a"),
        ("tid == nexttid", "no event has the field `nexttid` | nexttid | next_tid"),
        ("zzz\x1b > 1", "no event has the field `zzz\\u{1b}` | zzz\x1b | -"),
        ("'tid' == 1", "one side of a comparison must be a field | 'tid' | tid"),
        ("state == ready", "`state` has no label `ready` | ready | READY"),
        ("state != 'IDEL'", "`state` has no label `IDEL` | 'IDEL' | \"IDLE\""),
        ("size ~ x*", "`size` has no label like `x*`: it has huge, small | x* | -"),
        ("comm > 5", "`comm` is text, and cannot be compared with `5` | 5 | \"5\""),
        ("tid == '5'", "`tid` is a number, and cannot be compared with `'5'` | '5' | 5"),
        ("gain > 5ms", "`gain` is a number, and cannot be compared with `5ms` | 5ms | -"),
        ("tid ~ 5", "`tid` is a number, so `~` does not apply | ~ | =="),
        ("gain < nan", "`gain` is a number, so `<` does not apply | < | -"),
        ("pairs == 1", "`pairs` is a structure, and has no value to compare | pairs | pairs.a"),
        (
            "comm == tid",
            "`comm` is text and `tid` is a number, so they cannot be compared | tid | \"tid\"",
        ),
        ("gain < next_tid", "no event has both `gain` and `next_tid` | next_tid | -"),
        (
            "pairs.a < pairs.b",
            "two arrays cannot be compared: choose an element of one with `[n]` | pairs.b | -",
        ),
    ];
    assert_refused(board().set(), &cases);
    let cases = [
        (
            "serial == 'abc'",
            "`serial` is a blob, and needs two hexadecimal digits for each byte, in quotes | 'abc' | -",
        ),
        ("flags > READY", "`flags` is a bit map, so `>` does not apply | > | -"),
        (
            "has_serial == ture",
            "`has_serial` is a boolean, and cannot be compared with `ture` | ture | true",
        ),
    ];
    assert_refused(Sample::fixtures(&["ctf2/sensors"]).set(), &cases);
}

#[test]
fn a_filter_of_too_many_checks_is_refused() {
    let fields: String = (0..1000).map(|index| format!("string s{index};")).collect();
    let metadata = tsdl(
        "byte_order = le;",
        &format!("event {{ name = e; fields := struct {{ {fields} }}; }};"),
    );
    let message = "from here on, the filter is over the limit of 4000000 checks | x | -";
    assert_refused(Sample::new(&metadata, &[]).set(), &[(&["x"; 5000].join("||"), message)]);
}

#[test]
fn a_name_that_nothing_has_is_a_warning() {
    let cases = [
        (
            "name == 'shed_switch'",
            "no event has the name `shed_switch` | 'shed_switch' | \"sched_switch\"",
        ),
        ("event.name != tx", "no event has the name `tx` | tx | -"),
        ("name == eth/0", "no event has the name `eth/0` | name | payload.name"),
        ("name == sched*", "no event has the name `sched*` | == | ~"),
        ("name ~ switch", "no event has a name like `switch` | switch | \"*switch*\""),
        ("stream == stream_1", "no stream has the name `stream_1` | stream_1 | stream1"),
    ];
    let board = board();
    for (text, expected) in cases {
        let filter = Filter::new(text, board.set()).unwrap();
        assert_eq!(
            Vec::from_iter(filter.warnings().iter().map(|found| brief(text, found))),
            [expected]
        );
    }
    assert_eq!(Filter::new("name ~ s* and name != sample", board.set()).unwrap().warnings(), []);
}

#[test]
fn another_thread_can_use_a_filter_and_a_probe() {
    let (board, filter_scratch) = (board(), FilterScratch::default());
    let shared = &(
        Filter::new("gain > 0", board.set()).unwrap(),
        NumericField::new("gain", board.set()).unwrap(),
    );
    let work = move || (filter_scratch, shared.0.verdict(0, 2), shared.1.is_in(0, 2));
    let (_, verdict, is_in) = std::thread::scope(|scope| scope.spawn(work).join().unwrap());
    assert_eq!((verdict, is_in), (Verdict::Depends, true));
}

#[test]
fn a_probe_needs_a_number() {
    let refusal = |text| brief(text, &NumericField::new(text, board().set()).unwrap_err());
    assert_eq!(refusal("gian"), "no event has the field `gian` | gian | gain");
    assert_eq!(refusal("comm"), "`comm` is text, and cannot be read as a number | comm | -");
    let probe = NumericField::new("state", board().set()).unwrap();
    assert_eq!([0, 1, 2].map(|class| probe.is_in(0, class)), [true, false, false]);
}

#[test]
fn any_text_gives_a_filter_or_an_error_inside_it() {
    let pieces: Vec<_> = "name tid pairs state count payload event . [ ] 0 1e9 - x é ` ' \" \\ u{ * ( ) == < ~ ! && || \t \t \x1b"
        .split(' ')
        .collect();
    for_seeds(20, |rng| {
        let (board, empty) = (board(), TraceSet::default());
        for _ in 0..1000 {
            let text: String = (0..rng.u32(1..8)).map(|_| *rng.choice(&pieces).unwrap()).collect();
            for error in
                [board.set(), &empty].into_iter().filter_map(|set| Filter::new(&text, set).err())
            {
                assert!(error.column - 1 + error.length <= text.chars().count(), "{error}");
                assert!(
                    !error.to_string().contains(|found: char| found.is_control() && found != '\n')
                );
            }
        }
    });
}

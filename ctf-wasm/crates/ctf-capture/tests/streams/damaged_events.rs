//! Streams with no packets, such as Zephyr's, damaged at random.
//!
//! Nothing marks where such events start, so the events that touch the damage can be misjudged.

use ctf_metadata::Fusion;
use ctf_test_support::harness::{Decoded, Trace, tsdl};
use ctf_test_support::random::for_seeds;
use fastrand::Rng;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const CLASSES: &str = "
    typealias integer { size = 8; encoding = ASCII; } := char;
    stream { event.header := struct { u32 timestamp; u8 id; }; };
    event { id = 0x10; name = switch_out; fields := struct { u32 thread; char name[20]; }; };
    event { id = 0x11; name = switch_in; fields := struct { u32 thread; char name[20]; }; };
    event { id = 0x1b; name = isr_enter; fields := struct { }; };
    event { id = 0x1c; name = isr_exit; fields := struct { }; };
    event { id = 0x1e; name = idle; fields := struct { }; };
    event { id = 0x22; name = give; fields := struct { u32 semaphore; }; };
    event { id = 0x25; name = take; fields := struct { u32 semaphore; u32 timeout; u32 result; }; };
    event { id = 0x30; name = log; fields := struct { string text; }; };";
const LOG: u8 = 0x30;
const CONSOLE: &[u8] = b"*** Booting build 4.1 ***\r\n[00:00:01.250] <wrn> net: link is down\r\n";

/// The low bits of an event's time, its id and its payload.
type Event = (u32, u8, String);

fn read(bytes: &[u8], window: usize) -> Decoded {
    let metadata = tsdl("byte_order = le;", CLASSES);
    let trace = Trace::new(&metadata, &[bytes]);
    trace.read(&Arc::new(trace.open(Fusion::On)), window)
}

fn draw(rng: &mut Rng) -> (Vec<u8>, Vec<(Range<usize>, Event)>) {
    let (mut bytes, mut events, mut time) = (Vec::new(), Vec::new(), rng.u32(..));
    let shortest = 1 << rng.u32(4..12);
    for _ in 0..200 {
        let longest = if rng.u32(..8) == 0 { 1000 } else { 10 } * shortest;
        time = time.wrapping_add(rng.u32(shortest..longest));
        let (start, id) =
            (bytes.len(), [0x10, 0x11, 0x1b, 0x1c, 0x1e, 0x22, 0x25, LOG][rng.usize(..8)]);
        let address = (0x2000_0000 + 0x110 * rng.u32(..6)).to_le_bytes();
        let name = [&b"main"[..], b"idle", b"sysworkq"][rng.usize(..3)];
        bytes.extend(time.to_le_bytes().into_iter().chain([id]));
        match id {
            0x10 | 0x11 => bytes.extend(address.iter().chain(name).chain(&[0; 20]).take(24)),
            0x22 => bytes.extend(address),
            0x25 => bytes.extend(address.iter().chain(&[0xff; 4]).chain(&[0; 4])),
            LOG => bytes.extend(name.iter().chain(b" is ready\0")),
            _ => {}
        }
        events.push((start..bytes.len(), (time, id, String::new())));
    }
    let decoded = read(&bytes, usize::MAX).clean();
    events
        .iter_mut()
        .zip(decoded.payloads())
        .for_each(|((_, event), payload)| event.2 = payload.into());
    (bytes, events)
}

/// Replaces a range of each stream. It bounds the share of streams that lose an intact event, and
/// of those that give one that was not sent; and holds that such errors stay at the damage.
#[track_caller]
fn assert_error_rates(
    most: [f64; 2],
    damage: impl Fn(&mut Rng, &[usize]) -> (Range<usize>, Vec<u8>) + std::panic::RefUnwindSafe,
) {
    let [runs, lossy, inventive] = <[AtomicU64; 3]>::default();
    for_seeds(300, |rng| {
        let (mut bytes, events) = draw(rng);
        let starts: Vec<_> =
            events.iter().map(|(place, _)| place.start).chain([bytes.len()]).collect();
        let (range, replacement) = damage(rng, &starts);
        bytes.splice(range.clone(), replacement);
        let decoded = read(&bytes, rng.usize(1..5000));
        assert_eq!(decoded, read(&bytes, usize::MAX));
        let narrow = |(time, id, payload)| (time as u32, id as u8, payload);
        let found: Vec<Event> = decoded.summaries().into_iter().map(narrow).collect();
        let intact =
            events.iter().filter(|(place, _)| range.end <= place.start || place.end <= range.start);
        let lost = intact.filter(|(_, event)| !found.contains(event)).count();
        // Damage inside a string only makes it another string.
        let is_like = |a: &Event, b: &Event| (a.0, a.1) == (b.0, b.1) && (a.1 == LOG || a.2 == b.2);
        let invented = found
            .iter()
            .filter(|event| !events.iter().any(|(_, sent)| is_like(sent, event)))
            .count();
        assert!(lost <= 5 && invented <= 2, "{lost} lost, {invented} invented");
        runs.fetch_add(1, Relaxed);
        lossy.fetch_add((lost > 0).into(), Relaxed);
        inventive.fetch_add((invented > 0).into(), Relaxed);
    });
    let rates =
        [lossy, inventive].map(|count| count.into_inner() as f64 / runs.load(Relaxed) as f64);
    println!("lost, invented: {rates:?}");
    assert!(rates[0] <= most[0] && rates[1] <= most[1]);
}

fn anywhere(rng: &mut Rng, starts: &[usize]) -> usize {
    rng.usize(..starts[starts.len() - 1] - 100)
}

fn console_lines(rng: &mut Rng) -> Vec<u8> {
    CONSOLE
        .split_inclusive(|&byte| byte == b'\n')
        .cycle()
        .skip(rng.usize(..2))
        .take(rng.usize(1..4))
        .flatten()
        .copied()
        .collect()
}

#[test]
fn console_text_between_events() {
    assert_error_rates([0.01, 0.005], |rng, starts| {
        let place = starts[rng.usize(..starts.len())];
        (place..place, console_lines(rng))
    });
}

#[test]
fn console_text_inside_an_event() {
    assert_error_rates([0.01, 0.005], |rng, starts| {
        let place = anywhere(rng, starts);
        (place..place, console_lines(rng))
    });
}

#[test]
fn a_late_start() {
    assert_error_rates([0.005, 0.005], |rng, _| (0..rng.usize(..500), Vec::new()));
}

#[test]
fn an_early_end_with_or_without_fill() {
    assert_error_rates([0.01, 0.1], |rng, starts| {
        let fill = vec![[0, 0xff][rng.usize(..2)]; [0, rng.usize(..5000)][rng.usize(..2)]];
        (anywhere(rng, starts)..starts[starts.len() - 1], fill)
    });
}

#[test]
fn an_undeclared_id() {
    assert_error_rates([0.005, 0.0], |rng, starts| {
        let id = starts[rng.usize(..starts.len() - 1)] + 4;
        (id..id + 1, vec![rng.u8(0x31..)])
    });
}

#[test]
fn dropped_bytes() {
    assert_error_rates([0.06, 0.15], |rng, starts| {
        let start = anywhere(rng, starts);
        (start..start + rng.usize(1..100), Vec::new())
    });
}

#[test]
fn noise() {
    assert_error_rates([0.02, 0.15], |rng, starts| {
        let start = anywhere(rng, starts);
        (start..start + rng.usize(..100), (0..rng.usize(1..300)).map(|_| rng.u8(..)).collect())
    });
}

#[test]
fn a_frequent_undeclared_class_costs_only_its_own_events() {
    for_seeds(20, |rng| {
        let (bytes, events) = draw(rng);
        let metadata = tsdl("byte_order = le;", &CLASSES.replace("id = 0x25", "id = 0xee"));
        let decoded = Trace::new(&metadata, &[&bytes]).decode();
        let declared = events.iter().map(|(_, event)| event).filter(|event| event.1 != 0x25);
        let times: Vec<_> = decoded.numbers("cycles").into_iter().map(|time| time as u32).collect();
        let declared: Vec<_> = declared.map(|event| event.0).collect();
        assert!(times.iter().all(|time| declared.contains(time)));
        assert!(times.len() + 2 >= declared.len(), "{} of {}", times.len(), declared.len());
        assert!(decoded.messages().iter().any(|message| message.contains("id 37 (0x25)")));
    });
}

#[test]
fn noise_alone_gives_no_event() {
    for_seeds(20, |rng| {
        // What decodes from the first byte on cannot be told from events that damage follows.
        let noise: Vec<_> =
            (0..100_000).map(|index| if index == 4 { 0xaa } else { rng.u8(..) }).collect();
        let decoded = read(&noise, usize::MAX);
        assert_eq!(decoded.events, [""; 0]);
        assert!(
            decoded.messages()[0].contains("the metadata does not match any of these 100000 bytes")
        );
    });
}

#[test]
fn an_event_of_zeros_is_fill_only_where_it_is_out_of_time() {
    let metadata = tsdl(
        "byte_order = le;",
        "stream { event.header := struct { u32 timestamp; u8 id; }; }; event { name = e; id = 0; };",
    );
    let with_zeros_after = |last: i32| {
        let mut times: Vec<_> = (-19..=20).map(|step| last + 1000 * step).collect();
        times.insert(20, 0);
        let event = |time: &i32| time.to_le_bytes().into_iter().chain([0]);
        Trace::new(&metadata, &[&times.iter().flat_map(event).collect::<Vec<_>>()]).decode()
    };
    assert_eq!(with_zeros_after(-501).clean().events.len(), 41);
    let filled = with_zeros_after(100_001);
    assert_eq!(filled.events.len(), 40);
    assert!(filled.messages()[0].contains("5 bytes of zeros"), "{:?}", filled.messages());
}

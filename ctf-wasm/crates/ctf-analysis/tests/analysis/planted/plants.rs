//! One bug of each kind, planted at random in healthy firmware.

use super::healthy::{STEP, TOP, about, block, holding};
use super::kernel::{Interrupt, Kind, MS, Op, System, Time, US};
use super::tracers::{Family, object_id};
use ctf_analysis::{Finding, FindingKind};
use fastrand::Rng;

/// Whether a finding of the right kind names the right culprit.
pub type Check = Box<dyn Fn(&Finding) -> bool>;

fn is(text: Option<&String>, name: &str) -> bool {
    text.is_some_and(|text| text == name || text.starts_with(&format!("{name} ")))
}

fn blames(victim: &'static str, culprit: &'static str) -> Check {
    Box::new(move |found| is(found.thread.as_ref(), victim) && is(found.culprits.first(), culprit))
}

/// Three priorities among those of the healthy tasks, the lowest first.
fn priorities(rng: &mut Rng) -> [i64; 3] {
    let mut all = [3, 5, 7].map(|offset| rng.i64(3..TOP / STEP) * STEP + offset);
    all.sort_unstable();
    all
}

pub fn plant(kind: FindingKind, family: Family, system: &mut System, rng: &mut Rng) -> Check {
    let time = rng.u64(system.end * 4 / 10..system.end * 6 / 10);
    match kind {
        FindingKind::PriorityInversion => inversion(system, rng, time),
        FindingKind::Deadlock => deadlock(system, rng, time),
        FindingKind::LockOrder => lock_order(system, rng, time),
        FindingKind::QueueFull => full_queue(system, rng, time),
        FindingKind::LatePeriod => late_period(system, rng, time, family),
        FindingKind::Starvation => starvation(system, rng, time),
        FindingKind::Leak => leak(system, rng),
        FindingKind::Fault => {
            let (address, [_, priority, _]) = (rng.u64(0x1_0000..0x2_0000), priorities(rng));
            system.periodic("parser", priority, rng.u64(3..40) * MS, move |rng, due| {
                [about(rng, 200 * US)]
                    .into_iter()
                    .chain((due > time).then_some(Op::Fault(address)))
                    .collect()
            });
            Box::new(move |found| {
                is(found.thread.as_ref(), "parser") && found.site == Some(address.to_string())
            })
        }
    }
}

fn inversion(system: &mut System, rng: &mut Rng, time: Time) -> Check {
    let (spi, [low, middle, high], period) =
        (system.object("spi", Kind::Semaphore(1)), priorities(rng), rng.u64(3..15) * MS);
    system.periodic("victim", high, period, move |rng, _| holding(&[spi], &[about(rng, 150 * US)]));
    let hog = system.once("hog", middle, None, vec![Op::Work(period + rng.u64(10..80) * MS)]);
    let held = rng.u64(300..3000) * US;
    system.once(
        "holder",
        low,
        Some(time),
        holding(&[spi], &[Op::Arm(hog, held / 3), Op::Work(held)]),
    );
    let blames_hog = blames("victim", "hog");
    Box::new(move |found| blames_hog(found) && is(found.holder.as_ref(), "holder"))
}

/// Two to four threads in a ring, and one behind them.
fn deadlock(system: &mut System, rng: &mut Rng, time: Time) -> Check {
    let locks: Vec<_> = (0..rng.usize(2..=4))
        .map(|index| system.object(&format!("ring{index}"), Kind::Mutex))
        .collect();
    let (count, first) = (locks.len(), locks[0]);
    for (index, &own) in locks.iter().enumerate() {
        let ops = holding(
            &[own],
            &[&[Op::SleepUntil(time + 100 * MS)], &holding(&[locks[(index + 1) % count]], &[])[..]]
                .concat(),
        );
        system.once(&format!("member{index}"), priorities(rng)[1], Some(time), ops);
    }
    system.periodic("bystander", priorities(rng)[1], rng.u64(5..50) * MS, move |rng, _| {
        holding(&[first], &[about(rng, 100 * US)])
    });
    Box::new(move |found| {
        let are_members = found.threads.len() == count
            && found.threads.iter().all(|thread| thread.starts_with("member"));
        are_members && found.text.contains("bystander is stuck")
    })
}

fn lock_order(system: &mut System, rng: &mut Rng, time: Time) -> Check {
    let [a, b] = ["a", "b"].map(|name| system.object(name, Kind::Mutex));
    // It is lucky: it never nests them while the other does.
    system.periodic("usual", priorities(rng)[1], rng.u64(5..50) * MS, move |rng, due| {
        holding(
            &[a, b][..if due.abs_diff(time) < 150 * MS { 1 } else { 2 }],
            &[about(rng, 200 * US)],
        )
    });
    system.once("rare", priorities(rng)[1], Some(time), holding(&[b, a], &[Op::Work(300 * US)]));
    Box::new(|found| {
        found.threads.len() == 2
            && is(found.threads.first(), "rare")
            && is(found.threads.last(), "usual")
    })
}

/// The reader waits for a sleeper's lock, is preempted, or has a long job.
fn full_queue(system: &mut System, rng: &mut Rng, time: Time) -> Check {
    let (capacity, interval, [low, _, _]) =
        (rng.u64(4..16), rng.u64(1000..4000) * US, priorities(rng));
    let (queue, lock) =
        (system.object("adc", Kind::Queue(capacity as usize)), system.object("card", Kind::Mutex));
    system.interrupts.push(Interrupt {
        first: 5 * MS,
        interval: (interval, interval),
        length: (5 * US, 20 * US),
        gives: Some(queue),
    });
    let (stall, way, mut is_done) = (interval * (capacity + rng.u64(3..20)), rng.u32(..3), false);
    system.task("reader", TOP + 1, move |rng, _, now| {
        let is_slow = way == 0 && now > time && !std::mem::replace(&mut is_done, true);
        [
            vec![Op::Take(queue)],
            holding(&[lock], &[if is_slow { Op::Work(stall) } else { about(rng, 80 * US) }]),
        ]
        .concat()
    });
    match way {
        0 => {}
        1 => _ = system.once("other", low, Some(time), holding(&[lock], &[Op::Sleep(stall)])),
        _ => _ = system.once("other", TOP + 2, Some(time), vec![Op::Work(stall)]),
    }
    let blames_it = blames("reader", if way == 0 { "reader" } else { "other" });
    Box::new(move |found| {
        blames_it(found)
            && (is(found.object.as_ref(), "adc")
                || is(found.object.as_ref(), &format!("{:#x}", object_id(queue))))
    })
}

/// An interrupt, a higher thread or a locked scheduler makes it late by 0.3 to 2.5 periods.
fn late_period(system: &mut System, rng: &mut Rng, time: Time, family: Family) -> Check {
    let period = rng.u64(2..=12) * MS;
    system.periodic("control", TOP + 1, period, move |rng, _| vec![about(rng, period / 20)]);
    let lead = rng.u64(period / 10..period / 2);
    let (begin, length) =
        (time / period * period - lead, lead + rng.u64(period * 3 / 10..period * 25 / 10));
    match rng.u32(..if family == Family::OldZephyr { 2 } else { 3 }) {
        0 => {
            let never = 100 * system.end;
            system.interrupts.push(Interrupt {
                first: begin,
                interval: (never, never),
                length: (length, length),
                gives: None,
            });
            return blames("control", "isr");
        }
        1 => system.once("hog", TOP + 2, Some(begin), vec![Op::Work(length)]),
        _ => system.once(
            "hog",
            TOP,
            Some(begin),
            vec![Op::LockScheduler(true), Op::Work(length), Op::LockScheduler(false)],
        ),
    };
    blames("control", "hog")
}

/// The victim is woken at random. The hog is just above it, and may be above others too.
fn starvation(system: &mut System, rng: &mut Rng, time: Time) -> Check {
    let ([_, priority, _], pause) = (priorities(rng), rng.u64(3..15) * MS);
    system.task("victim", priority, move |rng, _, _| {
        vec![Op::Sleep(rng.u64(pause / 2..2 * pause)), about(rng, 200 * US)]
    });
    system.once("hog", priority + 1, Some(time), vec![Op::Work(rng.u64(150..400) * MS)]);
    // Any thread below the hog starves, and one of them leads the finding.
    Box::new(|found| is(found.culprits.first(), "hog"))
}

fn leak(system: &mut System, rng: &mut Rng) -> Check {
    const SITE: u64 = 0x1_3000;
    let (period, start) = (rng.u64(2..10) * MS, rng.u64(..system.end / 2) * rng.u64(..2));
    let rarity = rng.u64(1..=(system.end - start) / period / 25);
    system.periodic("net", priorities(rng)[2], period, move |rng, due| {
        let (block, is_lost) = (block(SITE, due / period), due > start && rng.u64(..rarity) == 0);
        [Op::Allocate(SITE, block), about(rng, 100 * US)]
            .into_iter()
            .chain((!is_lost).then_some(Op::Free(block)))
            .collect()
    });
    Box::new(|found| found.site == Some(format!("{SITE:#x}")))
}

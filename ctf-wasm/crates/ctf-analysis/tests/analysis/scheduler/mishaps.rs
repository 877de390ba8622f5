//! What befalls a recording.

use super::recording::{Event, Packet, Recording};
use super::truth::Act;
use super::workload::Call;
use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mishap {
    None,
    /// The questions have a `begin`, an `end` or both.
    Range,
    /// Tracing starts late and ends early.
    Excerpt,
    /// Each stream lacks its own number of first and last packets, as a ring does.
    RaggedEnds,
    LateWrites,
    /// Several cores write to one stream, and no field tells them apart.
    MingledCores,
    MissingPackets,
    CountedDiscards,
    /// Events are dropped with no count, from within one thread's turn to within another's.
    DroppedSwitches,
    /// One end of an interrupt is dropped with no count.
    DroppedInterrupt,
}

impl Mishap {
    pub fn needs_packets(self) -> bool {
        matches!(self, Self::RaggedEnds | Self::MissingPackets | Self::CountedDiscards)
    }

    /// Returns whether events were lost between others.
    pub fn befall(self, rng: &mut Rng, recording: &mut Recording) -> bool {
        let streams = &mut recording.streams;
        let lose: fn(&mut Rng, &mut Vec<Packet>) -> Option<()> = match self {
            Self::None | Self::Range | Self::Excerpt | Self::MingledCores => return false,
            Self::RaggedEnds => {
                streams.iter_mut().for_each(|packets| fray(rng, packets));
                return false;
            }
            Self::LateWrites => {
                streams.iter_mut().flatten().for_each(|it| write_late(rng, &mut it.events));
                return false;
            }
            Self::MissingPackets => lose_packet,
            Self::CountedDiscards => |rng, packets| discard(rng, packets),
            Self::DroppedSwitches => |rng, packets| drop_switches(rng, packets),
            Self::DroppedInterrupt => |rng, packets| drop_interrupt(rng, packets),
        };
        // A second loss with no count could make the first pair again.
        let times = if self.needs_packets() { rng.usize(1..=3) } else { 1 };
        let attempts = (0..100).filter_map(|_| {
            let stream = rng.usize(..streams.len());
            lose(rng, &mut streams[stream])
        });
        attempts.take(times).count() > 0
    }
}

fn fray(rng: &mut Rng, packets: &mut Vec<Packet>) {
    let most = packets.len() / 3;
    packets.truncate(packets.len() - rng.usize(..=most));
    packets.drain(..rng.usize(..=most));
}

/// A packet that is neither the first nor the last.
fn inner(rng: &mut Rng, packets: &[Packet]) -> Option<usize> {
    rng.choice(1..packets.len().saturating_sub(1))
}

fn lose_packet(rng: &mut Rng, packets: &mut Vec<Packet>) -> Option<()> {
    packets.remove(inner(rng, packets)?);
    Some(())
}

fn discard(rng: &mut Rng, packets: &mut [Packet]) -> Option<()> {
    let index = inner(rng, packets)?;
    let events = &mut packets[index].events;
    let first = rng.choice(0..events.len())?;
    let count = events.drain(first..rng.usize(first + 1..=events.len())).count();
    packets[index..].iter_mut().for_each(|packet| packet.discarded += count as u64);
    Some(())
}

fn is_switch(event: &Event) -> bool {
    matches!(event.step.act, Act::Out(..) | Act::In(_))
}

/// Drops up to `most` events in a row from one core, between two of its switches, if `shows` says
/// that the switch before, those events and the switch after leave something unpaired.
fn drop_events(
    rng: &mut Rng,
    packets: &mut [Packet],
    most: usize,
    shows: impl Fn(Act, &[&Event], Act) -> bool,
) -> Option<()> {
    let all: Vec<_> = packets.iter().flat_map(|packet| &packet.events).collect();
    let core = rng.choice(&all)?.step.core;
    let own: Vec<_> = all.into_iter().filter(|event| event.step.core == core).collect();
    let (before, rest) = own.split_at(rng.usize(..own.len()));
    let (dropped, after) = rest.split_at_checked(rng.usize(1..=most))?;
    let before = before.iter().rfind(|event| is_switch(event))?.step.act;
    let after = after.iter().find(|event| is_switch(event))?.step.act;
    let times: Vec<_> = dropped.iter().map(|event| event.step.time).collect();
    shows(before, dropped, after).then(|| {
        for packet in packets {
            packet.events.retain(|event| !times.contains(&event.step.time));
        }
    })
}

fn drop_switches(rng: &mut Rng, packets: &mut [Packet]) -> Option<()> {
    let has_two_halves =
        packets.iter().flat_map(|it| &it.events).any(|it| matches!(it.step.act, Act::In(_)));
    drop_events(rng, packets, 25, |before, _, after| match (before, after) {
        (Act::In(came), Act::Out(left, ..)) => came != left,
        (Act::Out(.., came), Act::Out(left, ..)) => !has_two_halves && came != left,
        _ => false,
    })
}

fn drop_interrupt(rng: &mut Rng, packets: &mut [Packet]) -> Option<()> {
    drop_events(rng, packets, 1, |_, dropped, _| {
        matches!(dropped[0].step.act, Act::Enter(_) | Act::Exit(_))
    })
}

/// Zephyr takes the time before it locks interrupts. So an event outside the kernel's locks may be
/// written only when its code runs again: after an interrupt, and the turns that follow from it.
fn write_late(rng: &mut Rng, events: &mut [Event]) {
    let mut index = 0;
    while index < events.len() {
        let delay = delay(&events[index..]).filter(|_| rng.bool()).unwrap_or(0);
        events[index..=index + delay].rotate_left(1);
        index += delay + 1;
    }
}

/// How many events would be written before the first, if it was interrupted.
fn delay(events: &[Event]) -> Option<usize> {
    let late = events[0].step;
    let can_be_preempted = match late.act {
        Act::Return(..) | Act::Call(Call::Lock(_)) | Act::Idle => true,
        Act::Out(..) | Act::In(_) | Act::Enter(_) | Act::Exit(_) => false,
        _ => return None,
    };
    let mut own = events.iter().enumerate().skip(1).filter(|(_, it)| it.step.core == late.core);
    let Act::Enter(line) = own.next()?.1.step.act else { return None };
    let (exit, _) = own.find(|(_, it)| it.step.act == Act::Exit(line))?;
    let back = events.iter().skip(1).position(|it| it.step.act == Act::In(late.thread));
    let back = back.map(|index| index + 1);
    if can_be_preempted && is_switch(own.next()?.1) {
        return back.filter(|&back| events[back].step.core == late.core);
    }
    // No other core can take a thread before its switch is written.
    back.is_none_or(|back| back > exit).then_some(exit)
}

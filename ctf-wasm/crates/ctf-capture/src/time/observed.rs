//! What the judgement of time knows of an event.

use crate::Schema;
use ctf_core::{Bits, Cursor, Record, TimeGuard, Window};
use std::time::Duration;

/// The first events of a run that are kept, to know a restart by.
pub(super) const BOOT_EVENTS: usize = 8;

/// When some bytes came, and what the host had noticed by then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Arrival {
    pub time: Duration,
    /// How often the host has found the link silent.
    pub silences: u32,
    /// How often the host was not listening.
    pub stalls: u32,
}

/// What lies between an event and the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum GapBefore {
    #[default]
    Nothing,
    /// Console text, which may be a banner.
    Text,
    Damage,
}

impl GapBefore {
    pub fn of(gap: &crate::Gap) -> Self {
        if gap.content == crate::Content::Text { Self::Text } else { Self::Damage }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ObservedEvent {
    /// Only as many bits of it count as a timestamp has.
    pub stamp: u64,
    pub class: u32,
    pub gap_before: GapBefore,
    pub arrival: Option<Arrival>,
    /// Of a packet: how much further its clock had counted when it was sent.
    pub lasts: u64,
    /// Whether `digest` and `boot_sign` have been worked out.
    pub has_content: bool,
    pub digest: u16,
    /// How much its name suggests a boot: 2 is enough by itself.
    pub boot_sign: u8,
}

impl ObservedEvent {
    pub fn new(stamp: u64, class: u32) -> Self {
        Self { stamp, class, ..Self::default() }
    }

    /// `window` holds the event, which lies between `start` and `end`.
    pub fn with_content(
        self,
        schema: &Schema,
        window: Window<'_>,
        (start, end): (Bits, Bits),
        slots: &mut [u64],
    ) -> Self {
        let class = &schema.metadata().events[self.class as usize];
        let header = schema.program().read_event_header(class.stream as u32, start, window, slots);
        let body = header.map_or(end, |header| Bits::from_bytes(header.end.ceil_bytes()).min(end));
        let mix = |digest: u32, &byte: &u8| (digest ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let digest = window.between(body, end).iter().take(64).fold(self.class, mix);
        let boot_sign = class.name.as_deref().map_or(0, boot_sign);
        Self { digest: (digest ^ digest >> 16) as u16, boot_sign, has_content: true, ..self }
    }
}

fn boot_sign(name: &str) -> u8 {
    let is_among = |word: &str, all: &[&str]| all.iter().any(|its| its.eq_ignore_ascii_case(word));
    let sign = |word| match word {
        _ if is_among(word, &["boot", "booted", "bootup", "reboot", "startup"]) => 2,
        _ => is_among(word, &["create", "created", "init"]).into(),
    };
    name.split(|letter: char| !letter.is_ascii_alphabetic()).map(sign).max().unwrap_or(0)
}

/// The first events after `cursor` in `bytes`, which start with their packet.
pub(super) fn first_observed_events(
    schema: &Schema,
    cursor: Cursor,
    bytes: &[u8],
    slots: &mut [u64],
) -> Vec<ObservedEvent> {
    let (window, mut records) = (Window::new(bytes, 0), [Record::default(); BOOT_EVENTS]);
    let mut cursor = Cursor { guard: TimeGuard::OFF, ..cursor };
    let (count, _) = schema.program().scan(&mut cursor, window, slots, &mut records);
    let ends = records[..count].iter().skip(1).map(|next| next.position).chain([cursor.position]);
    let observed = |(record, end): (&Record, Bits)| {
        let place = (record.position, end);
        ObservedEvent::new(record.cycles.0, record.class).with_content(schema, window, place, slots)
    };
    records[..count].iter().zip(ends).map(observed).collect()
}

//! Packets of random events, with the lines that they must give.

use super::bits::Writer;
use super::layout::{Header, Int, Layout, Type};
use super::values::Encoder;
use fastrand::Rng;
use std::ops::Range;

#[derive(Default)]
pub struct Stream {
    pub bytes: Vec<u8>,
    /// The bytes of each packet, and the indexes of its events.
    pub packets: Vec<(Range<usize>, Range<usize>)>,
    /// The time, the class id and the payload of each event.
    pub events: Vec<(u64, u64, String)>,
    clock: u64,
}

impl Stream {
    pub fn draw(rng: &mut Rng, layout: &Layout, packets: usize) -> Self {
        let mut stream = Self::default();
        if layout.has_packets {
            (0..packets).for_each(|_| stream.add_packet(rng, layout));
        } else {
            let mut out = Writer::default();
            (0..packets * 8).for_each(|_| stream.add_event(rng, layout, &mut out));
            stream.bytes = out.bytes;
        }
        stream
    }

    fn add_packet(&mut self, rng: &mut Rng, layout: &Layout) {
        let head = if layout.has_checksums { 39 } else { 30 };
        let mut out = Writer::default();
        out.put_bytes(&vec![0; head]);
        self.clock += rng.u64(..1 << 30);
        let (begin, first) = (self.clock, self.events.len());
        (0..rng.u32(..16)).for_each(|_| self.add_event(rng, layout, &mut out));
        let (content, checksum) = (out.position, crc32fast::hash(&out.bytes[head..]));
        out.put_bytes(&vec![rng.u8(..); if rng.bool() { rng.usize(..80) } else { 0 }]);

        let (mut fields, number) = (Writer::default(), self.packets.len() as u64);
        let values =
            [0xC1FC_1FC1, out.position, content, begin, self.clock, number, 3, checksum.into()];
        let [Type::Structure(_, header), Type::Structure(_, context)] = layout.packet_scopes()
        else {
            unreachable!()
        };
        for (index, (_, class)) in header.iter().chain(&context).enumerate() {
            let &Type::Integer(int) = class else { unreachable!() };
            let value = values.get(index).copied().unwrap_or(crc32fast::hash(&fields.bytes).into());
            fields.put(int, value.into());
        }
        out.bytes[..head].copy_from_slice(&fields.bytes);
        let start = self.bytes.len();
        self.bytes.extend(out.bytes);
        self.packets.push((start..self.bytes.len(), first..self.events.len()));
    }

    fn add_event(&mut self, rng: &mut Rng, layout: &Layout, out: &mut Writer) {
        let (id, payload) = rng.choice(&layout.classes).unwrap();
        let narrow = |bits| Int { align: 1, ..layout.int(bits) };
        out.align(layout.alignment_of(&layout.header_type()));
        let (fields, bits) = match layout.header {
            Header::Plain { id, timestamp } => ([id, timestamp], timestamp.bits),
            Header::Compact if *id < 31 && rng.u32(..5) > 0 => ([narrow(5), narrow(27)], 27),
            Header::Compact => {
                out.put(narrow(5), 31);
                ([layout.int(32), layout.int(64)], 64)
            }
        };
        // Steps of every size, up to a whole period. With no packet to vouch for it, a step that is
        // just short of that is a late write.
        let steps = 1 << rng.u32(..=bits.min(36));
        self.clock += rng.u64(..if layout.has_packets { steps } else { steps - steps / 255 });
        out.put(fields[0], (*id).into());
        out.put(fields[1], self.clock.into());
        let json = Encoder { layout, rng, out, counts: Default::default() }.value("", payload);
        self.events.push((self.clock, *id, json));
    }
}

//! Taking a link's own framing off its bytes.

mod cobs;
mod itm;
mod slip;
mod tpiu;

use std::fmt;
use std::str::FromStr;

/// A way in which a link wraps the bytes of a trace. It parses from, and displays as, its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// None: `raw`.
    Raw,
    /// Consistent Overhead Byte Stuffing, with a zero after each frame: `cobs`.
    Cobs,
    /// RFC 1055: `slip`.
    Slip,
    /// What software writes to this stimulus port of an Arm ITM: `itm:PORT`, or `itm` for port 0.
    Itm(u8),
    /// The source with this id in Arm TPIU frames: `tpiu:ID`, or `tpiu` for source 1.
    Tpiu(u8),
}

/// A name that is no [`Framing`]'s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the framings are raw, cobs, slip, itm[:PORT] (0 to 255) and tpiu[:ID] (1 to 111)")]
pub struct UnknownFraming;

impl FromStr for Framing {
    type Err = UnknownFraming;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, number) = text
            .split_once(':')
            .map_or((text, None), |(name, number)| (name, Some(number.parse())));
        match (name, number) {
            ("raw", None) => Ok(Self::Raw),
            ("cobs", None) => Ok(Self::Cobs),
            ("slip", None) => Ok(Self::Slip),
            ("itm", None) => Ok(Self::Itm(0)),
            ("itm", Some(Ok(port))) => Ok(Self::Itm(port)),
            ("tpiu", None) => Ok(Self::Tpiu(1)),
            ("tpiu", Some(Ok(id @ 1..0x70))) => Ok(Self::Tpiu(id)),
            _ => Err(UnknownFraming),
        }
    }
}

impl fmt::Display for Framing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Raw => out.write_str("raw"),
            Self::Cobs => out.write_str("cobs"),
            Self::Slip => out.write_str("slip"),
            Self::Itm(port) => write!(out, "itm:{port}"),
            Self::Tpiu(id) => write!(out, "tpiu:{id}"),
        }
    }
}

trait FrameDecoder: Send {
    /// Appends what `byte` completes to `out`. Returns false where the framing shows a loss.
    fn take(&mut self, byte: u8, out: &mut Vec<u8>) -> bool;

    fn take_all(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> u64 {
        bytes.iter().map(|&byte| u64::from(!self.take(byte, out))).sum()
    }
}

/// A chain of framings, the outermost first. No frame is held back until it is whole.
pub struct Deframer {
    framings: Vec<Framing>,
    stages: Vec<(Box<dyn FrameDecoder>, Vec<u8>)>,
    faults: u64,
}

impl Deframer {
    /// Starts at an unknown place in the frames.
    pub fn new(framings: &[Framing]) -> Self {
        let stage = |framing: &Framing| -> Option<Box<dyn FrameDecoder>> {
            match *framing {
                Framing::Raw => None,
                Framing::Cobs => Some(Box::<cobs::Cobs>::default()),
                Framing::Slip => Some(Box::<slip::Slip>::default()),
                Framing::Itm(port) => Some(Box::new(itm::Itm::new(port))),
                Framing::Tpiu(id) => Some(Box::new(tpiu::Tpiu::new(id))),
            }
        };
        let stages = framings.iter().filter_map(stage).map(|stage| (stage, Vec::new())).collect();
        Self { framings: framings.to_vec(), stages, faults: 0 }
    }

    /// The trace's bytes that `bytes` complete.
    pub fn push<'a>(&'a mut self, bytes: &'a [u8]) -> &'a [u8] {
        self.stages.iter_mut().fold(bytes, |bytes, (stage, out)| {
            out.clear();
            self.faults += stage.take_all(bytes, out);
            out
        })
    }

    /// Forgets the frame in hand, since the link has lost bytes.
    pub fn reset(&mut self) {
        *self = Self { faults: self.faults, ..Self::new(&self.framings) };
    }

    /// The broken frames and the overflows so far.
    pub fn faults(&self) -> u64 {
        self.faults
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bytes and the faults, which must not depend on how the input is split.
    fn deframe(names: &str, bytes: &[u8]) -> (Vec<u8>, u64) {
        let framings: Vec<_> = names.split(',').map(|name| name.parse().unwrap()).collect();
        let [whole, bytewise] = [bytes.len(), 1].map(|size| {
            let mut deframer = Deframer::new(&framings);
            let out = bytes.chunks(size).flat_map(|chunk| deframer.push(chunk).to_vec()).collect();
            (out, deframer.faults())
        });
        assert_eq!(whole, bytewise);
        whole
    }

    #[test]
    fn cobs_restores_zeros_but_not_after_a_full_block_or_a_frame() {
        assert_eq!(
            deframe("cobs", &[3, 0x11, 0x22, 2, 0x33, 0, 0, 1, 1, 0]),
            (vec![0x11, 0x22, 0, 0x33, 0], 0)
        );
        let long = [&[255][..], &[7; 254], &[2, 8, 0]].concat();
        assert_eq!(deframe("cobs", &long), ([&[7; 254][..], &[8]].concat(), 0));
        assert_eq!(deframe("cobs", &[5, 1, 0, 2, 9, 0]), (vec![1, 9], 1));
    }

    #[test]
    fn slip_undoes_its_escapes() {
        assert_eq!(
            deframe("slip", &[0xc0, 1, 0xdb, 0xdc, 0xdb, 0xdd, 0xc0, 0xc0]),
            (vec![1, 0xc0, 0xdb], 0)
        );
        assert_eq!(deframe("slip", &[0xdb, 0xc0, 2]), (vec![2], 1));
    }

    #[test]
    fn itm_keeps_one_port_of_one_page() {
        let packets: [&[u8]; 10] = [
            &[0, 0, 0, 0, 0, 0x80],
            &[0x09, 1],
            &[0x01, b'x'],
            &[0xc0, 0x89, 0x09],
            &[0x0b, 2, 0, 0, 3],
            &[0x0e, 9, 9],
            &[0x70],
            &[0x18, 0x09, 9, 0x08],
            &[0x94, 0x81, 0x01],
            &[0x0a, 4, 5],
        ];
        assert_eq!(deframe("itm:1", &packets.concat()), (vec![1, 2, 0, 0, 3, 4, 5], 1));
        assert_eq!(deframe("itm:33", &packets.concat()).0, [9]);
    }

    #[test]
    fn tpiu_keeps_one_source_and_chains_with_itm() {
        // Source 1, then source 2 one byte late, then source 1 at once.
        let frame = [
            0x03,
            0x01,
            0x40,
            0x01,
            0x05,
            0x42,
            0xaa,
            0xbb,
            0x03,
            0x03,
            0x10,
            0x20,
            0x30,
            0x40,
            0x01,
            0b0100_0110,
        ];
        let bytes =
            [&[9, 0xff, 0xff, 0xff, 0x7f][..], &frame[..4], &[0xff, 0x7f], &frame[4..]].concat();
        assert_eq!(
            deframe("tpiu:1", &bytes).0,
            [0x01, 0x41, 0x01, 0x42, 0x03, 0x10, 0x20, 0x31, 0x40]
        );
        assert_eq!(deframe("tpiu:2", &bytes).0, [0xaa, 0xbb]);
        assert_eq!(deframe("tpiu,itm", &bytes).0, [0x41, 0x42, 0x10, 0x20, 0x31, 0x40]);
    }
}

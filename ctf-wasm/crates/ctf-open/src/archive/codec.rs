//! The decompressors, behind one interface that takes bytes and gives bytes.

use ctf_core::limits::ARCHIVE_WINDOW_BYTES;
use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};
use std::fmt;
use std::io::{self, Read};

/// How much input a [`CompressedFrame`] gets at a time: enough for a Zstandard block or a gzip
/// header.
pub(super) const LOOKAHEAD: u64 = 132 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Codec {
    Deflate,
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Codec {
    /// The codec whose magic number `bytes` start with.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [0x1f, 0x8b, 8, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => Some(Self::Bzip2),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Xz),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }

    pub fn frame(self) -> Box<dyn CompressedFrame> {
        match self {
            Self::Deflate => Box::new(flate2::Decompress::new(false)),
            Self::Gzip => Box::new(Gzip::Header),
            Self::Bzip2 => Box::new(bzip2::Decompress::new(false)),
            Self::Xz => {
                // The decoder's own tables come on top of the window.
                let kib = (ARCHIVE_WINDOW_BYTES >> 10) as u32 + 1024;
                Box::new(lzma_rust2::XzStream::new_mem_limit(false, kib))
            }
            Self::Zstd => Box::new(Zstd::Header),
        }
    }
}

impl fmt::Display for Codec {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Deflate => "deflate",
            Self::Gzip => "gzip",
            Self::Bzip2 => "bzip2",
            Self::Xz => "xz",
            Self::Zstd => "zstd",
        })
    }
}

/// Why decompression stopped early.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CodecFault {
    Cut,
    Damaged,
    Checksum,
    Window,
}

impl CodecFault {
    pub fn describe(self, codec: Codec) -> String {
        match self {
            Self::Cut => format!("the {codec} data is cut short"),
            Self::Damaged => {
                format!("the {codec} data is damaged here or earlier; what follows is lost")
            }
            Self::Checksum => {
                format!("the {codec} checksum does not match, so what came before may be wrong")
            }
            Self::Window => format!(
                "the {codec} data needs a window of more than {} MiB, which is the limit; unpack it first",
                ARCHIVE_WINDOW_BYTES >> 20
            ),
        }
    }
}

/// The result of [`CompressedFrame::advance`]. Bytes can come out together with a fault.
pub(super) struct Advance {
    pub consumed: usize,
    pub produced: usize,
    pub has_ended: Result<bool, CodecFault>,
}

impl Advance {
    fn without_output(consumed: usize, has_ended: Result<bool, CodecFault>) -> Self {
        Self { consumed, produced: 0, has_ended }
    }

    /// For a decoder that keeps totals of its input and output.
    fn between(before: [u64; 2], after: [u64; 2], has_ended: Result<bool, CodecFault>) -> Self {
        let [consumed, produced] = [0, 1].map(|side| (after[side] - before[side]) as usize);
        Self { consumed, produced, has_ended }
    }
}

/// The decoder of one frame. Parallel compressors and `cat` put several in a file.
pub(super) trait CompressedFrame: Send {
    fn advance(&mut self, input: &[u8], output: &mut [u8]) -> Advance;
}

impl CompressedFrame for flate2::Decompress {
    fn advance(&mut self, input: &[u8], output: &mut [u8]) -> Advance {
        let before = [self.total_in(), self.total_out()];
        let status = self.decompress(input, output, flate2::FlushDecompress::None);
        let has_ended = status.map(|status| status == flate2::Status::StreamEnd);
        Advance::between(
            before,
            [self.total_in(), self.total_out()],
            has_ended.or(Err(CodecFault::Damaged)),
        )
    }
}

impl CompressedFrame for bzip2::Decompress {
    fn advance(&mut self, input: &[u8], output: &mut [u8]) -> Advance {
        let before = [self.total_in(), self.total_out()];
        let status = self.decompress(input, output);
        let has_ended = status.map(|status| status == bzip2::Status::StreamEnd);
        Advance::between(
            before,
            [self.total_in(), self.total_out()],
            has_ended.or(Err(CodecFault::Damaged)),
        )
    }
}

impl CompressedFrame for lzma_rust2::XzStream {
    fn advance(&mut self, input: &[u8], output: &mut [u8]) -> Advance {
        let before = [self.total_in(), self.total_out()];
        let has_ended = match self.process(input, output, lzma_rust2::Action::Run) {
            Ok(result) => Ok(result.status == lzma_rust2::Status::StreamEnd),
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => Err(CodecFault::Window),
            Err(_) => Err(CodecFault::Damaged),
        };
        Advance::between(before, [self.total_in(), self.total_out()], has_ended)
    }
}

enum Gzip {
    Header,
    Body(flate2::Decompress, crc32fast::Hasher),
    Trailer(u32),
}

impl CompressedFrame for Gzip {
    fn advance(&mut self, input: &[u8], output: &mut [u8]) -> Advance {
        match self {
            Self::Header => {
                // `GzDecoder::new` reads the header at once, and nothing after it.
                let decoder = flate2::bufread::GzDecoder::new(input);
                let rest = decoder.get_ref().len();
                *self = Self::Body(flate2::Decompress::new(false), crc32fast::Hasher::new());
                let has_ended = decoder.header().map(|_| false).ok_or(fault_with(rest));
                Advance::without_output(input.len() - rest, has_ended)
            }
            Self::Body(deflate, crc) => {
                let mut advance = deflate.advance(input, output);
                crc.update(&output[..advance.produced]);
                if advance.has_ended == Ok(true) {
                    *self = Self::Trailer(crc.clone().finalize());
                    let trailer = self.advance(&input[advance.consumed..], output);
                    advance.consumed += trailer.consumed;
                    advance.has_ended = trailer.has_ended;
                }
                advance
            }
            Self::Trailer(crc) => match input.first_chunk::<8>() {
                Some(trailer) if trailer[..4] == crc.to_le_bytes() => {
                    Advance::without_output(trailer.len(), Ok(true))
                }
                Some(_) => Advance::without_output(0, Err(CodecFault::Checksum)),
                None => Advance::without_output(0, Ok(false)),
            },
        }
    }
}

enum Zstd {
    Header,
    Skipped(usize),
    Blocks(Box<FrameDecoder>, Option<CodecFault>),
}

/// An empty last block and a checksum. They make the decoder give up the window that it holds back.
const ZSTD_ENDING: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

impl CompressedFrame for Zstd {
    fn advance(&mut self, input: &[u8], output: &mut [u8]) -> Advance {
        let mut rest = input;
        match self {
            Self::Header => {
                let mut decoder = Box::new(FrameDecoder::new());
                decoder.set_max_window_size(ARCHIVE_WINDOW_BYTES);
                let next = match decoder.init(&mut rest) {
                    Ok(()) => Ok(Self::Blocks(decoder, None)),
                    Err(FrameDecoderError::ReadFrameHeaderError(
                        ReadFrameHeaderError::SkipFrame { length, .. },
                    )) => Ok(Self::Skipped(length as usize)),
                    Err(FrameDecoderError::WindowSizeTooBig { .. }) => Err(CodecFault::Window),
                    Err(_) => Err(fault_with(rest.len())),
                };
                let has_ended = next.map(|next| *self = next).map(|()| false);
                Advance::without_output(input.len() - rest.len(), has_ended)
            }
            Self::Skipped(left) => {
                let consumed = input.len().min(*left);
                *left -= consumed;
                Advance::without_output(consumed, Ok(*left == 0))
            }
            Self::Blocks(decoder, fault) => {
                if decoder.can_collect() == 0 && !decoder.is_finished() {
                    let one = || BlockDecodingStrategy::UptoBlocks(1);
                    if decoder.decode_blocks(&mut rest, one()).is_err() {
                        *fault = Some(fault_with(rest.len()));
                        decoder.decode_blocks(&ZSTD_ENDING[..], one()).ok();
                    }
                }
                let produced = decoder.read(output).unwrap_or(0);
                let is_wrong = |sum| Some(sum) != decoder.get_calculated_checksum();
                let has_ended = match *fault {
                    _ if produced > 0 => Ok(false),
                    Some(fault) => Err(fault),
                    None if !decoder.is_finished() => Ok(false),
                    None if decoder.get_checksum_from_data().is_some_and(is_wrong) => {
                        Err(CodecFault::Checksum)
                    }
                    None => Ok(true),
                };
                Advance { consumed: input.len() - rest.len(), produced, has_ended }
            }
        }
    }
}

/// The fault of a decoder that failed with `rest` bytes of its input unread.
fn fault_with(rest: usize) -> CodecFault {
    if rest == 0 { CodecFault::Cut } else { CodecFault::Damaged }
}

//! Decompressing a range of a file into the scratch file.

use super::FileRange;
use super::codec::{Codec, CodecFault, CompressedFrame, LOOKAHEAD};
use super::io_buffer::{ArchiveIo, ArchiveRefusal};

const OUTPUT_BYTES: usize = 64 << 10;

pub(super) struct Expanded {
    /// All that came out, even if there is a fault.
    pub range: FileRange,
    pub crc: u32,
    /// The bytes of the input that were used.
    pub consumed: u64,
    pub fault: Option<CodecFault>,
}

pub(super) struct Expander {
    codec: Codec,
    packed: FileRange,
    consumed: u64,
    /// `None` between frames.
    frame: Option<Box<dyn CompressedFrame>>,
    output: Vec<u8>,
    filled: usize,
    ending: Option<Result<(), CodecFault>>,
}

impl Expander {
    pub fn new(codec: Codec, packed: FileRange) -> Self {
        let (frame, output) = (Some(codec.frame()), vec![0; OUTPUT_BYTES]);
        Self { codec, packed, consumed: 0, frame, output, filled: 0, ending: None }
    }

    /// The first `least` bytes of the output or more, unless it ends before.
    pub async fn peek(
        &mut self,
        io: &mut ArchiveIo,
        least: usize,
    ) -> Result<&[u8], ArchiveRefusal> {
        while self.filled < least && self.ending.is_none() {
            let rest = self.packed.after(self.consumed);
            io.reach(rest);
            self.advance(io.start_of(rest, LOOKAHEAD).await?);
        }
        Ok(&self.output[..self.filled])
    }

    /// Whether a fault kept `peek` from giving `least` bytes.
    pub fn has_failed_early(&self, least: usize) -> bool {
        self.filled < least && matches!(self.ending, Some(Err(_)))
    }

    pub async fn finish(mut self, io: &mut ArchiveIo) -> Result<Expanded, ArchiveRefusal> {
        let (mut range, mut crc) = (io.scratch_end(), crc32fast::Hasher::new());
        while let bytes @ [_, ..] = self.peek(io, 1).await? {
            crc.update(bytes);
            range.size += bytes.len() as u64;
            io.append(bytes).await?;
            self.filled = 0;
        }
        let fault = self.ending.and_then(Result::err);
        let consumed =
            if fault == Some(CodecFault::Cut) { self.packed.size } else { self.consumed };
        Ok(Expanded { range, crc: crc.finalize(), consumed, fault })
    }

    fn advance(&mut self, input: &[u8]) {
        let Some(frame) = &mut self.frame else { return self.find_frame(input) };
        let advance = frame.advance(input, &mut self.output[self.filled..]);
        self.consumed += advance.consumed as u64;
        self.filled += advance.produced;
        match advance.has_ended {
            Ok(true) if self.codec == Codec::Deflate => self.ending = Some(Ok(())),
            Ok(true) => self.frame = None,
            Ok(false) if advance.consumed + advance.produced > 0 => {}
            Ok(false) => self.ending = Some(Err(CodecFault::Cut)),
            Err(fault) => self.ending = Some(Err(fault)),
        }
    }

    /// Zeros between and after frames are padding.
    fn find_frame(&mut self, input: &[u8]) {
        match input.iter().take_while(|&&byte| byte == 0).count() {
            0 if Codec::of(input) == Some(self.codec) => self.frame = Some(self.codec.frame()),
            0 => self.ending = Some(Ok(())),
            zeros => self.consumed += zeros as u64,
        }
    }
}

//! The trace buffer of a firmware: where it is, and whether the target runs that firmware.

use anyhow::{Context, Result, anyhow, bail, ensure};
use ctf_core::limits;
use ctf_firmware::{CodeSample, RecorderMemory, sample_code};
use ctf_gdb::{Target, Unreadable};
use ctf_metadata::{Printable, Uuid};
use std::fs::File;
use std::ops::Range;
use std::path::Path;

const RECORDERS_SYMBOL: &str = "ctf_recorder";
const ZEPHYRS_SYMBOL: &str = "ram_tracing";
const STILL_RUNNING: &str = "the target is running, and does not halt";
const WIDEST_POINTER: u64 = 8;
/// Breakpoints, and checksums that are patched in, change less than one byte in so many.
const PATCHED_BYTES: usize = 50;

pub struct TraceBuffer {
    pub symbol: String,
    pub range: Range<u64>,
    /// The path of the ELF file, as messages show it.
    elf: String,
    /// That of its packets, if it is the recorder's.
    uuid: Option<Uuid>,
    code: Vec<CodeSample>,
}

impl TraceBuffer {
    pub fn find(path: &Path, symbol: Option<&str>) -> Result<Self> {
        let (symbols, elf) = (ctf_open::fs::read_symbols(path)?, path.display().to_string());
        let known = [RECORDERS_SYMBOL, ZEPHYRS_SYMBOL].into_iter();
        let Some(symbol) =
            symbol.or(known.clone().find(|its| !symbols.objects_named(its).is_empty()))
        else {
            bail!(
                "{elf} has neither `{RECORDERS_SYMBOL}` nor Zephyr's `{ZEPHYRS_SYMBOL}`. Build it with the recorder \
                 or with CONFIG_TRACING_BACKEND_RAM=y, or name your own buffer with --symbol"
            );
        };
        let (found, shown) = (symbols.objects_named(symbol), Printable(symbol).to_string());
        let range = match &found[..] {
            [only] => only.clone(),
            [] => bail!("{elf} has no variable `{shown}`; `nm` lists those that it has"),
            _ => bail!("{elf} has {} variables `{shown}`; rename the buffer", found.len()),
        };
        let size = range.end - range.start;
        ensure!(
            size > WIDEST_POINTER,
            "`{shown}` has only {size} bytes; name the array itself, and not a pointer to it"
        );
        ensure!(
            size <= limits::TARGET_BUFFER_BYTES,
            "`{shown}` is over the limit of {} MiB; dump it with a debugger, and use `hw-bridge capture --file`",
            limits::TARGET_BUFFER_BYTES >> 20
        );
        let code = sample_code(File::open(path)?).with_context(|| elf.clone())?;
        let uuid = symbols.uuid().filter(|_| symbol == RECORDERS_SYMBOL);
        Ok(Self { symbol: shown, range, elf, uuid, code })
    }

    /// Its bytes, as they were at one moment.
    pub fn read(&self, target: &mut Target<'_>) -> Result<Vec<u8>> {
        self.check_code(target)?;
        let mut bytes = self.read_once(target)?;
        if self.read_once(target)? != bytes {
            let is_halted = target.halt().context(STILL_RUNNING)?;
            bytes = self.read_once(target)?;
            ensure!(is_halted || self.read_once(target)? == bytes, STILL_RUNNING);
        }
        self.check_contents(&bytes)?;
        Ok(bytes)
    }

    fn read_once(&self, target: &mut Target<'_>) -> Result<Vec<u8>> {
        target.read(self.range.clone())?.map_err(|Unreadable { address, reply }| {
            anyhow!(
                "the server cannot read `{}` at {address:#x}, and replies \"{reply}\". Check that the target has power, \
                 is halted and is not protected against reading, and that {} is its firmware",
                self.symbol,
                self.elf
            )
        })
    }

    /// Flash that cannot be read, or that reads as one value, tells nothing.
    fn check_code(&self, target: &mut Target<'_>) -> Result<()> {
        let (mut compared, mut differing) = (0, 0);
        for CodeSample { address, bytes } in &self.code {
            let found = target.read(*address..address.saturating_add(bytes.len() as u64))?;
            let Ok(found) = found else { continue };
            if found.iter().any(|byte| *byte != found[0]) {
                compared += found.len();
                differing += found.iter().zip(bytes).filter(|(found, own)| found != own).count();
            }
        }
        ensure!(differing * PATCHED_BYTES <= compared, self.mismatch("its code differs"));
        Ok(())
    }

    fn check_contents(&self, bytes: &[u8]) -> Result<()> {
        let found = self.uuid.and_then(|_| RecorderMemory::parse(bytes));
        ensure!(
            bytes.iter().any(|&byte| byte != 0) && found.is_some() == self.uuid.is_some(),
            "`{}` has no events. Let the firmware run first, and connect without a reset. \
             Check also that {} is its firmware",
            self.symbol,
            self.elf
        );
        ensure!(
            found.map(|its| its.uuid) == self.uuid,
            self.mismatch("its packets have another UUID")
        );
        Ok(())
    }

    fn mismatch(&self, sign: &str) -> String {
        format!(
            "the target runs other firmware than {}: {sign}. Give the ELF file of the build that is flashed",
            self.elf
        )
    }
}

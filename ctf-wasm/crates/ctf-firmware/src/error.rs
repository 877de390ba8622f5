use ctf_core::limits;
use ctf_metadata::Printable;
use ctf_read::ElfError;

/// Why an ELF file gives no metadata.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FirmwareError {
    /// It cannot be read at all.
    #[error(transparent)]
    Elf(#[from] ElfError),
    /// It was not built with the recorder.
    #[error(
        "this ELF file has no metadata, which only ctf_recorder.c puts in one, in .ctf_metadata; \
         for any other tracer, give its `metadata` file"
    )]
    NoMetadata,
    /// It has the metadata, but not the UUID.
    #[error(
        "this ELF file lacks the constant `ctf_recorder_identity`; use the linker's own output, from before it was stripped"
    )]
    NoIdentity,
    /// The file ends inside one of the recorder's sections.
    #[error("this ELF file is cut short, in its section {0}")]
    CutShort(&'static str),
    /// One of the recorder's sections is over the size limit.
    #[error("its section {0} is over the limit of {limit} MiB", limit = limits::FIRMWARE_SECTION_BYTES >> 20)]
    TooLarge(&'static str),
    /// The entry at this offset cannot be parsed.
    #[error("its section .ctf_sites is damaged at byte {0}")]
    BadSite(usize),
    /// There are more sites than the limit.
    #[error("it has over the limit of {} spans, values and log lines", limits::FIRMWARE_SITES)]
    TooManySites,
    /// These two texts have the same hash.
    #[error("the texts \"{}\" and \"{}\" have the same id by chance; change either, and build again", Printable(.0), Printable(.1))]
    SameId(String, String),
}

//! What to try when nothing valid comes.

use crate::diagnosis::Diagnosis;
use ctf_capture::Cause;
use ctf_metadata::Metadata;

/// The parts of advice that name a program's own options or controls.
#[derive(Clone, Copy, Debug)]
pub struct Remedies<'a> {
    /// The words before the name of a framing.
    pub set_framing: &'a str,
    /// How to give metadata, as the end of a sentence.
    pub give_metadata: &'a str,
    /// A sentence on events that do not decode.
    pub mend_metadata: &'a str,
    /// What sets the baud rate, if the link has one.
    pub baud_rate: Option<&'a str>,
}

/// A message with a capital and a full stop, to stand on its own.
pub fn as_sentence(message: &str) -> String {
    let mut sentence = format!("{message}.");
    sentence.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    sentence
}

impl Diagnosis {
    /// What is wrong and what to try, in a sentence or two.
    pub fn advice(&self, metadata: Option<&Metadata>, remedies: &Remedies<'_>) -> String {
        let Remedies { set_framing, give_metadata, mend_metadata, baud_rate } = *remedies;
        match (self, metadata) {
            (Self::Silence, _) => "The link is silent. Is the target running, and is tracing turned on?".into(),
            (Self::Text, _) => "Only text came. Is this the console's port rather than the trace's, or is tracing off?".into(),
            (Self::Undecided, _) => "Too few bytes have come to make a whole packet or event, or to show a fault.".into(),
            (Self::Framing(chain), _) => {
                let names: Vec<_> = chain.iter().map(ToString::to_string).collect();
                format!("The bytes are valid under another framing: {set_framing} {}", names.join(","))
            }
            (Self::ByteOrder, _) => "The magic number is in the other byte order than the metadata says: change its `byte_order`.".into(),
            (Self::SizesInBytes, _) => "The packets give their sizes in bytes, and CTF counts them in bits: multiply them by 8 in the firmware.".into(),
            (Self::NoMetadata, _) => format!("The device has sent no metadata packets: {give_metadata}."),
            (Self::Rejected(cause), Some(metadata)) => {
                let remedy = match cause {
                    Cause::ForeignUuid(_) => "Use the metadata or the ELF file that was built with this firmware.",
                    Cause::BadEvent { .. } => mend_metadata,
                    _ => "Check that the metadata is this firmware's, and that the link loses no bytes.",
                };
                format!("Packets are found, but {}. {remedy}", cause.describe(metadata))
            }
            _ => match baud_rate {
                Some(setting) => format!("The bytes look like noise, as at a wrong baud rate: check {setting}."),
                None => "The bytes look like noise. Check the baud rate or the clock of the link, and that the metadata is this firmware's.".into(),
            },
        }
    }
}

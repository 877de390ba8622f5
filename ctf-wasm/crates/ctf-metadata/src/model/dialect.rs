//! The texts that metadata can follow.

use std::fmt;
use std::str::FromStr;

/// The text that a trace's metadata follows. It displays as a title, and parses from its [name].
///
/// [name]: Dialect::name
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// TSDL from before CTF 1.8.
    Draft,
    /// CTF 1.8.
    Ctf1,
    /// CTF2-PROP-1.0, the first proposal for CTF 2.
    Proposal,
    /// CTF 2.
    #[default]
    Ctf2,
}

impl Dialect {
    /// Every dialect, from the oldest.
    pub const ALL: &[Self] = &[Self::Draft, Self::Ctf1, Self::Proposal, Self::Ctf2];

    /// What options call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Draft => "draft",
            Self::Ctf1 => "ctf1",
            Self::Proposal => "prop",
            Self::Ctf2 => "ctf2",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Draft => "pre-1.7 draft",
            Self::Ctf1 => "CTF 1.8",
            Self::Proposal => "CTF2-PROP-1.0",
            Self::Ctf2 => "CTF 2",
        })
    }
}

/// The error of a name that no [`Dialect`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the dialects are {}", Dialect::ALL.iter().map(|its| its.name()).collect::<Vec<_>>().join(", "))]
pub struct UnknownDialect;

impl FromStr for Dialect {
    type Err = UnknownDialect;

    fn from_str(name: &str) -> Result<Self, UnknownDialect> {
        Self::ALL.iter().copied().find(|dialect| dialect.name() == name).ok_or(UnknownDialect)
    }
}

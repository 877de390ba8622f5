//! Text that gets into a file of JSON or TOML on its way through a chat, an editor or a merge.

use std::fmt;

/// Something that is no part of the data. It displays as a cause, with what to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aside {
    /// A comment, which TOML has and JSON lacks.
    Comment,
    /// Markdown's code fence.
    Fence,
    /// The mark of a conflict in a merge.
    Conflict,
    /// A space as web pages have them.
    NoBreakSpace,
}

impl Aside {
    /// The one that `text` starts with.
    pub fn at(text: &[u8]) -> Option<Self> {
        let starts = |marks: &[&str]| marks.iter().any(|mark| text.starts_with(mark.as_bytes()));
        let kinds: [(&[&str], _); 4] = [
            (&["//", "/*", "#"], Self::Comment),
            (&["```", "~~~"], Self::Fence),
            (&["<<<<<<<"], Self::Conflict),
            (&["\u{a0}"], Self::NoBreakSpace),
        ];
        kinds.into_iter().find(|(marks, _)| starts(marks)).map(|(_, kind)| kind)
    }
}

impl fmt::Display for Aside {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Comment => "JSON allows no comments; remove this one",
            Self::Fence => "this is a Markdown code fence; keep only what is inside it",
            Self::Conflict => "a merge has left a conflict here; keep one side of it",
            Self::NoBreakSpace => "this is a no-break space; type a plain one",
        })
    }
}

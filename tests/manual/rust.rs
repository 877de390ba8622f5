#![doc = include_str!("../../docs/rust.md")]
#![allow(clippy::needless_doctest_main, reason = "the manual shows whole programs")]

#[cfg(doctest)]
#[doc = include_str!("../released/examples/rust.md")]
mod released {}

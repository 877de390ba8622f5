//! Cargo needs a target. Nothing here is built.

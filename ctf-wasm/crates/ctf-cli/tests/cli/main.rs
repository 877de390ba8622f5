//! The `ctf` program, as people and scripts run it.

mod archives;
mod causes;
mod check;
mod clocks;
mod commands;
mod convert;
mod diff;
mod folders;
mod follow;
mod limits;
mod names;
mod stats;
mod support;
mod system;
mod threads;

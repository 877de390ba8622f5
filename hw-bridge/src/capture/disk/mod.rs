//! The files of a trace directory, and how they reach the disk whole.

pub mod arrivals;
pub mod directory;
pub mod guard;
pub mod names;
pub mod recording;
pub mod seams;
pub mod stream_file;
pub mod syncer;

//! What metadata of each dialect means, and what is said of its mistakes.

mod dialects;
mod field_maps;
mod forgiven_metadata;
mod json_errors;
mod log_levels;
mod metadata_errors;
mod metadata_limits;
mod tsdl;
mod written_metadata;

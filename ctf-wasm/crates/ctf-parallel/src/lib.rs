//! Work on several threads whose outcome is that of one.
//!
//! Any release may change this crate.

mod background;
mod index_ahead;
mod ordered;
mod parcel;
mod scan_ahead;
mod stretches;
mod workers;

pub use background::Background;
pub use index_ahead::{IndexAhead, ScanOrder, scan_stretch};
pub use ordered::Ordered;
pub use parcel::Parcel;
pub use scan_ahead::{Digest, ScanAhead};
pub use stretches::Stretch;
pub use workers::Workers;

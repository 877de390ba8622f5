//! Seeded random traces, from an encoder that shares nothing with the decoder.

mod bits;
mod ctf2;
mod layout;
mod proposal;
mod stream;
mod tsdl;
mod values;

pub use layout::Layout;
pub use stream::Stream;

use ctf_read::Dialect;
use fastrand::Rng;

/// Runs `check` for `count` seeds, or for as many times that as `CTF_TEST_SCALE` says.
pub fn for_seeds(count: u64, check: impl Fn(&mut Rng) + std::panic::RefUnwindSafe) {
    let scale = std::env::var("CTF_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    for seed in 0..count * scale {
        let passed = std::panic::catch_unwind(|| check(&mut Rng::with_seed(seed))).is_ok();
        assert!(passed, "with the seed {seed}");
    }
}

impl Layout {
    pub fn metadata(&self) -> String {
        match self.dialect {
            Dialect::Ctf2 => ctf2::metadata(self),
            Dialect::Proposal => proposal::metadata(self),
            _ => tsdl::metadata(self),
        }
    }
}

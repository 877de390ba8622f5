//! AES in counter mode.

use super::PackingFault;
use crate::Key;
use aes::cipher::{KeyIvInit, StreamCipher};
use aes::{Aes128, Aes192, Aes256};
use ctr::Ctr128BE;
use std::borrow::Cow;

const BLOCK: usize = 16;

/// The first block of `stored` is the counter's first value.
pub(super) fn decrypt<'a>(
    scheme: u64,
    key: Option<&Key>,
    stored: &'a [u8],
) -> Result<Cow<'a, [u8]>, PackingFault> {
    fn apply<C: KeyIvInit + StreamCipher>(
        key: &[u8],
        counter: &[u8],
        content: &mut [u8],
    ) -> Option<()> {
        C::new_from_slices(key, counter).ok()?.try_apply_keystream(content).ok()
    }
    let Key(key) = match scheme {
        0 => return Ok(stored.into()),
        1 => key.ok_or(PackingFault::NoKey)?,
        _ => return Err(PackingFault::UnknownScheme("encryption", scheme)),
    };
    let Some((counter, content)) = stored.split_at_checked(BLOCK) else {
        return Ok(Cow::default());
    };
    let mut content = content.to_vec();
    let applied = match key.len() {
        16 => apply::<Ctr128BE<Aes128>>(key, counter, &mut content),
        24 => apply::<Ctr128BE<Aes192>>(key, counter, &mut content),
        _ => apply::<Ctr128BE<Aes256>>(key, counter, &mut content),
    };
    applied.map(|()| content.into()).ok_or(PackingFault::WrongKey)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::from_hex;

    /// The first block of example F.5.1 in NIST SP 800-38A.
    #[test]
    fn decrypts_the_standards_example() {
        let key = Key::parse(b"2b7e151628aed2a6abf7158809cf4f3c").unwrap();
        let stored = from_hex("f0f1f2f3f4f5f6f7f8f9fafbfcfdfeff 874d6191b620e3261bef6864990db6ce");
        let plain = decrypt(1, Some(&key), &stored.unwrap()).unwrap().to_vec();
        assert_eq!(Some(plain), from_hex("6bc1bee22e409f96e93d7e117393172a"));
    }
}

//! See [`ctf_fuzz::proposal`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::proposal(input);
});

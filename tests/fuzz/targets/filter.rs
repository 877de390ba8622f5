//! See [`ctf_fuzz::filter`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::filter(input);
});

//! See [`ctf_fuzz::conversion`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::conversion(input);
});

//! See [`ctf_fuzz::baseline`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::baseline(input);
});

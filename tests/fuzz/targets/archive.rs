//! See [`ctf_fuzz::archive`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::archive(input);
});

//! See [`ctf_fuzz::deframers`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::deframers(input);
});

//! See [`ctf_fuzz::rules`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::rules(input);
});

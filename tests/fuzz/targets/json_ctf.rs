//! See [`ctf_fuzz::json_ctf`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::json_ctf(input);
});

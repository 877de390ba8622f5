//! See [`ctf_fuzz::ctf2`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::ctf2(input);
});

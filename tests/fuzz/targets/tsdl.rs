//! See [`ctf_fuzz::tsdl`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::tsdl(input);
});

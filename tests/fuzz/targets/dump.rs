//! See [`ctf_fuzz::dump`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::dump(input);
});

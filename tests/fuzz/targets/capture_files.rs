//! See [`ctf_fuzz::capture_files`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::capture_files(input);
});

//! See [`ctf_fuzz::elf`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::elf(input);
});

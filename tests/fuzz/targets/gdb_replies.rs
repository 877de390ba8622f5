//! See [`ctf_fuzz::gdb_replies`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::gdb_replies(input);
});

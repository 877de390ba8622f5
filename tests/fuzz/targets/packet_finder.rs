//! See [`ctf_fuzz::packet_finder`].

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    ctf_fuzz::packet_finder(input);
});

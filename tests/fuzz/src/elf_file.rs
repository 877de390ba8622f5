//! The ELF file and the memory of a small firmware that has the recorder.

const UUID: [u32; 4] = [1, 1000, 2, 3];
const MAGIC: u32 = 0xc1fc_1fc1;
const METADATA: &str = r#"/* CTF 1.8 */
typealias integer { size = 8; } := u8;
typealias integer { size = 16; } := u16;
typealias integer { size = 32; } := u32;
typealias integer { size = 64; } := u64;
typealias integer { size = 32; signed = true; } := i32;
typealias integer { size = 64; signed = true; } := i64;
typealias integer { size = 32; base = 16; } := address;
typealias floating_point { exp_dig = 11; mant_dig = 53; align = 8; } := f64;
typealias enum : u8 { none = 0${interrupts} } := irq8;
trace { major = 1; minor = 8; byte_order = le; uuid = "${uuid}";
    packet.header := struct { u32 magic; u8 uuid[16]; }; };
env { tracer_name = "ctf_recorder"; };
clock { name = cycles; freq = ${frequency}; };
stream { event.header := struct { u32 id; };
    packet.context := struct { u16 content_size; u16 packet_size; u64 timestamp_begin;
        u64 timestamp_end; u32 packet_seq_num; u32 events_discarded; }; };
event { name = "tick"; id = 1; };
"#;

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// With these bytes as `.ctf_sites`. Wherever the format has an escape for files of very many
/// sections, it uses that.
pub fn firmware(sites: &[u8]) -> Vec<u8> {
    let names = b"\0ctf_recorder_identity\0_ZN3dma5resetEv\0uart\0.ctf_metadata\0.ctf_sites\0";
    let symbols =
        [[0; 4], [1, 68, 20, 0xffff_0011], [23, 0x101, 8, 0x3_0012], [39, 0x201, 8, 0x3_0012]];
    let vectors = [&[0x2000_0000][..], &[0x101; 15], &[0x201]].concat();
    // Each has its name, its type, its flags, its link and its bytes.
    let sections = [
        (0, 2, 0, 2, bytes_of(symbols.as_flattened())),
        (0, 3, 0, 0, names.into()),
        (0, 1, 6, 0, bytes_of(&[&vectors[..], &[MAGIC], &UUID].concat())),
        (0, 18, 0, 1, bytes_of(&[0, 3, 0, 0])),
        (44, 1, 0, 0, METADATA.into()),
        (58, 1, 0, 0, sites.into()),
    ];
    let count = sections.len() as u32 + 1;
    let mut file = b"\x7fELF\x01\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    file.extend(bytes_of(&[0x28_0002, 1, 0, 0, 52, 0, 52, 40 << 16, 0xffff << 16]));
    file.extend(bytes_of(&[0, 0, 0, 0, 0, count, 2, 0, 0, 0]));
    let mut offset = 52 + 40 * count;
    for (name, kind, flags, link, bytes) in &sections {
        let size = bytes.len() as u32;
        file.extend(bytes_of(&[*name, *kind, *flags, 0, offset, size, *link, 0, 1, 0]));
        offset += size;
    }
    file.extend(sections.into_iter().flat_map(|(.., bytes)| bytes));
    file
}

/// The packet with this number. `events` are under 8,000 bytes.
pub fn packet(number: u32, events: &[u8]) -> Vec<u8> {
    let bits = 8 * (48 + events.len() as u32);
    let context = [bits << 16 | bits, 10 * number, 0, 10 * number + 5, 0, number, 0];
    [bytes_of(&[MAGIC]), bytes_of(&UUID), bytes_of(&context), events.into()].concat()
}

/// The recorder's buffer, once it has wrapped.
pub fn buffer() -> Vec<u8> {
    let packets = [3, 4, 1, 2].map(|number| packet(number, &bytes_of(&[1, 1]))).concat();
    [b"CTFRECR\xc1".into(), bytes_of(&[16 + packets.len() as u32, 0]), packets].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_escapes_for_many_sections_are_followed() {
        let metadata = ctf_firmware::embedded_metadata(std::io::Cursor::new(super::firmware(b"")));
        let metadata = metadata.unwrap();
        assert!(metadata.contains("freq = 1000;") && metadata.contains(r#""uart" = 16"#));
    }
}

//! What a GDB server sends.

use ctf_gdb::{Target, Transport};
use std::io::{self, Cursor, Read, Write};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

/// A server that sends these bytes, whatever it is asked, and then hangs up.
struct Script(Cursor<Vec<u8>>);

impl Read for Script {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // So that packets come in pieces.
        let length = buffer.len().min(7);
        self.0.read(&mut buffer[..length])
    }
}

impl Write for Script {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_known = |start: &&[u8]| bytes.starts_with(start);
        let harmless = [&b"+"[..], b"-", b"\x03", b"$qSupported", b"$m", b"$c#"];
        assert!(harmless.iter().any(is_known), "{}", bytes.escape_ascii());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Transport for Script {
    fn wait_at_most(&self, _: Duration) -> io::Result<()> {
        Ok(())
    }
}

/// Each `#..` gets the right checksum, which a fuzzer would seldom hit.
fn with_checksums(input: &[u8]) -> Vec<u8> {
    let (mut bytes, mut sum) = (input.to_vec(), 0_u8);
    for (at, &byte) in input.iter().enumerate() {
        if input[at..].starts_with(b"#..") {
            bytes[at + 1..at + 3].copy_from_slice(format!("{sum:02x}").as_bytes());
        }
        sum = if byte == b'$' { 0 } else { sum.wrapping_add(byte) };
    }
    bytes
}

/// The input is all that a server sends during a snapshot.
pub fn gdb_replies(input: &[u8]) -> usize {
    let (script, interrupted) =
        (Script(Cursor::new(with_checksums(input))), AtomicBool::new(false));
    let Ok(mut target) = Target::over(script, &interrupted) else { return 0 };
    let mut total = 0;
    for range in [0x2000_0000..0x2000_0010, u64::MAX - 300..u64::MAX] {
        match target.read(range.clone()) {
            Ok(Ok(bytes)) => {
                assert_eq!(bytes.len() as u64, range.end - range.start);
                total += bytes.len();
            }
            Ok(Err(unreadable)) => {
                assert!(range.contains(&unreadable.address));
                assert!(!unreadable.reply.contains(char::is_control), "{:?}", unreadable.reply);
            }
            Err(_) => break,
        }
        target.halt().ok();
    }
    target.resume().ok();
    total
}

//! A link that changes the bytes that it carries.

use super::Bench;

#[test]
fn a_mangled_capture_names_the_cause_first_and_fails() {
    let bench = Bench::new();
    let raw = bench.read("raw");
    let eaten: Vec<_> = raw.iter().copied().filter(|byte| ![0x11, 0x13].contains(byte)).collect();
    let with_return = |&byte: &u8| if byte == b'\n' { vec![b'\r', byte] } else { vec![byte] };
    for (tape, cause) in [(eaten, "XON/XOFF"), (raw.iter().flat_map(with_return).collect(), "0x0D")]
    {
        bench.write("tape", tape);
        let (status, said) = bench.replay("--force");
        let first = said.lines().find(|line| line.starts_with("warning")).unwrap();
        let error = said.lines().find(|line| line.starts_with("error")).unwrap();
        assert!(status == 1 && first.contains(cause) && error.contains(cause), "{said}");
    }
}

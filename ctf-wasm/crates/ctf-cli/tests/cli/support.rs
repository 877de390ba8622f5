//! A small trace, and running the program.

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../fixtures");

pub const METADATA: &str = r#"/* CTF 1.8 */
typealias integer { size = 8; } := u8;
trace { major = 1; minor = 8; byte_order = le; };
clock { name = c; freq = 2; offset_s = 86400; };
stream { event.header := struct { u8 id; integer { size = 8; map = clock.c.value; } timestamp; }; };
event { id = 1; name = tx; fields := struct { integer { size = 8; base = hex; } to; string text; }; };
"#;
pub const STREAM: &[u8] = b"\x01\x01\xabhi\0\x01\x04\x02\x1b[2J\0";

pub struct Outcome {
    pub status: i32,
    pub out: String,
    pub err: String,
}

pub fn command(folder: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ctf"));
    command.current_dir(folder).args(arguments.split(' ')).env("TZ", "EST5");
    command
}

pub fn ctf(folder: impl AsRef<Path>, arguments: &str) -> Outcome {
    let output = command(folder, arguments).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Outcome { status: output.status.code().unwrap(), out, err }
}

/// A folder that holds the trace `t`.
pub fn trace(metadata: &str, stream: &[u8]) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::create_dir(folder.path().join("t")).unwrap();
    fs::write(folder.path().join("t/metadata"), metadata).unwrap();
    fs::write(folder.path().join("t/stream"), stream).unwrap();
    folder
}

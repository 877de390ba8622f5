//! Writes the first inputs of each target into the folder of its name, under the one given.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let corpus = PathBuf::from(env::args_os().nth(1).ok_or(io::ErrorKind::InvalidInput)?);
    for target in ctf_fuzz::targets() {
        let folder = corpus.join(target.name);
        fs::create_dir_all(&folder)?;
        for (number, input) in target.seeds.iter().enumerate() {
            fs::write(folder.join(format!("fixture-{number}")), input)?;
        }
    }
    Ok(())
}

//! Making archives in memory.

use flate2::Compression;
use flate2::write::{DeflateEncoder, GzEncoder};
use rawzip::{CompressionMethod, ZipArchiveWriter};
use std::io::Write;
use tar::{Builder, EntryType, Header};

pub type Compress = fn(&[u8]) -> Vec<u8>;

pub const CODECS: [(&str, Compress); 4] =
    [("gzip", gzip), ("bzip2", bzip2), ("xz", xz), ("zstd", zstd)];

fn fed<Encoder: Write>(mut encoder: Encoder, bytes: &[u8]) -> Encoder {
    encoder.write_all(bytes).unwrap();
    encoder
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    fed(GzEncoder::new(Vec::new(), Compression::fast()), bytes).finish().unwrap()
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    fed(encoder, bytes).finish().unwrap()
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    let encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0));
    fed(encoder.unwrap(), bytes).finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

/// Bytes that compress a little.
pub fn noise(length: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(length as u64);
    (0..length).map(|_| random.u8(..16)).collect()
}

/// A header with the name as it is given, and the padded contents.
pub fn tar_entry(kind: EntryType, name: &str, target: &str, bytes: &[u8]) -> Vec<u8> {
    let mut header = Header::new_ustar();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.as_old_mut().linkname[..target.len()].copy_from_slice(target.as_bytes());
    header.set_entry_type(kind);
    header.set_size(bytes.len() as u64);
    header.set_cksum();
    let mut entry = [header.as_bytes(), bytes].concat();
    entry.resize(entry.len().next_multiple_of(512), 0);
    entry
}

pub fn tar_file(name: &str, bytes: &[u8]) -> Vec<u8> {
    tar_entry(EntryType::Regular, name, "", bytes)
}

pub fn tar_of(entries: &[Vec<u8>]) -> Vec<u8> {
    [entries.concat(), vec![0; 1024]].concat()
}

/// In GNU's format, which has long names.
pub fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut builder = Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap()
}

/// Its sizes follow each member, as when it is written to a pipe.
pub fn zip(method: CompressionMethod, files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in files {
        let (mut entry, config) =
            archive.new_file(*name).compression_method(method).start().unwrap();
        let (_, descriptor) = fed(config.wrap(std::io::sink()), bytes).finish().unwrap();
        let packed = match method {
            CompressionMethod::DEFLATE => {
                fed(DeflateEncoder::new(Vec::new(), Compression::fast()), bytes).finish().unwrap()
            }
            CompressionMethod::BZIP2 => bzip2(bytes),
            CompressionMethod::XZ => xz(bytes),
            CompressionMethod::ZSTD => zstd(bytes),
            _ => bytes.to_vec(),
        };
        entry.write_all(&packed).unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

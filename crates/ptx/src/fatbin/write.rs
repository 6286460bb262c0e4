use super::{Compression, ENTRY_HEADER_SIZE, Entry, HEADER_SIZE, Kind, MAGIC, flag};
use std::borrow::Cow;
use structured_zstd::encoding::{CompressionLevel, compress_to_vec};
use target::ArchSuffix;

/// The lowest level at which PTX comes out smaller than from the toolkit's fatbinary.
pub const ZSTD_LEVEL: i32 = 7;

pub fn write(entries: &[Entry], zstd_level: i32) -> Vec<u8> {
    let mut out = vec![0; HEADER_SIZE];
    for entry in entries {
        write_entry(entry, zstd_level, &mut out);
    }
    let size = (out.len() - HEADER_SIZE) as u64;
    put(&mut out, 0, MAGIC.to_le_bytes());
    put(&mut out, 4, 1u16.to_le_bytes());
    put(&mut out, 6, (HEADER_SIZE as u16).to_le_bytes());
    put(&mut out, 8, size.to_le_bytes());
    out
}

fn write_entry(entry: &Entry, zstd_level: i32, out: &mut Vec<u8>) {
    let plain = match entry.kind {
        Kind::Ptx => Cow::Owned([&entry.data[..], b"\0"].concat()),
        Kind::Cubin => Cow::Borrowed(&entry.data[..]),
    };
    let mut header = header(entry);
    let packed = compress(&plain, entry.compression, zstd_level);
    if let Some(packed) = &packed {
        put(&mut header, 16, (packed.len() as u32).to_le_bytes());
        put(&mut header, 56, (plain.len() as u64).to_le_bytes());
    }
    let payload = packed.as_deref().unwrap_or(&plain);
    put(&mut header, 8, (payload.len().next_multiple_of(8) as u64).to_le_bytes());
    out.extend(header);
    out.extend(payload);
    pad(out);
}

fn header(entry: &Entry) -> Vec<u8> {
    let mut header = vec![0; ENTRY_HEADER_SIZE];
    put(&mut header, 0, (entry.kind as u16).to_le_bytes());
    put(&mut header, 2, 0x0101u16.to_le_bytes());
    put(&mut header, 24, entry.version.1.to_le_bytes());
    put(&mut header, 26, entry.version.0.to_le_bytes());
    put(&mut header, 28, entry.arch.sm.to_le_bytes());
    put(&mut header, 40, flags(entry).to_le_bytes());
    if !entry.source_name.is_empty() {
        put(&mut header, 32, (ENTRY_HEADER_SIZE as u32).to_le_bytes());
        put(&mut header, 36, (entry.source_name.len() as u32).to_le_bytes());
        append_text(&mut header, &entry.source_name);
    }
    if entry.kind == Kind::Ptx || !entry.options.is_empty() {
        let record = header.len() as u32;
        put(&mut header, 20, record.to_le_bytes());
        header.extend((record + 8).to_le_bytes());
        header.extend((entry.options.len() as u32).to_le_bytes());
        // Text ends with a zero, and a compatibility record follows one.
        match entry.kind {
            Kind::Ptx => append_text(&mut header, &entry.options),
            Kind::Cubin => header.extend([0].iter().chain(&entry.options)),
        }
        pad(&mut header);
    }
    let size = header.len() as u32;
    put(&mut header, 4, size.to_le_bytes());
    header
}

fn flags(entry: &Entry) -> u64 {
    let suffix = match entry.arch.suffix {
        ArchSuffix::None => 0,
        ArchSuffix::Family => flag::FAMILY,
        ArchSuffix::Specific => flag::SPECIFIC,
    };
    let compression = match entry.compression {
        Compression::None => 0,
        Compression::Lz4 => flag::LZ4,
        Compression::Zstd => flag::ZSTD,
    };
    let record = if entry.kind == Kind::Cubin && !entry.options.is_empty() { flag::COMPATIBILITY_RECORD } else { 0 };
    flag::ALWAYS | suffix | compression | record | if entry.debug { flag::DEBUG } else { 0 }
}

fn compress(data: &[u8], compression: Compression, zstd_level: i32) -> Option<Vec<u8>> {
    match compression {
        Compression::None => None,
        Compression::Lz4 => Some(lz4_flex::block::compress(data)),
        Compression::Zstd => Some(compress_to_vec(data, CompressionLevel::Level(zstd_level))),
    }
}

fn put<const N: usize>(out: &mut [u8], at: usize, bytes: [u8; N]) {
    out[at..at + N].copy_from_slice(&bytes);
}

fn append_text(out: &mut Vec<u8>, text: &[u8]) {
    out.extend(text);
    out.push(0);
    pad(out);
}

fn pad(out: &mut Vec<u8>) {
    out.resize(out.len().next_multiple_of(8), 0);
}

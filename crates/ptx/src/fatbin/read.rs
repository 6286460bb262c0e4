use super::{Compression, ENTRY_HEADER_SIZE, Entry, HEADER_SIZE, Kind, MAGIC, flag};
use std::fmt;
use std::io::Read;
use structured_zstd::decoding::StreamingDecoder;
use target::{Arch, ArchSuffix};

/// LZ4 cannot expand its input further, so a larger claim is damage and is refused before any memory is taken.
const MAX_LZ4_RATIO: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    NotAFatbin,
    Truncated,
    BadCompressedData,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Error::NotAFatbin => "not a fatbin container",
            Error::Truncated => "the fatbin container is cut short",
            Error::BadCompressedData => "the fatbin container's compressed data is damaged",
        })
    }
}

impl std::error::Error for Error {}

/// The size of the whole container that starts with these bytes.
pub fn size(header: &[u8]) -> Result<usize, Error> {
    if number(header, 0, 4)? != MAGIC as usize || number(header, 6, 2)? != HEADER_SIZE {
        return Err(Error::NotAFatbin);
    }
    number(header, 8, 8)?.checked_add(HEADER_SIZE).ok_or(Error::Truncated)
}

/// Reads the container at the start of `bytes`. Entries of other kinds, such as NVVM IR, are left out.
pub fn read(bytes: &[u8]) -> Result<Vec<Entry>, Error> {
    read_only(bytes, |_, _| true)
}

/// Unpacks only the entries that are wanted, by their kind and the number of their architecture.
pub fn read_only(bytes: &[u8], is_wanted: impl Fn(Kind, u32) -> bool) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for (header, payload) in parts(bytes)? {
        let (code, sm) = (number(header, 0, 2)?, number(header, 28, 4)? as u32);
        let kind = [Kind::Ptx, Kind::Cubin].into_iter().find(|&kind| kind as usize == code && is_wanted(kind, sm));
        entries.extend(kind.map(|kind| entry(kind, header, payload)).transpose()?);
    }
    Ok(entries)
}

/// The architectures for which the container holds nvcc's LTO-IR.
pub fn lto_archs(bytes: &[u8]) -> Vec<Arch> {
    let headers = parts(bytes).unwrap_or_default().into_iter().map(|(header, _)| header);
    headers.filter(|header| number(header, 0, 2) == Ok(8)).filter_map(|header| arch(header).ok()).collect()
}

/// An entry's header and payload.
type Part<'a> = (&'a [u8], &'a [u8]);

fn parts(bytes: &[u8]) -> Result<Vec<Part<'_>>, Error> {
    let mut rest = &slice(bytes, 0, size(bytes)?)?[HEADER_SIZE..];
    let mut parts = Vec::new();
    while !rest.is_empty() {
        let header = slice(rest, 0, number(rest, 4, 4)?.max(ENTRY_HEADER_SIZE))?;
        let payload = slice(rest, header.len(), number(header, 8, 8)?)?;
        parts.push((header, payload));
        rest = &rest[header.len() + payload.len()..];
    }
    Ok(parts)
}

fn arch(header: &[u8]) -> Result<Arch, Error> {
    let flags = number(header, 40, 8)? as u64;
    let suffix = match (flags & flag::SPECIFIC != 0, flags & flag::FAMILY != 0) {
        (true, _) => ArchSuffix::Specific,
        (false, true) => ArchSuffix::Family,
        (false, false) => ArchSuffix::None,
    };
    Ok(Arch { sm: number(header, 28, 4)? as u32, suffix })
}

fn entry(kind: Kind, header: &[u8], payload: &[u8]) -> Result<Entry, Error> {
    let flags = number(header, 40, 8)? as u64;
    let has = |flag| flags & flag != 0;
    let compression = match (has(flag::ZSTD), has(flag::LZ4)) {
        (true, _) => Compression::Zstd,
        (false, true) => Compression::Lz4,
        (false, false) => Compression::None,
    };
    let mut data = expand(header, payload, compression)?;
    if kind == Kind::Ptx {
        data.truncate(data.iter().position(|&byte| byte == 0).unwrap_or(data.len()));
    }
    let options = match number(header, 20, 4)? {
        0 => &[],
        record if kind == Kind::Cubin => slice(header, number(header, record, 4)? + 1, number(header, record + 4, 4)?)?,
        record => counted_text(header, record)?,
    };
    Ok(Entry {
        kind,
        arch: arch(header)?,
        version: (number(header, 26, 2)? as u16, number(header, 24, 2)? as u16),
        data,
        compression,
        debug: has(flag::DEBUG),
        source_name: counted_text(header, 32)?.to_vec(),
        options: options.to_vec(),
    })
}

fn expand(header: &[u8], payload: &[u8], compression: Compression) -> Result<Vec<u8>, Error> {
    let packed = slice(payload, 0, number(header, 16, 4)?)?;
    let size = number(header, 56, 8)?;
    let data = match compression {
        Compression::None => return Ok(payload.to_vec()),
        Compression::Lz4 if size / MAX_LZ4_RATIO > packed.len() => None,
        Compression::Lz4 => lz4_flex::block::decompress(packed, size).ok(),
        Compression::Zstd => {
            let mut data = Vec::new();
            StreamingDecoder::new(packed).take(size as u64).read_to_end(&mut data).ok().map(|_| data)
        }
    };
    data.filter(|data| data.len() == size).ok_or(Error::BadCompressedData)
}

/// Follows the offset and length that stand at `at`.
fn counted_text(header: &[u8], at: usize) -> Result<&[u8], Error> {
    slice(header, number(header, at, 4)?, number(header, at + 4, 4)?)
}

fn slice(bytes: &[u8], at: usize, length: usize) -> Result<&[u8], Error> {
    bytes.get(at..).and_then(|rest| rest.get(..length)).ok_or(Error::Truncated)
}

fn number(bytes: &[u8], at: usize, width: usize) -> Result<usize, Error> {
    Ok(slice(bytes, at, width)?.iter().rev().fold(0, |value, &byte| value << 8 | usize::from(byte)))
}

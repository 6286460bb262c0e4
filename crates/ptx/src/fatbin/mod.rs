//! The container in which the CUDA runtime finds a program's PTX and cubins.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::{Error, lto_archs, read, read_only, size};
pub use write::{ZSTD_LEVEL, write};

use target::Arch;

/// The bytes that [`size`] needs.
pub const HEADER_SIZE: usize = 16;

pub const MAGIC: u32 = 0xba55_ed50;
const ENTRY_HEADER_SIZE: usize = 64;

mod flag {
    pub const ALWAYS: u64 = 0x11;
    pub const DEBUG: u64 = 0x2;
    pub const LZ4: u64 = 0x2000;
    pub const ZSTD: u64 = 0x8000;
    pub const SPECIFIC: u64 = 0x10_0000;
    pub const FAMILY: u64 = 0x20_0000;
    pub const COMPATIBILITY_RECORD: u64 = 0x100_0000;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ptx = 1,
    Cubin = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    None,
    Lz4,
    /// Read by CUDA 12.6 and later.
    Zstd,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub kind: Kind,
    pub arch: Arch,
    /// The PTX ISA's or the cubin format's version, as (major, minor).
    pub version: (u16, u16),
    /// Never compressed, and PTX has no terminating NUL.
    pub data: Vec<u8>,
    /// How the container stores `data`.
    pub compression: Compression,
    pub debug: bool,
    /// Empty unless the code has line tables.
    pub source_name: Vec<u8>,
    /// For PTX, the ptxas options that the driver's JIT compiler uses. For a cubin, its compatibility record.
    pub options: Vec<u8>,
}

impl Entry {
    pub fn new(kind: Kind, arch: Arch, version: (u16, u16), data: Vec<u8>) -> Self {
        let (source_name, options) = Default::default();
        Entry { kind, arch, version, data, compression: Compression::None, debug: false, source_name, options }
    }
}

use super::*;
use target::ArchSuffix;

fn write(entries: &[Entry]) -> Vec<u8> {
    super::write(entries, ZSTD_LEVEL)
}

fn sample(compression: Compression) -> Vec<Entry> {
    let specific = Arch { sm: 100, suffix: ArchSuffix::Specific };
    let ptx = Entry::new(Kind::Ptx, specific, (9, 0), b".version 9.0\n".repeat(40));
    let cubin = Entry::new(Kind::Cubin, Arch::plain(90), (1, 8), b"\x7fELF\0\0\0\0".repeat(30));
    vec![
        Entry { compression, options: b"--compile-only".to_vec(), ..ptx },
        Entry {
            compression,
            source_name: b"k.cu".to_vec(),
            debug: true,
            options: b"\x03\x0e\x40\x04".to_vec(),
            ..cubin
        },
    ]
}

#[test]
fn entries_survive_each_compression() {
    for compression in [Compression::None, Compression::Lz4, Compression::Zstd] {
        let bytes = write(&sample(compression));
        assert_eq!(size(&bytes[..HEADER_SIZE]), Ok(bytes.len()));
        assert_eq!(read(&bytes), Ok(sample(compression)));
    }
}

/// The expected bytes are those of the toolkit's `fatbinary` 13.0 for a cubin of this size.
#[test]
fn header_matches_the_toolkits() {
    let cubin = Entry::new(Kind::Cubin, Arch::plain(90), (1, 8), vec![1; 0x1230]);
    let bytes = write(&[Entry { source_name: b"k.cu".to_vec(), ..cubin }]);
    let words: Vec<u32> = bytes[16..88].as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    assert_eq!(words, [0x0101_0002, 72, 0x1230, 0, 0, 0, 0x1_0008, 90, 64, 4, 0x11, 0, 0, 0, 0, 0, 0x7563_2e6b, 0]);
}

#[test]
fn damage_is_an_error_or_harmless() {
    for compression in [Compression::None, Compression::Lz4, Compression::Zstd] {
        let bytes = write(&sample(compression));
        for at in 0..bytes.len() {
            assert!(read(&bytes[..at]).is_err());
            for flip in [0x01, 0x80, 0xff] {
                let mut damaged = bytes.clone();
                damaged[at] ^= flip;
                assert!(read(&damaged).map_or(true, |entries| entries.len() <= 2));
            }
        }
    }
}

//! A cache in front of the shared table of names, so that most words need neither its lock nor a look at its texts.

use base::{Name, Names};
use std::ops::Range;

const KEY_BYTES: usize = 32;
const SLOT_BITS: u32 = 12;

/// From `KEY_BYTES - n` on, a mask that keeps the first `n` bytes.
const MASKS: [[u8; KEY_BYTES]; 2] = [[0xff; KEY_BYTES], [0; KEY_BYTES]];

/// A spelling padded with zeros, with its length in the last byte.
type Key = [u64; KEY_BYTES / 8];

pub(super) struct Interner<'a> {
    pub names: &'a Names,
    /// The last spelling that hashed to each slot.
    recent: Vec<(Key, Name)>,
}

impl<'a> Interner<'a> {
    pub fn new(names: &'a Names) -> Self {
        Interner { names, recent: vec![(Key::default(), names.intern("")); 1 << SLOT_BITS] }
    }

    pub fn intern(&mut self, text: &str) -> Name {
        self.intern_part(text, 0..text.len())
    }

    /// Faster than `intern` where more text follows, since a key is then read without a branch on its length.
    #[inline]
    pub fn intern_part(&mut self, text: &str, part: Range<usize>) -> Name {
        if part.len() >= KEY_BYTES {
            return self.names.intern(&text[part]);
        }
        let rest = &text.as_bytes()[part.start..];
        let window = rest.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; KEY_BYTES];
            padded[..rest.len()].copy_from_slice(rest);
            padded
        });
        let (words, masks) = (window.as_chunks().0, MASKS.as_flattened()[KEY_BYTES - part.len()..].as_chunks().0);
        let mut key: Key = std::array::from_fn(|at| u64::from_le_bytes(words[at]) & u64::from_le_bytes(masks[at]));
        key[3] |= (part.len() as u64) << 56;
        let mix = |hash: u64, word: &u64| (hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.recent[(key.iter().fold(0, mix) >> (64 - SLOT_BITS)) as usize];
        // Comparing the arrays would reload the words just stored as vectors, which stalls.
        if slot.0.iter().zip(key).fold(0, |differences, (known, word)| differences | (known ^ word)) != 0 {
            *slot = (key, self.names.intern(&text[part]));
        }
        slot.1
    }
}

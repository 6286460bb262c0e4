//! What warpcc keeps between runs: versioned records, cache entries and stable digests.

mod cache;
pub mod record;
mod shelf;

pub use cache::{Entry, Watch, version_of};
pub use shelf::{Shelf, Usage};
pub use xxhash_rust::xxh3::Xxh3 as Hasher;

/// Sixteen hexadecimal digits that are the same on every machine and in every release, so they may go into symbols.
pub fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Hasher::new();
    for part in parts {
        hasher.update(&(part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part.as_ref());
    }
    format!("{:016x}", hasher.digest())
}

/// A digest for this build of warpcc alone. Paths that compare equal have one digest, however they are spelled.
pub fn key(parts: impl std::hash::Hash) -> u128 {
    let mut hasher = Hasher::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_xxh3_of_the_counted_parts() {
        // The value that xxHash publishes for no input.
        assert_eq!(digest([""; 0]), "2d06800538d394c2");
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }
}

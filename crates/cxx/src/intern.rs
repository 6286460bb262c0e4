//! A table that gives equal values the same index.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

pub(crate) struct Interner<T> {
    values: Vec<T>,
    table: HashTable<u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Interner { values: Vec::new(), table: HashTable::new() }
    }
}

impl<T: Copy + Hash> Interner<T> {
    /// `key` hashes like the value that `make` gives. Also tells whether the value is new.
    pub fn intern<K: Hash + ?Sized>(
        &mut self,
        key: &K,
        matches: impl Fn(&T) -> bool,
        make: impl FnOnce() -> T,
    ) -> (usize, bool) {
        let hash = FxBuildHasher.hash_one(key);
        if let Some(&index) = self.table.find(hash, |&index| matches(&self.values[index as usize])) {
            return (index as usize, false);
        }
        let index = self.values.len();
        self.values.push(make());
        self.table.insert_unique(hash, index as u32, |&index| FxBuildHasher.hash_one(self.values[index as usize]));
        (index, true)
    }

    #[inline]
    pub fn get(&self, index: usize) -> T {
        self.values[index]
    }
}

//! Interned spellings.

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

crate::define_id! {
    /// The spelling of a token. Those in [`crate::sym`] have fixed values.
    pub struct Name;
}

pub struct Names {
    texts: boxcar::Vec<Box<str>>,
    table: Mutex<HashTable<Name>>,
}

impl Default for Names {
    fn default() -> Self {
        let names = Names { texts: boxcar::Vec::new(), table: Mutex::new(HashTable::with_capacity(1 << 14)) };
        for text in crate::sym::SPELLINGS {
            names.intern(text);
        }
        for text in crate::sym::SPELLINGS {
            names.texts.push((*text).into());
        }
        names
    }
}

impl Names {
    /// Names with smaller indices are the same in every session.
    pub const FIXED: usize = 2 * crate::sym::SPELLINGS.len();

    pub fn intern(&self, text: &str) -> Name {
        self.interner()(text)
    }

    /// Other threads wait while it lives, which for many names costs less than taking turns.
    pub fn interner(&self) -> impl FnMut(&str) -> Name {
        let mut table = self.table.lock().unwrap_or_else(PoisonError::into_inner);
        move |text| {
            let hash = |text: &str| FxBuildHasher.hash_one(text);
            let entry = table.entry(hash(text), |&name| self.text(name) == text, |&name| hash(self.text(name)));
            *entry.or_insert_with(|| Name::new(self.texts.push(text.into()))).get()
        }
    }

    /// A second name with the spelling of `keyword`, for dialects in which that word is an ordinary identifier.
    pub fn unreserved(keyword: Name) -> Name {
        Name::new(crate::sym::SPELLINGS.len() + keyword.index())
    }

    /// Each name has a smaller index.
    pub fn count(&self) -> usize {
        self.texts.count()
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.index()]
    }
}

/// A symbol as PTX can spell it. The host's registration and the device code have to agree on this.
pub fn ascii_symbol(symbol: &str) -> String {
    let spell = |character: char| match character.is_ascii() {
        true => character.to_string(),
        false => format!("$u{:x}$", u32::from(character)),
    };
    symbol.chars().map(spell).collect()
}

//! Remembers what an object-like macro comes to in plain text. Headers use a few such macros, like `__device__`, tens
//! of thousands of times.

use super::lex::{Kind, PpToken, SPACE_BEFORE};
use super::{Fallible, Preprocessor};
use base::{HashMap, Name, sym};

#[derive(Default)]
pub(super) struct Recall {
    /// By the macro's index. `None` if its expansion depends on where it stands.
    known: HashMap<usize, Option<Box<[PpToken]>>>,
    /// The names, by index, that some remembered expansion has looked up.
    watched: Vec<bool>,
    pub is_recording: bool,
    /// Whether the expansion being recorded has looked at the file or at a builtin macro.
    pub is_tainted: bool,
}

impl Recall {
    #[inline]
    pub fn note_lookup(&mut self, name: Name) {
        if self.is_recording {
            self.watched.resize(self.watched.len().max(name.index() + 1), false);
            self.watched[name.index()] = true;
        }
    }

    /// To be called when what `name` stands for changes.
    pub fn note_change(&mut self, name: Name) {
        if self.watched.get(name.index()) == Some(&true) {
            self.forget();
        }
    }

    pub fn forget(&mut self) {
        self.known.clear();
        self.watched.fill(false);
    }
}

impl Preprocessor<'_> {
    /// Takes `name`, the file's next token, if the output for the macro with this index is known.
    #[inline]
    pub(super) fn replay(&mut self, index: usize, name: PpToken) -> Fallible<bool> {
        let Some(Some(tokens)) = self.macros.recall.known.get(&index) else { return Ok(false) };
        let mut space = name.flags & SPACE_BEFORE;
        for &token in tokens {
            self.output.push_checked(PpToken {
                loc: name.loc,
                flags: token.flags | std::mem::take(&mut space),
                ..token
            })?;
        }
        self.frame.at += 1;
        Ok(true)
    }

    /// Expands the macro that the file's next token names, if it is object-like and has not been tried yet.
    pub(super) fn record(&mut self, index: usize) -> Fallible<bool> {
        if !self.macros.all[index].is_object_like() || self.macros.recall.known.contains_key(&index) {
            return Ok(false);
        }
        let name = self.next_raw()?;
        self.macros.recall.known.insert(index, None);
        (self.macros.recall.is_recording, self.macros.recall.is_tainted) = (true, false);
        self.replace(index, name)?;
        let (mut tokens, mut space) = (Vec::new(), name.flags & SPACE_BEFORE);
        while !self.macros.recall.is_tainted
            && let Some(token) = self.next_of_expansion()?
        {
            self.macros.recall.is_tainted |= token.is(sym::HASH) || token.kind == Kind::Pragma;
            tokens.push(token);
            self.emit(PpToken { flags: token.flags | std::mem::take(&mut space), ..token })?;
        }
        let recall = &mut self.macros.recall;
        recall.is_recording = false;
        if !recall.is_tainted {
            recall.known.insert(index, Some(tokens.into()));
        }
        Ok(true)
    }
}

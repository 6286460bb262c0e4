//! Preprocessed tokens.

use base::{Loc, Name};

/// The index of a token in its translation unit. Lookup compares these.
pub type Pos = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Identifier,
    Keyword,
    Punctuator,
    /// A preprocessing number, with any suffix.
    Number,
    /// With its prefix, quotes and any suffix.
    Character,
    /// With its prefix, quotes and any suffix.
    String,
    /// A character that starts no token.
    Stray,
    End,
}

/// Keywords and punctuators have their canonical spelling: `and` is `&&`, `__inline__` is `inline`. A word that the
/// dialect does not reserve is an identifier whose `text` differs from the keyword's. A launch's brackets are `<<` `<`
/// and `>>` `>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub text: Name,
    pub loc: Loc,
    pub kind: TokenKind,
    pub space_before: bool,
    pub provenance: Provenance,
    pub shown: Shown,
}

/// Where a token is spelled. One from a macro's definition has the place of the macro's use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provenance {
    /// At its place, which may be among a macro's arguments.
    Written,
    UsersMacro,
    SystemMacro,
}

/// What the host compiler gets for a token. Microsoft's keywords become the tokens of GNU's dialect, and are written back as they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shown {
    Plainly,
    Not,
    /// `__attribute__`, `try` and `catch` as `__declspec`, `__try` and `__except`.
    AsMicrosofts,
    AsFinally,
}

/// A `#pragma` or `_Pragma` that the preprocessor does not consume itself.
#[derive(Clone, Debug)]
pub struct Pragma {
    /// The token that follows it.
    pub before: Pos,
    pub loc: Loc,
    /// Its own tokens, as a range of [`Tokens::tokens`] after the `End` token, where they can be parsed. Another `End`
    /// follows them. Macros are expanded in `unroll` and `pack`.
    pub words: std::ops::Range<Pos>,
}

/// A preprocessed translation unit whose brackets are balanced.
#[derive(Clone, Debug, Default)]
pub struct Tokens {
    pub tokens: Vec<Token>,
    /// The position of the `End` token that ends the translation unit.
    pub end: Pos,
    /// For each of `()[]{}`, the position of the other half of the pair.
    pub partners: Vec<Pos>,
    /// In order of position.
    pub pragmas: Vec<Pragma>,
    /// Where files of the user's begin to count as system headers, by a pragma of theirs or of a file that includes them.
    pub system_parts: base::HashMap<base::FileId, u32>,
}

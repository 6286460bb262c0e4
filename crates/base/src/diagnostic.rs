//! Messages for the user, as data. The driver draws them.

use crate::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

/// What is the matter. Code asks this; only people read a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The input breaks a rule of C++, of CUDA or of the command line.
    IllFormed,
    /// A `static_assert` is false.
    FailedAssertion,
    /// Code of one side uses what only the other side has.
    WrongSide,
    /// A file to include is not there.
    MissingFile,
    /// The input may be right, but warpcc cannot compile it.
    Unsupported,
    /// The input passes one of warpcc's limits.
    Limit,
    /// The input is accepted, but may not do what was meant.
    Questionable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub loc: Option<Loc>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub kind: Kind,
    pub loc: Option<Loc>,
    pub message: String,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    pub fn error(loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        let (loc, message) = (loc.into(), message.into());
        Diagnostic { severity: Severity::Error, kind: Kind::IllFormed, loc, message, notes: Vec::new() }
    }

    pub fn warning(loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, kind: Kind::Questionable, ..Self::error(loc, message) }
    }

    #[must_use]
    pub fn with_kind(self, kind: Kind) -> Self {
        Diagnostic { kind, ..self }
    }

    #[must_use]
    pub fn with_note(mut self, loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        self.notes.push(Note { loc: loc.into(), message: message.into() });
        self
    }
}

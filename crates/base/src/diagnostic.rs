//! Messages for the user, as data. The driver draws them.

use crate::{Loc, Name, Warning};
use std::ops::Range;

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
    Questionable(Warning),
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
    /// The bytes around `loc` that it is about.
    pub range: Option<Range<u32>>,
    pub message: String,
    pub notes: Vec<Note>,
    /// The symbol of the kernel for which host code has asked, if it has arisen in compiling one.
    pub kernel: Option<Name>,
}

impl Diagnostic {
    pub fn error(loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        let (loc, message) = (loc.into(), message.into());
        Diagnostic {
            severity: Severity::Error,
            kind: Kind::IllFormed,
            loc,
            range: None,
            message,
            notes: Vec::new(),
            kernel: None,
        }
    }

    /// A [`crate::warning::Policy`] has yet to say whether it is shown, and how.
    pub fn warning(warning: Warning, loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, kind: Kind::Questionable(warning), ..Self::error(loc, message) }
    }

    /// The message, and for a warning the name and the number that steer it.
    pub fn headline(&self) -> String {
        let Kind::Questionable(warning) = self.kind else { return self.message.clone() };
        let number = warning.number().map(|number| format!(", #{number}")).unwrap_or_default();
        format!("{} [-W{}{number}]", self.message, warning.family().name())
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

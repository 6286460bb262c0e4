//! Messages for the user, as data. The driver draws them.

use crate::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    pub loc: Option<Loc>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub loc: Option<Loc>,
    pub message: String,
    pub notes: Vec<Note>,
}

impl Diagnostic {
    pub fn error(loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Error, loc: loc.into(), message: message.into(), notes: Vec::new() }
    }

    pub fn warning(loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Self::error(loc, message) }
    }

    #[must_use]
    pub fn with_note(mut self, loc: impl Into<Option<Loc>>, message: impl Into<String>) -> Self {
        self.notes.push(Note { loc: loc.into(), message: message.into() });
        self
    }
}

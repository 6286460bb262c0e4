//! The two spellings of a host compiler's flags.
//!
//! warpcc writes its own flags as for g++, and clang-cl takes each of those behind `/clang:`. The user's flags for clang-cl
//! are in cl's spelling, where `-MD` and `-Wall` mean other things, so they travel behind a mark until a command is made.

use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

const MARK: &str = "--cl=";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Gnu,
    Cl,
}

/// Keeps a word from being read as one of g++'s.
pub fn marked(word: impl AsRef<OsStr>) -> OsString {
    [MARK.as_ref(), word.as_ref()].into_iter().collect()
}

pub fn unmarked(word: &OsStr) -> Option<&OsStr> {
    let rest = word.as_encoded_bytes().strip_prefix(MARK.as_bytes())?;
    // SAFETY: The bytes are split right after a string of UTF-8.
    Some(unsafe { OsStr::from_encoded_bytes_unchecked(rest) })
}

impl Style {
    pub fn of(program: &Path) -> Style {
        if target::is_like_cl(program) { Style::Cl } else { Style::Gnu }
    }

    pub fn spell(self, word: &OsStr) -> OsString {
        match (self, unmarked(word)) {
            (Style::Gnu, _) => word.into(),
            (Style::Cl, Some(own)) => own.into(),
            (Style::Cl, None) => ["/clang:".as_ref(), word].into_iter().collect(),
        }
    }
}

/// A command for any tool, with the arguments as that tool spells them.
pub fn command(program: &Path, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
    let (mut command, style) = (Command::new(program), Style::of(program));
    command.args(arguments.into_iter().map(|word| style.spell(word.as_ref())));
    command
}

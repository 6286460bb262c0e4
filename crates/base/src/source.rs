//! Source files and places in them.

use std::path::PathBuf;
use std::sync::OnceLock;

crate::define_id! {
    pub struct FileId;
}

/// A place in a source file. A token that a macro made has the place of the outermost macro use, unless it was
/// written in that use's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc {
    pub file: FileId,
    pub offset: u32,
}

/// A place as people read it. Lines and columns count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    /// Found in a system or toolkit folder: not the user's own code.
    pub is_system: bool,
    line_starts: OnceLock<Vec<u32>>,
}

impl SourceFile {
    pub fn position(&self, offset: u32) -> Position {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start <= offset);
        Position { line: line as u32, column: offset - starts[line - 1] + 1 }
    }
}

#[derive(Default)]
pub struct Sources {
    files: boxcar::Vec<SourceFile>,
}

impl Sources {
    pub fn add(&self, path: PathBuf, text: String, is_system: bool) -> FileId {
        FileId::new(self.files.push(SourceFile { path, text, is_system, line_starts: OnceLock::new() }))
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }

    pub fn position(&self, loc: Loc) -> Position {
        self.file(loc.file).position(loc.offset)
    }
}

//! Source files and places in them.

use crate::trace::Trace;
use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::ThreadId;

crate::define_id! {
    #[derive(Serialize, Deserialize)]
    pub struct FileId;
}

/// A place in a source file. A token that a macro made has the place of the outermost macro use, unless it was
/// written in that use's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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

/// Whose code a file is. That follows from how it was found, never from its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The source file, and what `-I`, `-iquote` and `-include` find.
    User,
    /// From `-isystem`, `-idirafter` or the host compiler's own folders, the C library included.
    System,
    /// From the folders that the host compiler has for the C++ library.
    StandardLibrary,
    /// From the CUDA toolkit's folders, CCCL included.
    Toolkit,
    /// Text of warpcc's own.
    BuiltIn,
}

impl Origin {
    /// Whether this is a system header in g++'s sense: anything but the user's own code.
    pub fn is_system(self) -> bool {
        self != Origin::User
    }
}

pub struct SourceFile {
    pub path: PathBuf,
    pub text: String,
    pub origin: Origin,
    line_starts: OnceLock<Vec<u32>>,
    renumberings: boxcar::Vec<Renumbering>,
}

/// The effect of a `#line` directive.
struct Renumbering {
    from_line: u32,
    path: PathBuf,
    number: u32,
}

impl SourceFile {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1)).collect()
        })
    }

    pub fn offset_of(&self, line: u32, column: u32) -> Option<u32> {
        let start = self.line_starts().get(line.checked_sub(1)? as usize)?;
        Some(start.saturating_add(column.saturating_sub(1))).filter(|&offset| offset as usize <= self.text.len())
    }

    pub fn position(&self, offset: u32) -> Position {
        let starts = self.line_starts();
        let line = starts.partition_point(|&start| start <= offset);
        Position { line: line as u32, column: offset - starts[line - 1] + 1 }
    }

    /// From the physical line `from_line` on, lines count from `number` and belong to `path`.
    pub fn renumber(&self, from_line: u32, path: PathBuf, number: u32) {
        self.renumberings.push(Renumbering { from_line, path, number });
    }

    /// The file and number that `#line` directives give to a physical line.
    pub fn presumed(&self, line: u32) -> (&Path, u32) {
        let earlier = self.renumberings.iter().map(|(_, entry)| entry).filter(|entry| entry.from_line <= line);
        match earlier.max_by_key(|entry| entry.from_line) {
            Some(entry) => (&entry.path, entry.number.saturating_add(line - entry.from_line)),
            None => (&self.path, line),
        }
    }
}

/// Old and new beginnings of paths, as in `-ffile-prefix-map`. The last one that fits applies.
#[derive(Clone, Debug, Default)]
pub struct PrefixMap(pub Vec<(OsString, OsString)>);

impl PrefixMap {
    pub fn apply(&self, path: &Path) -> PathBuf {
        self.replaced(path).unwrap_or_else(|| path.to_owned())
    }

    fn replaced(&self, path: &Path) -> Option<PathBuf> {
        let replace = |(old, new): &(OsString, OsString)| {
            let rest = path.as_os_str().as_encoded_bytes().strip_prefix(old.as_encoded_bytes())?;
            // SAFETY: `old` is a whole string, so the rest starts at a character.
            let rest = unsafe { OsStr::from_encoded_bytes_unchecked(rest) };
            Some([new, rest].into_iter().collect::<OsString>().into())
        };
        self.0.iter().rev().find_map(replace)
    }
}

#[derive(Default)]
pub struct Sources {
    pub names_in_macros: PrefixMap,
    pub names_in_debug_data: PrefixMap,
    /// Makes the paths in debug data absolute.
    pub working_folder: PathBuf,
    /// Where the time goes that is spent on these files.
    pub trace: Trace,
    files: boxcar::Vec<SourceFile>,
    /// The last place in each file that each thread has worked on. The latest is at the end.
    places: Mutex<Vec<(ThreadId, Loc)>>,
}

impl Sources {
    pub fn add(&self, path: PathBuf, text: String, origin: Origin) -> FileId {
        let file = SourceFile { path, text, origin, line_starts: OnceLock::new(), renumberings: boxcar::Vec::new() };
        FileId::new(self.files.push(file))
    }

    pub fn files(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().map(|(_, file)| file)
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.index()]
    }

    pub fn position(&self, loc: Loc) -> Position {
        self.file(loc.file).position(loc.offset)
    }

    /// Notes the source that this thread is working on, for the report if it panics.
    pub fn working_on(&self, loc: Loc) {
        let (mut places, thread) = (self.places(), std::thread::current().id());
        if let Some(earlier) = places.iter().rposition(|&(other, place)| (other, place.file) == (thread, loc.file)) {
            places.remove(earlier);
        }
        places.push((thread, loc));
    }

    /// Those of this thread. The latest comes last.
    pub fn take_places(&self) -> Vec<Loc> {
        let thread = std::thread::current().id();
        self.places().extract_if(.., |(other, _)| *other == thread).map(|(_, loc)| loc).collect()
    }

    fn places(&self) -> MutexGuard<'_, Vec<(ThreadId, Loc)>> {
        self.places.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The whole path of the file that `#line` directives put `loc` in, unless a prefix map hides its folder.
    pub fn name_in_debug_data(&self, loc: Loc) -> PathBuf {
        let (map, (path, _)) = (&self.names_in_debug_data, self.presumed(loc));
        if path.is_absolute() || self.file(loc.file).origin == Origin::BuiltIn {
            return map.apply(path);
        }
        map.replaced(path)
            .unwrap_or_else(|| map.apply(&PathBuf::from_iter(self.working_folder.join(path).components())))
    }

    /// The place as `#line` directives name it.
    pub fn presumed(&self, loc: Loc) -> (&Path, Position) {
        let physical = self.position(loc);
        let (path, line) = self.file(loc.file).presumed(physical.line);
        (path, Position { line, ..physical })
    }
}

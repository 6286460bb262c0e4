//! Reading and lexing each file once for all passes.

use super::lex::{self, Interner, Lexed};
use base::{Diagnostic, FileId, HashMap, Loc, Origin, Session};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::UNIX_EPOCH;
use target::{Charsets, Dialect};

/// Offsets are 32 bits wide, and a file's tokens take several times its size.
const MAX_FILE_BYTES: u64 = 1 << 28;

pub struct FileContents {
    pub bytes: Vec<u8>,
    /// In seconds. Files with the same bytes and time are one file to `#pragma once`, as in g++.
    pub modified: u64,
}

/// Where source files come from.
pub trait FileSystem: Sync {
    /// `None` when there is no file at `path`.
    fn read(&self, path: &Path) -> io::Result<Option<FileContents>>;

    /// Whether there is known to be nothing at `folder`, which saves looking for each header in it.
    fn lacks(&self, _folder: &Path) -> bool {
        false
    }
}

pub struct Disk;

impl FileSystem for Disk {
    fn lacks(&self, folder: &Path) -> bool {
        folder != "" && matches!(folder.try_exists(), Ok(false))
    }

    fn read(&self, path: &Path) -> io::Result<Option<FileContents>> {
        let file = match std::fs::File::open(path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            opened => opened?,
        };
        let metadata = file.metadata()?;
        if metadata.is_dir() {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(metadata.len().min(MAX_FILE_BYTES) as usize + 1);
        if file.take(MAX_FILE_BYTES).read_to_end(&mut bytes)? as u64 == MAX_FILE_BYTES {
            return Err(io::Error::other("it is larger than the limit of 256 MiB"));
        }
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs());
        Ok(Some(FileContents { bytes, modified }))
    }
}

pub(super) struct File {
    pub id: FileId,
    pub modified: u64,
    pub lexed: Lexed,
}

type Loaded = Result<Option<File>, Diagnostic>;

/// The lexed files of one compilation. Passes on several threads may use it at once.
pub struct Files<'a> {
    pub session: &'a Session,
    pub(super) dialect: Dialect,
    pub(super) charsets: Charsets,
    system: &'a dyn FileSystem,
    slots: boxcar::Vec<OnceLock<Loaded>>,
    slot_of: Mutex<HashMap<(std::ffi::OsString, Origin), usize>>,
    texts: boxcar::Vec<File>,
    is_lacking: Mutex<HashMap<std::ffi::OsString, bool>>,
}

impl<'a> Files<'a> {
    pub fn new(session: &'a Session, system: &'a dyn FileSystem, dialect: Dialect) -> Self {
        Files {
            session,
            dialect,
            charsets: Charsets::default(),
            system,
            slots: Default::default(),
            slot_of: Mutex::default(),
            texts: Default::default(),
            is_lacking: Mutex::default(),
        }
    }

    #[must_use]
    pub fn with_charsets(self, charsets: Charsets) -> Self {
        Files { charsets, ..self }
    }

    pub(super) fn load(
        &self,
        path: &Path,
        origin: Origin,
        interner: &mut Interner,
    ) -> Result<Option<&File>, Diagnostic> {
        let slot = {
            let mut slot_of = self.slot_of.lock().unwrap_or_else(PoisonError::into_inner);
            *slot_of.entry((path.into(), origin)).or_insert_with(|| self.slots.push(OnceLock::new()))
        };
        let loaded = self.slots[slot].get_or_init(|| self.read(path, origin, interner));
        loaded.as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    fn lacks(&self, folder: &Path) -> bool {
        let mut known = self.is_lacking.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(folder.into()).or_insert_with(|| self.system.lacks(folder))
    }

    fn read(&self, path: &Path, origin: Origin, interner: &mut Interner) -> Loaded {
        if path.parent().is_some_and(|folder| self.lacks(folder)) {
            return Ok(None);
        }
        let unreadable =
            |why: &dyn std::fmt::Display| Diagnostic::error(None, format!("cannot read '{}': {why}", path.display()));
        let Some(mut contents) = self.system.read(path).map_err(|error| unreadable(&error))? else { return Ok(None) };
        if let Some(charset) = self.charsets.input {
            contents.bytes = charset.decode(&contents.bytes).map_err(|why| unreadable(&why))?;
        }
        if matches!(
            contents.bytes[..],
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..]
        ) {
            return Err(unreadable(&"it is encoded in UTF-16 or UTF-32; save it as UTF-8"));
        }
        let file = self.lex(path.to_owned(), lex::decode(contents.bytes), origin, interner)?;
        Ok(Some(File { modified: contents.modified, ..file }))
    }

    /// Makes a file of text that is on no disk.
    pub(super) fn add_text(&self, name: &str, text: String, interner: &mut Interner) -> Result<&File, Diagnostic> {
        Ok(&self.texts[self.texts.push(self.lex(name.into(), text, Origin::BuiltIn, interner)?)])
    }

    fn lex(&self, path: PathBuf, text: String, origin: Origin, interner: &mut Interner) -> Result<File, Diagnostic> {
        let id = self.session.sources.add(path, text, origin);
        let lexed = lex::lex(&self.session.sources.file(id).text, id, self.dialect, interner)
            .map_err(|error| Diagnostic::error(Loc { file: id, offset: error.offset }, error.message))?;
        Ok(File { id, modified: 0, lexed })
    }
}

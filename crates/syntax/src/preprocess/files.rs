//! Reading and lexing each file once for all passes.

use super::Kept;
use super::lex::{self, Interner, Lexed};
use base::{Diagnostic, FileId, HashMap, Loc, Origin, Session};
use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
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

    /// The text that the caller gives under exactly this name, which comes before any file.
    fn given(&self, _name: &Path) -> Option<&[u8]> {
        None
    }

    /// A number that differs whenever the file at `path` does. Without one, a kept file is read again and compared.
    fn version(&self, _path: &Path) -> Option<u128> {
        None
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

/// Where a file is looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Disk(Origin),
    /// By [`FileSystem::given`].
    Given,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Key(pub OsString, pub Place);

impl Key {
    pub fn borrowed(&self) -> (&Path, Place) {
        (self.0.as_ref(), self.1)
    }
}

/// Stands for a key within one compilation.
pub(super) type Slot = usize;

type Loaded = Result<Option<Arc<File>>, Diagnostic>;

/// The lexed files of one compilation. Passes on several threads may use it at once.
pub struct Files<'a> {
    pub session: &'a Session,
    pub(super) dialect: Dialect,
    pub(super) charsets: Charsets,
    system: &'a dyn FileSystem,
    slots: boxcar::Vec<OnceLock<Loaded>>,
    slot_of: Mutex<HashMap<Key, Slot>>,
    texts: boxcar::Vec<Arc<File>>,
    own_headers: &'static [(&'static str, &'static str)],
    pub(super) kept: Option<&'a Kept>,
    is_lacking: Mutex<HashMap<OsString, bool>>,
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
            own_headers: &[],
            kept: None,
            is_lacking: Mutex::default(),
        }
    }

    #[must_use]
    pub fn with_charsets(self, charsets: Charsets) -> Self {
        Files { charsets, ..self }
    }

    /// The names and texts of the headers in any folder whose origin is [`Origin::BuiltIn`].
    #[must_use]
    pub fn with_own_headers(self, own_headers: &'static [(&'static str, &'static str)]) -> Self {
        Files { own_headers, ..self }
    }

    /// Uses what earlier compilations in the session have read, and adds to it.
    #[must_use]
    pub fn with_kept(self, kept: &'a Kept) -> Self {
        Files { kept: Some(kept), ..self }
    }

    /// The files so far that came from [`FileSystem::given`].
    pub fn given(&self) -> Vec<FileId> {
        let slot_of = self.slot_of.lock().unwrap_or_else(PoisonError::into_inner);
        let slots = slot_of.iter().filter(|(key, _)| key.1 == Place::Given).map(|(_, &slot)| &self.slots[slot]);
        slots.filter_map(|slot| Some(slot.get()?.as_ref().ok()?.as_ref()?.id)).collect()
    }

    pub(super) fn load(
        &self,
        (path, place): (&Path, Place),
        interner: &mut Interner,
    ) -> (Slot, Result<Option<&File>, Diagnostic>) {
        let slot = {
            let mut slot_of = self.slot_of.lock().unwrap_or_else(PoisonError::into_inner);
            *slot_of.entry(Key(path.into(), place)).or_insert_with(|| self.slots.push(OnceLock::new()))
        };
        let loaded = self.slots[slot].get_or_init(|| self.read(path, place, interner));
        (slot, loaded.as_ref().map(Option::as_deref).map_err(Clone::clone))
    }

    fn lacks(&self, folder: &Path) -> bool {
        let mut known = self.is_lacking.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(folder.into()).or_insert_with(|| self.system.lacks(folder))
    }

    fn read(&self, path: &Path, place: Place, interner: &mut Interner) -> Loaded {
        let is_on_disk = !matches!(place, Place::Given | Place::Disk(Origin::BuiltIn));
        if is_on_disk && path.parent().is_some_and(|folder| self.lacks(folder)) {
            return Ok(None);
        }
        let (key, version) = (Key(path.into(), place), || is_on_disk.then(|| self.system.version(path)).flatten());
        if let Some((Some(known), file)) = self.kept.and_then(|kept| kept.file(&key))
            && version() == Some(known)
        {
            return Ok(Some(file));
        }
        let unreadable =
            |why: &dyn std::fmt::Display| Diagnostic::error(None, format!("cannot read '{}': {why}", path.display()));
        let (contents, origin) = match place {
            Place::Disk(Origin::BuiltIn) => {
                let own = self.own_headers.iter().find(|(name, _)| path.file_name() == Some(name.as_ref()));
                (own.map(|(_, text)| FileContents { bytes: text.as_bytes().into(), modified: 0 }), Origin::BuiltIn)
            }
            Place::Disk(origin) => (self.system.read(path).map_err(|error| unreadable(&error))?, origin),
            Place::Given => {
                (self.system.given(path).map(|it| FileContents { bytes: it.into(), modified: 0 }), Origin::User)
            }
        };
        let Some(mut contents) = contents else { return Ok(None) };
        if let Some(charset) = self.charsets.input {
            contents.bytes = charset.decode(&contents.bytes).map_err(|why| unreadable(&why))?;
        }
        if matches!(
            contents.bytes[..],
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=255, 0, 1..=255, 0, ..] | [0, 1..=255, 0, 1..=255, ..]
        ) {
            return Err(unreadable(&"it is encoded in UTF-16 or UTF-32; save it as UTF-8"));
        }
        let file = self.lex_unless_kept(&key, lex::decode(contents.bytes), contents.modified, origin, interner)?;
        self.kept.inspect(|kept| kept.keep_file(&key, version(), &file));
        Ok(Some(file))
    }

    /// Makes a file of text that is on no disk.
    pub(super) fn add_text(&self, name: &str, text: String, interner: &mut Interner) -> Result<&File, Diagnostic> {
        let key = Key(name.into(), Place::Disk(Origin::BuiltIn));
        let file = self.lex_unless_kept(&key, text, 0, Origin::BuiltIn, interner)?;
        self.kept.inspect(|kept| kept.keep_file(&key, None, &file));
        Ok(&self.texts[self.texts.push(file)])
    }

    fn lex_unless_kept(
        &self,
        key: &Key,
        text: String,
        modified: u64,
        origin: Origin,
        interner: &mut Interner,
    ) -> Result<Arc<File>, Diagnostic> {
        let sources = &self.session.sources;
        let kept = self.kept.and_then(|kept| kept.file(key)).map(|(_, file)| file);
        if let Some(file) = kept.filter(|file| file.modified == modified && sources.file(file.id).text == text) {
            return Ok(file);
        }
        // Tokens and new names take about three times the room of the text.
        self.kept.inspect(|kept| kept.charge(4 * text.len() + 512));
        let id = sources.add(PathBuf::from(&key.0), text, origin);
        let lexed = lex::lex(&sources.file(id).text, id, self.dialect, interner)
            .map_err(|error| Diagnostic::error(Loc { file: id, offset: error.offset }, error.message))?;
        Ok(Arc::new(File { id, modified, lexed }))
    }
}

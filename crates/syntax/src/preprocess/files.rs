//! Reading and lexing each file once for all passes.

use super::lex::{self, Interner, Lexed, PpToken};
use super::{Keeper, Kept};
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
            // Windows opens no folder, and no name with characters such as `*`.
            Err(error) if cfg!(windows) && (error.kind() == ErrorKind::InvalidFilename || path.is_dir()) => {
                return Ok(None);
            }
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

/// A file that has been read, but need not have been lexed.
pub(super) struct Text {
    pub id: FileId,
    pub modified: u64,
    /// Zero without a keeper.
    pub digest: u128,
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

impl Place {
    fn is_on_disk(self) -> bool {
        !matches!(self, Place::Given | Place::Disk(Origin::BuiltIn))
    }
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

struct Sought {
    key: Key,
    text: OnceLock<Result<Option<Text>, Diagnostic>>,
    file: OnceLock<Loaded>,
}

/// The lexed files of one compilation. Passes on several threads may use it at once.
pub struct Files<'a> {
    pub session: &'a Session,
    pub(super) dialect: Dialect,
    pub(super) charsets: Charsets,
    system: &'a dyn FileSystem,
    slots: boxcar::Vec<Sought>,
    slot_of: Mutex<HashMap<Key, Slot>>,
    texts: boxcar::Vec<Arc<File>>,
    own_headers: &'static [(&'static str, &'static str)],
    pub(super) kept: Option<&'a Kept>,
    pub(super) keeper: Option<&'a dyn Keeper>,
    restored_macros: boxcar::Vec<Vec<PpToken>>,
    is_lacking: Mutex<HashMap<OsString, bool>>,
    /// Passes that followed their trails side by side would wait for each other at every file.
    pub(super) following: Mutex<()>,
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
            keeper: None,
            restored_macros: Default::default(),
            is_lacking: Mutex::default(),
            following: Mutex::default(),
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

    /// Uses the snapshots of headers that earlier runs have left, and adds to them.
    #[must_use]
    pub fn with_keeper(self, keeper: Option<&'a dyn Keeper>) -> Self {
        Files { keeper, ..self }
    }

    /// The files so far that came from [`FileSystem::given`].
    pub fn given(&self) -> Vec<FileId> {
        let slot_of = self.slot_of.lock().unwrap_or_else(PoisonError::into_inner);
        let slots = slot_of.iter().filter(|(key, _)| key.1 == Place::Given).map(|(_, &slot)| &self.slots[slot]);
        slots.filter_map(|slot| Some(slot.file.get()?.as_ref().ok()?.as_ref()?.id)).collect()
    }

    pub(super) fn slot(&self, (path, place): (&Path, Place)) -> Slot {
        let mut slot_of = self.slot_of.lock().unwrap_or_else(PoisonError::into_inner);
        *slot_of.entry(Key(path.into(), place)).or_insert_with_key(|key| {
            self.slots.push(Sought { key: key.clone(), text: OnceLock::new(), file: OnceLock::new() })
        })
    }

    pub(super) fn key(&self, slot: Slot) -> (&Path, Place) {
        self.slots[slot].key.borrowed()
    }

    pub(super) fn load(
        &self,
        key: (&Path, Place),
        interner: &mut Interner,
    ) -> (Slot, Result<Option<&File>, Diagnostic>) {
        let slot = self.slot(key);
        (slot, self.lexed(slot, interner))
    }

    pub(super) fn lexed(&self, slot: Slot, interner: &mut Interner) -> Result<Option<&File>, Diagnostic> {
        let Sought { key, file, .. } = &self.slots[slot];
        let loaded = file.get_or_init(|| match self.kept {
            Some(kept) => self.read_unless_kept(kept, key, interner),
            None => self.text(slot)?.map(|text| self.lex(text.id, text.modified, interner)).transpose(),
        });
        loaded.as_ref().map(Option::as_deref).map_err(Clone::clone)
    }

    pub(super) fn text(&self, slot: Slot) -> Result<Option<&Text>, Diagnostic> {
        let Sought { key, text, .. } = &self.slots[slot];
        let add = |(text, modified, origin): (String, u64, Origin)| {
            let digest = self.keeper.map_or(0, |_| xxhash_rust::xxh3::xxh3_128(text.as_bytes()));
            Text { id: self.session.sources.add(PathBuf::from(&key.0), text, origin), modified, digest }
        };
        text.get_or_init(|| Ok(self.read(key)?.map(add))).as_ref().map(Option::as_ref).map_err(Clone::clone)
    }

    pub(super) fn keep_tokens(&self, tokens: Vec<PpToken>) -> &[PpToken] {
        &self.restored_macros[self.restored_macros.push(tokens)]
    }

    fn lacks(&self, folder: &Path) -> bool {
        let mut known = self.is_lacking.lock().unwrap_or_else(PoisonError::into_inner);
        let is_lacking = known.get(folder.as_os_str()).copied();
        is_lacking.unwrap_or_else(|| *known.entry(folder.into()).or_insert(self.system.lacks(folder)))
    }

    fn read_unless_kept(&self, kept: &Kept, key: &Key, interner: &mut Interner) -> Loaded {
        let version = || key.1.is_on_disk().then(|| self.system.version(key.0.as_ref())).flatten();
        if let Some((Some(known), file)) = kept.file(key)
            && version() == Some(known)
        {
            return Ok(Some(file));
        }
        let Some((text, modified, origin)) = self.read(key)? else { return Ok(None) };
        let file = self.lex_unless_kept(key, text, modified, origin, interner)?;
        kept.keep_file(key, version(), &file);
        Ok(Some(file))
    }

    /// The text, its time and its origin.
    fn read(&self, key: &Key) -> Result<Option<(String, u64, Origin)>, Diagnostic> {
        let (path, place) = key.borrowed();
        if place.is_on_disk() && path.parent().is_some_and(|folder| self.lacks(folder)) {
            return Ok(None);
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
        Ok(Some((lex::decode(contents.bytes), contents.modified, origin)))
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
        self.lex(sources.add(PathBuf::from(&key.0), text, origin), modified, interner)
    }

    fn lex(&self, id: FileId, modified: u64, interner: &mut Interner) -> Result<Arc<File>, Diagnostic> {
        let lexed = lex::lex(&self.session.sources.file(id).text, id, self.dialect, interner)
            .map_err(|error| Diagnostic::error(Loc { file: id, offset: error.offset }, error.message))?;
        Ok(Arc::new(File { id, modified, lexed }))
    }
}

//! What one compilation leaves to the next: lexed files, and what the headers that a source includes came to.
//!
//! A recording of a header is played in place of reading it if all that the header looked at is as it was: the headers
//! before it, each file that was searched for, and each macro that it asked about.

use super::files::{File, Key, Slot};
use super::lex::{Kind, PpToken, SPACE_BEFORE};
use super::macros::Definition;
use super::output::{Mark, Part};
use super::{Fallible, IncludeFolder, Preprocessor};
use base::{Diagnostic, FileId, HashMap, HashSet, Name, Severity};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many new names a header may bring before they all count as asked about.
const NEW_NAMES: usize = 1 << 17;

/// A file with the version that the file system gave it.
type Versioned = (Option<u128>, Arc<File>);

/// The recording that a header comes after, and the header.
type Succession = (Option<usize>, FileId);

/// It belongs to one session, one dialect and one set of answers to `__has_builtin` and its kin.
#[derive(Default)]
pub struct Kept {
    files: Mutex<HashMap<Key, Versioned>>,
    recordings: Mutex<HashMap<Succession, Vec<Arc<Recording>>>>,
    count: AtomicUsize,
    bytes: AtomicUsize,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Kept {
    /// Roughly what has been allocated for it and for its session. That only grows.
    pub fn bytes(&self) -> usize {
        self.bytes.load(Ordering::Relaxed)
    }

    pub(super) fn charge(&self, bytes: usize) {
        self.bytes.fetch_add(bytes, Ordering::Relaxed);
    }

    pub(super) fn file(&self, key: &Key) -> Option<(Option<u128>, Arc<File>)> {
        lock(&self.files).get(key).cloned()
    }

    pub(super) fn keep_file(&self, key: &Key, version: Option<u128>, file: &Arc<File>) {
        lock(&self.files).insert(key.clone(), (version, Arc::clone(file)));
    }
}

/// A place up to which the tokens are those of any other unit that has the same `key` there.
#[derive(Clone, Debug)]
pub struct Milestone {
    pub pos: crate::Pos,
    pub key: Vec<u64>,
    /// Whether an earlier compilation read the header that ends here.
    pub is_known: bool,
}

/// Something that a header does besides giving tokens.
#[derive(Clone, Copy)]
pub(super) enum Change {
    /// By the index of the directive in its file.
    Define(FileId, u32, bool),
    Undefine(Name),
    Push(Name),
    Pop(Name),
    Seen(FileId),
    Once(FileId),
}

/// What a name stands for: nothing, a builtin, or tokens.
type Meaning<T> = Option<Option<T>>;
type Spelling = Vec<(Name, Kind, u8)>;

/// How a header is entered.
#[derive(PartialEq)]
struct Entrance {
    folders: Vec<IncludeFolder>,
    quote_only_folders: usize,
    searches_beside: bool,
    finds_given: bool,
    next_folder: Option<usize>,
    is_system: bool,
    counter: u64,
}

struct Recording {
    id: usize,
    entrance: Entrance,
    /// By the index of a name. Later names did not exist.
    asked: Vec<bool>,
    /// Those of the names asked about that the source or the command line had defined or undefined.
    outer: Vec<(Name, Meaning<Spelling>)>,
    searched: Vec<(Key, Option<FileId>)>,
    changes: Vec<Change>,
    part: Part,
    warnings: Vec<Diagnostic>,
    counter: u64,
}

/// A recording in the making.
struct Recorder<'a> {
    header: FileId,
    entrance: Entrance,
    depth: usize,
    outer: Vec<(Name, Meaning<&'a [PpToken]>)>,
    searched: Vec<(Key, Option<FileId>)>,
    slots: HashSet<Slot>,
    changes: Vec<Change>,
    mark: Mark,
    diagnostics: usize,
}

#[derive(Default)]
pub(super) struct State<'a> {
    /// Whether all that has happened so far is known, so that a recording may be played or made.
    is_followed: bool,
    previous: Option<usize>,
    /// The names that have been defined or undefined outside of recordings, and the files that did so.
    outer: Vec<Name>,
    outer_names: HashSet<Name>,
    outer_files: Vec<FileId>,
    recorder: Option<Recorder<'a>>,
}

impl State<'_> {
    pub fn new(is_followed: bool) -> Self {
        State { is_followed, ..State::default() }
    }

    /// For what no recording could repeat, such as `__TIME__`.
    pub fn spoil_recording(&mut self) {
        self.is_followed &= self.recorder.is_none();
    }

    pub fn stop_following(&mut self) {
        self.is_followed = false;
    }

    pub fn note_search(&mut self, slot: Slot, key: impl FnOnce() -> Key, found: Option<&File>) {
        if let Some(recorder) = &mut self.recorder
            && recorder.slots.insert(slot)
        {
            recorder.searched.push((key(), found.map(|file| file.id)));
        }
    }

    pub fn note_outer_file(&mut self, file: FileId) {
        self.outer_files.push(file);
    }

    /// `name` is that of the macro which it affects.
    #[inline]
    pub fn note(&mut self, change: Change, name: Option<Name>) {
        match (&mut self.recorder, change) {
            _ if !self.is_followed => {}
            (Some(recorder), _) => recorder.changes.push(change),
            (None, Change::Push(_) | Change::Pop(_)) => self.is_followed = false,
            (None, _) => self.outer.extend(name.filter(|&name| self.outer_names.insert(name))),
        }
    }
}

fn spelling(meaning: Meaning<&[PpToken]>) -> Meaning<Spelling> {
    let spell = |token: &PpToken| (token.text, token.kind, token.flags & SPACE_BEFORE);
    meaning.map(|written| written.map(|tokens| tokens.iter().map(spell).collect()))
}

fn asked_among(asked: &[bool], outer: &[(Name, Meaning<&[PpToken]>)]) -> Vec<(Name, Meaning<Spelling>)> {
    let among = outer.iter().filter(|(name, _)| asked.get(name.index()) == Some(&true));
    among.map(|&(name, meaning)| (name, spelling(meaning))).collect()
}

impl<'a> Preprocessor<'a> {
    /// To be called when `self.frame` has just become a header. Returns true if its whole effect has been had.
    pub(super) fn play_or_record(&mut self) -> Fallible<bool> {
        let Some(kept) = self.files.kept.filter(|_| self.kept.is_followed && self.kept.recorder.is_none()) else {
            return Ok(false);
        };
        if !self.expansion.is_idle() {
            self.kept.stop_following();
            return Ok(false);
        }
        let entrance = Entrance {
            folders: self.search.folders.to_vec(),
            quote_only_folders: self.search.quote_only_folders,
            searches_beside: self.search.searches_beside,
            finds_given: self.search.finds_given,
            next_folder: self.frame.next_folder,
            is_system: self.frame.is_system,
            counter: self.counter,
        };
        let meaning = |&name: &Name| (name, self.macros.find(name).map(|index| self.macros.all[index].written()));
        let (header, outer) = (self.frame.file.id, self.kept.outer.iter().map(meaning).collect::<Vec<_>>());
        let candidates = lock(&kept.recordings).get(&(self.kept.previous, header)).cloned().unwrap_or_default();
        for recording in candidates.iter().rev() {
            if recording.entrance == entrance
                && recording.outer == asked_among(&recording.asked, &outer)
                && let Some(files) = self.find_again(recording)
            {
                self.play(recording, &files);
                return Ok(true);
            }
        }
        // What was found or expanded earlier would hide that this header looks at it.
        self.includes.forget_searches();
        self.macros.recall.forget();
        self.macros.asked = vec![false; self.session.names.count() + NEW_NAMES].into_iter().map(Cell::new).collect();
        self.kept.recorder = Some(Recorder {
            header,
            entrance,
            depth: self.includers.len(),
            outer,
            searched: Vec::new(),
            slots: HashSet::default(),
            changes: Vec::new(),
            mark: self.output.mark(),
            diagnostics: self.diagnostics.len(),
        });
        Ok(false)
    }

    /// The files of a recording, if each search still ends as it did.
    fn find_again(&mut self, recording: &Recording) -> Option<HashMap<FileId, &'a File>> {
        let mut files = HashMap::from_iter([(self.frame.file.id, self.frame.file)]);
        for (key, known) in &recording.searched {
            let found = self.files.load(key.borrowed(), &mut self.interner).1.ok()?;
            (found.map(|file| file.id) == *known).then_some(())?;
            files.extend(found.map(|file| (file.id, file)));
        }
        Some(files)
    }

    fn play(&mut self, recording: &Recording, files: &HashMap<FileId, &'a File>) {
        // These are not the source's own changes.
        self.kept.is_followed = false;
        for &change in &recording.changes {
            match change {
                Change::Define(file, directive, is_systems) => {
                    let lexed = &files[&file].lexed;
                    let written = lexed.operands(lexed.directives[directive as usize]);
                    self.macros.define(written[0].text, Definition::Written(written), is_systems);
                }
                Change::Undefine(name) => self.macros.bind(name, None),
                Change::Push(name) => self.push_macro(name),
                Change::Pop(name) => self.pop_macro(name),
                Change::Seen(file) => self.mark_seen(file),
                Change::Once(file) => self.read_no_more(files[&file]),
            }
        }
        self.kept.is_followed = true;
        self.diagnostics.extend_from_slice(&recording.warnings);
        self.counter = recording.counter;
        let start = self.output.mark();
        self.output.append(&recording.part);
        self.pass_milestone(start, recording.id, true);
    }

    /// To be called at the end of each file.
    pub(super) fn finish_recording(&mut self) {
        let depth = self.includers.len();
        let Some(recorder) = self.kept.recorder.take_if(|recorder| recorder.depth == depth) else { return };
        let mut asked: Vec<bool> = std::mem::take(&mut self.macros.asked).into_iter().map(Cell::into_inner).collect();
        asked.resize(self.session.names.count(), true);
        asked.shrink_to_fit();
        let warnings = self.diagnostics[recorder.diagnostics..].to_vec();
        let is_lasting = |warning: &Diagnostic| {
            let mut places = warning.notes.iter().map(|note| note.loc).chain([warning.loc]).flatten();
            warning.severity != Severity::Error && !places.any(|loc| self.kept.outer_files.contains(&loc.file))
        };
        self.kept.is_followed &= warnings.iter().all(is_lasting);
        let Some(kept) = self.files.kept.filter(|_| self.kept.is_followed) else { return };
        let Recorder { header, entrance, outer, searched, changes, mark, .. } = recorder;
        let (id, part) = (kept.count.fetch_add(1, Ordering::Relaxed), self.output.part_from(mark));
        kept.charge(part.bytes() + asked.len() + size_of_val(&changes[..]) + searched.len() * 128);
        let (outer, counter) = (asked_among(&asked, &outer), self.counter);
        let recording = Recording { id, entrance, asked, outer, searched, changes, part, warnings, counter };
        lock(&kept.recordings).entry((self.kept.previous, header)).or_default().push(Arc::new(recording));
        self.pass_milestone(mark, id, false);
    }

    fn pass_milestone(&mut self, start: Mark, recording: usize, is_known: bool) {
        self.kept.previous = Some(recording);
        self.output.add_milestone(start, recording, is_known);
    }
}

//! Finding, entering and leaving files ([cpp.include]).

use super::files::{File, Key, Place};
use super::kept::Change;
use super::lex::{DirectiveKind, Kind, PpToken};
use super::{Fallible, FileChangeKind, Frame, Input, Preprocessor, error, over_limit, spell};
use base::{Diagnostic, FileId, HashMap, HashSet, Loc, Origin};
use smallvec::SmallVec;
use std::path::Path;

const MAX_DEPTH: usize = 200;
const MAX_INCLUSIONS: usize = 1 << 20;

#[derive(Default)]
pub(super) struct State<'a> {
    /// By the header's name and the first folder to search.
    found: HashMap<(&'a str, usize), Option<Frame<'a>>>,
    /// The files with `#pragma once`, by time and size.
    pub once: HashMap<(u64, usize), Vec<FileId>>,
    pub seen: HashSet<FileId>,
    pub inclusions: usize,
}

impl State<'_> {
    pub fn forget_searches(&mut self) {
        self.found.clear();
    }
}

impl<'a> Preprocessor<'a> {
    /// Returns false if the input has nothing to add.
    pub(super) fn start_input(&mut self, input: &Input) -> Fallible<bool> {
        let frame = match input {
            Input::Text { name, text } | Input::Isolated { name, text } => self.own_text(name, text)?,
            Input::Library { name, text, .. } => self.own_text(name, text)?,
            Input::Include(path) | Input::Macros(path) => match self.open_first(path, Origin::User, Some(0))? {
                Some(frame) => frame,
                None => self.search(path, 0)?.ok_or_else(|| self.missing(None, path, true))?,
            },
            Input::Main(path) => {
                let absent = || Diagnostic::error(None, format!("cannot find the file '{}'", path.display()));
                let frame = self.open_first(path, Origin::User, None)?.ok_or_else(absent)?;
                self.output.set_main_file(frame.file.id);
                frame
            }
        };
        if !matches!(input, Input::Include(_) | Input::Library { .. }) {
            self.kept.note_outer_file(frame.file.id);
        }
        let is_needed = self.is_needed(frame.file);
        if !is_needed {
            self.observe(|trail| trail.whole(frame.file.id));
        } else {
            self.frame = frame;
            self.output.change_file(FileChangeKind::Start, Loc { file: frame.file.id, offset: 0 }, frame.is_system);
        }
        Ok(is_needed)
    }

    /// In NVRTC's words, which programs that supply headers on demand look for.
    fn missing(&self, loc: Option<Loc>, name: &Path, is_quoted: bool) -> Box<Diagnostic> {
        let message = match self.search.folders.is_empty() && !(is_quoted && self.search.searches_beside) {
            true => format!("could not open source file \"{}\" (no directories in search list)", name.display()),
            false => format!("cannot open source file \"{}\": it is in no include folder", name.display()),
        };
        Box::new(Diagnostic::error(loc, message).with_kind(base::Kind::MissingFile))
    }

    fn own_text(&mut self, name: &str, text: &str) -> Fallible<Frame<'a>> {
        let file = self.files.add_text(name, text.to_owned(), &mut self.interner)?;
        self.includes.seen.insert(file.id);
        self.resume.iter_mut().for_each(|state| state.own.push(file.id));
        Ok(Frame { file, at: 0, next_folder: None, is_system: true })
    }

    fn open(&mut self, path: &Path, place: Place, next_folder: Option<usize>) -> Fallible<Option<Frame<'a>>> {
        let (slot, file) = self.files.load((path, place), &mut self.interner);
        let file = file?;
        // The trail starts with the source.
        if next_folder.is_some() {
            self.observe(|trail| trail.look(slot));
        }
        self.kept.note_search(slot, || Key(path.into(), place), file);
        let is_system = matches!(place, Place::Disk(origin) if origin.is_system());
        Ok(file.map(|file| Frame { file, at: 0, next_folder, is_system }))
    }

    fn open_given(&mut self, name: &Path) -> Fallible<Option<Frame<'a>>> {
        if self.search.finds_given { self.open(name, Place::Given, Some(0)) } else { Ok(None) }
    }

    fn open_first(&mut self, path: &Path, origin: Origin, next_folder: Option<usize>) -> Fallible<Option<Frame<'a>>> {
        match self.open_given(path)? {
            Some(frame) => Ok(Some(Frame { next_folder, ..frame })),
            None => self.open(path, Place::Disk(origin), next_folder),
        }
    }

    fn search(&mut self, name: &Path, first_folder: usize) -> Fallible<Option<Frame<'a>>> {
        for (index, folder) in self.search.folders.iter().enumerate().skip(first_folder) {
            if let Some(frame) = self.open(&folder.path.join(name), Place::Disk(folder.origin), Some(index + 1))? {
                return Ok(Some(frame));
            }
        }
        Ok(None)
    }

    /// The name in `"name"` or `<name>`, and whether it is quoted.
    fn header_name(&mut self, tokens: &[PpToken], loc: Loc) -> Fallible<(&'a str, bool)> {
        let spelling = match tokens.first() {
            Some(first) if matches!(first.kind, Kind::String | Kind::HeaderName) => first.text,
            _ => self.interner.intern(&spell(self.session, tokens)),
        };
        let between = |open, close| self.text(spelling).strip_prefix(open)?.strip_suffix(close);
        match (between('"', '"'), between('<', '>')) {
            (Some(name), _) => Ok((name, true)),
            (_, Some(name)) => Ok((name.trim(), false)),
            _ => error(loc, "expected \"file\" or <file>"),
        }
    }

    pub(super) fn find_header(&mut self, tokens: &[PpToken], is_next: bool, loc: Loc) -> Fallible<Option<Frame<'a>>> {
        let (name, is_quoted) = self.header_name(tokens, loc)?;
        let found = self.find_named(name, is_quoted, self.frame.next_folder.filter(|_| is_next));
        found.map_err(|problem| Box::new(Diagnostic { loc: problem.loc.or(Some(loc)), ..*problem }))
    }

    fn find_named(&mut self, name: &'a str, is_quoted: bool, from: Option<usize>) -> Fallible<Option<Frame<'a>>> {
        if from.is_none()
            && let Some(frame) = self.open_given(name.as_ref())?
        {
            return Ok(Some(frame));
        }
        if is_quoted && from.is_none() && self.search.searches_beside || Path::new(name).has_root() {
            // Microsoft also looks beside each file on the way here.
            let outer = self.includers.iter().rev().filter(|_| self.config.microsoft_extensions).map(|it| it.0.file.id);
            for includer in SmallVec::<[FileId; 1]>::from_iter([self.frame.file.id].into_iter().chain(outer)) {
                let includer = self.session.sources.file(includer);
                let beside = includer.path.parent().unwrap_or(Path::new("")).join(name);
                if let Some(frame) = self.open(&beside, Place::Disk(includer.origin), Some(0))? {
                    return Ok(Some(frame));
                }
            }
        }
        let first_folder = from.unwrap_or(if is_quoted { 0 } else { self.search.quote_only_folders });
        if let Some(&found) = self.includes.found.get(&(name, first_folder)) {
            return Ok(found);
        }
        let found = self.search(Path::new(name), first_folder)?;
        self.includes.found.insert((name, first_folder), found);
        Ok(found)
    }

    pub(super) fn include(&mut self, operands: &[PpToken], kind: DirectiveKind, loc: Loc, resume: Loc) -> Fallible<()> {
        let tokens = self.expand_all(operands, loc)?;
        let name_loc = operands.first().map_or(loc, |name| name.loc);
        let Some(mut frame) = self.find_header(&tokens, kind == DirectiveKind::IncludeNext, name_loc)? else {
            let (name, is_quoted) = self.header_name(&tokens, loc)?;
            return Err(self.missing(Some(name_loc), name.as_ref(), is_quoted));
        };
        let is_repeated = kind == DirectiveKind::Import && self.includes.seen.contains(&frame.file.id);
        let is_needed = self.is_needed(frame.file) && !is_repeated;
        if kind == DirectiveKind::Import {
            self.kept.stop_following();
            self.read_no_more(frame.file);
        }
        if !is_needed {
            self.observe(|trail| trail.whole(frame.file.id));
            return Ok(());
        }
        self.includes.inclusions += 1;
        if self.includers.len() == MAX_DEPTH {
            return over_limit(loc, format!("#include nests deeper than the limit of {MAX_DEPTH}"));
        } else if self.includes.inclusions > MAX_INCLUSIONS {
            return over_limit(loc, format!("files are included more often than the limit of {MAX_INCLUSIONS}"));
        }
        frame.is_system |= self.frame.is_system;
        if let Some(state) = &mut self.resume {
            state.bytes_since_stop += self.session.sources.file(frame.file.id).text.len();
        }
        let span = self.header_span(frame);
        self.includers.push((std::mem::replace(&mut self.frame, frame), resume, span));
        self.output.change_file(FileChangeKind::Enter(loc), Loc { file: frame.file.id, offset: 0 }, frame.is_system);
        if self.play_or_record()? {
            self.leave_file();
        }
        Ok(())
    }

    pub(super) fn header_span(&self, frame: Frame) -> base::trace::Span {
        let sources = &self.session.sources;
        sources.trace.span("header", || sources.file(frame.file.id).path.display().to_string())
    }

    /// Notes a dependency on `file`, and says whether reading it again could change anything.
    fn is_needed(&mut self, file: &File) -> bool {
        self.mark_seen(file.id);
        if file.lexed.guard.is_some_and(|guard| self.macros.find(guard).is_some()) {
            return false;
        }
        let text = |id| &self.session.sources.file(id).text;
        let alike = self.includes.once.get(&(file.modified, text(file.id).len()));
        !alike.into_iter().flatten().any(|&other| other == file.id || text(other) == text(file.id))
    }

    pub(super) fn mark_seen(&mut self, file: FileId) {
        self.kept.note(Change::Seen(file), None);
        if self.includes.seen.insert(file) {
            self.output.add_dependency(file);
        }
    }

    pub(super) fn mark_once(&mut self) {
        self.read_no_more(self.frame.file);
    }

    pub(super) fn read_no_more(&mut self, file: &File) {
        self.kept.note(Change::Once(file.id), None);
        let key = (file.modified, self.session.sources.file(file.id).text.len());
        self.includes.once.entry(key).or_default().push(file.id);
    }

    /// Returns false at the end of an input.
    pub(super) fn leave_file(&mut self) -> bool {
        self.finish_recording();
        let left = self.frame.file.id;
        self.observe(|trail| trail.whole(left));
        let Some((frame, resume, _)) = self.includers.pop() else { return false };
        self.frame = frame;
        self.output.change_file(FileChangeKind::Return, resume, frame.is_system);
        self.pass_stop(Some(resume));
        true
    }
}

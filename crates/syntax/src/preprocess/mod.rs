//! The preprocessor ([cpp]).
//!
//! Tokens come from a stack of pending tokens, which macro expansions push in reverse, and when that is empty from the
//! current file. Directives are obeyed as they are read, so the rest sees only text.

mod builtin;
mod condition;
mod directive;
mod expand;
mod files;
mod include;
mod interner;
mod kept;
mod lex;
mod lookalike;
mod macros;
mod microsoft;
mod output;
mod pragma;
mod print;
mod recall;
mod resume;
#[cfg(test)]
mod resume_tests;
mod scan;
mod snapshot;
#[cfg(test)]
mod tests;
mod trail;

pub use files::{Disk, FileContents, FileSystem, Files};
pub use kept::{Kept, Milestone};
pub use print::{Printer, preprocessed_text, quote};
pub use resume::Keeper;

use crate::{Pos, Tokens};
use base::{Diagnostic, FileId, HashMap, Loc, Name, Origin, Session, Severity};
use files::File;
use lex::{Interner, Kind, PpToken};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IncludeFolder {
    pub path: PathBuf,
    pub origin: Origin,
}

/// One piece of a translation unit.
#[derive(Clone, Debug)]
pub enum Input {
    /// Text of the compiler's own, such as predefined macros, under a name like `<built-in>`.
    Text {
        name: &'static str,
        text: String,
    },
    /// Like `Text`, but what it does to macros is undone at its end.
    Isolated {
        name: &'static str,
        text: String,
    },
    /// As by `-include`: looked for in the working folder, then in the include folders.
    Include(PathBuf),
    /// As by `-imacros`: like `Include`, but only its macros remain.
    Macros(PathBuf),
    /// Like `Text`, but it finds headers in these folders only, and no later `#include` does.
    Library {
        name: &'static str,
        text: &'static str,
        folders: Vec<IncludeFolder>,
    },
    Main(PathBuf),
}

impl Input {
    /// The name and the text of one that is no file.
    fn own_text(&self) -> Option<(&str, &str)> {
        match self {
            Input::Text { name, text } | Input::Isolated { name, text } => Some((name, text)),
            Input::Library { name, text, .. } => Some((name, text)),
            Input::Include(_) | Input::Macros(_) | Input::Main(_) => None,
        }
    }
}

/// Answers `__has_builtin(x)` and its kin.
pub trait Features: Sync {
    /// The operators that exist, apart from `__has_include` and `__has_include_next`.
    fn operators(&self) -> &[String];

    /// The value of `operator(operand)`. `likely_next` lists operands that may be asked about soon.
    fn answer(&self, operator: &str, operand: &str, likely_next: &dyn Fn() -> Vec<String>) -> Result<u64, String>;
}

/// Where headers are looked for.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a> {
    /// Searched in order. `#include <...>` leaves out the first `quote_only_folders`.
    pub folders: &'a [IncludeFolder],
    pub quote_only_folders: usize,
    /// Whether `#include "..."` looks in the folder of the file that holds it.
    pub searches_beside: bool,
    /// Whether [`FileSystem::given`] is asked first, also for the source.
    pub finds_given: bool,
}

impl<'a> Search<'a> {
    pub fn among(folders: &'a [IncludeFolder]) -> Self {
        Search { folders, quote_only_folders: 0, searches_beside: true, finds_given: false }
    }
}

pub struct Config<'a> {
    /// Read in order.
    pub inputs: Vec<Input>,
    pub search: Search<'a>,
    pub features: &'a dyn Features,
    /// `typeof` is a keyword, and `, ## __VA_ARGS__` drops its comma in a macro with no other parameter.
    pub gnu_extensions: bool,
    /// Microsoft's keywords and pragmas, and its rules for `__VA_ARGS__` and for finding headers.
    pub microsoft_extensions: bool,
    /// The tokens are for printing: words keep their spelling, and brackets need not be balanced.
    pub text_only: bool,
    /// Seconds since 1970, for `__DATE__` and `__TIME__`.
    pub now: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FileChangeKind<Place = Loc> {
    /// The start of an [`Input`].
    Start,
    /// The start of a file included at the given place.
    Enter(Place),
    Return,
    /// The rest of the file counts as a system header.
    BecomeSystem,
    /// A `#line` directive.
    Renumber,
}

impl<Place> FileChangeKind<Place> {
    fn map<Other>(self, convert: impl Fn(Place) -> Other) -> FileChangeKind<Other> {
        match self {
            Self::Start => FileChangeKind::Start,
            Self::Enter(place) => FileChangeKind::Enter(convert(place)),
            Self::Return => FileChangeKind::Return,
            Self::BecomeSystem => FileChangeKind::BecomeSystem,
            Self::Renumber => FileChangeKind::Renumber,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FileChange {
    /// The token that follows it.
    pub before: Pos,
    /// How many pragmas precede it.
    pub pragmas_before: u32,
    pub kind: FileChangeKind,
    /// Where reading goes on.
    pub loc: Loc,
    /// Whether warnings are off from here.
    pub is_system: bool,
}

#[derive(Debug, Default)]
pub struct Preprocessed {
    pub tokens: Tokens,
    pub file_changes: Vec<FileChange>,
    /// Every file that was read, in order, each once.
    pub dependencies: Vec<FileId>,
    pub main_file: Option<FileId>,
    /// Where `__LINE__` was expanded outside system headers.
    pub line_macros: Vec<Loc>,
    pub warnings: Vec<Diagnostic>,
    /// With `text_only`, the `#define` lines of the macros that are defined at the end.
    pub macro_definitions: Vec<String>,
    /// With [`Files::with_kept`], the ends of the headers that are kept.
    pub milestones: Vec<Milestone>,
}

type Fallible<T> = Result<T, Box<Diagnostic>>;

fn error<T>(loc: Loc, message: impl Into<String>) -> Fallible<T> {
    Err(Box::new(Diagnostic::error(loc, message)))
}

fn over_limit<T>(loc: Loc, message: String) -> Fallible<T> {
    Err(Box::new(Diagnostic::error(loc, message).with_kind(base::Kind::Limit)))
}

/// A file that is being read.
#[derive(Clone, Copy)]
struct Frame<'a> {
    file: &'a File,
    /// The index of the next token.
    at: usize,
    /// Where `#include_next` starts its search.
    next_folder: Option<usize>,
    is_system: bool,
}

/// Names that the preprocessor looks for.
struct Words {
    defined: Name,
    va_args: Name,
    va_opt: Name,
    pragma_operator: Name,
    microsoft_pragma: Name,
}

/// What lasts from one file to the next has to go into a [`snapshot`], and what is observed into the [`trail`].
struct Preprocessor<'a> {
    session: &'a Session,
    files: &'a Files<'a>,
    config: &'a Config<'a>,
    search: Search<'a>,
    kept: kept::State<'a>,
    resume: Option<resume::State<'a>>,
    interner: Interner<'a>,
    words: Words,
    frame: Frame<'a>,
    /// The files that include the current one, each with the place where it goes on.
    includers: Vec<(Frame<'a>, Loc, base::trace::Span)>,
    includes: include::State<'a>,
    macros: macros::Table<'a>,
    pushed_macros: HashMap<Name, Vec<Option<usize>>>,
    expansion: expand::State,
    deferred_pragmas: Vec<(Loc, Vec<PpToken>)>,
    counter: u64,
    output: output::Output,
    diagnostics: Vec<Diagnostic>,
}

/// Runs one pass. The diagnostics of a failed pass include its warnings.
pub fn preprocess(files: &Files, config: &Config) -> Result<Preprocessed, Vec<Diagnostic>> {
    let mut interner = Interner::new(&files.session.names);
    let start = files.add_text("<start>", String::new(), &mut interner).map_err(|problem| vec![problem])?;
    let mut preprocessor = Preprocessor::new(files, config, interner, start);
    let outcome = preprocessor.read_inputs();
    preprocessor.resume.iter().for_each(resume::State::save_trail);
    let macro_definitions = if config.text_only { preprocessor.macros.definitions(files.session) } else { Vec::new() };
    let Preprocessor { output, mut diagnostics, frame, .. } = preprocessor;
    let failed = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
    match outcome {
        Ok(()) if failed => {}
        Ok(()) => match output.finish(files.session, frame.file.lexed.tokens[frame.at].loc) {
            Ok(finished)
                if !config.text_only
                    && let Some(problem) = lookalike::find(files.session, &finished) =>
            {
                diagnostics.push(problem)
            }
            Ok(finished) => return Ok(Preprocessed { warnings: diagnostics, macro_definitions, ..finished }),
            Err(problem) => diagnostics.push(*problem),
        },
        Err(problem) => diagnostics.push(*problem),
    }
    Err(diagnostics)
}

impl<'a> Preprocessor<'a> {
    fn new(files: &'a Files<'a>, config: &'a Config<'a>, mut interner: Interner<'a>, start: &'a File) -> Self {
        let words = Words {
            defined: interner.intern("defined"),
            va_args: interner.intern("__VA_ARGS__"),
            va_opt: interner.intern("__VA_OPT__"),
            pragma_operator: interner.intern("_Pragma"),
            microsoft_pragma: interner.intern("__pragma"),
        };
        Preprocessor {
            session: files.session,
            files,
            config,
            search: config.search,
            kept: kept::State::new(files.kept.is_some() && !config.text_only),
            resume: resume::State::new(files, config),
            words,
            frame: Frame { file: start, at: 0, next_folder: None, is_system: true },
            includers: Vec::new(),
            includes: include::State::default(),
            macros: builtin::initial_macros(config, &mut interner),
            pushed_macros: HashMap::default(),
            expansion: expand::State::default(),
            deferred_pragmas: Vec::new(),
            counter: 0,
            output: output::Output::new(files.dialect, config, &mut interner),
            diagnostics: Vec::new(),
            interner,
        }
    }

    fn read_inputs(&mut self) -> Fallible<()> {
        let Some((last, others)) = self.config.inputs.split_last() else { return Ok(()) };
        match self.resume() {
            resume::Progress::InSource => return self.read_to_end(),
            resume::Progress::BeforeSource => {}
            resume::Progress::None => {
                others.iter().try_for_each(|input| self.read_input(input))?;
                self.pass_stop(None);
            }
        }
        self.read_input(last)
    }

    fn read_input(&mut self, input: &'a Input) -> Fallible<()> {
        let saved = matches!(input, Input::Isolated { .. }).then(|| self.macros.by_name.clone());
        let mark = self.output.mark();
        if let Input::Isolated { .. } | Input::Macros(_) = input {
            self.kept.stop_following();
        }
        if let Input::Library { folders, .. } = input {
            self.search_in(Search::among(folders));
        }
        if self.start_input(input)? {
            match input {
                Input::Include(_) | Input::Library { .. } if self.play_or_record()? => {}
                _ => self.read_to_end()?,
            }
        }
        if let Input::Library { .. } = input {
            self.search_in(self.config.search);
        }
        if let Input::Macros(_) = input {
            self.output.discard_from(mark);
        }
        if let Some(saved) = saved {
            self.macros.by_name = saved;
            self.macros.recall.forget();
        }
        Ok(())
    }

    fn search_in(&mut self, search: Search<'a>) {
        self.search = search;
        self.includes.forget_searches();
    }

    fn read_to_end(&mut self) -> Fallible<()> {
        loop {
            if self.finish_expansions() {
                self.copy_plain_text()?;
            }
            match self.next_expanded()? {
                PpToken { kind: Kind::End, .. } if self.leave_file() => {}
                PpToken { kind: Kind::End, .. } => return Ok(()),
                token => self.emit(token)?,
            }
        }
    }

    #[inline]
    fn emit(&mut self, token: PpToken) -> Fallible<()> {
        match token.kind {
            Kind::Pragma => self.emit_deferred_pragma(token),
            Kind::Identifier if token.text == self.words.pragma_operator => self.pragma_operator(token)?,
            Kind::Identifier if token.text == self.words.microsoft_pragma && self.config.microsoft_extensions => {
                self.microsoft_pragma(token)?
            }
            Kind::Punctuator if token.text == base::sym::HASH && self.expanded_pragma(token)? => {}
            _ => self.output.push_checked(token)?,
        }
        Ok(())
    }

    /// The short way for most tokens: straight from the file to the output.
    fn copy_plain_text(&mut self) -> Fallible<()> {
        loop {
            let token = self.frame.file.lexed.tokens[self.frame.at];
            match token.kind {
                Kind::Directive | Kind::End => return Ok(()),
                Kind::Identifier if let Some(index) = self.macros.find(token.text) => {
                    let is_done = self.replay(index, token)? || self.record(index)? && self.finish_expansions();
                    if !is_done {
                        return Ok(());
                    }
                }
                _ => {
                    self.output.push(token);
                    self.frame.at += 1;
                }
            }
        }
    }

    fn text(&self, name: Name) -> &'a str {
        self.session.names.text(name)
    }

    fn warn(&mut self, loc: Loc, message: String) {
        self.diagnostics.push(Diagnostic::warning(base::Warning::Directive, loc, message));
    }
}

/// The text of some tokens, with a space wherever the source had any.
fn spell(session: &Session, tokens: &[PpToken]) -> String {
    let mut text = String::new();
    for token in tokens.iter().filter(|token| token.kind != Kind::Pragma) {
        if token.has(lex::SPACE_BEFORE) && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(session.names.text(token.text));
    }
    text
}

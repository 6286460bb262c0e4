//! The state of a pass as bytes. Names and files are numbered afresh, since each session has its own ids for them.

use super::lex::{Kind, PpToken};
use super::macros::Definition;
use super::resume::{Progress, State};
use super::{FileChange, FileChangeKind, Frame, Input, Preprocessor};
use crate::{Pos, Pragma, Provenance, Shown, Token, TokenKind};
use base::{FileId, HashMap, Loc, Name, Names, Origin};
use serde::{Deserialize, Serialize};

const KINDS: [TokenKind; 8] = {
    use TokenKind::*;
    [Identifier, Keyword, Punctuator, Number, Character, String, Stray, End]
};
const SHOWN: [Shown; 4] = [Shown::Plainly, Shown::Not, Shown::AsMicrosofts, Shown::AsFinally];
const PROVENANCES: [Provenance; 3] = [Provenance::Written, Provenance::UsersMacro, Provenance::SystemMacro];
/// Those that a macro's definition has.
const WRITTEN_KINDS: [Kind; 8] = {
    use Kind::*;
    [Identifier, Punctuator, Number, Character, String, HeaderName, Stray, Directive]
};

const MAX_NAMES: usize = 1 << 24;

/// A token's name in three bytes, its kind and flags in one, and its offset.
type Packed = [u8; 8];
/// A file's number and an offset.
type Place = (u32, u32);

/// Tokens follow it, in the order of `runs`.
#[derive(Default, Serialize, Deserialize)]
struct Head {
    /// All but the fixed ones, end to end.
    spellings: String,
    spelling_lengths: Vec<u32>,
    /// For the output, the words of pragmas and the macros: each file in turn, and how many tokens it has in a row.
    runs: [Vec<(u32, u32)>; 3],
    /// The length of each, and whether it is a system header's.
    macros: Vec<(u32, bool)>,
    bindings: Vec<(u32, u32)>,
    pushed: Vec<(u32, Vec<Option<usize>>)>,
    pragmas: Vec<(Pos, Place, Pos, Pos)>,
    file_changes: Vec<(Pos, u32, FileChangeKind<Place>, Place, bool)>,
    line_macros: Vec<Place>,
    dependencies: Vec<u32>,
    once: Vec<u32>,
    inclusions: usize,
    counter: u64,
    /// The source first.
    open: Vec<OpenFile>,
}

#[derive(Serialize, Deserialize)]
struct OpenFile {
    /// The offset means nothing for the last one.
    resumed_at: Place,
    at: usize,
    next_folder: Option<usize>,
    is_system: bool,
}

struct Writer<'a> {
    names: &'a Names,
    /// By index. Zero until it has one.
    name_numbers: Vec<u32>,
    file_numbers: HashMap<FileId, u32>,
    head: Head,
    tokens: Vec<Packed>,
}

impl Writer<'_> {
    #[inline]
    fn name(&mut self, name: Name) -> u32 {
        if name.index() < Names::FIXED {
            return name.index() as u32;
        }
        let number = &mut self.name_numbers[name.index()];
        if *number == 0 {
            *number = (Names::FIXED + self.head.spelling_lengths.len()) as u32;
            self.head.spellings.push_str(self.names.text(name));
            self.head.spelling_lengths.push(self.names.text(name).len() as u32);
        }
        *number
    }

    fn place(&self, loc: Loc) -> Place {
        (self.file_numbers[&loc.file], loc.offset)
    }

    fn tokens(&mut self, tokens: impl Iterator<Item = (Name, u8, Loc)>) -> Vec<(u32, u32)> {
        let mut runs: Vec<(FileId, u32)> = Vec::new();
        self.tokens.reserve(tokens.size_hint().0);
        for (name, tag, loc) in tokens {
            match runs.last_mut() {
                Some((file, count)) if *file == loc.file => *count += 1,
                _ => runs.push((loc.file, 1)),
            }
            let word = u64::from(self.name(name)) | u64::from(tag) << 24 | u64::from(loc.offset) << 32;
            self.tokens.push(word.to_le_bytes());
        }
        runs.into_iter().map(|(file, count)| (self.file_numbers[&file], count)).collect()
    }
}

struct Reader<'b> {
    names: Vec<Name>,
    files: Vec<FileId>,
    tokens: &'b [Packed],
}

impl Reader<'_> {
    fn loc(&self, (file, offset): Place) -> Loc {
        Loc { file: self.files[file as usize], offset }
    }

    /// `room` times their number is reserved.
    fn tokens<T>(&mut self, runs: &[(u32, u32)], room: usize, make: impl Fn(Name, u8, Loc) -> T) -> Vec<T> {
        let count: usize = runs.iter().map(|&(_, count)| count as usize).sum();
        let mut all = Vec::with_capacity(room * count);
        for &(file, count) in runs {
            let (file, run) = (self.files[file as usize], self.tokens.split_off(..count as usize).unwrap_or_default());
            all.extend(run.iter().map(|&packed| {
                let word = u64::from_le_bytes(packed);
                make(self.names[word as usize % MAX_NAMES], packed[3], Loc { file, offset: (word >> 32) as u32 })
            }));
        }
        all
    }
}

impl<'a> Preprocessor<'a> {
    /// The head and the tokens.
    pub(super) fn snapshot(&self, state: &State, is_in_source: bool) -> Option<[Vec<u8>; 2]> {
        let (names, result) = (&self.session.names, &self.output.result);
        let files = state.trail.found.iter().map(|(_, text)| text.id).chain(state.own.iter().copied());
        let mut writer = Writer {
            names,
            name_numbers: vec![0; Some(names.count()).filter(|&count| count <= MAX_NAMES)?],
            file_numbers: files.zip(0..).collect(),
            head: Head { counter: self.counter, inclusions: self.includes.inclusions, ..Head::default() },
            tokens: Vec::new(),
        };
        let tagged = |&Token { text, loc, kind, space_before, provenance, shown }: &Token| {
            (text, kind as u8 | u8::from(space_before) << 3 | (provenance as u8) << 4 | (shown as u8) << 6, loc)
        };
        let macros = || self.macros.all.iter().filter_map(|it| it.written());
        writer.head.runs = [
            writer.tokens(result.tokens.tokens.iter().map(tagged)),
            writer.tokens(self.output.pragma_words.iter().map(tagged)),
            writer.tokens(macros().flatten().map(|token| (token.text, token.kind as u8 | token.flags << 3, token.loc))),
        ];
        let bound = self.macros.by_name.iter().enumerate().filter(|&(_, &binding)| binding != 0);
        let bindings = bound.map(|(name, &binding)| (writer.name(Name::new(name)), binding)).collect();
        let pushed = self.pushed_macros.iter().map(|(&name, stack)| (writer.name(name), stack.clone())).collect();

        let mut head = std::mem::take(&mut writer.head);
        let (place, number) = (|loc| writer.place(loc), |file: &FileId| writer.file_numbers[file]);
        (head.bindings, head.pushed) = (bindings, pushed);
        head.macros =
            self.macros.all.iter().filter_map(|it| Some((it.written()?.len() as u32, it.is_systems))).collect();
        let pragma = |it: &Pragma| (it.before, place(it.loc), it.words.start, it.words.end);
        head.pragmas = result.tokens.pragmas.iter().map(pragma).collect();
        let change = |it: &FileChange| (it.before, it.pragmas_before, it.kind.map(place), place(it.loc), it.is_system);
        head.file_changes = result.file_changes.iter().map(change).collect();
        head.line_macros = result.line_macros.iter().copied().map(place).collect();
        head.dependencies = result.dependencies.iter().map(number).collect();
        head.once = self.includes.once.values().flatten().map(number).collect();
        let current = is_in_source.then_some((self.frame, Loc { file: self.frame.file.id, offset: 0 }));
        for (frame, loc) in self.includers.iter().map(|&(frame, loc, _)| (frame, loc)).chain(current) {
            let Frame { file: _, at, next_folder, is_system } = frame;
            head.open.push(OpenFile { resumed_at: place(loc), at, next_folder, is_system });
        }
        Some([postcard::to_allocvec(&head).ok()?, writer.tokens.into_flattened()])
    }

    /// The trail has to end at the snapshot's stop. On `None` nothing has changed.
    pub(super) fn restore(&mut self, state: &mut State<'a>, bytes: &[u8]) -> Option<Progress> {
        let (head, tokens) = postcard::take_from_bytes::<Head>(bytes).ok()?;
        let (sources, found) = (&self.session.sources, &state.trail.found);
        let mut open = Vec::new();
        for &OpenFile { resumed_at, at, next_folder, is_system } in &head.open {
            let file = self.files.lexed(found[resumed_at.0 as usize].0, &mut self.interner).ok()??;
            open.push((Frame { file, at, next_folder, is_system }, resumed_at));
        }
        let texts = self.config.inputs.iter().filter_map(Input::own_text);
        state.own = texts.map(|(name, text)| sources.add(name.into(), text.into(), Origin::BuiltIn)).collect();
        let mut rest = head.spellings.as_str();
        let spelled = head.spelling_lengths.iter().map(|&length| {
            let spelling;
            (spelling, rest) = rest.split_at(length as usize);
            spelling
        });
        let names = (0..Names::FIXED).map(Name::new).chain(spelled.map(self.session.names.interner())).collect();
        let mut reader = Reader {
            names,
            files: found.iter().map(|(_, text)| text.id).chain(state.own.iter().copied()).collect(),
            tokens: tokens.as_chunks().0,
        };

        let token = |text, tag: u8, loc| {
            let (kind, provenance) = (KINDS[usize::from(tag & 7)], PROVENANCES[usize::from(tag >> 4 & 3)]);
            Token { text, loc, kind, space_before: tag & 8 != 0, provenance, shown: SHOWN[usize::from(tag >> 6)] }
        };
        let written =
            |text, tag: u8, loc| PpToken { text, loc, kind: WRITTEN_KINDS[usize::from(tag & 7)], flags: tag >> 3 };
        let result = &mut self.output.result;
        result.tokens.tokens = reader.tokens(&head.runs[0], 2, token);
        self.output.pragma_words = reader.tokens(&head.runs[1], 2, token);
        let mut written = self.files.keep_tokens(reader.tokens(&head.runs[2], 1, written));
        let (loc, file) = (|place| reader.loc(place), |&number: &u32| reader.files[number as usize]);
        let pragma = |(before, place, start, end)| Pragma { before, loc: loc(place), words: start..end };
        result.tokens.pragmas = head.pragmas.into_iter().map(pragma).collect();
        for (before, pragmas_before, kind, place, is_system) in head.file_changes {
            let (kind, loc) = (kind.map(loc), loc(place));
            result.file_changes.push(FileChange { before, pragmas_before, kind, loc, is_system });
        }
        result.line_macros = head.line_macros.into_iter().map(loc).collect();
        result.dependencies = head.dependencies.iter().map(file).collect();
        result.main_file = open.first().map(|(frame, _)| frame.file.id);

        for (length, is_systems) in head.macros {
            self.macros.add(Definition::Written(written.split_off(..length as usize).unwrap_or_default()), is_systems);
        }
        self.macros.by_name.clear();
        for (name, binding) in head.bindings {
            self.macros.bind(reader.names[name as usize], Some(binding as usize - 1));
        }
        self.pushed_macros =
            head.pushed.into_iter().map(|(name, stack)| (reader.names[name as usize], stack)).collect();
        self.includes.seen = result.dependencies.iter().chain(&state.own).copied().collect();
        for number in &head.once {
            let modified = found.get(*number as usize).map_or(0, |(_, text)| text.modified);
            self.includes.once.entry((modified, sources.file(file(number)).text.len())).or_default().push(file(number));
        }
        (self.includes.inclusions, self.counter) = (head.inclusions, head.counter);
        let Some((frame, _)) = open.pop() else { return Some(Progress::BeforeSource) };
        self.frame = frame;
        self.includers = open.into_iter().map(|(frame, place)| (frame, loc(place), self.header_span(frame))).collect();
        Some(Progress::InSource)
    }
}

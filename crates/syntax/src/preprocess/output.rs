//! Turning preprocessing tokens into [`Tokens`]: keywords, canonical spellings and bracket pairs.

use super::lex::{FROM_MACRO, FROM_SYSTEM_MACRO, Interner, Kind, PpToken, SPACE_BEFORE};
use super::microsoft::Keywords;
use super::{Config, Fallible, FileChange, FileChangeKind, Milestone, Preprocessed, error, over_limit};
use crate::{Pos, Pragma, Provenance, Shown, Token, TokenKind};
use base::{Diagnostic, FileId, Loc, Name, Names, Session, sym};
use target::Dialect;

const MAX_TOKENS: usize = 1 << 25;

const ALTERNATIVE_TOKENS: &[(&str, Name)] = &[
    ("and", sym::AMP_AMP),
    ("or", sym::PIPE_PIPE),
    ("not", sym::BANG),
    ("and_eq", sym::AMP_ASSIGN),
    ("bitand", sym::AMP),
    ("bitor", sym::PIPE),
    ("compl", sym::TILDE),
    ("not_eq", sym::NE),
    ("or_eq", sym::PIPE_ASSIGN),
    ("xor", sym::CARET),
    ("xor_eq", sym::CARET_ASSIGN),
];

const KEYWORD_SYNONYMS: &[(&[&str], Name)] = &[
    (&["__alignof", "__alignof__"], sym::ALIGNOF),
    (&["__asm", "__asm__"], sym::ASM),
    (&["__attribute"], sym::ATTRIBUTE),
    (&["__complex", "__complex__"], sym::COMPLEX),
    (&["__const", "__const__"], sym::CONST),
    (&["__constinit"], sym::CONSTINIT),
    (&["__decltype"], sym::DECLTYPE),
    (&["__imag"], sym::IMAG),
    (&["__inline", "__inline__"], sym::INLINE),
    (&["__real"], sym::REAL),
    (&["__restrict"], sym::RESTRICT),
    (&["__signed", "__signed__"], sym::SIGNED),
    (&["__typeof"], sym::TYPEOF),
    (&["__volatile", "__volatile__"], sym::VOLATILE),
];

pub(super) fn alternative_token(word: &str) -> Option<Name> {
    ALTERNATIVE_TOKENS.iter().find(|(spelling, _)| *spelling == word).map(|&(_, name)| name)
}

fn reserved_since(keyword: Name) -> Dialect {
    use sym::*;
    match keyword {
        ALIGNAS | ALIGNOF | CHAR16_T | CHAR32_T | CONSTEXPR | DECLTYPE | NOEXCEPT | NULLPTR | STATIC_ASSERT
        | THREAD_LOCAL => Dialect::Cxx11,
        CHAR8_T | CO_AWAIT | CO_RETURN | CO_YIELD | CONCEPT | CONSTEVAL | CONSTINIT | REQUIRES => Dialect::Cxx20,
        _ => Dialect::Cxx98,
    }
}

/// How to write `keyword` so that the host compiler takes it for one in `dialect`.
pub(super) fn portable_spelling(keyword: Name, dialect: Dialect) -> Option<&'static str> {
    if reserved_since(keyword) <= dialect && keyword != sym::ALIGNOF {
        return None;
    }
    // `__alignof` also takes an expression, and no dialect warns of it.
    KEYWORD_SYNONYMS.iter().find(|&&(_, name)| name == keyword).map(|(spellings, _)| spellings[0])
}

/// How much output there is at some moment.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    tokens: usize,
    pragmas: usize,
    pragma_words: usize,
    file_changes: usize,
}

/// A copy of the output after a mark.
pub(super) struct Part {
    start: Mark,
    tokens: Vec<Token>,
    pragmas: Vec<Pragma>,
    pragma_words: Vec<Token>,
    file_changes: Vec<FileChange>,
}

impl Part {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.tokens[..]) + size_of_val(&self.pragma_words[..]) + size_of_val(&self.file_changes[..])
    }
}

pub(super) struct Output {
    pub result: Preprocessed,
    pub pragma_words: Vec<Token>,
    /// What each word becomes, by the index of its name. Words past the end are identifiers.
    words: Vec<(Name, TokenKind)>,
    microsoft: Option<Keywords>,
    text_only: bool,
}

impl Output {
    pub fn new(dialect: Dialect, config: &Config, interner: &mut Interner) -> Self {
        let mut output = Output {
            result: Preprocessed::default(),
            pragma_words: Vec::new(),
            words: Vec::new(),
            microsoft: (config.microsoft_extensions && !config.text_only).then(|| Keywords::new(interner)),
            text_only: config.text_only,
        };
        if config.text_only {
            return output;
        }
        for keyword in (sym::ALIGNAS.index()..).map(Name::new).take_while(|&name| sym::is_keyword(name)) {
            if reserved_since(keyword) <= dialect {
                output.translate(keyword, keyword, TokenKind::Keyword);
            } else {
                output.translate(keyword, Names::unreserved(keyword), TokenKind::Identifier);
            }
        }
        for &(spellings, keyword) in KEYWORD_SYNONYMS {
            for spelling in spellings {
                output.translate(interner.intern(spelling), keyword, TokenKind::Keyword);
            }
        }
        for &(spelling, punctuator) in ALTERNATIVE_TOKENS {
            output.translate(interner.intern(spelling), punctuator, TokenKind::Punctuator);
        }
        if config.gnu_extensions {
            output.translate(interner.intern("typeof"), sym::TYPEOF, TokenKind::Keyword);
        }
        output
    }

    fn translate(&mut self, word: Name, text: Name, kind: TokenKind) {
        self.words.extend((self.words.len()..=word.index()).map(|index| (Name::new(index), TokenKind::Identifier)));
        self.words[word.index()] = (text, kind);
    }

    #[inline]
    fn convert(&self, token: PpToken) -> Token {
        let (text, kind) = match token.kind {
            Kind::Identifier => self.words.get(token.index()).copied().unwrap_or((token.text, TokenKind::Identifier)),
            Kind::Punctuator => (token.text, TokenKind::Punctuator),
            Kind::Number => (token.text, TokenKind::Number),
            Kind::Character => (token.text, TokenKind::Character),
            Kind::String => (token.text, TokenKind::String),
            _ => (token.text, TokenKind::Stray),
        };
        let provenance = match (token.has(FROM_SYSTEM_MACRO), token.has(FROM_MACRO)) {
            (true, _) => Provenance::SystemMacro,
            (false, true) => Provenance::UsersMacro,
            (false, false) => Provenance::Written,
        };
        Token { text, loc: token.loc, kind, space_before: token.has(SPACE_BEFORE), provenance, shown: Shown::Plainly }
    }

    #[inline]
    pub fn push(&mut self, token: PpToken) {
        let token = self.convert(token);
        match &mut self.microsoft {
            None => self.result.tokens.tokens.push(token),
            Some(keywords) => keywords.push(token, &mut self.result.tokens.tokens),
        }
    }

    #[inline]
    pub fn push_checked(&mut self, token: PpToken) -> Fallible<()> {
        if self.result.tokens.tokens.len() >= MAX_TOKENS {
            return over_limit(token.loc, format!("the file and its headers pass the limit of {MAX_TOKENS} tokens"));
        }
        self.push(token);
        Ok(())
    }

    fn next_pos(&self) -> Pos {
        self.result.tokens.tokens.len() as Pos
    }

    pub fn push_pragma(&mut self, loc: Loc, words: &[PpToken]) {
        let start = self.pragma_words.len() as Pos;
        for &word in words {
            self.pragma_words.push(self.convert(word));
        }
        let pragma = Pragma { before: self.next_pos(), loc, words: start..self.pragma_words.len() as Pos };
        self.result.tokens.pragmas.push(pragma);
        self.pragma_words.push(end_token(loc));
    }

    pub fn change_file(&mut self, kind: FileChangeKind, loc: Loc, is_system: bool) {
        let (before, pragmas_before) = (self.next_pos(), self.result.tokens.pragmas.len() as u32);
        self.result.file_changes.push(FileChange { before, pragmas_before, kind, loc, is_system });
    }

    pub fn mark(&self) -> Mark {
        let Preprocessed { tokens, file_changes, .. } = &self.result;
        Mark {
            tokens: tokens.tokens.len(),
            pragmas: tokens.pragmas.len(),
            pragma_words: self.pragma_words.len(),
            file_changes: file_changes.len(),
        }
    }

    pub fn discard_from(&mut self, mark: Mark) {
        self.result.tokens.tokens.truncate(mark.tokens);
        self.result.tokens.pragmas.truncate(mark.pragmas);
        self.result.file_changes.truncate(mark.file_changes);
    }

    pub fn part_from(&self, start: Mark) -> Part {
        Part {
            start,
            tokens: self.result.tokens.tokens[start.tokens..].to_vec(),
            pragmas: self.result.tokens.pragmas[start.pragmas..].to_vec(),
            pragma_words: self.pragma_words[start.pragma_words..].to_vec(),
            file_changes: self.result.file_changes[start.file_changes..].to_vec(),
        }
    }

    pub fn append(&mut self, part: &Part) {
        let (old, new) = (part.start, self.mark());
        let token = |pos: Pos| pos - old.tokens as Pos + new.tokens as Pos;
        let word = |pos: Pos| pos - old.pragma_words as Pos + new.pragma_words as Pos;
        self.result.tokens.tokens.extend_from_slice(&part.tokens);
        self.pragma_words.extend_from_slice(&part.pragma_words);
        self.result.tokens.pragmas.extend(part.pragmas.iter().map(|pragma| Pragma {
            before: token(pragma.before),
            words: word(pragma.words.start)..word(pragma.words.end),
            ..*pragma
        }));
        self.result.file_changes.extend(part.file_changes.iter().map(|change| FileChange {
            before: token(change.before),
            pragmas_before: change.pragmas_before - old.pragmas as u32 + new.pragmas as u32,
            ..*change
        }));
    }

    /// The tokens from `start` on are those of a recording.
    pub fn add_milestone(&mut self, start: Mark, recording: usize, is_known: bool) {
        let (from, mut key) =
            self.result.milestones.last().map_or((0, Vec::new()), |last| (last.pos, last.key.clone()));
        let own = &self.result.tokens.tokens[from as usize..start.tokens];
        key.extend(own.iter().map(|token| (token.kind as u64) << 32 | token.text.index() as u64));
        key.push(!(recording as u64));
        self.result.milestones.push(Milestone { pos: self.next_pos(), key, is_known });
    }

    pub fn add_dependency(&mut self, file: FileId) {
        self.result.dependencies.push(file);
    }

    pub fn main_file(&self) -> Option<FileId> {
        self.result.main_file
    }

    pub fn set_main_file(&mut self, file: FileId) {
        self.result.main_file = Some(file);
    }

    pub fn finish(mut self, session: &Session, end: Loc) -> Fallible<Preprocessed> {
        let unit = &mut self.result.tokens;
        let is_users = |change: &&FileChange| !session.sources.file(change.loc.file).origin.is_system();
        for change in self.result.file_changes.iter().filter(|change| change.is_system).filter(is_users) {
            unit.system_parts.entry(change.loc.file).or_insert(change.loc.offset);
        }
        unit.end = unit.tokens.len() as Pos;
        unit.tokens.push(end_token(end));
        unit.tokens.append(&mut self.pragma_words);
        unit.partners = vec![0; unit.tokens.len()];
        if !self.text_only {
            pair_brackets(session, &unit.tokens, 0..unit.end, &mut unit.partners)?;
        }
        for pragma in &mut unit.pragmas {
            pragma.words = pragma.words.start + unit.end + 1..pragma.words.end + unit.end + 1;
            // Any text may follow `#pragma region`, so only a pragma that someone parses has to be balanced.
            let first = session.names.text(unit.tokens[pragma.words.start as usize].text);
            if matches!(first, "unroll" | "pack" | "nv_mangled_name") && !self.text_only {
                pair_brackets(session, &unit.tokens, pragma.words.clone(), &mut unit.partners)?;
            }
        }
        Ok(self.result)
    }
}

fn end_token(loc: Loc) -> Token {
    Token {
        text: sym::EMPTY,
        loc,
        kind: TokenKind::End,
        space_before: true,
        provenance: Provenance::Written,
        shown: Shown::Plainly,
    }
}

/// The positions of the brackets and of the stray characters. No branch depends on a token, since none could be predicted.
fn brackets_and_strays(tokens: &[Token], range: std::ops::Range<Pos>) -> impl Iterator<Item = Pos> {
    const RUN: usize = 256;
    let runs = tokens[range.start as usize..range.end as usize].chunks(RUN).zip(range.step_by(RUN));
    runs.flat_map(|(run, start)| {
        let (mut found, mut count) = ([0u8; RUN], 0);
        for (index, token) in run.iter().enumerate() {
            found[count % RUN] = index as u8;
            count +=
                usize::from((sym::L_PAREN..=sym::R_BRACE).contains(&token.text) | (token.kind == TokenKind::Stray));
        }
        found.into_iter().take(count).map(move |index| start + Pos::from(index))
    })
}

fn pair_brackets(
    session: &Session,
    tokens: &[Token],
    range: std::ops::Range<Pos>,
    partners: &mut [Pos],
) -> Fallible<()> {
    let spelling = |pos: Pos| session.names.text(tokens[pos as usize].text);
    let mut open: Vec<(Pos, Name)> = Vec::new();
    for pos in brackets_and_strays(tokens, range) {
        let token = &tokens[pos as usize];
        match token.text {
            sym::L_PAREN => open.push((pos, sym::R_PAREN)),
            sym::L_BRACKET => open.push((pos, sym::R_BRACKET)),
            sym::L_BRACE => open.push((pos, sym::R_BRACE)),
            sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => match open.pop() {
                Some((start, closer)) if closer == token.text => {
                    partners[start as usize] = pos;
                    partners[pos as usize] = start;
                }
                Some((start, closer)) => {
                    let message = format!("expected '{}' before '{}'", session.names.text(closer), spelling(pos));
                    let note = format!("to match this '{}'", spelling(start));
                    return Err(Box::new(
                        Diagnostic::error(token.loc, message).with_note(tokens[start as usize].loc, note),
                    ));
                }
                None => return error(token.loc, format!("this '{}' closes nothing", spelling(pos))),
            },
            _ if token.kind == TokenKind::Stray && spelling(pos).contains(['"', '\'']) => {
                return error(token.loc, "this literal has no closing quote");
            }
            _ => {}
        }
    }
    match open.pop() {
        Some((start, _)) => error(tokens[start as usize].loc, format!("this '{}' is never closed", spelling(start))),
        None => Ok(()),
    }
}

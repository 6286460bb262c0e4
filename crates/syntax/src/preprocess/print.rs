//! Tokens as text with line markers, for `-E` and for the host compiler.

use super::lex::raw_byte;
use super::output::portable_spelling;
use super::scan::is_word_byte;
use super::{FileChange, FileChangeKind, Preprocessed};
use crate::{Pos, Pragma, Shown, Token, TokenKind};
use base::{FileId, Loc, Session, sym};
use std::io::Write;
use target::Dialect;

/// A string literal that holds `bytes`, for C++ and for the assembler.
pub fn quote(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    let octal = |byte: u8| format!("\\{byte:03o}");
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '"' | '\\' => text.extend(['\\', character]),
                '\0'..' ' => text.push_str(&octal(character as u8)),
                _ => text.push(character),
            }
        }
        text.extend(chunk.invalid().iter().copied().map(octal));
    }
    text + "\""
}

pub fn preprocessed_text(session: &Session, unit: &Preprocessed, dialect: Dialect) -> Vec<u8> {
    let mut printer = Printer::new(session, unit, dialect);
    for pos in 0..=unit.tokens.end {
        while let Some(pragma) = printer.next_pragma(pos) {
            printer.pragma(pragma);
        }
        printer.token(pos);
    }
    printer.finish()
}

/// Writes tokens on their own lines and, outside system headers, in their own columns where there is room.
pub struct Printer<'a> {
    session: &'a Session,
    unit: &'a Preprocessed,
    dialect: Dialect,
    out: Vec<u8>,
    changes: &'a [FileChange],
    pragmas_done: usize,
    /// The file and physical line that the current output line stands for.
    file: Option<FileId>,
    line: u32,
    /// The offsets in `file` of the line of the latest token.
    source_line: std::ops::Range<u32>,
    line_start: usize,
    is_system: bool,
    is_quiet: bool,
    skips_empty_files: bool,
    /// The files entered since the last marker: where each is included, and whether that is in a system header.
    unannounced: Vec<(Loc, bool, &'a FileChange)>,
    /// Whether inserted text has pushed the output past the source's columns.
    is_displaced: bool,
}

impl<'a> Printer<'a> {
    pub fn new(session: &'a Session, unit: &'a Preprocessed, dialect: Dialect) -> Self {
        let mut printer = Printer {
            session,
            unit,
            dialect,
            out: Vec::with_capacity(unit.tokens.tokens.len() * 6),
            changes: &unit.file_changes,
            pragmas_done: 0,
            file: None,
            line: 0,
            source_line: 0..0,
            line_start: 0,
            is_system: false,
            is_quiet: false,
            skips_empty_files: false,
            unannounced: Vec::new(),
            is_displaced: false,
        };
        // The first marker names the translation unit.
        if let Some(file) = unit.main_file {
            printer.marker(Loc { file, offset: 0 }, "");
        }
        printer
    }

    /// Catches up with what precedes the token at `pos`, as far as the next pragma, which the caller may print.
    #[inline]
    pub fn next_pragma(&mut self, pos: Pos) -> Option<&'a Pragma> {
        while let [change, rest @ ..] = self.changes
            && change.before <= pos
            && change.pragmas_before as usize <= self.pragmas_done
        {
            self.changes = rest;
            self.change_file(change);
        }
        let pragma = self.unit.tokens.pragmas.get(self.pragmas_done).filter(|pragma| pragma.before <= pos)?;
        self.pragmas_done += 1;
        Some(pragma)
    }

    /// Leaves out the markers of files from which nothing is printed.
    pub fn skip_empty_files(&mut self) {
        self.skips_empty_files = true;
    }

    fn change_file(&mut self, change: &'a FileChange) {
        let was_system = std::mem::replace(&mut self.is_system, change.is_system);
        match change.kind {
            FileChangeKind::Enter(directive) => self.unannounced.push((directive, was_system, change)),
            FileChangeKind::Return if self.unannounced.pop().is_none() => return self.marker(change.loc, " 2"),
            _ => {}
        }
        self.file = None;
        if !self.skips_empty_files {
            self.change_line(change.loc);
        }
    }

    fn announce_files(&mut self) {
        let is_system = self.is_system;
        for (directive, includer_is_system, change) in std::mem::take(&mut self.unannounced) {
            self.is_system = includer_is_system;
            // Only the way to the user's own headers needs its line numbers.
            if !includer_is_system || self.file != Some(directive.file) {
                self.marker(directive, "");
            }
            self.is_system = change.is_system;
            self.marker(change.loc, " 1");
        }
        self.file = self.file.filter(|_| self.is_system == is_system);
        self.is_system = is_system;
    }

    fn end_line(&mut self) {
        if self.out.len() > self.line_start {
            self.newline();
        }
    }

    fn newline(&mut self) {
        self.out.push(b'\n');
        self.line += 1;
        self.line_start = self.out.len();
        self.source_line = 0..0;
    }

    fn marker(&mut self, loc: Loc, flag: &str) {
        self.end_line();
        let file = self.session.sources.file(loc.file);
        let line = file.position(loc.offset).line;
        let (path, number) = file.presumed(line);
        let system = if self.is_system || self.is_quiet { " 3" } else { "" };
        _ = write!(self.out, "# {number} {}{flag}{system}", quote(path.as_os_str().as_encoded_bytes()));
        self.newline();
        (self.file, self.line) = (Some(loc.file), line);
    }

    #[inline]
    fn go_to_line(&mut self, loc: Loc) {
        if self.file != Some(loc.file) || !self.source_line.contains(&loc.offset) {
            self.change_line(loc);
        }
    }

    fn change_line(&mut self, loc: Loc) {
        self.announce_files();
        let file = self.session.sources.file(loc.file);
        let position = file.position(loc.offset);
        match position.line.checked_sub(self.line) {
            Some(gap @ 0..48) if self.file == Some(loc.file) => (0..gap).for_each(|_| self.newline()),
            _ => self.marker(loc, ""),
        }
        let rest = &file.text.as_bytes()[loc.offset as usize..];
        let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len()) as u32;
        self.source_line = loc.offset + 1 - position.column..loc.offset + length + 1;
    }

    /// Moves to the place of the token at `pos`.
    #[inline]
    pub fn go_to(&mut self, pos: Pos) {
        let loc = self.unit.tokens.tokens[pos as usize].loc;
        if std::mem::take(&mut self.is_displaced) && self.source_line.contains(&loc.offset) {
            self.file = None;
        }
        self.go_to_line(loc);
        if !self.is_system {
            let wanted = self.line_start + (loc.offset - self.source_line.start).min(512) as usize;
            self.out.resize(self.out.len().max(wanted), b' ');
        }
    }

    #[inline]
    pub fn token(&mut self, pos: Pos) {
        self.go_to(pos);
        self.word(&self.unit.tokens.tokens[pos as usize]);
    }

    /// Writes a token where the output stands.
    #[inline]
    pub fn word(&mut self, token: &Token) {
        let portable = match token.shown {
            Shown::Plainly if token.kind == TokenKind::Keyword => portable_spelling(token.text, self.dialect),
            Shown::Plainly => None,
            Shown::Not => return,
            Shown::AsMicrosofts if token.text == sym::TRY => Some("__try"),
            Shown::AsMicrosofts if token.text == sym::CATCH => Some("__except"),
            Shown::AsMicrosofts => Some("__declspec"),
            Shown::AsFinally => Some("__finally"),
        };
        let text = portable.unwrap_or_else(|| self.session.names.text(token.text));
        let (Some(&last), Some(&first)) = (self.out.last(), text.as_bytes().first()) else { return };
        if !last.is_ascii_whitespace() && (token.space_before || self.would_join(last, first)) || first == b'#' {
            self.out.push(b' ');
        }
        if token.kind == TokenKind::String {
            self.string(text);
        } else {
            self.out.extend_from_slice(text.as_bytes());
        }
    }

    fn string(&mut self, text: &str) {
        for character in text.chars() {
            match raw_byte(character) {
                Some(byte) => self.out.push(byte),
                None if character == '\n' => self.newline(),
                None => self.out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
    }

    /// Whether a token that starts with `first` might be read as part of the one before it.
    #[inline]
    fn would_join(&self, last: u8, first: u8) -> bool {
        let is_literal_byte = |byte| is_word_byte(byte) || matches!(byte, b'"' | b'\'');
        match (last, first) {
            (b'<', b'<') => !self.out.ends_with(b"<<"),
            (b'>', b'>') => !self.out.ends_with(b">>"),
            (b'.', b'.' | b'*' | b'0'..=b'9') | (b'-' | b'=' | b':' | b'%', b'>') | (b'/' | b'>', b'*') => true,
            (b'<' | b'%', b':') | (b'<', b'%') => true,
            (b'+' | b'-' | b'&' | b'|' | b':' | b'/' | b'#', _) if first == last => true,
            (b'+' | b'-' | b'*' | b'/' | b'%' | b'^' | b'&' | b'|' | b'=' | b'!' | b'<' | b'>', b'=') => true,
            (b'.', _) if is_word_byte(first) => self.ends_in_number(),
            (_, b'.' | b'+' | b'-') if is_word_byte(last) => self.ends_in_number(),
            _ => is_literal_byte(last) && is_literal_byte(first),
        }
    }

    fn ends_in_number(&self) -> bool {
        let tail = self.out.iter().rev().take(64).take_while(|&&byte| is_word_byte(byte) || byte == b'.');
        tail.filter(|&&byte| byte != b'.').last().is_some_and(u8::is_ascii_digit)
    }

    /// Writes text of the caller's own, which has no line break.
    pub fn text(&mut self, text: &str) {
        self.out.push(b' ');
        self.out.extend_from_slice(text.as_bytes());
        self.out.push(b' ');
    }

    /// Puts what is written until the next [`Self::go_to`] on this line of another file.
    pub fn pretend(&mut self, name: &str, line: u32) {
        self.end_line();
        _ = write!(self.out, "# {line} \"{name}\"{}", if self.is_system || self.is_quiet { " 3" } else { "" });
        self.newline();
        self.file = None;
    }

    /// Turns the host compiler's warnings off or on for the tokens that follow.
    #[inline]
    pub fn set_quiet(&mut self, is_quiet: bool) {
        if is_quiet != self.is_quiet {
            self.is_quiet = is_quiet;
            self.file = self.file.filter(|_| self.is_system);
        }
    }

    /// After inserted text, lets the tokens that follow `pos` on its line have their own columns again.
    pub fn resume_at(&mut self, pos: Pos) {
        let tokens = &self.unit.tokens.tokens;
        if !self.is_system && !self.is_quiet && tokens[pos as usize].loc != tokens[pos as usize + 1].loc {
            self.is_displaced = true;
        }
    }

    /// Writes lines of the caller's own as a system header called `name`.
    pub fn lines(&mut self, name: &str, text: &str) {
        self.end_line();
        _ = write!(self.out, "# 1 \"{name}\" 3\n{text}");
        self.newline();
        self.file = None;
    }

    pub fn pragma(&mut self, pragma: &Pragma) {
        self.go_to_line(pragma.loc);
        self.end_line();
        self.out.extend_from_slice(b"#pragma ");
        for pos in pragma.words.clone() {
            self.word(&self.unit.tokens.tokens[pos as usize]);
        }
        self.newline();
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_line();
        self.out
    }
}

//! Changes to the host's tokens, and the text that results.

use crate::view::View;
use base::{HashMap, sym};
use syntax::outline::Span;
use syntax::preprocess::{Preprocessed, Printer};
use syntax::{Pos, Pragma};
use target::Dialect;

const DELETED: u8 = 1;
const STARTS_MOVED: u8 = 2;
const QUIET: u8 = 4;
const HAS_BEFORE: u8 = 8;
const HAS_AFTER: u8 = 16;
const ISOLATED: u8 = 32;

/// The file that the host compiler is told an isolated token is in. Its line there is its position.
pub(crate) const TOKEN_FILE: &str = "<token>";

#[derive(Clone)]
pub(crate) enum Piece {
    Text(String),
    /// Tokens that are printed here, with their own edits, and not in their place.
    Moved(Span),
}

impl<T: Into<String>> From<T> for Piece {
    fn from(text: T) -> Self {
        Piece::Text(text.into())
    }
}

#[derive(Clone)]
pub(crate) struct Edits {
    flags: Vec<u8>,
    before: HashMap<Pos, Vec<Piece>>,
    after: HashMap<Pos, Vec<Piece>>,
    /// The ends of the moved spans, by their starts. One may be inside another.
    moved: HashMap<Pos, Vec<Pos>>,
}

impl Edits {
    pub fn new(tokens: usize) -> Self {
        Edits {
            flags: vec![0; tokens],
            before: HashMap::default(),
            after: HashMap::default(),
            moved: HashMap::default(),
        }
    }

    fn update(&mut self, span: Span, set: u8, clear: u8) {
        self.flags[span.start as usize..span.end as usize].iter_mut().for_each(|flags| *flags = *flags & !clear | set);
    }

    /// Also drops what has been inserted there.
    pub fn delete(&mut self, span: Span) {
        self.update(span, DELETED, HAS_BEFORE | HAS_AFTER);
    }

    #[inline]
    pub fn is_deleted(&self, pos: Pos) -> bool {
        self.flags[pos as usize] & DELETED != 0
    }

    pub fn is_untouched(&self, pos: Pos) -> bool {
        self.flags[pos as usize] & !QUIET == 0
    }

    pub fn replace(&mut self, span: Span, text: impl Into<Piece>) {
        self.delete(span);
        self.insert_before(span.start, text);
    }

    /// The closing brace keeps its line, so that a breakpoint on a deleted line does not move on to the next function.
    pub fn replace_body(&mut self, body: Span, statements: &str) {
        self.replace(body, format!("{{{statements}"));
        self.insert_before(body.end - 1, "}");
    }

    /// Turns the host compiler's warnings off for these tokens.
    pub fn quieten(&mut self, span: Span) {
        self.update(span, QUIET, 0);
    }

    /// Makes a message about this token name it, whatever else is on its line.
    pub fn isolate(&mut self, pos: Pos) {
        self.flags[pos as usize] |= ISOLATED;
    }

    /// Also before what has been inserted there.
    pub fn prepend(&mut self, pos: Pos, text: String) {
        self.insert_before(pos, text);
        self.before.entry(pos).or_default().rotate_right(1);
    }

    pub fn insert_before(&mut self, pos: Pos, piece: impl Into<Piece>) {
        self.insert(pos, HAS_BEFORE, piece.into());
    }

    pub fn insert_after(&mut self, pos: Pos, piece: impl Into<Piece>) {
        self.insert(pos, HAS_AFTER, piece.into());
    }

    fn insert(&mut self, pos: Pos, side: u8, piece: Piece) {
        if let Piece::Moved(span) = piece {
            self.flags[span.start as usize] |= STARTS_MOVED;
            self.moved.entry(span.start).or_default().push(span.end);
        }
        let pieces = if side == HAS_BEFORE { &mut self.before } else { &mut self.after }.entry(pos).or_default();
        if self.flags[pos as usize] & side == 0 {
            pieces.clear();
        }
        self.flags[pos as usize] |= side;
        pieces.push(piece);
    }

    /// Only the tokens in `kept` are printed, whose spans are in order.
    pub fn print(&self, view: View, unit: &Preprocessed, dialect: Dialect, prelude: &str, kept: &[Span]) -> Vec<u8> {
        let mut writer = Writer { edits: self, view, printer: Printer::new(view.session, unit, dialect) };
        writer.printer.skip_empty_files();
        writer.printer.lines("<warpcc>", prelude);
        for &span in kept {
            writer.tokens(span);
        }
        writer.pragmas(view.tokens.end);
        writer.printer.finish()
    }
}

struct Writer<'a> {
    edits: &'a Edits,
    view: View<'a>,
    printer: Printer<'a>,
}

impl Writer<'_> {
    fn tokens(&mut self, span: Span) {
        let mut moved_until = 0;
        for pos in span.range() {
            let flags = self.edits.flags[pos as usize];
            if flags & STARTS_MOVED != 0 {
                let is_inside = |end: &Pos| *end < span.end || *end == span.end && pos > span.start;
                moved_until = self.edits.moved[&pos].iter().copied().filter(is_inside).fold(moved_until, Pos::max);
            }
            if pos < moved_until || flags & (DELETED | HAS_BEFORE | HAS_AFTER) == DELETED {
                continue;
            }
            self.pragmas(pos);
            self.printer.set_quiet(flags & QUIET != 0);
            self.printer.go_to(pos);
            if flags & ISOLATED != 0 {
                self.printer.pretend(TOKEN_FILE, pos);
            }
            if flags & HAS_BEFORE != 0 {
                self.pieces(&self.edits.before[&pos], pos);
            }
            if flags & DELETED == 0 {
                self.printer.word(self.view.token(pos));
            }
            if flags & HAS_AFTER != 0 {
                self.pieces(&self.edits.after[&pos], pos);
            }
        }
    }

    fn pieces(&mut self, pieces: &[Piece], pos: Pos) {
        for piece in pieces {
            match piece {
                Piece::Text(text) => self.printer.text(text),
                Piece::Moved(span) => self.tokens(*span),
            }
        }
        self.printer.resume_at(pos);
    }

    #[inline]
    fn pragmas(&mut self, pos: Pos) {
        while let Some(pragma) = self.printer.next_pragma(pos) {
            if self.is_for_host(pragma, pos) {
                self.printer.pragma(pragma);
            }
        }
    }

    /// A pragma about the statement or declaration that follows it goes when that does.
    fn is_for_host(&self, pragma: &Pragma, next: Pos) -> bool {
        let word = |index| self.view.spell(self.view.tokens.tokens[(pragma.words.start + index) as usize].text);
        match (word(0), word(1)) {
            ("GCC", "unroll" | "ivdep" | "novector") | ("clang", "loop" | "fp") | ("omp" | "acc", _) => {
                let is_last_in_block = self.view.text(next) == sym::R_BRACE;
                pragma.before == next && (is_last_in_block || !self.edits.is_deleted(next))
            }
            (_, "diagnostic") => crate::deprecation::asked_by(self.view, pragma).is_none(),
            ("unroll" | "nounroll" | "hd_warning_disable", _) => false,
            (first, _) => !first.starts_with("nv_") && !first.starts_with("diag_"),
        }
    }
}

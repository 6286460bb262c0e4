//! Questions about a run of tokens that need no name lookup.

use base::{Name, Session, sym};
use syntax::outline::Span;
use syntax::{Pos, Token, TokenKind, Tokens};

#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub session: &'a Session,
    pub tokens: &'a Tokens,
}

pub(crate) fn span(start: Pos, end: Pos) -> Span {
    Span { start, end }
}

impl<'a> View<'a> {
    /// Positions outside the translation unit read as its end.
    #[inline]
    pub fn token(self, pos: Pos) -> &'a Token {
        &self.tokens.tokens[pos.min(self.tokens.end) as usize]
    }

    #[inline]
    pub fn text(self, pos: Pos) -> Name {
        self.token(pos).text
    }

    #[inline]
    pub fn before(self, pos: Pos) -> Name {
        self.text(pos.wrapping_sub(1))
    }

    pub fn spelling(self, pos: Pos) -> &'a str {
        self.spell(self.text(pos))
    }

    pub fn spell(self, name: Name) -> &'a str {
        self.session.names.text(name)
    }

    #[inline]
    pub fn is_identifier(self, pos: Pos) -> bool {
        self.token(pos).kind == TokenKind::Identifier
    }

    pub fn is_system(self, pos: Pos) -> bool {
        self.session.sources.file(self.token(pos).loc.file).origin.is_system()
    }

    pub fn origin(self, pos: Pos) -> base::Origin {
        self.session.sources.file(self.token(pos).loc.file).origin
    }

    pub fn spell_all(self, tokens: std::ops::Range<Pos>) -> String {
        tokens.map(|pos| self.spelling(pos)).collect::<Vec<_>>().join(" ")
    }

    /// The file and the line that the host compiler is told.
    pub fn line(self, pos: Pos) -> (&'a std::path::Path, u32) {
        let (path, position) = self.session.sources.presumed(self.token(pos).loc);
        (path, position.line)
    }

    pub fn is_on_line(self, pos: Pos, path: &std::path::Path, line: u32) -> bool {
        self.line(pos) == (path, line)
    }

    pub fn spans_line(self, span: Span, path: &std::path::Path, line: u32) -> bool {
        let (first_path, first) = self.line(span.start);
        first <= line && first_path == path && line <= self.line(span.end - 1).1
    }

    #[inline]
    pub fn partner(self, pos: Pos) -> Pos {
        self.tokens.partners[pos as usize]
    }

    /// The position after the token or the bracket pair at `pos`.
    #[inline]
    pub fn after(self, pos: Pos) -> Pos {
        match self.text(pos) {
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => self.partner(pos) + 1,
            _ => pos + 1,
        }
    }

    pub fn inside(self, open: Pos) -> Span {
        span(open + 1, self.partner(open))
    }

    /// The positions in `span` that are in no bracket pair of its own.
    pub fn outermost(self, span: Span) -> impl Iterator<Item = Pos> + use<'a> {
        std::iter::successors(Some(span.start), move |&pos| Some(self.after(pos)))
            .take_while(move |&pos| pos < span.end)
    }

    /// The positions in `span`, at any depth, whose texts are wanted.
    #[inline]
    pub fn search(self, span: Span, is_wanted: impl Fn(Name) -> bool) -> impl Iterator<Item = Pos> {
        let tokens = self.tokens.tokens.get(span.start as usize..span.end as usize).unwrap_or_default();
        tokens.iter().zip(span.start..).filter(move |(token, _)| is_wanted(token.text)).map(|(_, pos)| pos)
    }

    #[inline]
    pub fn has(self, span: Span, is_wanted: impl Fn(Name) -> bool) -> bool {
        self.search(span, is_wanted).next().is_some()
    }

    pub fn find(self, span: Span, text: Name) -> Option<Pos> {
        self.outermost(span).find(|&pos| self.text(pos) == text)
    }

    pub fn after_attributes(self, mut pos: Pos) -> Pos {
        loop {
            pos = match (self.text(pos), self.text(pos + 1)) {
                (sym::ATTRIBUTE | sym::ALIGNAS, sym::L_PAREN) => self.after(pos + 1),
                (sym::L_BRACKET, sym::L_BRACKET) => self.after(pos),
                (sym::EXTENSION | sym::NOINLINE, _) => pos + 1,
                _ => return pos,
            };
        }
    }

    /// Where a specifier can be added: `[[...]]` has to come first in a declaration.
    pub fn after_standard_attributes(self, head: Pos) -> Pos {
        let leading = self.outermost(span(head, self.after_attributes(head)));
        let standard = leading.filter_map(|pos| match self.text(pos) {
            sym::L_BRACKET => Some(self.after(pos)),
            sym::ALIGNAS => Some(self.after(pos + 1)),
            _ => None,
        });
        standard.last().unwrap_or(head)
    }

    /// The positions of the names of the GNU attributes that stand directly in `span`.
    pub fn attributes(self, span: Span) -> impl Iterator<Item = Pos> + use<'a> {
        let lists = self.outermost(span).filter(move |&pos| self.is_attribute(pos));
        lists.flat_map(move |pos| self.outermost(self.inside(pos + 2)))
    }

    pub fn is_attribute(self, pos: Pos) -> bool {
        (self.text(pos), self.text(pos + 1), self.text(pos + 2)) == (sym::ATTRIBUTE, sym::L_PAREN, sym::L_PAREN)
    }

    pub fn has_attribute(self, span: Span, names: &[&str]) -> bool {
        self.attributes(span).any(|pos| names.contains(&self.spelling(pos).trim_matches('_')))
    }
}

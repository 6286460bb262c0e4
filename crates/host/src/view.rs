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

pub(crate) fn is_fundamental_type(text: Name) -> bool {
    use sym::*;
    matches!(
        text,
        VOID | BOOL | CHAR | CHAR8_T | CHAR16_T | CHAR32_T | WCHAR_T | SHORT | INT | LONG | SIGNED | UNSIGNED
    ) || matches!(text, FLOAT | DOUBLE | INT128 | AUTO)
}

pub(crate) fn is_class_key(text: Name) -> bool {
    matches!(text, sym::CLASS | sym::STRUCT | sym::UNION | sym::ENUM)
}

/// A function's parameter, or a template's.
#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    /// Without its default argument.
    pub span: Span,
    pub declarator: Declarator,
}

#[derive(Clone, Copy)]
pub(crate) struct Declarator {
    /// Where the name is, or would be.
    pub pos: Pos,
    pub name: Option<Name>,
    pub is_pack: bool,
    pub is_reference: bool,
    /// Whether `const` follows its last `*`, if it has one.
    pub is_const_pointer: Option<bool>,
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

    /// The position after the `>` that closes the `<` at `open`, taking every `<` after a name to open a list.
    pub fn after_angles(self, open: Pos) -> Option<Pos> {
        let (mut depth, mut pos) = (1, open + 1);
        let has_parameters = matches!(self.before(open), sym::TEMPLATE | sym::R_BRACKET);
        while depth > 0 {
            match self.text(pos) {
                sym::LT if self.may_open_angles(pos) => depth += 1,
                sym::GT => depth -= 1,
                sym::SHR => depth -= 2,
                sym::ASSIGN if !has_parameters => return None,
                sym::SEMI | sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE | sym::EMPTY => return None,
                _ => {}
            }
            pos = self.after(pos);
        }
        Some(pos)
    }

    /// Spaces on both sides of a `<` and a number after it are taken as the signs of a comparison.
    pub fn may_open_angles(self, pos: Pos) -> bool {
        use sym::*;
        let next = self.token(pos + 1);
        let compares = self.token(pos).space_before && next.space_before && next.kind == TokenKind::Number;
        self.is_identifier(pos - 1) && !compares
            || matches!(self.before(pos), TEMPLATE | STATIC_CAST | CONST_CAST | REINTERPRET_CAST | DYNAMIC_CAST)
    }

    /// The position after a name, perhaps qualified and with template arguments. It stops before a `::*`.
    pub fn after_path(self, mut pos: Pos) -> Option<Pos> {
        pos += Pos::from(self.text(pos) == sym::COLON_COLON);
        loop {
            pos += Pos::from(self.text(pos) == sym::TEMPLATE);
            pos = match self.text(pos) {
                sym::DECLTYPE | sym::TYPEOF => self.after(pos + 1),
                _ if !self.is_identifier(pos) => return None,
                _ if self.text(pos + 1) == sym::LT => self.after_angles(pos + 1).unwrap_or(pos + 1),
                _ => pos + 1,
            };
            if self.text(pos) != sym::COLON_COLON || self.text(pos + 1) == sym::STAR {
                return Some(pos);
            }
            pos += 1;
        }
    }

    /// Splits at the commas that are in no brackets and no template arguments.
    pub fn split(self, list: Span) -> Vec<Span> {
        let (mut pieces, mut start, mut pos) = (Vec::new(), list.start, list.start);
        while pos < list.end {
            if self.text(pos) == sym::COMMA {
                pieces.push(span(start, pos));
                start = pos + 1;
            }
            let opens = self.text(pos) == sym::LT && self.may_open_angles(pos);
            pos = opens.then(|| self.after_angles(pos)).flatten().unwrap_or(self.after(pos));
        }
        pieces.extend((start < list.end).then_some(span(start, list.end)));
        pieces
    }

    /// The position after the specifiers at `pos`, if they hold a type.
    pub fn after_specifiers(self, mut pos: Pos) -> Option<Pos> {
        use sym::*;
        let mut has_type = false;
        loop {
            pos = self.after_attributes(pos);
            match self.text(pos) {
                CONST | VOLATILE | STATIC | EXTERN | CONSTEXPR | CONSTINIT | TYPEDEF | INLINE | REGISTER | THIS => {}
                THREAD_LOCAL | TYPENAME | COMPLEX | RESTRICT => {}
                text if is_fundamental_type(text) => has_type = true,
                _ if has_type => return Some(pos),
                text if is_class_key(text) => {
                    (pos, has_type) = (self.class_specifier(pos).end, true);
                    continue;
                }
                _ => {
                    has_type = self.spelling(pos) != "__thread";
                    pos = self.after_path(pos)?;
                    continue;
                }
            }
            pos += 1;
        }
    }

    pub fn class_specifier(self, key: Pos) -> ClassSpecifier {
        let is_scoped = self.text(key) == sym::ENUM && is_class_key(self.text(key + 1));
        let start = self.after_attributes(key + 1 + Pos::from(is_scoped));
        let after_name = self.after_path(start).unwrap_or(start);
        let name = (after_name == start + 1).then_some(start);
        let mut pos = after_name + Pos::from(self.text(after_name) == sym::FINAL);
        if self.text(pos) == sym::COLON {
            let stops = |&pos: &Pos| matches!(self.text(pos), sym::L_BRACE | sym::SEMI | sym::R_PAREN);
            pos = self.outermost(span(pos, self.tokens.end)).find(stops).unwrap_or(pos);
        }
        let open = (self.text(pos) == sym::L_BRACE).then_some(pos);
        ClassSpecifier { name, open, is_scoped, end: open.map_or(after_name, |open| self.after(open)) }
    }

    pub fn declarator(self, mut pos: Pos) -> Declarator {
        let (mut is_pack, mut is_reference, mut is_const_pointer) = (false, false, None);
        loop {
            pos = self.after_attributes(pos);
            match self.text(pos) {
                sym::STAR => (is_reference, is_const_pointer) = (false, Some(false)),
                sym::AMP | sym::AMP_AMP => is_reference = true,
                sym::CONST => is_const_pointer = is_const_pointer.and(Some(true)),
                sym::VOLATILE | sym::RESTRICT => {}
                sym::ELLIPSIS => is_pack = true,
                sym::L_PAREN if self.starts_pointer(pos + 1) => {}
                _ if self.starts_pointer(pos) => pos = self.after_path(pos).unwrap_or(pos),
                _ => {
                    let name = self.is_identifier(pos).then(|| self.text(pos));
                    return Declarator { pos, name, is_pack, is_reference, is_const_pointer };
                }
            }
            pos += 1;
        }
    }

    pub fn starts_pointer(self, pos: Pos) -> bool {
        matches!(self.text(pos), sym::STAR | sym::AMP | sym::AMP_AMP)
            || self.after_path(pos).is_some_and(|end| self.text(end) == sym::COLON_COLON)
    }

    pub fn parameter(self, written: Span) -> Option<Parameter> {
        let end = self.find(written, sym::ASSIGN).unwrap_or(written.end);
        let declarator = self.declarator(self.after_specifiers(written.start)?.min(end));
        Some(Parameter { span: span(written.start, end), declarator })
    }

    /// Leaves out `void` and a `...` that stands alone.
    pub fn parameters(self, open: Pos) -> Vec<Parameter> {
        if self.text(open + 1) == sym::VOID && self.partner(open) == open + 2 {
            return Vec::new();
        }
        self.split(self.inside(open)).into_iter().filter_map(|written| self.parameter(written)).collect()
    }

    /// The `<` of each template header in `headers`.
    pub fn template_headers(self, headers: Span) -> Vec<Pos> {
        let (mut opens, mut pos) = (Vec::new(), headers.start);
        while pos < headers.end {
            if self.text(pos) == sym::TEMPLATE && self.text(pos + 1) == sym::LT && self.before(pos) != sym::COLON_COLON
            {
                opens.push(pos + 1);
                pos = self.after_angles(pos + 1).unwrap_or(headers.end);
            } else {
                pos = self.after(pos);
            }
        }
        opens
    }

    /// The parameters of the template header whose `<` is at `open`.
    pub fn template_parameters(self, open: Pos) -> Vec<(TemplateParameterKind, Declarator)> {
        let end = self.after_angles(open).map_or(open, |end| end - 1);
        let classify = |written: Span| {
            let (first, second) = (self.text(written.start), written.start + 1);
            if first == sym::TEMPLATE {
                let takes_types =
                    self.template_parameters(second).iter().all(|(kind, _)| *kind == TemplateParameterKind::Type);
                return Some((
                    TemplateParameterKind::Template {
                        other_head: (!takes_types).then_some(span(written.start, self.after_angles(second)?)),
                    },
                    self.declarator(self.after_angles(second)? + 1),
                ));
            }
            let names_a_type = self.after_path(second).is_some_and(|end| end > second + 1);
            if matches!(first, sym::CLASS | sym::TYPENAME) && !names_a_type {
                return Some((TemplateParameterKind::Type, self.declarator(second)));
            }
            Some((TemplateParameterKind::Value, self.parameter(written)?.declarator))
        };
        self.split(span(open + 1, end)).into_iter().filter_map(classify).collect()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TemplateParameterKind {
    Type,
    /// Or a type that a concept constrains.
    Value,
    Template {
        /// Its own template head, unless that takes only types.
        other_head: Option<Span>,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct ClassSpecifier {
    pub name: Option<Pos>,
    pub open: Option<Pos>,
    pub is_scoped: bool,
    pub end: Pos,
}

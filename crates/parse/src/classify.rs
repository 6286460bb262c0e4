//! Telling types from values [dcl.ambig.res], by the tokens where they decide it and by the oracle otherwise.

use crate::ast::{Id, Path};
use crate::cursor::{Cursor, Parsed, Reading};
use crate::name::PathMode;
use crate::specifier::is_type_keyword;
use crate::{BuiltinForm, NameClass};
use base::{Name, sym};
use syntax::{Pos, TokenKind};

#[derive(Clone, Copy)]
pub(crate) struct Local {
    name: Name,
    class: NameClass,
}

/// What is at the cursor, where either a type or an expression may be.
pub(crate) enum Start<'a> {
    /// A type, which may yet be that of a functional cast.
    Type,
    /// A name, with the token after it and that token's position.
    Name(&'a Path<'a>, Name, Pos),
    Other,
}

impl<'a> Cursor<'a, '_> {
    pub(crate) fn declare(&mut self, name: Name, class: NameClass) {
        self.locals.push(Local { name, class });
    }

    fn local(&self, name: Name) -> Option<NameClass> {
        self.locals.iter().rev().find(|local| local.name == name).map(|local| local.class)
    }

    pub(crate) fn classify(&mut self, path: &Path<'a>) -> NameClass {
        match path.last.id {
            Id::Decltype(_) => NameClass::Type,
            Id::Identifier(name) if !path.is_qualified() => {
                let member = |cursor: &mut Self| {
                    let class = cursor.oracle.classify_in_declarator(cursor.declarator_scope?, name);
                    (class != NameClass::Unknown).then_some(class)
                };
                self.local(name).or_else(|| member(self)).unwrap_or_else(|| self.oracle.classify(path))
            }
            Id::Identifier(_) if self.mentions_local(path.span.start, path.last.pos) => NameClass::Unknown,
            Id::Identifier(_) => self.oracle.classify(path),
            _ => NameClass::Function,
        }
    }

    /// Whether the tokens use a name that the oracle cannot know.
    pub(crate) fn mentions_local(&self, start: Pos, end: Pos) -> bool {
        !self.locals.is_empty()
            && (start..end).filter(|&pos| self.is_unqualified_identifier(pos)).any(|pos| {
                self.local(self.text(pos))
                    .is_some_and(|class| class != NameClass::Value || self.text(pos + 1) != sym::COLON_COLON)
            })
    }

    pub(crate) fn is_unqualified_identifier(&self, pos: Pos) -> bool {
        self.is_identifier(pos)
            && !matches!(self.text(pos.wrapping_sub(1)), sym::COLON_COLON | sym::DOT | sym::ARROW | sym::TEMPLATE)
    }

    pub(crate) fn names_type(&mut self, path: &Path<'a>) -> bool {
        matches!(self.classify(path), NameClass::Type | NameClass::TypeTemplate)
    }

    pub(crate) fn builtin_form(&mut self) -> Option<BuiltinForm> {
        let may_be =
            self.ahead(1) == sym::L_PAREN && self.is_identifier(self.pos) && self.spelling(self.pos).starts_with("__");
        if may_be { self.oracle.builtin_form(self.current) } else { None }
    }

    pub(crate) fn starts_path(&self) -> bool {
        self.is_identifier(self.pos)
            || self.current == sym::DECLTYPE && (self.ahead(2), self.ahead(3)) != (sym::AUTO, sym::R_PAREN)
            || self.current == sym::COLON_COLON && !matches!(self.ahead(1), sym::NEW | sym::DELETE)
    }

    /// Parses a name and goes back. Gives it, the token after it and that token's position.
    pub(crate) fn peek_path(&mut self, mode: PathMode<'a>) -> Parsed<(&'a Path<'a>, Name, Pos)> {
        let start = self.checkpoint();
        let peeked = (self.path(mode)?, self.current, self.pos);
        self.rewind(start);
        Ok(peeked)
    }

    pub(crate) fn peek_start(&mut self) -> Parsed<Start<'a>> {
        if !self.starts_path() {
            return Ok(if is_type_keyword(self.current) { Start::Type } else { Start::Other });
        }
        if let Some(form) = self.builtin_form() {
            return Ok(if form == BuiltinForm::Type { Start::Type } else { Start::Other });
        }
        let (path, next, pos) = self.peek_path(PathMode::Expression)?;
        let continues_type =
            matches!(next, sym::CONST | sym::VOLATILE | sym::RESTRICT | sym::AUTO | sym::DECLTYPE | sym::ATTRIBUTE);
        let is_type = matches!(path.last.id, Id::Decltype(_)) || continues_type || self.is_identifier(pos);
        Ok(if is_type { Start::Type } else { Start::Name(path, next, pos) })
    }

    /// Whether an abstract declarator follows the name `path`, starting with `next` at `pos`.
    pub(crate) fn starts_derived_type(&mut self, path: &Path<'a>, next: Name, mut pos: Pos) -> bool {
        match next {
            sym::L_PAREN | sym::L_BRACKET => self.names_type(path),
            sym::STAR | sym::AMP | sym::AMP_AMP => {
                while matches!(self.text(pos), sym::STAR | sym::AMP | sym::AMP_AMP) {
                    pos += 1;
                }
                match self.text(pos) {
                    sym::COMMA | sym::GT | sym::SHR | sym::R_PAREN | sym::CONST | sym::VOLATILE | sym::RESTRICT => true,
                    // A fold in parentheses, a pack of pointers or references elsewhere.
                    sym::ELLIPSIS if self.in_angles => true,
                    sym::ELLIPSIS | sym::L_PAREN | sym::L_BRACKET | sym::ATTRIBUTE => self.names_type(path),
                    _ => self.is_identifier(pos) && self.ends_member_pointer(pos) && self.names_type(path),
                }
            }
            _ => false,
        }
    }

    /// Whether `::*` follows `pos` before the end of the argument.
    fn ends_member_pointer(&self, pos: Pos) -> bool {
        self.same_level(pos).take(64).any(|pos| self.text(pos) == sym::COLON_COLON && self.text(pos + 1) == sym::STAR)
    }

    /// Whether the `X::*` of a pointer to member is at the cursor.
    pub(crate) fn starts_member_pointer(&mut self) -> Parsed<bool> {
        let is_single = self.is_identifier(self.pos) && !matches!(self.ahead(1), sym::COLON_COLON | sym::LT);
        if is_single || !self.starts_path() {
            return Ok(false);
        }
        let peeked = self.attempt(Reading::Name, |cursor| cursor.peek_path(PathMode::Type))?;
        Ok(peeked.is_some_and(|(_, next, _)| next == sym::COLON_COLON))
    }

    /// Whether the token at `pos` can start an expression and cannot continue one.
    pub(crate) fn starts_operand_only(&self, pos: Pos) -> bool {
        match self.kind(pos) {
            TokenKind::Punctuator => matches!(self.text(pos), sym::BANG | sym::TILDE | sym::COLON_COLON),
            TokenKind::Keyword => self.text(pos) != sym::ATTRIBUTE,
            TokenKind::Stray | TokenKind::End => false,
            _ => true,
        }
    }

    pub(crate) fn starts_operand(&self, pos: Pos) -> bool {
        self.starts_operand_only(pos)
            || matches!(
                self.text(pos),
                sym::L_PAREN
                    | sym::L_BRACKET
                    | sym::PLUS
                    | sym::MINUS
                    | sym::STAR
                    | sym::AMP
                    | sym::PLUS_PLUS
                    | sym::MINUS_MINUS
            )
    }
}

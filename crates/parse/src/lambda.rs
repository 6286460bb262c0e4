//! Lambda expressions [expr.prim.lambda].

use crate::NameClass;
use crate::ast::*;
use crate::attribute::Attributes;
use crate::cursor::{Cursor, Parsed};
use crate::declarator::Certainty;
use crate::specifier::specifier;
use base::sym;

impl<'a> Cursor<'a, '_> {
    pub(crate) fn lambda(&mut self) -> Parsed<&'a Lambda<'a>> {
        let start = self.pos;
        let (default_capture, captures) = self.bracketed(sym::L_BRACKET, Self::captures)?;
        let mut attributes = Attributes::new();
        self.attributes(&mut attributes)?;
        let head = if self.current == sym::LT { Some(self.template_head(self.pos)?) } else { None };
        self.attributes(&mut attributes)?;
        let mut function =
            if self.current == sym::L_PAREN { self.parameters(Certainty::Certain)? } else { Default::default() };
        let mut specifiers = Specifiers::empty();
        loop {
            self.attributes(&mut attributes)?;
            let Some(specifier) = specifier(self.current) else { break };
            specifiers |= specifier;
            self.advance();
        }
        self.function_tail(&mut function, &mut attributes)?;
        let requires = self.requires_clause()?;
        let body = self.unparsed_body()?;
        Ok(self.alloc(Lambda {
            span: self.span_from(start),
            default_capture,
            captures,
            head: head.map(|head| self.alloc(head)),
            attributes: self.slice(&attributes),
            specifiers,
            function: self.alloc(function),
            requires,
            body,
        }))
    }

    fn captures(&mut self) -> Parsed<(Option<CaptureMode>, &'a [Capture<'a>])> {
        let default = match (self.current, self.ahead(1)) {
            (sym::ASSIGN, _) => Some(CaptureMode::Copy),
            (sym::AMP, sym::COMMA | sym::R_BRACKET) => Some(CaptureMode::Reference),
            _ => None,
        };
        if default.is_some() {
            self.advance();
        }
        if self.current == sym::R_BRACKET {
            return Ok((default, &[]));
        }
        if default.is_some() {
            self.expect(sym::COMMA)?;
        }
        Ok((default, self.separated(Self::capture)?))
    }

    fn capture(&mut self) -> Parsed<Capture<'a>> {
        let first = self.mentions.len();
        let is_copy_of_this = self.ahead(1) == sym::THIS && self.eat(sym::STAR);
        let by_reference = self.eat(sym::AMP) || self.current == sym::THIS && !is_copy_of_this;
        let mode = if by_reference { CaptureMode::Reference } else { CaptureMode::Copy };
        let is_init_pack = self.eat(sym::ELLIPSIS);
        let pos = self.pos;
        let name = if self.eat(sym::THIS) { sym::THIS } else { self.identifier()? };
        let initializer = self.initializer()?;
        if initializer.is_some() {
            self.declare(name, NameClass::Value);
        } else if name != sym::THIS {
            self.mentions.push(pos);
        }
        let expansion = if is_init_pack { Some(self.take_mentions(first)) } else { self.expansion(first) };
        Ok(Capture { pos, name, mode, initializer, expansion })
    }
}

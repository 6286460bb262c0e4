//! Attributes in all their spellings [dcl.attr].

use crate::ast::Attribute;
use crate::cursor::{Cursor, Parsed};
use base::{Name, sym};
use smallvec::SmallVec;
use syntax::{Pos, TokenKind};

pub(crate) type Attributes = SmallVec<[Attribute; 4]>;

/// g++ and clang ignore a name in any namespace but its own. The standard's is empty, and `__attribute__` is `gnu`.
fn is_heeded(vendor: &str, name: &str) -> bool {
    match vendor {
        "gnu" => name != "no_unique_address",
        "" => matches!(
            name,
            "no_unique_address" | "noreturn" | "fallthrough" | "nodiscard" | "deprecated" | "maybe_unused"
        ),
        "clang" | "_Clang" => matches!(name, "noinline" | "always_inline" | "fallthrough"),
        _ => false,
    }
}

impl Cursor<'_, '_> {
    #[inline]
    pub(crate) fn starts_attribute(&self, pos: Pos) -> bool {
        match self.text(pos) {
            sym::ATTRIBUTE | sym::ALIGNAS | sym::NOINLINE => true,
            sym::L_BRACKET => self.text(pos + 1) == sym::L_BRACKET,
            _ => false,
        }
    }

    /// The first position from `pos` on that is not in an attribute.
    pub(crate) fn after_attributes(&self, mut pos: Pos) -> Pos {
        while self.starts_attribute(pos) {
            pos = self.after(pos + Pos::from(matches!(self.text(pos), sym::ATTRIBUTE | sym::ALIGNAS)));
        }
        pos
    }

    pub(crate) fn skip_attributes(&mut self) {
        if self.starts_attribute(self.pos) {
            self.go_to(self.after_attributes(self.pos));
        }
    }

    #[inline]
    pub(crate) fn attributes(&mut self, found: &mut Attributes) -> Parsed<()> {
        while self.starts_attribute(self.pos) {
            self.attribute_specifier(found)?;
        }
        Ok(())
    }

    pub(crate) fn attribute_specifier(&mut self, found: &mut Attributes) -> Parsed<()> {
        let pos = self.pos;
        match self.current {
            sym::NOINLINE => found.push(Attribute { name: self.attribute_name()?, pos, arguments: None }),
            sym::ALIGNAS => {
                found.push(Attribute { name: self.advance(), pos, arguments: Some(self.skip_pair(sym::L_PAREN)?) });
            }
            _ => {
                let (open, form) = if self.eat(sym::ATTRIBUTE) { (sym::L_PAREN, "gnu") } else { (sym::L_BRACKET, "") };
                let list = |cursor: &mut Self| cursor.attribute_list(form, found);
                self.bracketed(open, |cursor| cursor.bracketed(open, list))?;
            }
        }
        Ok(())
    }

    fn attribute_list(&mut self, default_vendor: &str, found: &mut Attributes) -> Parsed<()> {
        let (names, mut default_vendor) = (&self.parser.session.names, default_vendor);
        if self.eat(sym::USING) {
            default_vendor = names.text(self.attribute_name()?);
            self.expect(sym::COLON)?;
        }
        loop {
            while self.eat(sym::COMMA) {}
            if matches!(self.current, sym::R_PAREN | sym::R_BRACKET) {
                return Ok(());
            }
            let pos = self.pos;
            let (mut vendor, mut name) = (default_vendor, self.attribute_name()?);
            if self.eat(sym::COLON_COLON) {
                (vendor, name) = (names.text(name), self.attribute_name()?);
            }
            let arguments = if self.current == sym::L_PAREN { Some(self.skip_pair(sym::L_PAREN)?) } else { None };
            self.eat(sym::ELLIPSIS);
            found.extend(is_heeded(vendor, names.text(name)).then_some(Attribute { name, pos, arguments }));
        }
    }

    fn attribute_name(&mut self) -> Parsed<Name> {
        if !matches!(self.kind(self.pos), TokenKind::Identifier | TokenKind::Keyword) {
            return Err(self.missing("an attribute"));
        }
        let bare = self.spelling(self.pos).strip_prefix("__").and_then(|text| text.strip_suffix("__"));
        let written = self.advance();
        Ok(bare.map_or(written, |text| self.parser.session.names.intern(text)))
    }
}

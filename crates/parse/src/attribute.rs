//! Attributes in all their spellings [dcl.attr].

use crate::ast::Attribute;
use crate::cursor::{Cursor, Parsed};
use crate::specifier::{qualifier, specifier};
use base::{Name, sym};
use smallvec::SmallVec;
use syntax::{Pos, Shown, TokenKind};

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
        "msvc" => matches!(name, "msvc::no_unique_address" | "noinline"),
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

    pub(crate) fn is_declspec(&self, pos: Pos) -> bool {
        self.parser.tokens.tokens[pos as usize].shown == Shown::AsMicrosofts && self.text(pos) == sym::ATTRIBUTE
    }

    /// A `__declspec(align(N))` among the specifiers before the key of a class's definition is the class's own.
    pub(crate) fn alignments_before(&self, key: Pos, found: &mut Attributes) {
        let mut pos = key;
        while let Some(last) = pos.checked_sub(1) {
            pos = match self.text(last) {
                sym::R_PAREN => self.parser.tokens.partners[last as usize].saturating_sub(1),
                text if qualifier(text).is_some() || specifier(text).is_some() => last,
                _ => return,
            };
            if self.is_declspec(pos) && self.spelling(pos + 3) == "align" {
                let name = self.parser.session.names.intern("aligned");
                found.push(Attribute { name, pos: pos + 3, arguments: Some(pos + 4) });
            } else if pos != last && self.text(pos) != sym::ATTRIBUTE {
                return;
            }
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
            let name = match (vendor, names.text(name)) {
                ("msvc", "no_unique_address") => names.intern("msvc::no_unique_address"),
                ("gnu", "align") if self.is_declspec(pos - 3) => names.intern("aligned"),
                _ => name,
            };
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

//! Reading tokens and jumping over what the outline does not need.

use super::{Entry, ItemFlags, ItemId, Roles};
use crate::{Pos, TokenKind, Tokens};
use base::{Name, Names, sym};

/// The state of skimming one item.
pub(super) struct Skimmer<'a> {
    pub tokens: &'a Tokens,
    pub names: &'a Names,
    pub roles: &'a Roles,
    /// The class whose members are being skimmed.
    pub class: Option<Name>,
    /// How many anonymous classes enclose the item.
    pub depth: u32,
    pub start: Pos,
    pub pos: Pos,
    /// The brace or `End` token that closes the scope. It and all after it read as the empty name.
    pub limit: Pos,
    pub item: ItemId,
    pub flags: ItemFlags,
    pub defined: Option<super::ClassBody>,
    pub entries: &'a mut Vec<Entry>,
}

/// A name as written, perhaps qualified.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub name: Name,
    pub pos: Pos,
    pub qualifier: Option<Name>,
    pub has_arguments: bool,
}

impl Skimmer<'_> {
    #[inline]
    pub fn text(&self, pos: Pos) -> Name {
        if pos < self.limit { self.tokens.tokens[pos as usize].text } else { sym::EMPTY }
    }

    #[inline]
    pub fn is(&self, pos: Pos, kind: TokenKind) -> bool {
        pos < self.limit && self.tokens.tokens[pos as usize].kind == kind
    }

    #[inline]
    pub fn is_identifier(&self, pos: Pos) -> bool {
        self.is(pos, TokenKind::Identifier)
    }

    #[inline]
    pub fn peek(&self) -> Name {
        self.text(self.pos)
    }

    pub fn eat(&mut self, text: Name) -> bool {
        let found = self.peek() == text;
        // Not `+= Pos::from(found)`: rustc 1.95 loses the comparison once this is inlined into a branch.
        if found {
            self.pos += 1;
        }
        found
    }

    /// The position after the token or the bracket pair at `pos`.
    #[inline]
    pub fn after(&self, pos: Pos) -> Pos {
        match self.text(pos) {
            sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => self.tokens.partners[pos as usize] + 1,
            _ => pos + 1,
        }
    }

    pub fn skip(&mut self) {
        self.pos = self.after(self.pos);
    }

    pub fn skip_if(&mut self, open: Name) -> bool {
        let found = self.peek() == open;
        if found {
            self.skip();
        }
        found
    }

    pub fn skip_past_semicolon(&mut self) {
        while self.pos < self.limit && !self.eat(sym::SEMI) {
            self.skip();
        }
    }

    /// Skips attributes, noting CUDA's. Says whether there were any.
    pub fn attributes(&mut self) -> bool {
        let start = self.pos;
        loop {
            match (self.peek(), self.text(self.pos + 1)) {
                (sym::ATTRIBUTE, sym::L_PAREN) => {
                    let end = self.after(self.pos + 1);
                    self.note_cuda_attributes(self.pos + 3, end);
                    self.pos = end;
                }
                (sym::ALIGNAS, sym::L_PAREN) => self.pos = self.after(self.pos + 1),
                (sym::L_BRACKET, sym::L_BRACKET) => self.skip(),
                (sym::EXTENSION | sym::NOINLINE, _) => self.pos += 1,
                _ => return self.pos != start,
            }
        }
    }

    fn note_cuda_attributes(&mut self, mut pos: Pos, end: Pos) {
        while pos < end {
            self.flags |= match self.text(pos) {
                sym::GLOBAL => ItemFlags::GLOBAL,
                sym::DEVICE => ItemFlags::DEVICE,
                sym::HOST => ItemFlags::HOST,
                sym::CONSTANT => ItemFlags::CONSTANT,
                sym::SHARED => ItemFlags::SHARED,
                sym::MANAGED => ItemFlags::MANAGED,
                sym::CUDART_BUILTIN => ItemFlags::RESTATED,
                _ => ItemFlags::empty(),
            };
            pos = self.after(pos);
        }
    }

    /// Skips a name in which every `<` after a component opens template arguments. Stops before the `::*` of a pointer
    /// to member.
    pub fn path(&mut self) -> Option<Path> {
        let mut qualifier = self.eat(sym::COLON_COLON).then_some(sym::EMPTY);
        loop {
            if qualifier.is_some() {
                self.eat(sym::TEMPLATE);
            }
            let pos = self.pos;
            let name = self.component()?;
            let has_arguments = self.peek() == sym::LT && self.template_arguments();
            if self.peek() != sym::COLON_COLON || self.text(self.pos + 1) == sym::STAR {
                return Some(Path { name, pos, qualifier, has_arguments });
            }
            self.pos += 1;
            qualifier = Some(name);
        }
    }

    fn component(&mut self) -> Option<Name> {
        match self.peek() {
            sym::DECLTYPE => {
                self.pos = self.after(self.pos + 1);
                Some(sym::EMPTY)
            }
            sym::TILDE if self.is_identifier(self.pos + 1) => {
                self.pos += 2;
                Some(sym::DESTRUCTOR)
            }
            sym::OPERATOR => {
                if let Some((name, end)) = operator_name(self.tokens, self.names, self.pos) {
                    self.pos = end;
                    return Some(name);
                }
                self.pos += 1;
                self.skip_type_until(|text| matches!(text, sym::L_PAREN | sym::R_PAREN | sym::COMMA));
                Some(sym::CONVERSION)
            }
            name if self.is_identifier(self.pos) => {
                self.pos += 1;
                Some(name)
            }
            _ => None,
        }
    }

    /// Skips tokens in which `<` opens template arguments, up to a `;` or a token for which `stop` holds.
    pub fn skip_type_until(&mut self, stop: impl Fn(Name) -> bool) {
        loop {
            self.attributes();
            match self.peek() {
                sym::EMPTY | sym::SEMI => return,
                text if stop(text) => return,
                sym::DECLTYPE | sym::TYPEOF => self.pos = self.after(self.pos + 1),
                sym::LT if self.template_arguments() => {}
                _ => self.skip(),
            }
        }
    }

    /// Skips the operands of a requires-clause [temp.pre].
    pub fn constraint(&mut self) {
        loop {
            while self.eat(sym::BANG) {}
            if self.eat(sym::REQUIRES) {
                self.skip_if(sym::L_PAREN);
                self.skip_if(sym::L_BRACE);
            } else if let Some(path) = self.path() {
                // Type traits look like calls.
                if !path.has_arguments {
                    self.skip_if(sym::L_PAREN);
                }
            } else {
                self.skip();
            }
            if !self.eat(sym::AMP_AMP) && !self.eat(sym::PIPE_PIPE) {
                return;
            }
        }
    }
}

/// The name of the operator function or literal operator whose `operator` is at `pos`, and the position after it.
/// A conversion function has none.
pub fn operator_name(tokens: &Tokens, names: &Names, pos: Pos) -> Option<(Name, Pos)> {
    let token = |offset: Pos| tokens.tokens.get((pos + offset) as usize);
    let text = |offset| token(offset).map_or(sym::EMPTY, |token| token.text);
    if token(1)?.kind == TokenKind::String {
        let attached = names.text(text(1)).strip_prefix("\"\"")?;
        let (suffix, length) = if attached.is_empty() { (names.text(text(2)), 3) } else { (attached, 2) };
        return Some((names.intern(&format!("operator\"\"{suffix}")), pos + length));
    }
    let (name, length) = match (text(1), text(2), text(3)) {
        (sym::NEW, sym::L_BRACKET, sym::R_BRACKET) => (sym::OP_NEW_ARRAY, 4),
        (sym::DELETE, sym::L_BRACKET, sym::R_BRACKET) => (sym::OP_DELETE_ARRAY, 4),
        (sym::L_PAREN, sym::R_PAREN, _) => (sym::OP_CALL, 3),
        (sym::L_BRACKET, sym::R_BRACKET, _) => (sym::OP_INDEX, 3),
        (sym::L_PAREN | sym::L_BRACKET, ..) => return None,
        (other, ..) => (sym::operator_function(other)?, 2),
    };
    Some((name, pos + length))
}

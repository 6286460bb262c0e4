//! `T name(…);` declares a function or a variable [dcl.ambig.res]. Skimming decides what the tokens do, and leaves the
//! rest to name lookup.

use super::cursor::Skimmer;
use super::declaration::is_fundamental_type;
use super::{Entry, EntryKind, ItemFlags, Outline};
use crate::TokenKind;
use base::sym;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parentheses {
    Parameters,
    Initializer,
    Either,
}

/// What an entry turns out to declare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Declared {
    Function,
    Variable,
}

impl Skimmer<'_> {
    /// What the parentheses at the cursor hold, which follow a declarator's name.
    pub(super) fn parentheses(&mut self) -> Parentheses {
        let (open, end) = (self.pos, self.after(self.pos));
        self.pos = end;
        self.attributes();
        let has_no_initializer = self.class.is_some()
            || self.flags.intersects(ItemFlags::TYPEDEF | ItemFlags::INSTANTIATION | ItemFlags::GLOBAL)
            || !matches!(self.peek(), sym::SEMI | sym::COMMA);
        self.pos = open;
        let mut found = if has_no_initializer { Parentheses::Parameters } else { Parentheses::Either };
        while found == Parentheses::Either && matches!(self.peek(), sym::L_PAREN | sym::COMMA) {
            self.pos += 1;
            let start = self.pos;
            found = self.element();
            self.pos = start;
            // After a `<`, a comma may be among template arguments.
            while self.pos < end && !matches!(self.peek(), sym::COMMA | sym::LT | sym::R_PAREN) {
                self.skip();
            }
        }
        self.pos = open;
        found
    }

    /// What the element of a list at the cursor shows the list to be.
    fn element(&mut self) -> Parentheses {
        use sym::*;
        let (start, first) = (self.pos, self.peek());
        match first {
            R_PAREN | ELLIPSIS | CONST | VOLATILE | CLASS | STRUCT | UNION | ENUM | ATTRIBUTE => {
                return Parentheses::Parameters;
            }
            L_BRACKET if self.text(start + 1) == L_BRACKET => return Parentheses::Parameters,
            _ if is_fundamental_type(first) || first == AUTO => {
                let may_be_cast = matches!(self.text(start + 1), L_PAREN | L_BRACE);
                return if may_be_cast { Parentheses::Either } else { Parentheses::Parameters };
            }
            _ if self.is_identifier(start) || matches!(first, COLON_COLON | TYPENAME | DECLTYPE) => {}
            _ if self.is(start, TokenKind::Keyword) => return Parentheses::Either,
            _ => return Parentheses::Initializer,
        }
        self.eat(TYPENAME);
        if self.path().is_none() {
            return Parentheses::Either;
        }
        // `a < b, c > d` is two comparisons, unless `a` is a template.
        let is_declared_name = self.is_identifier(self.pos) && self.is_identifier(self.pos - 1);
        let path_end = self.pos;
        while matches!(self.peek(), STAR | AMP | AMP_AMP) {
            self.pos += 1;
        }
        let lacks_operand = self.pos > path_end && matches!(self.peek(), COMMA | R_PAREN | ELLIPSIS | ASSIGN);
        let is_qualified = matches!(self.peek(), CONST | VOLATILE | RESTRICT);
        if is_declared_name || lacks_operand || is_qualified { Parentheses::Parameters } else { Parentheses::Either }
    }
}

impl Outline {
    /// Corrects `entry` by what name lookup has shown.
    pub fn settle(&mut self, entry: &Entry, declared: Declared) {
        let mut settled = Entry { is_in_doubt: false, ..*entry };
        let specializes = matches!(entry.kind, EntryKind::FunctionSpecialization | EntryKind::VariableSpecialization);
        settled.is_definition = declared == Declared::Variable;
        settled.kind = match declared {
            Declared::Function if specializes => EntryKind::FunctionSpecialization,
            Declared::Function => EntryKind::Function,
            Declared::Variable if specializes => EntryKind::VariableSpecialization,
            Declared::Variable => EntryKind::Variable,
        };
        if let Some(open) = settled.open.take_if(|_| declared == Declared::Variable) {
            settled.declarator.end = open;
        }
        let item = self.items[entry.item];
        let index =
            if entry.qualifier.is_some() { &mut self.qualified } else { &mut self.namespaces[item.namespace].names };
        let by_position = &mut self.items.entries[item.entries.0 as usize..item.entries.1 as usize];
        for entries in [by_position, index.0.entry(entry.name).or_default()] {
            if let Ok(at) = entries.binary_search_by_key(&entry.pos, |other| other.pos) {
                entries[at] = settled;
            }
        }
    }
}

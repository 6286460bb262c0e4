//! Skimming declarators, their initialisers and function bodies.

use super::cursor::{Path, Skimmer};
use super::doubt::Parentheses;
use super::{Entry, EntryKind, ItemFlags, Role, Span};
use crate::Pos;
use base::sym;

impl Skimmer<'_> {
    /// Skims up to the end of the declaration, and gives the function body if it has one.
    pub(super) fn declarators(&mut self, has_type: bool) -> Option<Option<Span>> {
        if self.eat(sym::SEMI) {
            return Some(None);
        }
        for ordinal in 0.. {
            let start = self.pos;
            let (path, parameters, is_in_doubt) = self.declarator(has_type)?;
            let has_trailing_type = self.declarator_suffixes();
            let mut entry = self.entry(path, self.declarator_kind(path, parameters));
            entry.declarator.start = start;
            entry.ordinal = ordinal;
            entry.open = parameters;
            entry.is_in_doubt = is_in_doubt;
            let mut body = None;
            if parameters.is_some() && entry.kind != EntryKind::Alias {
                if !has_type && self.is_identifier(path.pos) {
                    name_special_function(&mut entry, has_trailing_type);
                }
                body = self.function_body();
                entry.is_definition =
                    body.is_some() || self.flags.intersects(ItemFlags::DEFAULTED | ItemFlags::DELETED);
            } else {
                let has_initializer = !matches!(self.peek(), sym::SEMI | sym::COMMA);
                entry.is_definition = has_initializer || !self.flags.contains(ItemFlags::EXTERN);
            }
            if entry.kind == EntryKind::Field {
                self.flags |= ItemFlags::FIELDS;
            }
            self.entries.push(entry);
            if body.is_some() {
                return Some(body);
            }
            self.skip_initializer();
            if !self.eat(sym::COMMA) {
                break;
            }
        }
        self.eat(sym::SEMI).then_some(None)
    }

    /// Finds the declared name and, for a function, its parameters. Says whether they may be an initialiser instead.
    /// Stops after any parentheses around the name.
    fn declarator(&mut self, has_type: bool) -> Option<(Path, Option<Pos>, bool)> {
        let start = self.pos;
        let mut outermost = None;
        // The parentheses around the name that hold no pointer operator.
        let mut redundant = 0;
        let path = loop {
            self.attributes();
            let unnamed = Path { name: sym::EMPTY, pos: self.pos, qualifier: None, has_arguments: false };
            match self.peek() {
                sym::STAR | sym::AMP | sym::AMP_AMP => redundant = 0,
                sym::CONST | sym::VOLATILE | sym::RESTRICT => {}
                sym::L_PAREN => {
                    outermost.get_or_insert(self.pos);
                    redundant += 1;
                }
                sym::COLON if self.class.is_some() => return Some((unnamed, None, false)),
                sym::L_BRACKET => {
                    self.structured_bindings();
                    return Some((unnamed, None, false));
                }
                _ => {
                    let path = self.path()?;
                    if self.peek() != sym::COLON_COLON {
                        break path;
                    }
                }
            }
            self.pos += 1;
        };
        self.attributes();
        while redundant > 0 && self.eat(sym::R_PAREN) {
            redundant -= 1;
        }
        let is_void = self.text(start.wrapping_sub(1)) == sym::VOID && start == path.pos;
        let parentheses = match self.peek() {
            sym::L_PAREN if !has_type || is_void || !self.is_identifier(path.pos) => Parentheses::Parameters,
            sym::L_PAREN => self.parentheses(),
            _ => Parentheses::Initializer,
        };
        let parameters = (parentheses != Parentheses::Initializer).then_some(self.pos);
        if parameters.is_some() {
            self.skip();
        }
        if let Some(open) = outermost {
            self.pos = self.pos.max(self.after(open));
        }
        if parameters.is_none() && outermost.is_some() {
            self.skip_if(sym::L_PAREN);
        }
        Some((path, parameters, parentheses == Parentheses::Either))
    }

    fn structured_bindings(&mut self) {
        let open = self.pos;
        self.skip();
        for pos in (open + 1..self.pos - 1).step_by(2) {
            self.leak(pos, EntryKind::Variable, None);
        }
    }

    /// Skips what follows the name and its parameters. Says whether that has a trailing return type.
    fn declarator_suffixes(&mut self) -> bool {
        let mut has_trailing_type = false;
        loop {
            self.attributes();
            match self.peek() {
                sym::CONST | sym::VOLATILE | sym::RESTRICT | sym::AMP | sym::AMP_AMP => self.pos += 1,
                sym::OVERRIDE | sym::FINAL => {
                    self.flags |= ItemFlags::VIRTUAL;
                    self.pos += 1;
                }
                sym::NOEXCEPT | sym::THROW | sym::ASM => {
                    self.pos += 1;
                    self.skip_if(sym::L_PAREN);
                }
                sym::L_BRACKET => self.skip(),
                sym::L_PAREN if self.text(self.pos - 1) == sym::R_PAREN => self.skip(),
                sym::ARROW => {
                    has_trailing_type = true;
                    self.trailing_return_type();
                }
                sym::REQUIRES => {
                    self.pos += 1;
                    self.constraint();
                }
                _ => return has_trailing_type,
            }
        }
    }

    fn trailing_return_type(&mut self) {
        let start = self.pos;
        self.skip_type_until(|text| {
            matches!(
                text,
                sym::L_BRACE | sym::ASSIGN | sym::COMMA | sym::REQUIRES | sym::TRY | sym::OVERRIDE | sym::FINAL
            )
        });
        let is_deduced = (start..self.pos).any(|pos| self.text(pos) == sym::AUTO);
        self.flags.set(ItemFlags::DEDUCED, is_deduced);
    }

    fn declarator_kind(&self, path: Path, parameters: Option<Pos>) -> EntryKind {
        let specializes = self.is_explicit_specialization() || path.has_arguments;
        if self.flags.contains(ItemFlags::TYPEDEF) {
            EntryKind::Alias
        } else if self.flags.contains(ItemFlags::INSTANTIATION) {
            EntryKind::Instantiation
        } else if parameters.is_some() {
            let is_constructor = path.qualifier.or(self.class) == Some(path.name);
            let is_destructor = path.name == sym::DESTRUCTOR;
            let specializes =
                if is_constructor || is_destructor { self.is_explicit_specialization() } else { specializes };
            if specializes { EntryKind::FunctionSpecialization } else { EntryKind::Function }
        } else if specializes {
            EntryKind::VariableSpecialization
        } else if self.class.is_some() && !self.flags.intersects(ItemFlags::STATIC | ItemFlags::FRIEND) {
            EntryKind::Field
        } else {
            EntryKind::Variable
        }
    }

    fn function_body(&mut self) -> Option<Span> {
        match (self.peek(), self.text(self.pos + 1)) {
            (sym::ASSIGN, sym::DEFAULT) => self.flags |= ItemFlags::DEFAULTED,
            (sym::ASSIGN, sym::DELETE) => self.flags |= ItemFlags::DELETED,
            _ => {}
        }
        let has_handlers = self.eat(sym::TRY);
        let mut separator = sym::COLON;
        while self.eat(separator) {
            separator = sym::COMMA;
            self.path();
            self.skip();
            self.eat(sym::ELLIPSIS);
        }
        let start = self.pos;
        let body = self.skip_if(sym::L_BRACE).then_some(Span { start, end: self.pos });
        while has_handlers && self.eat(sym::CATCH) {
            self.skip_if(sym::L_PAREN);
            self.skip_if(sym::L_BRACE);
        }
        body
    }

    /// Skips to the `,`, `;` or closing bracket that ends an initialiser or a bit-field's width.
    pub(super) fn skip_initializer(&mut self) {
        let is_single = self.flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SPECIALIZATION);
        loop {
            match self.peek() {
                sym::EMPTY | sym::SEMI | sym::R_BRACE => return,
                sym::COMMA if !is_single => return,
                sym::LT if !is_single && self.may_open_list(self.pos) => self.skip_arguments_or_less(),
                _ => self.skip(),
            }
        }
    }

    fn skip_arguments_or_less(&mut self) {
        let is_template =
            !self.is_identifier(self.pos - 1) || self.roles.of(self.text(self.pos - 1)).contains(Role::TEMPLATE);
        if !(is_template && self.template_arguments()) {
            self.pos = self.close_angles(self.pos, &[]).unwrap_or(self.pos + 1);
        }
    }
}

fn name_special_function(entry: &mut Entry, has_trailing_type: bool) {
    if has_trailing_type {
        entry.kind = EntryKind::DeductionGuide;
    } else {
        entry.name = sym::CONSTRUCTOR;
    }
}

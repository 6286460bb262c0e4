//! Skimming one declaration: its headers, its specifiers and the types that they define.

use super::cursor::{Path, Skimmer};
use super::{Access, ClassBody, Entry, EntryKind, Item, ItemFlags, ItemKind, Outline, Span, class};
use crate::{Pos, TokenKind};
use base::sym;

impl Skimmer<'_> {
    /// Skims the item at the cursor. It has at least one token.
    pub(super) fn item(mut self) -> Item {
        let first_entry = self.entries.len() as u32;
        self.headers();
        let head = self.pos;
        let mut body = None;
        let kind = self.declaration(&mut body).unwrap_or_else(|| {
            self.recover();
            ItemKind::Unknown
        });
        Item {
            kind,
            flags: self.flags,
            span: Span { start: self.start, end: self.pos.clamp(self.start + 1, self.limit) },
            head,
            body,
            class: self.defined,
            namespace: Outline::GLOBAL,
            access: Access::Public,
            entries: (first_entry, self.entries.len() as u32),
        }
    }

    fn recover(&mut self) {
        while self.pos < self.limit {
            let last = self.peek();
            self.skip();
            if matches!(last, sym::SEMI | sym::L_BRACE) {
                return;
            }
        }
    }

    fn headers(&mut self) {
        loop {
            match (self.peek(), self.text(self.pos + 1)) {
                (sym::EXTENSION | sym::EXPORT, _) => self.pos += 1,
                (sym::EXTERN, sym::TEMPLATE) => {
                    self.flags |= ItemFlags::EXTERN;
                    self.pos += 1;
                }
                (sym::EXTERN, language) if self.is(self.pos + 1, TokenKind::String) => {
                    self.flags |= ItemFlags::EXTERN;
                    self.flags.set(ItemFlags::EXTERN_C, self.names.text(language) == "\"C\"");
                    self.pos += 2;
                }
                (sym::TEMPLATE, sym::LT) => {
                    self.pos += 1;
                    let is_empty = self.text(self.pos + 1) == sym::GT;
                    self.flags |= if is_empty { ItemFlags::SPECIALIZATION } else { ItemFlags::TEMPLATE };
                    if self.template_arguments() && self.eat(sym::REQUIRES) {
                        self.constraint();
                    }
                }
                (sym::TEMPLATE, _) => {
                    self.flags |= ItemFlags::INSTANTIATION;
                    self.pos += 1;
                }
                _ => return,
            }
        }
    }

    fn declaration(&mut self, body: &mut Option<Span>) -> Option<ItemKind> {
        self.attributes();
        let kind = match (self.peek(), self.text(self.pos + 1)) {
            (sym::STATIC_ASSERT, _) => ItemKind::StaticAssert,
            (sym::ASM, _) => ItemKind::Asm,
            (sym::USING, sym::NAMESPACE) => ItemKind::UsingDirective,
            (sym::USING, sym::ENUM) => ItemKind::UsingEnum,
            (sym::USING, _) => self.using()?,
            (_, sym::COLON_COLON) if self.class.is_some() && super::is_access_declaration(self.tokens, self.pos) => {
                self.pos -= 1;
                self.using()?
            }
            (sym::NAMESPACE, _) => self.name_after_keyword(EntryKind::NamespaceAlias)?,
            (sym::CONCEPT, _) => self.name_after_keyword(EntryKind::Concept)?,
            _ => {
                let has_type = self.specifiers()?;
                *body = self.declarators(has_type)?;
                return Some(ItemKind::Declaration);
            }
        };
        self.skip_past_semicolon();
        Some(kind)
    }

    /// An entry for `path`, which ends at the cursor.
    pub(super) fn entry(&self, path: Path, kind: EntryKind) -> Entry {
        Entry {
            name: path.name,
            kind,
            item: self.item,
            pos: path.pos,
            qualifier: path.qualifier,
            open: None,
            key: None,
            declarator: Span { start: path.pos, end: self.pos },
            ordinal: 0,
            is_template: self.flags.contains(ItemFlags::TEMPLATE),
            is_definition: true,
            is_in_doubt: false,
        }
    }

    /// Adds an entry for the identifier at `pos`, which the brackets at `open` do not confine.
    pub(super) fn leak(&mut self, pos: Pos, kind: EntryKind, open: Option<Pos>) {
        let path = Path { name: self.text(pos), pos, qualifier: None, has_arguments: false };
        let declarator = Span { start: pos, end: pos + 1 };
        self.entries.push(Entry { open, declarator, is_template: false, ..self.entry(path, kind) });
    }

    fn name_after_keyword(&mut self, kind: EntryKind) -> Option<ItemKind> {
        self.pos += 1;
        let path = self.path()?;
        self.entries.push(self.entry(path, kind));
        Some(ItemKind::Declaration)
    }

    fn using(&mut self) -> Option<ItemKind> {
        for ordinal in 0.. {
            self.pos += 1;
            let kind = if self.eat(sym::TYPENAME) { EntryKind::UsingType } else { EntryKind::Using };
            let path = self.path()?;
            let mut entry = Entry { ordinal, ..self.entry(path, kind) };
            if path.qualifier.is_none() {
                entry.kind = EntryKind::Alias;
            } else if self.class.is_some() && path.qualifier == Some(path.name) && kind == EntryKind::Using {
                entry.name = sym::CONSTRUCTOR;
            }
            self.entries.push(entry);
            self.eat(sym::ELLIPSIS);
            self.attributes();
            if self.peek() != sym::COMMA {
                break;
            }
        }
        if self.eat(sym::ASSIGN) && !self.flags.contains(ItemFlags::TEMPLATE) {
            self.aliased_definition();
        }
        Some(ItemKind::Declaration)
    }

    /// An alias may define a class or an enumeration, as a typedef may.
    fn aliased_definition(&mut self) {
        while self.eat(sym::CONST) || self.eat(sym::VOLATILE) {}
        if matches!(self.peek(), sym::CLASS | sym::STRUCT | sym::UNION | sym::ENUM) {
            self.flags |= ItemFlags::TYPEDEF;
            self.type_specifier();
        }
    }

    /// Stops at the first declarator, and says whether a type came before it.
    fn specifiers(&mut self) -> Option<bool> {
        let mut has_type = false;
        loop {
            self.attributes();
            match self.peek() {
                sym::STATIC => self.flags |= ItemFlags::STATIC,
                sym::EXTERN => self.flags |= ItemFlags::EXTERN,
                sym::INLINE => self.flags |= ItemFlags::INLINE,
                sym::CONSTEXPR | sym::CONSTEVAL => self.flags |= ItemFlags::CONSTEXPR,
                sym::CONST => self.flags |= ItemFlags::CONST,
                sym::TYPEDEF => self.flags |= ItemFlags::TYPEDEF,
                sym::FRIEND => self.flags |= ItemFlags::FRIEND,
                sym::VIRTUAL => self.flags |= ItemFlags::VIRTUAL,
                sym::VOLATILE | sym::MUTABLE | sym::THREAD_LOCAL | sym::REGISTER | sym::CONSTINIT => {}
                sym::COMPLEX => has_type = true,
                sym::RESTRICT | sym::TYPENAME | sym::THREAD => {}
                sym::EXPLICIT if self.text(self.pos + 1) == sym::L_PAREN => self.pos = self.after(self.pos + 1) - 1,
                sym::EXPLICIT => {}
                sym::AUTO => {
                    self.flags |= ItemFlags::DEDUCED;
                    has_type = true;
                }
                text if is_fundamental_type(text) => has_type = true,
                _ if has_type && self.peek() != sym::DECLTYPE => return Some(true),
                _ => {
                    if !self.type_specifier()? {
                        return Some(false);
                    }
                    has_type = true;
                    continue;
                }
            }
            self.pos += 1;
        }
    }

    /// Skips a type that is more than a keyword. Says no if a declarator that needs no type is at the cursor.
    fn type_specifier(&mut self) -> Option<bool> {
        let start = self.pos;
        match self.peek() {
            key @ (sym::CLASS | sym::STRUCT | sym::UNION | sym::ENUM) => {
                let first = self.entries.len();
                if key == sym::ENUM {
                    self.enum_specifier()
                } else {
                    self.class_specifier()
                }
                self.entries[first..].iter_mut().for_each(|entry| entry.key = Some(start));
            }
            sym::TYPEOF => self.pos = self.after(start + 1),
            sym::L_PAREN => return Some(false),
            sym::DECLTYPE if self.text(self.after(start + 1)) != sym::COLON_COLON => {
                if self.text(start + 2) == sym::AUTO {
                    self.flags |= ItemFlags::DEDUCED;
                }
                self.pos = self.after(start + 1);
            }
            _ => {
                let path = self.path()?;
                if self.needs_no_type(path) {
                    self.pos = start;
                    return Some(false);
                }
                // Builtins such as `__underlying_type(E)`.
                let next = self.after(self.pos);
                if self.peek() == sym::L_PAREN
                    && (self.is_identifier(next) || matches!(self.text(next), sym::STAR | sym::AMP))
                {
                    self.pos = next;
                }
            }
        }
        Some(true)
    }

    /// Whether `path`, which ends at the cursor, declares a special member function or a deduction guide.
    fn needs_no_type(&mut self, path: Path) -> bool {
        if !self.is_identifier(path.pos) {
            return path.name != sym::EMPTY;
        }
        let end = self.pos;
        self.attributes();
        let open = std::mem::replace(&mut self.pos, end);
        let next = self.after(open);
        let encloses_declarator = matches!(self.text(open + 1), sym::STAR | sym::AMP | sym::AMP_AMP)
            || self.text(next) == sym::L_PAREN
            || self.text(next) == sym::L_BRACKET && self.text(next + 1) != sym::L_BRACKET;
        self.text(open) == sym::L_PAREN
            && !encloses_declarator
            && (path.qualifier.or(self.class) == Some(path.name) || matches!(self.text(next), sym::ARROW | sym::COLON))
    }

    fn class_specifier(&mut self) {
        let key = self.pos;
        self.pos += 1;
        self.attributes();
        let path = self.path();
        let entry = path.map(|path| self.entry(path, self.class_kind(path)));
        self.attributes();
        if self.is_identifier(self.pos) && matches!(self.text(self.pos + 1), sym::COLON | sym::L_BRACE) {
            let is_final = matches!(self.names.text(self.peek()), "final" | "__final" | "sealed");
            self.pos += Pos::from(is_final);
        }
        if self.peek() == sym::COLON {
            self.skip_type_until(|text| text == sym::L_BRACE);
        }
        let open = (self.peek() == sym::L_BRACE).then_some(self.pos);
        self.defined = open.map(|open| ClassBody { name: path.map_or(sym::EMPTY, |path| path.name), key, open });
        self.skip_if(sym::L_BRACE);
        self.attributes();
        let stands_alone = self.peek() == sym::SEMI && !self.flags.contains(ItemFlags::TYPEDEF);
        match (entry, open) {
            (Some(entry), _) if open.is_some() || stands_alone => {
                self.entries.push(Entry { open, is_definition: open.is_some(), ..entry });
            }
            (None, Some(open)) if stands_alone => self.anonymous_class(open),
            _ => {}
        }
    }

    fn class_kind(&self, path: Path) -> EntryKind {
        if self.flags.contains(ItemFlags::INSTANTIATION) {
            EntryKind::Instantiation
        } else if path.has_arguments || self.is_explicit_specialization() {
            EntryKind::ClassSpecialization
        } else {
            EntryKind::Class
        }
    }

    /// A member template of an explicitly specialised class is not one.
    pub(super) fn is_explicit_specialization(&self) -> bool {
        self.flags & (ItemFlags::SPECIALIZATION | ItemFlags::TEMPLATE) == ItemFlags::SPECIALIZATION
    }

    fn anonymous_class(&mut self, open: Pos) {
        if self.class.is_some() {
            self.flags |= ItemFlags::FIELDS;
        }
        for member in class::anonymous_members(self, open) {
            self.leak(member, EntryKind::AnonymousMember, Some(open));
        }
    }

    fn enum_specifier(&mut self) {
        self.pos += 1;
        let is_scoped = self.eat(sym::CLASS) || self.eat(sym::STRUCT);
        self.attributes();
        let entry = self.path().map(|path| self.entry(path, EntryKind::Enum));
        self.attributes();
        if self.peek() == sym::COLON {
            self.skip_type_until(|text| text == sym::L_BRACE);
        }
        let open = (self.peek() == sym::L_BRACE).then_some(self.pos);
        if let Some(entry) = entry.filter(|_| open.is_some() || self.peek() == sym::SEMI) {
            self.entries.push(Entry { open, is_definition: open.is_some(), ..entry });
        }
        let Some(open) = open else { return };
        if !is_scoped {
            let first = self.entries.len();
            self.enumerators(open);
            for enumerator in &mut self.entries[first..] {
                enumerator.qualifier = entry.and_then(|entry| entry.qualifier);
            }
        }
        self.pos = self.after(open);
    }

    fn enumerators(&mut self, open: Pos) {
        self.pos = open + 1;
        while self.is_identifier(self.pos) {
            self.leak(self.pos, EntryKind::Enumerator, Some(open));
            self.pos += 1;
            self.skip_initializer();
            self.eat(sym::COMMA);
        }
    }
}

pub(super) fn is_fundamental_type(text: base::Name) -> bool {
    matches!(
        text,
        sym::VOID
            | sym::BOOL
            | sym::CHAR
            | sym::CHAR8_T
            | sym::CHAR16_T
            | sym::CHAR32_T
            | sym::WCHAR_T
            | sym::SHORT
            | sym::INT
            | sym::LONG
            | sym::SIGNED
            | sym::UNSIGNED
            | sym::FLOAT
            | sym::DOUBLE
            | sym::INT128
    )
}

//! Tells declarations from expressions, by their tokens alone.

use super::{Local, Meaning, Walker};
use crate::rewrite::site;
use crate::view::{is_class_key, is_fundamental_type, span};
use base::sym;
use syntax::outline::Span;
use syntax::{Pos, TokenKind};

impl Walker<'_, '_> {
    pub(super) fn statements(&mut self, block: Span) {
        let mut pos = block.start;
        while pos < block.end {
            pos = self.statement(span(pos, block.end));
        }
    }

    /// Walks the first statement of `rest`, and returns the position after it.
    fn statement(&mut self, rest: Span) -> Pos {
        let view = self.view;
        let pos = view.after_attributes(rest.start);
        let mut end = rest.end;
        match view.text(pos) {
            _ if pos >= rest.end => {}
            sym::L_BRACE => {
                self.scoped(|this| this.statements(view.inside(pos)));
                end = view.after(pos);
            }
            sym::IF | sym::WHILE | sym::FOR | sym::SWITCH | sym::CATCH => {
                self.scoped(|this| end = this.controlled(span(pos, rest.end)))
            }
            sym::DO => self.scoped(|this| end = this.statement(span(pos + 1, rest.end))),
            sym::ELSE | sym::TRY => end = pos + 1,
            sym::CASE | sym::DEFAULT => {
                end = view.find(span(pos, rest.end), sym::COLON).map_or(rest.end, |colon| colon + 1);
                self.expression(span(pos, end));
            }
            _ if view.is_identifier(pos) && view.text(pos + 1) == sym::COLON => end = pos + 2,
            _ => {
                let semicolon = view.find(span(pos, rest.end), sym::SEMI).unwrap_or(rest.end);
                self.simple_statement(span(rest.start, semicolon), false);
                end = semicolon + 1;
            }
        }
        end
    }

    /// A statement with a head in parentheses, whose names last through it and through any `else`.
    fn controlled(&mut self, mut rest: Span) -> Pos {
        let view = self.view;
        loop {
            let keyword = view.text(rest.start);
            let is_open = |&pos: &Pos| matches!(view.text(pos), sym::L_PAREN | sym::L_BRACE);
            let Some(mut pos) = view.outermost(rest).find(is_open) else { return rest.end };
            if view.text(pos) == sym::L_PAREN {
                let mut head = view.inside(pos);
                while let Some(semicolon) = view.find(head, sym::SEMI) {
                    self.simple_statement(span(head.start, semicolon), head.start > pos + 1);
                    head.start = semicolon + 1;
                }
                self.simple_statement(head, keyword != sym::CATCH);
                pos = view.after(pos);
            }
            self.scoped(|this| pos = this.statement(span(pos, rest.end)));
            if keyword != sym::IF || view.text(pos) != sym::ELSE {
                return pos;
            }
            rest.start = pos + 1;
            if view.text(rest.start) != sym::IF {
                return self.statement(rest);
            }
        }
    }

    /// A declaration or an expression. In a condition, a declaration has an initialiser.
    fn simple_statement(&mut self, statement: Span, is_condition: bool) {
        let view = self.view;
        let start = view.after_attributes(statement.start);
        match view.text(start) {
            sym::USING if view.text(view.after_attributes(start + 2)) == sym::ASSIGN => {
                let (name, key) = (view.text(start + 1), view.after_attributes(start + 2) + 1);
                if is_class_key(view.text(key)) && view.class_specifier(key).open.is_some() {
                    let frame = self.local_type(key);
                    site::report_type(self, &frame, key, Some((name, Meaning::Type)), statement.end);
                } else {
                    self.expression(span(start + 2, statement.end));
                }
                self.declare(name, Meaning::Type, false);
            }
            sym::NAMESPACE => self.declare(view.text(start + 1), Meaning::Statement(start), false),
            sym::USING => {
                let is_directive = matches!(view.text(start + 1), sym::NAMESPACE | sym::ENUM);
                self.declare(
                    if is_directive { sym::EMPTY } else { view.before(statement.end) },
                    Meaning::Statement(start),
                    false,
                );
            }
            _ => match view
                .after_specifiers(start)
                .filter(|&end| self.is_declaration(span(start, end), statement.end, is_condition))
            {
                Some(end) => self.declaration(span(start, end), statement.end),
                None => self.expression(statement),
            },
        }
    }

    fn is_declaration(&self, specifiers: Span, end: Pos, is_condition: bool) -> bool {
        let view = self.view;
        let first = self.find(view.text(specifiers.start)).map(|index| self.locals[index].meaning);
        let is_value = matches!(first, Some(Meaning::Variable { .. } | Meaning::Argument));
        if is_value && view.text(specifiers.start + 1) != sym::COLON_COLON
            || view.text(specifiers.start) == sym::THIS
            || specifiers.end > end
        {
            return false;
        }
        if let Some(name) = self.enclosed_name(specifiers.end) {
            let is_type = view.token(specifiers.start).kind == TokenKind::Keyword
                || first == Some(Meaning::Type) && specifiers.end == specifiers.start + 1;
            let next = (name + 1..end).map(|pos| view.text(pos)).find(|&text| text != sym::R_PAREN);
            return !is_condition
                && match next {
                    Some(sym::L_BRACE) => true,
                    Some(sym::ASSIGN) => is_type || self.names_type(specifiers) && self.find(view.text(name)).is_none(),
                    None | Some(sym::L_PAREN | sym::L_BRACKET) => is_type,
                    _ => false,
                };
        }
        let declarator = view.declarator(specifiers.end);
        if declarator.name.is_none() {
            let binds = view.text(declarator.pos) == sym::L_BRACKET && view.find(specifiers, sym::AUTO).is_some();
            return binds
                || specifiers.end == end && view.outermost(specifiers).any(|pos| is_class_key(view.text(pos)));
        }
        let next = view.after_attributes(declarator.pos + 1);
        if view.text(specifiers.end) == sym::L_PAREN {
            // `f(*p)[0] = 1` is told from `T (*p)[1] = q` by whether `p` is known already.
            let is_certain = view.token(specifiers.start).kind == TokenKind::Keyword
                || self.find(view.text(declarator.pos)).is_none();
            return is_certain
                && next + 1 == view.after(specifiers.end)
                && matches!(view.text(next + 1), sym::L_PAREN | sym::L_BRACKET);
        }
        match view.text(next) {
            sym::ASSIGN | sym::L_BRACE | sym::COLON => true,
            sym::L_PAREN if view.text(specifiers.end) == sym::AMP_AMP => false,
            sym::L_PAREN | sym::L_BRACKET | sym::COMMA => !is_condition,
            _ => next == end && !is_condition,
        }
    }

    fn declaration(&mut self, specifiers: Span, end: Pos) {
        let view = self.view;
        let first_use = self.uses.len();
        let has = |keyword| {
            view.find(span(specifiers.start, view.find(specifiers, sym::LT).unwrap_or(specifiers.end)), keyword)
                .is_some()
        };
        let key = view.outermost(specifiers).find(|&pos| is_class_key(view.text(pos)));
        let defined = key.filter(|&key| view.class_specifier(key).open.is_some());
        let frame = defined.map(|key| self.local_type(key));
        match key.and_then(|key| view.class_specifier(key).name).filter(|&name| name + 1 == end) {
            _ if frame.is_some() => {}
            Some(announced) => self.declare(view.text(announced), Meaning::Type, false),
            None => self.expression(specifiers),
        }
        let is_const = has(sym::CONST) || view.before(specifiers.end) == sym::CONST;
        let is_automatic = !has(sym::STATIC) && !has(sym::THREAD_LOCAL);
        let constexpr_at = has(sym::CONSTEXPR).then_some(specifiers.start);
        let mut first_name = None;
        for written in view.split(span(specifiers.end, end)) {
            let declarator = view.declarator(self.enclosed_name(written.start).unwrap_or(written.start));
            let is_const =
                constexpr_at.is_some() || declarator.is_const_pointer.unwrap_or(is_const) && !declarator.is_reference;
            let variable = Meaning::Variable { is_const, is_automatic, constexpr_at };
            let Some(name) = declarator.name else {
                self.expression(span(view.after(declarator.pos), written.end));
                let bound = if view.text(declarator.pos) == sym::L_BRACKET {
                    view.inside(declarator.pos)
                } else {
                    Span::default()
                };
                for pos in bound.range().filter(|&pos| view.is_identifier(pos)) {
                    self.declare(
                        view.text(pos),
                        Meaning::Variable { is_const: false, is_automatic, constexpr_at: None },
                        false,
                    );
                }
                continue;
            };
            let is_function =
                view.text(declarator.pos + 1) == sym::L_PAREN && self.holds_parameters(declarator.pos + 1);
            let meaning = match () {
                _ if has(sym::TYPEDEF) => Meaning::Type,
                _ if is_function || has(sym::EXTERN) => Meaning::Statement(specifiers.start),
                _ => variable,
            };
            first_name.get_or_insert((name, meaning));
            // The name's scope starts here, but an initialiser that can use it is no constant and holds no `auto`.
            self.expression(span(declarator.pos + 1, written.end));
            let uses = if constexpr_at.is_some() { (first_use, self.uses.len()) } else { (0, 0) };
            self.locals.push(Local { name, meaning, is_pack: false, uses });
        }
        if let (Some(key), Some(frame)) = (defined, frame) {
            site::report_type(self, &frame, key, first_name, end);
        }
    }

    /// The name of a declarator that starts at `start`, if it stands in parentheses of its own.
    fn enclosed_name(&self, start: Pos) -> Option<Pos> {
        let view = self.view;
        let name =
            (start..).find(|&pos| !matches!(view.text(pos), sym::L_PAREN | sym::STAR | sym::AMP | sym::CONST))?;
        let is_enclosed = name > start && view.before(name) == sym::L_PAREN && view.text(name + 1) == sym::R_PAREN;
        (is_enclosed && view.is_identifier(name)).then_some(name)
    }

    /// Whether some type in the file has the last name of this path.
    fn names_type(&self, path: Span) -> bool {
        let view = self.view;
        let head = view.outermost(path).take_while(|&pos| view.text(pos) != sym::LT);
        head.last().is_some_and(|last| self.rewritten.outline.has_type(view.text(last)))
    }

    fn holds_parameters(&self, open: Pos) -> bool {
        let view = self.view;
        let is_bare_type =
            |end| is_fundamental_type(view.before(end)) && !matches!(view.text(end), sym::L_PAREN | sym::L_BRACE);
        let is_parameter =
            view.after_specifiers(open + 1).is_some_and(|end| view.is_identifier(end) || is_bare_type(end));
        view.text(open + 1) == sym::R_PAREN || is_parameter
    }
}

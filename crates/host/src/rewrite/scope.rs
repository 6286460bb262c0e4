//! Skims a host function's statements for the names that they declare, and for what its lambdas mention.
//!
//! Nothing is looked up outside the function. A declaration that is missed or imagined here makes the host compiler
//! refuse the explicit captures; it cannot give a wrong layout.

use super::declarations::{Place, class_body_of, drop_asm_statements};
use super::{Rewritten, site};
use crate::view::{Declarator, TemplateParameterKind, View, is_class_key, span};
use base::{Name, sym};
use syntax::crossing::Capture;
use syntax::outline::{self, Access, Entry, EntryKind, Item, ItemFlags, Span};
use syntax::{Pos, TokenKind};

const DEEPEST_NESTING: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Type,
    Argument,
    Template {
        takes_types: bool,
    },
    Variable {
        is_const: bool,
        is_automatic: bool,
        constexpr_at: Option<Pos>,
    },
    /// The device reads the statement that starts here.
    Statement(Pos),
}

#[derive(Clone, Copy)]
pub(super) struct Local {
    pub name: Name,
    pub meaning: Meaning,
    pub is_pack: bool,
    /// For a constant, the locals that its declaration mentions, as a range of [`Walker::uses`].
    pub uses: (usize, usize),
}

/// One entry of a capture list.
pub(super) struct Captured {
    pub name: Name,
    pub mode: Capture,
    pub written: Span,
    pub initializer: Option<Span>,
    pub is_pack: bool,
}

/// A lambda or a local class that is being walked.
pub(super) struct Frame {
    /// How many locals were in scope at its start.
    pub outer_locals: usize,
    /// The index of its first entry in [`Walker::uses`].
    pub first_use: usize,
    pub default: Capture,
    pub captures: Vec<Captured>,
    pub runs_on_device: bool,
}

pub(super) struct Lambda {
    pub open: Pos,
    pub body: Span,
    /// The name in its `__device__` attribute.
    pub device: Option<Pos>,
    pub is_host: bool,
    pub has_return_type: bool,
    /// It is not generic and has no default argument.
    pub is_plain: bool,
}

pub(super) struct Walker<'r, 'a> {
    pub rewritten: &'r mut Rewritten<'a>,
    pub view: View<'a>,
    /// Innermost last.
    pub locals: Vec<Local>,
    /// Every mention of a local so far, as its index in `locals` at the time, and whether it is evaluated.
    pub uses: Vec<(usize, bool)>,
    pub frames: Vec<Frame>,
    pub class: Option<Name>,
    pub has_this: bool,
    pub is_outside_functions: bool,
    /// Whether lambdas without an annotation are wrapped too.
    wraps_all: bool,
    depth: u32,
}

pub(super) fn walk_function(
    rewritten: &mut Rewritten,
    place: Place,
    function: &Entry,
    flags: ItemFlags,
    wraps_all: bool,
) {
    let mut walker = Walker::new(rewritten, place, wraps_all);
    let qualifier = function.qualifier.filter(|&name| walker.rewritten.is_class_name(name));
    walker.class = walker.class.or(qualifier);
    walker.function(place.item, function, flags, place.class.is_some() || qualifier.is_some());
}

/// Reports the class or enumeration without a name that a namespace's declaration defines.
pub(super) fn walk_unnamed_type(rewritten: &mut Rewritten, place: Place, entries: &[Entry]) {
    let (view, item) = (rewritten.view, place.item);
    let mut head = view.outermost(span(item.head, item.span.end)).take_while(|&pos| !view.is_identifier(pos));
    let is_unnamed =
        |&key: &Pos| view.class_specifier(key).open.is_some() && !view.is_identifier(view.after_attributes(key + 1));
    let Some(key) = head
        .find(|&pos| is_class_key(view.text(pos)))
        .filter(|&key| !is_class_key(view.text(key + 1)))
        .filter(is_unnamed)
    else {
        return;
    };
    let declared = entries.iter().find_map(|entry| match entry.kind {
        EntryKind::Alias => Some((entry.name, Meaning::Type)),
        EntryKind::Variable => Some((entry.name, Meaning::Argument)),
        _ => None,
    });
    let mut walker = Walker { is_outside_functions: true, ..Walker::new(rewritten, place, false) };
    let frame = walker.new_frame(Capture::None, Vec::new(), false);
    site::report_type(&mut walker, &frame, key, declared, item.span.end - 1);
}

/// For lambdas in the initialisers of variables and members, and in aliases.
pub(super) fn walk_initializers(rewritten: &mut Rewritten, place: Place, entries: &[Entry], wraps_all: bool) {
    let mut walker = Walker::new(rewritten, place, wraps_all);
    if entries.first().is_some_and(|first| first.kind == EntryKind::Alias)
        && class_body_of(walker.view, place.item).is_none()
    {
        return walker.expression(span(place.item.head, place.item.span.end));
    }
    if let Some(first) = entries.iter().find(|entry| matches!(entry.kind, EntryKind::Variable | EntryKind::Field)) {
        let initializers = span(first.declarator.end, place.item.span.end);
        if place.item.flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT) {
            return drop_asm_statements(walker.rewritten, initializers);
        }
        walker.has_this = first.kind == EntryKind::Field;
        walker.expression(initializers);
    }
}

impl Rewritten<'_> {
    fn is_class_name(&self, name: Name) -> bool {
        let is_namespace = self.outline.namespaces.values().any(|namespace| namespace.name == name);
        name != sym::EMPTY && (!is_namespace || self.members.has_class(name))
    }
}

impl<'r, 'a> Walker<'r, 'a> {
    fn new(rewritten: &'r mut Rewritten<'a>, place: Place, wraps_all: bool) -> Self {
        let view = rewritten.view;
        let class = place.class.map(|class| class.name).filter(|&name| name != sym::EMPTY);
        let mut walker = Walker {
            rewritten,
            view,
            locals: Vec::new(),
            uses: Vec::new(),
            frames: Vec::new(),
            class,
            has_this: false,
            is_outside_functions: false,
            wraps_all,
            depth: 0,
        };
        let mut headers: Vec<Span> =
            std::iter::successors(place.class, |class| class.outer).map(|class| class.headers).collect();
        headers.insert(0, place.headers());
        for open in headers.into_iter().rev().flat_map(|headers| view.template_headers(headers)) {
            walker.declare_template_parameters(open);
        }
        walker
    }

    fn function(&mut self, item: &Item, function: &Entry, flags: ItemFlags, is_member: bool) {
        let explicit_object = function.open.is_some_and(|open| self.view.text(open + 1) == sym::THIS);
        self.has_this = is_member && !flags.intersects(ItemFlags::STATIC | ItemFlags::FRIEND) && !explicit_object;
        if let Some(open) = function.open {
            self.declare_parameters(open);
        }
        let Some(body) = item.body else { return };
        self.expression(span(function.declarator.end, body.start));
        self.statements(span(body.start, item.span.end));
    }

    fn declare(&mut self, name: Name, meaning: Meaning, is_pack: bool) {
        self.locals.push(Local { name, meaning, is_pack, uses: (0, 0) });
    }

    fn declare_template_parameters(&mut self, open: Pos) {
        for (kind, declarator) in self.view.template_parameters(open) {
            let meaning = match kind {
                TemplateParameterKind::Value if !self.is_constrained(declarator) => Meaning::Argument,
                TemplateParameterKind::Template { takes_types } => Meaning::Template { takes_types },
                _ => Meaning::Type,
            };
            if let Some(name) = declarator.name {
                self.declare(name, meaning, declarator.is_pack);
            }
        }
    }

    /// Whether the name before a template parameter's own is that of a concept.
    fn is_constrained(&self, declarator: Declarator) -> bool {
        let view = self.view;
        let end = declarator.pos - Pos::from(declarator.is_pack);
        let starts = (end.saturating_sub(64)..end).rev().filter(|&pos| view.is_identifier(pos));
        let Some(name) = starts.into_iter().find(|&pos| view.after_path(pos) == Some(end)) else { return false };
        let mut namespaces = self.rewritten.outline.namespaces.values();
        namespaces
            .any(|namespace| namespace.names.get(view.text(name)).iter().any(|entry| entry.kind == EntryKind::Concept))
    }

    fn declare_parameters(&mut self, open: Pos) {
        let inside = self.view.inside(open);
        let mut walked = inside.start;
        for parameter in self.view.parameters(open) {
            let Declarator { name: Some(name), pos, is_pack, .. } = parameter.declarator else { continue };
            // The name itself is no use of the local that it hides.
            self.expression(span(walked, pos));
            walked = pos + 1;
            self.declare(name, Meaning::Variable { is_const: false, is_automatic: true, constexpr_at: None }, is_pack);
        }
        self.expression(span(walked, inside.end));
    }

    pub(super) fn find(&self, name: Name) -> Option<usize> {
        self.locals.iter().rposition(|local| local.name == name)
    }

    fn scoped(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.depth < DEEPEST_NESTING {
            let outer = self.locals.len();
            self.depth += 1;
            walk(self);
            self.depth -= 1;
            self.locals.truncate(outer);
        }
    }

    fn statements(&mut self, block: Span) {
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
        if frame.is_none() {
            self.expression(specifiers);
        }
        let is_const = has(sym::CONST) || view.before(specifiers.end) == sym::CONST;
        let is_automatic = !has(sym::STATIC) && !has(sym::EXTERN) && !has(sym::THREAD_LOCAL);
        let constexpr_at = has(sym::CONSTEXPR).then_some(specifiers.start);
        let mut first_name = None;
        for written in view.split(span(specifiers.end, end)) {
            let declarator = view.declarator(written.start);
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
                _ if is_function => Meaning::Statement(specifiers.start),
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

    fn holds_parameters(&self, open: Pos) -> bool {
        let view = self.view;
        let is_named =
            view.after_specifiers(open + 1).is_some_and(|end| view.is_identifier(end) || view.before(end) == sym::VOID);
        view.text(open + 1) == sym::R_PAREN || is_named
    }

    fn local_type(&mut self, key: Pos) -> Frame {
        let view = self.view;
        let class = view.class_specifier(key);
        let frame = self.new_frame(Capture::None, Vec::new(), true);
        if let Some(name) = class.name {
            self.declare(view.text(name), Meaning::Type, false);
        }
        if let (Some(name), Some(open)) = (class.name, class.open.filter(|_| view.text(key) != sym::ENUM)) {
            self.host_members(view.text(name), open);
        }
        // This walk only notes what the class mentions.
        self.frames.push(frame);
        self.expression(span(key + 1, class.end));
        if let Some(open) = class.open.filter(|_| view.text(key) == sym::ENUM && !class.is_scoped) {
            for enumerator in view.split(view.inside(open)) {
                self.declare(view.text(enumerator.start), Meaning::Argument, false);
            }
        } else if let Some(open) = class.open {
            self.trap_device_members(open);
        }
        self.frames.pop().expect("the frame was pushed above")
    }

    /// Wraps the device lambdas in the member functions of a local class that run only on the host.
    fn host_members(&mut self, name: Name, open: Pos) {
        let view = self.view;
        if !self.rewritten.has_space_attribute(view.inside(open))
            || self.frames.iter().any(|frame| frame.runs_on_device)
        {
            return;
        }
        let class =
            outline::skim_class(view.tokens, &view.session.names, self.rewritten.outline, open, name, Access::Public);
        let outer = (std::mem::take(&mut self.frames), self.class.replace(name), self.has_this);
        for (id, item) in class.items.iter().filter(|(_, item)| !item.flags.contains(ItemFlags::DEVICE)) {
            if let [function @ Entry { kind: EntryKind::Function, .. }] = class.items.entries_of(id)
                && self.rewritten.has_space_attribute(item.span)
            {
                self.scoped(|this| this.function(item, function, item.flags, true));
            }
        }
        (self.frames, self.class, self.has_this) = outer;
    }

    fn trap_device_members(&mut self, open: Pos) {
        let members = self.view.inside(open);
        if self.rewritten.has_space_attribute(members) {
            let is_device = |pos: &Pos| self.view.text(*pos) == sym::DEVICE;
            if self.view.attributes(members).any(|pos| is_device(&pos)) {
                self.rewritten.device_lambdas.push(members);
                self.rewritten.edits.quieten(members);
                drop_asm_statements(self.rewritten, members);
            }
        }
    }

    fn new_frame(&self, default: Capture, captures: Vec<Captured>, runs_on_device: bool) -> Frame {
        Frame { outer_locals: self.locals.len(), first_use: self.uses.len(), default, captures, runs_on_device }
    }

    fn expression(&mut self, tokens: Span) {
        let view = self.view;
        let (mut pos, mut unevaluated_until) = (tokens.start, 0);
        while pos < tokens.end {
            match view.text(pos) {
                sym::SIZEOF | sym::ALIGNOF | sym::DECLTYPE | sym::TYPEOF if view.text(pos + 1) == sym::L_PAREN => {
                    unevaluated_until = view.after(pos + 1).max(unevaluated_until)
                }
                sym::ATTRIBUTE => pos = view.after(pos + 1) - 1,
                sym::L_BRACKET if let Some(end) = self.lambda(pos) => pos = end - 1,
                sym::L_BRACE if view.before(pos) == sym::L_PAREN && view.before(view.partner(pos)) == sym::SEMI => {
                    self.scoped(|this| this.statements(view.inside(pos)));
                    pos = view.partner(pos);
                }
                name if view.is_identifier(pos) && self.is_unqualified(pos) => {
                    self.uses.extend(self.find(name).map(|index| (index, pos >= unevaluated_until)))
                }
                _ => {}
            }
            pos += 1;
        }
    }

    fn is_unqualified(&self, pos: Pos) -> bool {
        let pos = pos - Pos::from(matches!(self.view.before(pos), sym::TEMPLATE));
        !matches!(self.view.before(pos), sym::DOT | sym::ARROW | sym::COLON_COLON)
            || self.view.before(pos) == sym::ARROW
                && self.find(self.view.text(pos)).is_some_and(|index| self.locals[index].meaning == Meaning::Type)
    }

    /// The parts of the lambda that starts at `open`, if one does, and its parameter lists.
    fn lambda_at(&self, open: Pos) -> Option<(Lambda, Option<Pos>, Option<Pos>)> {
        let view = self.view;
        let previous = view.token(open - 1);
        let follows_operand = !matches!(previous.kind, TokenKind::Punctuator | TokenKind::Keyword)
            || matches!(previous.text, sym::R_BRACKET | sym::OPERATOR | sym::DELETE | sym::THIS | sym::AUTO)
            || crate::view::is_fundamental_type(previous.text);
        if follows_operand || view.text(open + 1) == sym::L_BRACKET || previous.text == sym::L_BRACKET {
            return None;
        }
        let mut pos = view.after_attributes(view.after(open));
        let template = (view.text(pos) == sym::LT).then_some(pos);
        if template.is_some() {
            pos = view.after_attributes(view.after_angles(pos)?);
        }
        let parameters = (view.text(pos) == sym::L_PAREN).then_some(pos);
        pos = parameters.map_or(pos, |open| view.after(open));
        let mut return_type = None;
        while view.text(pos) != sym::L_BRACE {
            pos = match view.text(pos) {
                sym::ARROW => *return_type.insert(pos + 1),
                sym::NOEXCEPT | sym::THROW if view.text(pos + 1) == sym::L_PAREN => view.after(pos + 1),
                sym::MUTABLE | sym::CONSTEXPR | sym::CONSTEVAL | sym::NOEXCEPT | sym::STATIC => pos + 1,
                sym::REQUIRES => view.find(span(pos, view.tokens.end), sym::L_BRACE)?,
                _ if view.after_attributes(pos) > pos => view.after_attributes(pos),
                _ if return_type == Some(pos) => view.declarator(view.after_specifiers(pos)?).pos,
                _ => return None,
            };
        }
        let head = span(view.after(open), pos);
        let attribute = |name| view.attributes(head).find(|&pos| view.text(pos) == name);
        let has_return_type = return_type.is_some_and(|start| (start..pos).all(|at| view.text(at) != sym::AUTO));
        let mut written = parameters.into_iter().flat_map(|open| view.outermost(view.inside(open)));
        let is_plain = template.is_none() && !written.any(|pos| matches!(view.text(pos), sym::AUTO | sym::ASSIGN));
        let (device, is_host) = (attribute(sym::DEVICE), attribute(sym::HOST).is_some());
        Some((
            Lambda { open, body: span(pos, view.after(pos)), device, is_host, has_return_type, is_plain },
            template,
            parameters,
        ))
    }

    fn lambda(&mut self, open: Pos) -> Option<Pos> {
        let view = self.view;
        let (lambda, template, parameters) = self.lambda_at(open)?;
        let (default, captures) = self.captures(open);
        let is_inside_device = self.frames.iter().any(|frame| frame.runs_on_device);
        let frame = self.new_frame(default, captures, lambda.device.is_some());
        self.scoped(|this| {
            for capture in frame.captures.iter().filter(|capture| capture.initializer.is_some()) {
                this.declare(
                    capture.name,
                    Meaning::Variable { is_const: false, is_automatic: true, constexpr_at: None },
                    capture.is_pack,
                );
            }
            this.frames.push(frame);
            template.inspect(|&open| this.declare_template_parameters(open));
            parameters.inspect(|&open| this.declare_parameters(open));
            this.expression(span(parameters.map_or(view.after(open), |open| view.after(open)), lambda.body.start));
            this.statements(view.inside(lambda.body.start));
            let frame = this.frames.pop().expect("the frame was pushed above");
            this.locals.truncate(frame.outer_locals);
            if !is_inside_device && (lambda.device.is_some() || this.wraps_all) {
                site::wrap_lambda(this, &frame, &lambda);
            }
        });
        Some(lambda.body.end)
    }

    fn captures(&mut self, open: Pos) -> (Capture, Vec<Captured>) {
        let view = self.view;
        let (mut default, mut captures) = (Capture::None, Vec::new());
        for written in view.split(view.inside(open)) {
            let first = view.text(written.start);
            let mode = if matches!(first, sym::AMP | sym::THIS) { Capture::Reference } else { Capture::Copy };
            let Some(name) = written.range().find(|&pos| view.is_identifier(pos) || view.text(pos) == sym::THIS) else {
                default = mode;
                continue;
            };
            let initializer = match view.text(name + 1) {
                sym::ASSIGN => Some(span(name + 2, written.end)),
                sym::L_PAREN | sym::L_BRACE => Some(view.inside(name + 1)),
                _ => None,
            };
            self.expression(initializer.unwrap_or(written));
            let is_pack = view.before(name) == sym::ELLIPSIS || view.text(name + 1) == sym::ELLIPSIS;
            captures.push(Captured { name: view.text(name), mode, written, initializer, is_pack });
        }
        (default, captures)
    }
}

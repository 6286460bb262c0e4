//! Skims a host function's statements for the names that they declare, and for what its lambdas mention.
//!
//! Nothing is looked up outside the function. A declaration that is missed or imagined here makes the host compiler
//! refuse the explicit captures; it cannot give a wrong layout.

mod lambda;
mod local_type;
mod statement;

use super::declarations::{Place, class_body_of, drop_asm_statements};
use super::{Rewritten, site};
use crate::view::{Declarator, TemplateParameterKind, View, is_class_key, span};
use base::{Name, sym};
use syntax::Pos;
use syntax::crossing::Capture;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, Span};

const DEEPEST_NESTING: u32 = 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Meaning {
    Type,
    Argument,
    Template {
        other_head: Option<Span>,
    },
    Variable {
        is_const: bool,
        is_automatic: bool,
        constexpr_at: Option<Pos>,
    },
    /// The device reads the statement that starts here.
    Statement(Pos),
}

impl Meaning {
    pub const PLAIN_VARIABLE: Meaning = Meaning::Variable { is_const: false, is_automatic: true, constexpr_at: None };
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
    /// Where the host compiler takes a GNU attribute for the call operator.
    pub attribute_place: Option<Pos>,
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
        let is_alias = |entry: &Entry| entry.kind == EntryKind::NamespaceAlias;
        let mut namespaces = self.outline.namespaces.values();
        let is_namespace = namespaces.any(|it| it.name == name || it.names.get(name).iter().any(is_alias));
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
                TemplateParameterKind::Template { other_head } => Meaning::Template { other_head },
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
            self.declare(name, Meaning::PLAIN_VARIABLE, is_pack);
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

    fn new_frame(&self, default: Capture, captures: Vec<Captured>, runs_on_device: bool) -> Frame {
        Frame { outer_locals: self.locals.len(), first_use: self.uses.len(), default, captures, runs_on_device }
    }

    fn expression(&mut self, tokens: Span) {
        let view = self.view;
        let (mut pos, mut unevaluated_until) = (tokens.start, 0);
        while pos < tokens.end {
            match view.text(pos) {
                sym::SIZEOF | sym::ALIGNOF | sym::DECLTYPE | sym::TYPEOF | sym::NOEXCEPT
                    if view.text(pos + 1) == sym::L_PAREN =>
                {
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
}

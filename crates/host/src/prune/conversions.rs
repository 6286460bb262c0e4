//! What may become a value of a class by a constructor, so that nothing has to name the class.

use super::classes::{self, Classes, Named, Type};
use super::conditions::Condition;
use crate::view::{View, span};
use base::{Name, Origin, sym};
use syntax::Pos;
use syntax::outline::{ClassOutline, Entry, EntryKind, Item, Span};

const DEEPEST_ALIAS: u32 = 4;

/// The types that a class's converting constructors take. They take them as they are: no second constructor or conversion
/// function is tried.
#[derive(Default)]
pub(super) struct Sources {
    /// Met wherever one of the classes is used, or one derived from it.
    pub classes: Condition,
    /// Numbers, pointers or enumerators.
    pub has_scalars: bool,
}

/// `None` if anything may convert.
pub(super) fn sources(classes: Classes, class: Named) -> Option<Sources> {
    let view = classes.view;
    let definition = classes.definitions(class).next().filter(|entry| !entry.is_template)?;
    let mut sources = Sources::default();
    let Some(members) = classes::body(view, classes.outline, definition) else { return Some(sources) };
    let has_bases = view.find(span(definition.declarator.end, definition.open?), sym::COLON).is_some();
    for constructor in members.names.get(sym::CONSTRUCTOR) {
        let mut item = members.items[constructor.item];
        item.namespace = class.namespace;
        let explicit = view.find(span(item.head, constructor.pos), sym::EXPLICIT);
        if explicit.is_some_and(|at| view.text(at + 1) != sym::L_PAREN) {
            continue;
        }
        let Some(&parameter) = classes::parameters(view, constructor)?.first() else { continue };
        let parameter = Span { end: view.find(parameter, sym::ASSIGN).unwrap_or(parameter.end), ..parameter };
        let first = view.text(classes::after_qualifiers(view, parameter.start));
        let names_type = |member: &Entry| member.kind.is_type() || member.kind == EntryKind::Using;
        let may_be_member = first != class.name && (has_bases || members.names.get(first).iter().any(names_type));
        let constraint = Constraint { classes, members: &members };
        let source = if classes::is_scalar(view, parameter)
            || constraint.admits_only_enumerations(&item, constructor, parameter)
        {
            Type::Scalar
        } else {
            classes.behind_aliases(&item, parameter).filter(|_| !may_be_member)?
        };
        match source {
            Type::Scalar => sources.has_scalars = true,
            Type::Class(name, root) => sources.classes.push((name, root)),
        }
    }
    Some(sources)
}

/// Reads the constraint of a constructor template in the standard library, where `enable_if` and `false_type` are the
/// standard's.
#[derive(Clone, Copy)]
struct Constraint<'a> {
    classes: Classes<'a>,
    members: &'a ClassOutline,
}

impl Constraint<'_> {
    /// Whether the parameter is a `T` that has to opt in to a trait, and only enumerations have.
    fn admits_only_enumerations(self, item: &Item, constructor: &Entry, parameter: Span) -> bool {
        let view = self.classes.view;
        let declaration = span(item.span.start, constructor.declarator.end);
        constructor.is_template
            && view.origin(item.head) == Origin::StandardLibrary
            && parameter.range().all(|pos| view.is_identifier(pos))
            && self.requires_enumeration(item, declaration, view.text(parameter.start), DEEPEST_ALIAS)
    }

    /// Whether `tokens` hold `enable_if<Trait<T>::value>`, perhaps through an alias of the class.
    fn requires_enumeration(self, item: &Item, tokens: Span, parameter: Name, depth: u32) -> bool {
        let view = self.classes.view;
        let is_applied = |&pos: &Pos| spells(view, pos + 1, &[sym::LT, parameter]);
        tokens.range().filter(is_applied).any(|template| match self.members.names.get(view.text(template)) {
            [] => {
                view.before(template) == sym::LT
                    && spells(view, template + 3, &[sym::GT, sym::COLON_COLON, sym::VALUE])
                    && matches!(view.text(template + 6), sym::GT | sym::SHR | sym::COMMA)
                    && self.is_enable_if(item, template - 2)
                    && self.is_only_for_enumerations(item, template)
            }
            [alias] if alias.kind == EntryKind::Alias && depth > 0 => {
                let tokens = self.members.items[alias.item].span;
                self.requires_enumeration(item, tokens, first_template_parameter(view, tokens.start), depth - 1)
            }
            _ => false,
        })
    }

    fn is_enable_if(self, item: &Item, pos: Pos) -> bool {
        let Classes { view, outline, .. } = self.classes;
        let enable_if = view.session.names.intern("enable_if");
        let passes_on = |alias: &Entry| {
            let condition = first_template_parameter(view, outline.items[alias.item].span.start);
            spells(view, alias.pos + 1, &[sym::ASSIGN, sym::TYPENAME, enable_if, sym::LT, condition, sym::COMMA])
        };
        view.text(pos) == enable_if
            || outline.namespaces[item.namespace].names.get(view.text(pos)).iter().any(passes_on)
    }

    /// Whether the trait at `pos` is false unless it is specialised, and is specialised only for enumerations.
    fn is_only_for_enumerations(self, item: &Item, pos: Pos) -> bool {
        let Classes { view, outline, .. } = self.classes;
        let (name, false_type) = (view.text(pos), view.session.names.intern("false_type"));
        let is_false = |primary: &Entry| {
            let base = primary.pos + 2 + Pos::from(view.text(primary.pos + 2) == sym::PUBLIC);
            primary.kind == EntryKind::Class && spells(view, base, &[false_type, sym::L_BRACE, sym::R_BRACE])
        };
        let is_for_enumeration = |specialization: &Entry| {
            let argument = classes::arguments(view, specialization).and_then(|all| all.first().copied());
            let named =
                argument.and_then(|argument| self.classes.of_type(&outline.items[specialization.item], argument));
            named.is_some_and(|named| self.classes.definitions(named).any(|entry| entry.kind == EntryKind::Enum))
        };
        let namesakes = outline.namespaces.values().map(|namespace| &namespace.names).chain([&outline.qualified]);
        outline.namespaces[item.namespace].names.get(name).iter().any(is_false)
            && namesakes
                .flat_map(|names| names.get(name))
                .filter(|entry| entry.kind == EntryKind::ClassSpecialization)
                .all(is_for_enumeration)
    }
}

fn spells(view: View, start: Pos, texts: &[Name]) -> bool {
    (start..).zip(texts).all(|(pos, &text)| view.text(pos) == text)
}

/// The name in `template <class T`.
fn first_template_parameter(view: View, template: Pos) -> Name {
    view.text(template + 3)
}

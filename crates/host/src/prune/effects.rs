//! Templates that act just by being instantiated.
//!
//! A template's static variable is initialised if anything uses it, even a function that is never called: classes register
//! themselves that way. An instance may also define a friend that is declared elsewhere, or have a `used` member.

use super::classes::{self, Classes};
use super::emission::{has_emitting_attribute, initializer, is_arithmetic, is_literal};
use super::is_library;
use crate::view::{View, span};
use base::{HashSet, Name, sym};
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, ItemId, ItemKind, NamespaceId, Span};

const DEEPEST_CLASS: usize = 64;

#[derive(Default)]
pub(super) struct Effects {
    /// The classes with a member that acts although nothing names the class.
    pub classes: HashSet<ItemId>,
    /// The items with a template whose instances act. Those of the standard library and the toolkit keep to themselves.
    pub templates: Vec<ItemId>,
    /// The class templates that act only when they are completed, by defining a friend.
    pub befriending: Vec<ItemId>,
    /// The items with a template of a kernel or of a device variable, whose instances go into the device code.
    pub device_templates: Vec<ItemId>,
}

/// A function's name, its namespace, and whether it is an operator template.
type Function = (Name, NamespaceId, bool);

struct Survey<'a> {
    classes: Classes<'a>,
    effects: Effects,
    /// The classes around the member in hand.
    enclosing: Vec<Name>,
    declared_friends: HashSet<Function>,
    /// Those that a call may reach although no argument has their class.
    defined_friends: Vec<DefinedFriend>,
}

struct DefinedFriend {
    function: Function,
    outermost: ItemId,
    in_template: bool,
    in_nested_class: bool,
}

pub(super) fn survey(classes: Classes) -> Effects {
    let (view, outline) = (classes.view, classes.outline);
    let (effects, declared_friends) = Default::default();
    let mut survey = Survey { classes, effects, enclosing: Vec::new(), declared_friends, defined_friends: Vec::new() };
    for (id, item) in outline.items.iter() {
        let entries = outline.items.entries_of(id);
        let is_template = item.flags.contains(ItemFlags::TEMPLATE);
        survey.effects.device_templates.extend(has_device_template(view, item, entries).then_some(id));
        if is_template && is_library(view, item.head) {
            continue;
        }
        // A member template may be anywhere in a class, and a parameter that is `auto` makes a function a template.
        let may_hold_template = is_template || !is_library(view, item.head) && is_instantiable(view, item.span);
        let acts = item.kind == ItemKind::Unknown && is_template
            || may_hold_template && has_emitting_attribute(view, item.span)
            || is_template && entries.iter().any(|entry| may_run_code(classes, item, entry));
        survey.effects.templates.extend(acts.then_some(id));
        entries.iter().for_each(|entry| survey.class(id, item, entry, is_template));
    }
    for friend in std::mem::take(&mut survey.defined_friends) {
        let (name, namespace, _) = friend.function;
        let declares = |entry: &Entry| !entry.is_definition && key_of(entry, namespace) == friend.function;
        let is_declared_elsewhere = survey.declared_friends.contains(&friend.function)
            || outline.namespaces[namespace].names.get(name).iter().any(declares);
        let is_own = !is_library(view, outline.items[friend.outermost].head);
        match friend {
            DefinedFriend { in_template: true, in_nested_class: false, .. } if is_declared_elsewhere && is_own => {
                survey.effects.befriending.push(friend.outermost)
            }
            // A block may declare it too, where the outline does not look.
            _ if is_declared_elsewhere || is_own && !friend.in_template => {
                survey.note(friend.outermost, friend.in_template)
            }
            _ => {}
        }
    }
    survey.effects
}

fn has_device_template(view: View, item: &Item, entries: &[Entry]) -> bool {
    let is_stored = item.flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::MANAGED)
        && !item.flags.contains(ItemFlags::CONSTEXPR)
        && entries.iter().any(|entry| is_variable(entry) && entry.is_template);
    let marks_kernel = |pos: Pos| view.is_attribute(pos.saturating_sub(3));
    let has_kernel = item.flags.contains(ItemFlags::GLOBAL)
        || entries.iter().any(|entry| entry.key.is_some())
            && view.search(item.span, |text| text == sym::GLOBAL).any(marks_kernel);
    is_stored
        || has_kernel
            && is_instantiable(view, span(item.span.start, item.body.map_or(item.span.end, |body| body.start)))
}

fn key_of(function: &Entry, namespace: NamespaceId) -> Function {
    (function.name, namespace, function.is_template && sym::is_operator_function(function.name))
}

fn is_instantiable(view: View, tokens: Span) -> bool {
    view.has(tokens, |text| matches!(text, sym::TEMPLATE | sym::AUTO))
}

impl Survey<'_> {
    /// Looks at the members of `class`, if it is one. It stands in the namespace's item `outermost`.
    fn class(&mut self, outermost: ItemId, item: &Item, class: &Entry, in_template: bool) {
        let Classes { view, outline, .. } = self.classes;
        let may_act = |text| matches!(text, sym::INLINE | sym::FRIEND);
        if class.key.is_none() || !view.has(item.span, may_act) {
            return;
        }
        if self.enclosing.len() == DEEPEST_CLASS {
            return self.note(outermost, true);
        }
        let Some(members) = classes::body(view, outline, class) else { return };
        self.enclosing.push(class.name);
        for (id, member) in members.items.iter() {
            if member.kind == ItemKind::Unknown && view.has(member.span, may_act) {
                self.note(outermost, true);
            }
            for entry in members.items.entries_of(id) {
                let is_templated = in_template || entry.is_template;
                if member.flags.contains(ItemFlags::FRIEND) {
                    self.friend(outermost, member, entry, in_template);
                } else if is_variable(entry)
                    && member.flags & (ItemFlags::INLINE | ItemFlags::CONSTEXPR) == ItemFlags::INLINE
                {
                    if !is_templated || may_run_code(self.classes, member, entry) {
                        self.note(outermost, is_templated);
                    }
                } else {
                    self.class(outermost, member, entry, is_templated);
                }
            }
        }
        self.enclosing.pop();
    }

    fn note(&mut self, id: ItemId, is_templated: bool) {
        if !is_templated {
            self.effects.classes.insert(id);
        } else if !is_library(self.classes.view, self.classes.outline.items[id].head) {
            self.effects.templates.push(id);
        }
    }

    fn friend(&mut self, outermost: ItemId, member: &Item, friend: &Entry, in_template: bool) {
        let (view, item) = (self.classes.view, &self.classes.outline.items[outermost]);
        if friend.kind != EntryKind::Function {
            return;
        }
        let function = key_of(friend, item.namespace);
        let is_own_class = |pos| self.enclosing.contains(&view.text(pos)) && view.text(pos + 1) != sym::COLON_COLON;
        let parameters = classes::parameters(view, friend).unwrap_or_default();
        let takes_own_class = parameters.iter().any(|it| is_own_class(classes::after_qualifiers(view, it.start)));
        // Then so does any other declaration of it.
        let result = view.outermost(span(member.head, friend.declarator.start)).find(|&pos| view.is_identifier(pos));
        let returns_own_class = !in_template && result.is_some_and(is_own_class);
        if !friend.is_definition {
            self.declared_friends.insert(function);
        } else if !takes_own_class && !returns_own_class {
            let in_nested_class = self.enclosing.len() > 1;
            self.defined_friends.push(DefinedFriend { function, outermost, in_template, in_nested_class });
        }
    }
}

fn is_variable(entry: &Entry) -> bool {
    matches!(entry.kind, EntryKind::Variable | EntryKind::VariableSpecialization)
}

/// Whether the entry may define a variable with a dynamic initialiser or a destructor.
fn may_run_code(classes: Classes, item: &Item, entry: &Entry) -> bool {
    let view = classes.view;
    let never_dynamic = ItemFlags::CONSTEXPR | ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::SHARED;
    if !is_variable(entry) || !entry.is_definition || item.flags.intersects(never_dynamic) {
        return entry.is_in_doubt;
    }
    let is_scalar = is_arithmetic(view, item, entry) || view.text(entry.declarator.start) == sym::STAR;
    !(is_scalar && is_literal(view, initializer(item, entry)) || is_initialized_in_class(classes, item, entry))
}

/// Only a constant can be initialised in its class and defined outside it.
fn is_initialized_in_class(classes: Classes, item: &Item, member: &Entry) -> bool {
    let view = classes.view;
    let has_initializer = |entry: &Entry| matches!(view.text(entry.declarator.end), sym::ASSIGN | sym::L_BRACE);
    if view.text(member.declarator.end) != sym::SEMI {
        return false;
    }
    let definitions = classes
        .of_member(item, member)
        .filter(|class| class.end + 1 == member.pos)
        .into_iter()
        .flat_map(|class| classes.definitions(class));
    let bodies = definitions.filter_map(|class| classes::body(view, classes.outline, class));
    let declarations: Vec<Entry> = bodies.flat_map(|body| body.names.get(member.name).to_vec()).collect();
    !declarations.is_empty() && declarations.iter().all(has_initializer)
}

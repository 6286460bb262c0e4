//! What has to be mentioned before a namespace's declaration can matter.

use super::reach::{EVERYWHERE, FUNCTIONS, GLOBAL, MEMBERS, Reach};
use super::{Condition, Pruner, emission};
use crate::view::span;
use base::{Name, sym};
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, ItemKind, Span};

pub(super) fn is_called_unspoken(name: Name) -> bool {
    sym::is_operator_function(name) || matches!(name, sym::CONSTRUCTOR | sym::DESTRUCTOR | sym::CONVERSION)
}

pub(super) fn is_using(entry: &Entry) -> bool {
    matches!(entry.kind, EntryKind::Using | EntryKind::UsingType)
}

/// The item is live once all of these are met.
pub(super) fn of_item(pruner: &Pruner, item: &Item, entries: &[Entry]) -> Vec<Condition> {
    let view = pruner.view;
    let is_optional = item.kind == ItemKind::Declaration && !emission::emits(view, item, entries);
    let Some(first) = entries.first().filter(|_| is_optional) else {
        let is_library_check = item.kind == ItemKind::StaticAssert && view.is_system(item.head);
        return if is_library_check { vec![Vec::new()] } else { Vec::new() };
    };
    let root = pruner.namespaces.root[item.namespace];
    let mut conditions = Vec::new();
    if let Some(class) = first.qualifier.filter(|&name| !is_using(first) && pruner.word(name).classes != 0) {
        conditions.push(vec![(
            class,
            if root == GLOBAL || root & pruner.word(class).classes == 0 { EVERYWHERE } else { root },
        )]);
        let is_member_used_unnamed =
            first.key.is_some() || is_called_unspoken(first.name) || !pruner.instantiated.is_empty();
        conditions.extend((!is_member_used_unnamed).then(|| vec![(first.name, MEMBERS)]));
    } else if !is_called_unspoken(first.name) {
        conditions.push(entries.iter().map(|entry| (entry.name, places_of(item, entry, root))).collect());
    } else if first.qualifier.is_none() {
        conditions = operand_conditions(pruner, item, first);
    }
    if matches!(first.kind, EntryKind::ClassSpecialization | EntryKind::VariableSpecialization) {
        conditions.extend(argument_conditions(pruner, item, first));
    }
    conditions
}

/// Where a mention has to reach to find the entry.
fn places_of(item: &Item, entry: &Entry, root: Reach) -> Reach {
    // All declarations of a function with C linkage are of one function, and may add to each other.
    let is_shared = item.flags.contains(ItemFlags::EXTERN_C) && entry.kind == EntryKind::Function;
    match entry.kind {
        EntryKind::Using => root | FUNCTIONS,
        _ if is_shared || entry.qualifier.is_some() && !is_using(entry) => EVERYWHERE,
        // `E::enumerator` names an unscoped enumerator too.
        EntryKind::Enumerator => root | MEMBERS,
        EntryKind::Function | EntryKind::FunctionSpecialization | EntryKind::Instantiation => root | FUNCTIONS,
        _ => root,
    }
}

fn is_template_parameter(pruner: &Pruner, item: &Item, pos: Pos) -> bool {
    let view = pruner.view;
    view.is_identifier(pos) && (item.span.start..item.head).any(|at| view.text(at) == view.text(pos))
}

/// The class that `type_id` names, or is a pointer or reference to, with the places where it may be declared.
fn class_named(pruner: &Pruner, item: &Item, type_id: Span) -> Option<(Pos, Reach)> {
    let view = pruner.view;
    let start = type_id.range().find(|&pos| !matches!(view.text(pos), sym::CONST | sym::VOLATILE))?;
    let end = view.after_path(start)?;
    let name = view.find(span(start, end), sym::LT).unwrap_or(end) - 1;
    let is_last = name + 1 == end || view.after_angles(name + 1) == Some(end);
    let is_member = view.before(name) == sym::COLON_COLON
        && view.is_identifier(name - 2)
        && pruner.outline.has_type(view.text(name - 2));
    let is_dependent = is_template_parameter(pruner, item, start) || is_template_parameter(pruner, item, name);
    let is_expression = matches!(view.text(end), sym::L_PAREN | sym::L_BRACE | sym::COLON_COLON);
    let word = pruner.word(view.text(name));
    if !is_last || word.classes == 0 || is_member || is_dependent || is_expression {
        return None;
    }
    let neighbours = pruner.outline.namespaces[item.namespace].names.get(view.text(name));
    if name == start && neighbours.iter().any(|entry| matches!(entry.kind, EntryKind::Class | EntryKind::Enum)) {
        return Some((name, pruner.namespaces.root[item.namespace]));
    } else if word.is_ambiguous {
        return None;
    }
    // A using-declaration lets the class be in any namespace, whatever the path says.
    let mut lookup = pruner.namespaces.lookup_in(pruner.namespaces.root[item.namespace]);
    let path = (start..=name).filter(|&pos| view.is_identifier(pos));
    let reach = path.fold(0, |_, pos| pruner.namespaces.reach(view, pos, &mut lookup)) & word.classes;
    Some((name, if word.is_imported || reach == 0 { word.classes } else { reach }))
}

/// A specialisation can only match if the classes among its arguments exist.
fn argument_conditions(pruner: &Pruner, item: &Item, entry: &Entry) -> Vec<Condition> {
    let view = pruner.view;
    let Some(end) = view.after_angles(entry.pos + 1).filter(|_| view.text(entry.pos + 1) == sym::LT) else {
        return Vec::new();
    };
    let classes =
        view.split(span(entry.pos + 2, end - 1)).into_iter().filter_map(|argument| class_named(pruner, item, argument));
    classes.map(|(name, reach)| vec![(view.text(name), reach)]).collect()
}

/// An operator template can only be called if the class templates that it deduces from exist. Any other operator of a
/// system library is taken to need one of its classes.
fn operand_conditions(pruner: &Pruner, item: &Item, operator: &Entry) -> Vec<Condition> {
    let view = pruner.view;
    let Some(open) = operator.open.filter(|_| !(sym::OP_NEW..=sym::OP_DELETE_ARRAY).contains(&operator.name)) else {
        return Vec::new();
    };
    let (mut deduced, mut any) = (Vec::new(), Vec::new());
    for parameter in view.parameters(open) {
        let Some((name, reach)) = class_named(pruner, item, parameter.span) else { continue };
        let is_deduced = view.text(name + 1) == sym::LT
            && is_template_parameter(pruner, item, name + 2)
            && view.text(name + 3) != sym::COLON_COLON;
        match is_deduced {
            true => deduced.push(vec![(view.text(name), reach)]),
            false => any.push((view.text(name), reach)),
        }
    }
    deduced.extend((deduced.is_empty() && view.is_system(item.head) && !any.is_empty()).then_some(any));
    deduced
}

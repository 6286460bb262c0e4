//! What has to be mentioned before a namespace's declaration can matter.

use super::reach::{EVERYWHERE, FUNCTIONS, GLOBAL, MEMBERS, QUALIFIED, Reach, WITH_ARGUMENTS};
use super::{Condition, Pruner, emission};
use crate::view::{View, span};
use base::{Name, sym};
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, ItemKind, NamespaceId, Outline, Span};

pub(super) fn is_called_unspoken(name: Name) -> bool {
    sym::is_operator_function(name) || matches!(name, sym::CONSTRUCTOR | sym::DESTRUCTOR | sym::CONVERSION)
}

pub(super) fn is_using(entry: &Entry) -> bool {
    matches!(entry.kind, EntryKind::Using | EntryKind::UsingType)
}

/// The item is live once all of these are met.
pub(super) fn of_item(pruner: &Pruner, item: &Item, entries: &[Entry]) -> Vec<Condition> {
    let view = pruner.view;
    let is_optional = item.kind == ItemKind::Declaration
        && !emission::emits(view, item, entries)
        && !entries.iter().any(|entry| defines_declared_variable(pruner.outline, item, entry));
    let Some(first) = entries.first().filter(|_| is_optional) else {
        let is_library_check = item.kind == ItemKind::StaticAssert && view.is_system(item.head);
        return if is_library_check { vec![Vec::new()] } else { Vec::new() };
    };
    let root = pruner.namespaces.root[item.namespace];
    let mut conditions = Vec::new();
    if let Some(class) = first
        .qualifier
        .filter(|&name| !is_using(first) && pruner.word(name).classes != 0 && !pruner.namespaces.has(name))
    {
        conditions.push(vec![(
            class,
            if root == GLOBAL || root & pruner.word(class).classes == 0 { EVERYWHERE } else { root },
        )]);
        let is_member_used_unnamed =
            first.key.is_some() || is_called_unspoken(first.name) || !pruner.instantiated.is_empty();
        conditions.extend((!is_member_used_unnamed).then(|| vec![(first.name, MEMBERS)]));
    } else if !is_called_unspoken(first.name) {
        let own = entries.iter().map(|entry| (entry.name, places_of(item, entry, root)));
        conditions.push(own.chain(defined_friends(pruner, item, first)).collect());
        conditions.extend(first_parameter_condition(pruner, item, first));
    } else if first.qualifier.is_none() {
        conditions = operand_conditions(pruner, item, first);
    }
    if matches!(first.kind, EntryKind::ClassSpecialization | EntryKind::VariableSpecialization) {
        conditions.extend(argument_conditions(pruner, item, first));
    }
    conditions
}

/// A constant that was declared `extern` before is defined for other files too.
fn defines_declared_variable(outline: &Outline, item: &Item, entry: &Entry) -> bool {
    let is_declaration = |other: &Entry| other.kind == EntryKind::Variable && !other.is_definition;
    entry.kind == EntryKind::Variable
        && entry.is_definition
        && !entry.is_template
        && outline.namespaces[item.namespace].names.get(entry.name).iter().any(is_declaration)
}

/// The declarations of a class's friends, each up to its body, unless the class is a template.
fn friend_heads(view: View, item: &Item, class: &Entry) -> Vec<Span> {
    if class.key.is_none() || class.is_template {
        return Vec::new();
    }
    let ends = |&pos: &Pos| matches!(view.text(pos), sym::SEMI | sym::L_BRACE);
    let head = |friend| Some(span(friend, view.outermost(span(friend, item.span.end)).find(ends)?));
    item.span.range().filter(|&pos| view.text(pos) == sym::FRIEND).filter_map(head).collect()
}

/// A class also provides the friends that it defines, which a declaration outside it can make visible.
fn defined_friends(pruner: &Pruner, item: &Item, class: &Entry) -> Condition {
    let (view, declared) = (pruner.view, &pruner.outline.namespaces[item.namespace].names);
    let is_only_declared =
        |&name: &Name| declared.get(name).iter().any(|entry| entry.kind == EntryKind::Function && !entry.is_definition);
    let mut names = Vec::new();
    for head in friend_heads(view, item, class) {
        let functions =
            view.outermost(head).filter(|&pos| view.text(pos + 1) == sym::L_PAREN).map(|pos| view.text(pos));
        names.extend(
            functions.filter(is_only_declared).map(|name| (name, pruner.namespaces.root[item.namespace] | FUNCTIONS)),
        );
        // An operator is called without being named, so any class among its operands brings it in.
        let is_own = head.range().any(|pos| view.text(pos) == class.name);
        if !is_own && view.text(head.end) == sym::L_BRACE && view.find(head, sym::OPERATOR).is_some() {
            let operands = head.range().map(|pos| (view.text(pos), pruner.word(view.text(pos)).classes));
            names.extend(operands.filter(|&(_, places)| places != 0));
        }
    }
    names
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

/// What a name stands for, as far as pruning cares.
#[derive(Clone, Copy)]
enum Meaning {
    Namespace(NamespaceId),
    /// A class or an enumeration, and its outermost namespace.
    Class(Reach),
    Other,
}

/// Looks in a namespace and in its inline ones, at what is declared before `pos`.
fn member_named(pruner: &Pruner, namespace: NamespaceId, pos: Pos) -> Option<Meaning> {
    let (own, name) = (&pruner.outline.namespaces[namespace], pruner.view.text(pos));
    match own.names.get(name).iter().find(|entry| entry.pos < pos && entry.kind.binds_name()).map(|entry| entry.kind) {
        Some(EntryKind::Class | EntryKind::Enum) => Some(Meaning::Class(pruner.namespaces.root[namespace])),
        Some(_) => Some(Meaning::Other),
        None if let Some(&child) = own.children.get(&name) => Some(Meaning::Namespace(child)),
        None => own.inline_children.iter().find_map(|&child| member_named(pruner, child, pos)),
    }
}

/// Follows the path from `start` to `name`. It gives up where a using-directive could matter.
fn resolve(pruner: &Pruner, mut scope: NamespaceId, start: Pos, name: Pos) -> Option<Meaning> {
    let is_global = pruner.view.text(start) == sym::COLON_COLON;
    let first = start + Pos::from(is_global);
    if is_global {
        scope = Outline::GLOBAL;
    }
    let mut meaning = loop {
        match (member_named(pruner, scope, first), &pruner.outline.namespaces[scope]) {
            (Some(meaning), _) => break meaning,
            (None, own) if own.using_directives.is_empty() || pruner.view.text(first) == sym::STD => {
                scope = own.parent?
            }
            _ => return None,
        }
    };
    for pos in (first + 2..=name).step_by(2) {
        let Meaning::Namespace(namespace) = meaning else { return None };
        meaning = member_named(pruner, namespace, pos)?;
    }
    Some(meaning)
}

/// The class that `type_id` names, or is a pointer or reference to, with the place where it is declared.
fn class_named(pruner: &Pruner, item: &Item, type_id: Span) -> Option<(Pos, Reach)> {
    let view = pruner.view;
    let start = type_id.range().find(|&pos| !matches!(view.text(pos), sym::CONST | sym::VOLATILE))?;
    let end = view.after_path(start)?;
    let name = view.find(span(start, end), sym::LT).unwrap_or(end) - 1;
    let is_last = name + 1 == end || view.after_angles(name + 1) == Some(end);
    let is_expression = end < type_id.end && matches!(view.text(end), sym::L_PAREN | sym::L_BRACE | sym::COLON_COLON);
    if !is_last || is_expression || is_template_parameter(pruner, item, start) {
        return None;
    }
    match resolve(pruner, item.namespace, start, name)? {
        Meaning::Class(root) => Some((name, root)),
        _ => None,
    }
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

/// Whether the class template at `name` has one of the item's template parameters as its first argument.
fn is_deduced_from(pruner: &Pruner, item: &Item, name: Pos) -> bool {
    let view = pruner.view;
    view.text(name + 1) == sym::LT
        && is_template_parameter(pruner, item, name + 2)
        && matches!(view.text(name + 3), sym::COMMA | sym::GT | sym::ELLIPSIS | sym::L_PAREN)
}

/// Of the many overloads of `swap` or `get`, one that deduces from a class template needs that template.
fn first_parameter_condition(pruner: &Pruner, item: &Item, function: &Entry) -> Option<Condition> {
    let view = pruner.view;
    let is_template = function.kind == EntryKind::Function && function.is_template && function.qualifier.is_none();
    // A template that is never instantiated still needs some declaration of each name that it qualifies.
    let is_first = pruner.outline.namespaces[item.namespace].names.get(function.name).first()?.pos == function.pos;
    let open = function.open.filter(|_| is_template && view.is_system(item.head))?;
    let parameter = view.parameters(open).first()?.span;
    let (class, reach) = class_named(pruner, item, parameter).filter(|_| view.text(parameter.end) != sym::ASSIGN)?;
    // With explicit arguments nothing may be left to deduce, and then any argument may convert.
    is_deduced_from(pruner, item, class).then(|| {
        vec![
            (view.text(class), reach),
            (function.name, if is_first { WITH_ARGUMENTS | QUALIFIED } else { WITH_ARGUMENTS }),
        ]
    })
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
        match is_deduced_from(pruner, item, name) {
            true => deduced.push(vec![(view.text(name), reach)]),
            false => any.push((view.text(name), reach)),
        }
    }
    deduced.extend((deduced.is_empty() && view.is_system(item.head) && !any.is_empty()).then_some(any));
    deduced
}

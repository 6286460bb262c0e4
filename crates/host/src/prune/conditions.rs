//! What has to be mentioned before anything can use a namespace's declaration.

use super::classes::{self, Classes, Named, Type};
use super::conversions;
use super::reach::{BYPASSES_DEDUCTION, EVERYWHERE, FUNCTIONS, MEMBERS, QUALIFIED, Reach};
use crate::view::{View, span};
use base::{Name, sym};
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, Item, ItemFlags, Span};

/// Met as soon as a mention of one of its names reaches one of the places that go with that name.
pub(super) type Condition = Vec<(Name, Reach)>;

fn is_called_unspoken(name: Name) -> bool {
    sym::is_operator_function(name) || matches!(name, sym::CONSTRUCTOR | sym::DESTRUCTOR | sym::CONVERSION)
}

pub(super) fn is_qualified(entry: &Entry) -> bool {
    entry.qualifier.is_some() && !matches!(entry.kind, EntryKind::Using | EntryKind::UsingType)
}

/// Every use of the item meets all of these. So a function's definition is live wherever another declaration is used.
pub(super) fn of_item(classes: Classes, item: &Item, entries: &[Entry], has_explicit_classes: bool) -> Vec<Condition> {
    let root = classes.namespaces.root[item.namespace];
    let by_name = || entries.iter().map(|entry| (entry.name, places_of(item, entry, root))).collect();
    let may_be_member = |entry: &Entry| {
        let is_namespace = |name| classes.namespaces.has(name) && !classes.outline.has_type(name);
        is_qualified(entry) && !entry.qualifier.is_some_and(is_namespace)
    };
    // An explicit instantiation of a class uses its members without their names.
    let may_go_unnamed = |entry: &Entry| is_called_unspoken(entry.name) || has_explicit_classes && may_be_member(entry);
    let [entry] = entries else {
        return if entries.is_empty() || entries.iter().any(may_go_unnamed) { Vec::new() } else { vec![by_name()] };
    };
    let mut conditions = Vec::new();
    if is_qualified(entry)
        && let Some(class) = classes.of_member(item, entry)
    {
        conditions.push(vec![(class.name, class.root)]);
        conditions.extend((entry.key.is_none() && !may_go_unnamed(entry)).then(|| vec![(entry.name, MEMBERS)]));
    } else if !may_go_unnamed(entry) {
        conditions.push(by_name());
        conditions.extend(first_parameter_condition(classes, item, entry));
    } else if entry.qualifier.is_none() {
        conditions = operand_conditions(classes, item, entry);
    }
    if matches!(entry.kind, EntryKind::ClassSpecialization | EntryKind::VariableSpecialization) && !may_be_member(entry)
    {
        // A specialisation can only match if the classes among its arguments exist.
        let arguments = classes::arguments(classes.view, entry).unwrap_or_default();
        let named = arguments.into_iter().filter_map(|argument| classes.of_type(item, argument));
        conditions.extend(named.map(|class| vec![(class.name, class.root)]));
    }
    conditions
}

/// Where a mention has to reach to find the entry.
fn places_of(item: &Item, entry: &Entry, root: Reach) -> Reach {
    match entry.kind {
        EntryKind::Using => root | FUNCTIONS,
        // All declarations of a name with C linkage are of one entity, and may add to each other.
        EntryKind::Function | EntryKind::Variable if item.flags.contains(ItemFlags::EXTERN_C) => EVERYWHERE,
        _ if is_qualified(entry) => EVERYWHERE,
        // `E::enumerator` names an unscoped enumerator too.
        EntryKind::Enumerator => root | MEMBERS,
        // A typedef may have declared a function.
        EntryKind::Variable if !entry.is_definition => root | FUNCTIONS,
        EntryKind::Function | EntryKind::FunctionSpecialization | EntryKind::Instantiation => root | FUNCTIONS,
        _ => root,
    }
}

/// Whether the class template has one of the item's template parameters as an argument.
fn is_deduced_from(view: View, item: &Item, class: Named) -> bool {
    let is_parameter = |argument: Pos| {
        let declares_it = |at: Pos| {
            view.text(at) == view.text(argument)
                && !matches!(view.before(at), sym::LT | sym::COMMA | sym::ASSIGN | sym::COLON_COLON | sym::CONST)
                && matches!(view.text(at + 1), sym::COMMA | sym::GT | sym::ASSIGN)
        };
        view.is_identifier(argument)
            && matches!(view.text(argument + 1), sym::COMMA | sym::GT | sym::ELLIPSIS | sym::L_PAREN)
            && view.outermost(span(item.span.start, item.head)).any(declares_it)
    };
    let arguments = (class.end > class.pos + 1).then(|| classes::elements(view, span(class.pos + 2, class.end), 1));
    let arguments = arguments.flatten().unwrap_or_default();
    // Nothing is deduced from a list that goes on after a pack.
    arguments.iter().rev().skip(1).all(|&argument| view.find(argument, sym::ELLIPSIS).is_none())
        && arguments.iter().any(|argument| is_parameter(argument.start))
}

/// Of the many overloads of `swap` or `get`, one that deduces from a class template needs that template.
fn first_parameter_condition(classes: Classes, item: &Item, function: &Entry) -> Option<Condition> {
    let view = classes.view;
    let is_template = function.kind == EntryKind::Function && function.is_template && function.qualifier.is_none();
    if !is_template || !super::is_library(view, item.head) {
        return None;
    }
    let class = classes.of_type(item, *classes::parameters(view, function)?.first()?)?;
    // A template that is never instantiated still needs some declaration of each name that it qualifies.
    let is_first = classes.outline.namespaces[item.namespace].names.get(function.name).first()?.pos == function.pos;
    let call = if is_first { BYPASSES_DEDUCTION | QUALIFIED } else { BYPASSES_DEDUCTION };
    is_deduced_from(view, item, class).then(|| vec![(class.name, class.root), (function.name, call)])
}

/// An operator needs the classes that it deduces from, and for other parameters one of the types that convert to theirs.
fn operand_conditions(classes: Classes, item: &Item, operator: &Entry) -> Vec<Condition> {
    let view = classes.view;
    let unbraced = match operator.name {
        sym::OP_NEW | sym::OP_DELETE | sym::OP_NEW_ARRAY | sym::OP_DELETE_ARRAY => return Vec::new(),
        // The right operand of an assignment may be in braces.
        sym::OP_SHL_ASSIGN | sym::OP_SHR_ASSIGN => 1,
        name if (sym::OP_PLUS_ASSIGN..=sym::OP_PIPE_ASSIGN).contains(&name) => 1,
        _ => 2,
    };
    let parameters = classes::parameters(view, operator).unwrap_or_default();
    let operands: Vec<_> =
        parameters.into_iter().map(|parameter| operand(classes, item, operator, parameter)).collect();
    // Only a using-declaration mentions an operator with a namespace.
    let root = classes.namespaces.root[item.namespace];
    let needed = operands.iter().take(unbraced).flatten().filter(|operand| !operand.may_be_scalar);
    let mut conditions: Vec<Condition> =
        needed.map(|operand| [&operand.names[..], &[(operator.name, BYPASSES_DEDUCTION | root)]].concat()).collect();
    // Unless it is called by name, an operator for classes is no candidate without an operand of some class.
    if conditions.is_empty()
        && operator.name != sym::OP_CO_AWAIT
        && let Some(operands) = operands.into_iter().collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
    {
        let names = operands.into_iter().flat_map(|operand| operand.names);
        conditions.push(names.chain([(operator.name, FUNCTIONS | root)]).collect());
    }
    conditions
}

/// What a parameter accepts.
struct Operand {
    /// An operand of class type needs one of these.
    names: Condition,
    may_be_scalar: bool,
}

fn operand(classes: Classes, item: &Item, operator: &Entry, parameter: Span) -> Option<Operand> {
    let view = classes.view;
    // A specialisation is no candidate: its template or the call has to name its classes.
    if !operator.kind.binds_name() {
        let Type::Class(name, root) = classes.behind_aliases(item, parameter)? else { return None };
        return Some(Operand { names: vec![(name, root)], may_be_scalar: false });
    }
    let class = classes.of_type(item, parameter)?;
    let mut operand = Operand { names: vec![(class.name, class.root)], may_be_scalar: false };
    if is_deduced_from(view, item, class) {
        return Some(operand);
    }
    let has = |text| view.find(span(class.end, parameter.end), text).is_some();
    if has(sym::STAR) {
        return None;
    }
    operand.names.push((sym::CONVERSION, EVERYWHERE));
    if !has(sym::AMP) || has(sym::CONST) || view.text(parameter.start) == sym::CONST {
        let sources = conversions::sources(classes, class)?;
        operand.names.extend(sources.classes);
        operand.may_be_scalar = sources.has_scalars;
    }
    Some(operand)
}

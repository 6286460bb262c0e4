//! Variables, parameters, types, labels and captures that nothing uses.

use super::Declared;
use super::checker::{Checker, is_pure};
use super::flow::{Usage, Use};
use crate::prelude::*;
use crate::template::dependence;
use cxx::{Storage, VariableFlags};

pub(super) fn is_excused<'t>(tu: &Tu, attributes: impl IntoIterator<Item = &'t ast::Attribute>) -> bool {
    attributes.into_iter().any(|it| matches!(tu.text(it.name), "unused" | "maybe_unused" | "used" | "cleanup"))
}

pub(super) fn variables(c: &mut Checker, usage: &Usage) {
    for Declared { id, name: pos, specifiers, scope, is_element } in c.record.variables.clone() {
        let Some(local) = usage.locals.get(&id).filter(|it| it.reads == 0 && !it.escapes) else {
            continue;
        };
        if may_be_named_unseen(c, usage, id, pos) {
            continue;
        }
        let cxx::Variable { ty, flags, storage, initializer, value, .. } = c.tu.variables[id];
        let element = c.tu.innermost_element(ty);
        let is_plain = value.is_some() || initializer.is_none_or(only_gives_values);
        let is_result = initializer.is_some_and(|value| matches!(value.plain().kind, ExprKind::Call(_)));
        // nvcc knows that another instance may construct an object here.
        let is_nvccs = is_plain
            && !is_element
            && local.updates == 0
            && !dependence::was_dependent(c.tu, scope, specifiers)
            && !(storage == Storage::Shared && c.tu.is_class(element));
        match (flags.contains(VariableFlags::PARAMETER), local.writes + local.updates > 0) {
            (true, false) => flag!(c, UnusedParameter, pos, "the parameter {} is never used", id),
            _ if element.is_volatile() || exists_for_its_effects(c.tu, element) => {}
            (true, true) if c.tu.is_scalar(ty) && is_nvccs => {
                flag!(c, UnreadParameter, pos, "the parameter {} is set, but never used", id)
            }
            (true, true) => {}
            (false, true) if local.updates > 0 && (!c.tu.is_scalar(ty) || storage == Storage::Shared) => {}
            (false, _) if c.tu.is_class(element) && !is_plain && !is_result && storage != Storage::Shared => {}
            // Before fold expressions, this was the way to evaluate each element of a pack.
            (false, false) if c.tu.is_array(ty) && !is_plain => {}
            (false, true) if is_nvccs && !c.is_instance => {
                flag!(c, UnreadVariable, pos, "{} is set, but never used", id)
            }
            (false, true) => flag!(c, OtherUnreadVariable, pos, "{} is set, but never used", id),
            (false, false) if is_nvccs => flag!(c, UnusedVariable, pos, "{} is never used", id),
            (false, false) => flag!(c, OtherUnusedVariable, pos, "{} is never used", id),
        }
    }
    c.record.bindings.clone().into_iter().for_each(|names| bindings(c, names));
    for &(label, pos) in usage.labels.iter().filter(|(label, _)| !usage.gotos.contains(label)) {
        let is_named = (c.open..c.close).any(|at| at != pos && c.tu.token(at).text == c.tu.token(pos).text);
        if !is_named && c.tu.token(pos + 2).text != sym::ATTRIBUTE && c.tu.token(pos - 1).text != sym::R_BRACKET {
            flag!(c, UnusedLabel, pos, "the label {} is never used", label);
        }
    }
}

/// The tree lacks unevaluated operands, the bodies of lambdas, pragmas and the arms that `if constexpr` discards.
fn may_be_named_unseen(c: &Checker, usage: &Usage, id: VariableId, declared: Pos) -> bool {
    let name = c.tu.token(declared).text;
    let in_pragmas = c.pragmas().iter().flat_map(|pragma| pragma.words.clone());
    (declared + 1..c.close).chain(in_pragmas).filter(|&pos| c.tu.token(pos).text == name).any(|pos| {
        match usage.mentions.get(&pos) {
            Some(&(other, how)) => {
                c.tu.variables[other].pos == c.tu.variables[id].pos
                    && (!matches!(how, Use::Write | Use::Update) || other != id)
            }
            None => !matches!(c.tu.token(pos - 1).text, sym::DOT | sym::ARROW | sym::COLON_COLON),
        }
    })
}

pub(super) fn only_gives_values(initializer: &Expr) -> bool {
    match initializer.kind {
        ExprKind::Uninitialized | ExprKind::Zero => true,
        ExprKind::Aggregate(parts) => parts.iter().copied().all(only_gives_values),
        ExprKind::Array { elements, filler } => elements.iter().copied().chain(filler).all(only_gives_values),
        _ => is_pure(initializer),
    }
}

fn exists_for_its_effects(tu: &Tu, ty: Type) -> bool {
    tu.class_of(tu.non_reference(ty)).is_some_and(|class| {
        let definition = tu.class_info[class].definition;
        tu.classes[class].destructor.is_some() || definition.is_some_and(|it| is_excused(tu, it.spec.attributes))
    })
}

fn bindings(c: &mut Checker, names: &[(Name, Pos)]) {
    let Some((&(first, pos), &(_, last))) = names.first().zip(names.last()) else { return };
    if !(last + 1..c.close).any(|at| names.iter().any(|&(name, _)| name == c.tu.token(at).text)) {
        let is_in_loop = c.tu.token(last + 2).text == sym::COLON;
        let warning = if c.is_instance || is_in_loop { Warning::OtherUnusedVariable } else { Warning::UnusedVariable };
        flag!(c, (warning), pos, "neither {} nor the other names of the binding are used", first);
    }
}

pub(super) fn aliases(c: &mut Checker) {
    for pos in std::mem::take(&mut c.record.aliases) {
        let name = c.tu.token(pos).text;
        if !(c.open..c.close).any(|at| at != pos && c.tu.token(at).text == name) {
            flag!(c, UnusedAlias, pos, "the type {} is never used", name);
        }
    }
}

pub(super) fn captures(c: &mut Checker, lambda: &ast::Lambda, closure: Type) {
    let fields = c.tu.class_of(closure).filter(|_| !c.is_instance).map_or(&[][..], |class| c.tu.classes[class].fields);
    for capture in lambda.captures.iter().filter(|it| it.initializer.is_none() && it.name != sym::THIS) {
        let is_inert = |&id: &FieldId| {
            c.tu.fields[id].name == Some(capture.name) && !c.tu.is_class(c.tu.innermost_element(c.tu.fields[id].ty))
        };
        if fields.iter().any(is_inert)
            && !(lambda.body..lambda.span.end).any(|pos| c.tu.token(pos).text == capture.name)
        {
            flag!(c, UnusedCapture, capture.pos, "the lambda never uses its capture {}", capture.name);
        }
    }
}

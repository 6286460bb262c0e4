//! Variables, parameters, labels and functions that nothing uses.

use super::Declared;
use super::checker::{Checker, is_pure};
use super::flow::{Usage, Use};
use crate::prelude::*;
use crate::template::dependence;
use base::{HashMap, HashSet};
use cxx::{Storage, VariableFlags};

pub(super) fn is_excused<'t>(tu: &Tu, attributes: impl IntoIterator<Item = &'t ast::Attribute>) -> bool {
    attributes.into_iter().any(|it| matches!(tu.text(it.name), "unused" | "maybe_unused" | "used" | "cleanup"))
}

pub(super) fn variables(c: &mut Checker, usage: &Usage) {
    for Declared { id, name: pos, specifiers, scope } in c.record.variables.clone() {
        let Some(local) = usage.locals.get(&id).filter(|it| it.reads + it.updates == 0 && !it.escapes) else {
            continue;
        };
        if may_be_named_unseen(c, usage, id, pos) {
            continue;
        }
        let cxx::Variable { ty, flags, storage, initializer, value, .. } = c.tu.variables[id];
        let element = c.tu.innermost_element(ty);
        let is_plain = value.is_some() || initializer.is_none_or(only_gives_values);
        // nvcc knows that another instance may construct an object here.
        let is_nvccs = is_plain
            && !dependence::was_dependent(c.tu, scope, specifiers)
            && !(storage == Storage::Shared && c.tu.is_class(element));
        match (flags.contains(VariableFlags::PARAMETER), local.writes > 0) {
            (true, false) => flag!(c, UnusedParameter, pos, "the parameter {} is never used", id),
            _ if element.is_volatile() || exists_for_its_effects(c.tu, element) => {}
            (true, true) if c.tu.is_scalar(ty) && is_nvccs => {
                flag!(c, UnreadParameter, pos, "the parameter {} is set, but never used", id)
            }
            (true, true) => {}
            (false, _) if c.tu.is_class(element) && !is_plain && storage != Storage::Shared => {}
            // Before fold expressions, this was the way to evaluate each element of a pack.
            (false, false) if c.tu.is_array(ty) && !is_plain => {}
            (false, true) if is_nvccs => flag!(c, UnreadVariable, pos, "{} is set, but never used", id),
            (false, true) => flag!(c, OtherUnreadVariable, pos, "{} is set, but never used", id),
            (false, false) if is_nvccs => flag!(c, UnusedVariable, pos, "{} is never used", id),
            (false, false) => flag!(c, OtherUnusedVariable, pos, "{} is never used", id),
        }
    }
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
                c.tu.variables[other].pos == c.tu.variables[id].pos && (how != Use::Write || other != id)
            }
            None => !matches!(c.tu.token(pos - 1).text, sym::DOT | sym::ARROW | sym::COLON_COLON),
        }
    })
}

fn only_gives_values(initializer: &Expr) -> bool {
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

/// The source file's own `static` device functions and kernels, whose names occur nowhere else.
pub(super) fn functions(tu: &mut Tu) {
    let (outline, main_file) = (tu.outline, tu.loc(tu.tokens.end).file);
    let mut defined = HashMap::default();
    for (id, item) in outline.items.iter().filter(|(_, item)| tu.loc(item.head).file == main_file) {
        let others = ItemFlags::TEMPLATE | ItemFlags::INLINE | ItemFlags::CONSTEXPR | ItemFlags::HOST;
        if let [entry] = outline.items.entries_of(id)
            && item.flags & (ItemFlags::STATIC | others) == ItemFlags::STATIC
            && item.flags.intersects(ItemFlags::DEVICE | ItemFlags::GLOBAL)
            && item.body.is_some()
            && tu.token(entry.pos).text == entry.name
        {
            defined.insert(entry.name, (entry.pos, item.span));
        }
    }
    let Some(first) = defined.values().map(|&(pos, _)| pos).min() else { return };
    let is_use = |&pos: &Pos| defined.get(&tu.token(pos).text).is_some_and(|&(own, _)| own != pos);
    let used: HashSet<Name> = (first..tu.tokens.end).filter(is_use).map(|pos| tu.token(pos).text).collect();
    for (name, (pos, span)) in defined.into_iter().filter(|(name, _)| !used.contains(name)) {
        // A template before it may call it, or a function after an earlier declaration.
        let is_named_before = (0..first).any(|pos| tu.token(pos).text == name);
        let Ok(declaration) = crate::survey::declaration(tu, span.start) else { continue };
        if !is_named_before && !is_excused(tu, Site::new(ScopeId::GLOBAL, declaration, 0).attributes()) {
            warning!(Warning::UnusedFunction, tu, pos, "the function {} is never used", name);
        }
    }
}

//! Properties of complete classes [class.prop].

use super::analyze::is_plain;
use super::declare::{declared, destructor, destructor_of, kind_of};
use super::{Part, Special, direct_parts, entries, is_dynamic, is_trivial};
use crate::lookup::member;
use crate::prelude::*;
use crate::{class, function};
use syntax::outline;
use target::Counted;

/// The special members of these kinds that are neither deleted nor unsatisfied [special].
pub(crate) fn eligible(tu: &mut Tu, class: ClassId, kinds: &[Special]) -> Sem<Vec<FunctionId>> {
    let is_assignment = |kind: &Special| matches!(kind, Special::CopyAssignment | Special::MoveAssignment);
    let mut found: Vec<FunctionId> = Vec::new();
    for name in [sym::CONSTRUCTOR, sym::OP_ASSIGN] {
        if !kinds.iter().any(|kind| is_assignment(kind) == (name == sym::OP_ASSIGN)) {
            continue;
        }
        for overload in member::functions(tu, class, name, tu.classes[class].pos)? {
            if let Callable::Function(function) = overload.callable
                && tu.class_of_method(function) == Some(class)
                && kind_of(tu, function).is_some_and(|kind| kinds.contains(&kind))
                && function::is_satisfied(tu, function)?
            {
                found.push(function);
            }
        }
    }
    let mut usable = Vec::new();
    for &function in &found {
        let mut is_beaten = function::is_deleted(tu, function)?;
        for &other in found.iter().filter(|&&other| other != function) {
            is_beaten = is_beaten
                || tu.functions[other].ty == tu.functions[function].ty
                    && crate::template::constraints::compare_functions(tu, other, function)?.is_gt();
        }
        if !is_beaten {
            usable.push(function);
        }
    }
    Ok(usable)
}

fn are_trivial(tu: &mut Tu, functions: &[FunctionId]) -> Sem<bool> {
    functions.iter().try_fold(true, |all, &function| Ok(all && is_trivial(tu, function)?))
}

/// Whether it is not trivial for the purposes of calls, in the Itanium ABI's words.
pub(crate) fn is_passed_by_address(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    if let Some(known) = tu.class_info[class].special.is_passed_by_address {
        return Ok(known);
    }
    let cxx::Class { ty, pos, .. } = tu.classes[class];
    let by_address = destructor(tu, ty, pos)?.is_some()
        || !is_plain(tu, class)? && {
            let copies = eligible(tu, class, &[Special::CopyConstructor, Special::MoveConstructor])?;
            copies.is_empty() || !are_trivial(tu, &copies)?
        };
    tu.classes[class].is_passed_by_address = by_address;
    Ok(*tu.class_info[class].special.is_passed_by_address.insert(by_address))
}

/// Like g++ and clang, this holds even if every copy and move is deleted.
pub(crate) fn is_trivially_copyable(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    let cxx::Class { ty, pos, .. } = tu.classes[class];
    if destructor(tu, ty, pos)?.is_some() || is_dynamic(tu, class) {
        return Ok(false);
    }
    let kinds = [Special::CopyConstructor, Special::MoveConstructor, Special::CopyAssignment, Special::MoveAssignment];
    Ok(is_plain(tu, class)? || {
        let copies = eligible(tu, class, &kinds)?;
        are_trivial(tu, &copies)?
    })
}

/// Whether it has a default constructor, and only trivial ones.
pub(crate) fn has_trivial_default_constructor(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    class::complete(tu, class, tu.classes[class].pos)?;
    Ok(is_plain(tu, class)? || {
        let constructors = eligible(tu, class, &[Special::DefaultConstructor])?;
        !constructors.is_empty() && are_trivial(tu, &constructors)?
    })
}

/// Whether the class declares or inherits a constructor that counts.
fn has_constructor(tu: &Tu, class: ClassId, counted: Counted) -> bool {
    let Some(outline) = class::outline(tu, class) else { return false };
    entries(tu, class, sym::CONSTRUCTOR).iter().any(|entry| {
        let item = &outline.items[entry.item];
        counted == Counted::All
            || !item.flags.intersects(ItemFlags::DEFAULTED | ItemFlags::DELETED)
            || counted == Counted::ProvidedOrExplicit
                && (item.head..entry.pos).any(|pos| tu.token(pos).text == sym::EXPLICIT)
    })
}

fn has_hidden_fields(tu: &Tu, class: ClassId, counts_padding: bool) -> bool {
    class::outline(tu, class).is_some_and(|outline| {
        outline.items.iter().any(|(id, item)| {
            let is_padding = matches!(outline.items.entries_of(id), entries @ [_, ..] if entries.iter().all(|entry| entry.name == sym::EMPTY));
            item.flags.contains(ItemFlags::FIELDS) && item.access != outline::Access::Public && (counts_padding || !is_padding)
        })
    })
}

pub(crate) fn is_aggregate(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    let pos = tu.classes[class].pos;
    class::complete(tu, class, pos)?;
    let bases = tu.classes[class].bases;
    Ok(!tu.classes[class].is_closure
        && !has_constructor(
            tu,
            class,
            if tu.since(Dialect::Cxx20) { Counted::All } else { Counted::ProvidedOrExplicit },
        )
        && !has_hidden_fields(tu, class, false)
        && !is_dynamic(tu, class)
        && bases.iter().all(|base| base.access == Access::Public && tu.since(Dialect::Cxx17))
        && (tu.since(Dialect::Cxx14)
            || !class::fields(tu, class, pos)?.iter().any(|&field| tu.fields[field].has_initializer)))
}

/// Whether a derived class must leave its tail padding alone: C++03's POD, as the host compiler extends it.
pub(crate) fn is_pod_for_layout(tu: &mut Tu, class: ClassId) -> Sem<bool> {
    let pos = tu.classes[class].pos;
    class::complete(tu, class, pos)?;
    let host = tu.target.host;
    let (counts_all, constructors) = (host.counts_defaulted_members(), host.counted_constructors(tu.target.dialect));
    let allows_initializers = host.pods_have_initializers(tu.target.dialect);
    if tu.classes[class].is_closure
        || !tu.classes[class].bases.is_empty()
        || has_constructor(tu, class, constructors)
        || has_hidden_fields(tu, class, host.is_gcc())
        || is_dynamic(tu, class)
    {
        return Ok(false);
    }
    let is_provided = |tu: &Tu, function: FunctionId| {
        counts_all || !tu.functions[function].flags.intersects(FunctionFlags::DEFAULTED | FunctionFlags::DELETED)
    };
    if !entries(tu, class, sym::DESTRUCTOR).is_empty()
        && destructor_of(tu, class, pos).map(|function| is_provided(tu, function))?
    {
        return Ok(false);
    }
    let counts = |kind| kind == Special::CopyAssignment || kind == Special::MoveAssignment && counts_all;
    let mut is_pod = !declared(tu, class)?.iter().any(|&(kind, function)| counts(kind) && is_provided(tu, function));
    for (part, ty) in direct_parts(tu, class)? {
        is_pod = is_pod
            && !tu.is_reference(ty)
            && !matches!(part, Part::Field(field) if tu.fields[field].has_initializer && !allows_initializers || host.is_gcc() && tu.fields[field].no_unique_address)
            && tu.class_of(tu.innermost_element(ty)).map_or(Ok(true), |inner| is_pod_for_layout(tu, inner))?;
    }
    Ok(is_pod)
}

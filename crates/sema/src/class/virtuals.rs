//! Which functions are virtual [class.virtual].

use crate::lookup::{Want, member};
use crate::memo::Boundary;
use crate::prelude::*;

/// For a complete class. It parses no member.
pub(crate) fn is_polymorphic(tu: &mut Tu, class: ClassId) -> bool {
    if let Some(known) = tu.class_info[class].is_polymorphic {
        return known;
    }
    let declares = super::outline(tu, class)
        .is_some_and(|outline| outline.items.iter().any(|(_, item)| item.flags.contains(ItemFlags::VIRTUAL)));
    let answer = declares || tu.classes[class].bases.iter().any(|base| is_polymorphic(tu, base.class));
    tu.class_info[class].is_polymorphic = Some(answer);
    answer
}

/// Whether `function` would override `other`, if that is a virtual function of a base.
pub(crate) fn overrides(tu: &Tu, function: FunctionId, other: FunctionId) -> bool {
    let (name, own, base) = (tu.functions[function].name, tu.signature_of(function), tu.signature_of(other));
    name == tu.functions[other].name
        && (own.parameters, own.variadic, own.qualifiers, own.ref_qualifier)
            == (base.parameters, base.variadic, base.qualifiers, base.ref_qualifier)
        && (name != sym::CONVERSION || own.result == base.result)
}

pub(crate) fn is_virtual(tu: &mut Tu, function: FunctionId) -> Sem<bool> {
    let declared = &tu.functions[function];
    match tu.class_of_method(function) {
        _ if declared.flags.contains(FunctionFlags::VIRTUAL) => Ok(true),
        Some(class)
            if declared.instance.is_none()
                && matches!(declared.kind, FunctionKind::Method | FunctionKind::Destructor) =>
        {
            Ok(inherited(tu, class)?.into_iter().any(|other| overrides(tu, function, other)))
        }
        _ => Ok(false),
    }
}

pub(crate) fn inherited(tu: &mut Tu, class: ClassId) -> Sem<Vec<FunctionId>> {
    let mut all = Vec::new();
    for base in tu.classes[class].bases {
        if is_polymorphic(tu, base.class) {
            all.extend(virtual_functions(tu, base.class)?);
            all.extend(inherited(tu, base.class)?);
        }
    }
    Ok(all)
}

/// Those that the class itself declares, in order, with an implicit destructor last.
pub(crate) fn virtual_functions<'a>(tu: &mut Tu<'a>, class: ClassId) -> Sem<&'a [FunctionId]> {
    if !is_polymorphic(tu, class) {
        return Ok(&[]);
    }
    let pos = tu.classes[class].pos;
    tu.memoized(
        Boundary::Instantiation,
        class,
        pos,
        |tu| &mut tu.class_info[class].virtual_functions,
        |tu| list(tu, class, pos),
    )
}

fn list<'a>(tu: &mut Tu<'a>, class: ClassId, pos: Pos) -> Sem<&'a [FunctionId]> {
    let mut names: Vec<Name> = inherited(tu, class)?.into_iter().map(|function| tu.functions[function].name).collect();
    if let Some(outline) = super::outline(tu, class) {
        let marked =
            outline.items.entries().iter().filter(|entry| outline.items[entry.item].flags.contains(ItemFlags::VIRTUAL));
        names.extend(marked.filter(|entry| entry.kind == EntryKind::Function).map(|entry| entry.name));
    }
    names.sort_unstable();
    names.dedup();
    let mut found = Vec::new();
    for name in names {
        let own = member::own(tu, class, name, pos, Pos::MAX, Want::Any)?.map(|member| member.entity);
        let Some(Entity::Functions(overloads)) = own else { continue };
        for overload in overloads {
            if let Callable::Function(function) = overload.callable
                && tu.class_of_method(function) == Some(class)
                && is_virtual(tu, function)?
            {
                found.push(function);
            }
        }
    }
    found.sort_by_key(|&function| {
        (tu.functions[function].flags.contains(FunctionFlags::IMPLICIT), tu.functions[function].pos)
    });
    Ok(tu.list(&found))
}

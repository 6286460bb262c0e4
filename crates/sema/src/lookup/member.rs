//! Member name lookup [class.member.lookup].

use super::{Want, home};
use crate::prelude::*;
use crate::{class, enumeration, expr, point, special};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Member<'a> {
    pub entity: Entity<'a>,
    /// The class that declares it.
    pub home: Option<ClassId>,
    /// Functions have their own, for after overload resolution.
    pub access: Access,
}

/// Completes the class and looks in it and its bases.
pub(crate) fn find<'a>(tu: &mut Tu<'a>, class: ClassId, name: Name, pos: Pos, want: Want) -> Sem<Option<Member<'a>>> {
    let before = class::declared_so_far(tu, class, pos)?;
    if before != Pos::MAX && declares_from(tu, class, name, before) {
        let incomplete = point::completeness::refuse(tu, class, pos);
        return if is_implicit(name) { Err(incomplete) } else { search(tu, class, name, pos, before, want, false) };
    }
    if let Some(&known) = tu.names.members.get(&(class, name, want)) {
        return Ok(known);
    }
    let work = |tu: &mut Tu<'a>| search(tu, class, name, pos, Pos::MAX, want, false);
    tu.cached(work, |tu, found| _ = tu.names.members.insert((class, name, want), found))
}

/// Whether the class declares the name at `pos` or later. It declares its implicit members at its end.
fn declares_from(tu: &Tu, class: ClassId, name: Name, pos: Pos) -> bool {
    let last = class::outline(tu, class).and_then(|outline| outline.names.get(name).last());
    is_implicit(name) || last.is_some_and(|entry| entry.pos >= pos)
}

fn is_implicit(name: Name) -> bool {
    matches!(name, sym::CONSTRUCTOR | sym::DESTRUCTOR | sym::OP_ASSIGN)
}

pub(crate) fn functions<'a>(tu: &mut Tu<'a>, class: ClassId, name: Name, pos: Pos) -> Sem<&'a [Overload]> {
    Ok(find(tu, class, name, pos, Want::Any)?.map_or(&[], |member| member.entity.overloads()))
}

/// For unqualified lookup, which sees the members before `before` and no dependent base.
pub(crate) fn visible<'a>(
    tu: &mut Tu<'a>,
    class: ClassId,
    name: Name,
    pos: Pos,
    before: Pos,
    want: Want,
) -> Sem<Option<Member<'a>>> {
    search(tu, class, name, pos, before, want, true)
}

/// What the class itself declares, explicitly or not.
pub(crate) fn own<'a>(
    tu: &mut Tu<'a>,
    class: ClassId,
    name: Name,
    pos: Pos,
    before: Pos,
    want: Want,
) -> Sem<Option<Member<'a>>> {
    let public = |entity| Member { entity, home: Some(class), access: Access::Public };
    let mut found = None;
    if let Some(definition) = tu.class_info[class].definition {
        found = home::find(tu, definition.scope, definition.outline.names.get(name), pos, before, want)?;
        if found.is_none() && !definition.outline.using_enums.is_empty() && want == Want::Any {
            found =
                home::used_enumerator(tu, definition.scope, &definition.outline.using_enums, name, before)?.map(public);
        }
        if found.is_none() && want == Want::Any {
            found = enumerator_defined_outside(tu, definition, name)?.map(public);
        }
        if found.is_none() && want != Want::Namespace && class::written_name(tu, class) == Some(name) {
            return Ok(Some(public(Entity::Injected(class))));
        }
    }
    if want != Want::Any || !(sym::is_operator_function(name) || (sym::CONSTRUCTOR..=sym::CONVERSION).contains(&name)) {
        return Ok(found);
    }
    let written = match found {
        Some(Member { entity: Entity::Functions(overloads), .. }) => overloads,
        _ => expr::lambda::members(tu, class, name)?,
    };
    let implicit = special::implicit_members(tu, class, name)?;
    let all = super::merge_overloads(tu, written, implicit);
    Ok(if all.is_empty() { found } else { Some(public(Entity::Functions(all))) })
}

fn enumerator_defined_outside<'a>(
    tu: &mut Tu<'a>,
    class: class::Definition<'a>,
    name: Name,
) -> Sem<Option<Entity<'a>>> {
    if !tu.outline.qualified.get(name).iter().any(|entry| entry.kind == EntryKind::Enumerator) {
        return Ok(None);
    }
    for entry in
        class.outline.items.entries().iter().filter(|entry| entry.kind == EntryKind::Enum && !entry.is_definition)
    {
        let ty = enumeration::of_entry(tu, class.scope, entry)?;
        let unscoped = tu.enum_of(ty).filter(|&id| !tu.enums[id].is_scoped);
        if let Some(found) = unscoped.and_then(|id| enumeration::enumerator(tu, id, name)) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// Among the class's own members before `before`, or else in its bases.
fn search<'a>(
    tu: &mut Tu<'a>,
    class: ClassId,
    name: Name,
    pos: Pos,
    before: Pos,
    want: Want,
    skip_dependent: bool,
) -> Sem<Option<Member<'a>>> {
    let mut found = own(tu, class, name, pos, before, want)?;
    if found.is_some() {
        return Ok(found);
    }
    for (index, base) in tu.classes[class].bases.iter().enumerate() {
        if skip_dependent && tu.class_info[class].dependent_bases.get(index) == Some(&true) {
            continue;
        }
        let Some(other) = find(tu, base.class, name, pos, want)? else { continue };
        found = Some(match found {
            None => other,
            Some(first) => dominant(tu, first, other, name, pos)?,
        });
    }
    Ok(found)
}

fn dominant<'a>(tu: &mut Tu<'a>, first: Member<'a>, second: Member<'a>, name: Name, pos: Pos) -> Sem<Member<'a>> {
    let hides = |derived: Member, base: Member| {
        derived.home.zip(base.home).is_some_and(|(derived, base)| class::hierarchy::shares_base(tu, derived, base))
    };
    let are_functions = matches!((first.entity, second.entity), (Entity::Functions(_), Entity::Functions(_)));
    if first.home == second.home || hides(first, second) {
        Ok(first)
    } else if hides(second, first) {
        Ok(second)
    } else if !are_functions && super::merge(tu, first.entity, second.entity).is_some() {
        Ok(first)
    } else {
        fail!(tu, pos, "the member {} is found in several base classes", name)
    }
}

/// The conversion functions of a class and its bases that no other hides.
pub(crate) fn conversions<'a>(tu: &mut Tu<'a>, class: ClassId, pos: Pos) -> Sem<&'a [Overload]> {
    if let Some(known) = tu.class_info[class].conversions {
        return Ok(known);
    }
    class::complete(tu, class, pos)?;
    tu.cached(|tu| list_conversions(tu, class, pos), |tu, all| tu.class_info[class].conversions = Some(all))
}

fn list_conversions<'a>(tu: &mut Tu<'a>, class: ClassId, pos: Pos) -> Sem<&'a [Overload]> {
    let mut all = own(tu, class, sym::CONVERSION, pos, Pos::MAX, Want::Any)?
        .map_or(&[][..], |own| own.entity.overloads())
        .to_vec();
    let own_count = all.len();
    for base in tu.classes[class].bases {
        for &inherited in conversions(tu, base.class, pos)? {
            let target = conversion_target(tu, inherited.callable)?;
            let mut is_hidden = all.iter().any(|known| known.callable == inherited.callable);
            for known in &all[..own_count] {
                is_hidden |= conversion_target(tu, known.callable)? == target;
            }
            if !is_hidden {
                all.push(inherited);
            }
        }
    }
    Ok(tu.list(&all))
}

fn conversion_target(tu: &mut Tu, callable: Callable) -> Sem<Option<Type>> {
    let ty = match callable {
        Callable::Function(function) => tu.functions[function].declared_ty,
        Callable::Template(template) => crate::template::function::pattern(tu, template)?,
    };
    Ok(tu.signature(ty).map(|signature| signature.result))
}

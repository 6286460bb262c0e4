//! `--check-all`: analysing all of the user's declarations that are no templates, whichever side they are for.

use super::unreached::note_unreached;
use crate::lookup::home;
use crate::prelude::*;
use crate::{class, consteval, function, layout, namespace, variable};
use cxx::VariableFlags;
use syntax::outline::Item;

/// Any errors wait for [`super::finish`].
pub fn check_all(tu: &mut Tu) {
    check_items(tu, &|tu, item| !tu.is_system(item.head));
}

pub(super) fn check_items(tu: &mut Tu, is_checked: &dyn Fn(&Tu, &Item) -> bool) {
    let outline = tu.outline;
    for (id, item) in outline.items.iter() {
        let is_elsewhere = item.flags.contains(ItemFlags::INSTANTIATION | ItemFlags::EXTERN);
        if !item.flags.contains(ItemFlags::TEMPLATE) && !is_elsewhere && is_checked(tu, item) {
            tu.session.sources.working_on(tu.loc(item.head));
            let defines_class = outline.items.entries_of(id).iter().any(is_class_definition);
            let result = namespace::declared(tu, id)
                .and_then(|all| all.into_iter().try_for_each(|entity| check(tu, entity, defines_class)));
            note_unreached(tu, result);
        }
    }
}

fn is_class_definition(entry: &Entry) -> bool {
    matches!(entry.kind, EntryKind::Class | EntryKind::ClassSpecialization) && entry.is_definition
}

fn check<'a>(tu: &mut Tu<'a>, entity: Entity<'a>, defines_class: bool) -> Sem<()> {
    match entity {
        Entity::Functions(overloads) => overloads.iter().try_for_each(|overload| match overload.callable {
            Callable::Function(id) if !tu.functions[id].flags.contains(FunctionFlags::DEFAULTED) => {
                function::body(tu, id).map(drop)
            }
            _ => Ok(()),
        }),
        Entity::Variable(id) => {
            if variable::initializer(tu, id)?.is_some() && tu.variables[id].flags.contains(VariableFlags::CONSTEXPR) {
                consteval::required_value(tu, id)?;
            }
            Ok(())
        }
        Entity::Field(field) => class::fields::default_initializer(tu, field, tu.fields[field].class).map(drop),
        Entity::Type(ty) if defines_class => tu.class_of(ty).map_or(Ok(()), |class| check_class(tu, class)),
        _ => Ok(()),
    }
}

fn check_class(tu: &mut Tu, class: ClassId) -> Sem<()> {
    let pos = tu.classes[class].pos;
    // The declaration may also mention classes that it does not define.
    if class::complete(tu, class, pos).probe()?.is_none() {
        return Ok(());
    }
    layout::of_class(tu, class, pos)?;
    let (scope, Some(outline)) = (class::scope(tu, class, pos)?, class::outline(tu, class)) else { return Ok(()) };
    for entry in outline.items.entries() {
        let is_own = !outline.items[entry.item].flags.contains(ItemFlags::FRIEND)
            && !matches!(entry.kind, EntryKind::Using | EntryKind::AnonymousMember);
        if is_own && !entry.is_template && entry.kind.binds_name() {
            let declared = home::declare(tu, scope, entry, entry.pos)?;
            declared.map_or(Ok(()), |entity| check(tu, entity, is_class_definition(entry)))?;
        }
    }
    Ok(())
}

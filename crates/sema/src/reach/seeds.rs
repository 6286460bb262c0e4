//! The roots that need no help from the host compiler.

use super::{add_root, drain};
use crate::lookup::home;
use crate::prelude::*;
use crate::{class, function, namespace};
use cxx::{Linkage, Root};
use syntax::outline::{Item, ItemId};

/// Analyses the plain kernels and all that they reach. Any errors wait for [`super::finish`].
pub fn seed_roots(tu: &mut Tu) {
    seed_marked(tu);
    super::unreached::check(tu, &|tu, item| !tu.is_system(item.head));
}

pub(super) fn seed_marked(tu: &mut Tu) {
    let outline = tu.outline;
    for (id, item) in outline.items.iter() {
        if may_hold_root(tu, id, item) {
            let result = seed(tu, id, item);
            tu.reach.failures.extend(result.err());
        } else if may_export_unmarked(tu, id, item) {
            // Most are host code, which warpcc need not understand.
            let functions = exported_functions(tu, id).unwrap_or_default();
            functions.into_iter().for_each(|function| add_root(tu, Root::Function(function)));
        }
    }
    drain(tu);
}

fn may_hold_root(tu: &Tu, id: ItemId, item: &Item) -> bool {
    let (flags, entries) = (item.flags, tu.outline.items.entries_of(id));
    let is_instantiation = flags.contains(ItemFlags::INSTANTIATION) && !flags.contains(ItemFlags::EXTERN);
    if flags.contains(ItemFlags::TEMPLATE) || !is_instantiation && !entries.iter().any(|entry| entry.is_definition) {
        return false;
    }
    let is_variable = |entry: &Entry| matches!(entry.kind, EntryKind::Variable | EntryKind::VariableSpecialization);
    if entries.iter().any(is_variable) {
        // Libraries have hundreds of constant function objects, and the host asks for any that it uses.
        let is_library_constant = flags.contains(ItemFlags::CONST) && tu.is_system(item.head);
        return flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::MANAGED)
            && !flags.intersects(ItemFlags::SHARED | ItemFlags::CONSTEXPR | ItemFlags::INLINE)
            && !is_library_constant;
    }
    let is_exported = tu.target.exports_functions()
        && flags.contains(ItemFlags::DEVICE)
        && !tu.is_built_in(item.head)
        && (is_instantiation || !flags.intersects(ItemFlags::INLINE | ItemFlags::STATIC | ItemFlags::CONSTEXPR));
    flags.contains(ItemFlags::GLOBAL) || is_exported
}

/// An explicit instantiation or a member's definition need not repeat `__device__`.
fn may_export_unmarked(tu: &Tu, id: ItemId, item: &Item) -> bool {
    let defines_member = |entry: &Entry| entry.kind == EntryKind::Function && entry.qualifier.is_some();
    let excluded = ItemFlags::TEMPLATE | ItemFlags::INLINE | ItemFlags::CONSTEXPR;
    tu.target.exports_functions()
        && !tu.is_system(item.head)
        && (item.flags & (ItemFlags::INSTANTIATION | ItemFlags::EXTERN) == ItemFlags::INSTANTIATION
            || item.body.is_some()
                && !item.flags.intersects(excluded)
                && tu.outline.items.entries_of(id).iter().any(defines_member))
}

fn exported_functions(tu: &mut Tu, id: ItemId) -> Sem<Vec<FunctionId>> {
    let (mut found, mut exported) = (Vec::new(), Vec::new());
    for entity in namespace::declared(tu, id)? {
        match entity {
            Entity::Type(ty) => found.extend(device_members(tu, ty)?),
            _ => found.extend(entity.functions()),
        }
    }
    for id in found {
        function::redeclaration::gather(tu, id)?;
        let cxx::Function { flags, linkage, .. } = tu.functions[id];
        let is_wanted = flags.contains(FunctionFlags::DEVICE) && !flags.contains(FunctionFlags::DELETED);
        if is_wanted && linkage != Linkage::Internal && function::is_satisfied(tu, id)? {
            exported.push(id);
        }
    }
    Ok(exported)
}

fn seed(tu: &mut Tu, id: ItemId, item: &Item) -> Sem<()> {
    for entity in namespace::declared(tu, id)? {
        if let Entity::Variable(variable) = entity {
            add_root(tu, Root::Variable(variable));
        }
        for function in entity.functions() {
            if item.flags.contains(ItemFlags::GLOBAL) || tu.functions[function].linkage != Linkage::Internal {
                add_root(tu, Root::Function(function));
            }
        }
    }
    Ok(())
}

/// The member functions that are marked `__device__` and are no templates.
pub(super) fn device_members(tu: &mut Tu, ty: Type) -> Sem<Vec<FunctionId>> {
    let (end, mut found) = (tu.tokens.end, Vec::new());
    let Some(class) = tu.class_of(ty) else { return Ok(found) };
    class::complete(tu, class, end)?;
    let (members, Some(outline)) = (class::scope(tu, class, end)?, class::outline(tu, class)) else { return Ok(found) };
    for entry in outline.items.entries().iter().filter(|it| it.kind == EntryKind::Function && !it.is_template) {
        let flags = ItemFlags::DEVICE | ItemFlags::FRIEND | ItemFlags::DEFAULTED | ItemFlags::DELETED;
        let implied = if super::unreached::is_device_by_default(tu) { ItemFlags::DEVICE } else { ItemFlags::empty() };
        if (outline.items[entry.item].flags | implied) & flags == ItemFlags::DEVICE {
            found.extend(home::declare(tu, members, entry, end)?.into_iter().flat_map(Entity::functions));
        }
    }
    Ok(found)
}

//! The roots that need no help from the host compiler, and the user's device code that no root reaches.

use super::walk::Walk;
use super::{add_root, drain};
use crate::lookup::home;
use crate::prelude::*;
use crate::{class, function, namespace};
use base::Kind;
use cxx::{Linkage, Root};
use syntax::outline::{Item, ItemId};

/// Analyses the plain kernels and all that they reach. Any errors wait for [`super::finish`].
pub fn seed_roots(tu: &mut Tu) {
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
    for (id, item) in outline.items.iter() {
        if item.body.is_some() && !tu.is_system(item.head) {
            let result = refuse_tiles(tu, id, item);
            tu.reach.failures.extend(result.err());
        }
        if !item.flags.contains(ItemFlags::TEMPLATE) && !tu.is_system(item.head) {
            let result = check_unreached(tu, id, item);
            note_unreached(tu, result);
        }
    }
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

fn refuse_tiles(tu: &mut Tu, id: ItemId, item: &Item) -> Sem<()> {
    let Some(entry) = tu.outline.items.entries_of(id).first() else { return Ok(()) };
    let marks_tiles = |pos: Pos| {
        tu.token(pos).text == sym::ATTRIBUTE && matches!(tu.text(tu.token(pos + 3).text), "tile" | "tile_global")
    };
    if (item.head..entry.pos.saturating_sub(3)).any(marks_tiles) {
        return unsupported!(tu, entry.pos, "the tile API (__tile__ and __tile_global__) is not supported");
    }
    Ok(())
}

/// What warpcc does not support is no error in code that is never compiled.
pub(super) fn note_unreached(tu: &mut Tu, result: Sem<()>) {
    if let Some(fail) = result.err().filter(|&fail| tu.kind_of(fail) != Kind::Unsupported) {
        tu.reach.failures.push(fail);
    }
}

fn check_unreached(tu: &mut Tu, id: ItemId, item: &Item) -> Sem<()> {
    let scope = ScopeId::of_namespace(NamespaceId::new(item.namespace.index()));
    if item.kind == syntax::outline::ItemKind::StaticAssert {
        return check_assertion(tu, id);
    }
    if item.flags & (ItemFlags::INSTANTIATION | ItemFlags::EXTERN | ItemFlags::DEVICE)
        == ItemFlags::INSTANTIATION | ItemFlags::DEVICE
        || item.flags.contains(ItemFlags::DEVICE) && item.body.is_some()
    {
        return namespace::declared(tu, id)?
            .into_iter()
            .flat_map(Entity::functions)
            .try_for_each(|it| check_function(tu, it));
    }
    let defines_class =
        |entry: &&Entry| entry.kind == EntryKind::Class && entry.is_definition && entry.qualifier.is_none();
    match tu.outline.items.entries_of(id).iter().find(defines_class) {
        Some(entry) if is_beside_source(tu, item) && mentions_device(tu, item) => check_members(tu, scope, entry),
        _ => Ok(()),
    }
}

/// The host compiler checks it too, and it may speak of host code that warpcc cannot analyse. So only a plain `false`
/// is an error here.
fn check_assertion(tu: &mut Tu, id: ItemId) -> Sem<()> {
    match namespace::declared(tu, id) {
        Err(fail) if tu.kind_of(fail) == Kind::FailedAssertion => Err(fail),
        _ => Ok(()),
    }
}

/// A header-only library reached by `-I` has thousands of classes, which a program uses few of.
fn is_beside_source(tu: &Tu, item: &Item) -> bool {
    let folder = |file| tu.session.sources.file(file).path.parent();
    folder(tu.loc(tu.tokens.end - 1).file) == folder(tu.loc(item.head).file)
}

fn mentions_device(tu: &Tu, item: &Item) -> bool {
    item.span.range().any(|pos| tu.token(pos).text == sym::DEVICE)
}

fn check_members<'a>(tu: &mut Tu<'a>, scope: ScopeId, entry: &'a Entry) -> Sem<()> {
    let Some(Entity::Type(ty)) = home::declare(tu, scope, entry, entry.pos)? else { return Ok(()) };
    device_members(tu, ty)?.into_iter().try_for_each(|function| check_function(tu, function))?;
    let Some(class::Definition { outline, scope, .. }) =
        tu.class_of(ty).and_then(|class| tu.class_info[class].definition)
    else {
        return Ok(());
    };
    for inner in outline.items.entries().iter().filter(|inner| inner.is_definition && !inner.is_template) {
        let item = &outline.items[inner.item];
        if inner.kind == EntryKind::Class && mentions_device(tu, item) {
            tu.nested(inner.pos, |tu| check_members(tu, scope, inner))?;
        } else if item.flags.contains(ItemFlags::FRIEND | ItemFlags::DEVICE) && item.body.is_some() {
            home::declare(tu, scope, inner, inner.pos)?
                .into_iter()
                .flat_map(Entity::functions)
                .try_for_each(|friend| check_function(tu, friend))?;
        }
    }
    Ok(())
}

/// The member functions that are marked `__device__` and are no templates.
fn device_members(tu: &mut Tu, ty: Type) -> Sem<Vec<FunctionId>> {
    let (end, mut found) = (tu.tokens.end, Vec::new());
    let Some(class) = tu.class_of(ty) else { return Ok(found) };
    class::complete(tu, class, end)?;
    let (members, Some(outline)) = (class::scope(tu, class, end)?, class::outline(tu, class)) else { return Ok(found) };
    for entry in outline.items.entries().iter().filter(|it| it.kind == EntryKind::Function && !it.is_template) {
        let flags = ItemFlags::DEVICE | ItemFlags::FRIEND | ItemFlags::DEFAULTED | ItemFlags::DELETED;
        if outline.items[entry.item].flags & flags == ItemFlags::DEVICE {
            found.extend(home::declare(tu, members, entry, end)?.into_iter().flat_map(Entity::functions));
        }
    }
    Ok(found)
}

fn check_function(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    if tu.reach.uses.contains_key(&id) || !tu.reach.unreached.insert(id) {
        return Ok(());
    }
    let Some(body) = function::body(tu, id)? else { return Ok(()) };
    // A function for both sides may use the host's functions as long as only the host calls it.
    if tu.functions[id].flags.contains(FunctionFlags::HOST) {
        return Ok(());
    }
    let mut walk = Walk::new(tu, Some(id));
    walk.follows_calls = false;
    walk.body(id, body)?;
    let main_file = walk.tu.loc(walk.tu.tokens.end - 1).file;
    for (callee, pos) in walk.callees {
        let is_instantiated = tu.scopes[tu.function_info[callee].scope].in_template;
        if is_instantiated
            && tu.loc(tu.functions[callee].pos).file == main_file
            && let Err(fail) = tu.nested(pos, |tu| check_function(tu, callee))
        {
            let context = problem!(tu, pos, "{} is used here, in {}", callee, id);
            return Err(tu.with_context(fail, context));
        }
    }
    Ok(())
}

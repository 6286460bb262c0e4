//! NVRTC's dialect, in which no host compiler says what is used, and nothing may be the host's.

use super::{add_root, exhaustive, note_failure, seeds, unreached};
use crate::prelude::*;
use crate::{consteval, expr, namespace, parsing, site};
use base::{FileId, HashSet};
use cxx::{AddressBase, Root, Storage, VariableFlags};
use std::ops::Range;
use syntax::outline::{Item, ItemId, ItemKind};

pub struct Hostless<'q> {
    /// The source and the headers that came with it. Headers on disk are libraries: only what is used of them is checked.
    pub own_files: &'q HashSet<FileId>,
    /// The tokens of each name expression.
    pub names: &'q [Range<Pos>],
    pub has_int128: bool,
}

/// Like [`super::seed_roots`]. Gives what each name expression names.
pub fn seed_hostless_roots(tu: &mut Tu, program: &Hostless) -> Vec<Option<Root>> {
    let (outline, mut first_own) = (tu.outline, Pos::MAX);
    for (id, item) in outline.items.iter() {
        if tu.is_system(item.head) {
            continue;
        }
        let is_own = program.own_files.contains(&tu.loc(item.head).file);
        if is_own {
            first_own = first_own.min(item.head);
            let result = refuse_host_code(tu, id, item).and_then(|()| refuse_int128(tu, item, program.has_int128));
            note_failure(tu, result);
        }
        if may_hold_root(tu, id, item, is_own) {
            let result = seed(tu, id);
            note_failure(tu, result);
        }
    }
    let name = |words: &Range<Pos>| named(tu, words).map_err(|fail| tu.reach.failures.push(fail)).ok();
    let roots: Vec<_> = program.names.iter().map(name).collect();
    roots.iter().flatten().for_each(|&root| add_root(tu, root));
    seeds::seed_marked(tu);
    let is_own = |tu: &Tu, item: &Item| item.head >= first_own && program.own_files.contains(&tu.loc(item.head).file);
    unreached::check(tu, &is_own);
    let is_unreadable = |tu: &Tu, item: &Item| item.kind == ItemKind::Unknown && !tu.is_system(item.head);
    exhaustive::check_items(tu, &|tu, item| is_own(tu, item) || is_unreadable(tu, item));
    roots
}

/// What a host compiler would otherwise report, or a loader may ask for by name.
fn may_hold_root(tu: &Tu, id: ItemId, item: &Item, is_own: bool) -> bool {
    let (flags, is_by_default) = (item.flags, tu.target.default_device);
    let is_root = |entry: &Entry| match entry.kind {
        EntryKind::Instantiation => !flags.contains(ItemFlags::EXTERN),
        EntryKind::FunctionSpecialization => entry.is_definition,
        EntryKind::Variable if flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT) => {
            is_own && entry.is_definition
        }
        EntryKind::Variable => is_by_default && entry.is_definition && !flags.contains(ItemFlags::CONSTEXPR),
        EntryKind::Function => is_by_default && entry.is_definition && tu.target.exports_functions(),
        _ => false,
    };
    !flags.intersects(ItemFlags::TEMPLATE | ItemFlags::SHARED) && tu.outline.items.entries_of(id).iter().any(is_root)
}

fn seed(tu: &mut Tu, id: ItemId) -> Sem<()> {
    for entity in namespace::declared(tu, id)? {
        if let Entity::Variable(variable) = entity
            && (tu.variables[variable].storage != Storage::Static || !is_constant(tu, variable))
        {
            add_root(tu, Root::Variable(variable));
        }
        for function in entity.functions() {
            crate::function::redeclaration::gather(tu, function)?;
            let cxx::Function { flags, linkage, .. } = tu.functions[function];
            let is_exported = tu.target.exports_functions() && linkage == cxx::Linkage::External;
            if flags.contains(FunctionFlags::GLOBAL) || is_exported && !flags.contains(FunctionFlags::DELETED) {
                add_root(tu, Root::Function(function));
            }
        }
    }
    Ok(())
}

fn is_constant(tu: &Tu, id: VariableId) -> bool {
    let cxx::Variable { ty, flags, .. } = tu.variables[id];
    flags.contains(VariableFlags::CONSTEXPR) || tu.innermost_element(tu.non_reference(ty)).is_const()
}

fn named(tu: &mut Tu, words: &Range<Pos>) -> Sem<Root> {
    let (env, pos) = (Env::at(ScopeId::of_namespace(NamespaceId::GLOBAL)), words.start);
    let written = parsing::expression(tu, env.scope, pos)?;
    if written.span.end != words.end {
        return fatal!(tu, written.span.end, "expected the end of the name expression");
    }
    let value = expr::value(tu, env, written)?;
    let is_pointer = tu.is_array(value.ty) || tu.signature(value.ty).is_some() || tu.pointee(value.ty).is_some();
    let value = tu.rvalue(value);
    if is_pointer
        && let Some(Const::Address(address)) = consteval::try_evaluate(tu, value)?
        && address.offset == 0
    {
        match address.base {
            AddressBase::Function(id) => {
                crate::function::redeclaration::gather(tu, id)?;
                if tu.functions[id].flags.contains(FunctionFlags::GLOBAL) {
                    return Ok(Root::Function(id));
                }
            }
            AddressBase::Variable(id) if tu.variables[id].storage != Storage::Shared => return Ok(Root::Variable(id)),
            _ => {}
        }
    }
    fatal!(tu, pos, "a name expression must be a kernel, or the address of a __device__ or __constant__ variable")
}

fn refuse_int128(tu: &mut Tu, item: &Item, is_allowed: bool) -> Sem<()> {
    match item.span.range().find(|&pos| !is_allowed && tu.token(pos).text == sym::INT128) {
        Some(pos) => fatal!(tu, pos, "__int128 needs the option --device-int128"),
        None => Ok(()),
    }
}

fn refuse_host_code(tu: &mut Tu, id: ItemId, item: &Item) -> Sem<()> {
    let (outline, scope) = (tu.outline, ScopeId::of_namespace(NamespaceId::new(item.namespace.index())));
    let is_marked = |entry: &Entry| outline.items[entry.item].flags.intersects(ItemFlags::DEVICE | ItemFlags::GLOBAL);
    for entry in outline.items.entries_of(id).iter().filter(|entry| entry.qualifier.is_none()) {
        if entry.kind == EntryKind::Function
            && !is_marked(entry)
            && !site::entries(tu, scope, entry.name).iter().any(is_marked)
        {
            refuse_host_function(tu, item, entry)?;
        }
    }
    if let Some(class) = item.class {
        refuse_host_members(tu, class)?;
    }
    let spaces = ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::SHARED | ItemFlags::MANAGED;
    let is_variable = |entry: &Entry| entry.kind == EntryKind::Variable && entry.qualifier.is_none();
    if tu.target.default_device
        || item.flags.intersects(spaces | ItemFlags::TEMPLATE | ItemFlags::CONSTEXPR)
        || !outline.items.entries_of(id).iter().any(is_variable)
    {
        return Ok(());
    }
    for entity in namespace::declared(tu, id)? {
        if let Entity::Variable(variable) = entity
            && tu.variables[variable].storage == Storage::Static
            && !is_constant(tu, variable)
        {
            let pos = tu.variables[variable].pos;
            return wrong_side!(
                tu,
                pos,
                "{} is a host variable, which run-time compilation does not allow; mark it __device__, or pass -default-device",
                variable
            );
        }
    }
    Ok(())
}

fn refuse_host_function(tu: &mut Tu, item: &Item, entry: &Entry) -> Sem<()> {
    let is_by_default = tu.target.default_device && !item.flags.contains(ItemFlags::HOST);
    if is_by_default
        || item.flags.intersects(ItemFlags::DEVICE | ItemFlags::GLOBAL | ItemFlags::DEFAULTED | ItemFlags::DELETED)
    {
        return Ok(());
    }
    wrong_side!(
        tu,
        entry.pos,
        "this is a host function, and host functions are not allowed in JIT mode; mark it __device__, or pass -default-device"
    )
}

fn refuse_host_members(tu: &mut Tu, class: syntax::outline::ClassBody) -> Sem<()> {
    let may_be_hosts = !tu.target.default_device
        || (class.open..tu.tokens.partners[class.open as usize]).any(|pos| tu.token(pos).text == sym::HOST);
    if !may_be_hosts {
        return Ok(());
    }
    let members = crate::parsing::members_without_access(tu, class);
    for (id, item) in members.items.iter() {
        // A friend without a body is declared elsewhere too.
        let is_declared_here = !item.flags.contains(ItemFlags::FRIEND) || item.body.is_some();
        for entry in members.items.entries_of(id).iter().filter(|it| it.kind == EntryKind::Function && is_declared_here)
        {
            refuse_host_function(tu, item, entry)?;
        }
        item.class.map_or(Ok(()), |inner| tu.nested(inner.open, |tu| refuse_host_members(tu, inner)))?;
    }
    Ok(())
}

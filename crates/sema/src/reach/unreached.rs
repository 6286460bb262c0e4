//! The user's device code that no root reaches. The host compiler never sees it, so its mistakes are looked for here.

use super::run_time::RunTime;
use super::walk::{Purpose, Walk};
use super::{seeds, sides};
use crate::lookup::home;
use crate::prelude::*;
use crate::survey::pattern;
use crate::{class, function, namespace, site, types, verify};
use base::{HashMap, Kind};
use cxx::{Linkage, Rewriter, VariableFlags};
use syntax::outline::{Item, ItemId, ItemKind, Span};

pub(super) fn check(tu: &mut Tu, is_checked: &dyn Fn(&Tu, &Item) -> bool) {
    let (outline, mut polymorphic) = (tu.outline, Polymorphic::default());
    for (id, item) in outline.items.iter() {
        if !is_checked(tu, item) {
            continue;
        }
        let result = refuse_tiles(tu, id, item);
        tu.reach.failures.extend(result.err());
        let result = check_item(tu, id, item, &mut polymorphic);
        note_unreached(tu, result);
    }
}

/// What warpcc does not support is no error in code that is never compiled.
pub(super) fn note_unreached(tu: &mut Tu, result: Sem<()>) {
    if let Some(fail) = result.err().filter(|&fail| tu.kind_of(fail) != Kind::Unsupported) {
        tu.reach.failures.push(fail);
    }
}

/// The names of the attributes in the tokens, as CUDA's specifiers expand to them.
pub(crate) fn specifiers<'t>(tu: &'t Tu, span: Span) -> impl Iterator<Item = Name> + 't {
    let tokens = &tu.tokens.tokens[span.start as usize..span.end as usize];
    tokens.windows(4).filter(|words| words[0].text == sym::ATTRIBUTE).map(|words| words[3].text)
}

fn refuse_tiles(tu: &mut Tu, id: ItemId, item: &Item) -> Sem<()> {
    let Some(entry) = tu.outline.items.entries_of(id).first().filter(|_| item.body.is_some()) else { return Ok(()) };
    if specifiers(tu, Span { start: item.head, end: entry.pos }).any(|it| matches!(tu.text(it), "tile" | "tile_global"))
    {
        return unsupported!(tu, entry.pos, "the tile API (__tile__ and __tile_global__) is not supported");
    }
    Ok(())
}

fn check_item(tu: &mut Tu, id: ItemId, item: &Item, polymorphic: &mut Polymorphic) -> Sem<()> {
    let (flags, scope) = (item.flags, ScopeId::of_namespace(NamespaceId::new(item.namespace.index())));
    let entries = tu.outline.items.entries_of(id);
    if item.kind == ItemKind::StaticAssert {
        return check_assertion(tu, id);
    }
    let hints = class_hints(tu, item, entries, polymorphic);
    let is_device_class = hints.has_device_code || hints.may_override_across_sides;
    if flags.contains(ItemFlags::TEMPLATE) && hints.may_override_across_sides {
        let result = check_class_template(tu, scope, item);
        return verify::only_sides(tu, result);
    }
    if flags.contains(ItemFlags::GLOBAL) {
        kernels_as_written(tu, scope, entries)?;
    }
    if flags.contains(ItemFlags::TEMPLATE) || flags.contains(ItemFlags::INSTANTIATION | ItemFlags::EXTERN) {
        return Ok(());
    }
    let is_plain_constant =
        flags.contains(ItemFlags::CONSTEXPR) && !flags.intersects(ItemFlags::SHARED | ItemFlags::MANAGED);
    let has_space = flags.intersects(ItemFlags::MEMORY_SPACES);
    let is_wanted = is_device_class
        || flags.contains(ItemFlags::GLOBAL)
        || is_device_by_default(tu) && item.body.is_some()
        || flags.contains(ItemFlags::DEVICE) && (item.body.is_some() || flags.contains(ItemFlags::INSTANTIATION))
        || has_space && !is_plain_constant && entries.iter().any(|entry| entry.kind == EntryKind::Variable);
    if flags.contains(ItemFlags::INSTANTIATION) && !is_wanted {
        return check_instantiated_class(tu, id, item);
    }
    for entity in if is_wanted { namespace::declared(tu, id)? } else { Vec::new() } {
        match entity {
            Entity::Variable(variable)
                if has_space && !tu.variables[variable].flags.contains(VariableFlags::UNDEFINED) =>
            {
                let pos = tu.variables[variable].pos;
                Walk::new(tu, None, Purpose::Checked).static_variable(variable, pos)?;
            }
            Entity::Type(ty) if is_device_class && is_defined_in(tu, ty, item)? => check_class(tu, ty)?,
            _ => {
                for function in entity.functions() {
                    if flags.contains(ItemFlags::INSTANTIATION) {
                        verify::kernel::instantiation(tu, function, item)?;
                    }
                    let is_specialization =
                        flags & (ItemFlags::SPECIALIZATION | ItemFlags::INLINE) == ItemFlags::SPECIALIZATION;
                    let is_emitted = flags.contains(ItemFlags::INSTANTIATION) || is_specialization;
                    check_function(tu, function, is_emitted && tu.functions[function].linkage != Linkage::Internal)?;
                }
            }
        }
    }
    Ok(())
}

/// With a host, `--default-device` only lets device code use what is not marked.
pub(super) fn is_device_by_default(tu: &Tu) -> bool {
    tu.target.hostless && tu.target.default_device
}

fn kernels_as_written(tu: &mut Tu, home: ScopeId, entries: &[Entry]) -> Sem<()> {
    for entry in entries.iter().filter(|entry| entry.kind == EntryKind::Function && entry.qualifier.is_none()) {
        let site = site::of_entry(tu, home, entry)?;
        verify::kernel::as_written(tu, site, entry)?;
    }
    Ok(())
}

/// The host compiler checks it too, and it may speak of host code that warpcc cannot analyse. So only a plain `false`
/// is an error here.
fn check_assertion(tu: &mut Tu, id: ItemId) -> Sem<()> {
    match namespace::declared(tu, id) {
        Err(fail) if tu.kind_of(fail) == Kind::FailedAssertion => Err(fail),
        _ => Ok(()),
    }
}

/// What the words of a class's definition suggest. This only spares the host's classes an analysis.
#[derive(Default)]
struct Hints {
    has_device_code: bool,
    /// It or a base that has virtual functions has device code.
    may_override_across_sides: bool,
}

/// The classes so far that have virtual functions, and whether those may be for the device.
type Polymorphic = HashMap<Name, bool>;

fn class_hints(tu: &Tu, item: &Item, entries: &[Entry], polymorphic: &mut Polymorphic) -> Hints {
    let words = || item.span.range().map(|pos| tu.token(pos).text);
    let may_be_class = item.body.is_none() && entries.iter().any(|it| it.key.is_some() || it.kind == EntryKind::Alias);
    if !may_be_class {
        return Hints::default();
    }
    let has_device_code =
        is_device_by_default(tu) || specifiers(tu, item.span).any(|name| matches!(name, sym::DEVICE | sym::GLOBAL));
    let bases =
        words().take_while(|&word| word != sym::L_BRACE).filter_map(|word| polymorphic.get(&word).copied()).max();
    let is_for_device = has_device_code || bases == Some(true);
    if bases.is_some() || words().any(|word| word == sym::VIRTUAL) {
        entries.iter().for_each(|entry| *polymorphic.entry(entry.name).or_default() |= is_for_device);
    }
    let is_definition = words().any(|word| word == sym::L_BRACE);
    Hints {
        has_device_code: is_definition && has_device_code,
        may_override_across_sides: is_definition && bases.is_some() && is_for_device,
    }
}

/// Host code alone may instantiate a class template, so its overriders are held against the bases that are not dependent.
fn check_class_template(tu: &mut Tu, home: ScopeId, item: &Item) -> Sem<()> {
    let site = Site::new(home, site::parse_item(tu, home, item)?, 0);
    let Some(spec) = site.class_spec().filter(|spec| spec.bases.is_some()) else { return Ok(()) };
    let parameters = pattern::head_scopes(tu, home, site.declaration.heads);
    let members = pattern::class_scope(tu, parameters, spec)?;
    match tu.scopes[members].kind {
        ScopeKind::Class(class) => verify::class::sides_of_overriders(tu, class),
        _ => Ok(()),
    }
}

fn is_defined_in(tu: &mut Tu, ty: Type, item: &Item) -> Sem<bool> {
    let is_complete = tu.is_class(ty) && types::require_complete(tu, ty, tu.tokens.end).probe()?.is_some();
    Ok(is_complete && tu.class_of(ty).is_some_and(|class| item.span.contains(tu.classes[class].pos)))
}

fn check_instantiated_class(tu: &mut Tu, id: ItemId, item: &Item) -> Sem<()> {
    let name = tu.outline.items.entries_of(id).first().map(|entry| entry.name);
    let home = ScopeId::of_namespace(NamespaceId::new(item.namespace.index()));
    let has_device_code = |entry: &Entry| {
        let template = &tu.outline.items[entry.item];
        entry.kind == EntryKind::Class
            && !tu.is_system(entry.pos)
            && specifiers(tu, template.span).any(|name| name == sym::DEVICE)
    };
    if !name.is_some_and(|name| site::entries(tu, home, name).iter().any(has_device_code)) {
        return Ok(());
    }
    let mut check = || {
        for entity in namespace::declared(tu, id)? {
            for member in if let Entity::Type(ty) = entity { seeds::device_members(tu, ty)? } else { Vec::new() } {
                if function::is_satisfied(tu, member)? {
                    check_function(tu, member, true)?;
                }
            }
        }
        Ok(())
    };
    let result = check();
    verify::only_sides(tu, result)
}

fn check_class(tu: &mut Tu, ty: Type) -> Sem<()> {
    seeds::device_members(tu, ty)?.into_iter().try_for_each(|function| check_function(tu, function, false))?;
    let Some(class::Definition { outline, scope, .. }) =
        tu.class_of(ty).and_then(|class| tu.class_info[class].definition)
    else {
        return Ok(());
    };
    for (id, item) in outline.items.iter() {
        let entries = outline.items.entries_of(id);
        if item.flags.contains(ItemFlags::GLOBAL) {
            kernels_as_written(tu, scope, entries)?;
        }
        for entry in entries.iter().filter(|entry| entry.is_definition && !entry.is_template) {
            if entry.kind == EntryKind::Class && specifiers(tu, item.span).any(|name| name == sym::DEVICE) {
                if let Some(Entity::Type(inner)) = home::declare(tu, scope, entry, entry.pos)? {
                    tu.nested(entry.pos, |tu| check_class(tu, inner))?;
                }
            } else if item.flags.contains(ItemFlags::FRIEND | ItemFlags::DEVICE) && item.body.is_some() {
                let friends = home::declare(tu, scope, entry, entry.pos)?.into_iter().flat_map(Entity::functions);
                friends.into_iter().try_for_each(|friend| check_function(tu, friend, false))?;
            }
        }
    }
    Ok(())
}

/// `is_used` tells that nvcc would compile it even if it is inline or private.
fn check_function(tu: &mut Tu, id: FunctionId, is_used: bool) -> Sem<()> {
    if tu.reach.uses.contains_key(&id) {
        return Ok(());
    }
    let body = body(tu, id)?;
    let cxx::Function { flags, linkage, .. } = tu.functions[id];
    let purpose = match sides::is_device_only(tu, id) {
        false if !flags.contains(FunctionFlags::DEFAULTED) || !is_used => Purpose::Shared,
        true if !is_used && linkage != Linkage::External => Purpose::Unused,
        _ => Purpose::Checked,
    };
    if tu.reach.unreached.get(&id).is_some_and(|&earlier| earlier >= purpose) {
        return Ok(());
    }
    tu.reach.unreached.insert(id, purpose);
    verify::kernel::declarations(tu, id)?;
    let Some(body) = body else { return Ok(()) };
    let mut run_time = RunTime::new(tu, Some(id), false);
    let (body, skipped) = (run_time.body(body)?, run_time.skipped);
    for (callee, pos) in callees(tu, (id, is_used), body, purpose)? {
        if purpose == Purpose::Checked
            && !tu.is_system(tu.functions[callee].pos)
            && let Err(fail) = tu.nested(pos, |tu| check_function(tu, callee, true))
        {
            let context = problem!(tu, pos, "{} is used here, in {}", callee, id);
            return Err(tu.with_context(fail, context));
        }
    }
    check_skipped(tu, id, skipped, purpose)
}

fn callees<'a>(
    tu: &mut Tu<'a>,
    (id, is_used): (FunctionId, bool),
    body: &'a cxx::Body<'a>,
    purpose: Purpose,
) -> Sem<Vec<(FunctionId, Pos)>> {
    let mut walk = Walk::new(tu, Some(id), purpose);
    walk.body(id, body)?;
    let callees = walk.callees;
    if purpose == Purpose::Shared && tu.functions[id].flags.contains(FunctionFlags::HOST | FunctionFlags::DEVICE) {
        for &(callee, pos) in &callees {
            if !sides::is_on_device(tu, callee) && !tu.functions[callee].flags.contains(FunctionFlags::GLOBAL) {
                crate::warn::host_callee(tu, (id, is_used), callee, pos);
            }
        }
    }
    Ok(callees)
}

/// Looks for warnings in a function for both sides that the host calls, and gives its callees. Its mistakes are the host
/// compiler's to report.
pub(crate) fn check_for_host(tu: &mut Tu, id: FunctionId) -> Vec<FunctionId> {
    let Ok(Some(body)) = function::body(tu, id) else { return Vec::new() };
    tu.reach.unreached.insert(id, Purpose::Shared);
    let found =
        RunTime::new(tu, Some(id), false).body(body).and_then(|body| callees(tu, (id, true), body, Purpose::Shared));
    found.into_iter().flatten().map(|(callee, _)| callee).collect()
}

/// If a body has mistakes, what is left of it is searched for uses of the host's functions and variables too.
pub(super) fn body<'a>(tu: &mut Tu<'a>, id: FunctionId) -> Sem<Option<&'a cxx::Body<'a>>> {
    let body = function::body(tu, id);
    if let Err(fail) = body
        && let Some(remains) = tu.errors.remains.remove(&id).filter(|_| sides::is_device_only(tu, id))
    {
        let mut failures = vec![fail];
        for statement in remains {
            let statement = RunTime::new(tu, Some(id), false).statement(statement);
            let walked = statement.and_then(|it| Walk::new(tu, Some(id), Purpose::Checked).statement(it));
            failures.extend(walked.err().filter(|&fail| tu.kind_of(fail) == Kind::WrongSide));
        }
        crate::errors::together(tu, &failures)?;
    }
    body
}

/// The arms that constant conditions rule out. Those of a function for both sides may be meant for the host.
pub(super) fn check_skipped<'a>(
    tu: &mut Tu<'a>,
    id: FunctionId,
    mut skipped: Vec<&'a Stmt<'a>>,
    purpose: Purpose,
) -> Sem<()> {
    if skipped.is_empty() || tu.is_system(tu.functions[id].pos) || !sides::is_device_only(tu, id) {
        return Ok(());
    }
    while let Some(arm) = skipped.pop() {
        let mut run_time = RunTime::new(tu, Some(id), false);
        let arm = run_time.statement(arm)?;
        skipped.append(&mut run_time.skipped);
        Walk::new(tu, Some(id), purpose).statement(arm)?;
    }
    Ok(())
}

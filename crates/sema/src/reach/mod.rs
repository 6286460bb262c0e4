//! From the roots to all that they reach. The walk asks for everything that lowering will read, and checks that all of
//! it may run on the device.

mod exhaustive;
mod hostless;
mod run_time;
mod seeds;
mod sides;
mod textures;
mod unreached;
mod walk;

pub use exhaustive::check_all;
pub use hostless::{Hostless, seed_hostless_roots};
pub use seeds::seed_roots;
pub(crate) use unreached::{check_for_host, specifiers};

use crate::prelude::*;
use crate::{class, function, layout, special, verify, vtable};
use base::{Diagnostic, HashMap, HashSet};
use cxx::{KernelAttributes, Root};
use run_time::RunTime;
use target::DebugInfo;
use walk::{Purpose, Walk};

/// After so many errors, more are unlikely to help.
const MOST_ERRORS: usize = 20;

/// The first use of a function.
#[derive(Clone, Copy)]
struct Use {
    user: Option<FunctionId>,
    pos: Pos,
}

#[derive(Default)]
pub(crate) struct State {
    uses: HashMap<FunctionId, Use>,
    pending: std::collections::VecDeque<FunctionId>,
    variables: HashSet<VariableId>,
    /// The classes whose vtables, and the classes whose constants, have all that they need.
    vtables: HashSet<ClassId>,
    constant_classes: HashSet<ClassId>,
    roots: HashSet<Root>,
    /// The functions that have been checked although nothing reaches them, and how strictly.
    unreached: HashMap<FunctionId, Purpose>,
    /// What lambdas in host functions have captured by reference.
    pub host_references: HashSet<cxx::FieldId>,
    failures: Vec<Fail>,
}

pub fn add_root(tu: &mut Tu, root: Root) {
    if !tu.reach.roots.insert(root) {
        return;
    }
    tu.device.roots.push(root);
    match root {
        Root::Function(function) => enqueue(tu, function, Use { user: None, pos: tu.functions[function].pos }),
        Root::Variable(variable) => {
            let pos = tu.variables[variable].pos;
            let result = Walk::new(tu, None, Purpose::Compiled).static_variable(variable, pos);
            tu.reach.failures.extend(result.err());
        }
    }
}

pub(crate) fn note_failure(tu: &mut Tu, result: Sem<()>) {
    tu.reach.failures.extend(result.err());
}

/// For work on code that is not compiled, whose mistakes are the host compiler's to report.
pub(crate) fn quietly<'a, T>(tu: &mut Tu<'a>, work: impl FnOnce(&mut Tu<'a>) -> T) -> T {
    let (failures, warnings) = (tu.reach.failures.len(), std::mem::take(&mut tu.warnings));
    let result = work(tu);
    tu.reach.failures.truncate(failures);
    tu.warnings = warnings;
    result
}

pub(crate) fn complete_pending(tu: &mut Tu) {
    drain(tu);
    let assertions = class::check_assertions(tu);
    tu.reach.failures.extend(assertions);
}

/// Analyses all that the roots so far reach. More roots may be added afterwards.
pub fn finish(tu: &mut Tu) -> Result<(), Vec<Diagnostic>> {
    complete_pending(tu);
    crate::debug::lay_out_pointees(tu, |tu, id| match tu.variables[id].parent {
        Parent::Function(function) => tu.reach.uses.contains_key(&function),
        _ => tu.reach.variables.contains(&id),
    });
    tu.session.sources.trace.phase("warnings", || crate::warn::check(tu));
    let failures = tu.reach.failures.clone();
    if failures.is_empty() { Ok(()) } else { Err(crate::errors::describe(tu, &failures)) }
}

/// Whether a root reaches the function, or it has been checked as the user's device code.
pub(crate) fn is_device_code(tu: &Tu, function: FunctionId) -> bool {
    tu.reach.uses.contains_key(&function) || tu.reach.unreached.contains_key(&function)
}

fn enqueue(tu: &mut Tu, function: FunctionId, first: Use) {
    if let std::collections::hash_map::Entry::Vacant(entry) = tu.reach.uses.entry(function) {
        entry.insert(first);
        tu.reach.pending.push_back(function);
    }
}

fn drain(tu: &mut Tu) {
    while tu.reach.failures.len() < MOST_ERRORS
        && let Some(function) = tu.reach.pending.pop_front()
    {
        let user = tu.reach.uses[&function].user;
        if let Err(fail) = crate::volume::charged(tu, function, user, |tu| complete(tu, function)) {
            let fail = with_callers(tu, fail, function);
            tu.reach.failures.push(fail);
        }
    }
}

fn with_callers(tu: &mut Tu, mut fail: Fail, mut function: FunctionId) -> Fail {
    while let Use { user: Some(user), pos } = tu.reach.uses[&function] {
        let context = problem!(tu, pos, "{} is used here, in {}", function, user);
        (fail, function) = (tu.with_context(fail, context), user);
    }
    tu.errors.roots.insert(fail.problem(), function);
    fail
}

fn complete(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    let pos = tu.functions[id].pos;
    tu.session.sources.working_on(tu.loc(pos));
    let is_replaced = tu.is_system(pos) && tu.is_library_function(id) && !sides::is_replaceable(tu, id);
    let body = if is_replaced { None } else { unreached::body(tu, id)? };
    signature(tu, tu.signature_of(id), pos)?;
    verify::declaration(tu, pos, |tu| verify::kernel::declarations(tu, id));
    if tu.functions[id].flags.contains(FunctionFlags::GLOBAL) {
        kernel(tu, id)?;
    }
    prepare_symbol(tu, id)?;
    let cxx::Function { symbol, name, .. } = tu.functions[id];
    tu.device.spells_symbols |= body.is_none() && tu.text(symbol.unwrap_or(name)).starts_with("_Z");
    if body.is_none() && tu.is_system(pos) {
        // A builtin may read and write through its pointers.
        for &parameter in tu.signature_of(id).parameters {
            tu.pointee(parameter).map_or(Ok(None), |pointee| layout::of_type(tu, pointee, pos).probe())?;
        }
    }
    let mut walk = Walk::new(tu, Some(id), Purpose::Compiled);
    if let Some(class) = walk.tu.class_of_method(id) {
        match walk.tu.functions[id].kind {
            FunctionKind::Constructor => vtables(&mut walk, class, pos)?,
            FunctionKind::Destructor if body.is_some() => {
                vtables(&mut walk, class, pos)?;
                destroyed_subobjects(&mut walk, class, pos)?;
            }
            _ => {}
        }
        if walk.tu.target.exports_functions() && body.is_some() && walk.tu.reach.roots.contains(&Root::Function(id)) {
            let thunks = vtable::exported_thunks(walk.tu, id)?;
            thunks.iter().filter_map(|thunk| thunk.deallocator).try_for_each(|free| walk.function(free, pos))?;
            walk.tu.device.thunks.insert(id, thunks);
        }
    }
    let Some(body) = body else { return Ok(()) };
    let mut run_time = RunTime::new(walk.tu, Some(id), true);
    let (body, skipped) = (run_time.body(body)?, run_time.skipped);
    walk.tu.functions[id].run_time_body = Some(body);
    walk.body(id, body)?;
    unreached::check_skipped(tu, id, skipped, Purpose::Checked)
}

/// The symbol of a function that is about to be inlined is made only for line tables, which must not fail a build.
fn prepare_symbol(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    let is_seen = tu.functions[id].flags.intersects(FunctionFlags::GLOBAL | FunctionFlags::NOINLINE)
        || tu.target.relocatable
        || tu.target.exports_functions();
    match tu.target.debug {
        _ if tu.functions[id].symbol.is_some() => Ok(()),
        DebugInfo::None if !is_seen => Ok(()),
        DebugInfo::Lines if !is_seen => quietly(tu, |tu| crate::symbol::prepare(tu, id)).or(Ok(())),
        _ => crate::symbol::prepare(tu, id),
    }
}

/// What it takes to call a function of this type.
fn signature(tu: &mut Tu, signature: &Signature, pos: Pos) -> Sem<()> {
    for &ty in signature.parameters.iter().chain([&signature.result]) {
        if let Some(class) = tu.class_of(ty) {
            layout::of_class(tu, class, pos)?;
            if !special::is_passed_by_address(tu, class)? && tu.size_of(ty) > 1 << 20 {
                return over_limit!(tu, pos, "{} is larger than the limit of 1 MiB for passing by value", ty);
            }
        }
    }
    Ok(())
}

fn kernel(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    verify::kernel::signature(tu, id)?;
    verify::kernel::parameter_space(tu, id)?;
    let attributes = KernelAttributes {
        launch_bounds: function::attribute_values(tu, id, "launch_bounds")?,
        cluster_dims: function::attribute_values(tu, id, "cluster_dims")?,
        block_size: function::attribute_values(tu, id, "block_size")?,
        max_registers: function::attribute_values(tu, id, "maxnreg")?,
    };
    verify::kernel::attributes(tu, id, &attributes)?;
    if attributes.launch_bounds.is_none() && attributes.block_size.is_none() && tu.functions[id].body.is_some() {
        warning!(Warning::MissingLaunchBounds, tu, tu.functions[id].pos, "this kernel has no __launch_bounds__");
    }
    tu.device.kernels.insert(id, attributes);
    Ok(())
}

fn vtables(walk: &mut Walk, class: ClassId, pos: Pos) -> Sem<()> {
    layout::of_class(walk.tu, class, pos)?;
    if !walk.tu.layout(class).is_dynamic || !walk.tu.reach.vtables.insert(class) {
        return Ok(());
    }
    for function in vtable::tables(walk.tu, class)? {
        if sides::is_on_device(walk.tu, function) {
            walk.function(function, pos)?;
        } else {
            walk.tu.device.host_overriders.insert(function);
        }
    }
    Ok(())
}

fn destroyed_subobjects(walk: &mut Walk, class: ClassId, pos: Pos) -> Sem<()> {
    let (tu, declared) = (&*walk.tu, &walk.tu.classes[class]);
    let virtual_bases = tu.layout(class).virtual_bases.iter().map(|base| base.class);
    let bases = declared.bases.iter().map(|base| base.class).chain(virtual_bases).map(|base| tu.classes[base].ty);
    let fields = declared.fields.iter().filter(|&&field| !declared.is_union && !tu.is_anonymous_union(field));
    let types: Vec<_> = bases.chain(fields.map(|&field| tu.fields[field].ty)).collect();
    types.into_iter().try_for_each(|ty| walk.destroyed(ty, pos))
}

//! One device pass: analysis, lowering, optimisation, PTX.

use super::{Compilation, Failed, parts};
use base::{Diagnostic, HashSet};
use cxx::Program;
use ir::Symbol;
use ir::libdevice::Library;
use std::cell::RefCell;
use std::path::Path;
use std::sync::PoisonError;
use syntax::outline::{EntryKind, ItemFlags, Outline};
use target::Target;

pub(super) fn run(compilation: &Compilation, index: usize) -> Result<(), Failed> {
    let target = target(compilation, index - 1);
    match front_end(compilation, index, target)? {
        Some(module) => back_end(compilation, index, module, target),
        None => Ok(()),
    }
}

fn back_end(compilation: &Compilation, index: usize, mut module: ir::Module, target: Target) -> Result<(), Failed> {
    let (request, sources) = (compilation.request, &compilation.session.sources);
    let fail = |problem: Diagnostic| compilation.fail(&[problem]);
    let libdevice = compilation.libdevice.get_or_init(|| read_libdevice(request.libdevice.as_deref()).map_err(fail));
    let libdevice = libdevice.as_ref().map_err(|&failed| failed)?.as_ref();
    let debug = request.debugging.clone();
    let run_jobs =
        |jobs: Vec<opt::Job<'_>>| compilation.driver.parallel(jobs.into_iter().map(as_task).collect()).is_ok();
    let options = opt::Options { target: &target, sources, libdevice, debug, run_jobs: Some(&run_jobs) };
    if let Some(assembling) = &request.link_time {
        let record = || super::link_time::record(&module, &target, sources, assembling);
        compilation.records[index - 1].get_or_init(|| compilation.timed("store", record));
    }
    optimise(&mut module, &options).map_err(fail)?;
    let may_split = request.may_split && target.host.objects == target::ObjectFormat::Elf;
    let parts = if may_split { parts::split(&module, sources) } else { Vec::new() };
    let name =
        |&root: &Symbol| if let Symbol::Function(id) = root { Some(module.functions[id].name.clone()) } else { None };
    *compilation.parts.lock().unwrap_or_else(PoisonError::into_inner) =
        parts.iter().map(|roots| roots.iter().filter_map(name).collect()).collect();
    let ptx = compilation.timed("emit", || emit(&mut module, parts, &options)).map_err(fail)?;
    if request.warnings.severity(base::Warning::LocalMemory).is_some() {
        compilation.warn(&compilation.device_unit(index - 1)?.0, &super::local_memory::warnings(&module, sources));
    }
    drop(module);
    compilation.driver.deliver_ptx(target.arch, ptx)
}

pub(super) fn to_ptx(module: &mut ir::Module, options: &opt::Options) -> Result<String, Diagnostic> {
    optimise(module, options)?;
    options.sources.trace.phase("emit", || codegen::emit(module, options.target, options.sources))
}

fn emit(module: &mut ir::Module, parts: Vec<Vec<Symbol>>, options: &opt::Options) -> Result<Vec<String>, Diagnostic> {
    if parts.is_empty() {
        return Ok(vec![codegen::emit(module, options.target, options.sources)?]);
    }
    let emit_part = |roots| {
        let part = module.reachable_from(roots);
        parts::renumber(module, &part);
        codegen::emit_part(module, &part, options.target, options.sources)
    };
    parts.into_iter().map(emit_part).collect()
}

fn optimise(module: &mut ir::Module, options: &opt::Options) -> Result<(), Diagnostic> {
    opt::optimise(module, options)?;
    // NVRTC's clients link such code too, and ptxas refuses it if they do not.
    if !options.target.relocatable && !options.target.hostless {
        super::definitions::check(module, options.sources)?;
    }
    Ok(())
}

pub fn as_task(job: opt::Job<'_>) -> super::Task<'_> {
    Box::new(move || {
        job();
        Ok(())
    })
}

pub(super) fn target(compilation: &Compilation, index: usize) -> Target {
    let request = compilation.request;
    Target {
        arch: request.archs[index],
        ptx_version: request.ptx_version,
        dialect: compilation.compiler.dialect(),
        host: compilation.compiler.abi(),
        float: request.float,
        relocatable: request.relocatable,
        extensible: request.extensible,
        keeps_device_functions: request.keeps_device_functions,
        restricts_kernel_pointers: request.restricts_kernel_pointers,
        host_only: request.host_only,
        default_device: request.default_device,
        hostless: false,
        debug: request.debug,
        opt_level: request.device_opt_level,
    }
}

/// `None` if the pass has been carried to its end while the host compiler ran.
fn front_end(compilation: &Compilation, index: usize, target: Target) -> Result<Option<ir::Module>, Failed> {
    let session = compilation.session;
    let (tokens, outline) = compilation.device_unit(index - 1)?;
    let arena = bumpalo::Bump::new();
    let mut tu = sema::Tu::new(&arena, session, tokens, outline, target);
    compilation.timed("analyse", || ask_own(compilation, &mut tu));
    let needs_host = has_device_templates(outline);
    let mut delivered = None;
    // Without templates the host only confirms the names, so ptxas need not wait for it.
    if !needs_host && compilation.request.host_code && !target.relocatable {
        compilation.timed("analyse", || sema::put_in_order(&mut tu, &|tu| ask_own(compilation, tu)));
        let program = finish(compilation, &mut tu)?;
        // The messages must not depend on how soon the host pass has failed.
        if !matches!(compilation.host_object.get(), Some(Ok(_))) {
            let module = lower(compilation, program)?;
            delivered = Some((defined_names(&module), program.device.roots.len()));
            back_end(compilation, index, module, target)?;
        }
    }
    let has_host = needs_host || compilation.request.host_code;
    let host = has_host.then(|| compilation.host_object()).transpose();
    // The mistakes in device code are reported by the same build as the host's.
    let crossing = host.inspect_err(|_| _ = finish(compilation, &mut tu))?.map(|object| &object.crossing);
    let registered = RefCell::new(Vec::new());
    if let Some(crossing) = crossing {
        registered.replace(sema::add_host_roots(&mut tu, crossing));
        delivered =
            delivered.filter(|(names, _)| registered.borrow().iter().flatten().all(|name| names.contains(name)));
    }
    let ask_all = |tu: &mut sema::Tu| {
        ask_own(compilation, tu);
        crossing.into_iter().for_each(|crossing| _ = registered.replace(sema::add_host_roots(tu, crossing)));
    };
    if compilation.timed("analyse", || sema::put_in_order(&mut tu, &ask_all)) {
        delivered = None;
    }
    compilation.root_names[index - 1].get_or_init(|| registered.take());
    finish(compilation, &mut tu)?;
    crossing.map_or(Ok(()), |crossing| super::layouts::confirm(compilation, &mut tu, crossing))?;
    let program: &Program = &tu;
    if delivered.is_some_and(|(_, roots)| roots == program.device.roots.len()) {
        return Ok(None);
    }
    lower(compilation, program).map(Some)
}

/// The questions that need nothing from the host compiler.
fn ask_own(compilation: &Compilation, tu: &mut sema::Tu) {
    if let Some(seed) = compilation.request.shuffle {
        sema::ask_shuffled(tu, seed);
    }
    sema::seed_roots(tu);
    if compilation.request.check_all {
        sema::check_all(tu);
    }
}

fn finish<'t, 'a>(compilation: &Compilation, tu: &'t mut sema::Tu<'a>) -> Result<&'t Program<'a>, Failed> {
    let finished = compilation.timed("analyse", || sema::finish(tu));
    let steering = compilation.steering(tu.tokens);
    compilation.report(&tu.take_warnings(&steering));
    if finished.is_ok() && !compilation.request.warnings.is_silent {
        compilation.report(&compilation.timed("warnings", || sema::warnings_from_host_instances(tu, &steering)));
    }
    finished.map_err(|mut problems| {
        super::host_callers::start_from_users_lines(compilation, &mut problems);
        compilation.fail(&problems)
    })?;
    Ok(tu)
}

fn lower(compilation: &Compilation, program: &Program) -> Result<ir::Module, Failed> {
    let mut warnings = Vec::new();
    let module = compilation.timed("lower", || lower::lower(program, &mut warnings));
    compilation.warn(program.tokens, &warnings);
    module.map_err(|problem| compilation.fail(&[problem]))
}

fn defined_names(module: &ir::Module) -> HashSet<String> {
    let functions = module.functions.values().map(|function| &function.name);
    functions.chain(module.globals.values().map(|global| &global.name)).cloned().collect()
}

/// Whether host code could instantiate a kernel or a device variable.
fn has_device_templates(outline: &Outline) -> bool {
    outline.items.iter().any(|(id, item)| {
        let is_variable = outline.items.entries_of(id).iter().any(|entry| entry.kind == EntryKind::Variable);
        let is_stored = item.flags.intersects(ItemFlags::DEVICE | ItemFlags::CONSTANT | ItemFlags::MANAGED);
        let is_root = item.flags.contains(ItemFlags::GLOBAL)
            || is_variable && is_stored && !item.flags.contains(ItemFlags::CONSTEXPR);
        is_root && item.flags.contains(ItemFlags::TEMPLATE)
    })
}

pub(super) fn read_libdevice(path: Option<&Path>) -> Result<Option<Library>, Diagnostic> {
    let Some(path) = path else { return Ok(None) };
    let library = std::fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| Library::parse(&bytes));
    library.map(Some).map_err(|why| Diagnostic::error(None, format!("cannot read '{}': {why}", path.display())))
}

//! A whole program must define all that its optimised code still uses.

use base::{Diagnostic, Sources};
use ir::{Module, Storage, Symbol};

/// Functions that the driver supplies to every module.
const SYSTEM_CALLS: &[&str] = &["vprintf", "malloc", "free", "__assertfail", "__cuda_syscall_aligned_malloc"];
const SYSTEM_CALL_PREFIXES: &[&str] = &["__cuda_syscall_", "cudaGraph"];

pub(crate) fn is_system_call(name: &str) -> bool {
    SYSTEM_CALLS.contains(&name) || SYSTEM_CALL_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

pub(crate) fn check(module: &Module, sources: &Sources) -> Result<(), Diagnostic> {
    let undefined = |symbol| match symbol {
        Symbol::Function(id) => {
            let function = &module.functions[id];
            (function.body.is_none() && !is_system_call(&function.name)).then_some((&function.name, function.loc))
        }
        Symbol::Global(id) => {
            let global = &module.globals[id];
            (global.initializer.is_none() && global.storage != Storage::DynamicShared)
                .then_some((&global.name, global.loc))
        }
        _ => None,
    };
    let mut first = None;
    for body in module.functions.values().filter_map(|function| function.body.as_ref()) {
        body.each_symbol(&mut |symbol, site| {
            first = first.or_else(|| Some((undefined(symbol)?, body.user_loc(site, sources))));
        });
    }
    let reachable = module.reachable(false);
    for (id, global) in module.globals.iter().filter(|&(id, _)| reachable.globals[id]) {
        first = first
            .or_else(|| Some((module.references(Symbol::Global(id)).into_iter().find_map(undefined)?, global.loc)));
    }
    let Some(((name, declared), used)) = first else { return Ok(()) };
    let name = demangled(name);
    let error =
        Diagnostic::error(used.or(declared), format!("device code uses '{name}', which this file does not define"));
    Err(error.with_note(declared, "a definition in another file needs -rdc=true"))
}

pub(crate) fn demangled(name: &str) -> String {
    let symbol = cpp_demangle::Symbol::new(name).ok().filter(|_| name.starts_with("_Z"));
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| name.to_owned())
}

//! Which functions and variables device code may use.

use crate::prelude::*;
use cxx::{Storage, VariableFlags};

/// A function of the C library that a program may define for itself.
pub(super) fn is_replaceable(tu: &Tu, function: FunctionId) -> bool {
    matches!(tu.text(tu.functions[function].name), "malloc" | "free")
}

pub(super) fn is_on_device(tu: &Tu, id: FunctionId) -> bool {
    use FunctionFlags as Flags;
    let function = &tu.functions[id];
    if function
        .flags
        .intersects(Flags::DEVICE | Flags::CONSTEXPR | Flags::CONSTEVAL | Flags::DEFAULTED | Flags::IMPLICIT)
    {
        return true;
    }
    let is_local = || tu.ancestors(function.parent).any(|outer| matches!(outer, Parent::Function(_)));
    let is_unmarked = !function.flags.contains(Flags::HOST);
    let is_so_by_default = tu.target.default_device || function.flags.contains(Flags::LAMBDA);
    is_unmarked && (is_so_by_default || tu.class_of_method(id).is_some() && is_local())
        || tu.is_system(function.pos) && (is_supplied(tu, id) || is_unmarked && is_inline_standard(tu, id))
}

/// Whether `throw` and `abort()` trap here: in a library, and in a `constexpr` function that was written for the host.
pub(super) fn traps_on_failure(tu: &Tu, user: Option<FunctionId>, pos: Pos) -> bool {
    let is_only_constexpr = |user: FunctionId| {
        let flags = tu.functions[user].flags;
        flags.contains(FunctionFlags::CONSTEXPR) && !flags.intersects(FunctionFlags::DEVICE | FunctionFlags::LAMBDA)
    };
    tu.is_system(pos) || user.is_some_and(is_only_constexpr)
}

/// nvcc only warns when a function for both sides uses the host's, and the call is harmless if that has an empty body.
pub(super) fn is_forgiven(tu: &mut Tu, id: FunctionId, user: Option<FunctionId>) -> Sem<bool> {
    let is_special = matches!(tu.functions[id].kind, cxx::FunctionKind::Constructor | cxx::FunctionKind::Destructor);
    let is_for_both = |user: FunctionId| tu.functions[user].flags.contains(FunctionFlags::HOST | FunctionFlags::DEVICE);
    let may_be_empty = is_special && user.is_some_and(is_for_both) && tu.signature_of(id).parameters.is_empty();
    Ok(may_be_empty && crate::function::body(tu, id)?.is_some_and(|body| body.statements.is_empty()))
}

/// A function of the C library that lowering implements.
fn is_supplied(tu: &Tu, id: FunctionId) -> bool {
    tu.is_library_function(id) || matches!(tu.global_name(id), Some("div" | "ldiv" | "lldiv"))
}

/// An inline function or a template of the standard library, which has reserved names outside `std`.
fn is_inline_standard(tu: &Tu, id: FunctionId) -> bool {
    let function = &tu.functions[id];
    let names = tu.ancestors(function.parent).filter_map(|outer| match outer {
        Parent::Namespace(namespace) => tu.namespaces[namespace].name,
        _ => None,
    });
    let outermost = names.last().unwrap_or(function.name);
    let is_allocation = (sym::OP_NEW..=sym::OP_DELETE_ARRAY).contains(&outermost);
    // libc++ has its overloads of the C functions in the global namespace.
    let is_in_library = tu.origin(function.pos) == base::Origin::StandardLibrary;
    is_allocation
        || (outermost == sym::STD || tu.text(outermost).starts_with("__") || is_in_library)
            && function.linkage != cxx::Linkage::External
}

pub(super) fn wrong_function<T>(tu: &mut Tu, function: FunctionId, user: Option<FunctionId>, pos: Pos) -> Sem<T> {
    let problem = match user {
        Some(user) => {
            let side = side_of(tu, user);
            problem!(tu, pos, "{} is a host function, and cannot be used in the {} {}", function, side, user)
        }
        None => problem!(tu, pos, "{} is a host function, and cannot be used by a device variable", function),
    };
    let declared = problem!(tu, tu.functions[function].pos, "declared here without __device__");
    tu.problems[problem].notes = tu.list(&[declared]);
    Err(tu.fatal(base::Kind::WrongSide, problem))
}

fn side_of(tu: &Tu, function: FunctionId) -> &'static str {
    match tu.functions[function].flags {
        flags if flags.contains(FunctionFlags::GLOBAL) => "kernel",
        flags if flags.contains(FunctionFlags::DEVICE) && !flags.contains(FunctionFlags::HOST) => "device function",
        _ => "device side of",
    }
}

/// For a variable that is not automatic, once its value has been asked for.
pub(super) fn check_variable(tu: &mut Tu, id: VariableId, pos: Pos) -> Sem<()> {
    let variable = tu.variables[id].clone();
    crate::verify::declaration(tu, variable.pos, |tu| crate::verify::variable::needs_no_destructor(tu, id));
    let is_local = matches!(variable.parent, Parent::Function(_)) && !variable.flags.contains(VariableFlags::UNDEFINED);
    // Such an object has no state for the two sides to disagree about.
    let is_tag = tu.class_of(variable.ty).is_some_and(|class| tu.layout(class).is_empty);
    match variable.storage {
        Storage::Thread => wrong_side!(tu, pos, "device code cannot use the thread-local variable {}", id),
        Storage::Static if is_local || is_tag || tu.fixed_value(id).is_some() => Ok(()),
        Storage::Static if !tu.target.default_device => {
            wrong_side!(tu, pos, "{} is a host variable, and cannot be used in device code unless it is constexpr", id)
        }
        Storage::Shared if !is_default(variable.initializer) => {
            fatal!(tu, tu.variables[id].pos, "the __shared__ variable {} cannot have an initialiser", id)
        }
        Storage::Shared => Ok(()),
        _ if is_local || variable.value.is_some() || tu.variable_info[id].is_initialized_by_main => Ok(()),
        _ => match variable.initializer {
            Some(initializer) if !does_nothing(tu, initializer)? => {
                fatal!(tu, tu.variables[id].pos, "the device variable {} needs a constant initialiser", id)
            }
            _ => Ok(()),
        },
    }
}

fn is_default(initializer: Option<&Expr>) -> bool {
    initializer.is_none_or(|initializer| match initializer.kind {
        ExprKind::Uninitialized | ExprKind::Construct { arguments: [], .. } => true,
        ExprKind::Array { elements: [], filler } => is_default(filler),
        _ => false,
    })
}

/// Whether an initialiser leaves zeroed memory as it is.
fn does_nothing(tu: &mut Tu, initializer: &Expr) -> Sem<bool> {
    match initializer.kind {
        ExprKind::Uninitialized | ExprKind::Zero | ExprKind::Array { elements: [], filler: None } => Ok(true),
        ExprKind::Array { elements: [], filler: Some(filler) } => does_nothing(tu, filler),
        ExprKind::Construct { constructor, arguments: [], .. } => {
            let Some(body) = crate::function::body(tu, constructor)? else { return Ok(false) };
            for member in body.initializers {
                if !does_nothing(tu, member.value)? {
                    return Ok(false);
                }
            }
            let is_dynamic = tu.class_of(initializer.ty).is_some_and(|class| tu.layout(class).is_dynamic);
            Ok(body.statements.is_empty() && !is_dynamic)
        }
        _ => Ok(false),
    }
}

//! Which functions and variables device code may use.

use crate::prelude::*;
use crate::{consteval, function, variable, verify};
use cxx::builtins::{Builtin, Integer};
use cxx::{Storage, VariableFlags};

/// A function of the C library that a program may define for itself.
pub(super) fn is_replaceable(tu: &Tu, function: FunctionId) -> bool {
    matches!(tu.text(tu.functions[function].name), "malloc" | "free")
}

pub(super) fn is_on_device(tu: &Tu, id: FunctionId) -> bool {
    use FunctionFlags as Flags;
    let function = &tu.functions[id];
    if tu.target.host_only != target::HostOnly::default() && is_kept_to_host(tu, id) {
        return false;
    }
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

fn is_kept_to_host(tu: &Tu, id: FunctionId) -> bool {
    let (function, kept) = (&tu.functions[id], tu.target.host_only);
    let is_named = match tu.class_of_method(id) {
        Some(class) => {
            kept.initializer_list && tu.classes[class].name.is_some_and(|it| tu.text(it) == "initializer_list")
        }
        None => kept.move_and_forward && matches!(tu.text(function.name), "move" | "forward"),
    };
    is_named && tu.origin(function.pos) == base::Origin::StandardLibrary
}

/// Whether the user has written it for the device alone. A declaration without `__device__` makes it one for both sides.
pub(super) fn is_device_only(tu: &Tu, id: FunctionId) -> bool {
    let (flags, sites) = (tu.functions[id].flags, &tu.function_info[id].sites);
    let is_marked = |&site: &Site| function::flags_at(tu, site).contains(FunctionFlags::DEVICE);
    flags.contains(FunctionFlags::GLOBAL)
        || flags & (FunctionFlags::HOST | FunctionFlags::DEVICE | FunctionFlags::LAMBDA) == FunctionFlags::DEVICE
            && sites.iter().all(is_marked)
}

/// A library function that only reports a failure on the host, such as `std::__throw_length_error`.
pub(super) fn is_failure_handler(tu: &Tu, id: FunctionId) -> bool {
    let cxx::Function { flags, pos, .. } = tu.functions[id];
    flags & (FunctionFlags::NORETURN | FunctionFlags::DEVICE) == FunctionFlags::NORETURN && tu.is_system(pos)
}

/// A function of the C library that lowering implements.
fn is_supplied(tu: &Tu, id: FunctionId) -> bool {
    let divides = tu.functions[id].builtin.is_some_and(|row| row.builtin == Builtin::Integer(Integer::Divide));
    tu.is_library_function(id) || divides && tu.global_name(id).is_some()
}

/// An inline function or a template of the standard library, or one of a system header that has its reserved names.
fn is_inline_standard(tu: &Tu, id: FunctionId) -> bool {
    let function = &tu.functions[id];
    let names = tu.ancestors(function.parent).filter_map(|outer| match outer {
        Parent::Namespace(namespace) => tu.namespaces[namespace].name,
        _ => None,
    });
    let outermost = names.last().unwrap_or(function.name);
    let is_allocation = (sym::OP_NEW..=sym::OP_DELETE_ARRAY).contains(&outermost);
    let is_in_library = tu.origin(function.pos) == base::Origin::StandardLibrary;
    // Microsoft's C headers have `isnormal` and its kin as C++ functions, which call others with one underscore.
    let is_c_librarys =
        tu.target.host.is_microsofts() && (function.builtin.is_some() || tu.text(outermost).starts_with('_'));
    is_allocation
        || (outermost == sym::STD || tu.text(outermost).starts_with("__") || is_in_library || is_c_librarys)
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

/// The value that a variable which is not automatic starts with, if it is constant and device code may use the variable.
pub(super) fn checked_value<'a>(tu: &mut Tu<'a>, id: VariableId, pos: Pos) -> Sem<Option<Const<'a>>> {
    variable::initializer(tu, id)?;
    let value = if tu.variables[id].storage == Storage::Shared { None } else { consteval::variable_value(tu, id)? };
    if value.is_none() && tu.variables[id].flags.contains(VariableFlags::CONSTEXPR) {
        consteval::required_value(tu, id)?;
    }
    check_variable(tu, id, pos)?;
    verify::declaration(tu, tu.variables[id].pos, |tu| verify::spaces::lifetime(tu, id));
    Ok(value)
}

pub(super) fn check_variable(tu: &mut Tu, id: VariableId, pos: Pos) -> Sem<()> {
    let variable = tu.variables[id].clone();
    let is_in_device_code = |function: FunctionId| !tu.functions[function].flags.contains(FunctionFlags::STAND_IN);
    let is_local = matches!(variable.parent, Parent::Function(function) if is_in_device_code(function))
        && !variable.flags.contains(VariableFlags::UNDEFINED);
    // Such an object has no state for the two sides to disagree about.
    let is_tag = tu.class_of(variable.ty).is_some_and(|class| tu.layout(class).is_empty);
    match variable.storage {
        Storage::Thread => wrong_side!(tu, pos, "device code cannot use the thread-local variable {}", id),
        Storage::Static if is_local || is_tag || tu.fixed_value(id).is_some() => Ok(()),
        Storage::Static if !tu.target.default_device => {
            wrong_side!(tu, pos, "{} is a host variable, and cannot be used in device code unless it is constexpr", id)
        }
        Storage::Shared => Ok(()),
        _ if is_local || variable.value.is_some() => Ok(()),
        _ => match variable.initializer {
            Some(initializer) if !verify::spaces::does_nothing(tu, initializer)? => {
                fatal!(tu, tu.variables[id].pos, "the device variable {} needs a constant initialiser", id)
            }
            _ => Ok(()),
        },
    }
}

/// Constant memory is read-only. nvcc refuses a write to a whole scalar there, and leaves any other to fault.
pub(super) fn check_writable(tu: &mut Tu, target: &Expr, is_compiled: bool) -> Sem<()> {
    let is_whole = matches!(target.kind, ExprKind::Variable(_)) && tu.is_scalar(target.ty);
    let Some(id) = complete_object(tu, target).filter(|_| is_whole || is_compiled) else { return Ok(()) };
    match tu.variables[id] {
        cxx::Variable { storage: Storage::Constant, .. } => {
            wrong_side!(tu, target.pos, "device code cannot write to the __constant__ variable {}", id)
        }
        cxx::Variable { flags, .. } if flags.contains(VariableFlags::TOOLKIT_BUILTIN) => {
            fatal!(tu, target.pos, "{} is read-only", id)
        }
        _ => Ok(()),
    }
}

/// The variable that the glvalue is, or is a part of.
fn complete_object(tu: &Tu, glvalue: &Expr) -> Option<VariableId> {
    match glvalue.kind {
        ExprKind::Variable(id) if !tu.is_reference(tu.variables[id].ty) => Some(id),
        ExprKind::Field(_, field) if tu.is_reference(tu.fields[field].ty) => None,
        ExprKind::Field(whole, _)
        | ExprKind::ToBase(whole, _)
        | ExprKind::Part(whole, _)
        | ExprKind::MemberAccess(whole, _)
        | ExprKind::Convert(_, whole)
        | ExprKind::Deref(whole)
        | ExprKind::AddressOf(whole)
        | ExprKind::Decay(whole)
        | ExprKind::PointerOffset { pointer: whole, .. } => complete_object(tu, whole),
        _ => None,
    }
}

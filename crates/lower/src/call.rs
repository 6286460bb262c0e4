//! Calls and launches.

use crate::abi::{self, Mode};
use crate::cleanup::{self, Lifetime};
use crate::expression::{self, evaluate, scalar};
use crate::frame::{Frame, one};
use crate::initialize::{Destination, Role, initialize};
use crate::place::{self, Place, place};
use crate::unit::Variant;
use crate::{builtins, class, member_pointer};
use cxx::{Call, Callee, Expr, ExprKind, FunctionId, Program, Signature, StmtKind, Type, TypeKind};
use ir::{Align, Args, Passing, Value};

/// A scalar in its stored form, or the address of anything else.
#[derive(Clone, Copy)]
pub struct Argument {
    pub value: Value,
    pub ty: Type,
}

#[derive(Clone, Copy)]
pub enum Target {
    Function(FunctionId, Variant),
    Pointer(Value),
}

/// For a result that is a reference, gives its address.
pub fn call(f: &mut Frame, call: &Call, to: Option<Destination>) -> Args {
    let p = f.p;
    let signature = match call.callee {
        Callee::Direct(function) if call.object.is_none() && returns_its_argument(p, function) => {
            return one(place(f, call.arguments[0]).address);
        }
        Callee::Direct(function) | Callee::Virtual(function) => Some(p.signature_of(function)),
        Callee::Pointer(pointer) | Callee::Member(pointer) => match p.kind(pointer.ty) {
            TypeKind::Pointer(function) | TypeKind::MemberPointer { member: function, .. } => p.signature(function),
            _ => None,
        },
    };
    let signature = signature.expect("a callee has a function type");
    let early = call.right_to_left.then(|| arguments(f, signature.parameters, call.arguments, true));
    let mut this = call.object.map(|object| place(f, object).address);
    let target = match (call.callee, this) {
        (Callee::Virtual(function), Some(object)) => {
            let (function, adjusted) = class::virtual_function(f, object, function, 0);
            this = Some(adjusted);
            Target::Pointer(function)
        }
        (Callee::Direct(function) | Callee::Virtual(function), _) => Target::Function(function, Variant::Complete),
        (Callee::Member(pointer), Some(object)) => {
            let held = evaluate(f, pointer);
            let (function, adjusted) = member_pointer::resolve(f, pointer.ty, &held, object);
            this = Some(adjusted);
            Target::Pointer(function)
        }
        (Callee::Pointer(pointer) | Callee::Member(pointer), _) => Target::Pointer(scalar(f, pointer)),
    };
    let arguments = early.unwrap_or_else(|| arguments(f, signature.parameters, call.arguments, false));
    emit(f, target, signature, this.as_slice(), &arguments, to)
}

/// `std::move`, `std::forward` and their like, which template libraries call more than anything else.
fn returns_its_argument(p: &Program, function: FunctionId) -> bool {
    let Some(body) = p.functions[function].body else { return false };
    let ([parameter], [statement]) = (body.parameters, body.statements) else { return false };
    let StmtKind::Return(Some(result)) = statement.kind else { return false };
    matches!(result.plain().kind, ExprKind::Variable(variable) if variable == *parameter)
        && p.is_reference(p.variables[*parameter].ty)
        && p.is_reference(p.signature_of(function).result)
}

/// Calls a constructor or a destructor.
pub fn construct(f: &mut Frame, object: Destination, function: FunctionId, operands: &[&Expr]) {
    let signature = f.p.signature_of(function);
    let arguments = arguments(f, signature.parameters, operands, false);
    let (variant, hidden) = match object.role {
        Role::Base(Some(tables)) => (Variant::Base, &[object.place.address, tables][..]),
        _ => (Variant::Complete, &[object.place.address][..]),
    };
    emit(f, Target::Function(function, variant), signature, hidden, &arguments, None);
}

/// Whether evaluating the expression plainly changes nothing.
fn is_inert(e: &Expr) -> bool {
    match e.kind {
        ExprKind::Constant(_) | ExprKind::Zero | ExprKind::Variable(_) | ExprKind::This | ExprKind::String(_) => true,
        ExprKind::Load(operand)
        | ExprKind::Convert(_, operand)
        | ExprKind::Field(operand, _)
        | ExprKind::Deref(operand)
        | ExprKind::AddressOf(operand)
        | ExprKind::Decay(operand) => is_inert(operand),
        _ => false,
    }
}

pub fn arguments(f: &mut Frame, parameters: &[Type], operands: &[&Expr], backwards: bool) -> Vec<Argument> {
    let evaluate_at = |index: usize| {
        let ty = parameters.get(index).copied().unwrap_or(operands[index].ty);
        let stays_unchanged = || !backwards && operands[index + 1..].iter().all(|later| is_inert(later));
        Argument { value: argument(f, operands[index], ty, stays_unchanged), ty }
    };
    if !backwards {
        return (0..operands.len()).map(evaluate_at).collect();
    }
    let mut evaluated: Vec<_> = (0..operands.len()).rev().map(evaluate_at).collect();
    evaluated.reverse();
    evaluated
}

fn argument(f: &mut Frame, e: &Expr, ty: Type, stays_unchanged: impl FnOnce() -> bool) -> Value {
    if let (ExprKind::VariadicArguments, Some(packed)) = (e.kind, f.variadic_arguments) {
        return packed;
    }
    let mode = abi::mode(f.p, ty);
    if f.p.is_reference(ty) || e.is_glvalue() && mode == Mode::Address {
        return place(f, e).address;
    }
    if mode == Mode::Scalar {
        let value = scalar(f, e);
        return f.stored_form(value);
    }
    match e.plain().kind {
        ExprKind::Load(source) if mode == Mode::Ignored => {
            expression::discard(f, source);
            f.b.undef(ir::Type::PTR)
        }
        // The callee gets its own copy, so none is needed here.
        ExprKind::Load(source) if mode == Mode::Bytes && f.p.is_class(ty) && stays_unchanged() => {
            let from = place(f, source);
            if from.align >= abi::align(f.p, ty) && !from.volatile {
                return from.address;
            }
            let copy = f.temporary(ty);
            f.copy(copy, from, f.p.size_of(ty));
            copy.address
        }
        _ => {
            let object = f.temporary(ty);
            initialize(f, object.into(), e);
            cleanup::push(f, object.into(), ty, Lifetime::FullExpression);
            object.address
        }
    }
}

/// Calls with evaluated arguments. `hidden` holds `this` and a table of vtables, as far as the function takes them.
pub fn emit(
    f: &mut Frame,
    target: Target,
    signature: &Signature,
    hidden: &[Value],
    arguments: &[Argument],
    to: Option<Destination>,
) -> Args {
    let (ty, mode) = (signature.result, abi::mode(f.p, signature.result));
    let is_whole = |to: &Destination| {
        mode == Mode::Address || to.size(f.p, ty) == f.p.size_of(ty) && to.place.align >= abi::align(f.p, ty)
    };
    let direct = to.filter(is_whole).map(|to| to.place);
    let result = matches!(mode, Mode::Bytes | Mode::Address).then(|| direct.unwrap_or_else(|| f.temporary(ty)));
    let value = match target {
        Target::Function(function, _) if f.p.implementation(function).is_some() => {
            builtins::call_declared(f, function, arguments, result)
        }
        _ => Some(transfer(f, target, signature, hidden, arguments, result)),
    };
    match (result, to, value) {
        (Some(result), Some(to), _) if direct.is_none() => f.copy(to.place, result, to.size(f.p, ty)),
        (Some(result), None, _) if !abi::is_aggregate(f.p, ty) => return place::load(f, result.into(), ty),
        (None, _, Some(value)) if mode == Mode::Scalar => return one(f.value_form(value, ty)),
        _ if mode == Mode::Scalar => return f.undefined(ty),
        _ => {}
    }
    Args::new()
}

fn transfer(
    f: &mut Frame,
    target: Target,
    signature: &Signature,
    hidden: &[Value],
    arguments: &[Argument],
    result: Option<Place>,
) -> Value {
    let (p, result) = (f.p, result.map(|result| result.address));
    let result_is_first = abi::mode(p, signature.result) == Mode::Address;
    let (fixed, extra) = arguments.split_at(signature.parameters.len().min(arguments.len()));
    let mut values: Vec<Value> = result.filter(|_| result_is_first).into_iter().chain(hidden.iter().copied()).collect();
    values.extend(fixed.iter().filter(|it| abi::mode(p, it.ty) != Mode::Ignored).map(|it| it.value));
    if signature.variadic {
        values.push(match *extra {
            [Argument { value: forwarded, ty: Type::VOID }] => forwarded,
            _ => pack(f, extra),
        });
    }
    values.extend(result.filter(|_| !result_is_first));
    match target {
        Target::Function(function, variant) => {
            f.unit.use_loc = f.b.loc;
            let callee = f.unit.function(function, variant);
            f.b.call(&f.unit.module, callee, &values)
        }
        Target::Pointer(callee) => {
            f.b.call_indirect(&mut f.unit.module, &abi::signature(p, signature, hidden.len()), callee, &values)
        }
    }
}

/// Where each of a list of types lies when each is at its own alignment, and where the list ends.
fn packed_offsets(p: &Program, types: impl Iterator<Item = Type>) -> (Vec<u64>, u64) {
    let mut end = 0u64;
    let offsets = types.map(|ty| {
        let offset = end.next_multiple_of(p.align_of(ty));
        end = offset + p.size_of(ty);
        offset
    });
    (offsets.collect(), end)
}

/// The address of a buffer of variadic arguments, as `vprintf` takes them.
pub fn pack(f: &mut Frame, arguments: &[Argument]) -> Value {
    let Some(align) = arguments.iter().map(|it| abi::align(f.p, it.ty)).max() else { return f.int64(0) };
    let (offsets, size) = packed_offsets(f.p, arguments.iter().map(|it| it.ty));
    let buffer = f.storage(size, align.max(Align::new(8)));
    for (argument, offset) in arguments.iter().zip(offsets) {
        let to = f.offset(buffer, offset);
        match abi::mode(f.p, argument.ty) {
            Mode::Ignored => {}
            Mode::Scalar => f.write(to, argument.value),
            _ => f.copy(to, Place::new(argument.value, abi::align(f.p, argument.ty)), f.p.size_of(argument.ty)),
        }
    }
    buffer.address
}

/// A launch from the device, through the device runtime.
pub fn launch(f: &mut Frame, kernel: &Expr, configuration: &[&Expr], operands: &[&Expr]) {
    let configuration = arguments(f, &[], configuration, false);
    let mut given = |index: usize| configuration.get(index).map_or_else(|| f.int64(0), |it| it.value);
    let [grid, block, shared, stream] = [0, 1, 2, 3].map(&mut given);
    let (kernel, shared) = (scalar(f, kernel), f.resize(shared, ir::Type::I32, false));
    // The toolkits that have PTX 8 give these functions new names.
    let prefix = if f.p.target.ptx_version.0 >= 8 { "__cudaCDP2" } else { "cuda" };
    let dimensions = Passing::Bytes { size: 12, align: Align::new(4) }.into();
    let params = vec![ir::Type::PTR.into(), dimensions, dimensions, ir::Type::I32.into()];
    let signature = ir::Signature { params, result: Some(Passing::scalar(ir::Type::PTR)) };
    let get_buffer = f.unit.module.declare(ir::Function::new(format!("{prefix}GetParameterBufferV2"), signature));
    let buffer = f.b.call(&f.unit.module, get_buffer, &[kernel, grid, block, shared]);
    let has_buffer = f.is_nonzero(buffer);
    f.when(has_buffer, |f| {
        // A reference is passed as a pointer.
        let passed = |operand: &&Expr| if operand.is_glvalue() { Type::NULLPTR } else { operand.ty };
        for (operand, offset) in operands.iter().zip(packed_offsets(f.p, operands.iter().map(passed)).0) {
            let address = f.b.offset(buffer, offset as i64);
            let to = Place::new(address, abi::align(f.p, passed(operand)));
            cleanup::conditionally(f, |f| {
                if operand.is_glvalue() {
                    let referent = place(f, operand).address;
                    f.write(to, referent);
                } else {
                    initialize(f, to.into(), operand);
                }
            });
        }
        f.call_external(&format!("{prefix}LaunchDeviceV2"), ir::Type::I32, &[buffer, stream]);
    });
}

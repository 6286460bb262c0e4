//! Prvalues that are neither classes nor arrays, conditions, and discarded values.

use crate::cleanup::{self, Lifetime};
use crate::frame::{Frame, Local, one};
use crate::initialize::initialize;
use crate::place::{self, Lvalue, lvalue, place};
use crate::{abi, allocation, arithmetic, builtins, call, class, constant, global, member_pointer, statement, wide};
use cxx::{BinaryOp, Conversion, Expr, ExprKind, Type, UnaryOp};
use ir::{Args, Binary, Block, Value};

pub fn scalar(f: &mut Frame, e: &Expr) -> Value {
    match evaluate(f, e).first() {
        Some(&value) => value,
        None => f.b.undef(ir::Type::PTR),
    }
}

/// One value for each of the type's [`abi::parts`].
pub fn evaluate(f: &mut Frame, e: &Expr) -> Args {
    f.at(e.pos, |f| {
        if f.p.is_wide_float(e.ty) {
            refuse_wide_float(f, e.ty);
            return f.undefined(e.ty);
        }
        compute(f, e)
    })
}

pub fn refuse_wide_float(f: &mut Frame, ty: Type) {
    let name = f.p.show_type(ty.unqualified());
    f.fail(format!("device code cannot compute with '{name}'; use 'double'"));
}

fn compute(f: &mut Frame, e: &Expr) -> Args {
    match e.kind {
        ExprKind::Constant(&value) => constant::values(f, e.ty, value),
        ExprKind::Zero => constant::zero_values(f, e.ty),
        ExprKind::Uninitialized => f.undefined(e.ty),
        ExprKind::Load(object) => read(f, object),
        ExprKind::Convert(conversion, operand) => convert(f, conversion, operand, e),
        ExprKind::Unary(op, operand) => {
            let operand = evaluate(f, operand);
            arithmetic::unary(f, op, e.ty, &operand)
        }
        ExprKind::Binary(op, left, right) => {
            let (left, right) = (evaluate(f, left), evaluate(f, right));
            arithmetic::binary(f, op, e.ty, &left, &right)
        }
        ExprKind::Compare(op, left, right) => {
            let operands = (evaluate(f, left), evaluate(f, right));
            arithmetic::compare(f, op, left.ty, e.ty, &operands.0, &operands.1)
        }
        ExprKind::And(..) | ExprKind::Or(..) => {
            let blocks = [f.b.new_block(), f.b.new_block()];
            branch(f, e, blocks[0], blocks[1]);
            f.join(&blocks, |f, arm| one(f.b.bool(arm == 0)))
        }
        ExprKind::Conditional(condition, then, otherwise) => choose(f, condition, [then, otherwise], value_or_nothing),
        ExprKind::Comma(first, second) => {
            discard(f, first);
            value_or_nothing(f, second)
        }
        ExprKind::Assign { target, value } => assign(f, target, value).1,
        ExprKind::Modify { .. } => modify(f, e).1,
        ExprKind::Call(called) => call::call(f, called, None),
        ExprKind::Builtin(call) => builtins::call(f, call, e.ty, None),
        ExprKind::Aggregate(parts) => parts.iter().map(|part| scalar(f, part)).collect(),
        ExprKind::MemberDefault(value) => evaluate(f, value),
        ExprKind::Let(variable, rest) => {
            statement::declare(f, variable, Lifetime::FullExpression);
            evaluate(f, rest)
        }
        ExprKind::Part(whole, index) => {
            let (parts, index) = (evaluate(f, whole), scalar(f, index));
            one(arithmetic::select_part(f, &parts, index))
        }
        ExprKind::Statements(statements, value) => {
            statement::block_with_value(f, statements, |f| value.map_or_else(Args::new, |it| value_or_nothing(f, it)))
        }
        ExprKind::MemberPointer(member) => member_pointer::values(f, e.ty, member),
        ExprKind::ConvertMemberPointer { operand, derived, base, to_base } => {
            let held = evaluate(f, operand);
            member_pointer::convert(
                f,
                (operand.ty, e.ty),
                &held,
                member_pointer::adjustment(f.p, (derived, base, to_base)),
            )
        }
        ExprKind::Delete(delete) => {
            allocation::delete(f, delete);
            Args::new()
        }
        ExprKind::Launch { kernel, configuration, arguments } => {
            call::launch(f, kernel, configuration, arguments);
            Args::new()
        }
        _ => pointer(f, e).map_or_else(|| f.undefined(e.ty), one),
    }
}

fn pointer(f: &mut Frame, e: &Expr) -> Option<Value> {
    Some(match e.kind {
        ExprKind::This if f.this.is_some() => f.this?,
        ExprKind::AddressOf(_) | ExprKind::Decay(_) | ExprKind::PointerOffset { .. } => place::pointee(f, e).address,
        ExprKind::ToBase(operand, index) | ExprKind::ToDerived(operand, index) => {
            class::convert_pointer(f, e, operand, index)
        }
        ExprKind::PointerDifference(left, right) => {
            let size = f.p.pointee(left.ty).map_or(1, |ty| f.p.size_of(ty)).max(1);
            let (left, right) = (scalar(f, left), scalar(f, right));
            let bytes = f.b.binary(Binary::Sub, left, right);
            if size.is_power_of_two() {
                f.with_constant(Binary::AShr, bytes, size.ilog2().into())
            } else {
                f.with_constant(Binary::SDiv, bytes, size.into())
            }
        }
        ExprKind::New(new) => allocation::new(f, new),
        _ => {
            impossible(f, e);
            return None;
        }
    })
}

/// An expression that has no result in device code.
pub fn impossible(f: &mut Frame, e: &Expr) {
    match e.kind {
        ExprKind::Throw => f.b.trap(),
        ExprKind::HostOnly(feature) => f.fail(format!("device code cannot use {feature}")),
        _ => f.fail("warpcc cannot compile this expression yet"),
    }
}

/// An operand that has the result's type, or is `void` or a `throw`.
fn value_or_nothing(f: &mut Frame, e: &Expr) -> Args {
    if e.is_glvalue() { read(f, e) } else { evaluate(f, e) }
}

/// The value of a glvalue, which need not be in memory.
fn read(f: &mut Frame, object: &Expr) -> Args {
    match object.kind {
        ExprKind::Variable(variable) => {
            if let Some(&Local::Value(value)) = f.locals.get(&variable) {
                return one(value);
            }
            if let Some(value) = f.p.fixed_value(variable).filter(|_| !f.p.is_reference(f.p.variables[variable].ty)) {
                return constant::values(f, object.ty, value);
            }
        }
        ExprKind::Convert(Conversion::Identity, operand) if !object.ty.is_volatile() => return read(f, operand),
        ExprKind::Conditional(condition, then, otherwise) => {
            return choose(f, condition, [then, otherwise], value_or_nothing);
        }
        ExprKind::Comma(first, second) => {
            discard(f, first);
            return read(f, second);
        }
        ExprKind::Temporary(temporary) => return evaluate(f, temporary.initializer),
        ExprKind::Assign { target, value } => return assign(f, target, value).1,
        ExprKind::Modify { .. } => return modify(f, object).1,
        _ => {}
    }
    if let Some(value) = global::special_register(f, object) {
        return one(value);
    }
    let from = lvalue(f, object);
    place::load(f, from, object.ty)
}

fn convert(f: &mut Frame, conversion: Conversion, operand: &Expr, e: &Expr) -> Args {
    match conversion {
        Conversion::Identity | Conversion::VoidPointer => value_or_nothing(f, operand),
        Conversion::Discard => {
            discard(f, operand);
            Args::new()
        }
        Conversion::Arithmetic if let Some(format) = wide::format_for(f.p, operand.ty, e.ty) => {
            let source = f.temporary(operand.ty);
            initialize(f, source.into(), operand);
            one(wide::narrow(f, source, format, e.ty))
        }
        Conversion::Arithmetic => {
            let values = evaluate(f, operand);
            arithmetic::convert(f, &values, operand.ty, e.ty)
        }
        Conversion::Reinterpret => {
            let values = evaluate(f, operand);
            arithmetic::reinterpret(f, &values, operand.ty, e.ty)
        }
    }
}

/// Emits the arm of `?:` that the condition selects.
pub fn choose(
    f: &mut Frame,
    condition: &Expr,
    arms: [&Expr; 2],
    mut emit: impl FnMut(&mut Frame, &Expr) -> Args,
) -> Args {
    let is_throw = |arm: &Expr| matches!(arm.kind, ExprKind::Throw);
    let blocks = [f.b.new_block(), f.b.new_block()];
    branch(f, condition, blocks[0], blocks[1]);
    f.join(&blocks, |f, arm| {
        if is_throw(arms[arm]) {
            f.b.trap();
            return Args::new();
        }
        cleanup::conditionally(f, |f| emit(f, arms[arm]))
    })
}

/// Ends the block by going where the `bool` says.
pub fn branch(f: &mut Frame, e: &Expr, if_true: Block, if_false: Block) {
    match e.kind {
        ExprKind::And(left, right) | ExprKind::Or(left, right) => {
            let is_and = matches!(e.kind, ExprKind::And(..));
            let undecided = f.b.new_block();
            let (left_true, left_false) = if is_and { (undecided, if_false) } else { (if_true, undecided) };
            branch(f, left, left_true, left_false);
            f.b.switch_to(undecided);
            cleanup::conditionally(f, |f| branch(f, right, if_true, if_false));
        }
        ExprKind::Unary(UnaryOp::Not, operand) => branch(f, operand, if_false, if_true),
        _ => {
            let condition = scalar(f, e);
            let condition = f.is_nonzero(condition);
            match f.b.body.as_const(condition) {
                Some(value) => f.b.jump(if value == 0 { if_false } else { if_true }),
                None => f.at(e.pos, |f| f.b.branch(condition, if_true, if_false)),
            }
        }
    }
}

pub fn discard(f: &mut Frame, e: &Expr) {
    match e.kind {
        ExprKind::Variable(_) | ExprKind::Function(_) | ExprKind::Constant(_) if !e.ty.is_volatile() => {}
        ExprKind::Convert(Conversion::Discard | Conversion::Identity, operand) => discard(f, operand),
        ExprKind::Comma(first, second) => {
            discard(f, first);
            discard(f, second);
        }
        ExprKind::Conditional(condition, then, otherwise) => {
            choose(f, condition, [then, otherwise], |f, arm| {
                discard(f, arm);
                Args::new()
            });
        }
        _ if e.is_glvalue() => drop(lvalue(f, e)),
        _ if abi::is_aggregate(f.p, e.ty) || f.p.is_wide_float(e.ty) => {
            let object = f.temporary(e.ty).into();
            initialize(f, object, e);
            cleanup::push(f, object, e.ty, Lifetime::FullExpression);
        }
        _ => drop(evaluate(f, e)),
    }
}

/// Gives the target, and for a scalar its new value.
pub fn assign(f: &mut Frame, target: &Expr, value: &Expr) -> (Lvalue, Args) {
    if abi::is_aggregate(f.p, target.ty) {
        let (from, to) = (place(f, value), place(f, target));
        let size = match f.p.class_of(target.ty) {
            Some(class) => f.p.layout(class).data_size,
            None => f.p.size_of(target.ty),
        };
        f.copy(to, from, size);
        return (to.into(), Args::new());
    }
    if f.p.is_wide_float(target.ty) {
        let copy = f.temporary(target.ty);
        initialize(f, copy.into(), value);
        let to = place(f, target);
        f.copy(to, copy, f.p.size_of(target.ty));
        return (to.into(), f.undefined(target.ty));
    }
    let values = evaluate(f, value);
    let to = lvalue(f, target);
    (to, store_and_keep(f, to, values, target.ty))
}

/// A bit-field keeps only some of what is stored.
fn store_and_keep(f: &mut Frame, to: Lvalue, values: Args, ty: Type) -> Args {
    place::store(f, to, &values);
    let Some(place::Bits { width, .. }) = to.bits else { return values };
    let unused = f.b.ty(values[0]).bits().saturating_sub(width);
    if unused == 0 {
        return values;
    }
    let raised = f.with_constant(Binary::Shl, values[0], unused.into());
    one(f.with_constant(if abi::is_signed(f.p, ty) { Binary::AShr } else { Binary::LShr }, raised, unused.into()))
}

/// Gives the target, and the expression's value.
pub fn modify(f: &mut Frame, e: &Expr) -> (Lvalue, Args) {
    let ExprKind::Modify { op, target, value, computation } = e.kind else { unreachable!("a compound assignment") };
    if let Some(wide) = [computation, target.ty].into_iter().find(|&ty| f.p.is_wide_float(ty)) {
        refuse_wide_float(f, wide);
        return (f.temporary(target.ty).into(), f.undefined(target.ty));
    }
    let operand = evaluate(f, value);
    let to = lvalue(f, target);
    let old = place::load(f, to, target.ty);
    let new = match f.p.pointee(target.ty) {
        Some(element) => {
            let first = place::object_at(f, old[0], element);
            one(place::advance(f, first, (operand[0], value.ty), op == BinaryOp::Subtract, element).address)
        }
        None => {
            let promoted = arithmetic::convert(f, &old, target.ty, computation);
            let result = arithmetic::binary(f, op, computation, &promoted, &operand);
            arithmetic::convert(f, &result, computation, target.ty)
        }
    };
    let new = store_and_keep(f, to, new, target.ty);
    (to, if e.is_glvalue() { new } else { old })
}

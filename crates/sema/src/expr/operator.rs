//! Unary and binary operators [expr.unary], [expr.compound].

use super::{condition, member, name, resolved, vector};
use crate::conv::arithmetic::{self, balance, is_integer_like, is_number, promote};
use crate::conv::standard;
use crate::lookup::{self, Want};
use crate::over::operator::{Outcome, resolve};
use crate::prelude::*;
use crate::{init, special, types};
use cxx::{BinaryOp, CompareOp, UnaryOp};

pub(super) fn at(pos: Pos) -> ast::Span {
    ast::Span { start: pos, end: pos + 1 }
}

/// `&operand`, which may be a pointer to member or name several functions.
pub(super) fn address<'a>(tu: &mut Tu<'a>, env: Env, operand: &'a ast::Expr<'a>, span: ast::Span) -> Sem<Operand<'a>> {
    let checked = match operand.kind {
        ast::ExprKind::Path(path) if !path.qualifier.is_empty() => {
            let context = lookup::qualifier(tu, env, path, None)?;
            match (lookup::require_segment(tu, env, context, &path.last, Want::Any)?, context) {
                (Entity::Field(field), Some(lookup::Context::Type(_))) => {
                    return member::pointer_to_field(tu, field, span.start).map(Operand::Expr);
                }
                (entity, _) => name::of_entity(tu, env, path, context, entity)?,
            }
        }
        _ => super::check(tu, env, operand)?,
    };
    match checked {
        Operand::Overloads(set) => Ok(Operand::Overloads(tu.alloc(OverloadSet { is_address: true, ..*set }))),
        _ => unary(tu, env, sym::AMP, checked, span).map(Operand::Expr),
    }
}

pub(crate) fn prefix<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    operand: Operand<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    unary(tu, env, operator, operand, at(pos))
}

pub(super) fn unary<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    operand: Operand<'a>,
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    let (operand, pos) = match resolve(tu, env, operator, &[operand], span)? {
        Outcome::Call(call) => return Ok(call),
        Outcome::Builtin(operands) => (resolved(tu, env, operands[0])?, span.start),
    };
    let is_vector = vector::is_vector(tu, operand);
    match operator {
        sym::AMP
            if let ExprKind::Variable(variable)
            | ExprKind::Field(&Expr { kind: ExprKind::Variable(variable), .. }, _) = operand.kind
                && tu.variables[variable].flags.contains(cxx::VariableFlags::TOOLKIT_BUILTIN)
                && !env.unevaluated =>
        {
            fail!(tu, pos, "the built-in variable {} has no address", variable)
        }
        sym::AMP if operand.category == Category::Lvalue && arithmetic::bit_width(tu, operand).is_none() => {
            super::capture::addressed(tu, env, operand).map(|object| tu.address_of(object))
        }
        sym::AMP => fail!(tu, pos, "only an lvalue that is no bit-field has an address"),
        sym::PLUS_PLUS | sym::MINUS_MINUS if is_choice_of_bit_fields(tu, operand) => {
            in_each_arm(tu, operand, &mut |tu, target| step(tu, env, operator, target, pos))
        }
        sym::PLUS_PLUS | sym::MINUS_MINUS => step(tu, env, operator, operand, pos),
        sym::BANG if is_vector => vector::compared_with_zero(tu, env, sym::EQ, operand),
        sym::BANG => {
            condition(tu, env, operand).map(|value| tu.prvalue(ExprKind::Unary(UnaryOp::Not, value), Type::BOOL, pos))
        }
        sym::REAL | sym::IMAG => Ok(match tu.kind(operand.ty) {
            TypeKind::Complex(part) => {
                let index = tu.int((operator == sym::IMAG).into(), Type::INT, pos);
                tu.expr(ExprKind::Part(operand, index), part.with(operand.ty.qualifiers()), operand.category, pos)
            }
            _ if operator == sym::REAL => operand,
            _ => tu.prvalue(ExprKind::Zero, operand.ty, pos),
        }),
        _ => match (operator, promote(tu, operand)) {
            (sym::STAR, pointer) if tu.pointee(pointer.ty).is_some_and(|pointee| !pointee.is_void()) => {
                Ok(tu.dereference(pointer, pos))
            }
            (sym::PLUS, value) if is_number(tu, value.ty) || tu.is_pointer(value.ty) => {
                Ok(tu.alloc(Expr { pos, ..*value }))
            }
            (sym::MINUS, value) if is_number(tu, value.ty) || is_vector => {
                Ok(tu.prvalue(ExprKind::Unary(UnaryOp::Negate, value), value.ty, pos))
            }
            (sym::TILDE, value) if is_number(tu, value.ty) && !tu.is_floating(value.ty) || is_vector => {
                Ok(tu.prvalue(ExprKind::Unary(UnaryOp::Complement, value), value.ty, pos))
            }
            _ => fail!(tu, pos, "{} does not apply to {}", operator, operand.ty),
        },
    }
}

pub(super) fn postfix<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    operand: Operand<'a>,
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    match resolve(tu, env, operator, &[operand, tu.int(0, Type::INT, span.end - 1).into()], span)? {
        Outcome::Call(call) => Ok(call),
        Outcome::Builtin(operands) => {
            let target = resolved(tu, env, operands[0])?;
            let mut change = |tu: &mut Tu<'a>, target| {
                step(tu, env, operator, target, span.start)
                    .map(|modified| tu.prvalue(modified.kind, modified.ty, span.start))
            };
            if is_choice_of_bit_fields(tu, target) { in_each_arm(tu, target, &mut change) } else { change(tu, target) }
        }
    }
}

fn step<'a>(tu: &mut Tu<'a>, env: Env, operator: Name, target: &'a Expr<'a>, pos: Pos) -> Sem<&'a Expr<'a>> {
    if target.ty.unqualified() == Type::BOOL && (operator == sym::MINUS_MINUS || tu.since(Dialect::Cxx17)) {
        return fail!(tu, pos, "{} does not apply to 'bool'", operator);
    }
    let op = if operator == sym::PLUS_PLUS { BinaryOp::Add } else { BinaryOp::Subtract };
    modify(tu, env, operator, op, target, tu.int(1, Type::INT, pos), pos)
}

/// Checks a chain such as `a + b + c` in a loop, as generated code has very long ones.
pub(super) fn chain<'a>(tu: &mut Tu<'a>, env: Env, whole: &'a ast::Expr<'a>) -> Sem<&'a Expr<'a>> {
    let (mut leftmost, mut links) = (whole, SmallVec::<[_; 4]>::new());
    while let ast::ExprKind::Binary(operator, left, right) = leftmost.kind {
        links.push((operator, right, leftmost));
        leftmost = left;
    }
    let mut so_far = super::check(tu, env, leftmost)?;
    for (operator, right, link) in links.into_iter().rev() {
        let right = super::check(tu, env, right)?;
        let joined = binary(tu, env, operator, so_far, right, link.span);
        so_far = joined.inspect_err(|&fail| crate::errors::underline(tu, fail, link.span))?.into();
        if !std::ptr::eq(link, whole) {
            crate::warn::note_expression(tu, env, link, so_far);
        }
    }
    resolved(tu, env, so_far)
}

fn arithmetic_op(operator: Name) -> Option<(BinaryOp, bool)> {
    const OPERATORS: [(Name, Name, BinaryOp); 10] = [
        (sym::PLUS, sym::PLUS_ASSIGN, BinaryOp::Add),
        (sym::MINUS, sym::MINUS_ASSIGN, BinaryOp::Subtract),
        (sym::STAR, sym::STAR_ASSIGN, BinaryOp::Multiply),
        (sym::SLASH, sym::SLASH_ASSIGN, BinaryOp::Divide),
        (sym::PERCENT, sym::PERCENT_ASSIGN, BinaryOp::Remainder),
        (sym::AMP, sym::AMP_ASSIGN, BinaryOp::And),
        (sym::PIPE, sym::PIPE_ASSIGN, BinaryOp::Or),
        (sym::CARET, sym::CARET_ASSIGN, BinaryOp::Xor),
        (sym::SHL, sym::SHL_ASSIGN, BinaryOp::ShiftLeft),
        (sym::SHR, sym::SHR_ASSIGN, BinaryOp::ShiftRight),
    ];
    OPERATORS.iter().find(|row| row.0 == operator || row.1 == operator).map(|row| (row.2, row.1 == operator))
}

pub(crate) fn binary<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    left: Operand<'a>,
    right: Operand<'a>,
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    let (operands, pos) = match resolve(tu, env, operator, &[left, right], span)? {
        Outcome::Call(call) => return Ok(call),
        Outcome::Builtin(operands) => (operands, span.start),
    };
    let left = resolved(tu, env, operands[0])?;
    let is_assignment = operator == sym::ASSIGN || arithmetic_op(operator).is_some_and(|(_, assigns)| assigns);
    if is_assignment && is_choice_of_bit_fields(tu, left) {
        let value = resolved(tu, env, operands[1])?;
        let (ty, value) = if operator == sym::ASSIGN || tu.is_class(value.ty) {
            (left.ty, init::copy(tu, env, left.ty, value.into())?)
        } else {
            (value.ty.unqualified(), tu.rvalue(value))
        };
        let shared = crate::variable::local(tu, env, None, ty, value, pos);
        let value = tu.variable_expr(shared, pos).into();
        let assigned = in_each_arm(tu, left, &mut |tu, target| binary(tu, env, operator, target.into(), value, span))?;
        return Ok(tu.prvalue(ExprKind::Let(shared, assigned), assigned.ty, pos));
    }
    if operator == sym::ASSIGN {
        require_modifiable(tu, left, pos)?;
        let value = init::copy(tu, env, left.ty.unqualified(), operands[1])?;
        return Ok(tu.lvalue(ExprKind::Assign { target: left, value }, left.ty, pos));
    }
    let right = resolved(tu, env, operands[1])?;
    match (operator, arithmetic_op(operator)) {
        (_, Some((op, true))) => modify(tu, env, operator, op, left, right, pos),
        (_, Some((op, false))) => compute(tu, env, operator, op, left, right, pos),
        (sym::COMMA, _) => {
            let discarded = tu.discarded(left);
            Ok(tu.expr(ExprKind::Comma(discarded, right), right.ty, right.category, pos))
        }
        (sym::AMP_AMP | sym::PIPE_PIPE, _) if vector::is_vector(tu, left) && vector::is_vector(tu, right) => {
            vector::logical(tu, env, operator, left, right)
        }
        (sym::AMP_AMP | sym::PIPE_PIPE, _) => {
            let (left, right) = (condition(tu, env, left)?, condition(tu, env, right)?);
            Ok(tu.prvalue(
                if operator == sym::AMP_AMP { ExprKind::And(left, right) } else { ExprKind::Or(left, right) },
                Type::BOOL,
                pos,
            ))
        }
        (sym::DOT_STAR, _) => member::through_pointer(tu, env, left, right),
        (sym::ARROW_STAR, _) => {
            let object = unary(tu, env, sym::STAR, left.into(), span)?;
            member::through_pointer(tu, env, object, right)
        }
        _ => compare(tu, env, operator, left, right, pos),
    }
}

/// A conditional expression whose arms are lvalues of one type, and which is a prvalue only because some is a bit-field.
fn is_choice_of_bit_fields(tu: &Tu, value: &Expr) -> bool {
    let ExprKind::Conditional(_, then, otherwise) = value.kind else { return false };
    let target = |arm: &Expr| match arm.kind {
        ExprKind::Load(object) if object.category == Category::Lvalue => {
            Some(arithmetic::bit_width(tu, object).is_some())
        }
        _ => is_choice_of_bit_fields(tu, arm).then_some(true),
    };
    target(then).zip(target(otherwise)).is_some_and(|(first, second)| first || second)
}

type Change<'c, 'a> = &'c mut dyn FnMut(&mut Tu<'a>, &'a Expr<'a>) -> Sem<&'a Expr<'a>>;

/// Applies `change` to whichever lvalue is chosen, and gives the resulting value.
fn in_each_arm<'a>(tu: &mut Tu<'a>, choice: &'a Expr<'a>, change: Change<'_, 'a>) -> Sem<&'a Expr<'a>> {
    match choice.kind {
        ExprKind::Conditional(test, then, otherwise) => {
            let kind = ExprKind::Conditional(test, in_each_arm(tu, then, change)?, in_each_arm(tu, otherwise, change)?);
            Ok(tu.prvalue(kind, choice.ty, choice.pos))
        }
        ExprKind::Load(target) => change(tu, target).map(|changed| tu.rvalue(changed)),
        _ => change(tu, choice),
    }
}

fn mismatch<T>(tu: &mut Tu, operator: Name, left: &Expr, right: &Expr, pos: Pos) -> Sem<T> {
    fail!(tu, pos, "{} does not apply to {} and {}", operator, left.ty, right.ty)
}

fn require_modifiable(tu: &mut Tu, target: &Expr, pos: Pos) -> Sem<()> {
    if target.category != Category::Lvalue {
        return fail!(tu, pos, "only an lvalue can be modified");
    }
    if target.ty.is_const() || !tu.is_scalar(target.ty) {
        return fail!(tu, pos, "an object of type {} cannot be modified", target.ty);
    }
    Ok(())
}

fn modify<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    op: BinaryOp,
    target: &'a Expr<'a>,
    right: &'a Expr<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    require_modifiable(tu, target, pos)?;
    let (value, computation) = match compute(tu, env, operator, op, target, right, pos)? {
        Expr { kind: ExprKind::Binary(_, _, value), ty, .. } if tu.enum_of(target.ty).is_none() => (*value, *ty),
        Expr { kind: ExprKind::PointerOffset { index, index_first: false, .. }, ty, .. } => (*index, *ty),
        _ => return mismatch(tu, operator, target, right, pos),
    };
    Ok(tu.lvalue(ExprKind::Modify { op, target, value, computation }, target.ty, pos))
}

fn require_object_pointer(tu: &mut Tu, env: Env, pointer: &Expr) -> Sem<()> {
    match tu.pointee(pointer.ty).filter(|&pointee| !tu.is_function(pointee)) {
        // GNU C++ steps a `void *` by bytes. As in g++, that must not make substitution succeed.
        Some(pointee) if pointee.is_void() && !env.unevaluated => Ok(()),
        Some(pointee) => types::require_complete(tu, pointee, pointer.pos),
        None => fail!(tu, pointer.pos, "there is no arithmetic on {}", pointer.ty),
    }
}

fn offset<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    left: &'a Expr<'a>,
    right: &'a Expr<'a>,
    subtract: bool,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let index_first = !tu.is_pointer(left.ty);
    let (pointer, index) = if index_first { (right, left) } else { (left, right) };
    require_object_pointer(tu, env, pointer)?;
    let index = promote(tu, index);
    Ok(tu.prvalue(ExprKind::PointerOffset { pointer, index, subtract, index_first }, pointer.ty, pos))
}

fn compute<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    op: BinaryOp,
    left: &'a Expr<'a>,
    right: &'a Expr<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (left, right) = (tu.rvalue(left), tu.rvalue(right));
    let (left, right) = spread(tu, left, right);
    let integers = (is_integer_like(tu, left.ty), is_integer_like(tu, right.ty));
    let takes_floats = matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide);
    let (left, right) = match (op, tu.pointee(left.ty), tu.pointee(right.ty)) {
        (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, ..) if integers == (true, true) => {
            (promote(tu, left), promote(tu, right))
        }
        _ if integers == (true, true) || takes_floats && is_number(tu, left.ty) && is_number(tu, right.ty) => {
            let (first, second) = balance(tu, left, right);
            let left = if op == BinaryOp::Divide { first } else { keeping_real(tu, left, first) };
            return Ok(tu.prvalue(ExprKind::Binary(op, left, keeping_real(tu, right, second)), first.ty, pos));
        }
        _ if left.ty == right.ty && matches!(tu.kind(left.ty), TypeKind::Vector(..)) => (left, right),
        (BinaryOp::Add | BinaryOp::Subtract, Some(_), None) if integers.1 => {
            return offset(tu, env, left, right, op == BinaryOp::Subtract, pos);
        }
        (BinaryOp::Add, None, Some(_)) if integers.0 => return offset(tu, env, left, right, false, pos),
        (BinaryOp::Subtract, Some(first), Some(second)) if first.unqualified() == second.unqualified() => {
            require_object_pointer(tu, env, left)?;
            return Ok(tu.prvalue(ExprKind::PointerDifference(left, right), tu.ptrdiff_type(), pos));
        }
        _ => return mismatch(tu, operator, left, right, pos),
    };
    Ok(tu.prvalue(ExprKind::Binary(op, left, right), left.ty, pos))
}

/// As in C's Annex G, a real operand gets no imaginary zero, which would turn infinities into NaNs.
fn keeping_real<'a>(tu: &Tu<'a>, operand: &'a Expr<'a>, balanced: &'a Expr<'a>) -> &'a Expr<'a> {
    match tu.kind(balanced.ty) {
        TypeKind::Complex(part) if !matches!(tu.kind(operand.ty), TypeKind::Complex(_)) => tu.arithmetic(operand, part),
        _ => balanced,
    }
}

/// Two prvalue pointers, pointers to members or null pointer constants, converted to their composite type.
pub(super) fn common_pointers<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    left: &'a Expr<'a>,
    right: &'a Expr<'a>,
) -> Sem<Option<(&'a Expr<'a>, &'a Expr<'a>)>> {
    let Some(ty) = standard::composite_pointer(tu, left, right)? else { return Ok(None) };
    let is_code = |ty: Type| tu.pointee(ty).is_some_and(|pointee| tu.is_function(pointee));
    if !crate::leniency::only_warns(env) && !is_code(ty) && (is_code(left.ty) || is_code(right.ty)) {
        return Ok(None);
    }
    Ok(Some((standard::apply(tu, Some(env), left, ty)?, standard::apply(tu, Some(env), right, ty)?)))
}

fn compare<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    first: &'a Expr<'a>,
    second: &'a Expr<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (left, right, is_equality) = (tu.rvalue(first), tu.rvalue(second), matches!(operator, sym::EQ | sym::NE));
    let (left, right) = spread(tu, left, right);
    let is_vector = vector::is_vector(tu, left);
    let is_against_zero = crate::leniency::only_warns(env)
        && operator != sym::SPACESHIP
        && (tu.is_pointer(left.ty) || tu.is_pointer(right.ty));
    let converted = if left.ty == right.ty && (is_vector || tu.enum_of(left.ty).is_some()) {
        Some((left, right))
    } else if operator == sym::SPACESHIP && (left.ty == Type::BOOL) != (right.ty == Type::BOOL) {
        None
    } else if is_number(tu, left.ty) && is_number(tu, right.ty) {
        Some(balance(tu, left, right))
    } else if is_equality || tu.is_pointer(left.ty) && tu.is_pointer(right.ty) || is_against_zero {
        common_pointers(tu, env, left, right)?
    } else {
        None
    };
    let Some((left, right)) = converted else { return mismatch(tu, operator, first, second, pos) };
    let op = match operator {
        sym::EQ => CompareOp::Equal,
        sym::NE => CompareOp::NotEqual,
        sym::LT => CompareOp::Less,
        sym::LE => CompareOp::LessEqual,
        sym::GT => CompareOp::Greater,
        sym::GE => CompareOp::GreaterEqual,
        _ => {
            if tu.int_format(left.ty).is_some() {
                [first, second]
                    .into_iter()
                    .try_for_each(|operand| init::list::check_narrowing(tu, env, operand.into(), left.ty))?;
            }
            return special::compare::three_way(tu, left, right, pos);
        }
    };
    let ty = truth_type(tu, left.ty);
    Ok(tu.prvalue(ExprKind::Compare(op, left, right), ty, pos))
}

/// A number beside a vector stands for each of its elements.
pub(super) fn spread<'a>(tu: &Tu<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) -> (&'a Expr<'a>, &'a Expr<'a>) {
    let like = |value: &'a Expr<'a>, other: &Expr| match tu.kind(other.ty) {
        TypeKind::Vector(part, _) if is_number(tu, value.ty) => tu.arithmetic(tu.arithmetic(value, part), other.ty),
        _ => value,
    };
    (like(left, right), like(right, left))
}

/// Vectors compare element by element.
fn truth_type(tu: &mut Tu, compared: Type) -> Type {
    let TypeKind::Vector(part, count) = tu.kind(compared) else { return Type::BOOL };
    let masks = [Type::SIGNED_CHAR, Type::SHORT, Type::INT, tu.ptrdiff_type(), Type::INT128];
    let mask = masks[tu.size_of(part).ilog2() as usize];
    tu.intern_type(TypeKind::Vector(mask, count))
}

pub(super) fn subscript<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    base: &'a ast::Expr<'a>,
    indices: &'a [ast::Expr<'a>],
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    let (mut operands, pos) = (vec![super::check(tu, env, base)?], span.start);
    operands.extend(super::operands(tu, env, indices)?);
    let (base, index) = match resolve(tu, env, sym::L_BRACKET, &operands, span)? {
        Outcome::Call(call) => return Ok(call),
        Outcome::Builtin(operands) if operands.len() == 2 => {
            (resolved(tu, env, operands[0])?, resolved(tu, env, operands[1])?)
        }
        Outcome::Builtin(_) => return fail!(tu, pos, "a built-in subscript takes one index"),
    };
    if let TypeKind::Vector(part, _) = tu.kind(base.ty) {
        let index = promote(tu, index);
        return Ok(tu.expr(ExprKind::Part(base, index), part.with(base.ty.qualifiers()), base.category, pos));
    }
    let pointer = compute(tu, env, sym::L_BRACKET, BinaryOp::Add, base, index, pos)?;
    if !tu.is_pointer(pointer.ty) {
        return fail!(tu, pos, "{} cannot be subscripted", base.ty);
    }
    let element = tu.dereference(pointer, pos);
    let is_expiring = |operand: &&Expr| tu.is_array(operand.ty) && operand.category != Category::Lvalue;
    Ok(if [base, index].iter().any(is_expiring) { tu.xvalue(element) } else { element })
}

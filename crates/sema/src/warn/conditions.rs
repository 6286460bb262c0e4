//! Conditions and comparisons that are no test, or whose result is the same whatever the operands' values.

use super::checker::{Checker, Place, is_pure};
use crate::enumeration;
use crate::prelude::*;
use cxx::{BinaryOp, CompareOp, UnaryOp};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    match e.kind {
        ExprKind::Compare(op, left, right) if c.syntax(e).is_some() => comparison(c, e, op, [left, right]),
        ExprKind::Unary(UnaryOp::Not, test) | ExprKind::Conditional(test, ..) => truth_value(c, test),
        ExprKind::And(left, right) | ExprKind::Or(left, right) => {
            [left, right].into_iter().for_each(|test| truth_value(c, test));
            logical_operands(c, e, left, right);
        }
        _ => {}
    }
}

/// That of an `if` or a loop.
pub(super) fn of_statement<'a>(c: &mut Checker<'_, 'a>, test: &'a Expr<'a>) {
    let e = c.as_written(test);
    match (e.kind, c.syntax(e).map(|syntax| syntax.kind)) {
        (ExprKind::Assign { value, .. }, _) if c.constant(value).is_some() => {}
        (ExprKind::Assign { .. }, Some(ast::ExprKind::Binary(..))) => assignment(c, Warning::AssignmentAsCondition, e),
        (ExprKind::Modify { op: BinaryOp::Or, .. }, Some(ast::ExprKind::Binary(..))) => {
            flag!(c, AssignmentAsCondition, e, "the condition is an assignment; write '!=' to compare")
        }
        (ExprKind::Compare(CompareOp::Equal, left, _), Some(ast::ExprKind::Paren(_))) if !c.is_instance => {
            let target = c.as_written(left);
            if target.category == cxx::Category::Lvalue && !target.ty.is_const() {
                flag!(c, ParenthesisedEquality, e, "double parentheses suggest an assignment, but this compares");
            }
        }
        _ => {}
    }
    truth_value(c, test);
}

fn assignment<'a>(c: &mut Checker<'_, 'a>, warning: Warning, e: &'a Expr<'a>) {
    flag!(c, (warning), e, "the condition is an assignment; write '==' to compare");
}

/// An expression that is converted to `bool` and tested.
fn truth_value<'a>(c: &mut Checker<'_, 'a>, test: &'a Expr<'a>) {
    let e = c.as_written(test);
    match e.kind {
        ExprKind::Assign { value, .. } if c.constant(value).is_some() => {
            assignment(c, Warning::AssignedConstantAsCondition, e)
        }
        _ if c.is_instance || e.ty == Type::BOOL => {}
        ExprKind::Binary(BinaryOp::ShiftLeft, ..) if e.ty == Type::INT && c.constant(e).is_none() => {
            flag!(c, ShiftAsCondition, e, "the condition is a shift; '<' compares")
        }
        ExprKind::Binary(BinaryOp::Or, left, right)
            if c.constant(e).is_none()
                && [left, right].into_iter().any(|it| c.literal(it).is_some_and(|bits| bits != 0)) =>
        {
            flag!(c, DecidedByBits, e, "this is never zero; '&' tests bits")
        }
        ExprKind::Conditional(_, then, otherwise)
            if [then, otherwise].into_iter().all(|it| c.literal(it).is_some_and(|value| value != 0)) =>
        {
            flag!(c, DecidedByBits, e, "both arms are true as a condition")
        }
        ExprKind::This => flag!(c, AddressAsCondition, e, "'this' is never null"),
        ExprKind::AddressOf(&Expr { kind: ExprKind::Variable(id), .. }) => {
            flag!(c, AddressAsCondition, e, "the address of {} is always true", id)
        }
        _ => {}
    }
}

fn logical_operands<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) {
    if c.is_instance {
        return;
    }
    let is_and = matches!(e.kind, ExprKind::And(..));
    let written = c.as_written(right);
    if c.literal(written).is_some_and(|value| value > 1) {
        flag!(
            c,
            ConstantLogicalOperand,
            written,
            "a logical operator takes this number as 'true'; '&' and '|' work on bits"
        );
    } else if is_negation(c, left, right) || is_negation(c, right, left) {
        flag!(c, OverlappingComparisons, e, "with its own negation, this is always {}", spelled(!is_and));
    } else if let Some((first, second)) = bound(c, left).zip(bound(c, right))
        && first.variable == second.variable
    {
        // Each comparison changes its result only at its limit.
        let mut samples = [first.limit, second.limit].into_iter().flat_map(|limit| limit - 1..=limit + 1);
        if samples.all(|value| first.holds(value) != is_and || second.holds(value) != is_and) {
            flag!(c, OverlappingComparisons, e, "together, these comparisons are always {}", spelled(!is_and));
        }
    }
}

fn is_negation<'a>(c: &Checker<'_, 'a>, negation: &'a Expr<'a>, of: &'a Expr<'a>) -> bool {
    matches!(negation.kind, ExprKind::Unary(UnaryOp::Not, operand) if c.is_written_twice(operand, of))
}

fn spelled(truth: bool) -> &'static str {
    if truth { "true" } else { "false" }
}

/// `variable op literal`
struct Bound {
    variable: VariableId,
    op: CompareOp,
    limit: i128,
}

impl Bound {
    fn holds(&self, value: i128) -> bool {
        holds(self.op, value, self.limit)
    }
}

fn holds(op: CompareOp, left: i128, right: i128) -> bool {
    match op {
        CompareOp::Equal => left == right,
        CompareOp::NotEqual => left != right,
        CompareOp::Less => left < right,
        CompareOp::LessEqual => left <= right,
        CompareOp::Greater => left > right,
        CompareOp::GreaterEqual => left >= right,
    }
}

fn bound<'a>(c: &mut Checker<'_, 'a>, test: &'a Expr<'a>) -> Option<Bound> {
    let ExprKind::Compare(op, left, right) = test.kind else { return None };
    let ExprKind::Variable(variable) = c.as_written(left).plain().kind else { return None };
    Some(Bound { variable, op, limit: c.literal(right).filter(|_| is_pure(left))? })
}

fn comparison<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, op: CompareOp, operands: [&'a Expr<'a>; 2]) {
    let ([left, right], written) = (operands, operands.map(|it| c.as_written(it)));
    if c.tu.is_pointer(left.ty) {
        return addresses(c, e, written);
    }
    if left.ty == Type::DOUBLE && matches!(op, CompareOp::Equal | CompareOp::NotEqual) {
        return float_and_double(c, e, written);
    }
    let Some((_, is_signed)) = c.tu.int_format(left.ty) else { return };
    let [first, second] = written;
    if let (Some(one), Some(other)) = (c.tu.enum_of(first.ty), c.tu.enum_of(second.ty))
        && one != other
        && [one, other].iter().all(|&id| c.tu.enums[id].name.is_some())
        && !c.is_instance
    {
        return flag!(c, DifferentEnumerations, e, "this compares values of {} and {}", first.ty, second.ty);
    }
    match (c.integer(left), c.integer(right)) {
        (Some(_), Some(_)) => {}
        _ if written.iter().any(|it| c.is_null_macro(it)) => {
            flag!(c, NullAsNumber, e, "this compares a number with NULL, which is for pointers")
        }
        (None, Some(limit)) => with_constant(c, e, first, limit, &|value| holds(op, value, limit)),
        (Some(limit), None) => with_constant(c, e, second, limit, &|value| holds(op, limit, value)),
        (None, None) if c.is_written_twice(left, right) => {
            flag!(c, SelfComparison, e, "this compares a value with itself")
        }
        (None, None) => {
            let is_negative = |it: &&Expr| c.tu.is_integral(it.ty) && c.tu.int_format(it.ty).is_some_and(|it| it.1);
            if let Some(signed) = written.into_iter().find(is_negative).filter(|_| !is_signed) {
                flag!(c, SignCompare, e, "this converts the signed {} to {} to compare it", signed.ty, left.ty);
            }
        }
    }
}

/// `result` is that of the comparison for a value of `varying`.
fn with_constant<'a>(
    c: &mut Checker<'_, 'a>,
    e: &'a Expr<'a>,
    varying: &'a Expr<'a>,
    limit: i128,
    result: &dyn Fn(i128) -> bool,
) {
    let ty = varying.ty.unqualified();
    let Some((bits, can_be_negative)) = c.tu.int_format(ty).filter(|_| c.tu.is_integral(ty)) else { return };
    let is_unsigned = !can_be_negative && !matches!(ty, Type::BOOL | Type::CHAR);
    let is_equality = result(limit - 1) == result(limit.saturating_add(1));
    let is_in_range = if ty == Type::BOOL { matches!(limit, 0 | 1) } else { c.tu.wrap(limit, ty) == limit };
    let always = spelled(result(0));
    if is_unsigned && limit == 0 && !is_equality && result(0) == result(1) {
        flag!(
            c,
            UnsignedAgainstZero,
            (e, e.kind.operands()[1].pos(c) - 1),
            "an unsigned value is never below zero, so the comparison is always {}",
            always
        );
    } else if c.is_instance {
    } else if is_unsigned && limit < 0 {
        flag!(c, UnsignedAgainstNegative, e, "no {} is negative, so the comparison is always {}", ty, always);
    } else if !is_in_range
        && (bits < 32 || !can_be_negative || c.tu.int_format(e.kind.operands()[0].ty).is_some_and(|it| it.1))
    {
        flag!(c, ComparisonOutOfRange, e, "no {} is {}, so the comparison is always {}", ty, limit, always);
    } else if let ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), _, mask) = varying.kind
        && let Some(mask) = c.literal(mask).filter(|_| is_equality)
        && (if op == BinaryOp::And { limit & !mask } else { mask & !limit }) != 0
    {
        flag!(
            c,
            DecidedByBits,
            e,
            "these bits are never {}, so the comparison is always {}",
            limit,
            spelled(result(limit ^ 1))
        );
    }
}

fn addresses<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, written: [&'a Expr<'a>; 2]) {
    let is_null = |it: &Expr| matches!(it.kind, ExprKind::Constant(Const::Null | Const::Int(0)));
    if written.iter().any(|it| matches!(it.kind, ExprKind::String(_))) {
        flag!(c, ComparedWithString, e, "this compares addresses, not the characters of the string");
    } else if c.is_instance {
    } else if written.iter().all(|it| c.tu.is_array(it.ty)) {
        flag!(c, ComparedArrays, e, "this compares the addresses of the arrays, not their elements");
    } else if let Some(other) = written.iter().position(|it| is_null(it)).map(|index| written[1 - index]) {
        match other.kind {
            ExprKind::This => flag!(c, AddressAsCondition, e, "'this' is never null"),
            ExprKind::AddressOf(&Expr { kind: ExprKind::Variable(id), .. }) => {
                flag!(c, AddressAsCondition, e, "the address of {} is never null", id)
            }
            ExprKind::Variable(id) if c.tu.is_array(other.ty) => {
                flag!(c, AddressAsCondition, e, "the address of {} is never null", id)
            }
            _ => {}
        }
    }
}

/// `f == 0.1`
fn float_and_double<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, written: [&'a Expr<'a>; 2]) {
    let (Some(format), false) = (c.tu.float_format(Type::DOUBLE), c.is_instance) else { return };
    for [float, constant] in [written, [written[1], written[0]]] {
        if let (Type::FLOAT, Type::DOUBLE, ExprKind::Constant(&Const::Float(bits))) =
            (float.ty.unqualified(), constant.ty, constant.kind)
            && f64::from(format.to_f64(bits) as f32) != format.to_f64(bits)
        {
            flag!(c, LiteralRange, e, "no 'float' is equal to this 'double'; add the suffix 'f'");
        }
    }
}

pub(super) fn of_switch<'a>(c: &mut Checker<'_, 'a>, value: &'a Expr<'a>, cases: &[(i128, i128)], has_default: bool) {
    let ty = c.as_written(value).ty.unqualified();
    if ty == Type::BOOL && has_default && !c.is_instance {
        flag!(c, SwitchOnBool, value, "the switch is over a 'bool'");
    }
    let Some(id) = c.tu.enum_of(ty) else { return };
    let enumerators = enumerators(c.tu, id);
    let is_unhandled = |&&(_, value): &&(Name, i128)| !cases.iter().any(|&(low, high)| (low..=high).contains(&value));
    let is_stray = |&&(low, _): &&(i128, i128)| enumerators.iter().all(|&(_, value)| value != low);
    if let Some(&(name, _)) = enumerators.iter().filter(|_| !has_default).find(is_unhandled) {
        flag!(c, UnhandledEnumerator, value, "the switch has no case for {}, and no default", name);
    } else if let Some(&(stray, _)) = cases.iter().filter(|_| !enumerators.is_empty()).find(is_stray) {
        flag!(c, UnhandledEnumerator, value, "the switch has a case for {}, which is no enumerator of {}", stray, ty);
    }
}

pub(super) fn enumerators(tu: &Tu, id: cxx::EnumId) -> Vec<(Name, i128)> {
    let value_of = |&name: &Name| match enumeration::enumerator(tu, id, name) {
        Some(Entity::Value(Arg::Value(_, value))) if let Const::Int(value) = tu.constant(value) => Some((name, value)),
        _ => None,
    };
    tu.enum_info[id].enumerators.iter().filter_map(value_of).collect()
}

/// The labels that stand directly in the body of a switch.
pub(super) fn of_cases<'a>(c: &mut Checker<'_, 'a>, value: &'a Expr<'a>, body: &Stmt<'a>) {
    let (ty, StmtKind::Block(statements)) = (c.as_written(value).ty.unqualified(), body.kind) else { return };
    let is_named = |c: &Checker, ty: Type| c.tu.enum_of(ty).is_some_and(|id| c.tu.enums[id].name.is_some());
    for label in statements.iter().filter(|it| matches!(it.kind, StmtKind::Case(_))) {
        if !is_named(c, ty) || c.is_instance {
            return;
        }
        let written = c.record.expressions.iter().rfind(|it| it.syntax.span.start == label.pos + 1);
        if let Some(other) = written.map(|it| it.typed).filter(|it| is_named(c, it.ty) && it.ty.unqualified() != ty) {
            flag!(c, CaseOfOtherEnumeration, other, "the switch is over {}, and this is of {}", ty, other.ty);
        }
    }
}

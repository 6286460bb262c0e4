//! Operators in expressions [over.match.oper].

use super::{Call, Candidate, Object, Set, builtin};
use crate::conv::{self, Rank, Route};
use crate::lookup::{self, member};
use crate::prelude::*;
use crate::{class, expr};

pub(crate) enum Outcome<'a> {
    Call(&'a Expr<'a>),
    /// The built-in operator applies, to these operands.
    Builtin(SmallVec<[Operand<'a>; 2]>),
}

fn is_overloadable(tu: &Tu, operand: &Operand) -> bool {
    operand.as_expr().is_some_and(|value| matches!(tu.kind(value.ty), TypeKind::Class(_) | TypeKind::Enum(_)))
}

fn add_functions<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    set: &mut Set,
    name: Name,
    operands: &[Operand<'a>],
    span: ast::Span,
) -> Sem<()> {
    let (pos, first) = (span.start, set.viable.len());
    if let Operand::Expr(object) = operands[0]
        && let Some(class) = tu.class_of(object.ty)
        && class::has_bases(tu, class, pos)?
    {
        let members = member::functions(tu, class, name, pos)?;
        set.add(tu, &Call { object: Object::Given(object), ..Call::new(env, &operands[1..], pos) }, members)?;
    }
    if matches!(name, sym::OP_ASSIGN | sym::OP_INDEX | sym::OP_ARROW | sym::OP_CALL) {
        return Ok(());
    }
    let visible = lookup::non_member_functions(tu, env.scope, name, pos)?;
    let all = lookup::adl::functions(tu, env, name, operands, span, visible)?;
    set.add(tu, &Call::new(env, operands, pos), all)?;
    // Without a class operand, only a function that takes one of the enumerations counts.
    if !operands.iter().any(|operand| operand.as_expr().is_some_and(|value| tu.is_class(value.ty))) {
        let takes_enum =
            |sequence: &conv::Sequence| sequence.route == Route::Standard && tu.enum_of(sequence.to).is_some();
        let added: SmallVec<[Candidate; 2]> =
            set.viable.drain(first..).filter(|candidate| candidate.conversions.iter().any(takes_enum)).collect();
        set.viable.extend(added);
    }
    Ok(())
}

/// C++20's candidates for a comparison, from `==` or `<=>`.
fn add_rewritten<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    set: &mut Set,
    operator: Name,
    operands: &[Operand<'a>],
    span: ast::Span,
) -> Sem<()> {
    let (base, name) = match operator {
        sym::EQ | sym::NE => (sym::EQ, sym::OP_EQ),
        sym::LT | sym::GT | sym::LE | sym::GE | sym::SPACESHIP => (sym::SPACESHIP, sym::OP_SPACESHIP),
        _ => return Ok(()),
    };
    let first = set.viable.len();
    if operator != base {
        add_functions(tu, env, set, name, operands, span)?;
    }
    let first_reversed = set.viable.len();
    add_functions(tu, env, set, name, &[operands[1], operands[0]], span)?;
    set.viable[first..].iter_mut().for_each(|candidate| candidate.is_rewritten = true);
    for candidate in &mut set.viable[first_reversed..] {
        candidate.is_reversed = true;
        candidate.conversions.reverse();
    }
    Ok(())
}

/// `operator` is the punctuator. A postfix operator has a second operand, zero.
pub(crate) fn resolve<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    operands: &[Operand<'a>],
    span: ast::Span,
) -> Sem<Outcome<'a>> {
    let left_is_class = operands[0].as_expr().is_some_and(|value| tu.is_class(value.ty));
    let may_overload =
        operands.iter().any(|operand| is_overloadable(tu, operand)) && (operator != sym::ASSIGN || left_is_class);
    let Some(name) = sym::operator_function(operator).filter(|_| may_overload) else {
        return Ok(Outcome::Builtin(operands.into()));
    };
    let mut set = Set::default();
    add_functions(tu, env, &mut set, name, operands, span)?;
    if tu.since(Dialect::Cxx20) {
        add_rewritten(tu, env, &mut set, operator, operands, span)?;
    }
    let has_class = operands.iter().any(|operand| operand.as_expr().is_some_and(|value| tu.is_class(value.ty)));
    let is_always_builtin = operator == sym::COMMA || operator == sym::AMP && operands.len() == 1;
    if set.is_empty() && (is_always_builtin || !has_class) {
        return Ok(Outcome::Builtin(operands.into()));
    }
    let is_exact = |candidate: &Candidate| {
        candidate
            .conversions
            .iter()
            .all(|sequence| sequence.route == Route::Standard && sequence.rank == Rank::Identity)
    };
    if !has_class || !set.viable.iter().any(is_exact) {
        builtin::add(tu, env, &mut set, operator, operands)?;
    }
    let best = set.choose(tu, &Call::new(env, operands, span.start), name)?;
    match best.function {
        Some(function) => call(tu, env, operator, function, &best, operands, span).map(Outcome::Call),
        None => converted(tu, env, &best, operands).map(Outcome::Builtin),
    }
}

/// The arms of a conditional, converted to a common kind of type.
pub(crate) fn conditional_arms<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    arms: &[Operand<'a>],
    pos: Pos,
) -> Sem<SmallVec<[Operand<'a>; 2]>> {
    let mut set = Set::default();
    builtin::add(tu, env, &mut set, sym::QUESTION, arms)?;
    let best = set.choose(tu, &Call::new(env, arms, pos), "the conditional operator")?;
    converted(tu, env, &best, arms)
}

/// Converts the class operands of a built-in candidate.
fn converted<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    builtin: &Candidate,
    operands: &[Operand<'a>],
) -> Sem<SmallVec<[Operand<'a>; 2]>> {
    let parts = operands.iter().zip(builtin.operands).zip(&builtin.conversions);
    parts
        .map(|((&operand, ty), &sequence)| match operand {
            Operand::Expr(value) if tu.is_class(value.ty) => {
                conv::apply(tu, env, operand, ty, sequence).map(Operand::Expr)
            }
            _ => Ok(operand),
        })
        .collect()
}

fn call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    function: FunctionId,
    best: &Candidate,
    operands: &[Operand<'a>],
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    let (pos, mut operands): (_, SmallVec<[Operand<'a>; 2]>) = (span.start, operands.into());
    if best.is_reversed {
        operands.reverse();
    }
    let result = match (best.home, operands[0]) {
        (Some(home), Operand::Expr(object)) => {
            expr::call::member(tu, env, function, (object, home), &operands[1..], true, pos)?
        }
        _ => expr::call::finish(tu, env, function, None, &operands, false, pos)?,
    };
    match (operator, result.kind) {
        (_, ExprKind::Call(call))
            if (sym::ASSIGN..=sym::PIPE_ASSIGN).contains(&operator)
                || matches!(operator, sym::SHL_ASSIGN | sym::SHR_ASSIGN) =>
        {
            Ok(tu.alloc(Expr { kind: ExprKind::Call(tu.alloc(cxx::Call { right_to_left: true, ..*call })), ..*result }))
        }
        _ if !best.is_rewritten || operator == sym::EQ => Ok(result),
        (sym::NE, _) => expr::operator::prefix(tu, env, sym::BANG, result.into(), pos),
        _ => {
            let zero = tu.null_literal(pos).into();
            let (left, right) = if best.is_reversed { (zero, result.into()) } else { (result.into(), zero) };
            expr::operator::binary(tu, env, operator, left, right, span)
        }
    }
}

//! The range-based for statement [stmt.ranged].

use crate::errors::recovery;
use crate::prelude::*;
use crate::types::placeholder;
use crate::{expr, init, stmt, variable};
use cxx::{BinaryOp, CompareOp, Loop, Unroll};

/// The index of a loop over an array.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    index: VariableId,
    pos: Pos,
}

impl Counter {
    pub fn new(tu: &mut Tu, env: Env, pos: Pos) -> Self {
        Counter { index: variable::local(tu, env, None, tu.size_type(), tu.int(0, tu.size_type(), pos), pos), pos }
    }

    fn value<'a>(self, tu: &mut Tu<'a>) -> &'a Expr<'a> {
        tu.rvalue(tu.variable_expr(self.index, self.pos))
    }

    pub fn element<'a>(self, tu: &mut Tu<'a>, array: &'a Expr<'a>) -> &'a Expr<'a> {
        let index = self.value(tu);
        tu.array_element(array, index)
    }

    pub fn up_to<'a>(self, tu: &mut Tu<'a>, length: u64, body: Stmt<'a>, unroll: Unroll) -> Stmt<'a> {
        let Counter { index, pos } = self;
        let in_range = ExprKind::Compare(CompareOp::Less, self.value(tu), tu.int(length.into(), tu.size_type(), pos));
        let (target, value) = (tu.variable_expr(index, pos), tu.int(1, tu.size_type(), pos));
        let step = tu.lvalue(
            ExprKind::Modify { op: BinaryOp::Add, target, value, computation: tu.size_type() },
            tu.size_type(),
            pos,
        );
        let repeated = repeat(tu, tu.prvalue(in_range, Type::BOOL, pos), step, body, unroll);
        Stmt { kind: StmtKind::Block(tu.list(&[Stmt { kind: StmtKind::Declare(index), pos }, repeated])), pos }
    }
}

fn repeat<'a>(tu: &Tu<'a>, condition: &'a Expr<'a>, step: &'a Expr<'a>, body: Stmt<'a>, unroll: Unroll) -> Stmt<'a> {
    let repeated = Loop {
        variable: None,
        condition: Some(condition),
        step: Some(step),
        body: tu.alloc(body),
        body_first: false,
        unroll,
    };
    Stmt { kind: StmtKind::Loop(tu.alloc(repeated)), pos: condition.pos }
}

#[expect(clippy::too_many_arguments, reason = "each is one part of the statement")]
pub(crate) fn check<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    variable: &'a ast::Declaration<'a>,
    range: &'a ast::Expr<'a>,
    body: Pos,
    unroll: Unroll,
    pos: Pos,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    let (operand, any_reference, span) = (expr::check(tu, env, range), tu.rvalue_reference_to(Type::AUTO), range.span);
    let Some(operand) = recovery::from(tu, env, span, operand, || vec![range])? else {
        recovery::spoil(tu, env, variable.span);
        return stmt::loop_body(tu, env, body).map(drop);
    };
    if let Some(value) = operand.as_expr().filter(|_| tu.since(Dialect::Cxx23)) {
        extend_all_temporaries(value);
    }
    let range = hidden(tu, env, any_reference, operand, out)?;
    if let TypeKind::Array(_, Some(length)) = tu.kind(range.ty) {
        let counter = Counter::new(tu, env, pos);
        let element = counter.element(tu, range);
        let body = iteration(tu, env, variable, element, body)?;
        out.push(counter.up_to(tu, length, body, unroll));
        return Ok(());
    }
    let [begin, end] = bounds(tu, env, range)?;
    let (iterator, end) =
        (hidden(tu, env, Type::AUTO, begin.into(), out)?, hidden(tu, env, Type::AUTO, end.into(), out)?);
    let differ = expr::operator::binary(tu, env, sym::NE, iterator.into(), end.into(), span)?;
    let condition = expr::condition(tu, env, differ)?;
    let step = expr::operator::prefix(tu, env, sym::PLUS_PLUS, iterator.into(), span.start)?;
    let element = expr::operator::prefix(tu, env, sym::STAR, iterator.into(), span.start)?;
    let (step, body) = (tu.discarded(step), iteration(tu, env, variable, element, body)?);
    out.push(repeat(tu, condition, step, body, unroll));
    Ok(())
}

/// What initialises the loop's variable.
pub(crate) fn element<'a>(tu: &mut Tu<'a>, env: Env, range: &'a ast::Expr<'a>) -> Sem<&'a Expr<'a>> {
    let (operand, any_reference) = (expr::check(tu, env, range)?, tu.rvalue_reference_to(Type::AUTO));
    let range = hidden(tu, env, any_reference, operand, &mut Vec::new())?;
    if tu.is_array(range.ty) {
        return Ok(Counter::new(tu, env, range.pos).element(tu, range));
    }
    let [begin, _] = bounds(tu, env, range)?;
    let iterator = hidden(tu, env, Type::AUTO, begin.into(), &mut Vec::new())?;
    expr::operator::prefix(tu, env, sym::STAR, iterator.into(), range.pos)
}

/// From C++23 on, every temporary in the range's expression lasts as long as the loop [class.temporary].
fn extend_all_temporaries(value: &Expr) {
    use ExprKind::*;
    let operands: SmallVec<[&Expr; 3]> = match value.kind {
        Temporary(temporary) => {
            temporary.is_extended.set(true);
            smallvec::smallvec![temporary.initializer]
        }
        Aggregate(parts) | Array { elements: parts, .. } | Construct { arguments: parts, .. } => parts.into(),
        Call(call) => call.object.into_iter().chain(call.arguments.iter().copied()).collect(),
        other => other.operands(),
    };
    operands.into_iter().for_each(extend_all_temporaries);
}

/// Declares an unnamed variable whose type is deduced, and names it.
fn hidden<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    declared: Type,
    operand: Operand<'a>,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<&'a Expr<'a>> {
    let (ty, pos) = (placeholder::deduce(tu, env, declared, None, operand)?, operand.pos());
    let initializer = init::copy(tu, env, ty, operand)?;
    let variable = variable::local(tu, env, None, ty, initializer, pos);
    out.push(Stmt { kind: StmtKind::Declare(variable), pos });
    Ok(tu.variable_expr(variable, pos))
}

fn bounds<'a>(tu: &mut Tu<'a>, env: Env, range: &'a Expr<'a>) -> Sem<[&'a Expr<'a>; 2]> {
    let pos = range.pos;
    if tu.is_class(range.ty)
        && let Some(begin) = expr::member::named(tu, env, range, sym::BEGIN, None, pos)?
        && let Some(end) = expr::member::named(tu, env, range, sym::END, None, pos)?
    {
        return Ok([expr::call::call(tu, env, begin, &[], pos)?, expr::call::call(tu, env, end, &[], pos)?]);
    }
    let mut by_adl = |name| expr::call::by_adl(tu, env, name, None, &[range.into()], pos);
    Ok([by_adl(sym::BEGIN)?, by_adl(sym::END)?])
}

fn iteration<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    variable: &'a ast::Declaration<'a>,
    element: &'a Expr<'a>,
    body: Pos,
) -> Sem<Stmt<'a>> {
    let (env, mut statements) = (tu.new_block(env), Vec::new());
    stmt::declaration::initialized_by(tu, env, variable, element.into(), &mut statements)?;
    let checked = stmt::loop_body(tu, env, body)?;
    crate::verify::block::body_names(tu, env.scope, checked)?;
    statements.push(*checked);
    Ok(Stmt { kind: StmtKind::Block(tu.list(&statements)), pos: body })
}

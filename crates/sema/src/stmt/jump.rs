//! Labels and `return` [stmt.label], [stmt.return].

use super::flow;
use crate::prelude::*;
use crate::types::{Specified, placeholder};
use crate::{expr, function, init, lookup, variable, verify};

pub(super) fn label<'a>(tu: &mut Tu<'a>, env: Env, label: ast::Label<'a>, pos: Pos) -> Sem<StmtKind<'a>> {
    let range = match label {
        ast::Label::Named(name) => {
            let label = label_name(tu, env, name, pos);
            let is_new = flow(tu, env).labels.insert(label);
            return if is_new {
                Ok(StmtKind::Label(label))
            } else {
                fail!(tu, pos, "the label {} is defined twice", name)
            };
        }
        ast::Label::Case(low, high) => {
            let low = case_value(tu, env, low)?;
            Some((low, high.map_or(Ok(low), |high| case_value(tu, env, high))?))
        }
        ast::Label::Default => None,
    };
    let Some(ty) = flow(tu, env).switches.last().map(|switch| switch.ty) else {
        return fail!(tu, pos, "the label is not in a switch");
    };
    let range = range.map(|(low, high)| (tu.wrap(low, ty), tu.wrap(high, ty)));
    let added = flow(tu, env).switches.last_mut().and_then(|switch| match range {
        Some(range) => switch.values.insert(range.0).then(|| {
            switch.cases.push(range);
            StmtKind::Case(switch.cases.len() as u32 - 1)
        }),
        None => (!std::mem::replace(&mut switch.has_default, true)).then_some(StmtKind::Default),
    });
    added.map_or_else(|| fail!(tu, pos, "the switch has this label twice"), Ok)
}

fn case_value<'a>(tu: &mut Tu<'a>, env: Env, written: &'a ast::Expr<'a>) -> Sem<i128> {
    let operand = expr::check(tu, env.unevaluated(), written)?;
    flow(tu, env)
        .switches
        .last()
        .filter(|switch| switch.is_typed)
        .map(|switch| switch.ty)
        .map_or(Ok(()), |ty| verify::expr::converts(tu, operand, ty))?;
    expr::integer_value(tu, env, operand)
}

/// The key under which a block declares one of GNU's local labels, which no other name can hide.
fn local_key(tu: &Tu, name: Name) -> Name {
    tu.intern(&format!("{}:", tu.text(name)))
}

/// `__label__ a, b;`
pub(super) fn declare_local_labels(tu: &mut Tu, env: Env, span: ast::Span) {
    for pos in (span.start + 1..span.end).step_by(2) {
        let (name, key) = (tu.token(pos).text, local_key(tu, tu.token(pos).text));
        let unique = tu.intern(&format!("{}.{}", tu.text(name), env.scope.index()));
        lookup::declare(tu, env.scope, key, pos, Entity::Value(Arg::Token(unique)));
    }
}

pub(super) fn label_name(tu: &Tu, env: Env, name: Name, pos: Pos) -> Name {
    match lookup::local(tu, env.scope, local_key(tu, name), pos) {
        Some((_, Entity::Value(Arg::Token(unique)))) => unique,
        _ => name,
    }
}

pub(super) fn return_statement<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    value: Option<&'a ast::Expr<'a>>,
    pos: Pos,
) -> Sem<StmtKind<'a>> {
    let function = super::function_of(tu, env);
    let operand = value.map(|value| expr::check(tu, env, value)).transpose()?;
    let result = result_type(tu, env, function, operand, pos)?;
    let value = match (operand, result.is_void()) {
        (None, true) => None,
        (Some(Operand::Expr(value)), true) if value.ty.is_void() => Some(value),
        (Some(_), true) => return fail!(tu, pos, "{} returns no value", function),
        // nvcc only warns, and the result is as undefined as at the function's end.
        (None, false) if !tu.functions[function].flags.intersects(FunctionFlags::CONSTEXPR | FunctionFlags::LAMBDA) => {
            warning!(Warning::ReturnWithoutValue, tu, pos, "{} should return a value", function);
            None
        }
        (None, false) => return fail!(tu, pos, "{} has to return a value", function),
        (Some(operand), false) => {
            Some(match moved_local(tu, env, operand).filter(|_| !tu.is_reference(result) || tu.since(Dialect::Cxx20)) {
                Some(moved) => init::copy(tu, env, result, moved.into())
                    .probe()?
                    .filter(|made| tu.since(Dialect::Cxx20) || !converts_itself(made))
                    .map_or_else(|| init::copy(tu, env, result, operand), Ok)?,
                None => init::copy(tu, env, result, operand)?,
            })
        }
    };
    Ok(StmtKind::Return(value))
}

/// The function's return type, which the statement may deduce.
fn result_type<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    function: FunctionId,
    operand: Option<Operand<'a>>,
    pos: Pos,
) -> Sem<Type> {
    let known = tu.signature_of(function).result;
    let Some(declared) = function::placeholder_result(tu, function) else { return Ok(known) };
    let deduced = match operand.filter(|operand| !operand.as_expr().is_some_and(|value| value.ty.is_void())) {
        None => Type::VOID,
        Some(Operand::Braced(..)) => return fail!(tu, pos, "a return type cannot be deduced from a braced list"),
        Some(operand) => {
            let is_parenthesized = operand.as_expr().is_some_and(|value| matches!(value.kind, ExprKind::Convert(..)));
            let moved = moved_local(tu, env, operand).filter(|_| is_parenthesized && tu.since(Dialect::Cxx23));
            let operand = moved.map_or(operand, Operand::Expr);
            variable::deduce(tu, env, None, Specified::Type(declared, None), (&[operand], init::Form::Copy), pos)?
        }
    };
    if !placeholder::is_in(tu, known) && known != deduced {
        return fail!(tu, pos, "the return type is deduced as {} here, but as {} before", deduced, known);
    }
    function::set_result(tu, function, deduced);
    Ok(deduced)
}

/// A local object or rvalue reference of class type, as the xvalue that returning it tries first [class.copy.elision].
fn moved_local<'a>(tu: &Tu<'a>, env: Env, operand: Operand<'a>) -> Option<&'a Expr<'a>> {
    let value = operand
        .as_expr()
        .filter(|value| tu.is_class(value.ty) && value.category == Category::Lvalue && !value.ty.is_volatile())?;
    let named = match value.kind {
        ExprKind::Convert(Conversion::Identity, inner)
            if inner.ty == value.ty && tu.token(inner.pos - 2).text == sym::RETURN =>
        {
            inner
        }
        _ => value,
    };
    let ExprKind::Variable(variable) = named.kind else { return None };
    let cxx::Variable { storage, parent, ty, .. } = tu.variables[variable];
    let is_movable = match tu.kind(ty) {
        TypeKind::LvalueReference(_) => false,
        TypeKind::RvalueReference(_) => tu.since(Dialect::Cxx20) && tu.variable_info[variable].binding_type.is_none(),
        _ => true,
    };
    (is_movable && storage == cxx::Storage::Automatic && parent == tu.owner(env)).then(|| tu.xvalue(named))
}

/// Before C++20 the move does not count if the result is copied from what a conversion function gives.
fn converts_itself(made: &Expr) -> bool {
    let source = |expr| match Expr::plain(expr).kind {
        ExprKind::Temporary(&cxx::Temporary { initializer: inner, .. })
        | ExprKind::Load(inner)
        | ExprKind::ToBase(inner, _) => Some(inner),
        _ => None,
    };
    std::iter::successors(source(made), |&inner| source(inner)).any(|inner| matches!(inner.kind, ExprKind::Call(_)))
}

//! Expressions [expr].

pub(crate) mod call;
pub(crate) mod capture;
mod cast;
mod conditional;
pub(crate) mod lambda;
pub(crate) mod literal;
pub(crate) mod member;
pub(crate) mod name;
pub(crate) mod new;
pub(crate) mod operator;
mod query;
mod vector;

pub(crate) use query::{decltype, decltype_of, type_of};

use crate::build::Designator;
use crate::conv::{self, Allow};
use crate::prelude::*;
use crate::template::{constraints, pack};
use crate::{consteval, noexcept, over, stmt, types};
use ast::ExprKind as Syntax;

pub(crate) fn check<'a>(tu: &mut Tu<'a>, env: Env, expr: &'a ast::Expr<'a>) -> Sem<Operand<'a>> {
    let operand = match expr.kind {
        Syntax::Path(path) => name::check(tu, env, path),
        Syntax::Paren(inner) => Ok(match check(tu, env, inner)? {
            Operand::Expr(value) => not_a_name(tu, value).into(),
            other => other,
        }),
        Syntax::Member { object, arrow, member } => member::check(tu, env, object, arrow, member),
        Syntax::Prefix(sym::AMP, operand) => operator::address(tu, env, operand, expr.span),
        Syntax::Braced(elements) => braced(tu, env, elements, expr.span.start),
        _ => typed(tu, env, expr).map(Operand::Expr),
    };
    let operand = operand.inspect_err(|&fail| crate::errors::underline(tu, fail, expr.span))?;
    crate::warn::note_expression(tu, env, expr, operand);
    crate::point::eager::note_checked(tu, env, operand);
    Ok(operand)
}

/// Keeps `decltype(auto)` from taking the expression for the name of a variable or a member.
pub(crate) fn not_a_name<'a>(tu: &Tu<'a>, value: &'a Expr<'a>) -> &'a Expr<'a> {
    match value.kind {
        ExprKind::Variable(_) | ExprKind::Field(..) if conv::arithmetic::bit_width(tu, value).is_none() => {
            tu.alloc(Expr { kind: ExprKind::Convert(Conversion::Identity, value), ..*value })
        }
        _ => value,
    }
}

/// The expressions that always have a type of their own.
fn typed<'a>(tu: &mut Tu<'a>, env: Env, expr: &'a ast::Expr<'a>) -> Sem<&'a Expr<'a>> {
    let (span, pos) = (expr.span, expr.span.start);
    match expr.kind {
        Syntax::Number => literal::number(tu, env, pos),
        Syntax::Character => literal::character(tu, env, pos),
        Syntax::String => literal::string(tu, env, span),
        Syntax::Bool(value) => Ok(tu.boolean(value, pos)),
        Syntax::Nullptr => Ok(tu.constant_expr(Const::Null, Type::NULLPTR, pos)),
        Syntax::Null => Ok(tu.int(0, tu.ptrdiff_type(), pos)),
        Syntax::This => capture::this(tu, env, pos),
        Syntax::Prefix(operator, operand) => {
            check(tu, env, operand).and_then(|operand| operator::unary(tu, env, operator, operand, span))
        }
        Syntax::Postfix(operator, operand) => {
            check(tu, env, operand).and_then(|operand| operator::postfix(tu, env, operator, operand, span))
        }
        Syntax::Binary(..) => operator::chain(tu, env, expr),
        Syntax::Conditional { condition, then, otherwise } => conditional::check(tu, env, condition, then, otherwise),
        Syntax::Call(callee, arguments) => call::check(tu, env, callee, arguments, span),
        Syntax::Launch { kernel, configuration, arguments } => call::launch(tu, env, kernel, configuration, arguments),
        Syntax::Index(base, indices) => operator::subscript(tu, env, base, indices, span),
        Syntax::Cast(kind, ty, operand) => {
            let (ty, operand) = (types::of_id(tu, env, ty)?, check(tu, env, operand)?);
            cast::explicit(tu, env, kind, ty, operand, pos)
        }
        Syntax::Construct(id, initializer) => {
            let specified = if id.derivations.is_empty() {
                types::specified(tu, env, id.specs)?
            } else {
                types::Specified::Type(types::of_id(tu, env, id)?, None)
            };
            cast::functional(tu, env, specified, initializer, pos)
        }
        Syntax::Fold { operator, left, right } => fold(tu, env, operator, left, right, span),
        Syntax::Sizeof(operand) => query::size_or_alignment(tu, env, operand, true, pos),
        Syntax::Alignof(operand) => query::size_or_alignment(tu, env, operand, false, pos),
        Syntax::SizeofPack(name) => query::pack_size(tu, env, name, pos),
        Syntax::Offsetof(ty, designators) => query::offset(tu, env, ty, designators),
        Syntax::Builtin(name, arguments) => query::builtin(tu, env, name, arguments, pos),
        Syntax::Typeid(_) => query::type_info(tu, pos),
        Syntax::Noexcept(operand) => {
            let operand = value(tu, env.unevaluated(), operand)?;
            let holds = noexcept::of_expr(tu, if operand.ty.is_void() { operand } else { tu.glvalue(operand) })?;
            Ok(tu.boolean(holds, pos))
        }
        Syntax::Requires(parameters, requirements) => {
            constraints::are_met(tu, env, parameters, requirements).map(|met| tu.boolean(met, pos))
        }
        Syntax::New(new) => new::new(tu, env, new, pos),
        Syntax::Delete { global, array, operand } => new::delete(tu, env, global, array, operand, pos),
        Syntax::Throw(_) => Ok(tu.prvalue(ExprKind::Throw, Type::VOID, pos)),
        Syntax::Lambda(lambda) => lambda::check(tu, env, lambda),
        Syntax::Statements(open) => stmt::as_expression(tu, env, open),
        Syntax::Coroutine(_) => unsupported!(tu, pos, "coroutines are not supported in device code"),
        Syntax::LabelAddress(_) => unsupported!(tu, pos, "the address of a label is not supported in device code"),
        _ => fail!(tu, pos, "this is allowed only in a list"),
    }
}

/// The operand where no target type can give it a meaning.
pub(crate) fn resolved<'a>(tu: &mut Tu<'a>, env: Env, operand: Operand<'a>) -> Sem<&'a Expr<'a>> {
    match operand {
        Operand::Expr(value) => Ok(value),
        Operand::Overloads(set) => over::address::single(tu, env, set),
        Operand::Braced(_, pos) => fail!(tu, pos, "a braced list has no type"),
    }
}

pub(crate) fn value<'a>(tu: &mut Tu<'a>, env: Env, expr: &'a ast::Expr<'a>) -> Sem<&'a Expr<'a>> {
    let operand = check(tu, env, expr)?;
    match resolved(tu, env, operand)? {
        bound if !bound.is_glvalue() && tu.is_function(bound.ty) => {
            fail!(tu, bound.pos, "the member function has to be called")
        }
        value => Ok(value),
    }
}

/// With packs expanded.
pub(crate) fn operands<'a>(tu: &mut Tu<'a>, env: Env, exprs: &'a [ast::Expr<'a>]) -> Sem<Vec<Operand<'a>>> {
    let mut all = Vec::with_capacity(exprs.len());
    for expr in exprs {
        let (pattern, names) =
            if let Syntax::Expansion(pattern, names) = expr.kind { (pattern, Some(names)) } else { (expr, None) };
        pack::for_each(tu, env, names, expr.span.start, |tu, env, _| {
            check(tu, env, pattern).map(|operand| all.push(operand))
        })?;
    }
    Ok(all)
}

fn braced<'a>(tu: &mut Tu<'a>, env: Env, exprs: &'a [ast::Expr<'a>], pos: Pos) -> Sem<Operand<'a>> {
    let mut elements = Vec::with_capacity(exprs.len());
    for expr in exprs {
        let Syntax::Designated(designator, inner) = expr.kind else {
            elements.extend(
                operands(tu, env, std::slice::from_ref(expr))?
                    .into_iter()
                    .map(|value| Element { designator: None, value }),
            );
            continue;
        };
        let is_nested = matches!(inner.kind, Syntax::Designated(..));
        let value = if is_nested {
            braced(tu, env, std::slice::from_ref(inner), inner.span.start)?
        } else {
            check(tu, env, inner)?
        };
        let designators = designators(tu, env, designator, value)?;
        elements.extend(designators.into_iter().map(|designator| Element { designator: Some(designator), value }));
    }
    Ok(Operand::Braced(tu.list(&elements), pos))
}

/// A range stands for each of its indices, which all get `value`.
fn designators<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    written: ast::Designator<'a>,
    value: Operand<'a>,
) -> Sem<Vec<Designator>> {
    const LONGEST_RANGE: i128 = 1 << 24;
    let (first, last) = match written {
        ast::Designator::Field(name) => return Ok(vec![Designator::Field(name)]),
        ast::Designator::Index(index) => return Ok(vec![Designator::Index(integer_constant(tu, env, index)? as u64)]),
        ast::Designator::Range(first, last) => (integer_constant(tu, env, first)?, integer_constant(tu, env, last)?),
    };
    if !(0..LONGEST_RANGE).contains(&last.saturating_sub(first)) {
        return fail!(tu, value.pos(), "the range from {} to {} is empty or too long", first, last);
    }
    // It must be evaluated only once.
    let scalar = resolved(tu, env, value).map(|value| tu.rvalue(value))?;
    if consteval::evaluate(tu, scalar).probe()?.is_none() {
        return unsupported!(tu, value.pos(), "a range of elements can only be initialised by a constant");
    }
    Ok((first..=last).map(|index| Designator::Index(index as u64)).collect())
}

fn fold<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operator: Name,
    left: Option<&'a ast::FoldOperand<'a>>,
    right: Option<&'a ast::FoldOperand<'a>>,
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    let (pos, mut all) = (span.start, Vec::new());
    let is_right_fold = left.is_some_and(|left| right.is_none() || pack::names_any(tu, env, left.packs, pos));
    for (side, is_pattern) in [(left, is_right_fold), (right, !is_right_fold)] {
        if let Some(side) = side {
            pack::for_each(tu, env, is_pattern.then_some(side.packs), pos, |tu, env, _| {
                if all.len() == parse::LONGEST_CHAIN {
                    return over_limit!(
                        tu,
                        pos,
                        "this fold has more operands than the limit of {}",
                        parse::LONGEST_CHAIN
                    );
                }
                check(tu, env, &side.expr).map(|operand| all.push(operand))
            })?;
        }
    }
    if is_right_fold {
        all.reverse();
    }
    let Some((&first, rest)) = all.split_first() else {
        return match operator {
            sym::AMP_AMP | sym::PIPE_PIPE => Ok(tu.boolean(operator == sym::AMP_AMP, pos)),
            sym::COMMA => Ok(tu.prvalue(ExprKind::Uninitialized, Type::VOID, pos)),
            _ => fail!(tu, pos, "a fold over {} needs at least one operand", operator),
        };
    };
    let folded = rest.iter().try_fold(first, |so_far, &next| {
        let (left, right) = if is_right_fold { (next, so_far) } else { (so_far, next) };
        operator::binary(tu, env, operator, left, right, span).map(Operand::Expr)
    })?;
    resolved(tu, env, folded).map(|value| not_a_name(tu, value))
}

/// Contextual conversion to `bool`.
pub(crate) fn condition<'a>(tu: &mut Tu<'a>, env: Env, value: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    match value.ty.unqualified() {
        Type::BOOL => Ok(tu.rvalue(value)),
        Type::NULLPTR => crate::init::direct(tu, env, Type::BOOL, &[value.into()], value.pos),
        _ => conv::convert(tu, env, value.into(), Type::BOOL, Allow::EXPLICIT),
    }
}

/// The value of an integral constant expression.
pub(crate) fn integer_value<'a>(tu: &mut Tu<'a>, env: Env, operand: Operand<'a>) -> Sem<i128> {
    let value = resolved(tu, env, operand)?;
    let value = conv::user::contextually(tu, env, value, |tu, ty| tu.int_format(ty).is_some())?;
    if tu.int_format(value.ty).is_none() {
        return fail!(tu, value.pos, "a constant of type {} is not an integer", value.ty);
    }
    match consteval::evaluate(tu, value)? {
        Const::Int(int) => Ok(int),
        _ => fail!(tu, value.pos, "the expression is not an integer constant"),
    }
}

/// Checked as if unevaluated, so that a lambda need not capture what it names.
pub(crate) fn integer_constant<'a>(tu: &mut Tu<'a>, env: Env, expr: &'a ast::Expr<'a>) -> Sem<i128> {
    let operand = check(tu, env.unevaluated(), expr)?;
    integer_value(tu, env, operand)
}

pub(crate) fn boolean_constant<'a>(tu: &mut Tu<'a>, env: Env, expr: &'a ast::Expr<'a>) -> Sem<bool> {
    let checked = value(tu, env.unevaluated(), expr)?;
    let converted = condition(tu, env, checked)?;
    Ok(integer_value(tu, env, converted.into())? != 0)
}

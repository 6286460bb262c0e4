//! Initialisation [dcl.init]. The result is a prvalue of the target's type, or for a reference the glvalue it is bound to.

mod aggregate;
pub(crate) mod constructor;
pub(crate) mod list;

use crate::conv::{self, Allow};
use crate::prelude::*;
use crate::{expr, special, types, variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Default,
    Copy,
    Direct,
    CopyList,
    DirectList,
}

/// A list form has one operand, which is braced.
pub(crate) fn operands<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    initializer: Option<ast::Initializer<'a>>,
) -> Sem<(Vec<Operand<'a>>, Form)> {
    Ok(match initializer {
        None => (Vec::new(), Form::Default),
        Some(ast::Initializer::Parens(arguments)) => (expr::operands(tu, env, arguments)?, Form::Direct),
        Some(ast::Initializer::Braces(list)) => (vec![expr::check(tu, env, list)?], Form::DirectList),
        Some(ast::Initializer::Equals(value)) => {
            let operand = expr::check(tu, env, value)?;
            (vec![operand], if matches!(operand, Operand::Braced(..)) { Form::CopyList } else { Form::Copy })
        }
    })
}

pub(crate) fn by_form<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    operands: &[Operand<'a>],
    form: Form,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    match (form, operands) {
        (Form::Default, _) => default(tu, env, ty, pos),
        (Form::DirectList, &[Operand::Braced(elements, pos)]) => list::initialize(tu, env, ty, elements, true, pos),
        (Form::Copy | Form::CopyList, &[operand]) => copy(tu, env, ty, operand),
        _ => direct(tu, env, ty, operands, pos),
    }
}

pub(crate) fn from_syntax<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    initializer: Option<ast::Initializer<'a>>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (operands, form) = operands(tu, env, initializer)?;
    by_form(tu, env, ty, &operands, form, pos)
}

pub(crate) fn copy<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, operand: Operand<'a>) -> Sem<&'a Expr<'a>> {
    match operand {
        Operand::Braced(elements, pos) => list::initialize(tu, env, ty, elements, false, pos),
        Operand::Expr(value) if value.ty.unqualified() == ty.unqualified() && tu.is_scalar(ty) => Ok(tu.rvalue(value)),
        Operand::Expr(value) if tu.is_array(ty) => aggregate::from_array(tu, ty, value),
        _ => conv::convert(tu, env, operand, ty, Allow::USER),
    }
}

pub(crate) fn direct<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, operands: &[Operand<'a>], pos: Pos) -> Sem<&'a Expr<'a>> {
    match (operands, tu.class_of(ty)) {
        ([], _) => value(tu, env, ty, pos),
        (&[Operand::Expr(source)], Some(_)) if source.ty.unqualified() == ty.unqualified() => {
            constructor::copy(tu, env, ty, source, true)
        }
        (_, Some(class)) => match constructor::direct(tu, env, ty, operands, pos) {
            Err(Fail::IllFormed(why))
                if tu.since(Dialect::Cxx20) && special::is_aggregate(tu, class).probe()? == Some(true) =>
            {
                aggregate::parenthesized(tu, env, ty, operands, pos).probe()?.ok_or(Fail::IllFormed(why))
            }
            result => result,
        },
        (&[operand @ Operand::Expr(source)], None) if tu.is_array(ty) && tu.is_array(source.ty) => {
            copy(tu, env, ty, operand)
        }
        (_, None) if tu.is_array(ty) && tu.since(Dialect::Cxx20) => {
            aggregate::parenthesized(tu, env, ty, operands, pos)
        }
        (&[Operand::Expr(source)], None)
            if source.ty.unqualified() == Type::NULLPTR && ty.unqualified() == Type::BOOL =>
        {
            Ok(tu.prvalue(ExprKind::Comma(source, tu.boolean(false, pos)), Type::BOOL, pos))
        }
        (&[Operand::Braced(elements, pos)], None) => list::initialize(tu, env, ty, elements, true, pos),
        (&[operand], None) => conv::convert(tu, env, operand, ty, Allow::EXPLICIT),
        _ if let Some(referent) = tu.referent(ty).filter(|_| tu.since(Dialect::Cxx20)) => {
            let temporary = aggregate::parenthesized(tu, env, referent, operands, pos)?;
            copy(tu, env, ty, temporary.into())
        }
        _ => fail!(tu, pos, "{} cannot be initialised from several values", ty),
    }
}

pub(crate) fn default<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, pos: Pos) -> Sem<&'a Expr<'a>> {
    without_arguments(tu, env, ty, false, pos)
}

pub(crate) fn value<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, pos: Pos) -> Sem<&'a Expr<'a>> {
    without_arguments(tu, env, ty, true, pos)
}

fn without_arguments<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, zeroes: bool, pos: Pos) -> Sem<&'a Expr<'a>> {
    match tu.kind(ty) {
        TypeKind::LvalueReference(_) | TypeKind::RvalueReference(_) => {
            fail!(tu, pos, "a reference needs an initialiser")
        }
        TypeKind::Void | TypeKind::Function(_) => fail!(tu, pos, "there is no object of type {}", ty),
        TypeKind::Class(_) => constructor::without_arguments(tu, env, ty, zeroes, true, pos),
        TypeKind::Array(element, _) => {
            let filler = without_arguments(tu, env, element.with(ty.qualifiers()), zeroes, pos)?;
            let is_uniform = matches!(filler.kind, ExprKind::Zero | ExprKind::Uninitialized);
            Ok(tu.prvalue(
                if is_uniform { filler.kind } else { ExprKind::Array { elements: &[], filler: Some(filler) } },
                ty,
                pos,
            ))
        }
        _ => Ok(tu.prvalue(if zeroes { ExprKind::Zero } else { ExprKind::Uninitialized }, ty, pos)),
    }
}

/// Direct-initialisation from a glvalue that has no side effects. An array goes element by element.
pub(crate) fn memberwise<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, source: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    elementwise(tu, env, ty, source, Form::Direct)
}

pub(crate) fn elementwise<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    source: &'a Expr<'a>,
    form: Form,
) -> Sem<&'a Expr<'a>> {
    let Some(element_type) = tu.element(ty) else { return by_form(tu, env, ty, &[source.into()], form, source.pos) };
    types::require_complete(tu, element_type, source.pos)?;
    let index = variable::automatic(tu, env, None, tu.size_type(), source.pos);
    let position = tu.variable_expr(index, source.pos);
    let position = tu.rvalue(position);
    let from = tu.array_element(source, position);
    let element = elementwise(tu, env, element_type, from, form)?;
    let kind = if matches!(element.kind, ExprKind::Load(_)) {
        ExprKind::Load(source)
    } else {
        ExprKind::ArrayLoop { index, element }
    };
    Ok(tu.prvalue(kind, ty, source.pos))
}

/// Marks the temporaries that live as long as the variable that `initializer` initialises [class.temporary].
pub(crate) fn extend_temporaries(initializer: &Expr) {
    match initializer.kind {
        ExprKind::Temporary(temporary) => {
            temporary.is_extended.set(true);
            extend_temporaries(temporary.initializer);
        }
        // The array behind an initializer list.
        ExprKind::Decay(array @ Expr { kind: ExprKind::Temporary(_), .. }) => extend_temporaries(array),
        ExprKind::Deref(Expr {
            kind: ExprKind::PointerOffset { pointer: Expr { kind: ExprKind::Decay(inner), .. }, .. },
            ..
        }) => extend_temporaries(inner),
        ExprKind::Field(inner, _)
        | ExprKind::ToBase(inner, _)
        | ExprKind::ToDerived(inner, _)
        | ExprKind::MemberAccess(inner, _) => extend_temporaries(inner),
        ExprKind::Convert(Conversion::Identity, inner) | ExprKind::Comma(_, inner) | ExprKind::Union(_, inner) => {
            extend_temporaries(inner)
        }
        ExprKind::Conditional(_, then, otherwise) => [then, otherwise].into_iter().for_each(extend_temporaries),
        ExprKind::Aggregate(parts) | ExprKind::Array { elements: parts, .. } => {
            parts.iter().copied().for_each(extend_temporaries)
        }
        _ => {}
    }
}

//! Standard conversions between types that are no classes [conv].

use super::arithmetic::{self, is_number};
use super::{Rank, Sequence};
use crate::class::hierarchy;
use crate::prelude::*;
use crate::types;
use syntax::TokenKind;

pub(crate) fn is_null_constant(tu: &Tu, value: &Expr) -> bool {
    let token = tu.token(value.pos);
    value.ty.unqualified() == Type::NULLPTR
        || matches!(value.kind, ExprKind::Constant(zero) if std::ptr::eq(zero, &crate::build::NULL_LITERAL))
        || matches!(value.kind, ExprKind::Constant(Const::Int(0)))
            && tu.is_integral(value.ty)
            && (token.kind == TokenKind::Number || token.text == sym::NULL || !tu.since(Dialect::Cxx11))
}

/// What a pointer, a pointer to member or an array leads to, if `a` and `b` are the same kind of these.
fn next_level(tu: &Tu, a: Type, b: Type) -> Option<(Type, Type)> {
    match (tu.kind(a), tu.kind(b)) {
        (TypeKind::Pointer(a), TypeKind::Pointer(b)) => Some((a, b)),
        (TypeKind::MemberPointer { class, member }, TypeKind::MemberPointer { class: other, member: b })
            if class == other =>
        {
            Some((member, b))
        }
        (TypeKind::Array(_, from), TypeKind::Array(_, to)) if from == to || to.is_none() => {
            tu.element(a).zip(tu.element(b))
        }
        _ => None,
    }
}

/// The same but for qualifiers, at any level.
pub(crate) fn are_similar(tu: &Tu, a: Type, b: Type) -> bool {
    a.unqualified() == b.unqualified() || next_level(tu, a, b).is_some_and(|(a, b)| are_similar(tu, a, b))
}

pub(crate) fn keeps_qualifiers(from: Type, to: Type) -> bool {
    to.qualifiers().contains(from.qualifiers() - Qualifiers::RESTRICT)
}

/// Whether a pointer to `from` converts to a pointer to `to` by adding qualifiers or dropping `noexcept` [conv.qual].
pub(crate) fn pointee_adjusts(tu: &mut Tu, from: Type, to: Type) -> bool {
    if tu.is_function(from) {
        return from == to || types::function::with_noexcept(tu, from, false) == to;
    }
    let (mut from, mut to, mut all_const) = (from, to, true);
    loop {
        let cv = |ty: Type| ty.qualifiers() - Qualifiers::RESTRICT;
        if !keeps_qualifiers(from, to) || cv(from) != cv(to) && !all_const {
            return false;
        }
        if from.unqualified() == to.unqualified() {
            return true;
        }
        all_const &= to.is_const() || tu.is_array(to);
        let Some(next) = next_level(tu, from, to) else { return false };
        (from, to) = next;
    }
}

pub(crate) fn classify<'a>(tu: &mut Tu<'a>, value: &Expr<'a>, to: Type) -> Sem<Option<Sequence>> {
    let (from, to) = (tu.decayed(value.ty), to.unqualified());
    let rank = match (tu.kind(from), tu.kind(to)) {
        (TypeKind::Void, _) => None,
        _ if from == to => Some(Rank::Identity),
        (TypeKind::Pointer(_) | TypeKind::MemberPointer { .. }, TypeKind::Bool) => Some(Rank::PointerToBool),
        (_, TypeKind::Bool | TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Complex(_)) => {
            numeric_rank(tu, value, from, to)
        }
        (_, TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } | TypeKind::Nullptr)
            if is_null_constant(tu, value) =>
        {
            Some(Rank::Conversion)
        }
        (TypeKind::Pointer(from), TypeKind::Pointer(to)) => pointer_rank(tu, value, from, to)?,
        (TypeKind::MemberPointer { class, member }, TypeKind::MemberPointer { class: derived, member: wanted }) => {
            let is_related = hierarchy::is_same_or_derived(tu, derived, class, value.pos)?;
            (is_related && pointee_adjusts(tu, member, wanted)).then_some(if class == derived {
                Rank::Adjustment
            } else {
                Rank::Conversion
            })
        }
        _ => None,
    };
    Ok(rank.map(|rank| Sequence::standard(rank, from, to)))
}

fn numeric_rank(tu: &Tu, value: &Expr, from: Type, to: Type) -> Option<Rank> {
    let is_complex = |ty| matches!(tu.kind(ty), TypeKind::Complex(_));
    if !is_number(tu, from) || is_complex(from) && !is_complex(to) && to != Type::BOOL {
        None
    } else if tu.enum_of(from).is_some_and(|id| tu.enums[id].is_fixed && tu.enums[id].underlying == to) {
        Some(Rank::Underlying)
    } else if arithmetic::promoted_type_of(tu, value) == to || (from, to) == (Type::FLOAT, Type::DOUBLE) {
        Some(Rank::Promotion)
    } else if is_complex(to) && !is_complex(from) {
        Some(Rank::RealToComplex)
    } else {
        Some(Rank::Conversion)
    }
}

fn pointer_rank(tu: &mut Tu, value: &Expr, from: Type, to: Type) -> Sem<Option<Rank>> {
    // Compilers still let a string literal lose its `const`.
    let is_old_string = matches!(value.kind, ExprKind::String(_)) && from.unqualified() == to;
    Ok(if pointee_adjusts(tu, from, to) {
        Some(Rank::Adjustment)
    } else if is_old_string {
        Some(Rank::PointerToBool)
    } else if !keeps_qualifiers(from, to) {
        None
    } else {
        (to.is_void() && !tu.is_function(from) || hierarchy::is_same_or_derived(tu, from, to, value.pos)?)
            .then_some(Rank::Conversion)
    })
}

/// For a conversion that [`classify`] allows. Access to a base is checked if there is an `env`.
pub(crate) fn apply<'a>(tu: &mut Tu<'a>, env: Option<Env>, source: &'a Expr<'a>, to: Type) -> Sem<&'a Expr<'a>> {
    let (value, to, pos) = (tu.rvalue(source), to.unqualified(), source.pos);
    let converted = match (tu.kind(value.ty), tu.kind(to)) {
        _ if value.ty == to => return Ok(value),
        (TypeKind::Pointer(from), TypeKind::Pointer(wanted)) => match tu.class_of(wanted) {
            Some(base) => hierarchy::to_base(tu, env, value, base)?,
            None if wanted.is_void() && !from.is_void() => {
                tu.prvalue(ExprKind::Convert(Conversion::VoidPointer, value), to, pos)
            }
            None => value,
        },
        (TypeKind::MemberPointer { .. }, TypeKind::MemberPointer { class, .. }) => {
            member_pointer(tu, env, value, class, false)?
        }
        (_, TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } | TypeKind::Nullptr) => {
            let null = tu.constant_expr(Const::Null, to, pos);
            let is_pure = matches!(source.kind, ExprKind::Constant(_) | ExprKind::Variable(_));
            if is_pure { null } else { tu.prvalue(ExprKind::Comma(source, null), to, pos) }
        }
        _ => tu.arithmetic(value, to),
    };
    Ok(tu.viewed_as(converted, to, Category::Prvalue))
}

/// Converts a pointer to member to one of the class `target`.
pub(crate) fn member_pointer<'a>(
    tu: &mut Tu<'a>,
    env: Option<Env>,
    value: &'a Expr<'a>,
    target: Type,
    to_base: bool,
) -> Sem<&'a Expr<'a>> {
    let TypeKind::MemberPointer { class, member } = tu.kind(value.ty) else { return Ok(value) };
    let (Some(own), Some(target)) = (tu.class_of(class), tu.class_of(target)) else { return Ok(value) };
    if own == target {
        return Ok(value);
    }
    let (derived, base) = if to_base { (own, target) } else { (target, own) };
    let mut path = hierarchy::non_virtual_path(tu, env, derived, base, value.pos)?;
    if !to_base {
        path.reverse();
    }
    Ok(path.into_iter().fold(value, |operand, (derived, base)| {
        let class = tu.classes[if to_base { hierarchy::base_at(tu, (derived, base)).class } else { derived }].ty;
        let ty = tu.intern_type(TypeKind::MemberPointer { class, member });
        tu.prvalue(ExprKind::ConvertMemberPointer { operand, derived, base, to_base }, ty, value.pos)
    }))
}

/// The type to which two pointers, pointers to members or null pointer constants both convert [expr.type].
pub(crate) fn composite_pointer(tu: &mut Tu, left: &Expr, right: &Expr) -> Sem<Option<Type>> {
    let is_pointer_like = |ty| matches!(tu.kind(ty), TypeKind::Pointer(_) | TypeKind::MemberPointer { .. });
    let (a, b) = (left.ty.unqualified(), right.ty.unqualified());
    Ok(match (tu.kind(a), tu.kind(b)) {
        _ if is_null_constant(tu, left) && is_null_constant(tu, right) => Some(Type::NULLPTR),
        _ if is_null_constant(tu, left) => Some(b).filter(|&ty| is_pointer_like(ty)),
        _ if is_null_constant(tu, right) => Some(a).filter(|&ty| is_pointer_like(ty)),
        (TypeKind::Pointer(a), TypeKind::Pointer(b)) => {
            let both = a.qualifiers() | b.qualifiers();
            let pointee = if a.is_void() || hierarchy::is_same_or_derived(tu, b, a, left.pos)? {
                Some(a.with(both))
            } else if b.is_void() || hierarchy::is_same_or_derived(tu, a, b, left.pos)? {
                Some(b.with(both))
            } else {
                combined(tu, a, b)
            };
            pointee.map(|pointee| tu.pointer_to(pointee))
        }
        (TypeKind::MemberPointer { class: first, member: a }, TypeKind::MemberPointer { class: second, member: b }) => {
            let class = if hierarchy::is_same_or_derived(tu, first, second, left.pos)? { first } else { second };
            combined(tu, a, b).map(|member| tu.intern_type(TypeKind::MemberPointer { class, member }))
        }
        _ => None,
    })
}

/// The qualification-combined type.
fn combined(tu: &mut Tu, a: Type, b: Type) -> Option<Type> {
    let both = a.qualifiers() | b.qualifiers();
    if pointee_adjusts(tu, a, b.with(both)) {
        return Some(b.with(both));
    }
    if pointee_adjusts(tu, b, a.with(both)) {
        return Some(a.with(both));
    }
    let (a, b) = tu.pointee(a).zip(tu.pointee(b))?;
    let inner = combined(tu, a, b)?;
    Some(tu.pointer_to(inner).with(both | Qualifiers::CONST))
}

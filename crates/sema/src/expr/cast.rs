//! Explicit conversions [expr.cast], [expr.type.conv], [expr.static.cast], [expr.reinterpret.cast], [expr.const.cast].

use crate::class::{self, hierarchy};
use crate::conv::arithmetic::{self, is_number};
use crate::conv::{reference, standard};
use crate::init::{self, Form};
use crate::prelude::*;
use crate::types::{Specified, placeholder};
use crate::{over, special, template, vtable};
use ast::CastKind;

pub(super) fn functional<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    specified: Specified,
    initializer: ast::Initializer<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (operands, form) = init::operands(tu, env, Some(initializer))?;
    let ty = match (specified, &operands[..]) {
        (Specified::Template(template), _) => template::guides::deduce(tu, env, template, &operands, form, pos)?,
        (Specified::Type(Type::AUTO, _), &[Operand::Braced(&[Element { value, .. }], _)] | &[value]) => {
            placeholder::deduce(tu, env, Type::AUTO, None, value)?
        }
        (Specified::Type(ty, _), _) => ty,
    };
    if env.unevaluated || crate::verify::applies(tu, pos) {
        require_concrete(tu, ty, pos)?;
        special::require_destructible(tu, env, ty, pos)?;
    }
    if tu.is_function(ty)
        || matches!((tu.kind(ty), &operands[..]), (TypeKind::Array(_, None), [] | [Operand::Braced([], _)]))
    {
        return fail!(tu, pos, "there is no object of type {}", ty);
    }
    match (form, &operands[..]) {
        (Form::Direct, &[only]) if !matches!(only, Operand::Braced(..)) => {
            explicit(tu, env, CastKind::CStyle, ty, only, pos)
        }
        (_, [] | [Operand::Braced([], _)]) if ty.is_void() => Ok(tu.prvalue(ExprKind::Uninitialized, Type::VOID, pos)),
        _ => init::by_form(tu, env, ty, &operands, form, pos).map(|value| as_result(tu, value, pos)),
    }
}

pub(super) fn require_concrete(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<()> {
    if let Some(class) = tu.class_of(ty)
        && class::complete(tu, class, pos).map(|()| class::is_polymorphic(tu, class))?
        && vtable::is_abstract(tu, class)?
    {
        return fail!(tu, pos, "{} is abstract", ty);
    }
    Ok(())
}

/// The result of a cast is no literal and no name, and is not promoted as a bit-field.
fn as_result<'a>(tu: &Tu<'a>, value: &'a Expr<'a>, pos: Pos) -> &'a Expr<'a> {
    if matches!(value.kind, ExprKind::Constant(_)) {
        tu.alloc(Expr { pos, ..*value })
    } else if matches!(value.kind, ExprKind::Load(field) if arithmetic::bit_width(tu, field).is_some()) {
        tu.prvalue(ExprKind::Convert(Conversion::Identity, value), value.ty, pos)
    } else {
        super::not_a_name(tu, value)
    }
}

pub(super) fn explicit<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    kind: CastKind,
    to: Type,
    operand: Operand<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let value = match operand {
        Operand::Braced(elements, pos) => return init::list::initialize(tu, env, to, elements, true, pos),
        Operand::Overloads(_) if tu.is_class(to) => return init::direct(tu, env, to, &[operand], pos),
        Operand::Overloads(set) => over::address::for_target(tu, env, set, to)
            .probe()?
            .map_or_else(|| over::address::single(tu, env, set), Ok)?,
        Operand::Expr(value) => value,
    };
    let result = match kind {
        CastKind::Static | CastKind::CStyle if to.is_void() => {
            let discarded = tu.discarded(value);
            Some(tu.prvalue(ExprKind::Convert(Conversion::Discard, discarded), Type::VOID, pos))
        }
        CastKind::Static | CastKind::CStyle if tu.is_class(to) => {
            Some(init::direct(tu, env, to, &[value.into()], pos)?)
        }
        CastKind::Static => statically(tu, env, to, value, true)?,
        CastKind::Const => qualifiers_only(tu, to, value),
        CastKind::Reinterpret => reinterpreted(tu, to, value).filter(|_| keeps_constness(tu, value.ty, to)),
        CastKind::Dynamic => Some(dynamically(tu, env, to, value, pos)?),
        CastKind::CStyle => match qualifiers_only(tu, to, value).filter(|_| value.is_glvalue() || !tu.is_reference(to))
        {
            None => statically(tu, env, to, value, false)?.or_else(|| reinterpreted(tu, to, value)),
            found => found,
        },
    };
    match result {
        Some(result) => Ok(as_result(tu, result, pos)),
        None => fail!(tu, pos, "{} cannot be cast to {}", value.ty, to),
    }
}

/// At every level that both types have [expr.const.cast].
fn keeps_constness(tu: &mut Tu, from: Type, to: Type) -> bool {
    let pointer = tu.decayed(from);
    let first = tu.referent(to).map(|referent| (from, referent)).or(tu.pointee(pointer).zip(tu.pointee(to)));
    std::iter::successors(first, |&(from, to)| tu.pointee(from).zip(tu.pointee(to)))
        .all(|(from, to)| standard::keeps_qualifiers(from, to))
}

/// `object` as what the reference type `to` refers to.
fn as_referent<'a>(tu: &Tu<'a>, object: &'a Expr<'a>, to: Type) -> &'a Expr<'a> {
    let model = tu.result(ExprKind::Uninitialized, to, object.pos);
    tu.viewed_as(object, model.ty, model.category)
}

fn qualifiers_only<'a>(tu: &mut Tu<'a>, to: Type, value: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
    match tu.kind(to) {
        TypeKind::LvalueReference(_) if value.category != Category::Lvalue => None,
        TypeKind::LvalueReference(referent) | TypeKind::RvalueReference(referent) => {
            let applies = standard::are_similar(tu, value.ty, referent) && arithmetic::bit_width(tu, value).is_none();
            applies.then(|| as_referent(tu, tu.glvalue(value), to))
        }
        TypeKind::Pointer(_) | TypeKind::MemberPointer { .. } => {
            let pointer = tu.rvalue(value);
            standard::are_similar(tu, pointer.ty, to)
                .then(|| tu.viewed_as(pointer, to.unqualified(), Category::Prvalue))
        }
        _ => None,
    }
}

/// A C-style cast is not `strict`: it may drop qualifiers too.
fn statically<'a>(tu: &mut Tu<'a>, env: Env, to: Type, value: &'a Expr<'a>, strict: bool) -> Sem<Option<&'a Expr<'a>>> {
    if let Some(related) = within_hierarchy(tu, env, to, value, strict)? {
        return Ok(Some(related));
    }
    if let TypeKind::RvalueReference(referent) = tu.kind(to)
        && value.is_glvalue()
        && reference::compatible(tu, value.ty, referent, value.pos)?.is_some()
    {
        return reference::bind(tu, env, value, to).map(Some);
    }
    let is_numeric = |tu: &Tu, ty: Type| is_number(tu, ty) || tu.enum_of(ty).is_some();
    if is_numeric(tu, value.ty) && is_numeric(tu, to) {
        let value = tu.rvalue(value);
        return Ok(Some(tu.arithmetic(value, to)));
    }
    if let Some(initialized) = init::direct(tu, env, to, &[value.into()], value.pos).probe()? {
        return Ok(Some(initialized));
    }
    let value = tu.rvalue(value);
    Ok(match (tu.kind(value.ty), tu.kind(to)) {
        (TypeKind::Pointer(from), TypeKind::Pointer(object))
            if from.is_void() != object.is_void() && !tu.is_function(object) && !tu.is_function(from) =>
        {
            (!strict || standard::keeps_qualifiers(from, object))
                .then(|| tu.prvalue(ExprKind::Convert(Conversion::VoidPointer, value), to, value.pos))
        }
        (TypeKind::MemberPointer { class, member }, TypeKind::MemberPointer { class: base, member: wanted })
            if standard::pointee_adjusts(tu, member, wanted)
                && hierarchy::is_same_or_derived(tu, class, base, value.pos)? =>
        {
            let converted = standard::member_pointer(tu, Some(env).filter(|_| strict), value, base, true)?;
            Some(tu.viewed_as(converted, to.unqualified(), Category::Prvalue))
        }
        _ => None,
    })
}

/// Between pointers or references to a class and its base, in either direction.
fn within_hierarchy<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    to: Type,
    value: &'a Expr<'a>,
    strict: bool,
) -> Sem<Option<&'a Expr<'a>>> {
    let pointer = tu.decayed(value.ty);
    let (from, wanted) = match (tu.kind(to), tu.pointee(pointer)) {
        (TypeKind::LvalueReference(wanted), _) if value.category == Category::Lvalue || wanted.is_const() => {
            (value.ty, wanted)
        }
        (TypeKind::RvalueReference(wanted), _) => (value.ty, wanted),
        (TypeKind::Pointer(wanted), Some(from)) => (from, wanted),
        _ => return Ok(None),
    };
    let (Some(own), Some(target)) = (tu.class_of(from), tu.class_of(wanted)) else { return Ok(None) };
    if strict && !standard::keeps_qualifiers(from, wanted) {
        return Ok(None);
    }
    let operand = if tu.is_reference(to) { tu.glvalue(value) } else { tu.rvalue(value) };
    let converted = if hierarchy::is_derived(tu, own, target, value.pos)? {
        hierarchy::to_base(tu, Some(env).filter(|_| strict), operand, target)?
    } else if hierarchy::is_derived(tu, target, own, value.pos)? {
        hierarchy::to_derived(tu, Some(env).filter(|_| strict), operand, target)?
    } else {
        return Ok(None);
    };
    Ok(Some(as_referent(tu, converted, to)))
}

fn reinterpreted<'a>(tu: &mut Tu<'a>, to: Type, value: &'a Expr<'a>) -> Option<&'a Expr<'a>> {
    if let Some(referent) = tu.referent(to) {
        let is_addressable = value.is_glvalue() && arithmetic::bit_width(tu, value).is_none();
        let (address, pointer) = (tu.address_of(is_addressable.then_some(value)?), tu.pointer_to(referent));
        return reinterpreted(tu, pointer, address)
            .map(|pointer| as_referent(tu, tu.dereference(pointer, value.pos), to));
    }
    let value = tu.rvalue(value);
    let is_allowed = match (tu.kind(value.ty), tu.kind(to)) {
        _ if value.ty == to.unqualified() && tu.is_scalar(to) && !tu.is_floating(to) => return Some(value),
        (TypeKind::Pointer(_) | TypeKind::Nullptr, TypeKind::Int(_)) => true,
        (TypeKind::Pointer(_) | TypeKind::Int(_) | TypeKind::Bool | TypeKind::Enum(_), TypeKind::Pointer(_)) => true,
        (TypeKind::MemberPointer { member, .. }, TypeKind::MemberPointer { member: wanted, .. }) => {
            tu.is_function(member) == tu.is_function(wanted)
        }
        (TypeKind::Vector(..), TypeKind::Vector(..) | TypeKind::Int(_)) | (TypeKind::Int(_), TypeKind::Vector(..)) => {
            tu.size_of(value.ty) == tu.size_of(to)
        }
        _ => false,
    };
    is_allowed.then(|| tu.prvalue(ExprKind::Convert(Conversion::Reinterpret, value), to, value.pos))
}

fn dynamically<'a>(tu: &mut Tu<'a>, env: Env, to: Type, value: &'a Expr<'a>, pos: Pos) -> Sem<&'a Expr<'a>> {
    let object = |ty: Type| tu.pointee(ty).or(tu.referent(ty)).unwrap_or(ty);
    let (from, wanted) = (object(value.ty), object(to));
    match tu.class_of(from) {
        _ if hierarchy::is_same_or_derived(tu, from, wanted, pos)? => init::direct(tu, env, to, &[value.into()], pos),
        Some(class) if class::complete(tu, class, pos).map(|()| class::is_polymorphic(tu, class))? => {
            Ok(tu.result(ExprKind::HostOnly("dynamic_cast"), to, pos))
        }
        _ => fail!(tu, pos, "{} is not polymorphic", from),
    }
}

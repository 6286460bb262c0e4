//! Binding references [dcl.init.ref], [over.ics.ref].

use super::standard::{self, are_similar, keeps_qualifiers, pointee_adjusts};
use super::user::{self, Goal};
use super::{Allow, Binding, Rank, Route, Sequence, arithmetic};
use crate::class::hierarchy;
use crate::prelude::*;

pub(crate) fn is_related(tu: &mut Tu, from: Type, referent: Type, pos: Pos) -> Sem<bool> {
    Ok(are_similar(tu, from, referent) || hierarchy::is_same_or_derived(tu, from, referent, pos)?)
}

/// The rank of binding directly, if `referent` is reference-compatible with `from`.
pub(crate) fn compatible(tu: &mut Tu, from: Type, referent: Type, pos: Pos) -> Sem<Option<Rank>> {
    Ok(if !keeps_qualifiers(from, referent) {
        None
    } else if from.unqualified() == referent.unqualified() {
        Some(Rank::Identity)
    } else if pointee_adjusts(tu, from, referent) {
        Some(Rank::Adjustment)
    } else {
        hierarchy::is_same_or_derived(tu, from, referent, pos)?.then_some(Rank::Conversion)
    })
}

pub(crate) fn binding(tu: &Tu, reference: Type) -> Binding {
    let is_rvalue_reference = matches!(tu.kind(reference), TypeKind::RvalueReference(_));
    Binding { referent: tu.non_reference(reference), is_rvalue_reference, is_plain_object: false }
}

pub(crate) fn takes_rvalues(binding: Binding) -> bool {
    binding.is_rvalue_reference || binding.referent.is_const() && !binding.referent.is_volatile()
}

pub(super) fn sequence<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    value: &'a Expr<'a>,
    to: Type,
    allow: Allow,
) -> Sem<Option<Sequence>> {
    let (binding, pos) = (binding(tu, to), value.pos);
    let (referent, is_lvalue) = (binding.referent, value.category == Category::Lvalue);
    let bound = |sequence: Sequence| Sequence { reference: Some(binding), ..sequence };
    if let Some(rank) = compatible(tu, value.ty, referent, pos)? {
        let binds =
            if is_lvalue { !binding.is_rvalue_reference || tu.is_function(referent) } else { takes_rvalues(binding) };
        return Ok(binds.then(|| bound(Sequence::standard(rank, value.ty, referent))));
    }
    let is_related = is_related(tu, value.ty, referent, pos)?;
    let may_convert = tu.is_class(value.ty) && !is_related && allow.user;
    if may_convert
        && (!binding.is_rvalue_reference || tu.is_function(referent))
        && let Some(direct) = user::sequence(tu, env, value, Goal::Lvalue(referent), allow)?
    {
        return Ok(Some(bound(direct)));
    }
    if !takes_rvalues(binding)
        || is_related && (!keeps_qualifiers(value.ty, referent) || is_lvalue && binding.is_rvalue_reference)
    {
        return Ok(None);
    }
    if may_convert
        && let Some(direct) = user::sequence(tu, env, value, Goal::Rvalue(referent), allow)?
        && !is_explicit_value(tu, direct)
    {
        return Ok(Some(bound(direct)));
    }
    let Some(converted) = super::to_object(tu, env, value, referent, Allow { explicit: false, ..allow })? else {
        return Ok(None);
    };
    // An rvalue reference does not take a copy of the lvalue that a conversion function gives.
    if let (Route::User(function), true) = (converted.route, binding.is_rvalue_reference)
        && let TypeKind::LvalueReference(result) = tu.kind(tu.signature_of(function).result)
        && self::is_related(tu, result, referent, pos)?
    {
        return Ok(None);
    }
    Ok(Some(bound(converted)))
}

/// An explicit conversion function counts only if it gives a reference [over.match.ref], or a class for its own constructor.
fn is_explicit_value(tu: &Tu, sequence: Sequence) -> bool {
    matches!(sequence.route, Route::User(function) if tu.functions[function].flags.contains(FunctionFlags::EXPLICIT) && tu.is_scalar(tu.signature_of(function).result))
}

/// The glvalue that `to` is bound to. Any user-defined conversion has been applied.
pub(crate) fn bind<'a>(tu: &mut Tu<'a>, env: Env, value: &'a Expr<'a>, to: Type) -> Sem<&'a Expr<'a>> {
    let binding = binding(tu, to);
    let referent = binding.referent;
    let category =
        if binding.is_rvalue_reference && !tu.is_function(referent) { Category::Xvalue } else { Category::Lvalue };
    let is_direct = tu.is_scalar(referent) && value.ty.unqualified() == referent.unqualified();
    let value = if is_direct { crate::expr::capture::addressed(tu, env, value)? } else { value };
    let is_bit_field = arithmetic::bit_width(tu, value).is_some();
    if is_bit_field && !takes_rvalues(binding) {
        return fail!(tu, value.pos, "{} cannot be bound to a bit-field", to);
    }
    let object = if let Some(base) = tu.class_of(referent) {
        hierarchy::to_base(tu, Some(env), tu.glvalue(value), base)?
    } else if !is_bit_field && compatible(tu, value.ty, referent, value.pos)?.is_some() {
        tu.glvalue(value)
    } else {
        let converted = standard::apply(tu, Some(env), value, referent)?;
        tu.glvalue(converted)
    };
    Ok(tu.viewed_as(object, referent, category))
}

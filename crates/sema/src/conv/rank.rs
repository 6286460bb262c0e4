//! Ranking conversion sequences [over.ics.rank]. `Greater` is better.

use super::standard::pointee_adjusts;
use super::{ListTarget, Rank, Route, Sequence};
use crate::class::hierarchy;
use crate::prelude::*;
use std::cmp::Ordering;

/// `None` if each is better for some argument.
pub(crate) fn compare_all(tu: &mut Tu, first: &[Sequence], second: &[Sequence]) -> Option<Ordering> {
    first.iter().zip(second).try_fold(Ordering::Equal, |so_far, (a, b)| match compare(tu, a, b) {
        Ordering::Equal => Some(so_far),
        order => (so_far != order.reverse()).then_some(order),
    })
}

pub(crate) fn compare(tu: &mut Tu, a: &Sequence, b: &Sequence) -> Ordering {
    let form = |route| match route {
        Route::Any | Route::Standard => 2,
        Route::User(_) | Route::Aggregate | Route::Ambiguous => 1,
        Route::Ellipsis => 0,
    };
    let by_list = match (a.list, b.list) {
        (ListTarget::Array(own), ListTarget::Array(other)) => other.cmp(&own),
        (own, other) => (own == ListTarget::InitializerList).cmp(&(other == ListTarget::InitializerList)),
    };
    if a.route == Route::Any || b.route == Route::Any {
        return Ordering::Equal;
    }
    by_list.then(form(a.route).cmp(&form(b.route))).then_with(|| match a.route {
        // Beyond the standard, nvcc lets a list prefer an rvalue reference whatever the classes.
        _ if a.to != b.to && a.list == ListTarget::Class && b.list == ListTarget::Class => by_reference_kind(tu, a, b),
        _ if a.route != b.route => Ordering::Equal,
        Route::Standard | Route::User(_) => standard(tu, a, b),
        Route::Aggregate if a.to == b.to => standard(tu, a, b),
        _ => Ordering::Equal,
    })
}

pub(crate) fn standard(tu: &mut Tu, a: &Sequence, b: &Sequence) -> Ordering {
    b.rank
        .cmp(&a.rank)
        .then_with(|| by_derivation(tu, a, b))
        .then_with(|| by_reference_kind(tu, a, b))
        .then_with(|| by_qualifiers(tu, a, b))
}

/// The nearer base is better, and any base is better than `void`.
fn by_derivation(tu: &Tu, a: &Sequence, b: &Sequence) -> Ordering {
    if a.rank != Rank::Conversion {
        return Ordering::Equal;
    }
    let object = |ty: Type| match tu.kind(ty) {
        TypeKind::Pointer(inner) | TypeKind::MemberPointer { class: inner, .. } => inner.unqualified(),
        _ => ty,
    };
    let derives = |derived: Type, base: Type| match (tu.class_of(object(derived)), tu.class_of(object(base))) {
        (Some(derived), Some(base)) => hierarchy::has_base(tu, derived, base),
        (Some(_), None) => object(base).is_void(),
        _ => false,
    };
    let more_derived = |a: Type, b: Type| derives(a, b).cmp(&derives(b, a));
    let order = match object(a.from) == object(b.from) {
        true if tu.is_class(object(a.from)) => more_derived(a.to, b.to),
        false if object(a.to) == object(b.to) => more_derived(b.from, a.from),
        _ => Ordering::Equal,
    };
    if tu.is_member_pointer(a.to) { order.reverse() } else { order }
}

fn by_reference_kind(tu: &Tu, a: &Sequence, b: &Sequence) -> Ordering {
    match (a.reference, b.reference) {
        (Some(a), Some(b)) if tu.is_function(a.referent) => b.is_rvalue_reference.cmp(&a.is_rvalue_reference),
        (Some(a), Some(b)) if !a.is_plain_object && !b.is_plain_object => {
            a.is_rvalue_reference.cmp(&b.is_rvalue_reference)
        }
        _ => Ordering::Equal,
    }
}

fn by_qualifiers(tu: &mut Tu, a: &Sequence, b: &Sequence) -> Ordering {
    let targets = match (tu.kind(a.to), tu.kind(b.to), a.reference.zip(b.reference)) {
        (TypeKind::Pointer(own), TypeKind::Pointer(other), _) if own != other && tu.is_pointer(a.from) => (own, other),
        (TypeKind::MemberPointer { member: own, .. }, TypeKind::MemberPointer { member: other, .. }, _)
            if own != other =>
        {
            (own, other)
        }
        (_, _, Some((own, other))) => (own.referent, other.referent),
        _ => return Ordering::Equal,
    };
    pointee_adjusts(tu, targets.0, targets.1).cmp(&pointee_adjusts(tu, targets.1, targets.0))
}

//! Partial ordering of function templates [temp.func.order].

use super::deduce::{Deduction, Reach, visit_params};
use super::{constraints, function};
use crate::prelude::*;
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Context {
    /// `count` includes the object if `has_object`. A reversed operator's parameters are swapped.
    Call {
        count: u32,
        has_object: bool,
        reversed: [bool; 2],
    },
    Conversion,
    /// The whole function type, as when taking an address.
    Type,
}

/// `Greater` if the first is more specialised, or as specialised and more constrained.
pub(crate) fn compare(tu: &mut Tu, first: FunctionId, second: FunctionId, context: Context) -> Sem<Ordering> {
    let (Some(a), Some(b)) = (tu.functions[first].instance, tu.functions[second].instance) else {
        return constraints::compare_functions(tu, first, second);
    };
    let key = (a.template, b.template, context);
    let order = match tu.instances.orderings.get(&key) {
        Some(&known) => known,
        None => {
            let (own, other) =
                (compared_types(tu, first, second, context, 0)?, compared_types(tu, second, first, context, 1)?);
            let parameters = (super::parameters(tu, a.template)?, super::parameters(tu, b.template)?);
            let from = |tu: &mut Tu, start: usize| {
                by_patterns(
                    tu,
                    (&own[start..], Deduction::new(parameters.0)),
                    (&other[start..], Deduction::new(parameters.1)),
                )
            };
            // g++ orders a member and a non-member without their first operand, so that settles what the standard leaves ambiguous.
            let is_mixed = matches!(context, Context::Call { has_object: true, reversed: [false, false], .. })
                && tu.class_of_method(first).is_some() != tu.class_of_method(second).is_some()
                && !own.is_empty()
                && !other.is_empty();
            let order = from(tu, 0).then_with(|| if is_mixed { from(tu, 1) } else { Ordering::Equal });
            tu.instances.orderings.insert(key, order);
            order
        }
    };
    if order == Ordering::Equal { constraints::compare_functions(tu, first, second) } else { Ok(order) }
}

fn compared_types(tu: &mut Tu, own: FunctionId, other: FunctionId, context: Context, side: usize) -> Sem<Vec<Type>> {
    let (kind, pos) = (tu.functions[own].kind, tu.functions[own].pos);
    let Some(instance) = tu.functions[own].instance else { return Ok(Vec::new()) };
    let Context::Call { count, has_object, reversed } = context else {
        let pattern = function::pattern(tu, instance.template)?;
        return Ok(vec![
            tu.signature(pattern)
                .filter(|_| context == Context::Conversion)
                .map_or(pattern, |signature| signature.result),
        ]);
    };
    let mut types = function::parameter_patterns(tu, instance.template, Args::EMPTY, pos)?.to_vec();
    let is_member = |function: FunctionId| {
        tu.functions[function].kind != FunctionKind::ExplicitObject && tu.class_of_method(function).is_some()
    };
    let mut count = count as usize;
    match tu.class_of_method(own) {
        _ if has_object && is_member(own) && is_member(other) && reversed[0] == reversed[1] => count -= 1,
        Some(class) if has_object && kind != FunctionKind::ExplicitObject => {
            let object = tu.classes[class].ty.with(tu.signature_of(own).qualifiers);
            let is_rvalue = tu.signature_of(own).ref_qualifier == RefQualifier::Rvalue;
            types.insert(0, if is_rvalue { tu.rvalue_reference_to(object) } else { tu.lvalue_reference_to(object) });
        }
        _ => {}
    }
    // Parameters without an argument are ignored, but for a pack.
    let has_pack = types.get(count).is_some_and(|&ty| matches!(tu.kind(ty), TypeKind::Expansion(_)));
    types.truncate(count + usize::from(has_pack));
    if reversed[side] {
        types.reverse();
    }
    Ok(types)
}

/// Each side is a list of parameter types and an empty deduction of its template's parameters.
pub(crate) fn by_patterns(tu: &mut Tu, first: (&[Type], Deduction), second: (&[Type], Deduction)) -> Ordering {
    let (own, other) = (first.0, second.0);
    match (deduces(tu, second, own), deduces(tu, first, other)) {
        (true, false) => Ordering::Greater,
        (false, true) => Ordering::Less,
        (false, false) => Ordering::Equal,
        (true, true) => by_references(tu, own, other).then_with(|| by_packs(tu, own, other)),
    }
}

fn without_expansion(tu: &Tu, ty: Type) -> (Type, bool) {
    if let TypeKind::Expansion(pattern) = tu.kind(ty) { (pattern, true) } else { (ty, false) }
}

fn stripped(tu: &Tu, ty: Type) -> Type {
    tu.non_reference(without_expansion(tu, ty).0).unqualified()
}

/// Whether the patterns can be deduced from `actuals`, which are then at least as specialised.
fn deduces(tu: &mut Tu, (patterns, mut deduction): (&[Type], Deduction), actuals: &[Type]) -> bool {
    let matches = |tu: &mut Tu, deduction: &mut Deduction, pattern: Type, actual: Type| {
        let (pattern, actual) = (stripped(tu, pattern), stripped(tu, actual));
        !tu.is_dependent(pattern) && !tu.is_dependent(actual) || deduction.ty(tu, pattern, actual)
    };
    let mut compared = 0;
    for (index, &pattern) in patterns.iter().enumerate() {
        if without_expansion(tu, pattern).1 {
            let mut packs = deduction.begin_packs(tu, Arg::Type(stripped(tu, pattern)));
            for &actual in actuals.iter().skip(index) {
                if !matches(tu, &mut deduction, pattern, actual) {
                    return false;
                }
                let is_expansion = without_expansion(tu, actual).1;
                packs.next(tu, &mut deduction, is_expansion);
            }
            if !packs.finish(tu, &mut deduction) {
                return false;
            }
            break;
        }
        let Some(&actual) = actuals.get(index) else { break };
        if without_expansion(tu, actual).1 || !matches(tu, &mut deduction, pattern, actual) {
            return false;
        }
        compared += 1;
    }
    let mut has_all = true;
    for (&pattern, &actual) in patterns[..compared].iter().zip(actuals) {
        // Two non-deduced contexts say nothing about each other.
        if super::deduce::has_deducible(tu, actual) {
            visit_params(tu, Arg::Type(pattern), Reach::All, &mut |param| has_all &= deduction.has_value(param));
        }
    }
    has_all
}

/// Of two references to equivalent types, an lvalue reference is more specialised, and then the more qualified.
fn by_references(tu: &Tu, first: &[Type], second: &[Type]) -> Ordering {
    let mut order = Ordering::Equal;
    for (&a, &b) in first.iter().zip(second) {
        let (a, b) = (without_expansion(tu, a).0, without_expansion(tu, b).0);
        let (Some(own), Some(other)) = (tu.referent(a), tu.referent(b)) else { continue };
        let is_lvalue = |ty| matches!(tu.kind(ty), TypeKind::LvalueReference(_));
        let (own, other) = (own.qualifiers(), other.qualifiers());
        match is_lvalue(a).cmp(&is_lvalue(b)).then(own.contains(other).cmp(&other.contains(own))) {
            Ordering::Equal => {}
            this if this == order.reverse() => return Ordering::Equal,
            this => order = this,
        }
    }
    order
}

fn by_packs(tu: &Tu, first: &[Type], second: &[Type]) -> Ordering {
    let packs = |types: &[Type]| types.iter().map(|&ty| count_expansions(tu, Arg::Type(ty))).sum::<usize>();
    packs(second).cmp(&packs(first))
}

/// An empty trailing pack matches in both directions, and then the pattern without it is the more specialised.
pub(crate) fn count_expansions(tu: &Tu, arg: Arg) -> usize {
    match arg {
        Arg::Expansion(_) => 1,
        Arg::Pack(args) => tu.args(args).iter().map(|&arg| count_expansions(tu, arg)).sum(),
        Arg::Type(ty) => match tu.kind(tu.non_reference(ty)) {
            TypeKind::Expansion(_) => 1,
            TypeKind::Specialization(_, args) => count_expansions(tu, Arg::Pack(args)),
            TypeKind::Pointer(pointee) => count_expansions(tu, Arg::Type(pointee)),
            _ => 0,
        },
        _ => 0,
    }
}

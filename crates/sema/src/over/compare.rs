//! Which of two viable candidates is better [over.match.best]. `Greater` is better.

use super::Candidate;
use crate::class::hierarchy;
use crate::conv::rank;
use crate::prelude::*;
use crate::template::{constraints, order};
use std::cmp::Ordering;

pub(super) fn candidates(tu: &mut Tu, a: &Candidate, b: &Candidate, has_object: bool) -> Sem<Ordering> {
    let as_written = b.is_rewritten.cmp(&a.is_rewritten).then(b.is_reversed.cmp(&a.is_reversed));
    match rank::compare_all(tu, &a.conversions, &b.conversions) {
        // Code from before C++20 would be ambiguous against its own reversed form. Compilers let it be.
        None => return Ok(as_written),
        Some(Ordering::Equal) => {}
        Some(order) => return Ok(order),
    }
    if let Some(order) = a.second.zip(b.second).map(|(a, b)| rank::standard(tu, &a, &b)).filter(|order| order.is_ne()) {
        return Ok(order);
    }
    let is_template =
        |candidate: &Candidate| candidate.function.is_some_and(|function| tu.functions[function].instance.is_some());
    let by_kind = is_template(b).cmp(&is_template(a));
    let (Some(first), Some(second)) = (a.function, b.function) else {
        return Ok(by_kind.then(a.function.is_some().cmp(&b.function.is_some())));
    };
    let by_derivation = by_derivation(tu, first, second, a.conversions.len());
    if by_derivation.is_ne()
        && by_kind.is_eq()
        && (a.home == b.home || tu.functions[first].kind == FunctionKind::Constructor)
        && !is_template(a)
    {
        return Ok(by_derivation);
    }
    let by_declaration = match (by_kind, is_template(a)) {
        (Ordering::Equal, true) => {
            let context = match tu.functions[first].name {
                sym::CONVERSION if tu.functions[second].name == sym::CONVERSION => order::Context::Conversion,
                _ => order::Context::Call {
                    count: a.conversions.len() as u32,
                    has_object,
                    reversed: [a.is_reversed, b.is_reversed],
                },
            };
            order::compare(tu, first, second, context)?
        }
        (Ordering::Equal, false) => constraints::compare_functions(tu, first, second)?,
        (order, _) => order,
    };
    Ok(by_declaration.then(by_derivation).then(as_written).then_with(|| of_twins(tu, first, second)))
}

/// A derived class's function hides the one with the same parameters that a using-declaration brings from its base.
fn by_derivation(tu: &Tu, first: FunctionId, second: FunctionId, arguments: usize) -> Ordering {
    let compared = if tu.functions[first].kind == FunctionKind::Constructor { arguments } else { usize::MAX };
    let parameters = |function| tu.signature_of(function).parameters.iter().take(compared);
    let same_parameters =
        parameters(first).eq(parameters(second)) && tu.functions[first].name == tu.functions[second].name;
    match tu.class_of_method(first).zip(tu.class_of_method(second)).filter(|_| same_parameters) {
        Some((a, b)) => hierarchy::has_base(tu, a, b).cmp(&hierarchy::has_base(tu, b, a)),
        None => Ordering::Equal,
    }
}

/// For functions that nothing in C++ tells apart. The device's version beats the host's. Declarations of one function
/// in two scopes (`extern "C"`, or a friend's definition) are no ambiguity.
pub(super) fn of_twins(tu: &Tu, first: FunctionId, second: FunctionId) -> Ordering {
    let (a, b) = (&tu.functions[first], &tu.functions[second]);
    if first == second {
        return Ordering::Greater;
    }
    if tu.signature_of(first).parameters != tu.signature_of(second).parameters {
        return Ordering::Equal;
    }
    let (own, other) = (a.flags.contains(FunctionFlags::DEVICE), b.flags.contains(FunctionFlags::DEVICE));
    let is_defined = |function: FunctionId| tu.function_info[function].sites.iter().any(|site| site.body().is_some());
    let is_friend = |function: FunctionId| {
        tu.function_info[function].sites.iter().any(|site| site.specifiers().contains(ast::Specifiers::FRIEND))
    };
    // The C library and the toolkit declare some of the standard library's functions too, as older standards had them.
    let is_library = |function: &cxx::Function| {
        function.parent == Parent::Namespace(NamespaceId::GLOBAL)
            && function.instance.is_none()
            && tu.is_system(function.pos)
    };
    let rank = |function: FunctionId, is_device| {
        (tu.origin(tu.functions[function].pos) == base::Origin::StandardLibrary, is_device, function)
    };
    // Clang prefers a function that has the `enable_if` attribute.
    let is_preferred = |function: FunctionId| {
        let attributes = tu.function_info[function].sites.iter().flat_map(|site| site.attributes());
        crate::attribute::find(tu, attributes, "enable_if").is_some()
    };
    if is_preferred(first) != is_preferred(second) && tu.is_system(a.pos) && tu.is_system(b.pos) {
        is_preferred(first).cmp(&is_preferred(second))
    } else if is_library(a) && is_library(b) && (a.flags | b.flags).contains(FunctionFlags::TOOLKIT_BUILTIN) {
        rank(first, own).cmp(&rank(second, other))
    } else if (a.flags & b.flags).contains(FunctionFlags::EXTERN_C) {
        own.cmp(&other).then(second.cmp(&first))
    } else if a.parent == b.parent && (is_friend(first) || is_friend(second)) && a.declared_ty == b.declared_ty {
        let are_one = a.instance.is_none() && b.instance.is_none() && !is_defined(first);
        is_defined(first).cmp(&is_defined(second)).then(if are_one { second.cmp(&first) } else { Ordering::Equal })
    } else if a.parent == b.parent && own == other && own {
        // `__device__` alone beats `__host__ __device__`.
        b.flags.contains(FunctionFlags::HOST).cmp(&a.flags.contains(FunctionFlags::HOST))
    } else {
        own.cmp(&other)
    }
}

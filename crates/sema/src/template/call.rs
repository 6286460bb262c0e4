//! Deducing template arguments from a function call [temp.deduct.call].

use super::deduce::{Deduction, has_deducible};
use crate::class::{self, hierarchy};
use crate::prelude::*;
use crate::{init, over, types};

/// The index of the first argument that does not match its parameter, if any.
pub(crate) fn deduce_arguments<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    deduction: &mut Deduction,
    patterns: &[Type],
    arguments: &[Operand<'a>],
) -> Sem<Option<usize>> {
    let mut next = 0;
    for (index, &parameter) in patterns.iter().enumerate() {
        match tu.kind(parameter) {
            // A pack before the end is not deduced.
            TypeKind::Expansion(_) if index + 1 < patterns.len() => {}
            TypeKind::Expansion(pattern) => {
                let mut packs = deduction.begin_packs(tu, Arg::Type(pattern));
                for (index, &argument) in arguments.iter().enumerate().skip(next) {
                    if !deduce_argument(tu, env, deduction, pattern, argument)? {
                        return Ok(Some(index));
                    }
                    packs.next(tu, deduction, false);
                }
                return Ok((!packs.finish(tu, deduction)).then_some(next));
            }
            _ => {
                let Some(&argument) = arguments.get(next) else { break };
                if !deduce_argument(tu, env, deduction, parameter, argument)? {
                    return Ok(Some(next));
                }
                next += 1;
            }
        }
    }
    Ok(None)
}

pub(crate) fn deduce_argument<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    deduction: &mut Deduction,
    pattern: Type,
    argument: Operand<'a>,
) -> Sem<bool> {
    if !has_deducible(tu, pattern) {
        return Ok(true);
    }
    match argument {
        Operand::Expr(value) => {
            from_type(tu, deduction, pattern, value.ty, value.category == Category::Lvalue, value.pos)
        }
        Operand::Braced(elements, _) => from_list(tu, env, deduction, pattern, elements),
        Operand::Overloads(set) => from_overloads(tu, env, deduction, pattern, set),
    }
}

fn from_list<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    deduction: &mut Deduction,
    pattern: Type,
    elements: &[Element<'a>],
) -> Sem<bool> {
    let pattern = tu.non_reference(pattern);
    let Some(element) = init::list::element_of(tu, pattern).or(tu.element(pattern)).filter(|_| !elements.is_empty())
    else {
        return Ok(true);
    };
    for each in elements {
        if !deduce_argument(tu, env, deduction, element.unqualified(), each.value)? {
            return Ok(false);
        }
    }
    Ok(match tu.kind(pattern) {
        TypeKind::DependentArray(_, bound) => deduction.bound(tu, bound, elements.len() as u64),
        _ => true,
    })
}

/// If exactly one of the functions matches it is used, and otherwise nothing is deduced.
fn from_overloads<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    deduction: &mut Deduction,
    pattern: Type,
    set: &'a OverloadSet<'a>,
) -> Sem<bool> {
    let Some(functions) = over::address::members(tu, env, set)? else { return Ok(true) };
    let mut matches: SmallVec<[Deduction; 2]> = SmallVec::new();
    for &function in &functions {
        let Some(value) = over::address::of_function(tu, set, function).probe()? else { continue };
        let mut attempt = deduction.clone();
        if from_type(tu, &mut attempt, pattern, value.ty, value.is_glvalue(), set.pos)?
            && matches.iter().all(|other| other.slots != attempt.slots)
        {
            matches.push(attempt);
        }
    }
    if matches.len() == 1 {
        *deduction = matches.swap_remove(0);
        return Ok(true);
    }
    Ok(functions.len() != 1 || set.overloads.len() > 1)
}

fn from_type(
    tu: &mut Tu,
    deduction: &mut Deduction,
    pattern: Type,
    actual: Type,
    is_lvalue: bool,
    pos: Pos,
) -> Sem<bool> {
    let (pattern, actual) = match tu.kind(pattern) {
        TypeKind::RvalueReference(inner) if is_lvalue && deduction.is_forwarded(tu, inner) => {
            (inner, tu.lvalue_reference_to(actual))
        }
        // The parameter may be more qualified than the argument. Whether it binds is for overload resolution to say.
        TypeKind::LvalueReference(inner) | TypeKind::RvalueReference(inner) => (inner, actual),
        _ => (pattern.unqualified(), tu.decayed(actual)),
    };
    loosely(tu, deduction, pattern, actual, true, pos)
}

/// Allows for added qualifiers, a dropped `noexcept` and, if `may_derive`, a derived class.
fn loosely(
    tu: &mut Tu,
    deduction: &mut Deduction,
    pattern: Type,
    actual: Type,
    may_derive: bool,
    pos: Pos,
) -> Sem<bool> {
    let (pattern, actual) = (pattern.unqualified(), actual.without(pattern.qualifiers()));
    match (tu.kind(pattern), tu.kind(actual)) {
        (TypeKind::Pointer(pattern), TypeKind::Pointer(actual)) => {
            loosely(tu, deduction, pattern, actual, may_derive && !tu.is_pointer(pattern), pos)
        }
        (TypeKind::MemberPointer { class, member }, TypeKind::MemberPointer { class: owner, member: actual }) => {
            Ok(deduction.ty(tu, class, owner)
                && (!tu.is_dependent(member) || loosely(tu, deduction, member, actual, false, pos)?))
        }
        (TypeKind::Function(wanted), TypeKind::Function(_)) if !wanted.noexcept && wanted.noexcept_if.is_none() => {
            let actual = types::function::with_noexcept(tu, actual, false);
            Ok(deduction.ty(tu, pattern, actual))
        }
        (TypeKind::Specialization(..), TypeKind::Class(class)) if may_derive => {
            from_class(tu, deduction, pattern, class, pos)
        }
        (TypeKind::Param(_) | TypeKind::Array(..) | TypeKind::DependentArray(..), _) => {
            Ok(deduction.ty(tu, pattern, actual))
        }
        _ => Ok(deduction.ty(tu, pattern, actual.unqualified())),
    }
}

fn from_class(tu: &mut Tu, deduction: &mut Deduction, pattern: Type, class: ClassId, pos: Pos) -> Sem<bool> {
    let mut matches: SmallVec<[(ClassId, Deduction); 1]> = SmallVec::new();
    let mut pending: SmallVec<[ClassId; 8]> = smallvec::smallvec![class];
    while let Some(next) = pending.pop() {
        let may_match = match (tu.kind(pattern), tu.classes[next].instance) {
            (TypeKind::Specialization(Arg::Template(wanted), _), Some(own)) => wanted == own.template,
            (_, instance) => instance.is_some(),
        };
        if let Some(mut attempt) = may_match.then(|| deduction.clone())
            && attempt.ty(tu, pattern, tu.classes[next].ty)
        {
            matches.push((next, attempt));
        } else if class::has_bases(tu, next, pos)? {
            pending.extend(tu.classes[next].bases.iter().map(|base| base.class));
        }
    }
    let classes: SmallVec<[ClassId; 2]> = matches.iter().map(|&(class, _)| class).collect();
    matches.retain(|&mut (base, _)| !classes.iter().any(|&derived| hierarchy::has_base(tu, derived, base)));
    match matches.pop() {
        Some((class, found)) if matches.iter().all(|&(other, _)| other == class) => *deduction = found,
        _ => return Ok(false),
    }
    Ok(true)
}

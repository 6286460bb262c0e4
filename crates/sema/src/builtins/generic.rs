//! The builtins whose types follow from their operands.

use super::Call;
use crate::layout;
use crate::prelude::*;
use cxx::atomic::{self, Outcome};

type Check = for<'a> fn(&mut Tu<'a>, &Call<'_, 'a>) -> Sem<&'a Expr<'a>>;

/// The check, and the least number of operands.
pub(super) fn find(name: &str) -> Option<(Check, usize)> {
    if let Some(builtin) = atomic::builtin(name) {
        return Some((atomic_call, builtin.operands.len() + usize::from(builtin.has_order)));
    }
    if matches!(name, "__atomic_always_lock_free" | "__atomic_is_lock_free") {
        return Some((is_lock_free, 1));
    }
    let name = name.strip_prefix("__builtin_")?;
    Some(match name {
        "addressof" => (address_of, 1),
        "launder" | "unpredictable" => (|tu, call| call.value(tu, 0), 1),
        "expect" | "expect_with_probability" => (|tu, call| call.converted(tu, 0, Type::LONG), 2),
        "constant_p" => (|tu, call| call.with_parameters(tu, &[], Type::INT), 1),
        "object_size" | "dynamic_object_size" => (object_size, 2),
        "isnan" | "isinf" | "isinf_sign" | "isfinite" | "isnormal" | "signbit" => (classify, 1),
        "fpclassify" => (classify, 6),
        "isgreater" | "isgreaterequal" | "isless" | "islessequal" | "islessgreater" | "isunordered" => (compare, 2),
        "clzg" | "ctzg" | "popcountg" => (|tu, call| call.with_parameters(tu, &[], Type::INT), 1),
        "complex" => (complex, 2),
        "is_pointer_interconvertible_with_class" => (super::members::is_first, 1),
        "is_corresponding_member" => (super::members::correspond, 2),
        "shuffle" => (super::vector::shuffle, 2),
        "va_start" | "va_end" => (|tu, call| argument_lists(tu, call, 1), 1),
        "va_copy" => (|tu, call| argument_lists(tu, call, 2), 2),
        "LINE" | "COLUMN" | "FILE" | "FUNCTION" => (super::location::part, 0),
        "source_location" => (super::location::whole, 0),
        _ if checked_type(name).is_some() => (checked, 3),
        _ => return None,
    })
}

fn address_of<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let operand = call.operand(tu, 0)?;
    if operand.is_glvalue() { Ok(tu.address_of(operand)) } else { call.mismatch(tu, operand, "an lvalue") }
}

/// No size is ever known.
fn object_size<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let wants_least = crate::expr::integer_value(tu, call.env, call.operands[1])? & 2 != 0;
    Ok(tu.int(if wants_least { 0 } else { u64::MAX.into() }, tu.size_type(), call.pos))
}

fn floating_type<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, index: usize) -> Sem<Type> {
    let operand = call.value(tu, index)?;
    match tu.kind(operand.ty) {
        TypeKind::Float(_) => Ok(operand.ty),
        TypeKind::Int(_) | TypeKind::Bool => Ok(Type::DOUBLE),
        _ => call.mismatch(tu, operand, "a floating-point number"),
    }
}

fn classify<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let last = call.operands.len() - 1;
    let mut parameters = vec![Type::INT; last];
    parameters.push(floating_type(tu, call, last)?);
    call.with_parameters(tu, &parameters, Type::INT)
}

fn compare<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let (left, right) = (floating_type(tu, call, 0)?, floating_type(tu, call, 1)?);
    let common = if tu.size_of(left) < tu.size_of(right) { right } else { left };
    call.with_parameters(tu, &[common, common], Type::INT)
}

fn complex<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let part = floating_type(tu, call, 0)?;
    let (parts, ty) =
        ([call.converted(tu, 0, part)?, call.converted(tu, 1, part)?], tu.intern_type(TypeKind::Complex(part)));
    Ok(tu.prvalue(ExprKind::Aggregate(tu.list(&parts)), ty, call.pos))
}

/// Passes the addresses of so many `va_list`s.
fn argument_lists<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, count: usize) -> Sem<&'a Expr<'a>> {
    let address = |index| {
        let list = call.operand(tu, index)?;
        let is_decayed = tu.is_array(list.ty) || tu.pointee(list.ty).is_some_and(|it| tu.is_class(it));
        Ok(if is_decayed { tu.rvalue(list) } else { tu.address_of(tu.glvalue(list)) })
    };
    let arguments = (0..count).map(address).collect::<Sem<Vec<_>>>()?;
    Ok(call.finish(tu, &arguments, Type::VOID))
}

/// For `__builtin_umull_overflow` and its kin: the operands' type, unless they keep their own.
fn checked_type(name: &str) -> Option<Option<Type>> {
    let stem = name.strip_suffix("_p").unwrap_or(name).strip_suffix("_overflow")?;
    Some(match ["add", "sub", "mul"].into_iter().find_map(|operation| stem.rsplit_once(operation))? {
        ("", "") => None,
        ("s", "") => Some(Type::INT),
        ("s", "l") => Some(Type::LONG),
        ("s", "ll") => Some(Type::LONG_LONG),
        ("u", "") => Some(Type::UNSIGNED_INT),
        ("u", "l") => Some(Type::UNSIGNED_LONG),
        ("u", "ll") => Some(Type::UNSIGNED_LONG_LONG),
        _ => return None,
    })
}

fn checked<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let name = tu.text(call.name).trim_start_matches("__builtin_");
    if let Some(ty) = checked_type(name).flatten() {
        let pointer = tu.pointer_to(ty);
        return call.with_parameters(tu, &[ty, ty, pointer], Type::BOOL);
    }
    for index in 0..3 {
        let operand = call.value(tu, index)?;
        let is_result = index == 2 && !name.ends_with("_p");
        let ty = if is_result { tu.pointee(operand.ty) } else { Some(operand.ty) };
        if ty.and_then(|ty| tu.int_format(ty)).is_none() {
            return call.mismatch(tu, operand, if is_result { "a pointer to an integer" } else { "an integer" });
        }
        if index == 2 && crate::conv::arithmetic::bit_width(tu, operand).is_some() {
            return call.mismatch(tu, operand, "an integer that is no bit-field");
        }
    }
    call.with_parameters(tu, &[], Type::BOOL)
}

fn is_lock_free<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let size = crate::expr::integer_value(tu, call.env, call.operands[0])?;
    Ok(tu.boolean(matches!(size, 1 | 2 | 4 | 8), call.pos))
}

fn atomic_call<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let builtin = atomic::builtin(tu.text(call.name)).expect("the name chose this check");
    let mut parameters = vec![Type::INT; call.operands.len()];
    let mut object = Type::VOID;
    for (index, letter) in builtin.operands.chars().enumerate() {
        parameters[index] = match letter {
            'b' => Type::BOOL,
            // Arithmetic on a pointer counts bytes.
            'v' if tu.is_pointer(object) && matches!(builtin.form, atomic::Form::Update(_)) => tu.ptrdiff_type(),
            'v' => object,
            _ => {
                let pointer = call.value(tu, index)?;
                let Some(pointee) = tu.pointee(pointer.ty) else { return call.mismatch(tu, pointer, "a pointer") };
                layout::of_type(tu, pointee, call.pos)?;
                object = if letter == 'a' { pointee.unqualified() } else { object };
                pointer.ty
            }
        };
    }
    let result = match builtin.outcome {
        Outcome::Nothing | Outcome::Stored => Type::VOID,
        Outcome::Flag => Type::BOOL,
        Outcome::Old | Outcome::New => object,
    };
    let takes_values = builtin.operands.contains('v') || result == object && !result.is_void();
    if takes_values && !tu.is_scalar(object) {
        return fail!(tu, call.pos, "{} needs a pointer to a scalar, not to {}", call.name, object);
    }
    call.with_parameters(tu, &parameters, result)
}

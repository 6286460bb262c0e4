//! The builtins whose types follow from their operands.

use super::{Call, location, members, vector};
use crate::layout;
use crate::prelude::*;
use cxx::builtins::{Builtin, Checked, Form, GenericAtomic, Integer, Language, Math, Outcome, System, Texture};

pub(super) fn check<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    match call.builtin {
        Builtin::Language(Language::AddressOf) => address_of(tu, call),
        Builtin::Language(Language::Identity) => call.value(tu, 0),
        Builtin::Language(Language::Expect) => call.converted(tu, 0, Type::LONG),
        Builtin::Language(Language::ObjectSize) => object_size(tu, call),
        Builtin::Language(Language::IsLockFree) => is_lock_free(tu, call),
        Builtin::Language(Language::Complex) => complex(tu, call),
        Builtin::Language(Language::IsFirstMember) => members::is_first(tu, call),
        Builtin::Language(Language::AreCorrespondingMembers) => members::correspond(tu, call),
        Builtin::Language(Language::Shuffle) => vector::shuffle(tu, call),
        Builtin::Language(Language::Location(part)) => Ok(location::part(tu, call, part)),
        Builtin::Language(Language::SourceLocation) => location::whole(tu, call),
        Builtin::Language(Language::TextureHandler) => texture(tu, call),
        Builtin::Math(Math::Compare(_)) => compare(tu, call),
        Builtin::Math(_) => classify(tu, call),
        Builtin::Integer(Integer::Checked(operation)) => checked(tu, call, operation),
        Builtin::GenericAtomic(atomic) => atomic_call(tu, call, atomic),
        Builtin::System(System::StartArguments | System::CopyArguments | System::EndArguments) => {
            argument_lists(tu, call)
        }
        // The rest take their operands as they are.
        _ => call.with_parameters(tu, &[], Type::INT),
    }
}

/// The call takes the name and the meaning that its first operand spells.
fn texture<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let first = call.operand(tu, 0)?;
    let ExprKind::String(string) = first.kind else { return call.mismatch(tu, first, "a string literal") };
    let name: String = tu.strings[string].units.iter().filter_map(|&unit| char::from_u32(unit)).collect();
    let builtin = Texture::named(&name).map_or(Builtin::Missing, Builtin::Texture);
    Call { builtin, name: tu.intern(&name), operands: &call.operands[1..], ..*call }.with_parameters(
        tu,
        &[],
        Type::VOID,
    )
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

/// Passes the addresses of the `va_list`s.
fn argument_lists<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>) -> Sem<&'a Expr<'a>> {
    let address = |index| {
        let list = call.operand(tu, index)?;
        let is_decayed = tu.is_array(list.ty) || tu.pointee(list.ty).is_some_and(|it| tu.is_class(it));
        Ok(if is_decayed { tu.rvalue(list) } else { tu.address_of(tu.glvalue(list)) })
    };
    let arguments = (0..call.builtin.least_arguments()).map(address).collect::<Sem<Vec<_>>>()?;
    Ok(call.finish(tu, &arguments, Type::VOID))
}

fn checked<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, operation: Checked) -> Sem<&'a Expr<'a>> {
    if let Some(ty) = operation.kind.map(Type::of_int) {
        let pointer = tu.pointer_to(ty);
        return call.with_parameters(tu, &[ty, ty, pointer], Type::BOOL);
    }
    for index in 0..3 {
        let operand = call.value(tu, index)?;
        let is_result = index == 2 && operation.stores;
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

fn atomic_call<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, builtin: GenericAtomic) -> Sem<&'a Expr<'a>> {
    let mut parameters = vec![Type::INT; call.operands.len()];
    let mut object = Type::VOID;
    for (index, letter) in builtin.operands.chars().enumerate() {
        parameters[index] = match letter {
            'b' => Type::BOOL,
            // Arithmetic on a pointer counts bytes.
            'v' if tu.is_pointer(object) && matches!(builtin.form, Form::Update(_)) => tu.ptrdiff_type(),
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

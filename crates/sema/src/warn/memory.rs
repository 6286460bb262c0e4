//! Addresses outside their object, and memory that is filled or freed in the wrong way.

use super::checker::{Checker, complete_object, container};
use super::flow::Usage;
use crate::prelude::*;
use cxx::Storage;
use cxx::builtins::{Builtin, Memory, Text};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, usage: &Usage) {
    match e.kind {
        ExprKind::PointerOffset { pointer, index, subtract, .. } if c.syntax(e).is_some() => {
            offset(c, e, pointer, index, subtract)
        }
        ExprKind::AddressOf(element)
            if let Some((index, length)) = constant_index(c, element)
                && !(0..=length.into()).contains(&index) =>
        {
            out_of_bounds(c, element, index, length)
        }
        ExprKind::AddressOf(member) if c.syntax(e).is_some() => packed_member(c, e, member),
        ExprKind::PointerDifference(left, right) if is_null(left) || is_null(right) => {
            flag!(c, NullArithmetic, e, "a null pointer is in no array, so this difference is undefined")
        }
        ExprKind::Delete(delete) => deletion(c, e, delete, usage),
        _ => {}
    }
}

pub(super) fn is_null(pointer: &Expr) -> bool {
    match pointer.kind {
        ExprKind::Convert(_, &Expr { kind: ExprKind::Constant(Const::Int(0)), .. }) => true,
        ExprKind::Convert(_, inner) => is_null(inner),
        kind => matches!(kind, ExprKind::Constant(Const::Null)),
    }
}

/// A cast may make a pointer of it that asks for no alignment.
fn packed_member<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, member: &'a Expr<'a>) {
    let ExprKind::Field(_, field) = member.kind else { return };
    let cxx::Field { name: Some(name), class, index, ty, .. } = c.tu.fields[field] else { return };
    let Some(layout) = c.tu.classes[class].layout.as_ref().filter(|_| c.tu.is_scalar(ty)) else { return };
    let is_misaligned = !(layout.field_bits[index as usize] / 8).is_multiple_of(c.tu.align_of(ty));
    let is_converted = |it: &super::Written| it.typed.kind.operands().iter().any(|&operand| std::ptr::eq(operand, e));
    if is_misaligned && !c.record.expressions.iter().any(is_converted) && !is_converted_argument(c, e) {
        flag!(c, PackedAddress, e, "{} is packed, so a load or a store through this pointer is misaligned", name);
    }
}

fn is_converted_argument<'a>(c: &Checker<'_, 'a>, e: &'a Expr<'a>) -> bool {
    let calls = c
        .record
        .expressions
        .iter()
        .filter_map(|it| if let ExprKind::Call(call) = it.typed.kind { Some(call) } else { None });
    calls
        .flat_map(|call| call.arguments)
        .any(|&argument| argument.ty != e.ty && std::ptr::eq(c.as_written(argument), e))
}

fn freed<'a>(c: &mut Checker<'_, 'a>, pointer: &'a Expr<'a>) {
    let written = c.as_written(pointer);
    let object = if let ExprKind::AddressOf(object) = written.kind { object } else { written };
    if let ExprKind::Variable(id) = object.kind
        && (c.tu.is_array(object.ty) || !std::ptr::eq(object, written))
        && !c.tu.is_reference(c.tu.variables[id].ty)
    {
        flag!(c, FreedVariable, pointer, "{} is a variable, and is not on the heap", id);
    }
}

/// `(T*)malloc(2)`
pub(super) fn allocation<'a>(c: &mut Checker<'_, 'a>, cast: &'a Expr<'a>, call: &'a Expr<'a>) {
    if let Some((Builtin::Memory(Memory::Malloc), &[size])) = c.builtin_call(call)
        && let Some(ty) = c.tu.pointee(cast.ty).filter(|&ty| is_laid_out(c.tu, ty) && !c.is_instance)
        && c.integer(size).is_some_and(|asked| (1..c.tu.size_of(ty).into()).contains(&asked))
    {
        flag!(c, SmallAllocation, size, "one {} takes {} bytes", ty, c.tu.size_of(ty));
    }
}

/// Unless it is a member that may stand for an array of any length.
fn length_of_array(tu: &Tu, pointer: &Expr) -> Option<u64> {
    let ExprKind::Decay(array) = pointer.kind else { return None };
    let TypeKind::Array(_, length) = tu.kind(array.ty) else { return None };
    length.filter(|&length| length > u64::from(matches!(array.kind, ExprKind::Field(..))))
}

/// With the array's length.
fn constant_index<'a>(c: &mut Checker<'_, 'a>, element: &'a Expr<'a>) -> Option<(i128, u64)> {
    let ExprKind::Deref(sum) = element.kind else { return None };
    let ExprKind::PointerOffset { pointer, index, subtract: false, .. } = sum.kind else { return None };
    let length = length_of_array(c.tu, pointer)?;
    Some((c.integer(index)?, length))
}

fn out_of_bounds<'a>(c: &mut Checker<'_, 'a>, element: &'a Expr<'a>, index: i128, length: u64) {
    flag!(c, IndexOutOfBounds, element, "the index {} is outside the array's bounds, of {} elements", index, length);
}

fn offset<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, pointer: &'a Expr<'a>, index: &'a Expr<'a>, subtract: bool) {
    if c.tu.pointee(pointer.ty).is_some_and(Type::is_void) {
        return flag!(c, VoidArithmetic, e, "arithmetic on {} counts in bytes, which C++ does not define", pointer.ty);
    }
    let is_character = |c: &Checker<'_, 'a>| {
        c.syntax(c.as_written(index)).is_some_and(|it| matches!(it.kind, ast::ExprKind::Character))
    };
    if is_null(pointer) && !c.is_zero(index) {
        return flag!(c, NullArithmetic, e, "a null pointer is in no array, so this sum is undefined");
    } else if !subtract && is_character(c) && c.tu.pointee(pointer.ty).is_some_and(|it| it.unqualified() == Type::CHAR)
    {
        return flag!(c, StringPlusInteger, e, "adding a character to a string appends nothing; it moves the pointer");
    }
    let Some(length) = length_of_array(c.tu, pointer) else { return };
    match c.integer(index).map(|index| if subtract { -index } else { index }) {
        Some(index) if !(0..=length.into()).contains(&index) => {
            flag!(c, PointerOutsideArray, e, "the offset {} leads outside the array, of {} elements", index, length)
        }
        None if !subtract && matches!(c.as_written(pointer).kind, ExprKind::String(_)) => {
            flag!(c, StringPlusInteger, e, "adding a number to a string appends nothing; it moves the pointer")
        }
        _ => {}
    }
}

/// An object that is read or written.
pub(super) fn accessed<'a>(c: &mut Checker<'_, 'a>, object: &'a Expr<'a>) {
    if let ExprKind::Deref(mut pointer) = object.kind {
        if let ExprKind::PointerOffset { index, .. } = pointer.kind
            && c.as_written(index).ty.unqualified() == Type::CHAR
            && c.constant(index).is_none()
        {
            flag!(c, CharSubscript, index, "this index is a 'char', which may be negative");
        }
        let is_written = c.syntax(pointer).is_some();
        match (constant_index(c, object), pointer.kind) {
            (Some((index, length)), _)
                if !(0..length.into()).contains(&index) && (!is_written || index == length.into()) =>
            {
                out_of_bounds(c, object, index, length)
            }
            (_, ExprKind::PointerOffset { pointer: start, index, subtract, .. }) if is_written => {
                offset(c, pointer, start, index, subtract)
            }
            _ => {}
        }
        while let ExprKind::Convert(_, inner) = pointer.kind {
            pointer = inner;
        }
        if matches!(pointer.kind, ExprKind::Constant(Const::Null | Const::Int(0))) && !object.ty.is_volatile() {
            flag!(c, NullDereference, object, "this goes through a null pointer");
        }
    }
    if let Some(whole) = container(c.tu, object) {
        accessed(c, whole);
    }
}

fn deletion<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, delete: &cxx::Delete<'a>, usage: &Usage) {
    let Some(ty) = c.tu.pointee(delete.pointer.ty) else { return };
    freed(c, delete.pointer);
    let class = c.tu.class_of(ty);
    let is_open = |class: &cxx::Class| !class.is_final && class.layout.as_ref().is_some_and(|it| it.is_dynamic);
    if ty.is_void() {
        flag!(c, DeleteOfVoid, e, "deleting a {} runs no destructor", delete.pointer.ty);
    } else if !delete.is_virtual && !delete.is_array && class.is_some_and(|id| is_open(&c.tu.classes[id])) {
        flag!(
            c,
            DeleteWithoutVirtual,
            e,
            "{} has virtual functions, but this 'delete' runs only its own destructor",
            ty
        );
    }
    if let ExprKind::Variable(id) = c.as_written(delete.pointer).kind
        && usage.locals.get(&id).is_some_and(|local| local.writes == 0 && !local.escapes)
        && let Some(&Expr { kind: ExprKind::New(new), .. }) = c.tu.variables[id].initializer
        && new.count.is_some() != delete.is_array
    {
        let (made, freed) = if delete.is_array { ("new", "delete") } else { ("new[]", "delete[]") };
        flag!(c, MismatchedDelete, e, "{} comes from '{}', so it needs '{}'", id, made, freed);
    }
}

/// A call of `free`, `memset`, `memcpy` or their kin.
pub(super) fn call<'a>(c: &mut Checker<'_, 'a>, builtin: Builtin, arguments: &[&'a Expr<'a>]) {
    if let (Builtin::Memory(Memory::Free), &[pointer]) = (builtin, arguments) {
        return freed(c, pointer);
    }
    let (Builtin::Text(text @ (Text::Fill | Text::Copy { is_wide: false, .. })), &[to, second, size]) =
        (builtin, arguments)
    else {
        return;
    };
    let measured = c.syntax(c.as_written(size)).and_then(|syntax| super::sizes::measured(c, syntax));
    let is_sizeof =
        |it| c.syntax(c.as_written(it)).is_some_and(|syntax| matches!(syntax.kind, ast::ExprKind::Sizeof(_)));
    if text == Text::Fill && (is_sizeof(second) || c.is_zero(size) && !c.is_zero(second)) {
        return flag!(c, TransposedFill, second, "'memset' takes the value first, and then the size");
    }
    for pointer in [to, second] {
        if let Some(&Expr { kind: ExprKind::Variable(id), ty, .. }) = measured
            && matches!(c.as_written(pointer).kind, ExprKind::Variable(other) if other == id)
            && c.tu.is_pointer(ty)
        {
            return flag!(
                c,
                SizeOfPointerAsLength,
                size,
                "this is the size of the pointer {}, not of what it points to",
                id
            );
        }
        let (written, asked) = (c.as_written(pointer), c.integer(size));
        let object = if let ExprKind::AddressOf(object) = written.kind { object } else { written };
        if let ExprKind::Variable(id) = object.kind
            && (c.tu.is_array(object.ty) || !std::ptr::eq(object, written))
            && is_sized_object(c.tu, id)
            && asked.is_some_and(|asked| asked > c.tu.size_of(object.ty).into())
            && !c.is_instance
        {
            return flag!(c, OverflowingCopy, size, "{} has only {} bytes", id, c.tu.size_of(object.ty));
        }
    }
}

fn is_sized_object(tu: &Tu, id: VariableId) -> bool {
    let cxx::Variable { ty, flags, .. } = tu.variables[id];
    !flags.contains(cxx::VariableFlags::UNDEFINED) && is_laid_out(tu, tu.innermost_element(ty))
}

pub(super) fn is_laid_out(tu: &Tu, ty: Type) -> bool {
    tu.class_of(ty).map_or(tu.is_scalar(ty), |class| tu.classes[class].layout.is_some())
}

/// The function's own variable that the glvalue is, or is a part of.
pub(super) fn own_variable<'a>(c: &Checker<'_, 'a>, object: &'a Expr<'a>) -> Option<VariableId> {
    let ExprKind::Variable(id) = complete_object(c.tu, object).kind else { return None };
    let cxx::Variable { storage, parent, ty, .. } = c.tu.variables[id];
    (storage == Storage::Automatic && Some(parent) == c.function.map(Parent::Function) && !c.tu.is_reference(ty))
        .then_some(id)
}

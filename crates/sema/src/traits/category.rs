//! The traits that a type's form decides. [meta.unary.cat], [meta.unary.comp]

use super::transform::is_referenceable;
use cxx::TypeKind::*;
use cxx::{Program, Type};

pub type Test = fn(&Program, Type) -> bool;

pub fn find(name: &str) -> Option<Test> {
    Some(match name {
        "__is_void" => |_, ty| ty.is_void(),
        "__is_nullptr" => |program, ty| program.kind(ty) == Nullptr,
        "__is_integral" => |program, ty| program.is_integral(ty),
        "__is_floating_point" => |program, ty| program.is_floating(ty),
        "__is_arithmetic" => |program, ty| program.is_arithmetic(ty),
        "__is_fundamental" => is_fundamental,
        "__is_compound" => |program, ty| !is_fundamental(program, ty),
        "__is_array" => |program, ty| matches!(program.kind(ty), Array(_, length) if length != Some(0)),
        "__is_bounded_array" => |program, ty| matches!(program.kind(ty), Array(_, Some(1..))),
        "__is_unbounded_array" => |program, ty| matches!(program.kind(ty), Array(_, None)),
        "__is_pointer" => |program, ty| program.is_pointer(ty),
        "__is_reference" => |program, ty| program.is_reference(ty),
        "__is_lvalue_reference" => |program, ty| matches!(program.kind(ty), LvalueReference(_)),
        "__is_rvalue_reference" => |program, ty| matches!(program.kind(ty), RvalueReference(_)),
        "__is_member_pointer" => |program, ty| program.is_member_pointer(ty),
        "__is_member_function_pointer" => |program, ty| member(program, ty).is_some_and(|of| program.is_function(of)),
        "__is_member_object_pointer" => |program, ty| member(program, ty).is_some_and(|of| !program.is_function(of)),
        "__is_enum" => |program, ty| program.enum_of(ty).is_some(),
        "__is_scoped_enum" => |program, ty| program.enum_of(ty).is_some_and(|id| program.enums[id].is_scoped),
        "__is_union" => |program, ty| program.class_of(ty).is_some_and(|id| program.classes[id].is_union),
        "__is_class" => |program, ty| program.class_of(ty).is_some_and(|id| !program.classes[id].is_union),
        "__is_function" => |program, ty| program.is_function(ty),
        "__is_object" => |program, ty| !(ty.is_void() || program.is_function(ty) || program.is_reference(ty)),
        "__is_scalar" => |program, ty| program.is_scalar(ty) && !matches!(program.kind(ty), Vector(..)),
        "__is_const" => |_, ty| ty.is_const(),
        "__is_volatile" => |_, ty| ty.is_volatile(),
        "__is_signed" => |program, ty| program.is_floating(ty) || integer_sign(program, ty) == Some(true),
        "__is_unsigned" => |program, ty| integer_sign(program, ty) == Some(false),
        "__is_referenceable" => is_referenceable,
        _ => return None,
    })
}

fn is_fundamental(program: &Program, ty: Type) -> bool {
    matches!(program.kind(ty), Void | Nullptr) || program.is_arithmetic(ty)
}

fn member(program: &Program, ty: Type) -> Option<Type> {
    if let MemberPointer { member, .. } = program.kind(ty) { Some(member) } else { None }
}

fn integer_sign(program: &Program, ty: Type) -> Option<bool> {
    program.int_format(ty).filter(|_| program.is_integral(ty)).map(|(_, is_signed)| is_signed)
}

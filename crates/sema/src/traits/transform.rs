//! The builtins that give a type. [meta.trans]

use crate::{Sem, Tu};
use cxx::*;
use syntax::Pos;

pub type Transform = fn(&mut Tu, Type, Pos) -> Sem<Type>;

pub fn find(name: &str) -> Option<Transform> {
    Some(match name {
        "__remove_const" => |_, ty, _| Ok(ty.without(Qualifiers::CONST)),
        "__remove_volatile" => |_, ty, _| Ok(ty.without(Qualifiers::VOLATILE)),
        "__remove_restrict" => |_, ty, _| Ok(ty.without(!(Qualifiers::CONST | Qualifiers::VOLATILE))),
        "__remove_cv" => |_, ty, _| Ok(without_cv(ty)),
        "__remove_cvref" => |tu, ty, _| Ok(without_cv(tu.non_reference(ty))),
        "__remove_reference" | "__remove_reference_t" => |tu, ty, _| Ok(tu.non_reference(ty)),
        "__remove_pointer" => |tu, ty, _| Ok(tu.pointee(ty).unwrap_or(ty)),
        "__remove_extent" => |tu, ty, _| Ok(tu.element(ty).unwrap_or(ty)),
        "__remove_all_extents" => |tu, ty, _| Ok(tu.innermost_element(ty)),
        "__add_lvalue_reference" => {
            |tu, ty, _| Ok(if is_referenceable(tu, ty) { tu.lvalue_reference_to(ty) } else { ty })
        }
        "__add_rvalue_reference" => {
            |tu, ty, _| Ok(if is_referenceable(tu, ty) { tu.rvalue_reference_to(ty) } else { ty })
        }
        "__add_pointer" => |tu, ty, _| {
            let pointee = tu.non_reference(ty);
            Ok(if is_referenceable(tu, ty) || ty.is_void() { tu.pointer_to(pointee) } else { ty })
        },
        "__decay" => |tu, ty, _| {
            let value = tu.non_reference(ty);
            Ok(if is_referenceable(tu, value) || value.is_void() { tu.decayed(value) } else { value })
        },
        "__make_signed" => |tu, ty, pos| with_signedness(tu, ty, true, pos),
        "__make_unsigned" => |tu, ty, pos| with_signedness(tu, ty, false, pos),
        "__underlying_type" => |tu, ty, pos| match tu.enum_of(ty) {
            Some(id) => Ok(tu.enums[id].underlying),
            None => fail!(tu, pos, "{} is not an enumeration", ty),
        },
        _ => return None,
    })
}

fn without_cv(ty: Type) -> Type {
    ty.without(Qualifiers::CONST | Qualifiers::VOLATILE)
}

pub fn is_referenceable(program: &Program, ty: Type) -> bool {
    let is_qualified =
        |signature: &Signature| !signature.qualifiers.is_empty() || signature.ref_qualifier != RefQualifier::None;
    !ty.is_void() && !program.signature(ty).is_some_and(is_qualified)
}

fn with_signedness(tu: &mut Tu, ty: Type, is_signed: bool, pos: Pos) -> Sem<Type> {
    const PAIRS: [[Type; 2]; 6] = [
        [Type::UNSIGNED_CHAR, Type::SIGNED_CHAR],
        [Type::UNSIGNED_SHORT, Type::SHORT],
        [Type::UNSIGNED_INT, Type::INT],
        [Type::UNSIGNED_LONG, Type::LONG],
        [Type::UNSIGNED_LONG_LONG, Type::LONG_LONG],
        [Type::UNSIGNED_INT128, Type::INT128],
    ];
    let bits = |ty| tu.int_format(ty).map(|(bits, _)| bits);
    let own = PAIRS.iter().find(|pair| pair.contains(&ty.unqualified()));
    match own.or_else(|| PAIRS.iter().find(|pair| bits(pair[0]) == bits(ty))) {
        Some(pair) => Ok(pair[usize::from(is_signed)].with(ty.qualifiers())),
        None => fail!(tu, pos, "{} has no signed and unsigned forms", ty),
    }
}

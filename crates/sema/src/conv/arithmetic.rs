//! Promotions and the usual arithmetic conversions [conv.prom], [expr.arith.conv].

use crate::prelude::*;
use cxx::IntKind;

pub(crate) fn is_unscoped_enum(tu: &Tu, ty: Type) -> bool {
    tu.enum_of(ty).is_some_and(|id| !tu.enums[id].is_scoped)
}

pub(crate) fn is_integer_like(tu: &Tu, ty: Type) -> bool {
    tu.is_integral(ty) || is_unscoped_enum(tu, ty)
}

pub(crate) fn is_number(tu: &Tu, ty: Type) -> bool {
    tu.is_arithmetic(ty) || is_unscoped_enum(tu, ty) || matches!(tu.kind(ty), TypeKind::Complex(_))
}

/// Integral promotion. Any other type stays as it is.
pub(crate) fn promoted(tu: &Tu, ty: Type) -> Type {
    match tu.kind(ty) {
        TypeKind::Enum(id) if !tu.enums[id].is_scoped => tu.enums[id].promoted,
        TypeKind::Int(IntKind::Char32) => Type::UNSIGNED_INT,
        TypeKind::Int(IntKind::WChar) if tu.int_format(ty) == Some((32, false)) => Type::UNSIGNED_INT,
        TypeKind::Int(kind) if tu.size_of(ty) >= 4 && kind != IntKind::WChar => ty.unqualified(),
        TypeKind::Int(_) | TypeKind::Bool => Type::INT,
        _ => ty.unqualified(),
    }
}

pub(crate) fn bit_width(tu: &Tu, value: &Expr) -> Option<u32> {
    match value.kind {
        ExprKind::Field(_, field) => tu.fields[field].bit_width,
        ExprKind::Assign { target, .. } | ExprKind::Modify { target, .. } | ExprKind::Comma(_, target)
            if value.is_glvalue() =>
        {
            bit_width(tu, target)
        }
        ExprKind::Conditional(_, then, otherwise) if value.is_glvalue() => {
            bit_width(tu, then).max(bit_width(tu, otherwise))
        }
        _ => None,
    }
}

/// Like [`promoted`], but a bit-field goes by its width.
pub(crate) fn promoted_type_of(tu: &Tu, value: &Expr) -> Type {
    let field = if let ExprKind::Load(field) = value.kind { field } else { value };
    match (bit_width(tu, field), tu.int_format(value.ty)) {
        (Some(..32), _) | (Some(32), Some((_, true))) if tu.is_integral(value.ty) => Type::INT,
        (Some(32), _) if tu.is_integral(value.ty) => Type::UNSIGNED_INT,
        _ => promoted(tu, value.ty),
    }
}

pub(crate) fn promote<'a>(tu: &mut Tu<'a>, value: &'a Expr<'a>) -> &'a Expr<'a> {
    let value = tu.rvalue(value);
    if is_integer_like(tu, value.ty) { tu.arithmetic(value, promoted_type_of(tu, value)) } else { value }
}

/// Signed and unsigned, by rank.
const PROMOTED_INTEGERS: [(Type, Type); 4] = [
    (Type::INT, Type::UNSIGNED_INT),
    (Type::LONG, Type::UNSIGNED_LONG),
    (Type::LONG_LONG, Type::UNSIGNED_LONG_LONG),
    (Type::INT128, Type::UNSIGNED_INT128),
];

/// The common type of two promoted types.
pub(crate) fn common(tu: &mut Tu, a: Type, b: Type) -> Type {
    let real = |ty| if let TypeKind::Complex(part) = tu.kind(ty) { part } else { ty };
    match (tu.kind(a), tu.kind(b)) {
        _ if a == b => a,
        (TypeKind::Complex(_), _) | (_, TypeKind::Complex(_)) => {
            let (a, b) = (promoted(tu, real(a)), promoted(tu, real(b)));
            let part = common(tu, a, b);
            tu.intern_type(TypeKind::Complex(part))
        }
        (TypeKind::Float(first), TypeKind::Float(second)) if second > first => b,
        (TypeKind::Float(_), _) => a,
        (_, TypeKind::Float(_)) => b,
        _ => {
            let rank = |ty| {
                PROMOTED_INTEGERS.iter().position(|&(signed, unsigned)| ty == signed || ty == unsigned).unwrap_or(0)
            };
            let (low, high) = if rank(a) < rank(b) { (a, b) } else { (b, a) };
            let (signed, unsigned) = PROMOTED_INTEGERS[rank(high)];
            let holds_low = tu
                .int_format(low)
                .zip(tu.int_format(high))
                .is_some_and(|((own, is_signed), (bits, _))| is_signed || own < bits);
            if high == signed && holds_low { signed } else { unsigned }
        }
    }
}

/// Both operands as prvalues of their common type.
pub(crate) fn balance<'a>(tu: &mut Tu<'a>, left: &'a Expr<'a>, right: &'a Expr<'a>) -> (&'a Expr<'a>, &'a Expr<'a>) {
    let (left, right) = (tu.rvalue(left), tu.rvalue(right));
    let (first, second) = (promoted_type_of(tu, left), promoted_type_of(tu, right));
    let ty = common(tu, first, second);
    (tu.arithmetic(left, ty), tu.arithmetic(right, ty))
}

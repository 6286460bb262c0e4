//! Copies and moves that cost more than they need to, and references to temporaries that have ended.

use super::calls;
use super::checker::{Checker, complete_object};
use super::memory::is_laid_out;
use crate::prelude::*;
use crate::special::{self, Special};
use cxx::Callee;

/// In bytes. A loop may well copy elements up to this size.
const SMALL_ELEMENT: u64 = 64;

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    let Some(class) = c.tu.class_of(e.ty).filter(|_| !c.is_instance) else { return };
    let is_implicit = |c: &Checker, id: FunctionId, kind| {
        c.tu.functions[id].flags.contains(FunctionFlags::IMPLICIT) && special::kind_of(c.tu, id) == Some(kind)
    };
    match e.kind {
        ExprKind::Load(source) | ExprKind::Construct { arguments: &[source], .. }
            if calls::moved(c, source).is_some_and(|moved| is_temporary(moved) && moved.ty == e.ty) =>
        {
            flag!(c, PessimizingMove, source, "without this move, the temporary would be made in place")
        }
        ExprKind::Load(_) => half_defined(c, e, class, Special::CopyAssignment),
        ExprKind::Construct { constructor, .. } if is_implicit(c, constructor, Special::CopyConstructor) => {
            half_defined(c, e, class, Special::CopyAssignment)
        }
        ExprKind::Assign { .. } => half_defined(c, e, class, Special::CopyConstructor),
        ExprKind::Call(&cxx::Call { callee: Callee::Direct(id), .. })
            if is_implicit(c, id, Special::CopyAssignment) =>
        {
            half_defined(c, e, class, Special::CopyConstructor)
        }
        _ => {}
    }
}

/// For a copy that the compiler has defined. `other` is the other kind of copy.
fn half_defined<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>, class: ClassId, other: Special) {
    let Some(declared) = special::declared(c.tu, class).ok().filter(|_| !c.tu.is_system(c.tu.classes[class].pos))
    else {
        return;
    };
    let not_provided = FunctionFlags::DEFAULTED | FunctionFlags::DELETED;
    let mut copies =
        declared.iter().filter(|(kind, _)| matches!(kind, Special::CopyConstructor | Special::CopyAssignment));
    if let (Some(&(kind, defined)), None) = (copies.next(), copies.next())
        && kind == other
        && !c.tu.functions[defined].flags.intersects(not_provided)
    {
        flag!(c, HalfDefinedCopy, e, "this copies member by member, although the class defines {}", defined);
    }
}

fn is_temporary(e: &Expr) -> bool {
    matches!(e.plain().kind, ExprKind::Temporary(_))
}

/// The variables of range-based `for` loops.
pub(super) fn elements(c: &mut Checker) {
    for declared in c.record.variables.clone().into_iter().filter(|it| it.is_element) {
        let cxx::Variable { ty, initializer: Some(value), .. } = c.tu.variables[declared.id] else { continue };
        let is_large = |c: &Checker| is_laid_out(c.tu, ty) && c.tu.size_of(ty) > SMALL_ELEMENT;
        let is_copy = match value.plain().kind {
            _ if c.is_instance => false,
            ExprKind::Temporary(made) => {
                if let ExprKind::Convert(Conversion::Arithmetic, &Expr { kind: ExprKind::Load(_), ty: from, .. }) =
                    made.initializer.kind
                {
                    flag!(
                        c,
                        CopiedElement,
                        declared.name,
                        "the elements are of type {}, so {} refers to a copy",
                        from,
                        declared.id
                    );
                }
                false
            }
            ExprKind::Load(source) => source.category == cxx::Category::Lvalue && is_large(c),
            ExprKind::Construct { constructor, .. } => {
                special::kind_of(c.tu, constructor) == Some(Special::CopyConstructor)
            }
            _ => false,
        };
        if is_copy && ty.is_const() {
            flag!(c, CopiedElement, declared.name, "{} copies each element; make it a reference", declared.id);
        }
    }
}

/// A reference or a pointer that starts with the address of a temporary whose life it does not extend.
pub(super) fn dangling(c: &mut Checker, id: VariableId) {
    let cxx::Variable { ty, initializer: Some(value), .. } = c.tu.variables[id] else { return };
    let object = match value.plain().kind {
        _ if c.tu.is_reference(ty) => value,
        ExprKind::AddressOf(object) | ExprKind::Decay(object) => object,
        _ => return,
    };
    let has_ended =
        |object| matches!(complete_object(c.tu, object).kind, ExprKind::Temporary(it) if !it.is_extended.get());
    let is_dangling = match calls::of_library(c, object) {
        Some(("move" | "forward" | "min" | "max" | "clamp", arguments)) => {
            object.is_glvalue() && arguments.iter().take(2).any(|&it| has_ended(it))
        }
        _ => has_ended(object),
    };
    if is_dangling {
        flag!(c, DanglingLocal, value, "{} refers to a temporary, which ends with this declaration", id);
    }
}

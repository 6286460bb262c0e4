//! Uses of what is deprecated, and calls of the C library.

use super::checker::Checker;
use super::format;
use crate::prelude::*;
use crate::{attribute, expr};
use cxx::Callee;
use cxx::builtins::{Builtin, System, Text};

pub(super) fn attribute_of<'a>(tu: &Tu<'a>, function: FunctionId, name: &str) -> Option<&'a ast::Attribute> {
    tu.function_info[function].sites.iter().find_map(|site| attribute::find(tu, site.attributes(), name))
}

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    match e.kind {
        ExprKind::Call(&cxx::Call { callee: Callee::Direct(id) | Callee::Virtual(id), .. })
        | ExprKind::Construct { constructor: id, .. }
        | ExprKind::Function(id) => deprecated(c, attribute_of(c.tu, id, "deprecated"), id.into(), e.pos),
        ExprKind::Variable(id) if let Some(site) = c.tu.variable_info[id].site => {
            deprecated(c, attribute::find(c.tu, site.attributes(), "deprecated"), id.into(), e.pos)
        }
        ExprKind::Delete(delete) if !delete.is_virtual && !delete.is_array => {
            let class = c.tu.pointee(delete.pointer.ty).and_then(|ty| c.tu.class_of(ty)).map(|id| &c.tu.classes[id]);
            let is_open =
                |class: &&cxx::Class| !class.is_final && class.layout.as_ref().is_some_and(|it| it.is_dynamic);
            if let Some(ty) = class.filter(is_open).map(|class| class.ty) {
                flag!(
                    c,
                    DeleteWithoutVirtual,
                    e,
                    "{} has virtual functions, but this 'delete' runs only its own destructor",
                    ty
                );
            }
        }
        _ => {}
    }
    match c.builtin_call(e) {
        Some((Builtin::System(System::Print(0)), [text, arguments @ ..])) => format::check(c, text, arguments),
        Some((Builtin::Text(Text::Fill | Text::Copy { .. }), &[to, _, size])) => size_of_pointer(c, to, size),
        _ => {}
    }
}

pub(super) fn never_returns<'a>(c: &Checker<'_, 'a>, e: &Expr<'a>) -> bool {
    let is_marked = |id: FunctionId| c.tu.functions[id].flags.contains(FunctionFlags::NORETURN);
    matches!(e.kind, ExprKind::Call(&cxx::Call { callee: Callee::Direct(id), .. }) if is_marked(id))
        || matches!(
            c.builtin_call(e),
            Some((Builtin::System(System::Trap | System::Unreachable | System::FailAssertion), _))
        )
}

pub(super) fn deprecated<'a>(c: &mut Checker<'_, 'a>, mark: Option<&ast::Attribute>, what: Detail<'a>, pos: Pos) {
    let Some(mark) = mark.filter(|mark| mark.pos < pos) else { return };
    if attribute_of(c.tu, c.function, "deprecated").is_some() || !(c.open..c.close).contains(&pos) {
        return;
    }
    let reason = mark.arguments.map(|open| ast::Span { start: open + 1, end: c.tu.tokens.partners[open as usize] });
    match reason.filter(|it| it.start < it.end).and_then(|it| expr::literal::text(c.tu, it).ok()) {
        Some(reason) if !reason.is_empty() => flag!(c, DeprecatedWithReason, pos, "{} is deprecated: {}", what, reason),
        _ => flag!(c, Deprecated, pos, "{} is deprecated", what),
    }
}

/// `memset(p, 0, sizeof(p))`
fn size_of_pointer<'a>(c: &mut Checker<'_, 'a>, to: &'a Expr<'a>, size: &'a Expr<'a>) {
    let measured = c.syntax(c.as_written(size)).and_then(|syntax| super::precedence::measured(c, syntax));
    if let Some(&Expr { kind: ExprKind::Variable(id), ty, .. }) = measured
        && matches!(c.as_written(to).kind, ExprKind::Variable(other) if other == id)
        && c.tu.is_pointer(ty)
    {
        flag!(c, SizeOfPointerAsLength, size, "this is the size of the pointer {}, not of what it points to", id);
    }
}

//! Calls of the standard library, of what never returns, and of pure virtual functions.

use super::checker::Checker;
use super::{format, memory};
use crate::prelude::*;
use cxx::Callee;
use cxx::builtins::{Builtin, System};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    match (c.builtin_call(e), e.kind) {
        (Some((Builtin::System(System::Print(0)), [text, arguments @ ..])), _) => format::check(c, text, arguments),
        (Some((builtin, arguments)), _) => memory::call(c, builtin, arguments),
        (None, ExprKind::Call(&cxx::Call { callee: Callee::Virtual(callee), object: Some(object), .. })) => {
            let is_own = matches!(object.plain().kind, ExprKind::Deref(&Expr { kind: ExprKind::This, .. }));
            let is_unfinished =
                matches!(c.tu.functions[c.function].kind, FunctionKind::Constructor | FunctionKind::Destructor);
            if is_own && is_unfinished && c.tu.functions[callee].flags.contains(FunctionFlags::PURE) {
                flag!(
                    c,
                    PureVirtualCall,
                    e,
                    "{} is pure, and no overrider runs in a constructor or a destructor",
                    callee
                );
            }
        }
        _ => {}
    }
}

/// The operand, if the expression calls `std::move` or its like in the toolkit.
pub(super) fn moved<'a>(c: &Checker<'_, 'a>, e: &Expr<'a>) -> Option<&'a Expr<'a>> {
    let ExprKind::Call(&cxx::Call { callee: Callee::Direct(id), arguments: &[operand], .. }) = e.plain().kind else {
        return None;
    };
    let cxx::Function { name, pos, .. } = c.tu.functions[id];
    let is_standard = matches!(c.tu.origin(pos), base::Origin::StandardLibrary | base::Origin::Toolkit);
    (is_standard && c.tu.text(name) == "move").then_some(operand)
}

pub(super) fn never_returns<'a>(c: &Checker<'_, 'a>, e: &Expr<'a>) -> bool {
    let is_marked = |id: FunctionId| c.tu.functions[id].flags.contains(FunctionFlags::NORETURN);
    matches!(e.kind, ExprKind::Call(&cxx::Call { callee: Callee::Direct(id), .. }) if is_marked(id))
        || matches!(
            c.builtin_call(e),
            Some((Builtin::System(System::Trap | System::Unreachable | System::FailAssertion), _))
        )
}

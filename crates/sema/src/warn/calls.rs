//! Calls of the standard library, of what never returns, and of functions that are pure virtual or take no null pointer.

use super::checker::Checker;
use super::{format, memory};
use crate::attribute;
use crate::prelude::*;
use cxx::Callee;
use cxx::builtins::{Builtin, System};

pub(super) fn check<'a>(c: &mut Checker<'_, 'a>, e: &'a Expr<'a>) {
    if let ExprKind::Call(&cxx::Call { callee: Callee::Direct(callee), object: None, arguments, .. }) = e.kind {
        null_arguments(c, callee, arguments);
        if c.tu.signature_of(callee).variadic && c.builtin_call(e).is_none() {
            format::of_marked(c, callee, arguments);
        }
    }
    match (c.builtin_call(e), e.kind) {
        (Some((Builtin::System(System::Print(0)), [text, arguments @ ..])), _) => format::check(c, text, arguments),
        (Some((builtin, arguments)), _) => memory::call(c, builtin, arguments),
        (None, ExprKind::Call(&cxx::Call { callee: Callee::Virtual(callee), object: Some(object), .. })) => {
            let is_own = matches!(object.plain().kind, ExprKind::Deref(&Expr { kind: ExprKind::This, .. }));
            let is_unfinished = c.function.is_some_and(|id| {
                matches!(c.tu.functions[id].kind, FunctionKind::Constructor | FunctionKind::Destructor)
            });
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

fn null_arguments<'a>(c: &mut Checker<'_, 'a>, callee: FunctionId, arguments: &[&'a Expr<'a>]) {
    for (number, &argument) in (1..).zip(arguments).filter(|(_, argument)| memory::is_null(argument)) {
        let marks =
            |site: &Site<'a>| site.attributes().map(move |attribute| (site.scope, attribute)).collect::<Vec<_>>();
        for (scope, mark) in c.tu.function_info[callee].sites.iter().flat_map(marks).collect::<Vec<_>>() {
            let covers = |numbers: Vec<i128>| numbers.is_empty() || numbers.contains(&number);
            if c.tu.text(mark.name) == "nonnull" && attribute::integers(c.tu, Env::at(scope), mark).is_ok_and(covers) {
                flag!(c, NullArgument, argument, "this argument of {} must not be null", callee);
            }
        }
    }
}

/// The name and the arguments, if the expression calls a function of the standard library or the toolkit.
pub(super) fn of_library<'a>(c: &Checker<'_, 'a>, e: &Expr<'a>) -> Option<(&'a str, &'a [&'a Expr<'a>])> {
    let ExprKind::Call(&cxx::Call { callee: Callee::Direct(id), arguments, .. }) = e.plain().kind else { return None };
    let cxx::Function { name, pos, .. } = c.tu.functions[id];
    matches!(c.tu.origin(pos), base::Origin::StandardLibrary | base::Origin::Toolkit)
        .then(|| (c.tu.text(name), arguments))
}

/// The operand, if the expression calls `std::move` or its like in the toolkit.
pub(super) fn moved<'a>(c: &Checker<'_, 'a>, e: &Expr<'a>) -> Option<&'a Expr<'a>> {
    if let ("move", &[operand]) = of_library(c, e)? { Some(operand) } else { None }
}

pub(super) fn never_returns<'a>(c: &Checker<'_, 'a>, e: &Expr<'a>) -> bool {
    let is_marked = |id: FunctionId| c.tu.functions[id].flags.contains(FunctionFlags::NORETURN);
    matches!(e.kind, ExprKind::Call(&cxx::Call { callee: Callee::Direct(id), .. }) if is_marked(id))
        || matches!(
            c.builtin_call(e),
            Some((Builtin::System(System::Trap | System::Unreachable | System::FailAssertion), _))
        )
}

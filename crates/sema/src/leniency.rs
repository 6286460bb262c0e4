//! What warpcc accepts although C++ or the sides forbid it, because nvcc does or because libraries count on it.

use crate::conv::{Rank, Route, Sequence};
use crate::function;
use crate::lookup::member;
use crate::prelude::*;
use cxx::AsmOperand;
use ptx::Opcode;
use std::cmp::Ordering;

/// Whether to accept what nvcc only warns of: narrowing in braces or in a template argument, `pointer > 0`, a function
/// pointer beside a `void*`, and a constant that no constructor of its own sets. Substitution and traits must not.
pub(crate) fn only_warns(env: Env) -> bool {
    !env.unevaluated
}

/// Whether [`by_worst`] applies. With g++ as the host compiler, nvcc lets it decide substitution and traits too.
/// NVRTC has no such rule.
pub(crate) fn settles_ambiguity(tu: &Tu, env: Env) -> bool {
    !tu.target.hostless && (!env.unevaluated || tu.target.host.is_gcc())
}

/// Whether `throw` and `abort()` trap here: in a library, and in a `constexpr` function that was written for the host.
pub(crate) fn traps_on_failure(tu: &Tu, user: Option<FunctionId>, pos: Pos) -> bool {
    let is_only_constexpr = |user: FunctionId| {
        let flags = tu.functions[user].flags;
        flags.contains(FunctionFlags::CONSTEXPR) && !flags.intersects(FunctionFlags::DEVICE | FunctionFlags::LAMBDA)
    };
    tu.is_system(pos) || user.is_some_and(is_only_constexpr)
}

/// nvcc only warns when a function for both sides uses the host's, and the call is harmless if that has an empty body.
pub(crate) fn may_call_host(tu: &mut Tu, id: FunctionId, user: Option<FunctionId>) -> Sem<bool> {
    let is_special = matches!(tu.functions[id].kind, FunctionKind::Constructor | FunctionKind::Destructor);
    let is_for_both = |user: FunctionId| tu.functions[user].flags.contains(FunctionFlags::HOST | FunctionFlags::DEVICE);
    let may_be_empty = is_special && user.is_some_and(is_for_both) && tu.signature_of(id).parameters.is_empty();
    Ok(may_be_empty && function::body(tu, id)?.is_some_and(|body| body.statements.is_empty()))
}

/// nvcc settles an ambiguity for a candidate whose worst conversion is less bad than that of every other.
pub(crate) fn by_worst(first: &[Sequence], second: &[Sequence]) -> Ordering {
    let badness = |sequence: &Sequence| match (sequence.route, sequence.rank) {
        (Route::Any, _) | (Route::Standard, Rank::Identity | Rank::Adjustment) => 0,
        (Route::Standard, Rank::Underlying | Rank::Promotion) => 1,
        (Route::Standard, _) => 2,
        (Route::User(_) | Route::Aggregate | Route::Ambiguous, _) => 3,
        (Route::Ellipsis, _) => 4,
    };
    second.iter().map(badness).max().cmp(&first.iter().map(badness).max())
}

/// nvcc lets a dependent call that finds nothing else name a member of a dependent base.
pub(crate) fn in_dependent_bases<'a>(tu: &mut Tu<'a>, scope: ScopeId, name: Name, pos: Pos) -> Sem<&'a [Overload]> {
    let class = tu.enclosing(scope).find_map(|(_, scope)| match scope.kind {
        ScopeKind::Class(class) if !tu.classes[class].is_closure => Some(class),
        _ => None,
    });
    class.map_or(Ok(&[]), |class| member::functions(tu, class, name, pos))
}

/// If the text moves or converts something into an input that is a local, makes that a `+` operand. Such text breaks
/// the rules, but under nvcc later statements see the new value, even of a `const` local, and code relies on it.
pub(crate) fn allow_writing<'a>(
    tu: &mut Tu<'a>,
    text: &ptx::Fragment,
    number: usize,
    input: AsmOperand<'a>,
) -> AsmOperand<'a> {
    let ExprKind::Load(value @ &Expr { kind: ExprKind::Variable(id), .. }) = input.value.kind else { return input };
    let writes = |statement: &ptx::Statement| {
        matches!(statement.opcode(), Some(Opcode::Mov | Opcode::Cvt | Opcode::Cvta))
            && !statement.is_guarded
            && statement.destination() == Some(number)
    };
    let cxx::Variable { storage, ty, .. } = tu.variables[id];
    if storage != cxx::Storage::Automatic || tu.is_reference(ty) || !text.statements.iter().any(writes) {
        return input;
    }
    tu.variables[id].ty = ty.without(Qualifiers::CONST);
    AsmOperand { constraint: tu.arena.alloc_str(&format!("+{}", input.constraint)), value, ..input }
}

//! What warpcc accepts although C++ or the sides forbid it, because nvcc does or because libraries count on it.

use crate::function;
use crate::prelude::*;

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

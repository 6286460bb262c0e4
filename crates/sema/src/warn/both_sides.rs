//! Functions for both sides that no kernel reaches, and that call a function of the host.

use crate::prelude::*;
use crate::site;
use cxx::Linkage;

/// nvcc warns if it would compile the caller for the host. `is_used` tells that this is known already.
pub(crate) fn host_callee(tu: &mut Tu, (caller, is_used): (FunctionId, bool), callee: FunctionId, pos: Pos) {
    let is_only_named =
        tu.token(pos).text == tu.functions[callee].name && !matches!(tu.token(pos + 1).text, sym::L_PAREN | sym::LT);
    let is_compiled = || is_used || tu.functions[caller].linkage == Linkage::External || is_called_on_host(tu, caller);
    if !is_only_named && !is_excused(tu, caller) && is_compiled() {
        let text = "so no kernel can use the __host__ __device__ function";
        warning!(Warning::CrossSpaceCall, tu, pos, "{} is a host function, {} {}", callee, text, caller);
    }
}

fn is_excused(tu: &Tu, function: FunctionId) -> bool {
    let is_before = |pos: Pos| tu.function_info[function].sites.iter().any(|site| site.declaration.span.start == pos);
    tu.tokens.pragmas.iter().any(|pragma| {
        is_before(pragma.before)
            && matches!(tu.text(tu.token(pragma.words.start).text), "nv_exec_check_disable" | "hd_warning_disable")
    })
}

/// Host code is not analysed. So the function must have no overload, and one of the user's functions that is compiled in
/// any case must call its name, and name its class.
fn is_called_on_host(tu: &Tu, id: FunctionId) -> bool {
    let (cxx::Function { name, parent, instance, .. }, info) = (&tu.functions[id], &tu.function_info[id]);
    let class = if let Parent::Class(class) = *parent { Some(&tu.classes[class]) } else { None };
    let is_alone = (1..=info.sites.len()).contains(&site::entries(tu, info.scope, *name).len());
    let may_be_left_out = ItemFlags::TEMPLATE | ItemFlags::INLINE | ItemFlags::STATIC | ItemFlags::CONSTEXPR;
    let calls = |body: syntax::outline::Span| {
        let text = |pos: Pos| tu.token(pos).text;
        let is_call = |pos: Pos| {
            (text(pos), text(pos + 1)) == (*name, sym::L_PAREN)
                && (class.is_some() || !matches!(text(pos - 1), sym::DOT | sym::ARROW))
        };
        body.range().any(is_call) && class.is_none_or(|class| body.range().any(|pos| Some(text(pos)) == class.name))
    };
    let items = tu.outline.items.iter().map(|(_, item)| item);
    let compiled = items.filter(|item| !item.flags.intersects(may_be_left_out) && !tu.is_system(item.head));
    is_alone && instance.is_none() && compiled.filter_map(|item| item.body).any(calls)
}

//! What `__func__` and `__PRETTY_FUNCTION__` hold.

use crate::prelude::*;
use base::HostCompilerFamily;

pub(crate) fn plain(tu: &Tu, function: FunctionId) -> String {
    let class = tu.class_of_method(function).and_then(|class| tu.classes[class].name).unwrap_or(sym::EMPTY);
    match tu.functions[function].name {
        sym::CONSTRUCTOR => tu.text(class).into(),
        sym::DESTRUCTOR => format!("~{}", tu.text(class)),
        sym::CONVERSION => format!("operator {}", tu.show_type(tu.signature_of(function).result)),
        name => tu.text(name).into(),
    }
}

/// Libraries read the names of types from the template arguments at the end, so these are in the host compiler's form.
pub(crate) fn pretty(tu: &Tu, function: FunctionId) -> String {
    let declared = &tu.functions[function];
    let has_result = !(sym::CONSTRUCTOR..=sym::CONVERSION).contains(&declared.name);
    let prefixes = [
        (declared.kind == FunctionKind::Free && tu.class_of_method(function).is_some(), "static ".into()),
        (
            declared.flags.contains(FunctionFlags::CONSTEXPR) && !declared.flags.contains(FunctionFlags::LAMBDA),
            "constexpr ".into(),
        ),
        (has_result, format!("{} ", tu.show_type(tu.signature_of(function).result))),
    ];
    let prefix: String = prefixes.into_iter().filter_map(|(applies, text)| applies.then_some::<String>(text)).collect();
    let mut name = tu.show_function(function);
    if let Some(instance) = declared.instance {
        name = name.replacen(&format!("{}(", tu.show_args(instance.args)), "(", 1);
    }
    let mut bindings = Vec::new();
    for (_, scope) in tu.enclosing(tu.function_info[function].scope) {
        if let ScopeKind::Template { parameters, args, .. } = scope.kind {
            let named = parameters.iter().zip(args).filter_map(|(parameter, &arg)| Some((parameter.name?, arg)));
            bindings.extend(named.map(|(name, arg)| format!("{} = {}", tu.text(name), tu.show_arg(arg))));
        }
    }
    match tu.target.host.family {
        _ if bindings.is_empty() => format!("{prefix}{name}"),
        HostCompilerFamily::Gcc => format!("{prefix}{name} [with {}]", bindings.join("; ")),
        HostCompilerFamily::Clang => format!("{prefix}{name} [{}]", bindings.join(", ")),
    }
}

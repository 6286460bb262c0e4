//! What `__func__` and `__PRETTY_FUNCTION__` hold. Programs compare and parse these, so they are in the host compiler's form.

use crate::prelude::*;
use crate::template::dependence;
use target::HostCompilerFamily;

pub(crate) fn plain(tu: &Tu, function: FunctionId) -> String {
    let is_specialized = tu.function_info[function].sites.iter().any(|site| site.is_explicit_specialization());
    let arguments = tu.functions[function].instance.filter(|_| is_specialized && is_gcc(tu));
    own_name(tu, function) + &arguments.map(|instance| tu.show_args(instance.args)).unwrap_or_default()
}

fn own_name(tu: &Tu, function: FunctionId) -> String {
    let class = tu.class_of_method(function).and_then(|class| tu.classes[class].name).unwrap_or(sym::EMPTY);
    match tu.functions[function].name {
        sym::CONSTRUCTOR => tu.text(class).into(),
        sym::DESTRUCTOR => format!("~{}", tu.text(class)),
        sym::CONVERSION => format!("operator {}", tu.show_type(tu.signature_of(function).result)),
        name => tu.text(name).into(),
    }
}

fn is_gcc(tu: &Tu) -> bool {
    tu.target.host.family == HostCompilerFamily::Gcc
}

pub(crate) fn pretty(tu: &Tu, function: FunctionId) -> String {
    let declared = &tu.functions[function];
    let mut text = String::new();
    if declared.kind == FunctionKind::Free && tu.class_of_method(function).is_some() {
        text += "static ";
    }
    if is_gcc(tu) && declared.flags & (FunctionFlags::CONSTEXPR | FunctionFlags::LAMBDA) == FunctionFlags::CONSTEXPR {
        text += "constexpr ";
    }
    if !(sym::CONSTRUCTOR..=sym::CONVERSION).contains(&declared.name) {
        text += &(result(tu, function) + " ");
    }
    text += &format!("{}{}{}", qualifier(tu, declared.parent), own_name(tu, function), parameters(tu, function));
    let mut lists = bindings(tu, function);
    if !is_gcc(tu) {
        lists.reverse();
    }
    match lists.concat() {
        all if all.is_empty() => {}
        all if is_gcc(tu) => text += &format!(" [with {}]", all.join("; ")),
        all => text += &format!(" [{}]", all.join(", ")),
    }
    if is_gcc(tu) { text.replace(" *", "*").replace(" &", "&") } else { text }
}

/// The tokens without attributes, specifiers that are no part of the type, and the name at `omitted`.
fn spelled(tu: &Tu, span: ast::Span, omitted: Option<Pos>) -> String {
    let (mut text, mut pos) = (String::new(), span.start);
    while pos < span.end {
        let token = tu.token(pos);
        match token.text {
            sym::ATTRIBUTE => pos = tu.tokens.partners[pos as usize + 1],
            sym::STATIC | sym::INLINE | sym::CONSTEXPR | sym::CONSTEVAL | sym::VIRTUAL | sym::FRIEND => {}
            _ if Some(pos) == omitted => {}
            word => text.extend([if token.space_before && !text.is_empty() { " " } else { "" }, tu.text(word)]),
        }
        pos += 1;
    }
    text
}

fn result(tu: &Tu, function: FunctionId) -> String {
    let written = tu.function_info[function].sites.first().and_then(|site| {
        let (specs, declarator) = site.declarator()?;
        let leading = ast::Span { start: specs.span.start, end: declarator.declarator.name?.span.start };
        let span = site.function()?.trailing_return.map_or(leading, |trailing| trailing.span);
        dependence::was_dependent(tu, site.scope, span).then(|| spelled(tu, span, None))
    });
    written.unwrap_or_else(|| tu.show_type(tu.signature_of(function).result))
}

/// With what follows them. Those of a template are in terms of its parameters.
fn parameters(tu: &Tu, function: FunctionId) -> String {
    let shown = tu.show_type(tu.functions[function].ty);
    let signature = tu.signature_of(function);
    let mut all: Vec<String> = signature.parameters.iter().map(|&ty| tu.show_type(ty)).collect();
    if let Some(site) = tu.function_info[function].sites.first().filter(|site| tu.scopes[site.scope].in_template)
        && let Some(declarator) = site.function()
    {
        let name = |parameter: &ast::Parameter| parameter.declarator.name.map(|path| path.last.pos);
        all = declarator.parameters.iter().map(|parameter| spelled(tu, parameter.span, name(parameter))).collect();
    }
    all.extend(signature.variadic.then(|| "...".into()));
    format!("({}){}", all.join(", "), shown.rsplit(')').next().unwrap_or_default())
}

fn qualifier(tu: &Tu, parent: Parent) -> String {
    if let Parent::Class(class) = parent
        && let (Some(name), Some(definition)) = (tu.classes[class].name, tu.class_info[class].definition)
        && is_gcc(tu)
    {
        let outer = qualifier(tu, tu.classes[class].parent) + tu.text(name);
        let head = tu.scopes[definition.scope].parent.filter(|_| tu.class_info[class].bound.is_some());
        return match head.map(|head| tu.scopes[head].kind) {
            Some(ScopeKind::Template { parameters, .. }) => {
                let names: Vec<_> = parameters.iter().map(|it| tu.text(it.name.unwrap_or(sym::EMPTY))).collect();
                format!("{outer}<{}>::", names.join(", "))
            }
            _ => outer + &tu.classes[class].instance.map(|own| tu.show_args(own.args)).unwrap_or_default() + "::",
        };
    }
    Some(tu.show_parent(parent)).filter(|name| !name.is_empty()).map(|name| name + "::").unwrap_or_default()
}

/// Each enclosing template's parameters with their arguments, innermost first.
fn bindings(tu: &Tu, function: FunctionId) -> Vec<Vec<String>> {
    let binding = |(parameter, &arg): (&ast::TemplateParameter, &Arg)| {
        let (name, value) = (tu.text(parameter.name?), tu.show_arg(arg));
        Some(match arg {
            Arg::Pack(_) if is_gcc(tu) => format!("{name} = {{{value}}}"),
            Arg::Pack(_) => format!("{name} = <{value}>"),
            Arg::Value(..)
                if let (true, ast::TemplateParameterKind::Value(declared)) = (is_gcc(tu), parameter.kind) =>
            {
                format!("{} = {value}", spelled(tu, declared.span, None))
            }
            _ => format!("{name} = {value}"),
        })
    };
    let lists = tu.enclosing(tu.function_info[function].scope).filter_map(|(_, scope)| match scope.kind {
        ScopeKind::Template { parameters, args, .. } => Some(parameters.iter().zip(args).filter_map(binding).collect()),
        _ => None,
    });
    lists.collect()
}

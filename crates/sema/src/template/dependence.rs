//! Whether tokens depend on template parameters [temp.dep], told by what their identifiers name.

use super::pack;
use crate::prelude::*;
use crate::symbol::Source;
use crate::{lookup, site};
use syntax::TokenKind;

/// The name at `pos`, if unqualified lookup applies to it.
pub(crate) fn free_name(tu: &Tu, pos: Pos) -> Option<Name> {
    let token = tu.token(pos);
    let is_member =
        matches!(tu.token(pos.saturating_sub(1)).text, sym::DOT | sym::ARROW | sym::COLON_COLON | sym::TEMPLATE);
    (token.kind == TokenKind::Identifier && !is_member).then_some(token.text)
}

pub(crate) fn is_type_parameter(tu: &Tu, scope: ScopeId, pos: Pos) -> bool {
    let parameter = free_name(tu, pos).and_then(|name| lookup::template_parameter(tu, scope, name, pos));
    parameter.is_some_and(|parameter| matches!(parameter.kind, ast::TemplateParameterKind::Type(_)))
}

/// The class around `scope` that has a member `name`, if it lies in a template.
fn templated_class_with(tu: &Tu, scope: ScopeId, name: Name) -> Option<ScopeId> {
    let declares = |id: ScopeId, kind: ScopeKind| matches!(kind, ScopeKind::Class(class) if tu.classes[class].name == Some(name) || !site::entries(tu, id, name).is_empty());
    tu.enclosing(scope)
        .take_while(|(_, scope)| scope.in_template)
        .find(|&(id, scope)| declares(id, scope.kind))
        .map(|(id, _)| id)
}

/// What the name stands for, if it is a template or function parameter.
fn meaning(tu: &mut Tu, scope: ScopeId, name: Name, pos: Pos) -> Option<Arg> {
    let Some((_, entity)) = lookup::local(tu, scope, name, pos) else {
        let in_pattern = templated_class_with(tu, scope, name).is_some_and(|class| tu.scopes[class].is_dependent);
        return in_pattern.then(|| Arg::Opaque(tu.intern_args(&[Arg::Token(name)])));
    };
    match pack::length(tu, entity).map_or(entity, |_| pack::pick(tu, scope, name, entity)) {
        Entity::Type(ty) | Entity::Parameter(ty) => Some(Arg::Type(ty)),
        Entity::Template(template) => Some(Arg::Template(template)),
        Entity::Value(arg) | Entity::DependentTemplate(arg) => Some(arg),
        Entity::ArgumentPack(elements, _) => Some(Arg::Pack(elements)),
        Entity::Pack(elements) => {
            let types = elements
                .iter()
                .filter_map(|element| if let Entity::Parameter(ty) = element { Some(Arg::Type(*ty)) } else { None });
            Some(tu.pack(&types.collect::<Vec<_>>()))
        }
        _ => None,
    }
}

/// The tokens, with parameters replaced by what they stand for. Equivalent declarations have the same spelling.
pub(crate) fn spelling(tu: &mut Tu, scope: ScopeId, span: ast::Span) -> Args {
    let mut spelled = Vec::with_capacity((span.end - span.start) as usize);
    for pos in span.start..span.end {
        let text = tu.token(pos).text;
        let meaning = match tu.scopes[scope].this {
            Some(this) if text == sym::THIS => Some(Arg::Type(this)),
            _ => free_name(tu, pos).and_then(|name| meaning(tu, scope, name, pos)),
        };
        spelled.push(meaning.unwrap_or(Arg::Token(text)));
    }
    tu.intern_args(&spelled)
}

/// The spelling of tokens that cannot be analysed until parameters have arguments.
pub(crate) fn opaque(tu: &mut Tu, env: Env, span: ast::Span) -> Option<Args> {
    tu.scopes[env.scope]
        .is_dependent
        .then(|| spelling(tu, env.scope, span))
        .filter(|&spelled| tu.are_dependent(spelled))
}

pub(crate) fn opaque_type(tu: &mut Tu, env: Env, span: ast::Span) -> Sem<Option<Type>> {
    Ok(opaque(tu, env, span).map(|spelled| tu.intern_type(TypeKind::Opaque(spelled))))
}

/// A dependent expression as a template argument.
pub(crate) fn value<'a>(tu: &mut Tu<'a>, env: Env, expr: &'a ast::Expr<'a>) -> Sem<Option<Arg>> {
    Ok(opaque(tu, env, expr.span).map(|spelled| match tu.args(spelled) {
        [only @ (Arg::ValueParam(_) | Arg::Opaque(_))] => *only,
        _ => noted(tu, env, Arg::Opaque(spelled), Source::Value(expr)),
    }))
}

/// Remembers where `opaque` comes from, in case a symbol has to spell it.
pub(crate) fn noted<'a>(tu: &mut Tu<'a>, env: Env, opaque: Arg, source: Source<'a>) -> Arg {
    tu.instances.sources.insert(opaque, (env, source));
    opaque
}

/// How many declarations deep [`was_dependent`] follows a local's type.
const DEEPEST_LOCAL: u32 = 8;

/// Whether the tokens were dependent in the template that `scope` instantiates.
pub(crate) fn was_dependent(tu: &Tu, scope: ScopeId, span: ast::Span) -> bool {
    tu.scopes[scope].in_template && mentions_parameter(tu, scope, span, DEEPEST_LOCAL)
}

fn mentions_parameter(tu: &Tu, scope: ScopeId, span: ast::Span, fuel: u32) -> bool {
    span.range().any(|pos| {
        let Some(name) = free_name(tu, pos) else { return matches!(tu.token(pos).text, sym::THIS | sym::AUTO) };
        match lookup::local(tu, scope, name, pos) {
            None => templated_class_with(tu, scope, name).is_some(),
            Some((home, Entity::Variable(variable))) => match tu.variable_info[variable].type_span {
                Some(declared) if fuel > 0 && declared.end <= pos => mentions_parameter(tu, home, declared, fuel - 1),
                _ => true,
            },
            Some((_, Entity::Functions(_) | Entity::Namespace(_))) => false,
            Some((home, _)) => tu.scopes[home].in_template,
        }
    })
}

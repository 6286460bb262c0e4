//! What symbols need beyond types: ABI tags, and the dependent expressions in templates' signatures.

mod expression;

use crate::prelude::*;
use crate::template::{self, deduce};
use crate::{attribute, function};
use cxx::mangle;

/// Where an expression that a pattern knows only by its spelling was last seen.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    Value(&'a ast::Expr<'a>),
    Path(&'a ast::Path<'a>),
    Decltype(&'a ast::Expr<'a>),
}

/// A specialisation's symbol spells its template's signature, and so do those of the entities local to it.
pub(crate) fn prepare(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    let functions = tu
        .ancestors(Parent::Function(id))
        .filter_map(|outer| if let Parent::Function(it) = outer { Some(it) } else { None });
    for function in functions.collect::<Vec<_>>() {
        function::redeclaration::gather(tu, function)?;
        let tagged =
            tu.function_info[function].sites.iter().find_map(|site| attribute::find(tu, site.attributes(), "abi_tag"));
        if let Some(open) = tagged.and_then(|attribute| attribute.arguments) {
            note_tags(tu, mangle::Entity::Function(function), open - 1..open);
        }
        if let Some(instance) =
            tu.functions[function].instance.filter(|instance| tu.instances.spelled.insert(instance.template))
        {
            signature(tu, instance.template).probe()?;
        }
    }
    Ok(())
}

fn signature(tu: &mut Tu, template: TemplateId) -> Sem<()> {
    template::function::pattern(tu, template)?;
    // Another template may have spelled the same since, with other parameters' names.
    let site = template::site(tu, template)?;
    let mut pending = vec![Arg::Type(template::function::pattern_at(tu, Some(template), site, &[])?)];
    let mut seen = base::HashSet::default();
    while let Some(arg) = pending.pop() {
        if !tu.is_dependent_arg(arg) || !seen.insert(arg) {
            continue;
        }
        let Some(pieces) = expression::pieces(tu, site, arg).probe()?.flatten() else {
            pending.extend(deduce::parts(tu, arg));
            continue;
        };
        pending.extend(pieces.iter().filter_map(|&piece| match piece {
            mangle::Piece::Type(ty) => Some(Arg::Type(ty)),
            mangle::Piece::Value(value) => Some(value),
            mangle::Piece::Arguments(args) => Some(Arg::Pack(args)),
            _ => None,
        }));
        tu.mangling.expressions.insert((template, arg), pieces);
    }
    Ok(())
}

/// Records the arguments of any `abi_tag` attribute whose name is among these tokens.
pub(crate) fn note_tags(tu: &mut Tu, entity: mangle::Entity, tokens: std::ops::Range<Pos>) {
    let is_name = |&pos: &Pos| {
        matches!(tu.text(tu.token(pos).text), "abi_tag" | "__abi_tag__") && tu.token(pos + 1).text == sym::L_PAREN
    };
    let arguments = tokens.filter(is_name).flat_map(|pos| (pos + 2..tu.tokens.partners[pos as usize + 1]).step_by(2));
    let tags: Vec<_> = arguments.map(|pos| tu.intern(tu.text(tu.token(pos).text).trim_matches('"'))).collect();
    if !tags.is_empty() {
        tu.mangling.tags.insert(entity, tags);
    }
}

//! Fills in [`cxx::DebugFacts`]. Nothing here may refuse a program, and without `-G` nothing here runs.

use crate::class::hierarchy;
use crate::lookup::{self, Context, Want};
use crate::prelude::*;
use crate::{layout, reach};
use cxx::{Alias, AliasId, Declared, EnumId};

fn is_wanted(tu: &Tu) -> bool {
    tu.target.debug == target::DebugInfo::Full
}

/// Notes the alias, if any, by which `specs` give the type.
pub(crate) fn note_specifiers<'a>(tu: &mut Tu<'a>, env: Env, declared: Declared, specs: &ast::DeclSpecs<'a>) {
    if let (true, ast::TypeSpec::Named(path)) = (is_wanted(tu), specs.ty)
        && let Ok(Some(alias)) = reach::quietly(tu, |tu| alias_named(tu, env, path))
    {
        tu.debug.written_with.insert(declared, alias);
    }
}

/// Lookup gives only the type. Of the aliases with that name and type, this takes the nearest that it could have found.
fn alias_named<'a>(tu: &mut Tu<'a>, env: Env, path: &ast::Path<'a>) -> Sem<Option<AliasId>> {
    let (name, context) = (lookup::key(&path.last), lookup::qualifier(tu, env, path, None)?);
    let Some(Entity::Type(ty) | Entity::AlignedType(ty, _)) = lookup::segment(tu, env, context, &path.last, Want::Any)?
    else {
        return Ok(None);
    };
    let searched: Vec<Parent> = match context {
        None if lookup::template_parameter(tu, env.scope, name, path.last.pos).is_some() => return Ok(None),
        None => tu.ancestors(tu.owner(env)).collect(),
        Some(Context::Namespace(namespace)) => vec![Parent::Namespace(namespace)],
        Some(Context::Type(class)) => tu.class_of(class).map(Parent::Class).into_iter().collect(),
    };
    let distance = |&alias: &AliasId| {
        let home = tu.debug.aliases[alias].parent;
        let sees = |&from: &Parent| match (from, home) {
            (Parent::Class(derived), Parent::Class(base)) => derived == base || hierarchy::has_base(tu, derived, base),
            _ => from == home,
        };
        let is_used = matches!(home, Parent::Namespace(_));
        Some((searched.iter().position(sees).or(is_used.then_some(usize::MAX))?, alias))
    };
    let candidates = tu.debug.aliases_by_meaning.get(&(name, ty)).into_iter().flatten();
    Ok(candidates.filter_map(distance).min().map(|(_, alias)| alias))
}

pub(crate) fn note_alias<'a>(tu: &mut Tu<'a>, env: Env, site: Site<'a>, ty: Type) {
    if !is_wanted(tu) || tu.scopes[env.scope].is_dependent {
        return;
    }
    let (name, specs) = match (site.declaration.kind, site.declarator()) {
        (ast::DeclarationKind::Alias { name, ty, .. }, _) => (name, ty.specs),
        (_, Some((specs, declared))) if let Some(path) = declared.declarator.name => (lookup::key(&path.last), specs),
        _ => return,
    };
    let (parent, pos) = (tu.owner(env), site.declaration.span.start);
    let alias = tu.debug.aliases.push(Alias { name, parent, pos, ty });
    note_specifiers(tu, env, Declared::Alias(alias), specs);
    tu.debug.aliases_by_meaning.entry((name, ty)).or_default().push(alias);
}

pub(crate) fn note_enumerator(tu: &mut Tu, id: EnumId, name: Name, value: i128) {
    if is_wanted(tu) {
        tu.debug.enumerators.entry(id).or_default().push((name, value));
    }
}

pub(crate) fn note_template_arguments(tu: &mut Tu, function: FunctionId, body: ScopeId) {
    if !is_wanted(tu) {
        return;
    }
    let lists = tu.enclosing(body).filter_map(|(_, scope)| match scope.kind {
        ScopeKind::Template { parameters, args, .. } => Some(parameters.iter().zip(args)),
        _ => None,
    });
    let named = lists.flatten().filter_map(|(parameter, &arg)| Some((parameter.name?, arg))).collect();
    tu.debug.template_arguments.insert(function, named);
}

/// A debugger follows pointers that the code only passes on. No template is instantiated for that.
pub(crate) fn lay_out_pointees(tu: &mut Tu, is_compiled: impl Fn(&Tu, VariableId) -> bool) {
    if !is_wanted(tu) {
        return;
    }
    let variables = tu.variables.iter().filter(|&(id, _)| is_compiled(tu, id));
    let mut pending: Vec<Type> = variables.map(|(_, variable)| variable.ty).collect();
    let mut seen = base::HashSet::default();
    while let Some(ty) = pending.pop() {
        pending.extend(tu.pointee(ty).or(tu.referent(ty)).or(tu.element(ty)));
        let Some(class) = tu.class_of(ty).filter(|&class| seen.insert(class)) else { continue };
        let is_templated = tu.ancestors(Parent::Class(class)).any(|outer| match outer {
            Parent::Class(outer) => tu.classes[outer].instance.is_some(),
            _ => false,
        });
        if tu.classes[class].layout.is_none() && !is_templated {
            _ = reach::quietly(tu, |tu| layout::of_class(tu, class, tu.tokens.end));
        }
        let class = &tu.classes[class];
        pending.extend(class.bases.iter().map(|base| tu.classes[base.class].ty));
        pending.extend(class.fields.iter().map(|&field| tu.fields[field].ty));
    }
}

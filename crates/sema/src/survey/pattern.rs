//! The scopes of templates whose parameters stand for themselves.

use crate::lookup::{self, Context, Want};
use crate::prelude::*;
use crate::{class, template};
use cxx::Instance;

/// What the qualifier of a declaration's name names.
pub(super) struct Owner {
    pub scope: ScopeId,
    /// How many of the declaration's template heads are those of the classes around it.
    pub heads: usize,
}

pub(super) fn parameter_scope<'a>(
    tu: &mut Tu<'a>,
    parent: ScopeId,
    parameters: &'a [ast::TemplateParameter<'a>],
    depth: u16,
) -> ScopeId {
    let args = template::identities(tu, parameters, depth);
    let scope = tu.new_scope(parent, ScopeKind::Template { parameters, args: tu.list(&args), template: None });
    (tu.scopes[scope].depth, tu.scopes[scope].is_dependent) = (depth + 1, true);
    scope
}

/// For the heads that a declaration at namespace scope starts with.
pub(crate) fn head_scopes<'a>(tu: &mut Tu<'a>, parent: ScopeId, heads: &'a [ast::TemplateHead<'a>]) -> ScopeId {
    let heads = (0..).zip(heads.iter().filter(|head| !head.parameters.is_empty()));
    heads.fold(parent, |scope, (depth, head)| parameter_scope(tu, scope, head.parameters, depth))
}

/// The members' scope of a class as it is written, in a scope where its parameters stand for themselves.
pub(crate) fn class_scope<'a>(tu: &mut Tu<'a>, parent: ScopeId, spec: &'a ast::ClassSpec<'a>) -> Sem<ScopeId> {
    if let Some(&known) = tu.survey.scopes.get(&(parent, spec.pos, 0)) {
        return Ok(known);
    }
    let name = spec.name.and_then(|path| lookup::identifier(&path.last));
    let class = class::create(tu, name, tu.scopes[parent].owner, spec.pos, class::Source::Instance);
    let own = Arg::Type(tu.classes[class].ty);
    let spelling = tu.intern_args(&[own]);
    tu.classes[class].ty = tu.intern_type(TypeKind::Opaque(spelling));
    tu.class_info[class].completion = Memo::Done(class::Completion::Defined);
    class::define(tu, class, parent, spec)?;
    let scope = class::scope(tu, class, spec.pos)?;
    tu.survey.scopes.insert((parent, spec.pos, 0), scope);
    Ok(scope)
}

/// How many template heads a definition of one of the class's members starts with.
pub(super) fn template_depth(tu: &Tu, class: ClassId) -> usize {
    let is_instantiated =
        |outer: &Parent| matches!(outer, &Parent::Class(class) if tu.class_info[class].bound.is_some());
    tu.ancestors(Parent::Class(class)).filter(is_instantiated).count()
}

pub(super) fn qualifier<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    declaration: &'a ast::Declaration<'a>,
    name: &ast::Path<'a>,
) -> Sem<Owner> {
    let lexical = head_scopes(tu, home, declaration.heads);
    let env = Env::at(lexical).unevaluated().without_access_checks();
    let (mut owner, mut patterns) = (name.global.then_some(ScopeId::GLOBAL), 0);
    for segment in name.qualifier {
        let entity = match owner.map(|scope| tu.scopes[scope].kind) {
            Some(ScopeKind::Class(class)) => {
                let found = lookup::member::find(tu, class, lookup::key(segment), Pos::MAX - 1, Want::Qualifier)?;
                found
                    .map_or_else(|| lookup::undeclared(tu, None, lookup::key(segment), segment.pos), |it| Ok(it.entity))
            }
            Some(ScopeKind::Namespace(namespace)) => {
                lookup::require_segment(tu, env, Some(Context::Namespace(namespace)), segment, Want::Qualifier)
            }
            _ => lookup::require_segment(tu, env, None, segment, Want::Qualifier),
        }?;
        if let Entity::Namespace(namespace) = entity {
            owner = Some(ScopeId::of_namespace(namespace));
            continue;
        }
        if let Some((members, is_template)) = owner.map_or(Ok(None), |outer| defined_outside(tu, outer, segment))? {
            (owner, patterns) = (Some(members), patterns + usize::from(is_template));
            continue;
        }
        let ty = lookup::type_of(tu, env, entity, segment)?;
        owner = Some(match tu.kind(ty) {
            TypeKind::Class(class) => class::scope(tu, class, segment.pos)?,
            TypeKind::Specialization(Arg::Template(template), args) => {
                patterns += 1;
                of_specialization(tu, Instance { template, args }, ty, segment.pos)?
            }
            _ => return fail!(tu, segment.pos, "{} is not a class", ty),
        });
    }
    let scope = owner.unwrap_or(home);
    let instances = if let ScopeKind::Class(class) = tu.scopes[scope].kind { template_depth(tu, class) } else { 0 };
    Ok(Owner { scope, heads: patterns + instances })
}

/// The members' scope of a class that a class template only declares, and whether that is a template itself.
fn defined_outside(tu: &mut Tu, outer: ScopeId, segment: &ast::Segment) -> Sem<Option<(ScopeId, bool)>> {
    let (outline, is_in_template) = (tu.outline, tu.scopes[outer].is_dependent);
    let defines = |entry: &&Entry| is_in_template && entry.kind == EntryKind::Class && entry.pos < segment.pos;
    for entry in outline.qualified.get(lookup::key(segment)).iter().filter(defines) {
        let home = ScopeId::of_namespace(NamespaceId::new(outline.items[entry.item].namespace.index()));
        let site = crate::site::of_entry(tu, home, entry)?;
        let Some((spec, name)) = site.class_spec().zip(site.path(entry.kind)) else { continue };
        let owner = qualifier(tu, home, site.declaration, name)?;
        if owner.scope == outer {
            let (heads, key) = (site.declaration.heads, (outer, spec.pos, u64::MAX));
            let fresh = head_scopes(tu, outer, heads);
            let parent = *tu.survey.scopes.entry(key).or_insert(fresh);
            return class_scope(tu, parent, spec).map(|it| Some((it, heads.len() > owner.heads)));
        }
    }
    Ok(None)
}

/// The members' scope of the template or partial specialisation whose own arguments these are.
fn of_specialization(tu: &mut Tu, instance: Instance, ty: Type, pos: Pos) -> Sem<ScopeId> {
    let chosen = template::specialization::choose(tu, instance, pos)?;
    let Some((scope, spec)) = chosen.and_then(|chosen| Some((chosen.scope, chosen.site.class_spec()?))) else {
        return fail!(tu, pos, "the type {} is incomplete", ty);
    };
    let outer = tu.scopes[scope].parent.unwrap_or(ScopeId::GLOBAL);
    tu.scopes[scope].depth = tu.scopes[outer].depth + 1;
    let parent = *tu.survey.scopes.entry((outer, spec.pos, u64::MAX)).or_insert(scope);
    let members = class_scope(tu, parent, spec)?;
    if let ScopeKind::Class(class) = tu.scopes[members].kind {
        (tu.classes[class].ty, tu.classes[class].instance) = (ty, Some(instance));
    }
    Ok(members)
}

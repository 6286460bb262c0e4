//! Constraints: their satisfaction and their ordering [temp.constr], and requires-expressions [expr.prim.req].

use super::arguments::{self, Binder, Written};
use super::{dependence, pack};
use crate::lookup::{self, Want};
use crate::memo::Boundary;
use crate::prelude::*;
use crate::types::{self, placeholder};
use crate::{consteval, expr, noexcept, point};
use cxx::Instance;
use std::cmp::Ordering;

#[derive(Clone, Copy)]
enum Constraint<'a> {
    Expr(&'a ast::Expr<'a>, Env),
    /// A type-constraint on this argument.
    Type(&'a ast::Path<'a>, Type, Env),
}

pub(super) fn is_constrained(site: Site) -> bool {
    let constrains =
        |parameter: &ast::TemplateParameter| matches!(parameter.kind, ast::TemplateParameterKind::Type(Some(_)));
    let is_constrained_auto =
        |parameter: &ast::Parameter| matches!(parameter.specs.ty, ast::TypeSpec::Auto { constraint: Some(_), .. });
    site.head.is_some_and(|head| head.requires.is_some() || head.parameters.iter().any(constrains))
        || site.declarator().is_some_and(|(_, declarator)| declarator.requires.is_some())
        || site.function().is_some_and(|function| function.parameters.iter().any(is_constrained_auto))
}

/// Whether one declaration has constraints and the other has none.
pub(crate) fn differ(first: Site, second: Site) -> bool {
    is_constrained(first) != is_constrained(second)
}

/// Visits a declaration's associated constraints in order, while `visit` says yes. `scope` binds its parameters.
fn all_associated<'a>(
    tu: &mut Tu<'a>,
    site: Site<'a>,
    scope: ScopeId,
    visit: &mut dyn FnMut(&mut Tu<'a>, Constraint<'a>) -> Sem<bool>,
) -> Sem<bool> {
    let env = Env::at(scope).unevaluated();
    let args = if let ScopeKind::Template { args, .. } = tu.scopes[scope].kind { args } else { &[] };
    for (parameter, &arg) in placeholder::template_parameters(tu, site).iter().zip(args) {
        let ast::TemplateParameterKind::Type(Some(concept)) = parameter.kind else { continue };
        let elements = if let Arg::Pack(elements) = arg { tu.args(elements) } else { std::slice::from_ref(&arg) };
        for ty in elements.iter().filter_map(|element| element.as_type()) {
            if !visit(tu, Constraint::Type(concept, ty, env))? {
                return Ok(false);
            }
        }
    }
    if let Some(clause) = site.head.and_then(|head| head.requires)
        && !visit(tu, Constraint::Expr(clause, env))?
    {
        return Ok(false);
    }
    let Some(clause) = site.declarator().and_then(|(_, declarator)| declarator.requires) else { return Ok(true) };
    let declared = site.function().map_or(&[][..], |function| function.parameters);
    let Some(parameters) = types::function::parameters(tu, env, declared).probe()? else { return Ok(false) };
    // In a lambda, `this` is that of the function around it.
    let is_lambda = matches!(tu.scopes[site.scope].owner, Parent::Class(class) if tu.classes[class].is_closure);
    let qualifiers = site.function().filter(|_| !is_lambda).map_or(Qualifiers::empty(), |function| function.qualifiers);
    let this = crate::function::this_type(tu, site).map(|class| class.with(qualifiers));
    let scope = tu.this_scope(parameters.env.scope, ScopeKind::CompleteClass, this);
    visit(tu, Constraint::Expr(clause, env.within(scope)))
}

pub(crate) fn hold<'a>(tu: &mut Tu<'a>, site: Site<'a>, scope: ScopeId) -> Sem<bool> {
    Ok(!is_constrained(site) || all_associated(tu, site, scope, &mut is_satisfied)?)
}

pub(crate) fn require<'a>(tu: &mut Tu<'a>, instance: Instance, site: Site<'a>, pos: Pos) -> Sem<()> {
    if is_constrained(site) {
        let scope = super::bind(tu, Some(instance.template), site, tu.args(instance.args));
        if !hold(tu, site, scope)? {
            let failed = tu.instances.unsatisfied.take().map_or(Detail::Text("its constraints"), Detail::Tokens);
            return fail!(tu, pos, "{} does not satisfy {}", instance, failed);
        }
    }
    Ok(())
}

fn is_satisfied<'a>(tu: &mut Tu<'a>, constraint: Constraint<'a>) -> Sem<bool> {
    let holds = point::tentatively(tu, true, |tu| evaluate(tu, constraint))?;
    tu.instances.unsatisfied = match constraint {
        _ if holds => None,
        Constraint::Type(concept, ..) => Some(concept.span),
        // The operand that failed says more.
        Constraint::Expr(
            ast::Expr { kind: ast::ExprKind::Paren(_) | ast::ExprKind::Binary(sym::AMP_AMP, ..), .. },
            _,
        ) => tu.instances.unsatisfied,
        Constraint::Expr(clause, _) => Some(clause.span),
    };
    Ok(holds)
}

fn evaluate<'a>(tu: &mut Tu<'a>, constraint: Constraint<'a>) -> Sem<bool> {
    let (clause, env) = match constraint {
        Constraint::Type(concept, ty, env) => return type_satisfies(tu, env, concept, ty),
        Constraint::Expr(clause, env) => (clause, env),
    };
    let mut part = |clause| is_satisfied(tu, Constraint::Expr(clause, env));
    match clause.kind {
        ast::ExprKind::Paren(inner) => part(inner),
        ast::ExprKind::Binary(sym::AMP_AMP, left, right) => Ok(part(left)? && part(right)?),
        ast::ExprKind::Binary(sym::PIPE_PIPE, left, right) => Ok(part(left)? || part(right)?),
        _ => {
            let Some(value) = expr::value(tu, env, clause).probe()? else {
                let ast::ExprKind::Path(path) = clause.kind else { return Ok(false) };
                return holds_without_invalid_arguments(tu, env, path, None);
            };
            if value.ty.unqualified() != Type::BOOL {
                return fatal!(tu, clause.span.start, "a constraint has the type {}, not 'bool'", value.ty);
            }
            let value = tu.rvalue(value);
            Ok(consteval::evaluate(tu, value).map_err(|fail| Fail::Fatal(fail.problem()))? != Const::Int(0))
        }
    }
}

fn concept_named<'a>(tu: &mut Tu<'a>, env: Env, path: &ast::Path<'a>) -> Sem<TemplateId> {
    match lookup::require(tu, env, path, Want::Any)? {
        Entity::Template(template) if tu.templates[template].kind == TemplateKind::Concept => Ok(template),
        _ => fail!(tu, path.last.pos, "{} is not a concept", lookup::key(&path.last)),
    }
}

/// The concept that a path names, with `first` before its own arguments.
fn concept_id<'a>(tu: &mut Tu<'a>, env: Env, path: &ast::Path<'a>, first: Option<Type>) -> Sem<Instance> {
    let template = concept_named(tu, env, path)?;
    let mut written: Vec<_> = first.map(|ty| Written::Arg(Arg::Type(ty))).into_iter().collect();
    written.extend(arguments::written(tu, env, path.last.arguments.unwrap_or_default())?);
    match arguments::complete(tu, env, template, &written, path.last.pos)? {
        Some(args) => Ok(Instance { template, args }),
        None => fail!(tu, path.last.pos, "the arguments of {} are dependent", template),
    }
}

pub(crate) fn type_satisfies<'a>(tu: &mut Tu<'a>, env: Env, concept: &ast::Path<'a>, ty: Type) -> Sem<bool> {
    match concept_id(tu, env, concept, Some(ty)).probe()? {
        Some(instance) => concept_holds(tu, instance, concept.span.start),
        None => holds_without_invalid_arguments(tu, env, concept, Some(ty)),
    }
}

/// An argument that cannot be formed fails only the atomic constraints that use it [temp.constr.atomic]. Its parameter
/// is bound to a token, which is neither a type nor a value.
fn holds_without_invalid_arguments<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    path: &ast::Path<'a>,
    first: Option<Type>,
) -> Sem<bool> {
    let Some(template) = concept_named(tu, env, path).probe()? else { return Ok(false) };
    let (mut binder, pos) = (Binder::new(tu, template)?, path.last.pos);
    let written = path.last.arguments.unwrap_or_default();
    binder.args.extend(first.map(Arg::Type));
    if binder.parameters.iter().any(|parameter| parameter.is_pack)
        || written.iter().any(|argument| argument.expansion.is_some())
        || binder.args.len() + written.len() != binder.parameters.len()
    {
        return Ok(false);
    }
    for argument in written {
        let converted = arguments::one(tu, env, argument.kind).and_then(|one| binder.convert(tu, env, one, 0, pos));
        binder.args.push(converted.probe()?.unwrap_or(Arg::Token(sym::EMPTY)));
    }
    let args = tu.intern_args(&binder.args);
    concept_holds(tu, Instance { template, args }, pos)
}

fn definition<'a>(tu: &mut Tu<'a>, instance: Instance) -> Sem<Constraint<'a>> {
    let site = super::site(tu, instance.template)?;
    let ast::DeclarationKind::Concept(_, clause) = site.declaration.kind else {
        return fatal!(tu, site.declaration.span.start, "expected a concept");
    };
    Ok(Constraint::Expr(
        clause,
        Env::at(super::bind(tu, Some(instance.template), site, tu.args(instance.args))).unevaluated(),
    ))
}

pub(crate) fn concept_holds(tu: &mut Tu, instance: Instance, pos: Pos) -> Sem<bool> {
    let refusals = point::refusals(tu);
    let (holds, answer) = tu.watched(|tu| {
        tu.memoized(
            Boundary::Instantiation,
            instance,
            pos,
            |tu| tu.instances.concepts.entry(instance).or_default(),
            |tu| definition(tu, instance).and_then(|clause| is_satisfied(tu, clause)),
        )
    });
    // Compilers remember what a point hid. A cycle is only of laziness's making.
    if matches!((holds, answer), (Ok(false), Answer::ForNow)) && point::refusals(tu) == refusals {
        tu.instances.concepts.remove(&instance);
    }
    holds
}

/// The value of a requires-expression.
pub(crate) fn are_met<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    parameters: &'a [ast::Parameter<'a>],
    requirements: &[ast::Requirement<'a>],
) -> Sem<bool> {
    let Some(parameters) = types::function::parameters(tu, env.unevaluated(), parameters).probe()? else {
        return Ok(false);
    };
    for &requirement in requirements {
        if point::tentatively(tu, true, |tu| is_met(tu, parameters.env, requirement)).probe()? != Some(true) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is_met<'a>(tu: &mut Tu<'a>, env: Env, requirement: ast::Requirement<'a>) -> Sem<bool> {
    match requirement {
        ast::Requirement::Type(path) => lookup::type_named(tu, env, path, Want::Any).map(|_| true),
        ast::Requirement::Nested(clause) => is_satisfied(tu, Constraint::Expr(clause, env)),
        ast::Requirement::Expr { expr, noexcept, result } => {
            let value = expr::value(tu, env, expr)?;
            let ty = tu.declared_type(value);
            crate::special::require_destructible(tu, env, ty, value.pos)?;
            Ok((!noexcept || noexcept::of_expr(tu, value)?)
                && result.map_or(Ok(true), |concept| type_satisfies(tu, env, concept, ty))?)
        }
    }
}

/// A constraint's normal form. An atom is its place in the source and its spelling under the arguments at hand.
enum Normal {
    Atom(Pos, Args),
    All(Vec<Normal>),
    Any(Vec<Normal>),
}

fn normalize<'a>(tu: &mut Tu<'a>, constraint: Constraint<'a>) -> Sem<Normal> {
    let (span, env, id) = match constraint {
        Constraint::Type(concept, ty, env) => (concept.span, env, concept_id(tu, env, concept, Some(ty)).probe()?),
        Constraint::Expr(clause, env) => match clause.kind {
            ast::ExprKind::Paren(inner) => return normalize(tu, Constraint::Expr(inner, env)),
            ast::ExprKind::Binary(operator @ (sym::AMP_AMP | sym::PIPE_PIPE), left, right) => {
                let parts =
                    vec![normalize(tu, Constraint::Expr(left, env))?, normalize(tu, Constraint::Expr(right, env))?];
                return Ok(if operator == sym::AMP_AMP { Normal::All(parts) } else { Normal::Any(parts) });
            }
            ast::ExprKind::Path(path) => (clause.span, env, concept_id(tu, env, path, None).probe()?),
            _ => (clause.span, env, None),
        },
    };
    crate::volume::check(tu, span.start)?;
    match id {
        Some(instance) => definition(tu, instance).and_then(|clause| normalize(tu, clause)),
        None => Ok(Normal::Atom(span.start, dependence::spelling(tu, env.scope, span))),
    }
}

/// Whether `premises`, all true, imply that one of `conclusions` is.
fn implies(premises: &[&Normal], conclusions: &[&Normal]) -> bool {
    fn replaced<'n>(list: &[&'n Normal], index: usize, with: impl IntoIterator<Item = &'n Normal>) -> Vec<&'n Normal> {
        list[..index].iter().chain(&list[index + 1..]).copied().chain(with).collect()
    }
    let shares_atom = premises.iter().any(|premise| {
        conclusions.iter().any(
            |conclusion| matches!((premise, conclusion), (Normal::Atom(a, x), Normal::Atom(b, y)) if (a, x) == (b, y)),
        )
    });
    let position = |list: &[&Normal], wants_all: bool| {
        list.iter().position(|normal| matches!((normal, wants_all), (Normal::All(_), true) | (Normal::Any(_), false)))
    };
    let parts = |normal| if let &Normal::All(ref parts) | &Normal::Any(ref parts) = normal { &parts[..] } else { &[] };
    if shares_atom {
        true
    } else if let Some(at) = position(premises, true) {
        implies(&replaced(premises, at, parts(premises[at])), conclusions)
    } else if let Some(at) = position(conclusions, false) {
        implies(premises, &replaced(conclusions, at, parts(conclusions[at])))
    } else if let Some(at) = position(conclusions, true) {
        parts(conclusions[at]).iter().all(|part| implies(premises, &replaced(conclusions, at, [part])))
    } else if let Some(at) = position(premises, false) {
        parts(premises[at]).iter().all(|part| implies(&replaced(premises, at, [part]), conclusions))
    } else {
        false
    }
}

/// `Greater` if the first declaration is more constrained. Each comes with the scope that binds its parameters.
pub(crate) fn compare<'a>(tu: &mut Tu<'a>, first: (Site<'a>, ScopeId), second: (Site<'a>, ScopeId)) -> Sem<Ordering> {
    if !is_constrained(first.0) || !is_constrained(second.0) {
        return Ok(is_constrained(first.0).cmp(&is_constrained(second.0)));
    }
    // Two parameters stay apart even where they have the same argument.
    let patterns = [first, second].map(|(site, scope)| {
        let is_template = !placeholder::template_parameters(tu, site).is_empty();
        let outer = tu.scopes[scope].parent.filter(|_| is_template);
        (site, outer.map_or(scope, |outer| super::pattern_scope(tu, None, Site { scope: outer, ..site }, &[])))
    });
    match subsumption(tu, patterns[0], patterns[1])? {
        Ordering::Equal if patterns[0].1 != first.1 => subsumption(tu, first, second),
        order => Ok(order),
    }
}

fn subsumption<'a>(tu: &mut Tu<'a>, first: (Site<'a>, ScopeId), second: (Site<'a>, ScopeId)) -> Sem<Ordering> {
    let mut normal_form = |(site, scope)| {
        let mut parts = Vec::new();
        all_associated(tu, site, scope, &mut |tu, constraint| {
            normalize(tu, constraint).map(|normal| parts.push(normal)).map(|()| true)
        })?;
        Ok(Normal::All(parts))
    };
    let (own, other) = (normal_form(first)?, normal_form(second)?);
    Ok(implies(&[&own], &[&other]).cmp(&implies(&[&other], &[&own])))
}

pub(crate) fn compare_functions(tu: &mut Tu, first: FunctionId, second: FunctionId) -> Sem<Ordering> {
    let site = |function: FunctionId| tu.function_info[function].sites.first().map(|&site| (site, site.scope));
    let is_explicit = |function: FunctionId| tu.functions[function].kind == FunctionKind::ExplicitObject;
    let parameters = |function| {
        &tu.signature_of(function).parameters
            [usize::from(is_explicit(function) && is_explicit(first) != is_explicit(second))..]
    };
    let (Some(own), Some(other)) = (site(first), site(second)) else { return Ok(Ordering::Equal) };
    if !is_constrained(own.0) && !is_constrained(other.0) {
        return Ok(Ordering::Equal);
    }
    if parameters(first) == parameters(second) || have_same_patterns(tu, first, second)? {
        compare(tu, own, other)
    } else {
        Ok(Ordering::Equal)
    }
}

/// Templates are compared as they are written, whatever their default arguments make of them [temp.func.order].
fn have_same_patterns(tu: &mut Tu, first: FunctionId, second: FunctionId) -> Sem<bool> {
    let mut patterns = |function: FunctionId| {
        let cxx::Function { instance, pos, .. } = tu.functions[function];
        instance.map(|it| super::function::parameter_patterns(tu, it.template, Args::EMPTY, pos)).transpose()
    };
    let own = patterns(first)?;
    Ok(own.is_some() && own == patterns(second)?)
}

/// The spelling of a declaration's constraints and non-type parameters, which redeclarations share.
pub(crate) fn head_spelling<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> Sem<Args> {
    let env = Env::at(super::pattern_scope(tu, None, site, &[])).unevaluated();
    let mut parts = Vec::new();
    for parameter in placeholder::template_parameters(tu, site) {
        parts.push(Arg::Token(if parameter.is_pack { sym::ELLIPSIS } else { sym::COMMA }));
        match parameter.kind {
            ast::TemplateParameterKind::Type(None) => {}
            ast::TemplateParameterKind::Type(Some(path)) => {
                parts.push(Arg::Template(concept_named(tu, env, path)?));
                let arguments = ast::Span { start: path.last.pos + 1, end: path.span.end };
                parts.push(Arg::Pack(dependence::spelling(tu, env.scope, arguments)));
            }
            ast::TemplateParameterKind::Template(_) => parts.push(Arg::Token(sym::TEMPLATE)),
            ast::TemplateParameterKind::Value(declared)
                if declared.expansion.is_some_and(|names| pack::names_any(tu, env, names, parameter.pos)) => {}
            ast::TemplateParameterKind::Value(declared) => {
                parts.extend(
                    types::function::parameter(tu, env, declared)?.0.into_iter().map(|ty| Arg::Type(ty.unqualified())),
                );
            }
        }
    }
    let clauses =
        [site.head.and_then(|head| head.requires), site.declarator().and_then(|(_, declarator)| declarator.requires)];
    for clause in clauses.into_iter().flatten() {
        parts.push(Arg::Pack(dependence::spelling(tu, env.scope, clause.span)));
    }
    Ok(tu.intern_args(&parts))
}

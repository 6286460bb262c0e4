//! The names that a host function declares. Each is known by its syntax, and is analysed when lookup first finds it.

use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::types::{self, placeholder};
use crate::{consteval, point, stmt, variable};
use ast::Specifiers;
use base::{HashMap, IdVec};
use cxx::{Storage, VariableFlags};
use parse::NameClass;

base::define_id! {
    pub(crate) struct LocalId;
}

#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// With whether it is that of a class around the function.
    TemplateParameter(&'a ast::TemplateParameter<'a>, bool),
    Parameter(&'a ast::Parameter<'a>),
    InitCapture(&'a ast::Capture<'a>),
    /// With the range, for the variable of a range-based loop.
    Declarator(Site<'a>, Option<&'a ast::Expr<'a>>),
    /// A class, an enumeration or an enumerator.
    Specifier(&'a ast::DeclSpecs<'a>),
    /// Any declaration without declarators.
    Whole(&'a ast::Declaration<'a>),
    /// It stands in a statement that could not be read, which may declare it.
    Unreadable(Fail),
}

#[derive(Clone, Copy)]
pub(crate) struct Local<'a> {
    pub name: Name,
    pub scope: ScopeId,
    /// Its scope starts here.
    pub visible: Pos,
    /// The tokens that its meaning comes from.
    pub span: ast::Span,
    pub source: Source<'a>,
    /// `None` if only analysis can tell.
    pub class: Option<NameClass>,
    pub is_pack: bool,
    /// It has been analysed, is being analysed, or needs no analysis.
    pub is_settled: bool,
    /// What the host compiler says it is.
    pub reported: Option<Sem<Entity<'a>>>,
    /// Why the initialiser of a `const` variable could not be analysed.
    pub initializer_failure: Option<Fail>,
}

#[derive(Default)]
pub(crate) struct State<'a> {
    pub all: IdVec<LocalId, Local<'a>>,
    pub by_name: HashMap<(ScopeId, Name), SmallVec<[LocalId; 1]>>,
    /// The scopes that walks have made, by their parents, their places, and the instance that they are for.
    pub scopes: HashMap<(ScopeId, Pos, u64), ScopeId>,
    /// The statements that have had their names declared.
    pub declared: base::HashSet<(ScopeId, Pos)>,
}

impl<'a> Local<'a> {
    pub fn new(name: Name, scope: ScopeId, span: ast::Span, source: Source<'a>, class: Option<NameClass>) -> Self {
        Local {
            name,
            scope,
            visible: span.end,
            span,
            source,
            class,
            is_pack: false,
            is_settled: false,
            reported: None,
            initializer_failure: None,
        }
    }

    pub fn is_variable(&self) -> bool {
        match self.source {
            Source::Parameter(_) | Source::InitCapture(_) => true,
            Source::Declarator(..) => self.class == Some(NameClass::Value),
            _ => false,
        }
    }

    pub fn specifiers(&self) -> Specifiers {
        if let Source::Declarator(site, _) = self.source { site.specifiers() } else { Specifiers::empty() }
    }

    pub fn is_automatic(&self) -> bool {
        self.is_variable()
            && !self.specifiers().intersects(Specifiers::STATIC | Specifiers::EXTERN | Specifiers::THREAD_LOCAL)
    }

    pub fn is_binding(&self) -> bool {
        matches!(self.source, Source::Declarator(site, _) if site.declarator().is_some_and(|(_, it)| !it.bindings.is_empty()))
    }

    pub fn is_invented(&self) -> bool {
        matches!(self.source, Source::Parameter(parameter) if placeholder::invents(parameter))
    }

    /// Whether its type may come from its initialiser.
    pub fn may_be_deduced(&self) -> bool {
        match self.source {
            Source::Declarator(site, _) => site.declarator().is_some_and(|(specs, declared)| {
                matches!(specs.ty, ast::TypeSpec::Auto { .. })
                    || matches!(declared.declarator.derivations.last(), Some(ast::Derivation::Array(None)))
            }),
            source => matches!(source, Source::InitCapture(_)) || self.is_invented(),
        }
    }

    /// Whether the variable itself is written as `const`.
    pub fn is_const(&self) -> bool {
        let Source::Declarator(site, None) = self.source else { return false };
        site.declarator().is_some_and(|(specs, declared)| {
            declared.bindings.is_empty()
                && match declared.declarator.derivations {
                    _ if specs.specifiers.contains(Specifiers::CONSTEXPR) => true,
                    [] => specs.qualifiers.contains(Qualifiers::CONST),
                    _ => false,
                }
        })
    }
}

pub(super) fn add<'a>(tu: &mut Tu<'a>, local: Local<'a>) -> LocalId {
    let id = tu.survey.all.push(local);
    tu.survey.by_name.entry((local.scope, local.name)).or_default().push(id);
    id
}

/// The latest declaration of `name` that `scope` itself has before `pos`.
pub(super) fn in_scope(tu: &Tu, scope: ScopeId, name: Name, pos: Pos) -> Option<LocalId> {
    let visible = tu.survey.by_name.get(&(scope, name))?.iter().copied().filter(|&id| tu.survey.all[id].visible <= pos);
    // A variable hides a class of its name.
    visible.max_by_key(|&id| tu.survey.all[id].class != Some(NameClass::Type))
}

/// The host function's declaration that an unqualified name refers to, if it refers to one.
pub(crate) fn find(tu: &mut Tu, scope: ScopeId, name: Name, pos: Pos) -> Option<LocalId> {
    let mut next = Some(scope).filter(|_| !tu.survey.by_name.is_empty());
    let mut classes = SmallVec::<[ClassId; 2]>::new();
    while let Some(scope) = next {
        match tu.scopes[scope].kind {
            ScopeKind::Namespace(_) => return None,
            ScopeKind::Class(class) => classes.push(class),
            _ if let Some(id) = in_scope(tu, scope, name, pos) => {
                let is_template_parameter = matches!(tu.survey.all[id].source, Source::TemplateParameter(..));
                return (is_template_parameter || !classes.into_iter().any(|class| has_member(tu, class, name, pos)))
                    .then_some(id);
            }
            _ if lookup::is_bound(tu, scope, name, pos) => return None,
            _ => {}
        }
        next = tu.scopes[scope].parent;
    }
    None
}

fn has_member(tu: &mut Tu, class: ClassId, name: Name, pos: Pos) -> bool {
    !matches!(lookup::member::find(tu, class, name, pos, Want::Any), Ok(None))
}

/// Analyses what `scope` declares as `name` before `pos`, so that lookup finds it.
#[inline]
pub(crate) fn analyse(tu: &mut Tu, scope: ScopeId, name: Name, pos: Pos, want: Want) -> Sem<()> {
    if tu.survey.by_name.is_empty() {
        return Ok(());
    }
    for id in tu.survey.by_name.get(&(scope, name)).cloned().unwrap_or_default() {
        let local = &tu.survey.all[id];
        if !local.is_settled && local.visible <= pos && (want == Want::Any || local.class != Some(NameClass::Value)) {
            settle(tu, id)?;
        }
    }
    Ok(())
}

/// For code that looks a name up without being able to analyse anything.
pub(crate) fn prepare(tu: &mut Tu, scope: ScopeId, name: Name, pos: Pos) -> Sem<()> {
    match find(tu, scope, name, pos) {
        Some(id) => analyse(tu, tu.survey.all[id].scope, name, pos, Want::Any),
        None => Ok(()),
    }
}

/// A failure is not remembered, since the host may report more at another site.
pub(super) fn settle(tu: &mut Tu, id: LocalId) -> Sem<()> {
    tu.survey.all[id].is_settled = true;
    let local = tu.survey.all[id];
    let point = point::of_body(tu, local.scope, local.span.end);
    let analysed = point::declaring(tu, point, |tu| tu.nested(local.visible, |tu| declare(tu, id)));
    let Err(fail) = analysed else { return Ok(()) };
    lookup::forget(tu, local.scope, local.name);
    if let Some(Ok(entity)) = local.reported.filter(|_| !local.specifiers().contains(Specifiers::CONSTEXPR)) {
        // What only the host can work out has the same type on both sides.
        lookup::declare(tu, local.scope, local.name, local.visible, entity);
        tu.survey.all[id].initializer_failure = Some(fail);
        return Ok(());
    }
    tu.survey.all[id].is_settled = false;
    let context = problem!(tu, local.visible - 1, "in the host function's declaration of {}", local.name);
    let fail = tu.with_context(fail, context);
    Err(Fail::Fatal(fail.problem()))
}

fn declare(tu: &mut Tu, id: LocalId) -> Sem<()> {
    let Local { name, scope, visible, span, source, reported, .. } = tu.survey.all[id];
    // The host compiler checks access.
    let env = Env::at(scope).without_access_checks();
    let entity = match source {
        Source::Unreadable(fail) => return Err(fail),
        Source::Specifier(specs) => return types::of_specs(tu, env, specs).map(drop),
        Source::Whole(declaration) => return stmt::declaration::check(tu, env, declaration, &mut Vec::new()),
        Source::Declarator(site, range) => return declarator(tu, id, site, range),
        Source::Parameter(parameter) if !placeholder::invents(parameter) => {
            let (types, is_pack) = types::function::parameter(tu, env.unevaluated(), parameter)?;
            let make = |ty| variable::automatic(tu, env, Some(name), ty, span.start);
            let variables: Vec<_> = types.into_iter().map(make).map(Entity::Variable).collect();
            if is_pack { Entity::Pack(tu.list(&variables)) } else { variables[0] }
        }
        Source::InitCapture(capture) if capture.expansion.is_none() => {
            let (ty, _) = crate::expr::capture::initialized(tu, env, capture)?;
            Entity::Variable(variable::automatic(tu, env, Some(name), ty, span.start))
        }
        _ => reported.unwrap_or_else(|| {
            unsupported!(tu, span.start, "the host compiler cannot tell device code what {} stands for", name)
        })?,
    };
    lookup::declare(tu, scope, name, visible, entity);
    Ok(())
}

/// An initialiser is host code, so it is analysed only if the type or a constant value comes from it.
fn declarator<'a>(tu: &mut Tu<'a>, id: LocalId, site: Site<'a>, range: Option<&'a ast::Expr<'a>>) -> Sem<()> {
    let local = tu.survey.all[id];
    let (env, (specs, declared)) = (Env::at(local.scope).without_access_checks(), site.require_declarator(tu)?);
    let is_object = local.is_variable()
        && declared.bindings.is_empty()
        && !specs.specifiers.intersects(Specifiers::CONSTEXPR | Specifiers::EXTERN);
    let written = is_object.then(|| variable::written_type(tu, env, specs, &declared.declarator)).transpose()?;
    let known = written.and_then(|written| variable::known_type(tu, written));
    let Some(ty) = known.filter(|&ty| !tu.is_function(ty) && !matches!(tu.kind(ty), TypeKind::Array(_, None))) else {
        return initialized(tu, id, site, range);
    };
    let element = tu.innermost_element(ty);
    if element.is_const() && range.is_none() && (!local.is_automatic() || tu.is_scalar(ty) && !tu.is_pointer(ty)) {
        let Err(fail) = initialized(tu, id, site, range) else { return Ok(()) };
        tu.survey.all[id].initializer_failure = Some(fail);
        lookup::forget(tu, local.scope, local.name);
    }
    let variable = variable::automatic(tu, env, Some(local.name), ty, declared.declarator.span.start);
    let alignment = if let Some(types::Specified::Type(_, alignment)) = written { alignment } else { None };
    variable::apply_specifiers(tu, variable, site, alignment)?;
    lookup::declare(tu, local.scope, local.name, local.visible, Entity::Variable(variable));
    Ok(())
}

fn initialized<'a>(tu: &mut Tu<'a>, id: LocalId, site: Site<'a>, range: Option<&'a ast::Expr<'a>>) -> Sem<()> {
    let Local { name, scope, .. } = tu.survey.all[id];
    let env = Env::at(scope).without_access_checks();
    // One declarator declares all the names of a structured binding.
    let bindings = site.declarator().map_or(&[][..], |(_, declared)| declared.bindings);
    if !bindings.is_empty() && lookup::declared_in(tu, scope, name).is_some() {
        return Ok(());
    }
    let element = range.map(|range| stmt::range_for::element(tu, env, range)).transpose()?;
    stmt::declaration::declarator(tu, env, site, element.map(Into::into), &mut Vec::new())?;
    if let Some(Entity::Variable(variable)) = lookup::declared_in(tu, scope, name) {
        keep_if_constant(tu, variable);
    }
    Ok(())
}

/// Device code has a copy of its own of a constant, so it needs no capture to read one or to bind a reference to it.
fn keep_if_constant(tu: &mut Tu, variable: VariableId) {
    let cxx::Variable { ty, flags, .. } = tu.variables[variable];
    if !tu.innermost_element(ty).is_const() && !flags.contains(VariableFlags::CONSTEXPR) {
        return;
    }
    tu.variables[variable].flags |= VariableFlags::CONSTEXPR;
    if matches!(consteval::is_usable(tu, variable), Ok(true)) {
        tu.variables[variable].storage = Storage::Static;
    } else {
        tu.variables[variable].flags = flags;
    }
}

//! Choosing among a class or variable template's explicit and partial specialisations [temp.spec.partial].

use super::arguments::{self, Binder};
use super::deduce::Deduction;
use super::{constraints, order};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::{point, site};
use base::HashMap;
use cxx::Instance;
use std::cmp::Ordering;

#[derive(Clone, Copy)]
struct Specialization<'a> {
    site: Site<'a>,
    arguments: &'a [ast::TemplateArgument<'a>],
    /// Its arguments in terms of its own parameters.
    pattern: Args,
    is_definition: bool,
}

#[derive(Default)]
pub(crate) struct State<'a> {
    /// Those whose arguments are yet to be worked out, last first.
    pending: Option<Vec<(&'a Entry, Site<'a>)>>,
    explicit: HashMap<Args, Specialization<'a>>,
    partial: Vec<Specialization<'a>>,
    /// Whether the first partial specialisation is at least as specialised as the second.
    orderings: HashMap<(usize, usize), bool>,
}

pub(crate) struct Chosen<'a> {
    pub site: Site<'a>,
    /// Binds the declaration's template parameters.
    pub scope: ScopeId,
    /// What it binds them to. An explicit specialisation has none.
    pub bound: Option<Args>,
}

fn is_specialization(entry: &Entry) -> bool {
    matches!(entry.kind, EntryKind::ClassSpecialization | EntryKind::VariableSpecialization)
}

fn declarations<'a>(tu: &mut Tu<'a>, template: TemplateId) -> Sem<Vec<(&'a Entry, Site<'a>)>> {
    let (cxx::Template { name, parent, .. }, home) = (tu.templates[template], tu.template_info[template].home);
    // nvcc lets any enclosing namespace specialise a template that a using-directive makes visible there.
    let homes: SmallVec<[ScopeId; 4]> = match parent {
        Parent::Namespace(_) => tu.enclosing(home).map(|(scope, _)| scope).collect(),
        _ => smallvec::smallvec![home],
    };
    let mut all = Vec::new();
    for written_in in homes {
        for entry in site::entries(tu, written_in, name).iter().filter(|entry| is_specialization(entry)) {
            let names_this = written_in == home
                || matches!(lookup::unqualified(tu, written_in, name, entry.pos, Want::Any).probe()?, Some(Some(Entity::Template(named))) if named == template);
            if names_this {
                all.push((entry, site::of_entry(tu, written_in, entry)?));
            }
        }
    }
    all.extend(site::out_of_line(tu, parent, name)?.iter().filter(|(entry, _)| is_specialization(entry)));
    all.sort_by_key(|(entry, _)| std::cmp::Reverse(entry.pos));
    Ok(all)
}

/// The specialisation's arguments when its own parameters are bound by `env`.
fn arguments_in<'a>(
    tu: &mut Tu<'a>,
    template: TemplateId,
    env: Env,
    written: &'a [ast::TemplateArgument<'a>],
    pos: Pos,
) -> Sem<Args> {
    let env = env.unevaluated();
    let written = arguments::written(tu, env, written)?;
    arguments::complete(tu, env, template, written, pos)?.map_or_else(|| arguments::unconverted(tu, env, written), Ok)
}

fn lexical(site: Site) -> Site {
    Site { scope: site.lexical, ..site }
}

/// Works out the specialisations' arguments. That may instantiate the same template, which then sees those so far.
fn gather<'a>(tu: &mut Tu<'a>, template: TemplateId) -> Sem<()> {
    if tu.template_info[template].specializations.pending.is_none() {
        let all = declarations(tu, template)?;
        tu.template_info[template].specializations.pending.get_or_insert(all);
    }
    let mut postponed = Vec::new();
    while let Some((entry, site)) = tu.template_info[template].specializations.pending.as_mut().and_then(Vec::pop) {
        let Some(arguments) = site.path(entry.kind).and_then(|path| path.last.arguments) else { continue };
        let is_partial = site.head.is_some_and(|head| !head.parameters.is_empty());
        let scope =
            if is_partial { super::pattern_scope(tu, Some(template), lexical(site), &[]) } else { site.lexical };
        let env = Env::at(scope).without_access_checks();
        let point = point::of_declaration(tu, site.lexical, entry.pos);
        let work = |tu: &mut Tu<'a>| arguments_in(tu, template, env, arguments, entry.pos);
        let pattern = match tu.watched(|tu| point::declaring(tu, point, work)) {
            (Ok(pattern), _) => pattern,
            (Err(_), Answer::ForNow) => {
                // It names something that is being defined, so it comes later in the file than this use.
                postponed.push((entry, site));
                continue;
            }
            // Arguments that cannot be formed equal none that can.
            (Err(_), _) if !is_partial => continue,
            (Err(fail), _) => return Err(Fail::Fatal(fail.problem())),
        };
        let is_announced = matches!(tu.scopes[site.lexical].kind, ScopeKind::Class(_))
            && site.declarator().is_some_and(|(_, it)| it.initializer.is_none());
        let is_definition = entry.is_definition && !is_announced;
        let found = Specialization { site, arguments, pattern, is_definition };
        record(&mut tu.template_info[template].specializations, found, is_partial);
    }
    tu.template_info[template].specializations.pending.get_or_insert_default().extend(postponed.into_iter().rev());
    Ok(())
}

fn record<'a>(state: &mut State<'a>, found: Specialization<'a>, is_partial: bool) {
    let known = match is_partial {
        true => state
            .partial
            .iter_mut()
            .find(|known| known.pattern == found.pattern && !(known.is_definition && found.is_definition)),
        false => Some(state.explicit.entry(found.pattern).or_insert(found)),
    };
    match known {
        Some(known) if found.is_definition && !(is_partial && constraints::differ(known.site, found.site)) => {
            *known = found
        }
        Some(known) if !is_partial || !constraints::differ(known.site, found.site) => {}
        _ => state.partial.push(found),
    }
}

/// What the partial specialisation's parameters are if it matches `args`.
fn deduce<'a>(
    tu: &mut Tu<'a>,
    template: TemplateId,
    partial: Specialization<'a>,
    args: Args,
    pos: Pos,
) -> Sem<Option<Args>> {
    let (site, parameters) = (lexical(partial.site), partial.site.head.map_or(&[][..], |head| head.parameters));
    let mut deduction = Deduction::new(parameters);
    if !deduction.args(tu, partial.pattern, args) || !deduction.deduce_value_types(tu, site, parameters)? {
        return Ok(None);
    }
    let mut binder = Binder { template: None, site, parameters, args: SmallVec::new() };
    let Some(bound) = deduction.finish(tu, Env::at(site.scope).unevaluated(), &mut binder, &[], 0, pos).probe()? else {
        return Ok(None);
    };
    let scope = super::bind(tu, Some(template), site, tu.args(bound));
    if !tu.are_dependent(args) && !constraints::hold(tu, site, scope)? {
        return Ok(None);
    }
    let substituted = arguments_in(tu, template, Env::at(scope), partial.arguments, pos).probe()?;
    let is_same = |substituted: Args| {
        substituted == args || tu.are_dependent(args) && tu.flatten(substituted) == tu.flatten(args)
    };
    Ok(substituted.is_some_and(is_same).then_some(bound))
}

fn is_at_least_as_specialized(tu: &mut Tu, template: TemplateId, first: usize, second: usize, pos: Pos) -> Sem<bool> {
    let state = &tu.template_info[template].specializations;
    if let Some(&known) = state.orderings.get(&(first, second)) {
        return Ok(known);
    }
    let answer = deduce(tu, template, state.partial[second], state.partial[first].pattern, pos)?.is_some();
    tu.template_info[template].specializations.orderings.insert((first, second), answer);
    Ok(answer)
}

fn compare(tu: &mut Tu, template: TemplateId, first: (usize, Args), second: (usize, Args), pos: Pos) -> Sem<Ordering> {
    let forwards = is_at_least_as_specialized(tu, template, first.0, second.0, pos)?;
    let backwards = is_at_least_as_specialized(tu, template, second.0, first.0, pos)?;
    if forwards != backwards {
        return Ok(forwards.cmp(&backwards));
    }
    let [own, other] = [first, second].map(|(index, bound)| {
        let partial = tu.template_info[template].specializations.partial[index];
        (partial, super::bind(tu, Some(template), lexical(partial.site), tu.args(bound)))
    });
    let packs = |partial: Specialization| order::count_expansions(tu, Arg::Pack(partial.pattern));
    match packs(other.0).cmp(&packs(own.0)) {
        Ordering::Equal => match constraints::compare(tu, (own.0.site, own.1), (other.0.site, other.1))? {
            Ordering::Equal => by_placeholders(tu, own.0, other.0),
            order => Ok(order),
        },
        order => Ok(order),
    }
}

/// Of two that differ only in the types of their `auto` parameters, `auto** p` is more specialised than `auto* p`.
fn by_placeholders<'a>(tu: &mut Tu<'a>, first: Specialization<'a>, second: Specialization<'a>) -> Sem<Ordering> {
    let mut declared = |partial: Specialization<'a>| {
        let env = Env::at(super::pattern_scope(tu, None, lexical(partial.site), &[])).unevaluated();
        let mut all = Vec::new();
        for parameter in partial.site.head.map_or(&[][..], |head| head.parameters) {
            if let ast::TemplateParameterKind::Value(value) = parameter.kind
                && let ast::TypeSpec::Auto { .. } = value.specs.ty
            {
                let invented = tu.intern_type(TypeKind::Param(cxx::Param { depth: 0, index: all.len() as u16 }));
                all.push(crate::types::derive(tu, env, invented, value.declarator.derivations, parameter.pos)?);
            }
        }
        Sem::Ok((all, Deduction::new(partial.site.head.map_or(&[], |head| head.parameters))))
    };
    let (own, other) = (declared(first)?, declared(second)?);
    Ok(if first.pattern == second.pattern && own.0.len() == other.0.len() {
        order::by_patterns(tu, (&own.0, own.1), (&other.0, other.1))
    } else {
        Ordering::Equal
    })
}

/// The declaration that an instance is made from. `None` if that is a primary template that is not defined.
pub(crate) fn choose<'a>(tu: &mut Tu<'a>, Instance { template, args }: Instance, pos: Pos) -> Sem<Option<Chosen<'a>>> {
    tu.unwatched(|tu| gather(tu, template))?;
    if let Some(&Specialization { site, .. }) = tu.template_info[template].specializations.explicit.get(&args) {
        return Ok(Some(Chosen { site, scope: site.scope, bound: None }));
    }
    let mut matches: SmallVec<[(usize, Args); 2]> = SmallVec::new();
    for index in 0..tu.template_info[template].specializations.partial.len() {
        let partial = tu.template_info[template].specializations.partial[index];
        let deduce = |tu: &mut Tu<'a>| point::tentatively(tu, true, |tu| deduce(tu, template, partial, args, pos));
        let declared = partial.site.declaration.span.start;
        // A later one is tried where it stands. If it matches, the instance is not defined until then.
        let bound = match declared > point::horizon(tu, pos) && !tu.scopes[partial.site.lexical].in_template {
            true => point::at(tu, point::Point::closed(declared), deduce).unwrap_or(None),
            false => deduce(tu)?,
        };
        matches.extend(bound.map(|bound| (index, bound)));
    }
    let has_matches = !matches.is_empty();
    // Code from before C++17 has one specialisation for each number of arguments.
    if matches.len() > 1 && crate::over::best(&matches, |&a, &b| compare(tu, template, a, b, pos))?.is_none() {
        matches.retain(|&mut (index, _)| {
            let Specialization { site, pattern, .. } = tu.template_info[template].specializations.partial[index];
            let mut deduction = Deduction::new(site.head.map_or(&[], |head| head.parameters));
            deduction.args(tu, pattern, args) && !deduction.uses_defaults
        });
    }
    let (site, bound) = match crate::over::best(&matches, |&a, &b| compare(tu, template, a, b, pos))? {
        Some(&(index, bound)) => (tu.template_info[template].specializations.partial[index].site, bound),
        None if has_matches => {
            return fail!(tu, pos, "several partial specialisations match {}", Instance { template, args });
        }
        None => match primary(tu, template)? {
            Some(site) => (site, args),
            None => return Ok(None),
        },
    };
    Ok(Some(Chosen { site, scope: super::bind(tu, Some(template), site, tu.args(bound)), bound: Some(bound) }))
}

/// The primary template's definition. A variable template always has one.
pub(crate) fn primary<'a>(tu: &mut Tu<'a>, template: TemplateId) -> Sem<Option<Site<'a>>> {
    let sites = super::sites(tu, template)?;
    if tu.templates[template].kind == TemplateKind::Variable {
        let is_initialized =
            |site: &&Site| site.declarator().is_some_and(|(_, declarator)| declarator.initializer.is_some());
        return Ok(sites.iter().find(is_initialized).or(sites.first()).copied());
    }
    let definitions = sites.iter().filter(|site| site.class_spec().is_some_and(|spec| spec.body.is_some()));
    Ok(definitions.max_by_key(|site| site.is_explicit_specialization()).copied())
}

//! Class template argument deduction [over.match.class.deduct].
//!
//! A constructor's guide is read in a stand-in for the class whose parameters stand for themselves, and substituted
//! in another whose parameters have the deduced arguments. Neither is an instantiation of the template.

use super::arguments::Binder;
use super::deduce::Deduction;
use super::{call, constraints, order, specialization};
use crate::conv::{self, Allow, Sequence};
use crate::init::{self, Form};
use crate::lookup;
use crate::prelude::*;
use crate::types::{self, placeholder};
use crate::{class, function, over, site};
use cxx::Instance;
use std::cmp::Ordering;

/// In the order of the tie-break, worst first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Origin {
    Inherited,
    ConstructorTemplate,
    Constructor,
    Copy,
    Written,
}

struct Guide {
    origin: Origin,
    patterns: Vec<Type>,
    variables: Deduction,
    conversions: Vec<Sequence>,
    result: Type,
}

struct Request<'r, 'a> {
    env: Env,
    template: TemplateId,
    /// The alias template that was written, and the pattern that it stands for.
    alias: Option<(TemplateId, Type)>,
    arguments: &'r [Operand<'a>],
    allows_explicit: bool,
    /// Only guides that take an initializer list count.
    wants_list: bool,
    pos: Pos,
}

pub(crate) fn deduce<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    arguments: &[Operand<'a>],
    form: Form,
    pos: Pos,
) -> Sem<Type> {
    if tu.templates[template].kind == TemplateKind::Class {
        return of_class(tu, env, (template, None), arguments, form, pos);
    }
    let own = own_type(tu, template)?;
    let TypeKind::Specialization(_, args) = tu.kind(own) else { return Ok(own) };
    let pattern = super::alias_instance(tu, Instance { template, args }, pos)?;
    match tu.kind(pattern) {
        TypeKind::Specialization(Arg::Template(named), _) if tu.templates[named].kind == TemplateKind::Class => {
            of_class(tu, env, (named, Some((template, pattern))), arguments, form, pos)
        }
        _ if !tu.is_dependent(pattern) => Ok(pattern),
        _ => fail!(tu, pos, "the arguments of {} cannot be deduced", template),
    }
}

fn of_class<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    (template, alias): (TemplateId, Option<(TemplateId, Type)>),
    arguments: &[Operand<'a>],
    form: Form,
    pos: Pos,
) -> Sem<Type> {
    let mut request =
        Request { env, template, alias, arguments, allows_explicit: form != Form::Copy, wants_list: false, pos };
    let elements: Vec<_>;
    if let (Form::CopyList | Form::DirectList, [Operand::Braced(list, _)]) = (form, arguments) {
        elements = list.iter().map(|element| element.value).collect();
        let is_own = |operand: &Operand| {
            operand
                .as_expr()
                .and_then(|value| tu.classes[tu.class_of(value.ty)?].instance)
                .is_some_and(|own| own.template == template)
        };
        if !elements.is_empty() && !matches!(&elements[..], [only] if is_own(only)) {
            if init::list::is_initializer_list(tu, template) {
                return placeholder::deduce(tu, env, Type::AUTO, None, arguments[0]);
            }
            if let Some(ty) = resolve(tu, &Request { wants_list: true, ..request })? {
                return Ok(ty);
            }
        }
        request.arguments = &elements;
    }
    match resolve(tu, &request)? {
        Some(ty) => Ok(ty),
        None => aggregate(tu, &request)?
            .map_or_else(|| fail!(tu, pos, "the arguments of {} cannot be deduced", template), Ok),
    }
}

fn resolve<'a>(tu: &mut Tu<'a>, request: &Request<'_, 'a>) -> Sem<Option<Type>> {
    let guides = viable(tu, request)?;
    let best = over::best(&guides, |a, b| compare(tu, a, b))?;
    if best.is_none() && !guides.is_empty() {
        return fail!(tu, request.pos, "deducing the arguments of {} is ambiguous", request.template);
    }
    Ok(best.map(|guide| guide.result))
}

fn viable<'a>(tu: &mut Tu<'a>, request: &Request<'_, 'a>) -> Sem<Vec<Guide>> {
    let mut guides = Vec::new();
    let cxx::Template { name, parent, pos, .. } = tu.templates[request.template];
    let homes = super::homes(tu, request.template);
    let (is_instantiated, is_member) = (tu.scopes[request.env.scope].in_template, matches!(parent, Parent::Class(_)));
    for home in homes {
        for entry in site::entries(tu, home, name).iter().filter(|entry| entry.kind == EntryKind::DeductionGuide) {
            let is_earlier = is_member || entry.pos < request.pos;
            if !(is_earlier || is_instantiated && crate::point::sees(tu, request.pos, pos, entry.pos)) {
                continue;
            }
            let site = site::of_entry(tu, home, entry)?;
            guides.extend(written_guide(tu, request, site).probe()?.flatten());
        }
    }
    let pattern_scope = stand_in(tu, request.template, None)?;
    let constructors = pattern_scope.map_or(&[][..], |scope| site::entries(tu, scope, sym::CONSTRUCTOR));
    for (entry, scope) in constructors.iter().zip(pattern_scope.into_iter().cycle()) {
        if entry.kind == EntryKind::Function {
            let site = site::of_entry(tu, scope, entry)?;
            guides.extend(constructor_guide(tu, request, site).probe()?.flatten());
        } else if tu.since(Dialect::Cxx23)
            && let ast::DeclarationKind::Using(names) = site::of_entry(tu, scope, entry)?.declaration.kind
        {
            let inherit = |tu: &mut Tu<'a>| inherited_guides(tu, request, scope, names[entry.ordinal as usize].path);
            guides.extend(tu.nested(request.pos, inherit).probe()?.into_iter().flatten());
        }
    }
    if !request.wants_list
        && (request.arguments.len() == 1
            || request.arguments.is_empty() && constructors.iter().all(|entry| entry.kind != EntryKind::Function))
    {
        guides.extend(copy_guide(tu, request).probe()?.flatten());
    }
    if let Some((alias, pattern)) = request.alias {
        let parameters = super::parameters(tu, alias)?;
        guides.retain(|guide| Deduction::new(parameters).ty(tu, pattern, guide.result));
    }
    Ok(guides)
}

/// C++23's guides from a base whose constructors are inherited: its own, if the base's type gives the class's arguments.
fn inherited_guides<'a>(
    tu: &mut Tu<'a>,
    request: &Request<'_, 'a>,
    scope: ScopeId,
    constructors: &ast::Path<'a>,
) -> Sem<Vec<Guide>> {
    let mut guides = Vec::new();
    if let Some(lookup::Context::Type(base)) = lookup::qualifier(tu, Env::at(scope), constructors, None)?
        && let TypeKind::Specialization(Arg::Template(template), _) = tu.kind(base)
        && template != request.template
    {
        for guide in viable(tu, &Request { template, alias: Some((request.template, base)), ..*request })? {
            let mut deduction = Deduction::new(super::parameters(tu, request.template)?);
            if deduction.ty(tu, base, guide.result)
                && let Some(instance) = class_arguments(tu, request, &deduction).probe()?
            {
                let result = super::class_instance(tu, instance, request.pos)?;
                guides.push(Guide { origin: Origin::Inherited, result, ..guide });
            }
        }
    }
    Ok(guides)
}

fn compare(tu: &mut Tu, a: &Guide, b: &Guide) -> Sem<Ordering> {
    let Some(by_conversions) = conv::rank::compare_all(tu, &a.conversions, &b.conversions) else {
        return Ok(Ordering::Equal);
    };
    let count = a.conversions.len();
    let compared = |guide: &Guide| guide.patterns[..count.min(guide.patterns.len())].to_vec();
    Ok(by_conversions
        .then_with(|| a.variables.slots.is_empty().cmp(&b.variables.slots.is_empty()))
        .then_with(|| order::by_patterns(tu, (&compared(a), a.variables.clone()), (&compared(b), b.variables.clone())))
        .then(a.origin.cmp(&b.origin)))
}

/// The members' scope in a class like the primary template with these arguments, or with its own parameters.
pub(crate) fn stand_in(tu: &mut Tu, template: TemplateId, args: Option<Args>) -> Sem<Option<ScopeId>> {
    let Some(site) = specialization::primary(tu, template)? else { return Ok(None) };
    let Some(spec) = site.class_spec() else { return Ok(None) };
    let (scope, ty) = match args {
        Some(args) => (
            super::bind(tu, Some(template), site, tu.args(args)),
            super::class_instance(tu, Instance { template, args }, spec.pos)?,
        ),
        None => (super::pattern_scope(tu, Some(template), site, &[]), own_type(tu, template)?),
    };
    let cxx::Template { name, parent, pos, .. } = tu.templates[template];
    let class = class::create(tu, Some(name), parent, pos, class::Source::Instance);
    tu.classes[class].ty = ty;
    tu.classes[class].instance = Some(Instance { template, args: args.unwrap_or(Args::EMPTY) });
    tu.class_info[class].completion = Memo::Done(class::Completion::Defined);
    class::define(tu, class, scope, tu.alloc(ast::ClassSpec { bases: None, ..*spec }))?;
    class::scope(tu, class, pos).map(Some)
}

fn own_type(tu: &mut Tu, template: TemplateId) -> Sem<Type> {
    let parameters = super::parameters(tu, template)?;
    let args = super::identities(tu, parameters, 0);
    let args = tu.intern_args(&args);
    Ok(tu.intern_type(TypeKind::Specialization(Arg::Template(template), args)))
}

/// A constructor is seen through a stand-in for its class, which is nobody's friend.
fn is_constructor(tu: &Tu, site: Site) -> bool {
    matches!(tu.scopes[site.scope].owner, Parent::Class(class) if tu.class_of(tu.classes[class].ty) != Some(class))
}

/// The parameters' patterns, and what the arguments deduce from them.
fn match_arguments<'a>(
    tu: &mut Tu<'a>,
    request: &Request<'_, 'a>,
    site: Site<'a>,
    variables: &Deduction,
) -> Sem<Option<(Vec<Type>, Deduction)>> {
    let is_explicit = site.specifiers().contains(ast::Specifiers::EXPLICIT)
        && site.specs().is_some_and(|specs| specs.explicit_condition.is_none());
    let Some(declarator) = site.function().filter(|_| request.allows_explicit || !is_explicit) else { return Ok(None) };
    if !function::may_take(&[site], Some(declarator), request.arguments.len()) {
        return Ok(None);
    }
    let env = Env::at(super::pattern_scope(tu, None, site, &[])).unevaluated();
    let env = Env { ignores_access: is_constructor(tu, site), ..env };
    let patterns = types::function::parameters(tu, env, declarator.parameters)?.types.to_vec();
    if request.wants_list
        && patterns.first().and_then(|&first| init::list::element_of(tu, tu.non_reference(first))).is_none()
    {
        return Ok(None);
    }
    let mut deduction = variables.clone();
    let mismatch = call::deduce_arguments(tu, request.env, &mut deduction, &patterns, request.arguments)?;
    Ok(mismatch.is_none().then_some((patterns, deduction)))
}

/// Finishes the guide's own template arguments, and converts the arguments to its parameters.
fn substitute<'a>(
    tu: &mut Tu<'a>,
    request: &Request<'_, 'a>,
    site: Site<'a>,
    deduction: &Deduction,
    first: usize,
) -> Sem<Option<(Vec<Sequence>, Type)>> {
    let mut binder =
        Binder { template: None, site, parameters: placeholder::template_parameters(tu, site), args: SmallVec::new() };
    let args = deduction.finish(tu, request.env, &mut binder, &[], first, request.pos)?;
    let scope = super::bind(tu, None, site, tu.args(args));
    if !constraints::hold(tu, site, scope)? {
        return Ok(None);
    }
    let site = Site { scope, ..site };
    let ty = if is_constructor(tu, site) {
        function::unchecked_type(tu, site)?
    } else {
        function::declared_type(tu, site)?.0
    };
    let Some(signature) = tu.signature(ty) else { return Ok(None) };
    Ok(conversions(tu, request, signature.parameters)?.map(|conversions| (conversions, signature.result)))
}

fn conversions<'a>(tu: &mut Tu<'a>, request: &Request<'_, 'a>, parameters: &[Type]) -> Sem<Option<Vec<Sequence>>> {
    let convert = |(index, &argument): (usize, &Operand<'a>)| match parameters.get(index) {
        Some(&parameter) => conv::implicit(tu, request.env, argument, parameter, Allow::USER),
        None => Ok(Some(Sequence::ELLIPSIS)),
    };
    request.arguments.iter().enumerate().map(convert).collect()
}

fn written_guide<'a>(tu: &mut Tu<'a>, request: &Request<'_, 'a>, site: Site<'a>) -> Sem<Option<Guide>> {
    let variables = Deduction::new(placeholder::template_parameters(tu, site));
    let Some((patterns, deduction)) = match_arguments(tu, request, site, &variables)? else { return Ok(None) };
    let substituted = substitute(tu, request, site, &deduction, 0)?;
    Ok(substituted.map(|(conversions, result)| Guide {
        origin: Origin::Written,
        patterns,
        variables,
        conversions,
        result,
    }))
}

fn class_arguments(tu: &mut Tu, request: &Request, deduction: &Deduction) -> Sem<Instance> {
    let mut deduction = deduction.clone();
    if let Some(TypeKind::Specialization(_, patterns)) = request.alias.map(|(_, pattern)| tu.kind(pattern)) {
        for (slot, &fixed) in
            deduction.slots.iter_mut().zip(tu.args(patterns)).filter(|&(_, &arg)| !tu.is_dependent_arg(arg))
        {
            *slot = Some(fixed);
        }
    }
    let mut binder = Binder::new(tu, request.template)?;
    Ok(Instance {
        template: request.template,
        args: deduction.finish(tu, request.env, &mut binder, &[], 0, request.pos)?,
    })
}

fn constructor_guide<'a>(tu: &mut Tu<'a>, request: &Request<'_, 'a>, site: Site<'a>) -> Sem<Option<Guide>> {
    let (outer, inner) = (super::parameters(tu, request.template)?, placeholder::template_parameters(tu, site));
    let variables = Deduction::nested(outer, inner);
    let Some((patterns, deduction)) = match_arguments(tu, request, site, &variables)? else { return Ok(None) };
    // As in g++, a parameter that depends on nothing rules the guide out before its constraints are checked.
    for (&pattern, &argument) in patterns.iter().zip(request.arguments) {
        if matches!(tu.kind(pattern), TypeKind::Expansion(_)) {
            break;
        } else if !tu.is_dependent(pattern)
            && conv::implicit(tu, request.env, argument, pattern, Allow::USER)?.is_none()
        {
            return Ok(None);
        }
    }
    let instance = class_arguments(tu, request, &deduction)?;
    let Some(scope) = stand_in(tu, request.template, Some(instance.args))? else { return Ok(None) };
    let Some((conversions, _)) = substitute(tu, request, Site { scope, ..site }, &deduction, outer.len())? else {
        return Ok(None);
    };
    let origin = if inner.is_empty() { Origin::Constructor } else { Origin::ConstructorTemplate };
    Ok(Some(Guide {
        origin,
        patterns,
        variables,
        conversions,
        result: super::class_instance(tu, instance, request.pos)?,
    }))
}

/// Also serves as the guide of the default constructor of a class that declares none.
fn copy_guide<'a>(tu: &mut Tu<'a>, request: &Request<'_, 'a>) -> Sem<Option<Guide>> {
    let (patterns, variables) =
        (vec![own_type(tu, request.template)?], Deduction::new(super::parameters(tu, request.template)?));
    let mut deduction = variables.clone();
    if call::deduce_arguments(tu, request.env, &mut deduction, &patterns, request.arguments)?.is_some() {
        return Ok(None);
    }
    let instance = class_arguments(tu, request, &deduction)?;
    let result = super::class_instance(tu, instance, request.pos)?;
    Ok(conversions(tu, request, &[result])?.map(|conversions| Guide {
        origin: Origin::Copy,
        patterns,
        variables,
        conversions,
        result,
    }))
}

/// C++20's guide from an aggregate's members.
fn aggregate<'a>(tu: &mut Tu<'a>, request: &Request<'_, 'a>) -> Sem<Option<Type>> {
    let Some(scope) = stand_in(tu, request.template, None)?.filter(|_| tu.since(Dialect::Cxx20)) else {
        return Ok(None);
    };
    let Some(primary) = specialization::primary(tu, request.template)? else { return Ok(None) };
    if !site::entries(tu, scope, sym::CONSTRUCTOR).is_empty() {
        return Ok(None);
    }
    let mut patterns = Vec::new();
    if let Some(first) = primary.class_spec().and_then(|spec| spec.bases) {
        for base in crate::parsing::bases(tu, scope, first)? {
            super::pack::for_each(tu, Env::at(scope), base.expansion, first, |tu, env, is_expansion| {
                let ty = lookup::type_named(tu, env, base.path, lookup::Want::Type)?;
                patterns.push(if is_expansion { tu.intern_type(TypeKind::Expansion(ty)) } else { ty });
                Ok(())
            })?;
        }
    }
    for entry in site::items(tu, scope).entries().iter().filter(|entry| entry.kind == EntryKind::Field) {
        if let Some(Entity::Field(field)) = lookup::home::declare(tu, scope, entry, request.pos)? {
            let ty = tu.fields[field].ty;
            let is_elided = request
                .arguments
                .get(patterns.len())
                .and_then(|next| next.as_expr())
                .is_some_and(|next| !tu.is_array(next.ty));
            match tu.kind(ty) {
                TypeKind::Array(_, Some(_)) if is_elided => {
                    let lengths = std::iter::successors(Some(ty), |&ty| tu.element(ty))
                        .filter_map(|ty| if let TypeKind::Array(_, length) = tu.kind(ty) { length } else { None });
                    let count = lengths.fold(1, u64::saturating_mul).min(request.arguments.len() as u64);
                    patterns.extend(std::iter::repeat_n(tu.innermost_element(ty), count as usize));
                }
                _ => {
                    patterns.push(if tu.is_array(ty) { tu.lvalue_reference_to(ty.with(Qualifiers::CONST)) } else { ty })
                }
            }
        }
    }
    let mut deduction = Deduction::nested(super::parameters(tu, request.template)?, &[]);
    if call::deduce_arguments(tu, request.env, &mut deduction, &patterns, request.arguments)?.is_some() {
        return Ok(None);
    }
    let instance = class_arguments(tu, request, &deduction)?;
    super::class_instance(tu, instance, request.pos).map(Some)
}

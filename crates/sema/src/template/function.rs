//! Function templates: their patterns, and the specialisations that calls, conversions and addresses deduce [temp.deduct].

use super::arguments::{Binder, Written};
use super::deduce::Deduction;
use super::{call, constraints};
use crate::conv::{self, Allow};
use crate::lookup::member;
use crate::memo::Boundary;
use crate::prelude::*;
use crate::{function, types};
use base::HashMap;
use cxx::Instance;

#[derive(Default)]
pub(crate) struct State<'a> {
    /// The parameters' patterns, for each list of explicit arguments.
    parameters: HashMap<Args, Memo<&'a [Type]>>,
    /// What deduced arguments come to with the defaults, or why they fail.
    completed: HashMap<Args, Sem<Args>>,
}

/// Why a function is no candidate.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Rejection {
    Arity,
    /// With the argument's index.
    Deduction(usize),
    Conversion(usize, Type),
    Object,
    Constraints,
    Substitution(Fail),
}

/// The whole function type in terms of the template's parameters.
pub(crate) fn pattern(tu: &mut Tu, template: TemplateId) -> Sem<Type> {
    if let Some(known) = tu.templates[template].pattern {
        return Ok(known);
    }
    let site = super::site(tu, template)?;
    let ty = pattern_at(tu, Some(template), site, &[])?;
    tu.templates[template].pattern = Some(ty);
    Ok(ty)
}

pub(crate) fn pattern_at<'a>(
    tu: &mut Tu<'a>,
    template: Option<TemplateId>,
    site: Site<'a>,
    explicit: &[Arg],
) -> Sem<Type> {
    let scope = super::pattern_scope(tu, template, site, explicit);
    Ok(function::declared_type(tu, Site { scope, ..site })?.0)
}

pub(crate) fn parameter_patterns<'a>(
    tu: &mut Tu<'a>,
    template: TemplateId,
    explicit: Args,
    pos: Pos,
) -> Sem<&'a [Type]> {
    tu.memoized(
        Boundary::Immediate,
        template,
        pos,
        |tu| tu.template_info[template].function.parameters.entry(explicit).or_default(),
        |tu| {
            let site = super::site(tu, template)?;
            let env = Env::at(super::pattern_scope(tu, Some(template), site, tu.args(explicit))).unevaluated();
            let declared = site.function().map_or(&[][..], |function| function.parameters);
            let types = types::function::parameters(tu, env, declared)?.types;
            Ok(tu.list(&types))
        },
    )
}

fn explicit_args<'a>(tu: &mut Tu<'a>, env: Env, template: TemplateId, explicit: &[Written<'a>], pos: Pos) -> Sem<Args> {
    if explicit.is_empty() {
        return Ok(Args::EMPTY);
    }
    let mut binder = Binder::new(tu, template)?;
    binder.add_written(tu, env.unevaluated(), explicit, pos)?;
    Ok(tu.intern_args(&binder.args))
}

/// Completes a deduction with the default template arguments, and checks the constraints.
fn complete<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    explicit: Args,
    mut deduction: Deduction,
    pos: Pos,
) -> Sem<Instance> {
    let known: SmallVec<[Arg; 8]> = deduction
        .slots
        .iter()
        .map(|slot| slot.unwrap_or(Arg::Token(sym::EMPTY)))
        .chain([Arg::Pack(explicit)])
        .collect();
    let key = tu.intern_args(&known);
    if let Some(&known) = tu.template_info[template].function.completed.get(&key) {
        return known.map(|args| Instance { template, args });
    }
    let lambdas_before = tu.instances.unevaluated_lambdas;
    let mut binder = Binder::new(tu, template)?;
    let work = |tu: &mut Tu<'a>| {
        if explicit == Args::EMPTY && !deduction.deduce_value_types(tu, binder.site, binder.parameters)? {
            return fail!(tu, pos, "a deduced value has the wrong type");
        }
        let args = deduction.finish(tu, env.unevaluated(), &mut binder, tu.args(explicit), 0, pos)?;
        constraints::require(tu, Instance { template, args }, binder.site, pos).map(|()| args)
    };
    let (result, answer) = tu.watched(|tu| tu.nested(pos, |tu| crate::point::tentatively(tu, true, work)));
    if answer == Answer::Lasting && tu.instances.unevaluated_lambdas == lambdas_before {
        tu.template_info[template].function.completed.insert(key, result);
    }
    result.map(|args| Instance { template, args })
}

/// Substitutes into the declaration.
pub(crate) fn specialize(tu: &mut Tu, instance: Instance, pos: Pos) -> Sem<FunctionId> {
    tu.memoized(
        Boundary::Immediate,
        instance,
        pos,
        |tu| tu.instances.functions.entry(instance).or_default(),
        |tu| {
            let site = super::site(tu, instance.template)?;
            let scope = super::bind(tu, Some(instance.template), site, tu.args(instance.args));
            function::instantiate(tu, instance, Site { scope, ..site })
        },
    )
}

fn rejecting<T>(result: Sem<T>) -> Sem<Result<T, Rejection>> {
    match result {
        Err(soft @ Fail::IllFormed(_)) => Ok(Err(Rejection::Substitution(soft))),
        result => result.map(Ok),
    }
}

macro_rules! or_reject {
    ($result:expr) => {
        match rejecting($result)? {
            Ok(value) => value,
            Err(rejection) => return Ok(Err(rejection)),
        }
    };
}

/// The specialisation for a call. `first` limits the first argument's conversion.
pub(crate) fn for_call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    explicit: &[Written<'a>],
    (arguments, first): (&[Operand<'a>], Allow),
    pos: Pos,
) -> Sem<Result<FunctionId, Rejection>> {
    let site = super::site(tu, template)?;
    if !function::may_take(&tu.template_info[template].sites, site.function(), arguments.len()) {
        return Ok(Err(Rejection::Arity));
    }
    let explicit = or_reject!(explicit_args(tu, env, template, explicit, pos));
    let parameters = super::parameters(tu, template)?;
    let mut deduction = Deduction::new(parameters);
    let is_all_given =
        tu.args(explicit).len() == parameters.len() && !parameters.iter().any(|parameter| parameter.is_pack);
    let patterns = if is_all_given { &[] } else { or_reject!(parameter_patterns(tu, template, explicit, pos)) };
    if let Some(index) = call::deduce_arguments(tu, env, &mut deduction, patterns, arguments)? {
        return Ok(Err(Rejection::Deduction(index)));
    }
    // Conversions that need no substitution are checked before it, as it may go wrong outside the immediate context.
    // So may a conversion by a template, which therefore waits for any constraints [temp.deduct.general].
    let (is_constrained, can_finish) =
        (constraints::is_constrained(site), can_finish(tu, template, explicit, &deduction)?);
    let unconvertible = |tu: &mut Tu<'a>, is_late: bool| {
        for (index, (&parameter, &argument)) in patterns.iter().zip(arguments).enumerate() {
            if matches!(tu.kind(parameter), TypeKind::Expansion(_)) {
                break;
            }

            let allow = if index == 0 { first } else { Allow::USER };
            if !tu.is_dependent(parameter)
                && (!can_finish || is_constrained && may_instantiate(tu, argument, parameter)?) == is_late
                && conv::implicit(tu, env, argument, parameter, allow)?.is_none()
            {
                return Ok(Some(Rejection::Conversion(index, parameter)));
            }
        }
        Ok(None)
    };
    if let Some(rejection) = unconvertible(tu, false)? {
        return Ok(Err(rejection));
    }
    let instance = or_reject!(complete(tu, env, template, explicit, deduction, pos));
    match unconvertible(tu, true)? {
        Some(rejection) => Ok(Err(rejection)),
        None => rejecting(specialize(tu, instance, pos)),
    }
}

/// Whether looking for a conversion could instantiate a template.
fn may_instantiate(tu: &mut Tu, argument: Operand, parameter: Type) -> Sem<bool> {
    if let Some(class) = tu.class_of(tu.non_reference(parameter)) {
        let is_template = |overload: &Overload| overload.callable.as_function().is_none();
        if tu.classes[class].instance.is_some()
            || member::functions(tu, class, sym::CONSTRUCTOR, argument.pos())
                .probe()?
                .unwrap_or_default()
                .iter()
                .any(is_template)
        {
            return Ok(true);
        }
    }
    argument.as_expr().map_or(Ok(false), |value| Ok(conv::user::targets(tu, value)?.1))
}

/// Whether each template parameter has an argument, or may still get one.
fn can_finish(tu: &mut Tu, template: TemplateId, explicit: Args, deduction: &Deduction) -> Sem<bool> {
    let has_value = deduction.slots.iter().any(|slot| matches!(slot, Some(Arg::Value(..))));
    let mut open = super::parameters(tu, template)?.iter().zip(&deduction.slots).skip(tu.args(explicit).len());
    let is_redeclared = tu.template_info[template].sites.len() > 1;
    Ok(has_value
        || is_redeclared
        || open.all(|(parameter, slot)| slot.is_some() || parameter.is_pack || parameter.default.is_some()))
}

/// The specialisation that has the function type `target`, or that the explicit arguments alone determine.
pub(crate) fn for_type<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    explicit: &[Written<'a>],
    target: Option<&Signature>,
    pos: Pos,
) -> Sem<FunctionId> {
    let explicit = explicit_args(tu, env, template, explicit, pos)?;
    let mut deduction = Deduction::new(super::parameters(tu, template)?);
    if let Some(target) = target {
        let site = super::site(tu, template)?;
        let pattern = pattern_at(tu, Some(template), site, tu.args(explicit))?;
        let own = tu.signature(pattern).copied().unwrap_or(*target);
        let patterns = forwarded(tu, &deduction, own.parameters, target.parameters);
        let result_matches = !tu.is_dependent(own.result) || deduction.ty(tu, own.result, target.result);
        if !result_matches || !deduction.parameters(tu, &patterns, target.parameters) {
            return fail!(tu, pos, "the template's arguments cannot be deduced from the function type");
        }
    }
    let instance = complete(tu, env, template, explicit, deduction, pos)?;
    specialize(tu, instance, pos)
}

/// `T&&` matches an lvalue reference as `T`.
fn forwarded(tu: &mut Tu, deduction: &Deduction, patterns: &[Type], actuals: &[Type]) -> Vec<Type> {
    let mut adjusted = Vec::new();
    for (index, &pattern) in patterns.iter().enumerate() {
        let is_lvalue = |&ty: &Type| matches!(tu.kind(ty), TypeKind::LvalueReference(_));
        adjusted.push(match tu.kind(pattern) {
            TypeKind::RvalueReference(inner)
                if deduction.is_forwarded(tu, inner) && actuals.get(index).is_some_and(is_lvalue) =>
            {
                inner
            }
            TypeKind::Expansion(each)
                if let TypeKind::RvalueReference(inner) = tu.kind(each)
                    && actuals.iter().skip(index).any(is_lvalue) =>
            {
                tu.intern_type(TypeKind::Expansion(inner))
            }
            _ => pattern,
        });
    }
    adjusted
}

/// The specialisation of a conversion function template that gives `target` [temp.deduct.conv].
pub(crate) fn for_conversion<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    (object, target): (Option<&'a Expr<'a>>, Type),
    pos: Pos,
) -> Sem<FunctionId> {
    let pattern = pattern(tu, template)?;
    let result = tu.signature(pattern).map_or(Type::VOID, |signature| signature.result);
    let (mut own, mut wanted) = match (tu.referent(result), tu.referent(target)) {
        (Some(own), Some(wanted)) => (own, wanted),
        (own, wanted) => (tu.decayed(own.unwrap_or(result)), wanted.unwrap_or(target).unqualified()),
    };
    let mut deduction = Deduction::new(super::parameters(tu, template)?);
    let mut matches = deduction.ty(tu, own, wanted);
    // What is wanted may be more qualified, at any level.
    while !matches && (wanted != wanted.unqualified() || tu.is_pointer(own) && tu.is_pointer(wanted)) {
        (own, wanted) = match (tu.pointee(own), tu.pointee(wanted)) {
            (Some(own), Some(wanted)) if wanted == wanted.unqualified() || own == own.unqualified() => (own, wanted),
            _ => (own.unqualified(), wanted.unqualified()),
        };
        matches = deduction.ty(tu, own, wanted);
    }
    if let (Some(object), Some(&[explicit_object])) =
        (object, tu.signature(pattern).map(|signature| signature.parameters))
    {
        call::deduce_argument(tu, env, &mut deduction, explicit_object, object.into())?;
    }
    // A scalar never becomes a class, so the template's own conditions are not asked.
    if !matches && (tu.is_dependent(own) || tu.is_scalar(own) && tu.is_class(wanted)) {
        return fail!(tu, pos, "the conversion's template arguments cannot be deduced from {}", target);
    }
    let instance = complete(tu, env, template, Args::EMPTY, deduction, pos)?;
    specialize(tu, instance, pos)
}

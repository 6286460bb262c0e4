//! List-initialisation [dcl.init.list] and its conversion sequences [over.ics.list].

use super::{aggregate, constructor};
use crate::class::{self, hierarchy};
use crate::conv::{self, Allow, ListTarget, Rank, Route, Sequence, rank, reference};
use crate::over::{Call, Set};
use crate::prelude::*;
use crate::template::{self, Written};
use crate::{consteval, lookup, special};
use std::cmp::Ordering;

pub(crate) fn is_initializer_list(tu: &Tu, template: TemplateId) -> bool {
    let cxx::Template { name, parent, .. } = tu.templates[template];
    let is_std = |namespace| {
        lookup::namespace::inline_ancestors(tu, namespace).any(|outer| tu.namespaces[outer].name == Some(sym::STD))
    };
    tu.text(name) == "initializer_list" && matches!(parent, Parent::Namespace(namespace) if is_std(namespace))
}

/// `E`, for `std::initializer_list<E>` or a pattern of it.
pub(crate) fn element_of(tu: &Tu, ty: Type) -> Option<Type> {
    let (template, args) = match tu.kind(ty) {
        TypeKind::Class(class) => tu.classes[class].instance.map(|instance| (instance.template, instance.args))?,
        TypeKind::Specialization(Arg::Template(template), args) => (template, args),
        _ => return None,
    };
    tu.args(args).first().filter(|_| is_initializer_list(tu, template))?.as_type()
}

pub(crate) fn initializer_list_of(tu: &mut Tu, env: Env, element: Type, pos: Pos) -> Sem<Type> {
    match lookup::in_std(tu, "initializer_list")? {
        Some(Entity::Template(template)) => {
            template::type_instance(tu, env, template, &[Written::Arg(Arg::Type(element))], pos)
        }
        _ => fatal!(tu, pos, "this list needs <initializer_list> to be included"),
    }
}

fn values<'a>(elements: &[Element<'a>]) -> SmallVec<[Operand<'a>; 8]> {
    elements.iter().map(|element| element.value).collect()
}

fn only_expr<'a>(elements: &[Element<'a>]) -> Option<&'a Expr<'a>> {
    match elements {
        [Element { designator: None, value }] => value.as_expr(),
        _ => None,
    }
}

pub(crate) fn initialize<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    elements: &[Element<'a>],
    is_direct: bool,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let only = only_expr(elements);
    let by_only = |tu: &mut Tu<'a>, operand: Operand<'a>| {
        if is_direct { super::direct(tu, env, ty, &[operand], pos) } else { super::copy(tu, env, ty, operand) }
    };
    match (tu.kind(ty), only) {
        (TypeKind::LvalueReference(referent) | TypeKind::RvalueReference(referent), _) => {
            if let Some(only) = only
                && reference::is_related(tu, only.ty, referent, pos)?
            {
                return by_only(tu, only.into());
            }
            if !reference::takes_rvalues(reference::binding(tu, ty)) {
                return fail!(tu, pos, "{} cannot be bound to a list", ty);
            }
            let temporary = initialize(tu, env, referent, elements, is_direct, pos)?;
            reference::bind(tu, env, temporary, ty)
        }
        (TypeKind::Array(..), Some(only)) if aggregate::is_string_for(tu, ty, only) => {
            aggregate::from_array(tu, ty, only)
        }
        (TypeKind::Vector(..), Some(only)) if only.ty.unqualified() == ty.unqualified() => by_only(tu, only.into()),
        (TypeKind::Array(..) | TypeKind::Vector(..), _) => aggregate::braced(tu, env, ty, elements, pos),
        (TypeKind::Complex(_), _) if elements.len() == 2 => aggregate::braced(tu, env, ty, elements, pos),
        (TypeKind::Class(class), _)
            if element_of(tu, ty).is_none_or(|_| elements.is_empty()) && special::is_aggregate(tu, class)? =>
        {
            match only {
                Some(only) if hierarchy::is_same_or_derived(tu, only.ty, ty, pos)? => by_only(tu, only.into()),
                _ => aggregate::braced(tu, env, ty, elements, pos),
            }
        }
        (TypeKind::Class(_), _) => of_class(tu, env, ty, elements, is_direct, pos),
        (TypeKind::Enum(id), Some(only))
            if is_direct
                && tu.enums[id].is_fixed
                && only.ty.unqualified() != ty.unqualified()
                && tu.is_scalar(only.ty) =>
        {
            let underlying = initialize(tu, env, tu.enums[id].underlying, elements, true, pos)?;
            Ok(tu.arithmetic(underlying, ty))
        }
        _ => match elements {
            [] => super::value(tu, env, ty, pos),
            [only] => check_narrowing(tu, env, only.value, ty).and_then(|()| by_only(tu, only.value)),
            _ => fail!(tu, pos, "{} cannot be initialised from several values", ty),
        },
    }
}

fn takes_list(tu: &mut Tu, callable: Callable) -> Sem<bool> {
    let parameters = match callable {
        Callable::Function(function) => tu.signature_of(function).parameters,
        Callable::Template(template) => {
            template::function::parameter_patterns(tu, template, Args::EMPTY, tu.templates[template].pos)
                .probe()?
                .unwrap_or_default()
        }
    };
    Ok(parameters.first().is_some_and(|&first| element_of(tu, tu.non_reference(first)).is_some()))
}

/// The candidates of the phase that applies, and their arguments [over.match.list].
fn constructors<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    elements: &[Element<'a>],
    pos: Pos,
) -> Sem<(Set, SmallVec<[Operand<'a>; 8]>)> {
    let whole = [Operand::Braced(tu.list(elements), pos)];
    let as_list = |tu: &mut Tu<'a>| {
        constructor::candidates(tu, &constructor::request(tu, env, ty, &whole, pos), Some(takes_list))
    };
    if elements.iter().any(|element| element.designator.is_some()) {
        return Ok((Set::default(), SmallVec::new()));
    }
    if !elements.is_empty()
        && let Some(set) = Some(as_list(tu)?).filter(|set| !set.is_empty())
    {
        return Ok((set, whole[..].into()));
    }
    let arguments = values(elements);
    // A nested list does not convert to the class's own copy constructor's parameter.
    let first = if matches!(arguments[..], [Operand::Braced(..)]) { Allow::STANDARD } else { Allow::USER };
    let set = constructor::candidates(tu, &Call { first, ..constructor::request(tu, env, ty, &arguments, pos) }, None)?;
    if set.is_empty() && elements.is_empty() { Ok((as_list(tu)?, whole[..].into())) } else { Ok((set, arguments)) }
}

fn of_class<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    elements: &[Element<'a>],
    is_direct: bool,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let is_own = |only: &&Expr| only.ty.unqualified() == ty.unqualified();
    if let Some(element) =
        element_of(tu, ty).filter(|_| !elements.is_empty() && only_expr(elements).filter(is_own).is_none())
    {
        return initializer_list(tu, env, ty, element, elements, pos);
    }
    let (mut set, arguments) = constructors(tu, env, ty, elements, pos)?;
    if is_direct && set.is_empty() && only_expr(elements).is_some_and(|only| tu.is_class(only.ty)) {
        // It may have an explicit conversion function to the class.
        return constructor::direct(tu, env, ty, &arguments, pos);
    }
    let (function, _) = constructor::choose(tu, &constructor::request(tu, env, ty, &arguments, pos), &mut set, ty)?;
    if !is_direct && tu.functions[function].flags.contains(FunctionFlags::EXPLICIT) {
        return fail!(tu, pos, "copy-list-initialisation chooses the explicit constructor {}", function);
    }
    for (&argument, &parameter) in arguments.iter().zip(tu.signature_of(function).parameters) {
        check_narrowing(tu, env, argument, tu.non_reference(parameter))?;
    }
    match arguments[..] {
        [] => constructor::without_arguments(tu, env, ty, true, true, pos),
        [Operand::Expr(only)] if is_own(&only) && !only.is_glvalue() => constructor::copy(tu, env, ty, only, true),
        _ => constructor::call(tu, env, ty, function, &arguments, pos),
    }
}

fn initializer_list<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: Type,
    element: Type,
    elements: &[Element<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let mut initializers = Vec::new();
    for each in elements {
        check_narrowing(tu, env, each.value, element)?;
        initializers.push(super::copy(tu, env, element, each.value)?);
    }
    let array = tu.array_of(element.with(Qualifiers::CONST), Some(elements.len() as u64));
    let array = tu.prvalue(ExprKind::Array { elements: tu.list(&initializers), filler: None }, array, pos);
    let first = tu.rvalue(array);
    match *tu.class_of(ty).map_or(Ok(&[][..]), |class| class::fields(tu, class, pos))? {
        [_, length] if tu.is_integral(tu.fields[length].ty) => {
            let length = tu.int(elements.len() as i128, tu.fields[length].ty, pos);
            Ok(tu.prvalue(ExprKind::Aggregate(tu.list(&[first, length])), ty, pos))
        }
        [start, end] if tu.fields[end].ty == first.ty => {
            let object = tu.this_object(ty.unqualified(), pos);
            let pointer = tu.rvalue(tu.lvalue(ExprKind::Field(object, start), first.ty, pos));
            let index = tu.int(elements.len() as i128, tu.ptrdiff_type(), pos);
            let end = tu.prvalue(
                ExprKind::PointerOffset { pointer, index, subtract: false, index_first: false },
                first.ty,
                pos,
            );
            let end = tu.prvalue(ExprKind::MemberDefault(end), first.ty, pos);
            Ok(tu.prvalue(ExprKind::Aggregate(tu.list(&[first, end])), ty, pos))
        }
        _ => unsupported!(tu, pos, "{} is neither a pointer and a length nor two pointers", ty),
    }
}

/// Whether the conversion narrows what is no constant.
pub(crate) fn may_narrow(tu: &Tu, from: Type, to: Type) -> bool {
    match (tu.kind(from), tu.kind(to), tu.int_format(from), tu.int_format(to)) {
        (
            TypeKind::Float(_) | TypeKind::Pointer(_) | TypeKind::Array(..) | TypeKind::MemberPointer { .. },
            _,
            _,
            Some(_),
        ) => true,
        (TypeKind::Float(from), TypeKind::Float(to), ..) => to < from,
        (_, TypeKind::Float(_), Some(_), _) => true,
        (.., Some((from, from_signed)), Some((to, to_signed))) => {
            from_signed && !to_signed || from + u32::from(to_signed && !from_signed) > to
        }
        _ => false,
    }
}

pub(crate) fn check_narrowing<'a>(tu: &mut Tu<'a>, env: Env, operand: Operand<'a>, to: Type) -> Sem<()> {
    let Some(source) = operand.as_expr().filter(|source| may_narrow(tu, source.ty, to)) else { return Ok(()) };
    if crate::leniency::only_warns(env) {
        crate::warn::note_braced(tu, env, source.pos, to);
        return Ok(());
    }
    if tu.int_format(source.ty).is_none() && tu.int_format(to).is_some() {
        return fail!(tu, source.pos, "converting {} to {} narrows", source.ty, to);
    }
    let value = tu.rvalue(source);
    match consteval::evaluate(tu, value).probe()? {
        Some(Const::Int(int)) if tu.wrap(int, to) == int => Ok(()),
        Some(Const::Float(_)) => Ok(()),
        _ => fail!(tu, source.pos, "converting {} to {} narrows", source.ty, to),
    }
}

fn worst_element<'a>(tu: &mut Tu<'a>, env: Env, elements: &[Element<'a>], to: Type) -> Sem<Option<Sequence>> {
    let mut worst = Sequence::standard(Rank::Identity, to, to);
    for element in elements {
        let Some(sequence) =
            conv::implicit(tu, env, element.value, to, Allow::USER)?.filter(|_| element.designator.is_none())
        else {
            return Ok(None);
        };
        if rank::compare(tu, &sequence, &worst) == Ordering::Less {
            worst = sequence;
        }
    }
    Ok(Some(worst))
}

pub(crate) fn sequence<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    elements: &[Element<'a>],
    to: Type,
    allow: Allow,
    pos: Pos,
) -> Sem<Option<Sequence>> {
    let only = only_expr(elements);
    if let Some(only) = only
        && (tu.is_reference(to) || tu.is_class(to))
        && reference::is_related(tu, only.ty, tu.non_reference(to), pos)?
    {
        return conv::implicit(tu, env, only.into(), to, allow);
    }
    let to_class = |route| Sequence { list: ListTarget::Class, ..Sequence::of(route, to.unqualified()) };
    let with_list = |list| move |sequence| Sequence { list, ..sequence };
    match tu.kind(to) {
        TypeKind::LvalueReference(referent) | TypeKind::RvalueReference(referent) => {
            let binding = Some(reference::binding(tu, to)).filter(|&binding| reference::takes_rvalues(binding));
            Ok(sequence(tu, env, elements, referent, allow, pos)?
                .filter(|_| binding.is_some())
                .map(|sequence| Sequence { reference: binding, ..sequence }))
        }
        TypeKind::Array(..) if only.is_some_and(|only| aggregate::is_string_for(tu, to, only)) => {
            Ok(Some(Sequence::standard(Rank::Identity, to, to)))
        }
        TypeKind::Array(_, Some(length)) if elements.len() as u64 > length => Ok(None),
        TypeKind::Array(element, length) => Ok(worst_element(tu, env, elements, element)?
            .map(with_list(ListTarget::Array(length.map_or(elements.len() as u32, |length| length as u32))))),
        TypeKind::Class(_) if let Some(element) = element_of(tu, to) => {
            Ok(worst_element(tu, env, elements, element)?.map(with_list(ListTarget::InitializerList)))
        }
        TypeKind::Class(class) if !allow.user || !class::is_complete(tu, class, pos)? => Ok(None),
        TypeKind::Class(class) if special::is_aggregate(tu, class)? => {
            Ok(aggregate::braced(tu, env, to, elements, pos).probe()?.map(|_| to_class(Route::Aggregate)))
        }
        TypeKind::Class(_) => {
            let (mut set, _) = constructors(tu, env, to, elements, pos)?;
            let route = match set.best(tu)?.and_then(|best| best.function) {
                // As in nvcc, a conversion that could only fail does not make a call ambiguous.
                Some(function) if tu.functions[function].flags.contains(FunctionFlags::EXPLICIT) => None,
                Some(function) => Some(Route::User(function)),
                None => (!set.is_empty()).then_some(Route::Ambiguous),
            };
            Ok(route.map(to_class))
        }
        TypeKind::Complex(part) if elements.len() == 2 => worst_element(tu, env, elements, part),
        _ => match elements {
            [] => Ok(Some(Sequence::standard(Rank::Identity, to, to))),
            [Element { designator: None, value }] if !matches!(value, Operand::Braced(..)) => {
                conv::implicit(tu, env, *value, to, allow)
            }
            _ => Ok(None),
        },
    }
}

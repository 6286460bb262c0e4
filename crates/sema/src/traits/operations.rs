//! The traits that ask whether some expression would be well-formed, in a context unrelated to any class.

use super::transform::is_referenceable;
use super::{Predicate, Question};
use crate::prelude::*;
use crate::{expr, init, noexcept, special, types, vtable};

/// The expression, unless it is ill-formed.
type Attempt = for<'a> fn(&mut Tu<'a>, Question) -> Sem<Option<&'a Expr<'a>>>;

fn nowhere() -> Env {
    Env::at(ScopeId::GLOBAL).unevaluated()
}

fn is_valid(tu: &mut Tu, of: Question, attempt: Attempt) -> Sem<bool> {
    Ok(attempt(tu, of)?.is_some())
}

fn is_nothrow(tu: &mut Tu, of: Question, attempt: Attempt) -> Sem<bool> {
    attempt(tu, of)?.map_or(Ok(false), |done| noexcept::of_expr(tu, done))
}

fn is_trivial(tu: &mut Tu, of: Question, attempt: Attempt) -> Sem<bool> {
    attempt(tu, of)?.map_or(Ok(false), |done| calls_nothing(tu, done))
}

pub fn unary(name: &str) -> Option<Predicate> {
    Some(match name {
        "__is_destructible" => |tu, of| destruction(tu, of, |_, _| Ok(true)),
        "__is_nothrow_destructible" => |tu, of| destruction(tu, of, noexcept::of_function),
        "__is_trivially_destructible" => |tu, of| destruction(tu, of, special::is_trivial),
        _ => return None,
    })
}

pub fn binary(name: &str) -> Option<Predicate> {
    Some(match name {
        "__is_assignable" => |tu, of| is_valid(tu, of, assignment),
        "__is_nothrow_assignable" => |tu, of| is_nothrow(tu, of, assignment),
        "__is_trivially_assignable" => |tu, of| is_trivial(tu, of, assignment),
        "__is_convertible" | "__is_convertible_to" => |tu, of| is_valid(tu, of, conversion),
        "__is_nothrow_convertible" => |tu, of| is_nothrow(tu, of, conversion),
        "__reference_constructs_from_temporary" => |tu, of| binds_temporary(tu, of, init::Form::Direct),
        "__reference_converts_from_temporary" => |tu, of| binds_temporary(tu, of, init::Form::Copy),
        "__reference_binds_to_temporary" => {
            |tu, of| Ok(tu.is_reference(of.types[0]) && construction(tu, of)?.is_some_and(is_temporary))
        }
        _ => return None,
    })
}

pub fn variadic(name: &str) -> Option<Predicate> {
    Some(match name {
        "__is_constructible" => |tu, of| is_valid(tu, of, construction),
        "__is_nothrow_constructible" => |tu, of| is_nothrow(tu, of, construction),
        "__is_trivially_constructible" => |tu, of| is_trivial(tu, of, construction),
        "__is_invocable" => |tu, of| is_valid(tu, of, invocation),
        "__is_nothrow_invocable" => |tu, of| is_nothrow(tu, of, invocation),
        _ => return None,
    })
}

fn operands<'a>(tu: &mut Tu<'a>, types: &[Type], pos: Pos) -> Option<Vec<Operand<'a>>> {
    types.iter().map(|&ty| is_referenceable(tu, ty).then(|| tu.declval(ty, pos).into())).collect()
}

fn destruction(tu: &mut Tu, of: Question, test: fn(&mut Tu, FunctionId) -> Sem<bool>) -> Sem<bool> {
    let ty = of.types[0];
    if ty.is_void() || matches!(tu.kind(ty), TypeKind::Function(_) | TypeKind::Array(_, None)) {
        return Ok(false);
    }
    let Some(class) = tu.class_of(tu.innermost_element(ty)) else { return Ok(true) };
    special::usable_destructor(tu, nowhere(), class, of.pos).probe()?.map_or(Ok(false), |found| test(tu, found))
}

/// Whether a variable could have the type.
fn is_definable(tu: &mut Tu, of: Question) -> Sem<bool> {
    let class = tu.class_of(tu.innermost_element(of.types[0]));
    Ok(destruction(tu, of, |_, _| Ok(true))? && !class.map_or(Ok(false), |class| vtable::is_abstract(tu, class))?)
}

fn construction<'a>(tu: &mut Tu<'a>, of: Question) -> Sem<Option<&'a Expr<'a>>> {
    let (ty, pos) = (of.types[0], of.pos);
    match operands(tu, &of.types[1..], pos).as_deref() {
        Some(_) if !is_definable(tu, of)? => Ok(None),
        Some([]) if !tu.is_reference(ty) => init::value(tu, nowhere(), ty, pos).probe(),
        Some(operands @ [_, ..]) => init::direct(tu, nowhere(), ty, operands, pos).probe(),
        _ => Ok(None),
    }
}

fn conversion<'a>(tu: &mut Tu<'a>, of: Question) -> Sem<Option<&'a Expr<'a>>> {
    let (from, to) = (of.types[0], of.types[1]);
    match operands(tu, &[from], of.pos) {
        None if from.is_void() && to.is_void() => Ok(Some(tu.declval(from, of.pos))),
        Some(source) if !tu.is_array(to) && is_definable(tu, Question { types: &[to], ..of })? => {
            init::copy(tu, nowhere(), to, source[0]).probe()
        }
        _ => Ok(None),
    }
}

fn assignment<'a>(tu: &mut Tu<'a>, of: Question) -> Sem<Option<&'a Expr<'a>>> {
    let Some(sides) = operands(tu, of.types, of.pos) else { return Ok(None) };
    expr::operator::binary(tu, nowhere(), sym::ASSIGN, sides[0], sides[1], span(of)).probe()
}

fn span(of: Question) -> ast::Span {
    ast::Span { start: of.pos, end: of.pos }
}

/// [func.require]
fn invocation<'a>(tu: &mut Tu<'a>, of: Question) -> Sem<Option<&'a Expr<'a>>> {
    let Some(all) = operands(tu, of.types, of.pos) else { return Ok(None) };
    let TypeKind::MemberPointer { class, member } = tu.kind(tu.non_reference(of.types[0])) else {
        return expr::call::call(tu, nowhere(), all[0], &all[1..], of.pos).probe();
    };
    let [pointer, Operand::Expr(first), arguments @ ..] = &all[..] else { return Ok(None) };
    let Some(object) = invoked_object(tu, first, class).probe()? else { return Ok(None) };
    match expr::operator::binary(tu, nowhere(), sym::DOT_STAR, object.into(), *pointer, span(of)).probe()? {
        Some(bound) if tu.is_function(member) => {
            expr::call::call(tu, nowhere(), bound.into(), arguments, of.pos).probe()
        }
        bound => Ok(bound.filter(|_| arguments.is_empty())),
    }
}

/// The object that a pointer to a member of `class` is applied to.
fn invoked_object<'a>(tu: &mut Tu<'a>, operand: &'a Expr<'a>, class: Type) -> Sem<&'a Expr<'a>> {
    if crate::class::hierarchy::is_same_or_derived(tu, operand.ty, class, operand.pos)? {
        return Ok(operand);
    }
    let instance = tu.class_of(operand.ty).and_then(|class| tu.classes[class].instance);
    if let (Some(instance), Some(Entity::Template(wrapper))) =
        (instance, crate::lookup::in_std(tu, "reference_wrapper")?)
        && instance.template == wrapper
        && let [Arg::Type(wrapped)] = *tu.args(instance.args)
    {
        let reference = tu.lvalue_reference_to(wrapped);
        return Ok(tu.declval(reference, operand.pos));
    }
    expr::operator::prefix(tu, nowhere(), sym::STAR, operand.into(), operand.pos)
}

fn binds_temporary(tu: &mut Tu, of: Question, form: init::Form) -> Sem<bool> {
    let (reference, from) = (of.types[0], of.types[1]);
    if !tu.is_reference(reference)
        || !is_referenceable(tu, from)
        || types::require_complete(tu, from, of.pos).probe()?.is_none()
    {
        return Ok(false);
    }
    let kind = tu.declval(from, of.pos).kind;
    let source = if tu.is_function(from) { tu.lvalue(kind, from, of.pos) } else { tu.result(kind, from, of.pos) };
    Ok(init::by_form(tu, nowhere(), reference, &[source.into()], form, of.pos).probe()?.is_some_and(is_temporary))
}

fn is_temporary(glvalue: &Expr) -> bool {
    match glvalue.plain().kind {
        ExprKind::ToBase(derived, _) => is_temporary(derived),
        kind => matches!(kind, ExprKind::Temporary(_)),
    }
}

/// Whether it calls only trivial special members, most of which have become copies and assignments.
fn calls_nothing<'a>(tu: &mut Tu<'a>, done: &'a Expr<'a>) -> Sem<bool> {
    use ExprKind::*;
    let operands: SmallVec<[&Expr; 2]> = match done.kind {
        Construct { constructor, arguments, .. } if special::is_trivial(tu, constructor)? => arguments.into(),
        Call(&cxx::Call { callee: cxx::Callee::Direct(function), object, arguments, .. })
            if special::is_trivial(tu, function)? =>
        {
            object.into_iter().chain(arguments.iter().copied()).collect()
        }
        Call(_) | Construct { .. } | MemberDefault(_) => return Ok(false),
        Temporary(&cxx::Temporary { initializer: inner, .. })
        | Load(inner)
        | Convert(_, inner)
        | ToBase(inner, _)
        | Union(_, inner)
        | AddressOf(inner)
        | Decay(inner) => smallvec::smallvec![inner],
        Assign { target, value } => smallvec::smallvec![target, value],
        Aggregate(parts) => parts.into(),
        Array { elements, filler } => elements.iter().copied().chain(filler).collect(),
        _ => SmallVec::new(),
    };
    let ends_trivially = done.is_glvalue() || special::destructor(tu, done.ty, done.pos)?.is_none();
    operands.into_iter().try_fold(ends_trivially, |all, operand| Ok(all && calls_nothing(tu, operand)?))
}

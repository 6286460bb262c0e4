//! Expressions that ask about a type: `decltype`, `sizeof`, `offsetof` and the builtins that take types.

use crate::class::{fields, hierarchy};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::{Written, arguments, dependence, pack};
use crate::{conv, layout, traits, types};
use cxx::builtins::{Builtin, Language};

/// With the alignment of the typedef by which the named variable or member was declared.
pub(crate) fn decltype<'a>(tu: &mut Tu<'a>, env: Env, operand: &'a ast::Expr<'a>) -> Sem<(Type, Option<u64>)> {
    if let Some(opaque) = dependence::opaque_type(tu, env, operand.span)? {
        dependence::noted(tu, env, Arg::Type(opaque), crate::symbol::Source::Decltype(operand));
        return Ok((opaque, None));
    }
    if let ast::ExprKind::Path(path) = operand.kind
        && let Some(name) = path.identifier()
        && let Some(Entity::Value(Arg::Value(ty, _))) =
            lookup::unqualified(tu, env.scope, name, path.last.pos, Want::Any)?
    {
        return Ok((ty, None));
    }
    let value = super::value(tu, env.unevaluated(), operand)?;
    let is_name = matches!(operand.kind, ast::ExprKind::Path(_) | ast::ExprKind::Member { .. });
    // A reference to a `__restrict__` pointer keeps that qualifier, which the types of expressions lack.
    if let ExprKind::Call(&cxx::Call { callee: cxx::Callee::Direct(function), .. }) = value.kind
        && let result = tu.signature_of(function).result
        && tu.referent(result).is_some_and(|object| object.qualifiers().contains(Qualifiers::RESTRICT))
    {
        return Ok((result, None));
    }
    Ok(if is_name {
        (decltype_of(tu, value), declared_type_alignment(tu, value))
    } else {
        (tu.declared_type(value), None)
    })
}

fn declared_type_alignment(tu: &Tu, value: &Expr) -> Option<u64> {
    match named(value).kind {
        ExprKind::Variable(variable) => tu.variable_info.get(variable)?.type_alignment,
        ExprKind::Field(_, field) => tu.fields[field].type_alignment,
        _ => None,
    }
}

/// The declared type of what the expression names, or else its type and category.
pub(crate) fn decltype_of(tu: &mut Tu, value: &Expr) -> Type {
    let declared = match value.kind {
        ExprKind::Variable(variable) => crate::variable::declared_type(tu, variable, value.pos),
        ExprKind::Field(_, field) => super::capture::variable_behind(tu, field)
            .map_or(tu.fields[field].ty, |variable| crate::variable::declared_type(tu, variable, value.pos)),
        ExprKind::Function(_) => value.ty,
        _ => tu.declared_type(value),
    };
    declared.without(Qualifiers::RESTRICT)
}

fn type_or_value<'a>(tu: &mut Tu<'a>, env: Env, operand: ast::ArgumentKind<'a>) -> Sem<Result<Type, &'a Expr<'a>>> {
    match arguments::one(tu, env.unevaluated(), operand)? {
        Written::Value(operand) => super::resolved(tu, env, operand).map(Err),
        Written::Arg(Arg::Value(ty, _)) => Ok(Ok(ty)),
        other => other.as_type(tu).map_or_else(
            || fail!(tu, arguments::position(operand), "expected a type or an expression"),
            |ty| Ok(Ok(ty)),
        ),
    }
}

/// With the alignment of the typedef that the operand names, or by which what it names was declared.
fn with_typedef_alignment<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operand: ast::ArgumentKind<'a>,
) -> Sem<(Result<Type, &'a Expr<'a>>, Option<u64>)> {
    if let ast::ArgumentKind::Type(id) = operand {
        return types::of_id_with_alignment(tu, env.unevaluated(), id).map(|(ty, alignment)| (Ok(ty), alignment));
    }
    let measured = type_or_value(tu, env, operand)?;
    let alignment = match (measured, operand) {
        (Err(value), _) => declared_type_alignment(tu, value),
        (_, ast::ArgumentKind::Path(path)) => {
            let entity = lookup::require(tu, env, path, Want::Any)?;
            types::named_alignment(tu, env, entity, &path.last)?
        }
        _ => None,
    };
    Ok((measured, alignment))
}

/// GNU's `typeof`, with an alignment like that of [`decltype`].
pub(crate) fn type_of<'a>(tu: &mut Tu<'a>, env: Env, operand: ast::ArgumentKind<'a>) -> Sem<(Type, Option<u64>)> {
    let (measured, alignment) = with_typedef_alignment(tu, env, operand)?;
    Ok((tu.non_reference(measured.unwrap_or_else(|value| value.ty)), alignment))
}

fn type_or_type_of<'a>(tu: &mut Tu<'a>, env: Env, operand: ast::ArgumentKind<'a>) -> Sem<Type> {
    Ok(type_or_value(tu, env, operand)?.unwrap_or_else(|value| value.ty))
}

pub(super) fn size_or_alignment<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    operand: ast::ArgumentKind<'a>,
    is_size: bool,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (measured, of_typedef) =
        if is_size { (type_or_value(tu, env, operand)?, None) } else { with_typedef_alignment(tu, env, operand)? };
    let mut ty = tu.non_reference(measured.unwrap_or_else(|value| value.ty));
    if measured.is_err_and(|value| conv::arithmetic::bit_width(tu, value).is_some()) {
        return fail!(tu, pos, "a bit-field has no size of its own");
    }
    if !is_size {
        ty = tu.innermost_element(ty);
    }
    let (size, align) = layout::size_and_align(tu, ty, pos)?;
    let declared = match measured.err().map(named).map(|value| value.kind) {
        _ if is_size => None,
        Some(ExprKind::Variable(variable)) => tu.variables[variable].alignment,
        Some(ExprKind::Field(_, field)) => tu.fields[field].alignment.max(of_typedef),
        _ => of_typedef,
    };
    Ok(tu.int(if is_size { size } else { declared.unwrap_or(align) }.into(), tu.size_type(), pos))
}

fn named<'a>(value: &'a Expr<'a>) -> &'a Expr<'a> {
    if let ExprKind::Convert(Conversion::Identity, inner) = value.kind { named(inner) } else { value }
}

pub(super) fn pack_size<'a>(tu: &mut Tu<'a>, env: Env, name: Name, pos: Pos) -> Sem<&'a Expr<'a>> {
    match lookup::local(tu, env.scope, name, pos).and_then(|(_, entity)| pack::length(tu, entity)) {
        Some(length) => Ok(tu.int(length as i128, tu.size_type(), pos)),
        None => fail!(tu, pos, "{} is not a pack", name),
    }
}

pub(super) fn offset<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    id: &'a ast::TypeId<'a>,
    designators: &[ast::Designator<'a>],
) -> Sem<&'a Expr<'a>> {
    let (mut ty, mut offset, pos) = (types::of_id(tu, env, id)?, 0, id.span.start);
    if !tu.is_system(pos)
        && types::require_complete(tu, ty, pos).is_ok()
        && matches!(crate::traits::representation::is_standard_layout(tu, ty), Ok(false))
    {
        warning!(Warning::InvalidOffsetof, tu, pos, "{} has no standard layout, which 'offsetof' asks for", ty);
    }
    for &designator in designators {
        match (designator, tu.class_of(ty), tu.element(ty)) {
            (ast::Designator::Field(name), Some(class), _) => {
                let Some(Entity::Field(field)) =
                    lookup::in_context(tu, env, lookup::Context::Type(ty), name, pos, Want::Any)?
                else {
                    return fail!(tu, pos, "{} has no data member {}", ty, name);
                };
                let path = fields::path_to(tu, field);
                for (derived, index) in
                    hierarchy::non_virtual_path(tu, Some(env), class, tu.fields[path[0]].class, pos)?
                {
                    layout::of_class(tu, derived, pos)?;
                    offset += i128::from(tu.layout(derived).base_offsets[index as usize]);
                }
                for step in path {
                    offset += i128::from(layout::field_offset(tu, step, pos)?);
                }
                ty = tu.fields[field].ty;
            }
            (ast::Designator::Index(index), _, Some(element)) => {
                offset +=
                    super::integer_constant(tu, env, index)? * i128::from(layout::size_and_align(tu, element, pos)?.0);
                ty = element;
            }
            _ => return fail!(tu, pos, "{} has no such part", ty),
        }
    }
    Ok(tu.int(offset, tu.size_type(), pos))
}

pub(super) fn type_info<'a>(tu: &mut Tu<'a>, pos: Pos) -> Sem<&'a Expr<'a>> {
    match lookup::in_std(tu, "type_info")? {
        Some(Entity::Type(ty)) => Ok(tu.lvalue(ExprKind::HostOnly("typeid"), ty.with(Qualifiers::CONST), pos)),
        _ => fail!(tu, pos, "'typeid' needs <typeinfo> to be included"),
    }
}

pub(super) fn builtin<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    name: Name,
    written: &'a [ast::TemplateArgument<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (language, ty, operand) = match (crate::builtins::with_written_type(tu.text(name)), written) {
        (Some(language @ Language::BitCast), [ty, operand])
        | (Some(language @ Language::NextArgument), [operand, ty]) => (language, ty, operand),
        (Some(Language::ConvertVector), [operand, ty]) => {
            let (value, ty) = (argument_value(tu, env, operand.kind)?, type_or_type_of(tu, env, ty.kind)?);
            let value = tu.rvalue(value);
            return match (tu.kind(value.ty), tu.kind(ty)) {
                (TypeKind::Vector(_, from), TypeKind::Vector(_, to)) if from == to => Ok(tu.arithmetic(value, ty)),
                _ => fail!(tu, pos, "{} needs two vectors of one length", name),
            };
        }
        (None, [ty, dimension]) if tu.text(name) == "__array_extent" => {
            return array_extent(tu, env, ty.kind, dimension.kind, pos);
        }
        _ => {
            let types = types::builtin_arguments(tu, env, written, pos)?;
            return traits::value(tu, env, name, &types, pos);
        }
    };
    let ty = type_or_type_of(tu, env, ty.kind)?;
    let operand = argument_value(tu, env, operand.kind)?;
    if language == Language::BitCast
        && layout::size_and_align(tu, ty, pos)?.0 != layout::size_and_align(tu, operand.ty, pos)?.0
    {
        return fail!(tu, pos, "{} and {} differ in size", ty, operand.ty);
    }
    let passed = match tu.enum_of(ty) {
        Some(id) if language == Language::NextArgument => tu.enums[id].promoted,
        _ => ty,
    };
    let call =
        cxx::BuiltinCall { builtin: Builtin::Language(language), name, arguments: tu.list(&[tu.glvalue(operand)]) };
    let value = tu.prvalue(ExprKind::Builtin(tu.alloc(call)), passed, pos);
    Ok(if passed == ty { value } else { tu.arithmetic(value, ty) })
}

fn argument_value<'a>(tu: &mut Tu<'a>, env: Env, argument: ast::ArgumentKind<'a>) -> Sem<&'a Expr<'a>> {
    match argument {
        ast::ArgumentKind::Expr(value) => super::value(tu, env, value),
        ast::ArgumentKind::Path(path) => {
            super::name::check(tu, env, path).and_then(|operand| super::resolved(tu, env, operand))
        }
        ast::ArgumentKind::Type(id) => fail!(tu, id.span.start, "expected an expression"),
    }
}

fn array_extent<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    ty: ast::ArgumentKind<'a>,
    dimension: ast::ArgumentKind<'a>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let (ty, dimension) = (type_or_type_of(tu, env, ty)?, argument_value(tu, env, dimension)?);
    let dimension = super::integer_value(tu, env, dimension.into())?;
    let extent =
        match std::iter::successors(Some(ty), |&ty| tu.element(ty)).nth(dimension as usize).map(|ty| tu.kind(ty)) {
            Some(TypeKind::Array(_, Some(length))) => length,
            _ => 0,
        };
    Ok(tu.int(extent.into(), tu.size_type(), pos))
}

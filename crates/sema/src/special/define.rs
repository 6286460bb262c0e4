//! The bodies of defaulted and inheriting functions.

use super::declare::{inheriting, kind_of};
use super::{Part, Special, at, compare, constructed_parts, direct_parts, select};
use crate::class::hierarchy;
use crate::function::{self, constructor};
use crate::lookup::member;
use crate::prelude::*;
use crate::stmt::range_for::Counter;
use crate::{expr, init, variable};
use cxx::{Body, Initializer, Subobject};

pub(crate) fn define<'a>(tu: &mut Tu<'a>, function: FunctionId) -> Sem<&'a Body<'a>> {
    let pos = tu.functions[function].pos;
    let env = function::body_env(tu, function, tu.function_info[function].scope);
    let parameters = variable::parameters(tu, function);
    let arguments: Vec<_> = parameters.iter().map(|&parameter| forwarded(tu, parameter, pos)).collect();
    let mut body = Body { parameters, initializers: &[], statements: &[], name: pos, end: pos };
    match (tu.class_of_method(function), tu.function_info[function].inherited, kind_of(tu, function), &arguments[..]) {
        (Some(class), Some(inherited), ..) => {
            let bases = inherited_bases(tu, class, inherited, &arguments)?;
            body.initializers = constructor::with_bases(tu, env, function, &[], bases)?;
        }
        (_, _, Some(Special::Destructor), _) => {}
        (_, _, Some(Special::DefaultConstructor), _) => {
            body.initializers = constructor::initializers(tu, env, function, &[])?
        }
        (Some(class), _, Some(Special::CopyConstructor | Special::MoveConstructor), &[source]) => {
            body.initializers = copies(tu, env, class, source)?;
        }
        (Some(class), _, Some(_), &[ref explicit @ .., source]) => {
            let object =
                parameters.first().filter(|_| !explicit.is_empty()).map(|&object| tu.variable_expr(object, pos));
            let object = object.unwrap_or_else(|| tu.this_object(tu.classes[class].ty, pos));
            body.statements = assignments(tu, env, class, object, source)?;
        }
        _ => body.statements = compare::body(tu, env, function, parameters)?,
    }
    Ok(tu.alloc(body))
}

/// What `std::forward` makes of a parameter.
fn forwarded<'a>(tu: &Tu<'a>, parameter: VariableId, pos: Pos) -> &'a Expr<'a> {
    let named = tu.variable_expr(parameter, pos);
    let is_lvalue =
        matches!(tu.kind(tu.variables[parameter].ty), TypeKind::LvalueReference(_)) || tu.is_function(named.ty);
    if is_lvalue { named } else { tu.xvalue(named) }
}

/// Constructs the direct and the virtual bases through which `inherited` comes.
fn inherited_bases<'a>(
    tu: &mut Tu<'a>,
    class: ClassId,
    inherited: FunctionId,
    arguments: &[&'a Expr<'a>],
) -> Sem<&'a [&'a Expr<'a>]> {
    let (origin, pos) = (tu.class_of_method(inherited), tu.classes[class].pos);

    let mut passed = Vec::new();
    for (&argument, &ty) in arguments.iter().zip(tu.signature_of(inherited).parameters) {
        let is_same_object =
            tu.is_reference(ty) || tu.class_of(ty).map_or(Ok(false), |class| super::is_passed_by_address(tu, class))?;
        passed.push(if is_same_object { argument } else { tu.prvalue(ExprKind::Load(argument), ty, pos) });
    }
    if tu.signature_of(inherited).variadic {
        passed.push(tu.prvalue(ExprKind::VariadicArguments, Type::VOID, pos));
    }
    let arguments = tu.list(&passed);
    let mut values = Vec::new();
    for base in tu.classes[class].bases.iter().map(|base| base.class).chain(hierarchy::virtual_bases(tu, class)) {
        let constructor = match member::functions(tu, base, sym::CONSTRUCTOR, pos)? {
            _ if Some(base) == origin => inherited,
            constructors if offers(tu, constructors, inherited) => inheriting(tu, base, inherited)?,
            _ => continue,
        };

        let construct = ExprKind::Construct { constructor, arguments, zero_first: false };
        values.push(tu.prvalue(construct, tu.classes[base].ty, pos));
    }
    Ok(tu.list(&values))
}

/// Whether `function`, or its template, is among the overloads.
fn offers(tu: &Tu, overloads: &[Overload], function: FunctionId) -> bool {
    let instance = tu.functions[function].instance;
    let callable = instance.map_or(Callable::Function(function), |instance| Callable::Template(instance.template));
    overloads.iter().any(|overload| overload.callable == callable)
}

fn copies<'a>(tu: &mut Tu<'a>, env: Env, class: ClassId, source: &'a Expr<'a>) -> Sem<&'a [Initializer<'a>]> {
    if tu.classes[class].is_union {
        let value = tu.prvalue(ExprKind::Load(source), tu.classes[class].ty, source.pos);
        return Ok(tu.list(&[Initializer { target: Subobject::Whole, value }]));
    }
    let mut initializers = Vec::new();
    for (part, ty) in constructed_parts(tu, class)? {
        let original = select(tu, source, class, part)?;
        let value = if tu.is_reference(ty) { original } else { init::memberwise(tu, env, ty, original)? };
        let target = match part {
            Part::VirtualBase(base) => Subobject::VirtualBase(base),
            Part::Base(index) => Subobject::Base(index),
            Part::Field(field) => Subobject::Field(tu.list(&[field])),
        };
        initializers.push(Initializer { target, value });
    }
    Ok(tu.list(&initializers))
}

fn assignments<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    class: ClassId,
    object: &'a Expr<'a>,
    source: &'a Expr<'a>,
) -> Sem<&'a [Stmt<'a>]> {
    let pos = source.pos;
    let mut statements = Vec::new();
    if tu.classes[class].is_union {
        statements.push(bytewise(tu, object, source));
    } else {
        for (part, _) in direct_parts(tu, class)? {
            let (target, value) = (select(tu, object, class, part)?, select(tu, source, class, part)?);
            statements.push(assignment(tu, env, target, value)?);
        }
    }
    statements.push(Stmt { kind: StmtKind::Return(Some(object)), pos });
    Ok(tu.list(&statements))
}

fn bytewise<'a>(tu: &Tu<'a>, target: &'a Expr<'a>, value: &'a Expr<'a>) -> Stmt<'a> {
    Stmt { kind: StmtKind::Expr(tu.lvalue(ExprKind::Assign { target, value }, target.ty, target.pos)), pos: target.pos }
}

fn assignment<'a>(tu: &mut Tu<'a>, env: Env, target: &'a Expr<'a>, value: &'a Expr<'a>) -> Sem<Stmt<'a>> {
    let pos = target.pos;
    let TypeKind::Array(element, length) = tu.kind(target.ty) else {
        let assigned = expr::operator::binary(tu, env, sym::ASSIGN, target.into(), value.into(), at(pos))?;
        return Ok(Stmt { kind: StmtKind::Expr(tu.discarded(assigned)), pos });
    };
    if !tu.is_class(tu.innermost_element(element)) && length.is_some() {
        return Ok(bytewise(tu, target, value));
    }
    let counter = Counter::new(tu, env, pos);
    let (target, value) = (counter.element(tu, target), counter.element(tu, value));
    let body = assignment(tu, env, target, value)?;
    Ok(counter.up_to(tu, length.unwrap_or(0), body, cxx::Unroll::Unspecified))
}

//! Function calls [expr.call] and kernel launches.

use super::{capture, cast, member, name};
use crate::class::{self, hierarchy};
use crate::conv::{self, Allow, arithmetic};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::Written;
use crate::types::{self, Specified};
use crate::{builtins, consteval, function, init, over, special};
use cxx::Callee;

pub(crate) fn check<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    callee: &'a ast::Expr<'a>,
    arguments: &'a [ast::Expr<'a>],
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    let callee = match callee.kind {
        ast::ExprKind::Path(path) => return by_path(tu, env, path, arguments, span),
        ast::ExprKind::Member { object, arrow, member } if let ast::Id::Destructor(named) = member.last.id => {
            let object = member::object(tu, env, object, arrow)?;
            return member::destructor_call(tu, env, object, member, named);
        }
        _ => super::check(tu, env, callee)?,
    };
    let operands = super::operands(tu, env, arguments)?;
    call(tu, env, callee, &operands, span.start)
}

fn by_path<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    path: &'a ast::Path<'a>,
    arguments: &'a [ast::Expr<'a>],
    span: ast::Span,
) -> Sem<&'a Expr<'a>> {
    let (context, name, pos) = (lookup::qualifier(tu, env, path, None)?, lookup::key(&path.last), span.start);
    if let ast::Id::Destructor(named) = path.last.id {
        let this = capture::this(tu, env, pos)?;
        return member::destructor_call(tu, env, tu.dereference(this, pos), path, named);
    }
    let found = lookup::segment(tu, env, context, &path.last, Want::Any)?;
    let is_type_template = |tu: &Tu, template: TemplateId| {
        matches!(tu.templates[template].kind, TemplateKind::Class | TemplateKind::Alias)
    };
    let specified = match found {
        Some(Entity::Template(template)) if is_type_template(tu, template) && path.last.arguments.is_none() => {
            Some(Specified::Template(template))
        }
        Some(Entity::Template(template)) if !is_type_template(tu, template) => None,
        Some(entity @ (Entity::Type(_) | Entity::AlignedType(..) | Entity::Injected(_) | Entity::Template(_))) => {
            Some(Specified::Type(lookup::type_of(tu, env, entity, &path.last)?, None))
        }
        _ => None,
    };
    if let Some(specified) = specified {
        return cast::functional(tu, env, specified, ast::Initializer::Parens(arguments), pos);
    }
    let mut set = match found {
        Some(Entity::Functions(overloads)) => name::overloads(tu, env, path, overloads)?,
        None if (sym::OP_NEW..=sym::OP_DELETE_ARRAY).contains(&name) && path.qualifier.is_empty() => {
            OverloadSet::new(name, super::new::candidates(tu, name, Type::VOID, true, pos)?, pos)
        }
        None => name::overloads(tu, env, path, &[])?,
        Some(entity) => {
            let (callee, operands) =
                (name::of_entity(tu, env, path, context, entity)?, super::operands(tu, env, arguments)?);
            return call(tu, env, callee, &operands, pos);
        }
    };
    let operands = super::operands(tu, env, arguments)?;
    if found.is_none()
        && path.qualifier.is_empty()
        && let Some(row) = builtins::function(tu.text(name))
    {
        return builtins::call(tu, env, name, row, &operands, pos);
    }
    if context.is_none() && set.overloads.iter().all(|overload| overload.home.is_none()) {
        set.overloads = lookup::adl::functions(tu, env, name, &operands, span, set.overloads)?;
    }
    if set.overloads.is_empty() && context.is_none() && crate::template::dependence::was_dependent(tu, env.scope, span)
    {
        set.overloads = crate::leniency::in_dependent_bases(tu, env.scope, name, pos)?;
    }
    if set.overloads.is_empty() {
        return crate::errors::note_unknown_name(tu, env, context, name, path.last.pos);
    }
    of_overloads(tu, env, &set, context, &operands, pos)
}

/// Calls a function that only argument-dependent lookup is to find.
pub(crate) fn by_adl<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    name: Name,
    explicit: Option<&'a [Written<'a>]>,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let overloads = lookup::adl::everywhere(tu, name, operands, pos)?;
    of_overloads(tu, env, &OverloadSet { explicit, ..OverloadSet::new(name, overloads, pos) }, None, operands, pos)
}

pub(crate) fn call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    callee: Operand<'a>,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let callee = match callee {
        Operand::Overloads(set) if !set.is_address || set.overloads.iter().all(|overload| overload.home.is_none()) => {
            return of_overloads(tu, env, set, None, operands, pos);
        }
        _ => super::resolved(tu, env, callee)?,
    };
    let (target, object, ty) = match callee.kind {
        _ if tu.is_class(callee.ty) => return of_object(tu, env, callee, operands, pos),
        ExprKind::MemberAccess(object, pointer) if tu.is_function(callee.ty) => {
            (Callee::Member(pointer), Some(object), callee.ty)
        }
        _ => {
            let pointer = tu.rvalue(callee);
            (Callee::Pointer(pointer), None, tu.pointee(pointer.ty).unwrap_or(Type::VOID))
        }
    };
    let Some(signature) = tu.signature(ty) else { return fail!(tu, pos, "{} cannot be called", callee.ty) };
    if operands.len() < signature.parameters.len() {
        return fail!(tu, pos, "there are too few arguments for {}", ty);
    }
    let arguments = converted(tu, env, signature, operands, pos)?;
    let call = cxx::Call { callee: target, object, arguments: tu.list(&arguments), right_to_left: false };
    Ok(tu.result(ExprKind::Call(tu.alloc(call)), signature.result, pos))
}

/// By its `operator()`, or else through its conversion to a function pointer [over.call.object].
fn of_object<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    object: &'a Expr<'a>,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let by_operator = match member::named(tu, env, object, sym::OP_CALL, None, pos)? {
        Some(operator) => call(tu, env, operator, operands, pos),
        None => fail!(tu, pos, "{} cannot be called", object.ty),
    };
    if !matches!(by_operator, Err(Fail::IllFormed(_)))
        || tu.class_of(object.ty).is_some_and(|class| tu.classes[class].is_closure)
    {
        return by_operator;
    }
    for target in conv::user::targets(tu, object)?.0 {
        let named = tu.non_reference(target);
        if tu.is_function(tu.pointee(named).unwrap_or(named))
            && let Some(function) = conv::convert(tu, env, object.into(), target, Allow::USER).probe()?
            && let Some(result) = call(tu, env, function.into(), operands, pos).probe()?
        {
            return Ok(result);
        }
    }
    by_operator
}

fn of_overloads<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    set: &OverloadSet<'a>,
    context: Option<lookup::Context>,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    // `this` is captured only once a function that needs it has been chosen.
    let is_on_this = set.object.is_none()
        && set.overloads.iter().any(|overload| overload.home.is_some_and(|home| name::this_has(tu, env, home)));
    let stand_in = tu.scopes[env.scope].this.filter(|_| is_on_this).map(|this| tu.this_object(this, pos));
    let (function, home) = over::choose(tu, env, &OverloadSet { object: set.object.or(stand_in), ..*set }, operands)?;
    let object = match set.object {
        None if is_on_this && tu.functions[function].kind != FunctionKind::Free => {
            let this = capture::this(tu, env, pos)?;
            Some(member::through_qualifier(tu, env, tu.dereference(this, pos), context)?)
        }
        object => object,
    };
    match object.zip(home) {
        Some(object) => self::member(tu, env, function, object, operands, !set.is_qualified, pos),
        None => finish(tu, env, function, None, operands, false, pos),
    }
}

/// Calls a member that lookup found in the class `home`.
pub(crate) fn member<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    function: FunctionId,
    (object, home): (&'a Expr<'a>, ClassId),
    operands: &[Operand<'a>],
    may_dispatch: bool,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    match tu.functions[function].kind {
        FunctionKind::Free => finish(tu, env, function, None, operands, false, pos)
            .map(|call| member::after_object(tu, env, object, call)),
        FunctionKind::ExplicitObject => finish(tu, env, function, Some(object), operands, false, pos),
        _ => {
            let object = hierarchy::to_base(tu, None, tu.glvalue(object), home)?;
            finish(tu, env, function, Some(object), operands, may_dispatch, pos)
        }
    }
}

/// Calls a function that has been chosen.
pub(crate) fn finish<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    function: FunctionId,
    object: Option<&'a Expr<'a>>,
    operands: &[Operand<'a>],
    may_dispatch: bool,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    over::require_usable(tu, function, pos)?;
    let (object, arguments) = match (tu.functions[function].kind, object, tu.class_of_method(function)) {
        (FunctionKind::Free, ..) => (None, arguments(tu, env, function, operands, pos)?),
        (FunctionKind::ExplicitObject, Some(object), _) => {
            (None, arguments(tu, env, function, &[&[object.into()], operands].concat(), pos)?)
        }
        (_, Some(object), Some(class)) => {
            (Some(hierarchy::to_base(tu, None, object, class)?), arguments(tu, env, function, operands, pos)?)
        }
        _ => return fail!(tu, pos, "{} needs an object", function),
    };
    let result = function::deduce_result(tu, function, pos)?;

    crate::verify::expr::is_callable_yet(tu, env, function, pos)?;
    if let (Some(target), &[value], sym::OP_ASSIGN) | (None, &[target, value], sym::OP_ASSIGN) =
        (object, arguments, tu.functions[function].name)
        && special::is_elided(tu, env, function)?
    {
        return Ok(tu.lvalue(ExprKind::Assign { target, value }, target.ty, pos));
    }
    let is_final = tu.functions[function].flags.contains(FunctionFlags::FINAL)
        || tu.class_of_method(function).is_some_and(|class| tu.classes[class].is_final);
    let is_virtual = object.is_some() && may_dispatch && !is_final && class::is_virtual(tu, function)?;
    let call = cxx::Call {
        callee: if is_virtual { Callee::Virtual(function) } else { Callee::Direct(function) },
        object,
        arguments,
        right_to_left: false,
    };
    immediate(tu, env, function, tu.result(ExprKind::Call(tu.alloc(call)), result, pos))
}

/// Replaces a call of a `consteval` function by its value. Inside another such call it may have none yet.
pub(crate) fn immediate<'a>(tu: &mut Tu<'a>, env: Env, function: FunctionId, call: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    let is_immediate = |function: FunctionId| tu.functions[function].flags.contains(FunctionFlags::CONSTEVAL);
    if !is_immediate(function) || env.unevaluated || tu.current_function(env).is_some_and(is_immediate) {
        return Ok(call);
    }
    Ok(match consteval::evaluate(tu, call).probe()? {
        Some(_) if call.ty.is_void() => tu.prvalue(ExprKind::Uninitialized, Type::VOID, call.pos),
        Some(value) => tu.alloc(Expr { kind: ExprKind::Constant(tu.alloc(value)), ..*call }),
        None => call,
    })
}

/// Converted to the parameters' types, with the default arguments.
pub(crate) fn arguments<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    function: FunctionId,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<&'a [&'a Expr<'a>]> {
    let signature = tu.signature_of(function);
    let mut all = converted(tu, env, signature, operands, pos)?;
    for index in operands.len()..signature.parameters.len() {
        all.push(function::default_argument(tu, env, function, index, pos)?);
    }
    Ok(tu.list(&all))
}

fn converted<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    signature: &Signature,
    operands: &[Operand<'a>],
    pos: Pos,
) -> Sem<SmallVec<[&'a Expr<'a>; 8]>> {
    if operands.len() > signature.parameters.len() && !signature.variadic {
        return fail!(tu, pos, "there are too many arguments");
    }
    for &parameter in signature.parameters.iter().filter(|_| env.unevaluated) {
        cast::require_concrete(tu, parameter, pos)?;
    }
    let convert = |(index, &operand): (usize, &Operand<'a>)| match signature.parameters.get(index) {
        Some(&parameter) => init::copy(tu, env, parameter, operand),
        None => variadic_argument(tu, env, operand),
    };
    operands.iter().enumerate().map(convert).collect()
}

/// The default argument promotions.
pub(crate) fn variadic_argument<'a>(tu: &mut Tu<'a>, env: Env, operand: Operand<'a>) -> Sem<&'a Expr<'a>> {
    let value = super::resolved(tu, env, operand)?;
    let value = arithmetic::promote(tu, value);
    match tu.kind(value.ty) {
        TypeKind::Void => fail!(tu, value.pos, "an argument cannot have the type 'void'"),
        TypeKind::Float(kind) if kind < cxx::FloatKind::Double => Ok(tu.arithmetic(value, Type::DOUBLE)),
        TypeKind::Enum(id) => Ok(tu.arithmetic(value, tu.enums[id].promoted)),
        TypeKind::Class(_) if !env.unevaluated => init::copy(tu, env, value.ty.unqualified(), value.into()),
        _ => Ok(value),
    }
}

pub(super) fn launch<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    kernel: &'a ast::Expr<'a>,
    configuration: &'a [ast::Expr<'a>],
    arguments: &'a [ast::Expr<'a>],
) -> Sem<&'a Expr<'a>> {
    let pos = kernel.span.start;
    let (callee, operands) = (super::check(tu, env, kernel)?, super::operands(tu, env, arguments)?);
    let ExprKind::Call(&cxx::Call { callee, arguments, .. }) = call(tu, env, callee, &operands, pos)?.kind else {
        return fail!(tu, pos, "this is not a kernel");
    };
    let kernel = match callee {
        Callee::Direct(function) if tu.functions[function].flags.contains(FunctionFlags::GLOBAL) => {
            tu.address_of(tu.lvalue(ExprKind::Function(function), tu.functions[function].ty, pos))
        }
        Callee::Pointer(pointer) => pointer,
        _ => return fail!(tu, pos, "only a __global__ function can be launched"),
    };
    let given = super::operands(tu, env, configuration)?;
    if !(2..=4).contains(&given.len()) {
        return fail!(tu, pos, "a launch takes a grid, a block, and optionally shared bytes and a stream");
    }
    let mut converted = Vec::new();
    for (index, name) in ["dim3", "dim3", "size_t", "cudaStream_t"].into_iter().enumerate() {
        let name = tu.intern(name);
        let Some(Entity::Type(ty)) = lookup::namespace::qualified(tu, NamespaceId::GLOBAL, name, pos, Want::Type)?
        else {
            return lookup::undeclared(tu, None, name, pos);
        };
        types::require_complete(tu, ty, pos)?;
        converted.push(
            given
                .get(index)
                .map_or(Ok(tu.prvalue(ExprKind::Zero, ty, pos)), |&operand| init::copy(tu, env, ty, operand))?,
        );
    }
    Ok(tu.prvalue(ExprKind::Launch { kernel, configuration: tu.list(&converted), arguments }, Type::VOID, pos))
}

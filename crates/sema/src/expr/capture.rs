//! Naming a local or `this`, which inside a lambda may capture it [expr.prim.lambda.capture].

use super::lambda::{Closure, closure};
use super::member;
use crate::class::{fields, hierarchy};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::{dependence, pack};
use crate::types::{Specified, placeholder};
use crate::{consteval, init, variable};
use ast::CaptureMode;
use cxx::Storage;

#[derive(Clone, Copy)]
pub(crate) struct Capture<'a> {
    /// `None` for `this` and `*this`.
    pub variable: Option<VariableId>,
    pub field: FieldId,
    pub initializer: &'a Expr<'a>,
}

/// The closure whose call operator's body `env` is in.
fn enclosing_closure(tu: &Tu, env: Env) -> Option<(FunctionId, ClassId)> {
    let function = tu.current_function(env)?;
    Some((function, tu.class_of_method(function).filter(|&class| tu.classes[class].is_closure)?))
}

pub(crate) fn variable<'a>(tu: &mut Tu<'a>, env: Env, variable: VariableId, pos: Pos) -> Sem<&'a Expr<'a>> {
    let cxx::Variable { storage, parent, ty, .. } = tu.variables[variable];
    let named = tu.variable_expr(variable, pos);
    if placeholder::is_in(tu, ty) {
        return fail!(tu, pos, "{} is used before its type is deduced", variable);
    }
    let seen = crate::variable::type_at(tu, variable, pos);
    if seen != ty {
        return Ok(tu.lvalue(named.kind, seen, pos));
    }
    if storage != Storage::Automatic || parent == tu.owner(env) || is_constant(tu, variable)? {
        return Ok(named);
    }
    match enclosing_closure(tu, env) {
        Some((function, class)) if env.unevaluated => {
            let is_const =
                is_copied(tu, class, variable) && tu.signature_of(function).qualifiers.contains(Qualifiers::CONST);
            Ok(if is_const { tu.lvalue(named.kind, tu.qualified(named.ty, Qualifiers::CONST), pos) } else { named })
        }
        Some((function, class)) => through_closure(tu, function, class, Some(variable), pos),
        None if env.unevaluated => Ok(named),
        None => fail!(tu, pos, "{} belongs to an enclosing function", variable),
    }
}

/// A glvalue whose address is needed. An enclosing function's constant was named without capturing it, and now has to be.
pub(crate) fn addressed<'a>(tu: &mut Tu<'a>, env: Env, glvalue: &'a Expr<'a>) -> Sem<&'a Expr<'a>> {
    let Some((function, class)) = enclosing_closure(tu, env).filter(|_| !env.unevaluated) else { return Ok(glvalue) };
    let kind = match glvalue.kind {
        ExprKind::Variable(variable) => {
            let cxx::Variable { storage, parent, ty, .. } = tu.variables[variable];
            let is_foreign = storage == Storage::Automatic && parent != tu.owner(env) && !tu.is_reference(ty);
            // Where it is too late, a copy of the constant serves.
            let is_possible = find(tu, class, Some(variable)).is_some()
                || !closure(tu, class).is_sealed && !tu.is_system(glvalue.pos);
            if !is_foreign || !is_possible {
                return Ok(glvalue);
            }
            let captured = through_closure(tu, function, class, Some(variable), glvalue.pos)?;
            return Ok(tu.viewed_as(captured, glvalue.ty, glvalue.category));
        }
        ExprKind::Convert(Conversion::Identity, inner) => {
            ExprKind::Convert(Conversion::Identity, addressed(tu, env, inner)?)
        }
        ExprKind::Conditional(test, then, otherwise) if glvalue.is_glvalue() => {
            ExprKind::Conditional(test, addressed(tu, env, then)?, addressed(tu, env, otherwise)?)
        }
        _ => return Ok(glvalue),
    };
    Ok(tu.alloc(Expr { kind, ..*glvalue }))
}

/// Its value is known, so it needs no capture.
fn is_constant(tu: &mut Tu, variable: VariableId) -> Sem<bool> {
    let declared = &tu.variables[variable];
    Ok((declared.ty.is_const() || declared.flags.contains(cxx::VariableFlags::CONSTEXPR))
        && declared.initializer.is_some()
        && consteval::is_usable(tu, variable)?)
}

fn find<'a>(tu: &mut Tu<'a>, class: ClassId, variable: Option<VariableId>) -> Option<Capture<'a>> {
    closure(tu, class).captures.iter().copied().find(|capture| capture.variable == variable)
}

/// The variable that a closure's member captures.
pub(super) fn variable_behind(tu: &Tu, field: FieldId) -> Option<VariableId> {
    tu.class_info[tu.fields[field].class]
        .closure
        .as_ref()?
        .captures
        .iter()
        .find(|capture| capture.field == field)?
        .variable
}

fn is_copied(tu: &mut Tu, class: ClassId, variable: VariableId) -> bool {
    match find(tu, class, Some(variable)) {
        Some(capture) => !tu.is_reference(tu.fields[capture.field].ty),
        // The tree of a host function's lambda has only the captures that the host gave it.
        None => {
            let open = closure(tu, class).lambda.span.start;
            tu.token(open + 1).text == sym::ASSIGN
        }
    }
}

pub(crate) fn this<'a>(tu: &mut Tu<'a>, env: Env, pos: Pos) -> Sem<&'a Expr<'a>> {
    let Some(object) = tu.scopes[env.scope].this else { return fail!(tu, pos, "there is no 'this' here") };
    let Some((function, class)) = enclosing_closure(tu, env).filter(|_| !env.unevaluated) else {
        let pointer = tu.pointer_to(object);
        return Ok(tu.prvalue(ExprKind::This, pointer, pos));
    };
    let captured = through_closure(tu, function, class, None, pos)?;
    Ok(if tu.is_class(captured.ty) { tu.address_of(captured) } else { tu.rvalue(captured) })
}

/// The closure's member for a variable or for `this`.
fn through_closure<'a>(
    tu: &mut Tu<'a>,
    function: FunctionId,
    class: ClassId,
    variable: Option<VariableId>,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    let Closure { lambda, is_sealed, .. } = *closure(tu, class);
    let field = match (find(tu, class, variable), lambda.default_capture.filter(|_| !is_sealed), variable) {
        (Some(capture), ..) => capture.field,
        (None, Some(mode), Some(_)) => add(tu, class, variable, mode, pos)?,
        (None, Some(_), None) => add(tu, class, None, CaptureMode::Reference, pos)?,
        (None, None, Some(variable)) => return fail!(tu, pos, "{} is not captured", variable),
        (None, None, None) => return fail!(tu, pos, "'this' is not captured"),
    };
    let object = match (tu.functions[function].kind, tu.function_info[function].parameters.first()) {
        (FunctionKind::ExplicitObject, Some(&object)) => {
            hierarchy::to_base(tu, None, tu.variable_expr(object, pos), class)?
        }
        _ => tu.this_object(tu.classes[class].ty.with(tu.signature_of(function).qualifiers), pos),
    };
    member::field(tu, object, field, pos)
}

/// Adds a member to the closure.
pub(crate) fn push<'a>(
    tu: &mut Tu<'a>,
    class: ClassId,
    variable: Option<VariableId>,
    ty: Type,
    initializer: &'a Expr<'a>,
) -> FieldId {
    let (name, index) =
        (variable.and_then(|variable| tu.variables[variable].name), closure(tu, class).captures.len() as u32);
    let type_alignment =
        variable.filter(|_| !tu.is_reference(ty)).and_then(|variable| tu.variable_info[variable].type_alignment);
    let plain = fields::plain(class, name.or(Some(sym::THIS)), ty, initializer.pos);
    let field = tu.fields.push(cxx::Field { index, type_alignment, ..plain });
    closure(tu, class).captures.push(Capture { variable, field, initializer });
    field
}

fn add(tu: &mut Tu, class: ClassId, captured: Option<VariableId>, mode: CaptureMode, pos: Pos) -> Sem<FieldId> {
    let env = closure(tu, class).env;
    let source = match captured {
        Some(captured) if mode == CaptureMode::Reference => {
            variable(tu, env, captured, pos).and_then(|named| addressed(tu, env, named))?
        }
        Some(captured) => variable(tu, env, captured, pos)?,
        None => this(tu, env, pos)?,
    };
    let (ty, initializer) = match (captured, mode) {
        (None, CaptureMode::Reference) => (source.ty, source),
        (Some(_), _) if mode == CaptureMode::Reference || tu.is_function(source.ty) => {
            (tu.lvalue_reference_to(source.ty), source)
        }
        _ => {
            let source = if captured.is_none() { tu.dereference(source, pos) } else { source };
            let ty = captured.map_or(source.ty, |captured| tu.non_reference(tu.variables[captured].ty));
            let is_stand_in = |function: FunctionId| tu.functions[function].flags.contains(FunctionFlags::STAND_IN);
            let is_made_by_host = tu.current_function(env).is_some_and(is_stand_in);
            match init::memberwise(tu, env, ty, source) {
                // The host may have moved it there.
                Err(_) if is_made_by_host => (ty, tu.prvalue(ExprKind::Uninitialized, ty, pos)),
                copy => (ty, copy?),
            }
        }
    };
    Ok(push(tu, class, captured, ty, initializer))
}

/// The fields of a closure that refer to objects outside it.
pub(crate) fn references(tu: &mut Tu, class: ClassId) -> Vec<FieldId> {
    let fields: Vec<_> = closure(tu, class).captures.iter().map(|capture| capture.field).collect();
    let refers_to_object = |ty| tu.is_reference(ty) && !tu.is_function(tu.non_reference(ty));
    fields.into_iter().filter(|&field| refers_to_object(tu.fields[field].ty)).collect()
}

/// The captures in the lambda's brackets.
pub(super) fn add_written(tu: &mut Tu, class: ClassId) -> Sem<()> {
    let Closure { lambda, env, scope, .. } = *closure(tu, class);
    for written in lambda.captures {
        let (name, pos) = (written.name, written.pos);
        if written.initializer.is_some() {
            add_initialized(tu, class, written)?;
        } else if name == sym::THIS {
            add(tu, class, None, written.mode, pos)?;
            if written.mode == CaptureMode::Copy && !lambda.specifiers.contains(ast::Specifiers::MUTABLE) {
                tu.scopes[scope].this = tu.scopes[scope].this.map(|this| this.with(Qualifiers::CONST));
            }
        } else {
            crate::survey::locals::prepare(tu, env.scope, name, pos)?;
            let named = lookup::local(tu, env.scope, name, pos).map(|(_, entity)| (entity, variables_of(tu, entity)));
            let variables = named
                .filter(|(entity, all)| !all.is_empty() || !matches!(entity, Entity::Variable(_)))
                .map(|(_, all)| all);
            for variable in variables.map_or_else(|| fail!(tu, pos, "{} is not an automatic variable", name), Ok)? {
                add(tu, class, Some(variable), written.mode, pos)?;
            }
        }
    }
    Ok(())
}

/// The automatic variables that a name stands for.
fn variables_of(tu: &Tu, entity: Entity) -> SmallVec<[VariableId; 1]> {
    match entity {
        Entity::Variable(variable) if tu.variables[variable].storage == Storage::Automatic => {
            smallvec::smallvec![variable]
        }
        Entity::Pack(elements) => elements.iter().flat_map(|&element| variables_of(tu, element)).collect(),
        _ => SmallVec::new(),
    }
}

/// The type and the value of an init-capture.
pub(crate) fn initialized<'a>(tu: &mut Tu<'a>, env: Env, written: &ast::Capture<'a>) -> Sem<(Type, &'a Expr<'a>)> {
    let placeholder =
        if written.mode == CaptureMode::Reference { tu.lvalue_reference_to(Type::AUTO) } else { Type::AUTO };
    let (operands, form) = init::operands(tu, env, written.initializer)?;
    let ty = variable::deduce(tu, env, None, Specified::Type(placeholder, None), (&operands, form), written.pos)?;
    Ok((ty, init::by_form(tu, env, ty, &operands, form, written.pos)?))
}

fn add_initialized<'a>(tu: &mut Tu<'a>, class: ClassId, written: &ast::Capture<'a>) -> Sem<()> {
    let (Closure { lambda, env, scope, .. }, pos) = (&*closure(tu, class), written.pos);
    let (end, env, scope, mut declared) =
        (lambda.captures.last().map_or(pos, |last| last.pos), *env, *scope, Vec::new());
    pack::for_each(tu, env, written.expansion, pos, |tu, env, _| {
        let (ty, initializer) = initialized(tu, env, written)?;
        let variable = variable::create(tu, Some(written.name), Parent::Class(class), ty, Storage::Automatic, pos);
        push(tu, class, Some(variable), ty, initializer);
        declared.push(Entity::Variable(variable));
        Ok(())
    })?;
    let entity = if written.expansion.is_some() { Entity::Pack(tu.list(&declared)) } else { declared[0] };
    lookup::declare(tu, scope, written.name, end, entity);
    Ok(())
}

/// Captures by default whatever the body's tokens could mean, without checking them.
pub(super) fn add_mentioned(tu: &mut Tu, class: ClassId) -> Sem<()> {
    let Closure { lambda, env, scope, .. } = *closure(tu, class);
    let Some(mode) = lambda.default_capture else { return Ok(()) };
    let is_parameter = |name| {
        lambda
            .function
            .parameters
            .iter()
            .any(|parameter| crate::types::function::parameter_name(parameter) == Some(name))
    };
    let mut evaluated_from = lambda.body;
    for pos in lambda.body..lambda.span.end {
        if matches!(tu.token(pos).text, sym::SIZEOF | sym::DECLTYPE | sym::ALIGNOF | sym::NOEXCEPT)
            && tu.token(pos + 1).text == sym::L_PAREN
        {
            evaluated_from = evaluated_from.max(tu.tokens.partners[pos as usize + 1]);
        }
        if pos < evaluated_from {
            continue;
        }
        let mut needs_this = tu.token(pos).text == sym::THIS;
        if let Some(name) = dependence::free_name(tu, pos).filter(|&name| !is_parameter(name)) {
            // The name may well mean something else, so a failure waits for a real use.
            _ = crate::survey::locals::prepare(tu, scope, name, lambda.body);
            let local = lookup::local(tu, scope, name, lambda.body);
            for variable in local.map(|(_, entity)| variables_of(tu, entity)).unwrap_or_default() {
                if find(tu, class, Some(variable)).is_none() && !is_constant(tu, variable)? {
                    // The name may well mean something else, so what cannot be captured is left out.
                    add(tu, class, Some(variable), mode, pos).probe()?;
                }
            }
            needs_this = local.is_none() && find(tu, class, None).is_none() && is_instance_member(tu, env, name, pos)?;
        }
        if needs_this && find(tu, class, None).is_none() {
            add(tu, class, None, CaptureMode::Reference, pos).probe()?;
        }
    }
    Ok(())
}

fn is_instance_member(tu: &mut Tu, env: Env, name: Name, pos: Pos) -> Sem<bool> {
    let Some(class) = tu.scopes[env.scope].this.and_then(|this| tu.class_of(this)) else { return Ok(false) };
    // A member named through a qualifier starts with a type.
    let is_qualifier = tu.token(pos + 1).text == sym::COLON_COLON;
    Ok(match lookup::member::find(tu, class, name, pos, Want::Any).probe()?.flatten().map(|member| member.entity) {
        Some(Entity::Field(_)) => true,
        Some(Entity::Functions(overloads)) => {
            let chosen = settled_call(tu, env, OverloadSet::new(name, overloads, pos)).probe()?.flatten();
            let needs_object = |function: FunctionId| tu.functions[function].kind != FunctionKind::Free;
            chosen.map_or_else(
                || overloads.iter().any(|overload| overload.callable.as_function().is_none_or(needs_object)),
                needs_object,
            )
        }
        found => is_qualifier && found.is_some(),
    })
}

/// The function that is called at the set's position, if the arguments have no names in them and so cannot be dependent.
fn settled_call<'a>(tu: &mut Tu<'a>, env: Env, set: OverloadSet<'a>) -> Sem<Option<FunctionId>> {
    let open = set.pos + 1;
    let is_name = |pos| matches!(tu.token(pos).kind, syntax::TokenKind::Identifier | syntax::TokenKind::Keyword);
    let is_opaque = |pos| is_name(pos) || tu.token(pos).text == sym::L_BRACE;
    if tu.token(open).text != sym::L_PAREN || (open..tu.tokens.partners[open as usize]).any(is_opaque) {
        return Ok(None);
    }
    let mut operands = Vec::new();
    for argument in crate::parsing::arguments(tu, env.scope, open)? {
        let ast::ArgumentKind::Expr(value) = argument.kind else { return Ok(None) };
        operands.push(super::check(tu, env.unevaluated(), value)?);
    }
    Ok(Some(crate::over::choose(tu, env, &set, &operands)?.0))
}

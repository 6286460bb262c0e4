//! Checking a function's definition [dcl.fct.def].

use super::{constructor, redeclaration};
use crate::memo::Boundary;
use crate::prelude::*;
use crate::types::{self, placeholder};
use crate::{debug, lookup, parsing, point, special, stmt, variable, verify};
use cxx::{Body, VariableFlags};

/// `None` if the function is not defined. Its flags are complete afterwards.
pub(crate) fn body<'a>(tu: &mut Tu<'a>, function: FunctionId) -> Sem<Option<&'a Body<'a>>> {
    body_for(tu, function, tu.functions[function].pos)
}

fn body_for<'a>(tu: &mut Tu<'a>, function: FunctionId, pos: Pos) -> Sem<Option<&'a Body<'a>>> {
    if let Some(body) = tu.functions[function].body {
        return Ok(Some(body));
    }
    let body = tu.memoized(
        Boundary::Instantiation,
        function,
        pos,
        |tu| &mut tu.function_info[function].body,
        |tu| define(tu, function),
    )?;
    tu.functions[function].body = body;
    if body.is_none() && point::friends::may_be_defined_yet(tu, function) {
        tu.function_info[function].body = Memo::Unasked;
        redeclaration::forget_gathered(tu, function);
    }
    Ok(body)
}

/// The body for a constant expression at `pos`. `None` if the function is not defined at this point.
pub(crate) fn body_at<'a>(tu: &mut Tu<'a>, function: FunctionId, pos: Pos) -> Sem<Option<&'a Body<'a>>> {
    let body = body(tu, function)?;
    Ok(if point::friends::is_defined(tu, function, pos)? { body } else { None })
}

fn define<'a>(tu: &mut Tu<'a>, function: FunctionId) -> Sem<Option<&'a Body<'a>>> {
    redeclaration::gather(tu, function)?;
    let info = &tu.function_info[function];
    let is_specialized = info.sites.iter().any(|site| site.is_explicit_specialization());
    let site = info
        .sites
        .iter()
        .rev()
        .copied()
        .find(|site| site.body().is_some() && site.is_explicit_specialization() == is_specialized);
    match site.and_then(|site| Some((site, site.body()?))) {
        _ if info.inherited.is_some() || tu.functions[function].flags.contains(FunctionFlags::DEFAULTED) => {
            special::define(tu, function).map(Some)
        }
        Some((_, ast::FunctionBody::Default)) => special::define(tu, function).map(Some),
        Some((site, ast::FunctionBody::Block { initializers, open, .. })) => {
            let is_instance = tu.scopes[site.lexical].in_template || !site.is_explicit_specialization();
            let point = point::of_body(tu, if is_instance { site.scope } else { site.lexical }, open);
            point::declaring(tu, point, |tu| written(tu, function, site, initializers, open)).map(Some)
        }
        _ => Ok(None),
    }
}

/// The block in which a function's parameters are declared, inside `scope`.
pub(crate) fn body_env(tu: &mut Tu, function: FunctionId, scope: ScopeId) -> Env {
    let declared = &tu.functions[function];
    let this = match (declared.kind, tu.class_of_method(function)) {
        _ if declared.name == sym::OP_CALL && declared.flags.contains(FunctionFlags::LAMBDA) => tu.scopes[scope].this,
        (FunctionKind::Free | FunctionKind::ExplicitObject, _) | (_, None) => None,
        (_, Some(class)) => Some(tu.classes[class].ty.with(tu.signature_of(function).qualifiers)),
    };
    let scope = tu.this_scope(scope, ScopeKind::CompleteClass, this);
    tu.scopes[scope].owner = Parent::Function(function);
    tu.new_block(Env::at(scope))
}

fn written<'a>(
    tu: &mut Tu<'a>,
    function: FunctionId,
    site: Site<'a>,
    initializers: Option<Pos>,
    open: Pos,
) -> Sem<&'a Body<'a>> {
    let env = body_env(tu, function, site.scope);
    verify::declaration(tu, open, |tu| verify::function::parameter_names(tu, site));
    let parameters = declare_parameters(tu, env, site)?;
    if parameters.len() != tu.signature_of(function).parameters.len() {
        return fail!(tu, open, "the definition does not match the declaration of {}", function);
    }
    tu.function_info[function].parameters = parameters;
    let initializers = match tu.functions[function].kind {
        FunctionKind::Constructor => {
            let written = initializers.map_or(Ok(&[][..]), |pos| parsing::member_initializers(tu, env.scope, pos))?;
            constructor::initializers(tu, env, function, written)
                .map_err(|fail| stmt::after_initializers(tu, env, written, fail, open))?
        }
        _ => &[],
    };
    let mut statements = stmt::function_body(tu, env, function, open)?;
    if matches!(site.body(), Some(ast::FunctionBody::Block { is_try: true, .. })) {
        stmt::with_own_jumps(tu, function, |tu| stmt::handlers(tu, env, open))?;
        statements = tu.list(&[stmt::tried(tu, statements, open)]);
    }
    if tu.global_name(function) == Some("main") {
        let implied = Stmt { kind: StmtKind::Return(Some(tu.int(0, Type::INT, open))), pos: open };
        statements = tu.list(&[statements, &[implied]].concat());
    }
    let result = tu.signature_of(function).result;
    if placeholder::is_in(tu, result) {
        if !matches!(tu.kind(result), TypeKind::Auto { .. }) {
            return fail!(tu, open, "the return type {} cannot be deduced without a return statement", result);
        }
        set_result(tu, function, Type::VOID);
    }
    debug::note_template_arguments(tu, function, env.scope);
    crate::warn::note_body(tu, function, open);
    let name = site.path(EntryKind::Function).map_or(open, |path| path.last.pos);
    Ok(tu.alloc(Body { parameters, initializers, statements, name, end: tu.tokens.partners[open as usize] }))
}

fn declare_parameters<'a>(tu: &mut Tu<'a>, env: Env, site: Site<'a>) -> Sem<&'a [VariableId]> {
    // Unlike the body, a parameter's type does not see the members declared after it.
    let (mut all, mut declarator) = (Vec::new(), Env::at(site.scope).unevaluated());
    for parameter in site.function().map_or(&[][..], |function| function.parameters) {
        let (types, is_pack) = types::function::parameter(tu, declarator.without_access_checks(), parameter)?;
        let (name, first) = (types::function::parameter_name(parameter), all.len());
        let attributes = parameter.specs.attributes.iter().chain(parameter.declarator.attributes);
        verify::spaces::ignored(tu, attributes, "a parameter");
        let mut flags = VariableFlags::PARAMETER;
        flags.set(VariableFlags::GRID_CONSTANT, verify::kernel::is_grid_constant(tu, parameter));
        for ty in types.into_iter().filter(|ty| !ty.is_void()) {
            if verify::applies(tu, parameter.span.start) {
                types::require_complete(tu, ty, parameter.span.start)?;
            }
            let variable = variable::automatic(tu, env, name, ty, parameter.span.start);
            tu.variables[variable].flags = flags;
            tu.variable_info[variable].type_span = Some(parameter.span);
            debug::note_specifiers(tu, declarator, cxx::Declared::Variable(variable), parameter.specs);
            crate::warn::note_variable(tu, env, variable, parameter.specs, &parameter.declarator, false);
            all.push(variable);
        }
        let entities = tu.arena.alloc_slice_fill_iter(all[first..].iter().map(|&variable| Entity::Variable(variable)));
        if let (Some(name), Some(entity)) =
            (name, if is_pack { Some(Entity::Pack(entities)) } else { entities.first().copied() })
        {
            lookup::declare(tu, env.scope, name, parameter.span.end, entity);
            declarator.scope = tu.new_scope(declarator.scope, ScopeKind::Parameter(name, tu.alloc(entity)));
        }
    }
    Ok(tu.list(&all))
}

/// The declared return type, if it is one that has to be deduced.
pub(crate) fn placeholder_result(tu: &Tu, function: FunctionId) -> Option<Type> {
    Some(tu.signature(tu.functions[function].declared_ty)?.result).filter(|&ty| placeholder::is_in(tu, ty))
}

pub(crate) fn set_result(tu: &mut Tu, function: FunctionId, result: Type) {
    tu.functions[function].ty =
        types::function::changed(tu, tu.functions[function].ty, |signature| Signature { result, ..signature });
}

/// The function's return type. If that has to be deduced, its body is checked.
pub(crate) fn deduce_result(tu: &mut Tu, function: FunctionId, pos: Pos) -> Sem<Type> {
    if placeholder::is_in(tu, tu.signature_of(function).result) {
        body_for(tu, function, pos)?;
    }
    let cxx::Function { ty, declared_ty, body, .. } = tu.functions[function];
    // A recursive call has the type of the `return` before it.
    let is_recursive = body.is_none() && ty != declared_ty;
    if !is_recursive && placeholder_result(tu, function).is_some() && !point::friends::is_defined(tu, function, pos)? {
        return fail!(tu, pos, "{} is used before its return type is deduced", function);
    }
    Ok(tu.signature_of(function).result)
}

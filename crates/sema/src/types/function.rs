//! Function declarators [dcl.fct].

use super::placeholder;
use crate::expr;
use crate::prelude::*;
use crate::template::{dependence, pack};

pub(crate) struct Parameters {
    /// Adjusted, and with packs expanded.
    pub types: SmallVec<[Type; 8]>,
    pub variadic: bool,
    /// Where the parameters' names are declared.
    pub env: Env,
}

/// The declared types that one parameter-declaration stands for, and whether it is a pack.
pub(crate) fn parameter<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    parameter: &'a ast::Parameter<'a>,
) -> Sem<(SmallVec<[Type; 4]>, bool)> {
    let (mut types, pos) = (SmallVec::new(), parameter.span.start);
    let packs = placeholder::pack_names(tu, parameter).filter(|names| pack::names_any(tu, env, names, pos));
    pack::for_each(tu, env, packs, pos, |tu, env, is_expansion| {
        let base = super::of_specs(tu, env, parameter.specs)?;
        let declared = super::of_declarator(tu, env, base, parameter.specs, &parameter.declarator)?;
        let ty = if tu.is_array(declared) || tu.is_function(declared) { tu.decayed(declared) } else { declared };
        types.push(if is_expansion { tu.intern_type(TypeKind::Expansion(ty.unqualified())) } else { ty });
        Ok(())
    })?;
    Ok((types, packs.is_some()))
}

pub(crate) fn parameter_name(parameter: &ast::Parameter) -> Option<Name> {
    parameter.declarator.name.and_then(ast::Path::identifier)
}

pub(crate) fn parameters<'a>(tu: &mut Tu<'a>, env: Env, declared: &'a [ast::Parameter<'a>]) -> Sem<Parameters> {
    let mut all = Parameters { types: SmallVec::new(), variadic: false, env };
    for written in declared {
        let (types, is_pack) = parameter(tu, all.env, written)?;
        let name = parameter_name(written);
        if types.iter().any(|ty| ty.is_void()) {
            // `(V)` is `(void)`, unless substitution made it so.
            if declared.len() == 1 && name.is_none() && !dependence::was_dependent(tu, env.scope, written.span) {
                break;
            }
            return fail!(tu, written.span.start, "a parameter cannot have the type 'void'");
        }
        all.variadic |= written.expansion.is_some() && !is_pack;
        all.types.extend(types.iter().map(|ty| ty.unqualified()));
        if let Some(name) = name {
            let entity = match is_pack {
                true => Entity::Pack(tu.arena.alloc_slice_fill_iter(types.iter().map(|&ty| Entity::Parameter(ty)))),
                false => Entity::Parameter(types[0]),
            };
            all.env.scope = tu.new_scope(all.env.scope, ScopeKind::Parameter(name, tu.alloc(entity)));
        }
    }
    Ok(all)
}

/// The function type without its exception specification, and the scope of what follows the parameters. `this` is the
/// class of a non-static member.
pub(crate) fn without_noexcept<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    leading: Type,
    declarator: &'a ast::FunctionDeclarator<'a>,
    this: Option<Type>,
    pos: Pos,
) -> Sem<(Type, Env)> {
    let Parameters { types, variadic, mut env } = parameters(tu, env, declarator.parameters)?;
    if let Some(class) = this {
        env.scope = tu.this_scope(env.scope, ScopeKind::Context, Some(class.with(declarator.qualifiers)));
    }
    let result = declarator.trailing_return.map_or(Ok(leading), |trailing| super::of_id(tu, env, trailing))?;
    if tu.is_array(result) || tu.is_function(result) {
        return fail!(tu, pos, "a function cannot return {}", result);
    }
    let signature = Signature {
        variadic: variadic || declarator.variadic,
        qualifiers: declarator.qualifiers - Qualifiers::RESTRICT,
        ref_qualifier: declarator.ref_qualifier,
        is_vectorcall: declarator.is_vectorcall && tu.target.host.is_microsofts(),
        ..Signature::new(result.without(Qualifiers::RESTRICT), &types)
    };
    Ok((tu.function_type(signature), env))
}

/// For a function type that is not a declared function's own.
pub(super) fn of_type<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    leading: Type,
    declarator: &'a ast::FunctionDeclarator<'a>,
    pos: Pos,
) -> Sem<Type> {
    let (ty, env) = without_noexcept(tu, env, leading, declarator, None, pos)?;
    let (noexcept, noexcept_if) = match declarator.noexcept {
        _ if !tu.since(Dialect::Cxx17) => return Ok(ty),
        ast::Noexcept::Absent => return Ok(ty),
        ast::Noexcept::Always => (true, None),
        ast::Noexcept::If(condition) => match dependence::value(tu, env, condition)? {
            None => (expr::boolean_constant(tu, env, condition)?, None),
            dependent => (false, dependent),
        },
    };
    Ok(changed(tu, ty, |signature| Signature { noexcept, noexcept_if, ..signature }))
}

/// A function type with some part changed. Any other type is given back.
pub(crate) fn changed<'a>(tu: &mut Tu<'a>, ty: Type, change: impl FnOnce(Signature<'a>) -> Signature<'a>) -> Type {
    tu.signature(ty).map_or(ty, |&signature| tu.function_type(change(signature)))
}

pub(crate) fn with_noexcept(tu: &mut Tu, ty: Type, noexcept: bool) -> Type {
    changed(tu, ty, |signature| Signature { noexcept, ..signature })
}

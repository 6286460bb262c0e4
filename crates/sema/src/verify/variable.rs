//! Declarations of variables.

use super::clash;
use crate::prelude::*;
use crate::{class, function, special, variable};
use ast::Specifiers;
use cxx::Storage;

/// All the declarations of a namespace's variable.
pub(crate) fn declarations<'a>(tu: &mut Tu<'a>, id: VariableId, sites: &[Site<'a>]) -> Sem<()> {
    let cxx::Variable { name: Some(name), parent: Parent::Namespace(_), ty, pos, .. } = tu.variables[id] else {
        return Ok(());
    };
    let is_initialized =
        |site: &Site| site.declarator().is_some_and(|(_, declarator)| declarator.initializer.is_some());
    let mut definitions =
        sites.iter().filter(|site| is_initialized(site) || !site.specifiers().contains(Specifiers::EXTERN));
    if let Some(second) = definitions.nth(1) {
        return clash(tu, name, "is defined twice", [pos, second.declaration.span.start]);
    }
    for &site in sites {
        let (specs, declarator) = site.require_declarator(tu)?;
        if sites.len() > 1
            && let Some(written) =
                variable::written_type(tu, Env::at(site.scope), specs, &declarator.declarator).probe()?
            && variable::known_type(tu, written).is_some_and(|own| {
                tu.innermost_element(own).without(Qualifiers::RESTRICT)
                    != tu.innermost_element(ty).without(Qualifiers::RESTRICT)
            })
        {
            return clash(
                tu,
                name,
                "is declared again with another type",
                [pos, sites[sites.len() - 1].declaration.span.start],
            );
        }
    }
    Ok(())
}

/// The specifiers of a variable in a block.
pub(crate) fn local(tu: &mut Tu, id: VariableId, site: Site) -> Sem<()> {
    let (cxx::Variable { storage, pos, ty, .. }, specifiers) = (tu.variables[id].clone(), site.specifiers());
    let is_lasting = specifiers.intersects(Specifiers::STATIC | Specifiers::EXTERN | Specifiers::THREAD_LOCAL);
    let is_initialized = site.declarator().is_some_and(|(_, declarator)| declarator.initializer.is_some());
    let refused = match () {
        () if specifiers.intersects(
            Specifiers::MUTABLE
                | Specifiers::VIRTUAL
                | Specifiers::EXPLICIT
                | Specifiers::FRIEND
                | Specifiers::CONSTEVAL,
        ) =>
        {
            "have a specifier of a member or a function"
        }
        () if specifiers.contains(Specifiers::STATIC | Specifiers::EXTERN) => "be both 'static' and 'extern'",
        () if specifiers.contains(Specifiers::EXTERN) && is_initialized => "be 'extern' and have an initialiser",
        () if specifiers.contains(Specifiers::CONSTINIT) && !is_lasting => "be 'constinit' unless it is 'static'",
        () if matches!(storage, Storage::Device | Storage::Constant | Storage::Managed)
            && !is_lasting
            && !ty.is_const() =>
        {
            "be __device__, __constant__ or __managed__ unless it is 'static'"
        }
        () => return super::spaces::declaration(tu, id, site),
    };
    fail!(tu, pos, "the local variable {} cannot {}", id, refused)
}

/// An object that gets no initialiser must not stay both constant and indeterminate [dcl.init.general].
pub(crate) fn default_initialized(tu: &mut Tu, env: Env, ty: Type, pos: Pos) -> Sem<()> {
    let is_forgiven = |tu: &mut Tu, class| {
        Sem::Ok(crate::leniency::only_warns(env) && !special::has_trivial_default_constructor(tu, class)?)
    };
    if ty.is_const()
        && (env.unevaluated || super::applies(tu, pos))
        && !initializes_itself(tu, ty, pos)?
        && !tu.class_of(tu.innermost_element(ty)).map_or(Ok(false), |class| is_forgiven(tu, class))?
    {
        return fail!(tu, pos, "a constant of type {} needs an initialiser", ty);
    }
    Ok(())
}

fn initializes_itself(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<bool> {
    let Some(class) = tu.class_of(tu.innermost_element(ty)) else { return Ok(false) };
    let (fields, is_union) = (class::fields(tu, class, pos)?, tu.classes[class].is_union);
    let is_default = |tu: &Tu, function| {
        function::takes(tu, function, 0) && !tu.functions[function].flags.contains(FunctionFlags::DEFAULTED)
    };
    let constructors = crate::lookup::member::functions(tu, class, sym::CONSTRUCTOR, pos)?;
    let is_provided = constructors
        .iter()
        .any(|overload| overload.callable.as_function().is_none_or(|function| is_default(tu, function)));
    if is_provided || is_union && fields.iter().any(|&field| tu.fields[field].has_initializer) {
        return Ok(true);
    }
    let unset =
        fields.iter().filter(|&&field| !tu.fields[field].has_initializer && !class::fields::is_padding(tu, field));
    let bases = tu.classes[class].bases.iter().map(|base| tu.classes[base.class].ty);
    let types: Vec<_> = unset.map(|&field| tu.fields[field].ty).chain(bases).collect();
    types.into_iter().try_fold(true, |all, part| Ok(all && initializes_itself(tu, part, pos)?))
}

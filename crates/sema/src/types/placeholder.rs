//! `auto`: as an invented template parameter, and deduced from an initialiser [dcl.spec.auto].

use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::{self, constraints, deduce::Deduction};
use crate::{init, over};

/// The name of the template parameter that the `auto` in these specifiers would invent.
fn invented_name(tu: &mut Tu, specs: &ast::DeclSpecs) -> Name {
    let (pos, names) = (specs.span.start, &tu.program.session.names);
    *tu.instances.invented_names.entry(pos).or_insert_with(|| names.intern(&format!("auto:{pos}")))
}

fn is_auto(specs: &ast::DeclSpecs) -> bool {
    matches!(specs.ty, ast::TypeSpec::Auto { decltype: false, .. })
}

/// A parameter such as `auto (*f)() -> int` has no placeholder.
pub(crate) fn invents(parameter: &ast::Parameter) -> bool {
    let has_trailing = |derivation: &ast::Derivation| matches!(derivation, ast::Derivation::Function(function) if function.trailing_return.is_some());
    is_auto(parameter.specs) && !parameter.declarator.derivations.iter().any(has_trailing)
}

pub(crate) fn is_abbreviated(function: &ast::FunctionDeclarator) -> bool {
    function.parameters.iter().any(invents)
}

/// The template parameters of a declaration: those written, then those that its function parameters invent.
pub(crate) fn template_parameters<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> &'a [ast::TemplateParameter<'a>] {
    let written = site.head.map_or(&[][..], |head| head.parameters);
    let Some(function) = site.function().filter(|function| is_abbreviated(function)) else { return written };
    let mut all = written.to_vec();
    for parameter in function.parameters.iter().filter(|parameter| invents(parameter)) {
        let ast::TypeSpec::Auto { constraint, .. } = parameter.specs.ty else { continue };
        all.push(ast::TemplateParameter {
            pos: parameter.span.start,
            name: Some(invented_name(tu, parameter.specs)),
            is_pack: parameter.expansion.is_some(),
            kind: ast::TemplateParameterKind::Type(constraint),
            default: None,
        });
    }
    tu.list(&all)
}

pub(super) fn pack_names<'a>(tu: &mut Tu<'a>, parameter: &ast::Parameter<'a>) -> Option<ast::PackNames<'a>> {
    let names = parameter.expansion?;
    if !invents(parameter) {
        return Some(names);
    }
    let invented = invented_name(tu, parameter.specs);
    Some(tu.list(&[invented]))
}

pub(super) fn invented_type(tu: &mut Tu, env: Env, specs: &ast::DeclSpecs) -> Sem<Option<Type>> {
    let Some(&name) = tu.instances.invented_names.get(&specs.span.start) else { return Ok(None) };
    Ok(match lookup::unqualified(tu, env.scope, name, specs.span.start, Want::Type)? {
        Some(Entity::Type(ty)) => Some(ty),
        _ => None,
    })
}

pub(crate) fn is_in(tu: &Tu, ty: Type) -> bool {
    match tu.kind(ty) {
        TypeKind::Auto { .. } => true,
        TypeKind::Pointer(inner) | TypeKind::LvalueReference(inner) | TypeKind::RvalueReference(inner) => {
            is_in(tu, inner)
        }
        TypeKind::Array(inner, _) | TypeKind::MemberPointer { member: inner, .. } => is_in(tu, inner),
        TypeKind::Function(signature) => is_in(tu, signature.result),
        _ => false,
    }
}

fn replaced(tu: &mut Tu, ty: Type, with: Type) -> Type {
    let new = match tu.kind(ty) {
        TypeKind::Auto { .. } => with,
        TypeKind::Function(signature) => {
            let result = replaced(tu, signature.result, with);
            tu.function_type(Signature { result, ..*signature })
        }
        TypeKind::MemberPointer { class, member } => {
            let member = replaced(tu, member, with);
            tu.intern_type(TypeKind::MemberPointer { class, member })
        }
        kind @ (TypeKind::Pointer(inner)
        | TypeKind::LvalueReference(inner)
        | TypeKind::RvalueReference(inner)
        | TypeKind::Array(inner, _)) => {
            let inner = replaced(tu, inner, with);
            match kind {
                TypeKind::Pointer(_) => tu.pointer_to(inner),
                TypeKind::LvalueReference(_) => tu.lvalue_reference_to(inner),
                TypeKind::Array(_, length) => tu.array_of(inner, length),
                _ => tu.rvalue_reference_to(inner),
            }
        }
        _ => ty,
    };
    tu.qualified(new, ty.qualifiers())
}

/// `declared` with its `auto` deduced from the operand, which `specs` may constrain.
pub(crate) fn deduce<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    declared: Type,
    specs: Option<&ast::DeclSpecs<'a>>,
    operand: Operand<'a>,
) -> Sem<Type> {
    let deduced = match operand {
        Operand::Expr(value) if declared.unqualified() == Type::AUTO => tu.decayed(value.ty),
        Operand::Overloads(set) => {
            let single = over::address::single(tu, env, set)?;
            return deduce(tu, env, declared, specs, single.into());
        }
        _ => deduce_by_call(tu, env, declared, operand)?,
    };
    if let Some(specs) = specs {
        check_constraint(tu, env, specs, deduced)?;
    }
    Ok(replaced(tu, declared, deduced))
}

fn deduce_by_call<'a>(tu: &mut Tu<'a>, env: Env, declared: Type, operand: Operand<'a>) -> Sem<Type> {
    let (pos, parameter) = (operand.pos(), tu.intern_type(TypeKind::Param(cxx::Param { depth: 0, index: 0 })));
    let is_list = matches!(operand, Operand::Braced(..));
    let stand_in = if is_list { init::list::initializer_list_of(tu, env, parameter, pos)? } else { parameter };
    let pattern = replaced(tu, declared, stand_in);
    let mut deduction = Deduction::of_one();
    match (
        template::call::deduce_argument(tu, env, &mut deduction, pattern.unqualified(), operand)?,
        deduction.slots[0],
    ) {
        (true, Some(Arg::Type(ty))) if is_list => init::list::initializer_list_of(tu, env, ty, pos),
        (true, Some(Arg::Type(ty))) => Ok(ty),
        _ => fail!(tu, pos, "{} cannot be deduced from this initialiser", declared),
    }
}

pub(crate) fn check_constraint<'a>(tu: &mut Tu<'a>, env: Env, specs: &ast::DeclSpecs<'a>, deduced: Type) -> Sem<()> {
    match specs.ty {
        ast::TypeSpec::Auto { constraint: Some(concept), .. }
            if !constraints::type_satisfies(tu, env, concept, deduced)? =>
        {
            fail!(tu, concept.span.start, "{} does not satisfy {}", deduced, lookup::key(&concept.last))
        }
        _ => Ok(()),
    }
}

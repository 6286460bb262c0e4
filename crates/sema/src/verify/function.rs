//! Declarations of functions and kernels.

use super::{clash, repeated};
use crate::prelude::*;
use crate::types::function::parameter_name;
use crate::{attribute, function, site};
use ast::Specifiers;

const SIDES: FunctionFlags = FunctionFlags::HOST.union(FunctionFlags::DEVICE).union(FunctionFlags::GLOBAL);

fn parameters<'a>(site: Site<'a>) -> &'a [ast::Parameter<'a>] {
    site.function().map_or(&[], |function| function.parameters)
}

/// The first declaration of a function that is no template.
pub(crate) fn first(tu: &mut Tu, id: FunctionId, home: ScopeId, entry: &Entry, site: Site) -> Sem<()> {
    let cxx::Function { name, kind, pos, .. } = tu.functions[id];
    let signature = tu.signature_of(id);
    if kind == FunctionKind::Free && (!signature.qualifiers.is_empty() || signature.ref_qualifier != RefQualifier::None)
    {
        return fail!(tu, pos, "{} has no object, so it cannot have qualifiers", name);
    }
    let mut defaulted = parameters(site).iter().skip_while(|parameter| parameter.default.is_none());
    if let Some(bare) = defaulted.find(|parameter| parameter.default.is_none() && parameter.expansion.is_none()) {
        return fail!(tu, bare.span.start, "a parameter after one with a default argument needs one too");
    }
    operator(tu, id)?;
    if site.specifiers().contains(Specifiers::FRIEND) { Ok(()) } else { overloads(tu, id, home, entry) }
}

/// Two definitions are made two functions, and so are two declarations in a class.
fn overloads(tu: &mut Tu, id: FunctionId, home: ScopeId, entry: &Entry) -> Sem<()> {
    let is_distinguished = |function: FunctionId| {
        tu.function_info[function].sites.iter().any(|site| {
            let is_selector = |name| attribute::find(tu, site.attributes(), name).is_some();
            site.declarator().is_some_and(|(_, declarator)| declarator.requires.is_some())
                || ["enable_if", "gnu_inline", "target"].into_iter().any(is_selector)
        })
    };
    let is_same = |other: FunctionId| {
        let (own, theirs) = (&tu.functions[id], &tu.functions[other]);
        own.declared_ty == theirs.declared_ty
            && own.flags & SIDES == theirs.flags & SIDES
            && super::applies(tu, theirs.pos)
            && !is_distinguished(id)
            && !is_distinguished(other)
    };
    let twin = site::entries(tu, home, entry.name).iter().filter(|other| other.kind == EntryKind::Function).find(|other| {
        matches!(tu.names.declared.get(&(home, other.pos)),
            Some(&Memo::Done(Some(Entity::Functions(&[Overload { callable: Callable::Function(other), .. }])))) if other != id && is_same(other))
    });
    match twin {
        Some(other) if other.is_definition && entry.is_definition => {
            clash(tu, entry.name, "is defined twice", [entry.pos, other.pos])
        }
        Some(other) if matches!(tu.scopes[home].kind, ScopeKind::Class(_)) => {
            clash(tu, entry.name, "is declared twice", [entry.pos, other.pos])
        }
        _ => Ok(()),
    }
}

/// A later declaration, of the type `ty`, before it is merged.
pub(crate) fn again(tu: &mut Tu, id: FunctionId, site: Site, ty: Type, pos: Pos) -> Sem<()> {
    let cxx::Function { name, declared_ty, flags, pos: first, .. } = tu.functions[id];
    let has_default =
        |index: usize, site: Site| parameters(site).get(index).is_some_and(|parameter| parameter.default.is_some());
    let repeats_default =
        |index| has_default(index, site) && tu.function_info[id].sites.iter().any(|&known| has_default(index, known));
    let how = match () {
        () if !super::applies(tu, first) => return Ok(()),
        () if declared_ty != ty => "is declared again with another return type",
        () if function::flags_at(tu, site).contains(FunctionFlags::GLOBAL)
            && !flags.contains(FunctionFlags::GLOBAL) =>
        {
            "is declared again as a kernel"
        }
        () if (0..parameters(site).len()).any(repeats_default) => "is given a default argument twice",
        () => return Ok(()),
    };
    clash(tu, name, how, [first, pos])
}

/// The number and the types of an operator's operands [over.oper].
fn operator(tu: &mut Tu, id: FunctionId) -> Sem<()> {
    let (cxx::Function { name, kind, pos, .. }, types) = (&tu.functions[id], tu.signature_of(id).parameters);
    let (name, pos, is_method) = (*name, *pos, *kind == FunctionKind::Method);
    let allowed = match name {
        _ if !sym::is_operator_function(name) => return Ok(()),
        sym::OP_CALL | sym::OP_INDEX | sym::OP_NEW | sym::OP_NEW_ARRAY | sym::OP_DELETE | sym::OP_DELETE_ARRAY => {
            return Ok(());
        }
        sym::OP_PLUS | sym::OP_MINUS | sym::OP_STAR | sym::OP_AMP | sym::OP_PLUS_PLUS | sym::OP_MINUS_MINUS => 1..=2,
        sym::OP_BANG | sym::OP_TILDE | sym::OP_ARROW | sym::OP_CO_AWAIT => 1..=1,
        _ => 2..=2,
    };
    let is_overloadable = |&ty: &Type| {
        tu.is_dependent(ty) || matches!(tu.kind(tu.non_reference(ty)), TypeKind::Class(_) | TypeKind::Enum(_))
    };
    if !allowed.contains(&(types.len() + usize::from(is_method))) {
        return fail!(tu, pos, "{} has the wrong number of operands", name);
    }
    if tu.class_of_method(id).is_none() && !types.iter().any(is_overloadable) {
        return fail!(tu, pos, "{} needs an operand of a class or enumeration type", name);
    }
    Ok(())
}

pub(crate) fn parameter_names(tu: &mut Tu, site: Site) -> Sem<()> {
    let named =
        parameters(site).iter().filter_map(|parameter| Some((parameter_name(parameter)?, parameter.span.start)));
    repeated(named, |&(name, _)| name)
        .map_or(Ok(()), |(name, pos)| fail!(tu, pos, "two parameters are called {}", name))
}

/// The fields and classes that a constructor's mem-initializers name, with their positions.
pub(crate) fn initializers(
    tu: &mut Tu,
    class: ClassId,
    fields: &[(FieldId, Pos)],
    classes: &[(ClassId, Pos)],
) -> Sem<()> {
    let in_union = fields.iter().filter(|&&(field, _)| tu.classes[tu.fields[field].class].is_union);
    let delegation = classes.iter().find(|&&(named, _)| named == class && fields.len() + classes.len() > 1);
    let twice = repeated(fields, |it| it.0).map(|it| it.1).or(repeated(classes, |it| it.0).map(|it| it.1));
    match (twice, repeated(in_union, |it| tu.fields[it.0].class), delegation) {
        (Some(pos), ..) => fail!(tu, pos, "this is initialised twice"),
        (_, Some(&(_, pos)), _) => fail!(tu, pos, "only one member of a union can be initialised"),
        (.., Some(&(_, pos))) => fail!(tu, pos, "a delegating constructor can have no other initialiser"),
        _ => Ok(()),
    }
}

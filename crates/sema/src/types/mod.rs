//! The types that specifiers and declarators spell [dcl.meaning].

pub(crate) mod function;
pub(crate) mod placeholder;

use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::{self, Written, dependence};
use crate::{attribute, class, enumeration, expr, traits};
use ast::{Derivation, Fundamental, TypeSpec};

#[derive(Clone, Copy)]
pub(crate) enum Specified {
    /// With the alignment of the typedef that names it.
    Type(Type, Option<u32>),
    /// A template whose arguments are to be deduced.
    Template(TemplateId),
}

fn fundamental(kind: Fundamental) -> Type {
    match kind {
        Fundamental::Void => Type::VOID,
        Fundamental::Bool => Type::BOOL,
        Fundamental::Integer(kind) => Type::of_int(kind),
        Fundamental::Float => Type::FLOAT,
        Fundamental::Double => Type::DOUBLE,
        Fundamental::LongDouble => Type::LONG_DOUBLE,
    }
}

/// The types that the host compilers know by an identifier.
pub(crate) fn predefined(tu: &mut Tu, name: Name) -> Option<Type> {
    Some(match tu.text(name) {
        "__int128_t" => Type::INT128,
        "__uint128_t" => Type::UNSIGNED_INT128,
        "_Float16" | "__fp16" => Type::HALF,
        "__bf16" => Type::BFLOAT,
        "__float80" => Type::LONG_DOUBLE,
        "__float128" => Type::QUAD,
        "__builtin_va_list" => tu.pointer_to(Type::CHAR),
        _ => return None,
    })
}

pub(crate) fn specified<'a>(tu: &mut Tu<'a>, env: Env, specs: &ast::DeclSpecs<'a>) -> Sem<Specified> {
    let mut alignment = None;
    let ty = match specs.ty {
        TypeSpec::None => Type::VOID,
        TypeSpec::Fundamental(kind) => fundamental(kind),
        TypeSpec::Complex(kind) => tu.intern_type(TypeKind::Complex(fundamental(kind))),
        TypeSpec::Named(path) => match lookup::require(tu, env, path, Want::Any)? {
            Entity::Template(template) if path.last.arguments.is_none() => return Ok(Specified::Template(template)),
            Entity::Injected(class) if names_constructor(tu, path) => {
                return fail!(tu, path.last.pos, "this names the constructor of {}, not a type", class);
            }
            entity => {
                alignment = named_alignment(tu, env, entity, &path.last)?;
                let ty = lookup::type_of(tu, env, entity, &path.last)?;
                crate::warn::note_type(tu, path.last.pos, ty);
                ty
            }
        },
        TypeSpec::Auto { decltype: true, .. } => Type::DECLTYPE_AUTO,
        TypeSpec::Auto { .. } => placeholder::invented_type(tu, env, specs)?.unwrap_or(Type::AUTO),
        TypeSpec::Decltype(operand) => {
            let ty;
            (ty, alignment) = expr::decltype(tu, env, operand)?;
            ty
        }
        TypeSpec::Typeof(operand) => match dependence::opaque_type(tu, env, specs.span)? {
            Some(opaque) => opaque,
            None => {
                let ty;
                (ty, alignment) = expr::type_of(tu, env, operand)?;
                ty
            }
        },
        TypeSpec::Builtin(name, arguments) => match dependence::opaque_type(tu, env, specs.span)? {
            Some(opaque) => opaque,
            None => {
                let types = builtin_arguments(tu, env, arguments, specs.span.start)?;
                traits::transform(tu, env, name, &types, specs.span.start)?
            }
        },
        TypeSpec::Class(spec) => class::of_specifier(tu, env, spec)?,
        TypeSpec::Enum(spec) => enumeration::of_specifier(tu, env, spec)?,
    };
    Ok(Specified::Type(tu.qualified(ty, specs.qualifiers), alignment.map(|bytes| bytes as u32)))
}

/// What a typedef or an alias template asks for.
pub(crate) fn named_alignment<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    entity: Entity<'a>,
    segment: &ast::Segment<'a>,
) -> Sem<Option<u64>> {
    match entity {
        Entity::AlignedType(_, bytes) => Ok(Some(bytes.into())),
        Entity::Template(template) => template::alias_alignment(tu, env, template, segment),
        _ => Ok(None),
    }
}

/// `S::S` [class.qual]
fn names_constructor(tu: &Tu, path: &ast::Path) -> bool {
    path.qualifier.last().is_some_and(|outer| lookup::key(outer) == lookup::key(&path.last))
        && tu.token(path.span.start - 1).text != sym::TYPENAME
        && crate::verify::applies(tu, path.last.pos)
}

pub(crate) fn builtin_arguments<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    arguments: &'a [ast::TemplateArgument<'a>],
    pos: Pos,
) -> Sem<Vec<Type>> {
    let as_type = |tu: &mut Tu<'a>, argument: &Written<'a>| match argument.as_type(tu) {
        Some(ty) => Ok(ty),
        None => fail!(tu, pos, "the builtin's arguments must be types"),
    };
    template::arguments::written(tu, env, arguments)?.iter().map(|argument| as_type(tu, argument)).collect()
}

pub(crate) fn of_specs<'a>(tu: &mut Tu<'a>, env: Env, specs: &ast::DeclSpecs<'a>) -> Sem<Type> {
    Ok(with_alignment(tu, env, specs)?.0)
}

fn with_alignment<'a>(tu: &mut Tu<'a>, env: Env, specs: &ast::DeclSpecs<'a>) -> Sem<(Type, Option<u32>)> {
    match specified(tu, env, specs)? {
        Specified::Type(ty, alignment) => Ok((ty, alignment)),
        Specified::Template(template) => fail!(tu, specs.span.start, "{} needs template arguments", template),
    }
}

pub(crate) fn of_id<'a>(tu: &mut Tu<'a>, env: Env, id: &ast::TypeId<'a>) -> Sem<Type> {
    Ok(of_id_with_alignment(tu, env, id)?.0)
}

/// With the alignment of the typedef that it names.
pub(crate) fn of_id_with_alignment<'a>(tu: &mut Tu<'a>, env: Env, id: &ast::TypeId<'a>) -> Sem<(Type, Option<u64>)> {
    crate::volume::check(tu, id.span.start)?;
    let (base, alignment) = with_alignment(tu, env, id.specs)?;
    let adjusted = attribute::adjusted_type(tu, env, base, id.specs.attributes)?;
    let ty = derive(tu, env, adjusted, id.derivations, id.span.start)?;
    Ok((ty, inherited_alignment(tu, base, alignment, ty)))
}

/// The `alignment` of the typedef `base` holds for arrays of it too, but not for a pointer.
pub(crate) fn inherited_alignment(tu: &Tu, base: Type, alignment: Option<u32>, derived: Type) -> Option<u64> {
    alignment.filter(|_| tu.innermost_element(derived) == tu.innermost_element(base)).map(u64::from)
}

pub(crate) fn of_declarator<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    base: Type,
    specs: &ast::DeclSpecs<'a>,
    declarator: &ast::Declarator<'a>,
) -> Sem<Type> {
    let base = attribute::adjusted_type(tu, env, base, specs.attributes.iter().chain(declarator.attributes))?;
    derive(tu, env, base, declarator.derivations, declarator.span.start)
}

pub(crate) fn derive<'a>(tu: &mut Tu<'a>, env: Env, base: Type, derivations: &[Derivation<'a>], pos: Pos) -> Sem<Type> {
    derivations.iter().try_fold(base, |ty, &derivation| derive_once(tu, env, ty, derivation, pos))
}

/// A function type with qualifiers, to which nothing can point or refer.
fn is_abominable(tu: &Tu, ty: Type) -> bool {
    tu.signature(ty)
        .is_some_and(|function| !function.qualifiers.is_empty() || function.ref_qualifier != RefQualifier::None)
}

fn derive_once<'a>(tu: &mut Tu<'a>, env: Env, ty: Type, derivation: Derivation<'a>, pos: Pos) -> Sem<Type> {
    match derivation {
        Derivation::Pointer(_) if tu.is_reference(ty) || is_abominable(tu, ty) => {
            fail!(tu, pos, "there is no pointer to {}", ty)
        }
        Derivation::Pointer(qualifiers) => Ok(tu.pointer_to(ty).with(qualifiers)),
        Derivation::LvalueReference(_) | Derivation::RvalueReference(_) if ty.is_void() || is_abominable(tu, ty) => {
            fail!(tu, pos, "there is no reference to {}", ty)
        }
        Derivation::LvalueReference(_) => Ok(tu.lvalue_reference_to(ty)),
        Derivation::RvalueReference(_) => Ok(tu.rvalue_reference_to(ty)),
        Derivation::MemberPointer(path, qualifiers) => {
            let class = lookup::type_named(tu, env, path, Want::Type)?.unqualified();
            if !(tu.is_class(class) || tu.is_dependent(class)) || tu.is_reference(ty) || ty.is_void() {
                return fail!(tu, pos, "there is no pointer to a member of {} of type {}", class, ty);
            }
            Ok(tu.intern_type(TypeKind::MemberPointer { class, member: ty }).with(qualifiers))
        }
        Derivation::Array(bound) => array(tu, env, ty, bound, pos),
        Derivation::Function(declarator) => function::of_type(tu, env, ty, declarator, pos),
    }
}

fn array<'a>(tu: &mut Tu<'a>, env: Env, element: Type, bound: Option<&'a ast::Expr<'a>>, pos: Pos) -> Sem<Type> {
    let is_unbounded = matches!(tu.kind(element), TypeKind::Array(_, None));
    if element.is_void() || tu.is_reference(element) || tu.is_function(element) || is_unbounded {
        return fail!(tu, pos, "there is no array of {}", element);
    }
    let Some(bound) = bound else { return Ok(tu.array_of(element, None)) };
    if let Some(dependent) = dependence::value(tu, env, bound)? {
        return Ok(tu
            .intern_type(TypeKind::DependentArray(element.unqualified(), dependent))
            .with(element.qualifiers()));
    }
    let length = expr::check(tu, env.unevaluated(), bound)?;
    crate::verify::expr::converts(tu, length, tu.size_type())?;
    match expr::integer_value(tu, env, length)? {
        // GCC allows an empty array, but not as the outcome of substitution.
        0 if env.unevaluated && is_substitution(tu, env) => fail!(tu, bound.span.start, "the array is empty"),
        length @ 0..=0xffff_ffff_ffff => Ok(tu.array_of(element, Some(length as u64))),
        length => fail!(tu, bound.span.start, "{} is not a valid array length", length),
    }
}

/// Whether the innermost template around `env` is not that of an enclosing class.
fn is_substitution(tu: &Tu, env: Env) -> bool {
    let mut inside_class = tu.enclosing(env.scope).take_while(|(_, scope)| !matches!(scope.kind, ScopeKind::Class(_)));
    inside_class.any(|(_, scope)| matches!(scope.kind, ScopeKind::Template { .. }))
}

/// What a typedef or an alias-declaration names.
pub(crate) fn alias<'a>(tu: &mut Tu<'a>, env: Env, site: Site<'a>) -> Sem<Entity<'a>> {
    let (ty, alignment) = if let ast::DeclarationKind::Alias { ty, attributes, name, .. } = site.declaration.kind {
        let (named, inherited) = of_id_with_alignment(tu, env, ty)?;
        name_for_linkage(tu, named, ty.specs, name);
        let named = attribute::adjusted_type(tu, env, named, attributes)?;
        (named, attribute::alignment(tu, env, attributes.iter().chain(ty.specs.attributes))?.or(inherited))
    } else {
        let (specs, ast::InitDeclarator { declarator, .. }) = site.require_declarator(tu)?;
        let Specified::Type(base, inherited) = specified(tu, env, specs)? else {
            return fail!(tu, specs.span.start, "the template needs template arguments");
        };
        let ty = of_declarator(tu, env, base, specs, declarator)?;
        naming_typedef(tu, env, site, base)?;
        let inherited = inherited_alignment(tu, base, inherited, ty);
        (ty, attribute::alignment(tu, env, site.attributes())?.or(inherited))
    };
    crate::debug::note_alias(tu, env, site, ty);
    crate::warn::note_alias(tu, site, ty);
    Ok(alignment.map_or(Entity::Type(ty), |bytes| Entity::AlignedType(ty, bytes as u32)))
}

/// The first declarator of a typedef that names an unnamed class or enumeration itself. g++ applies its alignment to
/// that type, so it also holds for a base and a template argument.
fn naming_typedef<'a>(tu: &mut Tu<'a>, env: Env, site: Site<'a>, ty: Type) -> Sem<()> {
    let ast::DeclarationKind::Simple(specs, declarators) = site.declaration.kind else { return Ok(()) };
    let is_unnamed = matches!(
        specs.ty,
        TypeSpec::Class(ast::ClassSpec { name: None, .. }) | TypeSpec::Enum(ast::EnumSpec { name: None, .. })
    );
    let mut plain = declarators.iter().map(|it| &it.declarator).filter(|it| is_unnamed && it.derivations.is_empty());
    let Some((declarator, name)) = plain.find_map(|it| Some((it, it.name?.identifier()?))) else { return Ok(()) };
    name_for_linkage(tu, ty, specs, name);
    if tu.target.host.is_gcc()
        && ty == ty.unqualified()
        && let Some(bytes) = attribute::alignment(tu, env, specs.attributes.iter().chain(declarator.attributes))?
    {
        match tu.kind(ty) {
            TypeKind::Class(class) => tu.class_info[class].typedef_alignment = Some(bytes),
            TypeKind::Enum(id) => tu.enums[id].alignment = Some(bytes),
            _ => {}
        }
    }
    Ok(())
}

fn name_for_linkage(tu: &mut Tu, ty: Type, specs: &ast::DeclSpecs, name: Name) {
    match (tu.kind(ty), specs.ty) {
        (TypeKind::Class(class), TypeSpec::Class(_)) => _ = tu.classes[class].name.get_or_insert(name),
        (TypeKind::Enum(id), TypeSpec::Enum(_)) => _ = tu.enums[id].name.get_or_insert(name),
        _ => {}
    }
}

/// Whether the site declares a function through a typedef.
pub(crate) fn names_function_type<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> Sem<bool> {
    let (specs, declarator) = site.require_declarator(tu)?;
    let may_be_function = declarator.declarator.derivations.is_empty()
        && (declarator.initializer.is_none() || specs.specifiers.contains(ast::Specifiers::VIRTUAL))
        && matches!(specs.ty, TypeSpec::Named(_) | TypeSpec::Decltype(_) | TypeSpec::Typeof(_));
    Ok(may_be_function
        && matches!(specified(tu, Env::at(site.scope), specs)?, Specified::Type(ty, _) if tu.is_function(ty)))
}

/// Completes the class that the type is, or is an array of.
pub(crate) fn require_complete(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<()> {
    match tu.kind(ty) {
        TypeKind::Void | TypeKind::Array(_, None) => fail!(tu, pos, "the type {} is incomplete", ty),
        TypeKind::Array(element, _) => require_complete(tu, element, pos),
        TypeKind::Class(class) => class::complete(tu, class, pos),
        _ => Ok(()),
    }
}

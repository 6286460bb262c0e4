//! Declarations in a block [stmt.dcl].

use super::bindings;
use crate::class::{self, Holder};
use crate::init::{self, Form};
use crate::lookup::{self, Want, home};
use crate::prelude::*;
use crate::types::{self, Specified};
use crate::{consteval, enumeration, expr, function, variable, verify};
use ast::{DeclarationKind, Specifiers};
use cxx::{Linkage, Storage, VariableFlags};

/// Any other declaration passes.
fn static_assertion<'a>(tu: &mut Tu<'a>, env: Env, declaration: &'a ast::Declaration<'a>) -> Sem<()> {
    let (DeclarationKind::StaticAssert { condition, message }, pos) = (declaration.kind, declaration.span.start) else {
        return Ok(());
    };
    match message.filter(|message| matches!(message.kind, ast::ExprKind::String)) {
        _ if expr::boolean_constant(tu, env, condition)? => Ok(()),
        Some(message) => {
            let text = expr::literal::text(tu, message.span)?;
            fatal_as!(base::Kind::FailedAssertion, tu, pos, "static assertion failed: {}", text)
        }
        None => fatal_as!(base::Kind::FailedAssertion, tu, pos, "static assertion failed"),
    }
}

/// For an item of a class or a namespace.
pub(crate) fn assertion_item(tu: &mut Tu, scope: ScopeId, item: &syntax::outline::Item) -> Sem<()> {
    crate::point::declaring(tu, crate::point::of_declaration(tu, scope, item.head), |tu| {
        let declaration = crate::site::parse_item(tu, scope, item)?;
        static_assertion(tu, Env::at(scope), declaration)
    })
}

pub(crate) fn check<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    declaration: &'a ast::Declaration<'a>,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    let (scope, pos) = (env.scope, declaration.span.start);
    match declaration.kind {
        DeclarationKind::Empty => {}
        DeclarationKind::StaticAssert { .. } => static_assertion(tu, env, declaration)?,
        DeclarationKind::Simple(specs, []) => without_declarators(tu, env, declaration, specs, out)?,
        DeclarationKind::Simple(specs, declarators) => {
            verify::block::typename(tu, env, specs)?;
            let first = out.len();
            (0..declarators.len() as u32)
                .try_for_each(|ordinal| declarator(tu, env, Site::new(scope, declaration, ordinal), None, out))?;
            if matches!(specs.ty, ast::TypeSpec::Auto { .. }) && declarators.len() > 1 {
                verify::block::same_deduction(tu, declarators, &out[first..])?;
            }
        }
        DeclarationKind::Alias { name, .. } => {
            let entity = alias(tu, env, Site::new(scope, declaration, 0), name)?;
            lookup::declare(tu, scope, name, declaration.span.end, entity);
        }
        DeclarationKind::Using(names) => {
            for using in names {
                let name = lookup::key(&using.path.last);
                home::used(tu, env, using, name)?
                    .into_iter()
                    .for_each(|entity| lookup::declare(tu, scope, name, pos, entity));
            }
        }
        DeclarationKind::UsingNamespace(path) => {
            let nominee = lookup::namespace::named(tu, scope, path)?;
            lookup::namespace::add_directive(tu, scope, pos, nominee);
        }
        DeclarationKind::NamespaceAlias(name, path) => {
            let namespace = lookup::namespace::named(tu, scope, path)?;
            lookup::declare(tu, scope, name, pos, Entity::Namespace(namespace));
        }
        DeclarationKind::UsingEnum(path) => {
            let ty = lookup::type_named(tu, env, path, Want::Type)?;
            tu.enum_of(ty).into_iter().for_each(|id| enumeration::bring_enumerators(tu, scope, id, pos));
        }
        DeclarationKind::Concept(..) => return fail!(tu, pos, "a concept cannot be declared in a block"),
    }
    Ok(())
}

/// Declares a range-for's variable, copy-initialised from the operand.
pub(super) fn initialized_by<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    declaration: &'a ast::Declaration<'a>,
    operand: Operand<'a>,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    declarator(tu, env, Site::new(env.scope, declaration, 0), Some(operand), out)
}

fn without_declarators<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    declaration: &'a ast::Declaration<'a>,
    specs: &ast::DeclSpecs<'a>,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    let pos = declaration.span.start;
    if let ast::TypeSpec::Class(spec @ ast::ClassSpec { body: None, name: Some(path), .. }) = specs.ty
        && let Some(name) = path.identifier()
    {
        class::named(tu, env.scope, name, spec.key == ast::ClassKey::Union, pos);
        return Ok(());
    }
    let ty = types::of_specs(tu, env, specs)?;
    if let ast::TypeSpec::Fundamental(_) = specs.ty {
        warning!(Warning::EmptyDeclaration, tu, pos, "this declares nothing");
    }
    let (Some(class), ast::TypeSpec::Class(ast::ClassSpec { name: None, .. })) = (tu.class_of(ty), specs.ty) else {
        return Ok(());
    };
    let holder = variable::anonymous_union(tu, Site::new(env.scope, declaration, 0), ty)?;
    tu.class_info[class].holder = Some(Holder::Variable(holder));
    for entry in class::outline(tu, class).map_or(&[][..], |outline| outline.items.entries()) {
        if let Some(member) = lookup::member::find(tu, class, entry.name, pos, Want::Any)?
            .filter(|member| matches!(member.entity, Entity::Field(_)))
        {
            verify::block::fresh_name(tu, env.scope, entry.name, None, entry.pos)?;
            lookup::declare(tu, env.scope, entry.name, pos, member.entity);
        }
    }
    out.push(Stmt { kind: StmtKind::Declare(holder), pos });
    Ok(())
}

fn initializer<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    declarator: &ast::InitDeclarator<'a>,
    given: Option<Operand<'a>>,
) -> Sem<(Vec<Operand<'a>>, Form)> {
    given.map_or_else(|| init::operands(tu, env, declarator.initializer), |operand| Ok((vec![operand], Form::Copy)))
}

pub(crate) fn declarator<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    site: Site<'a>,
    given: Option<Operand<'a>>,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    let (specs, declarator) = site.require_declarator(tu)?;
    if !declarator.bindings.is_empty() {
        verify::spaces::bindings(tu, site)?;
        let (operands, form) = initializer(tu, env, declarator, given)?;
        crate::warn::note_bindings(tu, env, specs, declarator);
        return bindings::declare(tu, env, specs, declarator, (&operands, form), out);
    }
    let span = declarator.declarator.span;
    let Some((name, pos)) = declarator
        .declarator
        .name
        .and_then(|path| Some((lookup::key(&path.last), path.last.pos)).filter(|_| !path.is_qualified()))
    else {
        return fail!(tu, span.start, "a declaration in a block needs an unqualified name");
    };
    let entity = if specs.specifiers.contains(Specifiers::TYPEDEF) {
        alias(tu, env, site, name)?
    } else if site.function().is_some() || types::names_function_type(tu, site)? {
        local_function(tu, env, site, name, pos)?
    } else {
        return local_variable(tu, env, site, (name, pos), given, out);
    };
    lookup::declare(tu, env.scope, name, span.end, entity);
    Ok(())
}

fn alias<'a>(tu: &mut Tu<'a>, env: Env, site: Site<'a>, name: Name) -> Sem<Entity<'a>> {
    let entity = types::alias(tu, env, site)?;
    if let Entity::Type(ty) | Entity::AlignedType(ty, _) = entity {
        verify::block::fresh_name(tu, env.scope, name, Some(ty), site.declaration.span.start)?;
    }
    Ok(entity)
}

/// It declares a function of the enclosing namespace.
fn local_function<'a>(tu: &mut Tu<'a>, env: Env, site: Site<'a>, name: Name, pos: Pos) -> Sem<Entity<'a>> {
    verify::block::local_function(tu, site, pos)?;
    let (namespace, ty) = (tu.enclosing_namespace(tu.owner(env)), function::declared_type(tu, site)?.0);
    if tu.signature(ty).is_some_and(|it| it.parameters.is_empty() && tu.is_class(it.result))
        && site.attributes().next().is_none()
    {
        warning!(Warning::VexingParse, tu, pos, "this declares {} as a function; leave out '()' for an object", name);
    }
    let mut declared =
        lookup::namespace::own(tu, namespace, name, Pos::MAX, Want::Any)?.into_iter().flat_map(Entity::functions);
    let callable = match declared.find(|&function| tu.functions[function].declared_ty == ty) {
        Some(function) => Callable::Function(function),
        None => {
            let function = function::create(tu, site, name, Parent::Namespace(namespace), ty, pos)?;
            tu.functions[function].linkage = Linkage::External;
            Callable::Function(function)
        }
    };
    Ok(function::entity(tu, callable))
}

fn local_variable<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    site: Site<'a>,
    (name, pos): (Name, Pos),
    given: Option<Operand<'a>>,
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    let (specs, declarator) = site.require_declarator(tu)?;
    let (written, span) = (variable::written_type(tu, env, specs, &declarator.declarator)?, declarator.declarator.span);
    let known = variable::known_type(tu, written);
    let variable = variable::automatic(tu, env, Some(name), known.unwrap_or(Type::AUTO), pos);
    variable::apply_specifiers(
        tu,
        variable,
        site,
        if let Specified::Type(_, alignment) = written { alignment } else { None },
    )?;
    crate::debug::note_specifiers(tu, env, cxx::Declared::Variable(variable), specs);
    tu.variable_info[variable].type_span = known.map(|_| ast::Span { start: specs.span.start, end: pos });
    verify::declaration(tu, pos, |tu| verify::variable::local(tu, variable, site));
    if specs.specifiers.contains(Specifiers::EXTERN) {
        return external_variable(tu, env, variable, name, span.end);
    }
    verify::block::fresh_name(tu, env.scope, name, None, pos)?;
    lookup::declare(tu, env.scope, name, span.end, Entity::Variable(variable));
    out.push(Stmt { kind: StmtKind::Declare(variable), pos });
    crate::warn::note_variable(tu, env, variable, specs, &declarator.declarator, given.is_some());
    let (storage, is_constexpr) = (tu.variables[variable].storage, specs.specifiers.contains(Specifiers::CONSTEXPR));
    if storage != Storage::Automatic
        && tu.current_function(env).is_some_and(|function| tu.functions[function].linkage == Linkage::Weak)
    {
        tu.variables[variable].linkage = Linkage::Weak;
    }
    if storage == Storage::Shared {
        return types::require_complete(tu, tu.variables[variable].ty, pos);
    }
    // Nothing in a constant's initialiser is captured.
    let (operands, form) = initializer(tu, if is_constexpr { env.unevaluated() } else { env }, declarator, given)?;
    let ty = variable::deduce(tu, env, Some(specs), written, (&operands, form), pos)?;
    tu.variables[variable].ty = ty;
    let value = init::by_form(tu, env, ty, &operands, form, pos)?;
    variable::set_initializer(tu, variable, value);
    check_object(tu, env, variable)?;
    if form == Form::Default {
        verify::variable::default_initialized(tu, env, ty, pos)?;
    }
    if is_constexpr {
        let constant = consteval::required_value(tu, variable)?;
        tu.variables[variable].initializer = Some(tu.constant_expr(constant, tu.variables[variable].ty, pos));
    }
    Ok(())
}

/// `extern` in a block names the namespace's variable, if there is one.
fn external_variable(tu: &mut Tu, env: Env, variable: VariableId, name: Name, visible: Pos) -> Sem<()> {
    let namespace = tu.enclosing_namespace(tu.owner(env));
    let entity = match lookup::namespace::own(tu, namespace, name, Pos::MAX, Want::Any)? {
        Some(Entity::Variable(outer)) if tu.variables[variable].storage != Storage::Shared => Entity::Variable(outer),
        _ => Entity::Variable(variable),
    };
    let declared = &mut tu.variables[variable];
    (declared.parent, declared.linkage) = (Parent::Namespace(namespace), Linkage::External);
    declared.flags |= VariableFlags::UNDEFINED;
    lookup::declare(tu, env.scope, name, visible, entity);
    Ok(())
}

/// The host compiler never sees a device function's body, so it cannot find these mistakes.
fn check_object(tu: &mut Tu, env: Env, variable: VariableId) -> Sem<()> {
    let cxx::Variable { ty, pos, .. } = tu.variables[variable];
    if matches!(tu.kind(ty), TypeKind::Array(_, None)) {
        return fail!(tu, pos, "the array {} needs a length or an initialiser", variable);
    }
    let element = tu.innermost_element(ty);
    let Some(class) = tu.class_of(element) else { return Ok(()) };
    if let Some(pure) = crate::vtable::pure_overrider(tu, class)? {
        return fail!(tu, pos, "{} is abstract, because {} is pure", element, pure);
    }
    crate::special::require_destructible(tu, env, element, pos)
}

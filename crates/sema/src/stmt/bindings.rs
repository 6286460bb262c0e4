//! Structured bindings [dcl.struct.bind]. Each name is a reference to a part of one unnamed variable.

use crate::class::{self, fields, hierarchy};
use crate::init::{self, Form};
use crate::lookup::{self, Want, member};
use crate::prelude::*;
use crate::template::{self, Written};
use crate::{expr, variable, verify};

/// The type that `decltype` gives, and the glvalue that the name stands for.
type Binding<'a> = (Type, &'a Expr<'a>);

pub(crate) fn declare<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    specs: &ast::DeclSpecs<'a>,
    declarator: &ast::InitDeclarator<'a>,
    initializer: (&[Operand<'a>], Form),
    out: &mut Vec<Stmt<'a>>,
) -> Sem<()> {
    let (names, pos) = (declarator.bindings, declarator.declarator.span.start);
    let whole = whole(tu, env, specs, &declarator.declarator, initializer, pos)?;
    if specs.specifiers.contains(ast::Specifiers::THREAD_LOCAL) {
        tu.variables[whole].storage = cxx::Storage::Thread;
    } else if specs.specifiers.contains(ast::Specifiers::STATIC) {
        tu.variables[whole].storage = cxx::Storage::Static;
    }
    out.push(Stmt { kind: StmtKind::Declare(whole), pos });
    let object = tu.variable_expr(whole, pos);
    let is_lvalue = matches!(tu.kind(tu.variables[whole].ty), TypeKind::LvalueReference(_));
    let tuple_size = tuple_size(tu, env, object.ty, pos)?;
    let parts = if tuple_size.is_some() { Vec::new() } else { parts(tu, env, object, names.len())? };
    let count = tuple_size.unwrap_or(parts.len());
    if count != names.len() {
        return fail!(tu, pos, "{} does not decompose into {} names", object.ty, names.len());
    }
    for (index, &(name, pos)) in names.iter().enumerate() {
        verify::block::fresh_name(tu, env.scope, name, None, pos)?;
        let (ty, value) = match parts.get(index) {
            Some(&part) => part,
            None => tuple_element(tu, env, if is_lvalue { object } else { tu.xvalue(object) }, index)?,
        };
        if matches!(value.kind, ExprKind::Field(_, field) if tu.fields[field].bit_width.is_some()) {
            lookup::declare(tu, env.scope, name, pos, Entity::Alias(value));
            continue;
        }
        let reference =
            if value.category == Category::Lvalue { tu.lvalue_reference_to(ty) } else { tu.rvalue_reference_to(ty) };
        let bound = init::copy(tu, env, reference, value.into())?;
        let variable = variable::local(tu, env, Some(name), reference, bound, pos);
        tu.variable_info[variable].binding_type = Some(ty);
        tu.variables[variable].storage = tu.variables[whole].storage;
        lookup::declare(tu, env.scope, name, pos, Entity::Variable(variable));
        out.push(Stmt { kind: StmtKind::Declare(variable), pos });
    }
    Ok(())
}

/// One of the names of a declaration at namespace scope. They are declared together, in a scope of their own.
pub(crate) fn in_namespace<'a>(tu: &mut Tu<'a>, site: Site<'a>, name: Name) -> Sem<Entity<'a>> {
    let (pos, (specs, declarator)) = (site.declaration.span.start, site.require_declarator(tu)?);
    if !tu.names.binding_scopes.contains_key(&pos) {
        crate::verify::spaces::bindings(tu, site)?;
        let (env, mut declared) = (tu.new_block(Env::at(site.scope)), Vec::new());
        let (operands, form) = init::operands(tu, env, declarator.initializer)?;
        declare(tu, env, specs, declarator, (&operands, form), &mut declared)?;
        for statement in declared {
            let StmtKind::Declare(part) = statement.kind else { continue };
            tu.variables[part].storage = cxx::Storage::Static;
            let hidden = tu.intern(&format!("__bindings_{pos}"));
            tu.variables[part].name.get_or_insert(hidden);
            variable::apply_specifiers(tu, part, site, None)?;
        }
        tu.names.binding_scopes.insert(pos, env.scope);
    }
    let found = lookup::local(tu, tu.names.binding_scopes[&pos], name, Pos::MAX);
    found.map_or_else(|| lookup::undeclared(tu, None, name, pos), |(_, entity)| Ok(entity))
}

fn whole<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    specs: &ast::DeclSpecs<'a>,
    declarator: &ast::Declarator<'a>,
    (operands, form): (&[Operand<'a>], Form),
    pos: Pos,
) -> Sem<VariableId> {
    let source = match *operands {
        [Operand::Braced([only], _)] => only.value.as_expr(),
        [only] => only.as_expr(),
        _ => None,
    };
    let (ty, value) = match source.filter(|source| tu.is_array(source.ty) && declarator.derivations.is_empty()) {
        Some(array) => {
            let ty = array.ty.with(specs.qualifiers);
            (
                ty,
                init::elementwise(
                    tu,
                    env,
                    ty,
                    tu.glvalue(array),
                    if form == Form::Copy { form } else { Form::Direct },
                )?,
            )
        }
        None => {
            let ty = variable::deduced_type(tu, env, specs, declarator, operands, form, pos)?;
            (ty, init::by_form(tu, env, ty, operands, form, pos)?)
        }
    };
    Ok(variable::local(tu, env, None, ty, value, pos))
}

/// The member `name` of `std::template<arguments>`, if that class is complete.
fn trait_member<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: &str,
    arguments: &[Arg],
    name: Name,
    pos: Pos,
) -> Sem<Option<Entity<'a>>> {
    let Some(Entity::Template(template)) = lookup::in_std(tu, template)? else { return Ok(None) };
    let written: Vec<_> = arguments.iter().map(|&argument| Written::Arg(argument)).collect();
    let Some(class) = template::type_instance(tu, env, template, &written, pos).map(|ty| tu.class_of(ty))? else {
        return Ok(None);
    };
    Ok(member::find(tu, class, name, pos, Want::Any).probe()?.flatten().map(|member| member.entity))
}

fn tuple_size(tu: &mut Tu, env: Env, ty: Type, pos: Pos) -> Sem<Option<usize>> {
    let size = match if tu.is_class(ty) {
        trait_member(tu, env, "tuple_size", &[Arg::Type(ty)], sym::VALUE, pos)?
    } else {
        None
    } {
        Some(Entity::Variable(variable)) => tu.variable_expr(variable, pos),
        Some(Entity::Value(Arg::Value(ty, value))) => tu.constant_expr(tu.constant(value), ty, pos),
        _ => return Ok(None),
    };
    Ok(Some(expr::integer_value(tu, env, size.into())? as usize))
}

fn tuple_element<'a>(tu: &mut Tu<'a>, env: Env, object: &'a Expr<'a>, index: usize) -> Sem<Binding<'a>> {
    let (pos, number) = (object.pos, tu.int_arg(index as i128, tu.size_type()));
    let Some(Entity::Type(ty) | Entity::AlignedType(ty, _)) =
        trait_member(tu, env, "tuple_element", &[number, Arg::Type(object.ty)], sym::TYPE, pos)?
    else {
        return fail!(tu, pos, "'std::tuple_element' gives no type for element {} of {}", index, object.ty);
    };
    let explicit = Some(tu.list(&[Written::Arg(number)]));
    let mut has_member = false;
    for overload in tu.class_of(object.ty).map_or(Ok(&[][..]), |class| member::functions(tu, class, sym::GET, pos))? {
        if let Callable::Template(template) = overload.callable {
            has_member |= matches!(
                template::parameters(tu, template)?,
                [ast::TemplateParameter { kind: ast::TemplateParameterKind::Value(_), .. }, ..]
            );
        }
    }
    let value = match if has_member { expr::member::named(tu, env, object, sym::GET, explicit, pos)? } else { None } {
        Some(callee) => expr::call::call(tu, env, callee, &[], pos)?,
        None => expr::call::by_adl(tu, env, sym::GET, explicit, &[object.into()], pos)?,
    };
    Ok((ty, value))
}

/// An array's elements or a class's fields, but no more than one too many.
fn parts<'a>(tu: &mut Tu<'a>, env: Env, object: &'a Expr<'a>, wanted: usize) -> Sem<Vec<Binding<'a>>> {
    let pos = object.pos;
    let class = match tu.kind(object.ty) {
        TypeKind::Array(_, Some(length)) => {
            let elements = (0..length)
                .take(wanted + 1)
                .map(|index| tu.array_element(object, tu.int(index.into(), tu.size_type(), pos)));
            return Ok(elements.map(|element| (element.ty, element)).collect());
        }
        TypeKind::Class(class) if !tu.classes[class].is_union && !tu.classes[class].is_closure => class,
        _ => return fail!(tu, pos, "{} cannot be decomposed", object.ty),
    };
    let Some(holder) = holder(tu, class, pos)? else { return Ok(Vec::new()) };
    let (base, mut parts) = (hierarchy::to_base(tu, Some(env), object, holder)?, Vec::new());
    for &field in class::fields(tu, holder, pos)? {
        let cxx::Field { name, ty, access, .. } = tu.fields[field];
        match name {
            Some(name) => class::access::check(tu, env, Some(holder), access, name, pos)?,
            None if fields::is_padding(tu, field) => continue,
            None => return fail!(tu, pos, "{} has an anonymous member, so it cannot be decomposed", holder),
        }
        let part = expr::member::field(tu, base, field, pos)?;
        parts.push((if tu.is_reference(ty) { ty } else { part.ty }, part));
    }
    Ok(parts)
}

/// The one class among `class` and its bases that has fields.
fn holder(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<Option<ClassId>> {
    let mut found = class::fields(tu, class, pos)?.iter().any(|&field| !fields::is_padding(tu, field)).then_some(class);
    for base in tu.classes[class].bases {
        found = match (found, holder(tu, base.class, pos)?) {
            (Some(first), Some(second)) if first != second => {
                return fail!(tu, pos, "both {} and {} have members, so they cannot be decomposed", first, second);
            }
            (first, second) => first.or(second),
        };
    }
    Ok(found)
}

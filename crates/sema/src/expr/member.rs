//! Member access [expr.ref] and pointers to members [expr.mptr.oper].

use super::name;
use crate::class::{access, fields, hierarchy};
use crate::lookup::{self, Context, Want};
use crate::over::operator::{self, Outcome};
use crate::prelude::*;
use crate::template::Written;
use crate::{function, over, special};

/// How many `operator->` calls one arrow may make.
const LONGEST_ARROW_CHAIN: usize = 256;

/// The object before `.` or `->`.
pub(super) fn object<'a>(tu: &mut Tu<'a>, env: Env, object: &'a ast::Expr<'a>, arrow: bool) -> Sem<&'a Expr<'a>> {
    let (mut value, pos) = (super::value(tu, env, object)?, object.span.start);
    if !arrow {
        return Ok(value);
    }
    for _ in 0..LONGEST_ARROW_CHAIN {
        let outcome = operator::resolve(tu, env, sym::ARROW, &[value.into()], object.span);
        if let (Err(Fail::IllFormed(_)), Some(class)) = (&outcome, tu.class_of(value.ty))
            && matches!(lookup::member::find(tu, class, sym::OP_ARROW, pos, Want::Any), Ok(None))
        {
            return fail!(tu, pos, "{} is not a pointer; use '.' to reach its members", value.ty);
        }
        match outcome? {
            Outcome::Call(next) => value = next,
            Outcome::Builtin(_) => break,
        }
    }
    let pointer = tu.rvalue(value);
    if tu.is_pointer(pointer.ty) {
        Ok(tu.dereference(pointer, pos))
    } else {
        fail!(tu, pos, "{} is not a pointer", value.ty)
    }
}

/// What `object.name` names.
pub(crate) fn entity<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    syntax: &'a ast::Expr<'a>,
    arrow: bool,
    name: Name,
) -> Sem<Option<Entity<'a>>> {
    let object = object(tu, env, syntax, arrow)?;
    lookup::in_context(tu, env, Context::Type(object.ty), name, object.pos, Want::Any)
}

/// The subobject that the member's qualifier names.
pub(super) fn through_qualifier<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    object: &'a Expr<'a>,
    context: Option<Context>,
) -> Sem<&'a Expr<'a>> {
    match context {
        Some(Context::Type(ty))
            if let Some(base) = tu.class_of(ty)
                && hierarchy::is_same_or_derived(tu, object.ty, ty, object.pos)? =>
        {
            hierarchy::to_base(tu, Some(env), object, base)
        }
        _ => Ok(object),
    }
}

pub(super) fn check<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    syntax: &'a ast::Expr<'a>,
    arrow: bool,
    path: &'a ast::Path<'a>,
) -> Sem<Operand<'a>> {
    let (object, pos) = (object(tu, env, syntax, arrow)?, path.last.pos);
    let Some(class) = tu.class_of(object.ty) else {
        if tu.pointee(object.ty).is_some_and(|pointee| tu.is_class(pointee)) && !arrow {
            return fail!(
                tu,
                pos,
                "{} is a pointer; use '->' to reach its member {}",
                object.ty,
                lookup::key(&path.last)
            );
        }
        return fail!(tu, pos, "{} is not a class, so it has no member {}", object.ty, lookup::key(&path.last));
    };
    let qualifier = lookup::qualifier(tu, env, path, Some(class))?;
    let (object, context) = (tu.glvalue(object), qualifier.or(Some(Context::Type(object.ty))));
    let entity = lookup::require_segment(tu, env, context, &path.last, Want::Any)?;
    let object = if matches!(entity, Entity::Field(_) | Entity::Functions(_)) {
        through_qualifier(tu, env, object, qualifier)?
    } else {
        object
    };
    match entity {
        Entity::Field(member) => {
            let name = lookup::key(&path.last);
            if qualifier.is_none()
                && tu.fields[member].access == Access::Protected
                && let Some(found) = lookup::member::find(tu, class, name, pos, Want::Any).probe()?.flatten()
            {
                access::check_object(tu, env, class, found.home, found.access, name, pos)?;
            }
            field(tu, object, member, pos).map(Operand::Expr)
        }
        Entity::Functions(all) => {
            let set = OverloadSet { object: Some(object), ..name::overloads(tu, env, path, all)? };
            Ok(Operand::Overloads(tu.alloc(set)))
        }
        entity => {
            let member = name::of_entity(tu, env, path, context, entity)?;
            super::resolved(tu, env, member).map(|member| after_object(tu, env, object, member).into())
        }
    }
}

/// `object.name`, or `None` if there is no such member.
pub(crate) fn named<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    object: &'a Expr<'a>,
    name: Name,
    explicit: Option<&'a [Written<'a>]>,
    pos: Pos,
) -> Sem<Option<Operand<'a>>> {
    let object = tu.glvalue(object);
    Ok(match lookup::in_context(tu, env, Context::Type(object.ty), name, pos, Want::Any)? {
        Some(Entity::Field(member)) => Some(field(tu, object, member, pos)?.into()),
        Some(Entity::Variable(variable)) => Some(tu.variable_expr(variable, pos).into()),
        Some(Entity::Functions(all)) => Some(Operand::Overloads(tu.alloc(OverloadSet {
            object: Some(object),
            explicit,
            ..OverloadSet::new(name, all, pos)
        }))),
        _ => None,
    })
}

fn has_no_effects(value: &Expr) -> bool {
    match value.kind {
        ExprKind::Variable(_) | ExprKind::This | ExprKind::Constant(_) | ExprKind::Zero | ExprKind::Uninitialized => {
            true
        }
        ExprKind::Field(inner, _)
        | ExprKind::ToBase(inner, _)
        | ExprKind::Deref(inner)
        | ExprKind::Convert(_, inner) => has_no_effects(inner),
        ExprKind::Load(inner) => !inner.ty.is_volatile() && has_no_effects(inner),
        _ => false,
    }
}

/// For a static member, whose object is evaluated and ignored.
pub(crate) fn after_object<'a>(tu: &Tu<'a>, env: Env, object: &'a Expr<'a>, member: &'a Expr<'a>) -> &'a Expr<'a> {
    if env.unevaluated || has_no_effects(object) {
        member
    } else {
        tu.alloc(Expr { kind: ExprKind::Comma(tu.glvalue(object), member), ..*member })
    }
}

/// `object` has the field's class, or one derived from it. Access has been checked.
pub(crate) fn field<'a>(tu: &mut Tu<'a>, object: &'a Expr<'a>, field: FieldId, pos: Pos) -> Sem<&'a Expr<'a>> {
    let mut path = &fields::path_to(tu, field)[..];
    if let Some(own) = path.iter().position(|&step| tu.class_of(object.ty) == Some(tu.fields[step].class)) {
        path = &path[own..];
    }
    let object = hierarchy::to_base(tu, None, tu.glvalue(object), tu.fields[path[0]].class)?;
    Ok(path.iter().fold(object, |object, &step| {
        let cxx::Field { ty, is_mutable, .. } = tu.fields[step];
        let inherited = if is_mutable { object.ty.qualifiers() - Qualifiers::CONST } else { object.ty.qualifiers() };
        match tu.referent(ty) {
            Some(referent) => tu.lvalue(ExprKind::Field(object, step), referent, pos),
            None => tu.expr(ExprKind::Field(object, step), ty.with(inherited), object.category, pos),
        }
    }))
}

/// `&C::field`
pub(crate) fn pointer_to_field<'a>(tu: &mut Tu<'a>, field: FieldId, pos: Pos) -> Sem<&'a Expr<'a>> {
    let cxx::Field { ty, bit_width, .. } = tu.fields[field];
    if tu.is_reference(ty) || bit_width.is_some() {
        return fail!(tu, pos, "there is no pointer to a reference or a bit-field");
    }
    let class = tu.classes[tu.fields[fields::path_to(tu, field)[0]].class].ty;
    let pointer = tu.intern_type(TypeKind::MemberPointer { class, member: ty });
    Ok(tu.prvalue(ExprKind::MemberPointer(cxx::Member::Field(field)), pointer, pos))
}

/// `object.*pointer`. For a member function the result has a function type, and can only be called.
pub(super) fn through_pointer<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    object: &'a Expr<'a>,
    pointer: &'a Expr<'a>,
) -> Sem<&'a Expr<'a>> {
    let (pointer, pos) = (tu.rvalue(pointer), object.pos);
    let TypeKind::MemberPointer { class, member } = tu.kind(pointer.ty) else {
        return fail!(tu, pos, "{} is not a pointer to member", pointer.ty);
    };
    let Some(class) = tu.class_of(class).filter(|_| tu.is_class(object.ty)) else {
        return fail!(tu, pos, "{} is not a class", object.ty);
    };
    let object = hierarchy::to_base(tu, Some(env), tu.glvalue(object), class)?;
    let Some(signature) = tu.signature(member) else {
        return Ok(tu.expr(
            ExprKind::MemberAccess(object, pointer),
            member.with(object.ty.qualifiers()),
            object.category,
            pos,
        ));
    };
    let suits = match signature.ref_qualifier {
        RefQualifier::None => true,
        RefQualifier::Lvalue => object.category == Category::Lvalue || signature.qualifiers == Qualifiers::CONST,
        RefQualifier::Rvalue => object.category != Category::Lvalue,
    };
    if !suits || !signature.qualifiers.contains(object.ty.qualifiers()) {
        return fail!(tu, pos, "a member function of type {} cannot be called on this {}", member, object.ty);
    }
    Ok(tu.prvalue(ExprKind::MemberAccess(object, pointer), member, pos))
}

/// `object.~T()`
pub(super) fn destructor_call<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    object: &'a Expr<'a>,
    path: &'a ast::Path<'a>,
    named: &'a ast::Path<'a>,
) -> Sem<&'a Expr<'a>> {
    let (own, pos) = (tu.class_of(object.ty), named.span.start);
    let qualifier = lookup::qualifier(tu, env, path, own)?;
    let mut found = lookup::path(tu, env, named, Want::Type)?
        .filter(|entity| !matches!(entity, Entity::Template(_)) || named.last.arguments.is_some());
    if let (Some(Context::Type(ty)), Some(last), None) = (qualifier, path.qualifier.last(), own)
        && lookup::identifier(last) == named.identifier()
    {
        found = Some(Entity::Type(ty));
    }
    for context in [qualifier, own.map(|_| Context::Type(object.ty))].into_iter().flatten() {
        if found.is_none()
            || named.last.arguments.is_none()
                && matches!(context, Context::Type(ty) if tu.class_of(ty).is_some_and(|class| tu.classes[class].name == named.identifier()))
        {
            found = lookup::segment(tu, env, Some(context), &named.last, Want::Type).probe()?.flatten();
        }
    }
    let ty = found
        .map_or_else(|| lookup::undeclared(tu, None, lookup::key(&named.last), pos), Ok)
        .and_then(|entity| lookup::type_of(tu, env, entity, &named.last))?;
    let discarded = tu.prvalue(ExprKind::Convert(Conversion::Discard, tu.glvalue(object)), Type::VOID, pos);
    let Some(class) = tu.class_of(ty).filter(|_| own.is_some()) else {
        let matches = ty.unqualified() == object.ty.unqualified() && tu.is_scalar(ty);
        return if matches { Ok(discarded) } else { fail!(tu, pos, "{} has no destructor of {}", object.ty, ty) };
    };
    let destructor = special::destructor_of(tu, class, pos)?;
    access::check(tu, env, Some(class), tu.functions[destructor].access, sym::DESTRUCTOR, pos)?;
    over::require_usable(tu, destructor, pos)?;
    if special::is_elided(tu, env, destructor)? {
        return Ok(discarded);
    }
    function::deduce_result(tu, destructor, pos)?;
    super::call::member(tu, env, destructor, (object, class), &[], !path.is_qualified(), pos)
}

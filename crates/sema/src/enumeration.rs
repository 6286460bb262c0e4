//! Enumerations [dcl.enum].

use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::{attribute, class, conv, expr, parsing, point, site, types, verify, warn};
use cxx::EnumId;

pub(crate) struct Info {
    /// Holds the enumerators.
    scope: ScopeId,
    pub enumerators: Vec<Name>,
}

pub(crate) fn enumerator<'a>(tu: &Tu<'a>, id: EnumId, name: Name) -> Option<Entity<'a>> {
    let scope = tu.enum_info[id].scope;
    lookup::local(tu, scope, name, Pos::MAX).filter(|&(found_in, _)| found_in == scope).map(|(_, entity)| entity)
}

/// The enumeration that an entry declares, or that an enumerator's entry belongs to.
pub(crate) fn of_entry<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &Entry) -> Sem<Type> {
    let key = entry.key.unwrap_or(entry.pos);
    if let Some(&known) = tu.names.unnamed_types.get(&(home, key)) {
        return Ok(known);
    }
    match parsing::type_specifier(tu, home, key)? {
        ast::TypeSpec::Enum(spec) => {
            let point =
                if spec.scoped { point::of_definition(tu, home, key) } else { point::of_declaration(tu, home, key) };
            point::declaring(tu, point, |tu| declare(tu, Env::at(home), home, spec))
        }
        _ => fatal!(tu, key, "expected an enumeration"),
    }
}

pub(crate) fn of_specifier<'a>(tu: &mut Tu<'a>, env: Env, spec: &'a ast::EnumSpec<'a>) -> Sem<Type> {
    match spec.name {
        Some(path) if path.is_qualified() || spec.body.is_none() && spec.underlying.is_none() && !spec.scoped => {
            lookup::type_named(tu, env, path, Want::Type).and_then(|ty| verify::expr::elaborated(tu, spec.pos, ty))
        }
        _ => declare(tu, env, class::declaring_scope(tu, env.scope), spec),
    }
}

fn declare<'a>(tu: &mut Tu<'a>, env: Env, home: ScopeId, spec: &'a ast::EnumSpec<'a>) -> Sem<Type> {
    if let Some(&known) = tu.names.unnamed_types.get(&(home, spec.pos)) {
        return Ok(known);
    }
    let name = spec.name.and_then(ast::Path::identifier);
    let is_local = matches!(tu.scopes[home].kind, ScopeKind::Block);
    let earlier = name.and_then(|name| tu.names.tags.get(&(home, name))).and_then(|&ty| tu.enum_of(ty));
    let id = match earlier {
        Some(id) if !is_local => return Ok(tu.enums[id].ty),
        Some(id) => id,
        None => create(tu, env, home, name, spec)?,
    };
    let ty = tu.enums[id].ty;
    tu.names.unnamed_types.insert((home, spec.pos), ty);
    if let Some(name) = name {
        tu.names.tags.insert((home, name), ty);
        warn::note_marks(tu, warn::Marked::Named(name, ty), spec.attributes);
        if is_local {
            lookup::declare(tu, home, name, spec.pos, Entity::Type(ty));
        }
    }
    if let Err(fail) = define_from_any_declaration(tu, home, id, spec) {
        tu.names.unnamed_types.remove(&(home, spec.pos));
        name.map(|name| tu.names.tags.remove(&(home, name)));
        return Err(fail);
    }
    if is_local && !spec.scoped {
        bring_enumerators(tu, home, id, spec.pos);
    }
    Ok(ty)
}

/// Declares the enumerators in a block.
pub(crate) fn bring_enumerators(tu: &mut Tu, block: ScopeId, id: EnumId, pos: Pos) {
    for name in tu.enum_info[id].enumerators.clone() {
        enumerator(tu, id, name).into_iter().for_each(|entity| lookup::declare(tu, block, name, pos, entity));
    }
}

fn create<'a>(tu: &mut Tu<'a>, env: Env, home: ScopeId, name: Option<Name>, spec: &ast::EnumSpec<'a>) -> Sem<EnumId> {
    let underlying =
        spec.underlying.map_or(Ok(Type::INT), |id| tu.nested(spec.pos, |tu| types::of_id(tu, env, id)))?.unqualified();
    if !tu.is_integral(underlying) {
        return fail!(tu, spec.pos, "the underlying type {} is not integral", underlying);
    }
    let alignment = attribute::alignment(tu, env, spec.attributes)?;
    let id = tu.enums.next_id();
    let declared = cxx::Enum {
        name,
        parent: tu.scopes[home].owner,
        pos: spec.pos,
        ty: tu.intern_type(TypeKind::Enum(id)),
        is_scoped: spec.scoped,
        is_fixed: spec.scoped || spec.underlying.is_some(),
        underlying,
        promoted: conv::arithmetic::promoted(tu, underlying),
        alignment,
    };
    tu.enums.push(declared);
    let scope = tu.new_scope(home, ScopeKind::Block);
    Ok(tu.enum_info.push(Info { scope, enumerators: Vec::new() }))
}

fn define_from_any_declaration<'a>(tu: &mut Tu<'a>, home: ScopeId, id: EnumId, spec: &'a ast::EnumSpec<'a>) -> Sem<()> {
    let (None, Some(name)) = (spec.body, tu.enums[id].name) else { return define(tu, id, spec) };
    let is_definition = |entry: &Entry| entry.kind == EntryKind::Enum && entry.is_definition;
    if let Some(entry) = site::entries(tu, home, name).iter().find(|entry| is_definition(entry))
        && let ast::TypeSpec::Enum(spec) = parsing::type_specifier(tu, home, entry.key.unwrap_or(entry.pos))?
    {
        tu.names.unnamed_types.insert((home, spec.pos), tu.enums[id].ty);
        return point::at(tu, point::of_definition(tu, home, spec.pos), |tu| define(tu, id, spec));
    }
    for (entry, site) in site::out_of_line(tu, tu.scopes[home].owner, name)? {
        if let Some(ast::TypeSpec::Enum(spec)) = site.specs().map(|specs| specs.ty).filter(|_| is_definition(entry)) {
            tu.enum_info[id].scope = tu.new_scope(site.scope, ScopeKind::Block);
            return point::at(tu, point::of_later_site(tu, *site), |tu| define(tu, id, spec));
        }
    }
    Ok(())
}

fn define<'a>(tu: &mut Tu<'a>, id: EnumId, spec: &ast::EnumSpec<'a>) -> Sem<()> {
    let Some(open) = spec.body else { return Ok(()) };
    let (scope, cxx::Enum { ty, is_fixed, underlying, .. }) = (tu.enum_info[id].scope, tu.enums[id]);
    // Microsoft's are `int` whatever their values.
    let is_fixed = is_fixed || tu.target.host.is_microsofts();
    let mut values = Vec::new();
    let (mut next, mut value_type) = (0, underlying);
    for enumerator in parsing::enumerators(tu, scope, open)? {
        if let Some(initializer) = enumerator.value {
            let operand = expr::check(tu, Env::at(scope), initializer)?;
            next = expr::integer_value(tu, Env::at(scope), operand)?;
            if let Some(value) = operand.as_expr().filter(|value| !is_fixed && tu.int_format(value.ty).is_some()) {
                value_type = value.ty.unqualified();
            }
        }
        if !is_fixed && tu.wrap(next, value_type) != next {
            value_type = smallest_type(tu, &[tu.ptrdiff_type(), tu.size_type()], next, next);
        }
        // Until the closing brace an enumerator has its initialiser's type.
        let value = tu.int_arg(tu.wrap(next, value_type), value_type);
        lookup::declare(tu, scope, enumerator.name, enumerator.pos, Entity::Value(value));
        values.push((enumerator, if tu.enums[id].is_fixed { next } else { tu.wrap(next, value_type) }));
        next = next.wrapping_add(1);
    }
    if !is_fixed {
        let (low, high) = values.iter().fold((0, 0), |(low, high), &(_, value)| (value.min(low), value.max(high)));
        let is_packed = tu.target.host.enums_are_short || attribute::find(tu, spec.attributes, "packed").is_some();
        choose_types(tu, id, low, high, is_packed);
        let chosen = tu.enums[id].underlying;
        tu.enums[id].underlying = attribute::adjusted_type(tu, Env::at(scope), chosen, spec.attributes)?;
    }
    verify::declaration(tu, open, |tu| verify::class::enumerators(tu, ty, &values));
    for (enumerator, value) in values {
        crate::debug::note_enumerator(tu, id, enumerator.name, tu.wrap(value, ty));
        warn::note_marks(tu, warn::Marked::Named(enumerator.name, ty), enumerator.attributes);
        let value = tu.int_arg(tu.wrap(value, ty), ty);
        lookup::declare(tu, scope, enumerator.name, enumerator.pos, Entity::Value(value));
        tu.enum_info[id].enumerators.push(enumerator.name);
    }
    Ok(())
}

fn choose_types(tu: &mut Tu, id: EnumId, low: i128, high: i128, is_packed: bool) {
    let by_size = match low < 0 {
        true => [Type::SIGNED_CHAR, Type::SHORT, Type::INT, tu.ptrdiff_type()],
        false => [Type::UNSIGNED_CHAR, Type::UNSIGNED_SHORT, Type::UNSIGNED_INT, tu.size_type()],
    };
    tu.enums[id].underlying = smallest_type(tu, &by_size[if is_packed { 0 } else { 2 }..], low, high);
    tu.enums[id].promoted =
        smallest_type(tu, &[Type::INT, Type::UNSIGNED_INT, tu.ptrdiff_type(), tu.size_type()], low, high);
}

fn smallest_type(tu: &Tu, types: &[Type], low: i128, high: i128) -> Type {
    types.iter().copied().find(|&ty| tu.wrap(low, ty) == low && tu.wrap(high, ty) == high).unwrap_or(Type::INT128)
}

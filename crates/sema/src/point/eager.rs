//! Asking all that a compiler which reads the file from the top asks of a declaration, for what that instantiates.

use super::Point;
use crate::class::{self, Definition};
use crate::lookup::home;
use crate::prelude::*;
use crate::{consteval, function, namespace, noexcept, reach, stmt, template, types, variable};
use std::hash::{BuildHasher, Hash};
use syntax::outline::{Item, ItemId, ItemKind};

/// For tests: analyses the user's declarations in an order that `seed` chooses, which must change no meaning.
pub fn ask_shuffled(tu: &mut Tu, seed: u64) {
    fn rank(key: impl Hash) -> u64 {
        let hasher = base::HashSet::<()>::default();
        hasher.hasher().hash_one(hasher.hasher().hash_one(key).rotate_left(32))
    }
    let items = tu.outline.items.iter().filter(|(_, item)| !tu.is_system(item.head));
    let mut items: Vec<_> = items.map(|(id, _)| id).collect();
    items.sort_by_key(|&id| rank((seed, id)));
    items.into_iter().for_each(|id| _ = item(tu, id));
}

/// An item at namespace scope. Its mistakes are the host compiler's to report, unless it is device code.
pub(super) fn item(tu: &mut Tu, id: ItemId) -> Sem<()> {
    let item = &tu.outline.items[id];
    tu.session.sources.working_on(tu.loc(item.head));
    let work = |tu: &mut Tu| {
        super::at(tu, Point::closed(item.head), |tu| {
            if item.flags.contains(ItemFlags::TEMPLATE) {
                return patterns(tu, id);
            }
            let is_class = |entry: &Entry| {
                matches!(entry.kind, EntryKind::Class | EntryKind::ClassSpecialization) && entry.is_definition
            };
            let defines_class = tu.outline.items.entries_of(id).iter().any(is_class);
            namespace::declared(tu, id)?.into_iter().try_for_each(|entity| definition(tu, entity, item, defines_class))
        })
    };
    if item.flags.intersects(ItemFlags::DEVICE | ItemFlags::GLOBAL) { work(tu) } else { reach::quietly(tu, work) }
}

/// Whether a function's statements are being read for a search, and not for their own sake.
pub(crate) fn reads_on(tu: &Tu, env: Env) -> bool {
    super::order::is_in_order(tu) && !tu.scopes[env.scope].in_template
}

/// Naming a constant instantiates its initialiser, and making an object its class [temp.inst]. Laziness leaves both until
/// the code is compiled.
#[inline]
pub(crate) fn note_checked(tu: &mut Tu, env: Env, operand: Operand) {
    if let (Operand::Expr(value), true) = (operand, super::order::is_in_order(tu) && !env.unevaluated) {
        match value.kind {
            ExprKind::Variable(variable) => {
                _ = super::not_before(tu, value.pos, |tu| consteval::is_usable(tu, variable))
            }
            _ if !value.is_glvalue() && tu.is_class(value.ty) => _ = types::require_complete(tu, value.ty, value.pos),
            _ => {}
        }
    }
}

/// What does not depend on a template's parameters is resolved where the template stands.
fn patterns(tu: &mut Tu, id: ItemId) -> Sem<()> {
    let scope = ScopeId::of_namespace(NamespaceId::new(tu.outline.items[id].namespace.index()));
    for entry in tu.outline.items.entries_of(id).iter().filter(|entry| entry.qualifier.is_none()) {
        match home::declare(tu, scope, entry, entry.pos)? {
            Some(Entity::Functions(&[Overload { callable: Callable::Template(template), .. }])) => {
                _ = template::function::pattern(tu, template).probe()?;
            }
            Some(Entity::Template(template)) if entry.kind == EntryKind::Class && entry.is_definition => {
                if let Some(members) = template::guides::stand_in(tu, template, None)?
                    && let ScopeKind::Class(class) = tu.scopes[members].kind
                    && let Some(outline) = class::outline(tu, class)
                {
                    self::members(tu, class, outline.items.iter().map(|(id, _)| id));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// What `item` says of an entity that it declares, beyond its type.
fn definition<'a>(tu: &mut Tu<'a>, entity: Entity<'a>, item: &Item, defines_class: bool) -> Sem<()> {
    let is_instantiation = item.flags.contains(ItemFlags::INSTANTIATION);
    match entity {
        Entity::Functions(_) if !is_instantiation => entity.functions().try_for_each(|id| of_function(tu, id, item)),
        Entity::Variable(id) if !item.flags.contains(ItemFlags::EXTERN) => {
            variable::initializer(tu, id)?;
            types::require_complete(tu, tu.variables[id].ty, item.span.end).probe()?;
            consteval::is_usable(tu, id).map(drop)
        }
        Entity::Field(field) => class::fields::default_initializer(tu, field, tu.fields[field].class).map(drop),
        Entity::Type(ty) if let Some(class) = tu.class_of(ty).filter(|_| defines_class || is_instantiation) => {
            class::complete(tu, class, item.span.end)?;
            if is_instantiation { Ok(()) } else { of_class(tu, class) }
        }
        _ => Ok(()),
    }
}

fn of_function(tu: &mut Tu, id: FunctionId, item: &Item) -> Sem<()> {
    if item.flags.intersects(ItemFlags::DEFAULTED | ItemFlags::DELETED) {
        return Ok(());
    }
    let count = tu.signature_of(id).parameters.len();
    for index in 0..count {
        if function::takes(tu, id, index) {
            function::default_argument(tu, Env::at(ScopeId::GLOBAL), id, index, item.head)?;
        }
    }
    if tu.functions[id].name != sym::DESTRUCTOR {
        noexcept::of_function(tu, id)?;
    }
    if item.body.is_some() { function::body(tu, id).map(drop) } else { Ok(()) }
}

/// A class that is local or no template. Its bodies and default initialisers come after all its declarations.
pub(super) fn of_class(tu: &mut Tu, class: ClassId) -> Sem<()> {
    let Some(Definition { outline, scope, .. }) = tu.class_info[class].definition else { return Ok(()) };
    members(tu, class, outline.items.iter().map(|(id, _)| id));
    let mut result = Ok(());
    for entry in outline.items.entries().iter().filter(|entry| is_declared_with_class(entry)) {
        let defines_class = entry.kind == EntryKind::Class && entry.is_definition;
        let defined = home::declare(tu, scope, entry, entry.pos).and_then(|entity| {
            entity.map_or(Ok(()), |entity| {
                tu.nested(entry.pos, |tu| definition(tu, entity, &outline.items[entry.item], defines_class))
            })
        });
        result = result.and(defined);
    }
    result
}

fn is_declared_with_class(entry: &Entry) -> bool {
    !entry.is_template
        && entry.kind.binds_name()
        && entry.qualifier.is_none()
        && !matches!(entry.kind, EntryKind::Using | EntryKind::AnonymousMember | EntryKind::ElaboratedClass)
}

/// Declares these members of a class. A failure is met again by whoever needs the member.
pub(super) fn members(tu: &mut Tu, class: ClassId, items: impl Iterator<Item = ItemId>) {
    let Some(Definition { outline, scope, spec }) = tu.class_info[class].definition else { return };
    // Member functions are most of the work, and their declarations seldom instantiate anything.
    let skips_functions = tu.is_system(spec.pos) || !super::order::is_in_order(tu);
    tu.unwatched(|tu| {
        _ = class::alignment(tu, class);
        for id in items {
            let item = &outline.items[id];
            if item.kind == ItemKind::StaticAssert && !tu.scopes[scope].is_dependent {
                _ = stmt::declaration::assertion_item(tu, scope, item);
            }
            for entry in outline.items.entries_of(id).iter().filter(|entry| is_declared_with_class(entry)) {
                let is_friend_class = item.flags.contains(ItemFlags::FRIEND) && entry.kind != EntryKind::Function;
                let is_skipped = is_friend_class || skips_functions && entry.kind == EntryKind::Function;
                if !is_skipped && !home::is_being_declared(tu, scope, entry) {
                    _ = member(tu, class, scope, entry);
                }
            }
        }
    });
}

fn member<'a>(tu: &mut Tu<'a>, class: ClassId, scope: ScopeId, entry: &'a Entry) -> Sem<()> {
    let is_plain = !tu.scopes[scope].in_template;
    super::at(tu, super::inside(tu, class, entry.pos), |tu| match home::declare(tu, scope, entry, entry.pos)? {
        Some(Entity::Field(field)) => types::require_complete(tu, tu.fields[field].ty, entry.pos),
        Some(Entity::Variable(variable)) if is_plain => consteval::is_usable(tu, variable).map(drop),
        Some(Entity::Type(ty)) if is_plain && entry.kind == EntryKind::Class && entry.is_definition => {
            types::require_complete(tu, ty, entry.pos)
        }
        _ => Ok(()),
    })
}

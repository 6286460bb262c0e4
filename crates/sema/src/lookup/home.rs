//! What one class's or namespace's own entries declare. An entry becomes an entity when its name is first looked up.

use super::member::Member;
use super::{Context, Want};
use crate::memo::Boundary;
use crate::prelude::*;
use crate::template::pack;
use crate::{class, enumeration, function, parsing, point, site, template, types, variable};
use syntax::outline::{self, ItemId};

pub(crate) fn access_of(item: &outline::Item) -> Access {
    match item.access {
        outline::Access::Public => Access::Public,
        outline::Access::Protected => Access::Protected,
        outline::Access::Private => Access::Private,
    }
}

/// How many of the entries are declared before `before` [basic.scope.pdecl].
fn visible_count(tu: &Tu, home: ScopeId, entries: &[Entry], before: Pos) -> usize {
    let count = entries.partition_point(|entry| entry.pos < before);
    let Some(last) = entries[..count].last() else { return 0 };
    let item = site::item(tu, home, last);
    let is_pending = match last.kind {
        EntryKind::Alias if tu.token(item.head).text == sym::USING => item.span.contains(before),
        EntryKind::Function | EntryKind::Variable | EntryKind::Field | EntryKind::Alias => {
            last.declarator.contains(before)
        }
        _ => false,
    };
    count - usize::from(is_pending)
}

fn may_satisfy(kind: EntryKind, want: Want) -> bool {
    match (kind, want) {
        (_, Want::Any) => kind.binds_name(),
        (EntryKind::NamespaceAlias, _) => want != Want::Type,
        _ => (kind.is_type() || kind == EntryKind::Using) && want != Want::Namespace,
    }
}

/// What the entries before `before` come to, for a use at `pos`.
pub(crate) fn find<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    entries: &'a [Entry],
    pos: Pos,
    before: Pos,
    want: Want,
) -> Sem<Option<Member<'a>>> {
    let entries = &entries[..visible_count(tu, home, entries, before)];
    let Some(first) = entries.first() else { return Ok(None) };
    let key = (home, first.pos, entries.len() as u32, want);
    if let Some(&known) = tu.names.merged.get(&key) {
        return Ok(known);
    }
    tu.cached(
        |tu| merge_entries(tu, home, entries, pos.min(tu.tokens.end), want),
        |tu, found| _ = tu.names.merged.insert(key, found),
    )
}

fn merge_entries<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    entries: &'a [Entry],
    pos: Pos,
    want: Want,
) -> Sem<Option<Member<'a>>> {
    let class = if let ScopeKind::Class(class) = tu.scopes[home].kind { Some(class) } else { None };
    let mut overloads: Vec<Overload> = Vec::new();
    let (mut tag, mut other) = (None, None);
    for entry in entries.iter().filter(|entry| may_satisfy(entry.kind, want)) {
        if matches!(entry.kind, EntryKind::Function | EntryKind::Alias | EntryKind::NamespaceAlias)
            && is_being_declared(tu, home, entry)
        {
            tu.note_premature();
            continue;
        }
        // `typedef struct X X;` and repeated typedefs add nothing.
        if entry.kind == EntryKind::Alias && other.is_some() || hides_library_template(tu, home, entry, &overloads) {
            continue;
        }
        let Some(entity) = declare(tu, home, entry, pos)?.filter(|&entity| want.accepts(tu, entity)) else { continue };
        let access = access_of(site::item(tu, home, entry));
        match entity {
            Entity::Functions(declared) => {
                for overload in declared {
                    if overloads.iter().all(|known| known.callable != overload.callable) {
                        overloads.push(Overload { callable: overload.callable, home: class, access, pos: entry.pos });
                    }
                }
            }
            Entity::Type(_) if entry.kind != EntryKind::Alias => tag = tag.or(Some((entity, access))),
            _ => other = other.or(Some((entity, access))),
        }
    }
    let functions = (!overloads.is_empty()).then(|| (Entity::Functions(tu.list(&overloads)), Access::Public));
    Ok(functions.or(other).or(tag).map(|(entity, access)| Member { entity, home: class, access }))
}

/// The toolkit restates the standard library's functions to mark them for the device. Where this library has a template
/// in place of one, the restatement must not become a better overload.
fn hides_library_template(tu: &Tu, home: ScopeId, entry: &Entry, earlier: &[Overload]) -> bool {
    let is_librarys = |overload: &Overload| {
        matches!(overload.callable, Callable::Template(template)
            if tu.templates[template].parent == tu.scopes[home].owner
                && tu.origin(tu.templates[template].pos) == base::Origin::StandardLibrary)
    };
    site::item(tu, home, entry).flags & (ItemFlags::RESTATED | ItemFlags::EXTERN_C) == ItemFlags::RESTATED
        && earlier.iter().any(is_librarys)
}

pub(crate) fn restates_template(tu: &Tu, home: ScopeId, entry: &Entry) -> bool {
    entry.is_template && !entry.is_definition && site::item(tu, home, entry).flags.contains(ItemFlags::RESTATED)
}

pub(crate) fn is_being_declared(tu: &Tu, home: ScopeId, entry: &Entry) -> bool {
    matches!(tu.names.declared.get(&(home, entry.pos)), Some(Memo::Running))
}

/// The entity that an entry declares, for a use at `pos`.
pub(crate) fn declare<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry, pos: Pos) -> Sem<Option<Entity<'a>>> {
    // Where a template's parameters stand for themselves, the values of its members cannot be worked out.
    if tu.scopes[home].is_dependent && !entry.is_template {
        let spelling = tu.intern_args(&[Arg::Token(entry.name)]);
        match entry.kind {
            EntryKind::Enumerator | EntryKind::Variable => return Ok(Some(Entity::Value(Arg::Opaque(spelling)))),
            EntryKind::Enum => return Ok(Some(Entity::Type(tu.intern_type(TypeKind::Opaque(spelling))))),
            _ => {}
        }
    }
    // An enumeration's own initialisers may ask for the enumerators before them.
    if entry.kind == EntryKind::Enumerator {
        let id = enumeration::of_entry(tu, home, entry)?;
        return Ok(tu.enum_of(id).and_then(|id| enumeration::enumerator(tu, id, entry.name)));
    }
    if entry.kind == EntryKind::Enum {
        return Ok(Some(Entity::Type(enumeration::of_entry(tu, home, entry)?)));
    }
    let key = (home, entry.pos);
    tu.memoized(
        Boundary::Instantiation,
        entry.name,
        pos,
        |tu| tu.names.declared.entry(key).or_default(),
        |tu| point::declaring(tu, point::of_declaration(tu, home, entry.pos), |tu| declare_anew(tu, home, entry)),
    )
}

fn declare_anew<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry) -> Sem<Option<Entity<'a>>> {
    let entity = match entry.kind {
        EntryKind::Class if entry.is_template => template::declare(tu, home, entry, TemplateKind::Class)?,
        EntryKind::Alias if entry.is_template => template::declare(tu, home, entry, TemplateKind::Alias)?,
        EntryKind::Variable if entry.is_template => template::declare(tu, home, entry, TemplateKind::Variable)?,
        EntryKind::Concept => template::declare(tu, home, entry, TemplateKind::Concept)?,
        // The declarator of a structured binding has no name of its own.
        EntryKind::Variable if entry.name == sym::EMPTY => return Ok(None),
        EntryKind::Class | EntryKind::ElaboratedClass => {
            let is_union = entry.key.is_some_and(|key| tu.token(key).text == sym::UNION);
            let ty = class::named(tu, home, entry.name, is_union, entry.pos);
            if let Some((class, key)) = tu.class_of(ty).zip(entry.key) {
                crate::symbol::note_tags(tu, cxx::mangle::Entity::Class(class), key..entry.pos);
            }
            Entity::Type(ty)
        }
        EntryKind::Alias => {
            let site = site::of_entry(tu, home, entry)?;
            types::alias(tu, Env::at(home), site)?
        }
        // The toolkit restates the library's templates as some older version had them.
        EntryKind::Function if restates_template(tu, home, entry) => return Ok(None),
        EntryKind::Function | EntryKind::Variable | EntryKind::Field => return declarator(tu, home, entry).map(Some),
        EntryKind::AnonymousMember => return class::fields::anonymous_member(tu, home, entry),
        EntryKind::NamespaceAlias | EntryKind::Using | EntryKind::UsingType => {
            return match site::of_entry(tu, home, entry)?.declaration.kind {
                ast::DeclarationKind::NamespaceAlias(_, path) => {
                    Ok(Some(Entity::Namespace(super::namespace::named(tu, home, path)?)))
                }
                ast::DeclarationKind::Using(names) => {
                    used(tu, Env::at(home), &names[entry.ordinal as usize], entry.name)
                }
                _ => fatal!(tu, entry.pos, "expected a using-declaration"),
            };
        }
        _ => return Ok(None),
    };
    Ok(Some(entity))
}

/// The outline cannot always tell a function from a variable: only the declarator's type can.
fn declarator<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry) -> Sem<Entity<'a>> {
    if entry.is_template {
        let callable = function::declare_template(tu, home, entry)?;
        return Ok(function::entity(tu, callable));
    }
    let site = site::of_entry(tu, home, entry)?;
    if site.declarator().is_some_and(|(_, declarator)| !declarator.bindings.is_empty()) {
        return crate::stmt::bindings::in_namespace(tu, site, entry.name);
    }
    if site.function().is_some() || types::names_function_type(tu, site)? {
        let callable = function::declare(tu, home, entry, site)?;
        return Ok(function::entity(tu, callable));
    }
    match tu.scopes[home].kind {
        ScopeKind::Class(class) if !site.specifiers().contains(ast::Specifiers::STATIC) => {
            Ok(Entity::Field(class::fields::declare(tu, class, entry, site)?))
        }
        _ => Ok(Entity::Variable(variable::declare(tu, home, entry, site)?)),
    }
}

/// What a using-declarator brings in under `name`.
pub(crate) fn used<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    using: &ast::UsingDeclarator<'a>,
    name: Name,
) -> Sem<Option<Entity<'a>>> {
    let (mut found, pos) = (None, using.path.last.pos);
    pack::for_each(tu, env, using.expansion, pos, |tu, env, _| {
        let context = super::qualifier(tu, env, using.path, None)?;
        let entity = match context {
            Some(Context::Type(ty)) if let Some(class) = tu.class_of(ty) => {
                match super::member::find(tu, class, name, pos, Want::Any)? {
                    Some(member) => member.entity,
                    None => return super::undeclared(tu, context, name, pos),
                }
            }
            _ => super::require_segment(tu, env, context, &using.path.last, Want::Any)?,
        };
        super::accumulate(tu, &mut found, Some(entity), name, pos)
    })?;
    Ok(found)
}

/// An enumerator that a `using enum` before `pos` brings in.
pub(super) fn used_enumerator<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    items: &[ItemId],
    name: Name,
    pos: Pos,
) -> Sem<Option<Entity<'a>>> {
    for &item in items {
        let item = &site::items(tu, home)[item];
        if item.span.end <= pos
            && let ast::DeclarationKind::UsingEnum(path) =
                parsing::declaration(tu, home, item.span.start, parse::Context::Namespace)?.kind
        {
            let ty = super::type_named(tu, Env::at(home), path, Want::Type)?;
            if let Some(found) = tu.enum_of(ty).and_then(|id| enumeration::enumerator(tu, id, name)) {
                return Ok(Some(found));
            }
        }
    }
    Ok(None)
}

//! Lookup in namespaces, through inline namespaces and using-directives [namespace.qual].

use super::{Want, accumulate, home};
use crate::prelude::*;
use crate::site;
use syntax::outline;

pub(crate) fn outline<'a>(tu: &Tu<'a>, namespace: NamespaceId) -> &'a outline::Namespace {
    &tu.outline.namespaces[outline::NamespaceId::new(namespace.index())]
}

fn from_outline(namespace: outline::NamespaceId) -> NamespaceId {
    NamespaceId::new(namespace.index())
}

/// `namespace`, and those in whose inline set it is.
pub(crate) fn inline_ancestors(tu: &Tu, namespace: NamespaceId) -> impl Iterator<Item = NamespaceId> {
    let outer = |&inner: &NamespaceId| tu.namespaces[inner].parent.filter(|_| tu.namespaces[inner].is_inline);
    std::iter::successors(Some(namespace), outer).collect::<SmallVec<[_; 4]>>().into_iter()
}

/// How far a use at `pos` sees into namespaces. Before C++20, Microsoft's compilers read the body of a function in a template
/// only at the end of the file, unless its value or its type may be needed before. Libraries do not count on that.
pub(crate) fn horizon(tu: &Tu, scope: ScopeId, pos: Pos) -> Pos {
    if !tu.target.host.delays_templates || !tu.scopes[scope].in_template || pos >= tu.tokens.end || tu.is_system(pos) {
        return pos;
    }
    let as_function = |parent| if let Parent::Function(function) = parent { Some(function) } else { None };
    let Some(id) = tu.ancestors(tu.scopes[scope].owner).filter_map(as_function).last() else { return pos };
    let is_instance = |parent| matches!(parent, Parent::Class(class) if tu.classes[class].instance.is_some());
    let is_deduced = |site: &Site| {
        site.specs().is_some_and(|specs| matches!(specs.ty, ast::TypeSpec::Auto { .. }))
            && site.function().is_some_and(|function| function.trailing_return.is_none())
    };
    let (function, needed_early) =
        (&tu.functions[id], FunctionFlags::CONSTEXPR | FunctionFlags::CONSTEVAL | FunctionFlags::LAMBDA);
    let is_delayed = (function.instance.is_some() || tu.ancestors(function.parent).any(is_instance))
        && !function.flags.intersects(needed_early)
        && !tu.function_info[id].sites.iter().any(is_deduced);
    if is_delayed { tu.tokens.end } else { pos }
}

/// What the namespace and its inline set declare before `pos`.
pub(crate) fn own<'a>(
    tu: &mut Tu<'a>,
    namespace: NamespaceId,
    name: Name,
    pos: Pos,
    want: Want,
) -> Sem<Option<Entity<'a>>> {
    let skimmed = outline(tu, namespace);
    let (scope, entries) = (ScopeId::of_namespace(namespace), skimmed.names.get(name));
    let mut found = None;
    if !entries.is_empty() {
        found = home::find(tu, scope, entries, pos, pos, want)?.map(|member| member.entity);
    }
    if found.is_none()
        && let Some(&child) = skimmed.children.get(&name)
        && want != Want::Type
        && tu.outline.namespaces[child].head.start < pos
    {
        found = Some(Entity::Namespace(from_outline(child)));
    } else if found.is_none() && !skimmed.using_enums.is_empty() && want == Want::Any {
        found = home::used_enumerator(tu, scope, &skimmed.using_enums, name, pos)?;
    }
    for &child in &skimmed.inline_children {
        let inner = own(tu, from_outline(child), name, pos, want)?;
        accumulate(tu, &mut found, inner, name, pos.min(tu.tokens.end))?;
    }
    Ok(found)
}

pub(crate) fn qualified<'a>(
    tu: &mut Tu<'a>,
    namespace: NamespaceId,
    name: Name,
    pos: Pos,
    want: Want,
) -> Sem<Option<Entity<'a>>> {
    let mut found = None;
    let mut queue: SmallVec<[NamespaceId; 8]> = smallvec::smallvec![namespace];
    let mut next = 0;
    while let Some(&current) = queue.get(next) {
        next += 1;
        match own(tu, current, name, pos, want)? {
            None => nominees(tu, current, pos, &mut queue)?,
            declared => accumulate(tu, &mut found, declared, name, pos.min(tu.tokens.end))?,
        }
    }
    Ok(found)
}

pub(crate) fn add_directive(tu: &mut Tu, scope: ScopeId, pos: Pos, nominee: NamespaceId) {
    tu.names.directives.entry(scope).or_default().push((pos, nominee));
}

pub(crate) fn named<'a>(tu: &mut Tu<'a>, scope: ScopeId, path: &ast::Path<'a>) -> Sem<NamespaceId> {
    // Compilers know `std` before any header declares it.
    if path.identifier() == Some(sym::STD) && !outline(tu, NamespaceId::GLOBAL).children.contains_key(&sym::STD) {
        return Ok(tu.enclosing_namespace(tu.scopes[scope].owner));
    }
    match super::require(tu, Env::at(scope), path, Want::Namespace)? {
        Entity::Namespace(namespace) => Ok(namespace),
        _ => fail!(tu, path.last.pos, "{} is not a namespace", super::key(&path.last)),
    }
}

/// Adds the namespaces that directives in `namespace`'s inline set nominate before `pos`.
fn nominees(tu: &mut Tu, namespace: NamespaceId, pos: Pos, into: &mut SmallVec<[NamespaceId; 8]>) -> Sem<()> {
    let (skimmed, scope) = (outline(tu, namespace), ScopeId::of_namespace(namespace));
    let mut add = |nominee| {
        if !into.contains(&nominee) {
            into.push(nominee);
        }
    };
    skimmed.children.get(&sym::EMPTY).into_iter().for_each(|&unnamed| add(from_outline(unnamed)));
    // Each directive sees only those before it, so they are resolved in order.
    for (index, &item) in skimmed.using_directives.iter().enumerate() {
        let item = &tu.outline.items[item];
        if item.span.end > pos {
            break;
        }
        if tu.names.directives.get(&scope).is_none_or(|known| known.len() <= index) {
            let nominee = match site::parse_item(tu, scope, item)?.kind {
                ast::DeclarationKind::UsingNamespace(path) => named(tu, scope, path)?,
                _ => namespace,
            };
            add_directive(tu, scope, item.span.end, nominee);
        }
        add(tu.names.directives[&scope][index].1);
    }
    skimmed.inline_children.iter().try_for_each(|&child| nominees(tu, from_outline(child), pos, into))
}

/// The namespaces that the scopes passed so far nominate. Each is searched with the first namespace that encloses it.
#[derive(Default)]
pub(super) struct Nominated {
    all: SmallVec<[NamespaceId; 8]>,
    followed: usize,
    searched: SmallVec<[NamespaceId; 8]>,
}

impl Nominated {
    pub fn add_block(&mut self, tu: &Tu, block: ScopeId, pos: Pos) {
        let directives = tu.names.directives.get(&block).into_iter().flatten();
        self.all.extend(directives.filter(|(declared, _)| *declared <= pos).map(|&(_, nominee)| nominee));
    }

    fn add_namespace(&mut self, tu: &mut Tu, namespace: NamespaceId, pos: Pos) -> Sem<()> {
        nominees(tu, namespace, pos, &mut self.all)?;
        while let Some(&nominee) = self.all.get(self.followed) {
            self.followed += 1;
            nominees(tu, nominee, pos, &mut self.all)?;
        }
        Ok(())
    }
}

pub(super) fn unqualified<'a>(
    tu: &mut Tu<'a>,
    namespace: NamespaceId,
    nominated: &mut Nominated,
    name: Name,
    pos: Pos,
    want: Want,
) -> Sem<Option<Entity<'a>>> {
    let mut found = own(tu, namespace, name, pos, want)?;
    nominated.add_namespace(tu, namespace, pos)?;
    for &nominee in &nominated.all {
        let is_inside = tu.ancestors(Parent::Namespace(nominee)).any(|outer| outer == Parent::Namespace(namespace));
        if is_inside && !nominated.searched.contains(&nominee) {
            nominated.searched.push(nominee);
            let other = own(tu, nominee, name, pos, want)?;
            accumulate(tu, &mut found, other, name, pos)?;
        }
    }
    Ok(found)
}

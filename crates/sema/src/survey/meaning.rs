//! Names that nvcc accepts as they are, and host compilers only with a qualifier.

use crate::class;
use crate::lookup::{self, Want};
use crate::prelude::*;

/// The qualifier for a specialisation of a template that only a using-directive makes visible.
pub fn specialization_qualifier(tu: &mut Tu, entry: &Entry) -> Option<String> {
    let written_in = NamespaceId::new(tu.outline.items[entry.item].namespace.index());
    let found = lookup::unqualified(tu, ScopeId::of_namespace(written_in), entry.name, entry.pos, Want::Any);
    let Ok(Some(Entity::Template(template))) = found else { return None };
    path(tu, tu.templates[template].parent, written_in).filter(|path| !path.is_empty())
}

/// The names that lead from `outer` to `inner`, if that is inside it.
fn path(tu: &Tu, inner: Parent, outer: NamespaceId) -> Option<String> {
    let mut path = String::new();
    for parent in tu.ancestors(inner) {
        match parent {
            Parent::Namespace(id) if id == outer => return Some(path),
            Parent::Namespace(id) if let Some(name) = tu.namespaces[id].name => {
                path = format!("{}::{path}", tu.text(name))
            }
            _ => {}
        }
    }
    None
}

/// What qualifies the name at `pos` as that which it means there, if a later member would change its meaning.
pub(super) fn qualifier(tu: &mut Tu, scope: ScopeId, name: Name, pos: Pos) -> Option<String> {
    if lookup::local(tu, scope, name, pos).is_some() || super::locals::find(tu, scope, name, pos).is_some() {
        return None;
    }
    let mut is_changed = false;
    for kind in tu.enclosing(scope).map(|(_, scope)| scope.kind).collect::<Vec<_>>() {
        match kind {
            ScopeKind::Class(class) => {
                let found = lookup::member::visible(tu, class, name, pos, pos, Want::Any).ok()?;
                if let Some(home) = found.and_then(|member| member.home) {
                    return is_changed.then_some(format!("{}::", tu.text(class::written_name(tu, home)?)));
                }
                is_changed |= class::outline(tu, class).is_some_and(|outline| !outline.names.get(name).is_empty());
            }
            ScopeKind::Namespace(id) if lookup::namespace::qualified(tu, id, name, pos, Want::Any).ok()?.is_some() => {
                let path = path(tu, Parent::Namespace(id), NamespaceId::GLOBAL)?;
                return is_changed.then_some(format!("::{path}"));
            }
            _ => {}
        }
    }
    None
}

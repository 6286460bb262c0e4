//! What the host pass has to know about a variable of a namespace.

use super::pattern;
use crate::prelude::*;
use crate::{attribute, site, template, variable};

fn site_of<'a>(tu: &mut Tu<'a>, entry: &Entry) -> Sem<Site<'a>> {
    let namespace = NamespaceId::new(tu.outline.items[entry.item].namespace.index());
    site::of_entry(tu, ScopeId::of_namespace(namespace), entry)
}

/// The namespace that a variable is a member of, whichever its declaration stands in.
pub fn namespace_of(tu: &mut Tu, entry: &Entry) -> Result<syntax::outline::NamespaceId, base::Diagnostic> {
    let found = site_of(tu, entry).and_then(|site| {
        let Some(name) = site.path(entry.kind) else { return Ok(site.scope) };
        let owner = pattern::qualifier(tu, site.scope, site.declaration, name)?.scope;
        Ok(declaring(tu, owner, entry).unwrap_or(owner))
    });
    let scope = found.map_err(|fail| tu.diagnostic(fail))?;
    Ok(syntax::outline::NamespaceId::new(tu.enclosing_namespace(tu.scopes[scope].owner).index()))
}

/// `scope`, or the inline namespace in it, that has a declaration of the entry's name.
fn declaring(tu: &Tu, scope: ScopeId, entry: &Entry) -> Option<ScopeId> {
    let ScopeKind::Namespace(namespace) = tu.scopes[scope].kind else { return None };
    if site::entries(tu, scope, entry.name).iter().any(|other| other.kind == EntryKind::Variable) {
        return Some(scope);
    }
    let inner = crate::lookup::namespace::outline(tu, namespace).inline_children.iter();
    inner
        .map(|child| ScopeId::of_namespace(NamespaceId::new(child.index())))
        .find_map(|child| declaring(tu, child, entry))
}

/// Whether a variable's type is an instance of a class template that has this attribute.
pub fn has_type_with(tu: &mut Tu, entry: &Entry, name: &str) -> bool {
    let mut template = || {
        let site = site_of(tu, entry).ok()?;
        let (specs, declared) = site.declarator()?;
        let written = variable::written_type(tu, Env::at(site.scope), specs, &declared.declarator).ok()?;
        let instance = tu.classes[tu.class_of(variable::known_type(tu, written)?)?].instance?;
        template::sites(tu, instance.template).ok()
    };
    let sites = template().unwrap_or_default();
    sites.iter().filter_map(|site| site.class_spec()).any(|spec| attribute::find(tu, spec.attributes, name).is_some())
}

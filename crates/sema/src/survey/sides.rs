//! The declarations that have one function's signature, whichever side each is for.

use super::{pattern, walk};
use crate::function::redeclaration;
use crate::prelude::*;
use crate::{class, site, template};
use base::Diagnostic;
use syntax::outline::Item;

#[derive(Clone, Copy)]
pub struct Namesake<'a> {
    pub item: &'a Item,
    pub entry: &'a Entry,
}

/// The other declarations with the signature of `function`, of those that are `wanted`, in the class or the namespace that
/// it is a member of. Those of an explicit specialisation are its template's.
pub fn twins<'a>(
    tu: &mut Tu<'a>,
    item: &Item,
    function: &Entry,
    wanted: &dyn Fn(Namesake) -> bool,
) -> Result<Vec<Namesake<'a>>, Diagnostic> {
    let found = walk::item_at(tu, item.span.start).and_then(|(home, _)| twins_in(tu, home, item, function, wanted));
    found.map_err(|fail| tu.diagnostic(fail))
}

/// For a member function. Only its declaration in its class says so.
pub(super) fn is_static(tu: &mut Tu, home: ScopeId, item: &Item, function: &Entry) -> bool {
    let is_static = |other: Namesake| other.item.flags.contains(ItemFlags::STATIC);
    item.flags.contains(ItemFlags::STATIC)
        || (sym::OP_NEW..=sym::OP_DELETE_ARRAY).contains(&function.name)
        || function.qualifier.is_some()
            && twins_in(tu, home, item, function, &is_static).is_ok_and(|twins| !twins.is_empty())
}

fn twins_in<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    item: &Item,
    function: &Entry,
    wanted: &dyn Fn(Namesake) -> bool,
) -> Sem<Vec<Namesake<'a>>> {
    let mut own = Site::new(home, site::parse_item(tu, home, item)?, function.ordinal);
    let mut owner = home;
    if let Some(name) = own.path(function.kind).filter(|name| name.is_qualified()) {
        let qualifier = pattern::qualifier(tu, home, own.declaration, name)?;
        let (outer, inner) = own.declaration.heads.split_at(qualifier.heads.min(own.declaration.heads.len()));
        (owner, own.head) = (qualifier.scope, inner.first());
        own.scope = pattern::head_scopes(tu, owner, outer);
    }
    let is_friend = item.flags.contains(ItemFlags::FRIEND);
    let entries = match tu.scopes[owner].kind {
        ScopeKind::Class(class) if is_friend && owner == home => {
            class::outline(tu, class).map_or(&[][..], |outline| outline.friends.get(function.name))
        }
        _ => site::entries(tu, owner, function.name),
    };
    let items = site::items(tu, owner);
    let namesakes = entries.iter().map(|entry| Namesake { item: &items[entry.item], entry });
    let is_function = |kind| matches!(kind, EntryKind::Function | EntryKind::FunctionSpecialization);
    let mut candidates: Vec<_> =
        namesakes.filter(|&it| it.entry.pos != function.pos && is_function(it.entry.kind) && wanted(it)).collect();
    if candidates.is_empty() {
        return Ok(candidates);
    }
    let specializes = own.head.is_some_and(|head| head.parameters.is_empty());
    let template = if specializes { template_of(tu, owner, function.name, own)? } else { None };
    candidates.retain(|other| {
        let Ok(site) = site::of_entry(tu, owner, other.entry) else { return false };
        match template {
            Some(declared) => declared.contains(&site.declaration.span.start),
            // A signature that cannot be formed is that of host code, and equals none that can.
            None => redeclaration::have_one_signature(tu, site, own).unwrap_or(false),
        }
    });
    Ok(candidates)
}

/// Where the template that `site` specialises is declared.
fn template_of<'a>(tu: &mut Tu<'a>, owner: ScopeId, name: Name, site: Site<'a>) -> Sem<Option<&'a [Pos]>> {
    let function = redeclaration::specialized(tu, tu.scopes[owner].owner, name, site)?;
    let Some(instance) = tu.functions[function].instance else { return Ok(None) };
    template::site(tu, instance.template)?;
    let starts: Vec<_> = tu.template_info[instance.template].sites.iter().map(|it| it.declaration.span.start).collect();
    Ok(Some(tu.list(&starts)))
}

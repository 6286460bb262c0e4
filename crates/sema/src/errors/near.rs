//! The name that an unknown one may be a misspelling of.

use crate::lookup::{self, Context, Want};
use crate::prelude::*;
use crate::problem::ProblemId;
use base::HashMap;

#[derive(Clone, Copy)]
pub(super) struct Unknown {
    env: Env,
    context: Option<Context>,
    name: Name,
}

impl Unknown {
    pub fn unqualified(&self) -> Option<Name> {
        self.context.is_none().then_some(self.name)
    }
}

/// Like [`lookup::undeclared`]. Whatever is near is looked for only if the failure is shown.
pub(crate) fn note_unknown_name<T>(tu: &mut Tu, env: Env, context: Option<Context>, name: Name, pos: Pos) -> Sem<T> {
    lookup::undeclared(tu, context, name, pos).inspect_err(|fail| {
        if !tu.is_system(pos) {
            tu.errors.unknown_names.insert(fail.problem(), Unknown { env, context, name });
        }
    })
}

pub(super) fn suggestion(tu: &mut Tu, problem: ProblemId) -> Option<String> {
    let (unknown, pos) = (*tu.errors.unknown_names.get(&problem)?, tu.problems[problem].pos);
    let qualified = unknown.unqualified().and_then(|name| qualified(tu, name, pos));
    qualified.or_else(|| respelled(tu, unknown, pos).map(|name| tu.text(name).into()))
}

/// The same name in a scoped enumeration or a namespace. The user's own come first, and then the least nested.
fn qualified(tu: &Tu, name: Name, pos: Pos) -> Option<String> {
    let has_it = |&(id, _): &(cxx::EnumId, &cxx::Enum)| tu.enum_info[id].enumerators.contains(&name);
    if let Some((_, scoped)) = tu.enums.iter().filter(|(_, it)| it.is_scoped && it.pos < pos).find(has_it) {
        return Some(format!("{}::{}", tu.show_type(scoped.ty), tu.text(name)));
    }
    let homes = tu.outline.namespaces.iter().filter_map(|(id, namespace)| {
        let entry = namespace.names.get(name).iter().find(|entry| entry.pos < pos && entry.kind.binds_name())?;
        let path = tu.show_parent(Parent::Namespace(NamespaceId::new(id.index())));
        let is_public = namespace.parent.is_some() && !path.contains("__");
        is_public.then(|| (tu.is_system(entry.pos), path.len(), path))
    });
    homes.min().map(|(.., path)| format!("{path}::{}", tu.text(name)))
}

/// Of the words before the name, the closest in spelling, and then the latest, that lookup finds in its place.
fn respelled(tu: &mut Tu, Unknown { env, context, name }: Unknown, pos: Pos) -> Option<Name> {
    let typed = tu.text(name);
    let (lowered, most_edits) = (typed.to_lowercase(), (typed.len() / 3).min(typed.len().saturating_sub(3)));
    let is_word = |&at: &Pos| matches!(tu.token(at).kind, syntax::TokenKind::Identifier | syntax::TokenKind::Keyword);
    let latest: HashMap<Name, Pos> = (0..pos).filter(is_word).map(|at| (tu.token(at).text, at)).collect();
    let distance = |other: &str| match other.to_lowercase() == lowered {
        true => 0,
        false => strsim::osa_distance(typed, other),
    };
    let alike = latest
        .into_iter()
        .filter(|&(other, _)| other != name && tu.text(other).len().abs_diff(typed.len()) <= most_edits);
    let mut near: Vec<_> = alike.map(|(other, at)| (distance(tu.text(other)), pos - at, other)).collect();
    near.retain(|&(edits, ..)| edits <= most_edits);
    near.sort_unstable_by_key(|&(edits, back, _)| (edits, back));
    near.into_iter().map(|(.., other)| other).find(|&other| {
        let found = crate::reach::quietly(tu, |tu| match context {
            Some(context) => lookup::in_context(tu, env, context, other, pos, Want::Any),
            None => lookup::unqualified(tu, env.scope, other, pos, Want::Any),
        });
        matches!(found, Ok(Some(_))) || context.is_none() && sym::is_keyword(other)
    })
}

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

/// Like [`lookup::undeclared`]. Whatever is near is looked for only if the failure is shown.
pub(crate) fn note_unknown_name<T>(tu: &mut Tu, env: Env, context: Option<Context>, name: Name, pos: Pos) -> Sem<T> {
    lookup::undeclared(tu, context, name, pos).inspect_err(|fail| {
        if !tu.is_system(pos) {
            tu.errors.unknown_names.insert(fail.problem(), Unknown { env, context, name });
        }
    })
}

/// Of the words before the name, the closest in spelling, and then the latest, that lookup finds in its place.
pub(super) fn suggestion(tu: &mut Tu, problem: ProblemId) -> Option<Name> {
    let (Unknown { env, context, name }, pos) = (*tu.errors.unknown_names.get(&problem)?, tu.problems[problem].pos);
    let typed = tu.text(name);
    let (lowered, most_edits) = (typed.to_lowercase(), typed.len() / 3);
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

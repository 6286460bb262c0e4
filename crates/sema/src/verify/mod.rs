//! Rules that only refuse: nothing in the meaning of a valid program depends on them. They apply to the user's files,
//! whose device code the host compiler does not see, and are no stricter than nvcc.

pub(crate) mod block;
pub(crate) mod class;
pub(crate) mod expr;
pub(crate) mod function;
pub(crate) mod kernel;
pub(crate) mod spaces;
pub(crate) mod variable;

use crate::prelude::*;

/// Whether the rules hold at `pos`. Other people's headers are trusted: they are large, and their mistakes not the user's.
pub(crate) fn applies(tu: &Tu, pos: Pos) -> bool {
    !tu.is_system(pos)
}

/// Applies a rule about a declaration at `pos`. Breaking it is an error even during substitution, and analysis goes on.
pub(crate) fn declaration<'a>(tu: &mut Tu<'a>, pos: Pos, rule: impl FnOnce(&mut Tu<'a>) -> Sem<()>) {
    if applies(tu, pos) {
        let result = rule(tu);
        crate::reach::note_failure(tu, result);
    }
}

/// The first item whose key an earlier one has.
fn repeated<T, K: std::hash::Hash + Eq>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> K) -> Option<T> {
    let mut seen = base::HashSet::default();
    items.into_iter().find(|item| !seen.insert(key(item)))
}

/// An error at the later of two declarations, with a note at the earlier.
fn clash<T>(tu: &mut Tu, name: Name, how: &'static str, places: [Pos; 2]) -> Sem<T> {
    let problem = problem!(tu, places[0].max(places[1]), "{} {}", name, how);
    let earlier = problem!(tu, places[0].min(places[1]), "the earlier declaration is here");
    tu.problems[problem].notes = tu.list(&[earlier]);
    Err(Fail::IllFormed(problem))
}

/// For code that is mostly the host's, which warpcc need not understand.
pub(crate) fn only_sides(tu: &Tu, result: Sem<()>) -> Sem<()> {
    result.or_else(|fail| if tu.kind_of(fail) == base::Kind::WrongSide { Err(fail) } else { Ok(()) })
}

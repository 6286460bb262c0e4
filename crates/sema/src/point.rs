//! Points of instantiation [temp.point]. Analysis on demand finds a definition wherever it is, but a class is
//! incomplete until then, and substitution and overloading can tell.
//!
//! The point of a declaration outside templates is its own place. That of an instantiation is the latest place along
//! the questions that led to it, or the end of the file for what only the walk from the roots asks for.

use crate::prelude::*;

pub(crate) struct State {
    pub current: Pos,
    /// How often a class was incomplete only because of the point.
    refusals: u32,
}

impl Default for State {
    fn default() -> Self {
        State { current: Pos::MAX, refusals: 0 }
    }
}

/// Does `work` at `point`. Laziness can ask earlier than other compilers do, so work that fails for lack of a later
/// definition is done again at the end of the file. Refusing such uses is left to `verify`.
pub(crate) fn at<'a, T>(tu: &mut Tu<'a>, point: Pos, mut work: impl FnMut(&mut Tu<'a>) -> Sem<T>) -> Sem<T> {
    let outer = std::mem::replace(&mut tu.point.current, point);
    let refusals = tu.point.refusals;
    loop {
        let result = work(tu);
        if result.is_ok() || tu.point.refusals == refusals || tu.point.current == Pos::MAX {
            tu.point = State { current: outer, refusals };
            return result;
        }
        tu.point.current = Pos::MAX;
    }
}

/// Does the work on a declaration that stands at `pos` in `scope`.
pub(crate) fn of_declaration<'a, T>(
    tu: &mut Tu<'a>,
    scope: ScopeId,
    pos: Pos,
    mut work: impl FnMut(&mut Tu<'a>) -> Sem<T>,
) -> Sem<T> {
    let is_local = || tu.ancestors(tu.scopes[scope].owner).any(|outer| matches!(outer, Parent::Function(_)));
    if tu.scopes[scope].in_template || is_local() { work(tu) } else { at(tu, pos, work) }
}

/// For a class that has a definition, and a use at `pos`.
#[inline]
pub(crate) fn require_defined(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    let point = tu.point.current.max(pos);
    if tu.classes[class].pos <= point { Ok(()) } else { require_in_same_item(tu, class, point, pos) }
}

/// Inside a class, what it defines later may be complete already.
#[cold]
fn require_in_same_item(tu: &mut Tu, class: ClassId, point: Pos, pos: Pos) -> Sem<()> {
    let items = &tu.outline.items;
    if items.at(tu.classes[class].pos).is_none_or(|item| items[item].span.start <= point) {
        return Ok(());
    }
    tu.point.refusals += 1;
    let problem = problem!(tu, pos, "the type {} is incomplete", class);
    Err(tu.premature(problem))
}

//! Going on after a mistake in one of the user's device functions. The body fails all the same, with all its mistakes.

use super::parts::Search;
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::template::dependence;
use crate::types::placeholder;
use base::{HashSet, Kind};

#[derive(Default)]
pub(crate) struct Mistakes {
    pub failures: Vec<Fail>,
    /// The names that a mistake has left without their meaning. Whatever fails beside one may only follow from that.
    spoilt: HashSet<Name>,
}

/// After so many in one function, more are unlikely to help.
const MOST: usize = 20;

/// The body of any other function is analysed only in passing, and its failure may be no error.
fn goes_on(tu: &Tu, env: Env, fail: Fail, pos: Pos) -> bool {
    let is_for_device = |parent| match parent {
        Parent::Function(id) => tu.functions[id].flags.intersects(FunctionFlags::DEVICE | FunctionFlags::GLOBAL),
        _ => false,
    };
    matches!(tu.kind_of(fail), Kind::IllFormed | Kind::FailedAssertion | Kind::WrongSide)
        && !tu.problems[fail.problem()].is_premature
        && !tu.is_system(pos)
        && !crate::point::eager::reads_on(tu, env)
        && tu.ancestors(tu.owner(env)).any(is_for_device)
}

/// `None` if the statement or the condition in `span` has failed, and analysis goes on without it. `parts` gives the
/// expressions that it holds.
pub(crate) fn from<'a, T>(
    tu: &mut Tu<'a>,
    env: Env,
    span: ast::Span,
    result: Sem<T>,
    parts: impl FnOnce() -> Vec<&'a ast::Expr<'a>>,
) -> Sem<Option<T>> {
    let fail = match result {
        Ok(value) => return Ok(Some(value)),
        Err(fail) => fail,
    };
    // What a using-directive would have made visible is unknown.
    let is_directive = tu.token(span.start).text == sym::USING && tu.token(span.start + 1).text == sym::NAMESPACE;
    if is_directive || !goes_on(tu, env, fail, span.start) || crate::stmt::mistakes(tu, env).failures.len() >= MOST {
        return Err(fail);
    }
    note(tu, env, span, fail, &parts());
    Ok(None)
}

#[cold]
fn note<'a>(tu: &mut Tu<'a>, env: Env, span: ast::Span, first: Fail, parts: &[&'a ast::Expr<'a>]) {
    let names: Vec<(Name, Pos)> = span.range().filter_map(|pos| Some((dependence::free_name(tu, pos)?, pos))).collect();
    let Mistakes { mut failures, mut spoilt } = std::mem::take(crate::stmt::mistakes(tu, env));
    if !names.iter().any(|(name, _)| spoilt.contains(name)) {
        failures.push(first);
    }
    let lost: Vec<_> = names.into_iter().filter(|&(name, _)| is_spoilt(tu, env, name, span)).collect();
    // Outside the expressions, a name is being declared, or is a type's.
    let is_in_part = |pos: Pos| parts.iter().any(|part| part.span.contains(pos));
    spoilt.extend(lost.iter().filter(|&&(_, pos)| !is_in_part(pos)).map(|&(name, _)| name));
    let mut search = Search { tu, env, spoilt: &spoilt, unknown: HashSet::default(), failures: Vec::new() };
    parts.iter().for_each(|part| _ = search.expression(part));
    for fail in search.failures {
        let root = |fail: Fail| tu.steps(fail.problem()).last().map(|root| tu.problems[root].pos);
        if failures.len() < MOST && !failures.iter().any(|&known| root(known) == root(fail)) {
            failures.push(fail);
        }
    }
    spoilt.extend(lost.into_iter().map(|(name, _)| name));
    *crate::stmt::mistakes(tu, env) = Mistakes { failures, spoilt };
}

/// For the names in a declaration that a mistake has kept from being analysed.
pub(crate) fn spoil(tu: &mut Tu, env: Env, declaration: ast::Span) {
    let names: Vec<Name> = declaration.range().filter_map(|pos| dependence::free_name(tu, pos)).collect();
    crate::stmt::mistakes(tu, env).spoilt.extend(names);
}

fn is_spoilt(tu: &mut Tu, env: Env, name: Name, span: ast::Span) -> bool {
    let declared = crate::reach::quietly(tu, |tu| lookup::unqualified(tu, env.scope, name, span.end, Want::Any));
    match declared {
        Ok(Some(Entity::Variable(id))) if (span.start..span.end).contains(&tu.variables[id].pos) => {
            let ty = tu.variables[id].ty;
            let is_usable = !placeholder::is_in(tu, ty)
                && matches!(crate::types::require_complete(tu, tu.non_reference(ty), span.end), Ok(()));
            if !is_usable {
                lookup::forget(tu, env.scope, name);
            }
            // A constant has lost its value.
            !is_usable
                || tu.innermost_element(ty).is_const()
                || tu.variables[id].flags.contains(cxx::VariableFlags::CONSTEXPR)
        }
        Ok(Some(Entity::Type(ty))) => {
            tu.class_of(ty).is_some_and(|class| (span.start..span.end).contains(&tu.classes[class].pos))
        }
        found => !matches!(found, Ok(Some(_))),
    }
}

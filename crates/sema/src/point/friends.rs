//! Functions that a class template defines as friends [temp.inject]. Such a function has a body only once some instance
//! of the class has been instantiated, and substitution can tell, which is how compile-time counters work.

use super::order;
use crate::prelude::*;
use crate::reach;
use base::HashSet;

#[derive(Default)]
pub(super) struct State {
    /// The names of the friends that the user's classes define.
    defined: Option<HashSet<Name>>,
    /// A use that found such a function without its body.
    observed: Option<(FunctionId, Pos)>,
}

fn defined_names(tu: &Tu) -> HashSet<Name> {
    let mut names = HashSet::default();
    for (_, item) in tu.outline.items.iter().filter(|(_, item)| item.body.is_none() && !tu.is_system(item.head)) {
        for friend in item.span.range().filter(|&pos| tu.token(pos).text == sym::FRIEND) {
            let is_end = |&pos: &Pos| matches!(tu.token(pos).text, sym::L_BRACE | sym::SEMI);
            let next = |&pos: &Pos| match tu.token(pos).text {
                sym::L_PAREN => Some(tu.tokens.partners[pos as usize].max(pos + 1)),
                _ => Some(pos + 1),
            };
            let tokens = || std::iter::successors(Some(friend), next).take_while(|&pos| pos < item.span.end);
            let Some(end) = tokens().find(is_end).filter(|&end| tu.token(end).text == sym::L_BRACE) else { continue };
            names.extend(tokens().take_while(|&pos| pos < end).filter_map(|pos| match tu.token(pos).text {
                sym::OPERATOR => {
                    syntax::outline::operator_name(tu.tokens, &tu.session.names, pos).map(|(name, _)| name)
                }
                name => (tu.token(pos + 1).text == sym::L_PAREN).then_some(name),
            }));
        }
    }
    names
}

/// For a function that has no body so far: whether a class that is not instantiated yet may give it one.
pub(crate) fn may_be_defined_yet(tu: &mut Tu, function: FunctionId) -> bool {
    let cxx::Function { name, parent, pos, .. } = tu.functions[function];
    if !matches!(parent, Parent::Namespace(_)) || tu.is_system(pos) {
        return false;
    }
    if tu.point.friends.defined.is_none() {
        tu.point.friends.defined = Some(defined_names(tu));
    }
    let is_friend = tu.point.friends.defined.as_ref().is_some_and(|names| names.contains(&name));
    if is_friend {
        order::require_order(tu, pos);
    }
    is_friend
}

/// Whether the body that a use at `pos` needs for a type or a constant is there at this point.
pub(crate) fn is_defined(tu: &mut Tu, function: FunctionId, pos: Pos) -> Sem<bool> {
    if !tu.point.is_tentative {
        return Ok(tu.functions[function].body.is_some());
    }
    if tu.functions[function].body.is_none() {
        if may_be_defined_yet(tu, function) {
            tu.note_premature();
            tu.point.friends.observed = Some((function, pos));
            if !order::is_in_order(tu) {
                return unsupported!(
                    tu,
                    pos,
                    "a test of whether the friend {} is defined yet is not supported in the body of a template",
                    function
                );
            }
        }
        return Ok(false);
    }
    let [first, .., last] = tu.function_info[function].sites[..] else { return Ok(true) };
    let defined = if last.body().is_some() { last } else { first };
    if defined.specifiers().contains(ast::Specifiers::FRIEND) && tu.scopes[defined.scope].in_template {
        order::require_order(tu, tu.functions[function].pos);
    }
    Ok(super::sees_definition(tu, pos, super::subject_of(tu, function), defined.declaration.span.start))
}

/// A count is right only if every declaration that may add to it has been analysed.
pub(super) fn require_all_counted(tu: &mut Tu, failures: &[Fail]) {
    if let (Some((function, pos)), Some(&cause)) = (tu.point.friends.observed, failures.first()) {
        let context = problem!(tu, pos, "whether the friend {} is defined here depends on that code", function);
        let fail = tu.with_context(cause, context);
        reach::note_failure(tu, Err(fail));
    }
}

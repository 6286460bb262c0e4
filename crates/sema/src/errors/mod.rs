//! From failures to the errors that the user reads. None of this runs in a build that succeeds.

mod near;
pub(crate) mod parts;
pub(crate) mod recovery;

pub(crate) use near::note_unknown_name;

use crate::prelude::*;
use crate::problem::ProblemId;
use base::{Diagnostic, HashMap};

#[derive(Default)]
pub(crate) struct State<'a> {
    /// The independent failures that were found after a problem, in the same function.
    further: HashMap<ProblemId, Vec<Fail>>,
    unknown_names: HashMap<ProblemId, near::Unknown>,
    /// What could be analysed of the bodies that have mistakes.
    pub remains: HashMap<FunctionId, &'a [Stmt<'a>]>,
    /// The kernel or the other root whose compilation has failed so.
    pub roots: HashMap<ProblemId, FunctionId>,
}

/// The first failure, which takes the others with it.
pub(crate) fn together(tu: &mut Tu, failures: &[Fail]) -> Sem<()> {
    let Some((&first, others)) = failures.split_first() else { return Ok(()) };
    if !others.is_empty() {
        tu.errors.further.entry(first.problem()).or_default().extend(others);
    }
    Err(first)
}

/// Makes the expression the range of a failure in it, unless a smaller one is.
#[cold]
pub(crate) fn underline(tu: &mut Tu, fail: Fail, span: ast::Span) {
    let problem = &mut tu.problems[fail.problem()];
    if problem.span.is_none() && (span.start..span.end).contains(&problem.pos) {
        problem.span = Some(span);
    }
}

/// Each error once, in the order of the source.
pub(crate) fn describe(tu: &mut Tu, failures: &[Fail]) -> Vec<Diagnostic> {
    crate::template::hide_default_arguments(tu);
    let mut errors: Vec<(Pos, Diagnostic)> = Vec::new();
    let mut pending: Vec<Fail> = failures.iter().rev().copied().collect();
    while let Some(fail) = pending.pop() {
        let steps: Vec<ProblemId> = tu.steps(fail.problem()).collect();
        for step in &steps {
            pending.extend(tu.errors.further.remove(step).into_iter().flatten().rev());
        }
        let mut error = tu.diagnostic(fail);
        error.kernel = tu.errors.roots.get(&fail.problem()).and_then(|&root| tu.functions[root].symbol);
        if let Some(name) = steps.last().and_then(|&root| near::suggestion(tu, root)) {
            error.message += &format!("; did you mean '{name}'?");
        }
        if !errors.iter().any(|(_, known)| (known.loc, &known.message) == (error.loc, &error.message)) {
            let mut places = steps.iter().rev().map(|&step| tu.problems[step].pos);
            errors.push((places.find(|&pos| !tu.is_system(pos)).unwrap_or(Pos::MAX), error));
        }
    }
    errors.sort_by_key(|&(pos, _)| pos);
    errors.into_iter().map(|(_, error)| error).collect()
}

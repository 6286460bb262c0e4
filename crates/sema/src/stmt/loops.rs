//! `while`, `do` and `for` [stmt.iter], and the pragmas that ask to unroll them.

use super::flow;
use crate::prelude::*;
use crate::{expr, parsing};
use cxx::Unroll;

pub(crate) fn loop_body<'a>(tu: &mut Tu<'a>, env: Env, pos: Pos) -> Sem<&'a Stmt<'a>> {
    flow(tu, env).loops += 1;
    let body = super::substatement(tu, env, pos);
    flow(tu, env).loops -= 1;
    body
}

pub(super) fn check<'a>(tu: &mut Tu<'a>, env: Env, statement: &'a ast::Stmt<'a>) -> Sem<StmtKind<'a>> {
    let (condition, step, body, body_first) = match statement.kind {
        ast::StmtKind::While { condition, body } => (Some(condition), None, body, false),
        ast::StmtKind::Do { body, condition } => (Some(ast::Condition::Expr(condition)), None, body, true),
        ast::StmtKind::For { condition, step, body, .. } => (condition, step, body, false),
        _ => return fatal!(tu, statement.span.start, "expected a loop"),
    };
    let (unroll, mut declared) = (unroll(tu, env, statement.span.start)?, Vec::new());
    let condition = condition.map(|written| super::condition(tu, env, written, &mut declared)).transpose()?;
    let variable = declared
        .first()
        .and_then(|first| if let StmtKind::Declare(variable) = first.kind { Some(variable) } else { None });
    let check_step = |step: &'a ast::Expr<'a>| {
        let checked = super::discarded(tu, env, step);
        crate::errors::recovery::from(tu, env, step.span, checked, || vec![step])
    };
    let step = step.map(check_step).transpose()?.flatten();
    let body = loop_body(tu, env, body)?;
    Ok(StmtKind::Loop(tu.alloc(cxx::Loop { variable, condition, step, body, body_first, unroll })))
}

/// What the pragmas before the loop at `pos` ask for.
pub(super) fn unroll(tu: &mut Tu, env: Env, pos: Pos) -> Sem<Unroll> {
    let pragmas = &tu.program.tokens.pragmas;
    let first = pragmas.partition_point(|pragma| pragma.before < pos);
    let mut asked = Unroll::Unspecified;
    for words in pragmas[first..].iter().take_while(|pragma| pragma.before == pos).map(|pragma| pragma.words.clone()) {
        let start = words.start + Pos::from(tu.text(tu.token(words.start).text) == "GCC");
        asked = match tu.text(tu.token(start).text) {
            "nounroll" => Unroll::Count(1),
            "unroll" if start + 1 >= words.end => Unroll::Full,
            "unroll" => {
                let count = parsing::expression(tu, env.scope, start + 1)?;
                // nvcc ignores a count that is not a positive constant.
                let count = expr::integer_constant(tu, env, count).probe()?;
                if let Some(count @ ..=0) = count {
                    let problem =
                        problem!(tu, start + 1, "the count {} is not positive, so '#pragma unroll' is ignored", count);
                    tu.warn_as_at(pos, Warning::UnrollCount, problem);
                }
                let count = count.and_then(|count| u32::try_from(count).ok());
                count.filter(|&count| count > 0).map_or(asked, Unroll::Count)
            }
            _ => asked,
        };
    }
    Ok(asked)
}

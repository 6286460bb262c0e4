//! Warnings about the user's device functions, from their typed trees. Nothing here changes what is compiled.
//!
//! A warning that has one of nvcc's numbers is given only where nvcc gives it. A like mistake that nvcc misses has a row
//! of its own in the table, so that it stops no build which nvcc lets pass.

#[macro_use]
mod checker;

mod both_sides;
mod calls;
mod conversions;
mod declarations;
mod discarded;
mod flow;
mod format;
mod host;
mod indentation;
mod operators;
mod precedence;
mod threads;
mod unused;

pub(crate) use both_sides::host_callee;
pub use host::check_host_code;

use crate::prelude::*;
use base::HashMap;
use checker::Checker;

/// What a function's tree does not keep of how it was written.
#[derive(Default)]
struct Record<'a> {
    /// Inner ones first.
    expressions: Vec<Written<'a>>,
    /// The elements of braced lists, and the types that they are converted to.
    braced: base::HashSet<(Pos, Type)>,
    /// The parameters and locals that have no attribute which lets them be unused.
    variables: Vec<Declared>,
}

#[derive(Clone, Copy)]
struct Declared {
    id: VariableId,
    name: Pos,
    specifiers: ast::Span,
    scope: ScopeId,
}

#[derive(Clone, Copy)]
struct Written<'a> {
    syntax: &'a ast::Expr<'a>,
    typed: &'a Expr<'a>,
    is_evaluated: bool,
}

#[derive(Default)]
pub(crate) struct State<'a> {
    records: HashMap<FunctionId, Record<'a>>,
    /// The bodies that are complete and still to be checked, with their opening braces.
    defined: Vec<(FunctionId, Pos)>,
    /// Whether a call of a function always reaches a barrier.
    barriers: HashMap<FunctionId, bool>,
    has_checked_file: bool,
}

fn record<'t, 'a>(tu: &'t mut Tu<'a>, env: Env, pos: Pos) -> Option<&'t mut Record<'a>> {
    let function = tu.current_function(env).filter(|_| !tu.is_system(pos))?;
    Some(tu.warn.records.entry(function).or_default())
}

#[inline]
pub(crate) fn note_expression<'a>(tu: &mut Tu<'a>, env: Env, syntax: &'a ast::Expr<'a>, operand: Operand<'a>) {
    if let Operand::Expr(typed) = operand
        && let Some(record) = record(tu, env, syntax.span.start)
    {
        record.expressions.push(Written { syntax, typed, is_evaluated: !env.unevaluated });
    }
}

/// The list may be for a candidate that is not chosen.
pub(crate) fn note_braced(tu: &mut Tu, env: Env, element: Pos, to: Type) {
    record(tu, env, element).into_iter().for_each(|record| _ = record.braced.insert((element, to.unqualified())));
}

pub(crate) fn note_variable(
    tu: &mut Tu,
    env: Env,
    id: VariableId,
    specs: &ast::DeclSpecs,
    declarator: &ast::Declarator,
) {
    let Some(pos) = declarator.name.map(|name| name.last.pos).filter(|&pos| !tu.is_system(pos)) else { return };
    if !unused::is_excused(tu, specs.attributes.iter().chain(declarator.attributes)) {
        let declared = Declared { id, name: pos, specifiers: specs.span, scope: env.scope };
        record(tu, env, pos).into_iter().for_each(|record| record.variables.push(declared));
    }
}

pub(crate) fn note_body(tu: &mut Tu, function: FunctionId, open: Pos) {
    if !tu.is_system(open) {
        tu.warn.defined.push((function, open));
    }
}

/// Checks the device functions that have been analysed since the last call.
pub(crate) fn check(tu: &mut Tu) {
    for (function, open) in std::mem::take(&mut tu.warn.defined) {
        match tu.functions[function].body.filter(|_| crate::reach::is_device_code(tu, function)) {
            Some(body) => check_body(&mut Checker::new(tu, function, body, open)),
            None => tu.warn.defined.push((function, open)),
        }
    }
    if !std::mem::replace(&mut tu.warn.has_checked_file, true) {
        unused::functions(tu);
    }
}

fn check_body(c: &mut Checker) {
    let usage = flow::check(c);
    unused::variables(c, &usage);
    threads::check(c, &usage);
    declarations::check(c);
    for index in 0..c.record.expressions.len() {
        precedence::check(c, c.record.expressions[index]);
    }
}

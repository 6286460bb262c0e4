//! The mistakes in a statement that has failed. Analysis has stopped at the first, so its expressions are checked again,
//! from the leaves up.

use crate::prelude::*;
use crate::template::dependence;
use crate::{expr, reach};
use ast::ExprKind as Syntax;
use base::{HashSet, Kind};

/// Each part is checked once for each expression around it.
const LONGEST: Pos = 1000;

pub(super) struct Search<'s, 'a> {
    pub tu: &'s mut Tu<'a>,
    pub env: Env,
    /// Whatever fails beside one of these may only follow from an earlier mistake.
    pub spoilt: &'s HashSet<Name>,
    /// The undeclared names that have been found.
    pub unknown: HashSet<Name>,
    pub failures: Vec<Fail>,
}

/// Those that a statement holds directly, unless it has a scope of its own.
pub(crate) fn of_statement<'a>(statement: &ast::Stmt<'a>) -> Vec<&'a ast::Expr<'a>> {
    match statement.kind {
        ast::StmtKind::Expr(value) | ast::StmtKind::Return(Some(value)) => vec![value],
        ast::StmtKind::Declaration(declaration) => of_declaration(declaration),
        _ => Vec::new(),
    }
}

pub(crate) fn of_declaration<'a>(declaration: &ast::Declaration<'a>) -> Vec<&'a ast::Expr<'a>> {
    let ast::DeclarationKind::Simple(_, declarators) = declaration.kind else { return Vec::new() };
    declarators.iter().filter_map(|declared| declared.initializer).flat_map(of_initializer).collect()
}

pub(crate) fn of_initializer<'a>(initializer: ast::Initializer<'a>) -> &'a [ast::Expr<'a>] {
    match initializer {
        ast::Initializer::Equals(value) | ast::Initializer::Braces(value) => std::slice::from_ref(value),
        ast::Initializer::Parens(values) => values,
    }
}

fn operands<'a>(e: &ast::Expr<'a>) -> Vec<&'a ast::Expr<'a>> {
    match e.kind {
        Syntax::Paren(inner)
        | Syntax::Prefix(_, inner)
        | Syntax::Postfix(_, inner)
        | Syntax::Member { object: inner, .. }
        | Syntax::Cast(_, _, inner)
        | Syntax::Designated(_, inner)
        | Syntax::Delete { operand: inner, .. } => vec![inner],
        Syntax::Binary(_, left, right) => vec![left, right],
        Syntax::Conditional { condition, then, otherwise } => {
            [Some(condition), then, Some(otherwise)].into_iter().flatten().collect()
        }
        Syntax::Call(first, rest) | Syntax::Index(first, rest) => std::iter::once(first).chain(rest).collect(),
        Syntax::Braced(elements) => elements.iter().collect(),
        Syntax::Construct(_, initializer) => of_initializer(initializer).iter().collect(),
        _ => Vec::new(),
    }
}

impl<'a> Search<'_, 'a> {
    /// Whether it has a mistake.
    pub fn expression(&mut self, e: &'a ast::Expr<'a>) -> bool {
        if e.span.end - e.span.start > LONGEST || matches!(e.kind, Syntax::Expansion(..)) {
            return false;
        }
        let mut operands = operands(e);
        // A callee's name may be a type's, or be found through the arguments.
        let callee =
            if let Syntax::Call(&ast::Expr { kind: Syntax::Path(path), .. }, _) = e.kind { Some(path) } else { None };
        let callee = callee.map(|path| (path, operands.remove(0)));
        if operands.into_iter().filter(|&operand| self.expression(operand)).count() > 0 {
            if let Some((_, name)) = callee.filter(|(path, _)| self.is_new_name(path)) {
                self.whole(name);
            }
            return true;
        }
        !matches!(e.kind, Syntax::Braced(_) | Syntax::Designated(..)) && self.whole(e)
    }

    fn is_new_name(&self, path: &ast::Path) -> bool {
        let is_new = |name| {
            !self.tu.text(name).starts_with("__builtin")
                && (0..path.last.pos).all(|pos| self.tu.token(pos).text != name)
        };
        path.identifier().is_some_and(is_new)
    }

    fn whole(&mut self, e: &'a ast::Expr<'a>) -> bool {
        let env = self.env;
        let Err(fail) = reach::quietly(self.tu, |tu| expr::check(tu, env, e)) else { return false };
        let is_known = |name: Name| self.spoilt.contains(&name) || self.unknown.contains(&name);
        let follows = e.span.range().filter_map(|pos| dependence::free_name(self.tu, pos)).any(is_known);
        if !follows && self.tu.kind_of(fail) != Kind::Unsupported {
            self.unknown.extend(self.tu.errors.unknown_names.get(&fail.problem()).and_then(|it| it.unqualified()));
            self.failures.push(fail);
        }
        true
    }
}

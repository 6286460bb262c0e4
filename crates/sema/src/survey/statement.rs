//! The statements of a host function.

use super::Place;
use super::locals::{self, Local, Source};
use super::walk::Walk;
use crate::parsing;
use crate::prelude::*;
use crate::template::dependence;
use ast::StmtKind as Syntax;

impl<'a> Walk<'_, 'a> {
    /// Those between the brace at `open` and its partner, in `env` itself.
    pub fn statements(&mut self, env: Env, open: Pos) -> Sem<()> {
        let (mut pos, close) = (open + 1, self.tu.tokens.partners[open as usize]);
        while pos < close && self.wants(ast::Span { start: pos, end: close }) {
            pos = self.statement(env, pos)?;
        }
        Ok(())
    }

    /// Gives the statement's end.
    fn statement(&mut self, env: Env, start: Pos) -> Sem<Pos> {
        let (end, may_declare) = parsing::statement_end(self.tu, env.scope, start)?;
        let span = ast::Span { start, end };
        let is_wanted = self.wants(span);
        if !is_wanted && !may_declare {
            return Ok(end);
        }
        match parsing::statement_with_doubt(self.tu, env.scope, start) {
            Ok((statement, doubt)) => {
                doubt.inspect(|&fail| self.may_be_declaration(env, statement, fail));
                self.nested(start, |this| this.parsed(env, statement, Place::Statement))?;
            }
            Err(fail) if is_wanted => return Err(fail),
            Err(fail) => {
                let names = (start..end).filter_map(|pos| dependence::free_name(self.tu, pos)).collect();
                self.unreadable(env, span, names, fail);
            }
        }
        Ok(end)
    }

    /// An expression that starts with a name which could not be looked up may be a declaration.
    fn may_be_declaration(&mut self, env: Env, statement: &ast::Stmt, fail: Fail) {
        if let Syntax::Expr(_) = statement.kind
            && let Some(ast::DeclarationKind::Simple(_, declarators)) =
                parsing::as_declaration(self.tu, env.scope, statement.span.start).map(|it| it.kind)
        {
            let names = declarators.iter().filter_map(|declared| declared.declarator.name?.identifier());
            self.unreadable(env, statement.span, names.collect(), fail);
        }
    }

    /// Makes it an error for a site to use one of these names.
    fn unreadable(&mut self, env: Env, span: ast::Span, names: Vec<Name>, fail: Fail) {
        for name in names {
            // A block cannot declare a name twice.
            if locals::in_scope(self.tu, env.scope, name, span.end).is_none() {
                locals::add(self.tu, Local::new(name, env.scope, span, Source::Unreadable(fail), None));
            }
        }
    }

    fn substatement(&mut self, env: Env, pos: Pos) -> Sem<()> {
        let env = self.block(env, pos);
        self.statement(env, pos).map(drop)
    }

    fn parsed(&mut self, env: Env, statement: &'a ast::Stmt<'a>, place: Place) -> Sem<()> {
        let pos = statement.span.start;
        match statement.kind {
            Syntax::Declaration(declared) => self.local_declaration(env, declared, None, Some(place)),
            Syntax::Labeled(label, next) => {
                if let ast::Label::Case(first, last) = label {
                    [Some(first), last].into_iter().flatten().try_for_each(|value| self.constant(env, value))?;
                }
                next.map_or(Ok(()), |next| self.statement(env, next).map(drop))
            }
            Syntax::Return(Some(value)) if self.returns_declared_type => {
                self.deduce_from(env, value).and_then(|()| self.expression(env, value))
            }
            Syntax::Expr(value) | Syntax::Return(Some(value)) | Syntax::ComputedGoto(value) => {
                self.expression(env, value)
            }
            Syntax::CoReturn(value) => value.map_or(Ok(()), |value| self.expression(env, value)),
            Syntax::Asm(asm) => {
                asm.outputs.iter().chain(asm.inputs).try_for_each(|operand| self.expression(env, operand.value))
            }
            Syntax::Block(open) | Syntax::Try(open) => {
                let block = self.block(env, open);
                self.statements(block, open)?;
                if matches!(statement.kind, Syntax::Try(_)) { self.handlers(env, open) } else { Ok(()) }
            }
            Syntax::IfConsteval { then, otherwise, .. } => {
                [Some(then), otherwise].into_iter().flatten().try_for_each(|branch| self.substatement(env, branch))
            }
            Syntax::If { constexpr, init, condition, then, otherwise } => {
                let env = self.head(env, pos, init, None)?;
                self.in_constant(constexpr, |this| this.condition(env, condition))?;
                [Some(then), otherwise].into_iter().flatten().try_for_each(|branch| self.substatement(env, branch))
            }
            Syntax::Switch { init, condition, body } => {
                self.head(env, pos, init, Some(condition)).and_then(|env| self.substatement(env, body))
            }
            Syntax::While { condition, body } => {
                self.head(env, pos, None, Some(condition)).and_then(|env| self.substatement(env, body))
            }
            Syntax::Do { body, condition } => {
                self.substatement(env, body).and_then(|()| self.expression(env, condition))
            }
            Syntax::For { init, condition, step, body } => {
                let env = self.head(env, pos, init, condition)?;
                step.map_or(Ok(()), |step| self.expression(env, step))?;
                self.substatement(env, body)
            }
            Syntax::RangeFor { init, variable, range, body } => {
                let env = self.head(env, pos, init, None)?;
                self.expression(env, range)?;
                self.local_declaration(env, variable, Some(range), None)?;
                self.substatement(env, body)
            }
            Syntax::Empty
            | Syntax::LocalLabels
            | Syntax::Break
            | Syntax::Continue
            | Syntax::Return(None)
            | Syntax::Goto(_) => Ok(()),
        }
    }

    /// The scope of what a selection or iteration statement declares in its parentheses.
    fn head(
        &mut self,
        env: Env,
        pos: Pos,
        init: Option<&'a ast::Stmt<'a>>,
        condition: Option<ast::Condition<'a>>,
    ) -> Sem<Env> {
        let env = self.block(env, pos);
        init.map_or(Ok(()), |init| self.parsed(env, init, Place::InitStatement))?;
        condition.map_or(Ok(()), |condition| self.condition(env, condition))?;
        Ok(env)
    }

    fn condition(&mut self, env: Env, condition: ast::Condition<'a>) -> Sem<()> {
        match condition {
            ast::Condition::Expr(value) => self.expression(env, value),
            ast::Condition::Declaration(declared) => self.local_declaration(env, declared, None, None),
        }
    }

    /// Those after the block that opens at `tried`.
    pub fn handlers(&mut self, env: Env, tried: Pos) -> Sem<()> {
        let after = |tu: &Tu, open: Pos| tu.tokens.partners[open as usize] + 1;
        let mut start = after(self.tu, tried);
        while self.tu.token(start).text == sym::CATCH {
            let open = after(self.tu, start + 1);
            let end = after(self.tu, open);
            if self.wants(ast::Span { start, end }) {
                let (env, caught) = (self.block(env, start), parsing::parameters(self.tu, env.scope, start + 1)?);
                self.function_parameters(env, caught)?;
                self.statements(env, open)?;
            }
            start = end;
        }
        Ok(())
    }
}

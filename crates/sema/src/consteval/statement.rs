//! Statements.

use super::machine::{Destination, Lifetime, Machine, Run, refuse};
use super::value::Value;
use cxx::*;

pub enum Flow<'a> {
    Next,
    Break,
    Continue,
    Return(Value<'a>),
    /// A switch is still looking for this case, or for its default.
    Seek(Option<u32>),
}

impl<'a> Machine<'_, 'a> {
    pub fn run_block(&mut self, statements: &'a [Stmt<'a>]) -> Run<Flow<'a>> {
        self.block(|machine| machine.run_all(statements, Flow::Next))
    }

    /// The statements of a statement expression.
    pub fn run_to_end(&mut self, statements: &'a [Stmt<'a>]) -> Run<()> {
        match self.run_all(statements, Flow::Next)? {
            Flow::Next => Ok(()),
            _ => refuse("it jumps out of a statement expression"),
        }
    }

    fn run_all(&mut self, statements: &'a [Stmt<'a>], mut flow: Flow<'a>) -> Run<Flow<'a>> {
        for statement in statements {
            flow = match flow {
                Flow::Next => self.run(statement)?,
                Flow::Seek(label) => self.seek(statement, label)?,
                _ => break,
            };
        }
        Ok(flow)
    }

    fn condition(&mut self, condition: &'a Expr<'a>) -> Run<bool> {
        self.full_expression(|machine| machine.truth(condition))
    }

    fn run(&mut self, statement: &'a Stmt<'a>) -> Run<Flow<'a>> {
        self.pos = statement.pos;
        match statement.kind {
            StmtKind::Expr(expr) => self.full_expression(|machine| machine.discard(expr)).map(|()| Flow::Next),
            StmtKind::Declare(id) => self.create_local(id, Lifetime::Block).map(|()| Flow::Next),
            StmtKind::Block(statements) => self.run_block(statements),
            StmtKind::If(condition, then, otherwise) => {
                let taken = if self.condition(condition)? { Some(then) } else { otherwise };
                taken.map_or(Ok(Flow::Next), |taken| self.run_block(std::slice::from_ref(taken)))
            }
            StmtKind::IfConsteval(constant, _) => self.require_constant_context().and_then(|()| self.run(constant)),
            StmtKind::Loop(repeated) => self.run_loop(repeated, Flow::Next),
            StmtKind::Switch { value, cases, body, .. } => {
                let value = self.full_expression(|machine| machine.int(value))?;
                let case = cases.iter().position(|&(first, last)| (first..=last).contains(&value));
                Ok(match self.block(|machine| machine.seek(body, case.map(|index| index as u32)))? {
                    Flow::Break | Flow::Seek(_) => Flow::Next,
                    flow => flow,
                })
            }
            StmtKind::Case(_) | StmtKind::Default | StmtKind::Label(_) => Ok(Flow::Next),
            StmtKind::Break => Ok(Flow::Break),
            StmtKind::Continue => Ok(Flow::Continue),
            StmtKind::Return(None) => Ok(Flow::Return(Value::Indeterminate)),
            StmtKind::Return(Some(value)) => self.full_expression(|machine| machine.result(value)).map(Flow::Return),
            StmtKind::Goto(_) => refuse("it uses goto"),
            StmtKind::Asm(_) => refuse("it uses asm"),
        }
    }

    fn result(&mut self, value: &'a Expr<'a>) -> Run<Value<'a>> {
        match self.frame.result {
            Destination::Value if value.ty.is_void() => self.discard(value).map(|()| Value::Indeterminate),
            Destination::Value => self.value(value),
            Destination::Reference => self.place(value).map(Value::Pointer),
            Destination::Object(place) => self.initialize(place, value).map(|()| Value::Indeterminate),
        }
    }

    /// Skips to a label of the enclosing switch, and runs on from there.
    fn seek(&mut self, statement: &'a Stmt<'a>, label: Option<u32>) -> Run<Flow<'a>> {
        match statement.kind {
            StmtKind::Case(index) if label == Some(index) => Ok(Flow::Next),
            StmtKind::Default if label.is_none() => Ok(Flow::Next),
            StmtKind::Block(statements) => self.block(|machine| machine.run_all(statements, Flow::Seek(label))),
            StmtKind::If(_, then, otherwise) => match (self.seek(then, label)?, otherwise) {
                (Flow::Seek(_), Some(otherwise)) => self.seek(otherwise, label),
                (flow, _) => Ok(flow),
            },
            StmtKind::Loop(repeated) => self.run_loop(repeated, Flow::Seek(label)),
            // A variable whose declaration can be jumped over has no initialisation to do.
            StmtKind::Declare(id) if self.tu.variables[id].storage == Storage::Automatic => {
                self.create_local(id, Lifetime::Block).map(|()| Flow::Seek(label))
            }
            _ => Ok(Flow::Seek(label)),
        }
    }

    fn run_loop(&mut self, repeated: &'a Loop<'a>, mut entry: Flow<'a>) -> Run<Flow<'a>> {
        let mut skips_test = repeated.body_first || matches!(entry, Flow::Seek(_));
        loop {
            self.count_step()?;
            match self.block(|machine| machine.iterate(repeated, skips_test, entry))? {
                Flow::Next => (skips_test, entry) = (false, Flow::Next),
                Flow::Break => return Ok(Flow::Next),
                flow => return Ok(flow),
            }
        }
    }

    fn iterate(&mut self, repeated: &'a Loop<'a>, skips_test: bool, entry: Flow<'a>) -> Run<Flow<'a>> {
        if !skips_test {
            repeated.variable.map_or(Ok(()), |id| self.create_local(id, Lifetime::Block))?;
            if !repeated.condition.map_or(Ok(true), |condition| self.condition(condition))? {
                return Ok(Flow::Break);
            }
        }
        match self.block(|machine| machine.run_all(std::slice::from_ref(repeated.body), entry))? {
            Flow::Next | Flow::Continue => {}
            flow => return Ok(flow),
        }
        repeated.step.map_or(Ok(()), |step| self.full_expression(|machine| machine.discard(step)))?;
        Ok(Flow::Next)
    }
}

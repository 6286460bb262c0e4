//! The walk over a body in the order of execution. It finds what can be reached and which variables have no value yet,
//! and hands each expression to the other checks.

use super::checker::{Checker, complete_object, container, is_pure};
use super::{
    braces, calls, conditions, conversions, copies, declarations, discarded, indentation, marks, memory, operators,
    returns,
};
use crate::prelude::*;
use base::HashMap;
use cxx::{Callee, Rewriter, Storage};
use std::convert::Infallible;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Read,
    /// An assignment whose result is not used.
    Write,
    /// A compound assignment, `++` or `--`, whose result is not used.
    Update,
    /// One whose result is.
    Exchange,
    /// A reference is bound to it, or its address is taken.
    Other,
}

/// What the function does with one of its variables.
#[derive(Clone, Copy, Default)]
pub(super) struct Local {
    pub reads: u32,
    pub writes: u32,
    pub updates: u32,
    pub escapes: bool,
    /// How many frames are around its declaration.
    depth: usize,
}

#[derive(Default)]
pub(super) struct Usage {
    pub locals: HashMap<VariableId, Local>,
    /// The variable that a token declares or names, and what it does with it.
    pub mentions: HashMap<Pos, (VariableId, Use)>,
    pub labels: Vec<(Name, Pos)>,
    pub gotos: Vec<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unset {
    Always,
    /// One arm of the latest `if` has set it.
    Sometimes,
}

/// The variables without a value. `None` where control never comes.
type Path = Option<SmallVec<[(VariableId, Unset); 4]>>;

/// Joining two paths takes the square of this.
const MOST_UNSET: usize = 64;

fn join(first: Path, second: Path, is_of_arms: bool) -> Path {
    let (Some(first), Some(second)) = (&first, &second) else { return first.or(second) };
    let always = |path: &[_], id| path.contains(&(id, Unset::Always));
    let only_second = second.iter().filter(|&&(id, _)| first.iter().all(|&(other, _)| other != id));
    let state = |&(id, _): &(VariableId, Unset)| match always(first, id) && always(second, id) {
        true => Some((id, Unset::Always)),
        false => is_of_arms.then_some((id, Unset::Sometimes)),
    };
    Some(first.iter().chain(only_second).filter_map(state).collect())
}

/// A statement or an operand that may not run, or may run again.
#[derive(Default)]
struct Frame<'a> {
    is_loop: bool,
    /// The loop's body has not run yet.
    is_at_head: bool,
    switch: Option<Switch<'a>>,
    breaks: Path,
    continues: Path,
    /// How many jumps came before it.
    jumps: u32,
}

struct Switch<'a> {
    entry: Path,
    cases: &'a [(i128, i128)],
    has_default: bool,
    /// Its value, if that is constant.
    constant: Option<i128>,
}

struct Flow<'c, 't, 'a> {
    c: &'c mut Checker<'t, 'a>,
    usage: Usage,
    path: Path,
    frames: Vec<Frame<'a>>,
    jumps: u32,
    /// Reads in loops of variables that an earlier round may have set.
    doubtful: Vec<(VariableId, Pos)>,
    /// The operand at hand is one that `&&`, `||` or `?:` may leave out.
    is_optional: bool,
}

pub(super) fn check(c: &mut Checker) -> Usage {
    let (body, path) = (c.body, Some(SmallVec::new()));
    let mut flow = Flow {
        c,
        usage: Usage::default(),
        path,
        frames: Vec::new(),
        jumps: 0,
        doubtful: Vec::new(),
        is_optional: false,
    };
    flow.usage.locals.extend(body.parameters.iter().map(|&id| (id, Local::default())));
    body.initializers.iter().for_each(|initializer| flow.value(initializer.value));
    flow.statements(body.statements);
    if flow.path.is_some() {
        returns::end_is_reached(flow.c);
    }
    flow.usage
}

impl<'a> Flow<'_, '_, 'a> {
    fn statements(&mut self, statements: &'a [Stmt<'a>]) {
        for pair in statements.windows(2) {
            indentation::neighbours(self.c, &pair[0], &pair[1]);
        }
        statements.iter().for_each(|statement| self.visit(statement));
    }

    fn visit(&mut self, s: &'a Stmt<'a>) {
        match s.kind {
            StmtKind::Expr(e) => self.discarded(e),
            StmtKind::Declare(id) => self.declare(id),
            StmtKind::Block(statements) => {
                self.statements(statements);
                let variables = &self.c.tu.variables;
                self.path.iter_mut().for_each(|path| path.retain(|(id, _)| variables[*id].pos < s.pos));
            }
            StmtKind::If(test, then, otherwise) => {
                indentation::arms(self.c, s.pos, then, otherwise);
                conditions::of_statement(self.c, test);
                self.branch(test, &mut |this, is_true| {
                    if is_true { Some(then) } else { otherwise }.into_iter().for_each(|arm| this.visit(arm))
                });
            }
            StmtKind::IfConsteval(in_constants, at_run_time) => {
                let path = self.path.take();
                self.visit(in_constants);
                self.path = path;
                self.visit(at_run_time);
            }
            StmtKind::Loop(repeated) => self.repeat(repeated),
            StmtKind::Switch { value, cases, has_default, body } => self.switch(value, cases, has_default, body),
            StmtKind::Case(index) => self.case(Some(index as usize)),
            StmtKind::Default => self.case(None),
            StmtKind::Label(name) => {
                self.usage.labels.push((name, s.pos));
                self.path = Some(SmallVec::new());
            }
            StmtKind::Goto(name) => {
                self.usage.gotos.push(name);
                self.jump();
            }
            StmtKind::Break | StmtKind::Continue => {
                let (path, is_break) = (self.jump(), matches!(s.kind, StmtKind::Break));
                if let Some(frame) = self.frames.iter_mut().rfind(|it| it.is_loop || is_break && it.switch.is_some()) {
                    let is_of_arms = is_break && frame.switch.as_ref().is_some_and(|switch| switch.has_default);
                    let known = if is_break { &mut frame.breaks } else { &mut frame.continues };
                    *known = join(known.take(), path, is_of_arms);
                }
            }
            StmtKind::Return(value) => {
                if let Some(value) = value {
                    self.value(value);
                    returns::value(self.c, value);
                }
                self.jump();
            }
            StmtKind::Asm(asm) => {
                asm.inputs.iter().for_each(|input| self.value(input.value));
                for output in asm.outputs {
                    if output.constraint.starts_with('+') && matches!(output.value.kind, ExprKind::Variable(_)) {
                        self.forget_doubt(output.value);
                        self.object(output.value, Use::Read);
                    }
                    self.object(output.value, Use::Other);
                }
            }
        }
    }

    fn jump(&mut self) -> Path {
        self.jumps += 1;
        self.path.take()
    }

    /// Whatever follows may run only if the variables that are sometimes set have been.
    fn enter(&mut self, frame: Frame<'a>) {
        self.path.iter_mut().for_each(|path| path.retain(|(_, unset)| *unset == Unset::Always));
        self.frames.push(Frame { jumps: self.jumps, ..frame });
    }

    fn truth(&mut self, test: &'a Expr<'a>) -> Option<bool> {
        if self.path.is_some() { self.c.truth(test) } else { None }
    }

    fn branch(&mut self, test: &'a Expr<'a>, arm: &mut dyn FnMut(&mut Self, bool)) {
        self.value(test);
        let truth = self.truth(test);
        self.enter(Frame::default());
        let entry = self.path.take();
        let [first, second] = [true, false].map(|is_true| {
            self.path = entry.clone().filter(|_| truth != Some(!is_true));
            arm(self, is_true);
            self.path.take()
        });
        self.frames.pop();
        self.path = join(first, second, true);
    }

    fn repeat(&mut self, repeated: &'a cxx::Loop<'a>) {
        let cxx::Loop { variable, condition, step, body, body_first, .. } = *repeated;
        condition.into_iter().for_each(|test| conditions::of_statement(self.c, test));
        let truth = condition.map_or(Some(true), |test| self.truth(test));
        let tested = condition.filter(|test| truth.is_none() && variable.is_none() && is_pure(test));
        let before = tested.and_then(|test| self.changes_of(test));
        self.enter(Frame { is_loop: true, is_at_head: true, ..Frame::default() });
        variable.into_iter().for_each(|id| self.declare(id));
        condition.filter(|_| !body_first).into_iter().for_each(|test| self.value(test));
        self.frames.last_mut().into_iter().for_each(|frame| frame.is_at_head = false);
        let skipping = self.path.clone().filter(|_| !body_first);
        self.path = self.path.take().filter(|_| body_first || truth != Some(false));
        self.visit(body);
        let continues = self.frames.last_mut().and_then(|frame| frame.continues.take());
        self.path = join(self.path.take(), continues, false);
        step.into_iter().for_each(|step| self.discarded(step));
        condition.filter(|_| body_first).into_iter().for_each(|test| self.value(test));
        let frame = self.frames.pop().unwrap_or_default();
        if let Some(test) = tested.filter(|_| self.path.is_some() && frame.jumps == self.jumps)
            && before.is_some()
            && before == self.changes_of(test)
        {
            flag!(self.c, UnchangedLoopCondition, test, "nothing in the loop changes the variables of its condition");
        }
        if frame.jumps == self.jumps {
            step.into_iter().for_each(|step| stepped_twice(self.c, body, step));
        }
        let ended = join(skipping, self.path.take(), false).filter(|_| truth != Some(true));
        self.path = join(ended, frame.breaks, false);
        if !self.frames.iter().any(|frame| frame.is_loop) {
            for (id, pos) in std::mem::take(&mut self.doubtful) {
                if self.usage.locals.get(&id).is_some_and(|local| local.writes == 0 && !local.escapes) {
                    flag!(self.c, SurelyUnset, pos, "{} is used before it has a value", id);
                }
            }
        }
    }

    /// How often the variables of a condition have been assigned, if nothing else can change its value.
    fn changes_of(&self, e: &Expr) -> Option<u32> {
        match e.kind {
            ExprKind::Variable(id) => {
                let cxx::Variable { ty, storage, .. } = self.c.tu.variables[id];
                let is_plain = storage == Storage::Automatic && self.c.tu.is_scalar(ty);
                let local = self.usage.locals.get(&id).filter(|local| is_plain && !local.escapes);
                local.map(|local| local.writes + local.updates).or(self
                    .c
                    .tu
                    .fixed_value(id)
                    .filter(|_| ty.is_const())
                    .map(|_| 0))
            }
            ExprKind::Deref(_) | ExprKind::MemberAccess(..) => None,
            kind => kind.operands().into_iter().map(|operand| self.changes_of(operand)).sum(),
        }
    }

    fn switch(&mut self, value: &'a Expr<'a>, cases: &'a [(i128, i128)], has_default: bool, body: &'a Stmt<'a>) {
        self.value(value);
        let constant = self.c.integer(value);
        if constant.is_none() {
            conditions::of_switch(self.c, value, cases, has_default);
            conditions::of_cases(self.c, value, body);
        }
        self.enter(Frame::default());
        let entry = self.path.take();
        self.frames
            .last_mut()
            .into_iter()
            .for_each(|frame| frame.switch = Some(Switch { entry: entry.clone(), cases, has_default, constant }));
        self.visit(body);
        if !has_default {
            self.case(None);
        }
        self.path = join(self.path.take(), self.frames.pop().and_then(|frame| frame.breaks), has_default);
    }

    fn case(&mut self, index: Option<usize>) {
        let Some(Switch { entry, cases, constant, .. }) = self.frames.iter().rev().find_map(|it| it.switch.as_ref())
        else {
            return;
        };
        let chosen = |value| cases.iter().position(|&(low, high)| (low..=high).contains(&value));
        let entry = entry.clone().filter(|_| constant.is_none_or(|value| chosen(value) == index));
        self.path = join(self.path.take(), entry, false);
    }

    fn declare(&mut self, id: VariableId) {
        let cxx::Variable { storage, ty, pos, initializer, .. } = self.c.tu.variables[id];
        self.usage.locals.insert(id, Local { depth: self.frames.len(), ..Local::default() });
        self.usage.mentions.insert(pos, (id, Use::Write));
        let may_read_itself = storage == Storage::Static && initializer.is_some_and(|value| !leaves_unset(value));
        if (storage == Storage::Automatic || may_read_itself)
            && !self.c.tu.innermost_element(ty).is_volatile()
            && has_data(self.c.tu, ty)
        {
            // A constructor may be given the address of its own object.
            let is_tracked = self.c.tu.is_scalar(ty) || initializer.is_none_or(leaves_unset);
            self.path
                .iter_mut()
                .filter(|path| is_tracked && path.len() < MOST_UNSET)
                .for_each(|path| path.push((id, Unset::Always)));
        }
        if let Some(value) = initializer.filter(|&value| !leaves_unset(value)) {
            self.value(value);
            self.mark_set(id);
        }
        declarations::local(self.c, id);
    }

    fn mark_set(&mut self, id: VariableId) {
        self.path.iter_mut().for_each(|path| path.retain(|(other, _)| *other != id));
    }

    fn discarded(&mut self, e: &'a Expr<'a>) {
        self.discarded_after(e, false);
    }

    /// A comma that analysis has added, as in `tiles[i].static_member`, stands where its second operand does.
    fn before_comma(&mut self, comma: &'a Expr<'a>, [first, second]: [&'a Expr<'a>; 2], follows_effect: bool) {
        if comma.pos == second.pos {
            self.evaluate(first, true);
        } else {
            self.discarded_after(first, follows_effect);
        }
    }

    fn discarded_after(&mut self, e: &'a Expr<'a>, follows_effect: bool) {
        match e.kind {
            ExprKind::Comma(first, second) => {
                self.before_comma(e, [first, second], follows_effect);
                self.discarded_after(second, follows_effect || !is_pure(first));
            }
            _ => {
                discarded::check(self.c, e, follows_effect);
                self.evaluate(e, true);
            }
        }
    }

    fn value(&mut self, e: &'a Expr<'a>) {
        self.evaluate(e, false);
    }

    fn optional(&mut self, e: &'a Expr<'a>) {
        let outer = std::mem::replace(&mut self.is_optional, true);
        self.value(e);
        self.is_optional = outer;
    }

    /// Each kind goes only to the checks that know it.
    fn check(&mut self, e: &'a Expr<'a>) {
        use ExprKind::*;
        let c = &mut *self.c;
        match e.kind {
            Constant(_) | Convert(..) => conversions::check(c, e),
            Aggregate(parts) | Array { elements: parts, .. } => braces::check(c, e, parts),
            Binary(..) | Modify { .. } => operators::check(c, e),
            Assign { .. } => {
                operators::check(c, e);
                copies::check(c, e);
            }
            Load(_) => copies::check(c, e),
            Compare(..) | Unary(..) => {
                operators::check(c, e);
                conditions::check(c, e);
            }
            And(..) | Or(..) | Conditional(..) => conditions::check(c, e),
            PointerOffset { .. } | PointerDifference(..) | AddressOf(_) | Delete(_) => memory::check(c, e, &self.usage),
            Call(_) | Builtin(_) => {
                operators::check(c, e);
                marks::check(c, e);
                calls::check(c, e);
                copies::check(c, e);
            }
            Construct { .. } => {
                marks::check(c, e);
                copies::check(c, e);
            }
            Function(_) | Variable(_) | Field(..) => marks::check(c, e),
            _ => {}
        }
    }

    /// What only some paths have set may be meant as a placeholder here.
    fn forget_doubt(&mut self, object: &Expr) {
        if let ExprKind::Variable(id) = object.kind {
            self.path.iter_mut().for_each(|path| path.retain(|unset| *unset != (id, Unset::Sometimes)));
        }
    }

    fn arguments(&mut self, callee: FunctionId, arguments: &[&'a Expr<'a>]) {
        let (tu, signature) = (&*self.c.tu, self.c.tu.signature_of(callee));
        let does_nothing = tu.functions[callee].body.is_some_and(|body| body.statements.is_empty());
        let may_be_shuffle = tu.is_system(tu.functions[callee].pos);
        for (argument, &ty) in arguments.iter().zip(signature.parameters) {
            match argument.plain().kind {
                // A shuffle passes on the value of one lane, and ignores the others'.
                ExprKind::Load(object) if may_be_shuffle => self.forget_doubt(object),
                ExprKind::Variable(id)
                    if !does_nothing
                        && self.c.tu.referent(ty).is_some_and(|it| it.is_const() && self.c.tu.is_scalar(it)) =>
                {
                    let is_unset = self.path.iter().flatten().any(|&unset| unset == (id, Unset::Always));
                    if is_unset && !self.frames.iter().any(|frame| frame.is_loop) {
                        flag!(self.c, SurelyUnset, *argument, "{} is used before it has a value", id);
                    }
                }
                _ => {}
            }
        }
    }

    fn evaluate(&mut self, e: &'a Expr<'a>, is_discarded: bool) {
        use ExprKind::*;
        if self.path.is_some() || !self.is_optional {
            self.c.is_dead = self.path.is_none();
            self.check(e);
            self.c.is_dead = false;
        }
        match e.kind {
            Variable(id) => self.variable(id, Use::Other, e.pos),
            Load(object) => self.object(object, Use::Read),
            Assign { target, value } => {
                if value.is_glvalue() {
                    self.object(value, Use::Read)
                } else {
                    self.value(value)
                }
                self.object(target, if is_discarded { Use::Write } else { Use::Other });
            }
            Modify { target, value, .. } => {
                self.value(value);
                self.object(target, if is_discarded { Use::Update } else { Use::Exchange });
            }
            And(left, right) | Or(left, right) => self.branch(left, &mut |this, is_true| {
                if is_true == matches!(e.kind, And(..)) {
                    this.optional(right);
                }
            }),
            Conditional(test, then, otherwise) => {
                self.branch(test, &mut |this, is_true| this.optional(if is_true { then } else { otherwise }))
            }
            Comma(first, second) => {
                self.before_comma(e, [first, second], false);
                self.value(second);
            }
            Statements(statements, value) => {
                self.statements(statements);
                value.into_iter().for_each(|value| self.value(value));
            }
            Call(call) => {
                if let Callee::Direct(callee) = call.callee
                    && self.path.as_ref().is_some_and(|unset| !unset.is_empty())
                {
                    self.arguments(callee, call.arguments);
                }
                _ = self.parts_of_expr(e);
                self.called(e, call);
            }
            Throw | HostOnly(_) => self.path = None,
            _ if calls::never_returns(self.c, e) => self.path = None,
            _ => _ = self.parts_of_expr(e),
        }
    }

    fn called(&mut self, e: &'a Expr<'a>, call: &cxx::Call) {
        let Callee::Direct(callee) = call.callee else { return };
        let is_certain = self.path.is_some() && self.frames.is_empty() && self.jumps == 0;
        if Some(callee) == self.c.function && is_certain && !self.c.is_instance {
            flag!(self.c, EndlessRecursion, e, "{} always calls itself", callee);
        }
        if calls::never_returns(self.c, e) {
            self.jump();
        }
    }

    /// A glvalue, which may be a part of a variable.
    fn object(&mut self, e: &'a Expr<'a>, how: Use) {
        if self.path.is_some() && how != Use::Other {
            memory::accessed(self.c, e);
        }
        let ExprKind::Variable(id) = complete_object(self.c.tu, e).kind else { return self.value(e) };
        let mut part = e;
        while let Some(whole) = container(self.c.tu, part) {
            if let ExprKind::Part(_, index)
            | ExprKind::Deref(&Expr { kind: ExprKind::PointerOffset { index, .. }, .. }) = part.kind
            {
                self.value(index);
            }
            if self.path.is_some() {
                marks::check(self.c, part);
            }
            part = whole;
        }
        if self.path.is_some() {
            marks::check(self.c, part);
        }
        let is_own = !self.c.tu.is_reference(self.c.tu.variables[id].ty) && has_data(self.c.tu, e.ty);
        self.variable(id, if is_own { how } else { Use::Other }, part.pos);
    }

    fn variable(&mut self, id: VariableId, how: Use, pos: Pos) {
        let Some(local) = self.usage.locals.get_mut(&id) else { return };
        let before = *local;
        match how {
            Use::Read => local.reads += 1,
            Use::Write => local.writes += 1,
            Use::Update => local.updates += 1,
            Use::Exchange => (local.reads, local.updates) = (local.reads + 1, local.updates + 1),
            Use::Other => local.escapes = true,
        }
        self.usage.mentions.insert(pos, (id, how));
        let unset = self.path.iter().flatten().find(|(other, _)| *other == id).map(|&(_, unset)| unset);
        if let Some(unset) = unset.filter(|_| matches!(how, Use::Read | Use::Update | Use::Exchange)) {
            self.read_unset(id, before, unset, pos);
        }
        self.mark_set(id);
    }

    fn read_unset(&mut self, id: VariableId, before: Local, unset: Unset, pos: Pos) {
        let (c, frames) = (&mut *self.c, self.frames.get(before.depth..).unwrap_or_default());
        let cxx::Variable { name, pos: declared, .. } = c.tu.variables[id];
        let is_named = |at: Pos| Some(c.tu.token(at).text) == name;
        let is_first_mention = is_named(pos) && !(declared + 1..pos).any(is_named) && self.usage.labels.is_empty();
        match (unset, frames.iter().position(|frame| frame.is_loop)) {
            (Unset::Always, None) if is_first_mention && !self.frames.iter().any(|frame| frame.is_loop) => {
                flag!(c, UsedBeforeSet, pos, "{} is used before it has a value", id)
            }
            (Unset::Always, Some(index)) if is_first_mention && frames[index].is_at_head => {
                flag!(c, UsedBeforeSet, pos, "{} is used before it has a value", id)
            }
            (Unset::Always, None) => flag!(c, SurelyUnset, pos, "{} is used before it has a value", id),
            (Unset::Always, Some(index)) if index + 1 == frames.len() && frames[index].jumps == self.jumps => {
                flag!(c, SurelyUnset, pos, "{} is used before it has a value", id)
            }
            (Unset::Always, Some(_)) => self.doubtful.push((id, pos)),
            (Unset::Sometimes, None) => {
                flag!(c, SometimesUnset, pos, "{} has a value here only if an earlier condition went one way", id)
            }
            (Unset::Sometimes, Some(_)) => {}
        }
    }
}

/// It only visits the parts that need no particular order.
impl<'a> Rewriter<'a> for Flow<'_, '_, 'a> {
    type Error = Infallible;

    fn arena(&self) -> &'a bumpalo::Bump {
        self.c.tu.arena
    }

    fn expr(&mut self, e: &'a Expr<'a>) -> Result<&'a Expr<'a>, Infallible> {
        self.value(e);
        Ok(e)
    }

    fn statement(&mut self, s: &'a Stmt<'a>) -> Result<&'a Stmt<'a>, Infallible> {
        self.visit(s);
        Ok(s)
    }

    fn declaration(&mut self, id: VariableId) -> Result<(), Infallible> {
        self.declare(id);
        Ok(())
    }
}

/// `for (…; ++i) { …; ++i; }`
fn stepped_twice<'a>(c: &mut Checker<'_, 'a>, body: &'a Stmt<'a>, step: &'a Expr<'a>) {
    let stepped = |e: &Expr<'a>| match (e.kind, c.syntax(e)?.kind) {
        (
            ExprKind::Modify { op, target: &Expr { kind: ExprKind::Variable(id), .. }, .. },
            ast::ExprKind::Prefix(..) | ast::ExprKind::Postfix(..),
        ) => Some((op, id)),
        _ => None,
    };
    if let StmtKind::Block(&[.., Stmt { kind: StmtKind::Expr(last), .. }]) = body.kind
        && let Some((_, id)) = stepped(last).filter(|&it| stepped(step) == Some(it))
    {
        flag!(c, SteppedTwice, last, "{} is stepped here, and again by the loop", id);
    }
}

fn leaves_unset(initializer: &Expr) -> bool {
    match initializer.kind {
        ExprKind::Array { elements: [], filler: Some(filler) } => leaves_unset(filler),
        kind => matches!(kind, ExprKind::Uninitialized),
    }
}

/// Tags and function objects are copied without ever being set.
fn has_data(tu: &Tu, ty: Type) -> bool {
    match tu.kind(ty) {
        TypeKind::Array(element, length) => length != Some(0) && has_data(tu, element),
        TypeKind::Class(class) => {
            let cxx::Class { bases, fields, .. } = tu.classes[class];
            let bases = bases.iter().map(|base| tu.classes[base.class].ty);
            bases.chain(fields.iter().map(|&field| tu.fields[field].ty)).any(|part| has_data(tu, part))
        }
        kind => !matches!(kind, TypeKind::Nullptr),
    }
}

//! Barriers and warp operations under conditions that differ between the threads of a block.

use super::checker::{Checker, find};
use super::flow::Usage;
use crate::prelude::*;
use base::HashMap;
use cxx::builtins::{Builtin, SpecialVariable, Warp};
use cxx::{BinaryOp, Callee, Rewriter};
use std::convert::Infallible;

const WARP_SIZE: u32 = 32;
/// The toolkit's wrappers. Each takes a mask first, if its name ends with `_sync`.
const WARP_OPERATIONS: [&str; 7] = ["__shfl_", "__ballot_", "__any_", "__all_", "__uni_", "__match_", "__reduce_"];

/// A condition that decides whether a statement runs.
#[derive(Clone, Copy)]
struct Guard<'a> {
    test: &'a Expr<'a>,
    holds: bool,
    is_loop: bool,
    /// It depends on `threadIdx`.
    diverges: bool,
    /// The other threads run this instead.
    other_arm: Option<&'a Stmt<'a>>,
    /// The guarded statement ends with a jump, so the other threads may have a barrier of their own after it.
    jumps: bool,
}

struct Threads<'c, 't, 'a> {
    c: &'c mut Checker<'t, 'a>,
    usage: &'c Usage,
    guards: Vec<Guard<'a>>,
    /// Some threads have returned.
    has_departures: bool,
    has_jumped: bool,
    dependent: HashMap<VariableId, bool>,
    /// The functions whose results are being looked into.
    callers: Vec<FunctionId>,
}

pub(super) fn check(c: &mut Checker, usage: &Usage) {
    let statements = c.body.statements;
    let mut threads = Threads {
        c,
        usage,
        guards: Vec::new(),
        has_departures: false,
        has_jumped: false,
        dependent: HashMap::default(),
        callers: Vec::new(),
    };
    statements.iter().for_each(|statement| _ = threads.statement(statement));
}

fn ends_with_jump(s: &Stmt) -> bool {
    match s.kind {
        StmtKind::Block([.., last]) => ends_with_jump(last),
        kind => matches!(kind, StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_)),
    }
}

impl<'a> Threads<'_, '_, 'a> {
    fn built_in(&self, e: &Expr) -> Option<SpecialVariable> {
        if let ExprKind::Variable(id) = e.kind { self.c.tu.special_variable(id) } else { None }
    }

    /// The initialiser of a local that is at most stepped afterwards, and whether it is.
    fn origin(&self, id: VariableId) -> Option<(&'a Expr<'a>, bool)> {
        let local = self.usage.locals.get(&id)?;
        let cxx::Variable { ty, initializer, .. } = self.c.tu.variables[id];
        let is_known = local.writes == 0 && (!local.escapes || ty.is_const()) && self.c.tu.int_format(ty).is_some();
        Some((initializer.filter(|_| is_known)?, local.updates > 0))
    }

    /// Whether the value is arithmetic on `threadIdx`.
    fn depends_on_thread(&mut self, e: &'a Expr<'a>) -> bool {
        match e.kind {
            ExprKind::Field(object, _) => self.built_in(object) == Some(SpecialVariable::ThreadIdx),
            ExprKind::Variable(id) => {
                if let Some(&known) = self.dependent.get(&id) {
                    return known;
                }
                self.dependent.insert(id, false);
                let depends = self.origin(id).is_some_and(|(value, _)| self.depends_on_thread(value));
                self.dependent.insert(id, depends);
                depends
            }
            // The differences may cancel.
            ExprKind::Binary(BinaryOp::Subtract, left, right) | ExprKind::Compare(_, left, right) => {
                self.depends_on_thread(left) != self.depends_on_thread(right)
            }
            // A block may be only a part of the divisor.
            ExprKind::Binary(BinaryOp::Divide, left, right) => {
                self.c.integer(right).is_some_and(|it| it <= WARP_SIZE.into()) && self.depends_on_thread(left)
            }
            ExprKind::Call(&cxx::Call { callee: Callee::Direct(callee), arguments, .. }) => {
                self.call_depends(callee, arguments)
            }
            ExprKind::Deref(_) | ExprKind::Conditional(..) | ExprKind::Comma(..) => false,
            kind => kind.operands().into_iter().any(|operand| self.depends_on_thread(operand)),
        }
    }

    /// A function that only returns such arithmetic, or one of the toolkit's that makes a number of all of `threadIdx`.
    fn call_depends(&mut self, callee: FunctionId, arguments: &[&'a Expr<'a>]) -> bool {
        let is_index = |e: &Expr| self.built_in(e) == Some(SpecialVariable::ThreadIdx);
        let cxx::Function { body, pos, .. } = self.c.tu.functions[callee];
        match (arguments, body.map(|it| it.statements)) {
            ([], Some(&[Stmt { kind: StmtKind::Return(Some(value)), .. }])) if !self.callers.contains(&callee) => {
                self.callers.push(callee);
                let depends = self.depends_on_thread(value);
                self.callers.pop();
                depends
            }
            ([first, ..], _) if self.c.tu.origin(pos) == base::Origin::Toolkit => match first.plain().kind {
                ExprKind::Construct { arguments: &[source], .. } => find(source, &is_index).is_some(),
                _ => false,
            },
            _ => false,
        }
    }

    /// The value for a thread of the first warp, if the block is a warp wide. `budget` bounds the work.
    fn in_lane(&mut self, e: &'a Expr<'a>, lane: u32, budget: &mut u32) -> Option<Const<'a>> {
        *budget = budget.checked_sub(1)?;
        match e.kind {
            ExprKind::Field(object, field) if self.built_in(object) == Some(SpecialVariable::ThreadIdx) => {
                (self.c.tu.fields[field].index == 0).then_some(Const::Int(lane.into()))
            }
            ExprKind::Variable(_) if self.built_in(e) == Some(SpecialVariable::WarpSize) => {
                Some(Const::Int(WARP_SIZE.into()))
            }
            ExprKind::Variable(id) if let Some((value, false)) = self.origin(id) => self.in_lane(value, lane, budget),
            ExprKind::Load(object) => self.in_lane(object, lane, budget),
            ExprKind::Constant(_) | ExprKind::Variable(_) => self.c.constant(e),
            kind => {
                let values = kind.operands().into_iter().map(|operand| self.in_lane(operand, lane, budget));
                let mut values = values.collect::<Option<SmallVec<[_; 2]>>>()?.into_iter();
                self.c.computed(e, &mut |_, _| values.next())
            }
        }
    }

    fn lanes(&mut self, guard: Guard<'a>) -> Option<u32> {
        const MOST_OPERATIONS: u32 = 64;
        let mut runs =
            |lane| Some((self.in_lane(guard.test, lane, &mut { MOST_OPERATIONS })? != Const::Int(0)) == guard.holds);
        (0..WARP_SIZE).try_fold(0, |lanes, lane| Some(lanes | u32::from(runs(lane)?) << lane))
    }

    fn barrier(&mut self, call: &'a Expr<'a>, callee: FunctionId) {
        let has_divergence = self.has_departures || self.guards.iter().any(|guard| guard.diverges);
        if !has_divergence || !reaches_barrier(self.c.tu, callee) {
            return;
        }
        let tu = &mut *self.c.tu;
        let mut suspects = self.guards.iter().filter(|guard| guard.diverges && !guard.jumps);
        let (warning, why) =
            match suspects.find(|it| it.other_arm.is_none_or(|arm| !has_call(tu, arm, &mut reaches_barrier))) {
                Some(Guard { is_loop: true, .. }) => {
                    (Warning::BarrierInUnevenLoop, "the rounds of its loop depend on threadIdx")
                }
                Some(_) => (Warning::DivergentBarrier, "only those that meet a condition on threadIdx reach it"),
                None if self.has_departures => {
                    (Warning::BarrierAfterReturn, "some have returned by a condition on threadIdx")
                }
                None => return,
            };
        flag!(self.c, (warning), call, "{} waits for all threads of the block, but {}", callee, why);
    }

    fn warp_operation(&mut self, call: &'a Expr<'a>, callee: FunctionId, arguments: &[&'a Expr<'a>]) {
        let Some(named) = self.c.integer(arguments[0]).map(|value| value as u32) else { return };
        let is_default = |it: &Expr| self.c.tu.is_system(it.pos);
        let mask = if is_default(arguments[0]) { call } else { arguments[0] };
        let source = match (self.c.tu.global_name(callee), arguments) {
            (Some("__shfl_sync"), &[_, _, source, width]) if is_default(width) => self.c.integer(source),
            _ => None,
        };
        let (mut running, mut is_exact) = (u32::MAX, !self.has_jumped);
        for guard in self.guards.clone().into_iter().filter(|guard| !guard.is_loop) {
            // The lanes may meet from both arms.
            let is_alone =
                |tu: &mut Tu<'a>| guard.other_arm.is_none_or(|arm| !has_call(tu, arm, &mut is_warp_operation));
            match self.lanes(guard) {
                Some(lanes) if lanes == named || is_alone(self.c.tu) => running &= lanes,
                _ => is_exact = false,
            }
        }
        let is_kernel = self.c.function.is_some_and(|id| self.c.tu.functions[id].flags.contains(FunctionFlags::GLOBAL));
        // A block may have fewer threads than a warp.
        let is_whole_block =
            running == u32::MAX && named.count_ones().is_power_of_two() && named & named.wrapping_add(1) == 0;
        let shown = |tu: &Tu<'a>, lanes: u32| &*tu.arena.alloc_str(&format!("{lanes:#010x}"));
        if named == 0 {
            flag!(self.c, WarpMask, mask, "the mask names no lane, not even the one that runs the operation");
        } else if let Some(lane) =
            source.map(|it| it.rem_euclid(WARP_SIZE.into())).filter(|lane| named >> lane & 1 == 0)
        {
            flag!(self.c, WarpMask, mask, "the mask does not name lane {}, which the shuffle reads from", lane);
        } else if running != 0 && named & !running != 0 {
            flag!(
                self.c,
                WarpMask,
                mask,
                "the mask names lanes that never come here; only {} do",
                shown(self.c.tu, running)
            );
        } else if is_exact && is_kernel && !is_whole_block && running & !named != 0 {
            flag!(
                self.c,
                WarpMask,
                mask,
                "the lanes {} come here too, but the mask does not name them",
                shown(self.c.tu, running & !named)
            );
        }
    }

    fn guarded(
        &mut self,
        s: &'a Stmt<'a>,
        (test, holds): (&'a Expr<'a>, bool),
        is_loop: bool,
        other_arm: Option<&'a Stmt<'a>>,
    ) {
        let diverges = self.depends_on_thread(test);
        self.guards.push(Guard { test, holds, is_loop, diverges, other_arm, jumps: ends_with_jump(s) });
        _ = self.statement(s);
        self.guards.pop();
    }
}

impl<'a> Rewriter<'a> for Threads<'_, '_, 'a> {
    type Error = Infallible;

    fn arena(&self) -> &'a bumpalo::Bump {
        self.c.tu.arena
    }

    fn expr(&mut self, e: &'a Expr<'a>) -> Result<&'a Expr<'a>, Infallible> {
        match e.kind {
            ExprKind::Call(&cxx::Call { callee: Callee::Direct(callee), arguments, .. }) => match arguments.first() {
                Some(_) if is_warp_operation(self.c.tu, callee) => self.warp_operation(e, callee, arguments),
                _ => self.barrier(e, callee),
            },
            ExprKind::Conditional(test, ..) | ExprKind::And(test, _) | ExprKind::Or(test, _) => {
                return self.expr(test).map(|_| e);
            }
            _ => {}
        }
        self.parts_of_expr(e)
    }

    fn statement(&mut self, s: &'a Stmt<'a>) -> Result<&'a Stmt<'a>, Infallible> {
        match s.kind {
            StmtKind::If(test, then, otherwise) => {
                self.expr(test)?;
                let truth = self.c.truth(test);
                for (holds, arm, other_arm) in [(true, Some(then), otherwise), (false, otherwise, Some(then))] {
                    match arm {
                        Some(arm) if truth == Some(holds) => _ = self.statement(arm),
                        Some(arm) if truth.is_none() => self.guarded(arm, (test, holds), false, other_arm),
                        _ => {}
                    }
                }
            }
            StmtKind::Loop(&cxx::Loop { condition: Some(test), body, .. }) => {
                self.guarded(body, (test, true), true, None)
            }
            StmtKind::Switch { .. } => self.has_jumped = true,
            StmtKind::Return(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Goto(_) => {
                self.parts_of_statement(s)?;
                self.has_jumped = true;
                let diverges = self.guards.iter().any(|guard| guard.diverges && !guard.is_loop);
                self.has_departures |= diverges && matches!(s.kind, StmtKind::Return(_));
            }
            _ => return self.parts_of_statement(s),
        }
        Ok(s)
    }

    fn declaration(&mut self, id: VariableId) -> Result<(), Infallible> {
        self.c.tu.variables[id].initializer.map_or(Ok(()), |value| self.expr(value).map(drop))
    }
}

fn is_warp_operation(tu: &mut Tu, function: FunctionId) -> bool {
    let has_mask = |name: &str| name.ends_with("_sync") && WARP_OPERATIONS.iter().any(|it| name.starts_with(it));
    tu.is_system(tu.functions[function].pos)
        && tu.global_name(function).is_some_and(|name| name == "__syncwarp" || has_mask(name))
}

/// Whether each call of the function comes to a barrier.
fn reaches_barrier(tu: &mut Tu, function: FunctionId) -> bool {
    if let Some(&known) = tu.warn.barriers.get(&function) {
        return known;
    }
    tu.warn.barriers.insert(function, false);
    let body = tu.functions[function].run_time_body.or(tu.functions[function].body);
    let is_barrier = matches!(
        tu.implementation(function),
        Some(Builtin::Warp(Warp::BlockBarrier | Warp::ReduceBlock(_) | Warp::NumberedBarrier { has_count: false }))
    );
    let mut search = Search { tu, is_wanted: &mut reaches_barrier, is_certain: true };
    let reaches = is_barrier || body.is_some_and(|body| search.parts_of_body(body).err() == Some(Found::Call));
    tu.warn.barriers.insert(function, reaches);
    reaches
}

fn has_call<'a>(tu: &mut Tu<'a>, s: &'a Stmt<'a>, is_wanted: &mut dyn FnMut(&mut Tu, FunctionId) -> bool) -> bool {
    Search { tu, is_wanted, is_certain: false }.statement(s).is_err()
}

#[derive(PartialEq, Eq)]
enum Found {
    Call,
    /// What follows may not run.
    Jump,
}

/// Looks for a call.
struct Search<'s, 'a> {
    tu: &'s mut Tu<'a>,
    is_wanted: &'s mut dyn FnMut(&mut Tu, FunctionId) -> bool,
    /// Only a call that is always made counts.
    is_certain: bool,
}

impl<'a> Rewriter<'a> for Search<'_, 'a> {
    type Error = Found;

    fn arena(&self) -> &'a bumpalo::Bump {
        self.tu.arena
    }

    fn expr(&mut self, e: &'a Expr<'a>) -> Result<&'a Expr<'a>, Found> {
        match e.kind {
            ExprKind::Call(&cxx::Call { callee: Callee::Direct(callee), .. }) if (self.is_wanted)(self.tu, callee) => {
                Err(Found::Call)
            }
            ExprKind::Conditional(..) | ExprKind::And(..) | ExprKind::Or(..) if self.is_certain => Ok(e),
            _ => self.parts_of_expr(e),
        }
    }

    fn statement(&mut self, s: &'a Stmt<'a>) -> Result<&'a Stmt<'a>, Found> {
        match s.kind {
            _ if !self.is_certain => self.parts_of_statement(s),
            StmtKind::If(_, then, otherwise) if ends_with_jump(then) || otherwise.is_some_and(ends_with_jump) => {
                Err(Found::Jump)
            }
            StmtKind::If(..) | StmtKind::Loop(_) | StmtKind::Switch { .. } => Ok(s),
            StmtKind::Return(_) | StmtKind::Goto(_) => self.parts_of_statement(s).and(Err(Found::Jump)),
            _ => self.parts_of_statement(s),
        }
    }

    fn declaration(&mut self, id: VariableId) -> Result<(), Found> {
        self.tu.variables[id].initializer.map_or(Ok(()), |value| self.expr(value).map(drop))
    }
}

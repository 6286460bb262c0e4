//! The passes, in their order.

use crate::branches::{self, Stage};
use crate::calls::library;
use crate::editor::simplify_all;
use crate::legalise::{abi, blocks, division, quotients, reciprocals, select, wide};
use crate::loops::{
    bounds, carry, counters, guards, halves, hoist, limits, peel, ranges, rotate, runtime_unroll, streams, strength,
    unroll, unswitch,
};
use crate::memory::spaces::{self, AsmVariants};
use crate::memory::{addresses, early, forward, frame, scalars, slots, vectorise};
use crate::{Context, Debugging, common, dead_code, joins, repeats, restrict, sink, tails};
use ir::{AsmId, Body, Op};
use std::sync::atomic::{AtomicU32, Ordering};
use target::DebugInfo;

/// How many optional passes have been asked for, over the whole module.
#[derive(Default)]
pub struct Progress(AtomicU32);

pub struct Passes<'a> {
    pub context: Context<'a>,
    pub body: &'a mut Body,
    pub optimise: bool,
    pub debug: &'a Debugging,
    pub trace: &'a base::trace::Trace,
    pub progress: &'a Progress,
}

impl Passes<'_> {
    /// Before inlining.
    pub fn start(&mut self) {
        self.body.remove_unreachable_blocks();
        self.check("start");
        self.require("wide", wide::split);
        // Before a branch's condition has made its arm's address a different one.
        self.run("tails", tails::run);
    }

    /// After inlining. Returns whether an indirect call became direct.
    pub fn tidy(&mut self) -> bool {
        let count =
            |body: &Body| body.all_values().filter(|&value| matches!(body[value].op, Op::CallIndirect(_))).count();
        let indirect_calls = count(self.body);
        self.drop_descriptions();
        self.clean_up(Stage::Callee);
        if indirect_calls > 0 && self.run("forward", forward::run) {
            self.follow_up(Stage::Callee);
        }
        self.body.compact();
        indirect_calls > 0 && count(self.body) < indirect_calls
    }

    /// Before the calls of libdevice's functions of numbers are inlined.
    pub fn fold_library_calls(&mut self) {
        self.run("library", library::fold_calls);
    }

    pub fn finish(&mut self, variants: &AsmVariants, vote: AsmId) {
        self.drop_descriptions();
        self.require("abi", abi::pass_in_pieces);
        self.clean_up(Stage::Early);
        if self.require("restrict-variables", restrict::variables::resolve) {
            self.clean_up(Stage::Early);
        }
        self.unroll_nests(Stage::Early);
        if self.run("slots", slots::forward_copies) {
            self.clean_up(Stage::Early);
        }
        self.require("blocks", blocks::expand);
        self.run("forward", forward::run);
        self.run("repeats", repeats::run);
        self.run("common", common::run);
        let has_merged = self.run("tails", tails::run);
        self.settle(Stage::Late, !has_merged);
        if self.has_loops() {
            self.improve_loops();
        }
        self.run("division", division::by_constants);
        self.run("spaces", |context, body| spaces::infer(context, body, variants));
        self.run("align", frame::align_slots);
        self.improve_addresses();
        if self.has_loops() {
            self.group_iterations(vote);
        }
        self.run("vector-loads", vectorise::loads);
        self.run("vector-stores", vectorise::stores);
        while self.run("halves", halves::of_wide_values) {
            self.run("simplify", simplify_all);
        }
        self.run("short-division", division::shorten);
        if self.run("reciprocals", reciprocals::run) {
            self.run("dead-code", dead_code::run);
            self.run("hoist", hoist::run);
        }
        self.run("dead-code", dead_code::run);
        self.run("branches", |context, body| branches::simplify(context.module, body, Stage::Late));
        if self.run("joins", joins::run) {
            self.run("dead-code", dead_code::run);
        }
        self.run("frame", frame::share_slots);
        self.run("sink", sink::run);
        if self.context.target.debug == DebugInfo::Full {
            self.require("spaces", spaces::of_whole_slots);
        }
        self.require("select", select::run);
        // These come last, since the order of loads and the ends of blocks decide which products are fused.
        self.run("early-loads", early::run);
        // As part of `select`, which leaves only what PTX has.
        self.require("select", restrict::variables::remove_all);
        if self.context.target.opt_level > 2 {
            self.run("quotients", quotients::run);
        }
        self.body.compact();
    }

    /// Each pass over loops would have to find that out for itself.
    fn has_loops(&self) -> bool {
        self.body.blocks.len() > 1 && self.body.cycle_headers(&self.body.reverse_postorder()).values().any(|&is| is)
    }

    fn improve_loops(&mut self) {
        const GUARDED_CALLS: usize = 8;
        const UNSWITCHED_TESTS: usize = 2;
        self.run("hoist", hoist::run);
        for _ in 0..GUARDED_CALLS {
            if !self.run("guards", guards::run) {
                break;
            }
            self.follow_up(Stage::Late);
            self.run("hoist", hoist::run);
        }
        if self.run("promote", hoist::promote_memory) {
            self.follow_up(Stage::Late);
        }
        if self.context.target.opt_level > 2 && self.run("peel", peel::run) {
            self.follow_up(Stage::Late);
        }
        for _ in 0..UNSWITCHED_TESTS {
            if self.context.target.opt_level < 3 || !self.run("unswitch", unswitch::run) {
                break;
            }
            self.follow_up(Stage::Late);
        }
        self.unroll_nests(Stage::Late);
        if self.run("counters", counters::run) {
            self.clean_up(Stage::Late);
        }
        if self.run("limits", limits::run) {
            self.follow_up(Stage::Late);
        }
        if self.run("carry", carry::run) {
            self.follow_up(Stage::Late);
            self.run("forward", forward::run);
        }
        if self.run("halves", halves::run) | self.run("ranges", ranges::run) {
            self.run("simplify", simplify_all);
        }
        self.run("bounds", bounds::run);
    }

    fn group_iterations(&mut self, vote: AsmId) {
        if self.context.target.opt_level > 2 && self.run("streams", |context, body| streams::run(context, body, vote)) {
            self.run("forward", forward::run);
            self.follow_up(Stage::Late);
            if self.run("promote", hoist::promote_memory) {
                self.follow_up(Stage::Late);
            }
            self.improve_addresses();
        }
        if self.run("strength", strength::reduce) {
            self.clean_up(Stage::Late);
        }
        if self.context.target.opt_level > 1 && self.run("runtime-unroll", runtime_unroll::run) {
            self.follow_up(Stage::Late);
            self.improve_addresses();
        }
    }

    /// Under `-G` too a body is optimised if some operand has to become a constant. Its variables then have no homes.
    fn drop_descriptions(&mut self) {
        let Body { blocks, values, .. } = self.body;
        if self.optimise && self.context.target.debug == DebugInfo::Full {
            blocks.values_mut().for_each(|block| block.insts.retain(|&value| !values[value].op.is_description()));
        }
    }

    /// Moves variables into registers, and simplifies. Each enables the other.
    fn clean_up(&mut self, stage: Stage) {
        self.settle(stage, false);
    }

    /// The same, after a pass that ended with a simplifying sweep.
    fn follow_up(&mut self, stage: Stage) {
        self.settle(stage, true);
    }

    fn settle(&mut self, stage: Stage, mut is_simplified: bool) {
        const ROUNDS: usize = 12;
        for _ in 0..ROUNDS {
            let promoted = self.run("scalars", |context, body| scalars::promote(context, body, stage));
            if !promoted && !is_simplified {
                self.run("simplify", simplify_all);
            }
            let has_swept = promoted || !is_simplified;
            self.run("dead-code", dead_code::run);
            is_simplified = !self.run("branches", |context, body| branches::simplify(context.module, body, stage));
            let threaded = stage != Stage::Callee && self.run("thread", branches::thread);
            is_simplified = (is_simplified || threaded) & !self.run("unmerge", slots::unmerge_loads);
            if is_simplified && !threaded && !(has_swept && scalars::has_slots(self.body)) {
                break;
            }
        }
    }

    /// Each round unrolls one level of every nest.
    fn unroll_nests(&mut self, stage: Stage) {
        const ROUNDS: usize = 16;
        if self.run("rotate", rotate::run) {
            self.follow_up(stage);
        }
        for _ in 0..ROUNDS {
            // An index into a slot may itself be kept in that slot.
            let forwarded = |this: &mut Self| {
                stage == Stage::Early && scalars::has_slots(this.body) && this.run("forward", forward::run)
            };
            if !self.run("unroll", unroll::completely) && !forwarded(self) {
                break;
            }
            self.follow_up(stage);
        }
    }

    fn improve_addresses(&mut self) {
        self.run("dead-code", dead_code::run);
        self.run("addresses", addresses::reassociate);
        self.run("forward", forward::run);
        self.run("dead-code", dead_code::run);
        self.run("hoist", hoist::run);
    }

    /// An optional pass, which returns whether it changed anything that others should look at.
    fn run(&mut self, name: &'static str, pass: impl FnOnce(Context, &mut Body) -> bool) -> bool {
        self.is_wanted(name) && self.perform(name, pass)
    }

    pub fn is_wanted(&self, name: &str) -> bool {
        if !self.optimise || self.debug.skips(name) {
            return false;
        }
        if let Some(stop) = self.debug.stop {
            let number = self.progress.0.fetch_add(1, Ordering::Relaxed) + 1;
            if number > stop {
                return false;
            } else if number == stop {
                eprintln!("last pass: {name} on {}", self.context.function.name);
            }
        }
        true
    }

    fn require<T: Default>(&mut self, name: &'static str, pass: impl FnOnce(Context, &mut Body) -> T) -> T {
        if self.debug.admits(name) { self.perform(name, pass) } else { T::default() }
    }

    fn perform<T>(&mut self, name: &'static str, pass: impl FnOnce(Context, &mut Body) -> T) -> T {
        /// A span for each pass on each small function would swamp the trace.
        const TRACED_SIZE: usize = 300;
        let span = (self.body.values.len() > TRACED_SIZE).then(|| self.trace.span("pass", || name.into()));
        let result = pass(self.context, self.body);
        drop(span);
        self.check(name);
        result
    }

    pub fn check(&self, name: &str) {
        let Context { module, function, .. } = self.context;
        if self.debug.dump.iter().any(|wanted| wanted == name || wanted == "all") {
            eprintln!("; after {name}\n{}", ir::text::print_function(module, function, Some(self.body)));
        }
        assert!(self.debug.crash.as_deref() != Some(name), "a crash was asked for after the pass `{name}`");
        if let Some(Err(fault)) = self.debug.verify.then(|| ir::verify_body(module, function, self.body)) {
            panic!("after the pass `{name}`: {fault}");
        }
    }
}

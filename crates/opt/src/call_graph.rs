//! The order of work. A function is first *prepared*, after its callees: they are inlined into it, and it is tidied
//! cheaply. Only the functions that are still needed after that are *finished*, so a loop is unrolled once, however
//! many wrappers lie around it.

use crate::analysis::origins::Origins;
use crate::calls::specialise::{self, Argument};
use crate::calls::{effects, library, tail};
use crate::legalise::wide;
use crate::loops::streams;
use crate::memory::spaces::AsmVariants;
use crate::pipeline::{Passes, Progress};
use crate::{Context, Debugging, Job, Options, has_open_immediate, inline, restrict, tables};
use base::{Diagnostic, HashMap, HashSet};
use ir::{AsmId, Body, Effects, FuncId, Function, Inlining, Linkage, Module, Op, Space, Storage, Symbol};
use std::collections::BTreeMap;

/// A function of this size may be too large to inline everywhere.
const LARGE: usize = 2000;
const TINY: usize = 50;

#[derive(Clone, Copy, Default)]
struct Summary {
    is_prepared: bool,
    is_recursive: bool,
    /// Has an operand that must become a constant, so it is optimised and inlined at any level.
    needs_constants: bool,
    size: usize,
    /// The length of the longest chain of calls that has been inlined into it, or is to be.
    height: u32,
    /// It has calls that are to be inlined only once it is known to be needed.
    has_postponed_calls: bool,
    /// One of [`library`]'s functions.
    is_inlined_last: bool,
}

/// Which of the calls that are worth inlining to inline now.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reach {
    /// Not those with `__restrict__` parameters, which the caller may inherit.
    Unrestricted,
    /// Not a callee at the top of a very long chain that is larger than its caller. Else each link would copy and tidy
    /// the whole chain below it; this way links merge like the digits of a binary counter.
    Balanced,
    All,
    /// Only [`library`]'s functions, which the others leave.
    Library,
}

struct Walk<'a> {
    module: &'a mut Module,
    options: &'a Options<'a>,
    progress: Progress,
    /// A function is here from the start of its preparation.
    summaries: HashMap<FuncId, Summary>,
    /// Functions that have been specialised for some arguments.
    copies: HashMap<(FuncId, Vec<Argument>), FuncId>,
}

pub fn run(module: &mut Module, options: &Options) -> Result<(), Diagnostic> {
    let variants = AsmVariants::new(module);
    let vote = streams::declare_vote(module);
    align_arrays(module, options);
    let mut pending = module.roots(options.target.relocatable);
    let (progress, summaries, copies) = Default::default();
    let mut walk = Walk { module, options, progress, summaries, copies };
    let (mut seen, mut finished) = (HashSet::default(), Vec::new());
    while !pending.is_empty() {
        let mut wave = Vec::new();
        while let Some(symbol) = pending.pop() {
            match symbol {
                _ if !seen.insert(symbol) => {}
                Symbol::Function(id) => {
                    walk.prepare(id)?;
                    walk.inline_postponed_calls(id);
                    if let Some(mut body) = walk.module.functions[id].body.clone() {
                        walk.inline_library_calls(id, &mut body);
                        wave.push((id, body));
                    }
                }
                _ => pending.extend(walk.module.references(symbol)),
            }
        }
        if !walk.finish(&mut wave, &variants, vote) {
            return Err(Diagnostic::error(None, "the optimiser did not finish"));
        }
        if options.target.opt_level > 2 && options.debug.stop.is_none() && !options.debug.skips("specialise") {
            walk.specialise(&mut wave);
        }
        wave.iter().for_each(|(_, body)| body.each_symbol(&mut |used, _| pending.push(used)));
        finished.append(&mut wave);
    }
    module.functions.values_mut().for_each(|function| function.body = None);
    finished.into_iter().for_each(|(id, body)| module.functions[id].body = Some(body));
    Ok(())
}

/// Their alignment costs next to nothing, and lets accesses be merged.
fn align_arrays(module: &mut Module, options: &Options) {
    const CONSTANT_BYTES: u64 = 1 << 16;
    let (wanted, is_whole) = (ir::Align::new(16), !options.target.relocatable);
    let constants = module.globals.values().filter(|global| global.storage.space() == Space::Constant);
    let padded = constants.map(|global| global.size.next_multiple_of(global.align.max(wanted).bytes()));
    let has_room = is_whole && padded.sum::<u64>() <= CONSTANT_BYTES;
    for global in module.globals.values_mut().filter(|_| options.target.opt_level > 1) {
        let is_ours = match global.storage {
            Storage::Shared => is_whole || global.linkage == Linkage::Internal,
            storage => has_room && storage.space() == Space::Constant,
        };
        if global.storage == Storage::DynamicShared || is_ours && global.size.is_multiple_of(16) {
            global.align = global.align.max(wanted);
        }
    }
}

fn callees(body: &Body) -> impl Iterator<Item = FuncId> {
    body.all_values().filter_map(|value| if let Op::Call(callee, _) = body[value].op { Some(callee) } else { None })
}

/// At a stop in an inlined call, cuda-gdb misreads the outer frames. So under `-G` the user's functions stay calls, unless
/// they have assembly, which may share the carry flag or its names with that of the caller.
fn keeps_frame(module: &Module, function: &Function, options: &Options) -> bool {
    let is_bound = |op| matches!(op, Op::Asm(asm, _) if !module.asm_summaries[asm].is_block_barrier);
    options.target.debug == target::DebugInfo::Full
        && function.loc.is_some_and(|loc| !options.sources.file(loc.file).origin.is_system())
        && function.body.as_ref().is_some_and(|body| !body.all_values().any(|value| is_bound(body[value].op)))
}

fn has_open_immediates(module: &Module, body: &Body) -> bool {
    body.all_values().any(|value| has_open_immediate(module, body, value))
}

impl Walk<'_> {
    fn context(&self, id: FuncId) -> Context<'_> {
        Context { module: self.module, target: self.options.target, function: &self.module.functions[id] }
    }

    fn passes<'p>(&'p self, id: FuncId, body: &'p mut Body, optimise: bool) -> Passes<'p> {
        let context = self.context(id);
        context.function.loc.inspect(|&loc| self.options.sources.working_on(loc));
        let (debug, trace) = (&self.options.debug, &self.options.sources.trace);
        Passes { context, body, optimise, debug, trace, progress: &self.progress }
    }

    /// Returns whether the function comes from libdevice.
    fn link(&mut self, id: FuncId) -> Result<bool, Diagnostic> {
        let function = &self.module.functions[id];
        let (loc, is_missing) = (function.loc, function.body.is_none() && function.linkage != Linkage::Internal);
        let Some(library) = self.options.libdevice.filter(|_| is_missing) else { return Ok(false) };
        library.define(self.module, id, self.options.target).map_err(|message| Diagnostic::error(loc, message))
    }

    fn prepare(&mut self, id: FuncId) -> Result<(), Diagnostic> {
        /// Tidying can turn an indirect call into a direct one.
        const ROUNDS: usize = 4;
        if let Some(summary) = self.summaries.get_mut(&id) {
            summary.is_recursive |= !summary.is_prepared;
            return Ok(());
        }
        let is_library = self.link(id)?;
        let Some(mut body) = self.module.functions[id].body.take() else { return Ok(()) };
        self.summaries.insert(id, Summary::default());
        // libdevice's branches for other architectures must go at any level.
        let mut optimise = self.options.target.opt_level > 0 || is_library;
        wide::link_helpers(self.module, &body);
        self.passes(id, &mut body, optimise).start();
        for _ in 0..ROUNDS {
            for callee in callees(&body).filter(|&callee| callee != id) {
                self.prepare(callee)?;
            }
            self.mark_library_calls(&mut body);
            if optimise
                && body.all_values().any(|value| restrict::promises(self.module, body[value].op))
                && !self.options.debug.skips("restrict")
            {
                self.inherit_restrict(id, &mut body);
            }
            self.inline_into(id, &mut body, Reach::Balanced);
            if body.values.len() > ir::LARGEST_BODY {
                let message =
                    format!("inlining gives this function more operations than the limit of {}", ir::LARGEST_BODY);
                return Err(Diagnostic::error(self.module.functions[id].loc, message));
            }
            optimise |= has_open_immediates(self.module, &body);
            if !self.passes(id, &mut body, optimise).tidy() {
                break;
            }
        }
        if self.options.target.opt_level > 1 {
            self.straighten(id, &mut body);
        }
        let calls_itself = callees(&body).any(|callee| callee == id);
        self.summaries.entry(id).or_default().is_recursive |= calls_itself;
        let size = body.values.len() + self.library_callees(&body).map(|callee| callee.size).sum::<usize>();
        let is_inlined_last = is_library
            && size > TINY
            && self.options.target.opt_level > 0
            && library::is_function_of_numbers(&self.module.functions[id]);
        if is_inlined_last {
            self.module.functions[id].effects = Effects::NONE;
        }
        self.find_effects(id, &body, size);
        let needs_constants = has_open_immediates(self.module, &body);
        let summary = self.summaries.entry(id).or_default();
        *summary = Summary { is_prepared: true, needs_constants, size, is_inlined_last, ..*summary };
        self.module.functions[id].body = Some(body);
        Ok(())
    }

    /// The passes that change more than a body.
    fn straighten(&mut self, id: FuncId, body: &mut Body) {
        let calls_itself = callees(body).any(|callee| callee == id);
        let has_looped = calls_itself
            && self.passes(id, body, true).is_wanted("tail-calls")
            && tail::run(id, &self.module.functions[id].signature, body);
        let has_tables = self.passes(id, body, true).is_wanted("tables") && tables::run(self.module, body);
        if has_looped || has_tables {
            self.passes(id, body, true).check("tables");
            self.passes(id, body, true).tidy();
        }
    }

    /// Only of a function that may well stay a call.
    fn find_effects(&mut self, id: FuncId, body: &Body, size: usize) {
        let function = &self.module.functions[id];
        let may_stay = function.inlining == Inlining::Never || function.inlining == Inlining::Auto && size > LARGE;
        if may_stay
            && function.kernel.is_none()
            && self.options.target.opt_level > 1
            && !self.summaries[&id].is_recursive
        {
            self.module.functions[id].effects = effects::of_function(self.context(id), body);
        }
    }

    /// Sends the calls in finished bodies to copies of their callees that know their arguments.
    fn specialise(&mut self, wave: &mut [(FuncId, Body)]) {
        let (mut known, mut calls) = (BTreeMap::<FuncId, Vec<Argument>>::new(), Vec::new());
        for (index, (id, body)) in wave.iter().enumerate() {
            let context = self.context(*id);
            let origins = std::cell::LazyCell::new(|| Origins::new(context, body));
            for call in body.all_values() {
                let Op::Call(callee, effects) = body[call].op else { continue };
                let Some(summary) = self.summaries.get(&callee).filter(|summary| !summary.has_postponed_calls) else {
                    continue;
                };
                let arguments = specialise::arguments(context, &origins, body, call);
                for (shared, own) in known.entry(callee).or_insert_with(|| arguments.clone()).iter_mut().zip(arguments)
                {
                    // A recursive function would get a copy for each level.
                    if *shared != own || summary.is_recursive && matches!(own, Argument::Constant(_)) {
                        *shared = Argument::Unknown;
                    }
                }
                calls.push((index, call, callee, effects));
            }
        }
        known.retain(|&id, arguments| {
            self.module.functions[id]
                .body
                .iter()
                .for_each(|body| specialise::keep_useful(self.context(id), body, arguments));
            arguments.iter().any(|&argument| argument != Argument::Unknown)
        });
        let copies: HashMap<FuncId, FuncId> =
            known.into_iter().map(|(id, arguments)| (id, self.copy_for(id, arguments))).collect();
        for (index, call, callee, effects) in calls {
            wave[index].1[call].op = Op::Call(copies.get(&callee).copied().unwrap_or(callee), effects);
        }
    }

    fn copy_for(&mut self, id: FuncId, arguments: Vec<Argument>) -> FuncId {
        let number = self.copies.len();
        *self.copies.entry((id, arguments)).or_insert_with_key(|(_, arguments)| {
            let original = &self.module.functions[id];
            let name = format!("{}${number}", original.name);
            let mut copy = Function { name, linkage: Linkage::Internal, keep: false, ..original.clone() };
            copy.body.iter_mut().for_each(|body| specialise::bind(original, body, arguments));
            let copy = self.module.declare(copy);
            self.summaries.insert(copy, self.summaries[&id]);
            copy
        })
    }

    fn inherit_restrict(&mut self, id: FuncId, body: &mut Body) {
        self.inline_into(id, body, Reach::Unrestricted);
        let mut passes = self.passes(id, body, true);
        passes.tidy();
        for index in restrict::inherited(passes.context, passes.body) {
            self.module.functions[id].signature.params[index].restrict = true;
        }
    }

    fn inline_postponed_calls(&mut self, id: FuncId) {
        let has_any = self.summaries.get(&id).is_some_and(|summary| summary.has_postponed_calls);
        let Some(mut body) = self.module.functions[id].body.take_if(|_| has_any) else { return };
        self.inline_into(id, &mut body, Reach::All);
        self.passes(id, &mut body, self.options.target.opt_level > 0).tidy();
        self.module.functions[id].body = Some(body);
    }

    fn library_callees(&self, body: &Body) -> impl Iterator<Item = &Summary> {
        callees(body).filter_map(|callee| self.summaries.get(&callee)).filter(|summary| summary.is_inlined_last)
    }

    fn mark_library_calls(&self, body: &mut Body) {
        for inst in body.values.values_mut() {
            if let Op::Call(callee, effects) = &mut inst.op
                && self.summaries.get(callee).is_some_and(|summary| summary.is_inlined_last)
            {
                *effects = Effects::NONE;
            }
        }
    }

    fn inline_library_calls(&mut self, id: FuncId, body: &mut Body) {
        self.passes(id, body, self.options.target.opt_level > 0).fold_library_calls();
        if self.library_callees(body).next().is_some() {
            self.inline_into(id, body, Reach::Library);
        }
    }

    fn inline_into(&mut self, id: FuncId, body: &mut Body, reach: Reach) {
        while self.options.debug.admits("inline") && self.inline_one_level(id, body, reach) {}
    }

    /// Returns whether that brought in postponed calls.
    fn inline_one_level(&mut self, id: FuncId, body: &mut Body, reach: Reach) -> bool {
        const LONG_CHAIN: u32 = 48;
        /// What the copies of one callee may add to one caller, and the size at which a caller is full.
        const GROWTH: usize = 20_000;
        const FULL: usize = 100_000;
        let mut counts: HashMap<FuncId, usize> = HashMap::default();
        callees(body).for_each(|callee| *counts.entry(callee).or_default() += 1);
        let (module, level) = (&*self.module, self.options.target.opt_level);
        let (mut size, mut uncovers_calls) = (body.values.len(), false);
        let mut own = Summary { has_postponed_calls: false, ..self.summaries[&id] };
        if !counts.is_empty() {
            let places = inline::Places { sources: self.options.sources, debug: self.options.target.debug };
            inline::expand(body, Some(places), &mut |body, value| {
                let Op::Call(callee, _) = body[value].op else { return None };
                let (function, summary) = (&module.functions[callee], self.summaries.get(&callee)?);
                let is_worthwhile =
                    summary.size <= TINY || level > 1 && summary.size * (counts[&callee] - 1) <= GROWTH && size < FULL;
                let is_wanted = match function.inlining {
                    _ if summary.is_recursive || function.kernel.is_some() => false,
                    _ if summary.is_inlined_last != (reach == Reach::Library) => false,
                    _ if reach == Reach::Unrestricted && restrict::promises(module, body[value].op) => false,
                    Inlining::Never => false,
                    Inlining::Always if keeps_frame(module, function, self.options) && !summary.needs_constants => {
                        false
                    }
                    Inlining::Always => size <= ir::LARGEST_BODY,
                    Inlining::Auto => summary.needs_constants || level > 0 && is_worthwhile,
                };
                let callee = function.body.as_ref().filter(|_| is_wanted)?;
                own.height = own.height.max(summary.height + 1);
                if reach < Reach::All && summary.height > LONG_CHAIN && summary.size > size && !summary.needs_constants
                {
                    own.has_postponed_calls = true;
                    return None;
                }
                size += summary.size;
                uncovers_calls |= summary.has_postponed_calls;
                Some((callee, Some(&function.signature)))
            });
            self.passes(id, body, true).check("inline");
        }
        self.summaries.insert(id, own);
        uncovers_calls
    }

    /// Functions are finished independently, so the result does not depend on the threads.
    fn finish(&self, wave: &mut [(FuncId, Body)], variants: &AsmVariants, vote: AsmId) -> bool {
        /// Less work than this is not worth a thread.
        const THREADED_SIZE: usize = 1000;
        let Debugging { stop, dump, .. } = &self.options.debug;
        let is_small = wave.iter().map(|(_, body)| body.values.len()).sum::<usize>() < THREADED_SIZE || wave.len() == 1;
        let jobs = wave.iter_mut().map(|(id, body)| -> Job {
            Box::new(move || {
                let function = &self.module.functions[*id];
                let _span = self.options.sources.trace.span("function", || function.name.clone());
                let optimise = self.options.target.opt_level > 0 || self.summaries[&*id].needs_constants;
                self.passes(*id, body, optimise).finish(variants, vote);
            })
        });
        match self.options.run_jobs.filter(|_| !is_small && stop.is_none() && dump.is_empty()) {
            Some(run_jobs) => run_jobs(jobs.collect()),
            None => {
                jobs.for_each(|job| job());
                true
            }
        }
    }
}

//! The optimiser. It does what ptxas does not, and leaves instruction selection and scheduling to it.
//!
//! [`pipeline`] lists the passes. Between two passes a body is swept and has no unreachable blocks.

mod analysis;
mod branches;
mod call_graph;
mod calls;
mod common;
mod dead_code;
mod debugging;
mod duplicate;
mod editor;
mod inline;
mod joins;
mod legalise;
mod loops;
mod memory;
mod pipeline;
mod repeats;
mod restrict;
mod shorthand;
mod simplify;
mod sink;
mod tables;
mod tails;

pub use debugging::{Debugging, PASSES};

use base::{Diagnostic, Sources};
use ir::libdevice::Library;
use ir::{AsmInput, Body, Function, Module, Op, Value};
use target::Target;

pub struct Options<'a> {
    pub target: &'a Target,
    pub sources: &'a Sources,
    pub libdevice: Option<&'a Library>,
    pub debug: Debugging,
    pub run_jobs: Option<&'a RunJobs<'a>>,
}

pub type Job<'a> = Box<dyn FnOnce() + Send + 'a>;

/// Runs jobs on as many threads as it can spare, and returns whether all of them finished.
pub type RunJobs<'a> = dyn Fn(Vec<Job<'_>>) -> bool + Sync + 'a;

/// Links libdevice in, optimises as the target's level asks, and leaves what `codegen::emit` takes.
pub fn optimise(module: &mut Module, options: &Options) -> Result<(), Diagnostic> {
    let _span = options.sources.trace.span("phase", || "Optimise".into());
    call_graph::run(module, options)
}

/// What a pass may read besides the body that it changes.
#[derive(Clone, Copy)]
struct Context<'a> {
    module: &'a Module,
    target: &'a Target,
    function: &'a Function,
}

/// Whether the instruction has an operand that must be a constant and is not one yet.
fn has_open_immediate(module: &Module, body: &Body, value: Value) -> bool {
    let Op::Asm(asm, _) = body[value].op else { return false };
    let mut inputs = module.asms[asm].inputs.iter().zip(&body[value].args);
    inputs.any(|(&input, &arg)| input == AsmInput::Immediate && body.as_const(arg).is_none())
}

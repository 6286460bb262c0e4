//! Puts a faster version in front of a counted loop, behind tests at run time. It does a group of iterations at a
//! time, starts with all their loads, and moves neighbouring elements 16 bytes at once. The tests show that no store
//! of the loop changes what those loads read, and that the addresses are aligned. Where one fails, the original loop
//! does all the work.

mod checks;
mod peel;
mod plan;

use super::groups::{MainLoop, add_main_loop, append, guard};
use super::{Nest, Shape};
use crate::Context;
use crate::duplicate::{restore_ssa, route_through_slots};
use crate::editor::{Editor, Mode, sweep};
use crate::legalise::select::choose_fusions;
use base::HashMap;
use checks::Check;
use ir::{Align, Asm, AsmId, Binary, Block, Body, Effects, Inst, Module, Op, Type, Unroll, Value};
use plan::{Plan, Stream};

/// Whether a condition holds in all the threads that happen to run together. Either answer is right for any of them,
/// but a warp that took both versions of a loop would be slower than with either.
pub fn declare_vote(module: &mut Module) -> AsmId {
    let template = "{ .reg .b32 together; activemask.b32 together; vote.sync.all.pred %0, %1, together; }";
    module.intern_asm(Asm::instruction(template, &[Type::I1], 1, Effects::WARP))
}

pub fn run(context: Context, body: &mut Body, vote: AsmId) -> bool {
    let Some(nest) = Nest::new(body) else { return false };
    let plans = plan::all(context, body, &nest);
    choose_fusions(body, plans.iter().flat_map(|(shape, _)| shape.blocks).copied());
    if plans.iter().all(|(_, plan)| peel::leader(body, plan).is_none()) {
        return add_versions(context, body, &plans, vote);
    }
    let counts = in_preheaders(context, body, &plans, |editor, plan| {
        peel::count_steps(editor, peel::leader(editor.body, plan)?, plan.factor)
    });
    for (shape, plan) in &plans {
        counts[&shape.preheader].into_iter().for_each(|count| peel::add_steps(body, *shape, plan, count));
    }
    if let Some(nest) = Nest::new(body) {
        let plans = plan::all(context, body, &nest);
        add_versions(context, body, &plans, vote);
    }
    true
}

/// Lets `emit` add to the end of each plan's preheader.
fn in_preheaders<T>(
    context: Context,
    body: &mut Body,
    plans: &[(Shape, Plan)],
    emit: impl Fn(&mut Editor, &Plan) -> T,
) -> HashMap<Block, T> {
    let by_preheader: HashMap<Block, &Plan> = plans.iter().map(|(shape, plan)| (shape.preheader, plan)).collect();
    let mut results = HashMap::default();
    sweep(context, body, Mode::Literal, &mut |editor: &mut Editor, value: Value| {
        if let Some(plan) = by_preheader.get(&editor.block).filter(|_| editor.body[value].op.is_terminator()) {
            results.insert(editor.block, emit(editor, plan));
        }
    });
    results
}

fn add_versions(context: Context, body: &mut Body, plans: &[(Shape, Plan)], vote: AsmId) -> bool {
    if plans.is_empty() {
        return false;
    }
    let checks = in_preheaders(context, body, plans, |editor, plan| checks::emit(editor, plan, vote));
    let mut prepared = Vec::new();
    for (shape, plan) in plans {
        let (check, block) = (&checks[&shape.preheader], body.new_block());
        let end = body[shape.preheader].insts.len() - 1;
        body[block].insts = body[shape.preheader].insts.drain(check.first_position..end).collect();
        body.terminate(block, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
        prepared.push((check, block, guard(body, *shape, plan.factor, plan.course)));
    }
    let slots = route_through_slots(body, plans.iter().map(|(shape, _)| shape.blocks));
    for ((shape, plan), (check, block, guard)) in plans.iter().zip(prepared) {
        let main = add_main_loop(body, *shape, plan.factor, plan.course, guard, Some((block, check.holds)), &slots);
        load_first(body, *shape, plan, check, block, &main);
        body[main.header].unroll = Unroll::By(1);
        // Overlap is rare, and misalignment is not.
        if plan.streams.iter().all(|stream| stream.width.is_none()) {
            body[shape.header].unroll = Unroll::By(1);
        }
    }
    body.sweep();
    restore_ssa(context, body);
    true
}

/// Gives each stream a pointer, and moves its early loads to the top of the main loop, or out of it if they stand still.
fn load_first(body: &mut Body, shape: Shape, plan: &Plan, check: &Check, check_block: Block, main: &MainLoop) {
    let mut loads = Vec::new();
    for (stream, &[first, step]) in plan.streams.iter().zip(&check.pointers) {
        let phi = body.append(main.header, Inst::new(Op::Phi, Type::PTR, &[first, first]));
        let (mut pointer, home) = if stream.is_fixed() { (first, check_block) } else { (phi, main.header) };
        for (iteration, copy) in main.copies.iter().enumerate() {
            for access in &stream.accesses {
                let (value, offset) = (copy.value(access.value), body.constant(Type::I64, access.offset as u64));
                body[value].args[0] = append(body, home, Op::Binary(Binary::PtrAdd), [pointer, offset]);
                if let Op::Load(own) | Op::Store(own) = &mut body[value].op {
                    own.align = own.align.max(alignment(stream, plan.factor, iteration, access.offset));
                }
                if access.is_early {
                    body[copy.blocks[&shape.nest.homes[access.value]]].insts.retain(|&other| other != value);
                    loads.push((iteration, access.position, home, value));
                }
            }
            if !stream.is_fixed() {
                pointer = append(body, home, Op::Binary(Binary::PtrAdd), [pointer, step]);
            }
        }
        let index = body.pred_index(main.header, main.latch);
        body[phi].args[index] = pointer;
    }
    loads.sort_unstable();
    loads.into_iter().for_each(|(.., home, load)| body.insert_before_terminator(home, load));
}

fn alignment(stream: &Stream, factor: u32, iteration: usize, offset: i64) -> Align {
    let (Some(width), Some(step)) = (stream.width, stream.constant_step()) else { return Align::default() };
    Align::new(width).at((iteration as i64 * step + offset - stream.lowest(factor)) as u64)
}

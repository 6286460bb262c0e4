//! A loop that does not start at the beginning of its arrays first takes single steps up to an aligned address.

use super::plan::{Plan, Stream};
use crate::duplicate::{Duplicate, new_phis, set_branch, set_jump};
use crate::editor::Editor;
use crate::loops::Shape;
use crate::loops::groups::{append, guard};
use ir::{Binary, Body, Cast, Compare, Inst, Op, Type, Unroll, Value};

/// The stream to align, if aligning it can align the others too.
pub fn leader<'a>(body: &Body, plan: &'a Plan) -> Option<&'a Stream> {
    let mut wide = plan.streams.iter().filter(|stream| stream.width.is_some());
    let first = wide.next().filter(|_| body.as_const(plan.course.counter.start) != Some(0))?;
    let step = first.constant_step()?.unsigned_abs();
    (step.is_power_of_two() && step < first.width? && wide.all(|other| other.step == first.step)).then_some(first)
}

/// The number of steps, which is less than a group's.
pub fn count_steps(editor: &mut Editor, stream: &Stream, factor: u32) -> Option<Value> {
    let ([first, _], step) = (stream.address.emit(editor, &mut Vec::new()), stream.constant_step()?);
    let lowest = editor.binary_with(Binary::PtrAdd, first, stream.lowest(factor));
    let low_bits = editor.binary_with(Binary::And, lowest, 15);
    let low_bits = editor.cast(Cast::Trunc, low_bits, Type::I32);
    let way = if step > 0 { editor.negate(low_bits) } else { low_bits };
    let bytes = editor.binary_with(Binary::And, way, stream.width? as i64 - 1);
    Some(editor.binary_with(Binary::LShr, bytes, step.unsigned_abs().ilog2().into()))
}

/// The copy only runs with a whole group ahead. So it needs no test but its count, and leaves the last iteration, with
/// all that is used after the loop, to the original.
pub fn add_steps(body: &mut Body, shape: Shape, plan: &Plan, count: Value) {
    let has_room = guard(body, shape, plan.factor, plan.course).has_room;
    let [zero, less] = [0, u64::MAX].map(|bits| body.constant(Type::I32, bits));
    let is_misaligned = append(body, shape.preheader, Op::Compare(Compare::Ne), [count, zero]);
    let is_needed = append(body, shape.preheader, Op::Binary(Binary::And), [has_room, is_misaligned]);
    let (mut starts, results) =
        (body.edge_args(shape.preheader, shape.header), body.edge_args(shape.latch, shape.header));
    let [header, after] = [(); 2].map(|()| body.new_block());
    let merged = new_phis(body, after, &starts);
    starts.push(count);
    let phis = new_phis(body, header, &starts);
    let copy = Duplicate::new(body, shape.blocks, &phis);
    body.terminate(header, Inst::new(Op::Jump, Type::Void, &[]), &[copy.blocks[&shape.header]]);
    body[header].unroll = Unroll::By(1);
    let latch = copy.blocks[&shape.latch];
    let left = append(body, latch, Op::Binary(Binary::Add), [phis[phis.len() - 1], less]);
    let goes_on = append(body, latch, Op::Compare(Compare::Ne), [left, zero]);
    let next: Vec<Value> = results.iter().map(|&value| copy.value(value)).chain([left]).collect();
    set_branch(body, latch, goes_on, [(header, &next), (after, &next)]);
    set_branch(body, shape.preheader, is_needed, [(header, &starts), (after, &starts)]);
    body.terminate(after, Inst::new(Op::Unreachable, Type::Void, &[]), &[]);
    set_jump(body, after, shape.header, &merged);
}

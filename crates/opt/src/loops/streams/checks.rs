//! The tests in front of a main loop. They run once a whole group of iterations is known to lie ahead.

use super::plan::{Plan, Stream};
use crate::editor::Editor;
use crate::loops::groups::Course;
use ir::{AsmId, Binary, Cast, Compare, Effects, Flags, Op, Type, Value};
use std::ops::Range;

pub struct Check {
    /// Where its instructions start in the preheader.
    pub first_position: usize,
    pub holds: Value,
    /// For each stream, its first address and its step.
    pub pointers: Vec<[Value; 2]>,
}

pub fn emit(editor: &mut Editor, plan: &Plan, vote: AsmId) -> Check {
    let first_position = editor.body[editor.block].insts.len();
    let (mut unproven, mut tests) = (Vec::new(), Vec::new());
    // The check owns these, which would otherwise miss the routing of another loop's results.
    let zero = editor.int(Type::I64, 0);
    let pointer = |stream: &Stream| {
        let [first, step] = stream.address.emit(editor, &mut unproven);
        [editor.binary(Binary::PtrAdd, first, zero), editor.binary(Binary::Add, step, zero)]
    };
    let pointers: Vec<[Value; 2]> = plan.streams.iter().map(pointer).collect();
    let last = last_iteration(editor, plan.course);
    let needs_last =
        !unproven.is_empty() || plan.pairs.iter().any(|&(a, b)| !keep_distance(&plan.streams[a], &plan.streams[b]));
    if needs_last && editor.ty(plan.course.counter.phi) == Type::I64 {
        // Products with it must not overflow.
        tests.push(editor.compare_with(Compare::ULe, last, u32::MAX.into()));
    }
    for ([first, step], signed) in unproven {
        let way = editor.binary(Binary::Mul, step, last);
        let end = editor.binary(Binary::Add, first, way);
        let narrow = editor.cast(Cast::Trunc, end, Type::I32);
        let kept = editor.resize(narrow, Type::I64, signed);
        tests.push(editor.compare(Compare::Eq, kept, end));
    }
    for &(reader, writer) in &plan.pairs {
        let (a, b) = (&plan.streams[reader], &plan.streams[writer]);
        let (read, written) = (a.extent(|access| access.is_early), b.extent(|access| access.is_store));
        if reader == writer {
            let all = a.extent(|_| true);
            tests.push(editor.compare_with(Compare::SGe, pointers[reader][1], all.end - all.start));
        } else if keep_distance(a, b) {
            let first_store = b.accesses.iter().find(|access| access.is_store).map_or(0, |store| store.position);
            let loads_lead = a.accesses.iter().all(|access| !access.is_early || access.position < first_store);
            let distances = [loads_lead.into(), i64::from(plan.factor - 1)];
            stay_apart(
                editor,
                &mut tests,
                [pointers[reader], pointers[writer]],
                [read, written],
                distances,
                a.constant_step(),
            );
        } else {
            let [x, y] = [(pointers[reader], read), (pointers[writer], written)]
                .map(|(pointer, bytes)| span(editor, pointer, bytes, last));
            let (below, above) = (editor.compare(Compare::SLe, x[1], y[0]), editor.compare(Compare::SLe, y[1], x[0]));
            tests.push(editor.binary(Binary::Or, below, above));
        }
    }
    let mut has_widths = false;
    for (stream, &[first, _]) in plan.streams.iter().zip(&pointers) {
        let Some(width) = stream.width else { continue };
        let lowest = editor.binary_with(Binary::PtrAdd, first, stream.lowest(plan.factor));
        let low_bits = editor.binary_with(Binary::And, lowest, width as i64 - 1);
        tests.push(editor.compare_with(Compare::Eq, low_bits, 0));
        has_widths = true;
    }
    let yes = editor.int(Type::I1, 1);
    let mut holds = tests.into_iter().fold(yes, |all, test| editor.binary(Binary::And, all, test));
    if has_widths {
        holds = editor.emit(Op::Asm(vote, Effects::WARP), Type::I1, Flags::NONE, &[holds]);
    }
    Check { first_position, holds, pointers }
}

fn keep_distance(a: &Stream, b: &Stream) -> bool {
    std::ptr::eq(a, b) || a.step.is_some() && a.step == b.step
}

/// No less than the number, from zero, of the main loop's last iteration.
fn last_iteration(editor: &mut Editor, course: Course) -> Value {
    let [far, near] = course.ends();
    let distance = editor.binary(Binary::Sub, far, near);
    let way = editor.binary_with(Binary::Add, distance, if course.is_inclusive() { 0 } else { -1 });
    let count = match editor.body.as_signed(course.counter.step) {
        Some(step) => editor.binary_with(Binary::LShr, way, step.unsigned_abs().ilog2().into()),
        None => editor.binary(Binary::UDiv, way, course.counter.step),
    };
    editor.resize(count, Type::I64, false)
}

/// Two streams with one step: no load may read what was stored between the least and the most iterations before.
fn stay_apart(
    editor: &mut Editor,
    tests: &mut Vec<Value>,
    [[reader, step], [writer, other_step]]: [[Value; 2]; 2],
    [read, written]: [Range<i64>; 2],
    mut distances: [i64; 2],
    constant_step: Option<i64>,
) {
    match constant_step {
        Some(..0) => distances.reverse(),
        Some(_) => {}
        None => tests
            .extend([editor.compare(Compare::Eq, step, other_step), editor.compare_with(Compare::ULt, step, 1 << 48)]),
    }
    let [low, high] = distances.map(|distance| editor.binary_with(Binary::Mul, step, distance));
    let low = editor.binary_with(Binary::Add, low, read.start - written.end + 1);
    let high = editor.binary_with(Binary::Add, high, read.end - written.start);
    let gap = editor.binary(Binary::Sub, writer, reader);
    let (into, width) = (editor.binary(Binary::Sub, gap, low), editor.binary(Binary::Sub, high, low));
    tests.push(editor.compare(Compare::UGe, into, width));
}

/// The first address of all that a stream touches, and the one after the last.
fn span(editor: &mut Editor, [first, step]: [Value; 2], bytes: Range<i64>, last: Value) -> [Value; 2] {
    let (way, zero) = (editor.binary(Binary::Mul, step, last), editor.int(Type::I64, 0));
    [(Binary::SMin, bytes.start), (Binary::SMax, bytes.end)].map(|(op, offset)| {
        let reach = editor.binary(op, way, zero);
        let end = editor.binary(Binary::PtrAdd, first, reach);
        editor.binary_with(Binary::PtrAdd, end, offset)
    })
}

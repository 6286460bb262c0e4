//! Finds shifts, masks and unions that only move whole bytes, which one `prmt` does.

use crate::editor::Editor;
use ir::{Binary, Flags, Inst, Op, Ternary, Type, Value};

const DEEPEST: u32 = 6;
/// ptxas does well with shorter ones, by folding a shift or a mask into a neighbour.
const LEAST_SAVED: u32 = 3;

/// Where each byte of a word comes from: a value and its byte, or `None` for zero.
type Bytes = [Option<(Value, u64)>; 4];

/// `inst` is an `I32` union.
pub fn permute(editor: &mut Editor, inst: &Inst) -> Option<Value> {
    let (bytes, _) = of_inst(editor, inst, DEEPEST).filter(|&(_, count)| count > LEAST_SAVED)?;
    let zero = editor.int(Type::I32, 0);
    let bytes = bytes.map(|byte| byte.unwrap_or((zero, 0)));
    let first = bytes[0].0;
    let second = bytes.iter().map(|&(source, _)| source).find(|&source| source != first).unwrap_or(first);
    let mut control = 0;
    for (source, index) in bytes.into_iter().rev() {
        control = control << 4 | index | (4 * [first, second].iter().position(|&known| known == source)? as u64);
    }
    let control = editor.body.constant(Type::I32, control);
    Some(editor.emit(Op::Ternary(Ternary::Permute), Type::I32, Flags::NONE, &[first, second, control]))
}

/// Also gives the number of instructions that it looked through.
fn of_value(editor: &Editor, value: Value, depth: u32) -> (Bytes, u32) {
    let value = editor.body.resolve(value);
    let own =
        [0, 1, 2, 3].map(|index| (editor.facts(value).zeros >> (8 * index) & 255 != 255).then_some((value, index)));
    depth.checked_sub(1).and_then(|depth| of_inst(editor, &editor.body[value], depth)).unwrap_or((own, 0))
}

fn of_inst(editor: &Editor, inst: &Inst, depth: u32) -> Option<(Bytes, u32)> {
    let constant = inst.args.last().and_then(|&last| editor.body.as_const(editor.body.resolve(last)));
    let operand = |index: usize| of_value(editor, inst.args[index], depth);
    let (bytes, count) = match (inst.op, constant) {
        (Op::Binary(Binary::Or), None) => {
            let ((a, first), (b, second)) = (operand(0), operand(1));
            let is_disjoint = a.iter().zip(&b).all(|(a, b)| a.is_none() || b.is_none());
            is_disjoint.then(|| (std::array::from_fn(|at| a[at].or(b[at])), first + second))?
        }
        (Op::Binary(Binary::And), Some(mask)) if mask.to_le_bytes().iter().all(|byte| matches!(byte, 0 | 255)) => {
            let (bytes, count) = operand(0);
            (std::array::from_fn(|at| bytes[at].filter(|_| mask.to_le_bytes()[at] != 0)), count)
        }
        (Op::Binary(op @ (Binary::Shl | Binary::LShr)), Some(amount @ (8 | 16 | 24))) => {
            let ((bytes, count), step) = (operand(0), amount as isize / if op == Binary::Shl { -8 } else { 8 });
            (std::array::from_fn(|at| *bytes.get(at.checked_add_signed(step)?)?), count)
        }
        (Op::Ternary(Ternary::Permute), Some(control)) if control & 0x8888 == 0 => {
            let pair = [operand(0).0, operand(1).0];
            (std::array::from_fn(|at| pair.as_flattened()[(control >> (4 * at) & 7) as usize]), LEAST_SAVED)
        }
        _ => return None,
    };
    Some((bytes, count + 1))
}

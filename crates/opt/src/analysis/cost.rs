//! Rough counts of machine instructions.

use ir::{Binary, Block, Body, Cast, Effects, Flags, Module, Op, Type, Unary, Value};

pub const DIVISION_BY_CONSTANT: u32 = 3;

pub fn is_division(op: Op) -> bool {
    matches!(op, Op::Binary(Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem))
}

pub fn cost(module: &Module, body: &Body, value: Value) -> u32 {
    let inst = &body[value];
    let has_constant = || body.as_const(body.arg(value, 1)).is_some();
    match inst.op {
        Op::Binary(Binary::PtrAdd) if has_constant() => 0,
        Op::Cast(Cast::Bits | Cast::Trunc) | Op::Result(_) | Op::Phi | Op::Forget | Op::Jump | Op::Low | Op::High => 0,
        Op::Restrict | Op::Release => 0,
        Op::Cast(Cast::ZExt | Cast::SExt) if inst.ty == Type::I64 => 0,
        op if is_division(op) && has_constant() => DIVISION_BY_CONSTANT,
        op if is_division(op) => 20,
        Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt | Unary::Rsqrt) => {
            if inst.flags.intersects(Flags::APPROX) {
                3
            } else {
                10
            }
        }
        Op::Call(..) | Op::CallIndirect(_) => 10,
        Op::Asm(asm, _) => module.asm_summaries[asm].instructions.max(1),
        _ => 1,
    }
}

pub fn cost_of_blocks(module: &Module, body: &Body, blocks: &[Block]) -> u32 {
    blocks.iter().flat_map(|&block| &body[block].insts).map(|&value| cost(module, body, value)).sum()
}

/// `None` if the instruction may not run where the program would not have run it.
pub fn speculation_cost(module: &Module, body: &Body, value: Value) -> Option<u32> {
    let inst = &body[value];
    // A unit for `double` has half the rate at best, and each word of a choice is an instruction.
    let is_wide = inst.ty == Type::F64 || inst.args.first().is_some_and(|&arg| body[arg].ty == Type::F64);
    (inst.op.effects() == Effects::NONE).then(|| cost(module, body, value) << u32::from(is_wide))
}

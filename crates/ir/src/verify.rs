//! Checks what every pass may assume: edges agree at both ends, a block ends in its only terminator, each operand's
//! definition dominates its use, and operands have the types that their operation takes.

use crate::{
    AtomicOp, Binary, Block, Body, Cast, Dominators, Function, Inst, Module, Op, Passing, Signature, Type, Unary, Value,
};

/// Checks every function.
pub fn verify(module: &Module) -> Result<(), String> {
    let mut bodies = module.functions.values().filter_map(|function| Some((function, function.body.as_ref()?)));
    bodies.try_for_each(|(function, body)| verify_body(module, function, body))
}

pub fn verify_body(module: &Module, function: &Function, body: &Body) -> Result<(), String> {
    let check = || {
        body.live_blocks().try_for_each(|block| check_block(body, block).map_err(|why| format!("{block:?} {why}")))?;
        check_dominance(body)?;
        match body.all_values().find(|&value| !is_well_typed(module, &function.signature, body, &body[value])) {
            Some(value) => Err(format!("wrong types {:?} in {:?}", arg_types(body, &body[value]), body[value])),
            None => Ok(()),
        }
    };
    check().map_err(|why: String| format!("invalid IR in {}: {why}", function.name))
}

fn check_block(body: &Body, block: Block) -> Result<(), &'static str> {
    let data = &body[block];
    let require = |holds: bool, why| if holds { Ok(()) } else { Err(why) };
    let succs = match body[body.terminator(block)].op {
        Op::Jump => 1,
        Op::Branch => 2,
        Op::Return | Op::Unreachable | Op::Trap => 0,
        _ => return Err("has no terminator"),
    };
    require(data.succs.len() == succs, "has the wrong number of successors")?;
    require(succs < 2 || data.succs[0] != data.succs[1], "branches to one block twice")?;
    require(block != Block::ENTRY || data.preds.is_empty(), "is the entry and has predecessors")?;
    let is_listed_once = |&succ: &Block| body[succ].preds.iter().filter(|&&pred| pred == block).count() == 1;
    require(data.succs.iter().all(is_listed_once), "is not a predecessor of its successor")?;
    require(data.succs.iter().all(|&succ| !body[succ].insts.is_empty()), "goes to a removed block")?;
    require(data.preds.iter().all(|&pred| body[pred].succs.contains(&block)), "has a false predecessor")?;
    let is_phi = |&phi: &Value| body[phi].op == Op::Phi && body[phi].args.len() == data.preds.len();
    require(data.phis.iter().all(is_phi), "has a phi that does not match its predecessors")?;
    let is_plain = |op: Op| !(op.is_terminator() || op.is_leaf() || op.is_gone() || op == Op::Phi);
    require(data.insts.iter().rev().skip(1).all(|&value| is_plain(body[value].op)), "holds a misplaced operation")
}

fn check_dominance(body: &Body) -> Result<(), String> {
    let dominators = Dominators::new(body);
    let mut places = body.value_table(None);
    for &block in &dominators.order {
        for (index, value) in body.block_values(block).enumerate() {
            if places[value].replace((block, index)).is_some() {
                return Err(format!("{:?} is placed twice", body[value]));
            }
        }
    }
    for &block in &dominators.order {
        for (index, value) in body.block_values(block).enumerate() {
            for (operand, &arg) in body[value].args.iter().enumerate() {
                let (at, before) =
                    if body[value].op == Op::Phi { (body[block].preds[operand], usize::MAX) } else { (block, index) };
                let reaches = |(home, index)| if home == at { index < before } else { dominators.dominates(home, at) };
                if dominators.is_reachable(at) && !body[arg].op.is_leaf() && !places[arg].is_some_and(reaches) {
                    return Err(format!("{:?} does not dominate its use in {:?}", body[arg], body[value]));
                }
            }
        }
    }
    Ok(())
}

fn arg_types(body: &Body, inst: &Inst) -> Vec<Type> {
    inst.args.iter().map(|&arg| body[arg].ty).collect()
}

fn piece_types(passings: impl IntoIterator<Item = Passing>) -> Vec<Type> {
    passings.into_iter().flat_map(Passing::pieces).map(|(_, ty)| ty).collect()
}

fn matches_call(body: &Body, signature: &Signature, args: &[Type], ty: Type) -> bool {
    if !body.passes_pieces {
        return signature.argument_types().eq(args.iter().copied()) && ty == signature.result_type();
    }
    let result = if signature.returns_bytes() { Type::Tuple } else { signature.result_type() };
    args == piece_types(signature.params.iter().map(|param| param.passing)) && ty == result
}

fn is_well_typed(module: &Module, own: &Signature, body: &Body, inst: &Inst) -> bool {
    use Type::{I1, I8, I32, I64, I128, Tuple, Void};
    let (ty, args) = (inst.ty, arg_types(body, inst));
    let is_stored = |ty: Type| ty.bits() >= 8;
    match (inst.op, &args[..]) {
        (Op::Phi, args) => ty.bits() > 0 && args.iter().all(|&arg| arg == ty),
        (Op::Unary(Unary::Clz | Unary::Popcount), &[a]) => a.is_int() && ty == I32,
        (Op::Unary(op), &[a]) => a == ty && ty.is_float() == (op >= Unary::FNeg),
        (Op::Binary(op), &[a, b]) => {
            a == ty && b == if op.is_shift() { I32 } else { ty } && ty.is_float() == (op >= Binary::FAdd)
        }
        (Op::Ternary(_), &[a, b, c]) => [a, b, c] == [ty; 3],
        (Op::Compare(op), &[a, b]) => a == b && ty == I1 && a.is_float() == op.is_float(),
        (Op::Cast(cast), &[from]) => is_valid_cast(cast, from, ty),
        (Op::Select, &[I1, a, b]) => a == ty && b == ty,
        (Op::Concat, &[a, b]) => a == b && a.is_int() && ty.bits() == 2 * a.bits(),
        (Op::Low, [I128]) | (Op::MulWide { .. }, [I32, I32]) => ty == I64,
        (Op::High, &[a]) => a.bits() == 2 * ty.bits(),
        (Op::Result(_), [Tuple]) => ty.bits() > 0,
        (Op::ToGeneric(space), &[a]) => a == space.address_type() && ty == I64,
        (Op::ToSpace(space), [I64]) => ty == space.address_type(),
        (Op::IsSpace(_), [I64]) => ty == I1,
        (Op::Restrict, [I64, ..]) => ty == I64,
        (Op::Load(access), &[a]) => a == access.space.address_type() && is_stored(ty),
        (Op::LoadVector(access, ..), &[a]) => a == access.space.address_type() && ty == Tuple,
        (Op::Store(access), &[a, first, ref rest @ ..]) => {
            a == access.space.address_type() && is_stored(first) && rest.iter().all(|&other| other == first)
        }
        (Op::Copy { .. }, [I64, I64, I64]) | (Op::Fill(_), [I64, I8, I64]) | (Op::Forget, [I64]) => ty == Void,
        (Op::Describe(_), [_]) | (Op::Release, [I64]) => ty == Void,
        (Op::Atomic(atomic, space), &[a, ref values @ ..]) => {
            let count = usize::from(atomic.op != AtomicOp::Load) + usize::from(atomic.op == AtomicOp::CompareExchange);
            a == space.address_type() && values.len() == count && values.iter().all(|&value| ty == Void || value == ty)
        }
        (Op::Call(callee, _), args) => matches_call(body, &module.functions[callee].signature, args, ty),
        (Op::CallIndirect(signature), [args @ .., I64]) => matches_call(body, &module.signatures[signature], args, ty),
        (Op::Asm(asm, _), args) => module.asms[asm].inputs.len() == args.len(),
        (Op::Return, args) if body.passes_pieces => args == piece_types(own.result),
        (Op::Return, args) => args.first().copied().unwrap_or(Void) == own.result_type(),
        (Op::Fence(..) | Op::Jump | Op::Unreachable | Op::Trap, []) | (Op::Branch, [I1]) => true,
        _ => false,
    }
}

fn is_valid_cast(cast: Cast, from: Type, to: Type) -> bool {
    match cast {
        Cast::Trunc => from.is_int() && to.is_int() && to.bits() < from.bits(),
        Cast::ZExt | Cast::SExt => from.is_int() && to.is_int() && to.bits() > from.bits(),
        Cast::FloatToFloat => from.is_float() && to.is_float() && from != to,
        Cast::SignedToFloat | Cast::UnsignedToFloat => from.is_int() && to.is_float(),
        Cast::FloatToSigned | Cast::FloatToUnsigned => from.is_float() && to.is_int(),
        Cast::Bits => from.bits() == to.bits() && from != to,
    }
}

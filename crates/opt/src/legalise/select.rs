//! The last pass: leaves only what PTX has an instruction for, and picks the fused and wide forms that ptxas
//! would not find by itself.

use crate::Context;
use crate::editor::{Editor, Mode, sweep};
use crate::simplify::select_truth;
use base::IdVec;
use ir::{Binary, Block, Body, Cast, Compare, Effects, Flags, Inst, Op, Space, Ternary, Type, Unary, Value};

pub fn run(context: Context, body: &mut Body) {
    let claims = claims(body);
    sweep(context, body, Mode::Literal, &mut |editor: &mut Editor, value: Value| {
        let inst = editor.body[value].clone();
        if let Op::Store(_) = inst.op {
            return split_store(editor, value, &inst);
        }
        let improved =
            |editor: &mut Editor| (context.target.opt_level > 0).then(|| improve(editor, &inst, &claims)).flatten();
        if let Some(new) = make_legal(editor, &inst).or_else(|| improved(editor)) {
            editor.body.replace(value, new);
        }
    });
}

fn split_store(editor: &mut Editor, store: Value, inst: &Inst) {
    let (Op::Store(access), &[address, value]) = (inst.op, &inst.args[..]) else { return };
    if let Some(part) = Type::int_of_size(access.align.bytes()).filter(|part| part.size() < editor.ty(value).size()) {
        for offset in (0..editor.ty(value).size()).step_by(part.size() as usize) {
            let bytes = editor.extract(value, offset, part);
            editor.store_at(address, access, offset, bytes);
        }
        editor.body.remove(store);
    }
}

fn join_bytes(editor: &mut Editor, low: Value, high: Value) -> Value {
    let [low, high] = [low, high].map(|byte| editor.cast(Cast::ZExt, byte, Type::I16));
    let high = editor.binary_with(Binary::Shl, high, 8);
    editor.binary(Binary::Or, low, high)
}

fn truncate(editor: &mut Editor, value: Value, to: Type) -> Value {
    if to != Type::I1 {
        return editor.cast(Cast::Trunc, value, to);
    }
    let word = editor.resize(value, Type::I32, false);
    let bit = editor.binary_with(Binary::And, word, 1);
    editor.compare_with(Compare::Ne, bit, 0)
}

fn make_legal(editor: &mut Editor, inst: &Inst) -> Option<Value> {
    let (&first, ty) = (inst.args.first()?, inst.ty);
    let source = editor.ty(first);
    match inst.op {
        Op::Load(access) if access.align.bytes() < ty.size() => {
            Some(editor.assemble(0, ty, &mut |editor, offset, part| {
                if part == Type::I16 && access.align.bytes() == 1 {
                    let [low, high] = [0, 1].map(|byte| editor.load_at(first, access, offset + byte, Type::I8));
                    return Some(join_bytes(editor, low, high));
                }
                (part.size() <= access.align.bytes()).then(|| editor.load_at(first, access, offset, part))
            }))
        }
        Op::Concat if source == Type::I8 => Some(join_bytes(editor, first, inst.args[1])),
        Op::Select if ty == Type::I1 => Some(select_truth(editor, first, inst.args[1], inst.args[2])),
        Op::Cast(Cast::Trunc) if ty == Type::I1 => Some(truncate(editor, first, ty)),
        Op::Cast(cast @ (Cast::FloatToSigned | Cast::FloatToUnsigned)) if ty.bits() < 32 => {
            let word = editor.emit(Op::Cast(cast), Type::I32, inst.flags, &[first]);
            Some(truncate(editor, word, ty))
        }
        _ if source.is_int() && source.bits() < 32 => in_words(editor, inst, source),
        _ => None,
    }
}

/// Does an operation on narrow integers in 32 bits, if their registers cannot do it.
fn in_words(editor: &mut Editor, inst: &Inst, source: Type) -> Option<Value> {
    use Binary::*;
    let signed = match inst.op {
        Op::Binary(And | Or | Xor) => return None,
        Op::Binary(Add | Sub | Mul | Shl) if source != Type::I1 => return None,
        Op::Binary(_) | Op::Compare(_) if source == Type::I16 => return None,
        Op::Binary(op) => matches!(op, SDiv | SRem | AShr | SMin | SMax | SMulHigh),
        Op::Compare(op) => op.is_signed(),
        Op::Unary(op) => op == Unary::Abs,
        Op::Cast(cast @ (Cast::SignedToFloat | Cast::UnsignedToFloat)) if source == Type::I1 => {
            cast == Cast::SignedToFloat
        }
        _ => return None,
    };
    let args: ir::Args = inst.args.iter().map(|&arg| editor.resize(arg, Type::I32, signed)).collect();
    let is_high = matches!(inst.op, Op::Binary(SMulHigh | UMulHigh));
    let (op, unused) = (if is_high { Op::Binary(Mul) } else { inst.op }, i64::from(32 - source.bits()));
    let ty = if matches!(op, Op::Compare(_) | Op::Cast(_)) { inst.ty } else { Type::I32 };
    let result = editor.emit(op, ty, Flags::NONE, &args);
    let result = match op {
        Op::Unary(Unary::Clz) => editor.binary_with(Add, result, -unused),
        Op::Unary(Unary::BitReverse) => editor.binary_with(LShr, result, unused),
        _ if is_high => editor.binary_with(LShr, result, source.bits().into()),
        _ => result,
    };
    Some(if ty == inst.ty { result } else { truncate(editor, result, inst.ty) })
}

fn improve(editor: &mut Editor, inst: &Inst, claims: &IdVec<Value, Claim>) -> Option<Value> {
    match (inst.op, &inst.args[..]) {
        (Op::Binary(Binary::FAdd), &[a, b]) if inst.flags.intersects(Flags::CONTRACT) => {
            fuse(editor, inst, a, b, claims)
        }
        (Op::Binary(Binary::Mul), &[a, b]) if inst.ty == Type::I64 => multiply_wide(editor, a, b),
        (Op::Binary(Binary::Shl), &[a, amount]) if inst.ty == Type::I64 => {
            let factor = editor.int(Type::I64, 1 << editor.body.as_const(amount).filter(|&amount| amount < 31)?);
            multiply_wide(editor, a, factor)
        }
        (Op::Binary(Binary::Or), _) if inst.ty == Type::I32 => super::bytes::permute(editor, inst),
        (Op::Binary(Binary::UMulHigh), args) if inst.ty == Type::I32 => {
            let product = editor.emit(Op::MulWide { signed: false }, Type::I64, Flags::NONE, args);
            Some(editor.emit(Op::High, Type::I32, Flags::NONE, &[product]))
        }
        (Op::Compare(op), &[a, b]) if editor.ty(a) == Type::I64 => {
            let signed = [true, false]
                .into_iter()
                .find(|&signed| [a, b].iter().all(|&side| editor.fits_in(side, Type::I32, signed)))?;
            let [a, b] = [a, b].map(|side| editor.cast(Cast::Trunc, side, Type::I32));
            Some(editor.compare(if signed { op } else { op.with_sign(false) }, a, b))
        }
        (Op::Cast(Cast::SExt), &[byte]) if inst.ty == Type::I32 && editor.ty(byte) == Type::I8 => {
            let (word, amount) = editor.as_shift(Binary::LShr, editor.as_cast(Cast::Trunc, byte)?)?;
            (editor.ty(word) == Type::I32 && amount % 8 == 0).then(|| {
                // The byte, and three times its sign.
                let [zero, selector] = [0, 0x8880 + 0x1111 * (amount / 8)].map(|bits| editor.int(Type::I32, bits));
                editor.emit(Op::Ternary(Ternary::Permute), Type::I32, Flags::NONE, &[word, zero, selector])
            })
        }
        (Op::Cast(Cast::Trunc), &[shifted]) if inst.ty.bits() >= 16 => {
            let (whole, amount) = editor.as_shift(Binary::LShr, shifted)?;
            let is_high_half = amount == inst.ty.bits().into() && editor.ty(whole).bits() == 2 * inst.ty.bits();
            is_high_half.then(|| editor.emit(Op::High, inst.ty, Flags::NONE, &[whole]))
        }
        _ => None,
    }
}

/// Of two products in a sum, the one with the lesser claim is fused, and of equals the first. That is the choice that
/// nvcc is seen to make, so results round alike.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    /// `u32::MAX` if some use is no addition that could absorb a product.
    uses: u32,
    /// Grows with the position of the latest load or phi that the value depends on.
    lateness: u32,
}

fn claims(body: &Body) -> IdVec<Value, Claim> {
    const STEP: u32 = 1 << 8;
    let (mut claims, mut clock) = (body.value_table(Claim::default()), 0u32);
    for block in body.reverse_postorder() {
        clock = clock.saturating_add(STEP);
        for value in body.block_values(block) {
            let inst = &body[value];
            let is_sum =
                matches!(inst.op, Op::Binary(Binary::FAdd | Binary::FSub)) && inst.flags.intersects(Flags::CONTRACT);
            let weight = if is_sum { 1 } else { u32::MAX };
            inst.args.iter().for_each(|&arg| claims[arg].uses = claims[arg].uses.saturating_add(weight));
            let latest = inst.args.iter().map(|&arg| claims[arg].lateness).max().unwrap_or(0);
            claims[value].lateness = match inst.op {
                Op::Load(access) if access.space == Space::Param => 0,
                Op::Result(lane) => latest.saturating_add(lane),
                op if op != Op::Phi && op.effects() == Effects::NONE => latest.saturating_add(1),
                op => {
                    let lanes = if let Op::LoadVector(_, _, lanes) = op { lanes.into() } else { 1 };
                    let next = clock.saturating_add(lanes);
                    std::mem::replace(&mut clock, next)
                }
            };
        }
    }
    claims
}

/// Makes now the choice in each of these blocks' sums of two products, so that all copies of them round alike.
pub fn choose_fusions(body: &mut Body, blocks: impl Iterator<Item = Block>) {
    let mut known = None;
    for block in blocks {
        for sum in body[block].insts.clone() {
            let Inst { op: Op::Binary(Binary::FAdd), flags, ref args, .. } = body[sum] else { continue };
            let are_products =
                args.iter().all(|&arg| is_fusable(body, &body[sum], arg) && body[block].insts.contains(&arg));
            let Some(claims) =
                (flags.intersects(Flags::CONTRACT) && are_products).then(|| known.get_or_insert_with(|| claims(body)))
            else {
                continue;
            };
            if let Some(args) = fused_operands(body, claims, [args[0], args[1]], |_| true) {
                body[sum] = Inst {
                    op: Op::Ternary(Ternary::Fma),
                    flags: flags & Flags::FTZ,
                    args: args.into_iter().collect(),
                    ..body[sum]
                };
            }
        }
    }
}

fn is_fusable(body: &Body, sum: &Inst, term: Value) -> bool {
    body[term].op == Op::Binary(Binary::FMul) && body[term].flags == sum.flags
}

fn fused_operands(
    body: &Body,
    claims: &IdVec<Value, Claim>,
    [a, b]: [Value; 2],
    is_product: impl Fn(Value) -> bool,
) -> Option<[Value; 3]> {
    let is_open = |&(product, _): &(Value, Value)| is_product(product) && claims[product].uses != u32::MAX;
    let (product, addend) = [(a, b), (b, a)].into_iter().filter(is_open).min_by_key(|&(product, _)| claims[product])?;
    Some([body.arg(product, 0), body.arg(product, 1), addend])
}

fn fuse(editor: &mut Editor, sum: &Inst, a: Value, b: Value, claims: &IdVec<Value, Claim>) -> Option<Value> {
    let is_product = |term| is_fusable(editor.body, sum, term) && editor.home(term) == editor.block;
    let args = fused_operands(editor.body, claims, [a, b], is_product)?;
    Some(editor.emit(Op::Ternary(Ternary::Fma), sum.ty, sum.flags & Flags::FTZ, &args))
}

fn multiply_wide(editor: &mut Editor, a: Value, b: Value) -> Option<Value> {
    let is_widened = |value| editor.as_extension(value).is_some() || editor.body.as_const(value).is_some();
    let fits = |signed| [a, b].into_iter().all(|value| is_widened(value) && editor.fits_in(value, Type::I32, signed));
    let signed = [true, false].into_iter().find(|&signed| fits(signed))?;
    let args = [a, b].map(|value| match editor.as_extension(value) {
        Some((narrow, signed)) => editor.resize(narrow, Type::I32, signed),
        None => editor.int(Type::I32, editor.body.as_signed(value).unwrap_or(0)),
    });
    Some(editor.emit(Op::MulWide { signed }, Type::I64, Flags::NONE, &args))
}

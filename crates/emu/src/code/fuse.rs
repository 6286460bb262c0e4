//! Fuses `mul` with `add` and `sub` where ptxas does, so that results round as on a GPU.
//!
//! Neither may name a rounding, and both must flush alike. Every use of the product must be such a sum in its own basic
//! block, perhaps by way of `mov` or `neg`. Where a sum has two products, the one with fewer uses wins, or else the first.

use ptx::{Body, Instruction, Opcode, Operand, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::{has_result, overwrites_first_operand};
use super::order::block_starts;
use crate::float::Format;

struct Product {
    at: usize,
    /// The moves and negations of it.
    copies: Vec<usize>,
    /// Each sum, the product's operand in it, and whether that is negated.
    sums: Vec<(usize, usize, bool)>,
    has_other_uses: bool,
}

/// The type of a floating-point instruction that leaves its rounding open, and whether it flushes.
fn open_form(instruction: &Instruction, also: &[&str]) -> Option<(Type, bool)> {
    let ty = instruction.modifiers.last().and_then(|name| Type::named(name)).filter(|&ty| Format::of(ty).is_some())?;
    let others = &instruction.modifiers[..instruction.modifiers.len() - 1];
    others.iter().all(|name| *name == "ftz" || also.contains(name)).then_some((ty, others.contains(&"ftz")))
}

fn register(operand: &Operand) -> Option<usize> {
    if let Operand::Register(index) = *operand { Some(index) } else { None }
}

/// Calls `visit` with each register that an instruction reads, and the operand that it is in.
fn reads(instruction: &Instruction, mut visit: impl FnMut(usize, usize)) {
    for (index, operand) in instruction.operands.iter().enumerate().skip(overwrites_first_operand(instruction).into()) {
        operand.walk(&mut |part| register(part).into_iter().for_each(|found| visit(found, index)));
    }
}

fn writes(instruction: &Instruction, mut visit: impl FnMut(usize)) {
    let first = instruction.operands.first().filter(|_| has_result(instruction) || instruction.opcode == Opcode::Call);
    first.inspect(|first| first.walk(&mut |part| register(part).into_iter().for_each(&mut visit)));
}

/// The registers that some block reads before it writes them.
fn carried(body: &Body, blocks: &[std::ops::Range<usize>]) -> FxHashSet<usize> {
    let mut carried: FxHashSet<usize> = body.formals.iter().filter_map(register).collect();
    let mut written_in = vec![usize::MAX; body.registers.len()];
    for (block, range) in blocks.iter().enumerate() {
        for instruction in &body.instructions[range.clone()] {
            let is_guarded_result =
                |operand| operand == 0 && has_result(instruction) && instruction.opcode != Opcode::Wgmma;
            reads(instruction, |found, operand| {
                carried.extend((written_in[found] != block && !is_guarded_result(operand)).then_some(found));
            });
            if overwrites_first_operand(instruction) {
                writes(instruction, |found| written_in[found] = block);
            }
        }
    }
    carried
}

fn products(body: &Body, block: std::ops::Range<usize>, carried: &FxHashSet<usize>) -> Vec<Product> {
    let (mut products, mut held) = (Vec::<Product>::new(), FxHashMap::<usize, (usize, bool)>::default());
    for at in block {
        let (instruction, mut result) = (&body.instructions[at], None);
        let target = instruction.operands.first().and_then(register).filter(|_| instruction.guard.is_none());
        reads(instruction, |found, operand| {
            let Some(&(index, negated)) = held.get(&found) else { return };
            let product = &mut products[index];
            let (form, is_whole) =
                (open_form(&body.instructions[product.at], &[]), instruction.operands[operand].parts().is_empty());
            let negates = instruction.opcode == Opcode::Neg && open_form(instruction, &[]).is_some();
            match instruction.opcode {
                Opcode::Add | Opcode::Sub if is_whole && operand > 0 && open_form(instruction, &["sat"]) == form => {
                    product.has_other_uses |= product.sums.last().is_some_and(|sum| sum.0 == at);
                    product.sums.push((at, operand, negated));
                }
                opcode if is_whole && target.is_some() && (opcode == Opcode::Mov || negates) => {
                    product.copies.push(at);
                    result = Some((index, negated != negates));
                }
                _ => product.has_other_uses = true,
            }
        });
        if instruction.opcode == Opcode::Mul && target.is_some() && open_form(instruction, &[]).is_some() {
            result = Some((products.len(), false));
            products.push(Product { at, copies: Vec::new(), sums: Vec::new(), has_other_uses: false });
        }
        writes(instruction, |found| _ = held.remove(&found));
        held.extend(target.zip(result));
    }
    held.iter()
        .filter(|(found, _)| carried.contains(found))
        .for_each(|(_, &(index, _))| products[index].has_other_uses = true);
    products.retain(|product| !product.has_other_uses && !product.sums.is_empty());
    products
}

pub fn products_and_sums(body: &mut Body<'static>) {
    if !body.instructions.iter().any(|found| found.opcode == Opcode::Mul && open_form(found, &[]).is_some()) {
        return;
    }
    let starts = block_starts(&body.instructions);
    let ends = starts[1..].iter().copied().chain([body.instructions.len()]);
    let blocks: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
    let carried = carried(body, &blocks);
    let mut found: Vec<Product> = blocks.into_iter().flat_map(|block| products(body, block, &carried)).collect();
    found.sort_by_key(|product| (product.sums.len(), product.sums[0].1));
    let mut replacements = FxHashMap::<usize, Vec<Instruction>>::default();
    for product in found {
        if product.sums.iter().all(|sum| !replacements.contains_key(&sum.0)) {
            fuse(body, &product, &mut replacements);
        }
    }
    let (old, mut moved_to) = (std::mem::take(&mut body.instructions), Vec::new());
    for (at, instruction) in old.into_iter().enumerate() {
        moved_to.push(body.instructions.len());
        body.instructions.extend(replacements.remove(&at).unwrap_or_else(|| vec![instruction]));
    }
    moved_to.push(body.instructions.len());
    super::order::retarget(&mut body.instructions, |at| moved_to[at]);
}

fn fuse(body: &mut Body<'static>, product: &Product, replacements: &mut FxHashMap<usize, Vec<Instruction<'static>>>) {
    let multiply = body.instructions[product.at].clone();
    let (Some((ty, _)), [_, a, b]) = (open_form(&multiply, &[]), &multiply.operands[..]) else { return };
    let type_name = multiply.modifiers[multiply.modifiers.len() - 1];
    let last = product.sums[product.sums.len() - 1].0;
    // Emits a move or a negation into a new register.
    let mut copy = |opcode: Opcode, value: &Operand<'static>, near: &Instruction<'static>, into: &mut Vec<_>| {
        body.registers.push(ty);
        let result = Operand::Register(body.registers.len() - 1);
        let (modifiers, operands) = (vec![type_name], vec![result.clone(), value.clone()]);
        into.push(Instruction { guard: None, opcode, mnemonic: opcode.name(), modifiers, operands, ..*near });
        result
    };
    let mut kept = Vec::new();
    let [a, b] = [a, b].map(|factor| {
        let mut is_overwritten = false;
        let between = &body.instructions[product.at + 1..last];
        between.iter().for_each(|other| writes(other, |found| is_overwritten |= register(factor) == Some(found)));
        if is_overwritten { copy(Opcode::Mov, factor, &multiply, &mut kept) } else { factor.clone() }
    });
    replacements.insert(product.at, kept);
    replacements.extend(product.copies.iter().map(|&at| (at, Vec::new())));
    for &(at, operand, negated) in &product.sums {
        let (sum, mut emitted) = (&body.instructions[at], Vec::new());
        let mut signed = |value: &Operand<'static>, negates: bool| {
            if negates { copy(Opcode::Neg, value, sum, &mut emitted) } else { value.clone() }
        };
        let is_subtracted = |index: usize| sum.opcode == Opcode::Sub && index == 2;
        let (a, c) = (
            signed(&a, negated != is_subtracted(operand)),
            signed(&sum.operands[3 - operand], is_subtracted(3 - operand)),
        );
        let operands = vec![sum.operands[0].clone(), a, b.clone(), c];
        emitted.push(Instruction { opcode: Opcode::Fma, mnemonic: Opcode::Fma.name(), operands, ..sum.clone() });
        replacements.insert(at, emitted);
    }
}

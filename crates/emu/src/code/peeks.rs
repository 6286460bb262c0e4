//! Finds the plain loads that only peek at what an atomic operation will settle, as the first read of a compare-and-swap
//! loop does, or the test in `if (x > *most) atomicMax(most, x)`. They do not race with other atomics.

use std::hash::BuildHasher;

use ptx::{Body, Instruction, Literal, Opcode, Operand, Space};
use rustc_hash::FxBuildHasher;

use super::frame::has_result;
use super::order::{falls_through, targets};

/// How far back the computation of an address is followed.
const DEPTH: u32 = 5;

/// For global and for shared memory, a bit for each address that an atomic may update before the next barrier.
type Updated = [u64; 2];

/// See [`super::OpInfo`].
pub struct Role {
    pub peeks: bool,
    pub sets_bits: bool,
}

struct Addresses<'a> {
    /// Of each register that only one instruction writes.
    definitions: Vec<Option<&'a Instruction<'static>>>,
}

impl<'a> Addresses<'a> {
    fn of(body: &'a Body<'static>) -> Addresses<'a> {
        let (mut definitions, mut is_written) = (vec![None; body.registers.len()], vec![false; body.registers.len()]);
        for instruction in body.instructions.iter().filter(|instruction| has_result(instruction)) {
            if let Some(&Operand::Register(index)) = instruction.operands.first() {
                definitions[index] = (!std::mem::replace(&mut is_written[index], true)).then_some(instruction);
            }
        }
        Addresses { definitions }
    }

    /// It is the same for two ways of adding up the same address.
    fn digest(&self, operand: &Operand, depth: u32) -> u64 {
        let sum = |parts: &[Operand], depth| parts.iter().map(|it| self.digest(it, depth)).fold(0, u64::wrapping_add);
        match *operand {
            Operand::Address(ref parts) => sum(parts, depth),
            Operand::Offset(ref base, offset) => self.digest(base, depth).wrapping_add_signed(offset),
            Operand::Literal(Literal::Integer(value)) => value as u64,
            Operand::Symbol(name) => FxBuildHasher.hash_one(name),
            Operand::Variable(index) => FxBuildHasher.hash_one((index, 0)),
            Operand::Register(index) => match self.definitions[index].filter(|_| depth > 0) {
                Some(found) if matches!(found.opcode, Opcode::Mov | Opcode::Cvta | Opcode::Add) => {
                    sum(&found.operands[1..], depth - 1)
                }
                _ => FxBuildHasher.hash_one((index, 1)),
            },
            _ => 0,
        }
    }

    fn address(&self, instruction: &Instruction) -> u64 {
        let address = instruction.operands.iter().find(|operand| matches!(operand, Operand::Address(_)));
        address.map_or(0, |address| self.digest(address, DEPTH))
    }

    fn merges_bits(&self, value: Option<&Operand>, depth: u32) -> bool {
        let Some(&Operand::Register(index)) = value.filter(|_| depth > 0) else { return false };
        self.definitions[index].is_some_and(|found| match found.opcode {
            Opcode::Mov | Opcode::Cvt => self.merges_bits(found.operands.get(1), depth - 1),
            opcode => matches!(opcode, Opcode::Or | Opcode::Bfi | Opcode::Lop3),
        })
    }

    fn swaps_bits_in(&self, instruction: &Instruction) -> bool {
        instruction.modifiers.contains(&"cas") && self.merges_bits(instruction.operands.get(3), DEPTH)
    }

    fn used_by(&self, instruction: &Instruction) -> Updated {
        let bit = 1 << (self.address(instruction) % 61);
        // A sum is tested only against a limit. What other atomics and calls update may be read in any roundabout way.
        let is_exact = instruction.opcode == Opcode::Ld || instruction.modifiers.contains(&"add");
        let space = instruction.modifiers.iter().find_map(|modifier| Space::named(modifier));
        let reaches = [Space::Global, Space::Shared].map(|own| space.is_none_or(|space| space == own));
        reaches.map(|reaches| if is_exact { bit } else { !0 } * u64::from(reaches))
    }
}

/// The role of each instruction, if any may have one.
pub fn find(body: &Body<'static>) -> Vec<Role> {
    let instructions = &body.instructions[..];
    let updates = |found: &Instruction| matches!(found.opcode, Opcode::Atom | Opcode::Red | Opcode::Call);
    if !instructions.iter().any(updates) {
        return Vec::new();
    }
    let (addresses, mut ahead) = (Addresses::of(body), vec![Updated::default(); instructions.len() + 1]);
    // The second pass goes round the loops.
    for (at, instruction) in (0..2).flat_map(|_| instructions.iter().enumerate().rev()) {
        let next = targets(instruction).into_iter().chain(falls_through(instruction).then_some(at + 1));
        let all = next.map(|next| ahead[next]).chain(updates(instruction).then(|| addresses.used_by(instruction)));
        let is_barrier = matches!(instruction.opcode, Opcode::Bar | Opcode::Barrier);
        ahead[at] = all.filter(|_| !is_barrier).fold([0; 2], |[a, b], [c, d]| [a | c, b | d]);
    }
    let swaps = instructions.iter().filter(|found| addresses.swaps_bits_in(found));
    let words: Vec<u64> = swaps.map(|swap| addresses.address(swap)).collect();
    let role = |(found, ahead): (&Instruction, Updated)| {
        let is_ahead = || addresses.used_by(found).iter().zip(ahead).any(|(own, ahead)| own & ahead != 0);
        let peeks = found.opcode == Opcode::Ld && is_ahead();
        Role { peeks, sets_bits: peeks && words.contains(&addresses.address(found)) || addresses.swaps_bits_in(found) }
    };
    instructions.iter().zip(ahead).map(role).collect()
}

//! Virtual registers. A phi shares one with its operands, and an `asm` output with its tied input, wherever their
//! lives do not overlap. That leaves few moves, and none between asynchronous matrix products, which they would stall.

use crate::lives::{Life, Walk, overlaps};
use base::{HashMap, IdVec};
use ir::{AsmInput, Binary, Block, Body, Module, Op, Type, Value};
use std::fmt;

/// The declared type and the prefix of each class of registers.
pub const CLASSES: [(&str, &str); 7] =
    [("pred", "%p"), ("b16", "%rs"), ("b32", "%r"), ("b64", "%rd"), ("f32", "%f"), ("f64", "%fd"), ("b128", "%rq")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    class: u8,
    number: u32,
}

impl Register {
    /// An `I128` lives in two consecutive 64-bit registers.
    pub fn high(self) -> Register {
        Register { number: self.number + 1, ..self }
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(CLASSES[self.class as usize].1)?;
        self.number.fmt(f)
    }
}

pub struct Registers {
    pub counts: [u32; 7],
    /// Whether an emitted instruction reads the value.
    pub is_read: IdVec<Value, bool>,
    /// The value that takes each result of a tuple.
    pub results: HashMap<(Value, u32), Value>,
    assigned: IdVec<Value, Option<Register>>,
    /// Union-find over the values that share a register.
    leader: IdVec<Value, Value>,
    lives: HashMap<Value, Life>,
    spans: IdVec<Block, (u32, u32)>,
}

/// Splits a constant offset, which the instruction can hold, from an address.
pub fn split_address(body: &Body, address: Value) -> (Value, i64) {
    let (mut base, mut offset) = (address, 0i64);
    while body[base].op == Op::Binary(Binary::PtrAdd) {
        let sum = body.as_signed(body[base].args[1]).and_then(|more| offset.checked_add(more));
        let Some(sum) = sum.filter(|&sum| i32::try_from(sum).is_ok()) else { break };
        (base, offset) = (body[base].args[0], sum);
    }
    (base, offset)
}

/// The values whose registers the instruction reads.
fn operands(body: &Body, value: Value) -> impl Iterator<Item = Value> {
    let has_address = matches!(body[value].op, Op::Load(_) | Op::LoadVector(..) | Op::Store(_) | Op::Atomic(..));
    let args = body[value].args.iter().filter(move |_| !body[value].op.is_description()).enumerate();
    args.map(move |(index, &arg)| if has_address && index == 0 { split_address(body, arg).0 } else { arg })
}

impl Registers {
    pub fn new(module: &Module, body: &Body, order: &[Block]) -> Registers {
        let mut registers = Registers::unshared(body, order);
        let wishes = registers.wishes(module, body, order);
        registers.find_lives(module, body, order, wishes.iter().flat_map(|&(a, b)| [a, b]));
        wishes.into_iter().for_each(|(a, b)| registers.try_share(a, b));
        registers
    }

    /// The most 32-bit registers that computed values take at one time.
    pub fn most_live(module: &Module, body: &Body, order: &[Block]) -> u32 {
        let mut registers = Registers::unshared(body, order);
        let held: Vec<Value> =
            body.all_values().filter(|&value| registers.is_read[value] && body[value].ty != Type::I1).collect();
        registers.find_lives(module, body, order, held.into_iter());
        let mut changes = Vec::new();
        for (&value, life) in &registers.lives {
            let words = body[value].ty.size().div_ceil(4) as i32;
            changes.extend(life.iter().flat_map(|(&start, &end)| [(start, words), (end, -words)]));
        }
        changes.sort_unstable();
        changes.into_iter().fold((0, 0), |(live, most), (_, change)| (live + change, most.max(live + change))).1 as u32
    }

    fn unshared(body: &Body, order: &[Block]) -> Registers {
        let mut registers = Registers {
            counts: [0; 7],
            is_read: body.value_table(false),
            results: HashMap::default(),
            assigned: body.value_table(None),
            leader: body.values.ids().collect::<Vec<_>>().into(),
            lives: HashMap::default(),
            spans: body.block_table((0, 0)),
        };
        registers.find_reads(body, order);
        registers
    }

    pub fn is_emitted(&self, body: &Body, value: Value) -> bool {
        self.is_read[value] || body[value].op.effects().is_needed_without_uses()
    }

    fn find_reads(&mut self, body: &Body, order: &[Block]) {
        let values = order.iter().flat_map(|&block| body.block_values(block));
        let mut pending: Vec<Value> = values.filter(|&value| self.is_emitted(body, value)).collect();
        while let Some(value) = pending.pop() {
            if let Op::Result(index) = body[value].op {
                self.leader[value] = *self.results.entry((body[value].args[0], index)).or_insert(value);
            }
            pending.extend(operands(body, value).filter(|&arg| !std::mem::replace(&mut self.is_read[arg], true)));
        }
    }

    /// The value that takes an output of an instruction with one result or several.
    pub fn output(&self, body: &Body, value: Value, index: u32) -> Option<Value> {
        if body[value].ty == Type::Tuple { self.results.get(&(value, index)).copied() } else { Some(value) }
    }

    /// The pairs that would save a move by sharing, the most valuable first.
    fn wishes(&mut self, module: &Module, body: &Body, order: &[Block]) -> Vec<(Value, Value)> {
        let (mut tied, mut merged) = (Vec::new(), Vec::new());
        for value in
            order.iter().flat_map(|&block| body.block_values(block)).filter(|&value| self.is_emitted(body, value))
        {
            match body[value].op {
                Op::Phi => merged.extend(body[value].args.iter().map(|&arg| (value, arg))),
                Op::Asm(asm, _) => {
                    for (input, &arg) in module.asms[asm].inputs.iter().zip(&body[value].args) {
                        if let AsmInput::Tied(index) = *input {
                            tied.extend(self.output(body, value, index).map(|output| (output, arg)));
                        }
                    }
                }
                _ => {}
            }
        }
        tied.extend(merged.into_iter().rev());
        tied.retain(|&(a, b)| body[a].ty == body[b].ty);
        tied.into_iter().map(|(a, b)| (self.find(a), self.find(b))).collect()
    }

    fn find_lives(&mut self, module: &Module, body: &Body, order: &[Block], values: impl Iterator<Item = Value>) {
        let mut uses: HashMap<Value, Vec<(Block, u32)>> = HashMap::default();
        uses.extend(values.filter(|&value| !body[value].op.is_leaf()).map(|value| (value, Vec::new())));
        let (mut definitions, mut position) = (body.value_table((Block::ENTRY, 0)), 0);
        for &block in order {
            self.spans[block] = (position, position + 2 * body[block].insts.len() as u32 + 2);
            body[block].phis.iter().for_each(|&phi| definitions[phi] = (block, position));
            for &value in &body[block].insts {
                position += 2;
                let is_result = matches!(body[value].op, Op::Result(_));
                definitions[value] = if is_result { definitions[body[value].args[0]] } else { (block, position + 1) };
            }
            position += 2;
        }
        for &block in order {
            for value in body.block_values(block).filter(|&value| self.is_emitted(body, value)) {
                for (index, arg) in operands(body, value).enumerate() {
                    let Some(uses) = uses.get_mut(&self.leader[arg]) else { continue };
                    let written = definitions[value].1;
                    uses.push(match body[value].op {
                        Op::Phi => (body[block].preds[index], self.spans[body[block].preds[index]].1),
                        // Assembly may write an output before it has read every input.
                        Op::Asm(asm, _) if !matches!(module.asms[asm].inputs[index], AsmInput::Tied(_)) => {
                            (block, written + 1)
                        }
                        _ => (block, written),
                    });
                }
            }
        }
        let mut walk = Walk::new(body, order, &self.spans);
        self.lives.extend(uses.into_iter().map(|(value, uses)| (value, walk.life(value, definitions[value], uses))));
    }

    fn find(&mut self, mut value: Value) -> Value {
        while self.leader[value] != value {
            self.leader[value] = self.leader[self.leader[value]];
            value = self.leader[value];
        }
        value
    }

    fn try_share(&mut self, a: Value, b: Value) {
        let (a, b) = (self.find(a), self.find(b));
        let (Some(first), Some(second)) = (self.lives.get(&a), self.lives.get(&b)) else { return };
        let (short, long) = if first.len() < second.len() { (a, b) } else { (b, a) };
        if self.lives[&short].iter().all(|(&start, &end)| !overlaps(&self.lives[&long], (start, end))) {
            let ranges = self.lives.remove(&short).unwrap_or_default();
            self.lives.entry(long).or_default().extend(ranges);
            self.leader[short] = long;
        }
    }

    /// Whether the register of `phi` holds something that is needed on entry to `block`.
    pub fn is_busy_at(&mut self, phi: Value, block: Block) -> bool {
        let (leader, start) = (self.find(phi), self.spans[block].0);
        overlaps(&self.lives[&leader], (start, start + 1))
    }

    pub fn of(&mut self, value: Value, ty: Type) -> Register {
        let leader = self.find(value);
        self.assigned[leader].unwrap_or_else(|| {
            let register = self.fresh(ty);
            *self.assigned[leader].insert(register)
        })
    }

    pub fn fresh(&mut self, ty: Type) -> Register {
        match ty {
            Type::I1 => self.take(0, 1),
            Type::I8 | Type::I16 => self.take(1, 1),
            Type::I32 => self.take(2, 1),
            Type::I64 => self.take(3, 1),
            Type::I128 => self.take(3, 2),
            Type::F32 => self.take(4, 1),
            Type::F64 => self.take(5, 1),
            Type::Void | Type::Tuple => unreachable!("no register holds {ty}"),
        }
    }

    /// A true 128-bit register, for the few instructions that take one.
    pub fn fresh_wide(&mut self) -> Register {
        self.take(6, 1)
    }

    fn take(&mut self, class: u8, count: u32) -> Register {
        self.counts[class as usize] += count;
        Register { class, number: self.counts[class as usize] - count + 1 }
    }
}

//! Chooses which of a loop's invariant values to hoist. Each holds a register for the whole loop, and ptxas spills
//! rather than computing it again. What stays, ptxas can still hoist if it finds registers to spare.

use super::Shape;
use crate::analysis::cost::{cost, cost_of_blocks};
use base::{HashMap, HashSet};
use ir::{Binary, Body, Cast, Module, Op, Space, Type, Value};

/// The registers that hoisted values may take: any values, and those that save much work.
const FOR_ANY: u64 = 16;
const FOR_COSTLY: u64 = 64;
const MOST_PLACES: usize = 8;
const COSTLY: f32 = 8.0;
/// The part of the loop's work that a register must save.
const LEAST_SHARE: f32 = 0.004;

#[derive(Default)]
pub struct Invariants {
    /// Each after its operands.
    order: Vec<Value>,
    /// How many uses each has in the loop.
    uses: HashMap<Value, u32>,
}

/// Whether the value costs nothing where it is used, being part of an address or of a wide multiply-add.
fn folds_into_use(body: &Body, value: Value) -> bool {
    let inst = &body[value];
    let is_widened =
        |value: Value| matches!(body[value].op, Op::Cast(Cast::SExt | Cast::ZExt)) && body[value].ty == Type::I64;
    match inst.op {
        Op::Binary(Binary::PtrAdd) => body.as_const(inst.args[1]).is_some(),
        Op::Binary(Binary::Shl | Binary::Mul) => body.as_const(inst.args[1]).is_some() && is_widened(inst.args[0]),
        _ => is_widened(value),
    }
}

impl Invariants {
    pub fn push(&mut self, value: Value) {
        self.order.push(value);
        self.uses.insert(value, 0);
    }

    pub fn is_empty(&self) -> bool {
        self.order.is_empty()
    }

    pub fn contains(&self, value: Value) -> bool {
        self.uses.contains_key(&value)
    }

    pub fn choose(mut self, module: &Module, body: &Body, shape: Shape) -> HashSet<Value> {
        let (mut frontier, mut pending) = (Vec::new(), Vec::new());
        for value in shape.blocks.iter().flat_map(|&block| body.block_values(block)) {
            let is_varying = !self.contains(value);
            for &arg in &body[value].args {
                let Some(uses) = self.uses.get_mut(&arg) else { continue };
                *uses += 1;
                frontier.extend(is_varying.then_some(arg));
            }
        }
        // The passes that count iterations need the bounds and steps outside, and unswitching its conditions.
        for (from, _) in shape.exits(body) {
            let condition = body[body.terminator(from)].args[0];
            pending.extend(body[condition].args.iter().chain([&condition]).filter(|_| body[condition].op != Op::Phi));
        }
        let tests = shape.blocks.iter().map(|&block| &body[body.terminator(block)]);
        pending.extend(tests.flat_map(|test| &test.args).filter(|&&condition| self.contains(condition)).take(2));
        let steps = body[shape.header].phis.iter().map(|&phi| &body[shape.incoming(body, phi).1]);
        let steps = steps.filter(|next| matches!(next.op, Op::Binary(Binary::Add | Binary::PtrAdd)));
        pending.extend(steps.flat_map(|next| &next.args));
        // A place that is stored to can only be kept in a register once its address is outside.
        let stores = shape.insts(body).filter(|&value| matches!(body[value].op, Op::Store(_)));
        pending.extend(
            stores.map(|store| body[store].args[0]).filter(|&address| self.contains(address)).take(MOST_PLACES),
        );
        let least = cost_of_blocks(module, body, shape.blocks) as f32 * LEAST_SHARE;
        pending.extend(self.most_valuable(module, body, frontier, least));
        let mut chosen = HashSet::default();
        while let Some(value) = pending.pop() {
            if self.contains(value) && chosen.insert(value) {
                pending.extend(&body[value].args);
            }
        }
        chosen
    }

    /// Of the values that the rest of the loop uses, those that save the most work for each register.
    fn most_valuable(&self, module: &Module, body: &Body, mut frontier: Vec<Value>, least: f32) -> Vec<Value> {
        let mut savings: HashMap<Value, f32> = HashMap::default();
        for &value in &self.order {
            let own = match body[value].op {
                // ptxas does not know that the loop leaves the memory alone.
                Op::Load(access) if !matches!(access.space, Space::Param | Space::Constant) => COSTLY,
                _ => cost(module, body, value) as f32,
            };
            let shares: f32 =
                body[value].args.iter().filter_map(|arg| Some(savings.get(arg)? / self.uses[arg] as f32)).sum();
            savings.insert(value, own + shares);
        }
        for value in &mut frontier {
            while self.contains(*value) && folds_into_use(body, *value) {
                *value = body[*value].args[0];
            }
        }
        frontier.retain(|&value| self.contains(value));
        let registers = |value: Value| body[value].ty.size().div_ceil(4).max(1);
        let worth = |value: Value| savings[&value] / registers(value) as f32;
        frontier.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)).then(a.cmp(&b)));
        frontier.dedup();
        let mut taken = 0;
        frontier.retain(|&value| {
            taken += registers(value);
            worth(value) >= least && taken <= if savings[&value] >= COSTLY { FOR_COSTLY } else { FOR_ANY }
        });
        frontier
    }
}

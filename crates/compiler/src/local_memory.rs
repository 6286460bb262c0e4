//! The objects that the optimiser has not been able to keep in registers, and why.

use base::{Diagnostic, HashSet, Sources, Warning};
use ir::{Binary, Body, Module, Op, Slot, Symbol, Value};

/// How many additions and choices an address is followed through.
const LONGEST_DERIVATION: u32 = 8;

pub(super) fn warnings(module: &Module, sources: &Sources) -> Vec<Diagnostic> {
    let bodies = module.functions.values().filter_map(|function| function.body.as_ref());
    bodies.flat_map(|body| of_body(module, body, sources)).collect()
}

fn of_body(module: &Module, body: &Body, sources: &Sources) -> Vec<Diagnostic> {
    let (mut explained, mut warnings) = (HashSet::default(), Vec::new());
    // The first uses tend to be those of its initialiser.
    for value in body.all_values().collect::<Vec<_>>().into_iter().rev() {
        let inst = &body.values[value];
        for index in 0..inst.args.len() {
            let Some((slot, varies)) = slot_of(body, body.arg(value, index), LONGEST_DERIVATION) else { continue };
            let reason = match inst.op {
                // That buffer is no object of the user's.
                Op::Call(callee, _) if module.functions[callee].name == "vprintf" => continue,
                Op::Call(..) | Op::CallIndirect(_) => "its address is passed to a function that is not inlined",
                Op::Asm(..) => "its address is an operand of assembly",
                Op::Store(_) if index > 0 => "its address is stored",
                Op::Load(_) | Op::LoadVector(..) | Op::Store(_) | Op::Copy { .. } | Op::Fill(_) if varies => {
                    "this index is not known at compile time; unrolling a loop may make it so"
                }
                _ => continue,
            };
            if let Some(loc) = body.user_loc(inst.site, sources).filter(|_| explained.insert(slot)) {
                let message =
                    format!("an object of {} bytes stays in local memory, because {reason}", body.slots[slot].size);
                warnings.push(Diagnostic::warning(Warning::LocalMemory, loc, message));
            }
        }
    }
    warnings
}

/// The slot that an address is in, and whether the place in it is found only at run time.
fn slot_of(body: &Body, address: Value, steps: u32) -> Option<(Slot, bool)> {
    let (inst, steps) = (&body.values[address], steps.checked_sub(1)?);
    let mut operands = (0..inst.args.len()).map(|index| body.arg(address, index));
    let is_fixed = match inst.op {
        Op::Address(Symbol::Slot(slot), _) => return Some((slot, false)),
        Op::ToGeneric(_) | Op::ToSpace(_) | Op::Cast(_) => true,
        Op::Binary(Binary::PtrAdd | Binary::Add) => operands.clone().any(|operand| body.as_const(operand).is_some()),
        Op::Phi | Op::Select => false,
        _ => return None,
    };
    operands.find_map(|operand| slot_of(body, operand, steps)).map(|(slot, varies)| (slot, varies || !is_fixed))
}

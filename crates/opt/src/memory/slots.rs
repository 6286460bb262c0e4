//! Removes what keeps a slot in memory.

use crate::Context;
use crate::analysis::origins::{Object, Origins, Place, split_offset};
use base::IdVec;
use ir::{Binary, Block, Body, Dominators, Inst, Op, Slot, Space, Symbol, Type, Value};

#[derive(Clone, Default)]
struct Usage {
    is_read: bool,
    writes: Vec<Value>,
    forgets: Vec<Value>,
}

/// A slot that is only ever a copy of unchanging memory, such as a kernel's parameter, gives way to that memory.
/// One that is never read goes too.
pub fn forward_copies(context: Context, body: &mut Body) -> bool {
    if !super::scalars::has_slots(body) {
        return false;
    }
    let origins = Origins::new(context, body);
    let mut usages: IdVec<Slot, Usage> = vec![Usage::default(); body.slots.len()].into();
    for value in body.all_values() {
        for (operand, &arg) in body[value].args.iter().enumerate() {
            let Some(Object::Symbol(Symbol::Slot(slot))) = origins.of(arg).object else { continue };
            match (body[value].op, operand) {
                (Op::Forget, _) => usages[slot].forgets.push(value),
                (Op::Store(_) | Op::Copy { .. } | Op::Fill(_) | Op::Atomic(..), 0) => usages[slot].writes.push(value),
                (Op::Binary(Binary::PtrAdd) | Op::Phi | Op::Select, _) => {}
                _ => usages[slot].is_read = true,
            }
        }
    }
    let mut changed = false;
    for (slot, usage) in usages.iter().filter(|&(slot, _)| !origins.has_escaped(Object::Symbol(Symbol::Slot(slot)))) {
        let is_plain = usage.writes.iter().all(|&write| Place::written_by(body, write).is_some());
        let is_removable = match usage.writes[..] {
            [] => false,
            [copy] if usage.is_read => is_plain && redirect_to_source(context, body, slot, copy),
            _ => is_plain && !usage.is_read,
        };
        if is_removable {
            usage.writes.iter().chain(&usage.forgets).for_each(|&write| body.remove(write));
            changed = true;
        }
    }
    body.sweep();
    if changed {
        // Copies of the copies are next.
        forward_copies(context, body);
    }
    changed
}

fn redirect_to_source(context: Context, body: &mut Body, slot: Slot, copy: Value) -> bool {
    let (Op::Copy { from, .. }, Some(source)) = (body[copy].op, Place::read_by(body, copy)) else { return false };
    let Op::Address(symbol, _) = body[source.base].op else { return false };
    let is_constant = match symbol {
        Symbol::Param(_) => context.function.kernel.is_some(),
        Symbol::Global(id) => {
            context.module.globals[id].immutable || context.module.space_of(symbol) == Space::Constant
        }
        _ => false,
    };
    let address = body.arg(copy, 0);
    let is_whole = body[address].op.is_leaf() && source.size == Some(body.slots[slot].size);
    if !is_constant || !is_whole || from.align < body.slots[slot].align {
        return false;
    }
    let args =
        [body.leaf(Op::Address(symbol, Space::Generic), Type::PTR), body.constant(Type::I64, source.offset as u64)];
    let moved = body.values.push(Inst::new(Op::Binary(Binary::PtrAdd), Type::PTR, &args));
    body[Block::ENTRY].insts.insert(0, moved);
    body.replace(address, moved);
    true
}

fn is_in_slot(body: &Body, address: Value) -> bool {
    matches!(body[split_offset(body, address).0].op, Op::Address(Symbol::Slot(_), _))
}

/// Whether `place` can be read even on a path that would not, if it is based on `pointer` instead.
fn is_readable(body: &Body, pointer: Value, place: Place) -> bool {
    let (base, offset) = split_offset(body, pointer);
    let Op::Address(Symbol::Slot(slot), _) = body[base].op else { return false };
    let start = u64::try_from(i128::from(offset) + i128::from(place.offset));
    start
        .ok()
        .zip(place.size)
        .is_some_and(|(start, size)| start.saturating_add(size) <= body.slots[slot].size && start % size.max(1) == 0)
}

fn chooses_slots(body: &Body, value: Value) -> bool {
    let args = &body[value].args;
    let is_choice_or_slot = |&arg: &Value| {
        let base = split_offset(body, arg).0;
        is_in_slot(body, base)
            || body[base].op == Op::Phi && body[base].args.iter().any(|&inner| is_in_slot(body, inner))
    };
    match body[value].op {
        Op::Phi => args.iter().any(is_choice_or_slot),
        Op::Select => args[1..].iter().all(|&arg| is_in_slot(body, arg)),
        _ => false,
    }
}

/// A load through a choice of pointers, as after `std::max`, becomes a choice of loads.
pub fn unmerge_loads(context: Context, body: &mut Body) -> bool {
    if body.slots.is_empty() {
        return false;
    }
    let is_candidate = |&load: &Value| {
        matches!(body[load].op, Op::Load(_))
            && Place::read_by(body, load).is_some_and(|place| chooses_slots(body, place.base))
    };
    let loads: Vec<Value> = body.all_values().filter(is_candidate).collect();
    if loads.is_empty() {
        return false;
    }
    let (origins, homes, dominators) = (Origins::new(context, body), body.value_blocks(), Dominators::new(body));
    let can_move = |&load: &Value| {
        let Some(place) = Place::read_by(body, load) else { return false };
        match body[place.base].op {
            Op::Select => body[place.base].args[1..].iter().all(|&pointer| is_readable(body, pointer, place)),
            _ => can_move_to_preds(body, &origins, &dominators, (load, homes[load]), place, homes[place.base]),
        }
    };
    let loads: Vec<Value> = loads.into_iter().filter(can_move).collect();
    for &load in &loads {
        let (choice, offset) = split_offset(body, body[load].args[0]);
        let offset = body.constant(Type::I64, offset as u64);
        let load_from = |body: &mut Body, pointer| {
            let address = body.values.push(Inst::new(Op::Binary(Binary::PtrAdd), Type::PTR, &[pointer, offset]));
            [address, body.values.push(Inst { args: [address].into_iter().collect(), ..body[load] })]
        };
        let (mut merged, join) = (Inst { ty: body[load].ty, ..body[choice].clone() }, homes[choice]);
        if merged.op == Op::Select {
            let new = [1, 2].map(|index| load_from(body, merged.args[index]));
            merged.args[1..].copy_from_slice(&new.map(|[_, loaded]| loaded));
            body[load] = merged;
            let insts = &mut body[homes[load]].insts;
            let at = insts.iter().position(|&value| value == load).unwrap_or(0);
            insts.splice(at..at, new.concat());
            continue;
        }
        for (index, arg) in merged.args.iter_mut().enumerate() {
            let pred = body[join].preds[index];
            let pred = if body[pred].succs.len() > 1 { body.split_edge(pred, join) } else { pred };
            let new = load_from(body, *arg);
            new.into_iter().for_each(|value| body.insert_before_terminator(pred, value));
            *arg = new[1];
        }
        let phi = body.append(join, merged);
        body.replace(load, phi);
    }
    body.sweep();
    !loads.is_empty()
}

/// Whether a load through a phi of `join` gives the same on the edges into `join`, and is safe there.
fn can_move_to_preds(
    body: &Body,
    origins: &Origins,
    dominators: &Dominators,
    (load, home): (Value, Block),
    place: Place,
    join: Block,
) -> bool {
    const FARTHEST: usize = 200;
    let pointers = &body[place.base].args;
    if body[join].preds.iter().any(|&pred| dominators.position(pred) >= dominators.position(join))
        || home != join && !pointers.iter().all(|&pointer| is_readable(body, pointer, place))
    {
        return false;
    }
    let mut between: Vec<Value> = body[home].insts.iter().copied().take_while(|&value| value != load).collect();
    let (mut pending, mut seen) = (vec![home], Vec::new());
    while let Some(block) = pending.pop() {
        for &pred in body[block].preds.iter().filter(|_| block != join) {
            if !seen.contains(&pred) && between.len() < FARTHEST {
                seen.push(pred);
                pending.push(pred);
                between.extend(&body[pred].insts);
            }
        }
    }
    let is_overwritten = |&pointer: &Value| {
        let (base, offset) = split_offset(body, pointer);
        let footprint = origins.footprint(body, Place { base, offset: offset.wrapping_add(place.offset), ..place });
        between.iter().any(|&value| origins.may_write(body, value, &footprint))
    };
    (home == join || between.len() < FARTHEST) && !pointers.iter().any(is_overwritten)
}

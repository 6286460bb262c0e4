//! Decides which slots can live in registers, and cuts each into scalars.
//!
//! A scalar is a naturally aligned run of bytes. Where accesses overlap, as in a union, the widest one wins. Bytes
//! that are only ever copied take their types from the other end of the copy.

use crate::analysis::origins::split_offset;
use crate::branches::Stage;
use base::IdVec;
use ir::{Align, Binary, Block, Body, Op, Slot, Symbol, Type, Value};
use std::ops::Range;

const LARGEST_SLOT: u64 = 1 << 14;
/// The alignment of each slot's first cell.
const WIDEST: usize = 16;

/// Cells are the bytes of all slots, end to end.
pub type Cells = Range<usize>;

pub struct Partition {
    /// The first cell of each slot that is promoted.
    starts: IdVec<Slot, Option<usize>>,
    /// The type of the scalar that covers each cell, or `Void`.
    types: Vec<Type>,
}

/// A copy from a slot: the slot and the offset on each side, and the size.
struct Transfer {
    from: (Slot, usize),
    to: Option<(Slot, usize)>,
    size: usize,
}

/// How many cells a slot of this size has.
fn padded(size: u64) -> u64 {
    (size + 1).next_multiple_of(WIDEST as u64)
}

fn slot_and_offset(body: &Body, address: Value) -> Option<(Slot, i64)> {
    let (base, offset) = split_offset(body, address);
    if let Op::Address(Symbol::Slot(slot), _) = body[base].op { Some((slot, offset)) } else { None }
}

/// How many bytes the instruction touches through that operand, if it does nothing else with it.
fn touched_size(body: &Body, value: Value, operand: usize) -> Option<u64> {
    let inst = &body[value];
    match (inst.op, operand) {
        (Op::Load(access), 0) if !access.volatile => Some(inst.ty.size()),
        (Op::Store(access), 0) if !access.volatile && inst.args.len() == 2 => Some(body[inst.args[1]].ty.size()),
        (Op::Copy { to, from, .. }, 0 | 1) if !to.volatile && !from.volatile => body.as_const(inst.args[2]),
        (Op::Fill(access), 0) if !access.volatile => body.as_const(inst.args[2]),
        _ => None,
    }
}

/// Whether each slot is used, and only by accesses at constant offsets.
fn promotable_slots(body: &Body) -> IdVec<Slot, Option<bool>> {
    let mut states: IdVec<Slot, Option<bool>> = vec![None; body.slots.len()].into();
    for value in body.all_values() {
        for (operand, &arg) in body[value].args.iter().enumerate() {
            let Some((slot, offset)) = slot_and_offset(body, arg) else { continue };
            let limit = body.slots[slot].size;
            let is_plain = match body[value].op {
                Op::Forget => true,
                Op::Binary(Binary::PtrAdd) => body.as_const(body[value].args[1]).is_some(),
                // Unrolling leaves accesses wholly out of bounds in code that never runs.
                op => touched_size(body, value, operand).is_some_and(|size| match u64::try_from(offset) {
                    // A load of a wider type, which nvcc forgives, would be misaligned in memory. It reads the padding.
                    Ok(start) if start < limit && matches!(op, Op::Load(_)) => size <= padded(limit) - start,
                    Ok(start) if start < limit => size <= limit - start,
                    _ => matches!(op, Op::Load(_) | Op::Store(_)) && (offset >= 0 || offset <= -(size as i64)),
                }),
            };
            states[slot] = Some(is_plain && limit <= LARGEST_SLOT && states[slot] != Some(false));
        }
    }
    states
}

impl Partition {
    /// `None` if no slot can be promoted.
    pub fn new(body: &Body, stage: Stage) -> Option<Partition> {
        let mut this = Partition { starts: IdVec::default(), types: Vec::new() };
        for (slot, &state) in promotable_slots(body).iter() {
            let start = (state == Some(true)).then_some(this.types.len());
            this.starts.push(start);
            if let Some(start) = start {
                this.types.resize(start + padded(body.slots[slot].size) as usize, Type::Void);
            }
        }
        if this.types.is_empty() {
            return None;
        }
        let transfers = this.claim_accesses(body);
        this.spread(&transfers);
        // Bytes of unknown type that go out to memory: a caller may yet tell their type, and a long run is better copied.
        let longest_gap = if stage == Stage::Callee { 7 } else { 512 };
        while transfers.iter().rev().filter(|transfer| this.give_up_on_gap(transfer, longest_gap)).count() > 0 {}
        let outgoing: Vec<Cells> = transfers.iter().filter_map(|transfer| this.outgoing(transfer)).collect();
        if outgoing.into_iter().filter(|cells| this.claim_gaps(cells.clone())).count() > 0 {
            this.spread(&transfers);
        }
        this.starts.values().any(Option::is_some).then_some(this)
    }

    pub fn cell_count(&self) -> usize {
        self.types.len()
    }

    /// `None` for an address that is in no promoted slot. The range is empty if it is out of the slot's bounds.
    pub fn cells(&self, body: &Body, address: Value, size: Option<u64>) -> Option<Cells> {
        let (slot, offset) = slot_and_offset(body, address)?;
        let (start, limit) = (self.starts[slot]?, body.slots[slot].size);
        let Some(offset) = u64::try_from(offset).ok().filter(|&offset| offset < limit) else { return Some(0..0) };
        Some(start + offset as usize..start + size.map_or(limit, |size| offset + size) as usize)
    }

    /// The cells that the instruction reads and those that it writes.
    pub fn touched(&self, body: &Body, value: Value) -> (Option<Cells>, Option<Cells>) {
        let at = |operand| self.cells(body, body[value].args[operand], touched_size(body, value, operand));
        match body[value].op {
            Op::Load(_) => (at(0), None),
            Op::Store(_) | Op::Fill(_) | Op::Forget => (None, at(0)),
            Op::Copy { .. } => (at(1), at(0)),
            _ => (None, None),
        }
    }

    /// The first cell and the type of the scalar that covers `cell`.
    pub fn scalar_at(&self, cell: usize) -> Option<(usize, Type)> {
        let ty = self.types[cell];
        (ty != Type::Void).then(|| (cell - cell % ty.size() as usize, ty))
    }

    /// The scalars in `cells`, or their largest aligned parts where they stick out.
    pub fn pieces(&self, mut cells: Cells) -> impl Iterator<Item = (usize, Type)> {
        std::iter::from_fn(move || {
            let start = cells.find(|&cell| self.types[cell] != Type::Void)?;
            let ty = fitting(self.types[start], start, cells.end);
            cells.start = start + ty.size() as usize;
            Some((start, ty))
        })
    }

    fn claim(&mut self, start: usize, ty: Type) {
        let (old, cells) = (self.types[start], start..start + ty.size() as usize);
        if old.size() < ty.size() || old.size() == ty.size() && ty.is_float() {
            self.types[cells].fill(ty);
        }
    }

    fn claim_accesses(&mut self, body: &Body) -> Vec<Transfer> {
        let mut transfers = Vec::new();
        for value in body.blocks.ids().flat_map(|block: Block| body[block].insts.iter().copied()) {
            let inst = &body[value];
            let side =
                |operand| slot_and_offset(body, inst.args[operand]).map(|(slot, offset)| (slot, offset as usize));
            match (inst.op, self.touched(body, value)) {
                (Op::Copy { .. }, (Some(cells), _)) => {
                    transfers.extend(side(1).map(|from| Transfer { from, to: side(0), size: cells.len() }));
                }
                (Op::Load(_) | Op::Store(_), (Some(cells), _) | (_, Some(cells))) => {
                    let ty = inst.args.get(1).map_or(inst.ty, |&stored| body[stored].ty);
                    let part = fitting(ty, cells.start, usize::MAX);
                    cells.step_by(part.size() as usize).for_each(|start| self.claim(start, part));
                }
                _ => {}
            }
        }
        transfers
    }

    fn side(&self, (slot, offset): (Slot, usize), size: usize) -> Option<Cells> {
        self.starts[slot].map(|start| start + offset..start + offset + size)
    }

    /// The source of a copy from a promoted slot to memory.
    fn outgoing(&self, transfer: &Transfer) -> Option<Cells> {
        self.side(transfer.from, transfer.size)
            .filter(|_| transfer.to.is_none_or(|(slot, _)| self.starts[slot].is_none()))
    }

    fn give_up_on_gap(&mut self, transfer: &Transfer, longest: usize) -> bool {
        let has_gap = |cells: Cells| self.types[cells].split(|&ty| ty != Type::Void).any(|gap| gap.len() > longest);
        self.outgoing(transfer).is_some_and(has_gap) && self.starts[transfer.from.0].take().is_some()
    }

    /// Covers what is still free of `cells` with scalars no wider than `widest`.
    fn claim_free(&mut self, cells: Cells, widest: Type) -> bool {
        let mut changed = false;
        for start in cells.clone() {
            if self.types[start] == Type::Void {
                let limit = cells.end.min(start + widest.size() as usize);
                let end = (start..limit).find(|&cell| self.types[cell] != Type::Void).unwrap_or(limit);
                self.claim(start, fitting(widest, start, end));
                changed = true;
            }
        }
        changed
    }

    fn claim_gaps(&mut self, cells: Cells) -> bool {
        self.claim_free(cells, Type::I32)
    }

    /// Goes on until the two ends of each copy between promoted slots cover the same bytes.
    fn spread(&mut self, transfers: &[Transfer]) {
        let ends = |transfer: &Transfer| {
            Some((self.side(transfer.from, transfer.size)?, self.side(transfer.to?, transfer.size)?))
        };
        let mut ends: Vec<(Cells, Cells)> = transfers.iter().filter_map(ends).collect();
        let (mut changed, mut pieces) = (true, Vec::new());
        while std::mem::take(&mut changed) {
            for (a, b) in ends.iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
                pieces.extend(self.pieces(a.clone()));
                for (start, ty) in pieces.drain(..) {
                    let start = start - a.start + b.start;
                    changed |= self.claim_free(start..start + ty.size() as usize, ty);
                }
            }
            ends.reverse();
        }
    }
}

/// `ty`, or the widest narrower integer that is aligned at `start` and ends by `end`.
fn fitting(ty: Type, start: usize, end: usize) -> Type {
    let size = Align::new(ty.size()).at(start as u64).bytes().min(1 << (end - start).ilog2());
    if size == ty.size() { ty } else { Type::int_of_size(size).unwrap_or(Type::I8) }
}

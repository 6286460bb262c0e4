//! Shared memory. Each variable lies alone in a wide slot of addresses, so an overrun never reaches another variable.

use ptx::{Linkage, Variable};

use super::Launch;
use crate::check::races::History;
use crate::fault::demangled;
use crate::memory::PADDING;
use crate::program::Program;
use crate::registers::Row;

const SLOT_BYTES: u32 = 1 << 18;
/// Where a variable starts in its slot.
const MARGIN: u32 = 1 << 14;
const SLOTS: usize = 1 << 13;

/// The memory that the runtime keeps for cooperative groups.
pub const RESERVED_START: u32 = SLOT_BYTES + MARGIN;
pub const RESERVED_BYTES: u32 = 1024;
const RESERVED_SLOT: u32 = 1;
const DYNAMIC_SLOT: u32 = 2;
const FIRST_STATIC_SLOT: u32 = 3;

pub(crate) fn address_of(program: &Program, variable: &'static Variable<'static>) -> Result<u32, String> {
    if variable.linkage == Linkage::Extern {
        return Ok(DYNAMIC_SLOT * SLOT_BYTES + MARGIN);
    }
    let mut placed = program.shared.lock().expect("no panic while it is locked");
    let index = placed.iter().position(|&other| std::ptr::eq(other, variable)).unwrap_or(placed.len());
    if index + FIRST_STATIC_SLOT as usize >= SLOTS || variable.size > u64::from(SLOT_BYTES - MARGIN) {
        return Err(format!("there is no room for the shared variable `{}`", demangled(variable.name)));
    } else if index == placed.len() {
        placed.push(variable);
    }
    Ok((index as u32 + FIRST_STATIC_SLOT) * SLOT_BYTES + MARGIN)
}

/// The start, size and name of the variable whose slot holds an address.
pub fn variable_at(launch: &Launch, address: u32) -> Option<(u32, u32, Option<&'static str>)> {
    let slot = address / SLOT_BYTES;
    let (size, name) = match slot {
        RESERVED_SLOT => (RESERVED_BYTES, None),
        DYNAMIC_SLOT => (launch.dynamic_shared_bytes, None),
        _ => {
            let placed = launch.kernel.program.shared.lock().expect("no panic while it is locked");
            let variable = placed.get(slot.checked_sub(FIRST_STATIC_SLOT)? as usize)?;
            (variable.size as u32, Some(variable.name))
        }
    };
    Some((slot * SLOT_BYTES + MARGIN, size, name))
}

/// One variable of one block.
pub struct Piece {
    pub start: u32,
    pub size: u32,
    pub data: Vec<Row>,
    /// Empty without checks.
    pub shadow: Vec<Row>,
    pub history: History,
}

/// The variables that a block has touched.
#[derive(Default)]
pub struct SharedMemory {
    pub pieces: Vec<Piece>,
}

impl SharedMemory {
    pub fn is_unused(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn forget_contents(&mut self, keep_histories: bool) {
        self.pieces.retain(|_| keep_histories);
        for piece in &mut self.pieces {
            piece.data.fill(Row::ZERO);
            piece.shadow.fill(Row::ZERO);
        }
    }

    /// The index of the piece whose slot holds an address.
    #[inline]
    pub fn find(&mut self, launch: &Launch, address: u32) -> Option<usize> {
        let found = self.pieces.iter().position(|piece| piece.start / SLOT_BYTES == address / SLOT_BYTES);
        found.or_else(|| self.add(launch, address))
    }

    #[cold]
    fn add(&mut self, launch: &Launch, address: u32) -> Option<usize> {
        let (start, size, _) = variable_at(launch, address)?;
        let checks = launch.kernel.program.device.checks;
        let size = if checks { size } else { size.next_multiple_of(PADDING as u32) };
        let data = vec![Row::ZERO; (size as usize).div_ceil(size_of::<Row>())];
        // The reserved memory counts as initialised.
        let shadow = if checks && start != RESERVED_START { data.clone() } else { Vec::new() };
        self.pieces.push(Piece { start, size, data, shadow, history: History::new(size as usize) });
        Some(self.pieces.len() - 1)
    }
}

//! Kernel nodes that other kernels may change.

use emu::{Launch, NodeUpdate};

use crate::error::{Error, Status, require};
use crate::launch::{Attribute, Configuration, UPDATABLE_FROM_DEVICE};
use crate::machine::{Call, Machine};

/// What kernels have changed since the host last set the node.
#[derive(Default)]
pub(crate) struct Changes {
    is_disabled: bool,
    grid: Option<[u32; 3]>,
    parameters: Vec<Option<u8>>,
}

/// Gives an attribute that asks for such a node the handle by which kernels name it.
pub fn assign_handle(call: Call, attribute: &mut Attribute) -> bool {
    let asks = attribute.id == UPDATABLE_FROM_DEVICE && attribute.value[0] != 0;
    if asks {
        let handle = call.state().graphs.changes.add(call.machine, Changes::default());
        attribute.value[2..4].copy_from_slice(&[handle as u32, (handle >> 32) as u32]);
    }
    asks
}

pub(crate) fn handle(configuration: &Configuration) -> Option<u64> {
    let [asks, _, low, high, ..] = configuration.attribute(UPDATABLE_FROM_DEVICE);
    (asks != 0).then_some(u64::from(high) << 32 | u64::from(low))
}

pub(crate) fn update(machine: &Machine, handle: u64, update: NodeUpdate) -> Status {
    let mut state = machine.state();
    let changes = state.graphs.changes.at_mut(handle).or(Err(Error::InvalidValue))?;
    match update {
        NodeUpdate::Enabled(is_enabled) => changes.is_disabled = !is_enabled,
        NodeUpdate::Grid(grid) => {
            require(Configuration { grid, block: [1; 3], ..Default::default() }.is_possible(), Error::InvalidValue)?;
            changes.grid = Some(grid);
        }
        NodeUpdate::Parameters(offset, bytes) => {
            changes.parameters.resize(changes.parameters.len().max(offset + bytes.len()), None);
            changes.parameters[offset..].iter_mut().zip(bytes).for_each(|(kept, byte)| *kept = Some(byte));
        }
    }
    Ok(())
}

impl Changes {
    /// Nothing if the node is disabled.
    pub fn applied_to(&self, launch: &Launch) -> Option<Launch> {
        let mut launch = Launch { grid: self.grid.unwrap_or(launch.grid), ..launch.clone() };
        launch.parameters.iter_mut().zip(&self.parameters).for_each(|(byte, new)| *byte = new.unwrap_or(*byte));
        (!self.is_disabled).then_some(launch)
    }
}

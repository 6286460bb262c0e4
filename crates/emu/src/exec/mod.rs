//! Runs a launch: `grid` shares clusters among the processor's cores, `cluster` and `block` take turns among warps, and
//! `warp` runs the lanes of one. The other modules serve instructions.

mod access;
mod block;
mod call;
mod cluster;
mod collective;
mod grid;
mod launch;
pub mod nested;
mod quick;
mod region;
mod report;
pub mod shared;
mod trace;
mod transfer;
mod update;
mod warp;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::code::Op;
use crate::fault::FaultKind;
use crate::registers::{LANES, Regs, Row};
pub use access::{Bytes, Data, Flag, Shape};
pub use launch::{Host, Launch, NodeUpdate, Question, Touched, Trace, WARP_SLOTS};
pub use trace::Deed;
pub use update::{Reads, fetch_update};

/// What one host thread keeps for all the blocks that it runs.
#[derive(Default)]
pub struct Worker {
    pub data: Box<Data>,
    pub second_frame: Vec<Row>,
    shadows: [Row; access::MAX_PIECES],
    regions: region::Cache,
    /// The address of each shared variable that a called function has named.
    pub shared_addresses: FxHashMap<usize, u32>,
    /// For a check and the operations that a report would name.
    silenced: FxHashMap<(FaultKind, u32, Option<u32>), bool>,
}

/// All that an instruction can see.
pub struct Context<'a> {
    pub grid: &'a grid::Grid<'a>,
    pub cluster: &'a mut cluster::Common,
    pub block: &'a mut block::State,
    pub warp: &'a mut warp::Warp,
    pub worker: &'a mut Worker,
    pub frame: Rc<call::Frame>,
    pub regs: Regs,
    pub op: &'static Op,
}

impl Context<'_> {
    pub fn device(&self) -> &'static crate::Device {
        self.grid.launch.kernel.program.device
    }

    pub fn thread_id(&self, lane: usize) -> [u32; 3] {
        coordinates((self.warp.index * LANES + lane) as u64, self.grid.launch.block)
    }
}

pub fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

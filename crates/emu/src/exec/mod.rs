//! Runs a launch: `grid` shares blocks among the processor's cores, `block` takes turns among warps, and `warp` runs
//! the lanes of one. The other modules serve instructions.

mod access;
mod block;
mod call;
mod collective;
mod grid;
mod launch;
mod region;
mod report;
pub mod shared;
mod transfer;
mod update;
mod warp;

use std::rc::Rc;

use crate::code::Op;
use crate::registers::{LANES, Regs, Row};
pub use access::{Data, Shape, Strength};
pub use launch::{Host, Launch, Touched, Trace};

/// What one host thread keeps for all the blocks that it runs.
#[derive(Default)]
pub struct Worker {
    pub data: Box<Data>,
    pub second_frame: Vec<Row>,
    shadows: [Row; access::MAX_PIECES],
    regions: region::Cache,
    /// The address of each shared variable that a called function has named.
    pub shared_addresses: rustc_hash::FxHashMap<usize, u32>,
}

/// All that an instruction can see.
pub struct Context<'a> {
    pub grid: &'a grid::Grid<'a>,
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

fn coordinates(index: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}

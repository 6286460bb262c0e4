//! Shares the blocks of a launch among host threads.
//!
//! Blocks start in order, and a thread normally finishes one before it takes the next. When its blocks only wait for
//! something, it takes another as well, so blocks that wait for each other all get to run.

use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use system::FloatEnvironment;

use super::block::{Block, Turn};
use super::{Host, Launch, Worker, coordinates};
use crate::fault::{Fault, Outcome};
use crate::memory::Kind;
use crate::registers::{LANES, Row};

/// The warps that a multiprocessor holds.
pub const WARP_SLOTS: u32 = 64;
/// More than any GPU holds at once.
const MAX_RESIDENT_BLOCKS: usize = 8192;
/// Turns of a block that polls but is not provably stuck, after which another block is started beside it.
const POLLING_TURNS: u32 = 16;
/// A launch that is over sooner is not worth starting threads for.
const SOLO_TIME: Duration = Duration::from_micros(150);
const STALL_TIME: Duration = Duration::from_millis(5);
/// How long nothing may change, in case a host thread is about to write what the kernel waits for.
const DEADLOCK_TIME: Duration = Duration::from_secs(3);

pub struct Grid<'a> {
    pub launch: &'a Launch,
    /// The address of the barrier that the blocks of a cooperative launch share.
    pub workspace: u64,
    /// The `%tid` of each warp's lanes.
    pub thread_ids: Vec<[Row; 3]>,
    pub host: &'a dyn Host,
    blocks: u64,
    next_block: AtomicU64,
    failed: AtomicBool,
    fault: OnceLock<Box<Fault>>,
    /// The number of workers that make progress, and the time since which there has been none.
    busy: Mutex<(usize, Instant)>,
}

impl Launch {
    fn thread_ids(&self) -> Vec<[Row; 3]> {
        let of_warp = |first: u32| {
            let ids: [_; LANES] = std::array::from_fn(|lane| coordinates(u64::from(first) + lane as u64, self.block));
            [0, 1, 2].map(|axis| Row::from_fn(|lane| ids[lane][axis]))
        };
        (0..self.block.iter().product()).step_by(LANES).map(of_warp).collect()
    }

    pub fn run(&self, _: &crate::Operation, host: &dyn Host) -> Outcome<super::Trace> {
        static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let memory = &self.kernel.program.device.memory;
        let workspace =
            self.cooperative.then(|| memory.allocate_labelled(64, Kind::Variable, "the grid's barrier")).flatten();
        let grid = Grid {
            launch: self,
            host,
            workspace: workspace.map_or(0, |workspace| workspace.start),
            thread_ids: self.thread_ids(),
            blocks: self.grid.iter().map(|&size| u64::from(size)).product(),
            next_block: AtomicU64::new(0),
            failed: AtomicBool::new(false),
            fault: OnceLock::new(),
            busy: Mutex::new((0, Instant::now())),
        };
        let start = Instant::now();
        std::thread::scope(|scope| {
            let mut helpers = *CORES - 1;
            grid.work(&mut || {
                if helpers > 0 && start.elapsed() > SOLO_TIME {
                    let waiting = grid.blocks.saturating_sub(grid.next_block.load(Relaxed));
                    for _ in 0..waiting.min(std::mem::take(&mut helpers) as u64) {
                        // If no thread can be had, the others do its share.
                        let _ = std::thread::Builder::new().spawn_scoped(scope, || grid.work(&mut || ()));
                    }
                }
            });
        });
        memory.free(grid.workspace, &[Kind::Variable]);
        grid.fault.into_inner().map_or(Ok(Default::default()), Err)
    }
}

impl Grid<'_> {
    fn work(&self, between_turns: &mut dyn FnMut()) {
        let _environment = FloatEnvironment::standard();
        let mut busy = false;
        if let Err(fault) = self.run_blocks(&mut busy, between_turns) {
            self.fault.get_or_init(|| fault);
            self.failed.store(true, SeqCst);
        }
        self.set_busy(&mut busy, false);
    }

    /// Returns for how long no worker has been busy.
    fn set_busy(&self, state: &mut bool, busy: bool) -> Duration {
        if *state && busy {
            return Duration::ZERO;
        }
        let mut shared = self.busy.lock().expect("no panic while it is locked");
        if std::mem::replace(state, busy) != busy {
            *shared = (if busy { shared.0 + 1 } else { shared.0 - 1 }, Instant::now());
        }
        if shared.0 == 0 { shared.1.elapsed() } else { Duration::ZERO }
    }

    fn run_blocks(&self, busy: &mut bool, between_turns: &mut dyn FnMut()) -> Outcome {
        let (mut worker, mut resident, mut spare) = (Worker::default(), Vec::<Block>::new(), Vec::new());
        let (mut stuck, mut polling_turns) = (false, 0);
        while !self.failed.load(Relaxed) {
            if resident.is_empty() || ((stuck || polling_turns > POLLING_TURNS) && resident.len() < MAX_RESIDENT_BLOCKS)
            {
                let index = self.next_block.fetch_add(1, Relaxed);
                if index < self.blocks {
                    let mut block: Block = spare.pop().unwrap_or_default();
                    block.start(self, index);
                    resident.push(block);
                    (stuck, polling_turns) = (false, 0);
                } else if resident.is_empty() {
                    break;
                }
            }
            let idle = self.set_busy(busy, !stuck);
            if idle > STALL_TIME && self.host.is_stalled() && idle > DEADLOCK_TIME {
                return Err(resident[0].deadlock(self, &mut worker));
            } else if stuck {
                std::thread::sleep(Duration::from_micros(50));
            }
            between_turns();
            (stuck, polling_turns) = match self.take_turns(&mut resident, &mut spare, &mut worker)? {
                Turn::Stuck => (true, 0),
                Turn::Polled => (false, polling_turns + 1),
                Turn::Worked | Turn::Finished => (false, 0),
            };
        }
        Ok(())
    }

    /// Gives each resident block a turn, and returns the liveliest outcome.
    fn take_turns(&self, resident: &mut Vec<Block>, spare: &mut Vec<Block>, worker: &mut Worker) -> Outcome<Turn> {
        let (mut liveliest, mut at) = (Turn::Stuck, 0);
        while let Some(block) = resident.get_mut(at) {
            let turn = block.run(self, worker)?;
            liveliest = liveliest.max(turn);
            if turn == Turn::Finished {
                spare.push(resident.remove(at));
            } else {
                at += 1;
            }
        }
        Ok(liveliest)
    }
}

//! Shares the clusters of a launch among host threads.
//!
//! Clusters start in order, and a thread normally finishes one before it takes the next. When its clusters only wait for
//! something, it takes another as well, for as long as the device has room.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use system::FloatEnvironment;

use super::cluster::{Cluster, Turn};
use super::nested::Nest;
use super::{Host, Launch, Worker, coordinates};
use crate::check::races::Flags;
use crate::check::races::global::Ledger;
use crate::fault::{Fault, Outcome};
use crate::memory::Kind;
use crate::registers::{LANES, Row};
use crate::{MULTIPROCESSORS, Operation, lock};

/// Turns of a cluster that polls but is not provably stuck, after which another is started beside it.
const POLLING_TURNS: u32 = 16;
/// A launch that is over sooner is not worth starting threads for.
const SOLO_TIME: Duration = Duration::from_micros(150);
const STALL_TIME: Duration = Duration::from_millis(5);
/// How long nothing may change, in case a host thread is about to write what the kernel waits for.
const DEADLOCK_TIME: Duration = Duration::from_secs(3);

pub struct Grid<'a> {
    pub launch: &'a Launch,
    pub operation: &'a Operation,
    pub host: &'a dyn Host,
    /// The address of the barrier that the blocks of a cooperative launch share.
    pub workspace: u64,
    /// The `%tid` of each warp's lanes.
    pub thread_ids: Vec<[Row; 3]>,
    /// The blocks in a cluster, and the clusters in the grid.
    pub cluster: [u32; 3],
    pub clusters: [u32; 3],
    pub ledger: Ledger,
    pub flags: Flags,
    pub nest: Nest,
    /// Whether a thread has raised a flag in global memory, and in memory that the host sees.
    pub signals: [AtomicBool; 2],
    next_cluster: AtomicU64,
    /// The clusters that the device still has room for.
    room: AtomicU32,
    slots: Mutex<BTreeSet<u32>>,
    has_helpers: AtomicBool,
    failed: AtomicBool,
    fault: OnceLock<Box<Fault>>,
    /// The number of workers that make progress, and the time since which there has been none.
    busy: Mutex<(usize, Instant)>,
}

impl Launch {
    fn thread_ids(&self) -> Vec<[Row; 3]> {
        let mut id = [0; 3];
        let mut next = |_| {
            let this = id;
            for (coordinate, size) in id.iter_mut().zip(self.block) {
                *coordinate = if *coordinate + 1 == size { 0 } else { *coordinate + 1 };
                if *coordinate != 0 {
                    break;
                }
            }
            this
        };
        let of_warp = |_| {
            let ids: [_; LANES] = std::array::from_fn(&mut next);
            [0, 1, 2].map(|axis| Row::from_fn(|lane| ids[lane][axis]))
        };
        (0..self.block.iter().product::<u32>()).step_by(LANES).map(of_warp).collect()
    }

    pub(crate) fn cluster_shape(&self) -> Option<[u32; 3]> {
        let required = self.kernel.directive("reqnctapercluster");
        self.cluster.or(required.map(|sizes| std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))))
    }
}

impl<'a> Grid<'a> {
    pub(super) fn new(launch: &'a Launch, operation: &'a Operation, host: &'a dyn Host) -> Grid<'a> {
        let cluster = launch.cluster_shape().unwrap_or([1; 3]).map(|size| size.max(1));
        let memory = &launch.kernel.program.device.memory;
        let workspace = launch.cooperative.then(|| memory.allocate_labelled(64, Kind::Variable, "the grid's barrier"));
        Grid {
            launch,
            operation,
            host,
            workspace: workspace.flatten().map_or(0, |workspace| workspace.start),
            thread_ids: launch.thread_ids(),
            cluster,
            clusters: [0, 1, 2].map(|axis| launch.grid[axis] / cluster[axis]),
            ledger: Ledger::default(),
            flags: Flags::default(),
            nest: Nest::default(),
            signals: Default::default(),
            next_cluster: AtomicU64::new(0),
            room: AtomicU32::new((launch.resident_blocks / cluster.iter().product::<u32>()).max(1)),
            slots: Mutex::default(),
            has_helpers: AtomicBool::new(false),
            failed: AtomicBool::new(false),
            fault: OnceLock::new(),
            busy: Mutex::new((0, Instant::now())),
        }
    }

    pub fn cluster_size(&self) -> usize {
        self.cluster.iter().product::<u32>() as usize
    }

    pub fn cluster_count(&self) -> u64 {
        self.clusters.iter().map(|&size| u64::from(size)).product()
    }

    pub fn block_id(&self, cluster: [u32; 3], rank: usize) -> [u32; 3] {
        let within = if rank == 0 { [0; 3] } else { coordinates(rank as u64, self.cluster) };
        [0, 1, 2].map(|axis| cluster[axis] * self.cluster[axis] + within[axis])
    }

    pub fn has_helpers(&self) -> bool {
        self.has_helpers.load(Relaxed)
    }

    /// Clusters that follow each other go to different multiprocessors.
    pub fn take_slot(&self, cluster: u64) -> u32 {
        let preferred = (cluster % (u64::from(MULTIPROCESSORS) / self.cluster_size() as u64).max(1)) as u32;
        let mut taken = lock(&self.slots);
        [preferred].into_iter().chain(0..).find(|&slot| taken.insert(slot)).unwrap_or(0)
    }

    pub fn give_back(&self, slot: u32) {
        lock(&self.slots).remove(&slot);
    }

    #[inline]
    pub fn note_signal(&self, to_host: bool) {
        if !self.signals[usize::from(to_host)].load(Relaxed) {
            self.launch.kernel.program.device.memory.note_signal(self.operation, true);
            self.signals[..=usize::from(to_host)].iter().for_each(|signals| signals.store(true, SeqCst));
        }
    }

    pub(super) fn run(&mut self) -> Outcome {
        static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
        let (grid, start) = (&*self, Instant::now());
        std::thread::scope(|scope| {
            let mut helpers = *CORES - 1;
            grid.work(&mut || {
                if helpers > 0 && start.elapsed() > SOLO_TIME {
                    let waiting = grid.cluster_count().saturating_sub(grid.next_cluster.load(Relaxed));
                    grid.has_helpers.store(waiting > 0, SeqCst);
                    for _ in 0..waiting.min(std::mem::take(&mut helpers) as u64) {
                        // If no thread can be had, the others do its share.
                        let _ = std::thread::Builder::new().spawn_scoped(scope, || grid.work(&mut || ()));
                    }
                }
            });
        });
        self.launch.kernel.program.device.memory.free(self.workspace, &[Kind::Variable]);
        self.fault.take().map_or(Ok(()), Err)
    }

    fn work(&self, between_turns: &mut dyn FnMut()) {
        let _environment = FloatEnvironment::standard();
        let mut busy = false;
        if let Err(fault) = self.run_clusters(&mut busy, between_turns) {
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
        let mut shared = lock(&self.busy);
        if std::mem::replace(state, busy) != busy {
            *shared = (if busy { shared.0 + 1 } else { shared.0 - 1 }, Instant::now());
        }
        if shared.0 == 0 { shared.1.elapsed() } else { Duration::ZERO }
    }

    /// A worker keeps the room that it has taken, in its spare clusters.
    fn another_cluster(&self, spare: &mut Vec<Cluster>) -> Option<Cluster> {
        if spare.is_empty() {
            self.room.fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1)).ok()?;
            spare.push(Cluster::default());
        }
        let index = self.next_cluster.fetch_add(1, Relaxed);
        let mut cluster = spare.pop_if(|_| index < self.cluster_count())?;
        cluster.start(self, index);
        Some(cluster)
    }

    fn run_clusters(&self, busy: &mut bool, between_turns: &mut dyn FnMut()) -> Outcome {
        let (mut worker, mut resident, mut spare) = (Worker::default(), Vec::<Cluster>::new(), Vec::new());
        let (mut stuck, mut polling_turns, mut hopeless_since) = (false, 0, None);
        while !self.failed.load(Relaxed) {
            if resident.is_empty() || stuck || polling_turns > POLLING_TURNS {
                // Each start gives all the others another turn, so a crowd grows by more than one.
                let before = resident.len();
                resident.extend(std::iter::from_fn(|| self.another_cluster(&mut spare)).take(1 + before / 4));
                if resident.len() > before {
                    (stuck, polling_turns) = (false, 0);
                } else if resident.is_empty() {
                    break;
                }
            }
            let stalls = self.set_busy(busy, !stuck) > STALL_TIME;
            if stalls && self.nest.has_work() {
                self.set_busy(busy, true);
                self.run_children()?;
            } else if !(stalls && self.host.is_stalled()) {
                hopeless_since = None;
            } else if hopeless_since.get_or_insert_with(Instant::now).elapsed() > DEADLOCK_TIME {
                return Err(self.explain(resident[0].deadlock(self, &mut worker)));
            }
            if stuck {
                std::thread::sleep(Duration::from_micros(if stalls { 500 } else { 50 }));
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

    fn explain(&self, deadlock: Box<Fault>) -> Box<Fault> {
        match self.cluster_count().saturating_sub(self.next_cluster.load(Relaxed)) * self.cluster_size() as u64 {
            0 => deadlock,
            unstarted => deadlock.note(format!(
                "{unstarted} blocks cannot start before others end: the device holds {} of this kernel's at once",
                self.launch.resident_blocks
            )),
        }
    }

    /// Gives each resident cluster a turn, and returns the liveliest outcome.
    fn take_turns(&self, resident: &mut Vec<Cluster>, spare: &mut Vec<Cluster>, worker: &mut Worker) -> Outcome<Turn> {
        let (mut liveliest, mut at) = (Turn::Stuck, 0);
        while let Some(cluster) = resident.get_mut(at) {
            let turn = cluster.run(self, worker)?;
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

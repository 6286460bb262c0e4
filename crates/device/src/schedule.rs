//! Decides when and on which thread work runs, and keeps its order as vector clocks.
//!
//! Work that cannot wait for anything runs as soon as it may, on the thread that made it ready, as on an infinitely
//! fast GPU. That makes the checks repeatable. Any other work gets a thread of its own, and the caller stays only until
//! it ends, stalls or takes long.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use emu::Clock;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::graph::executable::{Plan, Run};
use crate::machine::{Machine, lock};
use crate::time::Time;
use crate::work::{self, Action};

/// The emulator's own helpers inherit it.
const WORKER: &str = "warpcc device";
/// A kernel that has not said for this long that it is stalled is working again.
const STALL_MEMORY: Duration = Duration::from_secs(1);
const CENSUS_PERIOD: Duration = Duration::from_millis(100);
const PATIENCE_AT_EXIT: Duration = Duration::from_secs(10);

/// The end of some work: once it is over, all that is known to be over with it, and the time.
#[derive(Clone, Default)]
pub struct Point(Arc<OnceLock<(Clock, Duration)>>);

impl Point {
    pub(crate) fn passed() -> Point {
        Point(Arc::new((Clock::default(), Duration::ZERO).into()))
    }

    pub(crate) fn is_passed(&self) -> bool {
        self.0.get().is_some()
    }

    pub(crate) fn clock(&self) -> Option<&Clock> {
        self.0.get().map(|(clock, _)| clock)
    }

    pub(crate) fn time(&self) -> Option<Duration> {
        self.0.get().map(|(_, time)| *time)
    }

    pub(crate) fn joined(points: &[Point]) -> Clock {
        let mut all = Clock::default();
        points.iter().filter_map(Point::clock).for_each(|clock| all.join(clock));
        all
    }

    pub(crate) fn latest(points: &[Point]) -> Duration {
        points.iter().filter_map(Point::time).max().unwrap_or_default()
    }

    fn key(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

#[derive(Clone)]
pub(crate) struct Setting {
    pub context: Arc<Context>,
    /// As in "from stream 2".
    pub place: Arc<str>,
    /// What the host had waited for when it submitted the work.
    pub known: Clock,
    /// The launch of a graph that it is part of.
    pub run: Option<Arc<Run>>,
}

pub(crate) struct Job {
    pub action: Action,
    /// The graphs among which a conditional node chooses.
    pub bodies: Vec<Plan>,
    pub after: Vec<Point>,
    pub end: Point,
    pub setting: Setting,
    /// Whether the call that submits it also waits for it.
    pub is_awaited: bool,
    pub submitted: Duration,
}

impl Job {
    pub fn new(action: Action, after: Vec<Point>, end: Point, setting: Setting) -> Job {
        Job { action, bodies: Vec::new(), after, end, setting, is_awaited: false, submitted: Duration::ZERO }
    }
}

#[derive(Default)]
pub(crate) struct Schedule {
    inner: Mutex<Inner>,
    changed: Condvar,
    pub time: Time,
}

#[derive(Default)]
struct Inner {
    /// By the point that each is waiting for now.
    blocked: FxHashMap<usize, Vec<Job>>,
    /// By its end: when the device's work that is under way last said that it was stalled.
    running: FxHashMap<usize, Option<Instant>>,
    /// The latest tick of each of the clocks' actors, which is a chain of operations that follow each other.
    ticks: Vec<u64>,
    waiting_threads: usize,
    /// Whether the host could write nothing when that was last looked into.
    census: Option<(Instant, bool)>,
}

impl Inner {
    fn file(&mut self, job: Job) -> Option<Job> {
        let Some(awaited) = job.after.iter().find(|point| !point.is_passed()) else { return Some(job) };
        self.blocked.entry(awaited.key()).or_default().push(job);
        None
    }

    fn is_all_stalled(&self) -> bool {
        self.running.values().all(|stall| stall.is_some_and(|time| time.elapsed() < STALL_MEMORY))
    }
}

impl Schedule {
    fn wait(&self, patience: Duration, holds: impl Fn(&Inner) -> bool) -> MutexGuard<'_, Inner> {
        let waited = self.changed.wait_timeout_while(lock(&self.inner), patience, |inner| !holds(inner));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }

    pub fn block_until(&self, points: &[Point]) {
        let mut inner = lock(&self.inner);
        let is_host = std::thread::current().name() != Some(WORKER);
        inner.waiting_threads += usize::from(is_host);
        let waited = self.changed.wait_while(inner, |_| !points.iter().all(Point::is_passed));
        waited.unwrap_or_else(PoisonError::into_inner).waiting_threads -= usize::from(is_host);
    }

    /// Counts an operation in its clock, as the next of a chain that it follows in any case. Gives the actor.
    pub fn tick(&self, clock: &mut Clock) -> u64 {
        let ticks = &mut lock(&self.inner).ticks;
        let actor = (0..ticks.len()).find(|&actor| clock.get(actor as u64) == ticks[actor]).unwrap_or(ticks.len());
        ticks.resize(ticks.len().max(actor + 1), 0);
        ticks[actor] += 1;
        clock.tick(actor as u64);
        actor as u64
    }

    /// All that has begun.
    pub fn everything(&self) -> Clock {
        (0..).zip(lock(&self.inner).ticks.iter().copied()).collect()
    }

    /// Notes that some work waits for a write. Says whether neither the host nor other work can make one.
    pub fn note_stall(&self, end: &Point) -> bool {
        let mut inner = lock(&self.inner);
        let Some(stall) = inner.running.get_mut(&end.key()) else { return true };
        if stall.replace(Instant::now()).is_none() {
            self.changed.notify_all();
        }
        if inner.census.is_none_or(|(time, _)| time.elapsed() > CENSUS_PERIOD) {
            let is_host_stuck = system::threads::count_lively(WORKER, inner.waiting_threads) == 0;
            inner.census = Some((Instant::now(), is_host_stuck));
        }
        inner.waiting_threads > 0 && inner.is_all_stalled() && inner.census.is_some_and(|(_, is_stuck)| is_stuck)
    }
}

/// Gives the job's end.
pub(crate) fn submit(machine: &'static Machine, job: Job) -> Point {
    let job = Job { submitted: machine.schedule.time.now(), ..job };
    let (end, patience) = (job.end.clone(), job.action.patience());
    let Some(job) = lock(&machine.schedule.inner).file(job) else { return end };
    advance(machine, vec![job]);
    if let Some(patience) = patience {
        let has_stalled = |inner: &Inner| inner.running.get(&end.key()).is_some_and(Option::is_some);
        drop(machine.schedule.wait(patience, |inner| end.is_passed() || has_stalled(inner)));
    }
    machine.schedule.time.skip();
    end
}

/// Runs jobs that are ready, and those that they make ready.
fn advance(machine: &'static Machine, mut ready: Vec<Job>) {
    while !ready.is_empty() {
        for job in ready.extract_if(.., |job| job.action.patience().is_some()) {
            let name = if matches!(job.action, Action::Host(_)) { "warpcc host" } else { WORKER };
            if job.action.can_stall() {
                lock(&machine.schedule.inner).running.insert(job.end.key(), None);
            }
            let thread = std::thread::Builder::new().name(name.into()).stack_size(8 << 20);
            let started = thread.spawn(move || advance(machine, run(machine, job)));
            started.unwrap_or_else(|why| machine.stop(&format_args!("warpcc: error: cannot start a thread: {why}")));
        }
        if let Some(job) = ready.pop() {
            // No kernel is deadlocked while this is under way.
            let busy = Point::default();
            lock(&machine.schedule.inner).running.insert(busy.key(), None);
            ready.extend(run(machine, job));
            lock(&machine.schedule.inner).running.remove(&busy.key());
        }
    }
}

fn run(machine: &'static Machine, job: Job) -> Vec<Job> {
    let mut clock = Point::joined(&job.after);
    clock.join(&job.setting.known);
    let (start, stopwatch) = (Point::latest(&job.after).max(job.submitted), Instant::now());
    let clock = work::perform(machine, &job, clock);
    let mut inner = lock(&machine.schedule.inner);
    job.end.0.get_or_init(|| (clock, start + stopwatch.elapsed()));
    inner.running.remove(&job.end.key());
    let freed = inner.blocked.remove(&job.end.key()).unwrap_or_default();
    machine.schedule.changed.notify_all();
    freed.into_iter().rev().filter_map(|job| inner.file(job)).collect()
}

/// Kernels that the program never waited for may yet print or fault.
pub(crate) fn let_work_end(machine: &Machine) {
    drop(machine.schedule.wait(PATIENCE_AT_EXIT, Inner::is_all_stalled));
}

//! Work that cannot finish at once. A kernel that may wait for the host or for another stream runs on a thread of its
//! own. If it does wait, its launch returns, and the work that must follow it queues up here.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use crate::error;
use crate::ffi::lock;
use crate::stream::{self, Work};

/// A stream, as far as ordering goes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Legacy,
    Blocking(u64),
    NonBlocking(u64),
}

/// A point in a stream: the number of its pieces of work that come before it.
#[derive(Clone, Copy)]
pub struct Marker(Lane, u64);

#[derive(Default)]
struct Queue {
    waiting: VecDeque<(Vec<Marker>, Work)>,
    submitted: u64,
    done: u64,
    is_stalled: bool,
}

struct Backlog {
    queues: BTreeMap<Lane, Queue>,
    waiting_host_threads: usize,
}

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog { queues: BTreeMap::new(), waiting_host_threads: 0 });
static CHANGED: Condvar = Condvar::new();

type Locked = MutexGuard<'static, Backlog>;

fn wait_until(backlog: Locked, holds: impl Fn(&Backlog) -> bool) -> Locked {
    CHANGED.wait_while(backlog, |backlog| !holds(backlog)).unwrap_or_else(PoisonError::into_inner)
}

impl Backlog {
    fn has_reached(&self, markers: &[Marker]) -> bool {
        markers.iter().all(|Marker(lane, count)| self.queues[lane].done >= *count)
    }

    /// The ends of the unfinished work that a stream follows, or of all of it.
    fn ends(&self, of: Option<Lane>) -> Vec<Marker> {
        let follows = |other: Lane| match (of, other) {
            (None, _) | (Some(Lane::Legacy), Lane::Blocking(_)) | (Some(Lane::Blocking(_)), Lane::Legacy) => true,
            _ => of == Some(other),
        };
        let busy = self.queues.iter().filter(|&(&lane, queue)| queue.done < queue.submitted && follows(lane));
        busy.map(|(&lane, queue)| Marker(lane, queue.submitted)).collect()
    }
}

pub fn ends(of: Option<Lane>) -> Vec<Marker> {
    lock(&BACKLOG).ends(of)
}

pub fn has_reached(markers: &[Marker]) -> bool {
    lock(&BACKLOG).has_reached(markers)
}

pub fn wait_for(markers: &[Marker]) {
    let mut backlog = lock(&BACKLOG);
    backlog.waiting_host_threads += 1;
    wait_until(backlog, |backlog| backlog.has_reached(markers)).waiting_host_threads -= 1;
}

/// Queues work behind its stream and some markers, and returns when it is done or some kernel is waiting.
pub fn add(lane: Lane, mut after: Vec<Marker>, work: Work) {
    let mut backlog = lock(&BACKLOG);
    after.extend(backlog.ends(Some(lane)));
    let queue = backlog.queues.entry(lane).or_default();
    if queue.done == queue.submitted {
        std::thread::spawn(move || drain(lane));
    }
    queue.waiting.push_back((after, work));
    queue.submitted += 1;
    let own = [Marker(lane, queue.submitted)];
    let waits_for_stalled = |backlog: &Backlog| {
        let queue = &backlog.queues[&lane];
        let is_held = queue.waiting.front().is_some_and(|(after, _)| !backlog.has_reached(after));
        queue.is_stalled || (is_held && backlog.queues.values().any(|queue| queue.is_stalled))
    };
    drop(wait_until(backlog, |backlog| backlog.has_reached(&own) || waits_for_stalled(backlog)));
}

fn drain(lane: Lane) {
    let mut backlog = lock(&BACKLOG);
    while let Some((after, work)) = backlog.queues[&lane].waiting.front().cloned() {
        drop(wait_until(backlog, |backlog| backlog.has_reached(&after)));
        stream::perform(&*work).unwrap_or_else(error::raise);
        backlog = lock(&BACKLOG);
        backlog.queues.entry(lane).and_modify(|queue| {
            queue.waiting.pop_front();
            (queue.done, queue.is_stalled) = (queue.done + 1, false);
        });
        CHANGED.notify_all();
    }
}

/// Notes that a stream's kernel waits for a write. Returns whether the host is waiting too, and so will not make it.
pub fn note_stall(lane: Lane) -> bool {
    let mut backlog = lock(&BACKLOG);
    let Some(queue) = backlog.queues.get_mut(&lane).filter(|queue| queue.done < queue.submitted) else { return true };
    queue.is_stalled = true;
    CHANGED.notify_all();
    backlog.waiting_host_threads > 0
}

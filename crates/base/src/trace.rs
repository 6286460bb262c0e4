//! What each thread is busy with: timing spans for `--time-trace`, and the place that an internal fault names.

use crate::Loc;
use std::cell::RefCell;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

pub struct Event {
    /// The kind of work, such as "header", "template" or "pass".
    pub category: &'static str,
    pub name: String,
    pub thread: u32,
    /// Counted from the call of [`start`].
    pub start: Duration,
    pub duration: Duration,
}

static STARTED: OnceLock<Instant> = OnceLock::new();
static EVENTS: Mutex<Vec<Event>> = Mutex::new(Vec::new());
static THREADS: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static THREAD: u32 = THREADS.fetch_add(1, Ordering::Relaxed);
    /// The last in each file, and the latest of them at the end.
    static PLACES: RefCell<Vec<Loc>> = const { RefCell::new(Vec::new()) };
}

/// Records the time from its creation until it is dropped.
#[must_use]
pub struct Span(Option<(&'static str, String, Instant)>);

/// Costs one load, and never calls `name`, unless tracing has been started.
#[inline]
pub fn span(category: &'static str, name: impl FnOnce() -> String) -> Span {
    Span(STARTED.get().map(|_| (category, name(), Instant::now())))
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if let (Some((category, name, begun)), Some(&zero)) = (self.0.take(), STARTED.get()) {
            let thread = THREAD.with(|&thread| thread);
            let event = Event { category, name, thread, start: begun - zero, duration: begun.elapsed() };
            EVENTS.lock().unwrap_or_else(PoisonError::into_inner).push(event);
        }
    }
}

pub fn start() {
    STARTED.get_or_init(Instant::now);
}

pub fn take_events() -> Vec<Event> {
    std::mem::take(&mut EVENTS.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Notes the source that this thread is working on, for the report if it panics.
pub fn working_on(loc: Loc) {
    PLACES.with_borrow_mut(|places| {
        if let Some(earlier) = places.iter().rposition(|place| place.file == loc.file) {
            places.remove(earlier);
        }
        places.push(loc);
    });
}

/// The latest comes last.
pub fn take_places() -> Vec<Loc> {
    PLACES.take()
}

//! Timing spans, for `--time-trace`.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::ThreadId;
use std::time::{Duration, Instant};

pub struct Event {
    /// The kind of work, such as "header", "template" or "pass".
    pub category: &'static str,
    pub name: String,
    /// Threads count from 0, in the order of their first events.
    pub thread: u32,
    /// Counted from the call of [`Trace::start`].
    pub start: Duration,
    pub duration: Duration,
}

/// Clones share their events. The default one records nothing.
#[derive(Clone, Default)]
pub struct Trace(Option<Arc<Recording>>);

struct Recording {
    started: Instant,
    events: Mutex<(Vec<Event>, crate::HashMap<ThreadId, u32>)>,
}

/// Records the time from its creation until it is dropped.
#[must_use]
pub struct Span(Option<(Arc<Recording>, &'static str, String, Instant)>);

impl Trace {
    pub fn start() -> Trace {
        Trace(Some(Arc::new(Recording { started: Instant::now(), events: Mutex::default() })))
    }

    /// Costs one load, and never calls `name`, unless this trace records.
    #[inline]
    pub fn span(&self, category: &'static str, name: impl FnOnce() -> String) -> Span {
        Span(self.0.as_ref().map(|recording| (Arc::clone(recording), category, name(), Instant::now())))
    }

    pub fn phase<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let _span = self.span("phase", || name.into());
        work()
    }

    pub fn take_events(&self) -> Vec<Event> {
        let take =
            |it: &Arc<Recording>| std::mem::take(&mut it.events.lock().unwrap_or_else(PoisonError::into_inner).0);
        self.0.as_ref().map(take).unwrap_or_default()
    }
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if let Some((recording, category, name, begun)) = self.0.take() {
            let (events, threads) = &mut *recording.events.lock().unwrap_or_else(PoisonError::into_inner);
            let next = threads.len() as u32;
            let thread = *threads.entry(std::thread::current().id()).or_insert(next);
            events.push(Event { category, name, thread, start: begun - recording.started, duration: begun.elapsed() });
        }
    }
}

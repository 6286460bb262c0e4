//! The time that events tell. Work is mostly done within the call that submits it, where a GPU would have let the host
//! go on. So the host's time stands still during such calls, and catches up with the work when it waits.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::machine::lock;

/// The host's time when it was last read or set, and the real time then.
pub(crate) struct Time(Mutex<(Duration, Instant)>);

impl Default for Time {
    fn default() -> Time {
        Time(Mutex::new((Duration::ZERO, Instant::now())))
    }
}

impl Time {
    pub fn now(&self) -> Duration {
        self.advance_to(Duration::ZERO)
    }

    pub fn advance_to(&self, least: Duration) -> Duration {
        let (mut latest, real) = (lock(&self.0), Instant::now());
        *latest = (least.max(latest.0 + (real - latest.1)), real);
        latest.0
    }

    /// Drops what has passed since the time was last read.
    pub fn skip(&self) {
        lock(&self.0).1 = Instant::now();
    }
}

//! Runs tasks side by side, within make's jobserver if there is one.

use crate::compile::{Failed, Task};
use crate::lock;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

/// Address space, not memory; but some machines limit that too.
#[derive(Clone, Copy)]
pub enum Stack {
    /// The compiler's depth limits are set to fit.
    Compiler = 512 << 20,
    Tool = 2 << 20,
}

/// The process starts with one slot. A caller of [`Jobs::parallel`] lends its own to the first worker.
pub struct Jobs {
    pool: Arc<Pool>,
    server: Option<jobserver::Client>,
    token_fetcher: OnceLock<Option<jobserver::HelperThread>>,
}

struct Pool {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// How many more jobs `--threads` allows.
    spare: usize,
    tokens: Vec<jobserver::Acquired>,
    /// Callers that want a token.
    waiting: usize,
}

struct Slot<'a> {
    pool: &'a Pool,
    _token: Option<jobserver::Acquired>,
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        lock(&self.pool.state).spare += 1;
        self.pool.changed.notify_all();
    }
}

/// Has to be called while warpcc has no file open, since make names the jobserver by its descriptors.
pub fn inherited_jobserver() -> Option<jobserver::Client> {
    // SAFETY: see above; with `true` the descriptors are also checked to be pipes.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
}

impl Jobs {
    pub fn new(threads: Option<usize>, server: Option<jobserver::Client>) -> Jobs {
        let cpus = || std::thread::available_parallelism().map_or(1, usize::from);
        let limit = threads.filter(|&count| count > 0).unwrap_or_else(cpus);
        let state = Mutex::new(State { spare: limit - 1, tokens: Vec::new(), waiting: 0 });
        Jobs { pool: Arc::new(Pool { state, changed: Condvar::new() }), server, token_fetcher: OnceLock::new() }
    }

    /// Starts the tasks in order and waits for all. The outer error is that no thread could be started.
    pub fn parallel(&self, stack: Stack, tasks: Vec<Task<'_>>) -> std::io::Result<Result<(), Failed>> {
        let queue = Mutex::new(VecDeque::from(tasks));
        let verdict = Mutex::new(Ok(()));
        let next = || {
            let task = lock(&queue).pop_front();
            // Taking the lock first keeps the wake-up from falling between a waiter's test and its wait.
            drop(lock(&self.pool.state));
            self.pool.changed.notify_all();
            task
        };
        let (next, verdict_ref) = (&next, &verdict);
        std::thread::scope(|scope| {
            let mut slot = None;
            while let Some(first) = next() {
                let held = slot.take();
                std::thread::Builder::new().stack_size(stack as usize).spawn_scoped(scope, move || {
                    let _held = held;
                    for task in [first].into_iter().chain(std::iter::from_fn(next)) {
                        if task().is_err() {
                            *lock(verdict_ref) = Err(Failed);
                        }
                    }
                })?;
                slot = self.acquire(|| !lock(&queue).is_empty());
            }
            std::io::Result::Ok(())
        })?;
        Ok(*lock(&verdict))
    }

    /// Waits for a slot, for as long as it is wanted.
    fn acquire(&self, is_wanted: impl Fn() -> bool) -> Option<Slot<'_>> {
        let mut state = lock(&self.pool.state);
        let mut has_asked = false;
        state.waiting += 1;
        let slot = loop {
            if !is_wanted() {
                break None;
            }
            if state.spare > 0 {
                let token = state.tokens.pop();
                if token.is_some() || self.server.is_none() {
                    state.spare -= 1;
                    break Some(Slot { pool: &self.pool, _token: token });
                }
                if !std::mem::replace(&mut has_asked, true) {
                    self.request_token();
                }
            }
            state = self.pool.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        };
        state.waiting -= 1;
        let wanted = state.waiting;
        state.tokens.truncate(wanted);
        slot
    }

    fn request_token(&self) {
        let start = || {
            let pool = Arc::clone(&self.pool);
            let receive = move |token: std::io::Result<jobserver::Acquired>| {
                let mut state = lock(&pool.state);
                if state.tokens.len() < state.waiting {
                    state.tokens.extend(token);
                }
                pool.changed.notify_all();
            };
            self.server.clone()?.into_helper_thread(receive).ok()
        };
        if let Some(fetcher) = self.token_fetcher.get_or_init(start) {
            fetcher.request_token();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    /// The most tasks that ever ran at once, over two levels of nesting.
    fn peak(jobs: &Jobs) -> usize {
        let (running, peak) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let leaf = || {
            peak.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(40));
            running.fetch_sub(1, SeqCst);
            Ok(())
        };
        let branch = || jobs.parallel(Stack::Tool, (0..4).map(|_| Box::new(leaf) as Task).collect()).unwrap();
        assert_eq!(jobs.parallel(Stack::Tool, (0..2).map(|_| Box::new(branch) as Task).collect()).unwrap(), Ok(()));
        peak.into_inner()
    }

    #[test]
    fn the_thread_limit_holds() {
        assert_eq!(peak(&Jobs::new(Some(1), None)), 1);
        assert!((2..=3).contains(&peak(&Jobs::new(Some(3), None))));
    }

    #[test]
    fn the_jobserver_limits_and_gets_its_tokens_back() {
        let server = jobserver::Client::new(1).unwrap();
        assert_eq!(peak(&Jobs::new(Some(8), Some(server.clone()))), 2);
        assert_eq!(server.available().unwrap(), 1);
    }
}

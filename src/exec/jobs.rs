//! Runs tasks side by side, within make's jobserver if there is one.

use crate::lock;
use compiler::{Failed, Task};
use jobserver::FromEnvErrorKind::{NoEnvVar, NoJobserver};
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

/// Address space, not memory; but some machines limit that too.
#[derive(Clone, Copy)]
pub enum Stack {
    Compiler = compiler::STACK_BYTES as isize,
    Tool = 2 << 20,
}

/// Each running task has a slot. The process starts with one, and every further one needs a token.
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
    limit: usize,
    slots: usize,
    tokens: Vec<jobserver::Acquired>,
    /// Callers that want a slot.
    waiting: usize,
}

impl State {
    fn return_idle_tokens(&mut self) {
        self.tokens.truncate((self.slots + self.waiting).min(self.limit) - 1);
    }
}

impl Jobs {
    /// Has to be called while warpcc has no file open, since make names the jobserver by its descriptors.
    pub fn inherited(threads: Option<usize>) -> Jobs {
        // SAFETY: see above; with `true` the descriptors are also checked to be pipes.
        let server = unsafe { jobserver::Client::from_env_ext(true) }.client;
        // Before 4.4, make closes its jobserver for ordinary recipes, and still counts each of them as one job.
        let is_closed = server.as_ref().is_err_and(|error| !matches!(error.kind(), NoEnvVar | NoJobserver));
        let is_serial = std::env::var("MAKEFLAGS").is_ok_and(|flags| flags.split(' ').any(|flag| flag == "-j1"));
        let jobs = Jobs::new(threads.or((is_closed || is_serial).then_some(1)), server.ok());
        let pool = Arc::clone(&jobs.pool);
        super::process::on_signal(move || {
            let mut state = lock(&pool.state);
            state.limit = 1;
            state.return_idle_tokens();
        });
        jobs
    }

    fn new(threads: Option<usize>, server: Option<jobserver::Client>) -> Jobs {
        let cpus = || std::thread::available_parallelism().map_or(1, usize::from);
        let limit = threads.filter(|&count| count > 0).unwrap_or_else(cpus);
        let state = Mutex::new(State { limit, slots: 1, tokens: Vec::new(), waiting: 0 });
        Jobs { pool: Arc::new(Pool { state, changed: Condvar::new() }), server, token_fetcher: OnceLock::new() }
    }

    /// Starts the tasks in order and waits for all. The outer error is that no thread could be started.
    ///
    /// The caller lends its slot to the first worker, and gets back that of the last one to finish.
    pub fn parallel<'t>(&self, stack: Stack, tasks: Vec<Task<'t>>) -> std::io::Result<Result<(), Failed>> {
        let queue = Mutex::new(VecDeque::from(tasks));
        let (verdict, slots) = (Mutex::new(Ok(())), Mutex::new(1));
        let next = || {
            let task = lock(&queue).pop_front();
            // Taking the lock first keeps the wake-up from falling between a waiter's test and its wait.
            drop(lock(&self.pool.state));
            self.pool.changed.notify_all();
            task
        };
        let leave = || {
            let mut slots = lock(&slots);
            if *slots > 1 {
                *slots -= 1;
                self.release();
            }
        };
        let work = |first: Task<'t>| {
            for task in [first].into_iter().chain(std::iter::from_fn(next)) {
                if task().is_err() {
                    *lock(&verdict) = Err(Failed);
                }
            }
            leave();
        };
        std::thread::scope(|scope| {
            while let Some(first) = next() {
                let work = &work;
                std::thread::Builder::new().stack_size(stack as usize).spawn_scoped(scope, move || work(first))?;
                if !self.acquire(|| !lock(&queue).is_empty()) {
                    return Ok(());
                }
                *lock(&slots) += 1;
            }
            leave();
            std::io::Result::Ok(())
        })?;
        Ok(*lock(&verdict))
    }

    /// Waits for a slot, for as long as it is wanted.
    fn acquire(&self, is_wanted: impl Fn() -> bool) -> bool {
        let mut state = lock(&self.pool.state);
        let mut asked_for = None;
        state.waiting += 1;
        let is_acquired = loop {
            if !is_wanted() {
                break false;
            }
            if state.slots < state.limit {
                if state.tokens.len() >= state.slots || self.server.is_none() {
                    state.slots += 1;
                    break true;
                }
                // Another caller may have taken the token that this one asked for.
                if asked_for.replace(state.slots) != Some(state.slots) {
                    self.request_token();
                }
            }
            state = self.pool.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        };
        state.waiting -= 1;
        state.return_idle_tokens();
        is_acquired
    }

    fn release(&self) {
        let mut state = lock(&self.pool.state);
        state.slots -= 1;
        state.return_idle_tokens();
        self.pool.changed.notify_all();
    }

    fn request_token(&self) {
        let start = || {
            let pool = Arc::clone(&self.pool);
            let receive = move |token: std::io::Result<jobserver::Acquired>| {
                let mut state = lock(&pool.state);
                state.tokens.extend(token);
                state.return_idle_tokens();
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

    /// The two leaves can only meet if the slot of the first, short task is given to one of them.
    #[test]
    fn a_finished_task_frees_its_slot() {
        for server in [None, Some(jobserver::Client::new(1).unwrap())] {
            let (jobs, started) = (Jobs::new(Some(2), server), AtomicUsize::new(0));
            let meet = |count| {
                let deadline = std::time::Instant::now() + std::time::Duration::from_secs(30);
                started.fetch_add(1, SeqCst);
                while started.load(SeqCst) < count && std::time::Instant::now() < deadline {
                    std::thread::yield_now();
                }
                if started.load(SeqCst) < count { Err(Failed) } else { Ok(()) }
            };
            let leaves = || jobs.parallel(Stack::Tool, vec![Box::new(|| meet(3)), Box::new(|| meet(3))]).unwrap();
            assert_eq!(jobs.parallel(Stack::Tool, vec![Box::new(|| meet(2)), Box::new(leaves)]).unwrap(), Ok(()));
        }
    }

    #[test]
    fn the_jobserver_limits_and_gets_its_tokens_back() {
        let server = jobserver::Client::new(1).unwrap();
        assert_eq!(peak(&Jobs::new(Some(8), Some(server.clone()))), 2);
        assert_eq!(server.available().unwrap(), 1);
    }
}

//! Holds back the passes' messages, so that their order does not depend on which pass was faster or found a cache entry.

use super::Driver;
use base::{Diagnostic, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

pub(super) enum Message {
    Own(Diagnostic),
    /// The host compiler's text.
    Relayed(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Messages(Mutex<State>);

#[derive(Default)]
struct State {
    /// The pass that each thread is working for.
    passes: HashMap<ThreadId, usize>,
    held: Vec<(usize, Message)>,
}

impl Messages {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One pass may do another's work while it waits for it.
    pub fn on_behalf_of<T>(&self, pass: usize, work: impl FnOnce() -> T) -> T {
        let thread = thread::current().id();
        let outer = self.state().passes.insert(thread, pass);
        let result = work();
        self.state().passes.insert(thread, outer.unwrap_or(0));
        result
    }

    pub fn add(&self, message: Message) {
        let mut state = self.state();
        let pass = state.passes.get(&thread::current().id()).copied().unwrap_or(0);
        state.held.push((pass, message));
    }

    /// As with nvcc, the host compiler has the last word.
    pub fn pass_on(&self, driver: &dyn Driver) {
        let mut held = std::mem::take(&mut self.state().held);
        held.sort_by_key(|&(pass, _)| pass.wrapping_sub(1));
        for (_, message) in held {
            match message {
                Message::Own(diagnostic) => driver.report(&diagnostic),
                Message::Relayed(text) => driver.relay(&text),
            }
        }
    }
}

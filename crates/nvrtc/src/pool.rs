//! The workspaces that no compilation is using. Each holds the headers that it has seen.

use compiler::run_time::Workspace;
use std::sync::{Mutex, PoisonError};
use target::Dialect;

const MOST_IDLE: usize = 16;

/// A workspace also holds every source that it has seen, so it is dropped after so many bytes of them.
const MOST_SOURCE_BYTES: usize = 1 << 20;
const LEAST_CHARGE: usize = 2 << 10;

/// Beyond this, a workspace may hold three times what its largest compilation brought.
const FREE_BYTES: usize = 32 << 20;

static IDLE: Mutex<Vec<Lease>> = Mutex::new(Vec::new());

pub struct Lease {
    pub workspace: Workspace,
    source_bytes: usize,
    held_bytes: usize,
    largest_growth: usize,
}

impl Lease {
    pub fn take(dialect: Dialect) -> Lease {
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let latest =
            idle.iter().rposition(|lease| lease.workspace.dialect() == dialect).map(|index| idle.remove(index));
        drop(idle);
        latest.unwrap_or_else(|| Lease {
            workspace: Workspace::new(dialect),
            source_bytes: 0,
            held_bytes: 0,
            largest_growth: 0,
        })
    }

    /// After a panic a lease is dropped instead.
    pub fn give_back(mut self, source_bytes: usize) {
        let earlier = std::mem::replace(&mut self.held_bytes, self.workspace.bytes());
        self.largest_growth = self.largest_growth.max(self.held_bytes - earlier);
        // The headers are worth more than the room of a few sources, however long those are.
        self.source_bytes += source_bytes.clamp(LEAST_CHARGE, MOST_SOURCE_BYTES / 32);
        if self.source_bytes < MOST_SOURCE_BYTES && self.held_bytes < FREE_BYTES + 3 * self.largest_growth {
            let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
            idle.push(self);
            let _oldest = (idle.len() > MOST_IDLE).then(|| idle.remove(0));
            drop(idle);
        }
    }
}

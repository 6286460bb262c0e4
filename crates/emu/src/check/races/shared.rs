//! The history of one shared variable.
//!
//! Between two barriers a variable is mostly only read, or only updated atomically. Such accesses cannot conflict, so
//! they are logged, and entered in cells only if another kind follows.

use super::cells::{Access, Conflict, Entry, Manner, SECTOR, Sector, Sectors, Stamp};
use crate::registers::{Mask, Row};

/// Beyond this, the older half is forgotten.
const MAX_LOGGED: usize = 1024;

struct Logged {
    offsets: Row,
    stamp: Stamp,
    mask: Mask,
    changed: Mask,
    entry: Entry,
}

#[derive(Default)]
pub struct History {
    size: u64,
    sectors: Vec<Sector>,
    log: Vec<Logged>,
    /// The time of the latest access of each kind. A barrier does not end an engine's.
    exclusive_write: u32,
    plain_read: u32,
    strong_write: u32,
    engine: u32,
}

impl Sectors for Vec<Sector> {
    const IS_SHARED: bool = true;

    #[inline(always)]
    fn sector(&mut self, index: u64) -> &mut Sector {
        &mut self[index as usize]
    }
}

impl History {
    pub fn new(size: u32) -> History {
        History { size: size.into(), ..History::default() }
    }

    #[inline(always)]
    pub fn enter(&mut self, access: Access, mask: Mask, offsets: &Row) -> Result<(), Conflict> {
        if self.log(access, mask, offsets) {
            return Ok(());
        }
        self.prepare(access);
        access.enter(&mut self.sectors, mask, |lane| offsets.0[lane].into())
    }

    /// Returns false if the access may conflict.
    #[inline(always)]
    pub fn log(&mut self, access: Access, mask: Mask, offsets: &Row) -> bool {
        let (stamp, view) = (access.stamp, access.view);
        let rivals = match (stamp.writes(), stamp.manner()) {
            (false, Manner::Plain) => {
                self.plain_read = stamp.time;
                self.strong_write
            }
            (false, Manner::Peek | Manner::Block | Manner::Cluster | Manner::Device) => 0,
            (true, Manner::Block | Manner::Cluster | Manner::Device) => {
                self.strong_write = stamp.time;
                self.plain_read
            }
            _ => u32::MAX,
        };
        if rivals.max(self.exclusive_write) >= view.barrier || self.engine >= view.start() || view.is_clustered() {
            return false;
        }
        if self.log.last().is_some_and(|logged| logged.stamp.time < view.barrier) {
            self.log.clear();
        } else if self.log.len() == MAX_LOGGED {
            self.log.drain(..MAX_LOGGED / 2);
        }
        self.log.push(Logged { offsets: *offsets, stamp, mask, changed: access.changed, entry: access.entry });
        true
    }

    pub fn enter_run(&mut self, access: Access, lane: usize, start: u64, length: u64) -> Result<(), Conflict> {
        self.prepare(access);
        access.enter_run(&mut self.sectors, lane, start, length)
    }

    #[inline(always)]
    fn prepare(&mut self, access: Access) {
        let is_current = self.log.last().is_some_and(|logged| logged.stamp.time >= access.view.barrier);
        if self.sectors.is_empty() || is_current {
            self.enter_log(access, is_current);
        }
        self.log.clear();
        if access.stamp.manner().engine() != 0 {
            self.engine = access.stamp.time;
        } else if access.stamp.is_exclusive() {
            self.exclusive_write = access.stamp.time;
        }
    }

    #[inline(never)]
    fn enter_log(&mut self, access: Access, is_current: bool) {
        self.sectors.resize(self.size.div_ceil(SECTOR) as usize, Sector::default());
        for logged in self.log.iter().filter(|_| is_current) {
            let access = Access { stamp: logged.stamp, changed: logged.changed, entry: logged.entry, ..access };
            // All that is in the cells lies before the barrier, or cannot conflict with this kind.
            _ = access.enter(&mut self.sectors, logged.mask, |lane| logged.offsets.0[lane].into());
        }
    }
}

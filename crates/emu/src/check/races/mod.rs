//! Races within a launch, by PTX's memory model: two accesses to the same bytes, one a write, that are not both strong
//! in a scope that holds the two threads, and that no synchronisation orders.
//!
//! Each access leaves a stamp in the `cells` of its bytes, which `shared` keeps for a block and `global` for a launch.
//! `order` says which stamps a thread has heard of. Every approximation adds order or forgets a stamp, so none of them
//! can cause a report.

mod cells;
pub mod global;
mod known;
mod order;
pub mod shared;

pub use cells::{Access, Conflict, Entry, Lack, Manner, Stamp};
pub use order::{Acquires, Flags, Group, Heard, Lanes, Order};

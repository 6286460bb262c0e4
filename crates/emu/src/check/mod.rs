//! The checks that need state of their own. Bounds and alignment are checked where an access is resolved.

pub mod family;
pub mod races;
pub mod silence;
pub mod streams;
pub mod uninitialised;

//! Passes over loads, stores and their addresses.

pub mod addresses;
pub mod early;
pub mod forward;
pub mod frame;
mod partition;
pub mod scalars;
pub mod slots;
pub mod spaces;
pub mod vectorise;

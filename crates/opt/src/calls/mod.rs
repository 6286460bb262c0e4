//! Passes about calls that are not inlined.

pub mod effects;
pub mod library;
pub mod specialise;
pub mod tail;

//! The warpcc compiler driver.
pub mod compile;

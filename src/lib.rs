//! The warpcc compiler driver.

//! Tests of the optimiser and the PTX writer together, and of each pass alone. Programs run in the emulator.

mod alone;
mod arithmetic;
mod random;
mod support;

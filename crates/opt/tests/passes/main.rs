//! Tests of the optimiser and the PTX writer together. Programs run in the emulator.

mod arithmetic;
mod random;
mod support;

//! Passes that turn what PTX lacks, or ptxas does badly, into what it has.

pub mod abi;
pub mod blocks;
mod bytes;
pub mod division;
pub mod quotients;
pub mod reciprocals;
pub mod select;
pub mod wide;

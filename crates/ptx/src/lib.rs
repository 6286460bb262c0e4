//! The table of PTX instructions, PTX text, and the fatbin container.

pub mod fatbin;
mod opcode;
mod parse;
mod tree;

pub use opcode::{Behaviour, Family, Opcode, is_strong};
pub use parse::{Fragment, Head, ParseError, Statement, parse};
pub use tree::*;

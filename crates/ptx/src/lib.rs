//! PTX text and the fatbin container.

pub mod fatbin;
mod parse;
mod tree;

pub use parse::{ParseError, parse};
pub use tree::*;

//! Finding, describing and installing CUDA toolkits.

mod assembler;
mod command;
mod install;
mod layout;
mod manifest;
mod release;
mod search;

pub use assembler::Assembler;
pub use command::command;
pub use layout::Toolkit;
pub use manifest::damage;
pub use release::{Version, parse_arch, where_to_find};
pub use search::{candidates, explain_absence, find};

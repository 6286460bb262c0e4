//! Finding and describing CUDA toolkits.

mod assembler;
mod layout;
pub mod manifest;
pub mod places;
mod release;
mod search;

pub use assembler::Assembler;
pub use layout::{RUNS_NVIDIAS_TOOLS, Toolkit, children, has_headers};
pub use manifest::damage;
pub use release::{Version, parse_arch, where_to_find};
pub use search::{Candidate, ToolkitSearch, candidates, explain_absence, find};

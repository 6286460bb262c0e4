//! The host compiler: what it says about itself, the flags that it gets, and how its messages read.

mod description;
mod flags;
mod log;
mod probe;
mod style;

pub use flags::{Deprecation, Flags};
pub use log::{Group, groups, is_requirement, place, without_colour};
pub use probe::{HostCompiler, RunTool};
pub use style::{Style, command, marked, unmarked};

//! The host side of a CUDA file: the rewrite, and registration.

mod assembly;
mod calls;
mod deprecation;
mod edits;
mod layouts;
mod lines;
mod messages;
mod microsoft;
mod object;
mod overriders;
mod parts;
mod prune;
mod records;
mod rewrite;
mod stand_ins;
mod view;

pub use assembly::HostObject;
pub use layouts::Description;
pub use messages::{Messages, only_notices};
pub use object::Syntax;
pub use parts::fatbin_label;
pub use rewrite::{Amendments, Form, Options, Rewritten, Text, rewrite};

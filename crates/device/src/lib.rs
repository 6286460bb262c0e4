//! What CUDA's runtime and driver keep and do, over the emulator. It has no statics and no C entry points.
//!
//! A call checks its arguments, makes an [`Action`], and gives it to a `stream`. That adds it to a `graph` that is
//! being captured, or hands it to the `schedule`, which decides when it runs and keeps the order for the race check.
//! Where the documentation is silent, the codes are those of an H100: see `tests/cases/cpu/answers`.

pub mod array;
pub mod capture;
pub mod context;
mod error;
pub mod event;
pub mod function;
pub mod graph;
pub mod image;
pub mod launch;
mod machine;
pub mod managed;
pub mod memory;
pub mod module;
mod origin;
pub mod pool;
pub mod properties;
mod report;
mod schedule;
pub mod stream;
pub mod tensor_map;
pub mod texture;
mod time;
pub mod transfer;
pub mod values;
pub mod virtual_memory;
pub mod watch;
mod work;

pub use error::{Error, Status, require};
pub use machine::{Call, Machine, Settings, Thread, lock};
pub use origin::calling_library;
pub use report::Console;
pub use work::{Action, HostCall};

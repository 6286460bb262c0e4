//! What code is built for: the GPU, and the host whose rules device code follows.

mod abi;
mod charset;
mod data;
mod device;
mod gpu;
mod releases;
mod triple;

pub use abi::{CxxAbi, HostAbi, HostCompilerFamily, Inheritance, ObjectFormat, VaList};
pub use charset::{Charset, Charsets};
pub use data::{DataModel, IntKind, LongDouble, POINTER_SIZE};
pub use device::{DebugInfo, Dialect, FloatMode, HostOnly, Target};
pub use gpu::{Arch, ArchSuffix};
pub use releases::Counted;
pub use triple::{Cpu, System, Triple, is_like_cl};

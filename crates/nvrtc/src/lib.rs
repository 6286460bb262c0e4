//! NVRTC's C interface, on the compiler library.

mod api;
mod bundled_headers;
mod compile;
mod disk;
mod identity;
mod log;
mod options;
mod pool;
mod ptxas;
mod status;

/// It takes huge pages, where the C library's would spend a third of a short compilation on page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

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

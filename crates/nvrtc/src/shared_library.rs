//! Gives the linker the library's C functions, on Linux.

#![cfg_attr(target_os = "linux", no_main)]

use warpcc_nvrtc as _;

#[cfg(not(target_os = "linux"))]
fn main() {}

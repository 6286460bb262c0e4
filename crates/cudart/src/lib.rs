//! A stand-in for libcudart, which `warpcc run` preloads into a program. It runs the program's PTX in the emulator.
//!
//! Work is done when it is submitted, which is one of the orders that streams allow, unless a kernel waits for later
//! work (`backlog`). Errors and printed text appear only
//! when the program next waits for the device, as they do on a GPU.

#![allow(non_snake_case, reason = "the functions have CUDA's names")]

/// Defines functions of the runtime's API, each under one or more names. A failure becomes the thread's last error.
macro_rules! api {
    ($($(#[$doc:meta])* fn $($name:ident)|+ ($($parameters:tt)*) $body:block)*) => {
        $(api!(@names [$($name)+] ($($parameters)*) $body);)*
    };
    (@names [$($name:ident)+] $parameters:tt $body:block) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name $parameters -> i32 {
            crate::error::call(|| $body)
        }
    )+};
}

mod array;
mod backlog;
mod copy;
mod device;
mod error;
mod ffi;
mod graph;
mod launch;
mod memory;
mod missing;
mod module;
mod process;
mod properties;
mod reference;
mod stream;
mod texture;
#[cfg(not(target_os = "linux"))]
mod versioned;

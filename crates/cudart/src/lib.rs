//! A stand-in for libcudart and libcuda, which `warpcc run` puts into a program: the C functions over `device`.
//!
//! A call of the runtime and its twin in the driver share a definition wherever their parameters agree.

#![allow(non_snake_case, reason = "the functions have CUDA's names")]
#![allow(clippy::too_many_arguments, reason = "and CUDA's parameters")]

/// Defines functions that give a status, each under one or more names, and lists them in a constant for `lookup`.
///
/// `NAME @ VERSION` is the form that a call has from that version of CUDA on. `fn [_ptsz]` also defines the twins with
/// that suffix, for which the null stream is the thread's own. `fn [any_time]` needs no `cuInit`.
macro_rules! api {
    ($list:ident, $call:ident; $(
        $(#[$doc:meta])* fn $([$mode:ident])? $($name:ident $(@ $since:literal)?)|+ ($($parameters:tt)*) $body:block
    )*) => {
        pub const $list: &[&[&[crate::lookup::Export]]] = &[$({
            #[allow(unused_variables, reason = "not every function needs the call")]
            fn body($call: device::Call, $($parameters)*) -> device::Status $body
            api!(@names [$($mode)?] [$($name [$($since)?])+] ($($parameters)*))
        }),*];
    };
    (@names $mode:tt [$($name:ident $since:tt)+] $parameters:tt) => {
        &[$(api!(@twins $mode $name $since $parameters)),+]
    };
    (@twins [] $($rest:tt)*) => { &[api!(@one "" false $($rest)*)] };
    (@twins [any_time] $($rest:tt)*) => { &[api!(@one "" true $($rest)*)] };
    (@twins [_ptsz] $($rest:tt)*) => { &[api!(@one "" false $($rest)*), api!(@one "_ptsz" false $($rest)*)] };
    (@twins [_ptds] $($rest:tt)*) => { &[api!(@one "" false $($rest)*), api!(@one "_ptds" false $($rest)*)] };
    (@one $suffix:literal $any_time:literal $name:ident [$($since:literal)?]
        ($($parameter:ident: $ty:ty),* $(,)?)) => {{
        const NAME: &str = stringify!($name);
        #[unsafe(export_name = concat!(stringify!($name), $suffix))]
        extern "C" fn exported($($parameter: $ty),*) -> i32 {
            let entered = crate::process::enter(NAME, !$suffix.is_empty(), $any_time);
            crate::process::leave(NAME, entered.and_then(|call| body(call, $($parameter),*)))
        }
        crate::lookup::Export { name: NAME, suffix: $suffix, since: 0 $(+ $since)?, address: exported as *const () }
    }};
}

/// Defines functions that give something else than a status, and lists them likewise.
macro_rules! plain {
    ($list:ident; $($(#[$doc:meta])* fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)*) => {
        $($(#[$doc])* #[unsafe(no_mangle)] extern "C" fn $name($($parameters)*) $(-> $result)? $body)*
        pub const $list: &[&[&[crate::lookup::Export]]] = &[&[&[$(
            crate::lookup::Export { name: stringify!($name), suffix: "", since: 0, address: $name as *const () }
        ),*]]];
    };
}

mod array;
mod context;
mod copy;
mod error;
mod ffi;
mod function;
mod graph;
mod launch;
mod lookup;
mod memory;
#[cfg(all(windows, target_env = "gnu"))]
mod mingw;
mod missing;
mod module;
mod pool;
mod process;
mod properties;
#[cfg(target_os = "linux")]
mod redirect;
mod reference;
mod registration;
mod stream;
#[cfg(target_os = "linux")]
mod system_calls;
mod tensor_map;
mod texture;
#[cfg(not(target_os = "linux"))]
mod versioned;
mod virtual_memory;

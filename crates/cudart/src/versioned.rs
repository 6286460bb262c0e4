//! The calls that changed between releases of the runtime, where there are no symbol versions for `versions.c` to use.
//!
//! There each release has a copy of the library, whose path ends in `cudart64_13.dll` or `13/libcudart.so`.

use std::sync::LazyLock;

static RELEASE: LazyLock<u32> = LazyLock::new(|| {
    let path = system::c_library::own_path().unwrap_or_default();
    let names = path.iter().rev().take(2).map(|name| name.to_string_lossy().to_lowercase());
    let release = |name: String| name.trim_start_matches("cudart64_").get(..2)?.parse().ok();
    names.filter_map(release).find(|release| (11..=13).contains(release)).unwrap_or(13)
});

/// These take only numbers and pointers, and a callee ignores the arguments that it does not have.
type Function = extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64, u64) -> i32;

macro_rules! changed {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64, h: u64, i: u64) -> i32 {
            let form = crate::lookup::runtime_function(stringify!($name), *RELEASE).expect("each release has a form");
            // SAFETY: see `Function`.
            unsafe { std::mem::transmute::<usize, Function>(form)(a, b, c, d, e, f, g, h, i) }
        }
    )*};
}

include!("changed.rs");

//! The stand-in as a file, for the systems that cannot preload it from memory.
//!
//! It tells the release of CUDA that it stands in for by its path. On Windows it has the names of NVIDIA's DLLs, and
//! comes first on `PATH`. On FreeBSD and macOS there is no other runtime, and programs are linked with it.

use std::io;
use std::path::PathBuf;

pub static BYTES: &[u8] = include_bytes!(env!("WARPCC_STAND_IN"));

fn cache() -> io::Result<PathBuf> {
    let folder = toolkit::places::cache_dir().ok_or_else(|| io::Error::other("set HOME or XDG_CACHE_HOME"))?;
    Ok(folder.join("cudart"))
}

/// On FreeBSD and macOS. Programs record it, so it stays the same when warpcc is upgraded.
pub fn linked_path(release: u32) -> io::Result<PathBuf> {
    Ok(cache()?.join(format!("{release}/libcudart{}", std::env::consts::DLL_SUFFIX)))
}

/// Brings the files up to date. Gives the folder that the program has to search, if it does not know it.
#[cfg(not(target_os = "linux"))]
pub fn place() -> io::Result<Option<PathBuf>> {
    if cfg!(windows) {
        let folder = cache()?.join(store::digest([BYTES]));
        crate::carried::place(
            &folder.join("cudart64_13.dll"),
            BYTES,
            &["cudart64_12.dll", "cudart64_110.dll", "nvcuda.dll"],
        )?;
        return Ok(Some(folder));
    }
    (11..=13).try_for_each(|release| crate::carried::place(&linked_path(release)?, BYTES, &[])).map(|()| None)
}

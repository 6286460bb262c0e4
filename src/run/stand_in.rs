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

/// Brings the files up to date, and gives those that a program has to search for. Windows takes two names of one file
/// for one library, so each release's runtime shares its device with the driver beside it.
#[cfg(not(target_os = "linux"))]
pub fn place() -> io::Result<Vec<PathBuf>> {
    if !cfg!(windows) {
        return (11..=13).try_for_each(|it| crate::carried::place(&linked_path(it)?, BYTES, &[])).map(|()| Vec::new());
    }
    let folder = cache()?.join(store::digest([BYTES]));
    let files = ["13", "12", "110"].map(|release| folder.join(release).join(format!("cudart64_{release}.dll")));
    files.iter().try_for_each(|file| crate::carried::place(file, BYTES, &["nvcuda.dll"])).map(|()| files.into())
}

//! Where the user's environment has programs, and where warpcc keeps its own files.

use std::env;
use std::path::PathBuf;
use target::System;

/// warpcc's folder under the XDG base directory that `variable` names. On Windows the default is in the local profile.
fn user_dir(variable: &str, under_home: &str, on_windows: &str) -> Option<PathBuf> {
    let folder_in = |variable| env::var_os(variable).map(PathBuf::from).filter(|dir| dir.is_absolute());
    let named = folder_in(variable);
    if cfg!(windows) && named.is_none() {
        let local = folder_in("LOCALAPPDATA").or_else(|| Some(env::home_dir()?.join(r"AppData\Local")));
        return Some(local?.join(on_windows));
    }
    Some(named.or_else(|| Some(env::home_dir()?.join(under_home)))?.join("warpcc"))
}

pub fn cache_dir() -> Option<PathBuf> {
    user_dir("XDG_CACHE_HOME", ".cache", r"warpcc\cache")
}

/// By `WARPCC_CACHE`.
pub fn is_caching() -> Result<bool, String> {
    let value = env::var_os("WARPCC_CACHE").unwrap_or_default();
    match value.to_ascii_lowercase().to_str() {
        Some("" | "on" | "1") => Ok(true),
        Some("off" | "0") => Ok(false),
        _ => Err(format!("WARPCC_CACHE is '{}'; it takes on or off", value.display())),
    }
}

/// The folder for what only saves time.
pub fn cache_in_use() -> Option<PathBuf> {
    cache_dir().filter(|_| is_caching() == Ok(true))
}

/// Holds one folder for each version, such as `13.0`, as pip's `--target` lays it out.
pub fn toolkits_dir() -> Option<PathBuf> {
    Some(user_dir("XDG_DATA_HOME", ".local/share", "warpcc")?.join("toolkits"))
}

/// Those for Windows have a folder of their own on other systems. FreeBSD and macOS use Linux's.
pub fn toolkits_dir_for(system: System) -> Option<PathBuf> {
    toolkits_dir().map(|own| if system == System::Windows && !cfg!(windows) { own.join("windows") } else { own })
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    system::file::on_path(program.as_ref())
}

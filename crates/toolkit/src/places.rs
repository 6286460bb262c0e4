//! Where the user's environment has programs, and where warpcc keeps its own files.

use std::env;
use std::path::PathBuf;

/// warpcc's folder under the XDG base directory that `variable` names.
fn user_dir(variable: &str, under_home: &str) -> Option<PathBuf> {
    let named = env::var_os(variable).map(PathBuf::from).filter(|dir| dir.is_absolute());
    Some(named.or_else(|| Some(env::home_dir()?.join(under_home)))?.join("warpcc"))
}

pub fn cache_dir() -> Option<PathBuf> {
    user_dir("XDG_CACHE_HOME", ".cache")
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
    Some(user_dir("XDG_DATA_HOME", ".local/share")?.join("toolkits"))
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(program)).find(|path| path.is_file())
}

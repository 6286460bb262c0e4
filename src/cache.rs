//! The build cache's settings, and `warpcc cache`.

use compiler::Cache;
use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use store::Shelf;
use toolkit::places;

const USAGE: &str = "\
Usage:
  warpcc cache         show the cache's folder, size and limit
  warpcc cache clear   empty it

WARPCC_CACHE=off turns the cache off. WARPCC_CACHE_SIZE sets its limit, as in 500M or 10G.
";

const DEFAULT_LIMIT: u64 = 2 << 30;
const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

/// The beginnings of the variables by which the host compiler or ptxas may be loaded or behave differently.
const TOOLS_READ: &[&str] = &["CCC_", "CLANG_", "COMPILER_PATH", "DYLD_", "GCC_", "LANG", "LC_", "LD_", "NVPTX", "PTX"];

fn limit() -> Result<u64, String> {
    let Some(text) = env::var_os("WARPCC_CACHE_SIZE").filter(|text| !text.is_empty()) else { return Ok(DEFAULT_LIMIT) };
    let bytes = || {
        let text = text.to_str()?.to_ascii_uppercase();
        let text = text.trim_end_matches('B').trim_end_matches('I');
        let number = text.trim_end_matches(char::is_alphabetic);
        let unit = UNITS.iter().position(|unit| *unit == &text[number.len()..])?;
        let number = number.trim().parse::<f64>().ok().filter(|number| *number >= 0.0)?;
        Some((number * (1u64 << (10 * unit)) as f64) as u64)
    };
    bytes().ok_or_else(|| format!("WARPCC_CACHE_SIZE is '{}', which is no size such as 500M or 10G", text.display()))
}

/// `None` if the cache is off or cannot be used. The error is about a setting.
pub fn open() -> Result<Option<Cache>, String> {
    places::is_caching()?;
    let limit = limit()?;
    let open = || {
        let folder = Shelf::folder_in(&places::cache_in_use().filter(|_| limit > 0)?);
        // A development build changes under the same version.
        let shelf = Shelf::open(folder, limit, store::version_of(&env::current_exe().ok()?)?).ok()?;
        let is_read = |(name, _): &(OsString, _)| crate::cli::words::starts_with_any(name, TOOLS_READ);
        let mut variables: Vec<_> = env::vars_os().filter(is_read).collect();
        variables.sort();
        Some(Cache { shelf, environment: store::key(variables) })
    };
    Ok(open())
}

pub fn command(arguments: &[OsString]) -> Result<String, String> {
    let folder = || places::cache_dir().ok_or("there is no cache folder; set HOME or XDG_CACHE_HOME");
    match arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect::<Vec<_>>()[..] {
        ["--help" | "-h"] => Ok(USAGE.into()),
        [] | ["show"] => describe(Shelf::folder_in(&folder()?)),
        ["clear"] => {
            let cache = folder()?;
            let (builds, before) = (Shelf::folder_in(&cache), Shelf::usage(&Shelf::folder_in(&cache)));
            let cleared = Shelf::clear(&builds).and_then(|()| store::Entry::clear(&cache));
            cleared.map_err(|error| format!("cannot clear {}: {error}", cache.display()))?;
            Ok(format!("removed {} entries, {}\n", before.entries, size(before.bytes)))
        }
        _ => Err(format!("expected `clear` or nothing\n{USAGE}")),
    }
}

fn describe(folder: PathBuf) -> Result<String, String> {
    let (usage, limit) = (Shelf::usage(&folder), limit()?);
    let state = match () {
        () if !places::is_caching()? => "off, by WARPCC_CACHE".into(),
        () if limit == 0 => "off, by WARPCC_CACHE_SIZE".into(),
        () => Shelf::open(folder.clone(), limit, 0).map_or_else(|error| format!("unusable: {error}"), |_| "on".into()),
    };
    let (folder, entries, bytes, limit) = (folder.display(), usage.entries, size(usage.bytes), size(limit));
    Ok(format!("state    {state}\nfolder   {folder}\nentries  {entries}\nsize     {bytes}\nlimit    {limit}\n"))
}

fn size(bytes: u64) -> String {
    match (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
        0 => format!("{bytes} B"),
        unit => format!("{:.1} {}iB", bytes as f64 / (1u64 << (10 * unit)) as f64, UNITS[unit]),
    }
}

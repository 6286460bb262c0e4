//! `warpcc nvrtc path`: puts the drop-in for NVRTC where programs can load it.

use object::{Object, ObjectSection};
use std::borrow::Cow;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use target::Triple;
use toolkit::{ToolkitSearch, Version};

const USAGE: &str = "\
Usage:
  warpcc nvrtc path [12|13]   print where the drop-in for NVRTC is, by default for the toolkit in use
";

/// The name that the library is built with, and its blank for a digest.
const SONAME: &str = "libnvrtc.so.13";
const BLANK: &str = " warpcc 0000000000000000\0";

pub fn command(arguments: &[OsString]) -> Result<String, String> {
    match arguments.iter().map(|word| word.to_str().unwrap_or_default()).collect::<Vec<_>>()[..] {
        ["--help" | "-h"] => Ok(USAGE.into()),
        ["path"] => Ok(format!("{}\n", path(None)?.display())),
        ["path", release] => Ok(format!("{}\n", path(Some(release))?.display())),
        _ => Err(format!("expected `path`\n{USAGE}")),
    }
}

/// Each build of the library has a folder of its own, which also holds the `libnvrtc.so` that `-lnvrtc` looks for.
pub fn path(release: Option<&str>) -> Result<PathBuf, String> {
    if !toolkit::RUNS_NVIDIAS_TOOLS {
        return Err("NVIDIA has no NVRTC for this system, and warpcc has no drop-in".to_owned());
    }
    let in_use =
        || toolkit::find(&ToolkitSearch::default(), &Triple::native(), drop).map_or(Version::DEFAULT, |it| it.version);
    let release = release.map_or_else(|| in_use().0.to_string(), str::to_owned);
    if !["12", "13"].contains(&release.as_str()) {
        return Err(format!("the drop-in for NVRTC is for CUDA 12 and 13, not {release}"));
    }
    let built = library().map_err(|error| format!("cannot read the drop-in for NVRTC: {error}"))?;
    let (soname, digest) = (format!("libnvrtc.so.{release}"), store::digest([&built]));
    let cache = toolkit::places::cache_dir().ok_or("there is no cache folder; set HOME or XDG_CACHE_HOME")?;
    let (name, other_names) = match cfg!(windows) {
        true => (format!("nvrtc64_{release}0_0.dll"), &[][..]),
        false => (soname.clone(), &["libnvrtc.so"][..]),
    };
    let file = cache.join("nvrtc").join(format!("{release}-{digest}")).join(name);
    let bytes = renamed(built.into_owned(), &soname, &digest);
    let placed = crate::carried::place(&file, &bytes, other_names);
    placed.map_err(|error| format!("cannot write {}: {error}", file.display()))?;
    Ok(file)
}

#[cfg(carries_nvrtc)]
fn library() -> io::Result<Cow<'static, [u8]>> {
    Ok(Cow::Borrowed(include_bytes!(env!("WARPCC_NVRTC"))))
}

/// A development build does not compile the compiler a second time, and takes what Cargo has put beside it.
#[cfg(not(carries_nvrtc))]
fn library() -> io::Result<Cow<'static, [u8]>> {
    std::fs::read(std::env::current_exe()?.with_file_name(if cfg!(windows) {
        "warpcc_nvrtc.dll"
    } else {
        "libwarpcc-nvrtc"
    }))
    .map(Cow::Owned)
}

/// One library serves both releases. On Linux its soname is also the name of its symbols' version, which the loader hashes.
fn renamed(mut bytes: Vec<u8>, soname: &str, digest: &str) -> Vec<u8> {
    let file = object::File::parse(&bytes[..]).ok();
    let versions = file.and_then(|file| file.section_by_name(".gnu.version_d")?.file_range());
    if let Some((start, size)) = versions {
        let hash = |name: &str| object::elf::hash(name.as_bytes()).to_ne_bytes();
        replace(&mut bytes[start as usize..][..size as usize], &hash(SONAME), &hash(soname));
    }
    replace(&mut bytes, SONAME.as_bytes(), soname.as_bytes());
    replace(&mut bytes, BLANK.as_bytes(), format!(" warpcc {digest}\0").as_bytes());
    bytes
}

fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    for at in memchr::memmem::find_iter(bytes, old).collect::<Vec<_>>() {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
}

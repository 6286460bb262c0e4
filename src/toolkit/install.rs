//! `warpcc toolkit install`: NVIDIA's own wheels, through the user's pip.

use super::layout::{Toolkit, children};
use super::release::Version;
use crate::cli::ToolkitSearch;
use crate::exec::{Temporary, process};
use crate::triple::Triple;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// In each installed toolkit, the names of the libraries that `--with` added, one on each line.
const LIBRARIES_FILE: &str = "libraries.txt";

/// These releases' own CCCL wheels lack libcu++ and `nv/target`, which even `cuda_fp16.h` needs.
const WITH_BROKEN_CCCL: [&str; 3] = ["==12.0.*", "==12.1.*", "==12.2.*"];
const OLDEST_WHOLE_CCCL: &str = "nvidia-cuda-cccl-cu12==12.3.101.post1";

/// Holds one folder for each version, such as `13.0`, as pip's `--target` lays it out.
pub fn folder() -> Option<PathBuf> {
    Some(crate::user_dir("XDG_DATA_HOME", ".local/share")?.join("toolkits"))
}

/// Returns the toolkit's root. `wanted` is `13.0`, `12` or `latest`.
pub fn install(wanted: &str, libraries: &[&str]) -> Result<PathBuf, String> {
    let requirement = requirement(wanted)?;
    let folder = folder().ok_or("cannot tell where to install: set HOME or XDG_DATA_HOME")?;
    let failure = |error: std::io::Error| format!("cannot install into {}: {error}", folder.display());
    fs::create_dir_all(&folder).map_err(failure)?;
    let lock = fs::File::create(folder.join(".lock")).map_err(failure)?;
    lock.lock().map_err(failure)?;
    // Under the lock these can only be the remains of an install that was killed.
    children(&folder, ".warpcc").iter().try_for_each(fs::remove_dir_all).map_err(failure)?;

    let recorded = fs::read_to_string(folder.join(wanted).join(LIBRARIES_FILE)).unwrap_or_default();
    if let Ok(present) = inspect(&folder.join(wanted))
        && libraries.iter().all(|library| recorded.lines().any(|line| line == *library))
    {
        return Ok(present.root);
    }
    let libraries: BTreeSet<&str> = recorded.lines().chain(libraries.iter().copied()).collect();
    let staging = Temporary::folder_in(&folder).map_err(failure)?;
    let fresh = staging.path().join("new");
    download(&requirement, &libraries, &fresh, staging.path())?;
    let toolkit =
        inspect(&fresh).map_err(|why| format!("NVIDIA's wheels for CUDA {wanted} hold no whole toolkit: {why}"))?;
    add_library_links(&toolkit).map_err(failure)?;
    fs::write(fresh.join(LIBRARIES_FILE), libraries.iter().map(|name| format!("{name}\n")).collect::<String>())
        .map_err(failure)?;

    let destination = folder.join(toolkit.version.to_string());
    if destination.exists() {
        fs::rename(&destination, staging.path().join("old")).map_err(failure)?;
    }
    fs::rename(&fresh, &destination).map_err(failure)?;
    Ok(inspect(&destination)?.root)
}

fn requirement(wanted: &str) -> Result<String, String> {
    let exact = Version::parse(wanted).filter(|version| version.to_string() == wanted);
    match exact.or_else(|| Some(Version(wanted.parse().ok()?, u32::MAX))) {
        _ if wanted == "latest" => Ok(String::new()),
        Some(version) if version >= Version::OLDEST => Ok(format!("=={wanted}.*")),
        Some(_) => Err(format!("warpcc needs CUDA {} or later", Version::OLDEST)),
        None => Err(format!("'{wanted}' is no version: name one such as 13.0, 12 or latest")),
    }
}

fn inspect(folder: &Path) -> Result<Toolkit, String> {
    let toolkit = Toolkit::at(folder, &ToolkitSearch::default(), &Triple::native())?;
    if toolkit.libdevice.is_some() { Ok(toolkit) } else { Err("no libdevice".to_owned()) }
}

/// The `cuda-toolkit` package pins the wheels that belong together. In 13 its `nvcc` brings libdevice and `crt/`.
fn download(requirement: &str, libraries: &BTreeSet<&str>, target: &Path, scratch: &Path) -> Result<(), String> {
    let other_cccl = WITH_BROKEN_CCCL.contains(&requirement).then_some(OLDEST_WHOLE_CCCL);
    let mut extras: Vec<_> = ["nvcc", "cudart", "cccl"].into_iter().chain(libraries.iter().copied()).collect();
    extras.retain(|&extra| extra != "cccl" || other_cccl.is_none());
    let mut pip = Command::new("python3");
    pip.args([
        "-m",
        "pip",
        "install",
        "--only-binary=:all:",
        "--no-compile",
        "--no-user",
        "--no-warn-conflicts",
        "--target",
    ]);
    pip.arg(target).arg(format!("cuda-toolkit[{}]{requirement}", extras.join(","))).args(other_cccl);
    pip.env("TMPDIR", scratch).env("PIP_ROOT_USER_ACTION", "ignore").env("PIP_REQUIRE_VIRTUALENV", "false");
    // Standard output is kept for the toolkit's path.
    match process::run(pip.stdout(std::io::stderr())) {
        Ok(output) if output.status.success() => Ok(()),
        Ok(_) => Err("pip could not install the toolkit; its message is above".to_owned()),
        Err(error) => Err(format!("cannot run python3, whose pip gets the toolkit: {error}")),
    }
}

/// Wheels cannot hold symlinks, and builds that link without warpcc need `libNAME.so`.
fn add_library_links(toolkit: &Toolkit) -> std::io::Result<()> {
    for library in toolkit.library_dirs.iter().flat_map(|dir| children(dir, "lib")) {
        let name = library.file_name().unwrap_or_default().to_string_lossy();
        let link = name.split_once(".so.").map(|(stem, _)| library.with_file_name(format!("{stem}.so")));
        if let Some(link) = link.filter(|link| !link.exists()) {
            std::os::unix::fs::symlink(&*name, link)?;
        }
    }
    Ok(())
}

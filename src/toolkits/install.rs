//! `warpcc toolkit install`: NVIDIA's own wheels, through the user's pip.

use super::wheels;
use crate::exec::{Temporary, process};
use crate::report::Reporter;
use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use target::Triple;
use toolkit::manifest::{Check, Manifest, files_under};
use toolkit::{Toolkit, ToolkitSearch, Version, children};

/// Begins the name that a toolkit has while a new one takes its place.
const SET_ASIDE: &str = ".earlier-";

/// Returns the toolkit's root. `wanted` is `13.0`, `12` or `latest`.
pub fn install(wanted: &str, libraries: &[&str], triple: &Triple) -> Result<PathBuf, String> {
    requirement(wanted)?;
    let folder = toolkit::places::toolkits_dir_for(triple.system)
        .ok_or("cannot tell where to install: set HOME or XDG_DATA_HOME")?;
    fs::create_dir_all(&folder).map_err(failure(&folder))?;
    let lock = fs::File::create(folder.join(".lock")).map_err(failure(&folder))?;
    lock.lock().and_then(|()| recover(&folder)).map_err(failure(&folder))?;
    install_locked(&folder, triple, wanted, &libraries.iter().map(|name| name.to_ascii_lowercase()).collect())
}

fn failure(folder: &Path) -> impl Fn(io::Error) -> String {
    move |error| format!("cannot install into {}: {error}", folder.display())
}

/// Under the lock, passing names can only be the remains of an install that was killed.
fn recover(folder: &Path) -> io::Result<()> {
    for earlier in children(folder, SET_ASIDE) {
        let place = folder.join(&earlier.file_name().unwrap_or_default().to_string_lossy()[SET_ASIDE.len()..]);
        if place.exists() { fs::remove_dir_all(earlier)? } else { fs::rename(earlier, place)? }
    }
    children(folder, ".warpcc").iter().try_for_each(fs::remove_dir_all)
}

fn install_locked(folder: &Path, triple: &Triple, wanted: &str, asked: &BTreeSet<String>) -> Result<PathBuf, String> {
    let mut libraries = asked.clone();
    if let Some(present) = Manifest::read(&folder.join(wanted))? {
        match (present.damaged_file(&folder.join(wanted), Check::Contents), inspect(&folder.join(wanted), triple)) {
            (Some(file), _) => Reporter::new().note(format!("{} is missing or damaged; repairing", file.display())),
            (None, Ok(toolkit)) if asked.is_subset(&present.libraries) => return Ok(toolkit.root),
            _ => {}
        }
        libraries.extend(present.libraries);
    }
    let staging = Temporary::folder_in(folder).map_err(failure(folder))?;
    let fresh = staging.path().join("new");
    wheels::download(&requirement(wanted)?, &libraries, triple, &fresh, staging.path())?;
    let toolkit = inspect(&fresh, triple)
        .map_err(|why| format!("NVIDIA's wheels for CUDA {wanted} hold no whole toolkit: {why}"))?;
    let (release, offered) = (toolkit.version.to_string(), wheels::offered_libraries(&fresh));
    if let Some(unknown) = asked.difference(&offered).next() {
        let offered = Vec::from_iter(offered.iter().map(String::as_str)).join(", ");
        return Err(format!("CUDA {release} has no library '{unknown}'; it has {offered}"));
    }
    libraries.retain(|library| offered.contains(library));
    let destination = folder.join(&release);
    let earlier = Manifest::read(&destination)?.unwrap_or_default();
    // Only now is it known which release `13` or `latest` is, and so which libraries that had.
    if release != wanted && earlier.libraries.iter().any(|it| offered.contains(it) && !libraries.contains(it)) {
        drop(staging);
        return install_locked(folder, triple, &release, asked);
    }
    let replace = || {
        add_library_links(&toolkit)?;
        Manifest::write(&fresh, libraries)?;
        if destination.exists() {
            keep_other_files(&destination, &earlier, &fresh)?;
        }
        process::uninterrupted(|| {
            let aside =
                destination.exists().then(|| fs::rename(&destination, folder.join(format!("{SET_ASIDE}{release}"))));
            aside.transpose().and_then(|_| fs::rename(&fresh, &destination))
        })
    };
    replace().and(recover(folder)).map_err(failure(folder))?;
    Ok(inspect(&destination, triple)?.root)
}

/// The user may have added files, such as cuDNN's.
fn keep_other_files(earlier: &Path, manifest: &Manifest, fresh: &Path) -> io::Result<()> {
    let is_replaced = |file: &PathBuf| {
        // pip's records of a package have the version in their folder's name.
        let top = file.iter().next().unwrap_or_default().to_string_lossy();
        let package = top.strip_suffix(".dist-info").and_then(|name| name.split_once('-'));
        let is_record = package.is_some_and(|(name, _)| !children(fresh, &format!("{name}-")).is_empty());
        manifest.owns(file) || is_record || fresh.join(file).symlink_metadata().is_ok()
    };
    let others: Vec<_> = files_under(earlier)?.into_iter().filter(|file| !is_replaced(file)).collect();
    for (from, to) in others.iter().map(|file| (earlier.join(file), fresh.join(file))) {
        fs::create_dir_all(to.parent().unwrap_or(fresh))?;
        fs::hard_link(&from, &to).or_else(|_| fs::copy(&from, &to).map(drop))?;
    }
    Ok(())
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

fn inspect(folder: &Path, triple: &Triple) -> Result<Toolkit, String> {
    let toolkit = Toolkit::at(folder, &ToolkitSearch::default(), triple)?;
    if toolkit.libdevice.is_some() { Ok(toolkit) } else { Err("no libdevice".to_owned()) }
}

/// Wheels cannot hold symlinks, and builds that link without warpcc need `libNAME.so`.
fn add_library_links(toolkit: &Toolkit) -> io::Result<()> {
    for library in toolkit.library_dirs.iter().flat_map(|dir| children(dir, "lib")) {
        let name = library.file_name().unwrap_or_default().to_string_lossy();
        let link = name.split_once(".so.").map(|(stem, _)| library.with_file_name(format!("{stem}.so")));
        if let Some(link) = link.filter(|link| !link.exists()) {
            system::file::link(Path::new(&*name), &link)?;
        }
    }
    Ok(())
}

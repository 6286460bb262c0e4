//! Finds the parts of one toolkit, in the layouts of NVIDIA's installer, its wheels, conda and Debian.

use super::release::Version;
use crate::ToolkitSearch;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use target::{Cpu, System, Triple};

const LIBDEVICE: &str = "libdevice.10.bc";

/// Elsewhere a toolkit is Linux's, and gives its headers and libdevice.
pub const RUNS_NVIDIAS_TOOLS: bool = cfg!(any(target_os = "linux", windows));

#[derive(Clone, Debug)]
pub struct Toolkit {
    pub root: PathBuf,
    /// That of the headers.
    pub version: Version,
    /// Only a search that waives it finds a toolkit without.
    pub ptxas: Option<PathBuf>,
    pub nvlink: Option<PathBuf>,
    pub libdevice: Option<PathBuf>,
    pub include_dirs: Vec<PathBuf>,
    /// Thrust, CUB and libcu++, where they have a folder of their own.
    pub cccl_dir: Option<PathBuf>,
    pub library_dirs: Vec<PathBuf>,
}

impl Toolkit {
    /// The error says why `folder` holds no toolkit.
    pub fn at(folder: &Path, search: &ToolkitSearch, triple: &Triple) -> Result<Toolkit, String> {
        if !folder.is_dir() {
            return Err("no such folder".to_owned());
        }
        let root = wheel_roots(folder).into_iter().next().filter(|_| !has_ptxas(folder));
        let root = root.unwrap_or_else(|| folder.to_owned());
        let root = std::path::absolute(&root).map_or(root, |root| root.components().collect());
        let prefixes = prefixes(&root, search, triple);
        let ptxas = match &search.ptxas {
            Some(path) => Some(path.clone()),
            None if search.waives_ptxas || !RUNS_NVIDIAS_TOOLS => tool(&prefixes, "ptxas").ok(),
            None => Some(tool(&prefixes, "ptxas")?),
        };
        let include_dirs = include_dirs(&prefixes);
        let version = header_version(&include_dirs).ok_or("no include/cuda.h or cuda_runtime_api.h with a version")?;
        let libdevice_dir = search.libdevice_dir.clone().unwrap_or_else(|| root.join("nvvm").join("libdevice"));
        let cccl_dirs = include_dirs.iter().map(|dir| dir.join("cccl"));
        Ok(Toolkit {
            version,
            ptxas,
            nvlink: tool(&prefixes, "nvlink").ok(),
            libdevice: Some(libdevice_dir.join(LIBDEVICE)).filter(|file| file.is_file()),
            cccl_dir: cccl_dirs.into_iter().find(|dir| dir.is_dir()),
            // As a flag, the system's own folder would upset the order that `#include_next` relies on.
            include_dirs: include_dirs.iter().filter(|dir| !dir.ends_with("usr/include")).cloned().collect(),
            library_dirs: library_dirs(&prefixes, triple),
            root,
        })
    }

    pub fn library(&self, file_name: &str) -> Option<PathBuf> {
        self.library_dirs.iter().map(|dir| dir.join(file_name)).find(|file| file.exists())
    }

    /// `libNAME.so.N`. The wheels have no `libNAME.so` for `-lNAME` to find.
    pub fn versioned_library(&self, name: &str) -> Option<PathBuf> {
        self.library_dirs.iter().flat_map(|dir| children(dir, &format!("lib{name}.so."))).min()
    }

    /// Where Windows' toolkits have their DLLs. Before 13.0 each wheel has a folder of its own.
    pub fn dll_dirs(&self) -> Vec<PathBuf> {
        let wheels = self.root.parent().filter(|_| self.root.ends_with("cuda_nvcc")).map(|nvidia| children(nvidia, ""));
        let prefixes = wheels.unwrap_or_else(|| vec![self.root.clone()]);
        let dirs = prefixes.iter().flat_map(|prefix| ["x86_64", "x64", ""].map(|cpu| prefix.join("bin").join(cpu)));
        dirs.filter(|dir| dir.is_dir()).map(|dir| dir.components().collect()).collect()
    }

    /// `NAME64_N.dll`.
    pub fn dll(&self, name: &str) -> Option<PathBuf> {
        self.dll_dirs().iter().flat_map(|dir| children(dir, &format!("{name}64_"))).next()
    }

    /// A static library, under the name of either Linux or Windows.
    pub fn archive(&self, name: &str) -> Option<PathBuf> {
        self.library(&format!("lib{name}.a")).or_else(|| self.library(&format!("{name}.lib")))
    }

    pub fn is_from_wheels(&self) -> bool {
        self.root.parent().is_some_and(|parent| wheel_roots(parent).contains(&self.root))
    }
}

fn has_ptxas(root: &Path) -> bool {
    ["bin/ptxas", "bin/ptxas.exe"].iter().any(|name| root.join(name).exists())
}

/// The entries of `dir` whose names start with `prefix`, sorted.
pub fn children(dir: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()));
    let mut paths: Vec<_> = matching.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The toolkits that wheels have put in a `site-packages` folder or its `nvidia` folder, newest first.
pub fn wheel_roots(folder: &Path) -> Vec<PathBuf> {
    let nvidia = if folder.ends_with("nvidia") { folder.to_owned() } else { folder.join("nvidia") };
    let mut roots = children(&nvidia, "cu1");
    roots.reverse();
    roots.push(nvidia.join("cuda_nvcc"));
    roots.retain(|root| root.join("bin").is_dir() || root.join("nvvm").is_dir());
    roots
}

/// The folders that may each have a `bin`, an `include` and a `lib`.
fn prefixes(root: &Path, search: &ToolkitSearch, triple: &Triple) -> Vec<PathBuf> {
    if let Some(nvidia) = root.parent().filter(|_| root.ends_with("cuda_nvcc")) {
        let mut wheels = children(nvidia, "");
        wheels.retain(|wheel| !wheel.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"cu1")));
        return wheels;
    }
    let targets = search.target_dir.as_deref().map_or_else(|| triple.toolkit_targets().to_vec(), |name| vec![name]);
    let target = targets.iter().map(|name| root.join("targets").join(name)).find(|dir| dir.is_dir());
    let debian = root.ancestors().nth(2).filter(|_| root.ends_with("usr/lib/cuda")).map(Path::to_owned);
    target.into_iter().chain([root.to_owned()]).chain(debian).collect()
}

fn include_dirs(prefixes: &[PathBuf]) -> Vec<PathBuf> {
    let mut dirs: Vec<_> = prefixes.iter().map(|prefix| prefix.join("include")).filter(|dir| dir.is_dir()).collect();
    // Beside `targets`, the top `include` is a link into it, or under conda everybody's headers.
    if dirs.first().and_then(|dir| dir.ancestors().nth(2)).is_some_and(|dir| dir.ends_with("targets")) {
        dirs.truncate(1);
    }
    dirs
}

fn library_dirs(prefixes: &[PathBuf], triple: &Triple) -> Vec<PathBuf> {
    let multiarch = format!("lib/{}", triple.multiarch());
    let names = match (triple.system, triple.cpu) {
        (System::Windows, Cpu::Other32) => vec!["lib/Win32", "lib"],
        (System::Windows, _) => vec!["lib/x64", "lib"],
        (_, Cpu::Other32) => vec!["lib"],
        _ => vec!["lib64", &multiarch, "lib"],
    };
    let found = prefixes.iter().filter_map(|prefix| {
        names.iter().map(|name| PathBuf::from_iter(prefix.join(name).components())).find(|dir| dir.is_dir())
    });
    let with_stubs = found.flat_map(|dir| [dir.clone(), dir.join("stubs")]);
    with_stubs.filter(|dir| dir.is_dir()).collect()
}

fn tool(prefixes: &[PathBuf], name: &str) -> Result<PathBuf, String> {
    let mut paths = prefixes
        .iter()
        .flat_map(|prefix| ["", ".exe"].map(|suffix| prefix.join("bin").join(format!("{name}{suffix}"))));
    let path = paths.find(|path| path.symlink_metadata().is_ok()).ok_or_else(|| format!("no bin/{name}"))?;
    let mut start = [0; 2];
    let mut file = File::open(&path).map_err(|error| format!("cannot open {}: {error}", path.display()))?;
    if file.read_exact(&mut start).is_err() || start != *b"#!" && !system::file::is_machine_code(&path) {
        return Err(format!("{} is a text file, not a program (a symlink that was copied as text?)", path.display()));
    }
    if start != *b"MZ" && !system::file::may_be_run(&path) {
        return Err(format!("{} is not executable", path.display()));
    }
    if !RUNS_NVIDIAS_TOOLS && start != *b"#!" {
        return Err(format!("{} is a program for another system", path.display()));
    }
    Ok(path)
}

/// Whether this is the include folder of some toolkit, or the folder for CCCL in it.
pub fn has_headers(folder: &Path) -> bool {
    let holder = folder.parent().filter(|_| folder.ends_with("cccl")).unwrap_or(folder);
    holder.join("cuda_runtime_api.h").is_file()
}

fn header_version(include_dirs: &[PathBuf]) -> Option<Version> {
    let macros = [("cuda_runtime_api.h", "CUDART_VERSION"), ("cuda.h", "CUDA_VERSION")];
    let number = macros
        .iter()
        .find_map(|(header, name)| include_dirs.iter().find_map(|dir| definition(&dir.join(header), name)))?;
    Some(Version(number / 1000, number % 1000 / 10))
}

fn definition(header: &Path, name: &str) -> Option<u32> {
    BufReader::new(File::open(header).ok()?).split(b'\n').map_while(Result::ok).find_map(|line| {
        let rest = str::from_utf8(line.strip_prefix(b"#define")?).ok()?;
        rest.trim_start().strip_prefix(name)?.split_whitespace().next()?.parse().ok()
    })
}

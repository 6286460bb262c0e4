//! The places where a toolkit may be, in the order of preference.

use super::layout::{Toolkit, children, wheel_roots};
use super::release::Version;
use crate::places;
use std::env;
use std::path::{Path, PathBuf};
use target::{System, Triple};

const ON_PATH: &str = "ptxas on PATH";

#[derive(Clone, Debug, Default)]
pub struct ToolkitSearch {
    pub path: Option<PathBuf>,
    pub ignore_env: bool,
    pub sysroot: Option<PathBuf>,
    pub ptxas: Option<PathBuf>,
    pub libdevice_dir: Option<PathBuf>,
    pub target_dir: Option<String>,
    pub no_libdevice: bool,
    pub waives_ptxas: bool,
}

pub struct Candidate {
    pub folder: PathBuf,
    /// What pointed here.
    pub origin: &'static str,
    pub toolkit: Result<Toolkit, String>,
}

type Finder = fn(&ToolkitSearch, &Triple) -> Vec<PathBuf>;

const ENVIRONMENT: &[(&str, Finder)] = &[
    ("CUDA_HOME", |_, _| variable("CUDA_HOME")),
    ("CUDA_PATH", |_, _| variable("CUDA_PATH")),
    (ON_PATH, |_, _| beside_ptxas()),
    ("the conda environment", |_, _| in_conda(&variable("CONDA_PREFIX"))),
    ("the Python environment", |_, _| wheels_under(&variable("VIRTUAL_ENV"))),
    ("the Python environment of warpcc", |_, _| wheels_under(&own_prefix())),
];

const FIXED_PLACES: &[(&str, Finder)] =
    &[("a default place", default_places), ("warpcc toolkit install", |_, _| installed())];

/// Looks at each place only when it is asked for.
pub fn candidates<'a>(search: &'a ToolkitSearch, triple: &'a Triple) -> impl Iterator<Item = Candidate> + 'a {
    let named: &[(&str, Finder)] = &[("--cuda-path", |search, _| search.path.iter().cloned().collect())];
    let finders = match (&search.path, search.ignore_env) {
        (Some(_), _) => named.to_vec(),
        (None, true) => FIXED_PLACES.to_vec(),
        (None, false) => [ENVIRONMENT, FIXED_PLACES].concat(),
    };
    let places = finders
        .into_iter()
        .flat_map(|(origin, find)| find(search, triple).into_iter().map(move |folder| (origin, folder)));
    places.map(|(origin, folder)| {
        let toolkit = Toolkit::at(&folder, search, triple).and_then(|toolkit| {
            // A stray ptxas is weak evidence of a toolkit, so there libdevice is never waived.
            let is_waived = search.no_libdevice && origin != ON_PATH;
            if toolkit.libdevice.is_some() || is_waived { Ok(toolkit) } else { Err("no libdevice".to_owned()) }
        });
        Candidate { folder, origin, toolkit }
    })
}

pub fn find(search: &ToolkitSearch, triple: &Triple, warn: impl Fn(String)) -> Option<Toolkit> {
    candidates(search, triple).find_map(|Candidate { folder, toolkit, .. }| {
        // Another toolkit must not take the place of a damaged one in silence.
        let damage = toolkit.is_err().then(|| super::damage(&folder)).flatten();
        damage.into_iter().for_each(&warn);
        toolkit.ok()
    })
}

/// The error for when [`find`] has found nothing.
pub fn explain_absence(search: &ToolkitSearch, triple: &Triple) -> String {
    let telling = candidates(search, triple).filter(|candidate| search.path.is_some() || candidate.folder.exists());
    let reasons = telling.filter_map(|Candidate { folder, origin, toolkit }| {
        toolkit.err().map(|why| format!("\n  not {} ({origin}): {why}", folder.display()))
    });
    let advice = "run `warpcc toolkit install` to get one, or name one with --cuda-path or CUDA_HOME";
    format!("cannot find CUDA installation; {advice}{}", reasons.collect::<String>())
}

fn variable(name: &str) -> Vec<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from).into_iter().collect()
}

fn beside_ptxas() -> Vec<PathBuf> {
    let programs = ["ptxas", "ptxas.exe"].into_iter().flat_map(places::on_path);
    let spellings = programs.flat_map(|path| [path.clone(), system::file::canonical(&path).unwrap_or(path)]);
    let mut roots: Vec<_> = spellings.filter_map(|path| prefix_of(&path)).collect();
    roots.dedup();
    roots
}

/// The folder above the `bin` that holds `program`, or the `Scripts` of a Python for Windows.
fn prefix_of(program: &Path) -> Option<PathBuf> {
    program
        .parent()
        .filter(|dir| dir.ends_with("bin") || cfg!(windows) && dir.ends_with("Scripts"))?
        .parent()
        .map(Path::to_owned)
}

/// A virtual environment's Python is a link to another, and only the name that it was started by tells.
fn own_prefix() -> Vec<PathBuf> {
    let started_as = env::args_os().next().and_then(|name| std::path::absolute(name).ok());
    let programs = env::current_exe().ok().into_iter().chain(started_as);
    let mut prefixes: Vec<_> = programs.filter_map(|program| prefix_of(&program)).collect();
    prefixes.dedup();
    prefixes
}

fn in_conda(prefixes: &[PathBuf]) -> Vec<PathBuf> {
    let own = prefixes.iter().map(|prefix| if cfg!(windows) { prefix.join("Library") } else { prefix.clone() });
    own.chain(wheels_under(prefixes)).collect()
}

fn wheels_under(prefixes: &[PathBuf]) -> Vec<PathBuf> {
    let pythons = prefixes.iter().flat_map(|prefix| match cfg!(windows) {
        // The second is for `pip install --user`.
        true => vec![prefix.join("Lib"), prefix.clone()],
        false => children(&prefix.join("lib"), "python3"),
    });
    pythons.flat_map(|python| wheel_roots(&python.join("site-packages"))).collect()
}

fn default_places(search: &ToolkitSearch, triple: &Triple) -> Vec<PathBuf> {
    let root = search.sysroot.as_deref().unwrap_or(Path::new("/"));
    if triple.system == System::Windows {
        let native = variable("ProgramFiles").pop().filter(|_| cfg!(windows) && search.sysroot.is_none());
        let programs = native.unwrap_or_else(|| root.join("Program Files"));
        return newest_first(&programs.join("NVIDIA GPU Computing Toolkit").join("CUDA"), "v");
    }
    let local = root.join("usr/local");
    [vec![local.join("cuda")], newest_first(&local, "cuda-"), vec![root.join("usr/lib/cuda")]].concat()
}

fn installed() -> Vec<PathBuf> {
    places::toolkits_dir().map(|folder| newest_first(&folder, "")).unwrap_or_default()
}

/// The folders named by `prefix` and a version.
fn newest_first(dir: &Path, prefix: &str) -> Vec<PathBuf> {
    let version = |path: &Path| {
        let text = path.file_name()?.to_str()?.strip_prefix(prefix)?;
        Version::parse(text).or_else(|| Some(Version(text.parse().ok()?, 0)))
    };
    let mut found: Vec<_> =
        children(dir, prefix).into_iter().filter_map(|path| Some((version(&path)?, path))).collect();
    found.sort();
    found.into_iter().rev().map(|(_, path)| path).collect()
}

//! What the tests share: toolkits, scratch folders and commands.

use libtest_mimic::Failed;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

pub const WARPCC: &str = match option_env!("WARPCC_UNDER_TEST") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_warpcc"),
};
pub const DEFAULT_TOOLKIT: &str = "13.0";
const SECONDS_FOR_A_COMMAND: &str = "240";

pub type Outcome = Result<(), Failed>;

pub struct Test {
    pub name: String,
    /// Programs, or files by their absolute paths, without which the test is skipped.
    pub tools: &'static [&'static str],
    pub body: Box<dyn FnOnce() -> Outcome + Send>,
}

impl Test {
    pub fn new(name: String, body: impl FnOnce() -> Outcome + Send + 'static) -> Test {
        Test { name, tools: &[], body: Box::new(body) }
    }
}

/// Makes tests of this module's functions, each with the tools that it needs.
macro_rules! tests {
    ($($function:ident $([$($tool:literal),*])?),* $(,)?) => {{
        let module = module_path!().rsplit("::").next().unwrap();
        vec![$($crate::support::Test {
            tools: &[$($($tool),*)?],
            ..$crate::support::Test::new(format!("{module}/{}", stringify!($function)), $function)
        }),*]
    }};
}
pub(crate) use tests;

pub fn ensure(holds: bool, complaint: impl std::fmt::Display) -> Outcome {
    if holds { Ok(()) } else { Err(complaint.into()) }
}

/// Those of the random tests, which `WARPCC_SEEDS=FIRST..END` names.
pub fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("WARPCC_SEEDS").unwrap_or("0..2".into());
    let (first, end) = seeds.split_once("..").expect("WARPCC_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

pub fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn on_path(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|dir| dir.join(program)).find(|path| path.is_file())
}

/// The root of a toolkit from `warpcc toolkit install`, which gets it on first use. It goes in the user's cache, so that
/// it outlives `cargo clean` and does not change which toolkit their own builds find.
pub fn toolkit(version: &str) -> PathBuf {
    install(&[version])
}

/// `arguments` start with the version.
pub fn install(arguments: &[&str]) -> PathBuf {
    static ROOTS: LazyLock<Mutex<HashMap<String, PathBuf>>> = LazyLock::new(Mutex::default);
    let install = || {
        let libraries: &[&str] = if arguments[0] == DEFAULT_TOOLKIT { &["--with", "curand"] } else { &[] };
        let mut installer = Command::new(WARPCC);
        installer.env("XDG_DATA_HOME", toolkits_home());
        let output = installer
            .env("PATH", path_for_pip())
            .args(["toolkit", "install"])
            .args(arguments)
            .args(libraries)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().into()
    };
    ROOTS
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
        .entry(arguments.join(" "))
        .or_insert_with(install)
        .clone()
}

/// As `XDG_DATA_HOME`, it lets warpcc find the toolkits of the tests by itself.
pub fn toolkits_home() -> PathBuf {
    std::env::home_dir().unwrap().join(".cache/warpcc-tests")
}

/// `PATH` with Python's own folder first. pyenv's stand-in for it fails when two runs of pip end together.
pub fn path_for_pip() -> &'static str {
    static PATH: LazyLock<String> = LazyLock::new(|| {
        let program = run(Command::new("python3").args(["-c", "import sys; print(sys.executable)"])).stdout;
        format!("{}:{}", Path::new(program.trim()).parent().unwrap().display(), std::env::var("PATH").unwrap())
    });
    &PATH
}

/// A folder beside the toolkits, which the shell `script` fills on first use. It knows that folder as `$RESULT`.
pub fn downloaded(name: &str, script: &str) -> PathBuf {
    let folder = toolkits_home().join("tools").join(name);
    std::fs::create_dir_all(folder.parent().unwrap()).unwrap();
    let lock = std::fs::File::create(folder.with_added_extension("lock")).unwrap();
    lock.lock().unwrap();
    if !folder.exists() {
        let result = tempfile::tempdir_in(folder.parent().unwrap()).unwrap();
        run(Folder::new().command("sh").args(["-ec", script]).env("RESULT", result.path()).env("PATH", path_for_pip()))
            .succeeds()
            .unwrap();
        std::fs::rename(result.keep(), &folder).unwrap();
    }
    folder
}

/// A command with a time limit, for which the default toolkit is the one to find.
pub fn command(program: impl AsRef<OsStr>, dir: &Path) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--signal=KILL", SECONDS_FOR_A_COMMAND]).arg(program).current_dir(dir);
    command.env("CUDA_HOME", toolkit(DEFAULT_TOOLKIT)).env("WARPCC_OPT", "verify");
    // A test that builds twice has to compile twice. What g++ and ptxas say about themselves is still kept.
    command.env("WARPCC_CACHE_SIZE", "0");
    for name in
        ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "MAKEFLAGS", "CARGO_MAKEFLAGS", "WARPCC_CACHE"]
    {
        command.env_remove(name);
    }
    command
}

pub struct Ran {
    line: String,
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let words = [command.get_program()].into_iter().chain(command.get_args()).map(OsStr::to_string_lossy);
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ran {
        line: words.collect::<Vec<_>>().join(" "),
        code: output.status.code(),
        stdout: text(&output.stdout),
        stderr: text(&output.stderr),
    }
}

impl Ran {
    pub fn text(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    pub fn check(self, holds: impl FnOnce(&Ran) -> bool, complaint: &str) -> Result<Ran, Failed> {
        if holds(&self) {
            return Ok(self);
        }
        let shown: Vec<String> = self.text().lines().take(40).map(|line| line.chars().take(400).collect()).collect();
        Err(format!("{complaint}: {}\nexit code {:?}\n{}", self.line, self.code, shown.join("\n")).into())
    }

    pub fn succeeds(self) -> Result<Ran, Failed> {
        self.check(|ran| ran.code == Some(0), "failed")
    }

    pub fn fails_cleanly(self) -> Result<Ran, Failed> {
        self.check(|ran| ran.code == Some(1) && !ran.stderr.contains("internal fault"), "not refused cleanly")
    }

    pub fn says(self, words: &str) -> Result<Ran, Failed> {
        self.check(|ran| ran.text().contains(words), &format!("does not say '{words}'"))
    }

    pub fn never_says(self, words: &str) -> Result<Ran, Failed> {
        self.check(|ran| !ran.text().contains(words), &format!("says '{words}'"))
    }

    pub fn prints(self, expected: &str) -> Outcome {
        self.succeeds()?.check(|ran| ran.stdout.trim() == expected, &format!("does not print '{expected}'")).map(drop)
    }
}

/// A scratch folder, in which commands run.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Folder {
        Folder(tempfile::Builder::new().prefix("warpcc-test").tempdir().unwrap())
    }

    pub fn keep(self) -> PathBuf {
        self.0.keep()
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        let path = self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        command(program, self.root())
    }

    /// The arguments are separated by single spaces.
    pub fn warpcc(&self, arguments: &str) -> Ran {
        run(self.command(WARPCC).args(arguments.split(' ')))
    }

    /// Runs a program on the CPU.
    pub fn launch(&self, program: &str, arguments: &[&str]) -> Ran {
        run(self.command(WARPCC).args(["run", "--cpu"]).arg(self.path(program)).args(arguments))
    }
}

/// The real one, which the default toolkit brings.
pub fn nvcc() -> PathBuf {
    toolkit(DEFAULT_TOOLKIT).join("bin/nvcc")
}

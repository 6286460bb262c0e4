//! Runs Windows programs under wine: `warpcc.exe`, the tools that it needs, and what it builds.

use crate::support::{DEFAULT_TOOLKIT, command, downloaded, install, project};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

/// `tools/other_systems build` makes it.
pub const WARPCC_EXE: &str = match option_env!("WARPCC_EXE_UNDER_TEST") {
    Some(path) => path,
    None => concat!(env!("CARGO_MANIFEST_DIR"), "/target/other-systems/x86_64-pc-windows-gnu/debug/warpcc.exe"),
};
pub const MINGW: &str = "x86_64-w64-mingw32-g++-posix";
pub const WINE: &str = "/usr/lib/wine/wine64";
pub const TOOLS: &[&str] = &[MINGW, WINE, WARPCC_EXE, "micromamba"];

/// With the debugger on, a crash can exit with 0.
const SETTINGS: [(&str, &str); 3] =
    [("WINEDEBUG", "-all"), ("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe="), ("LC_ALL", "C.UTF-8")];
const MINGW_DLLS: [&str; 2] = ["/usr/lib/gcc/x86_64-w64-mingw32/12-posix", "/usr/x86_64-w64-mingw32/lib"];

/// As wine's programs spell it.
pub fn path(path: impl AsRef<Path>) -> String {
    format!("Z:{}", path.as_ref().display()).replace('/', "\\")
}

/// From NVIDIA's wheels for Windows.
pub fn toolkit(version: &str) -> PathBuf {
    install(&[version, "--target", "windows"])
}

/// The name of a folder that is made from these files of `tests/windows`.
fn made_from(name: &str, files: &[&str]) -> String {
    let contents = files.iter().map(|file| std::fs::read(project().join("tests/windows").join(file)).unwrap());
    format!("{name}-{}", store::digest(contents))
}

/// The services that the first program starts would keep its pipes open, so they are started here.
pub fn prefix() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
        let script = format!(
            "export WINEPREFIX=$RESULT WINEDLLOVERRIDES=mscoree,mshtml=; wine wineboot -i; wineserver -w
             {MINGW} -shared -x c '{}' -o $RESULT/drive_c/windows/system32/bcryptprimitives.dll",
            project().join("tests/windows/bcryptprimitives.c").display()
        );
        let prefix = downloaded(&made_from("wine-prefix", &["bcryptprimitives.c"]), &script);
        let mut start = Command::new("sh");
        start.args(["-c", "wineserver -p20; wine cmd /c exit"]).env("WINEPREFIX", &prefix).envs(SETTINGS);
        start.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
        prefix
    });
    &PREFIX
}

/// The folders of a clang++, a linker and an archiver that are Windows programs. No registry has a recent g++ that is one.
pub fn compiler_folders() -> [PathBuf; 2] {
    let script = format!(
        "python3 -m pip install -q --no-deps --only-binary=:all: --platform win_amd64 --target $RESULT ziglang==0.17.1
         micromamba create -qy -p $RESULT/binutils --platform win-64 -c conda-forge m2w64-binutils=2.25.1
         mkdir -p $RESULT/bin; cd '{}'; cp clang.cfg $RESULT/bin; {MINGW} -O -s -static -x c clang++.c -o $RESULT/bin/clang++.exe",
        project().join("tests/windows").display()
    );
    let root = downloaded(&made_from("windows-clang", &["clang++.c", "clang.cfg"]), &script);
    [root.join("bin"), root.join("binutils/Library/mingw-w64/bin")]
}

/// A Windows program, which finds MinGW's DLLs, the compiler and the default toolkit.
pub fn program(program: impl AsRef<OsStr>, dir: &Path) -> Command {
    let mut wine = command(WINE, dir);
    let folders = MINGW_DLLS.map(PathBuf::from).into_iter().chain(compiler_folders());
    wine.env("WINEPREFIX", prefix()).envs(SETTINGS).env("WINEPATH", folders.map(path).collect::<Vec<_>>().join(";"));
    wine.env_remove("CUDA_HOME").env("CUDA_PATH", path(toolkit(DEFAULT_TOOLKIT))).arg(program).stdin(Stdio::null());
    wine
}

/// Runs a program that is linked with `cudart64_*.dll` on the CPU.
pub fn launch(program: &Path) -> Command {
    let mut warpcc = self::program(WARPCC_EXE, program.parent().unwrap());
    warpcc.args(["run", "--cpu", &path(program)]);
    warpcc
}

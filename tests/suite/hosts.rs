//! Cases built for other systems than Linux. Windows programs run under wine; the others stop at an object.

use crate::cases::{Case, sources};
use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Test, WARPCC, downloaded, ensure, project, run, toolkit};
use std::path::PathBuf;

const MINGW: &str = "x86_64-w64-mingw32-g++-posix";
const WINE: &str = "/usr/lib/wine/wine64";

struct System {
    name: &'static str,
    target: &'static str,
    headers: &'static str,
    magic: &'static [u8],
}

const BUILT_ONLY: [System; 2] = [
    System {
        name: "freebsd",
        target: "x86_64-unknown-freebsd14",
        headers: "x86_64-freebsd-none generic-freebsd",
        magic: b"\x7fELF",
    },
    System { name: "macos", target: "arm64-apple-macosx15", headers: "any-darwin-any", magic: b"\xcf\xfa\xed\xfe" },
];

pub fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for case in sources(&project().join("tests/cases/data_model")) {
        let name = |system| format!("hosts/{system}/{}", case.name());
        for system in &BUILT_ONLY {
            let case = case.clone();
            tests.push(Test { tools: &["clang++-22"], ..Test::new(name(system.name), move || builds(&case, system)) });
        }
        tests.push(Test { tools: &[MINGW, WINE], ..Test::new(name("mingw"), move || runs_under_wine(&case)) });
    }
    tests
}

fn builds(case: &Case, system: &System) -> Outcome {
    let zig = downloaded("ziglang-0.17.1", "python3 -m pip install -q --no-deps --target \"$RESULT\" ziglang==0.17.1");
    let folder = Folder::new();
    let mut compiler = case.compiler(&folder.path("case.o"));
    compiler.env("ZIG", zig.join("ziglang/lib")).env("TARGET", system.target).env("SYSTEM_HEADERS", system.headers);
    run(compiler.args(["-c", "--no-compress", "-ccbin"]).arg(project().join("tests/hosts/c++"))).succeeds()?;
    let object = std::fs::read(folder.path("case.o"))?;
    ensure(object.starts_with(system.magic), "the object is for another system")?;
    ensure(object.windows(6).any(|word| word == b".entry"), "the object has no kernel")
}

fn wine_prefix() -> PathBuf {
    downloaded(
        "wine-prefix",
        "WINEPREFIX=$RESULT WINEDLLOVERRIDES=mscoree,mshtml= wine wineboot -i; WINEPREFIX=$RESULT wineserver -w",
    )
}

fn runs_under_wine(case: &Case) -> Outcome {
    let (folder, parts) = (Folder::new(), project().join("tests/hosts"));
    let mut bridge = folder.command(MINGW);
    bridge.args(["-shared", "-static", "-o", "bridge.dll", "-I"]).arg(toolkit(DEFAULT_TOOLKIT).join("include"));
    run(bridge.arg(parts.join("bridge.cpp"))).succeeds()?;
    run(folder.command("gcc").args(["-shared", "-fPIC", "-o", "lookup.so"]).arg(parts.join("lookup.c"))).succeeds()?;
    let mut compiler = case.compiler(&folder.path("case.exe"));
    compiler.args(["-ccbin", MINGW, "-cudart", "none", "-Xcompiler", "-static"]).arg(folder.path("bridge.dll"));
    run(&mut compiler).succeeds()?;
    let mut wine = folder.command(WARPCC);
    wine.env("LD_PRELOAD", folder.path("lookup.so")).env("WINEPREFIX", wine_prefix()).env("WINEDEBUG", "-all");
    run(wine.env("WINEDLLOVERRIDES", "mscoree,mshtml,winedbg.exe=").args(["run", "--cpu", WINE, "case.exe"]))
        .prints("ok")
}

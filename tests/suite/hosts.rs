//! Cases built for other systems than Linux. Windows programs run under wine; the others stop at an object.
//!
//! By default only the cases of the data model and a slice of the others are built. `WARPCC_HOSTS=all` gives all.

use crate::cases::{Case, sources};
use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Test, downloaded, ensure, project, run, toolkits_home};
use crate::wine;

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

const TOPICS: [&str; 4] = ["data_model", "core", "language", "libraries"];
const SLICE: [&str; 2] = ["unicode_names.cu", "curand_device.cu"];

pub fn tests() -> Vec<Test> {
    let is_whole = std::env::var_os("WARPCC_HOSTS").is_some_and(|value| value == "all");
    let mut tests = Vec::new();
    for topic in TOPICS {
        let is_wanted = |case: &Case| topic == "data_model" || is_whole || SLICE.contains(&case.name());
        let cases = sources(&project().join("tests/cases").join(topic)).into_iter();
        for case in cases.filter(|case| case.field("expect") == Some("run") && is_wanted(case)) {
            let name = |system| format!("hosts/{system}/{}", case.name());
            for system in BUILT_ONLY.iter().filter(|system| case.field(&format!("not-on-{}", system.name)).is_none()) {
                let case = case.clone();
                tests.push(Test {
                    tools: &["clang++-22"],
                    ..Test::new(name(system.name), move || builds(&case, system))
                });
            }
            if case.field("not-on-windows").is_none() {
                tests.push(Test { tools: wine::TOOLS, ..Test::new(name("mingw"), move || runs_under_wine(&case)) });
            }
        }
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

fn runs_under_wine(case: &Case) -> Outcome {
    let folder = Folder::new();
    wine::toolkit(DEFAULT_TOOLKIT);
    let mut compiler = case.compiler(&folder.path("case.exe"));
    run(compiler.env("XDG_DATA_HOME", toolkits_home()).args(["-ccbin", wine::MINGW])).succeeds()?;
    run(&mut wine::launch(&folder.path("case.exe"))).prints("ok")
}

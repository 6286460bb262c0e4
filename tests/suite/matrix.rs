//! Runs each program in `tests/matrix` across toolkits, dialects, host compilers and `-rdc`.
//!
//! By default each program gets a few of the combinations. `WARPCC_MATRIX=all` gives it all of them.
//! `WARPCC_MATRIX_HOSTS='g++-15,clang++-22 -stdlib=libc++'` takes other host compilers.
//!
//! ```text
//! // since: 14         the oldest dialect that the program or its headers allow
//! // prints: TEXT      the default is "ok"
//! ```

use crate::cases::{Case, sources};
use crate::support::{Folder, Outcome, Test, WARPCC, project, run, toolkit};

const TOOLKITS: [&str; 3] = ["11.8", "12.9", "13.0"];
const DIALECTS: [&str; 6] = ["98", "11", "14", "17", "20", "23"];
/// The tools that a host compiler needs, itself first, and its flags.
type Host = (&'static [&'static str], &'static [&'static str]);
const HOSTS: [Host; 3] =
    [(&["g++"], &[]), (&["g++-11"], &[]), (&["clang++", "/usr/include/c++/v1/vector"], &["-stdlib=libc++"])];
/// A prime, so that the slice goes through every value of every axis.
const SLICE_STRIDE: usize = 53;

#[derive(Clone, Copy)]
struct Setting {
    toolkit: &'static str,
    dialect: &'static str,
    host: Host,
    is_relocatable: bool,
}

fn hosts() -> Vec<Host> {
    let Ok(named) = std::env::var("WARPCC_MATRIX_HOSTS") else { return HOSTS.into() };
    named.leak().split(',').map(|host| host.split_whitespace().collect::<Vec<_>>().leak().split_at(1)).collect()
}

fn settings(since: &str, hosts: &[Host]) -> impl Iterator<Item = Setting> {
    let dialects = DIALECTS.into_iter().skip_while(move |&dialect| dialect != since);
    let pairs = dialects.flat_map(|dialect| TOOLKITS.map(|toolkit| (dialect, toolkit)));
    let triples = pairs.flat_map(|(dialect, toolkit)| hosts.iter().map(move |&host| (dialect, toolkit, host)));
    triples.flat_map(|(dialect, toolkit, host)| {
        [false, true].map(|is_relocatable| Setting { toolkit, dialect, host, is_relocatable })
    })
}

pub fn tests() -> Vec<Test> {
    let (mut tests, hosts) = (Vec::new(), hosts());
    for case in sources(&project().join("tests/matrix")) {
        for setting in settings(case.field("since").unwrap_or("98"), &hosts) {
            let Setting { toolkit, dialect, host: (tools, flags), is_relocatable } = setting;
            let (program, mode) =
                (case.path.file_stem().unwrap().display(), if is_relocatable { "rdc" } else { "whole" });
            let name = format!("matrix/{program}/{toolkit}/c++{dialect}/{}{}/{mode}", tools[0], flags.concat());
            let case = case.clone();
            tests.push(Test { tools, ..Test::new(name, move || check(&case, setting)) });
        }
    }
    let is_whole = std::env::var_os("WARPCC_MATRIX").is_some_and(|value| value == "all");
    tests.into_iter().step_by(if is_whole { 1 } else { SLICE_STRIDE }).collect()
}

fn check(case: &Case, setting: Setting) -> Outcome {
    let folder = Folder::new();
    let mut compiler = folder.command(WARPCC);
    compiler.env("CUDA_HOME", toolkit(setting.toolkit)).arg(&case.path).args(["-arch=sm_90", "-o", "program"]);
    compiler.arg(format!("-std=c++{}", setting.dialect)).args(["-ccbin", setting.host.0[0]]);
    compiler.args(setting.host.1.iter().flat_map(|flag| ["-Xcompiler", flag]));
    // The wheels of the older toolkits have no nvlink.
    if setting.is_relocatable && setting.toolkit != "13.0" {
        return run(compiler.arg("-dc")).succeeds().map(drop);
    }
    run(compiler.args(["-cudart", "shared"]).arg(format!("-rdc={}", setting.is_relocatable))).succeeds()?;
    folder.launch("program", &[]).prints(case.field("prints").unwrap_or("ok"))
}

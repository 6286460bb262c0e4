//! GCC's C++ tests as device code. `docs/language.md` has the method and the counts.
//!
//! ```text
//! cargo test --release --test gcc -- [run|compile] [--every=N] [WORDS...]
//! ```
//!
//! `run` takes the self-checking tests and `compile` those that only have to be accepted. Words select by path, and
//! `--every` takes one in so many.

mod selection;

use selection::{Case, Kind};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;

const WARPCC: &str = match option_env!("WARPCC_UNDER_TEST") {
    Some(path) => path,
    None => env!("CARGO_BIN_EXE_warpcc"),
};
const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/gcc");
const PACKAGE: &str = "gcc-12-source";
const SECONDS_FOR_A_COMMAND: &str = "20";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Passed,
    Refused,
    /// It fails on the host with clang too, so it asks for what only GCC promises.
    OnlyGcc,
    WrongAnswer,
    Crashed,
}

fn main() -> ExitCode {
    let mut words: Vec<String> = std::env::args().skip(1).collect();
    let kind = if words.first().is_some_and(|word| word == "compile") { Kind::Compile } else { Kind::Run };
    let step = words.iter().find_map(|word| word.strip_prefix("--every=")).map_or(1, |step| step.parse().unwrap());
    words.retain(|word| word != "run" && word != "compile" && !word.starts_with("--every="));
    let suite = fetch();
    let scratch = tempfile::tempdir().unwrap();
    let launcher = scratch.path().join("launcher");
    if kind == Kind::Run {
        succeed(
            Command::new(WARPCC)
                .arg(format!("{SOURCES}/launcher.cpp"))
                .args(["-cudart", "shared", "-o"])
                .arg(&launcher),
        );
    }
    let is_wanted =
        |case: &Case| case.kind == kind && (words.is_empty() || words.iter().any(|word| case.name.contains(word)));
    let cases = Mutex::new(selection::cases(&suite).into_iter().filter(is_wanted).step_by(step));
    let counts = Mutex::new(BTreeMap::new());
    let work = || {
        let folder = tempfile::tempdir().unwrap();
        while let Some(case) = { cases.lock().unwrap().next() } {
            if case.needs_only_the_language(&suite) {
                let (verdict, reason) = judge(&case, &suite, folder.path(), &launcher);
                if verdict != Verdict::Passed {
                    println!("{verdict:?} {} {}: {reason}", case.name, case.flags.join(" "));
                }
                *counts.lock().unwrap().entry(verdict).or_insert(0) += 1;
            }
        }
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| (0..threads).for_each(|_| drop(scope.spawn(work))));

    let counts = counts.into_inner().unwrap();
    let (passed, total) = (counts.get(&Verdict::Passed).copied().unwrap_or(0), counts.values().sum::<usize>());
    println!("{passed} of {total} pass ({:.1}%): {counts:?}", 100.0 * passed as f64 / total as f64);
    let is_sound = counts.keys().all(|&verdict| verdict <= Verdict::OnlyGcc);
    if is_sound && total > 0 && passed * 100 >= total * 95 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn succeed(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?} failed");
}

/// Unpacks the tests from Debian's package, once.
fn fetch() -> PathBuf {
    let suite = Path::new(env!("CARGO_TARGET_TMPDIR")).join(PACKAGE);
    if !suite.exists() {
        let scratch = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let script = "apt-get download \"$0\" && dpkg-deb -x ./*.deb . && mkdir tests && tar -C tests --strip-components=3 \
            -xf usr/src/gcc-*/gcc-*.tar.xz --wildcards '*/gcc/testsuite/g++.dg' '*/gcc/testsuite/g++.old-deja'";
        succeed(Command::new("sh").args(["-c", script, PACKAGE]).current_dir(scratch.path()));
        std::fs::rename(scratch.path().join("tests"), &suite).unwrap();
    }
    suite
}

/// The exit code, and the most telling line of the output.
fn attempt(folder: &Path, arguments: impl FnOnce(&mut Command) -> &mut Command) -> (Option<i32>, String) {
    let mut command = Command::new("timeout");
    let output = arguments(command.args([SECONDS_FOR_A_COMMAND, WARPCC]).current_dir(folder)).output().unwrap();
    let text = String::from_utf8_lossy(&output.stderr);
    let line = text.lines().find(|line| line.contains("error")).or(text.lines().next()).unwrap_or_default();
    (output.status.code().filter(|_| !text.contains("internal fault")), line.into())
}

fn judge(case: &Case, suite: &Path, folder: &Path, launcher: &Path) -> (Verdict, String) {
    let image = folder.join("test.fatbin");
    let (code, reason) = attempt(suite, |warpcc| {
        warpcc.args(["-nocudainc", "--default-device", "-arch=compute_90", "-w"]).args(&case.flags).args(["-x", "cu"]);
        match case.kind {
            Kind::Run => warpcc.args(["-fatbin", "-include", &case.name]).arg(format!("{SOURCES}/kernel.cu")),
            Kind::Compile => warpcc.args(["-ptx", "--check-all", &case.name]),
        };
        warpcc.arg("-o").arg(&image)
    });
    match code {
        Some(0) if case.kind == Kind::Compile => (Verdict::Passed, reason),
        Some(0) => match attempt(folder, |warpcc| warpcc.args(["run", "--cpu"]).arg(launcher).arg(&image)) {
            (Some(0), reason) => (Verdict::Passed, reason),
            (_, reason) if case.fails_with_clang(suite) => (Verdict::OnlyGcc, reason),
            (code, reason) => (Verdict::WrongAnswer, format!("exit {code:?} {reason}")),
        },
        Some(1) => (Verdict::Refused, reason),
        _ => (Verdict::Crashed, reason),
    }
}

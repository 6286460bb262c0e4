//! The drop-in for NVRTC, through the scripts in `tests/nvrtc`.

use crate::support::{
    DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, downloaded, ensure, project, run, tests, toolkit,
};
use libtest_mimic::Failed;
use object::{Object, ObjectSymbol};
use std::path::{Path, PathBuf};

/// Functions of `behaviour.py`.
const BEHAVIOURS: &[&str] = &[
    "a_fault_stays_inside",
    "caches_tell_it_from_nvrtc",
    "damaged_sources_give_a_log",
    "edits_to_headers_are_seen",
    "memory_is_steady",
    "needs_no_host_compiler",
    "other_formats_are_refused_by_name",
    "threads_get_the_same_results",
    "times_are_written",
    "warnings_are_steered",
];

pub fn tests() -> Vec<Test> {
    let mut tests = tests![
        answers_as_nvrtc_does,
        has_every_function_of_nvrtcs,
        replaces_the_library_that_a_program_was_linked_with,
        a_damaged_copy_is_replaced,
        names_the_toolkit_that_it_lacks
    ];
    let behaves = |name| {
        let folder = Folder::new();
        script(&folder, "behaviour.py", &own_library(&folder, "13")?, name).prints("ok")
    };
    tests.extend(BEHAVIOURS.iter().map(|&name| Test::new(format!("nvrtc/{name}"), move || behaves(name))));
    tests
}

/// The folder with `include` and `lib` of NVIDIA's wheel.
pub fn nvidias(release: &str) -> PathBuf {
    let (package, inside) = match release {
        "12" => ("nvidia-cuda-nvrtc-cu12==12.9.*", "nvidia/cuda_nvrtc"),
        "13" => ("nvidia-cuda-nvrtc==13.0.*", "nvidia/cu13"),
        _ => ("nvidia-cuda-nvrtc==13.5.*", "nvidia/cu13"),
    };
    let install = format!("python3 -m pip install --quiet --no-deps --target \"$RESULT\" '{package}'");
    downloaded(&format!("nvrtc-{release}"), &install).join(inside)
}

fn own_library(folder: &Folder, release: &str) -> Result<PathBuf, Failed> {
    let mut command = folder.command(WARPCC);
    let printed = run(command.args(["nvrtc", "path", release]).env("XDG_CACHE_HOME", folder.root())).succeeds()?;
    Ok(printed.stdout.trim_end().into())
}

fn script(folder: &Folder, name: &str, library: &Path, function: &str) -> Ran {
    let mut python = folder.command("python3");
    python.arg("-B").arg(project().join("tests/nvrtc").join(name)).arg(library).arg(function);
    run(python.env("XDG_DATA_HOME", folder.root()).env_remove("WARPCC_OPT"))
}

fn answers_as_nvrtc_does() -> Outcome {
    let folder = Folder::new();
    let expected = script(&folder, "answers.py", &nvidias("13").join("lib/libnvrtc.so.13"), "").succeeds()?.stdout;
    let own = script(&folder, "answers.py", &own_library(&folder, "13")?, "").succeeds()?.stdout;
    let differing = expected.lines().zip(own.lines()).filter(|(expected, own)| expected != own);
    let differences: String =
        differing.flat_map(|(expected, own)| ["NVRTC:  ", expected, "\nwarpcc: ", own, "\n"]).collect();
    ensure(expected == own && own.lines().count() > 150, differences)
}

fn has_every_function_of_nvrtcs() -> Outcome {
    let folder = Folder::new();
    let own = std::fs::read(own_library(&folder, "13")?)?;
    let own = object::File::parse(&own[..])?;
    for release in ["12", "13", "13.5"] {
        let header = std::fs::read_to_string(nvidias(release).join("include/nvrtc.h"))?;
        let declared = header.lines().filter_map(|line| line.strip_prefix("nvrtcResult ")?.split('(').next());
        let names: Vec<_> = declared.filter(|name| name.starts_with("nvrtc") && *name != "nvrtcGetTypeName").collect();
        ensure(names.len() >= 23, format!("only {names:?} are found in {release}'s header"))?;
        for name in names {
            let is_exported = own.dynamic_symbols().any(|symbol| symbol.is_definition() && symbol.name() == Ok(name));
            ensure(is_exported, format!("{name} is missing"))?;
        }
    }
    Ok(())
}

/// The cache's path has characters that the loader's lists cannot hold. The loader would complain of a missing version.
fn replaces_the_library_that_a_program_was_linked_with() -> Outcome {
    for (release, version, cache) in [("12", "12.9", "cache"), ("13", DEFAULT_TOOLKIT, "a cache: $HOME")] {
        let (folder, real) = (Folder::new(), nvidias(release));
        let mut cc = folder.command("cc");
        cc.arg(project().join("tests/nvrtc/linked.c")).arg("-I").arg(real.join("include"));
        cc.arg(real.join(format!("lib/libnvrtc.so.{release}"))).args([
            "-ldl",
            "-Wl,--disable-new-dtags",
            "-Xlinker",
            "-rpath",
            "-Xlinker",
        ]);
        run(cc.arg(real.join("lib")).args(["-o", "linked"])).succeeds()?;
        let mut command = folder.command(WARPCC);
        command.args(["run", "--nvrtc", "sh", "-c", "./linked"]).env("CUDA_HOME", toolkit(version));
        let ran = run(command.env("XDG_CACHE_HOME", folder.path(cache)));
        ran.check(|ran| ran.stderr.is_empty(), "there is a complaint")?.prints(&format!("{version} 1 // warpcc"))?;
    }
    Ok(())
}

fn a_damaged_copy_is_replaced() -> Outcome {
    let folder = Folder::new();
    let library = own_library(&folder, "13")?;
    let whole = std::fs::read(&library)?;
    std::fs::write(&library, &whole[..whole.len() / 2])?;
    ensure(std::fs::read(own_library(&folder, "13")?)? == whole, "the copy is still damaged")?;
    folder.warpcc("nvrtc path 11").fails_cleanly()?.says("12 and 13").map(drop)
}

fn names_the_toolkit_that_it_lacks() -> Outcome {
    let folder = Folder::new();
    script(&folder, "behaviour.py", &own_library(&folder, "12")?, "names_the_toolkit_that_it_lacks").prints("ok")
}

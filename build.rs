//! Builds the libraries that `warpcc run` preloads, for the binary to carry: Cargo installs no shared library.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("Cargo sets {name}"))
}

/// The library that `variable` names, to carry instead of building one.
fn prebuilt(variable: &str) -> Option<PathBuf> {
    println!("cargo::rerun-if-env-changed={variable}");
    env::var_os(variable).map(PathBuf::from)
}

fn run(command: &mut Command) {
    assert!(command.status().is_ok_and(|status| status.success()), "this failed: {command:?}");
}

/// Gives the folder of the results. It is shared by all of a profile's builds, checks and tests.
fn build_package(out: &Path, package: &str, profile: &str, subcommand: &[&str]) -> PathBuf {
    let (target, folder) = (variable("TARGET"), out.ancestors().nth(3).unwrap_or(out).join(profile));
    let mut cargo = Command::new(variable("CARGO"));
    cargo
        .args(subcommand)
        .args(["--profile", profile, "--package", package, "--target", &target, "--target-dir"])
        .arg(&folder);
    run(cargo.env_remove("RUSTC_WORKSPACE_WRAPPER").env_remove("CARGO_BUILD_BUILD_DIR"));
    folder.join(target).join(profile)
}

/// The emulator is always optimised.
fn build_stand_in(out: &Path) -> PathBuf {
    for input in [
        "crates/base",
        "crates/system",
        "crates/target",
        "crates/ptx",
        "crates/emu",
        "crates/device",
        "crates/cudart",
        "Cargo.toml",
    ] {
        println!("cargo::rerun-if-changed={input}");
    }
    build_package(out, "warpcc-cudart", "stand-in", &["build"]).join(match &*variable("CARGO_CFG_TARGET_OS") {
        "windows" => "warpcc_cudart.dll",
        "macos" => "libwarpcc_cudart.dylib",
        _ => "libwarpcc_cudart.so",
    })
}

/// It holds the whole compiler, so a development build does without: see `src/nvrtc.rs`.
fn carry_nvrtc(out: &Path) {
    println!("cargo::rustc-check-cfg=cfg(carries_nvrtc)");
    let (subcommand, file): (&[&str], _) = match &*variable("CARGO_CFG_TARGET_OS") {
        "linux" => (&["build"], "libwarpcc-nvrtc"),
        "windows" => (&["rustc", "--lib", "--crate-type=cdylib"], "warpcc_nvrtc.dll"),
        _ => return,
    };
    if variable("PROFILE") == "release" {
        let build = || build_package(out, "warpcc-nvrtc", "drop-in", subcommand).join(file);
        let library = prebuilt("WARPCC_PREBUILT_NVRTC").unwrap_or_else(build);
        println!("cargo::rerun-if-changed=crates\ncargo::rustc-cfg=carries_nvrtc");
        println!("cargo::rustc-env=WARPCC_NVRTC={}", library.display());
    }
}

/// It depends on the stand-in, so that `dlsym` finds the other calls through it.
fn build_versioned_library(out: &Path, stand_in: &Path, release: u32, name: &str) {
    let changed = fs::read_to_string("crates/cudart/src/changed.rs").expect("the sources are readable");
    let calls: Vec<_> =
        changed.split_whitespace().filter(|word| word.contains("cuda")).map(|it| format!("CALL({it})")).collect();
    let script = out.join(format!("{release}.map"));
    fs::write(&script, format!("{name} {{ global: cuda*; __cuda*; local: *; }};"))
        .expect("the build folder is writable");
    let mut cc = Command::new(env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into()));
    cc.args(["-shared", "-fPIC", "-O2", "-s", "crates/cudart/versions.c", &format!("-DRELEASE={release}")]);
    cc.arg(format!("-DCALLS={}", calls.join(" "))).arg(stand_in);
    cc.args(["-Xlinker", "-soname", "-Xlinker", name, "-Xlinker", "--version-script", "-Xlinker"]).arg(script);
    run(cc.arg("-o").arg(out.join(name)));
}

fn main() {
    let out = PathBuf::from(variable("OUT_DIR"));
    println!("cargo::rerun-if-changed=crates/cudart/versions.c\ncargo::rerun-if-changed=crates/cudart/src/changed.rs");
    let stand_in = prebuilt("WARPCC_PREBUILT_CUDART").unwrap_or_else(|| build_stand_in(&out));
    println!("cargo::rustc-env=WARPCC_STAND_IN={}", stand_in.display());
    carry_nvrtc(&out);
    if variable("CARGO_CFG_TARGET_OS") != "linux" {
        return;
    }
    for (release, name) in [(11, "libcudart.so.11.0"), (12, "libcudart.so.12"), (13, "libcudart.so.13")] {
        build_versioned_library(&out, &stand_in, release, name);
    }
}

//! Has the user's pip unpack NVIDIA's wheels.

use crate::exec::process;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use target::{Cpu, System, Triple};
use toolkit::children;

/// These releases' own CCCL wheels lack libcu++ and `nv/target`, which even `cuda_fp16.h` needs.
const WITH_BROKEN_CCCL: [&str; 3] = ["==12.0.*", "==12.1.*", "==12.2.*"];
const OLDEST_WHOLE_CCCL: &str = "nvidia-cuda-cccl-cu12==12.3.101.post1";

/// pip does not know which of these the others imply.
const LINUX: [&str; 6] =
    ["manylinux1", "manylinux2010", "manylinux2014", "manylinux_2_25", "manylinux_2_27", "manylinux_2_28"];

/// The `cuda-toolkit` package pins the wheels that belong together. In 13 its `nvcc` brings libdevice and `crt/`.
pub fn download(
    requirement: &str,
    libraries: &BTreeSet<String>,
    triple: &Triple,
    folder: &Path,
    scratch: &Path,
) -> Result<(), String> {
    let other_cccl = WITH_BROKEN_CCCL.contains(&requirement).then_some(OLDEST_WHOLE_CCCL);
    let mut extras: Vec<_> =
        ["nvcc", "cudart", "cccl"].into_iter().chain(libraries.iter().map(String::as_str)).collect();
    extras.retain(|&extra| extra != "cccl" || other_cccl.is_none());
    let mut arguments = Vec::from_iter(other_cccl.map(String::from));
    if !triple.is_cross() && toolkit::RUNS_NVIDIAS_TOOLS {
        arguments.push(format!("cuda-toolkit[{}]{requirement}", extras.join(",")));
        return pip(&arguments, folder, scratch);
    }
    // The package's conditions are about the system that pip runs on, so for another they are read here.
    let (pins, requirement) = (scratch.join("pins"), format!("cuda-toolkit{requirement}"));
    pip(std::slice::from_ref(&requirement), &pins, scratch)?;
    let (system, platforms) = match (triple.system, triple.cpu) {
        (System::Windows, Cpu::Aarch64) => ("win32", vec!["win_arm64".to_owned()]),
        (System::Windows, _) => ("win32", vec!["win_amd64".to_owned()]),
        _ => ("linux", LINUX.map(|name| format!("{name}_x86_64")).into()),
    };
    arguments.extend(pinned(&metadata(&pins), &extras, system));
    arguments.extend(platforms.iter().map(|platform| format!("--platform={platform}")));
    arguments.extend([requirement, "--no-deps".into()]);
    pip(&arguments, folder, scratch)
}

fn pinned(metadata: &str, extras: &[&str], system: &str) -> BTreeSet<String> {
    let requirements = metadata.lines().filter_map(|line| line.strip_prefix("Requires-Dist:")?.split_once(';'));
    let is_wanted = |condition: &str| {
        let condition = condition.replace('"', "'");
        let is_for_system = !condition.contains("sys_platform") || condition.contains(&format!("== '{system}'"));
        is_for_system && extras.iter().any(|extra| condition.contains(&format!("extra == '{extra}'")))
    };
    requirements.filter(|(_, condition)| is_wanted(condition)).map(|(wheel, _)| wheel.trim().to_owned()).collect()
}

fn metadata(folder: &Path) -> String {
    let files = children(folder, "cuda_toolkit-").into_iter().map(|record| record.join("METADATA"));
    files.filter_map(|file| std::fs::read_to_string(file).ok()).collect()
}

/// The extras of the `cuda-toolkit` package. pip only warns of one that does not exist.
pub fn offered_libraries(folder: &Path) -> BTreeSet<String> {
    let text = metadata(folder);
    text.lines().filter_map(|line| line.strip_prefix("Provides-Extra:")).map(|name| name.trim().to_owned()).collect()
}

fn pip(arguments: &[String], folder: &Path, scratch: &Path) -> Result<(), String> {
    // On Windows `python3` is usually only a link to a shop.
    let mut names = ["py", "python"].into_iter().filter(|_| cfg!(windows));
    let python = names.find(|name| toolkit::places::on_path(name).is_some()).unwrap_or("python3");
    let mut pip = Command::new(python);
    pip.args(["-m", "pip", "install", "--only-binary=:all:", "--no-compile", "--no-warn-conflicts"]);
    // The user's settings say where packages come from, but not which are installed or where.
    let root = scratch.ancestors().last().unwrap_or(scratch);
    pip.env("PIP_NO_DEPS", "false").env("PIP_DRY_RUN", "false").args(["--no-user", "--prefix=", "--root"]).arg(root);
    pip.arg("--target").arg(folder).args(arguments);
    pip.envs(system::file::TEMPORARY_VARIABLES.iter().map(|name| (name, scratch)));
    pip.env("PIP_ROOT_USER_ACTION", "ignore").env("PIP_REQUIRE_VIRTUALENV", "false");
    // Standard output is kept for the toolkit's path.
    match process::run(pip.stdout(std::io::stderr())) {
        Ok(output) if output.status.success() => Ok(()),
        Ok(_) => Err("pip could not install the toolkit; its message is above".to_owned()),
        Err(error) => Err(format!("cannot run {python}, whose pip gets the toolkit: {error}")),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_wheels_are_those_of_the_system_and_the_extras() {
        let metadata = "Requires-Dist: a==1.*; (sys_platform == 'linux' or sys_platform == 'win32') and extra == 'nvcc'\n\
                        Requires-Dist: b==1.*; sys_platform == \"linux\" and extra == \"nvcc\"\n\
                        Requires-Dist: c==1.*; sys_platform == 'win32' and extra == 'all'\n";
        assert_eq!(Vec::from_iter(super::pinned(metadata, &["nvcc"], "win32")), ["a==1.*"]);
        assert_eq!(Vec::from_iter(super::pinned(metadata, &["nvcc"], "linux")), ["a==1.*", "b==1.*"]);
    }
}

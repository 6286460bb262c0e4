//! `warpcc toolkit install`, with the real pip and tiny stand-ins for NVIDIA's wheels.

use crate::support::{Folder, Outcome, Ran, Test, WARPCC, ensure, path_for_pip, run, tests};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub fn tests() -> Vec<Test> {
    tests![
        what_was_added_stays,
        settings_of_pip_do_not_move_the_toolkit,
        an_unknown_library_is_refused,
        damage_is_noticed_and_repaired,
        a_killed_install_loses_nothing,
        a_toolkit_of_format_1_is_used_and_extended,
        a_toolkit_of_a_later_format_is_left_alone,
    ]
}

const PTXAS: &str = "#!/bin/sh\ncase $1 in -arch*) exit 1;; esac\n";

struct Index(Folder);

impl Index {
    /// CUDA 13.0, with the libraries `curand` and `cufft`.
    fn new() -> Index {
        let index = Index(Folder::new());
        let extras = ["nvcc", "cudart", "cccl", "curand", "cufft"].map(|name| format!("Provides-Extra: {name}\n"));
        let needs = ["nvcc", "curand", "cufft"].map(|name| format!("Requires-Dist: mock_{name}; extra == '{name}'\n"));
        index.wheel("cuda_toolkit", &(extras.concat() + &needs.concat()), &[]);
        let header = ("include/cuda_runtime_api.h", "#define CUDART_VERSION 13000\n");
        index.wheel("mock_nvcc", "", &[("bin/ptxas", PTXAS), ("nvvm/libdevice/libdevice.10.bc", "code"), header]);
        index.wheel("mock_curand", "", &[("lib/libcurand.so.10", "curand")]);
        index.wheel("mock_cufft", "", &[("lib/libcufft.so.12", "cufft")]);
        index
    }

    fn wheel(&self, name: &str, metadata: &str, files: &[(&str, &str)]) {
        let (tree, info) = (Folder::new(), format!("{name}-13.0.0.dist-info"));
        let mut record = String::new();
        for (path, text) in files {
            let path = format!("nvidia/cu13/{path}");
            tree.script(&path, "");
            tree.write(&path, text);
            record += &format!("{path},,{}\n", text.len());
        }
        tree.write(&format!("{info}/RECORD"), record);
        tree.write(
            &format!("{info}/METADATA"),
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: 13.0.0\n{metadata}"),
        );
        tree.write(&format!("{info}/WHEEL"), "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
        let wheel = self.0.write(&format!("wheels/{name}-13.0.0-py3-none-any.whl"), "");
        let mut zip = tree.command("sh");
        zip.env("PATH", path_for_pip());
        run(zip.args(["-c", "python3 -m zipfile -c \"$0\" *"]).arg(wheel)).succeeds().unwrap();
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = self.0.command(program);
        command.env("PATH", path_for_pip());
        command
            .args(line.split(' '))
            .env("XDG_DATA_HOME", self.0.path("data"))
            .env("XDG_CACHE_HOME", self.0.path("cache"));
        command.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", self.0.path("wheels")).env("CUDA_HOME", self.file(""));
        command
    }

    fn warpcc(&self, line: &str) -> Ran {
        run(&mut self.command(WARPCC, line))
    }

    fn toolkit(&self) -> PathBuf {
        self.0.path("data/warpcc/toolkits/13.0")
    }

    fn file(&self, name: &str) -> PathBuf {
        self.toolkit().join("nvidia/cu13").join(name)
    }

    fn has(&self, files: &[(&str, &str)]) -> Outcome {
        files.iter().try_for_each(|(name, text)| {
            ensure(fs::read_to_string(self.file(name)).is_ok_and(|found| found == *text), format!("{name} is lost"))
        })
    }
}

fn what_was_added_stays() -> Outcome {
    let index = Index::new();
    index.warpcc("toolkit install 13.0 --with curand").succeeds()?;
    fs::write(index.file("lib/libcudnn.so.9"), "by hand")?;
    index.warpcc("toolkit install latest --with cufft").succeeds()?;
    index.has(&[("lib/libcurand.so", "curand"), ("lib/libcufft.so", "cufft"), ("lib/libcudnn.so.9", "by hand")])?;
    index.warpcc("toolkit install 13.0 --with curand,cufft").succeeds()?.never_says("mock_nvcc").map(drop)
}

fn settings_of_pip_do_not_move_the_toolkit() -> Outcome {
    let index = Index::new();
    let settings =
        index.0.write("pip.conf", "[install]\nprefix = elsewhere\nroot = other\nuser = true\nno-deps = true\n");
    run(index.command(WARPCC, "toolkit install").env("PIP_CONFIG_FILE", settings).env("PIP_PREFIX", "third"))
        .succeeds()?;
    index.has(&[("bin/ptxas", PTXAS)])
}

fn an_unknown_library_is_refused() -> Outcome {
    let index = Index::new();
    index.warpcc("toolkit install --with cudnn").fails_cleanly()?.says("no library 'cudnn'")?.says("cufft, curand")?;
    ensure(!index.toolkit().exists(), "a toolkit was installed")
}

fn damage_is_noticed_and_repaired() -> Outcome {
    let index = Index::new();
    let whole = [("bin/ptxas", PTXAS), ("nvvm/libdevice/libdevice.10.bc", "code"), ("lib/libcurand.so", "curand")];
    let repair = || index.warpcc("toolkit install 13.0").succeeds()?.says("repairing").and_then(|_| index.has(&whole));
    index.warpcc("toolkit install --with curand").succeeds()?;
    index.0.write("k.ptx", "");
    fs::write(index.file("nvvm/libdevice/libdevice.10.bc"), "")?;
    index.warpcc("-cubin k.ptx").fails_cleanly()?.says("libdevice.10.bc is missing or damaged")?;
    fs::remove_file(index.file("bin/ptxas"))?;
    index.warpcc("--version").says("`warpcc toolkit install 13.0` repairs")?;
    index.warpcc("toolkit list").says("ptxas is missing or damaged")?;
    repair()?;
    fs::write(index.file("lib/libcurand.so.10"), "CURAND")?;
    repair()?;
    fs::write(index.toolkit().join("warpcc.json"), "")?;
    repair()
}

fn a_killed_install_loses_nothing() -> Outcome {
    let index = Index::new();
    index.warpcc("toolkit install --with curand").succeeds()?;
    fs::rename(index.toolkit(), index.toolkit().with_file_name(".earlier-13.0"))?;
    index.warpcc("toolkit install").succeeds()?;
    index.has(&[("lib/libcurand.so", "curand")])
}

/// That format is pip's folder and a list of libraries, which may name some that do not exist.
fn a_toolkit_of_format_1_is_used_and_extended() -> Outcome {
    let index = Index::new();
    let line = format!("-m pip install --target {} cuda-toolkit[nvcc,curand]", index.toolkit().display());
    run(&mut index.command("python3", &line)).succeeds()?;
    fs::write(index.toolkit().join("libraries.txt"), "cudnn\ncurand\n")?;
    index.warpcc("toolkit list").succeeds()?.says("CUDA 13.0, IN USE")?.never_says("damaged")?;
    index.warpcc("toolkit install 13.0 --with curand").succeeds()?.never_says("mock_nvcc")?;
    fs::write(index.file("lib/libcurand.so.10"), "")?;
    index.warpcc("toolkit install 13.0 --with cufft").succeeds()?.says("repairing")?;
    index.has(&[("lib/libcurand.so", "curand"), ("lib/libcufft.so", "cufft")])
}

fn a_toolkit_of_a_later_format_is_left_alone() -> Outcome {
    let index = Index::new();
    index.0.write("data/warpcc/toolkits/13.0/warpcc.json", r#"{"format":3,"checksum":"","value":0}"#);
    index.warpcc("toolkit install 13.0").fails_cleanly()?.says("a later warpcc installed").map(drop)
}

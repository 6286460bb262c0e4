//! How toolkits are found, on stand-in folders.

use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, ensure, run, tests, toolkit};
use std::os::unix::fs::symlink;
use std::process::Command;

const MISSING: &str = "cannot find CUDA installation";

pub fn tests() -> Vec<Test> {
    tests![
        places_are_tried_in_order,
        ptxas_on_path_needs_bin_and_libdevice,
        the_target_chooses_folders,
        wheels_and_conda_are_understood,
        absence_is_explained,
        each_lacking_arch_is_one_error,
        old_toolkits_are_refused_and_new_ones_used,
        tools_come_from_the_toolkit,
        the_list_says_why_candidates_lost,
        headers_and_libdevice_serve_without_ptxas,
    ]
}

struct Machine(Folder);

impl Machine {
    fn new() -> Machine {
        let machine = Machine(Folder::new());
        machine.0.write("k.cu", "");
        machine
    }

    fn toolkit(&self, root: &str, version: u32) {
        self.0.script(&format!("{root}/bin/ptxas"), "");
        self.0.script(&format!("{root}/bin/nvlink"), "");
        self.0.write(&format!("{root}/include/cuda.h"), format!("#define CUDA_VERSION {version}\n"));
        self.0.write(&format!("{root}/nvvm/libdevice/libdevice.10.bc"), "");
    }

    fn remove(&self, path: &str) {
        std::fs::remove_file(self.0.path(path)).unwrap();
    }

    fn expand(&self, text: &str) -> String {
        text.replace('~', self.0.root().to_str().unwrap())
    }

    /// `line` is variables and then arguments, in which `~` is this machine's root.
    fn say(&self, line: &str) -> Ran {
        let line = self.expand(line);
        let is_variable = |word: &&str| word.starts_with(char::is_uppercase);
        let mut command = Command::new(WARPCC);
        command.env_clear().env("HOME", self.0.path("home")).current_dir(self.0.root());
        command.envs(line.split(' ').filter(is_variable).map(|word| word.split_once('=').unwrap()));
        run(command.args(line.split(' ').filter(|word| !is_variable(word))).arg(self.expand("--sysroot=~")))
    }

    fn finds(&self, line: &str, root: &str) -> Outcome {
        self.say(&format!("{line} -v"))
            .says(&self.expand(&format!("Found CUDA installation: ~/{root}, version")))
            .map(drop)
    }
}

fn places_are_tried_in_order() -> Outcome {
    let machine = Machine::new();
    let roots = [
        "flag",
        "cuda_home",
        "cuda_path",
        "path",
        "conda",
        "venv/lib/python3.12/site-packages/nvidia/cu13",
        "usr/local/cuda",
        "usr/local/cuda-12.10",
        "usr/local/cuda-12.9",
        "usr/lib/cuda",
        "home/.local/share/warpcc/toolkits/13.0/nvidia/cu13",
    ];
    roots.iter().for_each(|root| machine.toolkit(root, 12080));
    let line = "CUDA_HOME=~/cuda_home CUDA_PATH=~/cuda_path PATH=~/path/bin CONDA_PREFIX=~/conda VIRTUAL_ENV=~/venv";
    machine.finds(&format!("{line} --cuda-path=~/flag"), "flag")?;
    machine.finds(&format!("{line} --cuda-path-ignore-env"), "usr/local/cuda")?;
    for root in &roots[1..] {
        machine.finds(line, root)?;
        machine.remove(&format!("{root}/bin/ptxas"));
    }
    machine.say(&format!("{line} -v")).succeeds()?.never_says("Found").map(drop)
}

fn ptxas_on_path_needs_bin_and_libdevice() -> Outcome {
    let machine = Machine::new();
    ["usr/local/cuda", "real", "bare", "shim"].iter().for_each(|root| machine.toolkit(root, 11080));
    machine.remove("bare/nvvm/libdevice/libdevice.10.bc");
    machine.remove("shim/bin/ptxas");
    machine.0.script("real/tools/ptxas", "");
    machine.0.write("linked/bin/other", "");
    symlink(machine.0.path("real/bin/ptxas"), machine.0.path("linked/bin/ptxas"))?;
    symlink(machine.0.path("bare/bin/ptxas"), machine.0.path("shim/bin/ptxas"))?;
    machine.finds("PATH=~/linked/bin", "real")?;
    machine.finds("PATH=~/shim/bin", "shim")?;
    machine.finds("PATH=~/real/tools", "usr/local/cuda")?;
    machine.finds("PATH=~/bare/bin -nocudalib", "usr/local/cuda")?;
    machine.finds("CUDA_HOME=~/bare -nocudalib", "bare")
}

fn the_target_chooses_folders() -> Outcome {
    let machine = Machine::new();
    let windows = "Program Files/NVIDIA GPU Computing Toolkit/CUDA/v12.8";
    [windows, "usr/local/cuda"].iter().for_each(|root| machine.toolkit(root, 12080));
    for file in ["lib/x", "lib64/x", "targets/sbsa-linux/lib/x"] {
        machine.0.write(&format!("usr/local/cuda/{file}"), "");
    }
    machine.finds("--target=x86_64-pc-windows-msvc", windows)?;
    machine.say("-### k.cu --target=i386-unknown-linux").succeeds()?.says("cuda/lib ")?;
    machine.say("-### k.cu --target=x86_64-unknown-freebsd").succeeds()?.says("cuda/lib64 ")?;
    machine.say("-### k.cu --target=aarch64-linux-gnu").succeeds()?.says("targets/sbsa-linux/lib ")?;
    machine
        .say("k.cu --target=x86_64-unknown-haiku")
        .fails_cleanly()?
        .says("cannot build for x86_64-unknown-haiku")
        .map(drop)
}

fn wheels_and_conda_are_understood() -> Outcome {
    let machine = Machine::new();
    machine.toolkit("site/nvidia/cuda_nvcc", 12090);
    machine.0.write("site/nvidia/cuda_runtime/include/x.h", "");
    machine.0.write("site/nvidia/cuda_runtime/lib/libcudart.so.12", "");
    machine.say("-### k.cu --cuda-path=~/site").succeeds()?.says("cuda_runtime/include")?.says("-l:libcudart.so.12")?;
    machine.toolkit("conda", 0);
    machine.0.write("conda/targets/ppc64le-linux/include/cuda.h", "#define CUDA_VERSION 12040\n");
    machine
        .say("CONDA_PREFIX=~/conda -v --target=ppc64le-linux")
        .says("version 12.4")?
        .never_says("conda/include")
        .map(drop)
}

fn absence_is_explained() -> Outcome {
    let machine = Machine::new();
    machine.say("k.cu").fails_cleanly()?.says(MISSING)?.says("warpcc toolkit install")?;
    machine.say("-### -c k.cu -nocudainc -nocudalib").succeeds()?;
    machine.toolkit("usr/local/cuda", 13000);
    machine
        .say("k.cu --cuda-path=~/wrong")
        .fails_cleanly()?
        .says(MISSING)?
        .says("wrong (--cuda-path): no such folder")
        .map(drop)
}

fn each_lacking_arch_is_one_error() -> Outcome {
    let machine = Machine::new();
    machine.toolkit("usr/local/cuda", 11080);
    let line = "-### k.cu --offload-arch=sm_80,sm_100,sm_120";
    let errors = [
        ("-c", 2),
        ("-nocudainc", 2),
        ("-E", 2),
        ("-E -nocudainc", 0),
        ("--cuda-host-only", 0),
        ("--no-cuda-version-check", 0),
    ];
    for (flags, expected) in errors {
        let text = machine.say(&format!("{line} {flags}")).text();
        ensure(text.matches("error: GPU arch sm_1").count() == expected, format!("{flags}: {text}"))?;
    }
    machine.say(line).fails_cleanly()?.says("CUDA 12.8 and later have it").map(drop)
}

fn old_toolkits_are_refused_and_new_ones_used() -> Outcome {
    let machine = Machine::new();
    machine.toolkit("old", 11020);
    machine.say("-v k.cu --cuda-path=~/old").fails_cleanly()?.says("version 11.2")?.says("warpcc toolkit install")?;
    machine.toolkit("new", 15000);
    machine.0.script("new/bin/ptxas", "echo \"release 15.0, V15.0.7\"; echo \"'sm_150','sm_150a'\"");
    machine.say("-### k.cu --cuda-path=~/new -arch=sm_150a").succeeds()?.says("__CUDACC_VER_BUILD__=7").map(drop)
}

fn tools_come_from_the_toolkit() -> Outcome {
    let machine = Machine::new();
    ["chosen", "other"].iter().for_each(|root| machine.toolkit(root, 13000));
    let line = "PATH=~/other/bin -### k.cu -fgpu-rdc --cuda-path=~/chosen";
    machine.say(line).says("chosen/bin/ptxas")?.says("chosen/bin/nvlink")?.never_says("other/bin")?;
    machine.say(&format!("{line} --ptxas-path=~/other/bin/ptxas")).says("other/bin/ptxas").map(drop)
}

fn the_list_says_why_candidates_lost() -> Outcome {
    let machine = Machine::new();
    ["copied", "usr/local/cuda", "usr/lib/cuda"].iter().for_each(|root| machine.toolkit(root, 12080));
    machine.0.write("copied/bin/ptxas", "../../real/bin/ptxas");
    let listed = machine.say("CUDA_HOME=~/copied toolkit list").succeeds()?;
    listed.says("is a text file")?.says("CUDA 12.8, IN USE")?.says("usr/local/cuda comes first").map(drop)
}

/// As on FreeBSD and macOS.
fn headers_and_libdevice_serve_without_ptxas() -> Outcome {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("kit"))?;
    for part in ["include", "nvvm", "lib"] {
        symlink(toolkit(DEFAULT_TOOLKIT).join(part), folder.path("kit").join(part))?;
    }
    folder.write("callee.cu", "__device__ float root(float x) { return cbrtf(x); }");
    let kernel = "__global__ void k(float x) { printf(root(x) == 2 ? \"ok\" : \"wrong\"); }";
    let main = "int main() { k<<<1, 1>>>(8); return cudaDeviceSynchronize(); }";
    folder.write("caller.cu", format!("#include <cstdio>\n__device__ float root(float);\n{kernel}\n{main}"));
    folder.write("whole.cu", "#include \"caller.cu\"\n#include \"callee.cu\"");
    let warpcc = |arguments: &str| folder.warpcc(&format!("{arguments} --cuda-path kit"));
    warpcc("-ptx whole.cu -o -").succeeds()?.says(".entry")?;
    warpcc("-c whole.cu -arch=compute_90").succeeds()?;
    warpcc("-c whole.cu -arch=sm_90").fails_cleanly()?.says("no bin/ptxas")?;
    warpcc("run --cpu whole.cu").prints("ok")?;
    warpcc("run --cpu -rdc=true caller.cu callee.cu").prints("ok")
}

//! Which toolkit a link uses, what the device link finds, and module ids.

use crate::driver::with_separate_sources;
use crate::support::{
    DEFAULT_TOOLKIT, Folder, Outcome, Test, WARPCC, ensure, project, run, tests, toolkit, toolkits_home,
};
use std::fs;

pub fn tests() -> Vec<Test> {
    tests![
        the_device_link_picks_nvlink_by_version,
        an_old_object_chooses_no_toolkit_for_a_source,
        objects_of_format_1_link_and_name_no_program,
        an_object_of_a_later_format_is_refused,
        archives_are_found_where_the_host_link_finds_them,
        device_code_of_every_kind_links,
        a_partial_link_leaves_functions_undefined,
        warning_flags_reach_nvlink,
        module_ids_never_collide,
        the_extensible_whole_program_links_the_device_runtime,
    ]
}

const CALLEE: &str = "__device__ int f(int x) { return x + 1; }\n";
const CALLER: &str = "#include <cstdio>\n__device__ int f(int);\n__global__ void k() { printf(\"%d\\n\", f(41)); }\n\
                      int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n";

/// `k.o` calls a device function of `f.cu`.
fn with_caller() -> Result<Folder, libtest_mimic::Failed> {
    let folder = Folder::new();
    folder.write("f.cu", CALLEE);
    folder.write("k.cu", CALLER);
    folder.warpcc("-arch=sm_80 -dc k.cu f.cu").succeeds()?;
    Ok(folder)
}

/// The last of the commands, which `; ` separates, links a program.
fn program_prints(folder: &Folder, commands: &str, expected: &str) -> Outcome {
    format!("{commands} -cudart shared -o app")
        .split("; ")
        .try_for_each(|line| folder.warpcc(line).succeeds().map(drop))?;
    folder.launch("app", &[]).prints(expected)
}

fn the_device_link_picks_nvlink_by_version() -> Outcome {
    let (folder, newest) = (with_separate_sources(), toolkit("13.5"));
    let warpcc = |line: &str, data| run(folder.command(WARPCC).args(line.split(' ')).env("XDG_DATA_HOME", data));
    folder.warpcc(&format!("-dc a.cu b.cu --cuda-path={}", newest.display())).succeeds()?;
    folder.write("other.cpp", "#include <cuda_runtime.h>\nstatic_assert(CUDART_VERSION == 13000, \"\");");
    for line in ["-v a.o b.o", "-v a.o b.o other.cpp"] {
        warpcc(line, toolkits_home()).succeeds()?.says(&format!("{}/bin/nvlink", newest.display()))?;
    }
    let named = format!("a.o b.o --cuda-path={}", toolkit(DEFAULT_TOOLKIT).display());
    for (line, data) in
        [(&*named, toolkits_home()), ("a.o b.o --cuda-path-ignore-env --sysroot=. -dlink", folder.path("none"))]
    {
        let refused = warpcc(line, data).fails_cleanly()?.never_says(&format!("{}/bin", newest.display()))?;
        if line == named {
            refused.says(".o was compiled with CUDA 13.5")?.says("CUDA 13.0")?.says("toolkit install 13.5")?;
        }
    }
    Ok(())
}

fn an_old_object_chooses_no_toolkit_for_a_source() -> Outcome {
    let folder = Folder::new();
    folder.write("old.cu", "int main() {}");
    folder.write("new.cpp", "#include <cuda_runtime.h>\nstatic_assert(CUDART_VERSION == 13000, \"\");");
    run(folder.command(WARPCC).args(["-c", "old.cu"]).env("CUDA_HOME", toolkit("12.9"))).succeeds()?;
    let link = |line: &str| run(folder.command(WARPCC).args(line.split(' ')).env("XDG_DATA_HOME", toolkits_home()));
    link("-v old.o").succeeds()?.says("version 12.9")?;
    link("old.o new.cpp").succeeds()?.says("old.o was compiled with CUDA 12.9").map(drop)
}

/// `tests/stored` has what commit 8fbb584 made. Those objects name `/tmp/cuda` as their toolkit.
fn objects_of_format_1_link_and_name_no_program() -> Outcome {
    let folder = Folder::new();
    folder.write("f.cu", CALLEE);
    folder.write("k.cu", CALLER);
    for name in ["whole.o", "caller.o", "libcallee.a"] {
        let mut bytes = fs::read(project().join("tests/stored").join(name))?;
        let at = bytes.windows(9).position(|window| window == b"/tmp/cuda").ok_or("no stamp")?;
        bytes[at..at + 9].copy_from_slice(b"./planted");
        folder.write(name, bytes);
    }
    ["ptxas", "nvlink"].iter().for_each(|tool| drop(folder.script(&format!("planted/bin/{tool}"), "touch ran")));
    folder.write("planted/include/cuda.h", "#define CUDA_VERSION 13000\n");
    folder.write("planted/nvvm/libdevice/libdevice.10.bc", "");
    let links = [
        "whole.o",
        "caller.o -L. -lcallee",
        "-arch=sm_80 -rdc=true caller.o f.cu",
        "-arch=sm_80 -dc k.cu; k.o libcallee.a",
    ];
    links.iter().try_for_each(|commands| program_prints(&folder, commands, "42"))?;
    ensure(!folder.path("ran").exists(), "a program from the object's path has run")
}

fn an_object_of_a_later_format_is_refused() -> Outcome {
    let folder = Folder::new();
    folder.write("later.s", ".section .warpcc.toolkit,\"e\"\n.asciz \"{\\\"format\\\":3}\"\n");
    folder.warpcc("-c later.s").succeeds()?;
    folder.warpcc("later.o").fails_cleanly()?.says("a later warpcc compiled later.o").map(drop)
}

fn archives_are_found_where_the_host_link_finds_them() -> Outcome {
    let folder = with_caller()?;
    run(folder.command("cp").arg("-rs").arg(toolkit(DEFAULT_TOOLKIT)).arg("kit")).succeeds()?;
    for (archive, flags) in
        [("kit/lib/libinkit.a", ""), ("own/libf.a", ""), ("own/libthin.a", " -Xarchive --thin"), ("own/f.lib", "")]
    {
        fs::create_dir_all(folder.path("own"))?;
        folder.warpcc(&format!("-lib f.o -o {archive}{flags}")).succeeds()?;
    }
    fs::copy(folder.path("f.o"), folder.path("f.lo"))?;
    let inputs =
        ["--cuda-path=kit -linkit", "-Lown -lthin", "-Wl,-L,own -lf", "-Xlinker -Lown -lf", "-Lown -l:f.lib", "f.lo"];
    inputs.iter().try_for_each(|inputs| program_prints(&folder, &format!("k.o {inputs}"), "42"))?;
    run(folder.command(WARPCC).args(["k.o", "-lf"]).env("LIBRARY_PATH", folder.path("own"))).succeeds().map(drop)
}

fn device_code_of_every_kind_links() -> Outcome {
    let folder = with_caller()?;
    for kind in ["ptx", "cubin", "fatbin"] {
        folder.warpcc(&format!("-arch=sm_80 -rdc=true -{kind} f.cu")).succeeds()?;
        let links = [
            "k.o F",
            "-dlink k.o F -o linked.o; -nodlink k.o linked.o",
            "-arch=sm_80 -dc F -o wrapped.o; k.o wrapped.o",
        ];
        for commands in links.map(|commands| commands.replace('F', &format!("f.{kind}"))) {
            // A cubin does not run on the CPU.
            match kind {
                "cubin" => commands.split("; ").try_for_each(|line| folder.warpcc(line).succeeds().map(drop))?,
                _ => program_prints(&folder, &commands, "42")?,
            }
        }
    }
    folder.warpcc("-fatbin f.cubin -o packed").succeeds()?;
    let entries = ptx::fatbin::read(&fs::read(folder.path("packed"))?)?;
    ensure(entries.len() == 1 && entries[0].arch.sm == 80, "the fatbin lacks the cubin")?;
    folder.write("text.cubin", "text");
    folder.warpcc("k.o text.cubin").fails_cleanly()?.says("text.cubin: not a cubin").map(drop)
}

fn a_partial_link_leaves_functions_undefined() -> Outcome {
    let folder = with_caller()?;
    let links = ["-r k.o -o part.o; part.o f.o", "-r f.o -o part.o; k.o part.o", "-r k.o f.o -o part.o; part.o"];
    links.iter().try_for_each(|commands| program_prints(&folder, commands, "42"))?;
    folder.warpcc("-dlink -r k.o -o part.o").succeeds()?;
    folder.warpcc("-dlink -cubin part.o f.o").succeeds()?;
    folder.warpcc("-dlink -cubin part.o").fails_cleanly()?.says("_Z1fi").map(drop)
}

fn warning_flags_reach_nvlink() -> Outcome {
    let folder = with_caller()?;
    folder.write("f.cu", "__device__ __noinline__ int f(int n) { return n > 1 ? f(n - 1) * f(n - 2) + n : 1; }");
    folder.warpcc("-arch=sm_80 -dc f.cu").succeeds()?;
    folder.warpcc("-dlink k.o f.o").succeeds()?.says("nvlink warning")?;
    folder.warpcc("-dlink k.o f.o -Werror all-warnings").fails_cleanly().map(drop)
}

fn module_ids_never_collide() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cpp", "int main() {}");
    let source = "#include <cstdio>\n#ifdef __CUDA_ARCH__\n#include \"number.h\"\n#else\n#define NUMBER 0\n#endif\n\
                  template <int> __global__ void k() { printf(\"%d \", NUMBER); }\n\
                  namespace { int start() { k<0><<<1, 1>>>(); return cudaDeviceSynchronize(); } int started = start(); }\n";
    for (name, number) in [("a", 1), ("b", 2)] {
        folder.write(&format!("{name}/k.cu"), source);
        folder.write(&format!("{name}/empty.cu"), "");
        folder.write(&format!("{name}/number.h"), format!("#define NUMBER {number}"));
        for line in ["-dc empty.cu", "-dc empty.cu -o again.o", "-c k.cu"] {
            run(folder.command(WARPCC).args(line.split(' ')).current_dir(folder.path(name))).succeeds()?;
        }
    }
    program_prints(&folder, "main.cpp a/empty.o a/again.o b/empty.o b/again.o a/k.o b/k.o", "1 2")
}

fn the_extensible_whole_program_links_the_device_runtime() -> Outcome {
    let folder = Folder::new();
    let private = "#if !defined __CUDACC_EWP__ || defined __CUDACC_RDC__\n#error\n#endif\n\
                   __device__ int step = STEP; inline __device__ __noinline__ int f(int x) { return x + step; }\n";
    folder.write("k.cu", CALLER.replace("__device__ int f(int);\n", private));
    folder.write("other.cu", format!("{private}__global__ void other(int* p) {{ *p = f(*p); }}"));
    folder.write("launch.cu", include_str!("../projects/device_launch.cu"));
    program_prints(&folder, "-ewp -DSTEP=5 -c other.cu; -ewp -DSTEP=1 other.o k.cu", "42")?;
    folder.warpcc("-ewp launch.cu").succeeds()?;
    folder.warpcc("-ewp -rdc=true launch.cu").fails_cleanly().map(drop)
}

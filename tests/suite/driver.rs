//! Outputs, toolkits, separate compilation and cross builds, with the real tools.

use crate::cases;
use crate::support::{Folder, Outcome, Test, WARPCC, ensure, project, run, tests, toolkit};
use object::{Object, ObjectSection};
use ptx::fatbin::{self, Compression, Kind};
use std::fs;
use target::Arch;

const OTHER_TOOLKITS: [&str; 3] = ["11.8", "12.9", "13.5"];
pub const KERNEL: &str = "__global__ void kernel(int* out) { *out = threadIdx.x; }\n";

pub fn tests() -> Vec<Test> {
    let mut all = tests![
        the_example_runs,
        each_stage_makes_its_file,
        a_fatbin_holds_what_was_asked_for,
        objects_are_no_larger_than_nvccs,
        dependencies_cover_both_sides,
        host_sources_and_archives_link,
        the_host_compiler_can_be_asked_its_version,
        coverage_files_follow_the_object,
        separate_compilation_in_every_shape,
        objects_mix_with_nvccs,
        clang_is_a_host_compiler["clang++"],
        foreign_hosts_are_refused_by_name["clang++"],
        aarch64_layouts["aarch64-linux-gnu-g++"],
        ppc64le_layouts["powerpc64le-linux-gnu-g++"],
        a_trace_shows_headers_and_tools,
        speed_flags_reach_ptxas,
        unoptimised_code_gets_no_optimiser_in_ptxas,
        bash_completes_flags["bash"],
        zsh_completes_flags["zsh"],
        fish_completes_flags["fish"],
    ];
    for version in OTHER_TOOLKITS {
        all.push(Test::new(format!("driver/core_builds_on_{version}"), move || core_builds_on(version)));
        all.push(Test::new(format!("driver/every_arch_builds_on_{version}"), move || every_arch_builds_on(version)));
    }
    all
}

fn with_kernel() -> Folder {
    let folder = Folder::new();
    folder.write("k.cu", KERNEL);
    folder
}

pub fn with_separate_sources() -> Folder {
    let folder = Folder::new();
    for (name, copy) in [("separate_compilation.cu", "a.cu"), ("separate_compilation_other.cu", "b.cu")] {
        folder.write(copy, fs::read(project().join("tests/cases/linking").join(name)).unwrap());
    }
    folder
}

fn the_example_runs() -> Outcome {
    run(Folder::new().command(WARPCC).args(["run", "--cpu"]).arg(project().join("examples/axpy.cu")))
        .prints("y[999] = 1999")
}

fn the_host_compiler_can_be_asked_its_version() -> Outcome {
    let folder = Folder::new();
    let version = run(folder.command("g++").arg("-dumpfullversion")).succeeds()?.text();
    folder.warpcc(".c -Xcompiler -dumpfullversion").prints(version.trim())
}

fn each_stage_makes_its_file() -> Outcome {
    let folder = with_kernel();
    let stages: [(&str, &str, &[u8]); 7] = [
        ("-ptx", "k.ptx", b".entry _Z6kernelPi"),
        ("-cubin", "k.cubin", b".text._Z6kernelPi"),
        ("-fatbin", "k.fatbin", b"\x50\xed\x55\xba"),
        ("-S", "k.s", b".nv_fatbin"),
        ("-c", "k.o", b"__cudaRegisterFunction"),
        ("--cuda-device-only -S -lineinfo --offload-arch=sm_80 -o clang.ptx", "clang.ptx", b".loc"),
        ("-c --keep -arch=sm_80", "k.compute_80.ptx", b".target sm_80"),
    ];
    for (flags, file, expected) in stages {
        folder.warpcc(&format!("k.cu {flags}")).succeeds()?;
        ensure(
            fs::read(folder.path(file))?.windows(expected.len()).any(|window| window == expected),
            format!("{file} is wrong"),
        )?;
    }
    folder.warpcc("-c k.s -o again.o").succeeds()?;
    folder.warpcc("-E k.cu").succeeds()?.says("kernel")?;
    // MSBuild passes 0 for no limit.
    folder.warpcc("-c k.cu -Xptxas -v -maxrregcount=0").succeeds()?.says("registers")?.never_says("warning")?;
    run(folder.command(WARPCC).args(["-x", "cu", "-", "-ptx", "-o", "-"]).stdin(fs::File::open(folder.path("k.cu"))?))
        .says(".entry")?;
    folder.warpcc("k.cu -o k.cu").fails_cleanly()?.says("also an input").map(drop)
}

fn a_fatbin_holds_what_was_asked_for() -> Outcome {
    let folder = with_kernel();
    let codes = "-gencode arch=compute_80,code=[sm_80,sm_86] -gencode arch=compute_90,code=compute_90";
    for (flags, cubins) in [("", Compression::None), (" -Xfatbin -compress-all", Compression::Zstd)] {
        folder.warpcc(&format!("k.cu -fatbin {codes}{flags}")).succeeds()?;
        let entries = fatbin::read(&fs::read(folder.path("k.fatbin"))?)?;
        let found: Vec<_> = entries.iter().map(|entry| (entry.kind, entry.arch, entry.compression)).collect();
        let expected = [(Kind::Cubin, 80, cubins), (Kind::Cubin, 86, cubins), (Kind::Ptx, 90, Compression::Zstd)];
        ensure(found == expected.map(|(kind, sm, packed)| (kind, Arch::plain(sm), packed)), format!("{found:?}"))?;
    }
    Ok(())
}

fn nvcc(folder: &Folder, line: &str) -> Outcome {
    run(folder.command(crate::support::nvcc()).arg("-allow-unsupported-compiler").args(line.split(' ')))
        .succeeds()
        .map(drop)
}

fn objects_are_no_larger_than_nvccs() -> Outcome {
    let folder = Folder::new();
    folder.write("axpy.cu", fs::read(project().join("examples/axpy.cu"))?);
    nvcc(&folder, "-O2 -dc axpy.cu -o theirs.o")?;
    folder.warpcc("-O2 -dc axpy.cu -o ours.o").succeeds()?;
    let (ours, theirs) = (folder.path("ours.o").metadata()?.len(), folder.path("theirs.o").metadata()?.len());
    ensure(ours <= theirs, format!("{ours} bytes against {theirs}"))
}

fn dependencies_cover_both_sides() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", "#ifdef __CUDA_ARCH__\n#include \"device.h\"\n#else\n#include \"host side.h\"\n#endif\n");
    folder.write("device.h", "");
    folder.write("host side.h", "");
    folder
        .warpcc("-MM k.cu")
        .succeeds()?
        .says("k.o: k.cu")?
        .says("device.h")?
        .says("host\\ side.h")?
        .never_says("cuda_runtime.h")?;
    folder.warpcc("-MD -c k.cu -o out.o").succeeds()?;
    let rule = fs::read_to_string(folder.path("out.d"))?;
    ensure(rule.starts_with("out.o: k.cu") && rule.contains("cuda_runtime.h"), rule)
}

fn host_sources_and_archives_link() -> Outcome {
    let folder = Folder::new();
    folder.write("class.c", "int class = __CUDACC_VER_MAJOR__;\nint major(void) { return class; }\n");
    folder.write("main.cpp", "#include <cuda_runtime.h>\n#include <cstdio>\nextern \"C\" int major();\nint main() { printf(\"%d %d\", major(), CUDART_VERSION); }");
    folder.warpcc("-std=c++17 -Wall -Werror -lib class.c -o libmajor.a").succeeds()?;
    folder.warpcc("-std=c++17 -pthread -ccbin gcc main.cpp -L. -lmajor -run").prints("13 13000")
}

fn coverage_files_follow_the_object() -> Outcome {
    let folder = Folder::new();
    folder.write("out/main.cu", "int main() {}");
    folder.warpcc("--coverage -c out/main.cu -o out/main.cu.o").succeeds()?;
    folder.warpcc("--coverage out/main.cu.o -run").succeeds()?;
    ensure(folder.path("out/main.cu.gcno").exists() && folder.path("out/main.cu.gcda").exists(), "they are elsewhere")
}

fn separate_compilation_in_every_shape() -> Outcome {
    let folder = with_separate_sources();
    let archs = "-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]";
    folder.warpcc(&format!("-dc -Xcompiler -fPIC a.cu b.cu {archs}")).succeeds()?;
    let shapes = [
        "a.o b.o",
        "-dlink a.o b.o -o linked.o; a.o b.o linked.o",
        "-lib b.o -o libb.a; a.o -L. -lb",
        "-shared -cudart shared a.o b.o -o libwhole.so; -L. -lwhole -Wl,-rpath,$ORIGIN",
        "-fgpu-rdc --offload-new-driver --offload-arch=sm_90 a.cu b.o",
    ];
    for shape in shapes {
        format!("{shape} -cudart shared -o app")
            .split("; ")
            .try_for_each(|line| folder.warpcc(line).succeeds().map(drop))?;
        folder.launch("app", &[]).prints("ok")?;
    }
    folder.write("launch.cu", include_str!("../projects/device_launch.cu"));
    folder.warpcc("-rdc=true launch.cu").succeeds()?;
    folder.warpcc("a.o").fails_cleanly()?.says("weigh").map(drop)
}

fn objects_mix_with_nvccs() -> Outcome {
    let folder = with_separate_sources();
    nvcc(&folder, "-arch=sm_90 -dc a.cu -o a_nvcc.o")?;
    nvcc(&folder, "-arch=sm_90 -dc b.cu -o b_nvcc.o")?;
    folder.warpcc("-arch=sm_90 -dc a.cu b.cu").succeeds()?;
    nvcc(&folder, "-arch=sm_90 -cudadevrt none -dlink a.o b_nvcc.o -o linked.o")?;
    for objects in ["a_nvcc.o b.o", "a.o b_nvcc.o", "a.o b_nvcc.o linked.o"] {
        folder.warpcc(&format!("{objects} -cudart shared -o app")).succeeds()?;
        folder.launch("app", &[]).prints("ok")?;
    }
    Ok(())
}

fn clang_is_a_host_compiler() -> Outcome {
    let folder = with_separate_sources();
    folder.warpcc("-ccbin clang++ -g -Wall -Werror -rdc=true a.cu b.cu -cudart shared -o app").succeeds()?;
    folder.launch("app", &[]).prints("ok")
}

fn foreign_hosts_are_refused_by_name() -> Outcome {
    let folder = with_kernel();
    [("aarch64-w64-windows-gnu", "Windows on Arm"), ("i686-linux-gnu", "32-bit pointers")].into_iter().try_for_each(
        |(triple, reason)| {
            folder.script("c++", &format!("exec clang++ --target={triple} \"$@\""));
            folder.warpcc("-ccbin ./c++ -ptx k.cu").fails_cleanly()?.says(reason).map(drop)
        },
    )
}

/// The same table of layout facts is made by the target's g++ and by the device side.
fn cross_layouts(target: &str, machine: object::Architecture) -> Outcome {
    let folder = Folder::new();
    folder.write("layouts.cu", include_str!("../projects/layouts.cu"));
    folder.warpcc(&format!("--target={target} -c layouts.cu")).succeeds()?;
    let bytes = fs::read(folder.path("layouts.o"))?;
    let object = object::File::parse(&bytes[..])?;
    ensure(object.architecture() == machine, "the object is for another machine")?;
    let section = |file: &object::File, name| file.section_by_name(name).unwrap().data().unwrap().to_vec();
    let cubin = fatbin::read(&section(&object, ".nv_fatbin"))?.remove(0).data;
    let (host, device) = (section(&object, ".facts"), section(&object::File::parse(&cubin[..])?, ".nv.global.init"));
    ensure(!host.is_empty() && host == device, format!("host {host:?}\ndevice {device:?}"))
}

fn aarch64_layouts() -> Outcome {
    cross_layouts("aarch64-linux-gnu", object::Architecture::Aarch64)
}

fn ppc64le_layouts() -> Outcome {
    cross_layouts("powerpc64le-linux-gnu", object::Architecture::PowerPc64)
}

fn a_trace_shows_headers_and_tools() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", fs::read(project().join("tests/cases/core/integers.cu"))?);
    folder.warpcc("-c k.cu --time-trace trace.json").succeeds()?;
    let trace: serde_json::Value = serde_json::from_slice(&fs::read(folder.path("trace.json"))?)?;
    let has = |category: &&str| trace["traceEvents"].as_array().unwrap().iter().any(|event| event["cat"] == *category);
    ensure(["header", "template", "pass", "tool"].iter().all(has), "a kind of span is missing")
}

fn speed_flags_reach_ptxas() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", "__global__ void kernel(int* out) { *out = 1; }");
    folder.warpcc("-c k.cu --split-compile 2 --Ofast-compile max").succeeds()?;
    let plan = folder.warpcc("-### -c k.cu --split-compile 2 --Ofast-compile max").succeeds()?;
    let is_passed = |line: &str| line.contains("ptxas") && line.contains("-split-compile=2 --Ofast-compile=max");
    ensure(plan.stdout.lines().chain(plan.stderr.lines()).any(is_passed), "ptxas does not get the flags")
}

fn unoptimised_code_gets_no_optimiser_in_ptxas() -> Outcome {
    let plan = |flags: &str| with_kernel().warpcc(&format!("-### -c k.cu {flags}")).succeeds();
    plan("--device-opt=0")?.says("--opt-level=0")?;
    plan("--device-opt=0 -Xptxas -O3")?.says("-O3 --opt-level=0")?;
    plan("-G -Xptxas -O3")?.says("-O3 -g --dont-merge-basicblocks --return-at-end --opt-level=0")?;
    ["--device-opt=1", "-G --device-opt=1 -Xptxas -O3"]
        .into_iter()
        .try_for_each(|flags| plan(flags)?.never_says("--opt-level=0").map(drop))
}

fn bash_completes_flags() -> Outcome {
    let script = r#"eval "$("$0" completions bash)"
        for line in '--use_f' '-cudart sh' too; do COMP_WORDS=(warpcc $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _warpcc; echo "${COMPREPLY[@]}"; done"#;
    run(Folder::new().command("bash").args(["-c", script, WARPCC])).prints("--use_fast_math\nshared\ntoolkit")
}

/// Types into an interactive shell, since zsh completes only there.
fn zsh_completes_flags() -> Outcome {
    let script = r#"zmodload zsh/zpty; export WARPCC=$0; zpty shell zsh -f -i
        zpty -w shell 'source <($WARPCC completions zsh); warpcc() { echo "got:$*:"; }'
        zpty -w shell $'warpcc --use_f\t-cudart sh\t'; zpty -r shell line '*got:-*:*'; echo $line"#;
    let ran = run(Folder::new().command("zsh").args(["-f", "-c", script, WARPCC]).env("TERM", "xterm"));
    ran.says("got:--use_fast_math -cudart shared:").map(drop)
}

fn fish_completes_flags() -> Outcome {
    let script = "$argv[1] completions fish | source
        for line in --use_f '-cudart sh' too 'toolkit i'; complete -C \"warpcc $line\" | cut -f1; end";
    let folder = Folder::new();
    let mut fish = folder.command("fish");
    run(fish.args(["--no-config", "-c", script, WARPCC]).env("HOME", folder.root()))
        .prints("--use_fast_math\nshared\ntoolkit\ninstall")
}

fn core_builds_on(version: &str) -> Outcome {
    let folder = Folder::new();
    cases::sources(&project().join("tests/cases/core")).iter().take(10).try_for_each(|case| {
        run(case.compiler(&folder.path("case")).env("CUDA_HOME", toolkit(version))).succeeds()?;
        folder.launch("case", &[]).prints("ok")
    })
}

fn every_arch_builds_on(version: &str) -> Outcome {
    let folder = with_kernel();
    let suffixed: &[&str] = if version == "11.8" { &[] } else { &["--offload-arch=sm_90a,sm_100a,sm_100f,sm_120a"] };
    run(folder
        .command(WARPCC)
        .args(["-fatbin", "-arch=all", "k.cu"])
        .args(suffixed)
        .env("CUDA_HOME", toolkit(version)))
    .succeeds()?;
    let listed =
        run(folder.command(WARPCC).arg("--list-gpu-code").env("CUDA_HOME", toolkit(version))).succeeds()?.stdout;
    let entries = fatbin::read(&fs::read(folder.path("k.fatbin"))?)?;
    let is_built = |name| entries.iter().any(|entry| entry.kind == Kind::Cubin && format!("sm_{}", entry.arch) == name);
    ensure(listed.lines().count() > 10 && listed.lines().all(is_built), listed.clone())
}

//! Real build tools with warpcc in nvcc's place. Each builds `tests/projects`, whose program prints 14 times a factor.

use crate::support::{Folder, Outcome, Ran, Test, WARPCC, downloaded, ensure, project, run, tests, toolkit};
use std::path::Path;
use std::process::Command;

pub fn tests() -> Vec<Test> {
    tests![
        cmake_with_ninja["cmake", "ninja"],
        cmake_with_make["cmake", "make"],
        clangd_reads_a_cmake_project["cmake", "make"],
        meson["meson", "ninja"],
        cc_crate,
        ccache["ccache", "g++-11"],
        ccaches_depend_mode["ccache"],
        debians_sccache["sccache", "g++-11"],
        a_later_sccache["g++-11"],
        a_packed_toolchain_gets_bundles["g++-11"],
    ]
}

fn checkout(name: &str) -> Folder {
    let folder = Folder::new();
    for part in ["shared", name] {
        run(folder.command("cp").arg("-r").arg(project().join("tests/projects").join(part).join(".")).arg("."));
    }
    folder
}

fn builds_and_follows_the_header(folder: &Folder, build: &mut Command, program: &str) -> Outcome {
    run(build).succeeds()?;
    folder.launch(program, &[]).prints("42")?;
    folder.write("factor.h", std::fs::read_to_string(folder.path("factor.h"))?.replace('3', "5"));
    run(build).succeeds()?;
    folder.launch(program, &[]).prints("70")
}

fn cmake(generator: &str) -> Outcome {
    let folder = checkout("cmake");
    let compiler = format!("-DCMAKE_CUDA_COMPILER={WARPCC}");
    run(folder.command("cmake").args(["-B", "build", "-G", generator, &compiler])).succeeds()?.says("NVIDIA 13.0.")?;
    builds_and_follows_the_header(&folder, folder.command("cmake").args(["--build", "build", "-j2"]), "build/app")
}

fn cmake_with_ninja() -> Outcome {
    cmake("Ninja")
}

fn cmake_with_make() -> Outcome {
    cmake("Unix Makefiles")
}

fn clangd_reads_a_cmake_project() -> Outcome {
    let fetch = "python3 -m pip install -q --no-deps --target . clangd==22.1.1; cp -r clangd/data/* \"$RESULT\"";
    let (clangd, folder) = (downloaded("clangd-22", fetch).join("bin/clangd"), Folder::new());
    let project = "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nadd_library(k k.cu)\n\
                   target_include_directories(k PRIVATE \"my headers\")\ntarget_compile_definitions(k PRIVATE STEP=2)\n\
                   target_compile_options(k PRIVATE --extended-lambda -Xptxas=-v)";
    let source = "#include <cuda_fp16.h>\n#include <mine.h>\n__managed__ int total;\n\
                  __global__ void k(__half* p) { *p = __hadd(*p, *p); total = __shfl_sync(~0u, mine + STEP, 0); }\n\
                  void f() { k<<<1, 1>>>(nullptr); }\n";
    folder.write("CMakeLists.txt", project);
    folder.write("my headers/mine.h", "constexpr int mine = 1;");
    folder.write("k.cu", source);
    folder.warpcc("clangd build").fails_cleanly()?.says("CMAKE_EXPORT_COMPILE_COMMANDS")?;
    let compiler = format!("-DCMAKE_CUDA_COMPILER={WARPCC}");
    run(folder.command("cmake").args(["-B", "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", &compiler])).succeeds()?;
    folder.warpcc("clangd build").succeeds()?;
    let check = || run(folder.command(&clangd).args(["--check=k.cu", "--check-locations=false"]));
    check().succeeds()?.says("0 errors")?;
    folder.write("k.cu", source.replace("STEP", "STOP"));
    check().says("undeclared identifier 'STOP'").map(drop)
}

fn meson() -> Outcome {
    let folder = checkout("meson");
    folder.write("native.ini", format!("[binaries]\ncpp = 'g++'\ncuda = '{WARPCC}'\n"));
    run(folder.command("meson").args(["setup", "build", "--native-file", "native.ini"])).succeeds()?;
    // Older releases of Meson ask no CUDA compiler for dependencies, so the header is left alone.
    run(folder.command("ninja").args(["-C", "build"])).succeeds()?;
    folder.launch("build/app", &[]).prints("42")
}

fn cc_crate() -> Outcome {
    let folder = checkout("crate");
    std::fs::rename(folder.path("manifest.toml"), folder.path("Cargo.toml"))?;
    run(folder.command(env!("CARGO")).args(["build", "--target-dir", "out"]).env("NVCC", WARPCC)).succeeds()?;
    folder.launch("out/debug/app", &[]).prints("42")
}

/// Each side's number is hidden from the other's preprocessor.
fn two_sided(host: u32, device: u32) -> String {
    format!(
        "#include <cstdio>\n__managed__ int result;\n\
         __host__ __device__ int number() {{\n#ifdef __CUDA_ARCH__\n return {device};\n#else\n return {host};\n#endif\n}}\n\
         __global__ void kernel() {{ result = number(); }}\n\
         int main() {{ kernel<<<1, 1>>>(); cudaDeviceSynchronize(); printf(\"%d %d\\n\", number(), result); }}\n"
    )
}

/// Runs the cache's command with these arguments and variables.
type Cache<'a> = &'a dyn Fn(&[&str], &[(&str, &str)]) -> Ran;

/// Changes in turn each thing that neither the command line nor the source shows.
fn serves_nothing_stale(folder: &Folder, cache: Cache) -> Outcome {
    let (older, newer) = (toolkit("12.9"), toolkit("13.5"));
    folder.write("k.cu", "__global__ void k(float* p) { *p = p[1] / p[2]; }\n");
    folder.write(
        "k.cpp",
        "int versions[] = {__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__};\nint f(int x) { return x * 9; }\n",
    );
    folder.script("wrapper", "exec ${REAL:-g++} \"$@\"");
    run(folder.command("touch").args(["-d", "1 hour ago", "k.cu", "k.cpp"])).succeeds()?;
    let changes = [
        ("", ("UNREAD", "")),
        ("", ("CUDA_HOME", older.to_str().unwrap())),
        ("", ("CUDA_HOME", newer.to_str().unwrap())),
        ("", ("NVCC_APPEND_FLAGS", "--use_fast_math -O1")),
        ("", ("NVCC_CCBIN", "./wrapper")),
        ("", ("REAL", "g++-11")),
        ("-O2 --ftz=true", ("UNREAD", "")),
    ];
    for (source, (flags, variable)) in ["k.cu", "k.cpp"].iter().flat_map(|it| changes.map(|change| (it, change))) {
        folder.write("flags", "-optf more");
        folder.write("more", flags);
        let variables = [("NVCC_CCBIN", if variable.0 == "REAL" { "./wrapper" } else { "g++" }), variable];
        let line = [WARPCC, "-arch=sm_80", "--options-file", "flags", "-c", source, "-o", "k.o"];
        cache(&line, &variables).succeeds()?;
        let served = std::fs::read(folder.path("k.o"))?;
        run(folder.command(WARPCC).args(&line[1..]).envs(variables)).succeeds()?;
        ensure(served == std::fs::read(folder.path("k.o"))?, format!("{source} is stale after {flags} {variable:?}"))?;
    }
    Ok(())
}

/// `hits` says how often the cache has hit so far.
fn hits_only_what_is_unchanged(folder: &Folder, cache: Cache, hits: impl Fn() -> u64) -> Outcome {
    for (host, device, expected_hits) in [(1, 2, 0), (1, 2, 1), (3, 2, 1), (3, 4, 1)] {
        folder.write("app.cu", two_sided(host, device));
        cache(&[WARPCC, "-arch=sm_80", "-MD", "-MF", "app.d", "-c", "app.cu", "-o", "app.o"], &[]).succeeds()?;
        ensure(hits() == expected_hits, format!("{} hits after building ({host}, {device})", hits()))?;
        let rule = std::fs::read_to_string(folder.path("app.d"))?;
        ensure(rule.starts_with("app.o:") && rule.contains("cstdio"), format!("the rule is {rule:.200}"))?;
        run(folder.command(WARPCC).args(["app.o", "-cudart", "shared", "-o", "app"])).succeeds()?;
        folder.launch("app", &[]).prints(&format!("{host} {device}"))?;
        ["app.o", "app.d"].iter().try_for_each(|file| std::fs::remove_file(folder.path(file)))?;
    }
    serves_nothing_stale(folder, cache)
}

fn ccache() -> Outcome {
    let folder = Folder::new();
    let cache = |arguments: &[&str], variables: &[(&str, &str)]| {
        run(folder
            .command("ccache")
            .args(arguments)
            .envs(variables.iter().copied())
            .env("CCACHE_DIR", folder.path("cache"))
            .env("CCACHE_COMPILERTYPE", "nvcc"))
    };
    hits_only_what_is_unchanged(&folder, &cache, || ccache_hits(&folder))
}

fn ccache_hits(folder: &Folder) -> u64 {
    let count = |line: &str| line.split_once("_cache_hit\t")?.1.parse::<u64>().ok();
    let statistics = run(folder.command("ccache").arg("--print-stats").env("CCACHE_DIR", folder.path("cache")));
    statistics.stdout.lines().filter_map(count).sum()
}

/// With the check of the compiler that `docs/caches.md` gives.
fn ccaches_depend_mode() -> Outcome {
    let (folder, older) = (Folder::new(), toolkit("12.9"));
    folder.write("k.cu", "__attribute__((global)) void k(float* x) { *x /= 3; }");
    let settings = [
        ("CCACHE_DEPEND", "1"),
        ("CCACHE_COMPILERCHECK", "%compiler% -E -x cu -nocudainc /dev/null"),
        ("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime"),
    ];
    let changes = [("UNREAD", ""), ("NVCC_APPEND_FLAGS", "--use_fast_math"), ("CUDA_HOME", older.to_str().unwrap())];
    for (round, variable) in changes.iter().chain(&changes).enumerate() {
        let mut cache = folder.command("ccache");
        cache.env("CCACHE_DIR", folder.path("cache")).envs(settings).env(variable.0, variable.1);
        run(cache.args([WARPCC, "-nocudainc", "-MD", "-MF", "k.d", "-c", "k.cu", "-o", "k.o"])).succeeds()?;
        let expected = (round + 1).saturating_sub(changes.len()) as u64;
        ensure(ccache_hits(&folder) == expected, format!("not {expected} hits after {variable:?}"))?;
    }
    Ok(())
}

/// It keys on the output of `-E`.
fn debians_sccache() -> Outcome {
    sccache("sccache".as_ref())
}

/// It runs the script that `--dryrun` prints.
fn a_later_sccache() -> Outcome {
    let fetch = "python3 -m pip install -q --target . sccache==0.16.0; cp bin/sccache \"$RESULT\"";
    sccache(&downloaded("sccache-0.16", fetch).join("sccache"))
}

/// `tools/sccache_farm.py` tries the server's side, which needs root.
fn a_packed_toolchain_gets_bundles() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", "#include \"h.h\"\n__global__ void k(int* p) { *p = VALUE; }\n");
    let warpcc =
        |line: &str| run(folder.command(WARPCC).env("XDG_CACHE_HOME", folder.path("cache")).args(line.split(' ')));
    let script = |flag: &str| warpcc(&format!("{flag} -c k.cu -o k.o --dryrun --keep")).succeeds();
    script("-O2")?.never_says("farm/cicc")?;
    warpcc("sccache pack tools.tar.gz").succeeds()?.says("type = \"path_override\"")?.says("farm/cicc")?;
    run(folder.command("tar").args(["tf", "tools.tar.gz"])).says("cc1plus")?.says("ptxas")?.says("libc.so")?;
    for local in ["-Xcompiler=-march=native", "-Xcompiler=--coverage", "-ccbin=g++-11"] {
        script(local)?.never_says("farm/cicc")?;
    }
    let script = script("-O2")?.says("farm/cicc")?.stderr;
    let lines: Vec<_> = script.lines().filter_map(|line| line.strip_prefix("#$ ")).collect();
    let [.., variable, bundle, compile] = lines[..] else { return Err(script.into()) };
    let (name, value) = variable.split_once('=').unwrap_or_default();
    let step = |line: &str| {
        run(folder.command("sh").args(["-c", line]).env(name, value).env("XDG_CACHE_HOME", folder.path("cache")))
            .succeeds()
    };
    let mut inputs = Vec::new();
    for (value, time) in [(1, "1 hour ago"), (1, "now"), (2, "now")] {
        folder.write("h.h", format!("#define VALUE {value}\n"));
        run(folder.command("touch").args(["-d", time, "h.h"])).succeeds()?;
        step(bundle)?;
        inputs.push(std::fs::read(folder.path("source.cpp1.ii"))?);
    }
    ensure(inputs[0] == inputs[1] && inputs[1] != inputs[2], "a bundle does not follow the contents alone")?;
    step(compile)?;
    let stepwise = std::fs::read(folder.path("k.o"))?;
    warpcc("-O2 -c k.cu -o k.o").succeeds()?;
    ensure(stepwise == std::fs::read(folder.path("k.o"))?, "the steps give another object")
}

fn sccache(program: &Path) -> Outcome {
    let folder = Folder::new();
    let free_port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let cache = |arguments: &[&str], variables: &[(&str, &str)]| {
        let mut command = folder.command(program);
        command
            .env("SCCACHE_DIR", folder.path("cache"))
            .env("SCCACHE_SERVER_PORT", &free_port)
            .env("SCCACHE_IDLE_TIMEOUT", "120");
        // In direct mode some releases skip the dependency file, whatever the compiler.
        run(command.env("SCCACHE_DIRECT", "false").envs(variables.iter().copied()).args(arguments))
    };
    let hits = || {
        let statistics: serde_json::Value =
            serde_json::from_str(&cache(&["--show-stats", "--stats-format=json"], &[]).stdout).unwrap();
        statistics["stats"]["cache_hits"]["counts"]
            .as_object()
            .unwrap()
            .values()
            .filter_map(|count| count.as_u64())
            .sum()
    };
    cache(&["--start-server"], &[]).succeeds()?;
    let outcome = hits_only_what_is_unchanged(&folder, &cache, hits);
    cache(&["--stop-server"], &[]);
    outcome
}

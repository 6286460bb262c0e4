//! Flags and variables that have to mean what they do to nvcc and GCC. The expected values are theirs.

use crate::driver::KERNEL;
use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Test, WARPCC, ensure, run, tests, toolkit};
use std::fs;

pub fn tests() -> Vec<Test> {
    tests![
        host_sources_get_nvccs_macros,
        debugging_with_optimisation_is_line_info,
        cpath_comes_after_the_toolkit_and_is_the_users,
        include_folders_may_lie_under_the_sysroot,
        rules_are_named_as_by_nvcc,
        the_portable_pass_is_preprocessed_too,
        preprocessing_obeys_the_host_flags,
        prefix_maps_hide_the_folder,
        restrict_covers_kernel_parameters,
        device_functions_are_kept,
        flags_stop_the_builds_that_nvcc_stops,
        times_are_added_to_a_table,
        the_hybrid_runtime_needs_no_library_at_run_time,
        options_files_keep_single_quotes,
        no_passing_name_reaches_an_output,
        side_files_lie_beside_the_output["clang++"],
    ]
}

fn with_source(name: &str, text: &str) -> Folder {
    let folder = Folder::new();
    folder.write(name, text);
    folder
}

fn holds(folder: &Folder, file: &str, text: &str) -> bool {
    fs::read(folder.path(file)).unwrap().windows(text.len()).any(|window| window == text.as_bytes())
}

/// Thrust 2 has the list in the name of its namespace.
fn host_sources_get_nvccs_macros() -> Outcome {
    let folder =
        with_source("list.c", "_Static_assert(__CUDA_ARCH_LIST__ == 900 && __NVCC_DIAG_PRAGMA_SUPPORT__, \"\");");
    folder.warpcc("-arch=sm_90 -c list.c").succeeds()?;
    let declaration = "#include <thrust/complex.h>\nint f(thrust::complex<float>)";
    folder.write("f.cu", format!("{declaration} {{ return 0; }}"));
    folder.write("main.cpp", format!("{declaration};\nint main() {{ return f(1.f); }}"));
    run(folder.command(WARPCC).args(["-arch=sm_90", "f.cu", "main.cpp"]).env("CUDA_HOME", toolkit("12.9")))
        .succeeds()
        .map(drop)
}

fn debugging_with_optimisation_is_line_info() -> Outcome {
    let folder = with_source("k.cu", "#ifdef __CUDACC_DEBUG__\n#error it is defined\n#endif\n");
    folder.warpcc("-G -dopt=on -E k.cu").succeeds()?;
    folder.warpcc("-G -E k.cu").fails_cleanly()?.says("it is defined").map(drop)
}

fn cpath_comes_after_the_toolkit_and_is_the_users() -> Outcome {
    let folder = with_source("other/cuda_runtime_api.h", "#error the header of another toolkit");
    folder.write("other/mine.h", "");
    folder.write("system/mine.h", "#error -isystem comes after CPATH");
    folder.write("here.h", "");
    for source in ["k.cu", "k.cpp"] {
        folder.write(source, "#include <cuda_runtime_api.h>\n#include <mine.h>\n#include <here.h>\n");
        let listed = run(folder.command(WARPCC).args(["-MM", "-isystem", "system", source]).env("CPATH", "other/:"));
        listed.succeeds()?.says("other/mine.h")?.says("here.h")?.never_says("stdio.h")?;
    }
    Ok(())
}

fn include_folders_may_lie_under_the_sysroot() -> Outcome {
    let folder = with_source("k.cu", "#include <mine.h>");
    folder.write("root/opt/mine.h", "");
    ["--sysroot=root -Xcompiler -I=/opt", "-Xcompiler --sysroot,root,-isystem,=/opt", "--sysroot=root -I$SYSROOT/opt"]
        .iter()
        .try_for_each(|flags| {
            folder.warpcc(&format!("-nocudainc -M k.cu {flags}")).succeeds()?.says("opt/mine.h").map(drop)
        })
}

fn rules_are_named_as_by_nvcc() -> Outcome {
    let folder = with_source("out/x", "");
    for source in ["k.cu", "k.cpp"] {
        folder.write(source, "");
        folder.warpcc(&format!("-MM -odir out {source}")).succeeds()?.says("out/k.o: ")?;
        folder.warpcc(&format!("-MM -odir out -MT name {source}")).succeeds()?.says("out/name: ")?;
        folder.warpcc(&format!("-c -Xcompiler -Wp,-MD,{source}.rule {source}")).succeeds()?;
        ensure(holds(&folder, &format!("{source}.rule"), &format!("k.o: {source}")), "the rule is another's")?;
    }
    Ok(())
}

fn the_portable_pass_is_preprocessed_too() -> Outcome {
    let folder =
        with_source("k.cu", "#if __CUDA_ARCH__ && !__CUDA_ARCH_FEAT_SM90_ALL\n#include \"portable.h\"\n#endif\n");
    folder.write("portable.h", "");
    ["-M", "-E"].iter().try_for_each(|stage| {
        folder.warpcc(&format!("-nocudainc -arch=sm_90a k.cu {stage}")).succeeds()?.says("portable.h").map(drop)
    })
}

fn preprocessing_obeys_the_host_flags() -> Outcome {
    let folder = Folder::new();
    for source in ["k.cu", "k.cpp"] {
        folder.write(source, "#define MINE 1\nint x = MINE;\n");
        let preprocess = |flags| folder.warpcc(&format!("-nocudainc -E {source} {flags}")).succeeds();
        preprocess("-Xcompiler -dM")?.says("#define MINE 1")?.says("#define __NVCC__")?.never_says("int x")?;
        preprocess("-Xcompiler -P")?.says("int x = 1")?.never_says(source)?;
    }
    folder.warpcc("-E k.cpp -o k.ii").succeeds()?;
    folder.warpcc("-c k.ii").succeeds().map(drop)
}

fn prefix_maps_hide_the_folder() -> Outcome {
    let source = "#include <cstdio>\n__global__ void k() { printf(\"%s %s %s \", __FILE__, __BASE_FILE__, __builtin_FILE()); }\n\
                  int main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); printf(\"%s %s\", __FILE__, __builtin_FILE()); }\n";
    let folder = with_source("k.cu", source);
    let root = folder.root().to_str().unwrap();
    let build = |flags: &str| folder.warpcc(&format!("~/k.cu -cudart shared {flags}").replace('~', root)).succeeds();
    build("-fmacro-prefix-map=~=/first -fmacro-prefix-map=~=/src")?;
    folder.launch("a.out", &[]).prints(&["/src/k.cu"; 5].join(" "))?;
    build("-fdebug-prefix-map=~=/src -lineinfo -ptx -o -")?.says(".file 1 \"/src/k.cu\"")?;
    build("-Xcompiler -ffile-prefix-map=~=/src -g -lineinfo -no-compress -dc")?;
    ensure(!holds(&folder, "k.o", root), "the object names the folder")
}

fn restrict_covers_kernel_parameters() -> Outcome {
    let folder =
        with_source("k.cu", "__global__ void k(float* out, const float* in) { out[0] = in[0]; out[1] = in[0]; }");
    for (flags, loads) in [("-ptx", 2), ("-ptx -restrict", 1)] {
        let is_right = |ran: &crate::support::Ran| ran.stdout.matches("ld.global").count() == loads;
        folder.warpcc(&format!("k.cu -o - {flags}")).succeeds()?.check(is_right, "the wrong number of loads")?;
    }
    Ok(())
}

fn device_functions_are_kept() -> Outcome {
    let source = "__device__ int external(int x) { return x; } __host__ __device__ int both() { return 3; }\n\
                  static __device__ int own() { return 1; } inline __device__ int merged() { return 2; }\n\
                  template <class T> __device__ T made() { return 1; } template __device__ int made<int>();\n\
                  struct S { __device__ int m(); }; __device__ int S::m() { return 4; }\n";
    let folder = with_source("k.cu", source);
    folder.warpcc("k.cu -ptx -o -").succeeds()?.never_says(".func")?;
    let ptx = folder
        .warpcc("k.cu -w -ptx -o - -keep-device-functions")
        .succeeds()?
        .never_says("own")?
        .never_says("merged")?;
    ["_Z8externali", "_Z4bothv", "_Z4madeIiET_v", "_ZN1S1mEv"].iter().try_for_each(|name| {
        ensure(
            ptx.stdout.lines().any(|line| line.starts_with(".visible .func") && line.contains(name)),
            format!("no {name}"),
        )
    })
}

/// Each row has a flag, a source that it refuses and one that it takes. nvcc has to agree.
fn flags_stop_the_builds_that_nvcc_stops() -> Outcome {
    let launch = "template <int, int> constexpr int n = 1; __global__ void k() {} void f() { k<<<n<1, 2>, 1, 0>>>(); }";
    let lambda = "template <class F> __global__ void k(F f) { f(); }\n\
                  struct S { int m; void f() { k<<<1, 1>>>([=] __device__() { return m; }); } };";
    let moves = "#include <utility>\n__global__ void k(int* p) { *p = std::move(p[1]); }";
    let lists =
        "#include <initializer_list>\n__global__ void k(int* p) { std::initializer_list<int> l{*p}; *p = *l.begin(); }";
    let rows = [
        ("-Werror default-stream-launch", launch, launch.replace(", 0>>>", ", 0, 0>>>")),
        ("-Wdefault-stream-launch -Werror all-warnings", launch, KERNEL.into()),
        ("-Werror missing-launch-bounds", KERNEL, KERNEL.replace("void", "void __launch_bounds__(32)")),
        ("-Werror ext-lambda-captures-this", lambda, lambda.replace("[=]", "[*this]")),
        ("-nohdmoveforward", moves, lists.into()),
        ("-nohdinitlist", lists, moves.into()),
    ];
    let nvcc = toolkit(DEFAULT_TOOLKIT).join("bin/nvcc");
    for (flags, refused, taken) in rows {
        let folder = with_source("refused.cu", refused);
        folder.write("taken.cu", taken);
        let line = |source| format!("-std=c++17 --extended-lambda {flags} -c {source}");
        folder.warpcc(&line("refused.cu")).fails_cleanly()?.says("refused.cu:")?;
        folder.warpcc(&line("taken.cu")).succeeds()?;
        run(folder.command(&nvcc).args(line("refused.cu").split(' ')))
            .check(|ran| ran.code != Some(0), "nvcc takes it")?;
    }
    Ok(())
}

fn times_are_added_to_a_table() -> Outcome {
    let folder = with_source("k.cu", KERNEL);
    (0..2).try_for_each(|_| folder.warpcc("-c k.cu -arch=sm_80 --time times.csv").succeeds().map(drop))?;
    let text = fs::read_to_string(folder.path("times.csv"))?;
    let rows: Vec<Vec<_>> = text.lines().map(|row| row.split(',').map(str::trim).collect()).collect();
    let is_timed =
        |row: &Vec<&str>| row.len() == 8 && row[6].parse::<f64>().is_ok_and(|time| time > 0.0) && row[7] == "ms";
    let assemblies = rows.iter().filter(|row| (row[0], row[1], row[4]) == ("k.cu", "ptxas", "sm_80"));
    ensure(rows[0][1] == "phase name" && rows[1..].iter().all(is_timed) && assemblies.count() == 2, &text)
}

fn the_hybrid_runtime_needs_no_library_at_run_time() -> Outcome {
    let folder = with_source(
        "main.cpp",
        "#include <cuda_runtime.h>\nint main() { int v; cudaRuntimeGetVersion(&v); return !v; }",
    );
    folder.warpcc("main.cpp -cudart hybrid").succeeds()?;
    run(folder.command("ldd").arg("a.out")).succeeds()?.never_says("cudart").map(drop)
}

fn options_files_keep_single_quotes() -> Outcome {
    let folder = with_source("k.cu", "#include <mine.h>\nstatic_assert(LETTER == 'x', \"\");");
    folder.write("o'brien/mine.h", "");
    folder.write("flags", "-DLETTER='x'\r\n-Io'brien\r\n");
    folder.warpcc("--options-file flags -nocudainc -c k.cu").succeeds().map(drop)
}

fn no_passing_name_reaches_an_output() -> Outcome {
    let folder = with_source("k.cu", &format!("{KERNEL}const char* name = __FILE__;"));
    folder.write("versions", "V1 { global: *; };");
    folder.write("f.cpp", "int f() { return 1; }");
    let lines: [(&str, &[&str]); 5] = [
        ("-shared -fPIC -rdc=true -g -lineinfo -no-compress k.cu f.cpp -o lib.so", &["lib.so"]),
        ("-shared -fPIC -Xlinker --version-script=versions,-Map=map f.cpp -o lib.so", &["lib.so"]),
        ("-c f.cpp -g -gsplit-dwarf -frecord-gcc-switches", &["f.o", "f.dwo"]),
        ("-shared -cudart none -Wl,-Map=map,--dependency-file=rule f.o -o lib.so", &["map", "rule"]),
        ("-x cu - -g -lineinfo -no-compress -MD -dc -o in.o", &["in.o", "in.d"]),
    ];
    for (line, outputs) in lines {
        run(folder.command(WARPCC).args(line.split(' ')).stdin(fs::File::open(folder.path("k.cu"))?)).succeeds()?;
        // The stamp's section has a name that begins alike.
        let has_name = |file: &&&str| {
            let bytes = fs::read(folder.path(file)).unwrap();
            bytes.windows(8).any(|window| window.starts_with(b".warpcc") && window[7].is_ascii_alphanumeric())
        };
        outputs.iter().find(has_name).map_or(Ok(()), |file| Err(format!("{line}: {file} has a passing name")))?;
    }
    Ok(())
}

fn side_files_lie_beside_the_output() -> Outcome {
    let folder = with_source("k.cu", "int f() { return 1; }");
    folder.write("k.cpp", "int f() { return 1; }");
    folder.script("wrapper", "exec g++ -fstack-usage \"$@\"");
    folder.script("other", "exec clang++ \"$@\"");
    let builds = [
        ("k.cpp -Xcompiler -save-temps=obj", "k.ii k.o k.s"),
        ("k.cpp -ccbin ./wrapper", "k.o k.su"),
        ("k.cu -fcallgraph-info", "k.ci k.o"),
        ("k.cu -ccbin ./other --coverage -fstack-usage", "k.gcno k.o k.su"),
        ("k.cu -ccbin clang++ -g -gsplit-dwarf", "k.dwo k.o"),
    ];
    for (index, (flags, expected)) in builds.into_iter().enumerate() {
        fs::create_dir(folder.path(&index.to_string()))?;
        folder.warpcc(&format!("-c -o {index}/k.o {flags}")).succeeds()?;
        run(folder.command("ls").arg("-A").arg(index.to_string())).prints(&expected.replace(' ', "\n"))?;
    }
    Ok(())
}

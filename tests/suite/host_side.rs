//! What the host rewrite must leave as it is.

use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Test, ensure, tests, toolkit};

pub fn tests() -> Vec<Test> {
    tests![
        included_constants_reach_other_files,
        private_variables_do_not_clash,
        errors_keep_their_column_after_a_launch,
        every_library_function_could_hold_a_lambda,
        constraints_name_their_own_class["clang++-22"]
    ]
}

fn included_constants_reach_other_files() -> Outcome {
    let folder = Folder::new();
    folder.write("table.inc", "extern const int table[2];\nconstexpr int table[2] = {4, 2};\n");
    folder.write("table.cu", "#include \"table.inc\"\n");
    let main = "#include <cstdio>\nextern const int table[2];\nint main() { printf(\"%d%d\", table[0], table[1]); }";
    folder.write("main.cu", main);
    folder.warpcc("main.cu table.cu -cudart shared -o program").succeeds()?;
    folder.launch("program", &[]).prints("42")
}

/// Without separate compilation each file has its own device variables, and its own instances of kernel templates.
fn private_variables_do_not_clash() -> Outcome {
    let folder = Folder::new();
    let shared = "__device__ int own = VALUE;\n\
        template <class T> __global__ void read(T* out) { *out = own; }\n\
        static int fetch() { int* out; cudaMallocManaged(&out, 4); read<<<1, 1>>>(out); cudaDeviceSynchronize(); return *out; }\n";
    folder.write("other.cu", format!("#define VALUE 2\n{shared}int other() {{ return fetch(); }}"));
    let main = "#include <cstdio>\nint other();\nint main() { printf(\"%d %d\", fetch(), other()); }";
    folder.write("main.cu", format!("#define VALUE 1\n{shared}{main}"));
    folder.warpcc("main.cu other.cu -cudart shared -o program").succeeds()?;
    folder.launch("program", &[]).prints("1 2")
}

fn errors_keep_their_column_after_a_launch() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", "__global__ void k(int) {}\nint main() { k<<<1, 1>>>(0); missing(); }\n");
    folder.warpcc("-c main.cu").fails_cleanly()?.says("main.cu:2:30: error").map(drop)
}

/// Real host code is the test of the walk that finds what a device lambda names.
fn every_library_function_could_hold_a_lambda() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", "#include <bits/stdc++.h>\n#include <cub/cub.cuh>\n#include <thrust/device_vector.h>\n");
    let toolkit = format!("--cuda-path={}", toolkit(DEFAULT_TOOLKIT).display());
    let arguments = [folder.path("main.cu").display().to_string(), toolkit, "-std=c++20".into(), "--host".into()];
    let walker =
        std::thread::Builder::new().stack_size(1 << 28).spawn(move || host::standalone::unreadable(&arguments));
    let errors = walker?.join().map_err(|_| "the walk panicked")??;
    ensure(errors.is_empty(), errors)
}

/// Clang counts the class's own type twice in these names, and only the template tells which type that is.
fn constraints_name_their_own_class() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", include_str!("../projects/own_class_in_constraint.cu"));
    folder.warpcc("main.cu -ccbin clang++-22 -std=c++20 --extended-lambda -cudart shared -o program").succeeds()?;
    folder.launch("program", &[]).prints("12 22 32 42")
}

//! What the host rewrite must leave as it is.

use crate::in_process;
use crate::support::{Folder, Outcome, Test, ensure, tests};
use base::{Diagnostic, Session};
use compiler::{Pass, Passes};
use sema::survey::Question;
use syntax::preprocess::{Disk, Files};
use target::Target;

pub fn tests() -> Vec<Test> {
    tests![
        included_constants_reach_other_files,
        equal_literals_are_merged_as_by_gcc,
        private_variables_do_not_clash,
        errors_keep_their_column_after_a_launch,
        every_library_function_could_hold_a_lambda,
        misread_classes_are_refused,
        an_avoidable_device_call_gets_a_warning,
        constraints_name_their_own_class["clang++-22"],
        captures_keep_a_typedefs_alignment["clang++-22"]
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

fn equal_literals_are_merged_as_by_gcc() -> Outcome {
    let folder = Folder::new();
    let kernel = "namespace { template <class T> __global__ void k(T) {} }\nvoid start() { k<<<1, 1>>>(1); }";
    folder.write("k.cu", format!("const char* text() {{ return \"text\"; }}\n{kernel}\n"));
    for (flags, is_merged) in [("-O2", true), ("-O0", false), ("-O2 -Xcompiler=-fno-merge-constants", false)] {
        folder.warpcc(&format!("-S k.cu -o k.s -Xcompiler=-Wall,-Werror {flags}")).succeeds()?;
        ensure(std::fs::read_to_string(folder.path("k.s"))?.contains("\"aMS\"") == is_merged, flags)?;
    }
    Ok(())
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

/// Another pointer leads to a class that cannot be instantiated, which must not end the check.
fn misread_classes_are_refused() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", include_str!("../projects/misread_classes.cu"));
    let cases = [
        ("NOTHING", ""),
        ("WIDTH", "'Bits' has the width 4 on the host but 3"),
        ("GAP", "'Bits' has the width 2 on the host but 1"),
        ("TEMPLATE", "'Stored<int>' has the type 'float' on the host"),
        ("LOCAL", "Local' has the type 'float' on the host"),
        ("POINTER", "'Pointed<int>' has the type 'float' on the host"),
    ];
    cases.into_iter().try_for_each(|(name, words)| {
        let misread =
            format!("for word; do case $word in *.ii) sed -i 's/( *MISREAD_{name} *)/1/g' \"$word\";; esac; done");
        folder.script(name, &format!("{misread}\nexec g++ \"$@\""));
        let ran = folder.warpcc(&format!("-c main.cu -std=c++17 -ccbin ./{name}"));
        if words.is_empty() { ran.succeeds()?.never_says("warning") } else { ran.fails_cleanly()?.says(words) }
            .map(drop)
    })
}

fn an_avoidable_device_call_gets_a_warning() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", include_str!("../cases/host/template_avoids_device_call.cu"));
    folder.warpcc("-c main.cu -std=c++17").succeeds()?.says("main.cu:8:")?.says("the program stops").map(drop)
}

/// Real host code is the test of the walk that finds what a device lambda names.
fn every_library_function_could_hold_a_lambda() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", "#include <bits/stdc++.h>\n#include <cub/cub.cuh>\n#include <thrust/device_vector.h>\n");
    let arguments = vec![folder.path("main.cu").into(), "-c".into(), "-std=c++20".into(), "--extended-lambda".into()];
    let errors: String = in_process::with_request(arguments, |request, host| {
        let (session, arena) = (Session::default(), bumpalo::Bump::new());
        let describe = |problem: Diagnostic| in_process::describe(&session, &problem);
        let describe_all = |problems: Vec<Diagnostic>| problems.into_iter().map(describe).collect::<String>();
        let passes = Passes::new(host, &request.source, &request.preprocessor, request.toolkit_version, request.now);
        let unit = passes.preprocess(&Files::new(&session, &Disk, host.dialect()), Pass::Host, false);
        let tokens = unit.map_err(describe_all)?.tokens;
        let target = Target { dialect: host.dialect(), host: host.abi(), ..Target::default() };
        let outline = sema::settled_outline(&session, &tokens, target).map_err(describe_all)?;
        let mut tu = sema::Tu::new(&arena, &session, &tokens, &outline, target);
        let problems = outline.items.iter().filter_map(|(_, item)| {
            let exposed = Some(parse::ast::Span { start: item.span.start, end: item.span.end });
            sema::survey::explore(&mut tu, Question { exposed, wants_types: true, ..Question::default() }).err()
        });
        Ok(problems.map(describe).collect())
    })?;
    ensure(errors.is_empty(), errors)
}

/// Clang counts the class's own type twice in these names, and only the template tells which type that is.
fn constraints_name_their_own_class() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", include_str!("../projects/own_class_in_constraint.cu"));
    folder.warpcc("main.cu -ccbin clang++-22 -std=c++20 --extended-lambda -cudart shared -o program").succeeds()?;
    folder.launch("program", &[]).prints("12 22 32 42 52 62")
}

fn captures_keep_a_typedefs_alignment() -> Outcome {
    let folder = Folder::new();
    folder.write("main.cu", include_str!("../cases/host/aligned_typedef_of_a_host_function.cu"));
    folder.warpcc("main.cu -ccbin clang++-22 -std=c++17 --extended-lambda -cudart shared -o program").succeeds()?;
    folder.launch("program", &[]).prints("ok")
}

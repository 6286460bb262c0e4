//! Builds with clang-cl as the host compiler, and runs the programs under wine.
//!
//! No registry has Microsoft's headers or static libraries, so `tests/hosts/microsoft` stands in for them.

use crate::cases::{Case, sources};
use crate::support::{
    DEFAULT_TOOLKIT, Folder, Outcome, Test, WARPCC, downloaded, ensure, on_path, project, run, tests, toolkits_home,
};
use crate::wine;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

pub const CLANG_CL: &str = "clang-cl-22";
pub const TOOLS: &[&str] = &[CLANG_CL, "lld-link-22", wine::MINGW, wine::WINE, wine::WARPCC_EXE, "micromamba"];
const HOST: [&str; 3] = ["-ccbin", CLANG_CL, "-fuse-ld=lld"];

/// Thrust needs a whole C++ library.
const BEYOND_THE_STAND_INS: &[&str] = &["system_headers.cu"];

pub fn tests() -> Vec<Test> {
    let cases = [project().join("tests/cases/data_model"), stand_ins()].map(|folder| sources(&folder)).concat();
    let cases = cases.into_iter().filter(|case| !BEYOND_THE_STAND_INS.contains(&case.name()));
    let cases = cases.map(|case| Test::new(format!("microsoft/{}", case.name()), move || runs(&case)));
    let others = tests![
        builds_and_uses_a_dll,
        builds_for_the_address_sanitiser,
        finds_clang_cl_for_cl,
        links_device_code_from_a_library,
        links_with_what_was_built_without_it,
        names_the_line_of_what_it_lacks,
        takes_the_flags_of_build_systems,
    ];
    cases.chain(others).map(|test| Test { tools: TOOLS, ..test }).collect()
}

fn stand_ins() -> PathBuf {
    project().join("tests/hosts/microsoft")
}

fn list(folders: [PathBuf; 2]) -> OsString {
    folders.map(PathBuf::into_os_string).join(";".as_ref())
}

/// The libraries that each of clang-cl's objects asks for.
fn libraries() -> PathBuf {
    let source = stand_ins().join("runtime.cpp");
    let script = format!(
        "{CLANG_CL} -c -O1 -Zl -imsvc '{}' -Foruntime.obj -- '{}'
         ar x \"$({} -print-libgcc-file-name)\" _chkstk_ms.o _divdi3.o _moddi3.o _udivdi3.o _umoddi3.o
         lld-link-22 /lib runtime.obj *.o /out:libcmt.lib
         for name in libcmt msvcrt oldnames uuid; do cp libcmt.lib $RESULT/$name.lib; done",
        stand_ins().join("c").display(),
        source.display(),
        wine::MINGW
    );
    downloaded(&format!("microsoft-{}", store::digest([std::fs::read(source).unwrap()])), &script)
}

/// As in a Developer Command Prompt.
fn for_microsoft(mut command: Command) -> Command {
    wine::toolkit(DEFAULT_TOOLKIT);
    command.env("XDG_DATA_HOME", toolkits_home());
    command.env("INCLUDE", list(["c++", "c"].map(|name| stand_ins().join(name))));
    command.env("LIB", list([libraries(), "/usr/x86_64-w64-mingw32/lib".into()]));
    command
}

pub fn builds(folder: &Folder, arguments: &str) -> Outcome {
    let mut warpcc = for_microsoft(folder.command(WARPCC));
    run(warpcc.args(HOST).arg("-arch=compute_90").args(shlex::split(arguments).unwrap())).succeeds().map(drop)
}

fn runs(case: &Case) -> Outcome {
    let folder = Folder::new();
    run(for_microsoft(case.compiler(&folder.path("case.exe"))).args(HOST)).succeeds()?;
    run(&mut wine::launch(&folder.path("case.exe"))).prints("ok")
}

const SHARED_HEADER: &str = "
struct First {}; struct Second {};
struct Mixed : First, Second { char tag : 3; long count : 9; };
template <class T> struct Box { T value; virtual T get() const { return value; } };
long doubled(Mixed mixed, const Box<long double>& box);
";

fn links_with_what_was_built_without_it() -> Outcome {
    let folder = Folder::new();
    folder.write("shared.h", SHARED_HEADER);
    folder.write(
        "main.cpp",
        r#"#include "shared.h"
           #include <stdio.h>
           int main() {
             Mixed mixed; mixed.tag = 1; mixed.count = 100;
             Box<long double> box; box.value = 3;
             printf("%ld\n", doubled(mixed, box));
           }"#,
    );
    folder.write(
        "doubled.cu",
        r#"#include "shared.h"
           __managed__ long result;
           template <class T> __global__ void twice(Mixed mixed, T more) { result = 2 * (mixed.count + mixed.tag + more); }
           long doubled(Mixed mixed, const Box<long double>& box) {
             twice<<<1, 1>>>(mixed, box.get());
             cudaDeviceSynchronize();
             return result;
           }"#,
    );
    run(for_microsoft(folder.command(CLANG_CL)).args(["-c", "main.cpp"])).succeeds()?;
    builds(&folder, "doubled.cu main.obj -cudart shared")?;
    run(&mut wine::launch(&folder.path("a.exe"))).prints("208")
}

fn links_device_code_from_a_library() -> Outcome {
    let folder = Folder::new();
    folder.write(
        "scale.cu",
        "namespace units { __device__ long factor = 7; __device__ long scale(long x) { return x * factor; } }",
    );
    folder.write(
        "main.cu",
        r#"#include <cstdio>
           namespace units { extern __device__ long factor; __device__ long scale(long); }
           template <int N> __global__ void show() { printf("%ld\n", units::scale(N)); }
           int main() {
             long factor = 9;
             cudaMemcpyToSymbol(units::factor, &factor, sizeof factor);
             show<5><<<1, 1>>>();
             cudaDeviceSynchronize();
           }"#,
    );
    builds(&folder, "-code=sm_90,compute_90 -rdc=true -lib scale.cu -o scale.lib")?;
    builds(&folder, "-code=sm_90,compute_90 -rdc=true main.cu scale.lib -cudart shared -cudadevrt none")?;
    run(&mut wine::launch(&folder.path("a.exe"))).prints("45")
}

fn builds_and_uses_a_dll() -> Outcome {
    let folder = Folder::new();
    let source = |name, factor| {
        format!(
            "#include <cstdio>
             namespace {{ struct Factor {{ static constexpr long value = {factor}; }}; }}
             template <class T> __global__ void show(long x) {{ printf(\"%ld \", x * T::value); }}
             {name}(long x) {{ show<Factor><<<1, 1>>>(x); cudaDeviceSynchronize(); }}\n"
        )
    };
    folder.write("library.cu", source("__declspec(dllexport) void theirs", 2));
    let main = "__declspec(dllimport) void theirs(long); int main() { theirs(7); own(7); puts(\"ok\"); }";
    folder.write("main.cu", source("void own", 3) + main);
    builds(&folder, "-shared -g -G library.cu -cudart shared -o library.dll")?;
    builds(&folder, "main.cu -L. -llibrary -cudart shared")?;
    run(&mut wine::launch(&folder.path("a.exe"))).prints("14 21 ok")
}

fn builds_for_the_address_sanitiser() -> Outcome {
    let folder = Folder::new();
    folder.write(
        "k.cu",
        "template <class T> __global__ void k(T) {} int main() { struct Own { int x; }; k<<<1, 1>>>(Own()); }",
    );
    builds(&folder, "-c k.cu -Xcompiler /fsanitize=address")
}

fn names_the_line_of_what_it_lacks() -> Outcome {
    let sources = [
        "struct S { __device__ virtual int f() { return 1; } }; template <int (S::*F)()> __global__ void k() {}\n\
         int main() { k<&S::f><<<1, 1>>>(); }",
        "struct S { __device__ int get(); __declspec(property(get = get)) int x; };\n__global__ void k(S s, int* p) { *p = s.x; }",
        "struct S { int* __ptr32 narrow; };\n__global__ void k(S s) { *s.narrow = 1; }",
    ];
    for source in sources {
        let folder = Folder::new();
        folder.write("k.cu", source);
        run(for_microsoft(folder.command(WARPCC)).args(HOST).args(["-ptx", "k.cu"])).fails_cleanly()?.says("k.cu:")?;
    }
    Ok(())
}

/// What CMake's Ninja generator, MSBuild's rules for CUDA and PyTorch's extension builder write.
const COMMANDS: [&str; 3] = [
    r#"-forward-unknown-to-host-compiler -DVALUE=3 -D_WINDOWS -Xcompiler=" /GR /EHsc" -Xcompiler="-O2 -Ob2" -DNDEBUG
       -std=c++17 -Xcompiler=-MD -MD -MT k.obj -MF k.d -x cu -c k.cu -o k.obj -Xcompiler=-Fdk.pdb,-FS"#,
    r#"--use-local-env -x cu -G --keep-dir . -maxrregcount=0 --machine 64 --compile -cudart static -g -DWIN32 -DWIN64
       -Xcompiler "/EHsc /W3 /nologo /Od /FS /Zi /RTC1 /MD /D VALUE=3" -Xcompiler "/Fdvc143.pdb" -o k.obj k.cu"#,
    r#"--generate-dependencies-with-compile --dependency-output k.d -std=c++17 --use-local-env -Xcompiler /MD
       -Xcompiler /wd4819 -Xcompiler /wd4251 -Xcompiler /EHsc -Xcudafe --diag_suppress=base_class_has_different_dll_interface
       -Xcudafe --diag_suppress=dll_interface_conflict_none_assumed -c k.cu -o k.obj -D__CUDA_NO_HALF_OPERATORS__
       --expt-relaxed-constexpr -Xcompiler /DVALUE=3 -Xcompiler /Zc:__cplusplus -Xcompiler /permissive-"#,
];

fn takes_the_flags_of_build_systems() -> Outcome {
    for command in COMMANDS {
        let folder = Folder::new();
        folder.write(
            "k.cu",
            r#"#include <cstdio>
               __global__ void show() { printf("%d\n", VALUE * _DLL); }
               int main() { show<<<1, 1>>>(); cudaDeviceSynchronize(); }"#,
        );
        builds(&folder, command)?;
        let object = std::fs::read(folder.path("k.obj"))?;
        let asks_for = |name: &str| object.windows(name.len()).any(|word| word.eq_ignore_ascii_case(name.as_bytes()));
        ensure(asks_for("msvcrt") && !asks_for("libcmt"), "/MD did not choose the C library")?;
        builds(&folder, "k.obj -cudart shared -Xcompiler /MD,/link,/subsystem:console -Xlinker /incremental:no -o k")?;
        run(&mut wine::launch(&folder.path("k.exe"))).prints("3")?;
    }
    Ok(())
}

fn finds_clang_cl_for_cl() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", "static_assert(sizeof(long) == 4, \"\"); __global__ void k() {}");
    let cl = folder.script("Visual Studio/VC/Tools/MSVC/14.44.35207/bin/Hostx64/x64/cl.exe", "exit 1");
    let compile = || {
        let mut warpcc = for_microsoft(folder.command(WARPCC));
        warpcc.env("PATH", folder.path("bin")).args(["-c", "k.cu", "-ccbin"]).arg(cl.parent().unwrap());
        run(&mut warpcc)
    };
    // `timeout` is looked for on that `PATH` too.
    std::fs::create_dir(folder.path("bin"))?;
    std::os::unix::fs::symlink(on_path("timeout").unwrap(), folder.path("bin/timeout"))?;
    compile().fails_cleanly()?.says("Visual Studio Installer")?;
    let clang_cl = on_path(CLANG_CL).unwrap();
    folder.script("Visual Studio/VC/Tools/Llvm/x64/bin/clang-cl.exe", &format!("exec {} \"$@\"", clang_cl.display()));
    compile().succeeds()?;
    ensure(std::fs::read(folder.path("k.obj"))?.starts_with(b"\x64\x86"), "the object is not for Windows")
}

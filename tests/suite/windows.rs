//! `warpcc.exe` under wine, with NVIDIA's tools for Windows and MinGW as the host.
//!
//! By default only a slice of the cases runs. `WARPCC_WINDOWS=all` gives all of them, and the tests that download more.

use crate::cases::sources;
use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, downloaded, ensure, project, run, tests};
use crate::wine::{self, MINGW, TOOLS, WARPCC_EXE};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const TOPICS: [&str; 9] =
    ["core", "language", "libraries", "data_model", "linking", "textures", "intrinsics", "floating_point", "sides"];
const SLICE: [&str; 7] = [
    "core/integers",
    "language/inheritance",
    "libraries/cub_block",
    "data_model/long",
    "linking/separate_compilation",
    "intrinsics/device_assert",
    "faults/global_write_past_end",
];

const KERNEL: &str = "#include <cstdio>\n__global__ void k() { printf(\"ok\\n\"); }\n";
const MAIN: &str = "int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n";
const CALLER: &str = "#include <cstdio>
__device__ int twice(int);
__global__ void k() { printf(twice(21) == 42 ? \"ok\\n\" : \"wrong\\n\"); }
int main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n";
const CALLEE: &str = "__device__ int twice(int x) { return 2 * x; }\n";

pub fn tests() -> Vec<Test> {
    let is_whole = std::env::var_os("WARPCC_WINDOWS").is_some_and(|value| value == "all");
    let mut tests = tests![
        takes_awkward_paths,
        takes_long_commands,
        names_its_outputs,
        builds_and_uses_a_dll,
        links_each_runtime,
        links_from_linux,
        finds_toolkits,
        cleans_up_after_ctrl_c,
        passes_on_the_programs_status,
        replaces_nvrtc,
        shares_the_device_with_the_driver,
        reads_the_flags_of_build_systems,
    ];
    if is_whole {
        tests.extend(tests![installs_a_toolkit]);
    }
    for topic in TOPICS.into_iter().chain(["faults"]) {
        for case in sources(&project().join("tests/cases").join(topic)) {
            let name = format!("{topic}/{}", case.name().trim_end_matches(".cu"));
            let is_built = case.field("expect").is_some_and(|it| it != "compiles" && it != "symbols");
            if is_built
                && case.field("not-on-windows").is_none()
                && (is_whole && TOPICS.contains(&topic) || SLICE.contains(&&*name))
            {
                tests.push(Test::new(format!("windows/{name}"), move || case.under_wine().check()));
            }
        }
    }
    tests.into_iter().map(|test| Test { tools: TOOLS, ..test }).collect()
}

fn command(folder: &Folder) -> Command {
    wine::program(WARPCC_EXE, folder.root())
}

/// The arguments are separated by single spaces.
fn warpcc(folder: &Folder, arguments: &str) -> Ran {
    run(command(folder).args(arguments.split(' ')))
}

fn launch(folder: &Folder, program: &str) -> Ran {
    run(&mut wine::launch(&folder.path(program)))
}

fn utf_16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn names_in(folder: &std::path::Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

/// ptxas and nvlink cannot open a name outside the code page, and neither can this old linker.
fn takes_awkward_paths() -> Outcome {
    let folder = Folder::new();
    let caller = CALLER.replace("__device__ int twice(int);", "#include \"sub\\twice.h\"").replace('\n', "\r\n");
    let source = wine::path(folder.write("a b/日本 語.cu", caller));
    folder.write("in c/sub/twice.h", "#pragma once\r\n#define LONG \\\r\n  int\r\n__device__ LONG twice(int);\r\n");
    // Windows refuses to open a folder, which must not end the search for a header of that name.
    folder.write("in c/cstdio/empty", "");
    folder.write("callee.cu", CALLEE);
    folder.write(
        "flags.txt",
        utf_16(&format!("\u{feff}-I \"{}\"\r\n-arch=sm_90 -lineinfo\r\n", wine::path(folder.path("in c")))),
    );
    folder.write("more.txt", "\u{feff}-dc -MD -MF a\\ b\\out.d\r\n");
    let temporary = folder.write("臨時/kept", "").with_file_name("");
    let with_temporary = |arguments: &[&str]| {
        let line =
            ["/c", "set", &format!("TMP={}&", wine::path(&temporary)), &wine::path(WARPCC_EXE)].map(String::from);
        run(wine::program("cmd", folder.root()).args(line).args(["--options-file", "flags.txt"]).args(arguments))
            .succeeds()
    };
    with_temporary(&["@more.txt", &source, "-o", "a b\\日本.obj"])?;
    with_temporary(&["-dc", "callee.cu", "-Xptxas", "-v"])?
        .check(|ran| ran.stderr.contains("gmem"), "ptxas is silent")?;
    with_temporary(&["-dlink", "a b\\日本.obj", "callee.obj"])?;
    ensure(names_in(&temporary) == ["kept"], "temporary files are left")?;
    let rule = std::fs::read_to_string(folder.path("a b/out.d"))?;
    ensure(rule.starts_with("a\\ b\\日本.obj: Z:") && rule.contains("\\in\\ c\\sub\\twice.h"), rule)?;
    std::fs::rename(folder.path("a b/日本.obj"), folder.path("caller.obj"))?;
    run(command(&folder).args(["caller.obj", "callee.obj", "a_dlink.obj", "-o", "a b\\the program"])).succeeds()?;
    launch(&folder, "a b/the program.exe").prints("ok")
}

/// The compiler, nvlink and the linker each get more than Windows' 32,767 characters.
fn takes_long_commands() -> Outcome {
    let folder = Folder::new();
    folder.write("caller.cu", CALLER);
    folder.write("callee.cu", CALLEE);
    folder.write("plain.cpp", "static_assert(sizeof TEXT == 7 && M699 == 699, \"\");");
    let many = |word: fn(usize) -> String| (0..700).map(word).collect::<Vec<_>>().join("\n");
    let definitions = many(|at| format!("-DM{at}={at} -DA_NAME_THAT_IS_ONLY_HERE_FOR_ITS_LENGTH_{at}"));
    let folders = many(|at| format!("-LC:\\a\\folder\\that\\is\\only\\here\\for\\its\\length\\{at}"));
    folder.write("flags.txt", format!("{definitions}\n{folders}"));
    let mut warpcc = command(&folder);
    warpcc.args(["-optf", "flags.txt", r#"-DTEXT="a \\ 'b""#, "-rdc=true", "caller.cu", "callee.cu", "plain.cpp"]);
    run(&mut warpcc).succeeds()?;
    launch(&folder, "a.exe").prints("ok")
}

fn names_its_outputs() -> Outcome {
    let folder = Folder::new();
    folder.write("caller.cu", CALLER);
    folder.write("callee.cu", CALLEE);
    warpcc(&folder, "-dc caller.cu callee.cu").succeeds()?;
    warpcc(&folder, "-lib callee.obj").succeeds()?;
    warpcc(&folder, "caller.obj -L. -la").succeeds()?;
    warpcc(&folder, "-ptx -rdc=true callee.cu -o NUL").succeeds()?;
    let names = names_in(folder.root());
    ensure(names == ["a.exe", "a.lib", "callee.cu", "callee.obj", "caller.cu", "caller.obj"], names.join(" "))?;
    warpcc(&folder, "run --cpu a").prints("ok")?;
    let mut profiles = wine::prefix().join("drive_c/users").read_dir()?.flatten();
    ensure(profiles.any(|it| it.path().join("AppData/Local/warpcc/cache/cudart").is_dir()), "the cache is elsewhere")
}

fn builds_and_uses_a_dll() -> Outcome {
    let folder = Folder::new();
    folder.write("library.cu", format!("{KERNEL}__declspec(dllexport) {}", MAIN.replace("main", "start")));
    folder.write("main.cpp", "__declspec(dllimport) int start();\nint main() { return start(); }\n");
    warpcc(&folder, "-shared library.cu -o kernels").succeeds()?;
    warpcc(&folder, "main.cpp kernels.dll").succeeds()?;
    launch(&folder, "a.exe").prints("ok")
}

/// Without a driver NVIDIA's runtimes answer 801 or 35, which shows that the program has got that far.
fn asks_for_a_driver(folder: &Folder, program: &str) -> Outcome {
    let mut program = wine::program(program, folder.root());
    run(&mut program).check(|ran| ["35", "801"].contains(&ran.stdout.trim()), "the runtime does not answer").map(drop)
}

const ASKS: &str = "int main() { k<<<1, 1>>>(); printf(\"%d\\n\", cudaGetLastError()); }\n";

fn links_each_runtime() -> Outcome {
    let folder = Folder::new();
    folder.write("a.cu", format!("{KERNEL}{ASKS}"));
    warpcc(&folder, "-c a.cu").succeeds()?;
    warpcc(&folder, "a.obj -lcuda -cudart hybrid -o hybrid").succeeds()?;
    asks_for_a_driver(&folder, "hybrid.exe")?;
    launch(&folder, "hybrid.exe").fails_cleanly()?.says("-cudart shared")?;
    warpcc(&folder, "a.obj -cudart none").fails_cleanly()?.says("__cudaRegisterFatBinary")?;
    warpcc(&folder, "a.obj -cudart shared -run")
        .check(|ran| ran.stdout.trim() == "801", "NVIDIA's DLL does not answer")?;
    std::fs::copy(wine::toolkit(DEFAULT_TOOLKIT).join("bin/x86_64/cudart64_13.dll"), folder.path("cudart64_13.dll"))?;
    launch(&folder, "a.exe").fails_cleanly()?.says("move it away").map(drop)
}

/// Here g++ is the host compiler, Linux's nvlink does the device link, and lld can link the static runtime.
fn links_from_linux() -> Outcome {
    let folder = Folder::new();
    folder.write("caller.cu", CALLER);
    folder.write("callee.cu", CALLEE);
    folder.write("a.cu", format!("{KERNEL}{ASKS}"));
    wine::toolkit(DEFAULT_TOOLKIT);
    let cross = |arguments: &str| {
        let mut warpcc = folder.command(WARPCC);
        warpcc.env("XDG_DATA_HOME", crate::support::toolkits_home());
        run(warpcc.args(["-ccbin", MINGW]).args(arguments.split(' '))).succeeds()
    };
    cross("-lib -rdc=true callee.cu")?;
    cross("-rdc=true caller.cu a.lib")?;
    launch(&folder, "a.exe").prints("ok")?;
    // Debian's g++ for MinGW is tied to GNU ld.
    cross("a.cu -ccbin clang++-22 --target x86_64-w64-mingw32 -cudart static -o static")?;
    asks_for_a_driver(&folder, "static.exe")
}

fn finds_toolkits() -> Outcome {
    let (folder, toolkit) = (Folder::new(), wine::toolkit(DEFAULT_TOOLKIT));
    let is_found = |command: &mut Command, place: &str, origin: &str| {
        let ran = run(command.args(["toolkit", "list"])).succeeds()?;
        let found = format!("{place} ({origin})\n  CUDA {DEFAULT_TOOLKIT}, IN USE");
        ran.says(&found)?.says("bin\\ptxas.exe")?.says("cudart64_13.dll").map(drop)
    };
    is_found(&mut command(&folder), &wine::path(&toolkit), "CUDA_PATH")?;
    let on_path = wine::path(toolkit.join("bin"));
    is_found(
        command(&folder).env_remove("CUDA_PATH").env("WINEPATH", on_path),
        &wine::path(&toolkit),
        "ptxas on PATH",
    )?;
    let installers = "Program Files/NVIDIA GPU Computing Toolkit/CUDA";
    let place = wine::prefix().join("drive_c").join(installers).join("v13.0");
    std::fs::create_dir_all(place.parent().unwrap())?;
    _ = std::os::unix::fs::symlink(&toolkit, &place);
    let place = format!("C:/{installers}/v13.0").replace('/', "\\");
    is_found(command(&folder).env_remove("CUDA_PATH"), &place, "a default place")
}

/// wine turns SIGINT into Ctrl-C. The host compiler here starts a child that never ends, as a real one starts its back end.
fn cleans_up_after_ctrl_c() -> Outcome {
    let folder = Folder::new();
    let stuck = "#include <process.h>\n#include <stdio.h>\n#include <windows.h>\nint main(int count, char **words) {
        if (count > 1) { fputs(\"partial\", fopen(words[count - 1], \"w\")); fflush(0); return spawnl(P_WAIT, words[0], words[0], NULL); }
        for (FILE *pulse = fopen(\"pulse\", \"w\");; Sleep(20)) fputc('.', pulse), fflush(pulse);\n}\n";
    run(folder.command(MINGW).args(["-x", "c", "-o", "g++.exe"]).arg(folder.write("stuck.c", stuck))).succeeds()?;
    folder.write("out/a.obj", "earlier");
    let through_timeout = command(&folder);
    let mut warpcc = Command::new(wine::WINE);
    warpcc.envs(through_timeout.get_envs().filter_map(|(name, value)| Some((name, value?)))).current_dir(folder.root());
    warpcc.args([WARPCC_EXE, "-ccbin", ".\\g++.exe", "-c", "stuck.c", "-o", "out\\a.obj"]);
    let (mut child, start) = (warpcc.stdin(Stdio::null()).spawn()?, Instant::now());
    let pulse = || folder.path("pulse").metadata().map_or(0, |file| file.len());
    while pulse() == 0 && start.elapsed() < Duration::from_secs(120) && child.try_wait()?.is_none() {
        std::thread::sleep(Duration::from_millis(20));
    }
    run(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())])).succeeds()?;
    ensure(!child.wait()?.success(), "the build has succeeded")?;
    let last = pulse();
    std::thread::sleep(Duration::from_millis(500));
    ensure(last > 0 && pulse() == last, "the compiler's child has not run, or runs on")?;
    ensure(names_in(&folder.path("out")) == ["a.obj"], "files are left")?;
    ensure(std::fs::read(folder.path("out/a.obj"))? == b"earlier", "the earlier output is lost")
}

fn passes_on_the_programs_status() -> Outcome {
    let folder = Folder::new();
    let body = "printf(\"a\\n\"); k<<<1, 1>>>(); cudaDeviceSynchronize(); printf(\"b\\n\"); return 256;";
    folder.write("a.cu", format!("{KERNEL}int main() {{ {body} }}\n"));
    folder.write("run.bat", format!("@{} run --cpu a.cu\r\n@echo %errorlevel%\r\n@exit 0\r\n", wine::path(WARPCC_EXE)));
    run(wine::program("cmd", folder.root()).args(["/c", "run.bat"])).prints("a\r\nok\r\nb\r\n256")
}

fn shares_the_device_with_the_driver() -> Outcome {
    let folder = Folder::new();
    let program = "#include <cstdio>\n#include <cuda.h>\n#include <windows.h>\nint main() {
        auto copy = (decltype(&cuMemcpyDtoH))GetProcAddress(LoadLibraryA(\"nvcuda.dll\"), \"cuMemcpyDtoH_v2\");
        int *on_device, value = 0;
        cudaMalloc(&on_device, 4);
        cudaMemset(on_device, 1, 4);
        printf(\"%d \", copy(&value, (CUdeviceptr)on_device, 4));
        printf(\"%x\", value);\n}\n";
    folder.write("a.cu", program);
    warpcc(&folder, "run --cpu a.cu").prints("0 1010101")
}

/// Those of MSBuild, CMake and PyTorch. What they mean to clang-cl is tested on Linux.
fn reads_the_flags_of_build_systems() -> Outcome {
    let folder = Folder::new();
    let tools = folder.write("Visual Studio/VC/Tools/MSVC/14.44/bin/Hostx64/x64/cl.exe", "").with_file_name("");
    folder.write("Visual Studio/VC/Tools/Llvm/x64/bin/clang-cl.exe", "");
    let mut warpcc = command(&folder);
    warpcc.args(["-###", "--use-local-env", "-ccbin", &wine::path(tools), "-Xcompiler", "/EHsc /MD /FS"]);
    let flags = r"-x cu -maxrregcount=0 --machine 64 --compile -cudart hybrid --keep-dir x64\Debug -Xcompiler=-Fdout\a.dir\,-FS
        -Xcudafe --diag_suppress=field_without_dll_interface --generate-dependencies-with-compile --dependency-output out\a.d
        -forward-unknown-to-host-compiler -forward-slash-prefix-opts /bigobj -o out\a.obj a.cu";
    let ran = run(warpcc.args(flags.split_whitespace())).succeeds()?.says(r"Llvm\x64")?;
    [r"Fdout\a.dir\ ", "/MD ", "/bigobj ", r"out\a.obj"].into_iter().try_fold(ran, Ran::says).map(drop)
}

fn replaces_nvrtc() -> Outcome {
    let folder = Folder::new();
    let headers = crate::nvrtc::nvidias("13").join("include");
    let client = project().join("tests/windows/nvrtc_client.c");
    run(folder.command(MINGW).args(["-x", "c", "-o", "client.exe", "-I"]).arg(headers).arg(client)).succeeds()?;
    warpcc(&folder, "run --nvrtc client.exe").prints("13.0 // warpcc")
}

fn installs_a_toolkit() -> Outcome {
    let python = downloaded(
        "windows-python",
        "micromamba create -qy -p $RESULT/env --platform win-64 -c conda-forge python=3.11
         python3 -m pip install -q --target $RESULT/env/Lib/site-packages --upgrade pip",
    )
    .join("env");
    let folder = Folder::new();
    folder.write("a.cu", format!("{KERNEL}{MAIN}"));
    let with_own_toolkits = || {
        let mut warpcc = command(&folder);
        warpcc.env_remove("CUDA_PATH").env("XDG_DATA_HOME", wine::path(folder.path("data")));
        warpcc
    };
    // Windows' pip does not read the settings of Linux's.
    let settings = run(Command::new("python3").args(["-m", "pip", "config", "list"])).stdout;
    let settings = settings.lines().filter_map(|line| line.split_once('.')?.1.split_once('='));
    let settings = settings
        .map(|(name, value)| (format!("PIP_{}", name.replace('-', "_").to_uppercase()), value.trim_matches('\'')));
    let mut install = with_own_toolkits();
    install.envs(settings).env("WINEPATH", [python.clone(), python.join("Library/bin")].map(wine::path).join(";"));
    let root = run(install.args(["toolkit", "install", "12.9"])).succeeds()?.stdout;
    run(with_own_toolkits().args(["run", "--cpu", "a.cu", "--cuda-path", root.trim()])).prints("ok")
}

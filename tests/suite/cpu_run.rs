//! `warpcc run` on the CPU: what it passes on, what it refuses, and what its reports say.

use crate::support::{Folder, Outcome, Ran, Test, WARPCC, project, run, tests};

pub fn tests() -> Vec<Test> {
    tests![
        arguments_output_and_status_pass_through,
        a_script_can_start_the_program,
        a_report_names_place_thread_and_allocation,
        a_race_names_both_lines,
        without_checks_a_fault_is_only_the_gpus_error,
        a_static_runtime_is_taken_over_by_its_symbols,
        a_library_with_a_static_runtime_is_taken_over_when_loaded,
        a_program_links_with_the_driver,
        devices_reach_each_other_only_as_peers,
        leaks_are_reported_on_request,
        python_finds_the_driver_and_keeps_its_own_start_up_module,
        a_race_with_the_host_names_both_lines_and_can_be_silenced,
        reports_from_kernels_name_both_lines_and_can_be_silenced,
        each_fault_of_one_program_is_reported_at_its_line,
        machine_code_alone_is_refused,
        a_closed_library_is_refused,
        a_missing_call_is_named,
        a_missing_instruction_is_named_when_reached,
        a_reset_clears_the_error_and_the_variables,
    ]
}

fn built(source: &str, flags: &str) -> Result<Folder, libtest_mimic::Failed> {
    let folder = Folder::new();
    folder.write("app.cu", format!("#include <cstdio>\n{source}"));
    folder.warpcc(&format!("app.cu -o app {flags}")).succeeds().map(|_| folder)
}

fn on_cpu(source: &str) -> Result<Ran, libtest_mimic::Failed> {
    Ok(built(source, "-arch=sm_90 -cudart shared")?.launch("app", &[]))
}

fn fault_case(name: &str, options: &[&str]) -> Ran {
    let source = project().join(format!("tests/cases/faults/{name}.cu"));
    run(Folder::new().command(WARPCC).args(["run", "--cpu"]).args(options).arg(source))
}

const GREETING: &str = r#"
    __global__ void greet(int n) { printf("device %3d|%-5s|%.2f|%llx\n", n, "ab", 0.5f, 1ull << 40); }
    int main(int argc, char** argv) {
      greet<<<1, 1>>>(argc);
      printf("host %s\n", argv[argc - 1]);
      cudaDeviceSynchronize();
      return 7;
    }"#;

fn arguments_output_and_status_pass_through() -> Outcome {
    let ran = built(GREETING, "-arch=sm_90 -cudart shared")?.launch("app", &["--cpu", "two words"]);
    let expected = "host two words\ndevice   3|ab   |0.50|10000000000\n";
    ran.check(|ran| ran.code == Some(7) && ran.stdout == expected && ran.stderr.is_empty(), "wrong result").map(drop)
}

fn a_script_can_start_the_program() -> Outcome {
    let folder = built(GREETING, "-arch=sm_90 -cudart shared")?;
    folder.script("test.sh", "./app first; true");
    folder.launch("test.sh", &[]).succeeds()?.says("device   2").map(drop)
}

fn a_report_names_place_thread_and_allocation() -> Outcome {
    let ran = fault_case("global_write_past_end", &[]).fails_cleanly()?;
    let ran = ran.says("global_write_past_end.cu:11: error: out-of-bounds write of 4 bytes in global memory")?;
    let ran = ran.says("in kernel ramp(float*, float, int), thread (36,0,0) of block (1,0,0)")?;
    ran.says("just past the end of allocation 1, from cudaMalloc (400 bytes)").map(drop)
}

fn a_race_names_both_lines() -> Outcome {
    let ran = fault_case("missing_barrier", &[]).fails_cleanly()?;
    ran.says("missing_barrier.cu:15")?.says("missing_barrier.cu:13")?.says("cells").map(drop)
}

fn without_checks_a_fault_is_only_the_gpus_error() -> Outcome {
    fault_case("global_write_past_end", &["--no-checks"]).prints("finished")?;
    fault_case("missing_barrier", &["--no-checks"]).prints("finished")?;
    fault_case("host_pointer_in_kernel", &["--no-checks"]).succeeds()?;
    fault_case("misaligned_vector_load", &["--no-checks"]).says("cudaErrorMisalignedAddress").map(drop)
}

fn a_static_runtime_is_taken_over_by_its_symbols() -> Outcome {
    let folder = built(GREETING, "-arch=sm_90 -cudart static")?;
    folder.launch("app", &[]).says("device   1")?;
    run(folder.command("strip").arg("app")).succeeds()?;
    folder.launch("app", &[]).fails_cleanly()?.says("-cudart shared").map(drop)
}

fn a_library_with_a_static_runtime_is_taken_over_when_loaded() -> Outcome {
    let folder = built(GREETING, "-arch=sm_90 -shared -Xcompiler -fPIC -cudart static")?;
    folder.write(
        "host.c",
        r#"#include <dlfcn.h>
           int main(int argc, char** argv) { return ((int (*)(int, char**))dlsym(dlopen("./app", RTLD_NOW), "main"))(argc, argv); }"#,
    );
    run(folder.command("gcc").args(["host.c", "-ldl", "-o", "host"])).succeeds()?;
    folder.launch("host", &[]).says("device   1")?;
    run(folder.command("strip").arg("app")).succeeds()?;
    folder.launch("host", &[]).fails_cleanly()?.says("cuGetExportTable")?.says("./app").map(drop)
}

fn run_source(source: &str, options: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("app.cu", format!("#include <cstdio>\n{source}"));
    run(folder.command(WARPCC).args(["run", "--cpu"]).args(options).arg("app.cu"))
}

fn a_program_links_with_the_driver() -> Outcome {
    let source = r#"#include <cuda.h>
        __global__ void put(int* cell) { *cell = 5; }
        int main() {
          CUfunction kernel;
          CUdeviceptr cell;
          void* arguments[] = {&cell};
          int value = 0;
          cudaGetFuncBySymbol(&kernel, (void*)put), cuMemAlloc(&cell, 4);
          cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr), cuMemcpyDtoH(&value, cell, 4);
          printf("%d\n", value);
        }"#;
    run_source(source, &["-lcuda"]).prints("5")
}

fn devices_reach_each_other_only_as_peers() -> Outcome {
    let source = r#"__device__ int own = 1;
        __global__ void add(int* cell) { *cell += own++; }
        int main() {
          int *cell, value = 0;
          cudaMalloc(&cell, 4), cudaMemset(cell, 0, 4), add<<<1, 1>>>(cell), cudaDeviceSynchronize();
          cudaSetDevice(1), cudaDeviceEnablePeerAccess(0, 0), add<<<1, 1>>>(cell);
          cudaMemcpy(&value, cell, 4, cudaMemcpyDefault);
          printf("sum %d\n", value);
          cudaDeviceDisablePeerAccess(0), add<<<1, 1>>>(cell);
          int second = cudaDeviceSynchronize();
          cudaSetDevice(0), printf("errors %d %d\n", cudaDeviceSynchronize(), second);
        }"#;
    run_source(source, &["--devices", "2"]).says("sum 2")?.says("errors 0 700").map(drop)
}

fn python_finds_the_driver_and_keeps_its_own_start_up_module() -> Outcome {
    let folder = Folder::new();
    folder.write("sitecustomize.py", "print('own', end=' ')");
    folder.write("cupy.py", "import os; print(os.environ['CUPY_CACHE_DIR'], end=' ')");
    folder.write("app.py", "import ctypes, cupy; print(ctypes.CDLL('libcuda.so').cuInit(0))");
    let mut python = folder.command(WARPCC);
    python.env("PYTHONPATH", folder.root()).env("CUPY_CACHE_DIR", "kept").args(["run", "--cpu", "python3", "app.py"]);
    run(&mut python).prints("own kept/warpcc-cpu 0")
}

fn leaks_are_reported_on_request() -> Outcome {
    let source =
        "int main() {\n  void *kept, *freed;\n  cudaMalloc(&kept, 24);\n  cudaMalloc(&freed, 40), cudaFree(freed);\n}";
    run_source(source, &[]).succeeds()?;
    let ran = run_source(source, &["--leaks"]).fails_cleanly()?;
    ran.says("app.cu:4: error: leak: 24 bytes from cudaMalloc")?.never_says("40 bytes").map(drop)
}

fn a_race_with_the_host_names_both_lines_and_can_be_silenced() -> Outcome {
    let name = "host/host_reads_pinned_before_sync";
    fault_case(name, &[]).fails_cleanly()?.says("sync.cu:15: error: race")?.says("sync.cu:14")?;
    fault_case(name, &["--silence", "race:host_reads_pinned_before_sync.cu:15"]).prints("1010101")
}

fn reports_from_kernels_name_both_lines_and_can_be_silenced() -> Outcome {
    let name = "races/missing_threadfence";
    let elsewhere = fault_case(name, &["--silence", "race:missing_threadfence.cu:13", "--silence", "mask"]);
    elsewhere.fails_cleanly()?.says("threadfence.cu:11")?.says("threadfence.cu:14")?;
    fault_case(name, &["--silence", "race:missing_threadfence.cu:11"]).prints("finished")?;
    fault_case("values/uninitialised_local_array", &["--silence", "uninitialised:tally"]).prints("finished")
}

fn each_fault_of_one_program_is_reported_at_its_line() -> Outcome {
    let (folder, source) = (Folder::new(), std::fs::read_to_string(project().join("tests/cases/faults/by_name.cu"))?);
    folder.write("app.cu", &source);
    let mut builder = folder.command(WARPCC);
    run(builder.args("run --cpu app.cu -rdc=true -lcudadevrt -lcuda -o app -- none".split(' '))).prints("finished")?;
    for (line, number) in source.lines().zip(1..) {
        if let Some((name, words)) = line.split_once(";  // ").and_then(|(_, remark)| remark.split_once(": ")) {
            folder.launch("app", &[name]).fails_cleanly()?.says(words)?.says(&format!("app.cu:{number}"))?;
        }
    }
    Ok(())
}

fn machine_code_alone_is_refused() -> Outcome {
    let folder = built(GREETING, "-gencode arch=compute_90,code=sm_90 -cudart shared")?;
    folder.launch("app", &[]).fails_cleanly()?.says("no PTX for greet(int)")?.says("code=compute_90").map(drop)
}

fn a_closed_library_is_refused() -> Outcome {
    let folder = Folder::new();
    folder.write("library.cpp", "int cublasCreate() { return 0; }");
    folder.write("app.cpp", "int cublasCreate();\nint main() { return cublasCreate(); }");
    run(folder.command("g++").args(["-shared", "library.cpp", "-o", "libcublas.so.13"])).succeeds()?;
    run(folder.command("g++").args(["app.cpp", "-L.", "-l:libcublas.so.13", "-o", "app"])).succeeds()?;
    folder.launch("app", &[]).fails_cleanly()?.says("cuBLAS").map(drop)
}

fn a_missing_call_is_named() -> Outcome {
    let ran =
        on_cpu("int main() { cudaIpcMemHandle_t h; puts(\"before\"); cudaIpcGetMemHandle(&h, 0); puts(\"after\"); }")?;
    ran.fails_cleanly()?.says("before")?.says("cudaIpcGetMemHandle")?.never_says("after").map(drop)
}

fn a_missing_instruction_is_named_when_reached() -> Outcome {
    let ran = on_cpu(
        r#"__global__ void k(int* p) { if (p) asm volatile("multimem.st.relaxed.gpu.global.b32 [%0], 1;" :: "l"(p)); }
           int main() { int* p; k<<<1, 1>>>(0); puts("before"); cudaMalloc(&p, 4); k<<<1, 1>>>(p); puts("after"); }"#,
    )?;
    ran.fails_cleanly()?.says("before")?.says("`multimem.st.relaxed.gpu.global.b32`")?.never_says("after").map(drop)
}

fn a_reset_clears_the_error_and_the_variables() -> Outcome {
    on_cpu(
        r#"__device__ int value = 4;
           __global__ void spoil() { value = 5; __trap(); }
           int main() {
             int got = 0;
             spoil<<<1, 1>>>();
             int before = cudaDeviceSynchronize();
             cudaDeviceReset();
             int after = cudaMemcpyFromSymbol(&got, value, sizeof got);
             printf("%d %d %d\n", before, after, got);
           }"#,
    )?
    .prints("719 0 4")
}

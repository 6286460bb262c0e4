//! Link-time optimisation. `cases.rs` also builds a share of the cases with `-dlto`.

use crate::support::{Folder, Outcome, Test, WARPCC, ensure, nvcc, project, run, tests};
use libtest_mimic::Failed;
use ptx::fatbin::{Entry, Kind};

pub fn tests() -> Vec<Test> {
    tests![
        link_time_optimisation_inlines_across_files,
        link_time_optimisation_passes_over_foreign_ir,
        link_time_optimisation_keeps_each_files_flags,
        link_time_optimisation_names_conflicts,
        link_time_optimisation_through_cmake["cmake", "make"],
    ]
}

const RESULT: &str = "trace 6.06 attract 32.2 blur 6.13";
const OBJECTS: &str = "main.o kernels.o vector.o random.o scene.o";

fn split_program() -> Folder {
    let folder = Folder::new();
    run(folder.command("cp").arg("-r").arg(project().join("bench/split/.")).arg("."));
    folder
}

fn links_and_runs(folder: &Folder, lines: &str) -> Outcome {
    let lines = format!("{lines} -cudart shared -o app");
    lines.split("; ").try_for_each(|line| folder.warpcc(line).succeeds().map(drop))?;
    folder.launch("app", &[]).prints(RESULT)
}

fn linked(folder: &Folder, flags: &str) -> Result<Vec<Entry>, Failed> {
    folder.warpcc(&format!("-dlink -fatbin -o linked.fatbin {flags}")).succeeds()?;
    Ok(ptx::fatbin::read(&std::fs::read(folder.path("linked.fatbin"))?)?)
}

fn ptx_of(entries: &[Entry]) -> Result<String, Failed> {
    Ok(String::from_utf8(entries.iter().find(|it| it.kind == Kind::Ptx).ok_or("there is no PTX")?.data.clone())?)
}

fn link_time_optimisation_inlines_across_files() -> Outcome {
    let (folder, sources) = (split_program(), OBJECTS.replace(".o", ".cu"));
    let archs = "-gencode arch=compute_80,code=lto_80 -gencode arch=compute_90,code=[compute_90,lto_90]";
    folder.warpcc(&format!("-dc -lineinfo -Xcompiler -fPIC {archs} {sources}")).succeeds()?;
    let entries = linked(&folder, OBJECTS)?;
    let cubins: Vec<_> = entries.iter().filter(|it| it.kind == Kind::Cubin).map(|it| it.arch.sm).collect();
    ensure(cubins == [80, 90], format!("the cubins are for {cubins:?}"))?;
    let text = ptx_of(&entries)?;
    ensure(!text.contains(".func") && text.contains("vector.cu\""), text)?;
    let shapes = [
        format!("-dlto -arch=sm_90 {OBJECTS} -lcudadevrt"),
        format!("-dlto -dlink {OBJECTS} -o linked.o; {OBJECTS} linked.o"),
        "-lib vector.o random.o scene.o -o libparts.a; -dlto main.o kernels.o -L. -lparts -lparts".into(),
        "-dlto -arch=sm_90 main.o kernels.o random.o scene.o vector.cu".into(),
    ];
    shapes.iter().try_for_each(|shape| links_and_runs(&folder, shape))?;
    folder.warpcc(&format!("run --cpu -dlto {sources}")).prints(RESULT)
}

fn link_time_optimisation_passes_over_foreign_ir() -> Outcome {
    let folder = split_program();
    folder.warpcc(&format!("-dlto -c -arch=sm_90 {}", OBJECTS.replace(".o", ".cu"))).succeeds()?;
    let link = format!("-dlto -arch=sm_90 {OBJECTS}");
    let object = std::fs::read(folder.path("random.o"))?;
    let record = object.windows(8).position(|bytes| bytes == b"warpccIR").ok_or("there is no IR")?;
    // The version, and the module.
    for offset in [8, 100] {
        let mut changed = object.clone();
        changed[record + offset] ^= 1;
        folder.write("random.o", changed);
        links_and_runs(&folder, &link)?;
    }
    links_and_runs(&folder, &format!("-dc -arch=sm_90 random.cu; {link}"))?;
    let by_nvcc = |line: &str| run(folder.command(nvcc()).args(line.split(' '))).succeeds();
    by_nvcc("-dlto -dc -arch=sm_90 random.cu")?;
    folder.warpcc(&link).succeeds()?;
    folder.write("k.cu", "__global__ void k() {}");
    by_nvcc("-dlto -dc -arch=sm_90 k.cu")?;
    ensure(linked(&folder, "k.o")?.len() == 1, "nvcc's IR gives no cubin")?;
    by_nvcc("-dlink -arch=sm_90 vector.o scene.o").map(drop)
}

fn link_time_optimisation_keeps_each_files_flags() -> Outcome {
    let folder = Folder::new();
    folder.write(
        "a.cu",
        "static __device__ float own(float x) { return 1 / sqrtf(x); } __device__ float f(float x) { return own(x); }",
    );
    folder.write(
        "b.cu",
        "static __device__ float own(float x) { return sqrtf(x); } __device__ float f(float);
         __global__ void k(float* p) { p[0] = own(p[0]); p[1] = f(p[1]); }",
    );
    folder.warpcc("-dlto -c -arch=sm_90 --use_fast_math a.cu").succeeds()?;
    folder.warpcc("-dlto -c -arch=sm_90 -maxrregcount=40 b.cu").succeeds()?;
    let text = ptx_of(&linked(&folder, "a.o b.o")?)?;
    ensure([".approx.ftz", "sqrt.rn.f32", ".maxnreg 40"].iter().all(|words| text.contains(words)), text)
}

fn link_time_optimisation_names_conflicts() -> Outcome {
    let folder = Folder::new();
    folder.write("a.cu", "__device__ int f() { return 1; }");
    folder.write("b.cu", "__device__ int f() { return 2; }");
    folder.write("c.cu", "__device__ int f(); __global__ void k(int* p) { *p = f(); }");
    folder.warpcc("-dlto -c -arch=sm_90 a.cu b.cu c.cu").succeeds()?;
    folder.warpcc("-dlto -dlink a.o b.o").fails_cleanly()?.says("a.o and b.o both define 'f()'")?;
    folder.warpcc("-dlto -dlink c.o").fails_cleanly()?.says("_Z1fv").map(drop)
}

fn link_time_optimisation_through_cmake() -> Outcome {
    let (folder, compiler) = (split_program(), format!("-DCMAKE_CUDA_COMPILER={WARPCC}"));
    let settings = ["-DCMAKE_CUDA_ARCHITECTURES=90", "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared", &compiler];
    run(folder.command("cmake").args(["-B", "build"]).args(settings)).succeeds()?;
    run(folder.command("cmake").args(["--build", "build", "-v"])).succeeds()?.says("-dlto")?;
    folder.launch("build/app", &[]).prints(RESULT)
}

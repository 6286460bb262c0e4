//! Seeded random programs on which device code has to agree with the host compiler.
//!
//! `WARPCC_SEEDS=FIRST..END` runs other seeds, and `WARPCC_PROPERTY_FLAGS` adds flags such as `-ccbin`. A failure keeps
//! its program and says where.

mod classes;
mod constants;
mod microsoft;
mod symbols;

use crate::support::{Folder, Outcome, Test, WARPCC, nvcc, run};
use fastrand::Rng;

/// Runs the program's `record` on both sides, and compares what they log.
const HARNESS: &str = r#"
#if IN_FILE(0)
__global__ void record_on_device(Log *log) { record(*log); }
int main() {
    static Log host;
    Log *device;
    cudaMallocManaged(&device, sizeof host);
    device->count = 0;
    record(host);
    record_on_device<<<1, 1>>>(device);
    if (cudaDeviceSynchronize() != cudaSuccess || host.count == 0) return 1;
    for (int at = 0; at < host.count; ++at)
        if (at >= device->count || host.values[at] != device->values[at])
            return printf("line %d: host %lld, device %lld\n", host.lines[at], host.values[at], device->values[at]), 1;
    puts(host.count == device->count ? "ok" : "the device logs more");
}
#endif
"#;

const PRELUDE: &str = r#"#include <stdio.h>
#ifdef ONLY_FILE
#define IN_FILE(number) (number == ONLY_FILE)
#else
#define IN_FILE(number) 1
#endif
#define BOTH __host__ __device__
#define LOG(...) log.add(__LINE__, (long long)(__VA_ARGS__))
struct Log {
    int count, lines[1 << 15];
    long long values[1 << 15];
    BOTH __noinline__ void add(int line, long long value) { lines[count] = line, values[count++] = value; }
};
"#;

type Property = fn(&mut Rng, &Folder) -> Outcome;

pub fn tests() -> Vec<Test> {
    let properties: [(&str, Property); 5] = [
        ("layout", |rng, folder| sides_agree(folder, &classes::layouts(rng))),
        ("dispatch", |rng, folder| sides_agree(folder, &classes::dispatch(rng))),
        ("dispatch_with_nvcc", |rng, folder| compilers_agree(folder, &classes::dispatch(rng))),
        ("constants", |rng, folder| sides_agree(folder, &constants::program(rng))),
        ("symbols", symbols::agree),
    ];
    let seeds = crate::support::seeds();
    let test = |seed, (name, property)| Test::new(format!("properties/{name}/{seed}"), move || check(property, seed));
    let in_microsofts_abi: [(&str, Property); 2] = [
        ("microsoft_dispatch", |rng, folder| sides_agree_under_wine(folder, &classes::dispatch(rng))),
        ("microsoft_constants", |rng, folder| sides_agree_under_wine(folder, &constants::program(rng))),
    ];
    let under_wine = seeds.clone().step_by(4).flat_map(|seed| in_microsofts_abi.map(|property| test(seed, property)));
    let under_wine = under_wine.map(|test| Test { tools: crate::microsoft::TOOLS, ..test });
    let layouts = test(seeds.start, ("microsoft_layout", microsoft::layouts_agree));
    let layouts = Test { tools: &[crate::microsoft::CLANG_CL], ..layouts };
    seeds.flat_map(|seed| properties.map(|property| test(seed, property))).chain(under_wine).chain([layouts]).collect()
}

fn check(property: Property, seed: u64) -> Outcome {
    let folder = Folder::new();
    property(&mut Rng::with_seed(seed), &folder).map_err(|failure| {
        let message = format!("{}\nkept in {}", failure.message().unwrap_or_default(), folder.root().display());
        std::mem::forget(folder);
        message.into()
    })
}

fn sides_agree(folder: &Folder, program: &str) -> Outcome {
    folder.write("random.cu", [PRELUDE, program, HARNESS].concat());
    let flags = ["-std=c++20", "-w", "-arch=compute_90", "-cudart", "shared", "random.cu", "-o", "random"];
    let more = shlex::split(&std::env::var("WARPCC_PROPERTY_FLAGS").unwrap_or_default()).unwrap();
    run(folder.command(WARPCC).args(flags).args(more)).succeeds()?;
    folder.launch("random", &[]).prints("ok")
}

fn sides_agree_under_wine(folder: &Folder, program: &str) -> Outcome {
    folder.write("random.cu", [PRELUDE, program, HARNESS].concat());
    crate::microsoft::builds(folder, "-std=c++20 -w -cudart shared random.cu")?;
    run(&mut crate::wine::launch(&folder.path("a.exe"))).prints("ok")
}

/// nvcc compiles one of the program's two files and warpcc the other, each way round.
fn compilers_agree(folder: &Folder, program: &str) -> Outcome {
    folder.write("random.cu", [PRELUDE, program, HARNESS].concat());
    for file in [0, 1] {
        let line = format!("-std=c++20 -w -arch=sm_90 -Xptxas -O0 -dc random.cu -DONLY_FILE={file}");
        folder.warpcc(&format!("{line} -o ours{file}.o")).succeeds()?;
        run(folder.command(nvcc()).args(line.split(' ')).args(["-o", &format!("theirs{file}.o")])).succeeds()?;
    }
    for objects in ["ours0.o theirs1.o", "theirs0.o ours1.o"] {
        folder.warpcc(&format!("{objects} -cudart shared -o random")).succeeds()?;
        folder.launch("random", &[]).prints("ok")?;
    }
    Ok(())
}

fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// `text` one time in `odds`, and otherwise nothing.
fn sometimes<'t>(rng: &mut Rng, odds: u32, text: &'t str) -> &'t str {
    if rng.u32(..odds) == 0 { text } else { "" }
}

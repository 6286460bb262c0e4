//! The device library: every declared function compiles, and results are those that nvcc 13.0's build gave on an H100.

use crate::support::{Folder, Outcome, Test, WARPCC, ensure, project, run, tests, toolkit};
use std::collections::BTreeMap;
use std::fmt::Write;

const TOOLKITS: [&str; 4] = ["11.8", "12.9", "13.0", "13.5"];

const HEADERS: &str =
    "#include <cuda_fp16.h>\n#include <cuda_pipeline_primitives.h>\n#include <cuda_awbarrier_primitives.h>\n";

/// Calls a function with arguments of its parameters' types: loaded from memory, and then constant, which many
/// instructions do not take.
const CALLER: &str = r"
template <class T> __device__ T load(char* bytes) { return *(T*)bytes; }
template <class T> __device__ auto constant(char*, int) -> decltype(T(T() * 1)) { return T(); }
template <class T> __device__ T constant(char* bytes, long) { return load<T>(bytes); }
struct Sink { char* bytes; };
template <class T> __device__ void operator,(T value, Sink sink) { *(T*)sink.bytes = value; }
#define CALL(number, name, ...) \
  template <class... Types> __device__ void call##number(void (*)(Types...), char* bytes) { \
    name(load<Types>(bytes)...), Sink{bytes}; \
    name(constant<Types>(bytes, 0)...), Sink{bytes + 64}; \
  } \
  __global__ void kernel##number(char* bytes) { call##number((void (*)(__VA_ARGS__))0, bytes); }
";

pub fn tests() -> Vec<Test> {
    let mut all = tests![mathematics, texture_objects, math_with_newer_glibc, math_with_musl["musl-gcc"]];
    for version in TOOLKITS {
        all.push(Test::new(format!("device_library/declared_{version}"), move || declared_functions(version)));
    }
    for version in ["11.8", "13.0"] {
        all.push(Test::new(format!("device_library/references_{version}"), move || {
            agrees("textures", version, &["-DREFERENCES"], FILTER_TOLERANCE)
        }));
    }
    all
}

/// The GPU's approximate instructions are not specified to the bit, so the CPU's results may differ by this share.
const APPROXIMATION_TOLERANCE: f64 = 2e-6;
/// The trigonometric intrinsics are coarser still, and mean nothing for the input 3e38.
const COARSE_TOLERANCE: f64 = 1e-3;
const HUGE_ANGLE_COLUMN: usize = 7;
/// Filter weights have eight bits, and are rounded in a way that is not documented.
const FILTER_TOLERANCE: f64 = 1e-2;

fn mathematics() -> Outcome {
    agrees("math", "13.0", &[], APPROXIMATION_TOLERANCE)
}

fn texture_objects() -> Outcome {
    agrees("textures", "13.0", &[], FILTER_TOLERANCE)
}

fn warpcc(folder: &Folder, version: &str) -> std::process::Command {
    let mut compiler = folder.command(WARPCC);
    compiler.env("CUDA_HOME", toolkit(version)).args(["-std=c++17", "-w"]);
    compiler
}

fn agrees(program: &str, version: &str, flags: &[&str], tolerance: f64) -> Outcome {
    let (folder, source) = (Folder::new(), project().join("tests/device_library").join(program));
    let mut compiler = warpcc(&folder, version);
    compiler.arg(source.with_extension("cu")).args(["-arch=compute_90", "-cudart=shared", "-o", "program"]);
    run(compiler.args(flags)).succeeds()?;
    let (printed, recorded) = (folder.launch("program", &[]).succeeds()?, source.with_extension("h100"));
    let recorded = std::fs::read_to_string(recorded)?;
    let expected: BTreeMap<_, _> = recorded.lines().filter_map(|line| line.split_once('\t')).collect();
    let mut differences = String::new();
    for (name, values) in printed.stdout.lines().filter_map(|line| line.split_once('\t')) {
        let wanted = expected.get(name).copied().unwrap_or_default();
        let is_coarse = ["__sin", "__cos", "__tan"].iter().any(|intrinsic| name.contains(intrinsic));
        let is_close = |(column, (got, wanted))| match is_coarse {
            true => column == HUGE_ANGLE_COLUMN || are_close(values, got, wanted, COARSE_TOLERANCE),
            false => are_close(values, got, wanted, tolerance),
        };
        let mut pairs = values.split(' ').zip(wanted.split(' ')).enumerate();
        if wanted.split(' ').count() != values.split(' ').count() || !pairs.all(is_close) {
            writeln!(differences, "{name}\n  CPU  {values}\n  H100 {wanted}")?;
        }
    }
    ensure(printed.stdout.lines().count() > expected.len() / 2, "most lines are missing")?;
    ensure(differences.is_empty(), differences)
}

/// `line` begins with the kind of its values.
fn are_close(line: &str, got: &str, wanted: &str, tolerance: f64) -> bool {
    let number = |bits| match (line.as_bytes()[0], u64::from_str_radix(bits, 16)) {
        (b'f', Ok(bits)) => Some(f64::from(f32::from_bits(bits as u32))),
        (b'd', Ok(bits)) => Some(f64::from_bits(bits)),
        _ => None,
    };
    let tolerance = if line.starts_with('d') { 4.0 * f64::EPSILON } else { tolerance };
    let is_near = |(got, wanted): (f64, f64)| {
        got.is_nan() && wanted.is_nan()
            || got != wanted && (got - wanted).abs() <= tolerance * wanted.abs().clamp(1.0, f64::MAX)
    };
    got == wanted || number(got).zip(number(wanted)).is_some_and(is_near)
}

fn without_attributes(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("__attribute__") {
        let mut depth = 0;
        let closes = |c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        };
        kept += before;
        rest = after.split_once(closes).map_or("", |(_, rest)| rest);
    }
    (kept + rest).split_whitespace().collect::<Vec<_>>().join(" ")
}

/// By name, the declaration and the parameters of each plain device function that the text never defines.
fn bodiless_functions(preprocessed: &str) -> BTreeMap<String, (String, String)> {
    let text: String =
        preprocessed.lines().filter(|line| !line.trim_start().starts_with('#')).flat_map(|line| [line, " "]).collect();
    let (mut declared, mut defined) = (BTreeMap::new(), Vec::new());
    for piece in text.split_inclusive([';', '{', '}']).filter(|piece| piece.replace(' ', "").contains("((device))")) {
        let declaration = without_attributes(piece);
        let Some((head, rest)) = declaration.split_once('(') else { continue };
        let name = head.trim_end().rsplit([' ', '*', '&']).next().unwrap_or_default().to_owned();
        let parameters =
            rest.split(')').next().unwrap_or_default().split(',').map(|it| it.split('=').next().unwrap_or(it));
        let parameters = parameters.filter(|parameter| parameter.trim() != "...").collect::<Vec<_>>().join(",");
        if piece.ends_with('{') {
            defined.push(name);
        } else if !["template", "operator", "constexpr", "long double"].iter().any(|word| declaration.contains(word)) {
            declared.entry(name).or_insert((declaration.clone(), parameters));
        }
    }
    declared.retain(|name, _| !defined.contains(name));
    declared
}

fn declared_functions(version: &str) -> Outcome {
    let folder = Folder::new();
    let arch = if version == "11.8" { "-arch=sm_90" } else { "-arch=sm_100" };
    folder.write("headers.cu", HEADERS);
    let preprocessed =
        run(warpcc(&folder, version).args(["headers.cu", arch, "-rdc=true", "-E", "--cuda-device-only"])).succeeds()?;
    let mut functions = bodiless_functions(&preprocessed.stdout);
    // The first takes only a constant, and the second is the host's half of a launch.
    functions.retain(|name, _| !matches!(name.as_str(), "__prof_trigger" | "__cudaPushCallConfiguration"));
    ensure(functions.len() > 600, format!("only {} functions were found", functions.len()))?;
    let mut source = format!("{HEADERS}{CALLER}__global__ void trigger() {{ __prof_trigger(1); }}\n");
    for (number, (name, (declaration, parameters))) in functions.iter().enumerate() {
        // Some are declared only inside the functions that call them.
        if name.starts_with("__nv") {
            writeln!(source, "__device__ {}", declaration.replace("extern \"C\"", ""))?;
        }
        writeln!(source, "#undef {name}\nCALL({number}, {name}, {parameters})")?;
    }
    folder.write("calls.cu", source);
    run(warpcc(&folder, version).args(["calls.cu", arch, "-rdc=true", "-ptx", "-o", "calls.ptx"])).succeeds()?;
    let ptx = std::fs::read_to_string(folder.path("calls.ptx"))?;
    let is_supplied =
        |line: &&str| ["cuda", "vprintf", "malloc", "free", "__assertfail"].iter().any(|it| line.contains(it));
    let missing: Vec<_> = ptx.lines().filter(|line| line.starts_with(".extern .func") && !is_supplied(line)).collect();
    ensure(missing.is_empty(), missing.join("\n"))?;
    run(warpcc(&folder, version).args(["calls.cu", arch, "-rdc=true", "-cubin"])).succeeds().map(drop)
}

const USES_MATH: &str = r#"#include <cmath>
#include <cstdio>
__global__ void kernel(float* x) { *x = sinpif(*x) + cospi(2.0) + rsqrt(4.0) + std::isnan(*x) + isfinite(*x); }
int main() {
  float* x;
  cudaMallocManaged(&x, sizeof *x);
  *x = 0.5f;
  kernel<<<1, 1>>>(x);
  cudaDeviceSynchronize();
  printf("%g %g\n", *x, rcbrt(8.0));
}
"#;

/// From 2.41 on, glibc declares some of CUDA's functions, and unlike the older toolkits says that they do not throw.
fn math_with_newer_glibc() -> Outcome {
    let folder = Folder::new();
    let added = ["double sinpi(double)", "double cospi(double)", "float sinpif(float)", "double rsqrt(double)"];
    let added = added.map(|function| format!("extern {function} noexcept(true);\n")).concat();
    folder.write("libc/bits/mathcalls-narrow.h", format!("#include_next <bits/mathcalls-narrow.h>\n{added}"));
    folder.write("main.cu", USES_MATH);
    run(warpcc(&folder, "11.8").args(["main.cu", "-isystem", "libc", "-cudart=shared", "-o", "main"])).succeeds()?;
    folder.launch("main", &[]).prints("3.5 0.5")
}

/// libstdc++ here was configured for glibc, so the wrapper defines the one macro that it asks of that.
fn math_with_musl() -> Outcome {
    let folder = Folder::new();
    let folders = run(folder.command("g++").args(["-E", "-v", "-xc++", "/dev/null"])).succeeds()?.stderr;
    let is_gccs =
        |line: &&str| line.starts_with(" /") && !line.contains(" -") && (line.contains("c++") || line.contains("gcc"));
    let kept: String = folders.lines().filter(is_gccs).flat_map(|line| [" -isystem", line]).collect();
    let musl = format!("/usr/include/{}-linux-musl", std::env::consts::ARCH);
    folder.script("musl-g++", &format!("exec g++ -nostdinc{kept} -isystem {musl} '-D__GLIBC_PREREQ(a,b)=0' \"$@\""));
    folder.write("main.cu", USES_MATH);
    run(warpcc(&folder, "11.8").args(["main.cu", "-ccbin", "./musl-g++", "-cudart=shared", "-o", "main"]))
        .succeeds()?;
    folder.launch("main", &[]).prints("3.5 0.5")
}

//! Kernels with random signatures and template arguments, whose names g++ has to spell the same.

use super::{pick, sometimes};
use crate::support::{Folder, Outcome, WARPCC, ensure, run};
use fastrand::Rng;
use std::fmt::Write;

const DECLARATIONS: &str = "namespace outer { struct S { struct Nested; }; enum class E : short {};
inline namespace v1 { template <class...> struct List { struct Member; }; } }
namespace std { template <class> struct box; }
template <class T, long N, outer::E = outer::E(2), bool = true> struct Array;
template <template <class...> class, class> struct Apply;
template <class T> using Id = T;
template <class T> struct Trait { using type = T; };
";

const LEAVES: [&str; 10] = [
    "int",
    "unsigned char",
    "double",
    "long long",
    "char16_t",
    "outer::S",
    "outer::S::Nested",
    "outer::E",
    "__int128",
    "decltype(nullptr)",
];

fn ty(rng: &mut Rng, depth: u32, parameters: &[&str]) -> String {
    if depth == 0 {
        let leaves = if parameters.is_empty() || rng.bool() { &LEAVES } else { parameters };
        return pick(rng, leaves).into();
    }
    let [first, second] = [depth - 1, rng.u32(..depth)].map(|depth| ty(rng, depth, parameters));
    match rng.u32(..9) {
        0 => format!("Id<{first}> {}*", sometimes(rng, 2, "const volatile ")),
        1 => format!("Id<Id<{first}> *(*)[{}]>", rng.u32(1..20)),
        2 => format!("Id<void (*)(Id<{first}> &, Id<{second}> const &&){}>", sometimes(rng, 3, " noexcept")),
        3 => format!("Id<Id<{first}> *(outer::S::*)(Id<{second}> *){}>", sometimes(rng, 2, " const &")),
        4 => format!("outer::List<{first}, {second}>"),
        5 => format!("Array<{first}, {}>", rng.i32(-3..300)),
        6 => format!("std::box<{first}>"),
        7 => format!("Apply<outer::List, {first}>"),
        _ => format!("typename Trait<{first}>::type"),
    }
}

pub fn agree(rng: &mut Rng, folder: &Folder) -> Outcome {
    let mut text = String::from(DECLARATIONS);
    for index in 0..60 {
        let [first, second] = [3, 2].map(|depth| ty(rng, depth, &[]));
        writeln!(text, "namespace outer {{ __global__ void plain{index}(Id<{first}> *, Id<{second}> *) {{}} }}")
            .unwrap();
        let pattern = ty(rng, 3, &["T", "U"]);
        let head = format!("__global__ void generic{index}(Id<{pattern}> *, outer::List<T, Rest...> *)");
        writeln!(text, "template <class T, class U, int N, class... Rest> {head} {{}}").unwrap();
        let instance = format!("generic{index}<{first}, {second}, {index}{}>", sometimes(rng, 2, ", int, outer::S"));
        writeln!(text, "__global__ void user{index}(void **out) {{ *out = (void *){instance}; }}").unwrap();
    }
    folder.write("random.cu", text);
    run(folder.command("g++").args(["-std=c++17", "-D__global__=", "-x", "c++", "-c", "random.cu"])).succeeds()?;
    let symbols =
        run(folder.command("nm").args(["--defined-only", "--format=just-symbols", "random.o"])).succeeds()?.stdout;
    run(folder.command(WARPCC).args([
        "-std=c++17",
        "-nocudainc",
        "-D__global__=__attribute__((global))",
        "-ptx",
        "random.cu",
    ]))
    .succeeds()?;
    let ptx = std::fs::read_to_string(folder.path("random.ptx"))?;
    ensure(symbols.lines().count() == 180, "g++ defines other symbols than expected")?;
    symbols.lines().try_for_each(|symbol| ensure(ptx.contains(&format!(".entry {symbol}(")), format!("no {symbol}")))
}

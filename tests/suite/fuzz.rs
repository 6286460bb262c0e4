//! Damaged input for each parser: whatever the answer, there is no panic, hang or crash.
//!
//! The runs are seeded. `FUZZ_SEEDS=FIRST..END` chooses other seeds than the short default range.

use crate::cases;
use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, ensure, project, run, tests, toolkit};
use base::{HostCompilerFamily, Target};
use fastrand::Rng;
use std::fs;
use std::panic::{RefUnwindSafe, catch_unwind};

pub fn tests() -> Vec<Test> {
    tests![
        cuda_sources,
        preprocessor_input,
        command_lines,
        ptx_text,
        bitcode,
        mangled_names,
        runaway_input_meets_a_limit
    ]
}

fn seeds(default_count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("FUZZ_SEEDS") else { return 0..default_count };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

/// Deletes, repeats, swaps or replaces a few pieces.
fn mutate<T: Clone>(rng: &mut Rng, pieces: &[T], mut fresh: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut pieces = pieces.to_vec();
    for _ in 0..rng.u32(1..4) {
        if pieces.is_empty() {
            break;
        }
        let (at, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        let end = (at + rng.usize(1..6)).min(pieces.len());
        match rng.u32(..6) {
            0 => drop(pieces.drain(at..end)),
            1 => drop(pieces.splice(other..other, pieces[at..end].to_vec())),
            2 => pieces.swap(at, other),
            3 => pieces[at] = pieces[other].clone(),
            4 => pieces.insert(at, fresh(rng)),
            _ => pieces[at] = fresh(rng),
        }
    }
    pieces
}

/// Works on words and single other characters, which gets further into a parser than bytes do.
fn mutate_text(rng: &mut Rng, text: &str, dictionary: &str) -> String {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let pieces: Vec<&[u8]> = text.as_bytes().chunk_by(|a, b| is_word(a) && is_word(b)).collect();
    let words: Vec<_> = dictionary.split(' ').map(|word| format!(" {word} ")).collect();
    String::from_utf8_lossy(&mutate(rng, &pieces, |rng| words[rng.usize(..words.len())].as_bytes()).concat()).into()
}

fn in_process(default_count: u64, attempt: impl Fn(&mut Rng) + RefUnwindSafe) -> Outcome {
    let panicked: Vec<_> =
        seeds(default_count).filter(|&seed| catch_unwind(|| attempt(&mut Rng::with_seed(seed))).is_err()).collect();
    ensure(panicked.is_empty(), format!("panics for seeds {panicked:?}"))
}

/// The folder of a failure is kept.
fn through_the_command(default_count: u64, attempt: impl Fn(&mut Rng, &Folder) -> Ran) -> Outcome {
    let failure = |seed| {
        let folder = Folder::new();
        let ran = attempt(&mut Rng::with_seed(seed), &folder);
        let fault = ran.stderr.lines().find(|line| line.contains("internal fault"));
        let why = fault
            .map(str::to_owned)
            .or((!matches!(ran.code, Some(0 | 1))).then(|| format!("exit code {:?}", ran.code)))?;
        Some(format!("seed {seed} in {}: {why}", folder.keep().display()))
    };
    let failures: Vec<_> = seeds(default_count).filter_map(failure).collect();
    ensure(failures.is_empty(), failures.join("\n"))
}

fn cuda_sources() -> Outcome {
    let dictionary = "template typename auto const static struct union virtual operator decltype sizeof constexpr void \
                      __device__ __global__ __shared__ ... :: < > [] () {} & && * 0 -1 1e999 nullptr this using goto";
    let cases: Vec<_> =
        ["core", "language"].iter().flat_map(|dir| cases::sources(&project().join("tests/cases").join(dir))).collect();
    through_the_command(40, |rng, folder| {
        let case = &cases[rng.usize(..cases.len())];
        folder.write("k.cu", mutate_text(rng, &case.text, dictionary));
        folder.warpcc("k.cu -ptx -std=c++20 -arch=sm_90 --extended-lambda --check-all")
    })
}

fn preprocessor_input() -> Outcome {
    let text = "#define A(x, ...) x ## __VA_ARGS__ #x __VA_OPT__(, B)\n#define B A(B, 1) __LINE__\n\
                #if defined(A) && (1 << 63) / -1 > '\\n' || __has_include(<stddef.h>)\n#include \"stddef.h\"\n\
                #elif 0x10 ? 1 : 2\n#error no\n#else\n#line 7 \"other\"\n#endif\n#pragma push_macro(\"B\")\n\
                A(1, 2, 3) B _Pragma(\"once\") R\"x(raw)x\" u8'a' /* note */ \\\n1.0e+3f\n#undef A\n";
    through_the_command(200, |rng, folder| {
        folder.write(
            "k.cu",
            mutate_text(rng, text, "# ## ( ) , \n\\ \" ' /* defined __VA_OPT__ __COUNTER__ % \\u00e9 \0"),
        );
        folder.warpcc("k.cu -E -nocudainc --cuda-host-only")
    })
}

fn command_lines() -> Outcome {
    let folder = Folder::new();
    let help = folder.warpcc("--help").stdout;
    let flags: Vec<_> = help.split([' ', ',', '[', '\n']).filter(|word| word.starts_with('-')).collect();
    let values = [
        "",
        "a.cu",
        "b.o",
        "-",
        "..",
        "/",
        "0",
        "99999999999",
        "true",
        "sm_90a",
        "lto_8",
        "arch=,code=",
        "\"",
        ",,",
        "é",
    ];
    through_the_command(300, |rng, folder| {
        let word = |_| match (flags[rng.usize(..flags.len())], values[rng.usize(..values.len())], rng.u32(..6)) {
            (flag, value, 0) => format!("{flag}={value}"),
            (flag, value, 1) => format!("{flag}{value}"),
            (_, value, 2) => value.to_owned(),
            (flag, ..) => flag.to_owned(),
        };
        run(folder.command(WARPCC).args(["-###", "k.cu"]).args((0..3).map(word)))
    })
}

fn ptx_text() -> Outcome {
    let text = Folder::new()
        .warpcc(&format!(
            "-ptx -arch=sm_90 -o - -lineinfo {}",
            project().join("tests/cases/core/memory_spaces.cu").display()
        ))
        .succeeds()?
        .stdout;
    in_process(500, |rng| {
        let damaged =
            mutate_text(rng, &text, "{ } [ ] < > @ ! .reg .v4 .b8 99999999999999999999 0f 0x - %r<4294967296> \"");
        for function in ptx::parse(&damaged).iter().flat_map(|module| &module.functions) {
            drop(function.parse_body());
        }
    })
}

fn bitcode() -> Outcome {
    let original = fs::read(toolkit(DEFAULT_TOOLKIT).join("nvvm/libdevice/libdevice.10.bc"))?;
    in_process(40, |rng| {
        let mut damaged = original.clone();
        // The tables that describe the rest come first.
        let reach = if rng.bool() { 20_000 } else { damaged.len() };
        (0..rng.u32(1..20)).for_each(|_| damaged[rng.usize(..reach)] ^= 1 << rng.u32(..8));
        let Ok(library) = ir::libdevice::Library::parse(&damaged) else { return };
        for (name, signature) in library.names().filter_map(|name| Some((name, library.signature(name)?))) {
            let mut module = ir::Module::default();
            let function = module.declare(ir::Function::new(name, signature));
            drop(library.define(&mut module, function, &Target::default()));
        }
    })
}

fn mangled_names() -> Outcome {
    let symbols = [
        "_ZZN3cub6reduceINS_6policyILi128ELb1EEEPKfJiNSt5tupleIJdcEEEEEEvT0_DpT1_E6__wk17",
        "_ZZ1kIZ4mainEUliE0_XadL_Z1fvEEEDTcmplfp_fp0_cvv_EET_MS3_KFvRA3_iEE1x_1",
        "_Z1fITnDaLf3f800000EXtl1SLi1EEEQaa1CIT_EszT0_EvN12_GLOBAL__N_11AB5cxx11E",
    ];
    in_process(20_000, |rng| {
        let symbol = symbols[rng.usize(..symbols.len())];
        let damaged = mutate(rng, symbol.as_bytes(), |rng| rng.alphanumeric() as u8);
        drop(cxx::demangle::decode(&String::from_utf8_lossy(&damaged), HostCompilerFamily::Gcc));
    })
}

fn runaway_input_meets_a_limit() -> Outcome {
    let doubling: String = (0..60).map(|level| format!("#define M{} M{level} M{level}\n", level + 1)).collect();
    let nested =
        |open: &str, inner: &str, close: &str| format!("{}{inner}{}", open.repeat(200_000), close.repeat(200_000));
    let in_kernel = |body: &str| format!("__attribute__((global)) void kernel(int* p) {{ {body}; }}");
    let sources = [
        "#include \"k.cu\"\n#include \"k.cu\"\n".to_owned(),
        format!("#define M0 x\n{doubling}M60"),
        format!("#if {}\n#endif", nested("(", "1", ")")),
        in_kernel(&format!("*p = {}", nested("(", "1", ")"))),
        in_kernel(&nested("{", "", "}")),
        "template <int N> struct A : A<N + 1> {};".to_owned() + &in_kernel("A<0> a"),
        "constexpr int f(int n) { return f(n + 1); }".to_owned() + &in_kernel("constexpr int x = f(0)"),
        "constexpr int f() { for (;;) {} }".to_owned() + &in_kernel("constexpr int x = f()"),
    ];
    sources.iter().try_for_each(|source| {
        let folder = Folder::new();
        folder.write("k.cu", source);
        folder.warpcc("k.cu -ptx -nocudainc").fails_cleanly()?.says("k.cu:").map(drop)
    })
}

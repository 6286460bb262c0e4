//! Damaged input for each parser: whatever the answer, there is no panic, hang or crash.
//!
//! The runs are seeded. `FUZZ_SEEDS=FIRST..END` chooses other seeds than the short default range.

use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Ran, Test, WARPCC, ensure, project, run, tests, toolkit};
use difftest::{fuzz::Fuzzer, mutate};
use fastrand::Rng;
use std::fs;
use std::panic::{RefUnwindSafe, catch_unwind};
use target::{CxxAbi, HostAbi, Target};

pub fn tests() -> Vec<Test> {
    tests![
        cuda_sources,
        declarations_that_need_themselves,
        preprocessor_input,
        command_lines,
        ptx_text,
        bitcode,
        fatbins,
        mangled_names
    ]
}

fn seeds(default_count: u64) -> std::ops::Range<u64> {
    let Ok(range) = std::env::var("FUZZ_SEEDS") else { return 0..default_count };
    let (first, end) = range.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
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
    let arguments =
        [format!("--cuda-path={}", toolkit(DEFAULT_TOOLKIT).display()), format!("{}/tests/cases", project().display())];
    let fuzzer = Fuzzer::new(WARPCC.as_ref(), &arguments)?;
    seeds(150).try_for_each(|seed| match fuzzer.attempt(seed)? {
        Some(crash) => Err(format!("seed {seed}:\n{}", fuzzer.reduce(crash)?).into()),
        None => Ok(()),
    })
}

/// Analysis is on demand, so each of these asks a question whose answer needs that answer.
fn declarations_that_need_themselves() -> Outcome {
    let folder = Folder::new();
    include_str!("self_reference.txt").lines().try_for_each(|source| {
        folder.write("k.cu", source);
        let ran = folder.warpcc("k.cu -ptx -nocudainc --default-device -rdc=true --check-all -std=c++20");
        ran.check(|ran| matches!(ran.code, Some(0 | 1)), source)?.never_says("internal fault").map(drop)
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
            mutate::text(rng, text, "# ## ( ) , \n\\ \" ' /* defined __VA_OPT__ __COUNTER__ % \\u00e9 \0"),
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
            mutate::text(rng, &text, "{ } [ ] < > @ ! .reg .v4 .b8 99999999999999999999 0f 0x - %r<4294967296> \"");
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

fn fatbins() -> Outcome {
    let folder = Folder::new();
    folder.write("k.cu", crate::driver::KERNEL);
    let mut originals = Vec::new();
    for mode in ["none", "speed", "size"] {
        folder.warpcc(&format!("k.cu -fatbin -arch=sm_90 -Xfatbin -compress-all --compress-mode={mode}")).succeeds()?;
        originals.push(fs::read(folder.path("k.fatbin"))?);
    }
    in_process(5000, |rng| {
        let mut damaged = originals[rng.usize(..originals.len())].clone();
        let reach = if rng.bool() { 200 } else { damaged.len() };
        (0..rng.u32(1..4)).for_each(|_| damaged[rng.usize(..reach)] = [0, 0xff, rng.u8(..)][rng.usize(..3)]);
        drop(ptx::fatbin::read(&damaged));
    })
}

fn mangled_names() -> Outcome {
    let symbols = [
        "_ZZN3cub6reduceINS_6policyILi128ELb1EEEPKfJiNSt5tupleIJdcEEEEEEvT0_DpT1_E6__wk17",
        "_ZZ1kIZ4mainEUliE0_XadL_Z1fvEEEDTcmplfp_fp0_cvv_EET_MS3_KFvRA3_iEE1x_1",
        "_Z1fITnDaLf3f800000EXtl1SLi1EEEQaa1CIT_EszT0_EvN12_GLOBAL__N_11AB5cxx11E",
        "??$objects@$2UPoint@@H00MAEAAAAAAA@3D0GB@@0A@@@@$7TEither@@real@AEAIAAAAA@@$AEAKAAAAA@@@YAXPEAH@Z",
        "??$any_member@$MP8Point@@EBAHXZ1?twice@1@QEBAHXZ$F7A@$C1?cells@@3PAHA01@$$YAlias@@@@YAXPEAH@Z",
        "??0?$lambda@$02U?$traits@$00$$A6AHXZ@?A0xF1905850@@V<lambda_0>@?0??main@@9@@@QEAA@$$QEAV<lambda_0>@?0??main@@9@H@Z",
    ];
    in_process(40_000, |rng| {
        let symbol = symbols[rng.usize(..symbols.len())];
        let damaged = mutate::pieces(rng, symbol.as_bytes(), |rng| rng.alphanumeric() as u8);
        let cxx = if symbol.starts_with('?') { CxxAbi::Microsoft } else { CxxAbi::Itanium };
        drop(cxx::demangle::decode(&String::from_utf8_lossy(&damaged), HostAbi { cxx, ..HostAbi::X86_64_GCC }));
    })
}

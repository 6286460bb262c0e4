//! A seeded slice of what `difftest` does at length.

use crate::support::{DEFAULT_TOOLKIT, Folder, Outcome, Test, WARPCC, ensure, nvcc, tests, toolkit};
use difftest::{Device, Generator, Setup};
use std::ops::Range;

pub fn tests() -> Vec<Test> {
    tests![
        generated_kernels,
        kernels_that_call_the_library,
        programs_on_the_boundary,
        csmith_programs["csmith", "/usr/include/csmith/safe_math.h"],
        a_wrong_result_is_narrowed_to_its_pass
    ]
}

fn setup(generator: Generator) -> Setup {
    let flags = vec![format!("--cuda-path={}", toolkit(DEFAULT_TOOLKIT).display())];
    Setup { compiler: WARPCC.into(), flags, nvcc: None, generator, device: Device::Cpu }
}

fn agree(generator: Generator, seeds: Range<u64>) -> Outcome {
    let needs_nvcc = matches!(generator, Generator::Library | Generator::Boundary);
    let tally = Setup { nvcc: needs_nvcc.then(nvcc), ..setup(generator) }.check(seeds)?;
    ensure(tally.failed.is_empty() && tally.same > tally.skipped, format!("{:#?}", tally.failed))
}

fn generated_kernels() -> Outcome {
    agree(Generator::Kernels, 0..50)
}

fn kernels_that_call_the_library() -> Outcome {
    agree(Generator::Library, 0..20)
}

fn programs_on_the_boundary() -> Outcome {
    agree(Generator::Boundary, 0..100)
}

fn csmith_programs() -> Outcome {
    agree(Generator::Csmith, 0..20)
}

/// The compiler stands for one whose 40th pass is wrong: from there on it changes a constant in the source.
fn a_wrong_result_is_narrowed_to_its_pass() -> Outcome {
    let folder = Folder::new();
    let script = format!(
        "for word; do case $word in --device-opt=3) passes=40;; --device-opt-limit=*) passes=${{word#*=}};; esac; done\n\
         [ ${{passes:-0}} -lt 40 ] || sed -i 's/1000003 + u64/1000005 + u64/' batch.cu\n\
         exec '{WARPCC}' \"$@\""
    );
    let setup = Setup { compiler: folder.script("broken", &script), ..setup(Generator::Kernels) };
    let failed = setup.check(0..1)?.failed;
    ensure(failed == [(0, "--device-opt=3: the result differs".to_owned())], format!("{failed:?}"))?;
    let verdict = setup.narrow(0)?;
    ensure(verdict.starts_with("last pass: ") && verdict.ends_with("--device-opt-limit=40 is wrong"), verdict)
}

//! A seeded slice of what `difftest` does at length.

use crate::support::{DEFAULT_TOOLKIT, Outcome, Test, WARPCC, ensure, tests, toolkit};
use difftest::{Generator, Setup};
use std::ops::Range;

pub fn tests() -> Vec<Test> {
    tests![generated_kernels, csmith_programs["csmith", "/usr/include/csmith/safe_math.h"], a_wrong_result_is_noticed]
}

fn setup(generator: Generator) -> Setup {
    let flags = vec![format!("--cuda-path={}", toolkit(DEFAULT_TOOLKIT).display())];
    Setup { compiler: WARPCC.into(), flags, generator, on_gpu: false }
}

fn agree(generator: Generator, seeds: Range<u64>) -> Outcome {
    let tally = setup(generator).check(seeds)?;
    ensure(tally.failed.is_empty() && tally.same > 0, format!("{:#?}", tally.failed))
}

fn generated_kernels() -> Outcome {
    agree(Generator::Kernels, 0..40)
}

fn csmith_programs() -> Outcome {
    agree(Generator::Csmith, 0..10)
}

/// The definition changes what the device computes and leaves the host alone.
fn a_wrong_result_is_noticed() -> Outcome {
    let mut setup = setup(Generator::Kernels);
    setup.flags.push("-DDEVICE_ERROR=1".into());
    let tally = setup.check(0..1)?;
    ensure(tally.failed.iter().any(|(_, why)| why.contains("differs 0")), format!("{:?}", tally.failed))
}

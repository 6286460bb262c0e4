//! Differential testing. A generated program prints a digest of what its kernel computed. The host compiler builds it
//! with a small stand-in for CUDA, which gives the digest that each build for the device has to print.

mod batch;
mod csmith;
pub mod fuzz;
mod kernel;
pub mod mutate;
mod narrow;

use batch::{Batch, Build};
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Kernels,
    Csmith,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Device {
    Cpu,
    Gpu,
}

pub struct Setup {
    pub compiler: PathBuf,
    pub flags: Vec<String>,
    /// Another CUDA compiler, which has to agree too.
    pub nvcc: Option<PathBuf>,
    pub generator: Generator,
    pub device: Device,
}

#[derive(Clone)]
struct Program {
    seed: u64,
    definitions: String,
    /// A statement that prints the seed and the digest.
    launch: String,
}

impl Program {
    fn printed(&self, line: &str) -> bool {
        line.split(' ').next() == Some(&self.seed.to_string())
    }
}

#[derive(Default)]
pub struct Tally {
    pub same: usize,
    /// Programs that ran too long on the host.
    pub skipped: usize,
    /// Each with what went wrong.
    pub failed: Vec<(u64, String)>,
}

impl Setup {
    fn programs(&self, seeds: Range<u64>) -> io::Result<Vec<Program>> {
        let generate = |seed| match self.generator {
            Generator::Kernels => Ok(kernel::program(seed)),
            Generator::Csmith => csmith::program(seed),
        };
        seeds.map(generate).collect()
    }

    fn builds(&self) -> impl Iterator<Item = Build<'_>> {
        [Build::Level(3), Build::Level(0)].into_iter().chain(self.nvcc.as_deref().map(Build::Nvcc))
    }

    /// One source file for all the seeds, which a CUDA compiler and a plain C++ compiler can both build.
    pub fn source(&self, seeds: Range<u64>) -> io::Result<String> {
        Ok(batch::source(self.generator, &self.programs(seeds)?))
    }

    /// Checks the seeds unoptimised and optimised. They are built together, since a build has a fixed cost.
    pub fn check(&self, seeds: Range<u64>) -> io::Result<Tally> {
        let batch = Batch::new(self, self.programs(seeds.clone())?)?;
        let mut complaints = BTreeMap::<u64, Vec<String>>::new();
        for build in self.builds() {
            for (seed, why) in batch.differences(build)? {
                complaints.entry(seed).or_default().push(format!("{build}: {why}"));
            }
        }
        let failed: Vec<_> = complaints.into_iter().map(|(seed, all)| (seed, all.join("; "))).collect();
        Ok(Tally { same: batch.len() - failed.len(), skipped: seeds.count() - batch.len(), failed })
    }
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.same += other.same;
        self.skipped += other.skipped;
        self.failed.extend(other.failed);
    }
}

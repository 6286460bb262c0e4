//! Differential testing. A generated program prints a digest of what its kernel computed. The host compiler builds it
//! with a small stand-in for CUDA, which gives the digest that each build for the device has to print. For programs that
//! only a CUDA compiler can build, nvcc gives it.

mod batch;
mod boundary;
mod csmith;
pub mod fuzz;
mod kernel;
pub mod mutate;
mod narrow;

use batch::{Batch, Build};
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Kernels,
    /// The same, with calls of the toolkit's mathematical functions and intrinsics.
    Library,
    Csmith,
    /// Programs on the boundary between host and device.
    Boundary,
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

#[derive(Clone, PartialEq)]
struct Program {
    seed: u64,
    definitions: String,
    /// A statement that prints the seed and the digest.
    launch: String,
    /// Text for other files, by name. Several programs may add to one.
    beside: Vec<(String, String)>,
}

impl Program {
    fn printed(&self, line: &str) -> bool {
        line.split(' ').next() == Some(&self.seed.to_string())
    }
}

#[derive(Default)]
pub struct Tally {
    pub same: usize,
    /// Programs for which the reference has no result.
    pub skipped: usize,
    /// Each with what went wrong.
    pub failed: Vec<(u64, String)>,
}

impl Setup {
    fn programs(&self, seeds: Range<u64>) -> io::Result<Vec<Program>> {
        let generate = |seed| match self.generator {
            Generator::Kernels | Generator::Library => Ok(kernel::program(seed, self.generator == Generator::Library)),
            Generator::Csmith => csmith::program(seed),
            Generator::Boundary => Ok(boundary::program(seed, &BTreeSet::new()).0),
        };
        seeds.map(generate).collect()
    }

    /// The build that gives the expected results, unless the host compiler does.
    fn reference(&self) -> io::Result<Option<Build<'_>>> {
        match (self.generator, &self.nvcc) {
            (Generator::Boundary | Generator::Library, Some(nvcc)) => Ok(Some(Build::Nvcc(nvcc))),
            (Generator::Boundary, None) => Err(io::Error::other("programs on the boundary need --nvcc")),
            (Generator::Library, None) => Ok(Some(Build::Level(0))),
            _ => Ok(None),
        }
    }

    fn builds(&self) -> Vec<Build<'_>> {
        match self.generator {
            Generator::Boundary | Generator::Library => vec![Build::Level(3)],
            _ => [Build::Level(3), Build::Level(0)].into_iter().chain(self.nvcc.as_deref().map(Build::Nvcc)).collect(),
        }
    }

    /// The files that hold all the seeds, by name.
    pub fn files(&self, seeds: Range<u64>) -> io::Result<BTreeMap<String, String>> {
        Ok(batch::files(self.generator, &self.programs(seeds)?))
    }

    /// The seeds are built together, since a build has a fixed cost.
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

/// Files as one text. If there are several, each has a heading.
pub fn listing(files: &BTreeMap<String, String>) -> String {
    let heading = |name| if files.len() > 1 { format!("// ==> {name} <==\n") } else { String::new() };
    files.iter().map(|(name, text)| heading(name) + text).collect()
}

impl Tally {
    pub fn add(&mut self, other: Tally) {
        self.same += other.same;
        self.skipped += other.skipped;
        self.failed.extend(other.failed);
    }
}

//! Differential testing. A generated program runs the same code on the device and, built by the host compiler, on the
//! host, and says whether the results are the same.

mod csmith;
mod kernel;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Kernels,
    Csmith,
}

pub struct Setup {
    pub compiler: PathBuf,
    pub flags: Vec<String>,
    pub generator: Generator,
    pub on_gpu: bool,
}

#[derive(Default)]
pub struct Tally {
    pub same: usize,
    /// Programs that ran too long on the host.
    pub skipped: usize,
    /// Each with what went wrong.
    pub failed: Vec<(u64, String)>,
}

const OPTIMISATION_LEVELS: [&str; 2] = ["--device-opt=0", "--device-opt=3"];

impl Setup {
    /// One self-checking source file for all the seeds, since a build has a fixed cost.
    pub fn source(&self, seeds: Range<u64>, scratch: &Path) -> io::Result<String> {
        let programs = seeds.map(|seed| match self.generator {
            Generator::Kernels => Ok(kernel::program(seed)),
            Generator::Csmith => csmith::program(seed, scratch),
        });
        let (definitions, checks): (String, String) = programs.collect::<io::Result<_>>()?;
        let prelude = if self.generator == Generator::Kernels { kernel::PRELUDE } else { csmith::PRELUDE };
        Ok(format!("{prelude}\n{definitions}\nint main() {{ {checks} }}\n"))
    }

    /// Checks the seeds unoptimised and optimised.
    pub fn check(&self, seeds: Range<u64>) -> io::Result<Tally> {
        let scratch = self.prepare(seeds.clone())?;
        let mut tally = Tally::default();
        for level in OPTIMISATION_LEVELS {
            match self.attempt(scratch.path(), level)? {
                Ok(printed) => {
                    (tally.same, tally.skipped) = (printed.matches("same").count(), printed.matches("skipped").count())
                }
                Err(why) if seeds.end - seeds.start == 1 => {
                    return Ok(Tally { failed: vec![(seeds.start, format!("{level}: {why}"))], ..Tally::default() });
                }
                Err(_) => {
                    let middle = seeds.start.midpoint(seeds.end);
                    return Ok(self.check(seeds.start..middle)?.plus(self.check(middle..seeds.end)?));
                }
            }
        }
        Ok(tally)
    }

    /// Says which pass first makes the seed's program go wrong.
    pub fn narrow(&self, seed: u64) -> io::Result<String> {
        let scratch = self.prepare(seed..seed + 1)?;
        let limited = |passes: u32| self.attempt(scratch.path(), &format!("--device-opt-limit={passes}"));
        let (mut good, mut bad) = (0, 1 << 16);
        if limited(bad)?.is_ok() {
            return Ok("there is no difference".to_owned());
        }
        if self.on_gpu
            && (Setup { on_gpu: false, compiler: self.compiler.clone(), flags: self.flags.clone(), ..*self })
                .attempt(scratch.path(), "--device-opt=3")?
                .is_ok()
        {
            return Ok("only the GPU disagrees: the same PTX is right on the CPU, so look at ptxas".to_owned());
        }
        if let Err(why) = limited(good)? {
            return Ok(format!(
                "it goes wrong with no optimisation at all, so look before the optimiser or after it:\n{why}"
            ));
        }
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            *(if limited(middle)?.is_ok() { &mut good } else { &mut bad }) = middle;
        }
        Ok(format!(
            "--device-opt-limit={good} is right and {bad} is wrong:\n{}",
            limited(bad)?.err().unwrap_or_default()
        ))
    }

    fn prepare(&self, seeds: Range<u64>) -> io::Result<tempfile::TempDir> {
        let scratch = tempfile::tempdir()?;
        fs::write(scratch.path().join("batch.cu"), self.source(seeds, scratch.path())?)?;
        Ok(scratch)
    }

    /// Builds and runs the batch in `dir`. The inner error has what was printed when a program did not agree.
    fn attempt(&self, dir: &Path, flag: &str) -> io::Result<Result<String, String>> {
        // The CPU needs only PTX, which saves the time of ptxas.
        let device = if self.on_gpu { ["--gpu", "-arch=native"] } else { ["--cpu", "-arch=compute_90"] };
        let mut command = Command::new("timeout");
        command.arg("300").arg(&self.compiler).arg("run").arg(dir.join("batch.cu")).args(device);
        let output = command.args(["-std=c++17", "-w", "-Wno-narrowing", flag]).args(&self.flags).output()?;
        let printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if output.status.success() && !printed.contains("differs") {
            return Ok(Ok(printed));
        }
        Ok(Err(format!("{printed}{}", String::from_utf8_lossy(&output.stderr).chars().take(1500).collect::<String>())))
    }
}

impl Tally {
    pub fn plus(self, other: Tally) -> Tally {
        Tally {
            same: self.same + other.same,
            skipped: self.skipped + other.skipped,
            failed: [self.failed, other.failed].concat(),
        }
    }
}

//! Builds and runs some programs as one executable.

use crate::{Device, Generator, Program, Setup, csmith, kernel};
use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::{fmt, fs, io};
use tempfile::TempDir;

const SECONDS_FOR_A_BUILD: &str = "300";
const SECONDS_FOR_A_RUN: &str = "30";
const SHOWN_CHARACTERS: usize = 1500;

/// Its argument is the number of programs to leave out. A GPU's default stack does not allow for recursion.
const MAIN: &str = "\
int main(int count, char** arguments) {
  int skipped = count > 1 ? atoi(arguments[1]) : 0;
  setlinebuf(stdout);
#ifdef __CUDACC__
  cudaDeviceSetLimit(cudaLimitStackSize, 4096);
  struct Last { ~Last() { if (cudaError_t error = cudaDeviceSynchronize()) fputs(cudaGetErrorString(error), stderr); } } last;
#endif
";

#[derive(Clone, Copy)]
pub enum Build<'a> {
    Level(u8),
    /// Optimised, but stopping after so many passes.
    Passes(u32),
    Nvcc(&'a Path),
    /// That build, with the optimiser of ptxas off.
    PlainPtxas(&'a Build<'a>),
}

impl fmt::Display for Build<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Build::Level(level) => write!(out, "--device-opt={level}"),
            Build::Passes(count) => write!(out, "--device-opt-limit={count}"),
            Build::Nvcc(path) => path.display().fmt(out),
            Build::PlainPtxas(build) => write!(out, "{build} -Xptxas -O0"),
        }
    }
}

pub fn source(generator: Generator, programs: &[Program]) -> String {
    let prelude = if generator == Generator::Kernels { kernel::PRELUDE } else { csmith::PRELUDE };
    let definitions: String = programs.iter().map(|program| program.definitions.as_str()).collect();
    let launches: String =
        programs.iter().map(|program| format!("  if (skipped-- <= 0) {}\n", program.launch)).collect();
    let host = include_str!("host.h");
    format!("#ifndef __CUDACC__\n{host}#endif\n{prelude}\n{definitions}\n{MAIN}{launches}}}\n")
}

pub struct Batch<'a> {
    setup: &'a Setup,
    /// Those that end soon enough on the host.
    programs: Vec<Program>,
    /// The line that each has to print.
    expected: Vec<String>,
    scratch: TempDir,
}

/// How a command went.
pub struct Ran {
    pub succeeded: bool,
    stdout: String,
    pub stderr: String,
}

impl<'a> Batch<'a> {
    pub fn new(setup: &'a Setup, mut programs: Vec<Program>) -> io::Result<Batch<'a>> {
        let mut batch = Batch { setup, programs: Vec::new(), expected: Vec::new(), scratch: tempfile::tempdir()? };
        batch.write(&programs)?;
        let flags = "-x c++ -std=c++17 -w -Wno-narrowing -ffp-contract=off batch.cu -o reference";
        let built = run(batch.command(SECONDS_FOR_A_BUILD, "g++").args(flags.split(' ')))?;
        let ran = if built.succeeded { run(&mut batch.command(SECONDS_FOR_A_RUN, "./reference"))? } else { built };
        if !ran.succeeded {
            let seeds: Vec<_> = programs.iter().map(|program| program.seed).collect();
            return Err(io::Error::other(format!("the host has no result for seeds {seeds:?}: {}", ran.stderr)));
        }
        batch.expected = ran.stdout.lines().map(str::to_owned).collect();
        programs.retain(|program| batch.expected.iter().any(|line| program.printed(line)));
        batch.programs = programs;
        Ok(batch)
    }

    pub fn len(&self) -> usize {
        self.programs.len()
    }

    /// The seeds that go wrong, and how.
    pub fn differences(&self, build: Build) -> io::Result<Vec<(u64, String)>> {
        self.differences_among(&self.programs, build)
    }

    /// A program that stops the build hides the others, so those are halved until it stands alone.
    fn differences_among(&self, programs: &[Program], build: Build) -> io::Result<Vec<(u64, String)>> {
        match (self.build_only(programs, build)?, programs) {
            (Ran { succeeded: true, .. }, _) => self.wrong_results(programs, self.setup.device),
            // nvcc refuses or crashes on about one Csmith program in six, and then has no result to compare.
            (_, [program]) if matches!(build, Build::Nvcc(_)) => {
                eprintln!("{build} does not build seed {}", program.seed);
                Ok(Vec::new())
            }
            (built, [program]) => Ok(vec![(program.seed, format!("it does not build\n{}", built.stderr))]),
            _ => {
                let (first, second) = programs.split_at(programs.len() / 2);
                Ok([self.differences_among(first, build)?, self.differences_among(second, build)?].concat())
            }
        }
    }

    /// Runs what was built last. After a program that stops the run, it starts again with the next.
    fn wrong_results(&self, programs: &[Program], device: Device) -> io::Result<Vec<(u64, String)>> {
        let (mut wrong, mut next) = (Vec::new(), 0);
        while next < programs.len() {
            let ran = self.launch(device, next)?;
            for program in &programs[next..] {
                next += 1;
                let Some(line) = ran.stdout.lines().find(|line| program.printed(line)) else {
                    wrong.push((program.seed, format!("it stops: {}", ran.stderr)));
                    break;
                };
                if !self.expected.iter().any(|expected| expected == line) {
                    wrong.push((program.seed, "the result differs".to_owned()));
                }
            }
        }
        Ok(wrong)
    }

    pub fn build(&self, build: Build) -> io::Result<Ran> {
        self.build_only(&self.programs, build)
    }

    /// Whether what was built last gives the right results.
    pub fn is_right_on(&self, device: Device) -> io::Result<bool> {
        Ok(self.wrong_results(&self.programs, device)?.is_empty())
    }

    fn build_only(&self, programs: &[Program], build: Build) -> io::Result<Ran> {
        self.write(programs)?;
        let (build, ptxas) =
            if let Build::PlainPtxas(&build) = build { (build, Some("-Xptxas=-O0")) } else { (build, None) };
        let compiler = if let Build::Nvcc(nvcc) = build { nvcc } else { &self.setup.compiler };
        let mut command = self.command(SECONDS_FOR_A_BUILD, compiler);
        // The CPU needs only PTX, which saves the time of ptxas.
        command.arg(if self.setup.device == Device::Gpu { "-arch=sm_90" } else { "-arch=compute_90" });
        command.args("batch.cu -o batch -cudart shared -std=c++17 -fmad=false -w -Xcompiler -Wno-narrowing".split(' '));
        command.args(ptxas);
        if !matches!(build, Build::Nvcc(_)) {
            command.arg(build.to_string()).args(&self.setup.flags);
        }
        // The verifier runs after each pass, whatever other switches are set.
        run(command.env("WARPCC_OPT", format!("verify,{}", std::env::var("WARPCC_OPT").unwrap_or_default())))
    }

    fn launch(&self, device: Device, skipped: usize) -> io::Result<Ran> {
        let launcher = [self.setup.compiler.as_os_str(), "run".as_ref(), "--cpu".as_ref()];
        let mut words = launcher.into_iter().filter(|_| device == Device::Cpu).chain(["./batch".as_ref()]);
        let mut command = self.command(SECONDS_FOR_A_RUN, words.next().expect("the executable comes last"));
        run(command.args(words).arg(skipped.to_string()))
    }

    fn write(&self, programs: &[Program]) -> io::Result<()> {
        fs::write(self.scratch.path().join("batch.cu"), source(self.setup.generator, programs))
    }

    fn command(&self, seconds: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--verbose", seconds]).arg(program).current_dir(&self.scratch);
        command
    }
}

fn run(command: &mut Command) -> io::Result<Ran> {
    let output = command.output()?;
    Ok(Ran {
        succeeded: output.status.success(),
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        stderr: String::from_utf8_lossy(&output.stderr).chars().take(SHOWN_CHARACTERS).collect(),
    })
}

//! Builds and runs some programs as one executable.

use crate::{Device, Generator, Program, Setup, boundary, csmith, kernel};
use std::collections::BTreeMap;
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

pub fn files(generator: Generator, programs: &[Program]) -> BTreeMap<String, String> {
    let mut files = BTreeMap::<String, String>::new();
    let on_host = |prelude| format!("#ifndef __CUDACC__\n{}#endif\n{prelude}", include_str!("host.h"));
    let prelude = match generator {
        Generator::Kernels => on_host(kernel::PRELUDE),
        Generator::Library => [kernel::PRELUDE, kernel::library::PRELUDE].concat(),
        Generator::Csmith => on_host(csmith::PRELUDE),
        Generator::Boundary => {
            files.insert("prelude.h".to_owned(), boundary::PRELUDE.to_owned());
            String::new()
        }
    };
    let definitions: String = programs.iter().map(|program| program.definitions.as_str()).collect();
    let launches: String =
        programs.iter().map(|program| format!("  if (skipped-- <= 0) {}\n", program.launch)).collect();
    files.insert("batch.cu".to_owned(), format!("{prelude}\n{definitions}\n{MAIN}{launches}}}\n"));
    for (name, text) in programs.iter().flat_map(|program| &program.beside) {
        *files.entry(name.clone()).or_default() += text;
    }
    files
}

/// The line that a program printed, or why there is none.
type Outcome = Result<String, String>;

const DOES_NOT_BUILD: &str = "it does not build";

pub struct Batch<'a> {
    setup: &'a Setup,
    /// Those for which the reference has a result.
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
    pub fn new(setup: &'a Setup, programs: Vec<Program>) -> io::Result<Batch<'a>> {
        let mut batch = Batch::without_reference(setup, programs)?;
        batch.expected = match setup.reference()? {
            Some(build) => batch.lines_from(build, &batch.programs)?,
            None => batch.lines_from_host(&batch.programs)?,
        };
        batch.programs.retain(|program| batch.expected.iter().any(|line| program.printed(line)));
        Ok(batch)
    }

    /// It can only be built.
    pub fn without_reference(setup: &'a Setup, programs: Vec<Program>) -> io::Result<Batch<'a>> {
        Ok(Batch { setup, programs, expected: Vec::new(), scratch: tempfile::tempdir()? })
    }

    fn lines_from(&self, build: Build, programs: &[Program]) -> io::Result<Vec<String>> {
        let line = |(program, outcome): (&Program, Outcome)| {
            outcome.inspect_err(|why| eprintln!("{build} has no result for seed {}: {why}", program.seed)).ok()
        };
        Ok(programs.iter().zip(self.outcomes(programs, build)?).filter_map(line).collect())
    }

    fn lines_from_host(&self, programs: &[Program]) -> io::Result<Vec<String>> {
        self.write(programs)?;
        let flags = "-x c++ -std=c++17 -w -Wno-narrowing -ffp-contract=off batch.cu -o reference";
        let built = run(self.command(SECONDS_FOR_A_BUILD, "g++").args(flags.split(' ')))?;
        let ran = if built.succeeded { run(&mut self.command(SECONDS_FOR_A_RUN, "./reference"))? } else { built };
        if !ran.succeeded {
            let seeds: Vec<_> = programs.iter().map(|program| program.seed).collect();
            return Err(io::Error::other(format!("the host has no result for seeds {seeds:?}: {}", ran.stderr)));
        }
        Ok(ran.stdout.lines().map(str::to_owned).collect())
    }

    pub fn len(&self) -> usize {
        self.programs.len()
    }

    /// The seeds that go wrong, and how.
    pub fn differences(&self, build: Build) -> io::Result<Vec<(u64, String)>> {
        let complaint = |(program, outcome): (&Program, Outcome)| match outcome {
            Ok(line) => (!self.expected.contains(&line)).then(|| (program.seed, "the result differs".to_owned())),
            // nvcc refuses or crashes on about one Csmith program in six, and then has no result to compare.
            Err(why) if matches!(build, Build::Nvcc(_)) && why.starts_with(DOES_NOT_BUILD) => {
                eprintln!("{build} does not build seed {}", program.seed);
                None
            }
            Err(why) => Some((program.seed, why)),
        };
        Ok(self.programs.iter().zip(self.outcomes(&self.programs, build)?).filter_map(complaint).collect())
    }

    /// A program that stops the build hides the others. Those that the messages point into are built alone, and if there
    /// are none, the programs are halved.
    fn outcomes(&self, programs: &[Program], build: Build) -> io::Result<Vec<Outcome>> {
        let Some(last) = programs.last() else { return Ok(Vec::new()) };
        let built = self.build_only(programs, build)?;
        if built.succeeded {
            return self.run_all(programs, self.setup.device);
        } else if programs.len() == 1 {
            return Ok(vec![Err(format!("{DOES_NOT_BUILD}\n{}", built.stderr))]);
        }
        let suspects = seeds_named(&built.stderr, &files(self.setup.generator, programs));
        let (alone, rest): (Vec<_>, Vec<_>) = programs.iter().cloned().partition(|it| suspects.contains(&it.seed));
        let together = if alone.is_empty() { rest.len().div_ceil(2) } else { programs.len() };
        let mut by_seed = BTreeMap::new();
        for group in alone.chunks(1).chain(rest.chunks(together)) {
            by_seed.extend(group.iter().map(|program| program.seed).zip(self.outcomes(group, build)?));
        }
        let mut all: Vec<Outcome> = by_seed.into_values().collect();
        if !all.iter().any(|outcome| outcome.as_ref().is_err_and(|why| why.starts_with(DOES_NOT_BUILD))) {
            all[0] = Err(format!("{DOES_NOT_BUILD} with the seeds up to {}\n{}", last.seed, built.stderr));
        }
        Ok(all)
    }

    /// Runs what was built last. After a program that stops the run, it starts again with the next.
    fn run_all(&self, programs: &[Program], device: Device) -> io::Result<Vec<Outcome>> {
        let mut all = Vec::new();
        while all.len() < programs.len() {
            let ran = self.launch(device, all.len())?;
            for program in &programs[all.len()..] {
                let line = ran.stdout.lines().find(|line| program.printed(line));
                all.push(line.map(str::to_owned).ok_or_else(|| format!("it stops: {}", ran.stderr)));
                if line.is_none() {
                    break;
                }
            }
        }
        Ok(all)
    }

    pub fn build(&self, build: Build) -> io::Result<Ran> {
        self.build_only(&self.programs, build)
    }

    /// Whether what was built last gives the right results.
    pub fn is_right_on(&self, device: Device) -> io::Result<bool> {
        let is_right = |outcome: Outcome| outcome.is_ok_and(|line| self.expected.contains(&line));
        Ok(self.run_all(&self.programs, device)?.into_iter().all(is_right))
    }

    fn build_only(&self, programs: &[Program], build: Build) -> io::Result<Ran> {
        let sources = self.write(programs)?;
        let (build, ptxas) =
            if let Build::PlainPtxas(&build) = build { (build, Some("-Xptxas=-O0")) } else { (build, None) };
        let compiler = if let Build::Nvcc(nvcc) = build { nvcc } else { &self.setup.compiler };
        let mut command = self.command(SECONDS_FOR_A_BUILD, compiler);
        // The CPU needs only PTX, which saves the time of ptxas.
        command.arg(if self.setup.device == Device::Gpu { "-arch=sm_90" } else { "-arch=compute_90" });
        command.args(&sources).args(["-fmad=false", "-w"]).args(ptxas);
        command.args(match self.setup.generator {
            Generator::Boundary => ["-std=c++20", "--extended-lambda"],
            _ => ["-std=c++17", "-Xcompiler=-Wno-narrowing"],
        });
        if matches!(build, Build::Nvcc(_)) {
            let compiled = run(command.arg("-c"))?;
            if !compiled.succeeded {
                return Ok(compiled);
            }
            // The nvcc of a toolkit from wheels does not find its libraries.
            command = self.command(SECONDS_FOR_A_BUILD, &self.setup.compiler);
            command.args(sources.iter().map(|source| Path::new(source).with_extension("o")));
        } else {
            command.arg(build.to_string());
        }
        command.args(["-o", "batch", "-cudart", "shared"]).args(&self.setup.flags);
        // The verifier runs after each pass, whatever other switches are set. The library's references have the device's
        // own values for functions of constants.
        let own = if self.setup.generator == Generator::Library { "verify,skip=library" } else { "verify" };
        run(command.env("WARPCC_OPT", format!("{own},{}", std::env::var("WARPCC_OPT").unwrap_or_default())))
    }

    fn launch(&self, device: Device, skipped: usize) -> io::Result<Ran> {
        let launcher = [self.setup.compiler.as_os_str(), "run".as_ref(), "--cpu".as_ref()];
        let mut words = launcher.into_iter().filter(|_| device == Device::Cpu).chain(["./batch".as_ref()]);
        let mut command = self.command(SECONDS_FOR_A_RUN, words.next().expect("the executable comes last"));
        run(command.args(words).arg(skipped.to_string()))
    }

    /// Gives the files to compile.
    fn write(&self, programs: &[Program]) -> io::Result<Vec<String>> {
        let files = files(self.setup.generator, programs);
        files.iter().try_for_each(|(name, text)| fs::write(self.scratch.path().join(name), text))?;
        Ok(files.into_keys().filter(|name| !name.ends_with(".h")).collect())
    }

    fn command(&self, seconds: &str, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--verbose", seconds]).arg(program).current_dir(&self.scratch);
        command
    }
}

/// A message begins with `FILE:LINE` or `FILE(LINE)`, and a program with `namespace pSEED`.
fn seeds_named(messages: &str, files: &BTreeMap<String, String>) -> Vec<u64> {
    let number = |text: &str| text.split(|c: char| !c.is_ascii_digit()).next()?.parse::<u64>().ok();
    let seed = |message: &str| {
        let (file, rest) = message.split_once([':', '('])?;
        let before = files.get(file)?.lines().take(number(rest)? as usize);
        before.filter_map(|line| number(line.strip_prefix("namespace p")?)).last()
    };
    messages.lines().filter_map(seed).collect()
}

fn run(command: &mut Command) -> io::Result<Ran> {
    let output = command.output()?;
    Ok(Ran {
        succeeded: output.status.success(),
        stdout: String::from_utf8_lossy(&output.stdout).into(),
        stderr: String::from_utf8_lossy(&output.stderr).chars().take(SHOWN_CHARACTERS).collect(),
    })
}

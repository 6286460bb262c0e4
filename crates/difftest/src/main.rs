use std::process::ExitCode;
use warpcc_difftest::{Generator, Setup, Tally};

const USAGE: &str = "\
Usage: difftest check|narrow|print FIRST..END [--csmith] [--gpu] [--compiler=WARPCC] [COMPILER FLAGS]

  check    holds the programs of these seeds, at --device-opt=0 and 3, against the host compiler
  narrow   finds the pass that makes the first seed go wrong
  print    prints them as one self-checking source file, which any CUDA compiler can build";

const SEEDS_IN_A_BATCH: usize = 20;

fn main() -> std::io::Result<ExitCode> {
    let mut arguments = std::env::args().skip(1);
    let action = arguments.next().unwrap_or_default();
    let range = |text: String| {
        text.split_once("..").and_then(|(first, end)| Some(first.parse::<u64>().ok()?..end.parse().ok()?))
    };
    let seeds = arguments.next().and_then(range);
    let compiler = std::env::current_exe()?.with_file_name("warpcc");
    let mut setup = Setup { compiler, flags: Vec::new(), generator: Generator::Kernels, on_gpu: false };
    for argument in arguments {
        match argument.strip_prefix("--compiler=") {
            Some(path) => setup.compiler = path.into(),
            None if argument == "--csmith" => setup.generator = Generator::Csmith,
            None if argument == "--gpu" => setup.on_gpu = true,
            None => setup.flags.push(argument),
        }
    }
    match (action.as_str(), seeds) {
        ("print", Some(seeds)) => print!("{}", setup.source(seeds, tempfile::tempdir()?.path())?),
        ("narrow", Some(seeds)) => println!("{}", setup.narrow(seeds.start)?),
        ("check", Some(seeds)) => {
            let mut tally = Tally::default();
            for first in seeds.clone().step_by(SEEDS_IN_A_BATCH) {
                let batch = setup.check(first..seeds.end.min(first + SEEDS_IN_A_BATCH as u64))?;
                batch.failed.iter().for_each(|(seed, why)| println!("seed {seed}, {why}"));
                tally = tally.plus(batch);
            }
            println!("{} passed, {} failed, {} skipped", tally.same, tally.failed.len(), tally.skipped);
            return Ok(if tally.failed.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
        }
        _ => {
            eprintln!("{USAGE}");
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

use std::collections::BTreeMap;
use std::ops::Range;
use std::process::ExitCode;
use std::sync::Mutex;
use std::{fs, io, iter, path, thread};
use warpcc_difftest::fuzz::Fuzzer;
use warpcc_difftest::{Device, Generator, Setup, Tally, listing};

const USAGE: &str = "\
Usage: difftest check|narrow|print FIRST..END [OPTIONS] [FLAGS FOR WARPCC]
       difftest fuzz FIRST..END [OPTIONS] FOLDER...

  check    holds the programs of these seeds, at --device-opt=0 and 3, against g++
  narrow   finds the pass, or the parts of a program on the boundary, that make the first seed go wrong
  print    prints their source
  fuzz     compiles damaged copies of the sources in these folders, and keeps one for each kind of crash

  --csmith          takes Csmith's programs in place of the generated kernels
  --library         adds calls of the toolkit's functions to the kernels, and holds them against --nvcc or --device-opt=0
  --boundary        takes programs on the boundary between host and device, and holds them against --nvcc alone
  --gpu             runs on a GPU of compute capability 9.0 or later, and not on the CPU
  --nvcc=PATH       holds that compiler's build against g++ too
  --compiler=PATH   the warpcc to test; the default is the one beside this program
  --batch=N         seeds in one build; the default is 25
  --jobs=N          batches at a time; the default is one for each core";

#[derive(Clone, Copy)]
struct Work {
    jobs: usize,
    /// Seeds in each.
    batch: usize,
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}

fn run() -> io::Result<ExitCode> {
    let usage = || io::Error::other(USAGE);
    let range = |text: String| {
        text.split_once("..").and_then(|(first, end)| Some(first.parse::<u64>().ok()?..end.parse().ok()?))
    };
    let mut arguments = std::env::args().skip(1);
    let action = arguments.next().ok_or_else(usage)?;
    let seeds = arguments.next().and_then(range).ok_or_else(usage)?;
    let compiler = std::env::current_exe()?.with_file_name("warpcc");
    let mut setup =
        Setup { compiler, flags: Vec::new(), nvcc: None, generator: Generator::Kernels, device: Device::Cpu };
    let mut work = Work { jobs: thread::available_parallelism()?.get(), batch: 25 };
    for argument in arguments {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("--csmith", "") => setup.generator = Generator::Csmith,
            ("--library", "") => setup.generator = Generator::Library,
            ("--boundary", "") => setup.generator = Generator::Boundary,
            ("--gpu", "") => setup.device = Device::Gpu,
            ("--nvcc", nvcc) => setup.nvcc = Some(path::absolute(nvcc)?),
            ("--compiler", warpcc) => setup.compiler = path::absolute(warpcc)?,
            ("--jobs", count) => work.jobs = count.parse().map_err(|_| usage())?,
            ("--batch", count) => work.batch = count.parse().ok().filter(|&count| count > 0).ok_or_else(usage)?,
            _ => setup.flags.push(argument),
        }
    }
    let mut failures = 0;
    match action.as_str() {
        "print" => print!("{}", listing(&setup.files(seeds)?)),
        "narrow" => println!("{}", setup.narrow(seeds.start)?),
        "check" => failures = check(&setup, seeds, work)?,
        "fuzz" => failures = fuzz(&Fuzzer::new(&setup.compiler, &setup.flags)?, seeds, work)?,
        _ => return Err(usage()),
    }
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn check(setup: &Setup, seeds: Range<u64>, work: Work) -> io::Result<usize> {
    let total = Mutex::new(Tally::default());
    in_batches(seeds, work, |batch| {
        let tally = setup.check(batch.clone())?;
        tally.failed.iter().for_each(|(seed, why)| println!("seed {seed}, {why}"));
        eprintln!("{batch:?}: {} passed", tally.same);
        total.lock().unwrap().add(tally);
        Ok(())
    })?;
    let Tally { same, skipped, failed } = total.into_inner().unwrap();
    println!("{same} passed, {} failed, {skipped} skipped", failed.len());
    Ok(failed.len())
}

fn fuzz(fuzzer: &Fuzzer, seeds: Range<u64>, work: Work) -> io::Result<usize> {
    let kinds = Mutex::new(BTreeMap::<String, usize>::new());
    in_batches(seeds.clone(), work, |batch| {
        for seed in batch {
            let Some(crash) = fuzzer.attempt(seed)? else { continue };
            if *kinds.lock().unwrap().entry(crash.kind.clone()).and_modify(|count| *count += 1).or_insert(1) == 1 {
                let file = format!("crash-{seed}.cu");
                println!("{file}: {}", crash.kind);
                fs::write(file, fuzzer.reduce(crash)?)?;
            }
        }
        Ok(())
    })?;
    let kinds = kinds.into_inner().unwrap();
    println!("{} sources, {} crashes of {} kinds", seeds.count(), kinds.values().sum::<usize>(), kinds.len());
    Ok(kinds.len())
}

fn in_batches(
    seeds: Range<u64>,
    Work { jobs, batch }: Work,
    work: impl Fn(Range<u64>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let firsts = Mutex::new(seeds.clone().step_by(batch));
    let next = || firsts.lock().unwrap().next().map(|first| first..seeds.end.min(first + batch as u64));
    thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(|| iter::from_fn(next).try_for_each(&work))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker does not panic"))
    })
}

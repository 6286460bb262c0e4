//! A compiler command from start to end: options, plan, run.

use crate::cli::{self, Options, Query, help};
use crate::exec::{Executor, Jobs, Temporary, fault, process};
use crate::plan::{Call, Planner};
use crate::report::Reporter;
use compiler::Failed;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use target::{Arch, ArchSuffix};

/// Builds what `arguments` ask for. Any failure has been reported.
pub fn build(arguments: &[OsString]) -> Result<(), Failed> {
    build_options(arguments, &cli::read(arguments).map_err(|why| Reporter::new().error(why))?)
}

pub fn build_options(arguments: &[OsString], options: &Options) -> Result<(), Failed> {
    let jobs = Jobs::inherited(options.threads);
    let mut report = Reporter::new();
    report.colour = options.colour.unwrap_or(report.colour);
    if options.sarif {
        report.collect_as_sarif();
    }
    report.no_warnings = options.policy.is_silent;
    options.warnings.iter().for_each(|warning| report.warning(warning));
    fault::silence_panics();
    let outcome = fault::guard(&Default::default(), &report, || run(arguments, options, &report, jobs));
    report.finish(outcome.is_ok());
    outcome
}

fn run(arguments: &[OsString], options: &Options, report: &Reporter, jobs: Jobs) -> Result<(), Failed> {
    let mut planner = Planner::new(options, report)?;
    if let Some(query) = options.query {
        return crate::print(&answer(query, &planner)?);
    }
    let shows_plan = options.verbose || options.dry_run;
    if shows_plan {
        report.relay(format!("warpcc {}\n{}", env!("CARGO_PKG_VERSION"), planner.describe_toolkit()));
        if options.inputs.is_empty() {
            return Ok(());
        }
    }
    let parent = std::env::temp_dir();
    let made = (!options.dry_run).then(|| Temporary::folder_in(&parent)).transpose();
    let temporary =
        made.map_err(|error| report.error(format!("cannot make a folder in {}: {error}", parent.display())))?;
    let temporary_dir = temporary.as_ref().map_or_else(|| parent.join(".warpccXXXXXX"), |dir| dir.path().to_owned());
    let beside_output = options.output.as_deref().and_then(Path::parent).filter(|_| options.keeps_beside_output);
    let keep_dir = options.keep_dir.as_deref().or(beside_output).filter(|dir| *dir != "").unwrap_or(Path::new("."));
    let plan = planner.plan(if options.keep { keep_dir } else { &temporary_dir })?;
    if shows_plan {
        let script = crate::sccache::script(arguments, &plan, &planner).transpose();
        let script = script.map_err(|error| report.error(format!("cannot prepare the steps for sccache: {error}")))?;
        report.relay(
            script.unwrap_or_else(|| plan.lines()).iter().map(|line| format!("#$ {line}\n")).collect::<String>(),
        );
    }
    if options.dry_run {
        return Ok(());
    }
    let cache = crate::cache::open().map_err(|why| report.error(why))?;
    Executor::new(options, report, jobs, cache, &temporary_dir).run(&plan).inspect_err(|_| {
        planner.toolkit.iter().filter_map(|it| toolkit::damage(&it.root)).for_each(|why| report.note(why));
    })?;
    drop(temporary);
    plan.program.map_or(Ok(()), |Call { program, args, .. }| {
        report.finish(true);
        let error = process::replace_with(crate::run::find_runtime(
            Command::new(&program).args(args),
            planner.toolkit.as_ref(),
        ));
        Err(report.error(format!("cannot run {}: {error}", program.display())))
    })
}

fn answer(query: Query, planner: &Planner) -> Result<String, Failed> {
    let assembler = &planner.assembler;
    let list = |line: fn(&Arch) -> String| {
        planner.toolkit.as_ref().ok_or_else(|| planner.missing_toolkit())?;
        let plain = assembler.archs.iter().filter(|arch| arch.suffix == ArchSuffix::None);
        Ok(plain.map(line).collect())
    };
    match query {
        Query::Help => Ok(help::help()),
        Query::RealArchs => list(|arch| format!("sm_{arch}\n")),
        Query::VirtualArchs => list(|arch| format!("compute_{arch}\n")),
        Query::ArchPairs => list(|arch| format!("arch=compute_{arch},code=sm_{arch}\n")),
        Query::Version => {
            let (version, build) = (assembler.version, assembler.build);
            // Build tools know a CUDA compiler by these phrases of nvcc's.
            let identity = format!(
                "Stands in for nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release {version}, V{version}.{build}"
            );
            let identity =
                if planner.toolkit.is_some() { &identity } else { "No CUDA toolkit found; see `warpcc toolkit list`" };
            Ok(format!("warpcc {}\n{identity}\n", env!("CARGO_PKG_VERSION")))
        }
    }
}

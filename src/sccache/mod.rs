//! The script that sccache asks an nvcc for, with `--dryrun --keep`, and then runs by itself.
//!
//! sccache caches only the steps that it knows by name. So the script has two: the preprocessing of every pass, and
//! then the whole compile under the name `cicc`, whose output sccache keys by the preprocessed text and the step's flags.

use crate::cli::words;
use crate::plan::{Plan, Planner, Settings, Step};
use crate::report::Reporter;
use compiler::Failed;
use std::env;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

/// The first argument of the second step.
const KEY_FLAG: &str = "--warpcc-key=";
/// The real command reaches that step through the environment, which sccache neither hashes nor rearranges.
const COMMAND_VARIABLE: &str = "WARPCC_CACHED_COMMAND";

/// `None` unless this is sccache's question.
pub fn script(arguments: &[OsString], plan: &Plan, planner: &Planner) -> Option<io::Result<Vec<String>>> {
    let rest = arguments.strip_suffix(&["--dryrun".into(), "--keep".into()])?;
    let only_compile = match &plan.compiles[..] {
        [Step::Cuda(job)] => Some((&job.request.source, job.output.as_os_str())),
        [Step::Tool(call)] => call.output.map(|(at, _)| (&call.source, &*call.args[at])),
        _ => None,
    };
    let steps = match only_compile.filter(|_| plan.links.is_empty()) {
        Some((source, output)) => two_steps(rest, output.as_ref(), &planner.settings(source)),
        None => Ok(plan.lines()),
    };
    let path = format!("PATH={}", env::var_os("PATH").unwrap_or_default().display());
    Some(steps.map(|steps| [vec![path], steps].concat()))
}

fn two_steps(arguments: &[OsString], output: &Path, settings: &Settings) -> io::Result<Vec<String>> {
    let (arguments, _) = take_flag(arguments, "-o");
    let (arguments, keep_dir) = take_flag(&arguments, "--keep-dir");
    let text = keep_dir.unwrap_or_default().join("source.cpp1.ii");
    let (program, dir) = (env::current_exe()?, env::current_dir()?);
    let has_debug_info = settings.host_flags.iter().any(|flag| words::starts_with_any(flag, &["-g"]));
    let place = if has_debug_info { words::quote(dir.as_os_str()) } else { String::new() };
    let command = words::quote_all(&arguments);
    let key = store::digest([&command, &crate::exec::fingerprint(settings), &place]);

    let preprocess = ["-D__NVCC__=1".as_ref(), "-E".as_ref(), "-o".as_ref(), text.as_os_str()];
    let step = words::quote_all([named_cicc(&program)?, format!("{KEY_FLAG}{key}").into(), text.clone()]);
    Ok(vec![
        format!("{COMMAND_VARIABLE}={} {command}", words::quote(dir.as_os_str())),
        format!("{} {command} {}", words::quote(program.as_os_str()), words::quote_all(preprocess)),
        format!("{step} -o {}", words::quote(dir.join(output).as_os_str())),
    ])
}

/// The arguments without the flag and its value, and the last such value.
fn take_flag(arguments: &[OsString], name: &str) -> (Vec<OsString>, Option<PathBuf>) {
    let (mut rest, mut value) = (arguments.to_vec(), None);
    while let Some(at) = rest.windows(2).position(|pair| pair[0] == name) {
        value = rest.drain(at..at + 2).nth(1).map(PathBuf::from);
    }
    (rest, value)
}

fn named_cicc(program: &Path) -> io::Result<PathBuf> {
    let cache = toolkit::places::cache_dir().ok_or_else(|| io::Error::other("set HOME or XDG_CACHE_HOME"))?;
    let link = cache.join(format!("sccache-{}/cicc", store::digest([program.as_os_str().as_encoded_bytes()])));
    if !link.read_link().is_ok_and(|target| target == program) {
        let dir = link.parent().unwrap_or(&cache);
        std::fs::create_dir_all(dir)?;
        tempfile::Builder::new().make_in(dir, |name| system::file::link(program, name))?.persist(&link)?;
    }
    Ok(link)
}

pub fn is_step(first_argument: &OsString) -> bool {
    words::starts_with_any(first_argument, &[KEY_FLAG])
}

/// Runs the second step, whose last argument is the output.
pub fn run_step(arguments: &[OsString]) -> Result<(), Failed> {
    let report = Reporter::new();
    let command = env::var_os(COMMAND_VARIABLE).and_then(|line| words::NATIVE.split(line.as_encoded_bytes()));
    let (Some([dir, command @ ..]), Some(output)) = (command.as_deref(), arguments.last()) else {
        return Err(report.error(format!("{KEY_FLAG} is for the script that --dryrun --keep prints")));
    };
    env::set_current_dir(dir).map_err(|error| report.error(format!("cannot enter {}: {error}", dir.display())))?;
    crate::build::build(&[command, &["-o".into(), output.clone()]].concat())
}

//! The script that sccache asks an nvcc for, with `--dryrun --keep`, and then runs by itself.
//!
//! sccache caches and distributes only the steps that it knows by name. So the script has two: one that makes an input, and
//! then the whole compile under the name `cicc`, whose output sccache keys by that input and the step's flags.

mod bundle;
mod pack;
mod tree;

pub use pack::command;

use crate::cli::{self, words};
use crate::plan::{CudaJob, Plan, Planner, Step};
use crate::report::Reporter;
use compiler::Failed;
use std::env;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

/// The first argument of the step that makes a bundle.
const BUNDLE_FLAG: &str = "--warpcc-bundle";
/// The first argument of the second step.
const KEY_FLAG: &str = "--warpcc-key=";
/// The real command reaches that step through the environment, which sccache neither hashes nor rearranges.
const COMMAND_VARIABLE: &str = "WARPCC_CACHED_COMMAND";

/// sccache's configuration tells them apart by the paths of their `cicc`.
#[derive(Clone, Copy)]
enum Route {
    /// The input is the preprocessed text of every pass.
    Local,
    /// The input is a bundle.
    Farm,
}

/// `None` unless this is sccache's question.
pub fn script(arguments: &[OsString], plan: &Plan, planner: &Planner) -> Option<io::Result<Vec<String>>> {
    let rest = arguments.strip_suffix(&["--dryrun".into(), "--keep".into()])?;
    let only_compile = match &plan.compiles[..] {
        [Step::Cuda(job)] => {
            let can_travel = bundle::can_travel(job, planner.options) && pack::Packed::of(job, planner).is_some();
            Some((&job.request.source, job.output.as_os_str(), if can_travel { Route::Farm } else { Route::Local }))
        }
        [Step::Tool(call)] => call.output.map(|(at, _)| (&call.source, &*call.args[at], Route::Local)),
        _ => None,
    };
    let steps = match only_compile.filter(|_| plan.links.is_empty()) {
        Some((source, output, route)) => two_steps(rest, source, output.as_ref(), route, planner),
        None => Ok(plan.lines()),
    };
    let path = format!("PATH={}", env::var_os("PATH").unwrap_or_default().display());
    Some(steps.map(|steps| [vec![path], steps].concat()))
}

fn key(command: &[OsString], source: &Path, planner: &Planner) -> io::Result<String> {
    let settings = planner.settings(source);
    let has_debug_info = settings.host_flags.iter().any(|flag| words::starts_with_any(flag, &["-g"]));
    let place = if has_debug_info { words::quote(env::current_dir()?.as_os_str()) } else { String::new() };
    let digest = store::digest([&words::quote_all(command), &crate::exec::fingerprint(&settings), &place]);
    Ok(format!("{KEY_FLAG}{digest}"))
}

fn two_steps(
    arguments: &[OsString],
    source: &Path,
    output: &Path,
    route: Route,
    planner: &Planner,
) -> io::Result<Vec<String>> {
    let (arguments, _) = take_flag(arguments, "-o");
    let (arguments, keep_dir) = take_flag(&arguments, "--keep-dir");
    let input = keep_dir.unwrap_or_default().join("source.cpp1.ii");
    let (program, dir) = (env::current_exe()?, env::current_dir()?);
    let command = words::quote_all(&arguments);
    let first = match route {
        Route::Local => &command,
        Route::Farm => BUNDLE_FLAG,
    };
    // By these sccache knows the step that makes the input.
    let preprocess = ["-D__NVCC__=1".as_ref(), "-E".as_ref(), "-o".as_ref(), input.as_os_str()];
    let step = words::quote_all([route.named_cicc()?, key(&arguments, source, planner)?.into(), input.clone()]);
    Ok(vec![
        format!("{COMMAND_VARIABLE}={} {command}", words::quote(dir.as_os_str())),
        format!("{} {first} {}", words::quote(program.as_os_str()), words::quote_all(preprocess)),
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

/// That of the warpcc at this path.
fn own_folder() -> io::Result<PathBuf> {
    let cache = toolkit::places::cache_dir().ok_or_else(|| io::Error::other("set HOME or XDG_CACHE_HOME"))?;
    Ok(cache.join(format!("sccache-{}", store::digest([env::current_exe()?.as_os_str().as_encoded_bytes()]))))
}

impl Route {
    fn named_cicc(self) -> io::Result<PathBuf> {
        let (program, own) = (env::current_exe()?, own_folder()?);
        let dir = match self {
            Route::Local => own,
            Route::Farm => own.join("farm"),
        };
        let link = dir.join("cicc").with_extension(env::consts::EXE_EXTENSION);
        if !link.read_link().is_ok_and(|target| target == program) {
            std::fs::create_dir_all(&dir)?;
            tempfile::Builder::new().make_in(dir, |name| system::file::link(&program, name))?.persist(&link)?;
        }
        Ok(link)
    }
}

/// Plans a command that compiles one CUDA source.
fn with_job<T>(
    command: &[OsString],
    report: &Reporter,
    work: impl FnOnce(&CudaJob, &Planner) -> io::Result<T>,
) -> Result<T, Failed> {
    let options = cli::read(command).map_err(|why| report.error(why))?;
    // The compile itself gives the warnings.
    let mut quiet = Reporter::new();
    quiet.no_warnings = true;
    let mut planner = Planner::new(&options, &quiet)?;
    match &planner.plan(&env::temp_dir())?.compiles[..] {
        [Step::Cuda(job)] => work(job, &planner).map_err(|error| report.error(error)),
        _ => Err(report.error("expected flags for one CUDA source")),
    }
}

pub fn is_step(first_argument: &OsString) -> bool {
    words::starts_with_any(first_argument, &[KEY_FLAG, BUNDLE_FLAG])
}

/// Runs a step of the script. Its last argument is the output.
pub fn run_step(arguments: &[OsString]) -> Result<(), Failed> {
    let report = Reporter::new();
    let command = env::var_os(COMMAND_VARIABLE).and_then(|line| words::NATIVE.split(line.as_encoded_bytes()));
    let (Some([dir, command @ ..]), [first, input, .., output]) = (command.as_deref(), arguments) else {
        return Err(report.error(format!("{} is for the script that --dryrun --keep prints", arguments[0].display())));
    };
    if first == BUNDLE_FLAG {
        return with_job(command, &report, |job, planner| bundle::write(output.as_ref(), job, planner));
    }
    let toolkit = bundle::unpack_on_server(input.as_ref())
        .map_err(|error| report.error(format!("the build server cannot take this job: {error}")))?;
    let advice = "if this is a build server, see `warpcc sccache --help`";
    env::set_current_dir(dir)
        .map_err(|error| report.error(format!("cannot enter {}: {error}; {advice}", dir.display())))?;
    let toolkit_flag = toolkit.as_ref().map(|root| words::join("--cuda-path=", root));
    let whole = [command, toolkit_flag.as_slice(), &["-o".into(), output.clone()]].concat();
    if toolkit.is_some()
        && *first != *with_job(&whole, &report, |job, planner| key(command, &job.request.source, planner))?
    {
        return Err(report.error("on the build server, the host compiler or the toolkit differs from the client's"));
    }
    crate::build::build(&whole)
}

//! Runs a CUDA program on a GPU, or on the CPU behind the stand-in for the CUDA runtime and driver.

mod command;
mod inspect;
#[cfg_attr(not(target_os = "linux"), path = "search_path.rs")]
mod preload;
pub mod stand_in;

pub use command::command;

use crate::exec::process;
use preload::Preloaded;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use toolkit::Toolkit;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// A GPU if there is one.
    #[default]
    Auto,
    Cpu,
    Gpu,
}

impl Device {
    /// Decides `Auto`, and says on standard error when that is the CPU.
    pub fn resolve(self) -> Device {
        if self != Device::Auto {
            return self;
        } else if !crate::gpus::visible().is_empty() {
            return Device::Gpu;
        }
        crate::report::Reporter::new().note("no GPU found: running on the CPU");
        Device::Cpu
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub device: Device,
    pub checks: bool,
    pub reports_leaks: bool,
    pub devices: Option<String>,
    /// Rules for reports that the user knows.
    pub silenced: Vec<String>,
    /// Whether to replace NVRTC, and of which release of CUDA if the user has named one.
    pub nvrtc: Option<Option<String>>,
}

impl Options {
    /// What the options leave open stays as the environment has it.
    fn tell_stand_in(&self, command: &mut Command) -> Result<(), String> {
        if self.devices.as_ref().is_some_and(|count| !count.parse().is_ok_and(|count| (1..=32).contains(&count))) {
            return Err("--devices takes a number from 1 to 32".to_owned());
        }
        let rules: Vec<_> = std::env::var("WARPCC_SILENCE").into_iter().chain(self.silenced.iter().cloned()).collect();
        command.env_remove("WARPCC_NO_CHECKS").envs((!self.checks).then_some(("WARPCC_NO_CHECKS", "1")));
        command.envs(self.reports_leaks.then_some(("WARPCC_LEAKS", "1")));
        command.envs(self.devices.as_ref().map(|count| ("WARPCC_DEVICES", count)));
        command.envs((!rules.is_empty()).then(|| ("WARPCC_SILENCE", rules.join(","))));
        Ok(())
    }
}

/// Returns the program's own status, or 128 plus the signal that ended it.
pub fn execute(program: &Path, arguments: &[OsString], options: Options) -> Result<i32, String> {
    let program = locate(program)?;
    let mut command = Command::new(&program);
    let mut preloaded = Preloaded::default();
    if let Some(release) = &options.nvrtc {
        let library = crate::nvrtc::path(release.as_deref())?;
        preloaded
            .add_nvrtc(&mut command, &library)
            .map_err(|why| format!("cannot open {}: {why}", library.display()))?;
    }
    // A program that is only given another NVRTC finds out for itself whether it has a GPU, or needs one.
    let is_left_alone = options.nvrtc.is_some() && options.device == Device::Auto;
    match if is_left_alone { Device::Auto } else { options.device.resolve() } {
        Device::Cpu => {
            inspect::check_runs_on_cpu(&program)?;
            options.tell_stand_in(&mut command)?;
            preloaded.add_stand_in().map_err(|why| format!("cannot set up the CPU run: {why}"))?
        }
        Device::Gpu if crate::gpus::visible().is_empty() => {
            return Err("no GPU found; use --cpu to run on the CPU".to_owned());
        }
        _ => {}
    }
    if cfg!(windows) {
        find_runtime(&mut command, toolkit::find(&Default::default(), &target::Triple::native(), drop).as_ref());
    }
    preloaded.apply(&mut command);
    let ran = process::run_program(command.args(arguments));
    let status = ran.map_err(|why| format!("cannot run {}: {why}", program.display()))?.status;
    if process::had_memory_fault(status) {
        let message =
            "the program's host code crashed with a segmentation fault; reading a device pointer is one cause";
        crate::report::Reporter::new().note(message);
    }
    Ok(process::exit_code(status))
}

/// A Windows program records no folder for its DLLs, and a wheel's are not on `PATH`.
pub fn find_runtime<'a>(command: &'a mut Command, toolkit: Option<&Toolkit>) -> &'a mut Command {
    search_first(command, &toolkit.filter(|_| cfg!(windows)).map(Toolkit::dll_dirs).unwrap_or_default());
    command
}

/// Puts `folders` at the start of the command's `PATH`.
fn search_first(command: &mut Command, folders: &[PathBuf]) {
    let own = command.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, list)| list.map(OsString::from));
    let rest = own.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
    let list = std::env::join_paths(folders.iter().cloned().chain(std::env::split_paths(&rest)));
    command.envs(list.ok().filter(|_| !folders.is_empty()).map(|list| ("PATH", list)));
}

/// A bare name is looked for in the working folder, then on `PATH`.
fn locate(program: &Path) -> Result<PathBuf, String> {
    let is_bare = program.components().count() == 1;
    let here = if is_bare { Path::new(".").join(program) } else { program.to_owned() };
    let on_path = || program.to_str().filter(|_| is_bare).and_then(toolkit::places::on_path);
    system::file::program_at(&here).or_else(on_path).ok_or_else(|| format!("{}: no such program", program.display()))
}

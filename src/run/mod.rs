//! Runs a CUDA program on a GPU, or on the CPU behind the stand-in for the CUDA runtime.

mod command;
mod inspect;

pub use command::command;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

macro_rules! built {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

/// The stand-in, and an almost empty library with the name of each release of the runtime.
const LIBRARIES: [&[u8]; 4] = [
    include_bytes!(env!("WARPCC_STAND_IN")),
    built!("libcudart.so.11.0"),
    built!("libcudart.so.12"),
    built!("libcudart.so.13"),
];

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

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub device: Device,
    pub checks: bool,
}

/// Returns the program's own status, or 128 plus the signal that ended it.
pub fn execute(program: &Path, arguments: &[OsString], options: Options) -> Result<ExitCode, String> {
    let program = locate(program)?;
    let mut command = Command::new(&program);
    let _preloaded = match options.device.resolve() {
        Device::Cpu => {
            inspect::check_runs_on_cpu(&program)?;
            preload(&mut command, options.checks).map_err(|why| format!("cannot set up the CPU run: {why}"))?
        }
        _ if crate::gpus::visible().is_empty() => return Err("no GPU found; use --cpu to run on the CPU".to_owned()),
        _ => Vec::new(),
    };
    let ran = crate::exec::process::run_program(command.args(arguments));
    let status = ran.map_err(|why| format!("cannot run {}: {why}", program.display()))?.status;
    if status.signal() == Some(libc::SIGSEGV) {
        let message =
            "the program's host code crashed with a segmentation fault; reading a device pointer is one cause";
        crate::report::Reporter::new().note(message);
    }
    Ok(ExitCode::from(status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1) as u8))
}

/// A bare name is looked for in the working folder, then on `PATH`.
fn locate(program: &Path) -> Result<PathBuf, String> {
    let is_bare = program.components().count() == 1;
    let here = if is_bare { Path::new(".").join(program) } else { program.to_owned() };
    let on_path = || program.to_str().filter(|_| is_bare).and_then(toolkit::places::on_path);
    Some(here)
        .filter(|path| path.is_file())
        .or_else(on_path)
        .ok_or_else(|| format!("{}: no such program", program.display()))
}

/// The libraries are kept in memory, so no folder has to be writable or allow execution, and nothing is left behind.
fn preload(command: &mut Command, checks: bool) -> io::Result<Vec<File>> {
    let files = LIBRARIES.into_iter().map(in_memory).collect::<io::Result<Vec<File>>>()?;
    let mut list = std::env::var_os("LD_PRELOAD").unwrap_or_default();
    let own = Path::new("/proc").join(std::fs::read_link("/proc/self")?);
    files.iter().for_each(|file| list.push(format!(":{}/fd/{}", own.display(), file.as_raw_fd())));
    command.env("LD_PRELOAD", list);
    // AddressSanitizer otherwise refuses to start behind a preloaded library.
    let mut sanitizer = OsString::from("verify_asan_link_order=0:");
    sanitizer.push(std::env::var_os("ASAN_OPTIONS").unwrap_or_default());
    command.env("ASAN_OPTIONS", sanitizer);
    if checks {
        command.env_remove("WARPCC_NO_CHECKS")
    } else {
        command.env("WARPCC_NO_CHECKS", "1")
    };
    Ok(files)
}

fn in_memory(bytes: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    let mut file = match unsafe { libc::memfd_create(c"warpcc-cudart".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(bytes).map(|()| file)
}

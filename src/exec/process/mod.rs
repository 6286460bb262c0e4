//! Child processes and temporary files, and their removal when a signal ends the build.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub use native::{exit_code, had_memory_fault, own_cpu_seconds, own_peak_bytes, replace_with, was_killed};

use crate::lock;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, Once};

/// What would outlive a signal. Its handler keeps the lock until the process is gone, so nothing new can start.
static LIVE: Mutex<Live> =
    Mutex::new(Live { tools: Vec::new(), programs: Vec::new(), files: Vec::new(), last_steps: Vec::new() });

struct Live {
    tools: Vec<u32>,
    programs: Vec<u32>,
    files: Vec<Passing>,
    last_steps: Vec<Box<dyn Fn() + Send>>,
}

impl Live {
    /// Once the tools are gone.
    fn clean_up(&self) {
        self.files.iter().for_each(Passing::undo);
        self.last_steps.iter().for_each(|step| step());
    }
}

/// Runs a tool to its end. Only the streams that the caller has piped are captured, and their lines end in `\n` alone.
pub fn run(command: &mut Command) -> io::Result<Output> {
    let Output { status, stdout, stderr } = run_listed(command, |live| &mut live.tools)?;
    Ok(Output { status, stdout: system::from_text_stream(stdout), stderr: system::from_text_stream(stderr) })
}

/// Runs the user's program, which is handed each signal and decides for itself whether to end.
pub fn run_program(command: &mut Command) -> io::Result<Output> {
    run_listed(command, |live| &mut live.programs)
}

fn run_listed(command: &mut Command, list: fn(&mut Live) -> &mut Vec<u32>) -> io::Result<Output> {
    watch_signals();
    let mut live = lock(&LIVE);
    let child = command.spawn()?;
    let id = child.id();
    #[cfg(windows)]
    native::adopt(&child);
    list(&mut live).push(id);
    drop(live);
    let output = child.wait_with_output();
    list(&mut lock(&LIVE)).retain(|&other| other != id);
    output
}

/// `step` runs when a signal ends the build, once the tools are gone.
pub fn on_signal(step: impl Fn() + Send + 'static) {
    lock(&LIVE).last_steps.push(Box::new(step));
}

#[derive(Clone, PartialEq)]
struct Passing {
    path: PathBuf,
    /// Where the file that had this name waits.
    earlier: Option<PathBuf>,
}

impl Passing {
    fn undo(&self) {
        remove(&self.path);
        self.earlier.iter().for_each(|earlier| drop(std::fs::rename(earlier, &self.path)));
    }
}

/// A file or folder that is removed when this is dropped, or on a signal.
pub struct Temporary(Option<Passing>);

impl Temporary {
    pub fn folder_in(dir: &Path) -> io::Result<Temporary> {
        Temporary::make(|names| {
            let mut names = names.clone();
            system::file::permissions(0o700).into_iter().for_each(|private| _ = names.permissions(private));
            Ok(Passing { path: names.tempdir_in(dir)?.keep(), earlier: None })
        })
    }

    /// Frees `path` for a file that is still to be written. What was there comes back, unless that file is kept.
    pub fn in_place_of(path: &Path, dir: &Path) -> io::Result<Temporary> {
        Temporary::make(|names| {
            let earlier = match names.make_in(dir, |aside| std::fs::rename(path, aside)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                aside => Some(aside?.into_temp_path().keep()?),
            };
            Ok(Passing { path: path.to_owned(), earlier })
        })
    }

    fn make(create: impl FnOnce(&tempfile::Builder) -> io::Result<Passing>) -> io::Result<Temporary> {
        watch_signals();
        let mut live = lock(&LIVE);
        let file = create(tempfile::Builder::new().prefix(".warpcc").rand_bytes(12))?;
        live.files.push(file.clone());
        Ok(Temporary(Some(file)))
    }

    pub fn path(&self) -> &Path {
        &self.0.as_ref().expect("it is there until the end").path
    }

    pub fn keep(mut self) {
        self.finish(|file| file.earlier.iter().for_each(|earlier| remove(earlier)));
    }

    fn finish(&mut self, step: fn(&Passing)) {
        if let Some(file) = self.0.take() {
            let mut live = lock(&LIVE);
            step(&file);
            live.files.retain(|other| *other != file);
        }
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        self.finish(Passing::undo);
    }
}

/// Runs `write` at a moment when no signal is being handled.
pub fn uninterrupted<T>(write: impl FnOnce() -> T) -> T {
    let _live = lock(&LIVE);
    write()
}

fn remove(path: &Path) {
    if std::fs::remove_file(path).is_ok() {
        return;
    }
    // On a signal other threads may still be adding files.
    for _ in 0..3 {
        if !path.exists() || std::fs::remove_dir_all(path).is_ok() {
            break;
        }
    }
}

fn watch_signals() {
    static STARTED: Once = Once::new();
    STARTED.call_once(native::watch_signals);
}

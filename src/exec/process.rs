//! Child processes and temporary files, and their removal when a signal ends the build.

use crate::lock;
use signal_hook::consts::{SIGABRT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ};
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::{Mutex, Once};

/// What would outlive a signal. Its handler keeps the lock until the process is gone, so nothing new can start.
static LIVE: Mutex<Live> = Mutex::new(Live { children: Vec::new(), paths: Vec::new() });

struct Live {
    children: Vec<u32>,
    paths: Vec<PathBuf>,
}

/// Runs a command to its end. Only the streams that the caller has piped are captured.
pub fn run(command: &mut Command) -> io::Result<Output> {
    watch_signals();
    let mut live = lock(&LIVE);
    let child = command.spawn()?;
    let id = child.id();
    live.children.push(id);
    drop(live);
    let output = child.wait_with_output();
    lock(&LIVE).children.retain(|&other| other != id);
    output
}

/// A file or folder that is removed when this is dropped, or on a signal.
pub struct Temporary(PathBuf);

impl Temporary {
    pub fn folder_in(dir: &Path) -> io::Result<Temporary> {
        Temporary::make(|builder| {
            Ok(builder.clone().permissions(Permissions::from_mode(0o700)).tempdir_in(dir)?.keep())
        })
    }

    /// A name that nothing has yet, so that whoever creates the file gives it the usual permissions.
    pub fn name_in(dir: &Path) -> io::Result<Temporary> {
        Temporary::make(|builder| Ok(builder.make_in(dir, |_| Ok(()))?.into_temp_path().keep()?))
    }

    fn make(create: impl FnOnce(&tempfile::Builder) -> io::Result<PathBuf>) -> io::Result<Temporary> {
        watch_signals();
        let mut live = lock(&LIVE);
        let path = create(tempfile::Builder::new().prefix(".warpcc").rand_bytes(12))?;
        live.paths.push(path.clone());
        Ok(Temporary(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut live = lock(&LIVE);
        remove(&self.0);
        live.paths.retain(|path| *path != self.0);
    }
}

/// Runs `write`, which creates a temporary file, at a moment when no signal is being handled.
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
    STARTED.call_once(|| {
        let ending = [SIGABRT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU, SIGXFSZ];
        let wanted = ending.into_iter().filter(|&signal| !is_ignored(signal));
        let Ok(mut signals) = signal_hook::iterator::Signals::new(wanted) else { return };
        // `abort` ends the process as soon as its handlers return, so the last of them gives the thread below time.
        // SAFETY: `sleep` is safe in a signal handler.
        let _ = unsafe { signal_hook::low_level::register(SIGABRT, || _ = libc::sleep(10)) };
        std::thread::spawn(move || {
            // Caught, a file-size limit is an ordinary failure of `write`.
            if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
                let live = lock(&LIVE);
                end_descendants(&live.children);
                live.paths.iter().for_each(|path| remove(path));
                if signal == SIGABRT {
                    super::fault::report_abort();
                }
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
    });
}

/// As under `nohup`.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: with no new action, `sigaction` only writes the current one to `current`, for which zeros are valid.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    }
}

/// A compiler driver that is killed leaves its own children running, so the whole tree is frozen and then killed.
fn end_descendants(parents: &[u32]) {
    let send = |signal| {
        for &id in parents {
            // SAFETY: `kill` touches no memory.
            unsafe { libc::kill(id as libc::pid_t, signal) };
        }
    };
    if !parents.is_empty() {
        send(libc::SIGSTOP);
        end_descendants(&children_of(parents));
        send(libc::SIGKILL);
    }
}

fn children_of(parents: &[u32]) -> Vec<u32> {
    let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let child = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        let status = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        let parent = status.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
        parents.contains(&parent).then_some(id)
    };
    processes.filter_map(child).collect()
}

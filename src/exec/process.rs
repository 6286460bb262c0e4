//! Child processes and temporary files, and their removal when a signal ends the build.

use crate::lock;
use signal_hook::consts::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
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

/// Runs a tool to its end. Only the streams that the caller has piped are captured.
pub fn run(command: &mut Command) -> io::Result<Output> {
    run_listed(command, |live| &mut live.tools)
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
            let path = names.clone().permissions(Permissions::from_mode(0o700)).tempdir_in(dir)?.keep();
            Ok(Passing { path, earlier: None })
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
    STARTED.call_once(|| {
        let ending = [SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];
        let wanted = ending.into_iter().filter(|&signal| !is_ignored(signal));
        let Ok(mut signals) = SignalsInfo::<WithRawSiginfo>::new(wanted) else { return };
        // `abort` ends the process as soon as its handlers return, so the last of them gives the thread below time.
        // SAFETY: `sleep` is safe in a signal handler.
        let _ = unsafe { signal_hook::low_level::register(SIGABRT, || _ = libc::sleep(10)) };
        std::thread::spawn(move || signals.forever().for_each(handle));
    });
}

fn handle(info: libc::siginfo_t) {
    let (signal, live) = (info.si_signo, lock(&LIVE));
    // Caught, a file-size limit is an ordinary failure of `write`.
    if signal == SIGXFSZ {
        return;
    }
    if !live.programs.is_empty() && signal != SIGABRT {
        // The terminal's keys have reached the program too.
        if info.si_code != libc::SI_KERNEL || ![SIGINT, SIGQUIT].contains(&signal) {
            send(&live.programs, signal);
        }
        return;
    }
    end_descendants(&[&live.tools[..], &live.programs].concat());
    live.files.iter().for_each(Passing::undo);
    live.last_steps.iter().for_each(|step| step());
    if signal == SIGABRT {
        super::fault::report_abort();
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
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
    if !parents.is_empty() {
        send(parents, libc::SIGSTOP);
        end_descendants(&children_of(parents));
        send(parents, libc::SIGKILL);
    }
}

fn send(processes: &[u32], signal: i32) {
    for &id in processes {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(id as libc::pid_t, signal) };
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

//! Signals and process trees on Linux, FreeBSD and macOS.

use super::LIVE;
use crate::lock;
use signal_hook::consts::{SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

pub fn watch_signals() {
    let ending = [SIGABRT, SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ];
    let wanted = ending.into_iter().filter(|&signal| !is_ignored(signal));
    let Ok(mut signals) = SignalsInfo::<WithRawSiginfo>::new(wanted) else { return };
    // `abort` ends the process as soon as its handlers return, so the last of them gives the thread below time.
    // SAFETY: `sleep` is safe in a signal handler.
    let _ = unsafe { signal_hook::low_level::register(SIGABRT, || _ = libc::sleep(10)) };
    std::thread::spawn(move || signals.forever().for_each(handle));
}

fn handle(info: libc::siginfo_t) {
    let (signal, live) = (info.si_signo, lock(&LIVE));
    // Caught, a file-size limit is an ordinary failure of `write`.
    if signal == SIGXFSZ {
        return;
    }
    if !live.programs.is_empty() && signal != SIGABRT {
        // The terminal's keys have reached the program too.
        if !is_from_kernel(&info) || ![SIGINT, SIGQUIT].contains(&signal) {
            send(&live.programs, signal);
        }
        return;
    }
    end_descendants(&[&live.tools[..], &live.programs].concat());
    live.clean_up();
    if signal == SIGABRT {
        crate::exec::fault::report_abort();
    }
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

fn is_from_kernel(info: &libc::siginfo_t) -> bool {
    cfg_select! {
        target_os = "linux" => info.si_code == libc::SI_KERNEL,
        _ => info.si_pid == 0,
    }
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

#[cfg(not(target_os = "linux"))]
fn children_of(parents: &[u32]) -> Vec<u32> {
    let list = parents.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
    let found = Command::new("/usr/bin/pgrep").args(["-P", &list]).output().map(|it| it.stdout).unwrap_or_default();
    String::from_utf8_lossy(&found).lines().filter_map(|id| id.parse().ok()).collect()
}

#[cfg(target_os = "linux")]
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

pub fn was_killed(status: ExitStatus) -> bool {
    status.signal().is_some()
}

pub fn had_memory_fault(status: ExitStatus) -> bool {
    status.signal() == Some(libc::SIGSEGV)
}

/// As a shell gives it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

/// Returns only if the program cannot be started.
pub fn replace_with(command: &mut Command) -> io::Error {
    command.exec()
}

/// Without the tools that it ran.
pub fn own_cpu_seconds() -> f64 {
    // SAFETY: `getrusage` only writes to `usage`, for which zeros are valid.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_SELF, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    seconds(usage.ru_utime) + seconds(usage.ru_stime)
}

/// `ru_maxrss` will not do: it is at least the size of the process that started this one.
pub fn own_peak_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kilobytes.parse::<u64>().ok()? * 1024)
}

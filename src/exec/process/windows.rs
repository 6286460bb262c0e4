//! Ctrl-C and process trees on Windows.

use super::LIVE;
use crate::lock;
use std::io;
use std::os::windows::io::AsRawHandle;
use std::process::{Child, Command, ExitStatus};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::time::Duration;
use windows_sys::Win32::Foundation::{FILETIME, HANDLE, STATUS_ACCESS_VIOLATION, STATUS_CONTROL_C_EXIT};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOBOBJECT_BASIC_ACCOUNTING_INFORMATION,
    JobObjectBasicAccountingInformation, QueryInformationJobObject, TerminateJobObject,
};
use windows_sys::Win32::System::ProcessStatus::{GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessTimes};
use windows_sys::core::BOOL;

/// Holds every child, and so all that those start.
fn job() -> HANDLE {
    static JOB: OnceLock<usize> = OnceLock::new();
    // SAFETY: both arguments may be null.
    *JOB.get_or_init(|| unsafe { CreateJobObjectW(null(), null()) } as usize) as HANDLE
}

pub fn adopt(child: &Child) {
    // SAFETY: both handles are open, or the call fails.
    unsafe { AssignProcessToJobObject(job(), child.as_raw_handle()) };
}

pub fn watch_signals() {
    // SAFETY: the handler runs on a thread of its own, so it may do anything.
    unsafe { SetConsoleCtrlHandler(Some(handle), 1) };
}

extern "system" fn handle(event: u32) -> BOOL {
    let live = lock(&LIVE);
    // The console's keys have reached the program too.
    if !live.programs.is_empty() && [CTRL_C_EVENT, CTRL_BREAK_EVENT].contains(&event) {
        return 1;
    }
    end_descendants();
    live.clean_up();
    std::process::exit(STATUS_CONTROL_C_EXIT)
}

/// A file cannot be removed until the process that has it open is wholly gone.
fn end_descendants() {
    let mut account = JOBOBJECT_BASIC_ACCOUNTING_INFORMATION::default();
    let (kind, size) = (JobObjectBasicAccountingInformation, size_of_val(&account) as u32);
    for _ in 0..200 {
        // SAFETY: the query fills the structure that it is given.
        let is_known = unsafe {
            TerminateJobObject(job(), STATUS_CONTROL_C_EXIT as u32);
            QueryInformationJobObject(job(), kind, (&raw mut account).cast(), size, null_mut()) != 0
        };
        std::thread::sleep(Duration::from_millis(10));
        if !is_known || account.ActiveProcesses == 0 {
            break;
        }
    }
}

/// An exception that nobody handles, and Ctrl-C, end a process with an `NTSTATUS` error.
pub fn was_killed(status: ExitStatus) -> bool {
    exit_code(status) as u32 >> 28 == 0xc
}

pub fn had_memory_fault(status: ExitStatus) -> bool {
    exit_code(status) == STATUS_ACCESS_VIOLATION
}

pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or(1)
}

/// Returns only if the program cannot be started. Windows has no `exec`, so this process waits for it.
pub fn replace_with(command: &mut Command) -> io::Error {
    match super::run_program(command) {
        Ok(output) => std::process::exit(exit_code(output.status)),
        Err(error) => error,
    }
}

/// Without the tools that it ran.
pub fn own_cpu_seconds() -> f64 {
    let [mut created, mut ended, mut kernel, mut user] = [FILETIME::default(); 4];
    // SAFETY: the call only writes to the four times.
    unsafe { GetProcessTimes(GetCurrentProcess(), &raw mut created, &raw mut ended, &raw mut kernel, &raw mut user) };
    let seconds = |time: FILETIME| (u64::from(time.dwHighDateTime) << 32 | u64::from(time.dwLowDateTime)) as f64 / 1e7;
    seconds(kernel) + seconds(user)
}

pub fn own_peak_bytes() -> Option<u64> {
    let mut counters = PROCESS_MEMORY_COUNTERS::default();
    let size = size_of_val(&counters) as u32;
    // SAFETY: the call fills the structure that it is given.
    let is_known = unsafe { GetProcessMemoryInfo(GetCurrentProcess(), &raw mut counters, size) } != 0;
    is_known.then_some(counters.PeakWorkingSetSize as u64)
}

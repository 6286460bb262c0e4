//! The process's one device, what its kernels print, and how their faults end the program.

use std::fmt::Display;
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use emu::{Device, Fault, FaultKind};
use system::c_library;

use crate::error::{self, Error};
use crate::ffi::lock;

/// `warpcc run --no-checks` sets this variable.
static CHECKS: LazyLock<bool> = LazyLock::new(|| std::env::var_os("WARPCC_NO_CHECKS").is_none());
static FAULT_REPORTED: AtomicBool = AtomicBool::new(false);

pub fn device() -> &'static Device {
    static DEVICE: LazyLock<&Device> = LazyLock::new(|| {
        std::panic::set_hook(Box::new(|panic| {
            stop(format!("warpcc: internal error in the CPU run, not in your program: {panic}"))
        }));
        // This first happens while modules register, so it runs late.
        c_library::at_exit(at_exit);
        let device = Device::new(*CHECKS);
        device.silence(&std::env::var("WARPCC_SILENCE").unwrap_or_default()).unwrap_or_else(|why| stop(why));
        device
    });
    &DEVICE
}

extern "C" fn at_exit() {
    show_output();
    device().memory.take_finding(true).inspect(|fault| report(fault));
    if FAULT_REPORTED.load(SeqCst) {
        exit_with_failure();
    }
}

fn exit_with_failure() -> ! {
    c_library::flush_streams();
    c_library::exit_at_once(1)
}

/// Writes what kernels have printed to the C library's stream, so that it keeps its place among the host's text.
pub fn show_output() {
    let text = std::mem::take(&mut *lock(&device().output));
    c_library::print(&text);
}

fn complain(message: impl Display) {
    c_library::flush_streams();
    // Nobody is left to tell if standard error fails.
    std::io::stderr().write_all(format!("{message}\n").as_bytes()).unwrap_or(());
}

/// Ends the program, because it needs something that the CPU run lacks.
pub fn stop(message: impl Display) -> ! {
    complain(message);
    exit_with_failure()
}

/// Reports a kernel's fault. The program goes on, and meets the error that a GPU would give it.
pub fn report(fault: &Fault) {
    show_output();
    let (error, is_mistake) = match fault.kind {
        FaultKind::Unsupported | FaultKind::Unreadable => stop(fault),
        FaultKind::Assertion => (Error::Assert, false),
        FaultKind::Trap => (Error::LaunchFailure, false),
        FaultKind::IllegalAddress | FaultKind::InvalidAddressSpace | FaultKind::StackOverflow => {
            (Error::IllegalAddress, *CHECKS)
        }
        FaultKind::MisalignedAddress => (Error::MisalignedAddress, *CHECKS),
        FaultKind::IllegalInstruction => (Error::IllegalInstruction, *CHECKS),
        FaultKind::Uninitialised
        | FaultKind::Race
        | FaultKind::WarpMask
        | FaultKind::BarrierMismatch
        | FaultKind::Deadlock => (Error::LaunchFailure, true),
    };
    complain(fault);
    FAULT_REPORTED.fetch_or(is_mistake, SeqCst);
    error::raise(error);
}

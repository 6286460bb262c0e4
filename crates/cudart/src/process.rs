//! The process's one machine, and the way into and out of a call.

use std::cell::Cell;
use std::fmt::Display;
use std::io::Write;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use device::{Call, Console, Error, Machine, Settings, Status, Thread, require, watch};
use system::{c_library, traps};

static MACHINE: OnceLock<&Machine> = OnceLock::new();
static IS_INITIALISED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// It is never dropped, since static destructors make calls.
    static THREAD: ManuallyDrop<Thread> = const { ManuallyDrop::new(Thread::fresh()) };
    pub static LAST_ERROR: Cell<i32> = const { Cell::new(0) };
    pub static IS_IN_HOST_FUNCTION: Cell<bool> = const { Cell::new(false) };
}

struct Process;

impl Console for Process {
    /// Through the C library's stream, so that it keeps its place among the host's text.
    fn print(&self, text: &[u8]) {
        c_library::print(text);
    }

    fn complain(&self, message: &dyn Display) {
        c_library::flush_streams();
        // Nobody is left to tell if standard error fails.
        std::io::stderr().write_all(format!("{message}\n").as_bytes()).unwrap_or(());
    }

    fn catch_traps(&self) {
        let (on_trap, on_step) = (|trap: &_| watch::on_trap(machine(), trap), || watch::on_step(machine()));
        traps::catch(traps::Handlers { on_trap, on_step });
    }

    fn exit_with_failure(&self) -> ! {
        c_library::flush_streams();
        c_library::exit_at_once(1)
    }
}

fn stop(message: impl Display) -> ! {
    Process.complain(&message);
    Process.exit_with_failure()
}

#[cfg(target_os = "linux")]
pub fn machine_if_started() -> Option<&'static Machine> {
    MACHINE.get().copied()
}

/// `warpcc run` passes its options in the environment.
pub fn machine() -> &'static Machine {
    extern "C" fn at_exit() {
        machine().finish();
    }
    MACHINE.get_or_init(|| {
        std::panic::set_hook(Box::new(|panic| {
            stop(format!("warpcc: internal error in the CPU run, not in your program: {panic}"))
        }));
        // This first happens while modules register, so it runs late.
        c_library::at_exit(at_exit);
        let variable = |name| std::env::var(name).ok();
        let settings = Settings {
            checks: variable("WARPCC_NO_CHECKS").is_none(),
            reports_leaks: variable("WARPCC_LEAKS").is_some(),
            devices: variable("WARPCC_DEVICES").and_then(|count| count.parse().ok()).unwrap_or(1).clamp(1, 32),
        };
        let machine = Machine::new(settings, Box::new(Process));
        machine.emulator.silence(&variable("WARPCC_SILENCE").unwrap_or_default()).unwrap_or_else(|why| stop(why));
        machine
    })
}

fn is_runtime(name: &str) -> bool {
    name.starts_with("cuda") || name.starts_with("__cuda")
}

pub fn initialise() {
    IS_INITIALISED.store(true, Relaxed);
}

pub fn call(name: &'static str, per_thread: bool) -> Call<'static> {
    // SAFETY: it is never dropped, and a call does not outlive its thread.
    let thread = THREAD.with(|thread| unsafe { &*std::ptr::from_ref::<Thread>(thread) });
    Call { machine: machine(), thread, name, is_runtime: is_runtime(name), per_thread }
}

pub fn enter(name: &'static str, per_thread: bool, any_time: bool) -> Status<Call<'static>> {
    if !any_time {
        if is_runtime(name) {
            initialise();
        }
        require(IS_INITIALISED.load(Relaxed), Error::NotInitialised)?;
        require(!IS_IN_HOST_FUNCTION.get(), Error::NotPermitted)?;
    }
    Ok(call(name, per_thread))
}

/// A failure of the runtime's becomes the thread's last error.
pub fn leave(name: &str, outcome: Status) -> i32 {
    let Err(error) = outcome else { return 0 };
    if is_runtime(name) && error != Error::NotReady {
        LAST_ERROR.set(error as i32);
    }
    // The driver has none of the codes between these.
    let is_foreign = !is_runtime(name)
        && (Error::InvalidConfiguration as i32..Error::InvalidDevice as i32).contains(&(error as i32));
    (if is_foreign { Error::InvalidValue } else { error }) as i32
}

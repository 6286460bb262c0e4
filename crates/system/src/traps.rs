//! Closing pages, and catching the accesses to them. Only Linux has this so far: elsewhere no page is mapped twice, so
//! none is ever closed.

use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Access {
    None,
    Read,
    All,
}

pub struct Trap {
    pub address: usize,
    pub instruction: usize,
    pub writes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Resume {
    Run,
    /// Runs one instruction, and then calls [`Handlers::on_step`].
    Step,
}

pub struct Handlers {
    /// A fault that it declines goes to the program's own handler.
    pub on_trap: fn(&Trap) -> Option<Resume>,
    pub on_step: fn(),
}

pub const CAN_STEP: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

pub fn pages_of(bytes: Range<usize>) -> Range<usize> {
    let size = cfg_select! {
        // SAFETY: no preconditions.
        unix => unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize },
        _ => 4096,
    };
    bytes.start / size * size..bytes.end.next_multiple_of(size)
}

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        use std::cell::Cell;
        use std::ffi::{c_int, c_void};
        use std::sync::{Mutex, OnceLock};

        const SIGNALS: [c_int; 2] = [libc::SIGSEGV, libc::SIGTRAP];

        static HANDLERS: OnceLock<Handlers> = OnceLock::new();
        /// The program's own handlers.
        static DISPLACED: Mutex<[Option<libc::sigaction>; 2]> = Mutex::new([None; 2]);

        thread_local! {
            static IS_STEPPING: Cell<bool> = const { Cell::new(false) };
            static IS_PASSING_ON: Cell<bool> = const { Cell::new(false) };
        }

        /// The pages must be the host's view of memory that is mapped twice.
        pub fn protect(pages: Range<usize>, access: Access) {
            let access = [libc::PROT_NONE, libc::PROT_READ, libc::PROT_READ | libc::PROT_WRITE][access as usize];
            // SAFETY: nothing but the program uses that view, and its faults are caught.
            unsafe { libc::mprotect(pages.start as *mut c_void, pages.len(), access) };
        }

        /// It may be called again, in case the program has set a handler since.
        pub fn catch(handlers: Handlers) {
            HANDLERS.get_or_init(|| handlers);
            for (index, signal) in SIGNALS.into_iter().enumerate() {
                // SAFETY: the structures are plain data, and the handler has the type that the flags ask for.
                unsafe {
                    let (mut old, mut new): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
                    libc::sigaction(signal, std::ptr::null(), &raw mut old);
                    new.sa_sigaction = handle as *const () as usize;
                    new.sa_flags = libc::SA_SIGINFO | libc::SA_NODEFER | (old.sa_flags & libc::SA_ONSTACK);
                    if old.sa_sigaction != new.sa_sigaction && let Ok(mut displaced) = DISPLACED.lock() {
                        displaced[index] = Some(old);
                        libc::sigaction(signal, &raw const new, std::ptr::null_mut());
                    }
                }
            }
        }

        cfg_select! {
            target_arch = "x86_64" => {
                fn describe(address: usize, context: &libc::ucontext_t) -> Trap {
                    let register = |which: c_int| context.uc_mcontext.gregs[which as usize];
                    Trap { address, instruction: register(libc::REG_RIP) as usize, writes: register(libc::REG_ERR) & 2 != 0 }
                }

                fn set_stepping(context: &mut libc::ucontext_t, steps: bool) {
                    const TRAP_FLAG: i64 = 0x100;
                    let flags = &mut context.uc_mcontext.gregs[libc::REG_EFL as usize];
                    *flags = if steps { *flags | TRAP_FLAG } else { *flags & !TRAP_FLAG };
                }
            }
            _ => {
                /// Every access counts as a read, which races with less.
                fn describe(address: usize, context: &libc::ucontext_t) -> Trap {
                    Trap { address, instruction: context.uc_mcontext.pc as usize, writes: false }
                }

                fn set_stepping(_: &mut libc::ucontext_t, _: bool) {}
            }
        }

        extern "C" fn handle(signal: c_int, information: *mut libc::siginfo_t, context: *mut c_void) {
            // SAFETY: the system passes these two structures, and `errno` is the thread's own.
            unsafe {
                let (Some(handlers), state) = (HANDLERS.get(), &mut *context.cast::<libc::ucontext_t>()) else { return };
                let errno = *libc::__errno_location();
                let resume = match signal {
                    libc::SIGTRAP => IS_STEPPING.get().then(handlers.on_step).map(|()| Resume::Run),
                    _ if (*information).si_code <= 0 => None,
                    _ => (handlers.on_trap)(&describe((*information).si_addr() as usize, state)),
                };
                *libc::__errno_location() = errno;
                let Some(resume) = resume else { return pass_on(signal, information, context) };
                let steps = resume == Resume::Step || (signal != libc::SIGTRAP && IS_STEPPING.get());
                IS_STEPPING.set(steps);
                set_stepping(state, steps);
            }
        }

        unsafe fn pass_on(signal: c_int, information: *mut libc::siginfo_t, context: *mut c_void) {
            type Handler = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
            let displaced = DISPLACED.lock().ok().and_then(|all| all[usize::from(signal == libc::SIGTRAP)]);
            // SAFETY: the handler is one that the system gave, and one that takes a single argument ignores the rest.
            unsafe {
                // The program's handler may put back the one before it, which is this one, and raise the signal again.
                let is_echo = IS_PASSING_ON.replace(true) && (*information).si_code <= 0;
                match displaced.map(|action| action.sa_sigaction).filter(|&it| it > libc::SIG_IGN && !is_echo) {
                    Some(handler) => std::mem::transmute::<usize, Handler>(handler)(signal, information, context),
                    None => {
                        libc::signal(signal, libc::SIG_DFL);
                        libc::raise(signal);
                    }
                }
                IS_PASSING_ON.set(false);
            }
        }
    }
    _ => {
        pub fn protect(_: Range<usize>, _: Access) {}

        pub fn catch(_: Handlers) {}
    }
}

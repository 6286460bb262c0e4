//! The thread's floating-point modes.

/// Sets aside the thread's rounding mode and flushing of subnormals, such as `-ffast-math` asks for, until it is dropped.
pub struct FloatEnvironment(Modes);

impl FloatEnvironment {
    pub fn standard() -> FloatEnvironment {
        FloatEnvironment(replace(None))
    }
}

impl Drop for FloatEnvironment {
    fn drop(&mut self) {
        replace(Some(self.0));
    }
}

// C libraries spell the standard environment in five ways, so the common processors are asked directly.
cfg_select! {
    target_arch = "x86_64" => {
        type Modes = u32;

        fn replace(modes: Option<Modes>) -> Modes {
            const EXCEPTIONS_MASKED: Modes = 0x1f80;
            let (mut old, new) = (0, modes.unwrap_or(EXCEPTIONS_MASKED));
            // SAFETY: the modes are the standard ones, or those that the caller ran with.
            unsafe { std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new) };
            old
        }
    }
    target_arch = "aarch64" => {
        type Modes = u64;

        fn replace(modes: Option<Modes>) -> Modes {
            let old;
            // SAFETY: the modes are the standard ones, or those that the caller ran with.
            unsafe { std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) modes.unwrap_or(0)) };
            old
        }
    }
    target_os = "linux" => {
        type Modes = [u64; 8];

        unsafe extern "C" {
            fn fegetenv(environment: *mut Modes) -> i32;
            fn fesetenv(environment: *const Modes) -> i32;
        }

        fn replace(modes: Option<Modes>) -> Modes {
            let mut old = [0; 8];
            // SAFETY: the buffer is larger than a `fenv_t`, and -1 is the C library's `FE_DFL_ENV`.
            unsafe {
                fegetenv(&raw mut old);
                fesetenv(modes.as_ref().map_or(usize::MAX as *const Modes, std::ptr::from_ref));
            }
            old
        }
    }
}

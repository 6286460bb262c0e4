//! The C library of a program that a library of warpcc's is loaded into.

use std::ffi::{c_char, c_int};

#[cfg_attr(target_env = "msvc", link(name = "legacy_stdio_definitions"))]
unsafe extern "C" {
    /// C99's, which MinGW's `msvcrt.dll` lacks.
    #[cfg_attr(all(windows, target_env = "gnu"), link_name = "__mingw_snprintf")]
    pub fn snprintf(text: *mut c_char, size: usize, format: *const c_char, ...) -> c_int;
}

/// Runs `last` when the program ends, after the handlers that are registered later.
pub fn at_exit(last: extern "C" fn()) {
    // SAFETY: warpcc's libraries are never unloaded.
    unsafe { libc::atexit(last) };
}

cfg_select! {
    unix => {
        unsafe extern "C" {
            #[cfg_attr(not(target_os = "linux"), link_name = "__stdoutp")]
            static stdout: *mut libc::FILE;
        }

        /// Writes to standard output, after all that the program has written.
        pub fn print(text: &[u8]) {
            // SAFETY: the pointer and the length are the slice's.
            unsafe { libc::fwrite(text.as_ptr().cast(), 1, text.len(), stdout) };
        }

        pub fn flush_streams() {
            // SAFETY: null stands for all streams.
            unsafe { libc::fflush(std::ptr::null_mut()) };
        }

        /// Ends the process without its handlers, and may be called from one.
        pub fn exit_at_once(status: u8) -> ! {
            // SAFETY: no preconditions.
            unsafe { libc::_exit(status.into()) }
        }
    }
    windows => {
        use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
        use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};
        use windows_sys::{s, w};

        /// Writes to standard output, after all that the program has written through a shared C library.
        pub fn print(text: &[u8]) {
            for part in text.chunks(1 << 20) {
                flush_streams();
                // SAFETY: the pointer and the length are the slice's.
                unsafe { libc::write(1, part.as_ptr().cast(), part.len() as u32) };
            }
        }

        /// The program's C library need not be the one that this code was linked with.
        pub fn flush_streams() {
            type Flush = unsafe extern "C" fn(*mut libc::FILE) -> c_int;
            for name in [w!("ucrtbase"), w!("ucrtbased"), w!("msvcrt")] {
                // SAFETY: this is `fflush`'s type, and null stands for all streams.
                unsafe {
                    let library = GetModuleHandleW(name);
                    if !library.is_null() && let Some(flush) = GetProcAddress(library, s!("fflush")) {
                        std::mem::transmute::<unsafe extern "system" fn() -> isize, Flush>(flush)(std::ptr::null_mut());
                    }
                }
            }
        }

        /// Ends the process without its handlers, and may be called from one.
        pub fn exit_at_once(status: u8) -> ! {
            // SAFETY: no preconditions.
            unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
            std::process::abort()
        }
    }
}

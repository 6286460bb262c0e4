//! The C library of a program that a library of warpcc's is loaded into.

use std::ffi::{c_char, c_int};
use std::path::PathBuf;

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

        /// The file of the library that this code is in.
        pub fn own_path() -> Option<PathBuf> {
            // SAFETY: zeros are valid for `found`, in which the call leaves a C string if it succeeds.
            unsafe {
                let mut found: libc::Dl_info = std::mem::zeroed();
                (libc::dladdr(own_path as *const _, &raw mut found) != 0)
                    .then(|| crate::os_str(std::ffi::CStr::from_ptr(found.dli_fname).to_bytes()).into_owned().into())
            }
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
        use windows_sys::Win32::System::LibraryLoader::{
            GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW, GetModuleHandleExW,
            GetModuleHandleW, GetProcAddress,
        };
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

        /// The file of the library that this code is in, which from now on stays loaded.
        pub fn own_path() -> Option<PathBuf> {
            let (mut module, mut name) = (std::ptr::null_mut(), vec![0; 1 << 15]);
            let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
            // SAFETY: with these flags the name is any address in the module, and the buffer comes with its length.
            let length = unsafe {
                (GetModuleHandleExW(flags, own_path as *const u16, &raw mut module) != 0)
                    .then(|| GetModuleFileNameW(module, name.as_mut_ptr(), name.len() as u32))?
            };
            Some(String::from_utf16_lossy(&name[..length as usize]).into())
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

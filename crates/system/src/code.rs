//! The programs and libraries that are loaded into the process.

use std::path::PathBuf;

/// Whether an address lies outside the library that this code is part of.
pub fn is_program(address: usize) -> bool {
    base_of(address) != base_of(is_program as *const () as usize)
}

cfg_select! {
    unix => {
        fn describe(address: usize) -> Option<libc::Dl_info> {
            // SAFETY: the structure is plain data, and the address is only compared.
            unsafe {
                let mut found = std::mem::zeroed();
                (libc::dladdr(address as *const _, &raw mut found) != 0).then_some(found)
            }
        }

        fn base_of(address: usize) -> usize {
            describe(address).map_or(0, |found| found.dli_fbase as usize)
        }

        pub fn file_of(address: usize) -> Option<PathBuf> {
            // SAFETY: the loader's name is a C string.
            let name = unsafe { std::ffi::CStr::from_ptr(describe(address)?.dli_fname) };
            Some(crate::os_str(name.to_bytes()).into_owned().into())
        }
    }
    windows => {
        use windows_sys::Win32::System::Memory::{MEMORY_BASIC_INFORMATION, VirtualQuery};

        fn base_of(address: usize) -> usize {
            let mut found = MEMORY_BASIC_INFORMATION::default();
            // SAFETY: the size is the structure's.
            unsafe { VirtualQuery(address as *const _, &raw mut found, size_of_val(&found)) };
            found.AllocationBase as usize
        }

        pub fn file_of(_: usize) -> Option<PathBuf> {
            None
        }
    }
}

#[cfg(target_os = "linux")]
pub use linux::*;

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::{CStr, c_int, c_void};
    use std::path::PathBuf;

    /// The file of each program and library, and what the loader added to its addresses.
    pub fn loaded() -> Vec<(PathBuf, usize)> {
        unsafe extern "C" fn add(object: *mut libc::dl_phdr_info, _: usize, all: *mut c_void) -> c_int {
            // SAFETY: the loader describes one object, and `all` is the vector below.
            unsafe {
                let name = CStr::from_ptr((*object).dlpi_name).to_bytes();
                let path = crate::os_str(if name.is_empty() { b"/proc/self/exe" } else { name }).into_owned();
                (*all.cast::<Vec<(PathBuf, usize)>>()).push((path.into(), (*object).dlpi_addr as usize));
            }
            0
        }
        let mut all = Vec::new();
        // SAFETY: see above.
        unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
        all
    }

    /// The definition of a function that comes after this library's.
    pub fn next_definition(name: &CStr) -> usize {
        // SAFETY: the name is a C string.
        unsafe { libc::dlsym(libc::RTLD_NEXT, name.as_ptr()) as usize }
    }

    /// Makes a function jump to another. Says whether that could be done.
    ///
    /// # Safety
    /// The function must have room for 16 bytes, must not be running, and must have the other's type.
    pub unsafe fn redirect(function: usize, to: usize) -> bool {
        let target = to.to_le_bytes();
        let jump: Vec<u8> = cfg_select! {
            // `movabs r11, TO; jmp r11`
            target_arch = "x86_64" => [&[0x49, 0xbb][..], &target, &[0x41, 0xff, 0xe3]].concat(),
            // `ldr x16, 8; br x16`
            target_arch = "aarch64" => [&0xd61f_0200_5800_0050u64.to_le_bytes()[..], &target].concat(),
            _ => return false,
        };
        let (pages, code) =
            (crate::traps::pages_of(function..function + jump.len()), libc::PROT_READ | libc::PROT_EXEC);
        // SAFETY: the caller's promise. Linux makes the instruction cache coherent when pages become executable.
        unsafe {
            if libc::mprotect(pages.start as *mut c_void, pages.len(), code | libc::PROT_WRITE) != 0 {
                return false;
            }
            (function as *mut u8).copy_from(jump.as_ptr(), jump.len());
            libc::mprotect(pages.start as *mut c_void, pages.len(), code) == 0
        }
    }
}

//! Pages and addresses.

use std::ops::Range;
use std::ptr::null_mut;

/// Addresses at which the system maps nothing unasked. FreeBSD scatters mappings over all that a process can address.
pub const UNUSED_ADDRESSES: Range<u64> = cfg_select! {
    target_os = "freebsd" => 0x1_2000_0000_0000..0x1_5000_0000_0000,
    _ => 0x2000_0000_0000..0x5000_0000_0000,
};

/// Zeroed pages, which cost nothing until they are touched. Their addresses stay reserved after they are dropped.
pub struct Pages {
    start: *mut u8,
    /// The same pages at other addresses, or else `start`.
    view: *mut u8,
    length: usize,
}

impl Pages {
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    pub fn view(&self) -> *mut u8 {
        self.view
    }

    /// Pages with a second view, which `traps` can close while the first stays open. A process may have only so many
    /// mappings, so after some thousands there is one view again.
    pub fn with_view(length: usize) -> Option<Pages> {
        #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
        if VIEWS.load(Relaxed) < 8192 {
            let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
            // SAFETY: a fresh mapping touches nothing that exists, and to remap none of it maps it again.
            unsafe {
                let start =
                    Some(libc::mmap(null_mut(), length, access, flags, -1, 0)).filter(|&it| it != libc::MAP_FAILED)?;
                let view = libc::mremap(start, 0, length, libc::MREMAP_MAYMOVE);
                let view = if view == libc::MAP_FAILED { start } else { view };
                VIEWS.fetch_add(usize::from(view != start), Relaxed);
                return Some(Pages { start: start.cast(), view: view.cast(), length });
            }
        }
        Pages::new(length)
    }
}

/// Asks for huge pages within a range of the process's own memory. Only Linux needs to be asked, and can be.
pub fn prefer_huge_pages(bytes: *mut u8, length: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, end) = (bytes.addr().next_multiple_of(HUGE_PAGE), (bytes.addr() + length) / HUGE_PAGE * HUGE_PAGE);
    if start < end {
        // SAFETY: the advice changes no contents, and may be refused.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(bytes.with_addr(start).cast(), end - start, libc::MADV_HUGEPAGE)
        };
    }
}

cfg_select! {
    unix => {
        use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

        static VIEWS: AtomicUsize = AtomicUsize::new(0);
        const PRIVATE: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

        impl Pages {
            pub fn new(length: usize) -> Option<Pages> {
                // SAFETY: a fresh mapping touches nothing that exists.
                let start = unsafe { libc::mmap(null_mut(), length, libc::PROT_READ | libc::PROT_WRITE, PRIVATE, -1, 0) };
                (start != libc::MAP_FAILED).then(|| Pages { start: start.cast(), view: start.cast(), length })
            }
        }

        impl Drop for Pages {
            fn drop(&mut self) {
                // SAFETY: the pages are this value's own.
                unsafe {
                    libc::mmap(self.view.cast(), self.length, libc::PROT_NONE, PRIVATE | libc::MAP_FIXED, -1, 0);
                    if self.start != self.view {
                        libc::mmap(self.start.cast(), self.length, libc::PROT_NONE, PRIVATE | libc::MAP_FIXED, -1, 0);
                        VIEWS.fetch_sub(1, Relaxed);
                    }
                }
            }
        }

        /// The size of the machine's memory.
        pub fn physical_bytes() -> u64 {
            // SAFETY: no preconditions.
            unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) as u64 * libc::sysconf(libc::_SC_PAGESIZE) as u64 }
        }
    }
    windows => {
        use windows_sys::Win32::System::Memory::{
            MEM_COMMIT, MEM_DECOMMIT, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc, VirtualFree,
        };
        use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

        impl Pages {
            pub fn new(length: usize) -> Option<Pages> {
                // SAFETY: a fresh mapping touches nothing that exists.
                let start = unsafe { VirtualAlloc(null_mut(), length, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
                (!start.is_null()).then(|| Pages { start: start.cast(), view: start.cast(), length })
            }
        }

        impl Drop for Pages {
            fn drop(&mut self) {
                // SAFETY: the pages are this value's own.
                unsafe { VirtualFree(self.start.cast(), self.length, MEM_DECOMMIT) };
            }
        }

        /// The size of the machine's memory.
        pub fn physical_bytes() -> u64 {
            let mut status = MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
            // SAFETY: the structure states its size.
            unsafe { GlobalMemoryStatusEx(&raw mut status) };
            status.ullTotalPhys
        }
    }
}

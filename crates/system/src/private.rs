//! Folders that are one user's alone.

use std::io;
use std::path::Path;

cfg_select! {
    unix => {
        use std::os::unix::ffi::OsStrExt;
        use std::os::unix::fs::{DirBuilderExt, MetadataExt};

        /// Tells apart the users who may share a home folder, as under `sudo`.
        pub fn user() -> u32 {
            // SAFETY: it has no conditions.
            unsafe { libc::geteuid() }
        }

        /// Makes the folder and its parents if need be. Fails if anybody else could have put files in it.
        pub fn folder(path: &Path) -> io::Result<()> {
            let found = path.metadata().or_else(|_| {
                path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
                std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
                path.metadata()
            })?;
            let is_private = found.uid() == user() && found.mode() & 0o022 == 0;
            if is_private { Ok(()) } else { Err(io::Error::other("another user can write to it")) }
        }

        /// The bytes that this user could still write there, if the system says.
        #[allow(clippy::useless_conversion, reason = "the widths differ between systems")]
        pub fn room(folder: &Path) -> Option<u64> {
            let path = std::ffi::CString::new(folder.as_os_str().as_bytes()).ok()?;
            // SAFETY: `statvfs` only writes to `disk`, for which zeros are valid.
            let (status, disk) = unsafe {
                let mut disk: libc::statvfs = std::mem::zeroed();
                (libc::statvfs(path.as_ptr(), &raw mut disk), disk)
            };
            (status == 0 && disk.f_blocks != 0).then(|| u64::from(disk.f_bavail).saturating_mul(disk.f_frsize.into()))
        }
    }
    windows => {
        use std::os::windows::ffi::OsStrExt;

        /// Users do not share a profile.
        pub fn user() -> u32 {
            0
        }

        /// Makes the folder and its parents if need be. It inherits the permissions of the user's profile.
        pub fn folder(path: &Path) -> io::Result<()> {
            std::fs::create_dir_all(path)
        }

        /// The bytes that this user could still write there, if the system says.
        pub fn room(folder: &Path) -> Option<u64> {
            use windows_sys::Win32::Storage::FileSystem::GetDiskFreeSpaceExW;
            let path: Vec<u16> = folder.as_os_str().encode_wide().chain([0]).collect();
            let (mut bytes, unwanted) = (0, std::ptr::null_mut());
            // SAFETY: the path ends in a zero, and the call only writes to `bytes`.
            (unsafe { GetDiskFreeSpaceExW(path.as_ptr(), &raw mut bytes, unwanted, unwanted) } != 0).then_some(bytes)
        }
    }
}

//! Files' identities, permissions and links.

use std::fs::Permissions;
use std::io;
use std::path::{Path, PathBuf};

/// The name that reads as an empty file and takes any output.
pub const NULL: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// What tells a file or folder from every other, and from itself before a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Status {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    /// Seconds and nanoseconds since 1970. Unlike the time of modification, tools do not set this one back.
    pub changed: (i64, i64),
}

/// The same for every path of one file or folder.
pub fn identity(path: &Path) -> io::Result<(u64, u64)> {
    status(path).map(|status| (status.device, status.inode))
}

cfg_select! {
    unix => {
        use std::os::unix::fs::{MetadataExt, PermissionsExt};

        pub fn status(path: &Path) -> io::Result<Status> {
            let file = path.metadata()?;
            Ok(Status { device: file.dev(), inode: file.ino(), size: file.size(), changed: (file.ctime(), file.ctime_nsec()) })
        }

        /// Unix's permissions, on the systems that have them.
        pub fn permissions(mode: u32) -> Option<Permissions> {
            Some(Permissions::from_mode(mode))
        }

        pub fn is_program(path: &Path) -> bool {
            path.metadata().is_ok_and(|file| file.is_file() && file.mode() & 0o111 != 0)
        }

        /// Gives a file a second name. A relative `original` starts at the folder of `link`.
        pub fn link(original: &Path, link: &Path) -> io::Result<()> {
            std::os::unix::fs::symlink(original, link)
        }

        /// The absolute path without links, in the form that users and tools know.
        pub fn canonical(path: &Path) -> io::Result<PathBuf> {
            path.canonicalize()
        }
    }
    windows => {
        use std::os::windows::fs::OpenOptionsExt;
        use std::os::windows::io::AsRawHandle;
        use windows_sys::Win32::Storage::FileSystem::{
            BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FileBasicInfo,
            GetFileInformationByHandle, GetFileInformationByHandleEx,
        };

        pub fn status(path: &Path) -> io::Result<Status> {
            const TICKS_PER_SECOND: i64 = 10_000_000;
            const SECONDS_BEFORE_1970: i64 = 11_644_473_600;
            let mut options = std::fs::File::options();
            let opened = options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path)?;
            let (mut file, mut times) = (BY_HANDLE_FILE_INFORMATION::default(), FILE_BASIC_INFO::default());
            let (handle, size) = (opened.as_raw_handle(), size_of_val(&times) as u32);
            // SAFETY: each call fills the structure that it is given.
            if unsafe {
                GetFileInformationByHandle(handle, &raw mut file) == 0
                    || GetFileInformationByHandleEx(handle, FileBasicInfo, (&raw mut times).cast(), size) == 0
            } {
                return Err(io::Error::last_os_error());
            }
            // FAT keeps no time of change.
            let ticks = if times.ChangeTime == 0 { times.LastWriteTime } else { times.ChangeTime };
            let joined = |high, low| u64::from(high) << 32 | u64::from(low);
            Ok(Status {
                device: file.dwVolumeSerialNumber.into(),
                inode: joined(file.nFileIndexHigh, file.nFileIndexLow),
                size: joined(file.nFileSizeHigh, file.nFileSizeLow),
                changed: (ticks / TICKS_PER_SECOND - SECONDS_BEFORE_1970, ticks % TICKS_PER_SECOND * 100),
            })
        }

        /// Unix's permissions, on the systems that have them.
        pub fn permissions(_: u32) -> Option<Permissions> {
            None
        }

        pub fn is_program(path: &Path) -> bool {
            path.is_file()
        }

        /// Gives a file a second name. A relative `original` starts at the folder of `link`.
        pub fn link(original: &Path, link: &Path) -> io::Result<()> {
            // Symbolic links take a privilege, and hard ones stay on one volume.
            let original = link.with_file_name(original);
            std::fs::hard_link(&original, link).or_else(|_| {
                io::copy(&mut std::fs::File::open(&original)?, &mut std::fs::File::create_new(link)?).map(drop)
            })
        }

        /// The absolute path without links, in the form that users and tools know.
        pub fn canonical(path: &Path) -> io::Result<PathBuf> {
            dunce::canonicalize(path)
        }
    }
}

//! Files' identities, permissions and links.

use std::fs::Permissions;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The name that reads as an empty file and takes any output.
pub const NULL: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// Where tools put their temporary files.
pub const TEMPORARY_VARIABLES: &[&str] = if cfg!(windows) { &["TMP", "TEMP", "TMPDIR"] } else { &["TMPDIR"] };

/// Whether this is a pipe, a terminal or the like, which can be written but not replaced.
pub fn is_device(path: &Path) -> bool {
    if cfg!(windows) {
        return std::path::absolute(path).is_ok_and(|path| path.as_os_str().as_encoded_bytes().starts_with(br"\\.\"));
    }
    let is_descriptor = path.starts_with("/dev/fd") || path.parent().is_some_and(|folder| folder == "/dev");
    path.metadata().is_ok_and(|file| !file.is_dir() && (!file.is_file() || is_descriptor))
}

/// A bare name as the search of `PATH` finds it, which on Windows adds a suffix.
pub fn on_path(program: &Path) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).find_map(|folder| program_at(&folder.join(program)))
}

/// The file that starts when this path is run.
pub fn program_at(path: &Path) -> Option<PathBuf> {
    let suffixed = cfg!(windows).then(|| path.with_added_extension("exe"));
    suffixed.into_iter().chain([path.to_owned()]).find(|path| path.is_file())
}

/// Whether it starts as a program of ELF, Mach-O or PE does.
pub fn is_machine_code(path: &Path) -> bool {
    let mut start = [0; 2];
    let is_read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read && [*b"\x7fE", *b"\xcf\xfa", *b"\xca\xfe", *b"MZ"].contains(&start)
}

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

        pub fn may_be_run(path: &Path) -> bool {
            path.metadata().is_ok_and(|file| file.mode() & 0o111 != 0)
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

        /// Has this process and its children look there before the system's own folder.
        pub fn search_for_dlls_in(folder: &Path) {
            let name: Vec<u16> = std::os::windows::ffi::OsStrExt::encode_wide(folder.as_os_str()).chain([0]).collect();
            // SAFETY: the name ends in a zero.
            unsafe { windows_sys::Win32::System::LibraryLoader::SetDllDirectoryW(name.as_ptr()) };
        }

        /// Unix's permissions, on the systems that have them.
        pub fn permissions(_: u32) -> Option<Permissions> {
            None
        }

        pub fn may_be_run(path: &Path) -> bool {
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

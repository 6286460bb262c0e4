//! The libraries that `warpcc run` puts in the place of NVIDIA's.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::{Path, PathBuf};
use std::process::Command;

macro_rules! built {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

/// The stand-in, and an almost empty library with the name of each release of the runtime.
static LIBRARIES: [&[u8]; 4] =
    [super::stand_in::BYTES, built!("libcudart.so.11.0"), built!("libcudart.so.12"), built!("libcudart.so.13")];

/// It has to live as long as the program.
#[derive(Default)]
pub struct Preloaded {
    libraries: Vec<PathBuf>,
    open_files: Vec<File>,
}

impl Preloaded {
    /// The libraries are kept in memory, so no folder has to be writable or allow execution, and nothing is left behind.
    pub fn add_stand_in(&mut self) -> io::Result<()> {
        for bytes in LIBRARIES {
            let library = self.path_of(in_memory(bytes)?)?;
            self.libraries.push(library);
        }
        Ok(())
    }

    /// A library of the same soname that is loaded wins over any other. One that asks for `libnvrtc.so` searches.
    pub fn add_nvrtc(&mut self, command: &mut Command, library: &Path) -> io::Result<()> {
        let mut folder = library.parent().unwrap_or(library).to_owned();
        // The loader's lists have no way to quote these.
        if folder.as_os_str().as_encoded_bytes().iter().any(|byte| b" :;$".contains(byte)) {
            folder = self.path_of(File::open(folder)?)?;
        }
        self.libraries.push(folder.join(library.file_name().unwrap_or_default()));
        let inherited = env::var_os("LD_LIBRARY_PATH").filter(|list| !list.is_empty());
        command.env(
            "LD_LIBRARY_PATH",
            [folder.into()].into_iter().chain(inherited).collect::<Vec<_>>().join(":".as_ref()),
        );
        Ok(())
    }

    pub fn apply(&self, command: &mut Command) {
        if self.libraries.is_empty() {
            return;
        }
        let own = self.libraries.iter().map(OsString::from);
        command
            .env("LD_PRELOAD", env::var_os("LD_PRELOAD").into_iter().chain(own).collect::<Vec<_>>().join(":".as_ref()));
        // AddressSanitizer otherwise refuses to start behind a preloaded library.
        let mut sanitizer = OsString::from("verify_asan_link_order=0:");
        sanitizer.push(env::var_os("ASAN_OPTIONS").unwrap_or_default());
        command.env("ASAN_OPTIONS", sanitizer);
    }

    fn path_of(&mut self, file: File) -> io::Result<PathBuf> {
        let path = Path::new("/proc").join(std::fs::read_link("/proc/self")?).join(format!("fd/{}", file.as_raw_fd()));
        self.open_files.push(file);
        Ok(path)
    }
}

fn in_memory(bytes: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    let mut file = match unsafe { libc::memfd_create(c"warpcc-cudart".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(bytes).map(|()| file)
}

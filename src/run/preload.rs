//! The libraries that `warpcc run` puts in the place of NVIDIA's.

use crate::exec::Temporary;
use std::env;
use std::ffi::{OsStr, OsString};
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

/// The stand-in, which has the driver's name, and an almost empty library with the name of each release of the runtime.
static LIBRARIES: [&[u8]; 4] =
    [super::stand_in::BYTES, built!("libcudart.so.13"), built!("libcudart.so.12"), built!("libcudart.so.11.0")];

/// What a linker or `dlopen` may search for, with the index of the library.
const FILE_NAMES: [(&str, usize); 3] = [("libcuda.so", 0), ("libcuda.so.1", 0), ("libcudart.so", 1)];

/// It has to live as long as the program.
#[derive(Default)]
pub struct Preloaded {
    libraries: Vec<PathBuf>,
    open_files: Vec<File>,
    folder: Option<Temporary>,
}

impl Preloaded {
    /// The libraries are kept in memory, so no folder has to be writable or allow execution, and nothing is left behind.
    pub fn add_stand_in(&mut self) -> io::Result<()> {
        let paths = LIBRARIES.iter().map(|bytes| self.path_of(in_memory(bytes)?)).collect::<io::Result<Vec<_>>>()?;
        // Only a program that searches for the driver, or is written in Python, needs the folder.
        self.folder = Temporary::folder_in(&env::temp_dir()).ok();
        if let Some(folder) = self.folder.as_ref().map(Temporary::path) {
            FILE_NAMES.iter().try_for_each(|&(name, index)| system::file::link(&paths[index], &folder.join(name)))?;
            std::fs::write(folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        }
        self.libraries.extend(paths);
        Ok(())
    }

    /// Where a linker finds the stand-in for the driver.
    pub fn driver_folder(&self) -> Option<&Path> {
        self.folder.as_ref().map(Temporary::path)
    }

    /// A library of the same soname that is loaded wins over any other. One that asks for `libnvrtc.so` searches.
    pub fn add_nvrtc(&mut self, command: &mut Command, library: &Path) -> io::Result<()> {
        let mut folder = library.parent().unwrap_or(library).to_owned();
        // The loader's lists have no way to quote these.
        if folder.as_os_str().as_encoded_bytes().iter().any(|byte| b" :;$".contains(byte)) {
            folder = self.path_of(File::open(folder)?)?;
        }
        self.libraries.push(folder.join(library.file_name().unwrap_or_default()));
        prepend(command, "LD_LIBRARY_PATH", folder.as_os_str());
        Ok(())
    }

    pub fn apply(&self, command: &mut Command) {
        if self.libraries.is_empty() {
            return;
        }
        for list in ["LD_LIBRARY_PATH", "LIBRARY_PATH", "PYTHONPATH"] {
            self.driver_folder().inspect(|folder| prepend(command, list, folder.as_os_str()));
        }
        command.envs(self.driver_folder().map(|folder| ("TRITON_LIBCUDA_PATH", folder)));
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

fn prepend(command: &mut Command, list: &str, folder: &OsStr) {
    let own = command.get_envs().find(|(name, _)| *name == list).and_then(|(_, value)| value.map(OsString::from));
    let rest = own.or_else(|| env::var_os(list)).filter(|rest| !rest.is_empty());
    command.env(list, [folder.to_owned()].into_iter().chain(rest).collect::<Vec<_>>().join(":".as_ref()));
}

fn in_memory(bytes: &[u8]) -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    let mut file = match unsafe { libc::memfd_create(c"warpcc-cudart".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => return Err(io::Error::last_os_error()),
        descriptor => unsafe { File::from_raw_fd(descriptor) },
    };
    file.write_all(bytes).map(|()| file)
}

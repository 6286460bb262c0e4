//! Puts warpcc's libraries in the place of NVIDIA's where the loader cannot preload them as Linux's does.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Default)]
pub struct Preloaded {
    libraries: Vec<PathBuf>,
}

impl Preloaded {
    pub fn add_stand_in(&mut self) -> io::Result<()> {
        super::stand_in::place().map(|files| self.libraries.extend(files))
    }

    pub fn driver_folder(&self) -> Option<&Path> {
        None
    }

    pub fn add_nvrtc(&mut self, _: &mut Command, library: &Path) -> io::Result<()> {
        self.libraries.push(library.to_owned());
        Ok(())
    }

    pub fn apply(&self, command: &mut Command) {
        let imported = super::inspect::imported_libraries(command.get_program().as_ref());
        let mut libraries = Vec::from_iter(&self.libraries);
        libraries.sort_by_key(|library| !imported.iter().any(|name| library.ends_with(name)));
        let folders: Vec<_> = libraries.iter().filter_map(|library| library.parent()).map(Path::to_owned).collect();
        super::search_first(command, &folders);
        // A real driver is in the system's folder, which comes before `PATH`.
        #[cfg(windows)]
        folders.iter().find(|it| it.join("nvcuda.dll").exists()).inspect(|it| system::file::search_for_dlls_in(it));
    }
}

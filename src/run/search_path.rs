//! Puts warpcc's libraries in the place of NVIDIA's where the loader cannot preload them as Linux's does.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(Default)]
pub struct Preloaded {
    folders: Vec<PathBuf>,
}

impl Preloaded {
    pub fn add_stand_in(&mut self) -> io::Result<()> {
        super::stand_in::place().map(|folder| self.folders.extend(folder))
    }

    pub fn driver_folder(&self) -> Option<&Path> {
        None
    }

    pub fn add_nvrtc(&mut self, _: &mut Command, library: &Path) -> io::Result<()> {
        self.folders.extend(library.parent().map(Path::to_owned));
        Ok(())
    }

    pub fn apply(&self, command: &mut Command) {
        super::search_first(command, &self.folders);
    }
}

//! The user's outputs. A build that fails or is interrupted leaves the earlier ones as they were.

use super::{Executor, Temporary, process};
use crate::plan::Writing;
use compiler::Failed;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

impl Executor<'_> {
    /// Has `create` make the file, at the path that it is given. Devices and pipes are written directly.
    pub(super) fn produce(
        &self,
        output: &Path,
        writing: Writing,
        create: impl FnOnce(&Path) -> Result<(), Failed>,
    ) -> Result<(), Failed> {
        if output == "-" {
            let folder = self.written(output, Temporary::folder_in(self.temporary_dir))?;
            let file = folder.path().join("-");
            return create(&file).and_then(|()| self.publish(output, &self.read(&file)?));
        }
        let dir = output.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(".".as_ref());
        match output.metadata() {
            Ok(metadata) if metadata.is_dir() => return self.written(output, Err(io::ErrorKind::IsADirectory.into())),
            _ if system::file::is_device(output) => return create(output),
            _ => self.written(output, dir.metadata())?,
        };
        if writing == Writing::InPlace {
            let place = self.written(output, Temporary::in_place_of(output, dir))?;
            return create(output).map(|()| place.keep());
        }
        // The file has its own name from the start, since tools record that and name other files after it.
        let folder = self.written(output, Temporary::folder_in(dir))?;
        create(&folder.path().join(output.file_name().unwrap_or_default()))?;
        let move_out =
            |made: io::Result<fs::DirEntry>| made.and_then(|it| fs::rename(it.path(), dir.join(it.file_name())));
        self.written(output, process::uninterrupted(|| fs::read_dir(folder.path())?.try_for_each(move_out)))
    }

    /// Writes an output whole or not at all.
    pub(super) fn publish(&self, output: &Path, bytes: &[u8]) -> Result<(), Failed> {
        if output == "-" {
            let mut stdout = io::stdout().lock();
            return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failed),
                result => self.written("standard output".as_ref(), result),
            };
        }
        self.produce(output, Writing::Staged, |staged| {
            // On Windows the file is new, or a device that cannot be cut short.
            let opened = File::options().write(true).create(true).truncate(cfg!(unix)).open(staged);
            self.written(output, opened.and_then(|mut file| file.write_all(bytes)))
        })
    }
}

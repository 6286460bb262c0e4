//! Puts the libraries that warpcc carries on the disk.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// `other_names` are for the same folder. A damaged copy is replaced; programs that have it loaded keep theirs.
pub fn place(file: &Path, bytes: &[u8], other_names: &[&str]) -> io::Result<()> {
    let is_whole = |file: &Path| fs::read(file).is_ok_and(|found| found == bytes);
    // Another warpcc may have been quicker, and Windows replaces no library that is loaded.
    let unless_whole = |file: &Path, error| if is_whole(file) { Ok(()) } else { Err(error) };
    let (folder, mut names) = (file.parent().unwrap_or(file), tempfile::Builder::new());
    if !is_whole(file) {
        fs::create_dir_all(folder)?;
        system::file::permissions(0o755).into_iter().for_each(|permissions| _ = names.permissions(permissions));
        let mut copy = names.tempfile_in(folder)?;
        copy.write_all(bytes)?;
        copy.into_temp_path().persist(file).or_else(|failure| unless_whole(file, failure.error))?;
    }
    let original = Path::new(file.file_name().unwrap_or_default());
    for link in other_names.iter().map(|name| folder.join(name)).filter(|link| !is_whole(link)) {
        let made = names.make_in(folder, |name| system::file::link(original, name))?;
        made.persist(&link).or_else(|failure| unless_whole(&link, failure.error))?;
    }
    Ok(())
}

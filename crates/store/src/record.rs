//! A JSON file that states its format and has a checksum.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use std::io::{self, Write};
use std::path::Path;

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    format: u32,
    checksum: String,
    #[serde(borrow)]
    value: &'a RawValue,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Unread {
    Absent,
    Damaged,
    OtherFormat(u32),
}

pub fn read<T: DeserializeOwned>(file: &Path, format: u32) -> Result<T, Unread> {
    let bytes = std::fs::read(file).map_err(|_| Unread::Absent)?;
    match serde_json::from_slice::<Record>(&bytes) {
        Ok(record) if record.format != format => Err(Unread::OtherFormat(record.format)),
        Ok(Record { checksum, value, .. }) if checksum == crate::digest([value.get()]) => {
            serde_json::from_str(value.get()).map_err(|_| Unread::Damaged)
        }
        _ => Err(Unread::Damaged),
    }
}

/// The file appears whole or not at all.
pub fn write(file: &Path, format: u32, value: &impl Serialize) -> io::Result<()> {
    write_with_mode(file, format, value, 0o666)
}

pub(crate) fn write_with_mode(file: &Path, format: u32, value: &impl Serialize, mode: u32) -> io::Result<()> {
    let value = &*serde_json::value::to_raw_value(value)?;
    let bytes = serde_json::to_vec(&Record { format, checksum: crate::digest([value.get()]), value })?;
    let folder = file.parent().unwrap_or(file);
    std::fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    system::file::permissions(mode).into_iter().for_each(|permissions| _ = builder.permissions(permissions));
    let mut staged = builder.tempfile_in(folder)?;
    staged.write_all(&bytes)?;
    Ok(staged.persist(file).map(drop)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_damage_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("record");
        assert_eq!(read::<u32>(&file, 1), Err(Unread::Absent));
        write(&file, 1, &("text", 42)).unwrap();
        let read = |format| read::<(String, u32)>(&file, format);
        assert_eq!((read(1), read(2)), (Ok(("text".into(), 42)), Err(Unread::OtherFormat(1))));
        let whole = std::fs::read(&file).unwrap();
        for at in 0..whole.len() {
            for damaged in [whole[..at].to_vec(), [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat()] {
                std::fs::write(&file, damaged).unwrap();
                assert!(read(1).is_err());
            }
        }
    }
}

//! Some of this machine's files, with the folders and links on the way to them, so that each path means the same elsewhere.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

#[derive(Serialize, Deserialize)]
enum Node {
    Folder,
    Link(PathBuf),
    File { size: usize, modified: u64 },
}

/// By absolute paths without links.
#[derive(Default, Serialize, Deserialize)]
pub struct Tree(BTreeMap<PathBuf, Node>);

impl Tree {
    /// What does not exist is left out, and so is what a folder holds.
    pub fn add(&mut self, path: &Path) {
        // This also rules out a circle of links.
        if path.metadata().is_ok_and(|it| it.is_file() || it.is_dir()) {
            let _ = std::env::current_dir().and_then(|folder| self.follow(folder, path));
        }
    }

    fn follow(&mut self, mut here: PathBuf, path: &Path) -> io::Result<PathBuf> {
        for component in path.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => drop(here.pop()),
                Component::RootDir | Component::Prefix(_) => here.push(component),
                Component::Normal(name) => {
                    let next = here.join(name);
                    if !self.0.contains_key(&next) {
                        let node = match next.symlink_metadata()? {
                            status if status.is_symlink() => Node::Link(next.read_link()?),
                            status if status.is_dir() => Node::Folder,
                            _ => Node::File { size: 0, modified: 0 },
                        };
                        self.0.insert(next.clone(), node);
                    }
                    here = match &self.0[&next] {
                        Node::Link(target) => self.follow(here, &target.clone())?,
                        _ => next,
                    };
                }
            }
        }
        Ok(here)
    }

    /// Each folder comes before what it holds.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    /// The files' contents, end to end. A time is kept only as far as it can matter, so that touching a file changes nothing.
    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let (mut all, mut copies) = (Vec::new(), BTreeMap::<u128, Vec<u64>>::new());
        for (path, node) in &mut self.0 {
            let Node::File { size, modified } = node else { continue };
            let bytes = fs::read(path)?;
            let time = path.metadata()?.modified()?.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs());
            // To `#pragma once`, copies with the same time are one file.
            let times = copies.entry(store::key(&bytes)).or_default();
            times.push(time);
            let rank = times.iter().take_while(|&&other| other != time).count() as u64;
            (*size, *modified) = (bytes.len(), rank);
            all.extend(bytes);
        }
        if memchr::memmem::find(&all, b"__TIMESTAMP__").is_some() {
            for (path, node) in &mut self.0 {
                if let Node::File { modified, .. } = node {
                    *modified =
                        path.metadata()?.modified()?.duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs());
                }
            }
        }
        Ok(all)
    }

    /// Overwrites files anywhere, so it is only for the sandbox of a build server.
    pub fn write(&self, mut contents: &[u8]) -> io::Result<()> {
        for (path, node) in &self.0 {
            match *node {
                Node::Folder => fs::create_dir_all(path)?,
                Node::Link(ref target) if path.read_link().is_ok_and(|there| there == *target) => {}
                Node::Link(ref target) => system::file::link(target, path)?,
                Node::File { size, modified } => {
                    let mut file = File::create(path)?;
                    file.write_all(contents.split_off(..size).ok_or(io::ErrorKind::UnexpectedEof)?)?;
                    file.set_modified(UNIX_EPOCH + Duration::from_secs(modified))?;
                }
            }
        }
        Ok(())
    }
}

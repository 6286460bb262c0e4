//! All that a pass has observed of the world, in order.
//!
//! The preprocessor's state is a function of its settings and of these observations. So where an earlier pass's
//! observations can all be made again, this pass would come to the same state, and may take that from a snapshot.
//! Files count by their contents. One that is still being read counts only as far as it has been.

use super::files::{Files, Place, Slot, Text};
use super::{Config, Input};
use base::{FileId, HashMap, Origin};
use serde::{Deserialize, Serialize};
use std::hash::Hash;
use std::path::Path;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

const ORIGINS: [Origin; 5] = [Origin::User, Origin::System, Origin::StandardLibrary, Origin::Toolkit, Origin::BuiltIn];

/// The index of the source among [`Trail::found`].
const MAIN: u32 = 0;

/// Files go by their indices in [`Trail::found`].
#[derive(Serialize, Deserialize)]
enum Step<'s> {
    /// `twin` is the first file that `#pragma once` takes for the one that was found.
    Look {
        path: &'s str,
        origin: u8,
        twin: Option<u32>,
    },
    Whole {
        file: u32,
        digest: [u8; 16],
    },
    Answer {
        operator: &'s str,
        operand: &'s str,
        value: u64,
    },
    MainName(&'s [u8]),
    /// A place for a snapshot, with how far each open file has been read.
    Stop {
        open: Vec<(u32, u32)>,
        digest: [u8; 16],
    },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Look(Slot),
    Whole(u32),
}

#[derive(Clone, Copy)]
pub(super) struct Stop {
    /// Of the settings and of all steps so far.
    pub digest: u128,
    steps: usize,
    found: usize,
}

pub(super) struct Trail<'a> {
    files: &'a Files<'a>,
    config: &'a Config<'a>,
    /// The digest of all that is no step.
    pub settings: u128,
    steps: Vec<u8>,
    /// Each with the length that the steps had before it.
    facts: HashMap<Fact, usize>,
    pub found: Vec<(Slot, &'a Text)>,
    indices: HashMap<FileId, u32>,
    twins: HashMap<(u64, u128), u32>,
    pub stops: Vec<Stop>,
    /// Something has happened that no step can say, so there will be no more stops.
    pub is_lost: bool,
}

pub(super) fn digest_of(parts: impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    parts.hash(&mut hasher);
    hasher.digest128()
}

/// Paths that compare equal may be spelled differently, so they count as they print.
fn settings(files: &Files, config: &Config) -> u128 {
    let inputs = config.inputs.iter().map(|input| match input {
        Input::Text { name, text } => digest_of((0, name, text)),
        Input::Isolated { name, text } => digest_of((1, name, text)),
        Input::Main(_) => 0,
        Input::Include(_) | Input::Macros(_) | Input::Library { .. } => digest_of(format!("{input:?}")),
    });
    let Config { inputs: _, search, features, gnu_extensions, microsoft_extensions, text_only, now: _ } = config;
    let reading = (files.dialect, files.charsets, &files.session.sources.names_in_macros);
    let rest =
        format!("{:?}", (search, features.operators(), gnu_extensions, microsoft_extensions, text_only, reading));
    digest_of((inputs.collect::<Vec<_>>(), rest))
}

impl<'a> Trail<'a> {
    /// `None` if there is no source to read.
    pub fn new(files: &'a Files<'a>, config: &'a Config<'a>) -> Option<Self> {
        let Some(Input::Main(source)) = config.inputs.last() else { return None };
        let slot = files.slot((source, Place::Disk(Origin::User)));
        let main = files.text(slot).ok()??;
        let (steps, facts, found, indices, twins, stops) = Default::default();
        let settings = settings(files, config);
        let mut trail = Trail { files, config, settings, steps, facts, found, indices, twins, stops, is_lost: false };
        trail.add_found(slot, main);
        Some(trail)
    }

    pub fn main(&self) -> &'a base::SourceFile {
        self.source(MAIN)
    }

    fn source(&self, file: u32) -> &'a base::SourceFile {
        self.files.session.sources.file(self.found[file as usize].1.id)
    }

    /// The steps up to the last stop.
    pub fn steps(&self) -> &[u8] {
        &self.steps[..self.stops.last().map_or(0, |stop| stop.steps)]
    }

    fn add(&mut self, step: &Step) {
        self.steps = postcard::to_extend(step, std::mem::take(&mut self.steps)).expect("a vector takes any step");
    }

    fn is_new(&mut self, fact: Fact) -> bool {
        !self.is_lost && *self.facts.entry(fact).or_insert(self.steps.len()) == self.steps.len()
    }

    /// Returns its twin.
    fn add_found(&mut self, slot: Slot, text: &'a Text) -> u32 {
        let index = self.found.len() as u32;
        self.found.push((slot, text));
        self.indices.insert(text.id, index);
        *self.twins.entry((text.modified, text.digest)).or_insert(index)
    }

    pub fn look(&mut self, slot: Slot) {
        if !self.is_new(Fact::Look(slot)) {
            return;
        }
        let (path, place) = self.files.key(slot);
        let origin = ORIGINS.iter().position(|&origin| place == Place::Disk(origin));
        match (path.to_str(), origin, self.files.text(slot)) {
            // Under another name, the source would not find itself there.
            (Some(path), Some(origin), Ok(text)) if slot != self.found[MAIN as usize].0 => {
                let twin = text.map(|text| self.add_found(slot, text));
                self.add(&Step::Look { path, origin: origin as u8, twin });
            }
            _ => self.is_lost = true,
        }
    }

    /// All of the file's text has mattered.
    pub fn whole(&mut self, file: FileId) {
        if let Some(&file) = self.indices.get(&file)
            && self.is_new(Fact::Whole(file))
        {
            self.add(&Step::Whole { file, digest: self.found[file as usize].1.digest.to_le_bytes() });
        }
    }

    pub fn answer(&mut self, operator: &str, operand: &str, value: u64) {
        self.add(&Step::Answer { operator, operand, value });
    }

    pub fn main_name(&mut self) {
        self.add(&Step::MainName(self.main().path.as_os_str().as_encoded_bytes()));
    }

    /// `open` has the offset that each open file has been read to, which is the start of a line.
    pub fn stop(&mut self, open: impl Iterator<Item = (FileId, u32)>) -> Option<Stop> {
        let open: Vec<_> =
            open.map(|(file, offset)| Some((*self.indices.get(&file)?, offset))).collect::<Option<_>>()?;
        let read = |&(file, offset): &(u32, u32)| {
            self.source(file).text.get(..offset as usize).filter(|text| text.ends_with('\n'))
        };
        let texts: Vec<&str> = open.iter().map(read).collect::<Option<_>>().filter(|_| !self.is_lost)?;
        // The source's folder decides where its headers are looked for.
        let folder = self.main().path.parent().filter(|_| !open.is_empty()).map(Path::as_os_str);
        self.add(&Step::Stop { open, digest: digest_of((texts, folder)).to_le_bytes() });
        let (earlier, from) = self.stops.last().map_or((self.settings, 0), |stop| (stop.digest, stop.steps));
        let digest = digest_of((earlier, xxh3_128(&self.steps[from..])));
        self.stops.push(Stop { digest, steps: self.steps.len(), found: self.found.len() });
        self.stops.last().copied()
    }

    /// Makes the observations of an earlier trail for as long as they come out the same. The error says which did not.
    pub fn follow(&mut self, mut earlier: &[u8]) -> Result<(), String> {
        let _turn = self.files.following.lock();
        while let Ok((step, rest)) = postcard::take_from_bytes::<Step>(earlier) {
            let (start, stops) = (self.steps.len(), self.stops.len());
            self.repeat(&step);
            if self.steps[start..] != earlier[..earlier.len() - rest.len()] {
                self.stops.truncate(stops);
                return Err(self.difference(&step));
            }
            earlier = rest;
        }
        Ok(())
    }

    fn repeat(&mut self, step: &Step) {
        let id = |file: u32| self.found[file as usize].1.id;
        match *step {
            Step::Look { path, origin, .. } => {
                self.look(self.files.slot((path.as_ref(), Place::Disk(ORIGINS[usize::from(origin)]))))
            }
            Step::Whole { file, .. } => self.whole(id(file)),
            Step::Answer { operator, operand, .. } => {
                if let Ok(value) = self.config.features.answer(operator, operand, &Vec::new) {
                    self.answer(operator, operand, value);
                }
            }
            Step::MainName(_) => self.main_name(),
            Step::Stop { ref open, .. } => {
                let open: Vec<_> = open.iter().map(|&(file, offset)| (id(file), offset)).collect();
                self.stop(open.into_iter());
            }
        }
    }

    fn difference(&self, step: &Step) -> String {
        let name = |file: u32| self.source(file).path.display().to_string();
        match *step {
            Step::Look { path, twin: None, .. } => format!("{path} has appeared"),
            Step::Look { path, .. } => format!("{path} has gone or changed"),
            Step::Whole { file, .. } => format!("{} has changed", name(file)),
            Step::Answer { operator, operand, .. } => format!("{operator}({operand}) has changed"),
            Step::MainName(_) => "the source's name has changed".into(),
            Step::Stop { ref open, .. } => {
                format!("{} has changed", open.iter().map(|&(file, _)| name(file)).collect::<Vec<_>>().join(" or "))
            }
        }
    }

    /// Forgets all that came after the first `stops` stops.
    pub fn go_back(&mut self, stops: usize) {
        self.stops.truncate(stops);
        let (steps, found) = self.stops.last().map_or((0, 1), |stop| (stop.steps, stop.found));
        self.steps.truncate(steps);
        self.found.truncate(found);
        self.facts.retain(|_, &mut start| start < steps);
        self.indices.retain(|_, &mut index| (index as usize) < found);
        self.twins.retain(|_, &mut index| (index as usize) < found);
        self.is_lost = false;
    }
}

//! The build cache as the steps of one source use it: keys with named parts, so that a miss can be explained.

use base::trace::Trace;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use store::Shelf;
use syntax::preprocess::Keeper;

pub struct Cache {
    pub shelf: Shelf,
    /// The digest of the variables that a tool may read.
    pub environment: u128,
}

impl Keeper for Cache {
    fn load(&self, key: u128) -> Option<Vec<u8>> {
        self.shelf.load(key)
    }

    fn save(&self, key: u128, parts: &[&[u8]]) {
        self.shelf.save(key, parts);
    }
}

/// One run of a tool, by all that its result depends on.
#[derive(Clone)]
pub struct Step<'a> {
    /// Or why there is none for it.
    cache: Result<&'a Cache, &'static str>,
    trace: &'a Trace,
    source: &'a Path,
    /// What it makes of the source. No part of the key.
    name: String,
    parts: Vec<(&'static str, u128)>,
}

impl<'a> Step<'a> {
    pub fn new(cache: Option<&'a Cache>, trace: &'a Trace, source: &'a Path, name: String) -> Self {
        let parts = cache.map(|cache| ("the environment", cache.environment)).into_iter().collect();
        Step { cache: cache.ok_or("the cache is off"), trace, source, name, parts }
    }

    #[must_use]
    pub fn with<T: Hash>(self, name: &'static str, part: impl FnOnce() -> T) -> Self {
        self.only_with(name, || Ok(part()))
    }

    /// The error says why the result cannot be kept.
    #[must_use]
    pub fn only_with<T: Hash>(mut self, name: &'static str, part: impl FnOnce() -> Result<T, &'static str>) -> Self {
        self.cache =
            self.cache.and_then(|cache| part().map(|part| self.parts.push((name, store::key(part)))).map(|()| cache));
        self
    }

    pub fn load<T: serde::de::DeserializeOwned>(&self) -> Option<(Vec<u8>, T)> {
        let mut bytes = self.cache.ok()?.load(store::key(&self.parts))?;
        let length = u64::from_le_bytes(*bytes.last_chunk()?) as usize;
        let details = postcard::from_bytes(bytes.get(length..)?).ok()?;
        bytes.truncate(length);
        Some((bytes, details))
    }

    /// `output` is the bulk of the result.
    pub fn save(&self, output: &[u8], details: &impl serde::Serialize) {
        if let (Ok(cache), Ok(details)) = (self.cache, postcard::to_allocvec(details)) {
            cache.save(store::key(&self.parts), &[output, &details, &(output.len() as u64).to_le_bytes()]);
        }
    }

    pub fn is_kept(&self) -> bool {
        self.cache.is_ok()
    }

    /// For a result that a tool reads from the cache's folder. Other bytes follow it there.
    pub fn save_file(&self, bytes: &[u8]) {
        self.cache.iter().for_each(|cache| cache.save(store::key(&self.parts), &[bytes]));
    }

    pub fn file(&self) -> Option<PathBuf> {
        self.cache.ok()?.shelf.file(store::key(&self.parts))
    }

    pub fn note_reuse(&self) {
        drop(self.trace.span("cache", || format!("{}: reused", self.name)));
    }

    /// Says in the trace how the key differs from that of this step's last run.
    pub fn note_run(&self) {
        let record = store::key((self.source.as_os_str(), &self.name));
        let digests: Vec<_> = self.parts.iter().map(|(_, digest)| digest.to_le_bytes()).collect();
        let why = |cache: &Cache| {
            let Some(last) = cache.load(record) else { return "this warpcc has not built it before".into() };
            let pairs = self.parts.iter().zip(&digests).zip(last.as_chunks().0);
            let changed: Vec<_> = pairs.filter(|((_, new), old)| new != old).map(|((part, _), _)| part.0).collect();
            if changed.is_empty() {
                "its entry has gone or shows lines that have changed".into()
            } else {
                changed.join(" and ") + " changed"
            }
        };
        drop(
            self.trace
                .span("cache", || format!("{}: built, since {}", self.name, self.cache.map_or_else(String::from, why))),
        );
        if let Ok(cache) = self.cache {
            cache.save(record, &[digests.as_flattened()]);
        }
    }
}

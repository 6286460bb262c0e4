//! Starts a pass where an earlier one's [trail](super::trail) and its own part, and leaves trails and snapshots for later.
//!
//! A snapshot is large, so one is taken only at the last stop that two passes have shared. The exception is the stop
//! before the source, which all files with these settings share.

use super::files::Files;
use super::trail::{Trail, digest_of};
use super::{Config, Preprocessor};
use base::{FileId, Origin};

/// Less header text than this is read faster than a snapshot is found.
const BYTES_BETWEEN_STOPS: usize = if cfg!(test) { 1 } else { 16 << 10 };
/// A further snapshot has to hold this part more than the one that was used.
const LEAST_GROWTH: usize = 16;

/// Keeps bytes between runs of one build of warpcc. It may lose them, but never changes them.
pub trait Keeper: Sync {
    fn load(&self, key: u128) -> Option<Vec<u8>>;
    fn save(&self, key: u128, parts: &[&[u8]]);
}

pub(super) struct State<'a> {
    keeper: &'a dyn Keeper,
    pub trail: Trail<'a>,
    /// The files of the inputs that are text.
    pub own: Vec<FileId>,
    pub bytes_since_stop: usize,
    /// The stop at which to take a snapshot, and the number of tokens from which that is worth it.
    wanted: Option<(u128, usize)>,
    /// The digest of the trail that is kept under the source's name.
    kept: Option<u128>,
}

/// What a trail is filed under, from the most likely to be shared for long.
#[derive(Clone, Copy)]
enum Label {
    Name,
    FirstInclude,
    Settings,
}

impl<'a> State<'a> {
    pub fn new(files: &'a Files<'a>, config: &'a Config<'a>) -> Option<Self> {
        let (keeper, trail) = (files.keeper?, Trail::new(files, config)?);
        Some(State { keeper, trail, own: Vec::new(), bytes_since_stop: 0, wanted: None, kept: None })
    }

    /// It only finds a trail to try, so it need not be exact.
    fn key(&self, label: Label) -> u128 {
        let main = self.trail.main();
        let detail = match label {
            Label::Name => main.path.as_os_str().as_encoded_bytes(),
            Label::FirstInclude => {
                let include = main.text.find("#include").unwrap_or(0);
                &main.text.as_bytes()[..include + main.text[include..].find('\n').unwrap_or(0)]
            }
            Label::Settings => &[],
        };
        digest_of((self.trail.settings, label as u8, detail))
    }

    pub fn save_trail(&self) {
        let steps = self.trail.steps();
        if self.trail.stops.len() > 1 && self.kept != Some(digest_of(steps)) {
            [Label::Name, Label::FirstInclude]
                .into_iter()
                .for_each(|label| self.keeper.save(self.key(label), &[steps]));
        }
    }
}

/// How far a snapshot has taken the pass.
#[derive(PartialEq)]
pub(super) enum Progress {
    None,
    BeforeSource,
    InSource,
}

impl<'a> Preprocessor<'a> {
    pub(super) fn observe(&mut self, observation: impl FnOnce(&mut Trail<'a>)) {
        if let Some(state) = self.resume.as_mut().filter(|state| !state.trail.is_lost) {
            observation(&mut state.trail);
        }
    }

    /// To be called first.
    pub(super) fn resume(&mut self) -> Progress {
        let Some(mut state) = self.resume.take() else { return Progress::None };
        let trace = &self.session.sources.trace;
        let span = trace.span("phase", || "resume".into());
        let named = state.keeper.load(state.key(Label::Name));
        state.kept = named.as_deref().map(digest_of);
        let other = |label| state.keeper.load(state.key(label));
        let earlier = named.or_else(|| other(Label::FirstInclude)).or_else(|| other(Label::Settings));
        let followed = earlier.ok_or("these settings are new".into()).and_then(|steps| state.trail.follow(&steps));
        let shared = state.trail.stops.last().map(|stop| stop.digest);
        let snapshot = loop {
            let Some(stop) = state.trail.stops.last() else { break None };
            match state.keeper.load(stop.digest) {
                None => drop(state.trail.stops.pop()),
                found => break found,
            }
        };
        state.trail.go_back(state.trail.stops.len());
        let progress = snapshot.and_then(|bytes| self.restore(&mut state, &bytes)).unwrap_or(Progress::None);
        if progress == Progress::None {
            state.trail.go_back(0);
        }
        let tokens = self.output.result.tokens.tokens.len();
        state.wanted = shared.map(|digest| (digest, tokens + tokens / LEAST_GROWTH));
        drop(span);
        drop(trace.span("cache", || {
            let why = followed.err().unwrap_or_else(|| "no snapshot has more".into());
            format!("headers: {} reused; the rest are read, since {why}", state.trail.found.len() - 1)
        }));
        self.resume = Some(state);
        progress
    }

    /// To be called before the source is opened, and on return from each header.
    pub(super) fn pass_stop(&mut self, resumed_at: Option<base::Loc>) {
        let Some(state) = &mut self.resume else { return };
        // Nobody edits a system header between two of its own.
        let is_useful = |loc: base::Loc| {
            self.output.main_file().is_some()
                && state.bytes_since_stop >= BYTES_BETWEEN_STOPS
                && self.session.sources.file(loc.file).origin == Origin::User
        };
        if !resumed_at.is_none_or(is_useful) || !self.expansion.is_idle() || !self.diagnostics.is_empty() {
            return;
        }
        let open = self.includers.iter().map(|&(_, loc, _)| loc).chain(resumed_at);
        let Some(stop) = state.trail.stop(open.map(|loc| (loc.file, loc.offset))) else { return };
        state.bytes_since_stop = 0;
        let tokens = self.output.result.tokens.tokens.len();
        let is_wanted = state.wanted.is_some_and(|(digest, least)| digest == stop.digest && tokens >= least);
        if let Some(state) = self.resume.as_ref().filter(|_| is_wanted || resumed_at.is_none()) {
            let _span = self.session.sources.trace.span("phase", || "snapshot".into());
            let Some([head, tokens]) = self.snapshot(state, resumed_at.is_some()) else { return };
            state.keeper.save(stop.digest, &[&head, &tokens]);
            if resumed_at.is_none() {
                state.keeper.save(state.key(Label::Settings), &[state.trail.steps()]);
            }
        }
    }
}

//! Spares g++ the headers of a file whose host code keeps changing.
//!
//! g++ loses a little of its state in a precompiled header. So one is made only of text that cannot show the loss, and kept
//! only if it gives the assembly that the whole text gives. A compile with it counts only if it has no message.

use super::host_cache::marker;
use super::{Compilation, Failed, Step, Task};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::sync::OnceLock;

/// Making one costs as much as five uses save.
const BUILDS_BEFORE: u32 = 2;
/// Stands for the source's name and lines, so that files can share a header.
const ANY_PLACE: &[u8] = b"# 1 \"<source>\"";

/// What has become of the compiles that had the same headers.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct History {
    builds: u32,
    /// The last one did, so the next is likely to.
    had_messages: bool,
    is_unfit: bool,
}

/// The host compiler's text, cut before the source's first token.
struct Split<'t> {
    head: Vec<u8>,
    source: &'t [u8],
    /// The words of each pragma in the head, and its line.
    pragmas: Vec<(Vec<&'t str>, &'t [u8])>,
    line: u64,
    is_system: bool,
    rest: &'t [u8],
}

pub(super) struct Compile<'a> {
    pub compilation: &'a Compilation<'a>,
    pub text: &'a [u8],
    /// All but the input and the output.
    pub options: Vec<&'a OsStr>,
    pub whole: &'a (dyn Fn() -> Result<Output, Failed> + Sync),
}

fn is_quiet(output: &Output) -> bool {
    output.status.success() && output.stderr.is_empty()
}

impl Compile<'_> {
    /// Gives what `whole` would. `step` has all else that the result depends on.
    pub fn run(&self, step: &Step, sets_priorities: impl FnOnce() -> bool) -> Result<Output, Failed> {
        let Some(split) = step.is_kept().then(|| Split::of(self.text)).flatten() else { return (self.whole)() };
        let record = step.clone().with("the headers", || &split.head);
        let header = record.clone().with("their precompiled form", || ());
        let mut history: History = record.load().map(|(_, history)| history).unwrap_or_default();
        let is_promising = !history.had_messages && !history.is_unfit;
        let found = is_promising.then(|| header.file()).flatten();
        if let Some(output) = found.as_deref().and_then(|file| self.after_header(&split, file)) {
            self.note("used");
            return Ok(output);
        }
        let is_due = is_promising && found.is_none() && history.builds >= BUILDS_BEFORE;
        let makes = is_due && split.loses_no_pragma() && !sets_priorities();
        let output = if makes { self.while_making(&split, &header)? } else { (self.whole)()? };
        (history.builds, history.had_messages) = (history.builds.saturating_add(1), !is_quiet(&output));
        if makes && header.file().is_some() {
            self.note("made");
            history.builds = 0;
        } else {
            history.is_unfit |= (is_due || found.is_some()) && !history.had_messages;
        }
        record.save(&[], &history);
        Ok(output)
    }

    fn note(&self, what: &str) {
        drop(self.compilation.session.sources.trace.span("cache", || format!("precompiled header: {what}")));
    }

    fn scratch(&self, extension: &str) -> PathBuf {
        self.compilation.request.scratch.with_added_extension(extension)
    }

    /// `None` unless g++ succeeds without a message.
    fn compile(&self, text: &[u8], words: &[&OsStr]) -> Option<Output> {
        let (input, program) = (self.scratch("part.ii"), &self.compilation.request.host_compiler);
        let mut command =
            hostcc::command(program, self.options.iter().chain(words).copied().chain([input.as_os_str()]));
        let output = fs::write(&input, text).ok().and_then(|()| self.compilation.driver.run(&mut command).ok());
        let _ = fs::remove_file(input);
        output.filter(is_quiet)
    }

    fn after_header(&self, split: &Split, header: &Path) -> Option<Output> {
        self.compile(&split.tail(header), &["-S", "-o", "-"].map(OsStr::new))
    }

    fn while_making(&self, split: &Split, header: &Step) -> Result<Output, Failed> {
        let (file, whole, in_parts) = (self.scratch("gch"), OnceLock::new(), OnceLock::new());
        let make = || {
            let words = ["-x", "c++-header", "-fpreprocessed", "-o"].map(OsStr::new);
            let made = self.compile(&split.head, &[&words[..], &[file.as_os_str()]].concat());
            in_parts.get_or_init(|| made.and_then(|_| self.after_header(split, &file)));
            Ok(())
        };
        let tasks: [Task; 2] = [Box::new(|| (self.whole)().map(|output| _ = whole.set(output))), Box::new(make)];
        let whole = self.compilation.driver.parallel(tasks.into()).and_then(|()| whole.into_inner().ok_or(Failed));
        let agrees = whole.as_ref().is_ok_and(|whole| in_parts.into_inner().flatten().as_ref() == Some(whole));
        if let Some(Ok(bytes)) = agrees.then(|| fs::read(&file)) {
            header.save_file(&bytes);
        }
        let _ = fs::remove_file(file);
        whole
    }
}

impl<'t> Split<'t> {
    fn of(text: &'t [u8]) -> Option<Self> {
        let (mut head, mut pragmas) = (Vec::with_capacity(text.len()), Vec::new());
        let (mut source, mut in_source, mut start, mut needed) = (None, None, 0, 0);
        for end in memchr::memchr_iter(b'\n', text) {
            let line = &text[std::mem::replace(&mut start, end + 1)..end];
            match (marker(line), in_source) {
                (Some(marker), _) if marker.file == *source.get_or_insert(marker.file) => {
                    head.extend([ANY_PLACE, marker.flags, b"\n"].concat());
                    in_source = Some((marker.line, marker.flags.ends_with(b"3"), start));
                    if marker.flags.starts_with(b" 2") {
                        needed = head.len();
                    }
                }
                (None, Some(_)) if line.is_empty() => {}
                (None, Some((line, is_system, from))) => {
                    head.truncate(needed);
                    return Some(Split { head, source: source?, pragmas, line, is_system, rest: &text[from..] });
                }
                _ => {
                    pragmas.extend(pragma_words(line).map(|words| (words, line)));
                    head.extend(&text[end - line.len()..=end]);
                    (in_source, needed) = (None, head.len());
                }
            }
        }
        None
    }

    /// What is lost of `diagnostic ignored` can only add messages, and a setting that has been taken back is not missed.
    fn loses_no_pragma(&self) -> bool {
        let mut open = [0u32; 3];
        let mut is_harmless = |words: &[&str]| {
            let (stack, change) = match *words {
                ["GCC", "diagnostic", "push" | "pop" | "ignored", ..] | ["GCC", "unroll" | "ivdep", ..] => return true,
                ["GCC", "visibility", "push", ..] => (0, 1),
                ["GCC", "visibility", "pop"] => (0, -1),
                ["GCC", "push_options"] => (1, 1),
                ["GCC", "pop_options"] => (1, -1),
                ["GCC", "target" | "optimize", ..] => return open[1] > 0,
                ["pack", "push", ..] => (2, 1),
                ["pack", "pop"] => (2, -1),
                _ => return false,
            };
            open[stack].checked_add_signed(change).map(|depth| open[stack] = depth).is_some()
        };
        self.pragmas.iter().all(|(words, _)| is_harmless(words)) && open == [0; 3]
    }

    /// It says again which warnings the head has left off.
    fn tail(&self, header: &Path) -> Vec<u8> {
        let place = |line: u64, flags: &str| {
            [format!("# {line} \"").as_bytes(), self.source, b"\"", flags.as_bytes(), b"\n"].concat()
        };
        let header = syntax::preprocess::quote(header.as_os_str().as_encoded_bytes());
        let mut text = [place(1, ""), format!("#pragma GCC pch_preprocess {header}\n").into(), place(1, " 3")].concat();
        for (_, line) in self.pragmas.iter().filter(|(words, _)| words.starts_with(&["GCC", "diagnostic"])) {
            text.extend([*line, b"\n"].concat());
        }
        text.extend(place(self.line, if self.is_system { " 3" } else { "" }));
        text.extend(self.rest);
        text
    }
}

fn pragma_words(line: &[u8]) -> Option<Vec<&str>> {
    let words = line.strip_prefix(b"#pragma")?.split(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_');
    Some(words.filter_map(|word| str::from_utf8(word).ok()).filter(|word| !word.is_empty()).collect())
}

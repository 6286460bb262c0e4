//! Runs the host compiler's messages through a filter that undoes what the rewrite and its flags did to them.

use crate::deprecation::{self, Deprecation};
use crate::rewrite::{Notice, Options, Rewritten, UNKNOWN_RESULT};
use base::{Diagnostic, HashSet, HostCompilerFamily};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The user's flags for the host compiler, changed so that it reports what the filter needs to see.
pub struct Flags {
    pub arguments: Vec<OsString>,
    is_silent: bool,
    deprecation: Deprecation,
}

impl Flags {
    pub fn new(user: &[OsString], options: &Options) -> Self {
        let last = |flags: &[&'static str]| {
            user.iter().rev().find_map(|flag| flags.iter().copied().find(|known| flag == known))
        };
        let is_silent = last(&["-w"]).is_some();
        let shown =
            last(&["-Wno-deprecated-declarations", "-Wdeprecated-declarations", "-Werror=deprecated-declarations"]);
        let is_error = match last(&["-Werror=deprecated-declarations", "-Wno-error=deprecated-declarations"]) {
            Some(flag) => flag.starts_with("-Werror"),
            None => last(&["-Werror", "-Wno-error"]) == Some("-Werror"),
        };
        let deprecation = match () {
            _ if is_silent || shown == Some("-Wno-deprecated-declarations") => Deprecation::Ignored,
            _ if is_error => Deprecation::Error,
            _ => Deprecation::Warning,
        };
        let silences =
            |flag: &&OsString| is_silent && (*flag == "-w" || flag.as_encoded_bytes().starts_with(b"-Werror"));
        let mut arguments: Vec<OsString> = user.iter().filter(|flag| !silences(flag)).cloned().collect();
        let own: &[&str] = match options.family {
            HostCompilerFamily::Clang => &[
                "-Qunused-arguments",
                "-Wno-unknown-warning-option",
                "-Wno-gnu-line-marker",
                "-Wno-unused-private-field",
                "-Wno-unused-const-variable",
                "-Wno-unneeded-internal-declaration",
                "-Wno-unused-lambda-capture",
            ],
            HostCompilerFamily::Gcc if options.compiler_version >= 13 => &["-Wno-changes-meaning"],
            HostCompilerFamily::Gcc => &[],
        };
        // Link-time optimisation would hide the symbols that registration needs.
        let common = ["-Wdeprecated-declarations", "-Wno-error=deprecated-declarations", "-Wno-psabi", "-fno-lto"];
        arguments.extend(own.iter().chain(&common).map(OsString::from));
        // nvcc only warns of a constant that narrows in braces.
        if is_silent || last(&["-Werror", "-Wno-error"]) != Some("-Werror") {
            let is_clang = options.family == HostCompilerFamily::Clang;
            arguments.insert(0, if is_clang { "-Wno-error=c++11-narrowing" } else { "-Wno-error=narrowing" }.into());
        }
        Flags { arguments, is_silent, deprecation }
    }
}

#[derive(Default)]
pub struct Messages {
    /// What the user should see of the host compiler's own text.
    pub text: String,
    /// Whether that has an error which the host compiler took for a warning.
    pub has_error: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// The files and lines that its errors speak of.
    pub error_places: Vec<(PathBuf, u32)>,
}

impl Messages {
    /// Whether they come of host code's needing the result of a device function whose body it was spared.
    pub fn lack_a_result(&self) -> bool {
        self.text.contains(UNKNOWN_RESULT)
    }
}

/// One warning or error, with the lines that lead up to it and its notes.
#[derive(Default)]
struct Group {
    text: String,
    /// Its main line, without colours.
    headline: String,
}

fn without_colour(line: &str) -> String {
    let mut pieces = line.split('\x1b');
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |plain, piece| plain + piece.split_once(['m', 'K']).map_or("", |(_, rest)| rest))
}

fn groups(log: &str) -> Vec<Group> {
    let (mut groups, mut context) = (vec![Group::default()], String::new());
    for line in log.split_inclusive('\n') {
        let plain = without_colour(line);
        let is_indented = plain.starts_with(' ');
        if !is_indented
            && [
                ": error: ",
                ": warning: ",
                ": fatal error: ",
                ": sorry, unimplemented: ",
                ": internal compiler error: ",
            ]
            .iter()
            .any(|kind| plain.contains(kind))
        {
            groups.push(Group { text: std::mem::take(&mut context), headline: plain });
        } else if plain.trim_end().ends_with(" generated.") {
            continue;
        } else if if is_indented { !context.is_empty() && !plain.contains('^') } else { !plain.contains(": note: ") } {
            context.push_str(line);
            continue;
        }
        groups.last_mut().into_iter().for_each(|group| group.text.extend([&std::mem::take(&mut context), line]));
    }
    groups.push(Group { text: context, headline: String::new() });
    groups
}

/// The `file:line:` that a message starts with.
fn place(line: &str) -> Option<(&Path, u32)> {
    line.match_indices(':')
        .find_map(|(at, _)| Some((Path::new(&line[..at]), line[at + 1..].split_once(':')?.0.parse().ok()?)))
}

impl Rewritten<'_> {
    pub fn filter(&mut self, log: &[u8], flags: &Flags) -> Messages {
        let (mut messages, mut judged) = (Messages::default(), HashSet::default());
        let view = self.view;
        let by_pragmas = std::cell::LazyCell::new(|| deprecation::by_line(view));
        for Group { text, headline } in groups(&String::from_utf8_lossy(log)) {
            let asked =
                || place(&headline).and_then(|line| by_pragmas.get(&line).copied()).filter(|_| !flags.is_silent);
            let deprecation =
                headline.contains("[-Wdeprecated-declarations]").then(|| asked().unwrap_or(flags.deprecation));
            let notice =
                Notice::ALL.into_iter().find_map(|notice| Some((notice, headline.split_once(notice.marker())?.1)));
            if !headline.contains(": warning: ") {
                let lines = text
                    .lines()
                    .map(without_colour)
                    .filter(|line| !line.starts_with(' ') && !line.contains(": note: "));
                messages
                    .error_places
                    .extend(lines.filter_map(|line| place(&line).map(|(path, number)| (path.into(), number))));
                messages.text.push_str(&text);
            } else if let (Some((notice, rest)), Some((path, number))) = (notice, place(&headline)) {
                let name = rest.split(" [-W").next().unwrap_or(rest);
                if judged.insert((path.to_owned(), number, notice, name.to_owned())) {
                    messages.diagnostics.extend(self.judge((path, number), notice, name));
                }
            } else if deprecation == Some(Deprecation::Error) {
                messages.has_error = true;
                messages.text.push_str(&text.replacen("warning: ", "error: ", 1));
            } else if !(flags.is_silent || deprecation == Some(Deprecation::Ignored)) {
                messages.text.push_str(&text);
            }
        }
        messages
    }
}

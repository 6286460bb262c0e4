//! Runs the host compiler's messages through a filter that undoes what the rewrite and its flags did to them.

use crate::rewrite::{DEVICE_NOTICE, Options, Rewritten};
use crate::view::{View, span};
use base::{Diagnostic, HostCompilerFamily, sym};
use std::ffi::OsString;
use syntax::Pos;

/// The user's flags for the host compiler, changed so that it reports what the filter needs to see.
pub struct Flags {
    pub arguments: Vec<OsString>,
    is_silent: bool,
    is_permissive: bool,
    deprecation: Deprecation,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Deprecation {
    Ignored,
    Warning,
    Error,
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
            HostCompilerFamily::Gcc if options.needs_permissive() => &["-fpermissive"],
            HostCompilerFamily::Gcc => &["-Wno-changes-meaning"],
        };
        // Link-time optimisation would hide the symbols that registration needs.
        let common = ["-Wdeprecated-declarations", "-Wno-error=deprecated-declarations", "-Wno-psabi", "-fno-lto"];
        arguments.extend(own.iter().chain(&common).map(OsString::from));
        // nvcc only warns of a constant that narrows in braces.
        if is_silent || last(&["-Werror", "-Wno-error"]) != Some("-Werror") {
            let is_clang = options.family == HostCompilerFamily::Clang;
            arguments.insert(0, if is_clang { "-Wno-error=c++11-narrowing" } else { "-Wno-error=narrowing" }.into());
        }
        Flags { arguments, is_silent, is_permissive: last(&["-fpermissive"]).is_some(), deprecation }
    }
}

#[derive(Default)]
pub struct Messages {
    /// What the user should see of the host compiler's own text.
    pub text: String,
    /// Whether that has an error which the host compiler took for a warning.
    pub has_error: bool,
    pub diagnostics: Vec<Diagnostic>,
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
        if !is_indented && [": error: ", ": warning: ", ": fatal error: "].iter().any(|kind| plain.contains(kind)) {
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

impl Rewritten<'_> {
    pub fn filter(&self, log: &[u8], flags: &Flags) -> Messages {
        let mut messages = Messages::default();
        for Group { text, headline } in groups(&String::from_utf8_lossy(log)) {
            let place = headline.split_once(": warning: ").map(|(place, _)| place);
            let is_deprecation = headline.contains("[-Wdeprecated-declarations]");
            let is_forgiven = headline.contains("[-fpermissive]") && !flags.is_permissive;
            match (place, headline.split_once(DEVICE_NOTICE)) {
                (None, _) => messages.text.push_str(&text),
                (Some(place), Some((_, rest))) => {
                    messages.diagnostics.extend(self.device_call(place, rest.split(" [-W").next().unwrap_or(rest)))
                }
                _ if is_forgiven && headline.contains("changes meaning") => {}
                _ if is_forgiven || is_deprecation && flags.deprecation == Deprecation::Error => {
                    messages.has_error = true;
                    messages.text.push_str(&text.replacen("warning: ", "error: ", 1));
                }
                _ if flags.is_silent || is_deprecation && flags.deprecation == Deprecation::Ignored => {}
                _ => messages.text.push_str(&text),
            }
        }
        messages
    }

    /// The error for a mention of a device function at `file:line:column`, if it is a call that host code makes.
    fn device_call(&self, place: &str, name: &str) -> Option<Diagnostic> {
        let view = self.view;
        let mut parts = place.rsplitn(3, ':').skip(1);
        let (line, path) = (parts.next()?.parse::<u32>().ok()?, std::path::Path::new(parts.next()?));
        let presumed = |pos: Pos| {
            let (path, position) = view.session.sources.presumed(view.token(pos).loc);
            (path, position.line)
        };
        let spans_line =
            |start, end| presumed(start).0 == path && (presumed(start).1..=presumed(end).1).contains(&line);
        let bodies = self.host_bodies.iter().filter(|body| spans_line(body.start, body.end - 1));
        let on_line: Vec<(Pos, Pos)> = bodies
            .flat_map(|body| body.range().map(|pos| (body.start, pos)))
            .filter(|&(_, pos)| presumed(pos) == (path, line))
            .collect();
        let runs_on_host = |&(start, pos): &(Pos, Pos)| {
            !self.device_lambdas.iter().any(|lambda| lambda.contains(pos)) && is_evaluated(view, start, pos)
        };
        let is_unnamed = name.starts_with('(')
            || name
                .strip_prefix("operator")
                .is_some_and(|rest| !rest.starts_with(|next: char| next.is_alphanumeric() || next == '_'));
        let kind = name.strip_prefix('(').map(|kind| kind.trim_end_matches(')'));
        let pos = if let Some((_, class)) = kind.and_then(|kind| kind.split_once(" of ")) {
            // nvcc refuses a constructor or a destructor only where an object's class is named.
            let constructs = |&(start, pos): &(Pos, Pos)| {
                let is_initializer = matches!(view.before(pos), sym::COLON | sym::COMMA)
                    && view.outermost(span(start, pos + 1)).last() == Some(pos);
                let starts_object =
                    |end| view.is_identifier(end) || matches!(view.text(end), sym::L_PAREN | sym::L_BRACE);
                view.spelling(pos) == class
                    && !is_initializer
                    && (view.before(pos) == sym::NEW || view.after_path(pos).is_some_and(starts_object))
            };
            on_line.iter().find(|found| constructs(found) && runs_on_host(found))?.1
        } else if is_unnamed {
            on_line.first().filter(|_| on_line.iter().all(runs_on_host))?.1
        } else {
            let is_call = |pos: Pos| {
                view.spelling(pos) == name && view.after_path(pos).is_some_and(|end| view.text(end) == sym::L_PAREN)
            };
            on_line.iter().find(|found| is_call(found.1) && runs_on_host(found))?.1
        };
        let callee = kind.map_or(format!("'{name}'"), |kind| format!("this {kind}"));
        Some(Diagnostic::error(
            view.token(pos).loc,
            format!("a __host__ function cannot call {callee}, which is a __device__ function"),
        ))
    }
}

/// Whether the token at `pos`, in a body that starts at `start`, is outside every unevaluated operand.
fn is_evaluated(view: View, start: Pos, pos: Pos) -> bool {
    let mut keywords = (start..pos).filter(|&at| {
        matches!(
            view.text(at),
            sym::DECLTYPE | sym::SIZEOF | sym::NOEXCEPT | sym::TYPEOF | sym::ALIGNOF | sym::TYPEID | sym::REQUIRES
        )
    });
    !keywords.any(|at| {
        let end = view.after(at + 1);
        pos < if view.text(at) == sym::REQUIRES { view.after(end) } else { end }
    })
}

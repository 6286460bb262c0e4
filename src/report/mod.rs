//! Draws diagnostics on standard error.

mod sarif;

use anstyle::{AnsiColor, Style};
use base::{Diagnostic, Loc, Severity, Sources};
use compiler::Failed;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::ops::Range;
use std::sync::Mutex;

const BOLD: Style = Style::new().bold();
const ERROR: (&str, Style) = ("error", AnsiColor::Red.on_default().bold());
const WARNING: (&str, Style) = ("warning", AnsiColor::Magenta.on_default().bold());
const NOTE: (&str, Style) = ("note", AnsiColor::Cyan.on_default().bold());
const CARET: Style = AnsiColor::Green.on_default().bold();

#[derive(Default)]
pub struct Reporter {
    pub colour: bool,
    pub no_warnings: bool,
    /// Passes for different architectures tend to find the same faults.
    shown: Mutex<HashSet<String>>,
    /// While there is one, it gets all messages in place of standard error.
    log: Mutex<Option<sarif::Log>>,
}

impl Reporter {
    pub fn new() -> Self {
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        let is_wanted = std::io::stderr().is_terminal() && !is_refused && !is_dumb;
        Reporter {
            colour: is_wanted && anstyle_query::windows::enable_ansi_colors() != Some(false),
            ..Reporter::default()
        }
    }

    pub fn collect_as_sarif(&mut self) {
        (self.colour, self.log) = (false, Mutex::new(Some(sarif::Log::default())));
    }

    /// Writes what has been collected.
    pub fn finish(&self, is_success: bool) {
        let log = crate::lock(&self.log).take();
        log.into_iter().for_each(|log| self.relay(log.finish(is_success)));
    }

    pub fn relay(&self, text: impl AsRef<[u8]>) {
        self.write(text.as_ref(), |log| log.relay(text.as_ref()));
    }

    pub fn error(&self, message: impl Display) -> Failed {
        self.about_command(ERROR, message);
        Failed
    }

    /// A warning about the command line, which `-Werror` leaves a warning.
    pub fn warning(&self, message: impl Display) {
        if !self.no_warnings {
            self.about_command(WARNING, message);
        }
    }

    pub fn note(&self, message: impl Display) {
        self.about_command(NOTE, message);
    }

    /// Fails if the diagnostic is an error.
    pub fn diagnostic(&self, sources: &Sources, diagnostic: &Diagnostic) -> Result<(), Failed> {
        let is_error = diagnostic.severity == Severity::Error;
        let kind = if is_error { ERROR } else { WARNING };
        let mut text = self.draw(sources, (diagnostic.loc, diagnostic.range.clone()), kind, &diagnostic.headline());
        for note in &diagnostic.notes {
            text += &self.draw(sources, (note.loc, None), NOTE, &note.message);
        }
        self.once(text, |log| log.add(sources, diagnostic));
        if is_error { Err(Failed) } else { Ok(()) }
    }

    fn about_command(&self, kind: (&str, Style), message: impl Display) {
        self.once(self.heading("warpcc", kind, &message), |log| log.add_plain(kind.0, &message.to_string()));
    }

    fn once(&self, text: String, to_log: impl FnOnce(&mut sarif::Log)) {
        if crate::lock(&self.shown).insert(text.clone()) {
            self.write(text.as_bytes(), to_log);
        }
    }

    /// Nobody is left to tell if standard error itself fails.
    fn write(&self, text: &[u8], to_log: impl FnOnce(&mut sarif::Log)) {
        match &mut *crate::lock(&self.log) {
            Some(log) => to_log(log),
            None => _ = std::io::stderr().write_all(text),
        }
    }

    fn paint(&self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    fn heading(&self, place: &str, (label, style): (&str, Style), message: impl Display) -> String {
        format!("{} {} {message}\n", self.paint(BOLD, format!("{place}:")), self.paint(style, format!("{label}:")))
    }

    fn draw(
        &self,
        sources: &Sources,
        (loc, range): (Option<Loc>, Option<Range<u32>>),
        kind: (&str, Style),
        message: &str,
    ) -> String {
        let Some(loc) = loc else { return self.heading("warpcc", kind, message) };
        let (path, position) = sources.presumed(loc);
        let heading = self.heading(&format!("{}:{}:{}", path.display(), position.line, position.column), kind, message);
        let (line, marks) = base::excerpt(&sources.file(loc.file).text, loc.offset, range);
        let number = format!("{:5}", position.line);
        format!("{heading}{number} | {line}\n{} | {}\n", " ".repeat(number.len()), self.paint(CARET, marks))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_caret_stands_under_the_place() {
        let sources = Sources::default();
        let text = "first\r\n\t/* 日本 */ oops;\r\n";
        let loc = Loc {
            file: sources.add("a.cu".into(), text.into(), base::Origin::User),
            offset: text.find("oops").unwrap() as u32,
        };
        let drawn = Reporter::default().draw(&sources, (Some(loc), Some(loc.offset - 3..loc.offset + 4)), ERROR, "bad");
        assert_eq!(drawn, "a.cu:2:15: error: bad\n    2 | \t/* 日本 */ oops;\n      | \t        ~~~^~~~\n");
        let coloured = Reporter { colour: true, ..Reporter::default() }.draw(&sources, (Some(loc), None), ERROR, "bad");
        assert!(coloured.contains("\x1b[31merror:"));
    }
}

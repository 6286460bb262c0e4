//! Draws diagnostics on standard error.

use anstyle::{AnsiColor, Style};
use base::{Diagnostic, Loc, Severity, Sources};
use compiler::Failed;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::{IsTerminal, Write};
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
}

impl Reporter {
    pub fn new() -> Self {
        let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let is_dumb = std::env::var_os("TERM").is_some_and(|name| name == "dumb");
        Reporter { colour: std::io::stderr().is_terminal() && !is_refused && !is_dumb, ..Reporter::default() }
    }

    /// Nobody is left to tell if standard error itself fails.
    pub fn relay(&self, text: impl AsRef<[u8]>) {
        let _ = std::io::stderr().write_all(text.as_ref());
    }

    pub fn error(&self, message: impl Display) -> Failed {
        self.once(self.heading("warpcc", ERROR, message));
        Failed
    }

    /// A warning about the command line, which `-Werror` leaves a warning.
    pub fn warning(&self, message: impl Display) {
        if !self.no_warnings {
            self.once(self.heading("warpcc", WARNING, message));
        }
    }

    pub fn note(&self, message: impl Display) {
        self.once(self.heading("warpcc", NOTE, message));
    }

    /// Fails if the diagnostic counts as an error.
    pub fn diagnostic(&self, sources: &Sources, diagnostic: &Diagnostic) -> Result<(), Failed> {
        let is_error = diagnostic.severity == Severity::Error;
        let mut text =
            self.draw(sources, diagnostic.loc, if is_error { ERROR } else { WARNING }, &diagnostic.headline());
        for note in &diagnostic.notes {
            text += &self.draw(sources, note.loc, NOTE, &note.message);
        }
        self.once(text);
        if is_error { Err(Failed) } else { Ok(()) }
    }

    fn once(&self, text: String) {
        if crate::lock(&self.shown).insert(text.clone()) {
            self.relay(text);
        }
    }

    fn paint(&self, style: Style, text: impl Display) -> String {
        if self.colour { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    fn heading(&self, place: &str, (label, style): (&str, Style), message: impl Display) -> String {
        format!("{} {} {message}\n", self.paint(BOLD, format!("{place}:")), self.paint(style, format!("{label}:")))
    }

    fn draw(&self, sources: &Sources, loc: Option<Loc>, kind: (&str, Style), message: &str) -> String {
        let Some(loc) = loc else { return self.heading("warpcc", kind, message) };
        let (path, position) = sources.presumed(loc);
        let heading = self.heading(&format!("{}:{}:{}", path.display(), position.line, position.column), kind, message);
        let (line, indent) = base::excerpt(&sources.file(loc.file).text, loc.offset as usize);
        let number = format!("{:5}", position.line);
        format!("{heading}{number} | {line}\n{} | {indent}{}\n", " ".repeat(number.len()), self.paint(CARET, '^'))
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
        let drawn = Reporter::default().draw(&sources, Some(loc), ERROR, "bad");
        assert_eq!(drawn, "a.cu:2:15: error: bad\n    2 | \t/* 日本 */ oops;\n      | \t           ^\n");
        let coloured = Reporter { colour: true, ..Reporter::default() }.draw(&sources, Some(loc), ERROR, "bad");
        assert!(coloured.contains("\x1b[31merror:"));
    }
}

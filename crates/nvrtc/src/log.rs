//! The program's log, with the lines that clients of NVRTC parse.

use base::{Diagnostic, Kind, Loc, Severity, Sources, Warning};
use std::fmt::{Display, Write};
use std::path::Path;

#[derive(Default)]
pub struct Log {
    pub text: String,
    /// Leaves out the source lines.
    pub is_brief: bool,
    pub hides_numbers: bool,
    errors: usize,
    lacks_file: bool,
}

impl Log {
    /// About the call, and not about the source.
    pub fn error(&mut self, message: impl Display) {
        _ = writeln!(self.text, "nvrtc: error: {message}");
    }

    pub fn warning(&mut self, message: impl Display) {
        _ = writeln!(self.text, "nvrtc: warning: {message}");
    }

    pub fn diagnostic(&mut self, sources: &Sources, diagnostic: &Diagnostic) {
        let label = match (diagnostic.severity, diagnostic.kind) {
            (Severity::Warning, _) => "warning",
            (_, Kind::MissingFile) => "catastrophic error",
            _ => "error",
        };
        let number = match diagnostic.kind {
            // Under nvcc the host's preprocessor gives this one, without a number.
            Kind::Questionable(Warning::Directive) => Some(1105),
            Kind::Questionable(warning) => warning.number(),
            _ => None,
        };
        let number = number.filter(|_| !self.hides_numbers).map(|number| format!(" #{number}-D"));
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.lacks_file |= diagnostic.kind == Kind::MissingFile;
        self.line(sources, diagnostic.loc, &(label.to_owned() + &number.unwrap_or_default()), &diagnostic.message);
        diagnostic.notes.iter().for_each(|note| self.line(sources, note.loc, "note", &note.message));
        self.text.push_str(if self.is_brief { "" } else { "\n" });
    }

    fn line(&mut self, sources: &Sources, loc: Option<Loc>, label: &str, message: &str) {
        let Some(loc) = loc else { return self.text.extend([label, ": ", message, "\n"]) };
        let (path, position) = sources.presumed(loc);
        _ = writeln!(self.text, "{}({}): {label}: {message}", path.display(), position.line);
        if !self.is_brief {
            let (line, caret) = base::excerpt(&sources.file(loc.file).text, loc.offset, None);
            _ = writeln!(self.text, "  {line}\n  {caret}");
        }
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn count_errors(&mut self, source: &Path) {
        let kind = if self.lacks_file && self.errors == 1 { "catastrophic error" } else { "error" };
        let (count, plural) = (self.errors, if self.errors == 1 { "" } else { "s" });
        _ = writeln!(self.text, "{count} {kind}{plural} detected in the compilation of \"{}\".", source.display());
        self.text.push_str(if self.lacks_file { "Compilation terminated.\n" } else { "" });
    }
}

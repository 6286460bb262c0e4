//! Runs the host compiler's messages through a filter that undoes what the rewrite and its flags did to them.

use crate::calls::{Choice, Verdict};
use crate::deprecation;
use crate::rewrite::{Notice, Rewritten, UNKNOWN_RESULT};
use base::{Diagnostic, HashSet};
use hostcc::{Deprecation, Flags, Group, groups, is_requirement, place, without_colour};
use std::path::PathBuf;

#[derive(Default)]
pub struct Messages {
    /// What the user should see of the host compiler's own text.
    pub text: String,
    /// Whether that has an error which the host compiler took for a warning.
    pub has_error: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// The files and lines that its errors speak of.
    pub error_places: Vec<(PathBuf, u32)>,
    /// The tokens of the lines that may have a call across sides. Isolating them settles that.
    pub unclear: Vec<syntax::Pos>,
}

impl Messages {
    pub fn has_own_error(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == base::Severity::Error)
    }

    /// Whether they come of host code's needing the result of a device function whose body it was spared.
    pub fn lack_a_result(&self) -> bool {
        self.text.contains(UNKNOWN_RESULT)
    }
}

/// With what follows its marker.
fn notice_in(headline: &str) -> Option<(Notice, &str)> {
    Notice::ALL.into_iter().find_map(|notice| Some((notice, headline.split_once(notice.marker())?.1)))
}

/// The lines that say where a message's templates were instantiated from, and its headline.
fn telling_lines(text: &str, headline: &str) -> Vec<String> {
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with(' ')).map(without_colour);
    lines.filter(|line| line == headline || is_requirement(line) && place(line).is_some()).collect()
}

/// All that the filter reads of a log that has nothing for the user. Each line starts with a place.
pub fn only_notices(log: &[u8]) -> Option<Vec<String>> {
    let read = |Group { text, headline }: Group| {
        let is_notice =
            headline.contains(": warning: ") && notice_in(&headline).is_some() && place(&headline).is_some();
        (is_notice || text.is_empty()).then(|| telling_lines(&text, &headline))
    };
    Some(groups(str::from_utf8(log).ok()?).into_iter().map(read).collect::<Option<Vec<_>>>()?.concat())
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
            if !headline.contains(": warning: ") {
                let lines = text
                    .lines()
                    .map(without_colour)
                    .filter(|line| !line.starts_with(' ') && !line.contains(": note: "));
                messages
                    .error_places
                    .extend(lines.filter_map(|line| place(&line).map(|(path, number)| (path.into(), number))));
                messages.text.push_str(&text);
            } else if let (Some((notice, rest)), Some(spot)) = (notice_in(&headline), place(&headline)) {
                let name = rest.split(" [-W").next().unwrap_or(rest);
                if !judged.insert((spot.0.to_owned(), spot.1, notice, name.to_owned())) {
                    continue;
                }
                let lines = telling_lines(&text, &headline);
                let required_at =
                    lines.iter().filter(|line| is_requirement(line)).filter_map(|line| place(line)).collect();
                match self.judge(&Choice { notice, name, spot, required_at }) {
                    Verdict::Wrong(mistake) if !messages.diagnostics.contains(&mistake) => {
                        messages.diagnostics.push(mistake)
                    }
                    Verdict::Unclear(tokens) => messages.unclear.extend(tokens),
                    _ => {}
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

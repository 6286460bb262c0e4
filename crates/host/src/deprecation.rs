//! The host compiler has to report every use of a deprecated function, since warpcc's notices are such reports. So what the
//! user asks for with pragmas is applied afterwards.

use crate::view::View;
use base::HashMap;
use hostcc::Deprecation;
use std::path::Path;
use syntax::Pragma;

/// The words after `GCC diagnostic` or `clang diagnostic`.
fn diagnostic_words<'a>(view: View<'a>, pragma: &Pragma) -> Option<(&'a str, &'a str)> {
    let mut words = pragma.words.clone().map(|pos| view.spell(view.tokens.tokens[pos as usize].text));
    let is_diagnostic = matches!(words.next()?, "GCC" | "clang") && words.next()? == "diagnostic";
    is_diagnostic.then(|| (words.next().unwrap_or_default(), words.next().unwrap_or_default()))
}

/// What a pragma in the user's files asks for, if it is about deprecated declarations.
pub(crate) fn asked_by(view: View, pragma: &Pragma) -> Option<Deprecation> {
    let is_users = !view.session.sources.file(pragma.loc.file).origin.is_system();
    match diagnostic_words(view, pragma).filter(|_| is_users)? {
        ("ignored", "\"-Wdeprecated-declarations\"") => Some(Deprecation::Ignored),
        ("warning", "\"-Wdeprecated-declarations\"") => Some(Deprecation::Warning),
        ("error", "\"-Wdeprecated-declarations\"") => Some(Deprecation::Error),
        _ => None,
    }
}

/// The lines on which such a pragma is in force.
pub(crate) fn by_line<'a>(view: View<'a>) -> HashMap<(&'a Path, u32), Deprecation> {
    let (mut lines, mut current, mut pushed) = (HashMap::default(), None, Vec::new());
    let pragmas = &view.tokens.pragmas;
    for (index, pragma) in pragmas.iter().enumerate() {
        match diagnostic_words(view, pragma) {
            Some(("push", _)) => pushed.push(current),
            Some(("pop", _)) => current = pushed.pop().flatten(),
            _ => current = asked_by(view, pragma).or(current),
        }
        if let Some(asked) = current {
            let end = pragmas.get(index + 1).map_or(view.tokens.end, |next| next.before);
            lines.extend((pragma.before..end).map(|pos| (view.line(pos), asked)));
        }
    }
    lines
}

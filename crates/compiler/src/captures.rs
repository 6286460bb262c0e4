//! A capture default takes what a lambda uses on either side, so the host pass looks at the device's text of it too.

use super::Compilation;
use base::{Name, sym};
use sema::survey::{self, Meaning, Question, Subject};
use syntax::outline::Span;
use syntax::{Pos, Token, Tokens, crossing};

/// The names that lambdas use in a device pass which gives them other tokens, by the host's anchors.
pub(super) fn named_on_device(compilation: &Compilation, host: &Tokens, lambdas: &[(Pos, Span)]) -> Vec<(Pos, Name)> {
    let mut names = Vec::new();
    if lambdas.is_empty() {
        return names;
    }
    let anchors = crossing::make_anchors(host, &lambdas.iter().map(|&(anchor, _)| anchor).collect::<Vec<_>>());
    for index in 0..compilation.request.archs.len() {
        let Ok((tokens, outline)) = compilation.device_unit(index) else { continue };
        let arena = bumpalo::Bump::new();
        let mut tu =
            sema::Tu::new(&arena, compilation.session, tokens, outline, super::device_pass::target(compilation, index));
        for (&(anchor, span), found) in lambdas.iter().zip(crossing::find_anchors(tokens, &anchors)) {
            let own = &host.tokens[anchor as usize..span.end as usize];
            let text = |token: &Token| token.text;
            let differs =
                |&pos: &Pos| !tokens.tokens[pos as usize..].iter().take(own.len()).map(text).eq(own.iter().map(text));
            let Some(pos) = found.filter(differs) else { continue };
            // If device code uses a lambda that cannot be read, its own pass says so.
            let findings =
                survey::explore(&mut tu, Question { targets: &[pos], ..Question::default() }).unwrap_or_default();
            let Some(site) = findings.sites.iter().find(|site| site.anchor == pos) else { continue };
            let used =
                site.names.iter().filter(|named| matches!(named.meaning, Meaning::Variable { is_used: true, .. }));
            let this = matches!(site.subject, Subject::Lambda { needs_this: true, .. }).then_some(sym::THIS);
            names.extend(used.map(|named| named.name).chain(this).map(|name| (anchor, name)));
        }
    }
    names
}

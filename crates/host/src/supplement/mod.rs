//! Headers of warpcc's own that add to a toolkit's.
//!
//! What newer toolkits removed comes back only for a file that uses it without declaring it, since newer programs give
//! names like `texture` meanings of their own.

use base::{Name, Names, sym};
use syntax::preprocess::Input;
use syntax::{Token, TokenKind};

const RUNTIME_CALLS: &[&str] = &[
    "cudaThreadSynchronize",
    "cudaThreadExit",
    "cudaThreadSetLimit",
    "cudaThreadGetLimit",
    "cudaThreadSetCacheConfig",
    "cudaThreadGetCacheConfig",
    "cudaSetDoubleForDevice",
    "cudaSetDoubleForHost",
];

/// Toolkits use these macros of glibc's whatever the C library.
const GLIBC_MACROS: &str = "\
#include <features.h>
#ifndef __THROW
#define __THROW
#endif
#ifndef __GNUC_PREREQ
#define __GNUC_PREREQ(major, minor) 0
#endif
";

pub(crate) fn before_toolkit() -> Input {
    Input::Text { name: "<built-in>", text: GLIBC_MACROS.into() }
}

pub(crate) fn device() -> Input {
    Input::Text { name: "<warpcc>/device.h", text: include_str!("device.h").into() }
}

/// The headers for what these tokens use and their toolkit no longer has.
pub(crate) fn removed(tokens: &[Token], names: &Names, toolkit_version: (u32, u32)) -> Vec<Input> {
    let mut headers = Vec::new();
    if toolkit_version.0 < 12 {
        return headers;
    }
    let references = ["texture", "surface"].map(|name| names.intern(name));
    let calls: Vec<Name> = RUNTIME_CALLS.iter().map(|name| names.intern(name)).collect();
    let mut is_watched = vec![false; references.iter().chain(&calls).map(|name| name.index() + 1).max().unwrap_or(0)];
    references.iter().chain(&calls).for_each(|name| is_watched[name.index()] = true);
    let mentions = (1..tokens.len()).filter(|&at| is_watched.get(tokens[at].text.index()) == Some(&true));
    let (of_references, of_calls): (Vec<_>, Vec<_>) = mentions.partition(|&at| references.contains(&tokens[at].text));

    let declares_class = |&at: &usize| matches!(tokens[at - 1].text, sym::STRUCT | sym::CLASS | sym::USING);
    let is_own = |name| of_references.iter().any(|at| tokens[*at].text == name && declares_class(at));
    if of_references.iter().any(|&at| begins_reference_declaration(&tokens[at - 1..]) && !is_own(tokens[at].text)) {
        headers.push(Input::Text { name: "<warpcc>/references.h", text: include_str!("references.h").into() });
    }
    let declares_function =
        |&at: &usize| tokens[at - 1].kind == TokenKind::Identifier && !sym::is_keyword(tokens[at - 1].text);
    if !of_calls.is_empty() && !of_calls.iter().any(declares_function) {
        headers.push(Input::Text { name: "<warpcc>/runtime_calls.h", text: include_str!("runtime_calls.h").into() });
    }
    headers
}

/// Whether the second token is the template's name in something like `; texture<…> name`, and no operand of `<`.
fn begins_reference_declaration(tokens: &[Token]) -> bool {
    let [before, _, open, rest @ ..] = tokens else { return false };
    let mut rest = rest.iter().map(|token| token.text);
    !matches!(before.text, sym::COLON_COLON | sym::DOT | sym::ARROW)
        && open.text == sym::LT
        && rest.find(|&text| {
            matches!(text, sym::GT | sym::SEMI | sym::R_PAREN | sym::AMP_AMP | sym::PIPE_PIPE | sym::QUESTION)
        }) == Some(sym::GT)
}

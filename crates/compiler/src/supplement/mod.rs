//! Headers of warpcc's own that add to a toolkit's.
//!
//! What newer toolkits removed comes back only for a file that uses it without declaring it, since newer programs give
//! names like `texture` meanings of their own.

use base::{Names, Origin, Session, sym};
use syntax::preprocess::{IncludeFolder, Input};
use syntax::{Token, TokenKind};
use target::VaList;

const REFERENCES: &[&str] = &["texture", "surface"];

const CHANGED_CALLS: &[&str] = &[
    "cudaMemPrefetchAsync",
    "cudaMemAdvise",
    "cudaGraphAddDependencies",
    "cudaGraphRemoveDependencies",
    "cudaGraphGetEdges",
    "cudaGraphNodeGetDependencies",
    "cudaGraphNodeGetDependentNodes",
    "cudaGraphAddNode",
];

const REMOVED: &str = include_str!("removed.h");

/// Toolkits use these macros of glibc's whatever the C library, and know neither FreeBSD's threads nor MinGW's pointers.
/// Microsoft's library is told not to call the host's vector code.
const TOOLKIT_ASSUMPTIONS: &str = "\
#include <features.h>
#ifndef __THROW
#define __THROW
#endif
#ifndef __GNUC_PREREQ
#define __GNUC_PREREQ(major, minor) 0
#endif
#ifdef __FreeBSD__
#define _LIBCUDACXX_HAS_THREAD_API_PTHREAD
#endif
#ifdef _WIN64
#define __CVTA_PTR_64 1
#endif
#if defined _MSC_VER && defined __CUDA_ARCH__
#undef _USE_STD_VECTOR_ALGORITHMS
#define _USE_STD_VECTOR_ALGORITHMS 0
#endif
";

/// The toolkit includes these whatever the system. They are found only where it has none.
pub(crate) const ONLY_GLIBCS: &[(&str, &str)] = &[("features.h", "#define __GLIBC_PREREQ(major, minor) 0\n")];

/// The same for what it takes NVRTC to have.
pub(crate) const ONLY_NVRTCS: &[(&str, &str)] = &[("nvrtc_device_runtime.h", ""), ("target", "#include <nv/target>\n")];

pub(crate) fn own_folder() -> IncludeFolder {
    IncludeFolder { path: "<warpcc>".into(), origin: Origin::BuiltIn }
}

pub(crate) fn before_toolkit() -> Input {
    Input::Text { name: "<built-in>", text: TOOLKIT_ASSUMPTIONS.into() }
}

/// `va_list` is the host's type, so that a class which holds one is the same on both sides. Device code keeps the address
/// of the next argument in its first word.
pub(crate) fn va_list(form: VaList) -> Input {
    let text = match form {
        VaList::Pointer => "",
        VaList::SystemV => {
            "typedef struct __va_list_tag { unsigned gp_offset, fp_offset; void *overflow_arg_area, *reg_save_area; }
             __builtin_va_list[1];"
        }
        VaList::Aapcs => {
            "namespace std { struct __va_list { void *__stack, *__gr_top, *__vr_top; int __gr_offs, __vr_offs; }; }
             typedef std::__va_list __builtin_va_list;"
        }
    };
    Input::Text { name: "<warpcc>/va_list.h", text: text.into() }
}

/// Microsoft's dialect has these without any header.
pub(crate) fn microsofts_built_ins() -> Input {
    Input::Text {
        name: "<built-in>",
        text: "typedef __SIZE_TYPE__ size_t;\n#define __assume __builtin_assume\n".into(),
    }
}

pub(crate) fn builtin_templates() -> Input {
    Input::Text { name: "<warpcc>/builtin_templates.h", text: include_str!("builtin_templates.h").into() }
}

pub(crate) fn float_math() -> Input {
    Input::Text { name: "<warpcc>/float_math.h", text: include_str!("float_math.h").into() }
}

pub(crate) const OLD_WARP: &str = include_str!("old_warp.h");

pub(crate) fn device() -> Input {
    Input::Text {
        name: "<warpcc>/device.h",
        text: [OLD_WARP, include_str!("systems.h"), include_str!("microsoft.h"), include_str!("device.h")].concat(),
    }
}

/// The headers for what these tokens use and their toolkit no longer has.
pub(crate) fn removed(tokens: &[Token], session: &Session, toolkit_version: (u32, u32)) -> Vec<Input> {
    if toolkit_version.0 < 12 {
        return Vec::new();
    }
    let definitions = || REMOVED.lines().filter_map(|line| Some((line.split_once('(')?.0.rsplit(' ').next()?, line)));
    let functions: Vec<_> = definitions().map(|(name, _)| name).collect();
    let [references, calls, mut changed] = mentions(tokens, &session.names, [REFERENCES, &functions, CHANGED_CALLS]);
    changed.retain(|&at| toolkit_version.0 >= 13 && !session.sources.file(tokens[at].loc.file).origin.is_system());

    let declares_class = |at: usize| matches!(tokens[at - 1].text, sym::STRUCT | sym::CLASS | sym::USING);
    let is_own = |name| references.iter().any(|&at| tokens[at].text == name && declares_class(at));
    let declares_reference = |&at: &usize| begins_reference_declaration(&tokens[at - 1..]) && !is_own(tokens[at].text);
    let is_missing =
        |name| are_only_calls(tokens, calls.iter().filter(|&&at| session.names.text(tokens[at].text) == name));
    let missing: String =
        definitions().filter(|&(name, _)| is_missing(name)).flat_map(|(_, line)| [line, "\n"]).collect();
    let headers = [
        (references.iter().any(declares_reference), "<warpcc>/references.h", include_str!("references.h")),
        (!missing.is_empty(), "<warpcc>/removed.h", &missing),
        (are_only_calls(tokens, changed.iter()), "<warpcc>/changed_calls.h", include_str!("changed_calls.h")),
    ];
    let needed = headers.into_iter().filter(|&(is_needed, ..)| is_needed);
    needed.map(|(_, name, text)| Input::Text { name, text: text.into() }).collect()
}

/// Whether there are mentions, and all are calls. A name that is declared, or whose address is taken, must not gain a
/// meaning.
fn are_only_calls<'m>(tokens: &[Token], mentions: impl Iterator<Item = &'m usize>) -> bool {
    let is_call = |&at: &usize| {
        let follows_type = matches!(tokens[at - 1].kind, TokenKind::Identifier | TokenKind::Keyword)
            && !matches!(tokens[at - 1].text, sym::RETURN | sym::ELSE | sym::DO);
        !follows_type && tokens[at + 1].text == sym::L_PAREN
    };
    let mut mentions = mentions.peekable();
    mentions.peek().is_some() && mentions.all(is_call)
}

/// For each group of names, where they stand.
fn mentions<const N: usize>(tokens: &[Token], names: &Names, groups: [&[&str]; N]) -> [Vec<usize>; N] {
    let mut group_of = Vec::new();
    for (group, spellings) in groups.into_iter().enumerate() {
        for index in spellings.iter().map(|spelling| names.intern(spelling).index()) {
            group_of.resize(group_of.len().max(index + 1), None);
            group_of[index] = Some(group as u8);
        }
    }
    // With a place for every name, the test below is the only one that depends on the token.
    group_of.resize(names.count(), None);
    let mut found = [const { Vec::new() }; N];
    for (at, token) in tokens.iter().enumerate().take(tokens.len().saturating_sub(1)).skip(1) {
        if let Some(&Some(group)) = group_of.get(token.text.index()) {
            found[usize::from(group)].push(at);
        }
    }
    found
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

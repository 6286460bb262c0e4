//! `kernel<<<configuration>>>(arguments)` becomes `(push(configuration) ? (void)0 : kernel(arguments))`.

use super::{Notice, Rewritten};
use crate::edits::Piece;
use crate::view::span;
use base::{HashSet, Name, Warning, sym};
use sema::survey::{Callee, Launch};
use syntax::Pos;
use syntax::outline::{ItemFlags, Span};

pub(super) fn rewrite_all(rewritten: &mut Rewritten) {
    let view = rewritten.view;
    let mut launches = std::mem::take(&mut rewritten.found_launches);
    launches.sort_by_key(|launch| launch.kernel.end);
    launches.dedup_by_key(|launch| launch.kernel.end);
    launches.retain(|launch| !rewritten.edits.is_deleted(launch.kernel.end));
    for open in rewritten.launches.clone() {
        if !rewritten.edits.is_deleted(open) && launches.binary_search_by_key(&open, |it| it.kernel.end).is_err() {
            rewritten.error(open, "a launch cannot stand here");
        }
    }
    let kernels: HashSet<Name> = rewritten.kernel_heads.iter().map(|&(name, _)| name).collect();
    for &launch in &launches {
        match launch.name.filter(|&name| launch.callee == Callee::Functions && !kernels.contains(&view.text(name))) {
            Some(name) => rewritten.error(name, not_a_kernel(view.spelling(name))),
            None => rewrite(rewritten, launch),
        }
    }
    for launch in launches.iter().filter(|launch| launch.lacks_stream) {
        rewritten.warn(Warning::DefaultStreamLaunch, launch.kernel.end, "this launch names no stream");
    }
    ask_for_notices(rewritten, &kernels, &launches.iter().filter_map(|launch| launch.name).collect());
}

pub(crate) fn not_a_kernel(name: &str) -> String {
    format!("'{name}' is not a __global__ function, so it cannot be launched")
}

/// An expression's text for an unevaluated operand, where only a launch's type matters.
pub(super) fn spell_without(rewritten: &Rewritten, code: Span) -> String {
    let (view, mut words, mut pos) = (rewritten.view, Vec::new(), code.start);
    while pos < code.end {
        let launch = rewritten.found_launches.iter().find(|launch| launch.kernel.start == pos);
        words.push(if launch.is_some() { "(void())" } else { view.spelling(pos) });
        pos = launch.map_or(pos, |launch| view.partner(launch.arguments)) + 1;
    }
    words.join(" ")
}

fn rewrite(rewritten: &mut Rewritten, Launch { kernel, arguments, callee, .. }: Launch) {
    let (view, edits) = (rewritten.view, &mut rewritten.edits);
    edits.replace(span(kernel.end, kernel.end + 2), "(::__cudaPushCallConfiguration(");
    // The last `>>` may first close template arguments of the configuration.
    let (mut close, mut angles) = (arguments, 0);
    while angles < 3 {
        close -= 1;
        angles += view.spelling(close).len();
    }
    edits.replace(span(close, arguments), "> ".repeat(angles - 3) + ") ? (void)0 :");
    let check = if callee == Callee::Value { ["::__warpcc::launchable((", "))"] } else { ["", ""] };
    for piece in [check[0].into(), Piece::Moved(kernel), check[1].into()] {
        edits.insert_before(close, piece);
    }
    edits.insert_after(view.partner(arguments), ")");
}

/// Only the host compiler chooses among overloads in host code. Where a kernel may be called, or another function
/// launched, it has to say which it chose.
fn ask_for_notices(rewritten: &mut Rewritten, kernels: &HashSet<Name>, launches: &HashSet<Pos>) {
    let view = rewritten.view;
    let launched: HashSet<Name> = launches.iter().map(|&pos| view.text(pos)).collect();
    let may_be_called = |&pos: &Pos| {
        let mut rest = view.outermost(span(pos + 1, view.tokens.end)).take_while(|&at| {
            !matches!(view.text(at), sym::SEMI | sym::R_BRACKET | sym::R_BRACE)
                && (view.text(at) != sym::R_PAREN || view.text(at + 1) == sym::L_PAREN)
        });
        let follows_name = |at| at == pos + 1 || matches!(view.before(at), sym::GT | sym::SHR | sym::R_PAREN);
        !launches.contains(&pos) && rest.any(|at| view.text(at) == sym::L_PAREN && follows_name(at))
    };
    let code = rewritten.host_code.iter().filter(|_| !kernels.is_empty()).flat_map(|code| code.span.range());
    let called: HashSet<Name> =
        code.filter(|&pos| kernels.contains(&view.text(pos))).filter(may_be_called).map(|pos| view.text(pos)).collect();
    let is_markable = |flags: ItemFlags| !flags.intersects(ItemFlags::FRIEND | ItemFlags::INSTANTIATION);
    let functions =
        rewritten.functions.iter().filter(|&&(name, _, flags)| launched.contains(&name) && is_markable(flags));
    let functions = functions.map(|&(name, head, _)| (Notice::Function, name, head));
    let kernels = rewritten.kernel_heads.iter().filter(|(name, _)| called.contains(name));
    let kernels = kernels.filter_map(|&(name, head)| Some((Notice::Kernel, name, head?)));
    for (notice, name, head) in functions.chain(kernels) {
        rewritten.edits.insert_before(view.after_standard_attributes(head), notice.attribute(view.spell(name)));
    }
}

//! One pass over all tokens that removes CUDA's attributes and finds the launches.

use super::Rewritten;
use crate::view::span;
use base::{HashSet, Name, sym};
use syntax::Pos;

const DEVICE_ATTRIBUTES: &str = "grid_constant device_builtin cudart_builtin nv_pure launch_bounds cluster_dims maxnreg \
    local_maxnreg block_size nv_inline_hint device_builtin_texture_type device_builtin_surface_type tile tile_global \
    tile_builtin";

fn is_space(name: Name) -> bool {
    matches!(name, sym::HOST | sym::DEVICE | sym::GLOBAL | sym::SHARED | sym::CONSTANT | sym::MANAGED)
}

/// Returns the position of each `<<<`.
pub(super) fn strip_attributes(rewritten: &mut Rewritten) -> Vec<Pos> {
    let view = rewritten.view;
    let others: HashSet<Name> =
        DEVICE_ATTRIBUTES.split_whitespace().map(|name| view.session.names.intern(name)).collect();
    let mut launches = Vec::new();
    let mut pos = 0;
    while pos < view.tokens.end {
        match view.text(pos) {
            sym::ATTRIBUTE if view.is_attribute(pos) => {
                strip_list(rewritten, pos, &others);
                pos = view.partner(pos + 1);
            }
            sym::L_BRACKET if view.text(pos + 1) == sym::L_BRACKET => {
                flatten(rewritten, pos + 1);
                pos = view.partner(pos + 1);
            }
            sym::AUTO if view.text(pos + 1) == sym::L_BRACKET && view.is_identifier(pos + 2) => {
                rewritten.bindings.push(pos + 1)
            }
            // Macros make these, and only g++ refuses them.
            sym::CONST | sym::VOLATILE if view.text(pos + 1) == view.text(pos) => {
                rewritten.edits.delete(span(pos, pos + 1))
            }
            sym::NOINLINE => rewritten.edits.replace(span(pos, pos + 1), "__attribute__((noinline))"),
            sym::SHL if view.text(pos + 1) == sym::LT && view.before(pos) != sym::OPERATOR => launches.push(pos),
            _ => {}
        }
        pos += 1;
    }
    launches
}

fn strip_list(rewritten: &mut Rewritten, keyword: Pos, others: &HashSet<Name>) {
    let view = rewritten.view;
    let list = view.inside(keyword + 2);
    let mut keeps_any = false;
    for pos in view.outermost(list).filter(|&pos| pos == list.start || view.before(pos) == sym::COMMA) {
        let name = view.text(pos);
        if is_space(name) {
            rewritten.spaces.push(pos);
        } else if !others.contains(&name) {
            keeps_any = true;
            continue;
        }
        let end = if view.text(pos + 1) == sym::L_PAREN { view.after(pos + 1) } else { pos + 1 };
        rewritten.edits.delete(span(pos, end));
    }
    if keeps_any {
        flatten(rewritten, keyword + 2);
    } else {
        rewritten.edits.delete(span(keyword, view.after(keyword + 1)));
    }
}

/// Before CUDA 13 `__noinline__` is a macro, which makes an attribute inside the attribute that names it.
fn flatten(rewritten: &mut Rewritten, open: Pos) {
    let view = rewritten.view;
    for inner in view.outermost(view.inside(open)).filter(|&pos| view.is_attribute(pos)) {
        rewritten.edits.delete(span(inner, inner + 3));
        rewritten.edits.delete(span(view.partner(inner + 2), view.after(inner + 1)));
    }
}

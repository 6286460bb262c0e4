//! `kernel<<<configuration>>>(arguments)` becomes `(push(configuration) ? (void)0 : kernel(arguments))`.

use super::Rewritten;
use crate::edits::Piece;
use crate::view::{View, span};
use base::sym;
use syntax::Pos;
use syntax::outline::{Entry, EntryKind, ItemFlags};

pub(super) fn rewrite(rewritten: &mut Rewritten, open: Pos) {
    let view = rewritten.view;
    if rewritten.edits.is_deleted(open) {
        return;
    }
    let Some(start) = callee_start(view, open) else {
        return rewritten.error(open, "expected a kernel before '<<<'");
    };
    let Some((close, arguments)) = closing(view, open) else {
        return rewritten.error(open, "expected '>>>' and the kernel's arguments to end this launch");
    };
    if names_plain_function(rewritten, start, open) {
        return rewritten.error(
            start,
            format!("'{}' is not a __global__ function, so it cannot be launched", view.spelling(start)),
        );
    }
    let edits = &mut rewritten.edits;
    edits.replace(span(open, open + 2), "(::__cudaPushCallConfiguration(");
    // The run of `>` may first close template arguments of the configuration.
    let surplus = (close..arguments).map(|pos| view.spelling(pos).len()).sum::<usize>() - 3;
    edits.replace(span(close, arguments), "> ".repeat(surplus) + ") ? (void)0 :");
    edits.insert_before(close, Piece::Moved(span(start, open)));
    edits.insert_after(view.partner(arguments), ")");
}

/// Whether the callee is one word that can only mean functions of which none is a kernel.
fn names_plain_function(rewritten: &Rewritten, start: Pos, end: Pos) -> bool {
    let (view, outline, name) = (rewritten.view, rewritten.outline, rewritten.view.text(start));
    let mut entries = outline.namespaces.values().flat_map(|namespace| namespace.names.get(name)).peekable();
    let is_plain = |entry: &Entry| {
        entry.kind == EntryKind::Function
            && !outline.items[entry.item].flags.contains(ItemFlags::GLOBAL)
            && !view.is_system(entry.pos)
    };
    let may_declare = |pos: Pos| view.text(pos) == name && view.text(pos + 1) != sym::SHL;
    let is_in_member = |item| {
        outline
            .items
            .entries_of(item)
            .iter()
            .any(|entry| entry.qualifier.is_some() || entry.kind != EntryKind::Function)
    };
    end == start + 1
        && entries.peek().is_some()
        && entries.all(is_plain)
        && outline
            .items
            .at(start)
            .is_some_and(|item| !is_in_member(item) && !outline.items[item].span.range().any(may_declare))
}

/// The run of `>` that ends the configuration, and the `(` after it.
fn closing(view: View, open: Pos) -> Option<(Pos, Pos)> {
    let (mut found, mut run_start, mut run_length) = (None, open, 0);
    for pos in view.outermost(span(open + 2, view.tokens.end)) {
        match view.text(pos) {
            sym::GT | sym::SHR => {
                run_start = if run_length == 0 { pos } else { run_start };
                run_length += view.spelling(pos).len();
                continue;
            }
            sym::L_PAREN if run_length >= 3 => found = Some((run_start, pos)),
            sym::SEMI | sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => break,
            sym::SHL if view.text(pos + 1) == sym::LT => break,
            _ => {}
        }
        run_length = 0;
    }
    found
}

/// The start of the postfix expression that ends before `end`.
fn callee_start(view: View, end: Pos) -> Option<Pos> {
    let mut start = piece_start(view, end)?;
    loop {
        let joins = matches!(view.before(start), sym::COLON_COLON | sym::DOT | sym::ARROW);
        if view.before(start) == sym::TEMPLATE {
            start -= 1;
        } else if joins {
            start -= 1;
            let is_global = view.text(start) == sym::COLON_COLON
                && view.before(start) == sym::R_PAREN
                && !ends_decltype(view, start);
            match piece_start(view, start)
                .filter(|_| !is_global && view.before(start) != sym::R_BRACE || view.text(start) == sym::DOT)
            {
                Some(earlier) => start = earlier,
                None => return Some(start),
            }
        } else if matches!(view.text(start), sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE)
            && (view.before(start) != sym::R_BRACE || view.text(start) == sym::L_BRACKET)
            && let Some(earlier) = piece_start(view, start)
        {
            start = earlier;
        } else {
            return Some(start);
        }
    }
}

fn ends_decltype(view: View, end: Pos) -> bool {
    view.before(view.partner(end - 1)) == sym::DECLTYPE
}

/// The start of the name, template-id or bracket pair that ends before `end`.
fn piece_start(view: View, end: Pos) -> Option<Pos> {
    let last = end.checked_sub(1)?;
    match view.text(last) {
        sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => {
            let open = view.partner(last);
            let is_condition =
                matches!(view.before(open), sym::IF | sym::WHILE | sym::FOR | sym::SWITCH | sym::CONSTEXPR);
            (!is_condition && view.text(open + 1) != sym::L_BRACKET).then_some(open)
        }
        sym::GT | sym::SHR => opening_angle(view, last)?.checked_sub(1),
        sym::THIS | sym::DECLTYPE => Some(last),
        _ => view.is_identifier(last).then_some(last),
    }
}

fn opening_angle(view: View, close: Pos) -> Option<Pos> {
    let (mut depth, mut pos, mut outermost) = (0, close, None);
    loop {
        match view.text(pos) {
            sym::GT => depth += 1,
            sym::SHR => depth += 2,
            sym::LT if view.may_open_angles(pos) => {
                (depth, outermost) = (depth - 1, Some(pos));
                // After a comma, the `<` of `k<a, b < c>` can only be a comparison.
                if depth <= 0 && !is_in_arguments(view, pos - 1) {
                    return outermost;
                }
            }
            sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => pos = view.partner(pos),
            sym::SEMI | sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE => return outermost,
            _ => {}
        }
        pos = pos.checked_sub(1)?;
    }
}

fn is_in_arguments(view: View, name: Pos) -> bool {
    view.before(name) == sym::LT || view.before(name) == sym::COMMA && view.token(name + 1).space_before
}

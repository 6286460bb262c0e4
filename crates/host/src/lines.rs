//! Takes the values of `__LINE__` out of the host compiler's text, so that an edit to a kernel above them leaves it alone.
//!
//! That is done only where no constant can be needed, as in `assert` and in macros that check a status: in a statement's
//! call to a function that is not `constexpr`, in what is thrown, and after text that goes to a stream. The code reads a
//! table, which follows its assembly.

use crate::edits::Edits;
use crate::rewrite::Rewritten;
use crate::view::{View, span};
use base::{FileId, HashMap, HashSet, Name, sym};
use syntax::outline::{EntryKind, ItemFlags, Outline, Span};
use syntax::{Pos, Provenance, TokenKind};

/// Its narrow type tells the host compiler that the values fit any parameter that the literals did.
pub(crate) const DECLARATION: &str =
    "extern \"C\" const unsigned short __warpcc_lines[] __attribute__((visibility(\"hidden\")));\n";

/// The tokens to replace, with their values.
pub(crate) fn find(rewritten: &Rewritten, kept: &[Span]) -> Vec<(Pos, u16)> {
    let view = rewritten.view;
    let mut first_device_code = HashMap::<FileId, u32>::default();
    let files: HashSet<FileId> = rewritten.unit.line_macros.iter().map(|loc| loc.file).collect();
    for loc in rewritten.spaces.iter().map(|&pos| view.token(pos).loc).filter(|loc| files.contains(&loc.file)) {
        first_device_code.entry(loc.file).or_insert(loc.offset);
    }
    let may_move = |loc: &&base::Loc| first_device_code.get(&loc.file).is_some_and(|&first| first < loc.offset);
    let places: HashSet<_> = rewritten.unit.line_macros.iter().filter(may_move).collect();
    let mut is_plain = HashMap::<Name, bool>::default();
    let value = |pos: Pos| {
        let token = view.token(pos);
        let is_made = token.kind == TokenKind::Number && token.provenance != Provenance::Written;
        (is_made && places.contains(&token.loc) && rewritten.edits.is_untouched(pos)).then_some(())?;
        let line =
            view.spelling(pos).parse::<u16>().ok().filter(|&line| line > 0 && u32::from(line) == view.line(pos).1)?;
        let is_streamed = view.token(pos.wrapping_sub(2)).kind == TokenKind::String
            && view.before(pos) == sym::SHL
            && matches!(view.text(pos + 1), sym::SHL | sym::SEMI);
        let is_passed = list_around(view, pos).is_some_and(|open| {
            let is_plain = |name| *is_plain.entry(name).or_insert_with(|| is_never_constant(rewritten.outline, name));
            is_thrown(view, open) || callee(view, open).is_some_and(is_plain)
        });
        (is_streamed || is_passed).then_some((pos, line))
    };
    kept.iter().filter(|_| !places.is_empty()).flat_map(|span| span.range()).filter_map(value).collect()
}

/// The bracket that opens the list which `pos` is in. `None` if that may be one of template arguments, or a block.
fn enclosing(view: View, pos: Pos) -> Option<Pos> {
    let is_closer = |pos| matches!(view.text(pos), sym::R_PAREN | sym::R_BRACE);
    let is_end =
        |&pos: &Pos| is_closer(pos) || matches!(view.text(pos), sym::GT | sym::SHR | sym::SEMI | sym::R_BRACKET);
    let close = view.outermost(span(pos, view.tokens.end)).find(is_end)?;
    is_closer(close).then(|| view.partner(close))
}

/// The opening bracket of `(…, LINE, …)`, or of parentheses or braces that have `static_cast<T>(LINE)` in its place.
fn list_around(view: View, line: Pos) -> Option<Pos> {
    let is_cast = view.text(line.wrapping_sub(5)) == sym::STATIC_CAST
        && (view.before(line), view.text(line + 1)) == (sym::L_PAREN, sym::R_PAREN);
    let argument = if is_cast { span(line - 5, line + 2) } else { span(line, line + 1) };
    let is_whole = matches!(view.before(argument.start), sym::COMMA | sym::L_PAREN | sym::L_BRACE)
        && matches!(view.text(argument.end), sym::COMMA | sym::R_PAREN | sym::R_BRACE);
    // In braces only a constant may narrow.
    enclosing(view, argument.end).filter(|&open| is_whole && (is_cast || view.text(open) == sym::L_PAREN))
}

/// The token before the name, with any qualifiers, that the bracket at `open` follows.
fn before_name(view: View, open: Pos) -> Option<Name> {
    let mut start = open.checked_sub(1).filter(|&name| view.is_identifier(name))?;
    while view.before(start) == sym::COLON_COLON {
        start -= 1 + Pos::from(view.is_identifier(start.wrapping_sub(2)));
    }
    Some(view.before(start))
}

fn is_thrown(view: View, open: Pos) -> bool {
    let mut lists = std::iter::successors(Some(open), |&inner| enclosing(view, view.after(inner)));
    lists.any(|open| before_name(view, open) == Some(sym::THROW))
}

/// The `f` of `f(…)`, where that is a statement or the last branch of `?:`.
fn callee(view: View, open: Pos) -> Option<Name> {
    let starts = matches!(
        before_name(view, open)?,
        sym::SEMI | sym::L_BRACE | sym::R_BRACE | sym::R_PAREN | sym::ELSE | sym::COLON
    );
    let ends = matches!(view.text(view.after(open)), sym::SEMI | sym::R_PAREN);
    (starts && ends && view.text(open) == sym::L_PAREN).then(|| view.before(open))
}

fn is_never_constant(outline: &Outline, name: Name) -> bool {
    let mut entries = outline.namespaces.values().flat_map(|namespace| namespace.names.get(name)).peekable();
    let is_constexpr = |item| outline.items[item].flags.contains(ItemFlags::CONSTEXPR);
    entries.peek().is_some() && entries.all(|entry| entry.kind == EntryKind::Function && !is_constexpr(entry.item))
}

pub(crate) fn replace(edits: &mut Edits, lines: &[(Pos, u16)]) {
    for (index, &(pos, _)) in lines.iter().enumerate() {
        edits.replace(span(pos, pos + 1), format!("+::__warpcc_lines[{index}]"));
    }
}

/// Assembly for an ELF object.
pub(crate) fn table(lines: &[(Pos, u16)]) -> String {
    let values: String = lines.iter().map(|(_, line)| format!("\t.short {line}\n")).collect();
    if lines.is_empty() { values } else { format!("\t.section .rodata\n\t.balign 2\n__warpcc_lines:\n{values}") }
}

//! Takes the values of `__LINE__` out of the host compiler's text, so that an edit to a kernel above them leaves it alone.
//!
//! That is done only where no constant can be needed: for an argument of a statement's call to a function that is not
//! `constexpr`, as in `assert` and in macros that check a status. The code reads a table, which follows its assembly.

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
        let name = callee(view, pos)?;
        is_plain.entry(name).or_insert_with(|| is_never_constant(rewritten.outline, name)).then_some((pos, line))
    };
    kept.iter().filter(|_| !places.is_empty()).flat_map(|span| span.range()).filter_map(value).collect()
}

/// The `f` of `f(…, LINE, …)` or `f(…, static_cast<T>(LINE), …)`, where that is a statement or a branch of `?:`.
fn callee(view: View, line: Pos) -> Option<Name> {
    let is_cast = view.before(line) == sym::L_PAREN && view.text(line.wrapping_sub(5)) == sym::STATIC_CAST;
    let argument = if is_cast { span(line - 5, view.after(line - 1)) } else { span(line, line + 1) };
    let is_whole = matches!(view.before(argument.start), sym::COMMA | sym::L_PAREN)
        && matches!(view.text(argument.end), sym::COMMA | sym::R_PAREN)
        && view.text(line + 1) == if is_cast { sym::R_PAREN } else { view.text(argument.end) };
    let is_closer = |&pos: &Pos| matches!(view.text(pos), sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE);
    let mut rest = view.outermost(span(argument.end, view.tokens.end));
    // A comma may also be one between template arguments.
    let close = rest.find(|pos| is_closer(pos) || matches!(view.text(*pos), sym::GT | sym::SHR))?;
    (is_whole && view.text(close) == sym::R_PAREN && matches!(view.text(close + 1), sym::SEMI | sym::R_PAREN))
        .then_some(())?;
    let name = view.partner(close).checked_sub(1).filter(|&name| view.is_identifier(name))?;
    let mut start = name;
    while view.before(start) == sym::COLON_COLON {
        start -= 1 + Pos::from(view.is_identifier(start.wrapping_sub(2)));
    }
    let starts_statement =
        matches!(view.before(start), sym::SEMI | sym::L_BRACE | sym::R_BRACE | sym::R_PAREN | sym::ELSE | sym::COLON);
    starts_statement.then(|| view.text(name))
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

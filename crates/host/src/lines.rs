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

/// Tokens that stand for a line's number.
pub(crate) struct Use {
    tokens: Span,
    line: u16,
    /// Whether device code comes before it in its file. If not, the number is simply written out.
    may_move: bool,
}

pub(crate) fn find(rewritten: &Rewritten, kept: &[Span]) -> Vec<Use> {
    let view = rewritten.view;
    let mut first_device_code = HashMap::<FileId, u32>::default();
    for loc in rewritten.spaces.iter().map(|&pos| view.token(pos).loc) {
        first_device_code.entry(loc.file).or_insert(loc.offset);
    }
    let may_move = |loc: base::Loc| first_device_code.get(&loc.file).is_some_and(|&first| first < loc.offset);
    let places: HashSet<_> = rewritten.unit.line_macros.iter().copied().filter(|&loc| may_move(loc)).collect();
    // Newer releases of glibc have it in `assert`. Outside a default argument it is `__LINE__`.
    let builtin = view.session.names.intern("__builtin_LINE");
    let mut is_plain = HashMap::<Name, bool>::default();
    let found = |pos: Pos| {
        let token = view.token(pos);
        let is_macro = token.kind == TokenKind::Number && token.provenance != Provenance::Written;
        let tokens = match () {
            () if is_macro && places.contains(&token.loc) => span(pos, pos + 1),
            () if token.text == builtin && view.text(pos + 2) == sym::R_PAREN => span(pos, pos + 3),
            () => return None,
        };
        let line = u16::try_from(view.line(pos).1).ok().filter(|&line| line > 0)?;
        if is_macro && view.spelling(pos).parse() != Ok(line)
            || !tokens.range().all(|at| rewritten.edits.is_untouched(at))
        {
            return None;
        }
        let is_streamed = view.token(pos.wrapping_sub(2)).kind == TokenKind::String
            && view.before(pos) == sym::SHL
            && matches!(view.text(pos + 1), sym::SHL | sym::SEMI);
        let is_passed = list_around(view, tokens).is_some_and(|open| {
            let is_plain = |name| *is_plain.entry(name).or_insert_with(|| is_never_constant(rewritten.outline, name));
            is_thrown(view, open) || callee(view, open).is_some_and(is_plain)
        });
        (is_streamed || is_passed).then(|| Use { tokens, line, may_move: may_move(token.loc) })
    };
    let may_be_one = |&pos: &Pos| view.text(pos) == builtin || view.token(pos).kind == TokenKind::Number;
    kept.iter().flat_map(|span| span.range()).filter(may_be_one).filter_map(found).collect()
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
fn list_around(view: View, line: Span) -> Option<Pos> {
    let is_cast = view.text(line.start.wrapping_sub(5)) == sym::STATIC_CAST
        && (view.before(line.start), view.text(line.end)) == (sym::L_PAREN, sym::R_PAREN);
    let argument = if is_cast { span(line.start - 5, line.end + 1) } else { line };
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
    let entries = outline.namespaces.values().flat_map(|namespace| namespace.names.get(name));
    // What a using-declaration names is among the others.
    let mut entries = entries.filter(|entry| entry.kind != EntryKind::Using).peekable();
    let is_constexpr = |item| outline.items[item].flags.contains(ItemFlags::CONSTEXPR);
    entries.peek().is_some() && entries.all(|entry| entry.kind == EntryKind::Function && !is_constexpr(entry.item))
}

pub(crate) fn replace(edits: &mut Edits, uses: &[Use], family: target::HostCompilerFamily) {
    let mut tabled = 0;
    for &Use { tokens, line, may_move } in uses {
        let is_unsigned = tokens.range().len() > 1 && family == target::HostCompilerFamily::Clang;
        let value = if may_move { format!("::__warpcc_lines[{tabled}]") } else { line.to_string() };
        edits.replace(tokens, format!("{}+{value}", if is_unsigned { "0u" } else { "" }));
        if may_move {
            tabled += 1;
        }
    }
}

/// Assembly for an ELF object.
pub(crate) fn table(uses: &[Use]) -> String {
    let values: String = uses.iter().filter(|it| it.may_move).map(|it| format!("\t.short {}\n", it.line)).collect();
    if values.is_empty() { values } else { format!("\t.section .rodata\n\t.balign 2\n__warpcc_lines:\n{values}") }
}

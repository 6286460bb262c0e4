//! A line of source, as a message shows it.

use unicode_width::UnicodeWidthChar;

/// How many characters of a long source line are shown on each side of the caret.
const EXCERPT_REACH: usize = 120;

/// The line around `offset`, and the blanks that put a caret under it.
pub fn excerpt(text: &str, offset: usize) -> (String, String) {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    let in_line = |c: &char| *c != '\n' && *c != '\r';
    let printable = |c: char| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
    let mut before: Vec<char> = before.chars().rev().take_while(in_line).take(EXCERPT_REACH).map(printable).collect();
    before.reverse();
    let blank = |&c: &char| if c == '\t' { "\t".to_owned() } else { " ".repeat(c.width().unwrap_or(1)) };
    let indent = before.iter().map(blank).collect();
    (before.into_iter().chain(after.chars().take_while(in_line).take(EXCERPT_REACH).map(printable)).collect(), indent)
}

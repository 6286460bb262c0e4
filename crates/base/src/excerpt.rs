//! A line of source, as a message shows it.

use std::ops::Range;
use unicode_width::UnicodeWidthChar;

/// How many characters of a long source line are shown on each side of the caret.
const EXCERPT_REACH: usize = 120;

/// The line around `offset`, and the line below it: a caret under `offset`, and tildes under the rest of `range`.
pub fn excerpt(text: &str, offset: u32, range: Option<Range<u32>>) -> (String, String) {
    let (offset, range) = (text.floor_char_boundary(offset as usize), range.unwrap_or_default());
    let in_line = |&(_, c): &(usize, char)| c != '\n' && c != '\r';
    let mut shown: Vec<_> = text[..offset].char_indices().rev().take_while(in_line).take(EXCERPT_REACH).collect();
    shown.reverse();
    let after = text[offset..].char_indices().take_while(in_line).take(EXCERPT_REACH);
    shown.extend(after.map(|(at, c)| (offset + at, c)));
    let printable = |&(_, c): &(usize, char)| if c.is_control() && c != '\t' { '\u{fffd}' } else { c };
    let mark = |&(at, c): &(usize, char)| match c {
        '\t' => "\t".to_owned(),
        _ => if range.contains(&(at as u32)) { "~" } else { " " }.repeat(c.width().unwrap_or(1)),
    };
    let [before, after] = [0..offset, offset..text.len()]
        .map(|side| shown.iter().filter(|(at, _)| side.contains(at)).map(mark).collect::<String>());
    (shown.iter().map(printable).collect(), format!("{before}^{}", after.get(1..).unwrap_or_default().trim_end()))
}

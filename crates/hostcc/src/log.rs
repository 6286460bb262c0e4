//! Splits what the host compiler prints into messages.

use std::path::Path;

/// One warning or error, with the lines that lead up to it and its notes.
#[derive(Default)]
pub struct Group {
    pub text: String,
    /// Its main line, without colours.
    pub headline: String,
}

pub fn without_colour(line: &str) -> String {
    let mut pieces = line.split('\x1b');
    let first = pieces.next().unwrap_or_default();
    pieces.fold(first.to_owned(), |plain, piece| plain + piece.split_once(['m', 'K']).map_or("", |(_, rest)| rest))
}

pub fn groups(log: &str) -> Vec<Group> {
    let (mut groups, mut context) = (vec![Group::default()], String::new());
    for line in log.split_inclusive('\n') {
        let plain = without_colour(line);
        let is_indented = plain.starts_with(' ');
        if !is_indented
            && [
                ": error: ",
                ": warning: ",
                ": fatal error: ",
                ": sorry, unimplemented: ",
                ": internal compiler error: ",
            ]
            .iter()
            .any(|kind| plain.contains(kind))
        {
            groups.push(Group { text: std::mem::take(&mut context), headline: plain });
        } else if plain.trim_end().ends_with(" generated.") {
            continue;
        } else if if is_indented { !context.is_empty() && !plain.contains('^') } else { !plain.contains(": note: ") } {
            context.push_str(line);
            continue;
        }
        groups.last_mut().into_iter().for_each(|group| group.text.extend([&std::mem::take(&mut context), line]));
    }
    groups.push(Group { text: context, headline: String::new() });
    groups
}

/// The `file:line:` that a message starts with.
pub fn place(line: &str) -> Option<(&Path, u32)> {
    line.match_indices(':')
        .find_map(|(at, _)| Some((Path::new(&line[..at]), line[at + 1..].split_once(':')?.0.parse().ok()?)))
}

/// Whether a line of a message says where a template was instantiated from.
pub fn is_requirement(line: &str) -> bool {
    line.contains("required from ") || line.contains(": note: in instantiation of ")
}

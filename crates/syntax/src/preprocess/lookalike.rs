//! Characters that come with text from a web page or a word processor, and that look like blanks or punctuation. The lexer
//! takes all that is not ASCII for letters, so they end up in identifiers.

use super::Preprocessed;
use crate::TokenKind;
use base::{Diagnostic, FileId, Loc, Session};

fn is_lookalike(character: char) -> bool {
    matches!(character, '\u{a0}'..='\u{a7}' | '«' | '»' | '×' | '÷' | '\u{2000}'..='\u{200b}' | '\u{200e}'..='\u{2029}')
        || matches!(character, '\u{202f}'..='\u{203e}' | '\u{2190}'..='\u{245f}' | '\u{3000}'..='\u{3003}' | '\u{feff}')
        || matches!(character, '\u{ff01}'..='\u{ff0f}' | '\u{ff1a}'..='\u{ff20}')
}

/// The first one in the user's code.
pub(super) fn find(session: &Session, unit: &Preprocessed) -> Option<Diagnostic> {
    let may_have_one = |&id: &FileId| {
        let file = session.sources.file(id);
        !file.origin.is_system() && !file.text.is_ascii() && file.text.contains(is_lookalike)
    };
    let files: Vec<FileId> = unit.dependencies.iter().copied().chain(unit.main_file).filter(may_have_one).collect();
    let tokens = if files.is_empty() { &[][..] } else { &unit.tokens.tokens[..unit.tokens.end as usize] };
    let runs =
        tokens.chunk_by(|one, next| one.loc.file == next.loc.file).filter(|run| files.contains(&run[0].loc.file));
    let words = runs.flatten().filter(|it| matches!(it.kind, TokenKind::Identifier | TokenKind::Number));
    words.into_iter().find_map(|token| {
        let text = session.names.text(token.text);
        let (at, character) = text.char_indices().find(|&(_, character)| is_lookalike(character))?;
        let is_written = session.sources.file(token.loc.file).text.get(token.loc.offset as usize..)?.starts_with(text);
        let loc = Loc { offset: token.loc.offset + if is_written { at as u32 } else { 0 }, ..token.loc };
        let is_blank =
            character.is_whitespace() || matches!(character, '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}');
        let what = if is_blank { "an invisible character".to_owned() } else { format!("'{character}'") };
        let code = u32::from(character);
        Some(Diagnostic::error(loc, format!("U+{code:04X}, {what}, is not part of C++; retype this in ASCII")))
    })
}

//! Macro definitions. Most are never used, so a body is analysed at its first expansion.

use super::builtin::Builtin;
use super::lex::{Kind, PASTE_NEXT, PpToken, SPACE_BEFORE, STRINGIFY};
use super::recall::Recall;
use super::{Fallible, Words, error, spell};
use base::{Name, Session, sym};
use std::cell::Cell;
use std::rc::Rc;

pub(super) enum Definition<'a> {
    Builtin(Builtin),
    /// The tokens after `#define`.
    Written(&'a [PpToken]),
    Analysed(&'a [PpToken], Rc<Body>),
}

pub(super) struct Macro<'a> {
    pub definition: Definition<'a>,
    /// Set while its expansion is being read.
    pub is_active: bool,
    /// Whether it was defined in what counts as a system header.
    pub is_systems: bool,
}

impl<'a> Macro<'a> {
    pub fn is_object_like(&self) -> bool {
        self.written().is_some_and(|tokens| !has_parameters(tokens))
    }

    pub fn written(&self) -> Option<&'a [PpToken]> {
        match self.definition {
            Definition::Builtin(_) => None,
            Definition::Written(tokens) | Definition::Analysed(tokens, _) => Some(tokens),
        }
    }
}

pub(super) struct Body {
    /// `None` for an object-like macro. The variable arguments count as one.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    /// With `#` and `##` turned into flags of their operands.
    pub parts: Vec<PpToken>,
}

#[derive(Default)]
pub(super) struct Table<'a> {
    /// For each name, one more than the index of its macro, or zero.
    pub by_name: Vec<u32>,
    pub all: Vec<Macro<'a>>,
    pub recall: Recall,
    /// While a header is recorded, whether each name has been looked up.
    pub asked: Vec<Cell<bool>>,
}

impl<'a> Table<'a> {
    #[inline]
    pub fn find(&self, name: Name) -> Option<usize> {
        if let Some(asked) = self.asked.get(name.index()) {
            asked.set(true);
        }
        (*self.by_name.get(name.index())? as usize).checked_sub(1)
    }

    pub fn bind(&mut self, name: Name, index: Option<usize>) {
        self.recall.note_change(name);
        if self.by_name.len() <= name.index() {
            self.by_name.resize((name.index() + 1).next_power_of_two(), 0);
        }
        self.by_name[name.index()] = index.map_or(0, |index| index as u32 + 1);
    }

    pub fn define(&mut self, name: Name, definition: Definition<'a>, is_systems: bool) {
        self.bind(name, Some(self.all.len()));
        self.add(definition, is_systems);
    }

    /// No name stands for it yet.
    pub fn add(&mut self, definition: Definition<'a>, is_systems: bool) {
        self.all.push(Macro { definition, is_active: false, is_systems });
    }

    pub fn definitions(&self, session: &Session) -> Vec<String> {
        let written = self.all.iter().enumerate().filter_map(|(index, entry)| Some((index, entry.written()?)));
        let current = written.filter(|&(index, tokens)| self.find(tokens[0].text) == Some(index));
        current.map(|(_, tokens)| format!("#define {}", spell(session, tokens))).collect()
    }
}

fn has_parameters(written: &[PpToken]) -> bool {
    written.get(1).is_some_and(|open| open.is(sym::L_PAREN) && !open.has(SPACE_BEFORE))
}

pub(super) fn analyse(written: &[PpToken], words: &Words) -> Fallible<Body> {
    let mut rest = &written[1..];
    let is_function = has_parameters(written);
    let (names, is_variadic) = if is_function { parameters(&mut rest, words)? } else { (Vec::new(), false) };
    let mut body = Body { parameters: is_function.then_some(names.len()), is_variadic, parts: Vec::new() };
    body.add_parts(rest, &names, words)?;
    Ok(body)
}

fn parameters(rest: &mut &[PpToken], words: &Words) -> Fallible<(Vec<Name>, bool)> {
    let loc = rest[0].loc;
    let Some(close) = rest.iter().position(|token| token.is(sym::R_PAREN)) else {
        return error(loc, "this macro's parameter list has no ')'");
    };
    let list = &rest[1..close];
    *rest = &rest[close + 1..];
    let (mut names, mut is_variadic) = (Vec::new(), false);
    for parameter in list.split(|token| token.is(sym::COMMA)).filter(|_| !list.is_empty()) {
        let name = match parameter {
            _ if is_variadic => return error(loc, "'...' must be a macro's last parameter"),
            [dots] if dots.is(sym::ELLIPSIS) => words.va_args,
            [name] if name.kind == Kind::Identifier => name.text,
            [name, dots] if name.kind == Kind::Identifier && dots.is(sym::ELLIPSIS) => name.text,
            _ => return error(loc, "expected a parameter name in this macro's parameter list"),
        };
        is_variadic = parameter.last().is_some_and(|last| last.is(sym::ELLIPSIS));
        names.push(name);
    }
    Ok((names, is_variadic))
}

/// The index of the `)` that closes the `(` at the start of `tokens`.
fn closing_parenthesis(tokens: &[PpToken]) -> Option<usize> {
    tokens.first().filter(|open| open.is(sym::L_PAREN))?;
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += i32::from(token.is(sym::L_PAREN)) - i32::from(token.is(sym::R_PAREN));
        depth == 0
    })
}

impl Body {
    fn add_parts(&mut self, mut rest: &[PpToken], names: &[Name], words: &Words) -> Fallible<()> {
        let mut previous: Option<usize> = None;
        while let Some(&first) = rest.split_off_first() {
            if first.is(sym::HASH_HASH) {
                match previous {
                    Some(left) if !rest.is_empty() => self.parts[left].flags |= PASTE_NEXT,
                    _ => return error(first.loc, "'##' needs a token on each side"),
                }
                continue;
            }
            let mut token = first;
            if first.is(sym::HASH) && self.parameters.is_some() {
                match rest.split_off_first() {
                    Some(&operand) if names.contains(&operand.text) || operand.text == words.va_opt => {
                        token = PpToken { flags: first.flags | STRINGIFY, ..operand };
                    }
                    _ => return error(first.loc, "'#' must be followed by a macro parameter"),
                }
            }
            let at = self.parts.len();
            previous = Some(at);
            self.parts.push(token);
            if let Some(index) = names.iter().position(|&name| name == token.text) {
                self.parts[at] = PpToken { kind: Kind::Parameter, text: Name::new(index), ..token };
            } else if token.text == words.va_opt && self.is_variadic {
                let close = closing_parenthesis(rest)
                    .filter(|&close| rest[..close].iter().all(|inner| inner.text != words.va_opt));
                let Some(close) = close else {
                    return error(
                        token.loc,
                        "__VA_OPT__ needs an operand in parentheses, with no other __VA_OPT__ in it",
                    );
                };
                self.add_parts(&rest[1..close], names, words)?;
                rest = &rest[close + 1..];
                self.parts[at] = PpToken { kind: Kind::Optional, text: Name::new(self.parts.len() - at - 1), ..token };
            }
        }
        Ok(())
    }
}

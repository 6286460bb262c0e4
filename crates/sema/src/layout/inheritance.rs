//! How large Microsoft's pointers to the members of a class are. That is settled where the size of one is first needed.

use super::pragmas;
use crate::prelude::*;
use crate::{class, site};
use target::Inheritance;

/// Fills in `Class::inheritance`.
pub fn settle(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    if tu.classes[class].inheritance.is_some() {
        return Ok(());
    }
    let is_complete = class::complete(tu, class, pos).probe()?.is_some();
    let defined_at = if is_complete { pragmas::deciding_place(tu, class) } else { tu.tokens.end };
    let name = tu.classes[class].name.filter(|_| tu.classes[class].instance.is_none());
    let undefined = first_declaration(tu, class)..defined_at;
    let first_use = name.and_then(|name| first_use(tu, name, undefined.clone()));
    let declared = name.and_then(|name| declared(tu, name, undefined));
    let assumed = pragmas::assumed_inheritance(tu, first_use.unwrap_or(defined_at));
    let inheritance = match declared.or(assumed) {
        Some(inheritance) => inheritance,
        None if !is_complete || first_use.is_some() => Inheritance::Unspecified,
        None if class::has_virtual_bases(tu, class) => Inheritance::Virtual,
        None if may_move_this(tu, class) => Inheritance::Multiple,
        None => Inheritance::Single,
    };
    tu.classes[class].inheritance = Some((inheritance, is_complete && class::is_polymorphic(tu, class)));
    Ok(())
}

fn first_declaration(tu: &Tu, class: ClassId) -> Pos {
    let cxx::Class { name, pos, .. } = tu.classes[class];
    match (tu.class_info[class].source, name) {
        (class::Source::Named(home), Some(name)) => {
            site::entries(tu, home, name).iter().map(|it| it.pos).fold(pos, Pos::min)
        }
        _ => pos,
    }
}

fn may_move_this(tu: &mut Tu, class: ClassId) -> bool {
    match *tu.classes[class].bases {
        [] => false,
        [base] => {
            class::is_polymorphic(tu, class) != class::is_polymorphic(tu, base.class) || may_move_this(tu, base.class)
        }
        _ => true,
    }
}

/// From `class __single_inheritance name`.
fn declared(tu: &Tu, name: Name, tokens: std::ops::Range<Pos>) -> Option<Inheritance> {
    tokens.filter(|&pos| pos >= 3 && tu.token(pos).text == name).find_map(|pos| match tu.text(tu.token(pos - 3).text) {
        "__single_inheritance" => Some(Inheritance::Single),
        "__multiple_inheritance" => Some(Inheritance::Multiple),
        "__virtual_inheritance" => Some(Inheritance::Virtual),
        _ => None,
    })
}

/// The first member or variable among the tokens whose type is written `name::*`, or is a typedef that is.
fn first_use(tu: &Tu, name: Name, tokens: std::ops::Range<Pos>) -> Option<Pos> {
    let text = |pos: Pos| tu.token(pos).text;
    let is_pointer = |&pos: &Pos| text(pos) == name && text(pos + 1) == sym::COLON_COLON && text(pos + 2) == sym::STAR;
    let declaration = |pos: Pos| {
        let start = (0..pos).rev().find(|&it| matches!(text(it), sym::SEMI | sym::L_BRACE | sym::R_BRACE | sym::COLON));
        start.map_or(0, |start| start + 1)..pos
    };
    // A parameter needs no size before its function is defined or called.
    let is_parameter = |pos: Pos| {
        let encloses = |it: Pos| text(it) == sym::L_PAREN && tu.tokens.partners[it as usize] > pos && it + 1 != pos;
        declaration(pos).any(encloses)
    };
    let mut pending: Vec<Pos> = tokens.clone().filter(is_pointer).collect();
    let mut uses = Vec::new();
    while let Some(pos) = pending.pop() {
        let alias = match declaration(pos).find(|&it| matches!(text(it), sym::TYPEDEF | sym::USING)) {
            Some(keyword) if text(keyword) == sym::USING => Some(keyword + 1),
            Some(_) => (pos + 1..tokens.end).find(|&it| tu.token(it).kind == syntax::TokenKind::Identifier),
            None => None,
        };
        match alias {
            _ if is_parameter(pos) => {}
            Some(alias) => pending.extend((alias.max(pos) + 1..tokens.end).filter(|&it| text(it) == text(alias))),
            None => uses.push(pos),
        }
    }
    uses.into_iter().min()
}

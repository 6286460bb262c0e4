//! What the host compiler gets for code that runs only on the device.

use super::declarations::Place;
use super::{Notice, Rewritten, sides};
use crate::view::span;
use base::sym;
use parse::ast;
use sema::survey;
use syntax::outline::{Entry, EntryKind, ItemFlags, Span};
use target::Dialect;

pub(super) const TRAP: &str = "::__warpcc::wrong_side();";
pub(crate) const COPY_CONSTRUCTOR: &str = "copy constructor";
pub(crate) const UNKNOWN_RESULT: &str = "unknown_result";

/// The host's body for one whose result is deduced, unless the host compiler has to deduce that from the real one.
pub(super) fn deduced_body(rewritten: &Rewritten, body: Span) -> Option<String> {
    let view = rewritten.view;
    if !body.range().any(|pos| view.text(pos) == sym::RETURN && view.text(pos + 1) != sym::SEMI) {
        return Some(TRAP.into());
    }
    let is_refused = rewritten.options.amendments.refused_bodies.contains(&body.start);
    is_refused.then(|| format!("{TRAP} return *static_cast< ::__warpcc::{UNKNOWN_RESULT}*>(0);"))
}

/// Leaves a body to the host compiler, which needs it only for its type or its constant value.
pub(super) fn keep_body(rewritten: &mut Rewritten, body: Span) {
    drop_asm_statements(rewritten, body);
    rewritten.kept_bodies.push(body);
}

pub(super) fn rewrite(rewritten: &mut Rewritten, place: Place, function: &Entry) {
    let (view, item) = (rewritten.view, place.item);
    rewritten.edits.quieten(item.span);
    if item.flags.intersects(ItemFlags::DEFAULTED | ItemFlags::DELETED | ItemFlags::INSTANTIATION) {
        return;
    }
    let is_special = matches!(function.name, sym::CONSTRUCTOR | sym::DESTRUCTOR);
    let is_constexpr = item.flags.contains(ItemFlags::CONSTEXPR);
    let is_also_for_host = sides::is_also_for_host(rewritten, place, function);
    let mut prefix = String::new();
    let may_be_marked = !is_constexpr
        && matches!(function.kind, EntryKind::Function | EntryKind::FunctionSpecialization)
        && (item.body.is_some() || !item.flags.contains(ItemFlags::FRIEND));
    // Host code may make an object of the toolkit's. Before C++17 the host compiler also chooses the copies that it elides.
    let copies = is_special && !view.is_system(function.pos) && copies_own_class(rewritten, place, function);
    let is_exempt = is_special && view.is_system(function.pos) || copies && rewritten.options.dialect < Dialect::Cxx17;
    if may_be_marked && !is_also_for_host && !is_exempt {
        prefix = Notice::Device.attribute(&match function.name {
            _ if copies => format!("({COPY_CONSTRUCTOR} of {})", view.spelling(function.pos)),
            sym::CONSTRUCTOR => format!("(constructor of {})", view.spelling(function.pos)),
            sym::DESTRUCTOR => format!("(destructor of {})", view.spelling(function.pos + 1)),
            name if view.spell(name).contains('"') => "(literal operator)".into(),
            name => view.spell(name).into(),
        });
    }
    if item.flags.contains(ItemFlags::EXTERN_C) && !is_also_for_host {
        rewritten.device_c_functions.insert(view.spell(function.name));
    } else if !view.is_system(function.pos) && !is_constexpr {
        let class = place.class.filter(|_| !item.flags.contains(ItemFlags::FRIEND)).map(|class| class.name);
        let name = if is_special { class.or(function.qualifier).unwrap_or(sym::EMPTY) } else { function.name };
        rewritten.device_functions.insert(name);
    }
    if let Some(body) = item.body {
        let is_refused = rewritten.options.amendments.refused_bodies.contains(&body.start);
        let stand_in = match () {
            _ if is_constexpr && !is_refused => None,
            _ if item.flags.contains(ItemFlags::DEDUCED) => deduced_body(rewritten, body),
            // As under nvcc, the host then runs a constructor's initialisers alone.
            _ => Some(if is_special { "" } else { TRAP }.into()),
        };
        let is_inline = item.flags.contains(ItemFlags::INLINE) || place.class.is_some();
        match &stand_in {
            Some(text) => rewritten.edits.replace_body(body, text),
            None => keep_body(rewritten, body),
        }
        if stand_in.is_none() && !is_constexpr {
            // An explicit instantiation emits the function. Dead code needs none of the device builtins that it names.
            rewritten.edits.insert_after(body.start, TRAP);
        } else if let Some(keyword) = view.find(place.head(), sym::CONSTEXPR).filter(|_| is_refused) {
            rewritten.edits.replace(span(keyword, keyword + 1), if is_inline { "" } else { "inline" });
        }
        // What is kept may name device builtins, so it must not be emitted unless the host uses it.
        if (stand_in.is_none() || view.text(function.declarator.end) == sym::COLON) && !is_inline && !is_constexpr {
            prefix.push_str(" inline");
        }
    }
    if !prefix.is_empty() {
        rewritten.edits.insert_before(view.after_standard_attributes(item.head), prefix);
    }
}

fn copies_own_class(rewritten: &mut Rewritten, place: Place, constructor: &Entry) -> bool {
    let view = rewritten.view;
    let declaration = survey::declaration(&mut rewritten.tu, place.item.span.start).ok();
    let first = declaration.and_then(|it| super::function_of(it, constructor)?.parameters.first());
    first.is_some_and(|first| {
        super::is_reference(&first.declarator)
            && matches!(first.specs.ty, ast::TypeSpec::Named(path) if view.text(path.last.pos) == view.text(constructor.pos))
    })
}

/// PTX must not reach the host's assembler.
pub(super) fn drop_asm_statements(rewritten: &mut Rewritten, body: Span) {
    let view = rewritten.view;
    for keyword in body.range().filter(|&pos| view.text(pos) == sym::ASM) {
        if let Some(open) = view.find(span(keyword, body.end), sym::L_PAREN) {
            rewritten.edits.delete(span(keyword, view.after(open)));
        }
    }
}

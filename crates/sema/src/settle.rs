//! Whether a declaration is a variable or a function, where skimming cannot tell.

use crate::lookup::{self, Context};
use crate::prelude::*;
use crate::{parsing, types};
use base::{Diagnostic, Session};
use syntax::Tokens;
use syntax::outline::{self, Declared, Outline};
use target::Target;

/// The outline of any pass's tokens, with its doubts settled by the parser and name lookup. An entry stays in doubt if it
/// depends on host code that cannot be analysed; that is an error where CUDA's attributes need the answer.
pub fn settled_outline(session: &Session, tokens: &Tokens, target: Target) -> Result<Outline, Vec<Diagnostic>> {
    settle(session, tokens, target, outline::skim(tokens, &session.names))
}

pub fn settle(
    session: &Session,
    tokens: &Tokens,
    target: Target,
    mut outline: Outline,
) -> Result<Outline, Vec<Diagnostic>> {
    loop {
        let arena = bumpalo::Bump::new();
        let mut tu = Tu::new(&arena, session, tokens, &outline, target);
        let (mut answers, mut errors, mut has_doubts) = (Vec::new(), Vec::new(), false);
        for entry in outline.items.entries() {
            if entry.is_in_doubt {
                match declared(&mut tu, entry) {
                    Ok(declared) => answers.push((*entry, declared)),
                    Err(fail) => {
                        has_doubts = true;
                        errors.extend(needs_answer(&tu, entry).then(|| tu.diagnostic(fail)));
                    }
                }
            } else if is_function_by_typedef(&mut tu, entry) {
                answers.push((*entry, Declared::Function));
            }
        }
        drop(tu);
        // Lookup has so far taken a variable template in doubt for a function template.
        let may_learn = answers.iter().any(|(entry, declared)| entry.is_template && *declared == Declared::Variable);
        answers.iter().for_each(|(entry, declared)| outline.settle(entry, *declared));
        if !(has_doubts && may_learn) {
            return if errors.is_empty() { Ok(outline) } else { Err(errors) };
        }
    }
}

fn scope_of(tu: &Tu, entry: &Entry) -> ScopeId {
    ScopeId::of_namespace(NamespaceId::new(tu.outline.items[entry.item].namespace.index()))
}

fn needs_answer(tu: &Tu, entry: &Entry) -> bool {
    tu.outline.items[entry.item].flags.intersects(ItemFlags::MEMORY_SPACES)
}

fn declared(tu: &mut Tu, entry: &Entry) -> Sem<Declared> {
    let (item, scope) = (tu.outline.items[entry.item], scope_of(tu, entry));
    let (declaration, is_certain) = parsing::declaration_with_certainty(tu, scope, item.span.start)?;
    let site = Site::new(scope, declaration, entry.ordinal);
    let name = site.require_declarator(tu)?.1.declarator.name;
    // Only a specialisation can declare a member function again without defining it [class.mfct].
    let defines_member = match name.filter(|_| entry.qualifier.is_some() && !site.is_explicit_specialization()) {
        Some(name) => !matches!(lookup::qualifier(tu, Env::at(scope), name, None), Ok(Some(Context::Namespace(_)))),
        None => false,
    };
    match site.function() {
        None => Ok(Declared::Variable),
        Some(_) if defines_member => Ok(Declared::Variable),
        Some(_) if is_certain => Ok(Declared::Function),
        Some(_) => {
            fatal!(tu, entry.pos, "{} may be a function or a variable, since a name in it is not declared", entry.name)
        }
    }
}

/// `__device__ Type name;` declares a function if `Type` is a function's.
fn is_function_by_typedef(tu: &mut Tu, entry: &Entry) -> bool {
    let item = tu.outline.items[entry.item];
    let may_be_function = entry.kind == EntryKind::Variable
        && !entry.is_template
        && item.flags.intersects(ItemFlags::GLOBAL | ItemFlags::DEVICE | ItemFlags::HOST)
        && !item.flags.intersects(ItemFlags::CONSTEXPR | ItemFlags::CONSTANT | ItemFlags::MANAGED | ItemFlags::SHARED)
        && !matches!(tu.token(entry.declarator.end).text, sym::ASSIGN | sym::L_BRACE | sym::L_PAREN);
    let scope = scope_of(tu, entry);
    // A type that cannot be analysed is reported where the device needs the variable.
    may_be_function
        && crate::site::of_entry(tu, scope, entry)
            .and_then(|site| types::names_function_type(tu, site))
            .unwrap_or(false)
}

//! The names that a run of tokens may look up, whether it spells them or not.

use super::classes::is_fundamental;
use super::reach::{BYPASSES_DEDUCTION, EVERYWHERE, FUNCTIONS, Lookup, Namespaces, Reach};
use crate::edits::Edits;
use crate::view::View;
use base::{Name, sym};
use syntax::outline::{self, Outline, Span};
use syntax::{Pos, TokenKind};

const USED_BY_RANGE_FOR: &str = "begin end";
const USED_BY_BINDINGS: &str = "get tuple_size tuple_element value type";
const USED_BY_COMPARISON: &str =
    "strong_ordering weak_ordering partial_ordering less equal equivalent greater unordered";
const USED_BY_COROUTINES: &str = "coroutine_traits coroutine_handle promise_type get_return_object initial_suspend final_suspend \
    unhandled_exception return_void return_value yield_value await_transform await_ready await_suspend await_resume \
    get_return_object_on_allocation_failure from_address from_promise address nothrow";

pub(super) struct Mentions<'a> {
    view: View<'a>,
    edits: &'a Edits,
    namespaces: &'a Namespaces,
    /// With their suffixes.
    literal_operators: Vec<(&'a str, Name)>,
}

impl<'a> Mentions<'a> {
    pub fn new(view: View<'a>, outline: &Outline, edits: &'a Edits, namespaces: &'a Namespaces) -> Self {
        let operators = outline.items.entries().iter().filter(|entry| view.text(entry.pos) == sym::OPERATOR);
        let mut literal_operators: Vec<_> = operators
            .filter_map(|entry| Some((view.spell(entry.name).strip_prefix("operator\"\"")?, entry.name)))
            .collect();
        literal_operators.sort_unstable_by_key(|&(suffix, _)| suffix);
        literal_operators.dedup();
        Mentions { view, edits, namespaces, literal_operators }
    }

    /// Gives `mention` each name, the places in which it may be found from `root`, and the token that uses it.
    #[inline]
    pub fn each(&self, tokens: Span, root: Reach, mut mention: impl FnMut(Name, Reach, Pos)) {
        let view = self.view;
        let mut lookup = self.namespaces.lookup_in(root);
        for pos in tokens.range() {
            let token = view.token(pos);
            match token.kind {
                _ if self.edits.is_deleted(pos) => {}
                TokenKind::Identifier => mention(token.text, self.namespaces.reach(view, pos, &mut lookup), pos),
                TokenKind::Keyword if token.text == sym::OPERATOR => {
                    let qualifier = self.namespaces.before_operator(view, pos, &mut lookup);
                    self.operator(pos, qualifier).into_iter().for_each(|(name, reach)| mention(name, reach, pos))
                }
                TokenKind::Keyword | TokenKind::Punctuator => {
                    let Some(names) = self.implied(pos, &mut lookup) else { continue };
                    names.split_whitespace().for_each(|name| mention(view.session.names.intern(name), EVERYWHERE, pos));
                }
                TokenKind::Number | TokenKind::String | TokenKind::Character => {
                    let text = view.spell(token.text);
                    let called = self.literal_operators.iter().filter(|(suffix, _)| text.ends_with(suffix));
                    called.for_each(|&(_, name)| mention(name, EVERYWHERE, pos));
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn implied(&self, pos: Pos, lookup: &mut Lookup) -> Option<&'static str> {
        let view = self.view;
        match view.text(pos) {
            sym::NAMESPACE => {
                lookup.open_all();
                None
            }
            sym::FOR if view.text(pos + 1) == sym::L_PAREN => {
                view.find(view.inside(pos + 1), sym::COLON).map(|_| USED_BY_RANGE_FOR)
            }
            sym::AUTO => {
                let mut next = view.after_attributes(pos + 1);
                while view.token(next).kind == TokenKind::Keyword || matches!(view.text(next), sym::AMP | sym::AMP_AMP)
                {
                    next = view.after_attributes(next + 1);
                }
                (view.text(next) == sym::L_BRACKET).then_some(USED_BY_BINDINGS)
            }
            sym::SPACESHIP => Some(USED_BY_COMPARISON),
            sym::CO_AWAIT | sym::CO_RETURN | sym::CO_YIELD => Some(USED_BY_COROUTINES),
            sym::TYPEID | sym::DYNAMIC_CAST => Some("type_info"),
            _ => None,
        }
    }

    /// The `operator` at `pos` matters if it is a literal's, if it is called by name, or if it converts to any type.
    fn operator(&self, pos: Pos, qualifier: Reach) -> Option<(Name, Reach)> {
        let view = self.view;
        match outline::operator_name(view.tokens, &view.session.names, pos) {
            Some((name, _)) if !sym::is_operator_function(name) => Some((name, EVERYWHERE)),
            // The libraries call an operator by name only on their own classes, or to ask whether a class has one.
            Some(_) if super::is_library(view, pos) => None,
            // A using-declaration has to find one, whether any is called or not.
            Some((name, end)) if view.text(end) == sym::SEMI && self.follows_namespace(pos) => Some((name, qualifier)),
            Some((name, end)) => {
                let is_friend = || self.declaration_before(pos).any(|at| view.text(at) == sym::FRIEND);
                let bypasses = super::reach::call_form(view, end) & BYPASSES_DEDUCTION != 0
                    || view.text(end) == sym::L_PAREN && view.find(view.inside(end), sym::L_BRACE).is_some();
                if bypasses && !(view.text(end + 1) == sym::GT && is_friend()) {
                    return Some((name, EVERYWHERE));
                }
                let is_member = matches!(view.before(pos), sym::DOT | sym::ARROW);
                (!is_member && !is_declared(view, pos, end)).then_some((name, FUNCTIONS))
            }
            None => {
                let target = (pos + 1..).find(|&at| !matches!(view.text(at), sym::CONST | sym::VOLATILE))?;
                let is_whole_type = view.is_identifier(target) && !matches!(view.text(target + 1), sym::LT | sym::STAR);
                let is_declared_here = |at| {
                    view.text(at) == view.text(target)
                        && matches!(view.text(at + 1), sym::COMMA | sym::GT | sym::ASSIGN)
                };
                let may_be_implicit = |&at: &Pos| view.text(at) != sym::EXPLICIT || view.text(at + 1) == sym::L_PAREN;
                (is_whole_type && self.declaration_before(pos).take_while(may_be_implicit).any(is_declared_here))
                    .then_some((sym::CONVERSION, EVERYWHERE))
            }
        }
    }

    fn follows_namespace(&self, pos: Pos) -> bool {
        let qualifier = self.view.before(pos.wrapping_sub(1));
        self.view.before(pos) == sym::COLON_COLON && (qualifier == sym::USING || self.namespaces.has(qualifier))
    }

    /// The outermost tokens before `pos`, at least as far back as the start of its declaration.
    fn declaration_before(&self, pos: Pos) -> impl Iterator<Item = Pos> {
        let view = self.view;
        let previous = move |&at: &Pos| {
            let is_closing = matches!(view.text(at), sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE);
            if is_closing { view.partner(at) } else { at }.checked_sub(1)
        };
        std::iter::successors(Some(pos), previous)
            .take_while(move |&at| !matches!(view.text(at), sym::SEMI | sym::L_BRACE))
    }
}

/// Whether the operator's name from `start` to `end` stands where no expression can.
fn is_declared(view: View, start: Pos, end: Pos) -> bool {
    use sym::*;
    view.is_identifier(start.wrapping_sub(1))
        || is_fundamental(view.before(start))
        || view.text(end) == L_PAREN
            && (matches!(view.text(end + 1), CONST | R_PAREN)
                || matches!(view.text(view.after(end)), L_BRACE | CONST | NOEXCEPT | THROW))
}

//! Finding the end of a template parameter or argument list without name lookup.
//!
//! Every `<` after a name is first taken to open a list. A comparison among them leaves the outer list unclosed, which
//! shows at the next `;` at the latest. The `<` most likely to be one is then set aside, and the search repeated.

use super::Role;
use super::cursor::Skimmer;
use crate::{Pos, TokenKind};
use base::sym;

const MOST_COMPARISONS: usize = 32;

impl Skimmer<'_> {
    /// Skips the list that opens at the cursor, if it closes.
    pub(super) fn template_arguments(&mut self) -> bool {
        let mut comparisons = Vec::new();
        while comparisons.len() <= MOST_COMPARISONS {
            let stop = match self.close_angles(self.pos, &comparisons) {
                Ok(end) => {
                    self.pos = end;
                    return true;
                }
                Err(stop) => stop,
            };
            let candidates = std::iter::successors(Some(self.pos + 1), |&pos| Some(self.after(pos)))
                .take_while(|&pos| pos < stop)
                .filter(|pos| self.text(*pos) == sym::LT && self.is_identifier(pos - 1) && !comparisons.contains(pos));
            match candidates.min_by_key(|&pos| std::cmp::Reverse(self.likeness_to_comparison(pos))) {
                Some(pos) => comparisons.push(pos),
                None => break,
            }
        }
        false
    }

    /// The position after the list that opens at `open`, or else the position at which it cannot go on.
    pub(super) fn close_angles(&self, open: Pos, comparisons: &[Pos]) -> Result<Pos, Pos> {
        let has_parameters = self.text(open - 1) == sym::TEMPLATE;
        let mut depth = 1;
        let mut pos = open + 1;
        loop {
            match self.text(pos) {
                sym::LT if self.may_open_list(pos) && !comparisons.contains(&pos) => depth += 1,
                sym::GT => depth -= 1,
                sym::SHR => depth -= 2,
                sym::OPERATOR => pos = self.after(pos + 1) - 1,
                sym::ASSIGN if !has_parameters => return Err(pos),
                sym::EMPTY | sym::SEMI | sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => return Err(pos),
                sym::CONSTEXPR | sym::STATIC if self.follows_lambda_head(pos) => {}
                sym::CONSTEXPR | sym::STATIC | sym::INLINE | sym::USING | sym::FRIEND | sym::CONCEPT => {
                    return Err(pos);
                }
                _ => {}
            }
            if depth <= 0 {
                return Ok(pos + 1);
            }
            pos = self.after(pos);
        }
    }

    fn follows_lambda_head(&self, pos: Pos) -> bool {
        let start = if self.text(pos - 1) == sym::R_PAREN { self.tokens.partners[pos as usize - 1] } else { pos };
        self.text(start - 1) == sym::R_BRACKET && self.text(start - 2) != sym::R_BRACKET
    }

    pub(super) fn may_open_list(&self, pos: Pos) -> bool {
        self.is_identifier(pos - 1)
            || self.text(pos - 2) == sym::OPERATOR
            || (self.text(pos - 2), self.text(pos - 1)) == (sym::L_BRACKET, sym::R_BRACKET)
            || matches!(
                self.text(pos - 1),
                sym::TEMPLATE | sym::STATIC_CAST | sym::CONST_CAST | sym::REINTERPRET_CAST | sym::DYNAMIC_CAST
            )
    }

    fn likeness_to_comparison(&self, pos: Pos) -> u32 {
        let name = self.text(pos - 1);
        if self.text(pos - 2) == sym::TEMPLATE {
            return 0;
        }
        let is_used_bare = (self.start..pos - 1).any(|at| self.text(at) == name && self.text(at + 1) != sym::LT);
        let is_member_template =
            self.class.is_some() && self.entries.iter().any(|entry| entry.name == name && entry.is_template);
        // A member of a dependent type is a template only after `template` [temp.names].
        let qualifier = pos.saturating_sub(3);
        let is_parameter =
            |at| matches!(self.text(at), sym::CLASS | sym::TYPENAME) && self.text(at + 1) == self.text(qualifier);
        let may_be_dependent = self.text(pos - 2) == sym::COLON_COLON
            && (matches!(self.text(qualifier), sym::GT | sym::SHR | sym::R_PAREN)
                || (self.start..qualifier.saturating_sub(1)).any(is_parameter));
        let evidence = [
            (!self.roles.of(name).contains(Role::TEMPLATE) && !is_member_template, 4),
            (may_be_dependent, 5),
            (is_used_bare, 3),
            (self.is(pos + 1, TokenKind::Number), 1),
        ];
        1 + evidence.iter().filter(|(holds, _)| *holds).map(|(_, weight)| weight).sum::<u32>()
    }
}

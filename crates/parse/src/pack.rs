//! Collecting the names that a `...` may expand [temp.variadic].

use crate::ast::PackNames;
use crate::cursor::Cursor;
use base::{Name, sym};
use syntax::Pos;

impl<'a> Cursor<'a, '_> {
    /// If `...` is next, expands the pattern whose first mention is number `first`.
    pub(crate) fn expansion(&mut self, first: usize) -> Option<PackNames<'a>> {
        self.eat(sym::ELLIPSIS).then(|| self.take_mentions(first))
    }

    pub(crate) fn take_mentions(&mut self, first: usize) -> PackNames<'a> {
        let mut names = Vec::new();
        for &pos in &self.mentions[first..] {
            match self.text(pos) {
                sym::L_BRACE => self.unexpanded_in(pos, &mut names),
                name => names.push(name),
            }
        }
        self.mentions.truncate(first);
        let mut seen = base::HashSet::default();
        names.retain(|&name| seen.insert(name));
        self.slice(&names)
    }

    /// Adds the names in an unparsed body that no `...` of its own expands. Patterns end in their `...`, so this reads
    /// backwards.
    fn unexpanded_in(&self, open: Pos, names: &mut Vec<Name>) {
        let mut found = Vec::new();
        let mut pos = self.after(open) - 1;
        while pos > open {
            if self.text(pos) == sym::ELLIPSIS {
                let (start, end) = self.pattern_of(pos);
                found.retain(|&at| at >= end);
                pos = start;
            } else if self.is_unqualified_identifier(pos) {
                found.push(pos);
            }
            pos -= 1;
        }
        names.extend(found.iter().rev().map(|&pos| self.text(pos)));
    }

    /// The tokens that the `...` at `ellipsis` expands.
    fn pattern_of(&self, ellipsis: Pos) -> (Pos, Pos) {
        let before = self.text(ellipsis - 1);
        if before == sym::SIZEOF {
            return (ellipsis, self.after(ellipsis + 1));
        }
        let is_fold = before == sym::L_PAREN
            || crate::expression::is_fold_operator(before) && !matches!(before, sym::GT | sym::SHR);
        let mut angles = 0;
        let mut pos = ellipsis - 1;
        loop {
            match self.text(pos) {
                sym::R_PAREN | sym::R_BRACKET | sym::R_BRACE => pos = self.parser.tokens.partners[pos as usize],
                sym::L_PAREN if is_fold && !self.is_identifier(ellipsis + 1) => return (pos + 1, self.after(pos)),
                sym::L_PAREN | sym::L_BRACKET | sym::L_BRACE | sym::SEMI => break,
                sym::GT => angles += 1,
                sym::SHR => angles += 2,
                sym::LT if angles > 0 => angles -= 1,
                sym::LT if matches!(self.text(ellipsis + 1), sym::GT | sym::SHR) => break,
                sym::COMMA if angles == 0 && (!is_fold || self.is_reference_pack(ellipsis)) => break,
                _ => {}
            }
            pos -= 1;
        }
        (pos + 1, ellipsis + 1)
    }

    /// Tells `T&&... x` and `<T*...>` from a fold.
    fn is_reference_pack(&self, ellipsis: Pos) -> bool {
        self.is_identifier(ellipsis + 1) || matches!(self.text(ellipsis + 1), sym::GT | sym::SHR)
    }
}

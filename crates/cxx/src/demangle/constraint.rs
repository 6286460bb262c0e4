//! Constraints. In that of a class template's member, clang makes two substitutions of the class's own type.
//!
//! Only the template says which type that is: `Box<T>` in the primary one, `Box<T*>` in that partial specialisation. So a
//! type that could be it is taken to be, and the symbol lists these [`Assumption`]s for a reader who knows the template.

use super::{Decoded, Decoder, Node, NodeId};

/// That a constraint names the class which it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assumption {
    /// The offset in the symbol at which the type ends.
    pub at: usize,
    pub condition: Condition,
}

/// When an [`Assumption`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Whether the class's arguments are those of the template that it is made from is as `is_primary` says.
    Instance { class: NodeId, is_primary: bool },
    /// The template defines a friend with this name. Such a name leaves out its class.
    Friend { template: NodeId, function: NodeId },
}

impl Decoder<'_> {
    pub(super) fn requires_clause(&mut self, owner: Option<NodeId>) -> Decoded<()> {
        if self.eat("Q") { self.constraint_of(owner, Self::expression) } else { Ok(()) }
    }

    pub(super) fn constraint_of<T>(&mut self, owner: Option<NodeId>, read: fn(&mut Self) -> Decoded<T>) -> Decoded<()> {
        let outer = self.constrained;
        self.constrained = owner.or(outer).filter(|_| !self.host.is_gcc());
        read(self)?;
        self.constrained = outer;
        Ok(())
    }

    /// Called for each type that is spelled out.
    pub(super) fn repeat_own_class(&mut self, ty: NodeId) -> Decoded<()> {
        let (Some(owner), &Node::Specialization(template, ref written)) = (self.constrained, &self.symbol[ty]) else {
            return Ok(());
        };
        let symbol = &self.symbol;
        let scopes = std::iter::successors(symbol.scope(owner), |&scope| symbol.scope(scope));
        let mut classes: Vec<NodeId> =
            scopes.filter(|&scope| matches!(symbol[scope], Node::Specialization(..))).collect();
        classes.reverse();
        for (level, &class) in classes.iter().enumerate() {
            let Node::Specialization(_, actual) = &symbol[class] else { continue };
            let is_primary = self.lists_parameters(written, level);
            let only_reorders = !is_primary
                && self.parameters_among(written, level).is_some_and(|mut all| {
                    all.sort_unstable();
                    all.into_iter().eq(0..written.len())
                });
            if self.path(class) == self.path(ty) && self.all_match(written, actual, level) && !only_reorders {
                self.assume(ty, Condition::Instance { class, is_primary });
                return Ok(());
            }
        }
        if self.is_friend && classes.is_empty() && self.lists_parameters(written, 0) {
            let function = if let Node::Specialization(name, _) = self.symbol[owner] { name } else { owner };
            self.assume(ty, Condition::Friend { template, function });
        }
        Ok(())
    }

    fn assume(&mut self, ty: NodeId, condition: Condition) {
        if !self.denied.contains(&self.at) {
            self.symbol.assumptions.push(Assumption { at: self.at, condition });
            self.substitutable(ty);
        }
    }

    fn path(&self, class: NodeId) -> Vec<Option<&str>> {
        let scopes = std::iter::successors(Some(class), |&node| self.symbol.scope(node));
        scopes.map(|node| self.symbol.identifier(node)).collect()
    }

    /// The index of the parameter of that level which the argument is, or expands.
    fn parameter(&self, argument: NodeId, level: usize) -> Option<usize> {
        match &self.symbol[argument] {
            &Node::TemplateParameter(index) => {
                (self.levels.get(&argument).copied().unwrap_or(0) == level).then_some(index)
            }
            Node::Pack(inner) | Node::Expression("sp", inner) if inner.len() == 1 => self.parameter(inner[0], level),
            &Node::Expansion(inner) => self.parameter(inner, level),
            _ => None,
        }
    }

    fn parameters_among(&self, arguments: &[NodeId], level: usize) -> Option<Vec<usize>> {
        arguments.iter().map(|&argument| self.parameter(argument, level)).collect()
    }

    fn lists_parameters(&self, arguments: &[NodeId], level: usize) -> bool {
        self.parameters_among(arguments, level).is_some_and(|all| all.into_iter().eq(0..arguments.len()))
    }

    /// Whether some values of that level's parameters could make the one list the other.
    fn all_match(&self, patterns: &[NodeId], actual: &[NodeId], level: usize) -> bool {
        let is_expansion = |&node: &NodeId| matches!(self.symbol[node], Node::Expansion(_) | Node::Expression("sp", _));
        let fixed = patterns.iter().position(is_expansion);
        fixed.map_or(patterns.len() == actual.len(), |fixed| fixed <= actual.len())
            && patterns
                .iter()
                .take(fixed.unwrap_or(usize::MAX))
                .zip(actual)
                .all(|(&it, &other)| self.matches(it, other, level))
    }

    fn matches(&self, pattern: NodeId, actual: NodeId, level: usize) -> bool {
        match (&self.symbol[pattern], &self.symbol[actual]) {
            (Node::TemplateParameter(_), _) => self.parameter(pattern, level).is_some(),
            (Node::Array(element, _), Node::Array(other, _)) => self.matches(*element, *other, level),
            (Node::Qualified(inner, some), Node::Qualified(other, all)) if some != all => {
                all.contains(*some) && self.matches(*inner, *other, level)
            }
            _ if pattern == actual => true,
            (one, other) => one.says_the_same_as(other) && self.all_match(&one.children(), &other.children(), level),
        }
    }
}

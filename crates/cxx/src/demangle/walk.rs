//! Questions about a decoded tree as a whole.

use super::{Bound, Id, Node, NodeId, Signature, Symbol};
use base::IdVec;
use std::hash::{DefaultHasher, Hash, Hasher};

impl Signature {
    fn types(&self) -> impl Iterator<Item = NodeId> {
        self.result.into_iter().chain(self.parameters.iter().copied())
    }
}

impl Node<'_> {
    pub fn children(&self) -> Vec<NodeId> {
        match self {
            Node::Function { name, signature } => signature.types().chain([*name]).collect(),
            Node::Name { scope, id: Id::Closure(parameters, _), .. } => {
                scope.iter().chain(parameters).copied().collect()
            }
            Node::Name { scope, id: Id::Conversion(ty), .. } => scope.iter().chain([ty]).copied().collect(),
            Node::Name { scope, .. } => scope.iter().copied().collect(),
            Node::Specialization(template, arguments) => [&[*template], &arguments[..]].concat(),
            Node::Pack(nodes) | Node::Expression(_, nodes) => nodes.clone(),
            Node::FunctionType(signature) => signature.types().collect(),
            Node::Fundamental(_)
            | Node::Vendor(_)
            | Node::TemplateParameter(_)
            | Node::Integer(_)
            | Node::PackBoundary => Vec::new(),
            Node::Array(first, Bound::Dependent(second))
            | Node::Vector(first, Bound::Dependent(second))
            | Node::MemberPointer { class: first, member: second } => vec![*first, *second],
            Node::Qualified(inner, _)
            | Node::Pointer(inner)
            | Node::LvalueReference(inner)
            | Node::RvalueReference(inner)
            | Node::Complex(inner)
            | Node::Array(inner, _)
            | Node::Vector(inner, _)
            | Node::Expansion(inner)
            | Node::Decltype(inner)
            | Node::Literal { ty: inner, .. }
            | Node::Entity(inner) => vec![*inner],
        }
    }

    /// Apart from their children.
    pub(super) fn says_the_same_as(&self, other: &Node) -> bool {
        let [own, others] = [self, other].map(|node| {
            let mut hasher = DefaultHasher::new();
            node.hash_own(&mut hasher);
            hasher.finish()
        });
        own == others
    }

    /// Hashes what the node says apart from its children.
    fn hash_own(&self, hasher: &mut DefaultHasher) {
        std::mem::discriminant(self).hash(hasher);
        if let Node::Name { id, tags, .. } = self {
            (std::mem::discriminant(id), tags).hash(hasher);
        }
        match self {
            Node::Name { id: Id::Closure(_, number) | Id::UnnamedType(number), .. } => number.hash(hasher),
            Node::Name {
                id:
                    Id::Identifier(text)
                    | Id::Enumeration(text)
                    | Id::TypeOf(text)
                    | Id::Operator(text)
                    | Id::LiteralOperator(text),
                ..
            } => text.hash(hasher),
            Node::Vendor(text) | Node::Literal { value: text, .. } | Node::Expression(text, _) => text.hash(hasher),
            Node::Function { signature, .. } | Node::FunctionType(signature) => {
                (signature.qualifiers, signature.ref_qualifier, signature.variadic, signature.is_vectorcall)
                    .hash(hasher);
            }
            Node::Fundamental(ty) => ty.hash(hasher),
            Node::Qualified(_, qualifiers) => qualifiers.hash(hasher),
            Node::Array(_, Bound::Number(count)) | Node::Vector(_, Bound::Number(count)) => count.hash(hasher),
            Node::Integer(value) => value.hash(hasher),
            Node::TemplateParameter(index) => index.hash(hasher),
            _ => {}
        }
    }
}

impl<'s> Symbol<'s> {
    /// For each node, a number that is the same for the same entity in any other symbol.
    pub fn fingerprints(&self) -> IdVec<NodeId, u64> {
        let mut prints = IdVec::default();
        for node in self.nodes.values() {
            let mut hasher = DefaultHasher::new();
            node.hash_own(&mut hasher);
            node.children().into_iter().for_each(|child| prints.get(child).hash(&mut hasher));
            prints.push(hasher.finish());
        }
        prints
    }

    pub fn identifier(&self, node: NodeId) -> Option<&'s str> {
        match self[node] {
            Node::Name { id: Id::Identifier(text), .. } => Some(text),
            Node::Specialization(name, _) | Node::Function { name, .. } => self.identifier(name),
            _ => None,
        }
    }

    /// Whether `node` is a closure, or a type that the host compiler has numbered as it likes.
    pub fn has_no_stable_name(&self, node: NodeId) -> bool {
        match self[node] {
            Node::Name { id: Id::Identifier(text), .. } => text.starts_with(['.', '$', '<']),
            Node::Name { id: Id::Closure(..), .. } => true,
            _ => false,
        }
    }

    /// The number in a literal.
    pub fn integer(&self, node: NodeId) -> Option<i128> {
        match self[node] {
            Node::Integer(value) => Some(value),
            Node::Literal { value, .. } => {
                let (digits, sign) = value.strip_prefix('n').map_or((value, 1), |digits| (digits, -1));
                Some((digits.parse::<u128>().ok()? as i128).wrapping_mul(sign))
            }
            _ => None,
        }
    }

    pub fn is_value(&self, argument: NodeId) -> bool {
        matches!(self[argument], Node::Literal { .. } | Node::Integer(_) | Node::Entity(_) | Node::Expression(..))
    }

    /// What the entity is declared in.
    pub fn scope(&self, node: NodeId) -> Option<NodeId> {
        match self[node] {
            Node::Name { scope, .. } => scope,
            Node::Specialization(name, _) | Node::Function { name, .. } => self.scope(name),
            _ => None,
        }
    }

    /// The arguments of `node`, with packs flattened, if it is a specialisation of `__warpcc::template`.
    pub fn prelude_arguments(&self, node: NodeId, template: &str) -> Option<Vec<NodeId>> {
        let Node::Specialization(name, arguments) = &self[node] else { return None };
        if self.identifier(*name)? != template || self.identifier(self.scope(*name)?)? != "__warpcc" {
            return None;
        }
        let flatten = |&argument: &NodeId| {
            if let Node::Pack(elements) = &self[argument] { elements.clone() } else { vec![argument] }
        };
        Some(arguments.iter().flat_map(flatten).collect())
    }
}

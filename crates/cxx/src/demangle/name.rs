//! Encodings, names, substitutions and template arguments.

use super::{Decoded, Decoder, Id, Node, NodeId, Signature};
use crate::Type;

impl<'s> Decoder<'s> {
    pub(super) fn encoding(&mut self) -> Decoded<NodeId> {
        let mut signature = Signature::default();
        let name = self.name(None, &mut signature)?;
        if matches!(self.peek(), 0 | b'E' | b'.') {
            return Ok(name);
        }
        if self.eat("Ua9enable_if") {
            self.template_arguments(None)?;
        }
        if self.has_result(name) {
            signature.result = Some(self.ty()?);
        }
        self.parameters(&mut signature)?;
        self.requires_clause(Some(name))?;
        Ok(self.add(Node::Function { name, signature }))
    }

    fn has_result(&self, name: NodeId) -> bool {
        let Node::Specialization(template, _) = self.symbol.nodes[name] else { return false };
        !matches!(
            self.symbol.nodes[template],
            Node::Name { id: Id::Constructor | Id::Destructor | Id::Conversion(_), .. }
        )
    }

    /// A member function's qualifiers go into `signature`. The whole name is not made substitutable.
    pub(super) fn name(&mut self, scope: Option<NodeId>, signature: &mut Signature) -> Decoded<NodeId> {
        if self.eat("N") {
            return self.nested(|decoder| decoder.nested_name(scope, signature));
        }
        if self.eat("Z") {
            return self.nested(|decoder| decoder.local_name(signature));
        }
        let is_substitution = self.peek() == b'S' && !self.looks_at("St");
        let name = if is_substitution {
            self.substitution()?
        } else {
            let scope = if self.eat("St") { Some(self.std()) } else { scope };
            self.unqualified_name(scope)?
        };
        if self.peek() == b'I' && !is_substitution {
            self.substitutable(name);
        }
        self.with_arguments(name)
    }

    /// g++ makes no substitution of a concept's name, and puts the arguments of a nested one after its end.
    pub(super) fn type_constraint(&mut self) -> Decoded<NodeId> {
        let concept = if self.host.is_gcc() && self.peek() != b'N' {
            let scope = self.eat("St").then(|| self.std());
            self.unqualified_name(scope)?
        } else {
            self.name(None, &mut Signature::default())?
        };
        self.with_arguments(concept)
    }

    pub(super) fn with_arguments(&mut self, template: NodeId) -> Decoded<NodeId> {
        if self.peek() != b'I' {
            return Ok(template);
        }
        let arguments = self.template_arguments(Some(template))?;
        Ok(self.add(Node::Specialization(template, arguments)))
    }

    fn nested_name(&mut self, mut scope: Option<NodeId>, signature: &mut Signature) -> Decoded<NodeId> {
        self.eat("H");
        signature.qualifiers = self.qualifiers();
        signature.ref_qualifier = self.ref_qualifier();
        loop {
            let (prefix, is_new) = match (self.peek(), self.byte(1), scope) {
                (b'S', b't', _) => self.take(2).map(|_| (self.std(), false))?,
                (b'S', ..) => (self.substitution()?, false),
                (b'I', _, Some(template)) => (self.with_arguments(template)?, true),
                (b'T', ..) => (self.template_parameter()?, true),
                (b'D', b't' | b'T', _) => (self.decltype()?, true),
                _ => (self.unqualified_name(scope)?, true),
            };
            if self.eat("E") {
                return Ok(prefix);
            }
            // `M` follows a variable whose initialiser has a closure.
            let is_left_out =
                self.eat("M") && !self.host.substitutes_closure_owners() || self.is_skipped_by_old_clang(prefix);
            if is_new && !is_left_out {
                self.substitutable(prefix);
            }
            scope = Some(prefix);
        }
    }

    /// Before clang 15, the `T::a` in `T::a::b` is no substitution.
    fn is_skipped_by_old_clang(&mut self, prefix: NodeId) -> bool {
        if self.host.substitutes_dependent_prefixes()
            || self.peek() == b'I'
            || !matches!(self.symbol.nodes[prefix], Node::Name { .. })
        {
            return false;
        }
        for node in self.symbol.nodes.values().skip(self.dependent.len()) {
            let is_dependent = match node {
                Node::TemplateParameter(_) | Node::Decltype(_) => true,
                Node::Function { .. } => false,
                Node::Name { scope, .. } => scope.is_some_and(|scope| self.dependent[scope]),
                _ => node.children().into_iter().any(|child| self.dependent[child]),
            };
            self.dependent.push(is_dependent);
        }
        self.dependent[prefix]
    }

    fn local_name(&mut self, signature: &mut Signature) -> Decoded<NodeId> {
        let scope = Some(self.encoding()?);
        self.expect("E")?;
        if self.peek() == b'd' && matches!(self.byte(1), b'_' | b'0'..=b'9') && self.eat("d") {
            self.index()?;
        }
        let first_new = self.symbol.nodes.len();
        let is_string = self.peek() == b's' && !self.byte(1).is_ascii_alphabetic() && self.eat("s");
        let name = if is_string {
            self.add(Node::Name { scope, id: Id::Other, tags: Vec::new() })
        } else {
            self.name(scope, signature)?
        };
        let start = self.at;
        if self.peek() == b'_' && self.byte(1).is_ascii_digit() {
            self.at += 2;
        } else if self.byte(2).is_ascii_digit() && self.eat("__") {
            self.index()?;
        }
        // It tells apart the entities that the function itself declares, of which `name` may be a member.
        let is_local = |node: &&mut Node| matches!(node, Node::Name { scope: own, .. } if *own == scope);
        if self.at > start
            && let Some(Node::Name { tags, .. }) = self.symbol.nodes.values_mut().skip(first_new).find(is_local)
        {
            tags.push(&self.text[start..self.at]);
        }
        Ok(name)
    }

    pub(super) fn source_name(&mut self) -> Decoded<&'s str> {
        match self.number() {
            Some(length) => self.take(length),
            None => self.fail(),
        }
    }

    pub(super) fn unqualified_name(&mut self, scope: Option<NodeId>) -> Decoded<NodeId> {
        // A constrained friend, and internal linkage.
        self.is_friend |= self.eat("F");
        self.eat("L");
        let id = if self.peek().is_ascii_digit() { Id::Identifier(self.source_name()?) } else { self.special_id()? };
        let mut tags = Vec::new();
        while self.eat("B") {
            tags.push(self.source_name()?);
        }
        Ok(self.add(Node::Name { scope, id, tags }))
    }

    fn special_id(&mut self) -> Decoded<Id<'s>> {
        let code = self.take(2)?;
        Ok(match code.as_bytes() {
            b"CI" => self.take(1).and_then(|_| self.ty()).map(|_| Id::Constructor)?,
            [b'C', b'1'..=b'5'] => Id::Constructor,
            [b'D', b'0'..=b'5'] => Id::Destructor,
            b"DC" => self
                .until("E", |decoder| decoder.nested(|decoder| decoder.unqualified_name(None)))
                .map(|_| Id::Other)?,
            b"Ut" => Id::UnnamedType(self.index()?),
            b"Ue" => self.ty().and_then(|_| self.source_name()).map(Id::Enumeration)?,
            b"Ul" => self.closure()?,
            b"li" => Id::LiteralOperator(self.source_name()?),
            b"cv" => {
                let outer = std::mem::replace(&mut self.in_conversion, true);
                let ty = self.ty()?;
                self.in_conversion = outer;
                Id::Conversion(ty)
            }
            _ if crate::mangle::operator_named(code).is_some() => Id::Operator(code),
            _ => return self.fail(),
        })
    }

    fn closure(&mut self) -> Decoded<Id<'s>> {
        while self.parameter_declaration()? {}
        self.requires_clause(None)?;
        let mut signature = Signature::default();
        self.parameters(&mut signature)?;
        self.requires_clause(None)?;
        self.expect("E")?;
        Ok(Id::Closure(signature.parameters, self.index()?))
    }

    /// Skips the declaration of a template parameter, if one is here.
    fn parameter_declaration(&mut self) -> Decoded<bool> {
        if self.eat("Tk") {
            self.type_constraint()?;
        } else if self.eat("Tn") {
            self.ty()?;
        } else if self.eat("Tp") {
            self.nested(Self::parameter_declaration)?;
        } else if self.eat("Tt") {
            while self.nested(Self::parameter_declaration)? {}
            self.requires_clause(None)?;
            self.expect("E")?;
        } else {
            return Ok(self.eat("Ty"));
        }
        Ok(true)
    }

    fn template_arguments(&mut self, template: Option<NodeId>) -> Decoded<Vec<NodeId>> {
        self.expect("I")?;
        let outer = std::mem::replace(&mut self.in_conversion, false);
        let mut arguments = Vec::new();
        while !matches!(self.peek(), b'E' | b'Q') {
            if self.looks_at("Tk") || self.looks_at("TpTk") {
                self.constraint_of(template, Self::parameter_declaration)?;
            }
            arguments.push(self.template_argument()?);
        }
        self.requires_clause(template)?;
        self.in_conversion = outer;
        self.expect("E").map(|()| arguments)
    }

    pub(super) fn template_argument(&mut self) -> Decoded<NodeId> {
        self.parameter_declaration()?;
        if self.eat("X") {
            let expression = self.expression()?;
            return self.expect("E").map(|()| expression);
        }
        if self.eat("J") || self.eat("I") {
            let elements = self.nested(|decoder| decoder.until("E", Self::template_argument))?;
            return Ok(self.add(Node::Pack(elements)));
        }
        if self.peek() == b'L' { self.expression() } else { self.ty() }
    }

    pub(super) fn template_parameter(&mut self) -> Decoded<NodeId> {
        // Clang's word for an enclosing template's pack, in an expansion that is still open.
        if self.eat("_SUBSTPACK_") {
            return Ok(self.add(Node::TemplateParameter(usize::MAX)));
        }
        self.expect("T")?;
        let level = self.eat("L").then(|| self.index()).transpose()?;
        let index = self.index()?;
        let parameter = self.add(Node::TemplateParameter(index));
        self.levels.extend(level.map(|level| (parameter, level)));
        Ok(parameter)
    }

    fn std(&mut self) -> NodeId {
        self.add(Node::Name { scope: None, id: Id::Identifier("std"), tags: Vec::new() })
    }

    fn in_std(&mut self, name: &'static str) -> NodeId {
        let scope = Some(self.std());
        self.add(Node::Name { scope, id: Id::Identifier(name), tags: Vec::new() })
    }

    /// `std::name<char, std::more<char>...>`
    fn for_characters(&mut self, name: &'static str, more: &[&'static str]) -> NodeId {
        let mut arguments = vec![self.add(Node::Fundamental(Type::CHAR))];
        arguments.extend(more.iter().map(|name| self.for_characters(name, &[])));
        let template = self.in_std(name);
        self.add(Node::Specialization(template, arguments))
    }

    pub(super) fn substitution(&mut self) -> Decoded<NodeId> {
        self.expect("S")?;
        if self.peek().is_ascii_lowercase() {
            return Ok(match self.take(1)? {
                "a" => self.in_std("allocator"),
                "b" => self.in_std("basic_string"),
                "s" => self.for_characters("basic_string", &["char_traits", "allocator"]),
                "i" => self.for_characters("basic_istream", &["char_traits"]),
                "o" => self.for_characters("basic_ostream", &["char_traits"]),
                "d" => self.for_characters("basic_iostream", &["char_traits"]),
                _ => return self.fail(),
            });
        }
        let digits = self.take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        let index = if digits.is_empty() {
            Some(0)
        } else {
            usize::from_str_radix(digits, 36).ok().and_then(|n| n.checked_add(1))
        };
        match index.and_then(|index| self.substitutions.get(index)) {
            Some(&node) => self.expect("_").map(|()| node),
            None => self.fail(),
        }
    }
}

//! Types.

use super::MEMORY;
use crate::demangle::{Bound, Decoded, Decoder, Node, NodeId, Signature};
use crate::{Qualifiers, RefQualifier, Type};

#[rustfmt::skip]
const FUNDAMENTALS: &[(&str, Type)] = &[
    ("C", Type::SIGNED_CHAR), ("D", Type::CHAR), ("E", Type::UNSIGNED_CHAR), ("F", Type::SHORT), ("G", Type::UNSIGNED_SHORT),
    ("H", Type::INT), ("I", Type::UNSIGNED_INT), ("J", Type::LONG), ("K", Type::UNSIGNED_LONG), ("M", Type::FLOAT),
    ("N", Type::DOUBLE), ("O", Type::LONG_DOUBLE), ("X", Type::VOID), ("_J", Type::LONG_LONG),
    ("_K", Type::UNSIGNED_LONG_LONG), ("_L", Type::INT128), ("_M", Type::UNSIGNED_INT128), ("_N", Type::BOOL),
    ("_P", Type::AUTO), ("_Q", Type::CHAR8), ("_S", Type::CHAR16), ("_T", Type::DECLTYPE_AUTO), ("_U", Type::CHAR32),
    ("_W", Type::WCHAR), ("$$T", Type::NULLPTR),
];

/// Vectors go by the names of the classes that cl has for them.
#[rustfmt::skip]
const VECTORS: &[(&str, Type, u64)] = &[
    ("__m64", Type::LONG_LONG, 1), ("__m128", Type::FLOAT, 4), ("__m128d", Type::DOUBLE, 2), ("__m128i", Type::LONG_LONG, 2),
    ("__m256", Type::FLOAT, 8), ("__m256d", Type::DOUBLE, 4), ("__m256i", Type::LONG_LONG, 4), ("__m512", Type::FLOAT, 16),
    ("__m512d", Type::DOUBLE, 8), ("__m512i", Type::LONG_LONG, 8),
];

/// Four letters in a row stand for none, `const`, `volatile` and both.
fn lettered(letter: u8, first: u8) -> Qualifiers {
    let has = |bit: u8, qualifier| if (letter - first) & bit != 0 { qualifier } else { Qualifiers::empty() };
    has(1, Qualifiers::CONST) | has(2, Qualifiers::VOLATILE)
}

impl Decoder<'_> {
    pub(super) fn microsoft_type(&mut self) -> Decoded<NodeId> {
        if let Some(&(_, ty)) = FUNDAMENTALS.iter().find(|(code, _)| self.eat(code)) {
            return Ok(self.add(Node::Fundamental(ty)));
        }
        self.nested(|decoder| {
            let node = match decoder.peek() {
                b'P'..=b'S' => return decoder.pointer(),
                b'T' | b'U' | b'V' => return decoder.take(1).and_then(|_| decoder.tagged()),
                b'W' => return decoder.take(2).and_then(|_| decoder.class_name()),
                b'Y' => return decoder.take(1).and_then(|_| decoder.array()),
                _ if decoder.eat("$$B") => return decoder.microsoft_type(),
                // A result that is still to be deduced.
                _ if decoder.looks_at("?<") || decoder.peek() == b'?' && decoder.byte(1).is_ascii_digit() => {
                    decoder.take(1).and_then(|_| decoder.class_name()).map(|_| Node::Fundamental(Type::AUTO))?
                }
                _ if decoder.eat("$$C") || decoder.eat("?") => return decoder.qualified_type(),
                _ if decoder.eat("$$A6") => Node::FunctionType(decoder.function(Signature::default())?),
                _ if decoder.eat("$$A8@@") => Node::FunctionType(decoder.method()?),
                _ if decoder.eat("A") || decoder.eat("B") => Node::LvalueReference(decoder.referent()?),
                _ if decoder.eat("$$Q") || decoder.eat("$$R") => Node::RvalueReference(decoder.referent()?),
                _ => return decoder.fail(),
            };
            Ok(decoder.add(node))
        })
    }

    /// clang spells the types that Microsoft lacks as classes of a namespace of its own.
    fn tagged(&mut self) -> Decoded<NodeId> {
        let (class, symbol) = (self.class_name()?, &self.symbol);
        let vector = VECTORS.iter().find(|(name, ..)| symbol.identifier(class) == Some(name));
        if let Some(&(_, element, length)) = vector.filter(|_| symbol.scope(class).is_none()) {
            let element = self.add(Node::Fundamental(element));
            return Ok(self.add(Node::Vector(element, Bound::Number(length))));
        } else if symbol.scope(class).and_then(|scope| symbol.identifier(scope)) != Some("__clang") {
            return Ok(class);
        }
        let arguments = if let Node::Specialization(_, arguments) = &symbol[class] { &arguments[..] } else { &[] };
        let node = match (symbol.identifier(class).unwrap_or_default(), arguments) {
            ("_Float16", []) => Node::Fundamental(Type::HALF),
            ("__bf16", []) => Node::Fundamental(Type::BFLOAT),
            ("_Complex", &[part]) => Node::Complex(part),
            ("__vector", &[element, length]) if let Some(length) = symbol.integer(length) => {
                Node::Vector(element, Bound::Number(length as u64))
            }
            (name, _) => Node::Vendor(name),
        };
        Ok(self.add(node))
    }

    fn cv(&mut self, first: u8) -> Decoded<Qualifiers> {
        let letter = self.peek();
        if (first..first + 4).contains(&letter) { self.take(1).map(|_| lettered(letter, first)) } else { self.fail() }
    }

    /// Whether a pointer is 64 bits wide or unaligned changes no type here.
    fn restriction(&mut self) -> Qualifiers {
        let letters = self.take_while(|byte| matches!(byte, b'E' | b'F' | b'I'));
        if letters.contains('I') { Qualifiers::RESTRICT } else { Qualifiers::empty() }
    }

    fn qualify(&mut self, ty: NodeId, qualifiers: Qualifiers) -> NodeId {
        match self.symbol[ty] {
            _ if qualifiers.is_empty() => ty,
            Node::Qualified(inner, own) => self.add(Node::Qualified(inner, own | qualifiers)),
            _ => self.add(Node::Qualified(ty, qualifiers)),
        }
    }

    fn qualified_type(&mut self) -> Decoded<NodeId> {
        self.restriction();
        let (qualifiers, ty) = (self.cv(b'A')?, self.microsoft_type()?);
        Ok(self.qualify(ty, qualifiers))
    }

    fn referent(&mut self) -> Decoded<NodeId> {
        if !self.eat("6") {
            return self.qualified_type();
        }
        let signature = self.function(Signature::default())?;
        Ok(self.add(Node::FunctionType(signature)))
    }

    fn pointer(&mut self) -> Decoded<NodeId> {
        let own = self.cv(b'P')? | self.restriction();
        let node = match self.peek() {
            b'8' => {
                let (class, signature) = (self.take(1).and_then(|_| self.class_name())?, self.method()?);
                Node::MemberPointer { class, member: self.add(Node::FunctionType(signature)) }
            }
            b'Q'..=b'T' => {
                let (qualifiers, class, member) = (self.cv(b'Q')?, self.class_name()?, self.microsoft_type()?);
                Node::MemberPointer { class, member: self.qualify(member, qualifiers) }
            }
            _ => Node::Pointer(self.referent()?),
        };
        let pointer = self.add(node);
        Ok(self.qualify(pointer, own))
    }

    fn array(&mut self) -> Decoded<NodeId> {
        let bounds = (0..self.integer()?).map(|_| self.integer()).collect::<Decoded<Vec<_>>>()?;
        let element = self.microsoft_type()?;
        let bound = |length: i128| if length == 0 { Bound::Unknown } else { Bound::Number(length as u64) };
        Ok(bounds.into_iter().rev().fold(element, |element, length| self.add(Node::Array(element, bound(length)))))
    }

    /// Skips it, and the qualifiers that follow.
    pub(super) fn variable_type(&mut self) -> Decoded<()> {
        self.microsoft_type()?;
        self.restriction();
        self.cv(b'A').map(drop).or_else(|_| self.cv(b'Q').and_then(|_| self.class_name()).map(drop))
    }

    pub(super) fn method(&mut self) -> Decoded<Signature> {
        self.restriction();
        let codes = [("G", RefQualifier::Lvalue), ("H", RefQualifier::Rvalue)];
        let ref_qualifier = codes.into_iter().find(|(code, _)| self.eat(code)).map_or(RefQualifier::None, |it| it.1);
        let qualifiers = self.cv(b'A')?;
        self.function(Signature { qualifiers, ref_qualifier, ..Signature::default() })
    }

    pub(super) fn function(&mut self, mut signature: Signature) -> Decoded<Signature> {
        signature.is_vectorcall = self.take(1)? == "Q";
        signature.result = if self.eat("@") { None } else { Some(self.microsoft_type()?) };
        let has_parameters = !self.eat("X");
        while has_parameters && !self.eat("@") {
            if self.eat("Z") {
                signature.variadic = true;
                break;
            }
            signature.parameters.push(self.written_parameter()?);
        }
        signature.noexcept = self.eat("_E");
        if !signature.noexcept {
            self.expect("Z")?;
        }
        Ok(signature)
    }

    fn written_parameter(&mut self) -> Decoded<NodeId> {
        // An explicit object parameter.
        self.eat("_V");
        if self.peek().is_ascii_digit() {
            let known = self.memory.parameters.get(usize::from(self.peek() - b'0')).copied();
            return known.map_or_else(|| self.fail(), Ok).inspect(|_| self.at += 1);
        }
        let (start, written) = (self.at, self.microsoft_type()?);
        let ty = if let Node::Qualified(inner, _) = self.symbol[written] { inner } else { written };
        if self.at > start + 1 && self.memory.parameters.len() < MEMORY {
            self.memory.parameters.push(ty);
        }
        Ok(ty)
    }
}

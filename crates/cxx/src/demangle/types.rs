//! Types.

use super::{Bound, Decoded, Decoder, Node, NodeId, Signature};
use crate::mangle::FUNDAMENTAL_CODES;
use crate::{Qualifiers, RefQualifier, Type};

impl<'s> Decoder<'s> {
    pub(super) fn ty(&mut self) -> Decoded<NodeId> {
        if let Some(builtin) = self.builtin()? {
            return Ok(self.add(builtin));
        }
        let is_substitution = self.peek() == b'S' && !self.looks_at("St");
        let ty = if is_substitution {
            let known = self.substitution()?;
            if self.peek() != b'I'
                || self.in_conversion && matches!(self.symbol.nodes[known], Node::TemplateParameter(_))
            {
                return Ok(known);
            }
            self.nested(|decoder| decoder.with_arguments(known))?
        } else {
            self.nested(Self::new_type)?
        };
        self.substitutable(ty);
        self.repeat_own_class(ty).map(|()| ty)
    }

    /// A type that is never substituted.
    fn builtin(&mut self) -> Decoded<Option<Node<'s>>> {
        if let Some(&(ty, _)) = FUNDAMENTAL_CODES.iter().find(|(_, code)| self.eat(code)) {
            return Ok(Some(Node::Fundamental(ty)));
        }
        if let Some((_, ty)) =
            [("Dk", Type::AUTO), ("DK", Type::DECLTYPE_AUTO)].into_iter().find(|(code, _)| self.eat(code))
        {
            return self.nested(Self::type_constraint).map(|_| Some(Node::Fundamental(ty)));
        }
        let start = self.at;
        if self.eat("DF") || self.eat("DB") || self.eat("DU") {
            self.number();
            self.take(1)?;
        } else if !["Dd", "De", "Df", "Dh"].iter().any(|code| self.eat(code)) {
            return Ok(None);
        }
        Ok(Some(Node::Vendor(&self.text[start..self.at])))
    }

    fn new_type(&mut self) -> Decoded<NodeId> {
        let qualifiers = self.qualifiers();
        let node = match (self.peek(), self.byte(1)) {
            (b'F', _) | (b'D', b'o' | b'O' | b'w' | b'x') => Node::FunctionType(self.function_type(qualifiers)?),
            _ if !qualifiers.is_empty() => Node::Qualified(self.ty()?, qualifiers),
            (b'D', b't' | b'T') => return self.decltype(),
            (b'T', b's' | b'u' | b'e') => return self.take(2).and_then(|_| self.name(None, &mut Signature::default())),
            (b'T' | b'_', _) => return self.parameter_type(),
            (b'P' | b'R' | b'O' | b'C' | b'A' | b'M' | b'u', _) => self.lettered_type(1)?,
            (b'D', _) => self.lettered_type(2)?,
            (b'U', b'0'..=b'9') => {
                self.at += 1;
                let qualifier = self.unqualified_name(None)?;
                self.with_arguments(qualifier)?;
                return self.ty();
            }
            _ => return self.name(None, &mut Signature::default()),
        };
        Ok(self.add(node))
    }

    fn lettered_type(&mut self, length: usize) -> Decoded<Node<'s>> {
        Ok(match self.take(length)? {
            "P" => Node::Pointer(self.ty()?),
            "R" => Node::LvalueReference(self.ty()?),
            "O" => Node::RvalueReference(self.ty()?),
            "C" => Node::Complex(self.ty()?),
            "M" => Node::MemberPointer { class: self.ty()?, member: self.ty()? },
            "Dp" => Node::Expansion(self.ty()?),
            "A" => {
                let bound = self.bound()?;
                Node::Array(self.ty()?, bound)
            }
            "Dv" => {
                self.eat("_");
                let bound = self.bound()?;
                Node::Vector(self.ty()?, bound)
            }
            "u" => {
                let name = self.source_name()?;
                if self.eat("I") {
                    self.until("E", Self::template_argument)?;
                }
                if name == "__bf16" { Node::Fundamental(Type::BFLOAT) } else { Node::Vendor(name) }
            }
            _ => return self.fail(),
        })
    }

    fn parameter_type(&mut self) -> Decoded<NodeId> {
        let parameter = self.template_parameter()?;
        if self.peek() != b'I' || self.in_conversion {
            return Ok(parameter);
        }
        self.substitutable(parameter);
        self.with_arguments(parameter)
    }

    fn bound(&mut self) -> Decoded<Bound> {
        let bound = match self.number() {
            Some(number) => Bound::Number(number as u64),
            None if self.peek() == b'_' => Bound::Unknown,
            None => Bound::Dependent(self.expression()?),
        };
        self.expect("_").map(|()| bound)
    }

    pub(super) fn decltype(&mut self) -> Decoded<NodeId> {
        self.take(2)?;
        let operand = self.expression()?;
        self.expect("E")?;
        Ok(self.add(Node::Decltype(operand)))
    }

    pub(super) fn qualifiers(&mut self) -> Qualifiers {
        crate::mangle::QUALIFIER_CODES.into_iter().filter(|(_, code)| self.eat(code)).map(|(flag, _)| flag).collect()
    }

    pub(super) fn ref_qualifier(&mut self) -> RefQualifier {
        let codes = [("R", RefQualifier::Lvalue), ("O", RefQualifier::Rvalue)];
        codes.into_iter().find(|(code, _)| self.eat(code)).map_or(RefQualifier::None, |(_, qualifier)| qualifier)
    }

    fn function_type(&mut self, qualifiers: Qualifiers) -> Decoded<Signature> {
        let mut signature = Signature { qualifiers, noexcept: self.eat("Do"), ..Signature::default() };
        if self.eat("DO") {
            self.until("E", Self::expression)?;
        } else if self.eat("Dw") {
            self.until("E", Self::ty)?;
        }
        self.eat("Dx");
        self.expect("F")?;
        self.eat("Y");
        signature.result = Some(self.ty()?);
        self.parameters(&mut signature)?;
        signature.ref_qualifier = self.ref_qualifier();
        self.expect("E").map(|()| signature)
    }

    pub(super) fn parameters(&mut self, signature: &mut Signature) -> Decoded<()> {
        while !matches!((self.peek(), self.byte(1)), (0 | b'E' | b'.' | b'Q', _) | (b'R' | b'O', b'E')) {
            if self.eat("z") {
                signature.variadic = true;
            } else if !self.eat("v") {
                signature.parameters.push(self.ty()?);
            }
        }
        Ok(())
    }
}

//! Expressions. Most matter only for the substitutions that their types add.

use super::{Decoded, Decoder, Node, NodeId};
use crate::Type;

/// The operands of the expression with this code. `e` is an expression, `t` a type, `n` an unresolved name and `o` an
/// operator; `E` is expressions and `A` template arguments, up to an `E`.
fn operands(code: &str) -> Option<&'static str> {
    Some(match code {
        "tr" => "",
        "sz" | "az" | "te" | "nx" | "sZ" | "sp" | "tw" | "gs" => "e",
        "st" | "at" | "ti" => "t",
        "dc" | "sc" | "cc" | "rc" => "te",
        "cl" | "il" | "cp" => "E",
        "tl" => "tE",
        "dt" | "pt" => "en",
        "di" => "ne",
        "ds" | "dx" => "ee",
        "qu" | "dX" => "eee",
        "sP" => "A",
        "fl" | "fr" => "oe",
        "fL" | "fR" => "oee",
        _ => match crate::mangle::operator_named(code)? {
            (_, 1) => "e",
            _ => "ee",
        },
    })
}

impl Decoder<'_> {
    pub(super) fn expression(&mut self) -> Decoded<NodeId> {
        self.nested(|decoder| match (decoder.peek(), decoder.byte(1), decoder.byte(2)) {
            (b'L', ..) => decoder.primary(),
            (b'T' | b'_', ..) => decoder.template_parameter().and_then(|parameter| decoder.with_arguments(parameter)),
            (b'f', b'p', _) | (b'f', b'L', b'0'..=b'9') => decoder.function_parameter(),
            (b'0'..=b'9', ..) | (b's', b'r', _) | (b'o' | b'd', b'n', _) => decoder.unresolved_name(),
            (b'u', b'0'..=b'9', _) => {
                decoder.at += 1;
                let name = decoder.source_name()?;
                let arguments = decoder.until("E", Self::template_argument)?;
                Ok(decoder.add(Node::Expression(name, arguments)))
            }
            _ => decoder.operation(),
        })
    }

    fn operation(&mut self) -> Decoded<NodeId> {
        let code = self.take(2)?;
        let operands = match code {
            "cv" => {
                let outer = std::mem::replace(&mut self.in_conversion, false);
                let ty = self.ty()?;
                self.in_conversion = outer;
                let shape = if self.eat("_") { "E" } else { "e" };
                [vec![ty], self.operands(shape)?].concat()
            }
            "nw" | "na" => self.new_operands()?,
            "so" | "mc" => self.subobject()?,
            "rq" | "rQ" => self.requirements(code)?,
            _ => {
                if matches!(code, "pp" | "mm") {
                    self.eat("_");
                }
                self.operands(operands(code).ok_or(super::Malformed(self.at))?)?
            }
        };
        Ok(self.add(Node::Expression(code, operands)))
    }

    fn operands(&mut self, shape: &str) -> Decoded<Vec<NodeId>> {
        let mut operands = Vec::new();
        for part in shape.chars() {
            match part {
                'e' => operands.push(self.expression()?),
                't' => operands.push(self.ty()?),
                'n' if self.peek() == b'L' => operands.push(self.expression()?),
                'n' => operands.push(self.unresolved_name()?),
                'o' => self.take(2).map(drop)?,
                'E' => operands.extend(self.until("E", Self::expression)?),
                _ => operands.extend(self.until("E", Self::template_argument)?),
            }
        }
        Ok(operands)
    }

    fn new_operands(&mut self) -> Decoded<Vec<NodeId>> {
        let placement = self.until("_", Self::expression)?;
        let ty = self.ty()?;
        let shape = if self.looks_at("il") { "e" } else { "E" };
        self.eat("pi");
        Ok([vec![ty], placement, self.operands(shape)?].concat())
    }

    fn subobject(&mut self) -> Decoded<Vec<NodeId>> {
        let mut operands = self.operands("te")?;
        let value = self.take_while(|byte| byte == b'n' || byte.is_ascii_digit());
        let ty = self.add(Node::Fundamental(Type::of_int(self.host.data.ptrdiff())));
        operands.push(self.add(Node::Literal { ty, value: if value.is_empty() { "0" } else { value } }));
        // Union members on the way, and whether it is one past the end.
        self.take_while(|byte| byte != b'E');
        self.expect("E").map(|()| operands)
    }

    fn requirements(&mut self, code: &str) -> Decoded<Vec<NodeId>> {
        let mut operands = if code == "rQ" { self.until("_", Self::ty)? } else { Vec::new() };
        while !self.eat("E") {
            let kind = self.take(1)?;
            operands.push(if kind == "T" { self.ty()? } else { self.expression()? });
            if kind == "X" {
                self.eat("N");
                if self.eat("R") {
                    operands.push(self.type_constraint()?);
                }
            }
        }
        Ok(operands)
    }

    fn primary(&mut self) -> Decoded<NodeId> {
        self.expect("L")?;
        let node = if self.eat("_Z") {
            Node::Entity(self.encoding()?)
        } else {
            Node::Literal { ty: self.ty()?, value: self.take_while(|byte| byte != b'E') }
        };
        self.expect("E")?;
        Ok(self.add(node))
    }

    fn function_parameter(&mut self) -> Decoded<NodeId> {
        if !self.eat("fpT") {
            self.take_while(|byte| byte != b'_');
            self.expect("_")?;
        }
        Ok(self.add(Node::Expression("fp", Vec::new())))
    }

    fn unresolved_name(&mut self) -> Decoded<NodeId> {
        self.eat("gs");
        let scope = if self.eat("sr") { Some(self.unresolved_qualifier()?) } else { None };
        if self.eat("dn") {
            return if self.peek().is_ascii_digit() { self.simple_id(scope) } else { self.ty() };
        }
        self.eat("on");
        self.simple_id(scope)
    }

    /// g++ writes any qualifier as a type. Clang writes its levels as they are spelled, and they are not substitutable.
    fn unresolved_qualifier(&mut self) -> Decoded<NodeId> {
        if self.host.is_gcc() || !matches!(self.peek(), b'N' | b'0'..=b'9') {
            return self.ty();
        }
        let mut scope = if self.eat("N") { self.ty()? } else { self.simple_id(None)? };
        while !self.eat("E") {
            scope = self.simple_id(Some(scope))?;
        }
        Ok(scope)
    }

    fn simple_id(&mut self, scope: Option<NodeId>) -> Decoded<NodeId> {
        let name = self.unqualified_name(scope)?;
        self.with_arguments(name)
    }
}

//! Template arguments.

use crate::demangle::{Decoded, Decoder, Node, NodeId};

impl Decoder<'_> {
    pub(super) fn argument(&mut self) -> Decoded<NodeId> {
        match () {
            () if self.eat("$$V") || self.eat("$$$V") || self.eat("$S") => Ok(self.add(Node::Pack(Vec::new()))),
            () if self.eat("$$Z") => Ok(self.add(Node::PackBoundary)),
            () if self.eat("$$Y") => self.class_name(),
            () if self.eat("$M") => self.typed_value(),
            () if self.peek() == b'$' && self.byte(1) != b'$' => self.take(1).and_then(|_| self.value()),
            () => self.microsoft_type(),
        }
    }

    fn typed_value(&mut self) -> Decoded<NodeId> {
        let operands = vec![self.microsoft_type()?, self.value()?];
        Ok(self.add(Node::Expression("cv", operands)))
    }

    fn integers(&mut self, count: usize) -> Decoded<Vec<NodeId>> {
        (0..count).map(|_| self.integer().map(|value| self.add(Node::Integer(value)))).collect()
    }

    fn value(&mut self) -> Decoded<NodeId> {
        self.nested(|decoder| {
            let node = match decoder.take(1)?.as_bytes()[0] {
                b'0' | b'A' | b'B' => Node::Integer(decoder.integer()?),
                b'1' | b'E' => decoder.named_entity()?,
                // A member function, with the words that follow its address.
                code @ b'H'..=b'J' => {
                    let function = if decoder.peek() == b'?' { decoder.named_entity()? } else { Node::Integer(0) };
                    decoder.integers(usize::from(code - b'H' + 1)).map(|_| function)?
                }
                code @ (b'F' | b'G') => Node::Expression("mp", decoder.integers(usize::from(code - b'F' + 2))?),
                b'2' => decoder.parts(Self::member)?,
                b'3' => {
                    decoder.parts(|decoder| decoder.value().and_then(|value| decoder.expect("@").map(|()| value)))?
                }
                b'7' => decoder.parts(Self::active_member)?,
                b'5' => {
                    decoder.value().and_then(|object| decoder.expect("@").map(|()| decoder.symbol[object].clone()))?
                }
                b'6' => decoder.step("dt", Self::member_name)?,
                b'C' => decoder.step("ix", Self::value)?,
                b'8' => {
                    let (class, name) = (decoder.class_name()?, decoder.member_name()?);
                    decoder.expect("@").map(|()| Node::Expression("mn", vec![class, name]))?
                }
                b'N' => Node::Integer(0),
                _ => return decoder.fail(),
            };
            Ok(decoder.add(node))
        })
    }

    /// A virtual function is named only by its place in Microsoft's table.
    fn named_entity(&mut self) -> Decoded<Node<'static>> {
        if !self.eat("??_9") {
            return self.entity().map(Node::Entity);
        }
        let class = self.class_name()?;
        let slot = self.expect("$B").and_then(|()| self.integers(1))?;
        self.take(2).map(|_| Node::Expression("vc", vec![class, slot[0]]))
    }

    fn parts(&mut self, part: fn(&mut Self) -> Decoded<NodeId>) -> Decoded<Node<'static>> {
        let ty = self.microsoft_type()?;
        Ok(Node::Expression("tl", [vec![ty], self.until("@", part)?].concat()))
    }

    /// A base, a class or an array says its type itself.
    fn member(&mut self) -> Decoded<NodeId> {
        if self.peek().is_ascii_digit() { self.value() } else { self.typed_value() }
    }

    fn member_name(&mut self) -> Decoded<NodeId> {
        let name = self.simple_name()?;
        self.build(super::Path(vec![name], None), None)
    }

    fn active_member(&mut self) -> Decoded<NodeId> {
        let operands = vec![self.member_name()?, self.value()?];
        Ok(self.add(Node::Expression("di", operands)))
    }

    fn step(&mut self, code: &'static str, selector: fn(&mut Self) -> Decoded<NodeId>) -> Decoded<Node<'static>> {
        let operands = vec![self.value()?, selector(self)?];
        self.expect("@").map(|()| Node::Expression(code, operands))
    }
}

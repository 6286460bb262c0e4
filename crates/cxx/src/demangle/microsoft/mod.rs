//! Decodes Microsoft's names into the same tree.
//!
//! They differ from the Itanium ABI's in what they say. A function's parameters have their arguments put in, a pack's
//! elements stand among the other arguments, and a value has its type only where its parameter does not give that.

mod types;
mod value;

use super::{Decoded, Decoder, Id, Node, NodeId, Signature};

/// Only so many names and types can be referred to again.
const MEMORY: usize = 10;

/// Ends the second readings of a damaged name.
const MOST_NODES: usize = 1 << 22;

/// The codes of operators after `?`, and the Itanium ABI's for them.
#[rustfmt::skip]
const OPERATORS: &[(&str, &str)] = &[
    ("2", "nw"), ("3", "dl"), ("4", "aS"), ("5", "rs"), ("6", "ls"), ("7", "nt"), ("8", "eq"), ("9", "ne"), ("A", "ix"),
    ("C", "pt"), ("D", "ml"), ("E", "pp"), ("F", "mm"), ("G", "mi"), ("H", "pl"), ("I", "an"), ("J", "pm"), ("K", "dv"),
    ("L", "rm"), ("M", "lt"), ("N", "le"), ("O", "gt"), ("P", "ge"), ("Q", "cm"), ("R", "cl"), ("S", "co"), ("T", "eo"),
    ("U", "or"), ("V", "aa"), ("W", "oo"), ("X", "mL"), ("Y", "pL"), ("Z", "mI"), ("_0", "dV"), ("_1", "rM"), ("_2", "rS"),
    ("_3", "lS"), ("_4", "aN"), ("_5", "oR"), ("_6", "eO"), ("_U", "na"), ("_V", "da"), ("__L", "aw"), ("__M", "ss"),
];

/// One level of a qualified name.
#[derive(Clone)]
struct Component<'s> {
    /// `None` for a conversion, whose type comes later.
    id: Option<Id<'s>>,
    tags: Vec<&'s str>,
    arguments: Option<Vec<NodeId>>,
}

/// A qualified name from the inside out, and the function that it is local to.
struct Path<'s>(Vec<Component<'s>>, Option<NodeId>);

/// What digits refer to. Each list of template arguments starts anew.
#[derive(Clone, Default)]
pub(super) struct Memory<'s> {
    names: Vec<Component<'s>>,
    parameters: Vec<NodeId>,
}

/// A symbol starts with `?`, and the name in a type's descriptor with `.`.
pub(super) fn is_own(symbol: &str) -> bool {
    symbol.starts_with(['?', '.'])
}

fn identifier(text: &str) -> Component<'_> {
    let between = |start| text.strip_prefix(start)?.strip_suffix('>');
    let (id, tags) = match () {
        () if text.starts_with("?A0x") => (Id::Identifier("_GLOBAL__N_1"), Vec::new()),
        () if let Some(number) = between("<lambda_") => (Id::Closure(Vec::new(), 0), vec![number]),
        () if let Some(first) = between("<unnamed-enum-") => (Id::Enumeration(first), Vec::new()),
        () if let Some(name) = between("<unnamed-type-").filter(|name| !name.starts_with('$')) => {
            (Id::TypeOf(name), Vec::new())
        }
        () => (Id::Identifier(text), Vec::new()),
    };
    Component { id: Some(id), tags, arguments: None }
}

impl<'s> Decoder<'s> {
    /// For a virtual table it is its class. For a type's descriptor it is the class that the type points to, or the
    /// function which that is local to.
    pub(super) fn microsoft_root(&mut self) -> Decoded<NodeId> {
        if self.eat("??_7") || self.eat("??_R4") {
            let class = self.class_name()?;
            self.at = self.text.len();
            Ok(class)
        } else if self.eat(".PEAU") {
            match self.qualified_name(true)? {
                Path(_, Some(function)) => Ok(function),
                class => self.build(class, None),
            }
        } else {
            self.entity()
        }
    }

    fn entity(&mut self) -> Decoded<NodeId> {
        self.expect("?")?;
        let (start, memory, is_template) = (self.at, self.memory.clone(), self.looks_at("?$"));
        let mut path = self.qualified_name(false);
        // A variable template's name is remembered, and a function template's is not. Only its end tells which it is.
        if is_template && (path.is_err() || matches!(self.peek(), b'0'..=b'4')) && self.symbol.nodes.len() < MOST_NODES
        {
            (self.at, self.memory) = (start, memory);
            path = self.qualified_name(true);
        }
        let path = path?;
        self.eat("$$J0");
        let signature = match self.take(1)?.as_bytes()[0] {
            b'0'..=b'4' => self.variable_type().map(|()| None)?,
            b'9' => None,
            b'Y' | b'Z' | b'C' | b'D' | b'K' | b'L' | b'S' | b'T' => Some(self.function(Signature::default())?),
            b'A' | b'B' | b'E' | b'F' | b'I' | b'J' | b'M' | b'N' | b'Q' | b'R' | b'U' | b'V' => Some(self.method()?),
            _ => return self.fail(),
        };
        let name = self.build(path, signature.as_ref().and_then(|signature| signature.result))?;
        Ok(signature.map_or(name, |signature| self.add(Node::Function { name, signature })))
    }

    fn class_name(&mut self) -> Decoded<NodeId> {
        let path = self.qualified_name(true)?;
        self.build(path, None)
    }

    fn qualified_name(&mut self, remembers_template: bool) -> Decoded<Path<'s>> {
        self.nested(|decoder| {
            let mut components = vec![decoder.component(remembers_template)?];
            while !decoder.eat("@") {
                if decoder.peek() != b'?' || decoder.looks_at("?$") || decoder.looks_at("?A0x") {
                    components.push(decoder.component(true)?);
                    continue;
                }
                // The number of a block, and its function.
                let start = decoder.at;
                decoder.expect("?").and_then(|()| decoder.integer())?;
                components.last_mut().into_iter().for_each(|local| local.tags.push(&decoder.text[start..decoder.at]));
                let function = decoder.expect("?").and_then(|()| decoder.entity())?;
                return decoder.expect("@").map(|()| Path(components, Some(function)));
            }
            Ok(Path(components, None))
        })
    }

    fn build(&mut self, Path(components, mut scope): Path<'s>, result: Option<NodeId>) -> Decoded<NodeId> {
        for Component { id, tags, arguments } in components.into_iter().rev() {
            let Some(id) = id.or(result.map(Id::Conversion)) else { return self.fail() };
            let name = self.add(Node::Name { scope, id, tags });
            scope = Some(arguments.map_or(name, |arguments| self.add(Node::Specialization(name, arguments))));
        }
        scope.map_or_else(|| self.fail(), Ok)
    }

    fn remember(&mut self, component: Component<'s>) -> Component<'s> {
        if self.memory.names.len() < MEMORY {
            self.memory.names.push(component.clone());
        }
        component
    }

    fn component(&mut self, remembers_template: bool) -> Decoded<Component<'s>> {
        if self.eat("?$") {
            let outer = std::mem::take(&mut self.memory);
            let template = self.nested(|decoder| Ok((decoder.component(true)?, decoder.until("@", Self::argument)?)));
            self.memory = outer;
            let component = template.map(|(name, arguments)| Component { arguments: Some(arguments), ..name })?;
            return Ok(if remembers_template { self.remember(component) } else { component });
        }
        if self.peek() != b'?' || self.looks_at("?A0x") {
            return self.simple_name();
        }
        self.at += 1;
        let id = match () {
            () if self.eat("0") => Some(Id::Constructor),
            () if self.eat("1") => Some(Id::Destructor),
            () if self.eat("B") => None,
            () if self.eat("__K") => match self.simple_name()?.id {
                Some(Id::Identifier(suffix)) => Some(Id::LiteralOperator(suffix)),
                _ => return self.fail(),
            },
            () if let Some((_, code)) = OPERATORS.iter().find(|(own, _)| self.eat(own)) => Some(Id::Operator(code)),
            () => return self.fail(),
        };
        Ok(Component { id, tags: Vec::new(), arguments: None })
    }

    fn simple_name(&mut self) -> Decoded<Component<'s>> {
        if self.peek().is_ascii_digit() {
            let known = self.memory.names.get(usize::from(self.peek() - b'0')).cloned();
            return known.map_or_else(|| self.fail(), Ok).inspect(|_| self.at += 1);
        }
        let length = self.text.get(self.at..).and_then(|rest| rest.find('@')).filter(|&length| length > 0);
        let text = self.take(length.map_or_else(|| self.fail(), Ok)?)?;
        self.at += 1;
        // An unnamed namespace is spelled out each time.
        Ok(if text.starts_with('?') { identifier(text) } else { self.remember(identifier(text)) })
    }

    /// A digit is one more than it says. Other numbers have the letters `A` to `P` for hexadecimal digits.
    fn integer(&mut self) -> Decoded<i128> {
        let sign = if self.eat("?") { -1 } else { 1 };
        if self.peek().is_ascii_digit() {
            return self.take(1).map(|digit| sign * i128::from(digit.as_bytes()[0] - b'0' + 1));
        }
        let digits = self.take_while(|byte| matches!(byte, b'A'..=b'P'));
        let magnitude = digits.bytes().fold(0i128, |value, digit| value << 4 | i128::from(digit - b'A'));
        self.expect("@").map(|()| magnitude.wrapping_mul(sign))
    }
}

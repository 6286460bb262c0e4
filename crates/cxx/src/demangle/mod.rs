//! Decodes a name that a host compiler mangled by the Itanium C++ ABI, section 5.1, or by Microsoft's, into a tree.
//!
//! A substitution is the node that it stands for, so nodes are shared.

mod constraint;
mod expression;
mod microsoft;
mod name;
mod types;
mod walk;

pub use constraint::{Assumption, Condition};

use crate::{Qualifiers, RefQualifier, Type};
use base::{HashMap, IdVec};
use target::HostAbi;

const DEEPEST_NESTING: u32 = 2048;

base::define_id! {
    pub struct NodeId;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node<'s> {
    /// A function. A variable's encoding is just its name, and so is that of `main` or a C function when it is a scope.
    Function {
        name: NodeId,
        /// Only a template's encoding has a result. The qualifiers are those of `this`.
        signature: Signature,
    },
    /// `scope` is a name, a type or, for a local entity, a function; it is `None` in the global namespace.
    /// The tags are the ABI tags, and then any discriminator of a local entity.
    Name {
        scope: Option<NodeId>,
        id: Id<'s>,
        tags: Vec<&'s str>,
    },
    /// A template and its arguments: types, templates' names, packs, literals and expressions.
    Specialization(NodeId, Vec<NodeId>),
    Pack(Vec<NodeId>),
    /// In Microsoft's names, where only an empty pack is a `Pack`, what parts one pack's elements from the next one's.
    PackBoundary,

    Fundamental(Type),
    /// A builtin type that [`Type`] lacks, or a vendor's type or trait, by its code or name.
    Vendor(&'s str),
    Qualified(NodeId, Qualifiers),
    Pointer(NodeId),
    LvalueReference(NodeId),
    RvalueReference(NodeId),
    Complex(NodeId),
    Array(NodeId, Bound),
    Vector(NodeId, Bound),
    FunctionType(Signature),
    MemberPointer {
        class: NodeId,
        member: NodeId,
    },
    TemplateParameter(usize),
    Expansion(NodeId),
    Decltype(NodeId),

    /// `value` is a decimal integer with `n` for a minus, or a float's bits in hexadecimal. `nullptr` and strings have
    /// an empty one.
    Literal {
        ty: NodeId,
        value: &'s str,
    },
    /// In Microsoft's names, an integer, a float's bits, a member's offset or a null pointer.
    Integer(i128),
    /// The function or variable with this encoding, as an expression.
    Entity(NodeId),
    /// Any other expression, by its code: `ad` takes an address, `tl` has a type and then initialisers, `di` a field's
    /// name and its value, `dt` an object and a name, `ix` an array and an index. Clang's `so` has the subobject's type,
    /// the object, and a literal for the offset in bytes. Microsoft's names also have `cv` for a type and its value, and
    /// for pointers to members `mp` with their words, `mn` with a class and a name, and `vc` with a class and a slot.
    Expression(&'s str, Vec<NodeId>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Id<'s> {
    /// The unnamed namespace's starts with `_GLOBAL__N`.
    Identifier(&'s str),
    /// By its code, which [`crate::mangle::operator_named`] looks up.
    Operator(&'s str),
    LiteralOperator(&'s str),
    Conversion(NodeId),
    Constructor,
    Destructor,
    /// With its parameters and its number, from 0.
    Closure(Vec<NodeId>, usize),
    UnnamedType(usize),
    /// An enumeration without a name, by its first enumerator.
    Enumeration(&'s str),
    /// In Microsoft's names, an unnamed type by the first variable, member or typedef that is declared with it.
    TypeOf(&'s str),
    /// A structured binding or a local string literal.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Unknown,
    Number(u64),
    Dependent(NodeId),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Signature {
    pub result: Option<NodeId>,
    pub parameters: Vec<NodeId>,
    pub variadic: bool,
    pub qualifiers: Qualifiers,
    pub ref_qualifier: RefQualifier,
    pub noexcept: bool,
    pub is_vectorcall: bool,
}

#[derive(Clone, Debug)]
pub struct Symbol<'s> {
    nodes: IdVec<NodeId, Node<'s>>,
    pub root: NodeId,
    pub assumptions: Vec<Assumption>,
}

impl<'s> std::ops::Index<NodeId> for Symbol<'s> {
    type Output = Node<'s>;

    fn index(&self, id: NodeId) -> &Node<'s> {
        &self.nodes[id]
    }
}

/// The offset of the first byte that the grammar does not allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed(pub usize);

type Decoded<T> = Result<T, Malformed>;

pub fn is_mangled(symbol: &str, host: HostAbi) -> bool {
    if host.is_microsofts() { microsoft::is_own(symbol) } else { symbol.starts_with("_Z") }
}

/// Decodes a symbol that [`is_mangled`]. The compilers spell a dependent qualified name in ways that cannot be told
/// apart, so this has to know whose the symbol is.
pub fn decode(symbol: &str, host: HostAbi) -> Decoded<Symbol<'_>> {
    decode_denying(symbol, host, Vec::new())
}

/// Decodes it without the [`Assumption`]s at these offsets.
pub fn decode_denying(symbol: &str, host: HostAbi, denied: Vec<usize>) -> Decoded<Symbol<'_>> {
    let mut decoder = Decoder {
        text: symbol,
        at: 0,
        host,
        symbol: Symbol { nodes: IdVec::default(), root: NodeId::new(0), assumptions: Vec::new() },
        substitutions: Vec::new(),
        dependent: IdVec::default(),
        depth: 0,
        in_conversion: false,
        constrained: None,
        is_friend: false,
        levels: HashMap::default(),
        denied,
        memory: Default::default(),
    };
    let root = match host.is_microsofts() {
        true => decoder.microsoft_root()?,
        false => decoder.expect("_Z").and_then(|()| decoder.encoding())?,
    };
    // A suffix such as `.constprop.0` names a copy.
    if matches!(decoder.peek(), 0 | b'.') { Ok(Symbol { root, ..decoder.symbol }) } else { decoder.fail() }
}

struct Decoder<'s> {
    text: &'s str,
    at: usize,
    host: HostAbi,
    /// As far as it has been read.
    symbol: Symbol<'s>,
    substitutions: Vec<NodeId>,
    /// For the first so many nodes, whether they depend on a template parameter.
    dependent: IdVec<NodeId, bool>,
    depth: u32,
    /// Template arguments after the type being read are the conversion function's own.
    in_conversion: bool,
    /// The function whose constraint clang has written here.
    constrained: Option<NodeId>,
    /// The symbol is that of a constrained friend.
    is_friend: bool,
    /// For a template parameter, how many templates enclose its own, unless none does.
    levels: HashMap<NodeId, usize>,
    denied: Vec<usize>,
    memory: microsoft::Memory<'s>,
}

impl<'s> Decoder<'s> {
    fn byte(&self, offset: usize) -> u8 {
        self.text.as_bytes().get(self.at + offset).copied().unwrap_or(0)
    }

    fn peek(&self) -> u8 {
        self.byte(0)
    }

    fn looks_at(&self, code: &str) -> bool {
        self.text.as_bytes()[self.at..].starts_with(code.as_bytes())
    }

    fn eat(&mut self, code: &str) -> bool {
        let found = self.looks_at(code);
        self.at += if found { code.len() } else { 0 };
        found
    }

    fn expect(&mut self, code: &str) -> Decoded<()> {
        if self.eat(code) { Ok(()) } else { self.fail() }
    }

    fn fail<T>(&self) -> Decoded<T> {
        Err(Malformed(self.at))
    }

    fn take(&mut self, length: usize) -> Decoded<&'s str> {
        let text = self.text.get(self.at..self.at.saturating_add(length)).ok_or(Malformed(self.at))?;
        self.at += length;
        Ok(text)
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'s str {
        let start = self.at;
        while self.peek().is_ascii() && self.peek() != 0 && wanted(self.peek()) {
            self.at += 1;
        }
        &self.text[start..self.at]
    }

    fn number(&mut self) -> Option<usize> {
        self.take_while(|byte| byte.is_ascii_digit()).parse().ok()
    }

    /// `_` is 0, `0_` is 1, and so on.
    fn index(&mut self) -> Decoded<usize> {
        let index = self.number().map_or(0, |number| number.saturating_add(1));
        self.expect("_").map(|()| index)
    }

    fn add(&mut self, node: Node<'s>) -> NodeId {
        self.symbol.nodes.push(node)
    }

    fn substitutable(&mut self, node: NodeId) -> NodeId {
        self.substitutions.push(node);
        node
    }

    /// Elements up to and with `end`.
    fn until(&mut self, end: &str, element: fn(&mut Self) -> Decoded<NodeId>) -> Decoded<Vec<NodeId>> {
        let mut elements = Vec::new();
        while !self.eat(end) {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    fn nested<T>(&mut self, decode: impl FnOnce(&mut Self) -> Decoded<T>) -> Decoded<T> {
        if self.depth == DEEPEST_NESTING {
            return self.fail();
        }
        self.depth += 1;
        let result = decode(self);
        self.depth -= 1;
        result
    }
}

//! Values during evaluation, and the places that hold them.

use base::{HashMap, IdVec};
use cxx::*;
use std::rc::Rc;

/// Copies share their parts until one is written.
#[derive(Clone, Debug, Default)]
pub enum Value<'a> {
    /// Outside its lifetime.
    #[default]
    Dead,
    /// Default-initialised all through. A union has no active member.
    Indeterminate,
    /// Zero-initialised all through. Loading a scalar never gives this.
    Zero,
    Int(i128),
    Float(u128),
    Null,
    /// Also what a reference is bound to.
    Pointer(Place),
    Member(&'a MemberPointer<'a>),
    /// As in [`Const::Aggregate`].
    Parts(Rc<[Value<'a>]>),
    Array(Rc<Elements<'a>>),
    Union(FieldId, Rc<Value<'a>>),
}

#[derive(Clone, Debug)]
pub struct Elements<'a> {
    pub first: Vec<Value<'a>>,
    pub rest: Value<'a>,
}

impl<'a> Value<'a> {
    pub fn from_bool(value: bool) -> Self {
        Value::Int(value.into())
    }

    pub fn array(first: Vec<Value<'a>>, rest: Value<'a>) -> Self {
        Value::Array(Rc::new(Elements { first, rest }))
    }

    /// Whether each of its parts is like the whole.
    pub fn is_uniform(&self) -> bool {
        matches!(self, Value::Zero | Value::Indeterminate)
    }

    /// A base, a field, an element or a part. The value is no union.
    pub fn part(&self, index: usize) -> &Value<'a> {
        match self {
            Value::Parts(parts) => parts.get(index).unwrap_or(&Value::Dead),
            Value::Array(elements) => elements.first.get(index).unwrap_or(&elements.rest),
            _ => self,
        }
    }
}

/// A complete object or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Root {
    /// One whose lifetime began in this evaluation. The serial number tells it from later users of the index.
    Object {
        index: u32,
        serial: u32,
    },
    Variable(VariableId),
    Function(FunctionId),
    String(StringId),
    /// What a reference that is not constant is bound to, or `*this` outside a call.
    Unknown(Option<VariableId>),
    /// Address zero.
    Absolute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub root: Root,
    pub path: PathId,
    /// Just after the object, or for an array's elements at the index that equals its length.
    pub is_past_end: bool,
}

base::define_id! {
    pub struct PathId;
}

/// The way from a complete object of some type to one of its subobjects.
#[derive(Clone, Copy, Debug)]
pub struct Path<'a> {
    pub link: Link,
    pub ty: Type,
    /// `None` if the path leaves the type system, as after a `reinterpret_cast`.
    pub hops: Option<&'a [Hop]>,
    pub is_mutable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    Whole(Type),
    Step(PathId, Step),
    /// An object of this type is assumed so many bytes into the complete object.
    Bytes(Type, i64),
}

/// A step in terms of [`Value`]s.
#[derive(Clone, Copy, Debug)]
pub enum Hop {
    Part { index: u32, count: u32 },
    Element(u64),
    Member { field: FieldId, is_first: bool },
}

/// Interned, so that the same subobject has the same path.
#[derive(Default)]
pub struct Paths<'a> {
    pub all: IdVec<PathId, Path<'a>>,
    pub known: HashMap<Link, PathId>,
}

//! The values of constant expressions.

use crate::{ClassId, FieldId, FunctionId, Program, StringId, VariableId};

base::define_id! {
    pub struct ConstId;
}

/// A value has one representation, so that equal template arguments compare equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Const<'a> {
    Indeterminate,
    /// An integer, `bool` or enumeration by its mathematical value. Only `unsigned __int128` wraps.
    Int(i128),
    /// The bits, in the type's format.
    Float(u128),
    /// A null pointer or pointer to member.
    Null,
    /// A pointer, or what a reference is bound to.
    Address(&'a Address<'a>),
    Member(&'a MemberPointer<'a>),
    /// A class's bases and then its fields, or the parts of a complex number or a vector.
    Aggregate(&'a [Const<'a>]),
    Array {
        elements: &'a [Const<'a>],
        filler: Option<&'a Const<'a>>,
    },
    Union(FieldId, &'a Const<'a>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address<'a> {
    pub base: AddressBase,
    pub path: &'a [Step],
    /// The bytes from the base that `path` comes to.
    pub offset: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AddressBase {
    Variable(VariableId),
    Function(FunctionId),
    String(StringId),
    /// An integer cast to a pointer, which only static initialisers allow.
    Absolute,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// An index into the class's bases.
    Base(u32),
    Field(FieldId),
    Element(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemberPointer<'a> {
    pub member: crate::Member,
    /// The conversions that it has been through: a derived class, the index of its base, and whether towards the base.
    pub conversions: &'a [(ClassId, u32, bool)],
}

impl<'a> Program<'a> {
    pub fn intern_const(&mut self, value: Const<'a>) -> ConstId {
        ConstId::new(self.constants.intern(&value, |known| *known == value, || value).0)
    }

    pub fn constant(&self, id: ConstId) -> Const<'a> {
        self.constants.get(id.index())
    }
}

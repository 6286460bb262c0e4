//! What profilers and debuggers learn of the source. With no debug flag all of it is empty.
//!
//! Each instruction has a [`Site`]: a place, and the innermost block or inlined call around it. An
//! [`Op::Describe`](crate::Op::Describe) says where a variable of that scope lives.

use crate::{Body, FuncId};
use base::{IdVec, Loc, Sources};
use serde::{Deserialize, Serialize};

base::define_id! {
    /// A block or an inlined call, within one body.
    #[derive(Serialize, Deserialize)]
    pub struct Scope;
}

base::define_id! {
    pub struct EntityId;
}

base::define_id! {
    #[derive(Serialize, Deserialize)]
    pub struct VariableId;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Site {
    pub loc: Loc,
    /// `None` directly in the body's function.
    pub scope: Option<Scope>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ScopeData {
    Block { parent: Option<Scope> },
    Call { callee: FuncId, at: Site },
}

impl ScopeData {
    pub fn parent(self) -> Option<Scope> {
        match self {
            ScopeData::Block { parent } => parent,
            ScopeData::Call { at, .. } => at.scope,
        }
    }
}

impl Body {
    /// `scope` and those around it, innermost first.
    pub fn enclosing(&self, scope: Option<Scope>) -> impl Iterator<Item = Scope> {
        std::iter::successors(scope, |&scope| self.scopes[scope].parent())
    }

    /// The function that `site` was written in and the place of its call, if that was inlined.
    pub fn inlined_call(&self, site: Site) -> Option<(FuncId, Site)> {
        self.enclosing(site.scope).find_map(|scope| match self.scopes[scope] {
            ScopeData::Call { callee, at } => Some((callee, at)),
            ScopeData::Block { .. } => None,
        })
    }

    /// `site`, and then each call that it was inlined into.
    pub fn call_chain(&self, site: Site) -> impl Iterator<Item = Site> {
        std::iter::successors(Some(site), |&site| Some(self.inlined_call(site)?.1))
    }

    /// The place for a message: the innermost in the user's own files that leads to `site`.
    pub fn user_loc(&self, site: Option<Site>, sources: &Sources) -> Option<Loc> {
        self.call_chain(site?)
            .find(|site| !sources.file(site.loc.file).origin.is_system())
            .or(site)
            .map(|site| site.loc)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// A place in the file that was compiled.
    pub source: Option<Loc>,
    /// Each comes after its parent.
    pub entities: IdVec<EntityId, Entity>,
    pub variables: IdVec<VariableId, Variable>,
}

/// A namespace, a type, a function or a part of one.
#[derive(Clone, Debug)]
pub struct Entity {
    pub name: Option<String>,
    pub parent: Option<EntityId>,
    pub loc: Option<Loc>,
    pub kind: Kind,
    /// What it points to, holds, stands for or returns. `None` is `void`.
    pub ty: Option<EntityId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Namespace {
        is_inline: bool,
    },
    Number {
        encoding: Encoding,
        size: u64,
    },
    Pointer,
    LvalueReference,
    RvalueReference,
    MemberPointer {
        class: EntityId,
    },
    Const,
    Volatile,
    Typedef,
    Array {
        length: u64,
        is_vector: bool,
    },
    /// It has no size if it is only declared.
    Class {
        is_union: bool,
        size: Option<u64>,
    },
    Base {
        offset: u64,
        access: Access,
    },
    Field {
        offset: u64,
        access: Access,
    },
    BitField {
        first_bit: u64,
        width: u64,
        type_size: u64,
        access: Access,
    },
    VtablePointer,
    Enumeration {
        size: u64,
        is_scoped: bool,
    },
    Enumerator(i128),
    FunctionType,
    /// Its template parameters and local types are among its children.
    Function {
        is_external: bool,
    },
    Parameter {
        is_this: bool,
    },
    Ellipsis,
    TypeArgument,
    ValueArgument(i128),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Boolean,
    Signed,
    Unsigned,
    SignedCharacter,
    UnsignedCharacter,
    Unicode,
    Float,
    Complex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Public,
    Protected,
    Private,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub loc: Loc,
    pub ty: Option<EntityId>,
    pub role: Role,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    This,
    Parameter,
    Local,
    Global { namespace: Option<EntityId>, symbol: String },
}

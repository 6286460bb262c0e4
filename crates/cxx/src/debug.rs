//! What only a debugger needs, and canonical types and typed trees have lost. Analysis fills it in under `-G`.

use crate::{Arg, EnumId, FieldId, FunctionId, Parent, Type, VariableId};
use base::{HashMap, IdVec, Name};
use syntax::Pos;

base::define_id! {
    pub struct AliasId;
}

/// A typedef or an alias-declaration.
#[derive(Clone, Copy, Debug)]
pub struct Alias {
    pub name: Name,
    pub parent: Parent,
    pub pos: Pos,
    pub ty: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Declared {
    Variable(VariableId),
    Field(FieldId),
    Alias(AliasId),
}

#[derive(Default)]
pub struct DebugFacts {
    pub aliases: IdVec<AliasId, Alias>,
    pub aliases_by_meaning: HashMap<(Name, Type), Vec<AliasId>>,
    /// The alias that a declaration's specifiers name.
    pub written_with: HashMap<Declared, AliasId>,
    pub enumerators: HashMap<EnumId, Vec<(Name, i128)>>,
    /// The named template parameters that a body sees, innermost first.
    pub template_arguments: HashMap<FunctionId, Vec<(Name, Arg)>>,
}

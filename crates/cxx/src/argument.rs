//! Template arguments.

use crate::{ConstId, Program, TemplateId, Type};
use base::Name;

base::define_id! {
    /// An interned list of template arguments. A specialisation's has one for each parameter: a pack is one argument.
    pub struct Args;
}

impl Args {
    pub const EMPTY: Args = Args::new(0);
}

/// A template parameter in a pattern. `depth` counts the enclosing parameter lists that have no arguments yet, so the
/// parameters of a member template of an instantiated class have depth 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param {
    pub depth: u16,
    pub index: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg {
    Type(Type),
    /// For a parameter of reference type, the constant is an address.
    Value(Type, ConstId),
    Template(TemplateId),
    Pack(Args),

    // The rest occur only in patterns.
    ValueParam(Param),
    TemplateParam(Param),
    /// A value or template that cannot be deduced from, known by its spelling: `Token`s and what parameters stand for.
    Opaque(Args),
    /// `pattern...`, the pattern being the list's only element.
    Expansion(Args),
    Token(Name),
}

impl Arg {
    pub fn as_type(self) -> Option<Type> {
        match self {
            Arg::Type(ty) => Some(ty),
            _ => None,
        }
    }
}

impl<'a> Program<'a> {
    pub fn intern_args(&mut self, args: &[Arg]) -> Args {
        let arena = self.arena;
        let (index, is_new) = self.arg_lists.intern(args, |known| *known == args, || arena.alloc_slice_copy(args));
        if is_new {
            let is_dependent = args.iter().any(|&arg| self.is_dependent_arg(arg));
            self.dependent_arg_lists.push(is_dependent);
        }
        Args::new(index)
    }

    #[inline]
    pub fn args(&self, args: Args) -> &'a [Arg] {
        self.arg_lists.get(args.index())
    }

    pub fn pack(&mut self, elements: &[Arg]) -> Arg {
        Arg::Pack(self.intern_args(elements))
    }

    pub fn expansion(&mut self, pattern: Arg) -> Arg {
        Arg::Expansion(self.intern_args(&[pattern]))
    }

    /// The arguments with each pack replaced by its elements.
    pub fn flatten(&self, args: Args) -> Vec<Arg> {
        let mut flat = Vec::new();
        for &arg in self.args(args) {
            match arg {
                Arg::Pack(elements) => flat.extend(self.args(elements)),
                _ => flat.push(arg),
            }
        }
        flat
    }

    pub fn are_dependent(&self, args: Args) -> bool {
        self.dependent_arg_lists[args.index()]
    }

    pub fn is_dependent_arg(&self, arg: Arg) -> bool {
        match arg {
            Arg::Type(ty) | Arg::Value(ty, _) => self.is_dependent(ty),
            Arg::Pack(elements) => self.are_dependent(elements),
            Arg::Template(_) | Arg::Token(_) => false,
            Arg::ValueParam(_) | Arg::TemplateParam(_) | Arg::Opaque(_) | Arg::Expansion(_) => true,
        }
    }
}

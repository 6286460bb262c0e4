//! All that analysis knows of one translation unit.

use crate::intern::Interner;
use crate::*;
use base::{IdVec, Loc, Name, Origin, Session};
use bumpalo::Bump;
use syntax::{Pos, Tokens};
use target::Target;

pub struct Program<'a> {
    pub arena: &'a Bump,
    pub session: &'a Session,
    pub tokens: &'a Tokens,
    pub target: Target,

    pub namespaces: IdVec<NamespaceId, Namespace>,
    pub templates: IdVec<TemplateId, Template>,
    pub classes: IdVec<ClassId, Class<'a>>,
    pub fields: IdVec<FieldId, Field>,
    pub enums: IdVec<EnumId, Enum>,
    pub functions: IdVec<FunctionId, Function<'a>>,
    pub variables: IdVec<VariableId, Variable<'a>>,
    pub strings: IdVec<StringId, StringLiteral<'a>>,
    pub device: DeviceCode,
    pub debug: DebugFacts,
    pub mangling: mangle::Details,
    /// How many of an instance's arguments messages show. The others are defaults.
    pub shown_arguments: base::HashMap<Instance, usize>,

    pub(crate) types: Interner<TypeKind<'a>>,
    pub(crate) dependent_types: Vec<bool>,
    pub(crate) arg_lists: Interner<&'a [Arg]>,
    pub(crate) dependent_arg_lists: Vec<bool>,
    pub(crate) constants: Interner<Const<'a>>,
}

impl<'a> Program<'a> {
    pub fn new(arena: &'a Bump, session: &'a Session, tokens: &'a Tokens, target: Target) -> Self {
        let mut program = Program {
            arena,
            session,
            tokens,
            target,
            namespaces: IdVec::default(),
            templates: IdVec::default(),
            classes: IdVec::default(),
            fields: IdVec::default(),
            enums: IdVec::default(),
            functions: IdVec::default(),
            variables: IdVec::default(),
            strings: IdVec::default(),
            device: DeviceCode::default(),
            debug: DebugFacts::default(),
            mangling: mangle::Details::default(),
            shown_arguments: Default::default(),
            types: Interner::default(),
            dependent_types: Vec::new(),
            arg_lists: Interner::default(),
            dependent_arg_lists: Vec::new(),
            constants: Interner::default(),
        };
        for &kind in types::FUNDAMENTAL {
            program.intern_type(kind);
        }
        program.intern_args(&[]);
        program
    }

    pub fn text(&self, name: Name) -> &'a str {
        self.session.names.text(name)
    }

    pub fn loc(&self, pos: Pos) -> Loc {
        self.tokens.tokens[pos as usize].loc
    }

    pub fn origin(&self, pos: Pos) -> Origin {
        self.session.sources.file(self.loc(pos).file).origin
    }

    /// Whether NVRTC has the definition at `pos` built in. The toolkit then writes it without `static` or `inline`.
    pub fn is_built_in(&self, pos: Pos) -> bool {
        self.target.hostless && self.is_system(pos)
    }

    /// Whether the token is outside the user's own files.
    pub fn is_system(&self, pos: Pos) -> bool {
        self.origin(pos).is_system()
    }

    pub fn signature_of(&self, function: FunctionId) -> &'a Signature<'a> {
        self.signature(self.functions[function].ty).expect("a function has a function type")
    }

    /// The class that a function is a member of.
    pub fn class_of_method(&self, function: FunctionId) -> Option<ClassId> {
        match self.functions[function].parent {
            Parent::Class(class) => Some(class),
            _ => None,
        }
    }

    pub fn parent_of(&self, parent: Parent) -> Option<Parent> {
        match parent {
            Parent::Namespace(namespace) => self.namespaces[namespace].parent.map(Parent::Namespace),
            Parent::Class(class) => Some(self.classes[class].parent),
            Parent::Function(function) => Some(self.functions[function].parent),
        }
    }

    /// `parent` and all that encloses it, innermost first.
    pub fn ancestors(&self, parent: Parent) -> impl Iterator<Item = Parent> + use<'_, 'a> {
        std::iter::successors(Some(parent), |&parent| self.parent_of(parent))
    }

    pub fn enclosing_namespace(&self, parent: Parent) -> NamespaceId {
        let namespace = self.ancestors(parent).find_map(|parent| match parent {
            Parent::Namespace(namespace) => Some(namespace),
            _ => None,
        });
        namespace.unwrap_or(NamespaceId::GLOBAL)
    }
}

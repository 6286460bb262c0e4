//! Scopes, and what names in them stand for. A scope outlives its checking, since templates in it are instantiated later.

use crate::prelude::*;

base::define_id! {
    /// A namespace's has the namespace's index.
    pub(crate) struct ScopeId;
}

impl ScopeId {
    pub const GLOBAL: ScopeId = ScopeId::new(0);

    pub fn of_namespace(namespace: NamespaceId) -> Self {
        ScopeId::new(namespace.index())
    }
}

/// Where a tree is checked. It is passed down, so there is no current scope to save and restore.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Env {
    pub scope: ScopeId,
    pub unevaluated: bool,
    pub ignores_access: bool,
}

impl Env {
    pub fn at(scope: ScopeId) -> Env {
        Env { scope, unevaluated: false, ignores_access: false }
    }

    pub fn within(self, scope: ScopeId) -> Env {
        Env { scope, ..self }
    }

    pub fn unevaluated(self) -> Env {
        Env { unevaluated: true, ..self }
    }

    /// As for the arguments of an explicit instantiation. What they instantiate is checked all the same.
    pub fn without_access_checks(self) -> Env {
        Env { ignores_access: true, ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Callable {
    Function(FunctionId),
    Template(TemplateId),
}

impl Callable {
    pub fn as_function(self) -> Option<FunctionId> {
        if let Callable::Function(function) = self { Some(function) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Overload {
    pub callable: Callable,
    /// The class in which lookup found it, which may have it from a using-declaration.
    pub home: Option<ClassId>,
    pub access: Access,
    /// The first declaration by which lookup found it, or 0.
    pub pos: Pos,
}

impl Overload {
    pub fn free(callable: Callable) -> Self {
        Overload { callable, home: None, access: Access::Public, pos: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Entity<'a> {
    Namespace(NamespaceId),
    Type(Type),
    /// A typedef with an alignment of its own.
    AlignedType(Type, u32),
    /// A class's own name inside it: the class, or its template.
    Injected(ClassId),
    /// Any but a function template.
    Template(TemplateId),
    Functions(&'a [Overload]),
    Variable(VariableId),
    Field(FieldId),
    /// An enumerator or a non-type template parameter.
    Value(Arg),
    /// A function parameter outside the function's body, by its declared type.
    Parameter(Type),
    /// A structured binding to a bit-field.
    Alias(&'a Expr<'a>),
    /// A pack of function parameters or captures.
    Pack(&'a [Entity<'a>]),
    /// A template parameter pack, and whether it holds templates.
    ArgumentPack(Args, bool),
    DependentTemplate(Arg),
    /// Some member of this dependent type.
    Dependent(Type),
}

impl<'a> Entity<'a> {
    /// None, unless it is a set of functions.
    pub fn overloads(self) -> &'a [Overload] {
        if let Entity::Functions(overloads) = self { overloads } else { &[] }
    }

    /// Its overloads that are no templates.
    pub fn functions(self) -> impl Iterator<Item = FunctionId> + use<'a> {
        self.overloads().iter().filter_map(|overload| overload.callable.as_function())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ScopeKind<'a> {
    Namespace(NamespaceId),
    Class(ClassId),
    /// Only the first parameters have arguments while defaults are worked out.
    Template {
        parameters: &'a [ast::TemplateParameter<'a>],
        args: &'a [Arg],
        template: Option<TemplateId>,
    },
    /// One parameter of a function's declarator.
    Parameter(Name, &'a Entity<'a>),
    /// Its names are in the lookup state.
    Block,
    /// Declares nothing. In it the enclosing classes are complete, so all their members are visible.
    CompleteClass,
    /// Declares nothing, and only changes `this` or the owner.
    Context,
    /// Declares nothing. A default argument of this function is checked in it, for the call in this scope and at this place.
    DefaultArgument(FunctionId, ScopeId, Pos),
    /// The packs among `names` stand for their element at `index`. It is `None` if their lengths are still unknown.
    Expansion {
        names: &'a [Name],
        index: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope<'a> {
    pub parent: Option<ScopeId>,
    pub kind: ScopeKind<'a>,
    /// What a declaration here is a member of.
    pub owner: Parent,
    /// The type of `*this`.
    pub this: Option<Type>,
    /// How many of the enclosing parameter lists stand for themselves.
    pub depth: u16,
    /// Some template parameter in scope stands for something dependent.
    pub is_dependent: bool,
    pub in_template: bool,
}

impl Scope<'_> {
    pub fn of_namespace(namespace: NamespaceId, parent: Option<NamespaceId>) -> Self {
        Scope {
            parent: parent.map(ScopeId::of_namespace),
            kind: ScopeKind::Namespace(namespace),
            owner: Parent::Namespace(namespace),
            this: None,
            depth: 0,
            is_dependent: false,
            in_template: false,
        }
    }
}

impl<'a> Tu<'a> {
    pub(crate) fn new_scope(&mut self, parent: ScopeId, kind: ScopeKind<'a>) -> ScopeId {
        let mut scope = Scope { parent: Some(parent), kind, ..self.scopes[parent] };
        match kind {
            ScopeKind::Class(class) => (scope.owner, scope.this) = (Parent::Class(class), None),
            ScopeKind::Template { args, .. } => {
                scope.in_template = true;
                scope.is_dependent |= args.iter().any(|&arg| self.is_dependent_arg(arg));
            }
            _ => {}
        }
        self.scopes.push(scope)
    }

    /// A scope in which `*this` has the type `this`.
    pub(crate) fn this_scope(&mut self, parent: ScopeId, kind: ScopeKind<'a>, this: Option<Type>) -> ScopeId {
        let scope = self.new_scope(parent, kind);
        self.scopes[scope].this = this;
        scope
    }

    pub(crate) fn new_block(&mut self, env: Env) -> Env {
        env.within(self.new_scope(env.scope, ScopeKind::Block))
    }

    /// `scope` and those around it, innermost first.
    pub(crate) fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = (ScopeId, &Scope<'a>)> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent).map(|id| (id, &self.scopes[id]))
    }

    /// The outermost call for which the default argument around `scope` is being checked.
    pub(crate) fn caller(&self, scope: ScopeId) -> Option<(ScopeId, Pos)> {
        let owner = self.scopes[scope].owner;
        self.enclosing(scope).take_while(|(_, scope)| scope.owner == owner).find_map(|(_, scope)| match scope.kind {
            ScopeKind::DefaultArgument(_, caller, pos) => Some((caller, pos)),
            _ => None,
        })
    }

    pub(crate) fn owner(&self, env: Env) -> Parent {
        self.scopes[env.scope].owner
    }

    pub(crate) fn current_function(&self, env: Env) -> Option<FunctionId> {
        match self.owner(env) {
            Parent::Function(function) => Some(function),
            _ => None,
        }
    }
}

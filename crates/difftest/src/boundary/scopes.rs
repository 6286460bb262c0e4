//! What a name means at a place, as far as the generator has to know to write a valid program. It never knows a value.

use std::collections::{BTreeMap, BTreeSet};

/// Says where an entity may be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Constant,
    /// A constant whose value depends on the side.
    Sided,
    Host,
    Device,
    Anywhere,
    /// A variable that a device lambda has to capture.
    Local,
    /// The same, but nothing asks for its type.
    Opaque,
    DeviceClosure,
    /// A variable that a device lambda cannot capture.
    Pinned,
    Member,
    /// A function that holds device lambdas. Reading it is a statement.
    Holder,
    /// It only hides its namesakes.
    Unusable,
}

/// What an expression has to be fit for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    SameConstant,
    Constant,
    /// A constant that is no local variable: in a template, nvcc captures those.
    OneSide,
    Host,
    Device,
    Both,
}

#[derive(Clone, Copy)]
pub struct Entity {
    pub kind: Kind,
    /// The form of an `int` that depends on it.
    pub read: &'static str,
}

pub const UNUSABLE: Entity = Entity { kind: Kind::Unusable, read: "" };

#[derive(Clone, Default)]
pub struct Scope {
    pub names: BTreeMap<String, Entity>,
    /// No scope inside may declare these again.
    pub template_parameters: Vec<String>,
    /// Of a device lambda.
    pub captures: Option<Captures>,
}

#[derive(Clone, Default)]
pub struct Captures {
    pub are_allowed: bool,
    pub needed: BTreeSet<String>,
}

/// The program's own namespace comes first.
#[derive(Clone)]
pub struct Scopes(pub Vec<Scope>);

impl Context {
    pub fn is_constant(self) -> bool {
        matches!(self, Context::SameConstant | Context::Constant | Context::OneSide)
    }
}

impl Kind {
    pub fn suits(self, context: Context) -> bool {
        match self {
            Kind::Constant => true,
            Kind::Sided => context != Context::SameConstant,
            Kind::Host => context == Context::Host,
            Kind::Device | Kind::DeviceClosure => context == Context::Device,
            Kind::Holder | Kind::Unusable => false,
            _ => !context.is_constant(),
        }
    }
}

impl Scopes {
    pub fn innermost(&mut self) -> &mut Scope {
        self.0.last_mut().expect("the program's namespace stays open")
    }

    pub fn bind(&mut self, name: &str, entity: Entity) {
        self.innermost().names.insert(name.to_owned(), entity);
    }

    pub fn may_declare(&mut self, name: &str) -> bool {
        !self.innermost().names.contains_key(name)
            && !self.0.iter().flat_map(|scope| &scope.template_parameters).any(|parameter| parameter == name)
    }

    /// With the depth of its scope.
    pub fn find(&self, name: &str) -> Option<(usize, Entity)> {
        self.0.iter().enumerate().rev().find_map(|(depth, scope)| Some((depth, *scope.names.get(name)?)))
    }

    /// Whether the name can be evaluated here. If that takes a capture, the lambda notes it.
    pub fn reach(&mut self, name: &str, context: Context) -> bool {
        let Some((depth, entity)) = self.find(name).filter(|(_, entity)| entity.kind.suits(context)) else {
            return false;
        };
        let is_parameter = self.0[depth].template_parameters.iter().any(|parameter| parameter == name);
        if context == Context::OneSide && entity.read == "@" && depth > 0 && !is_parameter {
            return false;
        }
        let Some(captures) = self.0[depth + 1..].iter_mut().find_map(|scope| scope.captures.as_mut()) else {
            return true;
        };
        let captured = match entity.kind {
            Kind::Pinned => return false,
            Kind::Local | Kind::Opaque | Kind::DeviceClosure => name,
            Kind::Member => "this",
            _ => return true,
        };
        captures.needed.insert(captured.to_owned());
        captures.are_allowed
    }
}

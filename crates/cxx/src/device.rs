//! What the walk from the roots finds out about device code, beyond its trees.

use crate::*;
use base::{HashMap, HashSet, Name};

/// Something that the module holds even if no other device code uses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Root {
    Function(FunctionId),
    Variable(VariableId),
}

/// The arguments of a kernel's attributes, as written.
#[derive(Clone, Debug, Default)]
pub struct KernelAttributes {
    pub launch_bounds: Option<Vec<i128>>,
    pub cluster_dims: Option<Vec<i128>>,
    pub block_size: Option<Vec<i128>>,
    pub max_registers: Option<Vec<i128>>,
}

/// How a variable of a texture or surface reference type holds its handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    /// The driver binds it.
    TextureReference,
    SurfaceReference,
    /// The host writes a texture or surface object into it.
    Object,
}

#[derive(Default)]
pub struct DeviceCode {
    pub roots: Vec<Root>,
    /// The names by which the host registers variables.
    pub variable_symbols: HashMap<VariableId, Name>,
    pub kernels: HashMap<FunctionId, KernelAttributes>,
    /// The locals and parameters of which more is used than their initial value.
    pub addressed: HashSet<VariableId>,
    /// The local that every `return` of a function names, and which therefore is the result object.
    pub named_results: HashMap<FunctionId, VariableId>,
    /// Virtual functions that only the host can call.
    pub host_overriders: HashSet<FunctionId>,
    /// For a virtual function that other files can use, the thunks and the deleting destructor that their vtables may name.
    pub thunks: HashMap<FunctionId, Vec<crate::VirtualTarget>>,
    pub handles: HashMap<VariableId, Handle>,
    /// Some declaration has a mangled name as its own, so it may mean any function.
    pub spells_symbols: bool,
}

impl<'a> Expr<'a> {
    /// The operand of any conversions that change nothing but the type's spelling.
    pub fn plain(&self) -> &Expr<'a> {
        match self.kind {
            ExprKind::Convert(Conversion::Identity, operand) => operand.plain(),
            _ => self,
        }
    }
}

impl Stmt<'_> {
    /// Whether control can enter other than at the top.
    pub fn has_label(&self) -> bool {
        self.has_entry(true)
    }

    fn has_entry(&self, cases_count: bool) -> bool {
        match self.kind {
            StmtKind::Label(_) => true,
            StmtKind::Case(_) | StmtKind::Default => cases_count,
            StmtKind::Block(statements) => statements.iter().any(|statement| statement.has_entry(cases_count)),
            StmtKind::If(_, then, otherwise) => {
                then.has_entry(cases_count) || otherwise.is_some_and(|otherwise| otherwise.has_entry(cases_count))
            }
            StmtKind::Loop(repeated) => repeated.body.has_entry(cases_count),
            StmtKind::Switch { body, .. } => body.has_entry(false),
            _ => false,
        }
    }
}

impl<'a> Program<'a> {
    /// The value that a variable has for all its life, if that has been worked out.
    pub fn fixed_value(&self, variable: VariableId) -> Option<Const<'a>> {
        let variable = &self.variables[variable];
        let is_fixed = variable.ty.is_const() && !variable.ty.is_volatile() || self.is_reference(variable.ty);
        variable.value.filter(|_| is_fixed)
    }

    /// The name of a function that warpcc may implement itself: a global one.
    pub fn global_name(&self, function: FunctionId) -> Option<&'a str> {
        let function = &self.functions[function];
        let is_global = match function.parent {
            Parent::Namespace(NamespaceId::GLOBAL) | Parent::Function(_) => true,
            Parent::Namespace(_) => function.flags.contains(FunctionFlags::EXTERN_C),
            Parent::Class(_) => false,
        };
        is_global.then(|| self.text(function.name))
    }

    /// Whether the field is an anonymous union, whose members no destructor destroys.
    pub fn is_anonymous_union(&self, field: FieldId) -> bool {
        let field = &self.fields[field];
        let class = self.class_of(field.ty).map(|class| &self.classes[class]);
        field.name.is_none() && class.is_some_and(|class| class.is_union) && !self.classes[field.class].is_closure
    }

    /// Whether the deallocator takes the object itself, and runs the destructor.
    pub fn is_destroying(&self, deallocator: FunctionId) -> bool {
        let first = self.signature_of(deallocator).parameters.first();
        first.and_then(|&first| self.pointee(first)).is_some_and(|object| self.class_of(object).is_some())
    }

    /// Whether device code cannot compute with the type.
    pub fn is_wide_float(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Float(FloatKind::LongDouble) => self.target.host.data.long_double != target::LongDouble::Double,
            TypeKind::Float(kind) => kind == FloatKind::Quad,
            TypeKind::Complex(part) => self.is_wide_float(part),
            _ => false,
        }
    }
}

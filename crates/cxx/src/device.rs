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
pub struct DeviceCode<'a> {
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
    pub handles: HashMap<VariableId, Handle>,
    /// Some declaration has a mangled name as its own, so it may mean any function.
    pub spells_symbols: bool,
    /// Values of expressions that cannot be left to run time, by the expression's address.
    folded: HashMap<usize, Const<'a>>,
}

impl<'a> DeviceCode<'a> {
    pub fn set_folded(&mut self, expr: &Expr, value: Const<'a>) {
        self.folded.insert(std::ptr::from_ref(expr).addr(), value);
    }

    pub fn folded(&self, expr: &Expr) -> Option<Const<'a>> {
        self.folded.get(&std::ptr::from_ref(expr).addr()).copied()
    }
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

    /// An integer that is plain to see without evaluation. Code that such a condition rules out is not compiled.
    pub fn evident_integer(&self, expr: &Expr) -> Option<i128> {
        let integer = |value: Const| if let Const::Int(value) = value { Some(value) } else { None };
        match expr.kind {
            ExprKind::Constant(&value) => integer(value),
            ExprKind::Load(&Expr { kind: ExprKind::Variable(variable), .. }) => integer(self.fixed_value(variable)?),
            ExprKind::Convert(Conversion::Identity | Conversion::Arithmetic, operand) => {
                self.int_format(expr.ty)?;
                Some(self.wrap(self.evident_integer(operand)?, expr.ty))
            }
            ExprKind::Unary(UnaryOp::Not, operand) => Some((self.evident_integer(operand)? == 0).into()),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let (left, decisive) = (self.evident_integer(left)? != 0, matches!(expr.kind, ExprKind::Or(..)));
                if left == decisive { Some(left.into()) } else { self.evident_integer(right) }
            }
            ExprKind::Compare(op, left, right) if left.ty.unqualified() != Type::UNSIGNED_INT128 => {
                let order = self.evident_integer(left)?.cmp(&self.evident_integer(right)?);
                Some(i128::from(match op {
                    CompareOp::Equal => order.is_eq(),
                    CompareOp::NotEqual => order.is_ne(),
                    CompareOp::Less => order.is_lt(),
                    CompareOp::LessEqual => order.is_le(),
                    CompareOp::Greater => order.is_gt(),
                    CompareOp::GreaterEqual => order.is_ge(),
                }))
            }
            ExprKind::Builtin { name, arguments: [] } if self.text(name) == "__builtin_is_constant_evaluated" => {
                Some(0)
            }
            _ => None,
        }
    }

    /// For an `if` whose condition is evident: the arm that runs, if it has one.
    pub fn evident_arm<'s>(
        &self,
        condition: &Expr,
        then: &'s Stmt<'s>,
        otherwise: Option<&'s Stmt<'s>>,
    ) -> Option<Option<&'s Stmt<'s>>> {
        let (taken, skipped) =
            if self.evident_integer(condition)? != 0 { (Some(then), otherwise) } else { (otherwise, Some(then)) };
        (!skipped.is_some_and(Stmt::has_label)).then_some(taken)
    }

    /// A library function that only reports a failure on the host, such as `std::__throw_length_error`.
    pub fn is_failure_handler(&self, function: FunctionId) -> bool {
        let function = &self.functions[function];
        function.flags.contains(FunctionFlags::NORETURN)
            && !function.flags.contains(FunctionFlags::DEVICE)
            && self.is_system(function.pos)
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

    /// A function of the C library that warpcc implements, whatever definition the system's headers give it.
    pub fn is_library_function(&self, id: FunctionId) -> bool {
        let function = &self.functions[id];
        let first_statement = function.body.and_then(|body| body.statements.first());
        function.flags.contains(FunctionFlags::EXTERN_C)
            && library::is_function(self.text(function.name))
            && first_statement.is_none_or(|statement| self.is_system(statement.pos))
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

    /// Whether the expression gets its value from a wide float, so that device code can have it only as a constant.
    pub fn consumes_wide_float(&self, e: &crate::Expr) -> bool {
        use crate::{Conversion, ExprKind};
        let operands = match &e.kind {
            ExprKind::Convert(Conversion::Arithmetic, operand) => std::slice::from_ref(operand),
            ExprKind::Call(call) if !e.is_glvalue() && !e.ty.is_void() => call.arguments,
            ExprKind::Construct { arguments, .. } => arguments,
            _ => &[],
        };
        let wrapped = |ty| match self.class_of(ty).map(|class| self.classes[class].fields) {
            Some(&[only]) => self.fields[only].ty,
            _ => ty,
        };
        operands.iter().any(|operand| self.is_wide_float(wrapped(operand.ty)))
    }

    pub fn folded_from_wide_float(&self, e: &crate::Expr) -> Option<Const<'a>> {
        self.consumes_wide_float(e).then(|| self.device.folded(e)).flatten()
    }

    /// Whether device code cannot compute with the type.
    pub fn is_wide_float(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Float(FloatKind::LongDouble) => self.target.host.long_double != base::LongDouble::Double,
            TypeKind::Float(kind) => kind == FloatKind::Quad,
            TypeKind::Complex(part) => self.is_wide_float(part),
            _ => false,
        }
    }
}

//! Typed trees. Conversions, temporaries and chosen overloads are all explicit, and lambdas, range-for, structured
//! bindings and default arguments are gone.
//!
//! An expression that a statement or a variable holds directly is a full-expression. A prvalue of class or array type
//! has no object of its own: it occurs only where it initialises one.

use crate::{ClassId, Const, FieldId, FunctionId, StringId, Type, VariableId};
use base::Name;
use smallvec::{SmallVec, smallvec};
use std::cell::Cell;
use syntax::Pos;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Prvalue,
    Lvalue,
    Xvalue,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    /// Never a reference.
    pub ty: Type,
    pub category: Category,
    pub pos: Pos,
}

impl Expr<'_> {
    pub fn is_glvalue(&self) -> bool {
        self.category != Category::Prvalue
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    /// A prvalue of any type: a literal, an enumerator, a template argument. As a glvalue, the object at that address.
    Constant(&'a Const<'a>),
    /// A zero-initialised prvalue of any type.
    Zero,
    /// Default initialisation that does nothing, or a `void` prvalue.
    Uninitialized,
    String(StringId),
    /// For a reference, the object that it is bound to. It may be another function's local if that has a constant
    /// value, which a lambda or a local class can use without capturing it.
    Variable(VariableId),
    Function(FunctionId),
    This,
    /// All that the enclosing function got for its `...`, as the last argument of a call that passes it on.
    VariadicArguments,
    /// Of a glvalue. For a reference member, the object that it is bound to.
    Field(&'a Expr<'a>, FieldId),
    /// A glvalue or a pointer, which may be null, converted to its class's direct base with this index.
    ToBase(&'a Expr<'a>, u32),
    /// The reverse: the index is among the bases of this expression's class.
    ToDerived(&'a Expr<'a>, u32),
    Deref(&'a Expr<'a>),
    /// Of a glvalue. Also function-to-pointer conversion.
    AddressOf(&'a Expr<'a>),
    /// A glvalue array to a pointer to its first element.
    Decay(&'a Expr<'a>),
    /// The value of a glvalue. For a class or an array, a trivial copy.
    Load(&'a Expr<'a>),
    Temporary(&'a Temporary<'a>),
    Convert(Conversion, &'a Expr<'a>),
    Unary(UnaryOp, &'a Expr<'a>),
    /// Both operands have the result's type, but for a shift's right one and a real one beside a complex number.
    Binary(BinaryOp, &'a Expr<'a>, &'a Expr<'a>),
    /// Both operands have one scalar type.
    Compare(CompareOp, &'a Expr<'a>, &'a Expr<'a>),
    And(&'a Expr<'a>, &'a Expr<'a>),
    Or(&'a Expr<'a>, &'a Expr<'a>),
    /// The index has any promoted integer type, and is evaluated first if `index_first`.
    PointerOffset {
        pointer: &'a Expr<'a>,
        index: &'a Expr<'a>,
        subtract: bool,
        index_first: bool,
    },
    PointerDifference(&'a Expr<'a>, &'a Expr<'a>),
    /// Both arms have the result's type and category, unless one is a `Throw`.
    Conditional(&'a Expr<'a>, &'a Expr<'a>, &'a Expr<'a>),
    /// The first operand is discarded.
    Comma(&'a Expr<'a>, &'a Expr<'a>),
    /// The value is evaluated first. It is a prvalue for a scalar, and a glvalue for the trivial assignment of a class
    /// or an array, which must leave alone what a derived class keeps in the tail padding.
    Assign {
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
    },
    /// The value is evaluated first. The target's value is converted to `computation`, combined with it as in `Binary`
    /// or `PointerOffset`, and converted back. `++` and `--` are this too; the postfix forms are prvalues and give the
    /// old value.
    Modify {
        op: BinaryOp,
        target: &'a Expr<'a>,
        value: &'a Expr<'a>,
        computation: Type,
    },
    Call(&'a Call<'a>),
    /// Initialises the destination by a constructor that is not trivial, after zeroing it if `zero_first`. An inheriting
    /// constructor passes on its own parameter objects, as glvalues, where their class is passed by address.
    Construct {
        constructor: FunctionId,
        arguments: &'a [&'a Expr<'a>],
        zero_first: bool,
    },
    /// One initialiser for each base and then each field of a class, or for each part of a complex number or a vector.
    /// A reference's is a glvalue, and an unnamed bit-field's is `Zero`.
    Aggregate(&'a [&'a Expr<'a>]),
    /// Initialises one member, and the rest of the bytes to zero.
    Union(FieldId, &'a Expr<'a>),
    /// The filler is evaluated anew for each remaining element.
    Array {
        elements: &'a [&'a Expr<'a>],
        filler: Option<&'a Expr<'a>>,
    },
    /// Initialises each element in turn, with its index in the `size_t` variable.
    ArrayLoop {
        index: VariableId,
        element: &'a Expr<'a>,
    },
    /// A default member initialiser directly in an `Aggregate` or `Union`: in it, `This` is the object they initialise.
    MemberDefault(&'a Expr<'a>),
    /// Initialises the variable by its initialiser, then gives the expression. It lives like a temporary.
    Let(VariableId, &'a Expr<'a>),
    MemberPointer(Member),
    /// A glvalue `.*` a pointer to a data member of its own class.
    MemberAccess(&'a Expr<'a>, &'a Expr<'a>),
    /// A pointer to member converted between `derived` and its direct base, in either direction.
    ConvertMemberPointer {
        operand: &'a Expr<'a>,
        derived: ClassId,
        base: u32,
        to_base: bool,
    },
    /// A part of a complex number or an element of a vector, of the same category.
    Part(&'a Expr<'a>, &'a Expr<'a>),
    New(&'a New<'a>),
    Delete(&'a Delete<'a>),
    /// `({ statements; value; })`
    Statements(&'a [Stmt<'a>], Option<&'a Expr<'a>>),
    /// A builtin function that no header declares.
    Builtin(&'a BuiltinCall<'a>),
    /// The configuration is the grid, the block, the shared bytes and the stream. The kernel is a pointer.
    Launch {
        kernel: &'a Expr<'a>,
        configuration: &'a [&'a Expr<'a>],
        arguments: &'a [&'a Expr<'a>],
    },
    Throw,
    /// Well-formed, but neither constant nor allowed in device code. The text names the feature.
    HostOnly(&'static str),
}

impl<'a> ExprKind<'a> {
    /// Those of a built-in operator or conversion. Calls, initialisers and the other kinds give none.
    pub fn operands(self) -> SmallVec<[&'a Expr<'a>; 3]> {
        use ExprKind::*;
        match self {
            Field(inner, _)
            | ToBase(inner, _)
            | ToDerived(inner, _)
            | Deref(inner)
            | AddressOf(inner)
            | Decay(inner)
            | Load(inner)
            | Convert(_, inner)
            | Unary(_, inner)
            | Union(_, inner)
            | ConvertMemberPointer { operand: inner, .. } => smallvec![inner],
            Binary(_, a, b)
            | Compare(_, a, b)
            | And(a, b)
            | Or(a, b)
            | PointerDifference(a, b)
            | Comma(a, b)
            | MemberAccess(a, b)
            | Part(a, b)
            | PointerOffset { pointer: a, index: b, .. }
            | Assign { target: a, value: b }
            | Modify { target: a, value: b, .. } => smallvec![a, b],
            Conditional(test, then, otherwise) => smallvec![test, then, otherwise],
            _ => smallvec![],
        }
    }
}

/// A materialised prvalue. Its address identifies it.
#[derive(Debug)]
pub struct Temporary<'a> {
    pub initializer: &'a Expr<'a>,
    /// It lives as long as the variable in whose initialiser it stands.
    pub is_extended: Cell<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conversion {
    /// Only qualifiers, `noexcept`, an array's bound or the category of a glvalue change. The operand has any category.
    Identity,
    /// Between any two of `bool`, integers, enumerations, floating and complex types, and from any scalar to `bool`.
    Arithmetic,
    /// Between an object pointer and `void *`.
    VoidPointer,
    /// Between pointers, integers and pointers to members, or vectors of one size. Not constant.
    Reinterpret,
    /// To `void`. The operand has any category, but is no prvalue of class or array type.
    Discard,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    /// For a complex number, the conjugate.
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompareOp {
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Member {
    Field(FieldId),
    Function(FunctionId),
}

#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub callee: Callee<'a>,
    /// For a function that takes `this`, a glvalue of its class. It is evaluated before the arguments.
    pub object: Option<&'a Expr<'a>>,
    /// A glvalue for a reference parameter, else a prvalue that initialises it. Variadic ones are promoted.
    pub arguments: &'a [&'a Expr<'a>],
    /// An overloaded assignment evaluates its right operand first.
    pub right_to_left: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Callee<'a> {
    Direct(FunctionId),
    Virtual(FunctionId),
    /// A prvalue pointer to a function.
    Pointer(&'a Expr<'a>),
    /// A prvalue pointer to a member function.
    Member(&'a Expr<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct BuiltinCall<'a> {
    pub builtin: crate::builtins::Builtin,
    /// For messages.
    pub name: Name,
    pub arguments: &'a [&'a Expr<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct New<'a> {
    pub allocator: FunctionId,
    /// The allocator's arguments after the size: the alignment, if it takes one, and the placement arguments.
    pub arguments: &'a [&'a Expr<'a>],
    /// The object's type, or an array's element's.
    pub allocated: Type,
    /// An array's length, as a `size_t`.
    pub count: Option<&'a Expr<'a>>,
    /// For an array it is an `Array` of unknown bound, whose filler goes up to `count`.
    pub initializer: &'a Expr<'a>,
    /// The allocator may give a null pointer, which skips initialisation.
    pub may_be_null: bool,
    /// The array's length is stored before its elements.
    pub has_cookie: bool,
}

/// Unless the pointer is null: destroys the object or the elements, then calls the deallocator.
#[derive(Clone, Copy, Debug)]
pub struct Delete<'a> {
    pub pointer: &'a Expr<'a>,
    /// After the pointer it may take the size and the alignment, as its parameters' types tell.
    pub deallocator: FunctionId,
    pub is_array: bool,
    pub has_cookie: bool,
    /// The destructor is virtual, so the dynamic type's deleting destructor does all the work.
    pub is_virtual: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub pos: Pos,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    /// A discarded value: no prvalue of class or array type.
    Expr(&'a Expr<'a>),
    /// Initialises a local of any storage by its initialiser. An automatic one dies with the enclosing block.
    Declare(VariableId),
    Block(&'a [Stmt<'a>]),
    If(&'a Expr<'a>, &'a Stmt<'a>, Option<&'a Stmt<'a>>),
    /// The first statement runs in constant evaluation, the second otherwise.
    IfConsteval(&'a Stmt<'a>, &'a Stmt<'a>),
    Loop(&'a Loop<'a>),
    /// The value is a promoted integer or a scoped enumeration. Each case is an inclusive range.
    Switch {
        value: &'a Expr<'a>,
        cases: &'a [(i128, i128)],
        has_default: bool,
        body: &'a Stmt<'a>,
    },
    /// The label of the enclosing switch's case with this index. Like all labels, it is a statement of its own.
    Case(u32),
    Default,
    Label(Name),
    Goto(Name),
    Break,
    Continue,
    /// A prvalue that initialises the result, a glvalue for a reference, or an expression of type `void`.
    Return(Option<&'a Expr<'a>>),
    Asm(&'a Asm<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Loop<'a> {
    /// Declared anew before each test, and destroyed after the step.
    pub variable: Option<VariableId>,
    pub condition: Option<&'a Expr<'a>>,
    pub step: Option<&'a Expr<'a>>,
    pub body: &'a Stmt<'a>,
    /// `do … while`
    pub body_first: bool,
    pub unroll: Unroll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unroll {
    Unspecified,
    Full,
    Count(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Asm<'a> {
    pub text: &'a str,
    pub is_volatile: bool,
    pub is_extended: bool,
    /// Lvalues.
    pub outputs: &'a [AsmOperand<'a>],
    /// Scalar prvalues, or a local that the text writes to, with a `+` constraint.
    pub inputs: &'a [AsmOperand<'a>],
    pub clobbers: &'a [&'a str],
}

#[derive(Clone, Copy, Debug)]
pub struct AsmOperand<'a> {
    pub name: Option<Name>,
    pub constraint: &'a str,
    pub value: &'a Expr<'a>,
}

/// After a destructor's statements come the destructors of its class's fields (unless it is a union) and bases.
#[derive(Clone, Copy, Debug)]
pub struct Body<'a> {
    pub parameters: &'a [VariableId],
    /// A constructor's, in the order of execution, with those that were not written.
    pub initializers: &'a [Initializer<'a>],
    pub statements: &'a [Stmt<'a>],
    /// Where the definition names the function, and its closing brace.
    pub name: Pos,
    pub end: Pos,
}

#[derive(Clone, Copy, Debug)]
pub struct Initializer<'a> {
    pub target: Subobject<'a>,
    /// A full-expression. A reference's is a glvalue.
    pub value: &'a Expr<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Subobject<'a> {
    /// A delegating constructor's target.
    Whole,
    /// A direct or indirect one, which only the most derived class's constructor initialises.
    VirtualBase(ClassId),
    /// The index of a direct base that is not virtual.
    Base(u32),
    /// A field, after the anonymous structs and unions that lead to it.
    Field(&'a [FieldId]),
}

//! A PTX module as a tree that borrows from its text.

macro_rules! types {
    ($($variant:ident $name:literal $bits:literal,)*) => {
        /// The type of a register, a variable or an instruction's operand.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Type { $($variant,)* }

        impl Type {
            /// The type that a suffix such as `f32` names.
            pub fn named(name: &str) -> Option<Type> {
                match name {
                    $($name => Some(Type::$variant),)*
                    _ => None,
                }
            }

            pub fn bits(self) -> u32 {
                match self { $(Type::$variant => $bits,)* }
            }
        }
    };
}

types! {
    Pred "pred" 1, B1 "b1" 1, B8 "b8" 8, B16 "b16" 16, B32 "b32" 32, B64 "b64" 64, B128 "b128" 128,
    U4 "u4" 4, U8 "u8" 8, U16 "u16" 16, U32 "u32" 32, U64 "u64" 64, U16x2 "u16x2" 32,
    S4 "s4" 4, S8 "s8" 8, S16 "s16" 16, S32 "s32" 32, S64 "s64" 64, S16x2 "s16x2" 32,
    F16 "f16" 16, F16x2 "f16x2" 32, Bf16 "bf16" 16, Bf16x2 "bf16x2" 32, Tf32 "tf32" 32, F32 "f32" 32, F64 "f64" 64,
    E4m3 "e4m3" 8, E5m2 "e5m2" 8, E4m3x2 "e4m3x2" 16, E5m2x2 "e5m2x2" 16,
    Texref "texref" 64, Surfref "surfref" 64, Samplerref "samplerref" 64,
}

impl Type {
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::S4 | Type::S8 | Type::S16 | Type::S32 | Type::S64)
    }

    /// Whether this is one signed, unsigned or untyped integer of 8 to 64 bits.
    pub fn is_integer(self) -> bool {
        use Type::*;
        matches!(self, B8 | B16 | B32 | B64 | U8 | U16 | U32 | U64 | S8 | S16 | S32 | S64)
    }
}

/// A state space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Reg,
    Global,
    Const,
    Shared,
    Local,
    Param,
}

impl Space {
    pub fn named(name: &str) -> Option<Space> {
        Some(match name {
            "reg" => Space::Reg,
            "global" | "tex" => Space::Global,
            "const" => Space::Const,
            "shared" | "shared::cta" | "shared::cluster" => Space::Shared,
            "local" => Space::Local,
            "param" | "param::entry" | "param::func" => Space::Param,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Internal,
    Visible,
    Weak,
    Extern,
}

#[derive(Debug, Default)]
pub struct Module<'a> {
    /// The number in `.target sm_NN`.
    pub sm: u32,
    /// Whether the target names `debug`, under which ptxas does not optimise.
    pub is_for_debugging: bool,
    /// The numbered source files of the line information.
    pub files: Vec<File>,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Each `.alias`, and the function that it stands for.
    pub aliases: Vec<(&'a str, &'a str)>,
}

/// A `.file` directive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub number: u32,
    pub path: String,
    /// warpcc says so in a comment after the path.
    pub is_system: bool,
}

#[derive(Clone, Debug)]
pub struct Variable<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub space: Space,
    pub element: Type,
    pub align: u32,
    /// In bytes; 0 for an array of unknown length.
    pub size: u64,
    pub managed: bool,
    /// The leading elements; the rest are zero.
    pub initial: Vec<Initial<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Initial<'a> {
    Literal(Literal),
    /// The address of a symbol, shifted right when the element holds one byte of it.
    Address {
        symbol: &'a str,
        offset: i64,
        generic: bool,
        shift: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer(i64),
    F32(u32),
    F64(u64),
}

impl Literal {
    /// The bits of this literal as a value of the given type.
    pub fn bits_as(self, ty: Type) -> u64 {
        match (self, ty) {
            (Literal::Integer(value), Type::F32) => (value as f32).to_bits().into(),
            (Literal::Integer(value), Type::F64) => (value as f64).to_bits(),
            (Literal::Integer(value), _) => value as u64,
            (Literal::F32(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Literal::F32(bits), _) => bits.into(),
            (Literal::F64(bits), _) if ty.bits() == 32 => (f64::from_bits(bits) as f32).to_bits().into(),
            (Literal::F64(bits), _) => bits,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Function<'a> {
    pub name: &'a str,
    pub linkage: Linkage,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// Directives such as `.maxntid`, with their numbers.
    pub directives: Vec<(&'a str, Vec<u32>)>,
    /// The body's text and first line, which [`Function::parse_body`] reads on demand.
    pub(crate) body: Option<(&'a str, u32)>,
}

impl Function<'_> {
    pub fn is_defined(&self) -> bool {
        self.body.is_some()
    }

    pub fn directive(&self, name: &str) -> Option<&[u32]> {
        self.directives.iter().find(|(found, _)| *found == name).map(|(_, numbers)| numbers.as_slice())
    }
}

/// A function's code, with the names of its nested scopes resolved to indices.
#[derive(Debug, Default)]
pub struct Body<'a> {
    pub registers: Vec<Type>,
    pub variables: Vec<Variable<'a>>,
    /// The register or variable of each result, then of each parameter.
    pub formals: Vec<Operand<'a>>,
    pub instructions: Vec<Instruction<'a>>,
    pub locations: Vec<Location>,
}

/// A `.loc` directive.
#[derive(Clone, Copy, Debug)]
pub struct Location {
    pub file: u32,
    pub line: u32,
    /// An earlier index in [`Body::locations`].
    pub inlined_at: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Instruction<'a> {
    /// A predicate register, perhaps inside [`Operand::Not`].
    pub guard: Option<Operand<'a>>,
    pub opcode: crate::Opcode,
    /// The opcode as it is written.
    pub mnemonic: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
    /// The line in the PTX text.
    pub line: u32,
    /// An index in [`Body::locations`].
    pub location: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    /// An index in [`Body::registers`].
    Register(usize),
    /// An index in [`Body::variables`].
    Variable(usize),
    /// The index of the instruction that a label stands before.
    Label(usize),
    /// A name from outside the function: a module's symbol or a special register.
    Symbol(&'a str),
    Literal(Literal),
    /// `_`
    Sink,
    /// `!p`
    Not(Box<Operand<'a>>),
    /// `-a`, in video instructions.
    Negated(Box<Operand<'a>>),
    /// `%tid.x` or `a.b0`
    Component(Box<Operand<'a>>, &'a str),
    /// `a+4`
    Offset(Box<Operand<'a>>, i64),
    /// `[a]`, or `[texture, {x, y}]`
    Address(Vec<Operand<'a>>),
    /// `{a, b}`, a call's `(a, b)`, or the labels of a `.branchtargets`.
    List(Vec<Operand<'a>>),
    /// `a|p`
    Pair(Box<[Operand<'a>; 2]>),
}

impl<'a> Operand<'a> {
    /// The operands directly inside this one.
    pub fn parts(&self) -> &[Operand<'a>] {
        match self {
            Self::Not(inner) | Self::Negated(inner) | Self::Component(inner, _) | Self::Offset(inner, _) => {
                std::slice::from_ref(inner)
            }
            Self::Address(parts) | Self::List(parts) => parts,
            Self::Pair(parts) => &parts[..],
            _ => &[],
        }
    }

    /// Calls `visit` on this operand and all that it contains.
    pub fn walk(&self, visit: &mut impl FnMut(&Operand<'a>)) {
        visit(self);
        self.parts().iter().for_each(|part| part.walk(visit));
    }
}

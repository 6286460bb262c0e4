//! The table of PTX instructions.

/// The instructions that the ISA describes together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// On integers or floating-point numbers, as its type says.
    Arithmetic,
    Integer,
    Float,
    Bits,
    Comparison,
    Conversion,
    Move,
    Video,
    Load,
    Store,
    Stack,
    Atomic,
    Copy,
    Control,
    Synchronisation,
    Warp,
    Matrix,
    Texture,
    Surface,
    /// Changes timing alone.
    Hint,
    Other,
}

/// What an instruction may do, in its most demanding form.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// Its results follow from its operands.
    Computes,
    /// Also reads the carry flag.
    Carries,
    /// Also depends on other lanes, and touches no memory.
    AcrossLanes,
    /// Reads memory.
    Loads,
    /// Does not go on to the next instruction.
    Leaves,
    /// Anything but writing through an address.
    Other,
    /// Anything.
    Stores,
}

macro_rules! opcodes {
    ($($family:ident, $behaviour:ident: $($variant:ident $name:literal),*;)*) => {
        /// The part of an instruction's name before its first dot.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Opcode {
            $($($variant,)*)*
            /// From a later version of the ISA, or a mistake.
            Unknown,
        }

        impl Opcode {
            pub const KNOWN: &[Opcode] = &[$($(Opcode::$variant,)*)*];

            pub fn named(name: &str) -> Opcode {
                match name {
                    $($($name => Opcode::$variant,)*)*
                    _ => Opcode::Unknown,
                }
            }

            fn row(self) -> (&'static str, Family, Behaviour) {
                match self {
                    $($(Opcode::$variant => ($name, Family::$family, Behaviour::$behaviour),)*)*
                    Opcode::Unknown => ("", Family::Other, Behaviour::Stores),
                }
            }
        }
    };
}

opcodes! {
    Arithmetic, Computes:
        Add "add", Sub "sub", Mul "mul", Mad "mad", Div "div", Abs "abs",
        Neg "neg", Min "min", Max "max";
    Integer, Computes: Rem "rem", Mul24 "mul24", Mad24 "mad24", Sad "sad", Dp2a "dp2a", Dp4a "dp4a";
    Integer, Carries: Addc "addc", Subc "subc", Madc "madc";
    Float, Computes:
        Fma "fma", Rcp "rcp", Sqrt "sqrt", Rsqrt "rsqrt", Sin "sin", Cos "cos",
        Lg2 "lg2", Ex2 "ex2", Tanh "tanh", Copysign "copysign";
    Bits, Computes:
        And "and", Or "or", Xor "xor", Not "not", Cnot "cnot", Lop3 "lop3",
        Shl "shl", Shr "shr", Shf "shf", Prmt "prmt";
    Bits, Computes:
        Bfe "bfe", Bfi "bfi", Popc "popc", Clz "clz", Brev "brev", Bfind "bfind",
        Fns "fns", Bmsk "bmsk", Szext "szext";
    Comparison, Computes: Set "set", Setp "setp", Selp "selp", Slct "slct", Testp "testp";
    Conversion, Computes: Cvt "cvt";
    Move, Computes: Mov "mov", Cvta "cvta", Isspacep "isspacep";
    Move, Other: Mapa "mapa", Getctarank "getctarank";
    Video, Computes:
        Vadd "vadd", Vsub "vsub", Vabsdiff "vabsdiff", Vmin "vmin", Vmax "vmax", Vset "vset",
        Vshl "vshl", Vshr "vshr", Vmad "vmad";
    Video, Computes:
        Vadd2 "vadd2", Vsub2 "vsub2", Vabsdiff2 "vabsdiff2", Vmin2 "vmin2", Vmax2 "vmax2", Vset2 "vset2",
        Vavrg2 "vavrg2";
    Video, Computes:
        Vadd4 "vadd4", Vsub4 "vsub4", Vabsdiff4 "vabsdiff4", Vmin4 "vmin4", Vmax4 "vmax4", Vset4 "vset4",
        Vavrg4 "vavrg4";
    Load, Loads: Ld "ld", Ldu "ldu";
    Store, Stores: St "st";
    Stack, Other: Alloca "alloca", Stacksave "stacksave", Stackrestore "stackrestore";
    Atomic, Stores: Atom "atom", Red "red";
    Copy, Stores: Cp "cp", Tensormap "tensormap";
    Control, Leaves: Bra "bra", Brx "brx", Ret "ret", Exit "exit", Trap "trap";
    Control, Stores: Call "call";
    Control, Other: Brkpt "brkpt";
    Synchronisation, Other: Bar "bar", Barrier "barrier", Membar "membar", Fence "fence", Nanosleep "nanosleep";
    Synchronisation, Stores: Mbarrier "mbarrier";
    Warp, AcrossLanes: Shfl "shfl", Vote "vote", Match "match", Redux "redux", Activemask "activemask", Elect "elect";
    Matrix, AcrossLanes: Mma "mma", Movmatrix "movmatrix";
    Matrix, Other: Ldmatrix "ldmatrix", Wgmma "wgmma";
    Matrix, Stores: Stmatrix "stmatrix", Wmma "wmma";
    Texture, Loads: Tex "tex", Tld4 "tld4";
    Texture, Other: Txq "txq";
    Surface, Loads: Suld "suld";
    Surface, Stores: Sust "sust", Sured "sured";
    Surface, Other: Suq "suq";
    Hint, Other: Prefetch "prefetch", Prefetchu "prefetchu", Applypriority "applypriority", Createpolicy "createpolicy";
    Hint, Other: Pmevent "pmevent", Setmaxnreg "setmaxnreg", Griddepcontrol "griddepcontrol";
    Hint, Stores: Discard "discard";
    Other, Other: Istypep "istypep";
    Other, Stores: Multimem "multimem", Tcgen05 "tcgen05", Clusterlaunchcontrol "clusterlaunchcontrol";
}

impl Opcode {
    pub fn name(self) -> &'static str {
        self.row().0
    }

    pub fn family(self) -> Family {
        self.row().1
    }

    pub fn behaviour(self) -> Behaviour {
        self.row().2
    }

    /// Whether a register in its first operand gets a result.
    pub fn writes_first_operand(self) -> bool {
        use Opcode::*;
        !matches!(self, Bar | Barrier | Brx | Call | Nanosleep | Stackrestore)
    }
}

/// Whether the modifiers make a memory access one that other threads' accesses are ordered with.
pub fn is_strong(modifiers: &[&str]) -> bool {
    modifiers.iter().any(|&modifier| matches!(modifier, "volatile" | "relaxed" | "acquire"))
}

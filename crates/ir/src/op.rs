//! Types and operations.

use crate::debug::VariableId;
use crate::{AsmId, Effects, FuncId, GlobalId, SigId, Slot};
use base::spelled_enum;
use serde::{Deserialize, Serialize};

spelled_enum! {
    /// Integers have no sign: operations do. `I1` is never loaded or stored.
    #[derive(Serialize, Deserialize)]
    Type {
        Void "void", I1 "i1", I8 "i8", I16 "i16", I32 "i32", I64 "i64", I128 "i128", F32 "f32", F64 "f64",
        /// Several results, which [`Op::Result`] takes apart.
        Tuple "tuple",
    }
}

impl Type {
    pub const PTR: Type = Type::I64;

    /// The integer type of 1, 2, 4, 8 or 16 bytes.
    pub fn int_of_size(bytes: u64) -> Option<Type> {
        [Type::I8, Type::I16, Type::I32, Type::I64, Type::I128].into_iter().find(|ty| ty.size() == bytes)
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        match self {
            Type::Void | Type::Tuple => 0,
            Type::I1 => 1,
            Type::I8 => 8,
            Type::I16 => 16,
            Type::I32 | Type::F32 => 32,
            Type::I64 | Type::F64 => 64,
            Type::I128 => 128,
        }
    }

    #[inline]
    pub const fn size(self) -> u64 {
        self.bits().div_ceil(8) as u64
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Type::F32 | Type::F64)
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        self.bits() != 0 && !self.is_float()
    }

    /// The integer type of the same width.
    #[inline]
    pub const fn as_int(self) -> Type {
        match self {
            Type::F32 => Type::I32,
            Type::F64 => Type::I64,
            other => other,
        }
    }

    /// All of the type's bits set, up to 64.
    #[inline]
    pub const fn mask(self) -> u64 {
        if self.bits() >= 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// Reads `bits` as a signed number of this type.
    #[inline]
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64u32.saturating_sub(self.bits()) & 63;
        (bits << unused) as i64 >> unused
    }
}

spelled_enum! {
    /// A PTX state space.
    #[derive(Serialize, Deserialize)]
    Space { Generic "generic", Global "global", Shared "shared", Constant "const", Local "local", Param "param", }
}

impl Space {
    pub fn address_type(self) -> Type {
        if self == Space::Shared { Type::I32 } else { Type::I64 }
    }
}

bitflags::bitflags! {
    /// Promises about an integer operation, and the mode of a floating one.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Flags: u8 {
        /// No signed wrap.
        const NSW = 1;
        /// No unsigned wrap. On a phi: it is not negative.
        const NUW = 1 << 1;
        /// Subnormal `F32` inputs and results become zero.
        const FTZ = 1 << 2;
        /// May be fused into a multiply-add.
        const CONTRACT = 1 << 3;
        /// An `F32` division or square root need not be correctly rounded.
        const APPROX = 1 << 4;
        /// An approximate division may also lose the ends of the range.
        const FAST = 1 << 5;
    }
}

impl Flags {
    pub const NONE: Flags = Flags::empty();
    pub const NO_WRAP: Flags = Flags::NSW.union(Flags::NUW);

    #[must_use]
    pub fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }
}

spelled_enum! {
    /// The result has the operand's type, but for `Clz` and `Popcount`, which give `I32`.
    #[derive(Serialize, Deserialize)]
    Unary {
        Abs "abs",
        /// The width, for zero.
        Clz "clz",
        Popcount "popcount", BitReverse "bitreverse", FNeg "fneg", FAbs "fabs", Sqrt "sqrt",
        /// An estimate of the reciprocal of an `F32`'s square root.
        Rsqrt "rsqrt",
        Floor "floor", Ceil "ceil", FTrunc "ftrunc", RoundEven "roundeven",
    }
}

spelled_enum! {
    /// Operands and result have one type, but a shift's amount is `I32`. As in PTX, a shift by the width or more
    /// shifts everything out, and a division by zero gives some value.
    #[derive(Serialize, Deserialize)]
    Binary {
        Add "add", Sub "sub", Mul "mul", SDiv "sdiv", UDiv "udiv", SRem "srem", URem "urem",
        And "and", Or "or", Xor "xor", Shl "shl", LShr "lshr", AShr "ashr",
        SMin "smin", SMax "smax", UMin "umin", UMax "umax", SMulHigh "smulhigh", UMulHigh "umulhigh",
        /// An address plus a signed number of bytes.
        PtrAdd "ptradd",
        FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FMin "fmin", FMax "fmax",
        /// The magnitude of the left side with the sign of the right.
        CopySign "copysign",
    }
}

impl Binary {
    #[inline]
    pub fn is_shift(self) -> bool {
        matches!(self, Binary::Shl | Binary::LShr | Binary::AShr)
    }

    #[inline]
    pub fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | SMulHigh | UMulHigh | FAdd | FMul | FMin | FMax
        )
    }
}

spelled_enum! {
    #[derive(Serialize, Deserialize)]
    Ternary {
        /// `a * b + c`, rounded once.
        Fma "fma",
        /// `I32`: the high word of `b:a` shifted left by `c % 32`.
        FunnelLeft "funnelleft",
        /// `I32`: the low word of `b:a` shifted right by `c % 32`.
        FunnelRight "funnelright",
        /// `I32`: bytes of `b:a`, chosen by the nibbles of `c` as PTX's `prmt` does.
        Permute "permute",
    }
}

spelled_enum! {
    /// Gives `I1`. Floating comparisons with a `U` are also true when either side is a NaN: C's `!=` is `FUNe`.
    #[derive(Serialize, Deserialize)]
    Compare {
        Eq "eq", Ne "ne", SLt "slt", SLe "sle", SGt "sgt", SGe "sge", ULt "ult", ULe "ule", UGt "ugt", UGe "uge",
        FEq "feq", FNe "fne", FLt "flt", FLe "fle", FGt "fgt", FGe "fge",
        FUEq "fueq", FUNe "fune", FULt "fult", FULe "fule", FUGt "fugt", FUGe "fuge",
        Ordered "ordered", Unordered "unordered",
    }
}

impl Compare {
    fn partner(self, pairs: &[(Compare, Compare)]) -> Compare {
        pairs.iter().find_map(|&(a, b)| (self == a).then_some(b).or((self == b).then_some(a))).unwrap_or(self)
    }

    /// The comparison that is true when this one is false.
    #[must_use]
    pub fn negated(self) -> Compare {
        use Compare::*;
        let floating = [(FEq, FUNe), (FNe, FUEq), (FLt, FUGe), (FLe, FUGt), (FGt, FULe), (FGe, FULt)];
        let others = [(Eq, Ne), (SLt, SGe), (SLe, SGt), (ULt, UGe), (ULe, UGt), (Ordered, Unordered)];
        self.partner(&others).partner(&floating)
    }

    /// The comparison that gives the same answer with the operands exchanged.
    #[must_use]
    pub fn swapped(self) -> Compare {
        use Compare::*;
        self.partner(&[(SLt, SGt), (SLe, SGe), (ULt, UGt), (ULe, UGe)]).partner(&[
            (FLt, FGt),
            (FLe, FGe),
            (FULt, FUGt),
            (FULe, FUGe),
        ])
    }

    /// The signed or the unsigned form of an integer comparison.
    #[must_use]
    pub fn with_sign(self, signed: bool) -> Compare {
        use Compare::*;
        if self.is_signed() == signed { self } else { self.partner(&[(SLt, ULt), (SLe, ULe), (SGt, UGt), (SGe, UGe)]) }
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self >= Compare::FEq
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        (Compare::SLt..=Compare::SGe).contains(&self)
    }
}

spelled_enum! {
    /// Conversions to a floating type round to nearest. Those to an integer round toward zero.
    #[derive(Serialize, Deserialize)]
    Cast {
        Trunc "trunc", ZExt "zext", SExt "sext", FloatToFloat "fconvert",
        SignedToFloat "stof", UnsignedToFloat "utof", FloatToSigned "ftos", FloatToUnsigned "ftou",
        /// Between an integer and a floating type of one width.
        Bits "bits",
    }
}

spelled_enum! {
    #[derive(Serialize, Deserialize)]
    Axis { X "x", Y "y", Z "z", }
}

/// An `I32` register that keeps its value while a thread runs. Others are read by an [`crate::Asm`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Special {
    ThreadIdx(Axis),
    BlockDim(Axis),
    BlockIdx(Axis),
    GridDim(Axis),
    LaneId,
}

impl Special {
    pub fn all() -> impl Iterator<Item = Special> {
        let kinds = [Special::ThreadIdx, Special::BlockDim, Special::BlockIdx, Special::GridDim];
        kinds.into_iter().flat_map(|kind| Axis::ALL.iter().map(move |&axis| kind(axis))).chain([Special::LaneId])
    }

    /// The least and the greatest value.
    pub fn range(self) -> (u32, u32) {
        let threads = |axis| if axis == Axis::Z { 64 } else { 1024 };
        let blocks = |axis| if axis == Axis::X { i32::MAX as u32 } else { 65535 };
        match self {
            Special::ThreadIdx(axis) => (0, threads(axis) - 1),
            Special::BlockDim(axis) => (1, threads(axis)),
            Special::BlockIdx(axis) => (0, blocks(axis) - 1),
            Special::GridDim(axis) => (1, blocks(axis)),
            Special::LaneId => (0, 31),
        }
    }
}

impl std::fmt::Display for Special {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Special::ThreadIdx(axis) => write!(f, "tid.{axis}"),
            Special::BlockDim(axis) => write!(f, "ntid.{axis}"),
            Special::BlockIdx(axis) => write!(f, "ctaid.{axis}"),
            Special::GridDim(axis) => write!(f, "nctaid.{axis}"),
            Special::LaneId => f.write_str("laneid"),
        }
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Align(u8);

impl Align {
    /// The greatest power of two that divides `bytes`.
    pub const fn new(bytes: u64) -> Align {
        Align((bytes | 1 << 30).trailing_zeros() as u8)
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// What is left of this alignment `offset` bytes on.
    #[must_use]
    pub fn at(self, offset: u64) -> Align {
        self.min(Align::new(offset))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    /// May be less than the size: the access is then split.
    pub align: Align,
    pub space: Space,
    pub volatile: bool,
    /// Nothing writes this memory while the kernel runs.
    pub invariant: bool,
}

impl Access {
    pub fn aligned(align: Align) -> Access {
        Access { align, space: Space::Generic, volatile: false, invariant: false }
    }
}

spelled_enum! {
    /// The operands are the address and the value; `Load` has no value, and `CompareExchange` has the expected value
    /// and the new one. All but `Store` give the old value. `Add` also takes floating types.
    #[derive(Serialize, Deserialize)]
    AtomicOp {
        Load "load", Store "store", Exchange "exch", CompareExchange "cas", Add "add", And "and", Or "or", Xor "xor",
        SMin "smin", SMax "smax", UMin "umin", UMax "umax", Increment "inc", Decrement "dec",
    }
}

spelled_enum! {
    #[derive(Serialize, Deserialize)]
    Order { Relaxed "relaxed", Acquire "acquire", Release "release", AcqRel "acq_rel", SeqCst "seq_cst", }
}

spelled_enum! {
    #[derive(Serialize, Deserialize)]
    Scope { Block "cta", Cluster "cluster", Device "gpu", System "sys", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Atomic {
    pub op: AtomicOp,
    pub order: Order,
    pub scope: Scope,
}

/// Something with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Symbol {
    Global(GlobalId),
    Function(FuncId),
    Slot(Slot),
    /// The bytes of a parameter as they were passed, read-only.
    Param(u32),
}

#[derive(Clone, Copy, Debug, Eq, Hash, Serialize, Deserialize)]
#[allow(clippy::derived_hash_with_manual_eq)]
#[repr(u8)]
pub enum Op {
    // Leaves, which are in no block.
    /// The bits of a constant of up to 64 bits, zero-extended.
    Const(u64),
    /// An uninitialised value. The optimiser may choose it, and concludes nothing else from it.
    Undef,
    Param(u32),
    /// An address: generic, or in the symbol's own space.
    Address(Symbol, Space),
    Special(Special),

    /// One operand for each predecessor, in their order.
    Phi,
    Unary(Unary),
    Binary(Binary),
    Ternary(Ternary),
    Compare(Compare),
    Cast(Cast),
    /// Condition, value if true, value if false.
    Select,
    /// An integer from its low and high halves.
    Concat,
    /// The low half of an `I128`.
    Low,
    /// The high half of an integer of 32 bits or more.
    High,
    /// The `I64` product of two `I32`.
    MulWide {
        signed: bool,
    },
    Result(u32),
    ToGeneric(Space),
    ToSpace(Space),
    IsSpace(Space),
    /// The pointer, as the first value of a `__restrict__` variable. The optimiser adds as operands the other such
    /// variables that this one stays clear of. It keeps its place, since each execution is a promise of its own.
    Restrict,
    /// The block of that `Restrict` ends. A kernel's outermost block has none.
    Release,

    Load(Access),
    /// So many consecutive values of a type, as a tuple.
    LoadVector(Access, Type, u8),
    /// Address, and one value or a vector's.
    Store(Access),
    /// Destination, source, size. Unless they may overlap, the two are disjoint or the same.
    Copy {
        to: Access,
        from: Access,
        may_overlap: bool,
    },
    /// Destination, `I8` value, size.
    Fill(Access),
    /// The slot whose address is the operand becomes uninitialised.
    Forget,
    /// For a debugger, wherever it stands in the body: the operand is the variable's address, its constant value or
    /// `undef`. It is no use of that address, and optimised code has none.
    Describe(VariableId),
    Atomic(Atomic, Space),
    Fence(Order, Scope),
    /// The effects are all of them, until the call passes no addresses of its own making.
    Call(FuncId, Effects),
    /// The arguments, then the function's address.
    CallIndirect(SigId),
    Asm(AsmId, Effects),

    // Terminators. Their targets are the block's successors.
    Jump,
    Branch,
    Return,
    Unreachable,
    Trap,

    /// Replaced by its operand, until [`crate::Body::sweep`].
    Replaced,
    Removed,
}

/// Passes mostly compare with a constant. Inlined, that comes to a byte or two, where a derived comparison is a call.
impl PartialEq for Op {
    #[inline(always)]
    fn eq(&self, other: &Op) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && match (self, other) {
                (Op::Binary(a), Op::Binary(b)) => a == b,
                (Op::Cast(a), Op::Cast(b)) => a == b,
                _ => self.has_same_parameters(other),
            }
    }
}

impl Op {
    /// For two operations of one kind.
    fn has_same_parameters(&self, other: &Op) -> bool {
        use Op::*;
        match (*self, *other) {
            (Const(a), Const(b)) => a == b,
            (Param(a), Param(b)) | (Result(a), Result(b)) => a == b,
            (Address(a, x), Address(b, y)) => (a, x) == (b, y),
            (Special(a), Special(b)) => a == b,
            (Unary(a), Unary(b)) => a == b,
            (Ternary(a), Ternary(b)) => a == b,
            (Compare(a), Compare(b)) => a == b,
            (MulWide { signed: a }, MulWide { signed: b }) => a == b,
            (ToGeneric(a), ToGeneric(b)) | (ToSpace(a), ToSpace(b)) | (IsSpace(a), IsSpace(b)) => a == b,
            (Load(a), Load(b)) | (Store(a), Store(b)) | (Fill(a), Fill(b)) => a == b,
            (LoadVector(a, x, m), LoadVector(b, y, n)) => (a, x, m) == (b, y, n),
            (Copy { to: a, from: x, may_overlap: m }, Copy { to: b, from: y, may_overlap: n }) => {
                (a, x, m) == (b, y, n)
            }
            (Atomic(a, x), Atomic(b, y)) => (a, x) == (b, y),
            (Fence(a, x), Fence(b, y)) => (a, x) == (b, y),
            (Call(a, x), Call(b, y)) => (a, x) == (b, y),
            (CallIndirect(a), CallIndirect(b)) => a == b,
            (Describe(a), Describe(b)) => a == b,
            (Asm(a, x), Asm(b, y)) => (a, x) == (b, y),
            (Undef | Phi | Select | Concat | Low | High | Restrict | Release | Forget, _) => true,
            (Jump | Branch | Return | Unreachable | Trap | Replaced | Removed, _) => true,
            _ => false,
        }
    }

    #[inline]
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Const(_) | Op::Undef | Op::Param(_) | Op::Address(..) | Op::Special(_))
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Return | Op::Unreachable | Op::Trap)
    }

    /// One value from its operands alone, with no call or assembly.
    pub fn is_arithmetic(self) -> bool {
        self.effects() == Effects::NONE && !matches!(self, Op::Phi | Op::Call(..) | Op::Asm(..))
    }

    #[inline]
    pub fn is_description(self) -> bool {
        matches!(self, Op::Describe(_))
    }

    #[inline]
    pub fn is_gone(self) -> bool {
        matches!(self, Op::Replaced | Op::Removed)
    }

    #[inline]
    pub fn effects(self) -> Effects {
        let volatile = |access: Access| Effects::VOLATILE.only_if(access.volatile);
        match self {
            Op::Load(access) | Op::LoadVector(access, ..) => Effects::READS | volatile(access),
            Op::Store(access) | Op::Fill(access) => Effects::WRITES | volatile(access),
            Op::Copy { to, from, .. } => Effects::READS | Effects::WRITES | volatile(to) | volatile(from),
            Op::Forget => Effects::WRITES,
            Op::Restrict => Effects::PARTIAL,
            Op::Release => Effects::VOLATILE,
            Op::Atomic(..) | Op::Fence(..) => Effects::READS | Effects::WRITES | Effects::VOLATILE,
            Op::CallIndirect(_) => Effects::ALL,
            Op::Call(_, effects) | Op::Asm(_, effects) => effects,
            Op::Describe(_) | Op::Jump | Op::Branch | Op::Return | Op::Unreachable | Op::Trap => Effects::VOLATILE,
            _ => Effects::NONE,
        }
    }
}

//! Instructions that only compute. An `I8` lives in a 16-bit register, whose high byte means nothing.

use crate::function::{Emitter, Operand, halves, register_type};
use crate::{put, statement};
use ir::{Binary, Cast, Compare, Flags, Inst, Op, Ternary, Type, Unary, Value};

/// An opcode up to its flush modifier, and the letter of its type.
type Spelling = (&'static str, char);

fn unary(op: Unary, flags: Flags) -> Spelling {
    match op {
        Unary::Abs => ("abs", 's'),
        Unary::Clz => ("clz", 'b'),
        Unary::Popcount => ("popc", 'b'),
        Unary::BitReverse => ("brev", 'b'),
        Unary::FNeg => ("neg", 'f'),
        Unary::FAbs => ("abs", 'f'),
        Unary::Sqrt if flags.intersects(Flags::APPROX) => ("sqrt.approx", 'f'),
        Unary::Sqrt => ("sqrt.rn", 'f'),
        Unary::Rsqrt => ("rsqrt.approx", 'f'),
        Unary::Floor => ("cvt.rmi", 'f'),
        Unary::Ceil => ("cvt.rpi", 'f'),
        Unary::FTrunc => ("cvt.rzi", 'f'),
        Unary::RoundEven => ("cvt.rni", 'f'),
    }
}

fn binary(op: Binary, flags: Flags) -> Spelling {
    // An explicit rounding keeps ptxas from fusing.
    let fusable = |loose, rounded| (if flags.intersects(Flags::CONTRACT) { loose } else { rounded }, 'f');
    match op {
        Binary::Add | Binary::PtrAdd => ("add", 's'),
        Binary::Sub => ("sub", 's'),
        Binary::Mul => ("mul.lo", 's'),
        Binary::SDiv => ("div", 's'),
        Binary::UDiv => ("div", 'u'),
        Binary::SRem => ("rem", 's'),
        Binary::URem => ("rem", 'u'),
        Binary::And => ("and", 'b'),
        Binary::Or => ("or", 'b'),
        Binary::Xor => ("xor", 'b'),
        Binary::Shl => ("shl", 'b'),
        Binary::LShr => ("shr", 'u'),
        Binary::AShr => ("shr", 's'),
        Binary::SMin => ("min", 's'),
        Binary::SMax => ("max", 's'),
        Binary::UMin => ("min", 'u'),
        Binary::UMax => ("max", 'u'),
        Binary::SMulHigh => ("mul.hi", 's'),
        Binary::UMulHigh => ("mul.hi", 'u'),
        Binary::FAdd => fusable("add", "add.rn"),
        Binary::FSub => fusable("sub", "sub.rn"),
        Binary::FMul => fusable("mul", "mul.rn"),
        Binary::FDiv if flags.intersects(Flags::FAST) => ("div.approx", 'f'),
        Binary::FDiv if flags.intersects(Flags::APPROX) => ("div.full", 'f'),
        Binary::FDiv => ("div.rn", 'f'),
        Binary::FMin => ("min", 'f'),
        Binary::FMax => ("max", 'f'),
        Binary::CopySign => ("copysign", 'f'),
    }
}

fn ternary(op: Ternary) -> Spelling {
    match op {
        Ternary::Fma => ("fma.rn", 'f'),
        Ternary::FunnelLeft => ("shf.l.wrap", 'b'),
        Ternary::FunnelRight => ("shf.r.wrap", 'b'),
        Ternary::Permute => ("prmt", 'b'),
    }
}

fn compare(op: Compare) -> Spelling {
    use Compare::*;
    let opcode = match op {
        Eq | FEq => "setp.eq",
        Ne | FNe => "setp.ne",
        SLt | ULt | FLt => "setp.lt",
        SLe | ULe | FLe => "setp.le",
        SGt | UGt | FGt => "setp.gt",
        SGe | UGe | FGe => "setp.ge",
        FUEq => "setp.equ",
        FUNe => "setp.neu",
        FULt => "setp.ltu",
        FULe => "setp.leu",
        FUGt => "setp.gtu",
        FUGe => "setp.geu",
        Ordered => "setp.num",
        Unordered => "setp.nan",
    };
    match op {
        ULt | ULe | UGt | UGe => (opcode, 'u'),
        _ => (opcode, if op.is_float() { 'f' } else { 's' }),
    }
}

fn is_one(body: &ir::Body, value: Value) -> bool {
    body.as_const(value) == Some(if body[value].ty == Type::F32 { 1f32.to_bits().into() } else { 1f64.to_bits() })
}

fn flush(inst: &Inst) -> &'static str {
    if inst.flags.intersects(Flags::FTZ) { ".ftz" } else { "" }
}

impl Emitter<'_, '_> {
    pub fn compute(&mut self, value: Value) {
        let inst = &self.body[value];
        let (args, source) = (&inst.args[..], self.body[inst.args[0]].ty);
        match inst.op {
            Op::Binary(op) if source == Type::I128 => self.with_carry(value, op),
            Op::Binary(Binary::Xor) if self.body.as_const(args[1]) == Some(source.mask()) => {
                self.plain(value, ("not", 'b'), &args[..1]);
            }
            Op::Binary(Binary::Sub) if self.body.as_const(args[0]) == Some(0) => {
                self.plain(value, ("neg", 's'), &args[1..])
            }
            Op::Binary(Binary::CopySign) => {
                self.plain(value, binary(Binary::CopySign, inst.flags), &[args[1], args[0]])
            }
            Op::Binary(Binary::FDiv) if is_one(self.body, args[0]) => {
                self.plain(
                    value,
                    (if inst.flags.intersects(Flags::APPROX) { "rcp.approx" } else { "rcp.rn" }, 'f'),
                    &args[1..],
                );
            }
            Op::Unary(op) => self.plain(value, unary(op, inst.flags), args),
            Op::Binary(op) => self.plain(value, binary(op, inst.flags), args),
            Op::Ternary(op) => self.plain(value, ternary(op), args),
            Op::Compare(op) => self.plain(value, compare(op), args),
            Op::MulWide { signed } => self.plain(value, ("mul.wide", if signed { 's' } else { 'u' }), args),
            Op::Select => {
                self.plain(value, ("selp", if inst.ty.is_float() { 'f' } else { 'b' }), &[args[1], args[2], args[0]])
            }
            Op::Cast(cast) => self.cast(value, cast),
            Op::Concat | Op::Low | Op::High => self.repack(value),
            op => unreachable!("{op:?} should have been legalised"),
        }
    }

    /// An instruction whose type is that of its first operand.
    fn plain(&mut self, value: Value, (opcode, letter): Spelling, args: &[Value]) {
        let ty = self.body[args[0]].ty;
        let mut operands = [Operand::Literal(ty, 0); 3];
        for (operand, &arg) in operands.iter_mut().zip(args) {
            *operand = if self.body[arg].ty == Type::I1 {
                Operand::Register(self.in_register(arg))
            } else {
                self.operand(arg)
            };
        }
        let to = self.register(value);
        put!(self.code, "\t{opcode}{}", flush(&self.body[value]));
        for _ in 0..if opcode.starts_with("cvt") { 2 } else { 1 } {
            if ty == Type::I1 { self.code.push_str(".pred") } else { put!(self.code, ".{letter}{}", ty.bits().max(16)) }
        }
        put!(self.code, " {to}");
        operands[..args.len()].iter().for_each(|operand| put!(self.code, ", {operand}"));
        self.code.push_str(";\n");
    }

    fn with_carry(&mut self, value: Value, op: Binary) {
        let [[a_low, a_high], [b_low, b_high]] = [0, 1].map(|index| halves(self.operand(self.body[value].args[index])));
        let (low, high) = (self.register(value), self.register(value).high());
        statement!(self, "{op}.cc.u64 {low}, {a_low}, {b_low};\n\t{op}c.u64 {high}, {a_high}, {b_high}");
    }

    fn cast(&mut self, value: Value, cast: Cast) {
        let inst = &self.body[value];
        let (source, from, to) = (self.body[inst.args[0]].ty, self.in_register(inst.args[0]), self.register(value));
        let (rounding, target_letter, source_letter) = match cast {
            Cast::ZExt | Cast::SExt if source == Type::I1 => {
                let one = if cast == Cast::SExt { -1 } else { 1 };
                return statement!(self, "selp.{} {to}, {one}, 0, {from}", register_type(inst.ty));
            }
            Cast::Bits => return statement!(self, "mov.b{} {to}, {from}", source.bits()),
            Cast::Trunc if source == Type::I16 => return statement!(self, "mov.b16 {to}, {from}"),
            Cast::Trunc | Cast::ZExt => ("", 'u', 'u'),
            Cast::SExt => ("", 's', 's'),
            Cast::FloatToFloat => (if source == Type::F64 { ".rn" } else { "" }, 'f', 'f'),
            Cast::SignedToFloat => (".rn", 'f', 's'),
            Cast::UnsignedToFloat => (".rn", 'f', 'u'),
            Cast::FloatToSigned => (".rzi", 's', 'f'),
            Cast::FloatToUnsigned => (".rzi", 'u', 'f'),
        };
        let (flush, target_bits, source_bits) = (flush(inst), inst.ty.bits().max(16), source.bits());
        statement!(self, "cvt{rounding}{flush}.{target_letter}{target_bits}.{source_letter}{source_bits} {to}, {from}");
    }

    fn repack(&mut self, value: Value) {
        let inst = &self.body[value];
        let (source, to) = (self.body[inst.args[0]].ty, self.register(value));
        if source == Type::I128 {
            let half = halves(self.operand(inst.args[0]))[usize::from(inst.op == Op::High)];
            return self.mov(Type::I64, to, half);
        }
        let low = self.in_register(inst.args[0]);
        if inst.op == Op::High {
            let unused = self.registers.fresh(inst.ty);
            return statement!(self, "mov.b{} {{{unused}, {to}}}, {low}", source.bits());
        }
        let high = self.in_register(inst.args[1]);
        if inst.ty == Type::I128 {
            self.mov(Type::I64, to, Operand::Register(low));
            self.mov(Type::I64, to.high(), Operand::Register(high));
        } else {
            statement!(self, "mov.b{} {to}, {{{low}, {high}}}", inst.ty.bits());
        }
    }
}

//! The LLVM intrinsics that libdevice calls. Their names spell an instruction: `op[.rounding][.ftz].type`.

use crate::{Access, Align, Asm, Binary, Builder, Cast, Effects, Flags, Module, Op, Ternary, Type, Unary, Value};

/// Emits the intrinsic `name`. Gives `None` if it is unknown, or `args` do not suit it.
pub fn intrinsic(builder: &mut Builder, module: &mut Module, name: &str, args: &[Value]) -> Option<Value> {
    match (name, args) {
        ("llvm.copysign.f32" | "llvm.copysign.f64", &[a, b]) => return Some(builder.binary(Binary::CopySign, a, b)),
        ("llvm.memcpy.p0i8.p0i8.i64", &[to, from, size, align, _]) => {
            let access = Access::aligned(Align::new(builder.body.as_const(align)?.max(1)));
            builder.copy((to, access), (from, access), size, false);
            return Some(to);
        }
        _ => {}
    }
    let parts: Vec<&str> = name.strip_prefix("llvm.nvvm.")?.split('.').collect();
    let mode = parts.iter().copied().find(|part| ["rn", "rz", "rm", "rp", "approx"].contains(part));
    let flags = Flags::FTZ.only_if(parts.contains(&"ftz"));
    let mut call = Call { builder, module, args, mode, flags };
    let (stem, suffix) = (parts[0], parts[parts.len() - 1]);
    call.halves(stem, suffix)
        .or_else(|| call.conversion(stem))
        .or_else(|| call.integer(stem, suffix))
        .or_else(|| call.floating(stem, suffix))
}

/// The type that a letter stands for, and its name in PTX.
fn lettered(letters: &str) -> Option<(Type, &'static str)> {
    Some(match letters {
        "h" => (Type::I16, "f16"),
        "f" | "f32" => (Type::F32, "f32"),
        "d" => (Type::F64, "f64"),
        "i" => (Type::I32, "s32"),
        "ui" => (Type::I32, "u32"),
        "ll" => (Type::I64, "s64"),
        "ull" => (Type::I64, "u64"),
        _ => return None,
    })
}

struct Call<'a> {
    builder: &'a mut Builder,
    module: &'a mut Module,
    args: &'a [Value],
    /// The rounding, or `approx`.
    mode: Option<&'a str>,
    flags: Flags,
}

impl Call<'_> {
    fn takes(&self, count: usize, ty: Type) -> Option<()> {
        (self.args.len() == count && self.args.iter().all(|&arg| self.builder.ty(arg) == ty)).then_some(())
    }

    fn native(&mut self, op: Op, operand: Type, result: Type) -> Option<Value> {
        let count = match op {
            Op::Ternary(_) => 3,
            Op::Binary(_) => 2,
            _ => 1,
        };
        self.takes(count, operand)?;
        Some(self.builder.inst(op, result, self.flags, self.args))
    }

    /// `head` and `tail` are the parts of the opcode before and after `.ftz`.
    fn instruction(&mut self, head: &str, tail: &str, result: Type) -> Value {
        let ftz = if self.flags.intersects(Flags::FTZ) { ".ftz" } else { "" };
        let operands: String = (1..=self.args.len()).map(|index| format!(", %{index}")).collect();
        let asm =
            Asm::instruction(format!("{head}{ftz}.{tail} %0{operands};"), &[result], self.args.len(), Effects::NONE);
        self.builder.asm(self.module, asm, self.args)[0]
    }

    /// The two words of a double.
    fn halves(&mut self, stem: &str, suffix: &str) -> Option<Value> {
        if (stem, suffix) == ("lohi", "i2d") {
            self.takes(2, Type::I32)?;
            let bits = self.builder.inst(Op::Concat, Type::I64, Flags::NONE, self.args);
            return Some(self.builder.cast(Cast::Bits, bits, Type::F64));
        }
        let shift = match (stem, suffix) {
            ("d2i", "lo") => 0,
            ("d2i", "hi") => 32,
            _ => return None,
        };
        let (bits, shift) =
            (self.native(Op::Cast(Cast::Bits), Type::F64, Type::I64)?, self.builder.int(Type::I32, shift));
        let half = self.builder.binary(Binary::LShr, bits, shift);
        Some(self.builder.cast(Cast::Trunc, half, Type::I32))
    }

    fn conversion(&mut self, stem: &str) -> Option<Value> {
        let (from, to) = stem.split_once('2')?;
        let ((from, source), (to, target)) = (lettered(from)?, lettered(to)?);
        let cast = match (&source[..1], &target[..1], self.mode) {
            _ if source == "f16" || target == "f16" => None,
            ("f", "s", Some("rz")) => Some(Cast::FloatToSigned),
            ("f", "u", Some("rz")) => Some(Cast::FloatToUnsigned),
            ("s", "f", Some("rn")) => Some(Cast::SignedToFloat),
            ("u", "f", Some("rn")) => Some(Cast::UnsignedToFloat),
            ("f", "f", Some("rn")) => Some(Cast::FloatToFloat),
            _ => None,
        };
        if let Some(cast) = cast {
            return self.native(Op::Cast(cast), from, to);
        }
        self.takes(1, from)?;
        let head = match self.mode {
            Some(rounding) if target.starts_with('f') => format!("cvt.{rounding}"),
            Some(rounding) => format!("cvt.{rounding}i"),
            None => "cvt".into(),
        };
        Some(self.instruction(&head, &format!("{target}.{source}"), to))
    }

    fn integer(&mut self, stem: &str, suffix: &str) -> Option<Value> {
        let (ty, name) = match stem {
            "brev32" | "prmt" => lettered("ui")?,
            "brev64" => lettered("ull")?,
            _ => lettered(suffix).filter(|(ty, _)| ty.is_int())?,
        };
        let by_sign = |signed, unsigned| Op::Binary(if name.starts_with('s') { signed } else { unsigned });
        let op = match stem {
            "abs" => Op::Unary(Unary::Abs),
            "brev32" | "brev64" => Op::Unary(Unary::BitReverse),
            "clz" => return self.native(Op::Unary(Unary::Clz), ty, Type::I32),
            "popc" => return self.native(Op::Unary(Unary::Popcount), ty, Type::I32),
            "min" => by_sign(Binary::SMin, Binary::UMin),
            "max" => by_sign(Binary::SMax, Binary::UMax),
            "mulhi" => by_sign(Binary::SMulHigh, Binary::UMulHigh),
            "prmt" => Op::Ternary(Ternary::Permute),
            "sad" => return self.takes(3, ty).map(|()| self.instruction("sad", name, ty)),
            "mul24" => return self.takes(2, ty).map(|()| self.instruction("mul24.lo", name, ty)),
            _ => return None,
        };
        self.native(op, ty, ty)
    }

    fn floating(&mut self, stem: &str, suffix: &str) -> Option<Value> {
        let (ty, name) = lettered(suffix).filter(|(ty, _)| ty.is_float())?;
        let op = match (stem, self.mode) {
            ("add", Some("rn")) => Op::Binary(Binary::FAdd),
            ("mul", Some("rn")) => Op::Binary(Binary::FMul),
            ("div", Some("rn")) => Op::Binary(Binary::FDiv),
            ("fma", Some("rn")) => Op::Ternary(Ternary::Fma),
            ("sqrt", Some("rn")) => Op::Unary(Unary::Sqrt),
            ("sqrt", Some("approx")) if ty == Type::F32 => {
                self.flags |= Flags::APPROX;
                Op::Unary(Unary::Sqrt)
            }
            ("fabs", None) => Op::Unary(Unary::FAbs),
            ("fmin", None) => Op::Binary(Binary::FMin),
            ("fmax", None) => Op::Binary(Binary::FMax),
            ("floor", None) => Op::Unary(Unary::Floor),
            ("ceil", None) => Op::Unary(Unary::Ceil),
            ("trunc", None) => Op::Unary(Unary::FTrunc),
            ("round", None) => Op::Unary(Unary::RoundEven),
            ("saturate", None) => {
                return self.takes(1, ty).map(|()| self.instruction("cvt", &format!("sat.{name}.{name}"), ty));
            }
            (_, mode) => {
                let count = match stem {
                    "fma" => 3,
                    "add" | "mul" | "div" => 2,
                    "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "ex2" | "lg2" | "tanh" => 1,
                    _ => return None,
                };
                self.takes(count, ty)?;
                return Some(self.instruction(&format!("{stem}.{}", mode?), name, ty));
            }
        };
        self.native(op, ty, ty)
    }
}

//! The builtin functions that can be constant, and the library functions that stand for them.

use super::machine::{Machine, Run, Stop, refuse};
use super::value::Value;
use base::{Name, sym};
use cxx::*;
use std::cmp::Ordering;

type Arguments<'a> = &'a [&'a Expr<'a>];

impl<'a> Machine<'_, 'a> {
    pub fn builtin(&mut self, name: Name, arguments: Arguments<'a>, ty: Type) -> Run<Value<'a>> {
        let name = self.tu.text(name);
        Ok(match (name.strip_prefix("__builtin_").unwrap_or(name), arguments) {
            ("is_constant_evaluated", _) => self.require_constant_context().map(|()| Value::Int(1))?,
            ("constant_p", [operand]) => Value::from_bool(self.is_constant(operand)?),
            ("expect" | "expect_with_probability" | "unpredictable" | "launder" | "assume_aligned", [operand, ..]) => {
                self.value(operand)?
            }
            ("assume" | "prefetch", _) => Value::Indeterminate,
            ("addressof", [operand]) => Value::Pointer(self.place(operand)?),
            ("bit_cast", [operand]) => {
                self.contents(operand).and_then(|value| self.bit_cast(&value, operand.ty, ty))?
            }
            ("convertvector", [operand]) => {
                self.value(operand).and_then(|value| self.convert(value, operand.ty, ty))?
            }
            ("complex", [real, imaginary]) => Value::Parts([self.value(real)?, self.value(imaginary)?].into()),
            ("operator_new", [size, ..]) => self.operator_new(size)?,
            ("operator_delete", [pointer, ..]) => self.operator_delete(pointer)?,
            ("__atomic_always_lock_free" | "__atomic_is_lock_free" | "__c11_atomic_is_lock_free", [size, ..]) => {
                Value::from_bool(matches!(self.int(size)?, 1 | 2 | 4 | 8))
            }
            ("unreachable" | "trap" | "abort", _) => return refuse("it reaches a trap"),
            (name, _) => {
                let value = self.pure_function(name, arguments, ty)?;
                value.ok_or(Stop::Refused("it calls a builtin function that is not constant"))?
            }
        })
    }

    /// A call of a declared function that the evaluator knows itself.
    pub fn library_call(&mut self, id: FunctionId, arguments: Arguments<'a>, ty: Type) -> Run<Option<Value<'a>>> {
        let Function { name, flags, .. } = self.tu.functions[id];
        match (name, arguments) {
            (sym::OP_NEW | sym::OP_NEW_ARRAY, [size, ..]) if self.is_standard_allocation(id) => {
                self.operator_new(size).map(Some)
            }
            (sym::OP_DELETE | sym::OP_DELETE_ARRAY, [pointer, ..]) if self.is_standard_allocation(id) => {
                self.operator_delete(pointer).map(Some)
            }
            _ if self.tu.text(name).starts_with("__builtin_") => self.builtin(name, arguments, ty).map(Some),
            _ if flags.contains(FunctionFlags::EXTERN_C) && !flags.contains(FunctionFlags::CONSTEXPR) => {
                let is_library = self.tu.is_system(self.tu.functions[id].pos);
                if is_library { self.pure_function(self.tu.text(name), arguments, ty) } else { Ok(None) }
            }
            _ => Ok(None),
        }
    }

    fn pure_function(&mut self, name: &str, arguments: Arguments<'a>, ty: Type) -> Run<Option<Value<'a>>> {
        if let (Some((operation, _)), &[left, right, result]) = (name.split_once("_overflow"), arguments) {
            return self.checked_arithmetic(operation, left, right, result).map(Some);
        }
        if let Some(value) = self.string_function(name, arguments)? {
            return Ok(Some(value));
        }
        match arguments.first() {
            Some(first) if self.tu.is_integral(first.ty) && name != "fpclassify" => {
                Ok(self.integer_function(name, arguments)?.map(|value| Value::Int(self.tu.wrap(value, ty))))
            }
            _ => self.float_function(name, arguments, ty),
        }
    }

    /// The result is a pointer to where it goes, or for the predicates just a value of its type.
    fn checked_arithmetic(
        &mut self,
        operation: &str,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        result: &'a Expr<'a>,
    ) -> Run<Value<'a>> {
        let (left, mut right) = (self.sign_and_magnitude(left)?, self.sign_and_magnitude(right)?);
        right.0 ^= operation.contains("sub");
        let (is_negative, (magnitude, is_huge)) = match left.0 == right.0 {
            same_sign if operation.contains("mul") => (!same_sign, left.1.overflowing_mul(right.1)),
            true => (left.0, left.1.overflowing_add(right.1)),
            false => (if left.1 > right.1 { left.0 } else { right.0 }, (left.1.abs_diff(right.1), false)),
        };
        let ty = self.tu.pointee(result.ty).unwrap_or(result.ty);
        let wrapped = self.tu.wrap(if is_negative { magnitude.wrapping_neg() } else { magnitude } as i128, ty);
        let overflows = is_huge || self.split_sign(wrapped, ty) != (is_negative && magnitude != 0, magnitude);
        if let (true, Value::Pointer(place)) = (self.tu.is_pointer(result.ty), self.value(result).unwrap_or_default()) {
            self.assign(place, Value::Int(wrapped))?;
        } else if self.tu.is_pointer(result.ty) {
            return refuse("the result of checked arithmetic has nowhere to go");
        }
        Ok(Value::from_bool(overflows))
    }

    fn sign_and_magnitude(&mut self, expr: &'a Expr<'a>) -> Run<(bool, u128)> {
        self.int(expr).map(|value| self.split_sign(value, expr.ty))
    }

    fn split_sign(&self, value: i128, ty: Type) -> (bool, u128) {
        if self.tu.int_format(ty) == Some((128, false)) {
            (false, value as u128)
        } else {
            (value < 0, value.unsigned_abs())
        }
    }

    fn integer_function(&mut self, name: &str, arguments: Arguments<'a>) -> Run<Option<i128>> {
        const STEMS: [&str; 11] = [
            "clz",
            "ctz",
            "clrsb",
            "ffs",
            "popcount",
            "parity",
            "bswap",
            "bitreverse",
            "rotateleft",
            "rotateright",
            "abs",
        ];
        let name = if matches!(name, "labs" | "llabs" | "imaxabs") { "abs" } else { name };
        let Some(stem) = STEMS.into_iter().find(|stem| name.starts_with(stem)) else { return Ok(None) };
        let value = self.int(arguments[0])?;
        let second = arguments.get(1).map(|second| self.int(second)).transpose()?;
        let width = self.tu.size_of(arguments[0].ty) as u32 * 8;
        let (spare, bits) = (128 - width, value as u128 & u128::MAX >> (128 - width));
        let rotation = |count: i128| {
            let count = count.rem_euclid(width.into()) as u32;
            (bits << count | bits.unbounded_shr(width - count)) as i128
        };
        Ok(Some(match stem {
            "clz" | "ctz" if bits == 0 => second.ok_or(Stop::Refused("it counts the zeros at one end of zero"))?,
            "clz" => (bits.leading_zeros() - spare).into(),
            "ctz" => bits.trailing_zeros().into(),
            "clrsb" => (if value < 0 { !value } else { value }.leading_zeros() - spare - 1).into(),
            "ffs" => if bits == 0 { 0 } else { bits.trailing_zeros() + 1 }.into(),
            "popcount" => bits.count_ones().into(),
            "parity" => (bits.count_ones() & 1).into(),
            "bswap" => (bits.swap_bytes() >> spare) as i128,
            "bitreverse" => (bits.reverse_bits() >> spare) as i128,
            "rotateleft" => rotation(second.unwrap_or(0)),
            "rotateright" => rotation(-second.unwrap_or(0)),
            _ => value.wrapping_abs(),
        }))
    }

    fn float(&mut self, expr: &'a Expr<'a>, format: FloatFormat) -> Run<u128> {
        match self.value(expr)? {
            Value::Float(bits) => Ok(self.format(expr.ty)?.convert(bits, format)),
            Value::Int(value) => Ok(format.from_int(value, true)),
            _ => refuse("an operand is no number"),
        }
    }

    /// Only functions whose results are exact, so that they are the same at run time.
    fn float_function(&mut self, name: &str, arguments: Arguments<'a>, ty: Type) -> Run<Option<Value<'a>>> {
        const SUFFIXES: [&str; 10] = ["", "f", "l", "q", "f16", "f32", "f64", "f128", "f32x", "f64x"];
        for stem in SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix)) {
            let value = match self.tu.float_format(ty) {
                Some(format) => self.float_result(stem, arguments, format)?.map(Value::Float),
                None => self.float_test(stem, arguments)?.map(Value::Int),
            };
            if value.is_some() {
                return Ok(value);
            }
        }
        Ok(None)
    }

    fn float_result(&mut self, stem: &str, arguments: Arguments<'a>, format: FloatFormat) -> Run<Option<u128>> {
        let sign = format.sign_bit();
        Ok(Some(match (stem, arguments) {
            ("inf" | "huge_val", []) => format.infinity(),
            ("nan" | "nans", [payload]) => format.nan(self.nan_payload(payload)?, stem == "nans"),
            ("fabs", [x]) => self.float(x, format)? & !sign,
            ("copysign", [x, y]) => self.float(x, format)? & !sign | self.float(y, format)? & sign,
            ("floor", [x]) => format.round(self.float(x, format)?, Rounding::Down),
            ("ceil", [x]) => format.round(self.float(x, format)?, Rounding::Up),
            ("trunc", [x]) => format.round(self.float(x, format)?, Rounding::TowardZero),
            ("round", [x]) => format.round(self.float(x, format)?, Rounding::NearestAway),
            ("rint" | "nearbyint", [x]) => format.round(self.float(x, format)?, Rounding::NearestEven),
            ("fmod", [x, y]) => {
                format.arithmetic(BinaryOp::Remainder, self.float(x, format)?, self.float(y, format)?).0
            }
            ("fma", [x, y, z]) => {
                format.fused_multiply_add(self.float(x, format)?, self.float(y, format)?, self.float(z, format)?)
            }
            ("ldexp" | "scalbn", [x, exponent]) => format.scale(self.float(x, format)?, self.int(exponent)? as i32),
            // Rounding twice does no harm to a square root.
            ("sqrt", [x]) if format.bits() <= 64 => format.from_f64(format.to_f64(self.float(x, format)?).sqrt()),
            ("fmin" | "fmax", [x, y]) => {
                let (x, y) = (self.float(x, format)?, self.float(y, format)?);
                let takes_first = match format.compare(x, y) {
                    None => format.category(y) == FloatCategory::NaN,
                    Some(Ordering::Equal) => (x & sign != 0) == (stem == "fmin"),
                    Some(order) => order.is_lt() == (stem == "fmin"),
                };
                if takes_first { x } else { y }
            }
            _ => return Ok(None),
        }))
    }

    fn nan_payload(&mut self, text: &'a Expr<'a>) -> Run<Option<u128>> {
        let text = self.pointer_argument(text)?;
        let mut digits = String::new();
        while let (unit @ 1.., _) = self.unit_at(text, digits.len() as i128)? {
            digits.push(char::from(unit as u8 & 0x7f));
        }
        let octal_or_decimal = || u128::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 });
        Ok(digits.strip_prefix("0x").map_or_else(octal_or_decimal, |hex| u128::from_str_radix(hex, 16)).ok())
    }

    fn float_test(&mut self, stem: &str, arguments: Arguments<'a>) -> Run<Option<i128>> {
        let accepted: &[Option<Ordering>] = match stem {
            "isless" => &[Some(Ordering::Less)],
            "islessequal" => &[Some(Ordering::Less), Some(Ordering::Equal)],
            "isgreater" => &[Some(Ordering::Greater)],
            "isgreaterequal" => &[Some(Ordering::Greater), Some(Ordering::Equal)],
            "islessgreater" => &[Some(Ordering::Less), Some(Ordering::Greater)],
            "isunordered" => &[None],
            _ => return self.classification(stem, arguments),
        };
        let [x, y] = arguments else { return Ok(None) };
        let order = FloatFormat::Quad.compare(self.float(x, FloatFormat::Quad)?, self.float(y, FloatFormat::Quad)?);
        Ok(Some(accepted.contains(&order).into()))
    }

    fn classification(&mut self, stem: &str, arguments: Arguments<'a>) -> Run<Option<i128>> {
        const NAN: usize = 0;
        const INFINITE: usize = 1;
        const NORMAL: usize = 2;
        const SUBNORMAL: usize = 3;
        const ZERO: usize = 4;
        let test: fn(usize, bool) -> i128 = match stem {
            "isnan" => |class, _| (class == NAN).into(),
            "isinf" => |class, _| (class == INFINITE).into(),
            "isinf_sign" => |class, is_negative| i128::from(class == INFINITE) * if is_negative { -1 } else { 1 },
            "isfinite" | "finite" => |class, _| (class > INFINITE).into(),
            "isnormal" => |class, _| (class == NORMAL).into(),
            "issubnormal" => |class, _| (class == SUBNORMAL).into(),
            "iszero" => |class, _| (class == ZERO).into(),
            "signbit" => |_, is_negative| is_negative.into(),
            "fpclassify" => |class, _| class as i128,
            _ => return Ok(None),
        };
        let Some((operand, answers)) = arguments.split_last() else { return Ok(None) };
        let format = self.format(operand.ty)?;
        let bits = self.float(operand, format)?;
        let class = match format.category(bits) {
            FloatCategory::NaN => NAN,
            FloatCategory::Infinity => INFINITE,
            FloatCategory::Normal if format.is_subnormal(bits) => SUBNORMAL,
            FloatCategory::Normal => NORMAL,
            FloatCategory::Zero => ZERO,
        };
        answers.get(class).map_or(Ok(test(class, bits & format.sign_bit() != 0)), |answer| self.int(answer)).map(Some)
    }
}

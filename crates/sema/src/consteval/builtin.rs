//! The builtin functions that can be constant, and the library functions that stand for them.

use super::machine::{Machine, Run, Stop, refuse};
use super::value::Value;
use base::sym;
use cxx::builtins::{
    Builtin, Checked, Count, Integer, Language, Math, Memory, NumberClass, Real, Relation, Spelling, System,
};
use cxx::*;
use std::cmp::Ordering;

type Arguments<'a> = &'a [&'a Expr<'a>];

impl<'a> Machine<'_, 'a> {
    pub fn builtin(&mut self, builtin: Builtin, arguments: Arguments<'a>, ty: Type) -> Run<Value<'a>> {
        Ok(match (builtin, arguments) {
            (Builtin::Language(Language::IsConstantEvaluated), _) => {
                self.require_constant_context().map(|()| Value::Int(1))?
            }
            (Builtin::Language(Language::IsConstant), [operand]) => Value::from_bool(self.is_constant(operand)?),
            (Builtin::Language(Language::Assume) | Builtin::System(System::Prefetch), _) => Value::Indeterminate,
            (Builtin::Language(Language::BitCast), [operand]) => {
                self.contents(operand).and_then(|value| self.bit_cast(&value, operand.ty, ty))?
            }
            (Builtin::Memory(Memory::AssumeAligned), [operand, ..]) => self.value(operand)?,
            (Builtin::Memory(Memory::New), [size, ..]) => self.operator_new(size)?,
            (Builtin::Memory(Memory::Delete), [pointer, ..]) => self.operator_delete(pointer)?,
            (Builtin::System(System::Unreachable | System::Trap), _) => return refuse("it reaches a trap"),
            _ => {
                let value = self.pure_function(builtin, arguments, ty)?;
                value.ok_or(Stop::Refused("it calls a builtin function that is not constant"))?
            }
        })
    }

    /// A call of a declared function that the evaluator knows itself.
    pub fn library_call(&mut self, id: FunctionId, arguments: Arguments<'a>, ty: Type) -> Run<Option<Value<'a>>> {
        let Function { name, flags, builtin, pos, .. } = self.tu.functions[id];
        match (name, arguments) {
            (sym::OP_NEW | sym::OP_NEW_ARRAY, [size, ..]) if self.is_standard_allocation(id) => {
                self.operator_new(size).map(Some)
            }
            (sym::OP_DELETE | sym::OP_DELETE_ARRAY, [pointer, ..]) if self.is_standard_allocation(id) => {
                self.operator_delete(pointer).map(Some)
            }
            _ if let Some(row) = builtin
                && row.spelling != Spelling::Cuda
                && flags & (FunctionFlags::EXTERN_C | FunctionFlags::CONSTEXPR) == FunctionFlags::EXTERN_C
                && self.tu.is_system(pos) =>
            {
                self.pure_function(row.builtin, arguments, ty)
            }
            _ => Ok(None),
        }
    }

    fn pure_function(&mut self, builtin: Builtin, arguments: Arguments<'a>, ty: Type) -> Run<Option<Value<'a>>> {
        Ok(match (builtin, arguments) {
            (Builtin::Text(text), _) => self.string_function(text, arguments)?,
            (Builtin::Integer(Integer::Checked(operation)), &[left, right, result]) => {
                Some(self.checked_arithmetic(operation, left, right, result)?)
            }
            (Builtin::Integer(integer), [first, ..]) if self.tu.is_integral(first.ty) => {
                self.integer_function(integer, arguments)?.map(|value| Value::Int(self.tu.wrap(value, ty)))
            }
            (Builtin::Math(Math::Real(real)), _) if let Some(format) = self.tu.float_format(ty) => {
                self.float_result(real, arguments, format)?.map(Value::Float)
            }
            (Builtin::Math(Math::Compare(relation)), &[x, y]) => Some(Value::from_bool(self.relates(relation, x, y)?)),
            (Builtin::Math(test @ (Math::Is(_) | Math::InfinitySign | Math::Classify)), [answers @ .., operand]) => {
                Some(Value::Int(self.classification(test, answers, operand)?))
            }
            _ => None,
        })
    }

    /// The result is a pointer to where it goes, or for the predicates just a value of its type.
    fn checked_arithmetic(
        &mut self,
        Checked { op, .. }: Checked,
        left: &'a Expr<'a>,
        right: &'a Expr<'a>,
        result: &'a Expr<'a>,
    ) -> Run<Value<'a>> {
        let (left, mut right) = (self.sign_and_magnitude(left)?, self.sign_and_magnitude(right)?);
        right.0 ^= op == BinaryOp::Subtract;
        let (is_negative, (magnitude, is_huge)) = match left.0 == right.0 {
            same_sign if op == BinaryOp::Multiply => (!same_sign, left.1.overflowing_mul(right.1)),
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

    fn integer_function(&mut self, function: Integer, arguments: Arguments<'a>) -> Run<Option<i128>> {
        let value = self.int(arguments[0])?;
        let second = arguments.get(1).map(|second| self.int(second)).transpose()?;
        let width = self.tu.size_of(arguments[0].ty) as u32 * 8;
        let (spare, bits) = (128 - width, value as u128 & u128::MAX >> (128 - width));
        Ok(Some(match function {
            Integer::Count(count) => match count {
                Count::LeadingZeros | Count::TrailingZeros if bits == 0 => {
                    second.ok_or(Stop::Refused("it counts the zeros at one end of zero"))?
                }
                Count::LeadingZeros => (bits.leading_zeros() - spare).into(),
                Count::TrailingZeros => bits.trailing_zeros().into(),
                Count::RedundantSigns => (if value < 0 { !value } else { value }.leading_zeros() - spare - 1).into(),
                Count::FirstOne => if bits == 0 { 0 } else { bits.trailing_zeros() + 1 }.into(),
                Count::Ones => bits.count_ones().into(),
                Count::Parity => (bits.count_ones() & 1).into(),
            },
            Integer::SwapBytes => (bits.swap_bytes() >> spare) as i128,
            Integer::ReverseBits => (bits.reverse_bits() >> spare) as i128,
            Integer::Absolute => value.wrapping_abs(),
            _ => return Ok(None),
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
    fn float_result(&mut self, real: Real, arguments: Arguments<'a>, format: FloatFormat) -> Run<Option<u128>> {
        let sign = format.sign_bit();
        Ok(Some(match (real, arguments) {
            (Real::Inf | Real::HugeVal, []) => format.infinity(),
            (Real::Nan | Real::Nans, [payload]) => format.nan(self.nan_payload(payload)?, real == Real::Nans),
            (Real::Fabs, [x]) => self.float(x, format)? & !sign,
            (Real::Copysign, [x, y]) => self.float(x, format)? & !sign | self.float(y, format)? & sign,
            (Real::Floor, [x]) => format.round(self.float(x, format)?, Rounding::Down),
            (Real::Ceil, [x]) => format.round(self.float(x, format)?, Rounding::Up),
            (Real::Trunc, [x]) => format.round(self.float(x, format)?, Rounding::TowardZero),
            (Real::Round, [x]) => format.round(self.float(x, format)?, Rounding::NearestAway),
            (Real::Rint | Real::Nearbyint, [x]) => format.round(self.float(x, format)?, Rounding::NearestEven),
            (Real::Fmod, [x, y]) => {
                format.arithmetic(BinaryOp::Remainder, self.float(x, format)?, self.float(y, format)?).0
            }
            (Real::Fma, [x, y, z]) => {
                format.fused_multiply_add(self.float(x, format)?, self.float(y, format)?, self.float(z, format)?)
            }
            (Real::Ldexp | Real::Scalbn, [x, exponent]) => {
                format.scale(self.float(x, format)?, self.int(exponent)? as i32)
            }
            // Rounding twice does no harm to a square root.
            (Real::Sqrt, [x]) if format.bits() <= 64 => format.from_f64(format.to_f64(self.float(x, format)?).sqrt()),
            (Real::Fmin | Real::Fmax, [x, y]) => {
                let (x, y) = (self.float(x, format)?, self.float(y, format)?);
                let takes_first = match format.compare(x, y) {
                    None => format.category(y) == FloatCategory::NaN,
                    Some(Ordering::Equal) => (x & sign != 0) == (real == Real::Fmin),
                    Some(order) => order.is_lt() == (real == Real::Fmin),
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

    fn relates(&mut self, relation: Relation, x: &'a Expr<'a>, y: &'a Expr<'a>) -> Run<bool> {
        let order = FloatFormat::Quad.compare(self.float(x, FloatFormat::Quad)?, self.float(y, FloatFormat::Quad)?);
        Ok(match relation {
            Relation::Less => order.is_some_and(Ordering::is_lt),
            Relation::LessOrEqual => order.is_some_and(Ordering::is_le),
            Relation::Greater => order.is_some_and(Ordering::is_gt),
            Relation::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
            Relation::LessOrGreater => order.is_some_and(Ordering::is_ne),
            Relation::Unordered => order.is_none(),
        })
    }

    fn classification(&mut self, test: Math, answers: Arguments<'a>, operand: &'a Expr<'a>) -> Run<i128> {
        const NAN: usize = 0;
        const INFINITE: usize = 1;
        const NORMAL: usize = 2;
        const SUBNORMAL: usize = 3;
        const ZERO: usize = 4;
        let format = self.format(operand.ty)?;
        let bits = self.float(operand, format)?;
        let class = match format.category(bits) {
            FloatCategory::NaN => NAN,
            FloatCategory::Infinity => INFINITE,
            FloatCategory::Normal if format.is_subnormal(bits) => SUBNORMAL,
            FloatCategory::Normal => NORMAL,
            FloatCategory::Zero => ZERO,
        };
        let is_negative = bits & format.sign_bit() != 0;
        Ok(match test {
            Math::Is(NumberClass::Nan) => (class == NAN).into(),
            Math::Is(NumberClass::Infinite) => (class == INFINITE).into(),
            Math::Is(NumberClass::Finite) => (class > INFINITE).into(),
            Math::Is(NumberClass::Normal) => (class == NORMAL).into(),
            Math::Is(NumberClass::Negative) => is_negative.into(),
            Math::InfinitySign => i128::from(class == INFINITE) * if is_negative { -1 } else { 1 },
            _ => answers.get(class).map_or(Ok(class as i128), |answer| self.int(answer))?,
        })
    }
}

//! Operators and conversions on scalars.

use super::machine::{Machine, Rules, Run, refuse};
use super::value::{Root, Value};
use cxx::*;
use std::cmp::Ordering;

const BAD_OPERAND: &str = "an operand has no constant value";

impl<'a> Machine<'_, 'a> {
    /// The type of a complex number's or a vector's parts, or else the type itself.
    fn part_of(&self, ty: Type) -> Type {
        if let TypeKind::Complex(part) | TypeKind::Vector(part, _) = self.tu.kind(ty) { part } else { ty }
    }

    /// A complex number's or a vector's part. A scalar is each of a vector's.
    fn lane(&self, value: &Value<'a>, index: usize, ty: Type) -> Value<'a> {
        match value.part(index) {
            Value::Zero => self.zero(ty),
            part => part.clone(),
        }
    }

    fn lanes(&mut self, count: u32, mut lane: impl FnMut(&mut Self, usize) -> Run<Value<'a>>) -> Run<Value<'a>> {
        Ok(Value::Parts((0..count as usize).map(|index| lane(self, index)).collect::<Run<_>>()?))
    }

    pub fn format(&self, ty: Type) -> Run<FloatFormat> {
        self.tu.float_format(ty).map_or(refuse(BAD_OPERAND), Ok)
    }

    pub fn is_nonzero(&mut self, value: &Value<'a>, ty: Type) -> Run<bool> {
        match value {
            Value::Int(value) => Ok(*value != 0),
            Value::Float(bits) => Ok(self.format(ty)?.category(*bits) != FloatCategory::Zero),
            Value::Null | Value::Zero => Ok(false),
            Value::Pointer(place) if place.root == Root::Absolute => Ok(self.byte_offset(*place)? != 0),
            Value::Pointer(_) | Value::Member(_) => Ok(true),
            Value::Parts(parts) => {
                let part = self.part_of(ty);
                parts.iter().try_fold(false, |found, value| Ok(found || self.is_nonzero(value, part)?))
            }
            _ => refuse(BAD_OPERAND),
        }
    }

    pub fn convert(&mut self, value: Value<'a>, from: Type, to: Type) -> Run<Value<'a>> {
        let from_part = self.part_of(from);
        match (&value, self.tu.kind(to)) {
            (_, TypeKind::Bool) => self.is_nonzero(&value, from).map(Value::from_bool),
            (&Value::Int(value), TypeKind::Int(_) | TypeKind::Enum(_)) => Ok(Value::Int(self.tu.wrap(value, to))),
            (&Value::Int(value), TypeKind::Float(_)) => {
                let is_signed = self.tu.int_format(from).is_some_and(|(_, is_signed)| is_signed);
                Ok(Value::Float(self.format(to)?.from_int(value, is_signed)))
            }
            (&Value::Float(bits), TypeKind::Float(_)) => {
                Ok(Value::Float(self.format(from)?.convert(bits, self.format(to)?)))
            }
            (&Value::Float(bits), TypeKind::Int(_) | TypeKind::Enum(_)) => {
                let (width, is_signed) = self.tu.int_format(to).expect("an integer has a format");
                match self.format(from)?.to_int(bits, width, is_signed) {
                    Some(value) => Ok(Value::Int(value)),
                    None => refuse("a floating-point value does not fit its integer type"),
                }
            }
            (Value::Int(_) | Value::Float(_), TypeKind::Complex(part)) => {
                Ok(Value::Parts([self.convert(value, from, part)?, self.zero(part)].into()))
            }
            (_, TypeKind::Complex(part)) => {
                self.lanes(2, |this, index| this.convert(this.lane(&value, index, from_part), from_part, part))
            }
            (_, TypeKind::Vector(part, count)) => {
                self.lanes(count, |this, index| this.convert(this.lane(&value, index, from_part), from_part, part))
            }
            (Value::Parts(_), _) => self.convert(self.lane(&value, 0, from_part), from_part, to),
            _ => refuse(BAD_OPERAND),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, value: &Value<'a>, ty: Type) -> Run<Value<'a>> {
        match (op, value, self.tu.kind(ty)) {
            (_, _, TypeKind::Vector(part, count)) => {
                self.lanes(count, |this, index| match this.unary(op, &this.lane(value, index, part), part)? {
                    Value::Int(truth) if op == UnaryOp::Not => Ok(Value::Int(-truth)),
                    result => Ok(result),
                })
            }
            (UnaryOp::Not, ..) => Ok(Value::from_bool(!self.is_nonzero(value, ty)?)),
            (_, _, TypeKind::Complex(part)) => self.lanes(2, |this, index| match this.lane(value, index, part) {
                real if op == UnaryOp::Complement && index == 0 => Ok(real),
                lane => this.unary(UnaryOp::Negate, &lane, part),
            }),
            (UnaryOp::Negate, &Value::Float(bits), _) => Ok(Value::Float(bits ^ self.format(ty)?.sign_bit())),
            (UnaryOp::Negate, ..) => self.binary(BinaryOp::Subtract, &Value::Int(0), value, ty),
            (UnaryOp::Complement, &Value::Int(value), _) => Ok(Value::Int(self.tu.wrap(!value, ty))),
            _ => refuse(BAD_OPERAND),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, left: &Value<'a>, right: &Value<'a>, ty: Type) -> Run<Value<'a>> {
        match (left, right, self.tu.kind(ty)) {
            (Value::Int(_) | Value::Float(_), _, TypeKind::Complex(part))
            | (_, Value::Int(_) | Value::Float(_), TypeKind::Complex(part)) => self.with_real(op, left, right, part),
            (_, _, TypeKind::Complex(part)) if matches!(op, BinaryOp::Multiply | BinaryOp::Divide) => {
                self.complex_product(op, left, right, part)
            }
            (_, _, TypeKind::Complex(part)) => self.lanewise(op, left, right, part, 2),
            (_, _, TypeKind::Vector(part, count)) => self.lanewise(op, left, right, part, count),
            (&Value::Int(left), &Value::Int(right), _) => self.integer_binary(op, left, right, ty).map(Value::Int),
            (&Value::Float(left), &Value::Float(right), _) => match self.format(ty)?.arithmetic(op, left, right) {
                (_, false) if self.rules == Rules::Strict => refuse("a floating-point operation has no defined result"),
                (bits, _) => Ok(Value::Float(bits)),
            },
            _ => refuse(BAD_OPERAND),
        }
    }

    fn lanewise(
        &mut self,
        op: BinaryOp,
        left: &Value<'a>,
        right: &Value<'a>,
        part: Type,
        count: u32,
    ) -> Run<Value<'a>> {
        self.lanes(count, |this, at| this.binary(op, &this.lane(left, at, part), &this.lane(right, at, part), part))
    }

    /// One operand is complex and the other real.
    fn with_real(&mut self, op: BinaryOp, left: &Value<'a>, right: &Value<'a>, part: Type) -> Run<Value<'a>> {
        if matches!(op, BinaryOp::Multiply | BinaryOp::Divide) {
            return self.lanewise(op, left, right, part, 2);
        }
        let real = self.binary(op, &self.lane(left, 0, part), &self.lane(right, 0, part), part)?;
        let imaginary = match (left, op) {
            (Value::Int(_) | Value::Float(_), BinaryOp::Add) => self.lane(right, 1, part),
            (Value::Int(_) | Value::Float(_), _) => self.unary(UnaryOp::Negate, &self.lane(right, 1, part), part)?,
            _ => self.lane(left, 1, part),
        };
        Ok(Value::Parts([real, imaginary].into()))
    }

    fn complex_product(&mut self, op: BinaryOp, left: &Value<'a>, right: &Value<'a>, part: Type) -> Run<Value<'a>> {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        let [a, b, c, d] = [(left, 0), (left, 1), (right, 0), (right, 1)].map(|(of, at)| self.lane(of, at, part));
        let mut products = |first: [&Value<'a>; 2], op, second: [&Value<'a>; 2]| {
            let first = self.binary(Multiply, first[0], first[1], part)?;
            let second = self.binary(Multiply, second[0], second[1], part)?;
            self.binary(op, &first, &second, part)
        };
        if op == Multiply {
            return Ok(Value::Parts(
                [products([&a, &c], Subtract, [&b, &d])?, products([&a, &d], Add, [&b, &c])?].into(),
            ));
        }
        let scaled = [products([&a, &c], Add, [&b, &d])?, products([&b, &c], Subtract, [&a, &d])?];
        let norm = products([&c, &c], Add, [&d, &d])?;
        self.lanewise(Divide, &Value::Parts(scaled.into()), &norm, part, 2)
    }

    fn integer_binary(&mut self, op: BinaryOp, left: i128, right: i128, ty: Type) -> Run<i128> {
        let Some((width, is_signed)) = self.tu.int_format(ty) else { return refuse(BAD_OPERAND) };
        let (result, overflows) = match op {
            BinaryOp::Divide | BinaryOp::Remainder if right == 0 => return refuse("it divides by zero"),
            BinaryOp::ShiftLeft | BinaryOp::ShiftRight if !(0..width.into()).contains(&right) => {
                return refuse("a shift count is out of range");
            }
            BinaryOp::Add => left.overflowing_add(right),
            BinaryOp::Subtract => left.overflowing_sub(right),
            BinaryOp::Multiply => left.overflowing_mul(right),
            BinaryOp::Divide if is_signed => left.overflowing_div(right),
            BinaryOp::Divide => ((left as u128 / right as u128) as i128, false),
            BinaryOp::Remainder if is_signed => left.overflowing_rem(right),
            BinaryOp::Remainder => ((left as u128 % right as u128) as i128, false),
            BinaryOp::And => (left & right, false),
            BinaryOp::Or => (left | right, false),
            BinaryOp::Xor => (left ^ right, false),
            BinaryOp::ShiftLeft => (self.tu.wrap(left << right, ty), false),
            BinaryOp::ShiftRight if is_signed => (left >> right, false),
            BinaryOp::ShiftRight => ((left as u128 >> right) as i128, false),
        };
        let wrapped = self.tu.wrap(result, ty);
        if is_signed && (overflows || wrapped != result) && self.rules == Rules::Strict {
            return refuse("a signed integer overflows");
        }
        Ok(wrapped)
    }

    pub fn comparison(
        &mut self,
        op: CompareOp,
        left: &Value<'a>,
        right: &Value<'a>,
        of: Type,
        ty: Type,
    ) -> Run<Value<'a>> {
        let TypeKind::Vector(result, count) = self.tu.kind(ty) else {
            return self.holds(op, left, right, of).map(Value::from_bool);
        };
        let part = self.part_of(of);
        self.lanes(count, |this, index| {
            let holds = this.holds(op, &this.lane(left, index, part), &this.lane(right, index, part), part)?;
            Ok(Value::Int(this.tu.wrap(-i128::from(holds), result)))
        })
    }

    fn holds(&mut self, op: CompareOp, left: &Value<'a>, right: &Value<'a>, ty: Type) -> Run<bool> {
        let order = self.order(left, right, ty)?;
        let wanted: fn(Ordering) -> bool = match op {
            CompareOp::Equal => return Ok(order == Some(Ordering::Equal)),
            CompareOp::NotEqual => return Ok(order != Some(Ordering::Equal)),
            _ if order.is_none() && !self.tu.is_floating(ty) => return refuse("it orders unrelated pointers"),
            CompareOp::Less => Ordering::is_lt,
            CompareOp::LessEqual => Ordering::is_le,
            CompareOp::Greater => Ordering::is_gt,
            CompareOp::GreaterEqual => Ordering::is_ge,
        };
        Ok(order.is_some_and(wanted))
    }

    fn order(&mut self, left: &Value<'a>, right: &Value<'a>, ty: Type) -> Run<Option<Ordering>> {
        let equal_if = |is_equal: bool| is_equal.then_some(Ordering::Equal);
        Ok(match (left, right) {
            (&Value::Int(left), &Value::Int(right)) => Some(match self.tu.int_format(ty) {
                Some((128, false)) => (left as u128).cmp(&(right as u128)),
                _ => left.cmp(&right),
            }),
            (&Value::Float(left), &Value::Float(right)) => self.format(ty)?.compare(left, right),
            (&Value::Pointer(left), &Value::Pointer(right)) => self.compare_places(left, right)?,
            (Value::Member(left), Value::Member(right)) => equal_if(match (left.member, right.member) {
                (Member::Field(own), Member::Field(other)) if self.tu.classes[self.tu.fields[own].class].is_union => {
                    self.tu.fields[own].class == self.tu.fields[other].class && left.conversions == right.conversions
                }
                _ => left == right,
            }),
            (Value::Null, other) | (other, Value::Null) => equal_if(!self.is_nonzero(other, ty)?),
            (Value::Parts(_), Value::Parts(_)) => {
                let part = self.part_of(ty);
                let mut same =
                    |at| self.holds(CompareOp::Equal, &self.lane(left, at, part), &self.lane(right, at, part), part);
                equal_if(same(0)? && same(1)?)
            }
            _ => return refuse(BAD_OPERAND),
        })
    }
}

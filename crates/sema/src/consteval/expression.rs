//! Glvalues and scalar prvalues.

use super::machine::{Destination, Lifetime, Machine, Run, Stop, refuse};
use super::value::{Place, Root, Value};
use crate::class::fields;
use cxx::*;

impl<'a> Machine<'_, 'a> {
    /// A glvalue. A prvalue is materialised.
    pub fn place(&mut self, expr: &'a Expr<'a>) -> Run<Place> {
        if !expr.is_glvalue() {
            return self.materialize(expr, expr.ty, Lifetime::FullExpression);
        }
        self.pos = expr.pos;
        match expr.kind {
            ExprKind::Variable(id) => self.variable(id),
            ExprKind::Function(id) => Ok(self.whole(Root::Function(id), Type::VOID)),
            ExprKind::String(id) => Ok(self.whole(Root::String(id), self.tu.strings[id].ty)),
            ExprKind::Constant(Const::Address(address)) => self.thaw_address(address, expr.ty),
            ExprKind::Field(object, field) => {
                let object = self.place(object)?;
                self.member(object, field)
            }
            ExprKind::ToBase(object, index) => self.place(object).and_then(|object| self.cast_to_base(object, index)),
            ExprKind::ToDerived(object, _) => self.place(object).and_then(|base| self.cast_to_derived(base, expr.ty)),
            ExprKind::Deref(pointer) => match self.value(pointer)? {
                Value::Pointer(place) => Ok(place),
                _ => Ok(self.at_bytes(Root::Absolute, expr.ty, 0)),
            },
            // The temporary has the qualifiers of the reference that it is made for.
            ExprKind::Temporary(temporary)
            | ExprKind::Convert(Conversion::Identity, &Expr { kind: ExprKind::Temporary(temporary), .. })
                if temporary.initializer.ty.unqualified() == expr.ty.unqualified()
                    || matches!(expr.kind, ExprKind::Temporary(_)) =>
            {
                let is_extended = temporary.is_extended.get();
                let lifetime = if is_extended { self.frame.extension } else { Lifetime::FullExpression };
                self.materialize(temporary.initializer, expr.ty, lifetime)
            }
            ExprKind::Convert(Conversion::Identity, operand) => self.place(operand),
            ExprKind::Convert(_, operand) => self.place(operand).and_then(|from| self.reinterpret_place(from, expr.ty)),
            ExprKind::Assign { target, value } => self.assignment(target, value),
            ExprKind::Modify { .. } => self.modify(expr).map(|(place, _)| place),
            ExprKind::MemberAccess(object, pointer) => {
                let (object, pointer) = (self.place(object)?, self.value(pointer)?);
                match self.bind_member_pointer(object, pointer)? {
                    (object, Member::Field(field)) => fields::path_to(self.tu, field)
                        .into_iter()
                        .try_fold(object, |outer, step| self.member(outer, step)),
                    _ => refuse("it uses a member function as an object"),
                }
            }
            ExprKind::Part(whole, index) => {
                let (whole, index) = (self.place(whole)?, self.int(index)?);
                self.subobject(whole, Step::Element(index as u64))
            }
            ExprKind::Call(call) => self.call(call, expr.ty, Destination::Reference).and_then(referent),
            ExprKind::Builtin(call) => self.builtin(call.builtin, call.arguments, expr.ty).and_then(referent),
            _ => self.through(expr, Self::place),
        }
    }

    /// The expressions of any category whose result is one of their operands'.
    pub fn through<T>(&mut self, expr: &'a Expr<'a>, run: impl FnOnce(&mut Self, &'a Expr<'a>) -> Run<T>) -> Run<T> {
        let operand = match expr.kind {
            ExprKind::Conditional(condition, then, otherwise) => [otherwise, then][usize::from(self.truth(condition)?)],
            ExprKind::Comma(first, second) => self.discard(first).map(|()| second)?,
            ExprKind::Let(id, body) => self.create_local(id, Lifetime::FullExpression).map(|()| body)?,
            ExprKind::MemberDefault(operand) | ExprKind::Convert(Conversion::Identity, operand) => operand,
            ExprKind::Statements(statements, value) => {
                let nothing = Expr { kind: ExprKind::Uninitialized, ..*expr };
                let value = value.unwrap_or_else(|| self.tu.arena.alloc(nothing));
                return self.block(|machine| machine.run_to_end(statements).and_then(|()| run(machine, value)));
            }
            ExprKind::Throw => return refuse("it throws an exception"),
            ExprKind::Launch { .. } => return refuse("it launches a kernel"),
            _ => return refuse("it does something that only a running program can"),
        };
        run(self, operand)
    }

    fn member(&mut self, object: Place, field: FieldId) -> Run<Place> {
        let place = self.subobject(object, Step::Field(field))?;
        let Some(referent_ty) = self.tu.referent(self.tu.fields[field].ty) else { return Ok(place) };
        match self.read(place) {
            // Such as what a lambda captures by reference.
            Err(Stop::Variable(_)) => Ok(self.whole(Root::Unknown(None), referent_ty)),
            _ if place.root == Root::Unknown(None) => Ok(self.whole(Root::Unknown(None), referent_ty)),
            bound => bound.and_then(referent),
        }
    }

    fn assignment(&mut self, target: &'a Expr<'a>, value: &'a Expr<'a>) -> Run<Place> {
        let source = if value.is_glvalue() { Value::Pointer(self.place(value)?) } else { self.contents(value)? };
        let place = self.place(target)?;
        let stored = if value.is_glvalue() { self.load(referent(source)?, value.ty)? } else { source };
        self.assign(place, stored).map(|()| place)
    }

    /// Also gives the old value.
    fn modify(&mut self, expr: &'a Expr<'a>) -> Run<(Place, Value<'a>)> {
        let ExprKind::Modify { op, target, value, computation } = expr.kind else { unreachable!() };
        let (operand, place) = (self.value(value)?, self.place(target)?);
        let old = self.load(place, target.ty)?;
        let new = match operand {
            Value::Int(by) if self.tu.is_pointer(target.ty) => {
                self.offset_pointer(old.clone(), if op == BinaryOp::Subtract { by.saturating_neg() } else { by })?
            }
            _ => {
                let left = self.convert(old.clone(), target.ty, computation)?;
                let result = self.binary(op, &left, &operand, computation)?;
                self.convert(result, computation, target.ty)?
            }
        };
        self.assign(place, new).map(|()| (place, old))
    }

    /// A prvalue of scalar type or `void`.
    pub fn value(&mut self, expr: &'a Expr<'a>) -> Run<Value<'a>> {
        if expr.is_glvalue() {
            return self.contents(expr);
        }
        self.pos = expr.pos;
        match expr.kind {
            ExprKind::Constant(&Const::Int(value)) => Ok(Value::Int(value)),
            ExprKind::Constant(&constant) => self.thaw(constant, expr.ty),
            ExprKind::Zero => Ok(self.zero(expr.ty)),
            ExprKind::Uninitialized => Ok(Value::Indeterminate),
            ExprKind::Load(operand) => self.place(operand).and_then(|place| self.load(place, operand.ty)),
            ExprKind::Convert(conversion, operand) => self.conversion(conversion, operand, expr.ty),
            ExprKind::Unary(op, operand) => self.value(operand).and_then(|value| self.unary(op, &value, operand.ty)),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.binary(op, &left, &right, expr.ty)
            }
            ExprKind::Compare(op, left, right) => {
                let operands = (self.value(left)?, self.value(right)?);
                self.comparison(op, &operands.0, &operands.1, left.ty, expr.ty)
            }
            ExprKind::And(left, right) => Ok(Value::from_bool(self.truth(left)? && self.truth(right)?)),
            ExprKind::Or(left, right) => Ok(Value::from_bool(self.truth(left)? || self.truth(right)?)),
            ExprKind::Modify { .. } => self.modify(expr).map(|(_, old)| old),
            ExprKind::Call(call) => self.call(call, expr.ty, Destination::Value),
            ExprKind::Builtin(call) => self.builtin(call.builtin, call.arguments, expr.ty),
            _ => self.indirect_value(expr),
        }
    }

    /// Kept apart so that the common cases take little of the stack.
    #[inline(never)]
    fn indirect_value(&mut self, expr: &'a Expr<'a>) -> Run<Value<'a>> {
        let pointee = self.tu.pointee(expr.ty).unwrap_or(Type::VOID);
        match expr.kind {
            ExprKind::This => {
                Ok(Value::Pointer(self.frame.this.unwrap_or_else(|| self.whole(Root::Unknown(None), pointee))))
            }
            ExprKind::AddressOf(Expr { kind: ExprKind::Deref(pointer), .. }) => self.value(pointer),
            ExprKind::AddressOf(operand) => self.place(operand).map(Value::Pointer),
            ExprKind::Decay(array) => self.place(array).and_then(|array| self.element(array, 0)).map(Value::Pointer),
            ExprKind::ToBase(pointer, index) => self.map_pointer(pointer, |this, to| this.cast_to_base(to, index)),
            ExprKind::ToDerived(pointer, _) => self.map_pointer(pointer, |this, to| this.cast_to_derived(to, pointee)),
            ExprKind::PointerOffset { pointer, index, subtract, index_first } => {
                let early_index = if index_first { Some(self.int(index)?) } else { None };
                let pointer = self.value(pointer)?;
                let by = early_index.map_or_else(|| self.int(index), Ok)?;
                self.offset_pointer(pointer, if subtract { by.saturating_neg() } else { by })
            }
            ExprKind::PointerDifference(left, right) => {
                let element = self.tu.pointee(left.ty).unwrap_or(Type::VOID);
                let (left, right) = (self.value(left)?, self.value(right)?);
                self.pointer_difference(left, right, element).map(Value::Int)
            }
            ExprKind::MemberPointer(member) => {
                Ok(Value::Member(self.tu.arena.alloc(MemberPointer { member, conversions: &[] })))
            }
            ExprKind::ConvertMemberPointer { operand, derived, base, to_base } => {
                self.value(operand).map(|pointer| self.convert_member_pointer(pointer, (derived, base, to_base)))
            }
            ExprKind::Aggregate(parts) => {
                Ok(Value::Parts(parts.iter().map(|part| self.value(part)).collect::<Run<_>>()?))
            }
            ExprKind::Part(whole, index) => match (self.value(whole)?, self.int(index)?) {
                (Value::Parts(parts), index @ 0..) if index < parts.len() as i128 => Ok(parts[index as usize].clone()),
                _ => refuse("an index is out of its vector's bounds"),
            },
            ExprKind::Assign { target, value } => self.assignment(target, value).and_then(|at| self.load(at, expr.ty)),
            ExprKind::New(new) => self.new_expression(new),
            ExprKind::Delete(delete) => self.delete_expression(delete).map(|()| Value::Indeterminate),
            _ => self.through(expr, Self::value),
        }
    }

    fn map_pointer(
        &mut self,
        pointer: &'a Expr<'a>,
        map: impl FnOnce(&mut Self, Place) -> Run<Place>,
    ) -> Run<Value<'a>> {
        match self.value(pointer)? {
            Value::Pointer(place) => map(self, place).map(Value::Pointer),
            null => Ok(null),
        }
    }

    fn conversion(&mut self, conversion: Conversion, operand: &'a Expr<'a>, to: Type) -> Run<Value<'a>> {
        match conversion {
            Conversion::Identity => self.value(operand),
            Conversion::Arithmetic => self.value(operand).and_then(|value| self.convert(value, operand.ty, to)),
            Conversion::Reinterpret => self.value(operand).and_then(|value| self.reinterpret(value, operand.ty, to)),
            Conversion::Discard => self.discard(operand).map(|()| Value::Indeterminate),
            Conversion::VoidPointer => match self.tu.pointee(to).filter(|pointee| !pointee.is_void()) {
                Some(pointee) => self.map_pointer(operand, |machine, place| machine.cast_from_void(place, pointee)),
                None => self.value(operand),
            },
        }
    }

    /// The value of an expression of any type and category.
    pub fn contents(&mut self, expr: &'a Expr<'a>) -> Run<Value<'a>> {
        if expr.is_glvalue() || self.is_object_type(expr.ty) {
            self.place(expr).and_then(|place| self.load(place, expr.ty))
        } else {
            self.value(expr)
        }
    }

    pub fn discard(&mut self, expr: &'a Expr<'a>) -> Run<()> {
        if expr.is_glvalue() || self.is_object_type(expr.ty) {
            self.place(expr).map(drop)
        } else {
            self.value(expr).map(drop)
        }
    }

    pub fn int(&mut self, expr: &'a Expr<'a>) -> Run<i128> {
        match self.value(expr)? {
            Value::Int(value) => Ok(value),
            _ => refuse("an operand is no integer constant"),
        }
    }

    pub fn truth(&mut self, expr: &'a Expr<'a>) -> Run<bool> {
        self.value(expr).and_then(|value| self.is_nonzero(&value, expr.ty))
    }
}

pub fn referent(value: Value) -> Run<Place> {
    match value {
        Value::Pointer(place) => Ok(place),
        Value::Null => refuse("it goes through a null pointer"),
        _ => refuse("it uses a reference that is not bound"),
    }
}

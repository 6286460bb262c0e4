//! Calls of functions, constructors and destructors.

use super::expression::referent;
use super::machine::{Destination, Frame, Lifetime, Machine, Rules, Run, Stop, refuse};
use super::statement::Flow;
use super::value::{Place, Root, Value};
use crate::problem::Probe;
use crate::{class, function, vtable};
use cxx::*;
use smallvec::SmallVec;

const DEPTH_LIMIT: u32 = 2048;

/// Parameters' objects, or what reference parameters are bound to.
type Arguments = SmallVec<[Place; 4]>;

impl<'a> Machine<'_, 'a> {
    /// A reference comes back as a pointer.
    pub fn call(&mut self, call: &'a Call<'a>, ty: Type, result: Destination) -> Run<Value<'a>> {
        let pos = self.pos;
        if let Callee::Direct(function) = call.callee {
            if let Some(value) = self.library_call(function, call.arguments, ty)? {
                return Ok(value);
            }
            self.require_constexpr(function)?;
        }
        let early = if call.right_to_left { Some(self.arguments(call.arguments, true)?) } else { None };
        let object = call.object.map(|object| self.place(object)).transpose()?;
        let (named, object, is_virtual) = self.callee(call.callee, object)?;
        let arguments = early.map_or_else(|| self.arguments(call.arguments, false), Ok)?;
        self.pos = pos;
        let (function, object) = match object {
            Some(Place { root: Root::Absolute, .. }) => return refuse("it calls a member through a null pointer"),
            Some(object) if is_virtual => self.final_overrider(named, object).map(|(found, at)| (found, Some(at)))?,
            _ => (named, object),
        };
        if let (FunctionKind::Destructor, Some(object)) = (self.tu.functions[function].kind, object) {
            return self.destroy(function, object).map(|()| Value::Indeterminate);
        }
        let value = self.invoke_memoized(function, object, &arguments, result)?;
        self.pos = pos;
        let Value::Pointer(returned) = value else { return Ok(value) };
        let path = if function == named { Vec::new() } else { vtable::result_path(self.tu, function, named)? };
        path.into_iter().try_fold(returned, |place, index| self.cast_to_base(place, index)).map(Value::Pointer)
    }

    /// The function, its object, and whether the call is virtual.
    fn callee(&mut self, callee: Callee<'a>, object: Option<Place>) -> Run<(FunctionId, Option<Place>, bool)> {
        match (callee, object) {
            (Callee::Direct(function), _) => Ok((function, object, false)),
            (Callee::Virtual(function), _) => Ok((function, object, true)),
            (Callee::Member(pointer), Some(object)) => {
                let pointer = self.value(pointer)?;
                let (object, Member::Function(function)) = self.bind_member_pointer(object, pointer)? else {
                    return refuse("it calls a data member");
                };
                Ok((function, Some(object), class::is_virtual(self.tu, function)?))
            }
            (Callee::Pointer(pointer) | Callee::Member(pointer), _) => match referent(self.value(pointer)?)?.root {
                Root::Function(function) => Ok((function, None, false)),
                _ => refuse("it calls an unknown function"),
            },
        }
    }

    fn arguments(&mut self, arguments: &'a [&'a Expr<'a>], reversed: bool) -> Run<Arguments> {
        let order = |index| if reversed { arguments.len() - 1 - index } else { index };
        let mut places =
            (0..arguments.len()).map(|index| self.place(arguments[order(index)])).collect::<Run<Arguments>>()?;
        if places.iter().any(|place| place.root == Root::Absolute) {
            return refuse("it binds a reference to a null pointer");
        }
        if reversed {
            places.reverse();
        }
        Ok(places)
    }

    /// The object and those that it is a base of, as far as its dynamic type.
    pub fn dynamic_chain(&mut self, object: Place) -> Run<Vec<Place>> {
        if matches!(object.root, Root::Unknown(_)) {
            return refuse("it needs the dynamic type of an unknown object");
        }
        let outward = |place: &Place| self.derived_object(*place).filter(|_| !self.under_construction.contains(place));
        Ok(std::iter::successors(Some(object), outward).collect())
    }

    fn final_overrider(&mut self, function: FunctionId, object: Place) -> Run<(FunctionId, Place)> {
        for place in self.dynamic_chain(object)?.into_iter().skip(1).rev() {
            let class = self.tu.class_of(self.type_at(place)).expect("only a class has bases");
            for &candidate in class::virtual_functions(self.tu, class)? {
                if class::overrides(self.tu, candidate, function) {
                    return Ok((candidate, place));
                }
            }
        }
        Ok((function, object))
    }

    fn require_constexpr(&mut self, id: FunctionId) -> Run<()> {
        use FunctionFlags as F;
        let Function { flags, kind, .. } = self.tu.functions[id];
        // CUDA lets a device variable have a constructor that is not `constexpr` if it leaves nothing for run time.
        let is_tolerated = self.rules == Rules::StaticData && kind == FunctionKind::Constructor;
        if flags.intersects(F::CONSTEXPR | F::CONSTEVAL | F::DEFAULTED | F::IMPLICIT | F::LAMBDA) || is_tolerated {
            Ok(())
        } else {
            Err(Stop::Function(id, "is not constexpr"))
        }
    }

    /// A function that gets only integers can depend on nothing else.
    fn invoke_memoized(
        &mut self,
        function: FunctionId,
        this: Option<Place>,
        arguments: &[Place],
        result: Destination,
    ) -> Run<Value<'a>> {
        let signature = self.tu.signature_of(function);
        let is_integer = |&ty: &Type| self.tu.int_format(ty).is_some();
        let is_closed = this.is_none() && is_integer(&signature.result) && signature.parameters.iter().all(is_integer);
        if !is_closed || self.rules != Rules::Strict || self.is_speculative {
            return self.invoke(function, this, arguments, result);
        }
        let integer = |&place: &Place| if let Ok(Value::Int(value)) = self.read(place) { value } else { 0 };
        let key = (function, arguments.iter().map(integer).collect());
        if let Some(&known) = self.tu.consteval.calls.get(&key) {
            return Ok(Value::Int(known));
        }
        let allocations = self.allocations;
        let value = self.invoke(function, this, arguments, result)?;
        if let (&Value::Int(value), true) = (&value, allocations == self.allocations) {
            self.tu.consteval.calls.insert(key, value);
        }
        Ok(value)
    }

    fn invoke(
        &mut self,
        id: FunctionId,
        this: Option<Place>,
        arguments: &[Place],
        result: Destination,
    ) -> Run<Value<'a>> {
        self.require_constexpr(id)?;
        self.count_step()?;
        if self.frame.depth >= DEPTH_LIMIT {
            return Err(Stop::Limit("nested calls"));
        }
        let body = function::body_at(self.tu, id, self.pos)
            .probe()?
            .flatten()
            .ok_or(Stop::Function(id, "is not defined yet"))?;
        let (first_local, depth) = (self.locals.len(), self.frame.depth + 1);
        let frame = Frame { this, first_local, result, extension: Lifetime::Block, depth };
        let caller = std::mem::replace(&mut self.frame, frame);
        self.locals.extend(body.parameters.iter().copied().zip(arguments.iter().copied()));
        if let Some(this) = this {
            self.initialize_members(this, body.initializers)?;
        }
        let flow = self.run_block(body.statements)?;
        self.locals.truncate(first_local);
        self.frame = caller;
        let returns_nothing =
            matches!(self.tu.functions[id].kind, FunctionKind::Constructor | FunctionKind::Destructor)
                || self.tu.signature_of(id).result.is_void();
        match flow {
            Flow::Return(value) => Ok(value),
            _ if returns_nothing => Ok(Value::Indeterminate),
            _ => Err(Stop::Function(id, "ends without returning a value")),
        }
    }

    pub fn construct(&mut self, constructor: FunctionId, this: Place, arguments: &'a [&'a Expr<'a>]) -> Run<()> {
        self.require_constexpr(constructor)?;
        let arguments = self.arguments(arguments, false)?;
        self.under_construction.push(this);
        self.invoke(constructor, Some(this), &arguments, Destination::Value)?;
        self.under_construction.pop();
        Ok(())
    }

    pub fn destroy(&mut self, destructor: FunctionId, this: Place) -> Run<()> {
        self.read(this)?;
        self.under_construction.push(this);
        self.invoke(destructor, Some(this), &[], Destination::Value)?;
        self.destroy_members(this, self.tu.class_of_method(destructor).expect("a destructor has a class"))?;
        self.under_construction.pop();
        self.store(this, Value::Dead)
    }
}

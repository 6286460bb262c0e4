//! The state of one evaluation, and the lifetimes of its objects.

use super::value::{Place, Root, Value};
use crate::{Fail, Sem, Tu};
use cxx::*;
use syntax::Pos;

/// Loop iterations and calls.
const STEP_LIMIT: u32 = 1 << 22;
const SPECULATIVE_STEP_LIMIT: u32 = 1 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Strict,
    /// For a variable's bytes at load time, which may also come from `const` variables and from casts of addresses.
    StaticData,
}

/// Why there is no value. Most of these are never shown, so they hold no text of their own.
pub enum Stop {
    Refused(&'static str),
    Variable(VariableId),
    Function(FunctionId, &'static str),
    Limit(&'static str),
    Failed(Fail),
}

pub type Run<T> = Result<T, Stop>;

impl From<Fail> for Stop {
    fn from(failure: Fail) -> Self {
        Stop::Failed(failure)
    }
}

impl Stop {
    /// `None` for what is merely not constant.
    pub fn optional<T>(result: Run<T>) -> Sem<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Stop::Failed(failure)) => Err(failure),
            Err(_) => Ok(None),
        }
    }
}

pub fn refuse<T>(reason: &'static str) -> Run<T> {
    Err(Stop::Refused(reason))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    FullExpression,
    Block,
    /// A temporary that lives as long as the static variable being initialised.
    Static,
    /// From a new-expression for an object, one for an array, or `operator new` with this size.
    New,
    NewArray,
    Allocated(u64),
}

pub struct Object<'a> {
    pub value: Value<'a>,
    pub ty: Type,
    pub serial: u32,
    pub lifetime: Lifetime,
    /// What a static temporary has become.
    pub variable: Option<VariableId>,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub this: Option<Place>,
    /// Where its variables begin in `Machine::locals`.
    pub first_local: usize,
    pub result: Destination,
    /// Of the variable being initialised, and so of the temporaries that it extends.
    pub extension: Lifetime,
    pub depth: u32,
}

/// What a call's `return` does.
#[derive(Clone, Copy)]
pub enum Destination {
    Value,
    Reference,
    Object(Place),
}

pub struct Machine<'t, 'a> {
    pub tu: &'t mut Tu<'a>,
    pub rules: Rules,
    /// The program would otherwise compute the value at run time, and must not be able to tell.
    pub is_speculative: bool,
    pub pos: Pos,
    pub frame: Frame,
    pub objects: Vec<Object<'a>>,
    /// For a reference, the place is the object that it is bound to.
    pub locals: Vec<(VariableId, Place)>,
    /// The variable whose initialiser this is, and its value so far.
    pub subject: Option<(VariableId, Value<'a>)>,
    /// The objects whose constructors or destructors are running.
    pub under_construction: Vec<Place>,
    pub allocations: u32,
    pub elements_made: usize,
    temporaries: Vec<Place>,
    block_objects: Vec<Place>,
    free_objects: Vec<u32>,
    steps: u32,
}

impl<'t, 'a> Machine<'t, 'a> {
    pub fn new(tu: &'t mut Tu<'a>, rules: Rules, pos: Pos) -> Self {
        let frame =
            Frame { this: None, first_local: 0, result: Destination::Value, extension: Lifetime::Block, depth: 0 };
        Machine {
            tu,
            rules,
            is_speculative: false,
            pos,
            frame,
            objects: Vec::new(),
            locals: Vec::new(),
            subject: None,
            under_construction: Vec::new(),
            allocations: 0,
            elements_made: 0,
            temporaries: Vec::new(),
            block_objects: Vec::new(),
            free_objects: Vec::new(),
            steps: 0,
        }
    }

    pub fn count_step(&mut self) -> Run<()> {
        self.count_steps(1)
    }

    pub fn count_steps(&mut self, count: u64) -> Run<()> {
        self.steps = self.steps.saturating_add(count.try_into().unwrap_or(u32::MAX));
        let limit = if self.is_speculative { SPECULATIVE_STEP_LIMIT } else { STEP_LIMIT };
        if self.steps > limit { Err(Stop::Limit("calls and loop iterations")) } else { Ok(()) }
    }

    pub fn require_constant_context(&self) -> Run<()> {
        if self.is_speculative { refuse("it asks whether it is a constant expression") } else { Ok(()) }
    }

    pub fn allocate(&mut self, ty: Type, lifetime: Lifetime, value: Value<'a>) -> Place {
        let mut object = Object { value, ty, serial: 0, lifetime, variable: None };
        let index = self.free_objects.pop().unwrap_or(self.objects.len() as u32);
        match self.objects.get_mut(index as usize) {
            Some(reused) => {
                object.serial = reused.serial;
                *reused = object;
            }
            None => self.objects.push(object),
        }
        self.whole(Root::Object { index, serial: self.objects[index as usize].serial }, ty)
    }

    pub fn object(&mut self, root: Root) -> Option<&mut Object<'a>> {
        let Root::Object { index, serial } = root else { return None };
        self.objects.get_mut(index as usize).filter(|object| object.serial == serial)
    }

    pub fn release(&mut self, root: Root) {
        if let (Root::Object { index, .. }, Some(object)) = (root, self.object(root)) {
            object.serial = object.serial.wrapping_add(1);
            object.value = Value::Dead;
            self.free_objects.push(index);
        }
    }

    /// Has an initialised object destroyed when its time is over.
    pub fn schedule_destruction(&mut self, place: Place, lifetime: Lifetime) {
        match lifetime {
            Lifetime::FullExpression => self.temporaries.push(place),
            Lifetime::Block => self.block_objects.push(place),
            _ => {}
        }
    }

    pub fn full_expression<T>(&mut self, run: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.scope(|machine| &mut machine.temporaries, run)
    }

    pub fn block<T>(&mut self, run: impl FnOnce(&mut Self) -> Run<T>) -> Run<T> {
        self.scope(|machine| &mut machine.block_objects, run)
    }

    #[inline]
    fn scope<T>(
        &mut self,
        objects: impl Fn(&mut Self) -> &mut Vec<Place>,
        run: impl FnOnce(&mut Self) -> Run<T>,
    ) -> Run<T> {
        let (outer_objects, outer_locals) = (objects(self).len(), self.locals.len());
        let result = run(self)?;
        while objects(self).len() > outer_objects {
            let place = objects(self).pop().expect("the list is not empty");
            self.run_destructors(place)?;
            self.release(place.root);
        }
        self.locals.truncate(outer_locals);
        Ok(result)
    }

    /// Whether an expression has a value, without the effects of finding out.
    pub fn is_constant(&mut self, expr: &'a Expr<'a>) -> Run<bool> {
        let mut trial = Machine::new(self.tu, self.rules, self.pos);
        trial.frame = self.frame;
        trial.objects = self.objects.iter().map(|object| Object { value: object.value.clone(), ..*object }).collect();
        trial.locals.clone_from(&self.locals);
        trial.subject.clone_from(&self.subject);
        Ok(match Stop::optional(trial.contents(expr))? {
            Some(Value::Pointer(place)) => matches!(place.root, Root::String(_)),
            value => value.is_some(),
        })
    }
}

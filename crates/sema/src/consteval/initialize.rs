//! The beginnings and ends of objects.

use super::machine::{Destination, Lifetime, Machine, Run, refuse};
use super::value::{Place, Root, Value};
use crate::{class, special, variable};
use cxx::*;

impl<'a> Machine<'_, 'a> {
    pub fn materialize(&mut self, initializer: &'a Expr<'a>, ty: Type, lifetime: Lifetime) -> Run<Place> {
        let place = self.allocate(ty, lifetime, Value::Indeterminate);
        self.initialize(place, initializer)?;
        self.schedule_destruction(place, lifetime);
        Ok(place)
    }

    /// A variable of a block, or of a `Let`.
    pub fn create_local(&mut self, id: VariableId, lifetime: Lifetime) -> Run<()> {
        let Variable { storage, flags, .. } = self.tu.variables[id];
        if storage != Storage::Automatic {
            return if super::is_usable(self.tu, id)? { Ok(()) } else { refuse("it declares a static variable") };
        }
        let initializer = variable::initializer(self.tu, id)?;
        let ty = self.tu.variables[id].ty;
        let outer = std::mem::replace(&mut self.frame.extension, lifetime);
        let place = match self.tu.referent(ty) {
            Some(referent) => self.whole(Root::Unknown(Some(id)), referent),
            None => self.allocate(ty, lifetime, Value::Indeterminate),
        };
        let local = self.locals.len();
        self.locals.push((id, place));
        let run = |machine: &mut Self| match (initializer, machine.tu.variables[id].value) {
            (None, _) => Ok(()),
            (Some(bound), _) if machine.tu.is_reference(ty) => {
                machine.place(bound).map(|to| machine.locals[local].1 = to)
            }
            (_, Some(known)) if flags.contains(VariableFlags::CONSTEXPR) => {
                machine.thaw(known, ty).and_then(|value| machine.store(place, value))
            }
            (Some(initializer), _) => machine.initialize(place, initializer),
        };
        if lifetime == Lifetime::Block {
            self.full_expression(run)?
        } else {
            run(self)?
        }
        if !self.tu.is_reference(ty) {
            self.schedule_destruction(place, lifetime);
        }
        self.frame.extension = outer;
        Ok(())
    }

    /// Initialises an object or binds a reference member.
    pub fn initialize(&mut self, place: Place, expr: &'a Expr<'a>) -> Run<()> {
        let ty = self.type_at(place);
        let value = match expr.kind {
            // Whatever zero-initialisation went before still holds.
            ExprKind::Uninitialized => return self.slot(place).map(drop),
            _ if self.tu.is_reference(ty) => match self.place(expr)? {
                bound if bound.root == Root::Absolute => return refuse("it binds a reference to a null pointer"),
                bound => Value::Pointer(bound),
            },
            _ if expr.is_glvalue() || !self.is_object_type(expr.ty) => self.value(expr)?,
            ExprKind::Constant(_) | ExprKind::Zero | ExprKind::Load(_) | ExprKind::Builtin(_) => self.value(expr)?,
            _ => return self.initialize_in_place(place, expr),
        };
        self.store(place, value)
    }

    fn initialize_in_place(&mut self, place: Place, expr: &'a Expr<'a>) -> Run<()> {
        self.pos = expr.pos;
        self.slot(place)?;
        match expr.kind {
            ExprKind::Call(call) => self.call(call, expr.ty, Destination::Object(place)).map(drop),
            ExprKind::Construct { constructor, arguments, zero_first } => {
                if zero_first {
                    self.store(place, Value::Zero)?;
                }
                self.construct(constructor, place, arguments)
            }
            ExprKind::Aggregate(parts) => {
                let class = self.tu.class_of(expr.ty).expect("other aggregates are scalars");
                let steps = self.parts_of(class)?;
                steps.zip(parts).try_for_each(|(step, part)| self.initialize_part(place, step, part))
            }
            ExprKind::Union(field, member) => self.initialize_part(place, Step::Field(field), member),
            ExprKind::Array { elements, filler } => self.initialize_array(place, elements, filler),
            ExprKind::ArrayLoop { index, element } => (0..self.length_of(place)).try_for_each(|at| {
                self.full_expression(|machine| {
                    let counter =
                        machine.allocate(machine.tu.size_type(), Lifetime::FullExpression, Value::Int(at.into()));
                    machine.schedule_destruction(counter, Lifetime::FullExpression);
                    machine.locals.push((index, counter));
                    machine.initialize_part(place, Step::Element(at), element)
                })
            }),
            _ => self.through(expr, |machine, operand| machine.initialize(place, operand)),
        }
    }

    /// The steps to a class's bases and then its fields.
    fn parts_of(&mut self, class: ClassId) -> Run<impl DoubleEndedIterator<Item = Step> + use<'a>> {
        let fields = class::fields(self.tu, class, self.pos)?;
        let bases = 0..self.tu.classes[class].bases.len() as u32;
        Ok(bases.map(Step::Base).chain(fields.iter().copied().map(Step::Field)))
    }

    fn initialize_part(&mut self, whole: Place, step: Step, expr: &'a Expr<'a>) -> Run<()> {
        let place = self.subobject(whole, step)?;
        let ExprKind::MemberDefault(default) = expr.kind else { return self.initialize(place, expr) };
        let outer = self.frame.this.replace(whole);
        self.under_construction.push(whole);
        self.initialize(place, default)?;
        self.frame.this = outer;
        self.under_construction.pop();
        Ok(())
    }

    fn length_of(&self, array: Place) -> u64 {
        if let TypeKind::Array(_, Some(length)) = self.tu.kind(self.type_at(array)) { length } else { 0 }
    }

    fn initialize_array(&mut self, array: Place, elements: &[&'a Expr<'a>], filler: Option<&'a Expr<'a>>) -> Run<()> {
        let (mut written, length) = (0, self.length_of(array));
        if elements.len() as u64 > length {
            return refuse("an array has more initialisers than elements");
        }
        // Literals need no place of their own, and tables are mostly literals.
        let is_literal = |expr: &Expr| matches!(expr.kind, ExprKind::Constant(_) | ExprKind::Zero);
        let literal_filler = filler.filter(|filler| is_literal(filler));
        if literal_filler.is_some() || filler.is_none() {
            let literals = elements.iter().take_while(|element| is_literal(element));
            let first = literals.map(|element| self.value(element)).collect::<Run<Vec<_>>>()?;
            written = first.len();
            let rest = literal_filler.map_or(Ok(Value::Indeterminate), |filler| self.value(filler))?;
            self.store(array, Value::array(first, rest))?;
        }
        for (index, element) in elements.iter().enumerate().skip(written) {
            self.initialize_part(array, Step::Element(index as u64), element)?;
        }
        let filler = filler.filter(|filler| !is_literal(filler) && !matches!(filler.kind, ExprKind::Uninitialized));
        let Some(filler) = filler else { return Ok(()) };
        self.count_steps(length - elements.len() as u64)?;
        (elements.len() as u64..length).try_for_each(|index| self.initialize_part(array, Step::Element(index), filler))
    }

    /// A constructor's initialisers.
    pub fn initialize_members(&mut self, this: Place, initializers: &'a [Initializer<'a>]) -> Run<()> {
        for initializer in initializers {
            let place = match initializer.target {
                Subobject::Whole => this,
                Subobject::Base(index) => self.subobject(this, Step::Base(index))?,
                Subobject::Field(fields) => {
                    fields.iter().try_fold(this, |outer, &field| self.subobject(outer, Step::Field(field)))?
                }
                Subobject::VirtualBase(_) => return refuse("it constructs a virtual base"),
            };
            self.full_expression(|machine| machine.initialize(place, initializer.value))?;
        }
        Ok(())
    }

    pub fn run_destructors(&mut self, place: Place) -> Run<()> {
        let ty = self.type_at(place);
        let class = self.tu.innermost_element(ty);
        if !self.tu.is_class(class) {
            return Ok(());
        }
        let Some(destructor) = special::destructor(self.tu, class, self.pos)? else { return Ok(()) };
        if !self.tu.is_array(ty) {
            return self.destroy(destructor, place);
        }
        (0..self.length_of(place)).rev().try_for_each(|index| {
            self.subobject(place, Step::Element(index)).and_then(|element| self.run_destructors(element))
        })
    }

    /// What follows a destructor's statements.
    pub fn destroy_members(&mut self, this: Place, class: ClassId) -> Run<()> {
        if self.tu.classes[class].is_union {
            return Ok(());
        }
        for step in self.parts_of(class)?.rev() {
            let part = self.subobject(this, step)?;
            let is_anonymous_union = matches!(step, Step::Field(field) if self.tu.fields[field].name.is_none())
                && self.tu.class_of(self.type_at(part)).is_some_and(|class| self.tu.classes[class].is_union);
            if !is_anonymous_union {
                self.run_destructors(part)?;
            }
        }
        Ok(())
    }
}

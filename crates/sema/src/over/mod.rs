//! Overload resolution [over.match].

pub(crate) mod address;
mod builtin;
mod compare;
pub(crate) mod operator;

use crate::class::{access, hierarchy};
use crate::conv::{self, Allow, Binding, Rank, Route, Sequence};
use crate::prelude::*;
use crate::template::function::Rejection;
use crate::template::{self, Written};
use crate::{function, special};
use std::cmp::Ordering;

/// How many rejected candidates an error explains.
const MOST_NOTES: usize = 6;

/// The one item that is `Greater` than every other.
pub(crate) fn best<T>(items: &[T], mut compare: impl FnMut(&T, &T) -> Sem<Ordering>) -> Sem<Option<&T>> {
    let mut champion = 0;
    for challenger in 1..items.len() {
        if compare(&items[champion], &items[challenger])? != Ordering::Greater {
            champion = challenger;
        }
    }
    for earlier in items.iter().take(champion) {
        if compare(&items[champion], earlier)? != Ordering::Greater {
            return Ok(None);
        }
    }
    Ok(items.get(champion))
}

#[derive(Clone, Copy)]
pub(crate) enum Object<'a> {
    /// The candidates are not members.
    None,
    /// They are, but there is no object.
    Absent,
    Given(&'a Expr<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Call<'r, 'a> {
    pub env: Env,
    pub object: Object<'a>,
    pub arguments: &'r [Operand<'a>],
    pub explicit: Option<&'a [Written<'a>]>,
    /// What the first argument's conversion may use.
    pub first: Allow,
    pub allows_explicit: bool,
    pub constructing: Option<ClassId>,
    /// The object is the one that was written, and not the base of it that a qualifier names.
    pub is_by_object: bool,
    pub pos: Pos,
}

impl<'r, 'a> Call<'r, 'a> {
    pub fn new(env: Env, arguments: &'r [Operand<'a>], pos: Pos) -> Self {
        Call {
            env,
            object: Object::None,
            arguments,
            explicit: None,
            first: Allow::USER,
            allows_explicit: true,
            constructing: None,
            is_by_object: false,
            pos,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Candidate {
    /// `None` for a built-in operator.
    pub function: Option<FunctionId>,
    pub home: Option<ClassId>,
    pub access: Access,
    /// The object's comes first, if the call has a place for one.
    pub conversions: SmallVec<[Sequence; 3]>,
    /// From a conversion function's result to the type that is wanted.
    pub second: Option<Sequence>,
    pub is_rewritten: bool,
    pub is_reversed: bool,
    /// A built-in operator's parameters.
    pub operands: [Type; 2],
}

impl Candidate {
    fn new(function: Option<FunctionId>, conversions: SmallVec<[Sequence; 3]>) -> Self {
        let (access, operands) = (Access::Public, [Type::VOID; 2]);
        Candidate {
            function,
            home: None,
            access,
            conversions,
            second: None,
            is_rewritten: false,
            is_reversed: false,
            operands,
        }
    }
}

#[derive(Default)]
pub(crate) struct Set {
    viable: SmallVec<[Candidate; 2]>,
    rejected: SmallVec<[(Callable, Rejection); MOST_NOTES]>,
    has_object: bool,
    later: Vec<(FunctionId, Later)>,
}

/// A candidate that is declared after the call, which an earlier instantiation would have missed.
#[derive(Clone, Copy)]
struct Later {
    call: Pos,
    subject: Pos,
    declared: Pos,
}

impl Set {
    pub fn is_empty(&self) -> bool {
        self.viable.is_empty()
    }

    fn reject(&mut self, callable: Callable, why: Rejection) {
        if self.rejected.len() < MOST_NOTES {
            self.rejected.push((callable, why));
        } else if let Some(farthest) = self.rejected.iter_mut().min_by_key(|(_, why)| why.nearness())
            && farthest.1.nearness() < why.nearness()
        {
            *farthest = (callable, why);
        }
    }

    pub fn add<'a>(&mut self, tu: &mut Tu<'a>, call: &Call<'_, 'a>, overloads: &[Overload]) -> Sem<()> {
        let mut has_perfect = false;
        for &overload in overloads.iter().filter(|_| call.explicit.is_none()) {
            if let Callable::Function(function) = overload.callable
                && let Some(candidate) = self.add_function(tu, call, function, overload)?
            {
                has_perfect |= is_perfect(tu, call, candidate)?;
                self.later.extend(Later::of(tu, call, overload).map(|later| (function, later)));
            }
        }
        // No template can beat a perfect match, and trying one could recurse into what is being worked out.
        for &overload in overloads.iter().filter(|_| !has_perfect) {
            if let Callable::Template(template) = overload.callable {
                let count = self.viable.len();
                let added = self.add_template(tu, call, template, overload);
                if let Some(function) = self.viable.get(count).and_then(|candidate| candidate.function) {
                    self.later.extend(Later::of(tu, call, overload).map(|later| (function, later)));
                } else if added.is_err() {
                    Later::of(tu, call, overload).into_iter().for_each(|later| later.rely(tu));
                }
                added?;
            }
        }
        Ok(())
    }

    fn add_template<'a>(
        &mut self,
        tu: &mut Tu<'a>,
        call: &Call<'_, 'a>,
        template: TemplateId,
        overload: Overload,
    ) -> Sem<()> {
        let site = template::site(tu, template)?;
        let is_explicit = site.specs().is_some_and(|specs| {
            specs.specifiers.contains(ast::Specifiers::EXPLICIT) && specs.explicit_condition.is_none()
        });
        if is_explicit && !call.allows_explicit {
            return Ok(());
        }
        let first = site.function().and_then(|function| function.parameters.first());
        if let (Object::Given(object), Some(function)) = (call.object, site.function())
            && !conv::standard::keeps_qualifiers(object.ty, Type::VOID.with(function.qualifiers))
            && !site.specifiers().intersects(ast::Specifiers::STATIC | ast::Specifiers::CONSTEXPR)
            && !first.is_some_and(|first| first.specs.specifiers.contains(ast::Specifiers::THIS))
        {
            self.reject(overload.callable, Rejection::Object);
            return Ok(());
        }
        let with_object: Vec<_>;
        let arguments = match call.object {
            Object::Given(object)
                if first.is_some_and(|first| first.specs.specifiers.contains(ast::Specifiers::THIS)) =>
            {
                with_object = [&[object.into()], call.arguments].concat();
                &with_object
            }
            _ => call.arguments,
        };
        match template::function::for_call(
            tu,
            call.env,
            template,
            call.explicit.unwrap_or_default(),
            (arguments, call.first),
            call.pos,
        )? {
            Ok(function) => _ = self.add_function(tu, call, function, overload)?,
            Err(why) => self.reject(overload.callable, why),
        }
        Ok(())
    }

    pub fn add_function<'a>(
        &mut self,
        tu: &mut Tu<'a>,
        call: &Call<'_, 'a>,
        function: FunctionId,
        overload: Overload,
    ) -> Sem<Option<&mut Candidate>> {
        if !call.allows_explicit && tu.functions[function].flags.contains(FunctionFlags::EXPLICIT) {
            return Ok(None);
        }
        self.has_object |= !matches!(call.object, Object::None);
        match conversions(tu, call, function, overload)? {
            Ok(conversions) => {
                self.viable.push(Candidate {
                    home: overload.home,
                    access: overload.access,
                    ..Candidate::new(Some(function), conversions)
                });
                Ok(self.viable.last_mut())
            }
            Err(why) => {
                self.reject(Callable::Function(function), why);
                Ok(None)
            }
        }
    }

    /// `None` if there is no viable candidate, or no single best.
    pub fn best(&mut self, tu: &mut Tu) -> Sem<Option<Candidate>> {
        // A defaulted move that is deleted takes no part, so copying serves instead.
        let mut index = 0;
        while let Some(candidate) = self.viable.get(index) {
            match candidate.function.filter(|&function| tu.functions[function].flags.contains(FunctionFlags::DEFAULTED))
            {
                Some(function) if special::is_move(tu, function) && function::is_deleted(tu, function)? => {
                    _ = self.viable.remove(index)
                }
                _ => index += 1,
            }
        }
        let has_object = self.has_object;
        let best = best(&self.viable, |a, b| compare::candidates(tu, a, b, has_object))?;
        let deciding = best.map_or(&self.viable[..], std::slice::from_ref);
        for &(function, later) in &self.later {
            if deciding.iter().any(|candidate| candidate.function == Some(function)) {
                later.rely(tu);
            }
        }
        Ok(best.cloned())
    }

    fn least_bad(&self) -> Sem<Option<Candidate>> {
        Ok(best(&self.viable, |a, b| Ok(crate::leniency::by_worst(&a.conversions, &b.conversions)))?.cloned())
    }

    /// The best candidate, which must be accessible and not deleted. `subject` says what is being called.
    pub fn choose<'a>(
        &mut self,
        tu: &mut Tu<'a>,
        call: &Call<'_, 'a>,
        subject: impl Into<Detail<'a>>,
    ) -> Sem<Candidate> {
        let chosen = match self.best(tu)? {
            None if crate::leniency::settles_ambiguity(tu, call.env) => self.least_bad()?,
            chosen => chosen,
        };
        let Some(best) = chosen else { return Err(self.failure(tu, call, subject.into())) };
        if let Some(function) = best.function {
            let cxx::Function { name, kind, .. } = tu.functions[function];
            access::check(tu, call.env, best.home, best.access, name, call.pos)?;
            if let (Object::Given(object), FunctionKind::Method) = (call.object, kind)
                && let Some(class) = tu.class_of(object.ty)
                && call.is_by_object
            {
                access::check_object(tu, call.env, class, best.home, best.access, name, call.pos)?;
            }
        }
        Ok(best)
    }

    #[cold]
    fn failure<'a>(&self, tu: &mut Tu<'a>, call: &Call<'_, 'a>, subject: Detail<'a>) -> Fail {
        let types: SmallVec<[Type; 8]> =
            call.arguments.iter().map(|argument| argument.as_expr().map_or(Type::AUTO, |value| value.ty)).collect();
        let (arguments, mut notes) = (Detail::Arguments(tu.list(&types)), Vec::new());
        let problem = if self.viable.is_empty() {
            let mut rejected = self.rejected.clone();
            rejected.sort_by_key(|&(callable, why)| {
                (std::cmp::Reverse(why.nearness()), tu.is_system(place_of(tu, callable)))
            });
            notes.extend(rejected.iter().map(|&(callable, why)| note(tu, callable, why)));
            problem!(tu, call.pos, "no overload of {} takes the arguments {}", subject, arguments)
        } else {
            let functions = self.viable.iter().filter_map(|candidate| candidate.function).take(MOST_NOTES);
            notes.extend(
                functions.map(|function| problem!(tu, tu.functions[function].pos, "{} is a candidate", function)),
            );
            problem!(tu, call.pos, "the call of {} with the arguments {} is ambiguous", subject, arguments)
        };
        tu.problems[problem].notes = tu.list(&notes);
        Fail::IllFormed(problem)
    }
}

impl Rejection {
    /// How far the candidate got.
    fn nearness(self) -> usize {
        match self {
            Rejection::Arity => 0,
            Rejection::Deduction(index) => 1 + 3 * index,
            Rejection::Conversion(index, _) => 2 + 3 * index,
            Rejection::Substitution(_) => 3,
            Rejection::Object | Rejection::Constraints => usize::MAX,
        }
    }
}

fn place_of(tu: &Tu, callable: Callable) -> Pos {
    match callable {
        Callable::Function(function) => tu.functions[function].pos,
        Callable::Template(template) => tu.templates[template].pos,
    }
}

fn note(tu: &mut Tu, callable: Callable, why: Rejection) -> crate::problem::ProblemId {
    let pos = place_of(tu, callable);
    match why {
        Rejection::Arity if let Callable::Function(function) = callable => {
            let count = tu.signature_of(function).parameters.len();
            problem!(
                tu,
                pos,
                "this candidate, {}, has {} parameter{}",
                function,
                count,
                if count == 1 { "" } else { "s" }
            )
        }
        Rejection::Arity => problem!(tu, pos, "this candidate takes another number of arguments"),
        Rejection::Deduction(index) => {
            problem!(tu, pos, "this candidate's template arguments cannot be deduced from argument {}", index + 1)
        }
        Rejection::Conversion(index, ty) => {
            problem!(tu, pos, "this candidate needs argument {} to convert to {}", index + 1, ty)
        }
        Rejection::Object => problem!(tu, pos, "this candidate cannot be called on the object"),
        Rejection::Constraints => problem!(tu, pos, "this candidate's constraints are not satisfied"),
        Rejection::Substitution(fail) => {
            let context = problem!(tu, pos, "this candidate is rejected");
            tu.with_context(fail, context).problem()
        }
    }
}

impl Later {
    fn of(tu: &Tu, call: &Call, overload: Overload) -> Option<Later> {
        // Any other body is instantiated at the end of the file.
        let is_needed_early = |function: FunctionId| {
            tu.functions[function].flags.contains(FunctionFlags::CONSTEXPR)
                || function::placeholder_result(tu, function).is_some()
        };
        let matters = overload.pos > call.pos
            && overload.home.is_none()
            && tu.current_function(call.env).is_none_or(is_needed_early);
        matters.then(|| Later {
            call: call.pos,
            subject: crate::point::newest_among(tu, call.arguments),
            declared: overload.pos,
        })
    }

    fn rely(self, tu: &mut Tu) {
        crate::point::order::note_reliance(tu, self.call, self.subject, self.declared);
    }
}

fn is_perfect<'a>(tu: &mut Tu<'a>, call: &Call<'_, 'a>, candidate: &Candidate) -> Sem<bool> {
    let object = if let Object::Given(object) = call.object { Some(Operand::Expr(object)) } else { None };
    let conversions = &candidate.conversions[usize::from(matches!(call.object, Object::Absent))..];
    let is_exact = |(operand, sequence): (Operand, &Sequence)| {
        let Some(value) =
            operand.as_expr().filter(|_| sequence.route == Route::Standard && sequence.rank == Rank::Identity)
        else {
            return false;
        };
        sequence.reference.is_none_or(|binding| {
            binding.referent == value.ty
                && (binding.is_plain_object || binding.is_rvalue_reference != (value.category == Category::Lvalue))
        })
    };
    let Some(function) = candidate
        .function
        .filter(|_| object.into_iter().chain(call.arguments.iter().copied()).zip(conversions).all(is_exact))
    else {
        return Ok(false);
    };
    let is_own = call.constructing.is_none_or(|class| tu.class_of_method(function) == Some(class));
    Ok(is_own && !(special::is_move(tu, function) && function::is_deleted(tu, function)?))
}

fn object_conversion(tu: &Tu, object: &Expr, function: FunctionId, home: Option<ClassId>) -> Option<Sequence> {
    let signature = tu.signature_of(function);
    let referent = home.map_or(object.ty.unqualified(), |home| tu.classes[home].ty).with(signature.qualifiers);
    let is_rvalue_reference = signature.ref_qualifier == RefQualifier::Rvalue;
    let binding =
        Binding { referent, is_rvalue_reference, is_plain_object: signature.ref_qualifier == RefQualifier::None };
    let binds = binding.is_plain_object
        || if object.category == Category::Lvalue {
            !is_rvalue_reference
        } else {
            conv::reference::takes_rvalues(binding)
        };
    let rank = if referent.unqualified() == object.ty.unqualified() { Rank::Identity } else { Rank::Conversion };
    (binds && conv::standard::keeps_qualifiers(object.ty, referent))
        .then(|| Sequence { reference: Some(binding), ..Sequence::standard(rank, object.ty, referent) })
}

/// Whether the constructor's first parameter is a reference to `class` or to a base of it that derives from its own class.
fn is_copy_like(tu: &Tu, constructor: FunctionId, class: ClassId) -> bool {
    let first = tu.signature_of(constructor).parameters.first().and_then(|&first| tu.class_of(tu.referent(first)?));
    first.zip(tu.class_of_method(constructor)).is_some_and(|(first, own)| {
        (first == own || hierarchy::has_base(tu, first, own))
            && (first == class || hierarchy::has_base(tu, class, first))
    })
}

fn conversions<'a>(
    tu: &mut Tu<'a>,
    call: &Call<'_, 'a>,
    function: FunctionId,
    overload: Overload,
) -> Sem<Result<SmallVec<[Sequence; 3]>, Rejection>> {
    let (kind, mut parameters) = (tu.functions[function].kind, tu.signature_of(function).parameters);
    let mut first = Allow { explicit: false, ..call.first };
    let count = call.arguments.len() + usize::from(kind == FunctionKind::ExplicitObject);
    if !function::takes(tu, function, count) || function::lacks_default_yet(tu, function, count, call.pos) {
        return Ok(Err(Rejection::Arity));
    }
    if let Some(class) =
        call.constructing.filter(|&class| call.arguments.len() == 1 && is_copy_like(tu, function, class))
    {
        if tu.class_of_method(function) != Some(class) {
            return Ok(Err(Rejection::Arity));
        }
        first = call.first;
    } else if call.constructing.is_some() && matches!(call.arguments, [Operand::Braced(..)]) {
        first = Allow::USER;
    }
    if !function::is_satisfied(tu, function)? {
        return Ok(Err(Rejection::Constraints));
    }
    let mut all = SmallVec::new();
    let object = match (call.object, kind) {
        (Object::None, _) => None,
        (Object::Given(object), FunctionKind::ExplicitObject) => {
            Some(conv::implicit(tu, call.env, object.into(), parameters[0], Allow::USER)?)
        }
        (Object::Given(object), FunctionKind::Method) => Some(object_conversion(tu, object, function, overload.home)),
        _ => Some(Some(Sequence::ANY)),
    };
    match object {
        Some(None) => return Ok(Err(Rejection::Object)),
        object => all.extend(object.flatten()),
    }
    parameters = &parameters[usize::from(kind == FunctionKind::ExplicitObject)..];
    for (index, &argument) in call.arguments.iter().enumerate() {
        all.push(match parameters.get(index) {
            None if matches!(argument, Operand::Braced(..)) => return Ok(Err(Rejection::Arity)),
            None => Sequence::ELLIPSIS,
            Some(&parameter) => {
                match conv::implicit(tu, call.env, argument, parameter, if index == 0 { first } else { Allow::USER })? {
                    Some(sequence) => sequence,
                    None => return Ok(Err(Rejection::Conversion(index, parameter))),
                }
            }
        });
    }
    Ok(Ok(all))
}

/// The candidate that calling the set chooses.
pub(crate) fn choose<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    set: &OverloadSet<'a>,
    arguments: &[Operand<'a>],
) -> Sem<(FunctionId, Option<ClassId>)> {
    let object = match set.object {
        Some(object) => Object::Given(object),
        None if set.overloads.iter().any(|overload| overload.home.is_some()) => Object::Absent,
        None => Object::None,
    };
    let (call, mut candidates) = (
        Call { object, explicit: set.explicit, is_by_object: !set.is_qualified, ..Call::new(env, arguments, set.pos) },
        Set::default(),
    );
    candidates.add(tu, &call, set.overloads)?;
    let best = candidates.choose(tu, &call, set.name)?;
    best.function
        .map_or_else(|| fatal!(tu, set.pos, "{} is not a function", set.name), |function| Ok((function, best.home)))
}

pub(crate) fn require_usable(tu: &mut Tu, function: FunctionId, pos: Pos) -> Sem<FunctionId> {
    // An explicit specialisation may replace a deleted template, or be deleted itself.
    if function::is_deleted(tu, function)? || function::redeclaration::may_be_deleted_later(tu, function) {
        function::redeclaration::gather(tu, function)?;
        if function::is_deleted(tu, function)? {
            return fail!(tu, pos, "{} is deleted", function);
        }
    }
    Ok(function)
}

pub(crate) fn resolve<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    set: &OverloadSet<'a>,
    arguments: &[Operand<'a>],
) -> Sem<FunctionId> {
    let (function, _) = choose(tu, env, set, arguments)?;
    require_usable(tu, function, set.pos)
}

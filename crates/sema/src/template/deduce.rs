//! Deducing template arguments by matching a pattern against a type [temp.deduct.type].
//!
//! Only the pattern's parameters are variables. In partial ordering the other side has parameters too, which are then
//! types like any other.

use super::arguments::{Binder, Written};
use crate::prelude::*;
use cxx::Param;

#[derive(Clone)]
pub(crate) struct Deduction {
    pub slots: SmallVec<[Option<Arg>; 8]>,
    is_pack: SmallVec<[bool; 8]>,
    /// For each parameter, whether its value came from an array's bound and so has no type of its own.
    from_bound: SmallVec<[bool; 8]>,
    /// A class's parameters and then its constructor's share the slots: this many come before those of depth 1.
    outer_count: usize,
    /// The depth of the parameters `T` for which `T&&` is a forwarding reference.
    forwarding_depth: u16,
    /// A template template parameter has matched only because its argument has more parameters, with defaults.
    pub uses_defaults: bool,
}

impl Deduction {
    pub fn new(parameters: &[ast::TemplateParameter]) -> Self {
        Deduction { forwarding_depth: 0, ..Self::nested(parameters, &[]) }
    }

    pub fn nested(outer: &[ast::TemplateParameter], inner: &[ast::TemplateParameter]) -> Self {
        let is_pack = outer.iter().chain(inner).map(|parameter| parameter.is_pack).collect();
        Deduction { forwarding_depth: 1, ..Self::of_packs(is_pack, outer.len()) }
    }

    pub fn of_one() -> Self {
        Self::of_packs(smallvec::smallvec![false], 1)
    }

    fn of_packs(is_pack: SmallVec<[bool; 8]>, outer_count: usize) -> Self {
        let count = is_pack.len();
        Deduction {
            slots: smallvec::smallvec![None; count],
            is_pack,
            from_bound: smallvec::smallvec![false; count],
            outer_count,
            forwarding_depth: 0,
            uses_defaults: false,
        }
    }

    pub fn is_forwarded(&self, tu: &Tu, referent: Type) -> bool {
        referent.qualifiers().is_empty()
            && matches!(tu.kind(referent), TypeKind::Param(param) if param.depth == self.forwarding_depth)
    }

    fn slot(&self, param: Param) -> usize {
        usize::from(param.index) + if param.depth == 0 { 0 } else { self.outer_count }
    }

    fn assign(&mut self, tu: &Tu, slot: usize, arg: Arg) -> bool {
        match self.slots.get_mut(slot) {
            None => false,
            Some(empty @ None) => {
                *empty = Some(arg);
                true
            }
            Some(Some(known)) if self.from_bound[slot] && same_value(tu, *known, arg) => {
                *known = arg;
                true
            }
            Some(Some(known)) => *known == arg,
        }
    }

    pub fn bound(&mut self, tu: &mut Tu, pattern: Arg, length: u64) -> bool {
        let Arg::ValueParam(param) = pattern else { return true };
        let (slot, value) = (self.slot(param), tu.int_arg(length.into(), tu.size_type()));
        match self.slots[slot] {
            Some(known) => same_value(tu, known, value),
            None => {
                self.from_bound[slot] = true;
                self.assign(tu, slot, value)
            }
        }
    }

    pub fn ty(&mut self, tu: &mut Tu, pattern: Type, actual: Type) -> bool {
        if !tu.is_dependent(pattern) {
            return pattern == actual;
        }
        match (tu.kind(pattern), tu.kind(actual)) {
            (TypeKind::Param(param), _) => {
                actual.qualifiers().contains(pattern.qualifiers())
                    && !matches!(tu.kind(actual), TypeKind::Expansion(_))
                    && self.assign(tu, self.slot(param), Arg::Type(actual.without(pattern.qualifiers())))
            }
            (TypeKind::DependentMember(..) | TypeKind::Opaque(_), _) => true,
            (TypeKind::Specialization(Arg::Template(alias), _), _)
                if tu.templates[alias].kind == TemplateKind::Alias =>
            {
                true
            }
            (TypeKind::Array(_, own), TypeKind::Array(_, length)) => {
                own == length && self.elements(tu, pattern, actual)
            }
            (TypeKind::DependentArray(_, bound), TypeKind::Array(_, Some(length))) => {
                self.elements(tu, pattern, actual) && self.bound(tu, bound, length)
            }
            (TypeKind::DependentArray(_, bound), TypeKind::DependentArray(_, length)) => {
                self.elements(tu, pattern, actual) && self.arg(tu, bound, length)
            }
            _ if pattern.qualifiers() != actual.qualifiers() => false,
            (TypeKind::Pointer(pattern), TypeKind::Pointer(actual))
            | (TypeKind::LvalueReference(pattern), TypeKind::LvalueReference(actual))
            | (TypeKind::RvalueReference(pattern), TypeKind::RvalueReference(actual)) => self.ty(tu, pattern, actual),
            (TypeKind::MemberPointer { class, member }, TypeKind::MemberPointer { class: owner, member: actual }) => {
                self.ty(tu, class, owner) && self.ty(tu, member, actual)
            }
            (TypeKind::Function(pattern), TypeKind::Function(actual)) => self.signature(tu, pattern, actual),
            (TypeKind::Specialization(template, patterns), TypeKind::Specialization(actual, args)) => {
                self.arg(tu, template, actual) && self.args(tu, patterns, args)
            }
            (TypeKind::Specialization(template, patterns), TypeKind::Class(class)) => {
                tu.classes[class].instance.is_some_and(|instance| {
                    let is_open = matches!(template, Arg::TemplateParam(_));
                    let args = if is_open { self.without_defaults(tu, patterns, instance) } else { instance.args };
                    self.arg(tu, template, Arg::Template(instance.template)) && self.args(tu, patterns, args)
                })
            }
            _ => false,
        }
    }

    /// `C<T>` matches a specialisation that has more arguments, in case those are defaults [temp.arg.template].
    /// Substitution then shows whether they are.
    fn without_defaults(&mut self, tu: &mut Tu, patterns: Args, instance: cxx::Instance) -> Args {
        let (count, args) = (tu.args(patterns).len(), tu.args(instance.args));
        let is_pack = |arg: &Arg| matches!(arg, Arg::Pack(_) | Arg::Expansion(_));
        if !tu.since(Dialect::Cxx17)
            || count >= args.len()
            || tu.args(patterns).iter().chain(&args[..=count]).any(is_pack)
        {
            return instance.args;
        }
        self.uses_defaults = true;
        tu.intern_args(&args[..count])
    }

    fn elements(&mut self, tu: &mut Tu, pattern: Type, actual: Type) -> bool {
        tu.element(pattern).zip(tu.element(actual)).is_some_and(|(pattern, actual)| self.ty(tu, pattern, actual))
    }

    fn signature(&mut self, tu: &mut Tu, pattern: &Signature, actual: &Signature) -> bool {
        let noexcept = actual.noexcept_if.unwrap_or_else(|| tu.int_arg(actual.noexcept.into(), Type::BOOL));
        (pattern.variadic, pattern.qualifiers, pattern.ref_qualifier, pattern.is_vectorcall)
            == (actual.variadic, actual.qualifiers, actual.ref_qualifier, actual.is_vectorcall)
            && pattern
                .noexcept_if
                .map_or(pattern.noexcept == actual.noexcept, |condition| self.arg(tu, condition, noexcept))
            && self.ty(tu, pattern.result, actual.result)
            && self.parameters(tu, pattern.parameters, actual.parameters)
    }

    pub fn parameters(&mut self, tu: &mut Tu, patterns: &[Type], actuals: &[Type]) -> bool {
        let (patterns, actuals) = (as_args(tu, patterns), as_args(tu, actuals));
        self.list(tu, &patterns, &actuals)
    }

    pub fn args(&mut self, tu: &mut Tu, patterns: Args, actuals: Args) -> bool {
        let has_pack = |args: Args| tu.args(args).iter().any(|arg| matches!(arg, Arg::Pack(_)));
        if has_pack(patterns) || has_pack(actuals) {
            self.list(tu, &tu.flatten(patterns), &tu.flatten(actuals))
        } else {
            self.list(tu, tu.args(patterns), tu.args(actuals))
        }
    }

    fn list(&mut self, tu: &mut Tu, patterns: &[Arg], actuals: &[Arg]) -> bool {
        let is_expansion = |arg: &Arg| matches!(arg, Arg::Expansion(_));
        let (fixed, tail) = match patterns.split_last() {
            Some((&Arg::Expansion(pattern), fixed)) => (fixed, Some(tu.args(pattern)[0])),
            _ => (patterns, None),
        };
        // An expansion before the end makes the whole list a non-deduced context.
        if fixed.iter().any(is_expansion) {
            return true;
        }
        let Some((first, rest)) = actuals.split_at_checked(fixed.len()) else { return false };
        if first.iter().any(is_expansion)
            || !fixed.iter().zip(first).all(|(&pattern, &actual)| self.arg(tu, pattern, actual))
        {
            return false;
        }
        let Some(pattern) = tail else { return rest.iter().all(is_expansion) };
        let mut packs = self.begin_packs(tu, pattern);
        for &actual in rest {
            let element = if let Arg::Expansion(inner) = actual { tu.args(inner)[0] } else { actual };
            if !self.arg(tu, pattern, element) {
                return false;
            }
            packs.next(tu, self, is_expansion(&actual));
        }
        packs.finish(tu, self)
    }

    fn arg(&mut self, tu: &mut Tu, pattern: Arg, actual: Arg) -> bool {
        match (pattern, actual) {
            (Arg::Type(pattern), Arg::Type(actual)) => self.ty(tu, pattern, actual),
            (Arg::Opaque(_), _) => true,
            (Arg::ValueParam(param), Arg::Value(..) | Arg::ValueParam(_) | Arg::Opaque(_))
            | (Arg::TemplateParam(param), Arg::Template(_) | Arg::TemplateParam(_) | Arg::Opaque(_)) => {
                self.assign(tu, self.slot(param), actual)
            }
            // The pattern's value is unconverted if its parameter's type is dependent.
            _ => same_value(tu, pattern, actual),
        }
    }

    /// Starts deducing the packs in `pattern` element by element.
    pub fn begin_packs(&mut self, tu: &Tu, pattern: Arg) -> Packs {
        let mut packs = Packs(SmallVec::new());
        visit_params(tu, pattern, Reach::Element, &mut |param| {
            let slot = self.slot(param);
            if self.is_pack.get(slot) == Some(&true) && packs.0.iter().all(|pack| pack.slot != slot) {
                packs.0.push(PackInProgress { slot, before: self.slots[slot].take(), elements: Some(Vec::new()) });
            }
        });
        packs
    }

    /// A non-type parameter's type is deduced from its value's: `template <class T, T v>`.
    pub fn deduce_value_types<'a>(
        &mut self,
        tu: &mut Tu<'a>,
        site: Site<'a>,
        parameters: &'a [ast::TemplateParameter<'a>],
    ) -> Sem<bool> {
        for (index, parameter) in parameters.iter().enumerate().rev() {
            if let (ast::TemplateParameterKind::Value(declared), Some(deduced @ (Arg::Value(..) | Arg::Pack(_)))) =
                (parameter.kind, self.slots[index])
                && self.slots[..index].contains(&None)
                && match declared.specs.ty {
                    ast::TypeSpec::Named(_) => true,
                    ast::TypeSpec::Fundamental(_) => !declared.declarator.derivations.is_empty(),
                    _ => false,
                }
            {
                let env = Env::at(super::pattern_scope(tu, None, site, &[])).unevaluated();
                let Some(&pattern) = crate::types::function::parameter(tu, env, declared)?.0.first() else { continue };
                let values =
                    if let Arg::Pack(elements) = deduced { tu.args(elements) } else { std::slice::from_ref(&deduced) };
                let type_of = |value: &Arg| if let Arg::Value(ty, _) = *value { Some(ty) } else { None };
                let Some(types) = values.iter().map(type_of).collect::<Option<SmallVec<[_; 4]>>>() else { continue };
                let matches = match tu.kind(pattern) {
                    _ if !tu.is_dependent(pattern) => true,
                    TypeKind::Expansion(_) => self.parameters(tu, &[pattern], &types),
                    _ => types.iter().all(|&ty| self.ty(tu, pattern.unqualified(), ty)),
                };
                if !matches {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Gives the binder's parameters their arguments: explicit ones, then what the slots from `first` on hold, then
    /// defaults.
    pub fn finish<'a>(
        &self,
        tu: &mut Tu<'a>,
        env: Env,
        binder: &mut Binder<'a>,
        explicit: &[Arg],
        first: usize,
        pos: Pos,
    ) -> Sem<Args> {
        for (index, parameter) in binder.parameters.iter().enumerate() {
            let slot = first + index;
            match (explicit.get(index), self.slots[slot]) {
                (Some(&Arg::Pack(given)), Some(Arg::Pack(more))) => {
                    let all: Vec<_> = [tu.args(given), tu.args(more)].concat().into_iter().map(Written::Arg).collect();
                    binder.add_pack(tu, env, &all, pos)?;
                }
                (Some(&given), _) => binder.args.push(given),
                (None, Some(arg)) if matches!(parameter.kind, ast::TemplateParameterKind::Type(_)) => {
                    binder.args.push(arg)
                }
                (None, Some(deduced)) => {
                    if let Arg::Pack(elements) = deduced {
                        let elements: Vec<_> = tu.args(elements).iter().copied().map(Written::Arg).collect();
                        binder.add_pack(tu, env, &elements, pos)?;
                    } else {
                        let converted = binder.convert(tu, env, Written::Arg(deduced), 0, pos)?;
                        binder.args.push(converted);
                    }
                    if binder.args[index] != deduced && !self.from_bound[slot] {
                        return fail!(
                            tu,
                            pos,
                            "the value deduced for template parameter {} has another type",
                            index + 1
                        );
                    }
                }
                (None, None) if binder.add_default(tu, env, pos)? => {}
                (None, None) => {
                    return fail!(
                        tu,
                        pos,
                        "the template parameter {} cannot be deduced",
                        parameter.name.unwrap_or(sym::EMPTY)
                    );
                }
            }
        }
        Ok(tu.intern_args(&binder.args))
    }

    pub fn has_value(&self, param: Param) -> bool {
        let slot = self.slot(param);
        self.slots.get(slot).is_some_and(Option::is_some) || self.is_pack.get(slot) == Some(&true)
    }
}

struct PackInProgress {
    slot: usize,
    before: Option<Arg>,
    /// `None` once some element could not be deduced.
    elements: Option<Vec<Arg>>,
}

pub(crate) struct Packs(SmallVec<[PackInProgress; 2]>);

impl Packs {
    /// Takes what has been deduced for one element.
    pub fn next(&mut self, tu: &mut Tu, deduction: &mut Deduction, is_expansion: bool) {
        for pack in &mut self.0 {
            match (deduction.slots[pack.slot].take(), &mut pack.elements) {
                (Some(arg), Some(elements)) => elements.push(if is_expansion { tu.expansion(arg) } else { arg }),
                (_, elements) => *elements = None,
            }
        }
    }

    pub fn finish(self, tu: &mut Tu, deduction: &mut Deduction) -> bool {
        self.0.into_iter().all(|pack| {
            deduction.slots[pack.slot] = pack.before;
            match pack.elements {
                Some(elements) => {
                    let deduced = tu.pack(&elements);
                    deduction.assign(tu, pack.slot, deduced)
                }
                None => pack.before.is_some(),
            }
        })
    }
}

fn same_value(tu: &Tu, a: Arg, b: Arg) -> bool {
    match (a, b) {
        (Arg::Value(_, a), Arg::Value(_, b)) => a == b,
        (Arg::Pack(a), Arg::Pack(b)) => {
            tu.args(a).len() == tu.args(b).len()
                && tu.args(a).iter().zip(tu.args(b)).all(|(&a, &b)| same_value(tu, a, b))
        }
        _ => a == b,
    }
}

fn as_args(tu: &mut Tu, parameters: &[Type]) -> SmallVec<[Arg; 8]> {
    let as_arg = |&ty: &Type| match tu.kind(ty) {
        TypeKind::Expansion(pattern) => tu.expansion(Arg::Type(pattern)),
        _ => Arg::Type(ty),
    };
    parameters.iter().map(as_arg).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Deduced contexts outside nested expansions.
    Element,
    Deduced,
    All,
}

pub(crate) fn has_deducible(tu: &Tu, pattern: Type) -> bool {
    let mut found = false;
    visit_params(tu, Arg::Type(pattern), Reach::Deduced, &mut |_| found = true);
    found
}

pub(crate) fn visit_params(tu: &Tu, arg: Arg, reach: Reach, visit: &mut dyn FnMut(Param)) {
    if !tu.is_dependent_arg(arg) {
        return;
    }
    match (arg, arg.as_type().map(|ty| tu.kind(ty))) {
        (Arg::ValueParam(param) | Arg::TemplateParam(param), _) | (_, Some(TypeKind::Param(param))) => visit(param),
        (Arg::Expansion(_), _) | (_, Some(TypeKind::Expansion(_))) if reach == Reach::Element => {}
        (Arg::Opaque(_), _) | (_, Some(TypeKind::DependentMember(..) | TypeKind::Opaque(_))) if reach != Reach::All => {
        }
        (_, Some(TypeKind::Specialization(Arg::Template(alias), _)))
            if reach != Reach::All && tu.templates[alias].kind == TemplateKind::Alias => {}
        _ => parts(tu, arg).into_iter().for_each(|part| visit_params(tu, part, reach, visit)),
    }
}

/// What a pattern is directly made of.
pub(crate) fn parts(tu: &Tu, pattern: Arg) -> SmallVec<[Arg; 4]> {
    let ty = match pattern {
        Arg::Type(ty) => ty,
        Arg::Pack(args) | Arg::Expansion(args) | Arg::Opaque(args) => return tu.args(args).into(),
        _ => return SmallVec::new(),
    };
    match tu.kind(ty) {
        TypeKind::Pointer(inner)
        | TypeKind::LvalueReference(inner)
        | TypeKind::RvalueReference(inner)
        | TypeKind::Array(inner, _)
        | TypeKind::Expansion(inner) => smallvec::smallvec![Arg::Type(inner)],
        TypeKind::DependentArray(element, bound) => smallvec::smallvec![Arg::Type(element), bound],
        TypeKind::MemberPointer { class, member } => smallvec::smallvec![Arg::Type(class), Arg::Type(member)],
        TypeKind::Specialization(template, args) => smallvec::smallvec![template, Arg::Pack(args)],
        TypeKind::DependentMember(qualifier, _, args) => {
            args.map(Arg::Pack).into_iter().chain([Arg::Type(qualifier)]).collect()
        }
        TypeKind::Opaque(args) => smallvec::smallvec![Arg::Pack(args)],
        TypeKind::Function(function) => function
            .parameters
            .iter()
            .chain([&function.result])
            .map(|&ty| Arg::Type(ty))
            .chain(function.noexcept_if)
            .collect(),
        _ => SmallVec::new(),
    }
}

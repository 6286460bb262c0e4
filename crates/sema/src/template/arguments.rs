//! Template arguments [temp.arg]: from what is written to one canonical argument for each parameter.

use super::{dependence, pack};
use crate::lookup::{self, Want};
use crate::prelude::*;
use crate::types::{self, Specified, placeholder};
use crate::{consteval, conv, expr, init};
use ast::{ArgumentKind, TemplateParameterKind};
use cxx::Instance;

/// An argument before it meets its parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Written<'a> {
    Arg(Arg),
    Value(Operand<'a>),
    /// The class or its template, as the parameter requires.
    Injected(ClassId),
}

impl Written<'_> {
    pub fn as_type(self, tu: &Tu) -> Option<Type> {
        match self {
            Written::Arg(arg) => arg.as_type(),
            Written::Injected(class) => Some(tu.classes[class].ty),
            Written::Value(_) => None,
        }
    }
}

pub(crate) fn written<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    arguments: &'a [ast::TemplateArgument<'a>],
) -> Sem<&'a [Written<'a>]> {
    let mut all: SmallVec<[Written<'a>; 8]> = SmallVec::new();
    for argument in arguments {
        if argument.expansion.is_some() && add_integer_pack(tu, env, argument.kind, &mut all)? {
            continue;
        }
        pack::for_each(tu, env, argument.expansion, position(argument.kind), |tu, env, is_expansion| {
            let mut next = one(tu, env, argument.kind)?;
            if is_expansion {
                let pattern = by_itself(tu, env, next)?;
                next = Written::Arg(tu.expansion(pattern));
            }
            all.push(next);
            Ok(())
        })?;
    }
    Ok(tu.list(&all))
}

pub(super) fn span(argument: ArgumentKind) -> ast::Span {
    match argument {
        ArgumentKind::Type(id) => id.span,
        ArgumentKind::Expr(expr) => expr.span,
        ArgumentKind::Path(path) => path.span,
    }
}

pub(crate) fn position(argument: ArgumentKind) -> Pos {
    span(argument).start
}

/// The longest `__integer_pack`.
const LONGEST_SEQUENCE: i128 = 1 << 20;

/// GCC's `__integer_pack(n)...`, which stands for 0 to n - 1.
fn add_integer_pack<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    argument: ArgumentKind<'a>,
    all: &mut SmallVec<[Written<'a>; 8]>,
) -> Sem<bool> {
    let ArgumentKind::Expr(call @ ast::Expr { kind: ast::ExprKind::Call(callee, [count]), .. }) = argument else {
        return Ok(false);
    };
    if callee.span.end != callee.span.start + 1 || tu.text(tu.token(callee.span.start).text) != "__integer_pack" {
        return Ok(false);
    }
    if let Some(dependent) = dependence::value(tu, env, call)? {
        all.push(Written::Arg(tu.expansion(dependent)));
        return Ok(true);
    }
    let count = expr::value(tu, env, count)?;
    let length = expr::integer_value(tu, env, count.into())?;
    if !(0..=LONGEST_SEQUENCE).contains(&length) {
        return fail!(tu, count.pos, "{} is not a valid length for a sequence", length);
    }
    let ty = if tu.is_integral(count.ty) { count.ty.unqualified() } else { tu.size_type() };
    all.extend((0..length).map(|index| Written::Arg(tu.int_arg(index, ty))));
    Ok(true)
}

pub(crate) fn one<'a>(tu: &mut Tu<'a>, env: Env, argument: ArgumentKind<'a>) -> Sem<Written<'a>> {
    match argument {
        ArgumentKind::Type(id) => Ok(Written::Arg(Arg::Type(types::of_id(tu, env, id)?))),
        ArgumentKind::Expr(value) => match dependence::value(tu, env, value)? {
            Some(dependent) => Ok(Written::Arg(dependent)),
            None => Ok(Written::Value(expr::check(tu, env.unevaluated(), value)?)),
        },
        ArgumentKind::Path(path) => of_path(tu, env, path),
    }
}

fn of_path<'a>(tu: &mut Tu<'a>, env: Env, path: &'a ast::Path<'a>) -> Sem<Written<'a>> {
    let context = lookup::qualifier(tu, env, path, None)?;
    let Some(entity) = lookup::segment(tu, env, context, &path.last, Want::Any)? else {
        return Ok(Written::Value(expr::name::undeclared(tu, env.unevaluated(), path, context)?.into()));
    };
    let is_bare = path.last.arguments.is_none();
    let arg = match entity {
        Entity::Injected(class) if is_bare => return Ok(Written::Injected(class)),
        Entity::Template(template) if is_bare => Arg::Template(template),
        Entity::DependentTemplate(arg) if is_bare => arg,
        Entity::Value(arg) => arg,
        Entity::Template(template)
            if !matches!(tu.templates[template].kind, TemplateKind::Class | TemplateKind::Alias) =>
        {
            return as_value(tu, env, path, context, entity);
        }
        Entity::Type(_)
        | Entity::AlignedType(..)
        | Entity::Injected(_)
        | Entity::Template(_)
        | Entity::DependentTemplate(_) => Arg::Type(lookup::type_of(tu, env, entity, &path.last)?),
        Entity::Dependent(_) => {
            let member = Arg::Type(lookup::type_of(tu, env, entity, &path.last)?);
            Arg::Opaque(tu.intern_args(&[member]))
        }
        _ => return as_value(tu, env, path, context, entity),
    };
    Ok(Written::Arg(arg))
}

fn as_value<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    path: &'a ast::Path<'a>,
    context: Option<lookup::Context>,
    entity: Entity<'a>,
) -> Sem<Written<'a>> {
    match dependence::opaque(tu, env, path.span) {
        Some(spelled) => {
            Ok(Written::Arg(dependence::noted(tu, env, Arg::Opaque(spelled), crate::symbol::Source::Path(path))))
        }
        None => Ok(Written::Value(expr::name::of_entity(tu, env.unevaluated(), path, context, entity)?)),
    }
}

/// The argument when its parameter is not known.
fn by_itself<'a>(tu: &mut Tu<'a>, env: Env, argument: Written<'a>) -> Sem<Arg> {
    match argument {
        Written::Arg(arg) => Ok(arg),
        Written::Injected(class) => Ok(Arg::Type(tu.classes[class].ty)),
        Written::Value(operand) => {
            let value = expr::resolved(tu, env, operand)?;
            let ty = tu.decayed(value.ty);
            constant(tu, env, value.into(), ty)
        }
    }
}

pub(crate) fn unconverted<'a>(tu: &mut Tu<'a>, env: Env, written: &[Written<'a>]) -> Sem<Args> {
    let args = written.iter().map(|&argument| by_itself(tu, env, argument)).collect::<Sem<Vec<_>>>()?;
    Ok(tu.intern_args(&args))
}

/// The parameters that arguments are being matched to, and the arguments so far.
pub(crate) struct Binder<'a> {
    pub template: Option<TemplateId>,
    pub site: Site<'a>,
    pub parameters: &'a [ast::TemplateParameter<'a>],
    pub args: SmallVec<[Arg; 8]>,
}

impl<'a> Binder<'a> {
    pub fn new(tu: &mut Tu<'a>, template: TemplateId) -> Sem<Self> {
        let (site, parameters) = (super::site(tu, template)?, super::parameters(tu, template)?);
        Ok(Binder { template: Some(template), site, parameters, args: SmallVec::new() })
    }

    fn env(&self, tu: &mut Tu<'a>, site: Site<'a>) -> Env {
        Env::at(super::bind(tu, self.template, site, tu.list(&self.args))).unevaluated()
    }

    /// Matches written arguments to the first parameters. `false` if an expansion of unknown length is in the way.
    pub fn add_written(&mut self, tu: &mut Tu<'a>, env: Env, mut written: &[Written<'a>], pos: Pos) -> Sem<bool> {
        while let [first, rest @ ..] = written {
            let Some(parameter) = self.parameters.get(self.args.len()) else {
                let is_unknown = written.iter().all(|argument| matches!(argument, Written::Arg(Arg::Expansion(_))));
                return if is_unknown { Ok(false) } else { fail!(tu, pos, "there are too many template arguments") };
            };
            if let Some(length) = self.expanded_length(tu, parameter).filter(|&length| length < written.len()) {
                self.add_pack(tu, env, &written[..length], pos)?;
                written = &written[length..];
                continue;
            } else if parameter.is_pack {
                return self.add_pack(tu, env, written, pos).map(|()| true);
            }
            if matches!(first, Written::Arg(Arg::Expansion(_))) {
                return Ok(false);
            }
            let arg = self.convert(tu, env, *first, 0, pos)?;
            self.args.push(arg);
            written = rest;
        }
        Ok(true)
    }

    /// How many parameters a pack stands for, if it is an expansion of an enclosing template's pack [temp.param].
    fn expanded_length(&self, tu: &Tu<'a>, parameter: &ast::TemplateParameter<'a>) -> Option<usize> {
        let length = |name| pack::length(tu, lookup::local(tu, self.site.scope, name, parameter.pos)?.1);
        match parameter.kind {
            _ if !parameter.is_pack || self.args.len() + 1 == self.parameters.len() => None,
            TemplateParameterKind::Value(declared) => declared.expansion?.iter().copied().find_map(length),
            TemplateParameterKind::Template(head) if head.parameters.iter().all(|inner| !inner.is_pack) => {
                head.span.range().find_map(|pos| length(dependence::free_name(tu, pos)?))
            }
            _ => None,
        }
    }

    pub fn add_pack(&mut self, tu: &mut Tu<'a>, env: Env, written: &[Written<'a>], pos: Pos) -> Sem<()> {
        let mut elements: SmallVec<[Arg; 8]> = SmallVec::new();
        for (index, &argument) in written.iter().enumerate() {
            elements.push(self.convert(tu, env, argument, index, pos)?);
        }
        self.args.push(tu.pack(&elements));
        Ok(())
    }

    /// Gives the next parameter its default. `false` if it has none.
    pub fn add_default(&mut self, tu: &mut Tu<'a>, env: Env, pos: Pos) -> Sem<bool> {
        let index = self.args.len();
        if self.parameters[index].is_pack {
            // Its type is substituted even though it has no elements.
            if let TemplateParameterKind::Value(declared @ ast::Parameter { expansion, .. }) =
                self.parameters[index].kind
                && matches!(declared.specs.ty, ast::TypeSpec::Named(_))
            {
                let own = self.env(tu, self.site);
                if !expansion.is_some_and(|names| pack::names_any(tu, own, names, declared.span.start)) {
                    types::specified(tu, own, declared.specs)?;
                }
            }
            self.args.push(Arg::Pack(Args::EMPTY));
            return Ok(true);
        }
        let default_at = |site: Site<'a>| Some((site, site.head?.parameters.get(index)?.default?));
        let mut found = default_at(self.site);
        if let (None, Some(template)) = (found, self.template) {
            found = super::sites(tu, template)?.into_iter().find_map(default_at);
        }
        let Some((site, default)) = found else { return Ok(false) };
        let own = self.env(tu, site);
        let argument = one(tu, own, default)?;
        let arg = self.convert(tu, env, argument, 0, pos)?;
        self.args.push(arg);
        Ok(true)
    }

    /// Converts an argument for the next parameter, or for that element of it.
    pub fn convert(&self, tu: &mut Tu<'a>, env: Env, argument: Written<'a>, element: usize, pos: Pos) -> Sem<Arg> {
        match (self.parameters[self.args.len()].kind, argument) {
            (_, Written::Arg(arg @ Arg::Expansion(_))) => Ok(arg),
            (TemplateParameterKind::Type(_), Written::Arg(Arg::Opaque(spelled))) => Ok(match tu.args(spelled) {
                // A dependent name without `typename`.
                [member @ Arg::Type(_)] => *member,
                _ => Arg::Type(tu.intern_type(TypeKind::Opaque(spelled))),
            }),
            (TemplateParameterKind::Type(_), _) => match argument.as_type(tu) {
                Some(ty) => Ok(Arg::Type(ty)),
                None => fail!(tu, pos, "template argument {} must be a type", self.args.len() + 1),
            },
            (TemplateParameterKind::Template(head), _) => template_argument(tu, head, argument, pos),
            (TemplateParameterKind::Value(_), Written::Arg(arg @ (Arg::ValueParam(_) | Arg::Opaque(_)))) => Ok(arg),
            (TemplateParameterKind::Value(declared), Written::Arg(arg @ Arg::Value(own, value))) => {
                let operand = value_expr(tu, own, value, pos).into();
                match self.value_type(tu, env, declared, element, operand)? {
                    ty if ty == own || tu.is_dependent(ty) => Ok(arg),
                    ty => constant(tu, env, operand, ty),
                }
            }
            (TemplateParameterKind::Value(declared), Written::Value(operand)) => {
                match self.value_type(tu, env, declared, element, operand)? {
                    // Which function is meant shows only once the type is known.
                    ty if tu.is_dependent(ty)
                        && let Operand::Overloads(set) = operand =>
                    {
                        Ok(Arg::Opaque(tu.intern_args(&[Arg::Token(set.name)])))
                    }
                    ty if tu.is_dependent(ty) => by_itself(tu, env, argument),
                    ty => constant(tu, env, operand, ty),
                }
            }
            _ => fail!(tu, pos, "template argument {} must be a value", self.args.len() + 1),
        }
    }

    /// The type of the next parameter, or of that element of it, which is a value whose type is not deduced.
    pub fn declared_type(&self, tu: &mut Tu<'a>, element: usize, pos: Pos) -> Sem<Type> {
        let TemplateParameterKind::Value(declared) = self.parameters[self.args.len()].kind else {
            return fail!(tu, pos, "template argument {} must not be a value", self.args.len() + 1);
        };
        let operand = tu.int(0, Type::INT, pos).into();
        self.value_type(tu, Env::at(self.site.scope), declared, element, operand)
    }

    fn value_type(
        &self,
        tu: &mut Tu<'a>,
        env: Env,
        declared: &'a ast::Parameter<'a>,
        element: usize,
        operand: Operand<'a>,
    ) -> Sem<Type> {
        let is_plain =
            matches!(declared.specs.ty, ast::TypeSpec::Fundamental(_)) && declared.declarator.derivations.is_empty();
        let mut own = if is_plain { env } else { self.env(tu, self.site) };
        if let Some(names) =
            declared.expansion.filter(|names| !is_plain && pack::names_any(tu, own, names, declared.span.start))
        {
            own.scope = tu.new_scope(own.scope, ScopeKind::Expansion { names, index: Some(element as u32) });
        }
        let ty = match types::specified(tu, own, declared.specs)? {
            Specified::Type(base, _) => {
                types::derive(tu, own, base, declared.declarator.derivations, declared.span.start)?
            }
            Specified::Template(template) => {
                let form = if matches!(operand, Operand::Braced(..)) { init::Form::CopyList } else { init::Form::Copy };
                super::guides::deduce(tu, env, template, &[operand], form, operand.pos())?
            }
        };
        let ty = match operand {
            Operand::Expr(value) if ty == Type::DECLTYPE_AUTO => expr::decltype_of(tu, value),
            _ if placeholder::is_in(tu, ty) => placeholder::deduce(tu, own, ty, Some(declared.specs), operand)?,
            _ => ty,
        };
        if ty.is_void() {
            return fail!(tu, declared.span.start, "a template parameter cannot have the type 'void'");
        }
        Ok(tu.decayed(ty))
    }
}

fn template_argument(tu: &mut Tu, head: &ast::TemplateHead, argument: Written, pos: Pos) -> Sem<Arg> {
    let template = match argument {
        Written::Arg(arg @ (Arg::TemplateParam(_) | Arg::Opaque(_))) => return Ok(arg),
        Written::Arg(Arg::Template(template)) => template,
        Written::Injected(class) if let Some(instance) = tu.classes[class].instance => instance.template,
        _ => return fail!(tu, pos, "the template argument must be a template"),
    };
    if fits(tu, head.parameters, template)? {
        Ok(Arg::Template(super::underlying(tu, template)))
    } else {
        fail!(tu, pos, "{} has different template parameters", template)
    }
}

/// Whether `template` can be given whatever `wanted` takes [temp.arg.template].
fn fits(tu: &mut Tu, wanted: &[ast::TemplateParameter], template: TemplateId) -> Sem<bool> {
    let own = super::parameters(tu, template)?;
    let kind_at = |parameters: &[ast::TemplateParameter], index: usize| {
        let parameter = parameters.get(index).or(parameters.last().filter(|last| last.is_pack))?;
        Some(match parameter.kind {
            TemplateParameterKind::Type(_) => 0,
            TemplateParameterKind::Value(_) => 1,
            TemplateParameterKind::Template(_) => 2,
        })
    };
    let sites = super::sites(tu, template)?;
    let is_optional = |index: usize| {
        sites.iter().any(|site| site.head.and_then(|head| head.parameters.get(index)?.default).is_some())
    };
    Ok((0..wanted.len().max(own.len())).all(|index| match (kind_at(wanted, index), kind_at(own, index)) {
        (Some(wanted), Some(own)) => wanted == own,
        (Some(_), None) => wanted[index].is_pack,
        (None, _) => own[index].is_pack || is_optional(index),
    }))
}

/// What naming a non-type template parameter gives.
pub(crate) fn value_expr<'a>(tu: &mut Tu<'a>, ty: Type, value: cxx::ConstId, pos: Pos) -> &'a Expr<'a> {
    if tu.is_class(ty) {
        let object = consteval::parameter_object(tu, ty, tu.constant(value));
        return tu.variable_expr(object, pos);
    }
    tu.constant_expr(tu.constant(value), ty, pos)
}

/// A converted constant expression [expr.const].
fn constant<'a>(tu: &mut Tu<'a>, env: Env, operand: Operand<'a>, ty: Type) -> Sem<Arg> {
    let pos = operand.pos();
    if let (Operand::Expr(source), Some(_)) = (operand, tu.int_format(ty))
        && tu.int_format(source.ty).is_some()
    {
        if conv::standard::classify(tu, source, ty)?.is_none() {
            return fail!(tu, pos, "a template argument of type {} cannot be converted to {}", source.ty, ty);
        }
        let value = expr::integer_value(tu, env, operand)?;
        if tu.wrap(value, ty) != value && !crate::leniency::only_warns(env) && ty != Type::BOOL {
            return fail!(tu, pos, "the template argument {} does not fit {}", value, ty);
        }
        return Ok(tu.int_arg(tu.wrap(value, ty), ty));
    }
    if operand.as_expr().is_some_and(|source| tu.is_floating(source.ty) && tu.int_format(ty).is_some()) {
        return fail!(tu, pos, "a floating template argument cannot be converted to {}", ty);
    }
    if operand.as_expr().is_some_and(|source| tu.is_integral(source.ty) && tu.is_pointer(ty)) && env.unevaluated {
        return fail!(tu, pos, "an integer template argument cannot be converted to {}", ty);
    }
    let converted = init::copy(tu, env, ty, operand)?;
    let changes_class = matches!(converted.plain().kind, ExprKind::ConvertMemberPointer { .. } | ExprKind::ToBase(..));
    if changes_class && operand.as_expr().is_none_or(|source| !std::ptr::eq(source.plain(), converted.plain())) {
        return fail!(tu, pos, "a template argument cannot be converted between a class and its base");
    }
    let value = consteval::evaluate(tu, converted)?;
    Ok(Arg::Value(ty, tu.intern_const(value)))
}

/// One argument for each parameter of a class, alias or variable template or a concept. `None` if an expansion of unknown
/// length hides which argument is whose.
pub(crate) fn complete<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    written: &[Written<'a>],
    pos: Pos,
) -> Sem<Option<Args>> {
    let mut binder = Binder::new(tu, template)?;
    if !binder.add_written(tu, env, written, pos)? {
        return Ok(None);
    }
    let given = Instance { template, args: tu.intern_args(&binder.args) };
    if binder.args.len() == binder.parameters.len() {
        return Ok(Some(given.args));
    }
    if let Some(&known) = tu.instances.completed.get(&given) {
        return Ok(Some(known));
    }
    let lambdas_before = tu.instances.unevaluated_lambdas;
    let add_defaults = |tu: &mut Tu<'a>| {
        while binder.args.len() < binder.parameters.len() {
            if !binder.add_default(tu, env, pos)? {
                return fail!(tu, pos, "there are too few template arguments for {}", template);
            }
        }
        Ok(tu.intern_args(&binder.args))
    };
    let store = |tu: &mut Tu<'a>, args| {
        if tu.instances.unevaluated_lambdas == lambdas_before {
            tu.instances.completed.insert(given, args);
        }
    };
    tu.cached(add_defaults, store).map(Some)
}

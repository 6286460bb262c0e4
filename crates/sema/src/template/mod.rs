//! Templates [temp].

pub(crate) mod arguments;
pub(crate) mod call;
pub(crate) mod constraints;
pub(crate) mod deduce;
pub(crate) mod dependence;
pub(crate) mod function;
pub(crate) mod guides;
pub(crate) mod order;
pub(crate) mod pack;
pub(crate) mod specialization;

pub(crate) use arguments::Written;

use crate::memo::Boundary;
use crate::prelude::*;
use crate::types::{self, placeholder};
use crate::{class, point, site, variable};
use base::HashMap;
use cxx::{Instance, Param};

pub(crate) struct Info<'a> {
    pub home: ScopeId,
    /// Its first declaration. A generic lambda's call operator has none.
    pub entry: Option<&'a Entry>,
    /// Its declarations, as far as they have been parsed.
    pub sites: Vec<Site<'a>>,
    /// Whether `sites` has them all.
    pub is_gathered: bool,
    pub access: Access,
    pub flags: FunctionFlags,
    parameters: Option<&'a [ast::TemplateParameter<'a>]>,
    specializations: specialization::State<'a>,
    function: function::State<'a>,
}

#[derive(Default)]
pub(crate) struct Instances<'a> {
    by_name: HashMap<(ScopeId, Name), TemplateId>,
    classes: HashMap<Instance, ClassId>,
    aliases: HashMap<Instance, Memo<Type>>,
    functions: HashMap<Instance, Memo<FunctionId>>,
    variables: HashMap<Instance, Memo<VariableId>>,
    concepts: HashMap<Instance, Memo<bool>>,
    /// What a template's written arguments come to, once converted and completed by defaults.
    completed: HashMap<Instance, Args>,
    orderings: HashMap<(TemplateId, TemplateId, order::Context), std::cmp::Ordering>,
    pub explicit_functions: HashMap<(Parent, Name), &'a [(FunctionId, Site<'a>)]>,
    pub deleted_specializations: Option<Vec<Name>>,
    /// Where each function's default arguments were first needed, by the parameter's index.
    pub default_points: HashMap<(FunctionId, usize), point::Point<'a>>,
    /// By the class, the source's type, whether that is an lvalue, and whether the initialisation is direct.
    pub copy_constructors: HashMap<(Type, Type, bool, bool), FunctionId>,
    pub invented_names: HashMap<Pos, Name>,
    pub sources: HashMap<Arg, (Env, crate::symbol::Source<'a>)>,
    /// The templates whose signatures are ready to be mangled.
    pub spelled: base::HashSet<TemplateId>,
    /// How many there have been. A default template argument that has one is another type each time.
    pub unevaluated_lambdas: u32,
    /// The constraint that was last found not to hold.
    unsatisfied: Option<ast::Span>,
    pub field_defaults: HashMap<(FieldId, ClassId), Memo<Option<&'a Expr<'a>>>>,
}

pub(crate) fn create<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    entry: Option<&'a Entry>,
    template: cxx::Template,
) -> TemplateId {
    tu.templates.push(template);
    tu.template_info.push(Info {
        home,
        entry,
        sites: Vec::new(),
        is_gathered: entry.is_none(),
        access: entry.map_or(Access::Public, |entry| crate::lookup::home::access_of(site::item(tu, home, entry))),
        flags: FunctionFlags::empty(),
        parameters: None,
        specializations: Default::default(),
        function: Default::default(),
    })
}

/// Any but a function template. It is not parsed yet.
pub(crate) fn declare<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry, kind: TemplateKind) -> Sem<Entity<'a>> {
    if let Some(&known) = tu.instances.by_name.get(&(home, entry.name)) {
        return Ok(Entity::Template(known));
    }
    let entry = site::entries(tu, home, entry.name).iter().find(|first| first.kind == entry.kind).unwrap_or(entry);
    let template =
        cxx::Template { name: entry.name, parent: tu.scopes[home].owner, pos: entry.pos, kind, pattern: None };
    let template = create(tu, home, Some(entry), template);
    tu.instances.by_name.insert((home, entry.name), template);
    if let Some(key) = entry.key {
        crate::symbol::note_tags(tu, cxx::mangle::Entity::Template(template), key..entry.pos);
    }
    Ok(Entity::Template(template))
}

/// Makes messages leave out the arguments that some use left to their defaults. That depends on what has been asked
/// so far, so it must not come before any code is generated.
pub(crate) fn hide_default_arguments(tu: &mut Tu) {
    for (&Instance { template, args: given }, &args) in &tu.instances.completed {
        let count = tu.program.args(given).len();
        let shown = tu.program.shown_arguments.entry(Instance { template, args }).or_insert(count);
        *shown = count.min(*shown);
    }
}

/// The scopes that may declare the template's specialisations and guides without qualifying its name.
pub(crate) fn homes(tu: &Tu, template: TemplateId) -> SmallVec<[ScopeId; 4]> {
    match tu.templates[template].parent {
        Parent::Namespace(namespace) => {
            crate::lookup::namespace::inline_ancestors(tu, namespace).map(ScopeId::of_namespace).collect()
        }
        _ => smallvec::smallvec![tu.template_info[template].home],
    }
}

/// The first declaration.
pub(crate) fn site<'a>(tu: &mut Tu<'a>, template: TemplateId) -> Sem<Site<'a>> {
    let info = &tu.template_info[template];
    match (info.sites.first(), info.entry) {
        (Some(&site), _) => Ok(site),
        (None, Some(entry)) => {
            let site = site::of_entry(tu, info.home, entry)?;
            if tu.template_info[template].sites.is_empty() {
                tu.template_info[template].sites.push(site);
            }
            Ok(site)
        }
        (None, None) => fatal!(tu, tu.templates[template].pos, "{} has no declaration", template),
    }
}

/// All declarations of a class or variable template.
pub(crate) fn sites<'a>(tu: &mut Tu<'a>, template: TemplateId) -> Sem<SmallVec<[Site<'a>; 2]>> {
    site(tu, template)?;
    let Info { home, entry, is_gathered, .. } = tu.template_info[template];
    if let (false, Some(first)) = (is_gathered || tu.templates[template].kind == TemplateKind::Function, entry) {
        let redeclares = |entry: &Entry| entry.kind == first.kind && entry.pos != first.pos;
        let mut others = Vec::new();
        for entry in site::entries(tu, home, first.name).iter().filter(|entry| redeclares(entry)) {
            others.push(site::of_entry(tu, home, entry)?);
        }
        let outside = site::out_of_line(tu, tu.templates[template].parent, first.name)?;
        others.extend(
            outside.iter().filter(|(entry, site)| redeclares(entry) && site.head.is_some()).map(|&(_, site)| site),
        );
        let info = &mut tu.template_info[template];
        info.sites.splice(1.., others);
        info.is_gathered = true;
    }
    Ok(tu.template_info[template].sites[..].into())
}

pub(crate) fn parameters<'a>(tu: &mut Tu<'a>, template: TemplateId) -> Sem<&'a [ast::TemplateParameter<'a>]> {
    if let Some(known) = tu.template_info[template].parameters {
        return Ok(known);
    }
    let site = site(tu, template)?;
    let parameters = placeholder::template_parameters(tu, site);
    tu.template_info[template].parameters = Some(parameters);
    Ok(parameters)
}

/// The scope in which a declaration's template parameters stand for `args`.
pub(crate) fn bind<'a>(tu: &mut Tu<'a>, template: Option<TemplateId>, site: Site<'a>, args: &'a [Arg]) -> ScopeId {
    let parameters = placeholder::template_parameters(tu, site);
    tu.new_scope(site.scope, ScopeKind::Template { parameters, args, template })
}

/// The argument with which a parameter stands for itself.
pub(crate) fn identity(tu: &mut Tu, parameter: &ast::TemplateParameter, param: Param) -> Arg {
    let arg = match parameter.kind {
        ast::TemplateParameterKind::Type(_) => Arg::Type(tu.intern_type(TypeKind::Param(param))),
        ast::TemplateParameterKind::Value(_) => Arg::ValueParam(param),
        ast::TemplateParameterKind::Template(_) => Arg::TemplateParam(param),
    };
    if parameter.is_pack {
        let expansion = tu.expansion(arg);
        tu.pack(&[expansion])
    } else {
        arg
    }
}

pub(crate) fn identities(tu: &mut Tu, parameters: &[ast::TemplateParameter], depth: u16) -> Vec<Arg> {
    (0..).zip(parameters).map(|(index, parameter)| identity(tu, parameter, Param { depth, index })).collect()
}

/// The scope in which a declaration's types come out as patterns. Its first parameters may have arguments already.
pub(crate) fn pattern_scope<'a>(
    tu: &mut Tu<'a>,
    template: Option<TemplateId>,
    site: Site<'a>,
    given: &[Arg],
) -> ScopeId {
    let parameters = placeholder::template_parameters(tu, site);
    let mut args = identities(tu, parameters, tu.scopes[site.scope].depth);
    for (arg, &given) in args.iter_mut().zip(given) {
        *arg = match (given, *arg) {
            // Deduction may add to a pack.
            (Arg::Pack(given), Arg::Pack(rest)) => {
                let elements = [tu.args(given), tu.args(rest)].concat();
                tu.pack(&elements)
            }
            _ => given,
        };
    }
    let scope = tu.new_scope(site.scope, ScopeKind::Template { parameters, args: tu.list(&args), template });
    tu.scopes[scope].depth += 1;
    scope
}

/// An alias whose arguments do not depend on the template around it is resolved where it is written.
pub(crate) fn point_of_use<'a>(
    tu: &Tu<'a>,
    env: Env,
    template: TemplateId,
    segment: &ast::Segment,
) -> point::Point<'a> {
    let cxx::Template { kind, parent, name, .. } = tu.templates[template];
    let is_fixed =
        |argument: &ast::TemplateArgument| !dependence::was_dependent(tu, env.scope, arguments::span(argument.kind));
    let is_resolved_early = kind == TemplateKind::Alias
        && tu.scopes[env.scope].in_template
        && matches!(parent, Parent::Namespace(_))
        && !tu.is_system(segment.pos)
        && crate::lookup::identifier(segment) == Some(name)
        && segment.arguments.unwrap_or_default().iter().all(is_fixed);
    if is_resolved_early { point::Point::closed(segment.pos) } else { point::current(tu) }
}

/// The type that a class or alias template gives for these arguments.
pub(crate) fn type_instance<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    written: &[Written<'a>],
    pos: Pos,
) -> Sem<Type> {
    let kind = tu.templates[template].kind;
    if !matches!(kind, TemplateKind::Class | TemplateKind::Alias) {
        return fail!(tu, pos, "{} is not a class or alias template", template);
    }
    let args = match arguments::complete(tu, env, template, written, pos)? {
        Some(args) if kind == TemplateKind::Alias => return alias_instance(tu, Instance { template, args }, pos),
        Some(args) if !tu.are_dependent(args) => return class_instance(tu, Instance { template, args }, pos),
        Some(args) => args,
        None => arguments::unconverted(tu, env, written)?,
    };
    Ok(tu.intern_type(TypeKind::Specialization(Arg::Template(template), args)))
}

pub(crate) fn class_instance(tu: &mut Tu, instance: Instance, pos: Pos) -> Sem<Type> {
    if let Some(&class) = tu.instances.classes.get(&instance) {
        return Ok(tu.classes[class].ty);
    }
    let site = site(tu, instance.template)?;
    constraints::require(tu, instance, site, pos)?;
    let cxx::Template { name, parent, pos, .. } = tu.templates[instance.template];
    let class = match tu.instances.classes.get(&instance) {
        Some(&made_meanwhile) => made_meanwhile,
        None => class::create(tu, Some(name), parent, pos, class::Source::Instance),
    };
    tu.classes[class].instance = Some(instance);
    tu.class_info[class].newest = tu.class_info[class].newest.max(point::newest_in(tu, instance.args));
    tu.class_info[class].is_internal |= crate::function::has_internal_argument(tu, instance.args);
    tu.classes[class].is_union = site.class_spec().is_some_and(|spec| spec.key == ast::ClassKey::Union);
    tu.instances.classes.insert(instance, class);
    Ok(tu.classes[class].ty)
}

fn alias_instance(tu: &mut Tu, instance: Instance, pos: Pos) -> Sem<Type> {
    tu.memoized(
        Boundary::Immediate,
        instance,
        pos,
        |tu| tu.instances.aliases.entry(instance).or_default(),
        |tu| {
            let site = site(tu, instance.template)?;
            let ast::DeclarationKind::Alias { ty, attributes, .. } = site.declaration.kind else {
                return fatal!(tu, pos, "{} is not an alias template", instance.template);
            };
            if !tu.are_dependent(instance.args) {
                constraints::require(tu, instance, site, pos)?;
            }
            let scope = bind(tu, Some(instance.template), site, tu.args(instance.args));
            let named = types::of_id(tu, Env::at(scope).unevaluated(), ty)?;
            crate::attribute::adjusted_type(tu, Env::at(scope), named, attributes)
        },
    )
}

/// As a template argument, g++ takes an alias template that only renames another template for that one (CWG 1286).
fn underlying(tu: &mut Tu, template: TemplateId) -> TemplateId {
    let mut renamed = || {
        (tu.target.host.is_gcc() && tu.templates[template].kind == TemplateKind::Alias).then_some(())?;
        let (site, own) = (site(tu, template).ok()?, parameters(tu, template).ok()?);
        own.iter().all(|parameter| parameter.default.is_none()).then_some(())?;
        let args = identities(tu, own, tu.scopes[site.scope].depth);
        let (args, pos) = (tu.intern_args(&args), tu.templates[template].pos);
        let ty = crate::reach::quietly(tu, |tu| alias_instance(tu, Instance { template, args }, pos).ok())?;
        let TypeKind::Specialization(Arg::Template(other), given) = tu.kind(ty) else { return None };
        (given == args && ty == ty.unqualified() && other != template).then_some(other)
    };
    renamed().unwrap_or(template)
}

/// The alignment that an alias template's own attributes give its specialisation. clang ignores them.
pub(crate) fn alias_alignment<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    segment: &ast::Segment<'a>,
) -> Sem<Option<u64>> {
    let site = site(tu, template)?;
    let ast::DeclarationKind::Alias { ty, attributes, .. } = site.declaration.kind else { return Ok(None) };
    if attributes.is_empty() && ty.specs.attributes.is_empty()
        || tu.target.host.family == target::HostCompilerFamily::Clang
    {
        return Ok(None);
    }
    let written = arguments::written(tu, env, segment.arguments.unwrap_or_default())?;
    let Some(args) =
        arguments::complete(tu, env, template, written, segment.pos)?.filter(|&args| !tu.are_dependent(args))
    else {
        return Ok(None);
    };
    let scope = bind(tu, Some(template), site, tu.args(args));
    crate::attribute::alignment(tu, Env::at(scope), attributes.iter().chain(ty.specs.attributes))
}

/// What a variable template or a concept gives for these arguments.
pub(crate) fn value_instance<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    template: TemplateId,
    written: &[Written<'a>],
    pos: Pos,
) -> Sem<Entity<'a>> {
    let Some(args) = arguments::complete(tu, env, template, written, pos)?.filter(|&args| !tu.are_dependent(args))
    else {
        return fail!(tu, pos, "the arguments of {} are dependent", template);
    };
    let instance = Instance { template, args };
    if tu.templates[template].kind == TemplateKind::Concept {
        let holds = constraints::concept_holds(tu, instance, pos)?;
        return Ok(Entity::Value(tu.int_arg(holds.into(), Type::BOOL)));
    }
    variable_instance(tu, instance, pos).map(Entity::Variable)
}

pub(crate) fn variable_instance(tu: &mut Tu, instance: Instance, pos: Pos) -> Sem<VariableId> {
    if !tu.instances.variables.contains_key(&instance) {
        let site = site(tu, instance.template)?;
        constraints::require(tu, instance, site, pos)?;
    }
    tu.memoized(
        Boundary::Instantiation,
        instance,
        pos,
        |tu| tu.instances.variables.entry(instance).or_default(),
        |tu| match specialization::choose(tu, instance, pos)? {
            Some(chosen) if !point::sees_specialization(tu, chosen.site, pos) => {
                fail!(tu, pos, "{} is used before the specialisation that matches it", instance)
            }
            Some(chosen) => variable::instantiate(tu, instance, Site { scope: chosen.scope, ..chosen.site }),
            None => fail!(tu, pos, "{} is not defined", instance),
        },
    )
}

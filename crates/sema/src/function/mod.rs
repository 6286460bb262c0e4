//! Declaring functions [dcl.fct].

mod body;
pub(crate) mod constructor;
pub(crate) mod name;
pub(crate) mod redeclaration;

pub(crate) use body::{body, body_at, body_env, deduce_result, placeholder_result, set_result};

use crate::lookup::home;
use crate::prelude::*;
use crate::template::{self, constraints};
use crate::types::{self, placeholder};
use crate::{attribute, expr, noexcept, point, site, special, stmt, verify};
use ast::Specifiers;
use cxx::{Body, Instance, Linkage};

pub(crate) struct Info<'a> {
    /// Where it is declared, with its template parameters bound.
    pub scope: ScopeId,
    /// Its declarations as far as they are known, with their template parameters bound.
    pub sites: Vec<Site<'a>>,
    pub is_gathered: bool,
    /// The base's constructor that this one forwards to.
    pub inherited: Option<FunctionId>,
    pub noexcept: Memo<bool>,
    pub defaulted: Memo<special::Defaulted>,
    pub body: Memo<Option<&'a Body<'a>>>,
    /// Once its body is being checked.
    pub parameters: &'a [VariableId],
    /// While its statements are being checked.
    pub flow: Option<Box<stmt::Flow>>,
    satisfaction: Option<bool>,
}

pub(crate) fn entity<'a>(tu: &Tu<'a>, callable: Callable) -> Entity<'a> {
    Entity::Functions(tu.list(&[Overload::free(callable)]))
}

/// A function that no declaration spells.
#[expect(clippy::too_many_arguments, reason = "each is one part of a declaration")]
pub(crate) fn synthesize(
    tu: &mut Tu,
    name: Name,
    parent: Parent,
    ty: Type,
    kind: FunctionKind,
    flags: FunctionFlags,
    scope: ScopeId,
    pos: Pos,
) -> FunctionId {
    let linkage = if is_internal(tu, parent) { Linkage::Internal } else { Linkage::Weak };
    let access = Access::Public;
    let builtin = if matches!(parent, Parent::Class(_)) { None } else { cxx::builtins::find(tu.text(name)) };
    let builtin = builtin.map(|row| tu.alloc(row));
    tu.functions.push(cxx::Function {
        name,
        parent,
        pos,
        ty,
        declared_ty: ty,
        kind,
        flags,
        access,
        linkage,
        instance: None,
        builtin,
        symbol: None,
        body: None,
        run_time_body: None,
    });
    tu.function_info.push(Info {
        scope,
        sites: Vec::new(),
        is_gathered: true,
        inherited: None,
        noexcept: Memo::Unasked,
        defaulted: Memo::Unasked,
        body: Memo::Unasked,
        parameters: &[],
        flow: None,
        satisfaction: None,
    })
}

/// Whether no other file can name a member of `parent`.
pub(crate) fn is_internal(tu: &Tu, parent: Parent) -> bool {
    match parent {
        Parent::Namespace(namespace) => tu.namespaces[namespace]
            .parent
            .is_some_and(|outer| tu.namespaces[namespace].name.is_none() || is_internal(tu, Parent::Namespace(outer))),
        Parent::Class(class) => tu.class_info[class].is_internal,
        Parent::Function(function) => tu.functions[function].linkage == Linkage::Internal,
    }
}

pub(crate) fn has_internal_argument(tu: &Tu, args: Args) -> bool {
    tu.args(args).iter().any(|&arg| match arg {
        Arg::Type(ty) => {
            let ty = tu.innermost_element(tu.non_reference(ty));
            tu.class_of(tu.pointee(ty).unwrap_or(ty)).is_some_and(|class| tu.class_info[class].is_internal)
        }
        Arg::Pack(elements) => has_internal_argument(tu, elements),
        _ => false,
    })
}

/// The class of `*this` in a non-static member's declaration.
pub(crate) fn this_type(tu: &Tu, site: Site) -> Option<Type> {
    match tu.scopes[site.scope].owner {
        Parent::Class(class) if tu.classes[class].is_closure => tu.scopes[site.scope].this,
        Parent::Class(class) if !site.specifiers().intersects(Specifiers::STATIC | Specifiers::FRIEND) => {
            Some(tu.classes[class].ty)
        }
        _ => None,
    }
}

/// The function's type without `noexcept`, and the scope of what follows its parameters.
pub(crate) fn declared_type<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> Sem<(Type, Env)> {
    declared_type_in(tu, Env::at(site.scope), site)
}

/// The function's type, whatever access it takes to spell it.
pub(crate) fn unchecked_type<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> Sem<Type> {
    Ok(declared_type_in(tu, Env::at(site.scope).without_access_checks(), site)?.0)
}

fn declared_type_in<'a>(tu: &mut Tu<'a>, env: Env, site: Site<'a>) -> Sem<(Type, Env)> {
    let (specs, ast::InitDeclarator { declarator, .. }) = site.require_declarator(tu)?;
    let (env, pos) = (env.unevaluated(), declarator.span.start);
    let base = match declarator.name.map(|name| name.last.id) {
        Some(ast::Id::Conversion(target)) => types::of_id(tu, env, target)?,
        _ => types::of_specs(tu, env, specs)?,
    };
    let Some((ast::Derivation::Function(function), outer)) = declarator.derivations.split_last() else {
        return Ok((types::function::with_noexcept(tu, base, false), env));
    };
    let base = attribute::adjusted_type(tu, env, base, specs.attributes)?;
    let leading = types::derive(tu, env, base, outer, pos)?;
    let is_lambda = matches!(tu.owner(env), Parent::Class(class) if tu.classes[class].is_closure);
    let this = this_type(tu, site).filter(|_| !is_lambda);
    types::function::without_noexcept(tu, env, leading, function, this, pos)
}

pub(crate) fn parameter_scope(tu: &mut Tu, function: FunctionId) -> Sem<Env> {
    let Some(&site) = tu.function_info[function].sites.first() else {
        return Ok(Env::at(tu.function_info[function].scope));
    };
    let env = declared_type(tu, site)?.1;
    Ok(env.within(tu.new_scope(env.scope, ScopeKind::CompleteClass)))
}

/// What one declaration says about its function.
pub(crate) fn flags_at(tu: &Tu, site: Site) -> FunctionFlags {
    const BY_SPECIFIER: [(Specifiers, FunctionFlags); 4] = [
        (Specifiers::INLINE, FunctionFlags::INLINE),
        (Specifiers::VIRTUAL, FunctionFlags::VIRTUAL),
        (Specifiers::CONSTEXPR, FunctionFlags::CONSTEXPR.union(FunctionFlags::INLINE)),
        (Specifiers::CONSTEVAL, FunctionFlags::CONSTEVAL.union(FunctionFlags::CONSTEXPR).union(FunctionFlags::INLINE)),
    ];
    let mut flags: FunctionFlags = BY_SPECIFIER
        .iter()
        .filter(|(specifier, _)| site.specifiers().contains(*specifier))
        .map(|&(_, flag)| flag)
        .collect();
    for attribute in site.attributes() {
        flags |= match tu.text(attribute.name) {
            "host" => FunctionFlags::HOST,
            "device" => FunctionFlags::DEVICE,
            "global" => FunctionFlags::GLOBAL,
            "always_inline" => FunctionFlags::ALWAYS_INLINE,
            "noinline" => FunctionFlags::NOINLINE,
            "noreturn" => FunctionFlags::NORETURN,
            "device_builtin" | "cudart_builtin" => FunctionFlags::TOOLKIT_BUILTIN,
            _ => FunctionFlags::empty(),
        };
    }
    if let Some((_, declarator)) = site.declarator() {
        flags.set(FunctionFlags::PURE, declarator.initializer.is_some());
        flags.set(FunctionFlags::FINAL, declarator.is_final);
        flags.set(FunctionFlags::DELETED, declarator.body == Some(ast::FunctionBody::Delete));
    }
    flags
}

fn kind_at(site: Site, name: Name, parent: Parent) -> FunctionKind {
    let first = site.function().and_then(|function| function.parameters.first());
    match name {
        _ if !matches!(parent, Parent::Class(_)) || site.specifiers().contains(Specifiers::STATIC) => {
            FunctionKind::Free
        }
        sym::OP_NEW | sym::OP_NEW_ARRAY | sym::OP_DELETE | sym::OP_DELETE_ARRAY => FunctionKind::Free,
        sym::CONSTRUCTOR => FunctionKind::Constructor,
        sym::DESTRUCTOR => FunctionKind::Destructor,
        _ if first.is_some_and(|parameter| parameter.specs.specifiers.contains(Specifiers::THIS)) => {
            FunctionKind::ExplicitObject
        }
        _ => FunctionKind::Method,
    }
}

/// A function of type `ty` from its first declaration.
pub(crate) fn create<'a>(
    tu: &mut Tu<'a>,
    site: Site<'a>,
    name: Name,
    parent: Parent,
    ty: Type,
    pos: Pos,
) -> Sem<FunctionId> {
    let (specs, declarator) = site.require_declarator(tu)?;
    if !tu.is_function(ty) {
        return fatal!(tu, pos, "{} is declared neither as a function nor as a variable", name);
    }
    let (mut flags, kind) = (flags_at(tu, site), kind_at(site, name, parent));
    let is_in_class = matches!(tu.scopes[site.scope].owner, Parent::Class(_));
    if is_in_class && declarator.body.is_some() {
        flags |= FunctionFlags::INLINE;
    }
    if declarator.body == Some(ast::FunctionBody::Default) {
        flags |= FunctionFlags::DEFAULTED | FunctionFlags::CONSTEXPR;
    }
    let is_explicit = match specs.explicit_condition {
        Some(condition) => expr::boolean_constant(tu, Env::at(site.scope).unevaluated(), condition)?,
        None => specs.specifiers.contains(Specifiers::EXPLICIT),
    };
    flags.set(FunctionFlags::EXPLICIT, is_explicit);
    let is_implicitly_const =
        flags.contains(FunctionFlags::CONSTEXPR) && kind == FunctionKind::Method && !tu.since(Dialect::Cxx14);
    let ty = match is_implicitly_const && !flags.contains(FunctionFlags::DEFAULTED) {
        true => types::function::changed(tu, ty, |signature| Signature {
            qualifiers: signature.qualifiers | Qualifiers::CONST,
            ..signature
        }),
        false => ty,
    };
    let function = synthesize(tu, name, parent, ty, kind, flags, site.scope, pos);
    if !is_in_class && specs.specifiers.contains(Specifiers::STATIC) {
        tu.functions[function].linkage = Linkage::Internal;
    } else if tu.functions[function].linkage == Linkage::Weak && !tu.scopes[site.scope].in_template {
        tu.functions[function].linkage = Linkage::External;
    }
    tu.function_info[function].is_gathered = false;
    redeclaration::add_site(tu, function, site)?;
    Ok(function)
}

fn parent_at(tu: &Tu, home: ScopeId, flags: ItemFlags) -> Parent {
    let owner = tu.scopes[home].owner;
    if flags.contains(ItemFlags::FRIEND) { Parent::Namespace(tu.enclosing_namespace(owner)) } else { owner }
}

/// The function that a class's or a namespace's entry declares, which an earlier entry may have declared too.
pub(crate) fn declare<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry, site: Site<'a>) -> Sem<Callable> {
    if site.function().is_some_and(placeholder::is_abbreviated) {
        return declare_template(tu, home, entry);
    }
    // It may be some class's friend.
    let (item, ty) = (site::item(tu, home, entry), unchecked_type(tu, site)?);
    if let Some(function) = redeclaration::earlier_function(tu, home, entry, site, ty)? {
        verify::declaration(tu, entry.pos, |tu| verify::function::again(tu, function, site, ty, entry.pos));
        redeclaration::add_site(tu, function, site)?;
        return Ok(Callable::Function(function));
    }
    let function = create(tu, site, entry.name, parent_at(tu, home, item.flags), ty, entry.pos)?;
    let declared = &mut tu.functions[function];
    declared.flags.set(FunctionFlags::EXTERN_C, item.flags.contains(ItemFlags::EXTERN_C));
    if !item.flags.contains(ItemFlags::FRIEND) {
        declared.access = home::access_of(item);
    }
    verify::declaration(tu, entry.pos, |tu| verify::function::first(tu, function, home, entry, site));
    Ok(Callable::Function(function))
}

pub(crate) fn declare_template<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry) -> Sem<Callable> {
    if let Some(template) = redeclaration::earlier_template(tu, home, entry)? {
        return Ok(Callable::Template(template));
    }
    let parent = parent_at(tu, home, site::item(tu, home, entry).flags);
    let template =
        cxx::Template { name: entry.name, parent, pos: entry.pos, kind: TemplateKind::Function, pattern: None };
    Ok(Callable::Template(template::create(tu, home, Some(entry), template)))
}

/// `site` is the template's first declaration, with its parameters bound.
pub(crate) fn instantiate<'a>(tu: &mut Tu<'a>, instance: Instance, site: Site<'a>) -> Sem<FunctionId> {
    let cxx::Template { name, parent, pos, .. } = tu.templates[instance.template];
    let ty = declared_type(tu, site)?.0;
    // A constructor template never makes a constructor that takes its own class by value.
    if let (sym::CONSTRUCTOR, Parent::Class(class), Some([only])) =
        (name, parent, tu.signature(ty).map(|signature| signature.parameters))
        && *only == tu.classes[class].ty
    {
        return fail!(tu, pos, "the constructor would take its own class by value");
    }
    let function = create(tu, site, name, parent, ty, pos)?;
    let template::Info { access, flags, home, .. } = tu.template_info[instance.template];
    let is_internal = has_internal_argument(tu, instance.args);
    // The device runtime's header restates some of the runtime's `__host__` templates, to let kernels call them.
    let sides = tu.functions[function].flags & (FunctionFlags::HOST | FunctionFlags::DEVICE);
    let is_restated = sides == FunctionFlags::HOST
        && site::entries(tu, home, name).iter().any(|entry| home::restates_template(tu, home, entry));
    let declared = &mut tu.functions[function];
    declared.instance = Some(instance);
    declared.flags |= flags | if is_restated { FunctionFlags::DEVICE } else { FunctionFlags::empty() };
    if is_internal {
        declared.linkage = Linkage::Internal;
    }
    if matches!(parent, Parent::Class(_)) {
        declared.access = access;
    }
    Ok(function)
}

/// How many of the last parameters have a default argument in some declaration.
fn default_count(sites: &[Site]) -> usize {
    let has_default = |back: usize| sites.iter().any(|site| default_at(*site, back).is_some());
    (0..).take_while(|&back| has_default(back)).count()
}

/// The default of the parameter that has `back` others after it, a trailing pack aside.
fn default_at<'a>(site: Site<'a>, back: usize) -> Option<&'a ast::Expr<'a>> {
    site.function()?.parameters.iter().rev().skip_while(|parameter| parameter.expansion.is_some()).nth(back)?.default
}

/// Whether so many arguments could suit a template's parameters, before any pack has a length.
pub(crate) fn may_take(sites: &[Site], declarator: Option<&ast::FunctionDeclarator>, count: usize) -> bool {
    declarator.is_none_or(|declarator| {
        let fixed = declarator.parameters.iter().filter(|parameter| parameter.expansion.is_none()).count();
        (count <= fixed || declarator.variadic || fixed < declarator.parameters.len())
            && (count >= fixed || count + default_count(sites) >= fixed)
    })
}

pub(crate) fn takes(tu: &Tu, function: FunctionId, count: usize) -> bool {
    let (signature, info) = (tu.signature_of(function), &tu.function_info[function]);
    match signature.parameters.len() {
        _ if let Some(inherited) = info.inherited => takes(tu, inherited, count),
        length if count >= length => count == length || signature.variadic,
        length => count + default_count(&info.sites) >= length,
    }
}

/// Whether a call at `pos` with so many arguments comes before the redeclaration that adds the default which it needs.
pub(crate) fn lacks_default_yet(tu: &mut Tu, function: FunctionId, count: usize, pos: Pos) -> bool {
    let Some(back) = tu.signature_of(function).parameters.len().checked_sub(count + 1) else { return false };
    let sites = &tu.function_info[function].sites;
    match sites.iter().position(|&site| default_at(site, back).is_some()) {
        Some(index @ 1..) => {
            !point::sees(tu, pos, point::subject_of(tu, function), sites[index].declaration.span.start)
        }
        _ => false,
    }
}

/// The default argument for a parameter, checked anew for each use.
pub(crate) fn default_argument<'a>(
    tu: &mut Tu<'a>,
    call: Env,
    function: FunctionId,
    index: usize,
    pos: Pos,
) -> Sem<&'a Expr<'a>> {
    if let Some(inherited) = tu.function_info[function].inherited {
        return default_argument(tu, call, inherited, index, pos);
    }
    let parameters = tu.signature_of(function).parameters;
    let found = tu.function_info[function]
        .sites
        .iter()
        .find_map(|&site| Some((site.scope, default_at(site, parameters.len() - 1 - index)?)));
    let Some((scope, default)) = found else { return fail!(tu, pos, "there are too few arguments for {}", function) };
    // A template's default argument is instantiated for its first use.
    let point = point::of_body(tu, scope, default.span.start);
    let point = *tu.instances.default_points.entry((function, index)).or_insert(point);
    let (caller, called_at) = tu.caller(call.scope).unwrap_or((call.scope, pos));
    let scope = tu.new_scope(scope, ScopeKind::DefaultArgument(function, caller, called_at));
    let env = Env::at(tu.new_scope(scope, ScopeKind::CompleteClass));
    let check = |tu: &mut Tu<'a>| {
        expr::check(tu, env, default).and_then(|operand| crate::init::copy(tu, env, parameters[index], operand))
    };
    let check = |tu: &mut Tu<'a>| crate::warn::initializer(tu, (env, default.span.start), check);
    let checked = tu.nested(pos, |tu| point::at(tu, point, check));
    checked.map_err(|fail| {
        let context = problem!(tu, pos, "in a default argument of {}, required here", function);
        tu.with_context(fail, context)
    })
}

pub(crate) fn is_deleted(tu: &mut Tu, function: FunctionId) -> Sem<bool> {
    let flags = tu.functions[function].flags;
    Ok(flags.contains(FunctionFlags::DELETED)
        || flags.contains(FunctionFlags::DEFAULTED) && special::analyze(tu, function)?.is_deleted)
}

/// Whether the trailing requires-clause of a function that is no template holds.
pub(crate) fn is_satisfied(tu: &mut Tu, function: FunctionId) -> Sem<bool> {
    let info = &tu.function_info[function];
    match (info.satisfaction, info.sites.first()) {
        (None, Some(&site)) if tu.functions[function].instance.is_none() => {
            let holds = constraints::hold(tu, site, site.scope)?;
            Ok(*tu.function_info[function].satisfaction.insert(holds))
        }
        (known, _) => Ok(known.unwrap_or(true)),
    }
}

/// The type that naming the function gives: with its deduced return type and its `noexcept`.
pub(crate) fn full_type(tu: &mut Tu, function: FunctionId, pos: Pos) -> Sem<Type> {
    deduce_result(tu, function, pos)?;
    let is_noexcept = tu.since(Dialect::Cxx17) && noexcept::of_function(tu, function)?;
    Ok(types::function::with_noexcept(tu, tu.functions[function].ty, is_noexcept))
}

/// The arguments of the attribute `name`, from whichever declaration has it.
pub(crate) fn attribute_values(tu: &mut Tu, function: FunctionId, name: &str) -> Sem<Option<Vec<i128>>> {
    redeclaration::gather(tu, function)?;
    let sites = tu.function_info[function].sites.iter().rev();
    let found = sites.into_iter().find_map(|site| Some((site.scope, attribute::find(tu, site.attributes(), name)?)));
    found.map(|(scope, attribute)| attribute::integers(tu, Env::at(scope), attribute)).transpose()
}

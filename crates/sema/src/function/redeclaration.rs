//! Finding all declarations of one function: repeated ones, those outside its class, and explicit specialisations.

use crate::lookup::{self, Want, home};
use crate::prelude::*;
use crate::template::{self, constraints, dependence, order};
use crate::types::placeholder;
use crate::{expr, over, point, site};
use cxx::{Instance, Linkage};

pub(super) fn add_site<'a>(tu: &mut Tu<'a>, function: FunctionId, site: Site<'a>) -> Sem<()> {
    let flags = super::flags_at(tu, site);
    if let Some(label) = site.declarator().and_then(|(_, declarator)| declarator.asm_label) {
        let symbol = expr::literal::text(tu, label)?;
        tu.functions[function].symbol = Some(tu.intern(symbol));
    }
    let declared = &mut tu.functions[function];
    declared.flags |= flags;
    if declared.linkage == Linkage::External && declared.flags.contains(FunctionFlags::INLINE) {
        declared.linkage = Linkage::Weak;
    }
    tu.function_info[function].sites.push(site);
    Ok(())
}

/// The entries before this one that could declare the same function. Two definitions never do.
fn earlier_entries<'a>(tu: &Tu<'a>, home: ScopeId, entry: &'a Entry) -> impl Iterator<Item = &'a Entry> + use<'a> {
    let in_namespace = matches!(tu.scopes[home].kind, ScopeKind::Namespace(_));
    let all = if in_namespace { site::entries(tu, home, entry.name) } else { &[] };
    let before = all.iter().take_while(|other| other.pos < entry.pos);
    before.filter(|other| other.kind == EntryKind::Function && !(other.is_definition && entry.is_definition))
}

fn callable_of<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry) -> Sem<Option<Callable>> {
    if home::is_being_declared(tu, home, entry) {
        return Ok(None);
    }
    Ok(match home::declare(tu, home, entry, entry.pos)? {
        Some(Entity::Functions([only])) => Some(only.callable),
        _ => None,
    })
}

/// One is only `__host__` and the other only `__device__`, so they overload each other.
fn are_for_different_sides(first: FunctionFlags, second: FunctionFlags) -> bool {
    let sides = FunctionFlags::HOST | FunctionFlags::DEVICE;
    (first & sides) ^ (second & sides) == sides && first.intersects(sides) && second.intersects(sides)
}

fn same_parameters(tu: &Tu, first: Type, second: Type) -> bool {
    tu.signature(first).zip(tu.signature(second)).is_some_and(|(a, b)| {
        (a.parameters, a.variadic, a.qualifiers, a.ref_qualifier)
            == (b.parameters, b.variadic, b.qualifiers, b.ref_qualifier)
    })
}

fn redeclares<'a>(tu: &mut Tu<'a>, function: FunctionId, site: Site<'a>, ty: Type) -> bool {
    let first = tu.function_info[function].sites.first().copied();
    let mut clause = |site: Site| Some(dependence::spelling(tu, site.scope, site.declarator()?.1.requires?.span));
    let has_same_clause = site.is_explicit_specialization() || first.is_none_or(|first| clause(first) == clause(site));
    let (declared, known) = (&tu.functions[function], &tu.function_info[function].sites);
    let is_defined = |site: &Site| site.body().is_some() && !site.is_explicit_specialization();
    let result = |ty| tu.signature(ty).map(|signature| signature.result);
    same_parameters(tu, declared.declared_ty, ty)
        && (declared.name != sym::CONVERSION || result(declared.declared_ty) == result(ty))
        && !are_for_different_sides(declared.flags, super::flags_at(tu, site))
        && !(is_defined(&site) && known.iter().any(is_defined))
        && has_same_clause
}

pub(super) fn earlier_function<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    entry: &'a Entry,
    site: Site<'a>,
    ty: Type,
) -> Sem<Option<FunctionId>> {
    for other in earlier_entries(tu, home, entry).filter(|other| !other.is_template) {
        if let Some(Callable::Function(function)) = callable_of(tu, home, other)?
            && redeclares(tu, function, site, ty)
        {
            return Ok(Some(function));
        }
    }
    Ok(None)
}

pub(crate) fn shape<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> (usize, Option<usize>) {
    (placeholder::template_parameters(tu, site).len(), site.function().map(|function| function.parameters.len()))
}

/// Whether `site` declares the template. Outside a class, its return type is looked up where it is written.
fn redeclares_template<'a>(
    tu: &mut Tu<'a>,
    template: TemplateId,
    site: Site<'a>,
    is_only_candidate: bool,
) -> Sem<bool> {
    let first = template::site(tu, template)?;
    if shape(tu, first) != shape(tu, site)
        || are_for_different_sides(super::flags_at(tu, first), super::flags_at(tu, site))
    {
        return Ok(false);
    }
    if is_only_candidate {
        return Ok(true);
    }
    let Some(own) = template::function::pattern_at(tu, Some(template), site, &[]).probe()? else { return Ok(false) };
    Ok(template::function::pattern(tu, template).probe()? == Some(own)
        && constraints::head_spelling(tu, first)? == constraints::head_spelling(tu, site)?)
}

/// Whether two declarations in one scope have the same signature, whichever sides they are for.
pub(crate) fn have_one_signature<'a>(tu: &mut Tu<'a>, first: Site<'a>, second: Site<'a>) -> Sem<bool> {
    let (own, other) = (shape(tu, first), shape(tu, second));
    if own.0 != other.0 || own.1.zip(other.1).is_some_and(|(own, other)| own != other) {
        return Ok(false);
    } else if own.0 > 0 {
        let mut pattern = |site| template::function::pattern_at(tu, None, site, &[]);
        return Ok(pattern(first)? == pattern(second)?
            && constraints::head_spelling(tu, first)? == constraints::head_spelling(tu, second)?);
    }
    let (own, other) = (parameters_only(tu, first)?, parameters_only(tu, second)?);
    let result = |ty| tu.signature(ty).map(|signature| signature.result);
    let is_conversion =
        |site: Site| site.path(EntryKind::Function).is_some_and(|path| matches!(path.last.id, ast::Id::Conversion(_)));
    let has_same_type = same_parameters(tu, own, other) && (!is_conversion(first) || result(own) == result(other));
    Ok(has_same_type && requires_clause(tu, first) == requires_clause(tu, second))
}

fn requires_clause(tu: &mut Tu, site: Site) -> Option<Args> {
    Some(dependence::spelling(tu, site.scope, site.declarator()?.1.requires?.span))
}

pub(super) fn earlier_template<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry) -> Sem<Option<TemplateId>> {
    for other in earlier_entries(tu, home, entry).filter(|other| other.is_template || !entry.is_template) {
        let site = site::of_entry(tu, home, entry)?;
        if let Some(Callable::Template(template)) = callable_of(tu, home, other)?
            && !(site.body().is_some() && tu.template_info[template].sites.iter().any(|known| known.body().is_some()))
            && redeclares_template(tu, template, site, false)?
        {
            tu.template_info[template].sites.push(site);
            return Ok(Some(template));
        }
    }
    Ok(None)
}

/// Declares every entry called `name`, so that each adds itself to the function that it redeclares.
fn declare_all(tu: &mut Tu, home: ScopeId, name: Name) -> Sem<()> {
    if let ScopeKind::Namespace(_) = tu.scopes[home].kind {
        for entry in site::entries(tu, home, name).iter().filter(|entry| entry.kind == EntryKind::Function) {
            callable_of(tu, home, entry)?;
        }
    }
    Ok(())
}

fn gather_template(tu: &mut Tu, template: TemplateId) -> Sem<()> {
    let (cxx::Template { name, parent, .. }, home) = (tu.templates[template], tu.template_info[template].home);
    if std::mem::replace(&mut tu.template_info[template].is_gathered, true) {
        return Ok(());
    }
    let first = template::site(tu, template)?;
    if first.body().is_none() {
        declare_all(tu, home, name)?;
    }
    for site in friend_definitions(tu, parent, name, &tu.template_info[template].sites.clone())? {
        if site.head.is_some() && redeclares_template(tu, template, site, false)? {
            tu.template_info[template].sites.push(site);
        }
    }
    let mut is_only = matches!(parent, Parent::Class(_));
    for entry in
        site::entries(tu, home, name).iter().filter(|entry| entry.kind == EntryKind::Function && entry.is_template)
    {
        if is_only && entry.pos != tu.templates[template].pos {
            let other = site::of_entry(tu, home, entry)?;
            is_only = shape(tu, other) != shape(tu, first);
        }
    }
    for &(entry, site) in site::out_of_line(tu, parent, name)? {
        let is_template = site.head.is_none_or(|head| !head.parameters.is_empty());
        if matches!(entry.kind, EntryKind::Function | EntryKind::FunctionSpecialization)
            && is_template
            && redeclares_template(tu, template, site, is_only)?
        {
            tu.template_info[template].sites.push(site);
        }
    }
    Ok(())
}

/// Finds the function's other declarations, and merges what they say.
pub(crate) fn gather(tu: &mut Tu, function: FunctionId) -> Sem<()> {
    if std::mem::replace(&mut tu.function_info[function].is_gathered, true) {
        return Ok(());
    }
    point::outside_classes(tu, |tu| gather_anew(tu, function))
}

/// Makes [`gather`] look again, since a class may have defined the function meanwhile.
pub(super) fn forget_gathered(tu: &mut Tu, function: FunctionId) {
    let info = &mut tu.function_info[function];
    info.is_gathered = false;
    if let Some(instance) = tu.program.functions[function].instance {
        info.sites.truncate(1);
        tu.template_info[instance.template].is_gathered = false;
    }
}

fn gather_anew(tu: &mut Tu, function: FunctionId) -> Sem<()> {
    let cxx::Function { name, parent, instance, .. } = tu.functions[function];
    if let Some(instance) = instance {
        return gather_instance(tu, function, instance);
    }
    let home = match parent {
        Parent::Namespace(namespace) => ScopeId::of_namespace(namespace),
        _ => tu.function_info[function].scope,
    };
    declare_all(tu, home, name)?;
    adopt_c_definition(tu, function)?;
    // The class that it returns may define it as a friend.
    if let (Parent::Namespace(_), Some(result)) = (parent, tu.class_of(tu.signature_of(function).result)) {
        crate::class::has_bases(tu, result, tu.functions[function].pos)?;
    }
    for site in friend_definitions(tu, parent, name, &tu.function_info[function].sites.clone())? {
        if site.head.is_none() && parameters_only(tu, site).map(|ty| redeclares(tu, function, site, ty))? {
            add_site(tu, function, site)?;
        }
    }
    for &(entry, site) in site::out_of_line(tu, parent, name)? {
        let is_function =
            matches!(entry.kind, EntryKind::Function | EntryKind::FunctionSpecialization | EntryKind::Variable);
        if is_function && site.head.is_none() && site.function().is_some() {
            let ty = parameters_only(tu, site)?;
            if redeclares(tu, function, site, ty) {
                add_site(tu, function, site)?;
            }
        }
    }
    Ok(())
}

/// The friends called `name` that the classes completed so far define, if the `known` declarations define none.
/// Of a system header's functions, only friends are looked for.
fn friend_definitions<'a>(tu: &mut Tu<'a>, parent: Parent, name: Name, known: &[Site]) -> Sem<Vec<Site<'a>>> {
    let mut sites = Vec::new();
    let is_settled = |site: &Site| {
        let is_friend = site.specifiers().contains(ast::Specifiers::FRIEND);
        site.body().is_some() || !is_friend && tu.is_system(site.declaration.span.start)
    };
    if !matches!(parent, Parent::Namespace(_)) || known.iter().any(is_settled) {
        return Ok(sites);
    }
    for class in tu.classes.ids() {
        let Some(definition) = tu.class_info[class].definition.filter(|it| !it.outline.friends.is_empty()) else {
            continue;
        };
        let is_beside = Parent::Namespace(tu.enclosing_namespace(Parent::Class(class))) == parent;
        if is_beside && !tu.scopes[definition.scope].is_dependent {
            for entry in definition
                .outline
                .friends
                .get(name)
                .iter()
                .filter(|entry| entry.kind == EntryKind::Function && entry.is_definition)
            {
                sites.push(site::of_entry(tu, definition.scope, entry)?);
            }
        }
    }
    Ok(sites)
}

/// A function with C linkage is the same in every namespace [dcl.link].
fn adopt_c_definition(tu: &mut Tu, function: FunctionId) -> Sem<()> {
    let (name, flags, outline) = (tu.functions[function].name, tu.functions[function].flags, tu.outline);
    if !flags.contains(FunctionFlags::EXTERN_C)
        || tu.function_info[function].sites.iter().any(|site| site.body().is_some())
    {
        return Ok(());
    }
    let defines = |entry: &&Entry| {
        let flags = outline.items[entry.item].flags & (ItemFlags::EXTERN_C | ItemFlags::STATIC | ItemFlags::TEMPLATE);
        entry.kind == EntryKind::Function && entry.is_definition && flags == ItemFlags::EXTERN_C
    };
    for (id, namespace) in outline.namespaces.iter() {
        if let Some(entry) = namespace.names.get(name).iter().find(defines) {
            let site = site::of_entry(tu, ScopeId::of_namespace(NamespaceId::new(id.index())), entry)?;
            let ty = parameters_only(tu, site)?;
            if redeclares(tu, function, site, ty) {
                return add_site(tu, function, site);
            }
        }
    }
    Ok(())
}

/// The type of an out-of-line declaration. Its return type matters only for a conversion function.
pub(crate) fn parameters_only<'a>(tu: &mut Tu<'a>, site: Site<'a>) -> Sem<Type> {
    let is_conversion =
        site.path(EntryKind::Function).is_some_and(|path| matches!(path.last.id, ast::Id::Conversion(_)));
    let Some(&function) = site.function().filter(|_| !is_conversion) else {
        return super::unchecked_type(tu, site);
    };
    let function = tu.alloc(ast::FunctionDeclarator { trailing_return: None, ..function });
    let (env, pos) = (Env::at(site.scope).without_access_checks(), site.declaration.span.start);
    Ok(crate::types::function::without_noexcept(tu, env, Type::VOID, function, None, pos)?.0)
}

fn gather_instance(tu: &mut Tu, function: FunctionId, Instance { template, args }: Instance) -> Sem<()> {
    gather_template(tu, template)?;
    for index in 1..tu.template_info[template].sites.len() {
        let site = tu.template_info[template].sites[index];
        let scope = template::bind(tu, Some(template), site, tu.args(args));
        add_site(tu, function, Site { scope, ..site })?;
    }
    for &(specialized, site) in explicit_specializations(tu, template)? {
        if specialized == function {
            // It is inline or deleted only if it says so itself.
            tu.functions[function].flags -= FunctionFlags::DELETED;
            add_site(tu, function, site)?;
        }
    }
    Ok(())
}

/// Whether an explicit specialisation of that name is deleted, which is cheaper to ask than [`gather`].
pub(crate) fn may_be_deleted_later(tu: &mut Tu, function: FunctionId) -> bool {
    let items = &tu.outline.items;
    let is_deleted = |entry: &&Entry| {
        entry.kind == EntryKind::FunctionSpecialization && items[entry.item].flags.contains(ItemFlags::DELETED)
    };
    let name = tu.functions[function].name;
    let all = || items.entries().iter().filter(is_deleted).map(|entry| entry.name).collect();
    tu.instances.deleted_specializations.get_or_insert_with(all).contains(&name)
}

fn explicit_specializations<'a>(tu: &mut Tu<'a>, template: TemplateId) -> Sem<&'a [(FunctionId, Site<'a>)]> {
    let cxx::Template { name, parent, .. } = tu.templates[template];
    if let Some(&known) = tu.instances.explicit_functions.get(&(parent, name)) {
        return Ok(known);
    }
    let homes = template::homes(tu, template);
    let mut sites = Vec::new();
    for home in homes {
        for entry in
            site::entries(tu, home, name).iter().filter(|entry| entry.kind == EntryKind::FunctionSpecialization)
        {
            sites.push(site::of_entry(tu, home, entry)?);
        }
    }
    let is_specialization =
        |site: &Site| site.head.is_some_and(|head| head.parameters.is_empty()) && site.function().is_some();
    sites.extend(site::out_of_line(tu, parent, name)?.iter().map(|&(_, site)| site).filter(is_specialization));
    let mut all = Vec::new();
    for site in sites {
        all.extend(specialized(tu, parent, name, site).probe()?.map(|function| (function, site)));
    }
    let all = tu.list(&all);
    tu.instances.explicit_functions.insert((parent, name), all);
    Ok(all)
}

/// The function of `parent` that an explicit specialisation or instantiation declares [temp.deduct.decl].
pub(crate) fn specialized<'a>(tu: &mut Tu<'a>, parent: Parent, name: Name, site: Site<'a>) -> Sem<FunctionId> {
    let (env, pos) = (Env::at(site.scope).without_access_checks(), site.declaration.span.start);
    let found = match parent {
        Parent::Class(class) => lookup::member::find(tu, class, name, pos, Want::Any)?.map(|member| member.entity),
        _ => lookup::namespace::own(tu, tu.enclosing_namespace(parent), name, site.declaration.span.end, Want::Any)?,
    };
    let arguments = site.path(EntryKind::Function).and_then(|path| path.last.arguments);
    let explicit = template::arguments::written(tu, env, arguments.unwrap_or_default())?;
    let ty = super::unchecked_type(tu, site)?;
    let mut matches = Vec::new();
    for overload in found.map_or(&[][..], Entity::overloads) {
        let function = match overload.callable {
            Callable::Template(template) => {
                template::function::for_type(tu, env, template, explicit, tu.signature(ty), pos).probe()?
            }
            Callable::Function(function)
                if arguments.is_none() && site.head.is_none() && matches!(parent, Parent::Class(_)) =>
            {
                super::is_satisfied(tu, function)?.then_some(function)
            }
            Callable::Function(_) => None,
        };
        matches.extend(function.filter(|&function| tu.functions[function].declared_ty == ty));
    }
    match over::best(&matches, |&a, &b| order::compare(tu, a, b, order::Context::Type))? {
        Some(&function) => Ok(function),
        None => fail!(tu, pos, "the declaration matches no single template {}", name),
    }
}

//! Variables. A local is checked where it stands; any other's initialiser waits until it is needed.

use crate::init::{self, Form};
use crate::lookup::home;
use crate::memo::Boundary;
use crate::prelude::*;
use crate::types::{self, Specified, placeholder};
use crate::{attribute, expr, function, point, site, template, verify};
use ast::Specifiers;
use cxx::{Instance, Linkage, Storage, VariableFlags};

#[derive(Default)]
pub(crate) struct Info<'a> {
    /// The declaration that the initialiser is taken from, if that is still to be checked.
    pub site: Option<Site<'a>>,
    pub initializer: Memo<Option<&'a Expr<'a>>>,
    /// The tokens that give a local its type.
    pub type_span: Option<ast::Span>,
    /// What `decltype` gives for a structured binding.
    pub binding_type: Option<Type>,
    /// That of the typedef by which it is declared, which `decltype` and a closure's copy keep.
    pub type_alignment: Option<u64>,
    /// Before this, the array has only been declared without a bound.
    pub bounded_at: Pos,
}

pub(crate) fn create(
    tu: &mut Tu,
    name: Option<Name>,
    parent: Parent,
    ty: Type,
    storage: Storage,
    pos: Pos,
) -> VariableId {
    tu.variables.push(cxx::Variable {
        name,
        parent,
        pos,
        ty,
        storage,
        flags: VariableFlags::empty(),
        access: Access::Public,
        linkage: Linkage::Internal,
        instance: None,
        alignment: None,
        initializer: None,
        run_time_initializer: None,
        value: None,
    });
    tu.variable_info.push(Info::default())
}

pub(crate) fn automatic(tu: &mut Tu, env: Env, name: Option<Name>, ty: Type, pos: Pos) -> VariableId {
    create(tu, name, tu.owner(env), ty, Storage::Automatic, pos)
}

/// An initialised automatic variable. Its name is not declared.
pub(crate) fn local<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    name: Option<Name>,
    ty: Type,
    initializer: &'a Expr<'a>,
    pos: Pos,
) -> VariableId {
    let variable = automatic(tu, env, name, ty, pos);
    set_initializer(tu, variable, initializer);
    variable
}

pub(crate) fn set_initializer<'a>(tu: &mut Tu<'a>, variable: VariableId, initializer: &'a Expr<'a>) {
    init::extend_temporaries(initializer);
    if let TypeKind::Array(_, None) = tu.kind(tu.variables[variable].ty) {
        tu.variables[variable].ty = initializer.ty.with(tu.variables[variable].ty.qualifiers());
    }
    tu.variables[variable].initializer = Some(initializer);
}

/// Unnamed parameters for a body that no one wrote.
pub(crate) fn parameters<'a>(tu: &mut Tu<'a>, function: FunctionId) -> &'a [VariableId] {
    let mut all = Vec::new();
    for &ty in tu.signature_of(function).parameters {
        let variable = create(tu, None, Parent::Function(function), ty, Storage::Automatic, tu.functions[function].pos);
        tu.variables[variable].flags = VariableFlags::PARAMETER;
        all.push(variable);
    }
    tu.list(&all)
}

/// Applies a declaration's specifiers and attributes.
pub(crate) fn apply_specifiers<'a>(
    tu: &mut Tu<'a>,
    variable: VariableId,
    site: Site<'a>,
    typedef_alignment: Option<u32>,
) -> Sem<()> {
    let type_alignment = typedef_alignment.map(u64::from);
    tu.variable_info[variable].type_alignment = type_alignment;
    let alignment = attribute::alignment(tu, Env::at(site.scope), site.attributes())?.max(type_alignment);
    let has = |name| attribute::find(tu, site.attributes(), name).is_some();
    if let Some(name) = ["cleanup", "alias", "weakref"].into_iter().find(|&name| has(name)) {
        return unsupported!(
            tu,
            tu.variables[variable].pos,
            "the attribute '{}' is not supported in device code",
            name
        );
    }
    let spaces = [
        ("managed", Storage::Managed),
        ("shared", Storage::Shared),
        ("constant", Storage::Constant),
        ("device", Storage::Device),
    ];
    let (space, is_builtin) = (spaces.into_iter().find(|(name, _)| has(name)), has("device_builtin"));
    let (specifiers, declared) = (site.specifiers(), &mut tu.variables[variable]);
    declared.storage = match space {
        Some((_, space)) => space,
        None if specifiers.contains(Specifiers::THREAD_LOCAL) => Storage::Thread,
        None if declared.storage == Storage::Automatic
            && specifiers.intersects(Specifiers::STATIC | Specifiers::EXTERN) =>
        {
            Storage::Static
        }
        None => declared.storage,
    };
    declared.alignment = declared.alignment.max(alignment);
    if specifiers.contains(Specifiers::CONSTEXPR) {
        declared.flags |= VariableFlags::CONSTEXPR;
    }
    if is_builtin {
        declared.flags |= VariableFlags::TOOLKIT_BUILTIN;
    }
    Ok(())
}

/// A variable's type as it is written, or the template whose arguments are to be deduced.
pub(crate) fn written_type<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    specs: &ast::DeclSpecs<'a>,
    declarator: &ast::Declarator<'a>,
) -> Sem<Specified> {
    let specified = types::specified(tu, env, specs)?;
    let Specified::Type(base, alignment) = specified else { return Ok(specified) };
    let ty = types::of_declarator(tu, env, base, specs, declarator)?;
    let alignment = types::inherited_alignment(tu, base, alignment, ty).map(|bytes| bytes as u32);
    Ok(Specified::Type(
        if specs.specifiers.contains(Specifiers::CONSTEXPR) { tu.qualified(ty, Qualifiers::CONST) } else { ty },
        alignment,
    ))
}

/// The type, if it needs no initialiser to be known.
pub(crate) fn known_type(tu: &Tu, written: Specified) -> Option<Type> {
    match written {
        Specified::Type(ty, _) if !placeholder::is_in(tu, ty) => Some(ty),
        _ => None,
    }
}

pub(crate) fn deduced_type<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    specs: &ast::DeclSpecs<'a>,
    declarator: &ast::Declarator<'a>,
    operands: &[Operand<'a>],
    form: Form,
    pos: Pos,
) -> Sem<Type> {
    let written = written_type(tu, env, specs, declarator)?;
    deduce(tu, env, Some(specs), written, (operands, form), pos)
}

pub(crate) fn deduce<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    specs: Option<&ast::DeclSpecs<'a>>,
    written: Specified,
    (operands, form): (&[Operand<'a>], Form),
    pos: Pos,
) -> Sem<Type> {
    let mut qualifiers = specs.map_or(Qualifiers::empty(), |specs| specs.qualifiers);
    if specs.is_some_and(|specs| specs.specifiers.contains(Specifiers::CONSTEXPR)) {
        qualifiers |= Qualifiers::CONST;
    }
    let declared = match written {
        Specified::Template(template) => {
            return Ok(template::guides::deduce(tu, env, template, operands, form, pos)?.with(qualifiers));
        }
        Specified::Type(ty, _) if !placeholder::is_in(tu, ty) => return Ok(ty),
        Specified::Type(ty, _) => ty,
    };
    let operand = match (form, operands) {
        (Form::DirectList, [Operand::Braced([only], _)]) => only.value,
        (Form::Copy | Form::Direct | Form::CopyList, &[only]) => only,
        _ => return fail!(tu, pos, "deducing {} takes exactly one initialiser", declared),
    };
    if declared.unqualified() != Type::DECLTYPE_AUTO {
        return placeholder::deduce(tu, env, declared, specs, operand);
    }
    let value = expr::resolved(tu, env, operand)?;
    let ty = expr::decltype_of(tu, value);
    specs.map_or(Ok(()), |specs| placeholder::check_constraint(tu, env, specs, ty))?;
    Ok(tu.qualified(ty, qualifiers))
}

fn initializer_at(site: Site) -> Option<ast::Initializer> {
    site.declarator()?.1.initializer
}

/// The type that one of a variable's declarations writes, as of that declaration's own point.
fn written_at<'a>(tu: &mut Tu<'a>, site: Site<'a>, point: point::Point<'a>) -> Sem<Specified> {
    let (specs, declarator) = site.require_declarator(tu)?;
    point::at(tu, point, |tu| written_type(tu, Env::at(site.scope), specs, &declarator.declarator))
}

fn point_of<'a>(tu: &Tu<'a>, site: Site<'a>, first: Site<'a>) -> point::Point<'a> {
    if site.declaration.span == first.declaration.span { point::current(tu) } else { point::of_later_site(tu, site) }
}

/// The first of an array's declarations to write a bound: its place and its type. Later ones inherit the bound [dcl.array].
fn first_bound<'a>(tu: &mut Tu<'a>, sites: &[Site<'a>]) -> Sem<Option<(Pos, Type)>> {
    for &site in sites {
        let written = written_at(tu, site, point_of(tu, site, sites[0]))?;
        match known_type(tu, written).map(|ty| (ty, tu.kind(ty))) {
            Some((_, TypeKind::Array(_, None))) => {}
            Some((ty, TypeKind::Array(..))) => return Ok(Some((site.declaration.span.start, ty))),
            _ => break,
        }
    }
    Ok(None)
}

/// The type that a use at `pos` sees.
pub(crate) fn type_at(tu: &mut Tu, variable: VariableId, pos: Pos) -> Type {
    let (ty, bounded_at) = (tu.variables[variable].ty, tu.variable_info.get(variable).map_or(0, |it| it.bounded_at));
    match tu.kind(ty) {
        TypeKind::Array(element, Some(_)) if pos.max(point::current(tu).pos) < bounded_at => {
            tu.array_of(element, None).with(ty.qualifiers())
        }
        _ => ty,
    }
}

/// What `decltype` gives for the variable's name at `pos`.
pub(crate) fn declared_type(tu: &mut Tu, variable: VariableId, pos: Pos) -> Type {
    tu.variable_info.get(variable).and_then(|info| info.binding_type).unwrap_or_else(|| type_at(tu, variable, pos))
}

/// A variable of static storage, whose initialiser at `site` completes the type if it has to.
fn typed<'a>(
    tu: &mut Tu<'a>,
    (name, parent): (Name, Parent),
    site: Site<'a>,
    written: Specified,
    pos: Pos,
) -> Sem<VariableId> {
    let (env, (specs, declarator)) = (Env::at(site.scope), site.require_declarator(tu)?);
    let is_settled = |ty: &Type| !matches!(tu.kind(*ty), TypeKind::Array(_, None)) || declarator.initializer.is_none();
    if let Some(ty) = known_type(tu, written).filter(is_settled) {
        return Ok(create(tu, Some(name), parent, ty, Storage::Static, pos));
    }
    let (operands, form) = init::operands(tu, env, declarator.initializer)?;
    let ty = deduce(tu, env, Some(specs), written, (&operands, form), pos)?;
    let variable = create(tu, Some(name), parent, ty, Storage::Static, pos);
    let value = init::by_form(tu, env, ty, &operands, form, pos)?;
    set_initializer(tu, variable, value);
    Ok(variable)
}

/// Makes a variable of static storage from its declarations, of which the last that defines it counts.
fn from_sites<'a>(tu: &mut Tu<'a>, name: Name, parent: Parent, sites: &[Site<'a>], pos: Pos) -> Sem<VariableId> {
    let is_member = matches!(parent, Parent::Class(_));
    let defines = |site: &&Site| {
        let is_in_class = is_member && site.path(EntryKind::Variable).is_some_and(|path| !path.is_qualified());
        let is_inline = site.specifiers().intersects(Specifiers::INLINE | Specifiers::CONSTEXPR);
        initializer_at(**site).is_some()
            || !site.specifiers().contains(Specifiers::EXTERN) && (!is_in_class || is_inline)
    };
    let definition = sites.iter().find(|site| initializer_at(**site).is_some()).or_else(|| sites.iter().find(defines));
    let site = *definition.unwrap_or(&sites[0]);
    let point = point_of(tu, site, sites[0]);
    let (mut written, mut bound) = (written_at(tu, site, point)?, None);
    if let Specified::Type(ty, _) = &mut written
        && tu.is_array(*ty)
        && sites.len() > 1
    {
        bound = first_bound(tu, sites)?;
        if let (TypeKind::Array(_, None), Some((_, bounded))) = (tu.kind(*ty), bound) {
            *ty = bounded;
        }
    }
    let variable = point::at(tu, point, |tu| typed(tu, (name, parent), site, written, pos))?;
    if let Some(specs) = site.specs() {
        crate::debug::note_specifiers(tu, Env::at(site.scope), cxx::Declared::Variable(variable), specs);
    }
    let bounded_at = bound.map_or(site.declaration.span.start, |it| it.0);
    if bounded_at > sites[0].declaration.span.start && !tu.scopes[site.scope].in_template {
        tu.variable_info[variable].bounded_at = bounded_at;
    }
    for &site in sites {
        apply_specifiers(
            tu,
            variable,
            site,
            if let Specified::Type(_, alignment) = written { alignment } else { None },
        )?;
    }
    verify::declaration(tu, pos, |tu| {
        sites.iter().try_for_each(|&site| verify::spaces::declaration(tu, variable, site))
    });
    let specifiers: Specifiers = sites.iter().map(|site| site.specifiers()).collect();
    let is_weak = specifiers.contains(Specifiers::INLINE)
        || tu.scopes[site.scope].in_template
        || is_member && specifiers.contains(Specifiers::CONSTEXPR);
    let is_private_constant =
        tu.variables[variable].ty.is_const() && !is_weak && !specifiers.contains(Specifiers::EXTERN);
    tu.variables[variable].linkage = match () {
        () if function::is_internal(tu, parent)
            || !is_member && (specifiers.contains(Specifiers::STATIC) || is_private_constant) =>
        {
            Linkage::Internal
        }
        () if is_weak => Linkage::Weak,
        () => Linkage::External,
    };
    tu.variables[variable].flags.set(VariableFlags::UNDEFINED, definition.is_none());
    tu.variable_info[variable].site = definition.copied();
    Ok(variable)
}

/// A namespace's variable or a static data member.
pub(crate) fn declare<'a>(tu: &mut Tu<'a>, home: ScopeId, entry: &'a Entry, site: Site<'a>) -> Sem<VariableId> {
    let mut others = site::entries(tu, home, entry.name).iter().filter(|other| other.kind == EntryKind::Variable);
    if let Some(first) = others.next().filter(|first| first.pos < entry.pos)
        && let Some(Entity::Variable(variable)) = home::declare(tu, home, first, entry.pos)?
    {
        return Ok(variable);
    }
    let (parent, mut sites) = (tu.scopes[home].owner, vec![site]);
    for other in others {
        sites.push(site::of_entry(tu, home, other)?);
    }
    if initializer_at(site).is_none() {
        let is_variable = |entry: &Entry| {
            matches!(entry.kind, EntryKind::Variable | EntryKind::VariableSpecialization | EntryKind::Function)
        };
        sites.extend(
            site::out_of_line(tu, parent, entry.name)?
                .iter()
                .filter(|(entry, _)| is_variable(entry))
                .map(|&(_, site)| site),
        );
    }
    let (variable, item) = (from_sites(tu, entry.name, parent, &sites, entry.pos)?, site::item(tu, home, entry));
    verify::declaration(tu, entry.pos, |tu| verify::variable::declarations(tu, variable, &sites));
    tu.variables[variable].access = home::access_of(item);
    tu.variables[variable].flags.set(VariableFlags::EXTERN_C, item.flags.contains(ItemFlags::EXTERN_C));
    Ok(variable)
}

/// `site` has its template parameters bound.
pub(crate) fn instantiate<'a>(tu: &mut Tu<'a>, instance: Instance, site: Site<'a>) -> Sem<VariableId> {
    let cxx::Template { name, parent, pos, .. } = tu.templates[instance.template];
    let variable = from_sites(tu, name, parent, &[site], pos)?;
    tu.variables[variable].instance = Some(instance);
    Ok(variable)
}

pub(crate) fn anonymous_union<'a>(tu: &mut Tu<'a>, site: Site<'a>, ty: Type) -> Sem<VariableId> {
    let (env, pos) = (Env::at(site.scope), site.declaration.span.start);
    let storage = if tu.current_function(env).is_some() { Storage::Automatic } else { Storage::Static };
    let variable = create(tu, None, tu.owner(env), ty, storage, pos);
    apply_specifiers(tu, variable, site, None)?;
    let value = init::default(tu, env, ty, pos)?;
    set_initializer(tu, variable, value);
    Ok(variable)
}

/// `None` for a parameter, and for a variable that is not defined.
pub(crate) fn initializer<'a>(tu: &mut Tu<'a>, variable: VariableId) -> Sem<Option<&'a Expr<'a>>> {
    let cxx::Variable { initializer, ty, pos, .. } = tu.variables[variable];
    let Some(site) = tu.variable_info.get(variable).and_then(|info| info.site).filter(|_| initializer.is_none()) else {
        return Ok(initializer);
    };
    tu.memoized(
        Boundary::Instantiation,
        variable,
        pos,
        |tu| &mut tu.variable_info[variable].initializer,
        |tu| {
            let env = Env::at(site.scope);
            let analyse = |tu: &mut Tu<'a>| init::from_syntax(tu, env, ty, initializer_at(site), pos);
            let initialize = |tu: &mut Tu<'a>| crate::warn::initializer(tu, (env, pos), analyse);
            let value = point::declaring(tu, point::of_site(tu, site), initialize)?;
            set_initializer(tu, variable, value);
            Ok(Some(value))
        },
    )
}

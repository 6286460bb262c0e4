//! Classes [class]. Completing one works out only its bases: each member waits until its name is looked up.

pub(crate) mod access;
pub(crate) mod fields;
mod friends;
pub(crate) mod hierarchy;
mod virtuals;

pub(crate) use fields::fields;
pub(crate) use hierarchy::has_virtual_bases;
pub(crate) use virtuals::{inherited as inherited_virtuals, is_polymorphic, is_virtual, overrides, virtual_functions};

use crate::lookup::{self, Want};
use crate::memo::Boundary;
use crate::point::{Point, completeness};
use crate::prelude::*;
use crate::template::{self, dependence, pack};
use crate::{attribute, expr, parsing, point, site, special, stmt, verify};
use syntax::outline::ClassOutline;

#[derive(Clone, Copy)]
pub(crate) struct Definition<'a> {
    pub spec: &'a ast::ClassSpec<'a>,
    pub outline: &'a ClassOutline,
    pub scope: ScopeId,
}

/// Where a class's definition is to be found.
#[derive(Clone, Copy, Default)]
pub(crate) enum Source<'a> {
    /// Among this scope's declarations of its name.
    Named(ScopeId),
    Specifier(ScopeId, &'a ast::ClassSpec<'a>),
    /// By choosing among its template's specialisations.
    #[default]
    Instance,
}

/// What an anonymous struct or union is the type of.
#[derive(Clone, Copy)]
pub(crate) enum Holder {
    Field(FieldId),
    Variable(VariableId),
}

#[derive(Clone, Copy)]
pub(crate) enum Completion {
    Defined,
    Undefined,
    /// Its definition comes after the point.
    Later(Pos),
}

#[derive(Default)]
pub(crate) struct Info<'a> {
    pub source: Source<'a>,
    pub completion: Memo<Completion>,
    pub definition: Option<Definition<'a>>,
    /// Where it is defined or instantiated.
    pub point: Point<'a>,
    /// See [`point::newest`].
    pub newest: Pos,
    /// Before this place, something may have seen it incomplete.
    pub doubtful_until: Pos,
    /// What the parameters of the template or partial specialisation that it is instantiated from stand for.
    pub bound: Option<Args>,
    /// For each base, whether the template's definition could not see into it.
    pub dependent_bases: &'a [bool],
    /// The ways that lead to its bases, all of which a walk of the hierarchy takes.
    base_paths: usize,
    /// No other file can name it.
    pub is_internal: bool,
    pub holder: Option<Holder>,
    /// It replaces the class's own, and leaves the size as it is.
    pub typedef_alignment: Option<u64>,
    pub closure: Option<Box<expr::lambda::Closure<'a>>>,
    pub conversions: Option<&'a [Overload]>,
    pub special: special::State<'a>,
    fields: Memo<&'a [FieldId]>,
    virtual_functions: Memo<&'a [FunctionId]>,
    is_polymorphic: Option<bool>,
}

pub(crate) fn create<'a>(tu: &mut Tu<'a>, name: Option<Name>, parent: Parent, pos: Pos, source: Source<'a>) -> ClassId {
    let id = tu.classes.next_id();
    let ty = tu.intern_type(TypeKind::Class(id));
    tu.classes.push(cxx::Class {
        name,
        parent,
        pos,
        ty,
        instance: None,
        is_union: false,
        is_final: false,
        is_closure: false,
        bases: &[],
        fields: &[],
        layout: None,
        destructor: None,
        is_passed_by_address: false,
        inheritance: None,
    });
    let is_internal = crate::function::is_internal(tu, parent);
    let newest = if let Parent::Class(outer) = parent { tu.class_info[outer].newest.max(pos) } else { pos };
    tu.class_info.push(Info { source, is_internal, newest, point: point::current(tu), ..Info::default() })
}

/// The class called `name` in `home`.
pub(crate) fn named(tu: &mut Tu, home: ScopeId, name: Name, is_union: bool, pos: Pos) -> Type {
    if let Some(&known) = tu.names.tags.get(&(home, name)) {
        return known;
    }
    let first = site::entries(tu, home, name).first().map_or(pos, |entry| entry.pos.min(pos));
    let class = create(tu, Some(name), tu.scopes[home].owner, first, Source::Named(home));
    tu.classes[class].is_union = is_union;
    let ty = tu.classes[class].ty;
    tu.names.tags.insert((home, name), ty);
    if matches!(tu.scopes[home].kind, ScopeKind::Block) {
        lookup::declare(tu, home, name, pos, Entity::Type(ty));
    }
    ty
}

/// The block, class or namespace that gets what is declared in `scope`.
pub(crate) fn declaring_scope(tu: &Tu, scope: ScopeId) -> ScopeId {
    let declares = |kind| matches!(kind, ScopeKind::Block | ScopeKind::Class(_) | ScopeKind::Namespace(_));
    tu.enclosing(scope).find(|(_, scope)| declares(scope.kind)).map_or(ScopeId::GLOBAL, |(id, _)| id)
}

pub(crate) fn of_specifier<'a>(tu: &mut Tu<'a>, env: Env, spec: &'a ast::ClassSpec<'a>) -> Sem<Type> {
    let (home, is_union) = (declaring_scope(tu, env.scope), spec.key == ast::ClassKey::Union);
    let Some(path) = spec.name else { return Ok(unnamed(tu, home, spec)) };
    let Some(name) = path.identifier() else {
        let ty = lookup::type_named(tu, env, path, Want::Type)?;
        // A local class's member class is defined in the block.
        if let (Some(class), Some(_), ScopeKind::Block) = (tu.class_of(ty), spec.body, tu.scopes[home].kind)
            && let Source::Named(outer) = tu.class_info[class].source
        {
            define_locally(tu, class, outer, spec)?;
        }
        return Ok(ty);
    };
    if spec.body.is_some() {
        let ty = named(tu, home, name, is_union, spec.pos);
        if let (Some(class), ScopeKind::Block) = (tu.class_of(ty), tu.scopes[home].kind) {
            define_locally(tu, class, home, spec)?;
        }
        return Ok(ty);
    }
    match lookup::path(tu, env, path, Want::Type)? {
        Some(entity) => {
            lookup::type_of(tu, env, entity, &path.last).and_then(|ty| verify::expr::elaborated(tu, spec.pos, ty))
        }
        None => {
            let is_home = |kind| matches!(kind, ScopeKind::Block | ScopeKind::Namespace(_));
            let home = tu.enclosing(home).find(|(_, scope)| is_home(scope.kind)).map_or(home, |(id, _)| id);
            Ok(named(tu, home, name, is_union, spec.pos))
        }
    }
}

fn define_locally<'a>(tu: &mut Tu<'a>, class: ClassId, home: ScopeId, spec: &'a ast::ClassSpec<'a>) -> Sem<()> {
    match tu.class_info[class].source {
        Source::Specifier(_, known) if known.pos == spec.pos => Ok(()),
        Source::Specifier(..) => fail!(tu, spec.pos, "{} is defined twice", class),
        _ => {
            tu.class_info[class].source = Source::Specifier(home, spec);
            tu.class_info[class].completion = Memo::Unasked;
            tu.classes[class].pos = spec.pos;
            complete(tu, class, spec.pos)
        }
    }
}

pub(crate) fn unnamed<'a>(tu: &mut Tu<'a>, home: ScopeId, spec: &'a ast::ClassSpec<'a>) -> Type {
    if let Some(&known) = tu.names.unnamed_types.get(&(home, spec.pos)) {
        return known;
    }
    let class = create(tu, None, tu.scopes[home].owner, spec.pos, Source::Specifier(home, spec));
    tu.classes[class].is_union = spec.key == ast::ClassKey::Union;
    let ty = tu.classes[class].ty;
    tu.names.unnamed_types.insert((home, spec.pos), ty);
    ty
}

pub(crate) fn outline<'a>(tu: &Tu<'a>, class: ClassId) -> Option<&'a ClassOutline> {
    tu.class_info[class].definition.map(|definition| definition.outline)
}

/// Not a typedef name for linkage.
pub(crate) fn written_name(tu: &Tu, class: ClassId) -> Option<Name> {
    lookup::identifier(&tu.class_info[class].definition?.spec.name?.last)
}

/// The scope of a class's members. It is there before the bases are.
pub(crate) fn scope(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<ScopeId> {
    if tu.class_info[class].definition.is_none() {
        begin(tu, class, pos)?;
    }
    match (tu.class_info[class].definition, &tu.class_info[class].closure) {
        (Some(definition), _) => Ok(definition.scope),
        (None, Some(closure)) => Ok(closure.scope),
        (None, None) => fail!(tu, pos, "the type {} is incomplete", class),
    }
}

#[inline]
pub(crate) fn complete(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    begin(tu, class, pos)?;
    completeness::require_whole(tu, class, pos)
}

/// Like [`complete`], but the class may still be being defined. Its members before the result are declared.
#[inline]
pub(crate) fn declared_so_far(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<Pos> {
    begin(tu, class, pos)?;
    completeness::require_bases(tu, class, pos)
}

/// Whether the class is defined at least as far as its bases, for rules that do without an incomplete class.
pub(crate) fn has_bases(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<bool> {
    Ok(point::tentatively(tu, true, |tu| declared_so_far(tu, class, pos)).probe()?.is_some())
}

/// Whether the class is complete, for rules that do without an incomplete one.
pub(crate) fn is_complete(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<bool> {
    Ok(point::tentatively(tu, true, |tu| complete(tu, class, pos)).probe()?.is_some())
}

#[inline]
fn begin(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    if matches!(tu.class_info[class].completion, Memo::Done(Completion::Defined)) {
        Ok(())
    } else {
        begin_anew(tu, class, pos)
    }
}

fn begin_anew(tu: &mut Tu, class: ClassId, pos: Pos) -> Sem<()> {
    if matches!(tu.class_info[class].completion, Memo::Running) && tu.class_info[class].definition.is_some() {
        completeness::require_bases(tu, class, pos)?;
    }
    let completion = tu.memoized(
        Boundary::Instantiation,
        class,
        pos,
        |tu| &mut tu.class_info[class].completion,
        |tu| {
            let Some((parent, spec)) = find_definition(tu, class, pos)? else { return Ok(Completion::Undefined) };
            if !completeness::has_begun(tu, class, spec.pos, pos) {
                return Ok(Completion::Later(spec.pos));
            }
            let point = match spec.name {
                None if matches!(tu.scopes[parent].kind, ScopeKind::Block) => tu.class_info[class].point,
                None => point::of_declaration(tu, parent, spec.pos),
                Some(_) => point::of_definition(tu, parent, spec.pos),
            };
            point::declaring(tu, point, |tu| define(tu, class, parent, spec))?;
            if !tu.is_system(spec.pos) {
                tu.unchecked_classes.push((class, pos));
            }
            Ok(Completion::Defined)
        },
    )?;
    match completion {
        Completion::Defined => {
            completeness::note_defined(tu, class);
            Ok(())
        }
        Completion::Undefined => fail!(tu, pos, "the type {} is incomplete", class),
        Completion::Later(defined) => {
            tu.class_info[class].completion = Memo::Unasked;
            Err(completeness::refuse_early(tu, class, defined, pos))
        }
    }
}

fn find_definition<'a>(tu: &mut Tu<'a>, class: ClassId, pos: Pos) -> Sem<Option<(ScopeId, &'a ast::ClassSpec<'a>)>> {
    let home = match (tu.class_info[class].source, tu.classes[class].instance) {
        (Source::Specifier(scope, spec), _) => return Ok(Some((scope, spec))),
        (Source::Named(home), _) => home,
        (Source::Instance, None) => return Ok(None),
        (Source::Instance, Some(instance)) => {
            let Some(chosen) = template::specialization::choose(tu, instance, pos)? else { return Ok(None) };
            tu.class_info[class].bound = chosen.bound;
            return Ok(chosen.site.class_spec().filter(|spec| spec.body.is_some()).map(|spec| (chosen.scope, spec)));
        }
    };
    let name = tu.classes[class].name.unwrap_or(sym::EMPTY);
    let defines =
        |entry: &Entry| matches!(entry.kind, EntryKind::Class | EntryKind::ClassSpecialization) && entry.is_definition;
    let inside = site::entries(tu, home, name).iter().find(|entry| defines(entry));
    // A member of a class template may be explicitly specialised outside it.
    if inside.is_none() || tu.scopes[home].in_template {
        let outside = site::out_of_line(tu, tu.scopes[home].owner, name)?.iter().find(|(entry, _)| defines(entry));
        if let Some((_, site)) = outside {
            return Ok(site.class_spec().map(|spec| (site.scope, spec)));
        }
    }
    let Some(&Entry { key: Some(key), pos, .. }) = inside else { return Ok(None) };
    verify::declaration(tu, pos, |tu| verify::class::is_defined_once(tu, home, name, pos));
    Ok(match parsing::type_specifier(tu, home, key)? {
        ast::TypeSpec::Class(spec) => Some((home, with_earlier_attributes(tu, home, name, spec)?)),
        _ => None,
    })
}

/// An attribute such as `packed` holds for the definition if any declaration before it has it.
fn with_earlier_attributes<'a>(
    tu: &mut Tu<'a>,
    home: ScopeId,
    name: Name,
    mut spec: &'a ast::ClassSpec<'a>,
) -> Sem<&'a ast::ClassSpec<'a>> {
    for entry in site::entries(tu, home, name).iter().filter(|entry| entry.kind == EntryKind::Class) {
        if let Some(key) = entry.key.filter(|&key| key < spec.pos && key + 1 < entry.pos)
            && let ast::TypeSpec::Class(earlier) = parsing::type_specifier(tu, home, key)?
        {
            spec = tu.alloc(ast::ClassSpec {
                attributes: tu.list(&[earlier.attributes, spec.attributes].concat()),
                ..*spec
            });
        }
    }
    Ok(spec)
}

/// Gives the class its members' scope, in `parent`, and its bases.
pub(crate) fn define<'a>(tu: &mut Tu<'a>, class: ClassId, parent: ScopeId, spec: &'a ast::ClassSpec<'a>) -> Sem<()> {
    let Some(open) = spec.body else { return Ok(()) };
    tu.class_info[class].point = point::current(tu);
    let outline = parsing::class_outline(tu, spec, open);
    let scope = tu.new_scope(parent, ScopeKind::Class(class));
    tu.class_info[class].definition = Some(Definition { spec, outline, scope });
    let declared = &mut tu.classes[class];
    (declared.is_union, declared.is_final, declared.pos) = (spec.key == ast::ClassKey::Union, spec.is_final, spec.pos);
    let Some(first_base) = spec.bases else { return Ok(()) };
    point::at(tu, point::inside(tu, class, spec.pos), |tu| add_bases(tu, class, parent, spec, first_base))
}

fn add_bases<'a>(tu: &mut Tu<'a>, class: ClassId, parent: ScopeId, spec: &ast::ClassSpec, first_base: Pos) -> Sem<()> {
    let (mut bases, mut dependent) = (Vec::new(), Vec::new());
    // The members are not visible yet, but the class's access rights apply.
    let env = Env::at(tu.new_scope(parent, ScopeKind::Context));
    tu.scopes[env.scope].owner = Parent::Class(class);
    for base in parsing::bases(tu, parent, first_base)? {
        let (pos, was_dependent) = (base.path.span.start, dependence::was_dependent(tu, parent, base.path.span));
        if was_dependent && tu.scopes[parent].is_dependent {
            continue;
        }
        let access = match base.access {
            Some(sym::PRIVATE) => Access::Private,
            Some(sym::PROTECTED) => Access::Protected,
            None if spec.key == ast::ClassKey::Class => Access::Private,
            _ => Access::Public,
        };
        pack::for_each(tu, env, base.expansion, pos, |tu, env, _| {
            // Access may come from a base that is named later.
            let mut named = |env| lookup::type_named(tu, env, base.path, Want::Type);
            let ty = named(env).probe()?.map_or_else(|| named(env.without_access_checks()), Ok)?;
            match tu.class_of(ty) {
                _ if tu.is_dependent(ty) => {}
                None => return fail!(tu, pos, "the base {} is not a class", ty),
                Some(class) => {
                    complete(tu, class, pos)?;
                    bases.push(cxx::Base { class, is_virtual: base.is_virtual, access });
                    dependent.push(was_dependent);
                }
            }
            Ok(())
        })?;
    }
    const MOST_BASE_PATHS: usize = 1 << 16;
    tu.class_info[class].base_paths = bases.iter().map(|base| 1 + tu.class_info[base.class].base_paths).sum();
    if tu.class_info[class].base_paths > MOST_BASE_PATHS {
        return over_limit!(
            tu,
            spec.pos,
            "{} has more direct and indirect bases than the limit of {}",
            class,
            MOST_BASE_PATHS
        );
    }
    tu.classes[class].bases = tu.list(&bases);
    tu.class_info[class].dependent_bases = tu.list(&dependent);
    Ok(())
}

/// The alignment that the class's own attributes ask for.
pub(crate) fn alignment(tu: &mut Tu, class: ClassId) -> Sem<Option<u64>> {
    let Some(definition) = tu.class_info[class].definition else { return Ok(None) };
    point::at(tu, tu.class_info[class].point, |tu| {
        attribute::alignment(tu, Env::at(definition.scope), definition.spec.attributes)
    })
}

pub(crate) fn has_attribute(tu: &Tu, class: ClassId, name: &str) -> bool {
    let definition = tu.class_info[class].definition;
    definition.is_some_and(|definition| attribute::find(tu, definition.spec.attributes, name).is_some())
}

fn check_definition(tu: &mut Tu, class: ClassId) -> Sem<()> {
    let Some(Definition { outline, scope, .. }) = tu.class_info[class].definition else { return Ok(()) };
    for &item in &outline.static_asserts {
        stmt::declaration::assertion_item(tu, scope, &outline.items[item])?;
    }
    crate::warn::note_class(tu, class);
    verify::class::definition(tu, class)
}

/// Checks the `static_assert`s and the other rules of the classes completed since the last call, but for those in system headers.
pub(crate) fn check_assertions(tu: &mut Tu) -> Vec<Fail> {
    let mut failures = Vec::new();
    while let Some((class, pos)) = tu.unchecked_classes.pop() {
        if let Err(fail) = check_definition(tu, class) {
            let is_instantiated = tu.class_info[class].definition.is_some_and(|it| tu.scopes[it.scope].in_template);
            let context = is_instantiated.then(|| problem!(tu, pos, "in {}, required here", class));
            failures.push(context.map_or(fail, |context| tu.with_context(fail, context)));
        }
    }
    failures
}

//! Name lookup [basic.lookup]. A use sees what is declared before its own tokens, whenever it is checked.

pub(crate) mod adl;
pub(crate) mod home;
pub(crate) mod member;
pub(crate) mod namespace;
mod unqualified;

pub(crate) use unqualified::{
    declare, declared_in, forget, is_bound, local, non_member_functions, template_parameter, unqualified,
};

use crate::prelude::*;
use crate::{class, enumeration, expr, template};
use base::HashMap;

#[derive(Default)]
pub(crate) struct State<'a> {
    /// What blocks and enumerations declare. The flag marks a class or an enumeration, which other names may hide.
    locals: HashMap<(ScopeId, Name, bool), (Pos, Entity<'a>)>,
    /// A namespace's or a block's using-directives.
    directives: HashMap<ScopeId, Vec<(Pos, NamespaceId)>>,
    /// What each entry declares, by its position.
    pub declared: HashMap<(ScopeId, Pos), Memo<Option<Entity<'a>>>>,
    /// What a name's first so many entries come to, by the first one's position.
    merged: HashMap<(ScopeId, Pos, u32, Want), Option<member::Member<'a>>>,
    members: HashMap<(ClassId, Name, Want), Option<member::Member<'a>>>,
    /// The definition of the host function that a stand-in is for, by which it may be a friend.
    pub host_functions: HashMap<FunctionId, (Name, Site<'a>)>,
    /// Classes and enumerations by name.
    pub tags: HashMap<(ScopeId, Name), Type>,
    /// Unnamed classes and enumerations, by the position of their key.
    pub unnamed_types: HashMap<(ScopeId, Pos), Type>,
    associated: HashMap<Type, &'a [Parent]>,
    /// Where the names of a namespace's structured binding are, by its position.
    pub binding_scopes: HashMap<Pos, ScopeId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Want {
    Any,
    /// Types and their templates.
    Type,
    /// What may come before `::`.
    Qualifier,
    Namespace,
}

impl Want {
    fn accepts(self, tu: &Tu, entity: Entity) -> bool {
        let is_type = match entity {
            Entity::Namespace(_) => return self != Want::Type,
            Entity::Template(id) => matches!(tu.templates[id].kind, TemplateKind::Class | TemplateKind::Alias),
            Entity::Type(_) | Entity::AlignedType(..) | Entity::Injected(_) | Entity::DependentTemplate(_) => true,
            Entity::ArgumentPack(..) | Entity::Dependent(_) => true,
            _ => false,
        };
        self == Want::Any || is_type && self != Want::Namespace
    }
}

/// What a qualifier names.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Context {
    Namespace(NamespaceId),
    Type(Type),
}

pub(crate) fn identifier(segment: &ast::Segment) -> Option<Name> {
    match segment.id {
        ast::Id::Identifier(name) => Some(name),
        _ => None,
    }
}

/// The name under which what the segment names is filed.
pub(crate) fn key(segment: &ast::Segment) -> Name {
    match segment.id {
        ast::Id::Identifier(name) | ast::Id::Operator(name) => name,
        ast::Id::Conversion(_) => sym::CONVERSION,
        ast::Id::Destructor(_) => sym::DESTRUCTOR,
        ast::Id::Decltype(_) => sym::DECLTYPE,
    }
}

/// What the path's last segment names, without its template arguments.
pub(crate) fn path<'a>(tu: &mut Tu<'a>, env: Env, path: &ast::Path<'a>, want: Want) -> Sem<Option<Entity<'a>>> {
    let context = qualifier(tu, env, path, None)?;
    segment(tu, env, context, &path.last, want)
}

/// Like [`path`], but the name must be declared.
pub(crate) fn require<'a>(tu: &mut Tu<'a>, env: Env, path: &ast::Path<'a>, want: Want) -> Sem<Entity<'a>> {
    let context = qualifier(tu, env, path, None)?;
    require_segment(tu, env, context, &path.last, want)
}

pub(crate) fn require_segment<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    context: Option<Context>,
    last: &ast::Segment<'a>,
    want: Want,
) -> Sem<Entity<'a>> {
    match segment(tu, env, context, last, want)? {
        Some(entity) => Ok(entity),
        None => crate::errors::note_unknown_name(tu, env, context, key(last), last.pos),
    }
}

pub(crate) fn undeclared<T>(tu: &mut Tu, context: Option<Context>, name: Name, pos: Pos) -> Sem<T> {
    match context {
        None => fail!(tu, pos, "{} is undeclared", name),
        Some(Context::Namespace(NamespaceId::GLOBAL)) => fail!(tu, pos, "the global namespace has no member {}", name),
        Some(Context::Namespace(namespace)) => {
            fail!(tu, pos, "{} has no member {}", Parent::Namespace(namespace), name)
        }
        Some(Context::Type(ty)) => fail!(tu, pos, "{} has no member {}", ty, name),
    }
}

pub(crate) fn segment<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    context: Option<Context>,
    segment: &ast::Segment<'a>,
    want: Want,
) -> Sem<Option<Entity<'a>>> {
    if let ast::Id::Decltype(operand) = segment.id {
        return Ok(Some(Entity::Type(expr::decltype(tu, env, operand)?.0)));
    }
    match context {
        Some(context) => in_context(tu, env, context, key(segment), segment.pos, want),
        None => unqualified(tu, env.scope, key(segment), segment.pos, want),
    }
}

pub(crate) fn in_context<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    context: Context,
    name: Name,
    pos: Pos,
    want: Want,
) -> Sem<Option<Entity<'a>>> {
    let ty = match context {
        Context::Namespace(namespace) => {
            return namespace::qualified(tu, namespace, name, namespace::horizon(tu, env.scope, pos), want);
        }
        Context::Type(ty) => ty,
    };
    match tu.kind(ty) {
        _ if tu.is_dependent(ty) => Ok(Some(Entity::Dependent(ty.unqualified()))),
        TypeKind::Class(class) => {
            let Some(found) = member::find(tu, class, name, pos, want)? else { return Ok(None) };
            class::access::check(tu, env, found.home, found.access, name, pos)?;
            let may_substitute = env.unevaluated && tu.scopes[env.scope].in_template;
            let is_checked = may_substitute
                || matches!(found.entity, Entity::Field(_) | Entity::Functions(_))
                    && found.home != Some(class)
                    && crate::verify::applies(tu, pos);
            if let Some(home) = found.home.filter(|&home| is_checked && !class::access::reaches(tu, env, class, home)) {
                return fail!(tu, pos, "{} is a member of {}, which is an inaccessible base of {}", name, home, class);
            }
            Ok(Some(found.entity))
        }
        TypeKind::Enum(id) => Ok(enumeration::enumerator(tu, id, name)),
        _ => fail!(tu, pos, "{} is not a class, so it has no member {}", ty, name),
    }
}

/// After `object.`, the qualifier's first name is looked for in the object's class first.
pub(crate) fn qualifier<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    path: &ast::Path<'a>,
    object: Option<ClassId>,
) -> Sem<Option<Context>> {
    let mut context = path.global.then_some(Context::Namespace(NamespaceId::GLOBAL));
    for part in path.qualifier {
        let in_object = match (context, object) {
            (None, Some(class)) => member::find(tu, class, key(part), part.pos, Want::Type).probe()?.flatten(),
            _ => None,
        };
        let entity = match in_object {
            Some(found) => found.entity,
            None => require_segment(tu, env, context, part, Want::Qualifier)?,
        };
        context = Some(match entity {
            Entity::Namespace(namespace) => Context::Namespace(namespace),
            _ => Context::Type(type_of(tu, env, entity, part)?),
        });
    }
    Ok(context)
}

/// The type that a path names.
pub(crate) fn type_named<'a>(tu: &mut Tu<'a>, env: Env, path: &ast::Path<'a>, want: Want) -> Sem<Type> {
    let entity = require(tu, env, path, want)?;
    type_of(tu, env, entity, &path.last)
}

/// The type that `entity` gives with the segment's template arguments.
pub(crate) fn type_of<'a>(tu: &mut Tu<'a>, env: Env, entity: Entity<'a>, segment: &ast::Segment<'a>) -> Sem<Type> {
    let (name, pos) = (key(segment), segment.pos);
    let Some(arguments) = segment.arguments else {
        return match entity {
            Entity::Type(ty) | Entity::AlignedType(ty, _) => Ok(ty),
            Entity::Injected(class) => Ok(tu.classes[class].ty),
            Entity::Dependent(qualifier) => Ok(tu.intern_type(TypeKind::DependentMember(qualifier, name, None))),
            Entity::Template(_) | Entity::DependentTemplate(_) => fail!(tu, pos, "{} needs template arguments", name),
            Entity::ArgumentPack(..) => fail!(tu, pos, "the pack {} is not expanded", name),
            _ => fail!(tu, pos, "{} is not a type", name),
        };
    };
    let written = template::arguments::written(tu, env, arguments)?;
    let kind = match entity {
        Entity::Template(template) => {
            let point = template::point_of_use(tu, env, template, segment);
            return crate::point::at(tu, point, |tu| template::type_instance(tu, env, template, written, pos));
        }
        Entity::Injected(class) if let Some(instance) = tu.classes[class].instance => {
            return template::type_instance(tu, env, instance.template, written, pos);
        }
        Entity::DependentTemplate(template) => {
            TypeKind::Specialization(template, template::arguments::unconverted(tu, env, written)?)
        }
        Entity::Dependent(qualifier) => {
            TypeKind::DependentMember(qualifier, name, Some(template::arguments::unconverted(tu, env, written)?))
        }
        _ => return fail!(tu, pos, "{} is not a template", name),
    };
    Ok(tu.intern_type(kind))
}

/// A member of `std` that the language itself refers to.
pub(crate) fn in_std<'a>(tu: &mut Tu<'a>, name: &str) -> Sem<Option<Entity<'a>>> {
    match namespace::qualified(tu, NamespaceId::GLOBAL, sym::STD, Pos::MAX, Want::Namespace)? {
        Some(Entity::Namespace(std)) => namespace::qualified(tu, std, tu.intern(name), Pos::MAX, Want::Any),
        _ => Ok(None),
    }
}

/// What two declarations found together come to. `None` if they conflict.
fn merge<'a>(tu: &Tu<'a>, first: Entity<'a>, second: Entity<'a>) -> Option<Entity<'a>> {
    let template_of = |class: ClassId| tu.classes[class].instance.map(|instance| instance.template);
    let is_same = match (first, second) {
        (Entity::Functions(first), Entity::Functions(second)) => {
            return Some(Entity::Functions(merge_overloads(tu, first, second)));
        }
        (Entity::Namespace(a), Entity::Namespace(b)) => a == b,
        (Entity::Type(a) | Entity::AlignedType(a, _), Entity::Type(b) | Entity::AlignedType(b, _)) => a == b,
        (Entity::Injected(a), Entity::Injected(b)) => {
            a == b || template_of(a).is_some() && template_of(a) == template_of(b)
        }
        (Entity::Injected(class), Entity::Type(ty)) | (Entity::Type(ty), Entity::Injected(class)) => {
            tu.classes[class].ty == ty
        }
        (Entity::Template(a), Entity::Template(b)) => a == b,
        (Entity::Variable(a), Entity::Variable(b)) => {
            a == b || [a, b].iter().all(|&variable| tu.variables[variable].flags.contains(cxx::VariableFlags::EXTERN_C))
        }
        (Entity::Field(a), Entity::Field(b)) => a == b,
        (Entity::Value(a), Entity::Value(b)) => a == b,
        _ => false,
    };
    is_same.then_some(first)
}

pub(crate) fn merge_overloads<'a>(tu: &Tu<'a>, first: &'a [Overload], second: &'a [Overload]) -> &'a [Overload] {
    if first.is_empty() {
        return second;
    }
    let is_new = |overload: &&Overload| first.iter().all(|known| known.callable != overload.callable);
    let added: SmallVec<[Overload; 8]> = second.iter().filter(is_new).copied().collect();
    if added.is_empty() { first } else { tu.list(&[first, &added].concat()) }
}

/// Adds what another scope declares to what has been found.
fn accumulate<'a>(
    tu: &mut Tu<'a>,
    found: &mut Option<Entity<'a>>,
    other: Option<Entity<'a>>,
    name: Name,
    pos: Pos,
) -> Sem<()> {
    *found = match (*found, other) {
        (Some(first), Some(second)) => match merge(tu, first, second) {
            None => return fail!(tu, pos, "the name {} is ambiguous", name),
            merged => merged,
        },
        (first, second) => first.or(second),
    };
    Ok(())
}

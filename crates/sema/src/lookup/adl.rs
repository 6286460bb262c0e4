//! Argument-dependent lookup [basic.lookup.argdep].

use super::{Want, home, merge_overloads, namespace};
use crate::prelude::*;
use crate::template::dependence;
use crate::{class, point, site};

/// The functions called `name` in the arguments' namespaces and among their classes' friends, added to `found`.
/// `span` holds the call: only if it is dependent does it see what is declared after it [temp.dep.candidate].
pub(crate) fn functions<'a>(
    tu: &mut Tu<'a>,
    env: Env,
    name: Name,
    arguments: &[Operand<'a>],
    span: ast::Span,
    found: &'a [Overload],
) -> Sem<&'a [Overload]> {
    search(tu, name, arguments, span.start, found, &|tu| dependence::was_dependent(tu, env.scope, span))
}

/// For a call that the language makes by itself, such as of `begin`.
pub(crate) fn everywhere<'a>(tu: &mut Tu<'a>, name: Name, arguments: &[Operand<'a>], pos: Pos) -> Sem<&'a [Overload]> {
    search(tu, name, arguments, pos, &[], &|_| true)
}

fn search<'a>(
    tu: &mut Tu<'a>,
    name: Name,
    arguments: &[Operand<'a>],
    pos: Pos,
    mut found: &'a [Overload],
    is_dependent: &dyn Fn(&Tu) -> bool,
) -> Sem<&'a [Overload]> {
    let mut places: SmallVec<[Parent; 16]> = SmallVec::new();
    for &argument in arguments {
        for ty in argument_types(tu, argument)? {
            for &place in associated(tu, ty, pos)? {
                if !places.contains(&place) {
                    places.push(place);
                }
            }
        }
    }
    let mut sees_all = None;
    for place in places {
        let more = match place {
            Parent::Namespace(namespace) => {
                let is_late =
                    declares_after(tu, namespace, name, pos) && *sees_all.get_or_insert_with(|| is_dependent(tu));
                let before = if is_late { horizon(tu, namespace, name, arguments, pos) } else { pos };
                in_namespace(tu, namespace, name, before)?
            }
            Parent::Class(class) => friends(tu, class, name, pos)?,
            Parent::Function(_) => &[],
        };
        found = merge_overloads(tu, found, more);
    }
    Ok(found)
}

/// How far a dependent call at `pos` sees the namespace's functions.
fn horizon(tu: &mut Tu, namespace: NamespaceId, name: Name, arguments: &[Operand], pos: Pos) -> Pos {
    let before = point::horizon(tu, pos);
    if before != Pos::MAX && declares_after(tu, namespace, name, before) {
        point::refuse(tu, pos, point::newest_among(tu, arguments));
    }
    before
}

fn in_namespace<'a>(tu: &mut Tu<'a>, namespace: NamespaceId, name: Name, before: Pos) -> Sem<&'a [Overload]> {
    let skimmed = namespace::outline(tu, namespace);
    let entries = skimmed.names.get(name);
    let mut found: &[Overload] = &[];
    if entries.iter().any(|entry| matches!(entry.kind, EntryKind::Function | EntryKind::Using))
        && let Some(member) = home::find(tu, ScopeId::of_namespace(namespace), entries, before, before, Want::Any)?
        && let Entity::Functions(overloads) = member.entity
    {
        found = overloads;
    }
    for child in &skimmed.inline_children {
        let more = in_namespace(tu, NamespaceId::new(child.index()), name, before)?;
        found = merge_overloads(tu, found, more);
    }
    Ok(found)
}

fn declares_after(tu: &Tu, namespace: NamespaceId, name: Name, pos: Pos) -> bool {
    let skimmed = namespace::outline(tu, namespace);
    skimmed.names.get(name).last().is_some_and(|entry| entry.declarator.end > pos)
        || skimmed.inline_children.iter().any(|child| declares_after(tu, NamespaceId::new(child.index()), name, pos))
}

fn friends<'a>(tu: &mut Tu<'a>, class: ClassId, name: Name, pos: Pos) -> Sem<&'a [Overload]> {
    let Some(definition) = tu.class_info[class].definition else { return Ok(&[]) };
    let mut found: &[Overload] = &[];
    for entry in definition.outline.friends.get(name) {
        if entry.kind != EntryKind::Function || entry.qualifier.is_some() {
            continue;
        }
        let flags = site::item(tu, definition.scope, entry).flags;
        let only_announces = !entry.is_definition && !flags.intersects(ItemFlags::DEFAULTED | ItemFlags::DELETED);
        // The namespace may declare the function later.
        let namespace = tu.enclosing_namespace(Parent::Class(class));
        let later = if only_announces { in_namespace(tu, namespace, name, Pos::MAX)? } else { &[] };
        let declared = if home::is_being_declared(tu, definition.scope, entry) {
            None
        } else {
            home::declare(tu, definition.scope, entry, pos)?
        };
        let Some(Entity::Functions(own @ [friend])) = declared else { continue };
        let same: SmallVec<[Overload; 2]> =
            later.iter().copied().filter(|other| may_be_same(tu, friend.callable, other.callable)).collect();
        found = merge_overloads(tu, found, if same.is_empty() { own } else { tu.list(&same) });
    }
    if name == sym::OP_EQ {
        let implied = crate::special::compare::implied_equality(tu, class, true)?;
        found = merge_overloads(tu, found, implied);
    }
    Ok(found)
}

/// Two templates are taken for the same without comparing them.
fn may_be_same(tu: &Tu, friend: Callable, other: Callable) -> bool {
    match (friend, other) {
        (Callable::Function(a), Callable::Function(b)) => {
            tu.signature_of(a).parameters == tu.signature_of(b).parameters
        }
        (a, b) => matches!((a, b), (Callable::Template(_), Callable::Template(_))),
    }
}

fn argument_types(tu: &mut Tu, argument: Operand) -> Sem<SmallVec<[Type; 1]>> {
    let Operand::Overloads(set) = argument else {
        return Ok(argument.as_expr().map(|expr| expr.ty.unqualified()).into_iter().collect());
    };
    let mut types: SmallVec<_> =
        set.explicit.into_iter().flatten().filter_map(|argument| argument.as_type(tu)).collect();
    for overload in set.overloads {
        types.extend(match overload.callable {
            Callable::Function(function) => Some(tu.functions[function].ty),
            Callable::Template(template) => crate::template::function::pattern(tu, template).probe()?,
        });
    }
    Ok(types)
}

/// A type's associated classes, and its associated namespaces without the inline ones.
fn associated<'a>(tu: &mut Tu<'a>, ty: Type, pos: Pos) -> Sem<&'a [Parent]> {
    if let Some(&known) = tu.names.associated.get(&ty) {
        return Ok(known);
    }
    let work = |tu: &mut Tu<'a>| {
        let mut places = Places { found: Vec::new(), seen: base::HashSet::default(), pos };
        places.add_type(tu, ty).map(|()| tu.list(&places.found))
    };
    tu.cached(work, |tu, places| _ = tu.names.associated.insert(ty, places))
}

struct Places {
    found: Vec<Parent>,
    seen: base::HashSet<Type>,
    pos: Pos,
}

impl Places {
    fn add(&mut self, place: Parent) {
        if !self.found.contains(&place) {
            self.found.push(place);
        }
    }

    fn add_namespace_of(&mut self, tu: &Tu, parent: Parent) {
        let outermost = namespace::inline_ancestors(tu, tu.enclosing_namespace(parent)).last();
        outermost.into_iter().for_each(|namespace| self.add(Parent::Namespace(namespace)));
    }

    fn add_class(&mut self, tu: &Tu, class: ClassId) {
        if class::outline(tu, class).is_some_and(|outline| !outline.friends.is_empty()) {
            self.add(Parent::Class(class));
        }
    }

    /// For something that is a member of `parent`.
    fn add_parent(&mut self, tu: &Tu, parent: Parent) {
        if let Parent::Class(class) = parent {
            self.add_class(tu, class);
        }
        self.add_namespace_of(tu, parent);
    }

    fn add_hierarchy(&mut self, tu: &Tu, class: ClassId) {
        self.add_class(tu, class);
        self.add_namespace_of(tu, tu.classes[class].parent);
        tu.classes[class].bases.iter().for_each(|base| self.add_hierarchy(tu, base.class));
    }

    fn add_type(&mut self, tu: &mut Tu, ty: Type) -> Sem<()> {
        if !self.seen.insert(ty.unqualified()) {
            return Ok(());
        }
        match tu.kind(ty) {
            TypeKind::Class(class) => {
                // Real compilers instantiate the class for this too, but cannot fail on one that is never defined.
                if class::has_bases(tu, class, self.pos)? {
                    self.add_hierarchy(tu, class);
                }
                self.add_parent(tu, tu.classes[class].parent);
                tu.classes[class].instance.map_or(Ok(()), |instance| self.add_args(tu, instance.args))
            }
            TypeKind::Enum(id) => {
                self.add_parent(tu, tu.enums[id].parent);
                Ok(())
            }
            TypeKind::Pointer(inner) | TypeKind::Array(inner, _) => self.add_type(tu, inner),
            TypeKind::LvalueReference(inner) | TypeKind::RvalueReference(inner) => self.add_type(tu, inner),
            TypeKind::MemberPointer { class, member } => {
                [class, member].iter().try_for_each(|&ty| self.add_type(tu, ty))
            }
            TypeKind::Function(signature) => {
                signature.parameters.iter().chain([&signature.result]).try_for_each(|&ty| self.add_type(tu, ty))
            }
            _ => Ok(()),
        }
    }

    fn add_args(&mut self, tu: &mut Tu, args: Args) -> Sem<()> {
        for &arg in tu.args(args) {
            match arg {
                Arg::Type(ty) => self.add_type(tu, ty)?,
                Arg::Pack(elements) => self.add_args(tu, elements)?,
                Arg::Template(template) => self.add_parent(tu, tu.templates[template].parent),
                _ => {}
            }
        }
        Ok(())
    }
}

//! Member access control [class.access].

use super::hierarchy;
use crate::lookup::home;
use crate::prelude::*;
use crate::{site, types};
use syntax::outline::Item;

pub(crate) fn check(tu: &mut Tu, env: Env, home: Option<ClassId>, access: Access, name: Name, pos: Pos) -> Sem<()> {
    match home {
        Some(class) if !allows(tu, env, class, access) => {
            let level = if access == Access::Private { "private" } else { "protected" };
            fail!(tu, pos, "{} is a {} member of {}", name, level, class)
        }
        _ => Ok(()),
    }
}

/// A protected member of an object is for the members and friends of that object's class and its bases [class.protected].
pub(crate) fn check_object(
    tu: &mut Tu,
    env: Env,
    object: ClassId,
    home: Option<ClassId>,
    access: Access,
    name: Name,
    pos: Pos,
) -> Sem<()> {
    fn is_open(tu: &mut Tu, user: &User, class: ClassId, home: ClassId) -> bool {
        (class == home || hierarchy::has_base(tu, class, home))
            && (user.is_privileged(tu, class)
                || tu.classes[class].bases.iter().any(|base| is_open(tu, user, base.class, home)))
    }
    let Some(home) = home.filter(|_| access == Access::Protected && !env.ignores_access) else {
        return Ok(());
    };
    let user = User::at(tu, env);
    if is_open(tu, &user, object, home) {
        Ok(())
    } else {
        fail!(tu, pos, "{} is a protected member of {}, and is not accessible through a {}", name, home, object)
    }
}

pub(crate) fn allows(tu: &mut Tu, env: Env, class: ClassId, access: Access) -> bool {
    if access == Access::Public || env.ignores_access {
        return true;
    }
    let user = User::at(tu, env);
    if user.is_privileged(tu, class) || matches!(tu.class_info[class].holder, Some(super::Holder::Field(_))) {
        return true;
    }
    // A friend of a derived class may use the protected members too. A deduction guide's stand-in class has no bases.
    let is_stand_in = |tu: &Tu, inner: ClassId| tu.class_of(tu.classes[inner].ty) != Some(inner);
    access == Access::Protected
        && (user.classes.iter().any(|&inner| hierarchy::has_base(tu, inner, class) || is_stand_in(tu, inner))
            || tu.classes.ids().any(|derived| {
                has_friends(tu, derived) && hierarchy::has_base(tu, derived, class) && user.is_privileged(tu, derived)
            }))
}

/// Whether `base` is `derived` or an accessible base of it.
pub(crate) fn reaches(tu: &mut Tu, env: Env, derived: ClassId, base: ClassId) -> bool {
    derived == base
        || tu.classes[derived]
            .bases
            .iter()
            .any(|next| reaches(tu, env, next.class, base) && allows(tu, env, derived, next.access))
}

fn has_friends(tu: &Tu, class: ClassId) -> bool {
    super::outline(tu, class)
        .is_some_and(|outline| outline.items.iter().any(|(_, item)| item.flags.contains(ItemFlags::FRIEND)))
}

/// The declarations around a use.
#[derive(Default)]
struct User {
    classes: SmallVec<[ClassId; 4]>,
    functions: SmallVec<[FunctionId; 2]>,
    /// Of the templates whose arguments are being substituted, and of the host functions around a device lambda.
    templates: SmallVec<[Name; 4]>,
}

impl User {
    fn at(tu: &Tu, env: Env) -> User {
        let mut user = User::default();
        for (_, scope) in tu.enclosing(env.scope) {
            if let ScopeKind::Template { template: Some(template), .. } = scope.kind {
                user.templates.push(tu.templates[template].name);
            }
            match scope.owner {
                Parent::Class(inner) if !user.classes.contains(&inner) => user.classes.push(inner),
                Parent::Function(function) if !user.functions.contains(&function) => {
                    user.functions.push(function);
                    user.templates.extend_from_slice(tu.names.host_functions.get(&function).unwrap_or(&&[][..]));
                }
                _ => {}
            }
        }
        user
    }

    fn is_privileged(&self, tu: &mut Tu, class: ClassId) -> bool {
        if self.classes.contains(&class) {
            return true;
        }
        let Some(super::Definition { outline, scope, .. }) = tu.class_info[class].definition else { return false };
        outline.items.iter().filter(|(_, item)| item.flags.contains(ItemFlags::FRIEND)).any(|(id, item)| match outline
            .items
            .entries_of(id)
        {
            entries @ [Entry { kind: EntryKind::Function | EntryKind::FunctionSpecialization, .. }, ..] => {
                entries.iter().any(|entry| self.is_function(tu, scope, entry))
            }
            entries => self.is_class(tu, scope, item, entries.first().map(|entry| entry.name)),
        })
    }

    /// A template goes by its name alone, and so does whatever cannot be worked out yet.
    fn is_function<'a>(&self, tu: &mut Tu<'a>, scope: ScopeId, friend: &'a Entry) -> bool {
        self.templates.contains(&friend.name)
            || self.functions.iter().any(|&own| {
                tu.functions[own].name == friend.name
                    && (friend.is_template
                        || friend.qualifier.is_some()
                        || tu.functions[own].instance.is_some()
                        || home::is_being_declared(tu, scope, friend)
                        || home::declare(tu, scope, friend, friend.pos)
                            .ok()
                            .flatten()
                            .and_then(|entity| entity.functions().next())
                            .is_none_or(|declared| {
                                tu.signature_of(declared).parameters == tu.signature_of(own).parameters
                            }))
            })
    }

    fn is_class(&self, tu: &mut Tu, scope: ScopeId, item: &Item, name: Option<Name>) -> bool {
        let has_key =
            (item.head..item.span.end).any(|pos| matches!(tu.token(pos).text, sym::CLASS | sym::STRUCT | sym::UNION));
        let has_name =
            |name| self.templates.contains(&name) || self.classes.iter().any(|&own| tu.classes[own].name == Some(name));
        let is_parameter = |name| crate::lookup::template_parameter(tu, scope, name, item.head).is_some();
        if name.is_some_and(|name| has_key && !has_name(name) && !is_parameter(name)) {
            return false;
        }
        // A plain `friend class X;` need not find X, and the name has matched.
        let is_spelled_out = !has_key || tu.token(item.span.end - 2).kind != syntax::TokenKind::Identifier;
        if item.flags.contains(ItemFlags::TEMPLATE) || !is_spelled_out || tu.scopes[scope].is_dependent {
            return true;
        }
        let specs =
            site::parse_item(tu, scope, item).ok().and_then(|declaration| Site::new(scope, declaration, 0).specs());
        let named = specs.and_then(|specs| types::of_specs(tu, Env::at(scope).without_access_checks(), specs).ok());
        named.is_none_or(|ty| {
            let is_being_matched = tu
                .class_of(ty)
                .and_then(|class| tu.classes[class].name)
                .is_some_and(|name| self.classes.is_empty() && self.templates.contains(&name));
            is_being_matched || self.classes.iter().any(|&own| tu.classes[own].ty == ty.unqualified())
        })
    }
}

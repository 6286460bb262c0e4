//! Member access control [class.access].
//!
//! Friends are recognised by name, without analysing their declarations. So an overload or a specialisation that is no
//! friend may get a friend's access, but a friend is never refused.

use super::hierarchy;
use crate::prelude::*;

pub(crate) fn check(tu: &mut Tu, env: Env, home: Option<ClassId>, access: Access, name: Name, pos: Pos) -> Sem<()> {
    match home {
        Some(class) if !allows(tu, env, class, access) => {
            let level = if access == Access::Private { "private" } else { "protected" };
            fail!(tu, pos, "{} is a {} member of {}", name, level, class)
        }
        _ => Ok(()),
    }
}

pub(crate) fn allows(tu: &Tu, env: Env, class: ClassId, access: Access) -> bool {
    if access == Access::Public || tu.names.ignores_access > 0 {
        return true;
    }
    let mut names: SmallVec<[Name; 8]> = SmallVec::new();
    let mut classes: SmallVec<[ClassId; 4]> = SmallVec::new();
    for (_, scope) in tu.enclosing(env.scope) {
        if let ScopeKind::Template { template: Some(template), .. } = scope.kind {
            names.push(tu.templates[template].name);
        }
        match scope.owner {
            Parent::Class(inner) if !classes.contains(&inner) => classes.push(inner),
            Parent::Function(function) => names.push(tu.functions[function].name),
            _ => {}
        }
    }
    names.extend(classes.iter().filter_map(|&inner| tu.classes[inner].name));
    let is_privileged = |target: ClassId| classes.contains(&target) || befriends(tu, target, &names);
    if is_privileged(class) || matches!(tu.class_info[class].holder, Some(super::Holder::Field(_))) {
        return true;
    }
    // A friend of a derived class may use the protected members too, and the object's class is not known here.
    access == Access::Protected
        && (classes.iter().any(|&inner| hierarchy::has_base(tu, inner, class))
            || is_friend_of_derived(tu, class, &names))
}

/// Whether `base` is `derived` or an accessible base of it.
pub(crate) fn reaches(tu: &Tu, env: Env, derived: ClassId, base: ClassId) -> bool {
    let leads_there = |next: &cxx::Base| reaches(tu, env, next.class, base) && allows(tu, env, derived, next.access);
    derived == base || tu.classes[derived].bases.iter().any(leads_there)
}

fn is_friend_of_derived(tu: &Tu, base: ClassId, names: &[Name]) -> bool {
    !names.is_empty()
        && tu.classes.ids().any(|derived| befriends(tu, derived, names) && hierarchy::has_base(tu, derived, base))
}

fn befriends(tu: &Tu, class: ClassId, names: &[Name]) -> bool {
    let Some(outline) = super::outline(tu, class).filter(|_| !names.is_empty()) else { return false };
    outline.items.iter().filter(|(_, item)| item.flags.contains(ItemFlags::FRIEND)).any(|(id, item)| {
        match outline.items.entries_of(id) {
            // `friend T;` may name any class.
            [] => true,
            entries => entries.iter().any(|entry| {
                names.contains(&entry.name) || entry.kind != EntryKind::Function && !has_class_key(tu, item)
            }),
        }
    })
}

fn has_class_key(tu: &Tu, item: &syntax::outline::Item) -> bool {
    (item.head..item.span.end).any(|pos| matches!(tu.token(pos).text, sym::CLASS | sym::STRUCT | sym::UNION))
}

/// Runs `check` with access control off, as for the arguments of an explicit instantiation.
pub(crate) fn ignoring<'a, T>(tu: &mut Tu<'a>, check: impl FnOnce(&mut Tu<'a>) -> T) -> T {
    tu.names.ignores_access += 1;
    let result = check(tu);
    tu.names.ignores_access -= 1;
    result
}

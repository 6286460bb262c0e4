//! Member access control [class.access].

use super::friends::User;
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

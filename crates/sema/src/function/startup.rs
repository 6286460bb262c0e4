//! What happens before `main` [basic.start.dynamic]. Only `--default-device` lets a kernel call `main`, and since a device
//! has no start-up, that call stands in for it.

use crate::prelude::*;
use crate::{attribute, expr, function, namespace, reach};
use cxx::{Root, Storage};

/// That of a `constructor` function which names none. Variables have it too.
const DEFAULT_PRIORITY: i128 = 65535;

/// The statements of `main`, with the initialisation before them and the implied `return` after.
pub(super) fn around<'a>(tu: &mut Tu<'a>, env: Env, written: &[Stmt<'a>], pos: Pos) -> Sem<&'a [Stmt<'a>]> {
    let (outline, mut steps) = (tu.outline, Vec::new());
    for (id, item) in outline.items.iter() {
        let defines = |entry: &Entry| entry.kind != EntryKind::Class && entry.is_definition;
        if !item.flags.contains(ItemFlags::TEMPLATE)
            && !tu.is_system(item.head)
            && outline.items.entries_of(id).iter().any(defines)
        {
            let declared = namespace::declared(tu, id);
            for entity in if item.body.is_some() { declared.unwrap_or_default() } else { declared? } {
                steps.extend(
                    step(tu, env, entity, item.head)?.map(|(priority, kind)| (priority, Stmt { kind, pos: item.head })),
                );
            }
        }
    }
    steps.sort_by_key(|&(priority, _)| priority);
    let mut all: Vec<_> = steps.into_iter().map(|(_, statement)| statement).collect();
    all.extend(written);
    all.push(Stmt { kind: StmtKind::Return(Some(tu.int(0, Type::INT, pos))), pos });
    Ok(tu.list(&all))
}

fn step<'a>(tu: &mut Tu<'a>, env: Env, entity: Entity<'a>, pos: Pos) -> Sem<Option<(i128, StmtKind<'a>)>> {
    match entity {
        Entity::Variable(variable) if tu.variables[variable].storage == Storage::Static => {
            tu.variable_info[variable].is_initialized_by_main = true;
            Ok(Some((DEFAULT_PRIORITY, StmtKind::Declare(variable))))
        }
        Entity::Functions(&[Overload { callable: Callable::Function(function), .. }])
            if tu.function_info[function]
                .sites
                .iter()
                .any(|site| attribute::find(tu, site.attributes(), "constructor").is_some()) =>
        {
            let priority =
                function::attribute_values(tu, function, "constructor")?.and_then(|values| values.first().copied());
            let call = expr::call::finish(tu, env, function, None, &[], false, pos)?;
            Ok(Some((priority.unwrap_or(DEFAULT_PRIORITY), StmtKind::Expr(tu.discarded(call)))))
        }
        _ => Ok(None),
    }
}

/// A template's variable is initialised if any code uses it, even code that `main` never reaches. Making each a root
/// refuses those whose initialisers would have to run.
pub(crate) fn require_instantiated_variables(tu: &mut Tu) {
    reach::analyze_quietly(tu);
    for id in tu.variables.ids() {
        let (variable, info) = (&tu.variables[id], &tu.variable_info[id]);
        let is_instantiated = info.site.is_some_and(|site| tu.scopes[site.scope].in_template);
        if is_instantiated && info.is_addressed && variable.storage == Storage::Static && !tu.is_system(variable.pos) {
            reach::add_root(tu, Root::Variable(id));
        }
    }
}

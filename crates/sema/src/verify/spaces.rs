//! The memory spaces of variables.

use crate::prelude::*;
use crate::{attribute, function, special};
use ast::Specifiers;
use cxx::{AddressBase, Storage, VariableFlags};

const SPACES: [&str; 4] = ["shared", "constant", "managed", "device"];

/// The first memory space among the attributes.
fn space<'t>(tu: &Tu, attributes: impl IntoIterator<Item = &'t ast::Attribute>) -> Option<&'t ast::Attribute> {
    attributes.into_iter().find(|attribute| SPACES.contains(&tu.text(attribute.name)))
}

pub(crate) fn spelling(storage: Storage) -> &'static str {
    match storage {
        Storage::Shared => "__shared__",
        Storage::Constant => "__constant__",
        Storage::Managed => "__managed__",
        Storage::Device => "__device__",
        _ => "static",
    }
}

/// For a data member or a parameter, which lives wherever its object or its caller puts it.
pub(crate) fn ignored<'t>(tu: &mut Tu, attributes: impl IntoIterator<Item = &'t ast::Attribute>, what: &'static str) {
    if let Some(attribute) = space(tu, attributes) {
        warning!(Warning::IgnoredSpace, tu, attribute.pos, "__{}__ has no effect on {}", tu.text(attribute.name), what);
    }
}

pub(crate) fn bindings(tu: &mut Tu, site: Site) -> Sem<()> {
    let has_bindings = site.declarator().is_some_and(|(_, declarator)| !declarator.bindings.is_empty());
    match space(tu, site.attributes()).filter(|_| has_bindings) {
        Some(space) => fail!(tu, space.pos, "a structured binding cannot be __{}__", tu.text(space.name)),
        None => Ok(()),
    }
}

/// One declaration of a variable whose specifiers have been applied.
pub(crate) fn declaration(tu: &mut Tu, id: VariableId, site: Site) -> Sem<()> {
    let (cxx::Variable { storage, ty, pos, .. }, specifiers) = (tu.variables[id].clone(), site.specifiers());
    if matches!(storage, Storage::Automatic | Storage::Static | Storage::Thread) {
        return Ok(());
    }
    let has = |name| attribute::find(tu, site.attributes(), name).is_some();
    let (is_shared, is_managed) = (storage == Storage::Shared, storage == Storage::Managed);
    let is_initialized = site.declarator().is_some_and(|(_, declarator)| declarator.initializer.is_some());
    let refused = match () {
        () if has("shared") && has("constant") => {
            return fail!(tu, pos, "a variable cannot be both __shared__ and __constant__");
        }
        () if is_managed && (has("shared") || has("constant")) => "also be __shared__ or __constant__",
        () if specifiers.contains(Specifiers::THREAD_LOCAL) => "be thread-local",
        () if (is_shared || is_managed) && tu.is_reference(ty) => "be a reference",
        () if is_managed && ty.is_const() && !tu.scopes[site.scope].in_template => "be 'const'",
        () if is_shared && is_initialized => "have an initialiser",
        () if is_shared && !specifiers.contains(Specifiers::EXTERN) => {
            return super::variable::default_initialized(tu, Env::at(site.scope), ty, pos);
        }
        () => return Ok(()),
    };
    fail!(tu, pos, "the {} variable {} cannot {}", spelling(storage), id, refused)
}

/// Nothing runs on a device when a variable that is not automatic comes into being or dies. The variable's initialiser
/// has been checked, and its value asked for.
pub(crate) fn lifetime(tu: &mut Tu, id: VariableId) -> Sem<()> {
    let cxx::Variable { ty, pos, storage, flags, parent, initializer, value, .. } = tu.variables[id];
    let is_local = matches!(parent, Parent::Function(_));
    let is_hosts = storage == Storage::Static && (!is_local || tu.target.default_device);
    // nvcc skips the constructor and destructor of a block's `__shared__` variable, and kernels count on that.
    if is_hosts || storage == Storage::Shared && is_local || flags.contains(VariableFlags::UNDEFINED) {
        return Ok(());
    }
    let is_inert = |tu: &mut Tu| initializer.map_or(Ok(true), |initializer| does_nothing(tu, initializer));
    let is_object = tu.is_class(tu.innermost_element(ty));
    let refused = match () {
        () if !flags.contains(VariableFlags::CONSTEXPR) && destructor_acts(tu, ty, pos)? => {
            "have a destructor that does something"
        }
        () if storage == Storage::Shared && is_object && !is_inert(tu)? => "have a constructor that does something",
        () if is_local && storage != Storage::Static && value.is_none() && !is_inert(tu)? => {
            "have an initialiser that is no constant"
        }
        () if value.is_some_and(|value| holds_moving_address(tu, value)) => {
            "start with the address of a __shared__ or __managed__ variable, which is no constant"
        }
        () => return Ok(()),
    };
    fail!(tu, pos, "the {} variable {} cannot {}", spelling(storage), id, refused)
}

fn holds_moving_address(tu: &Tu, value: Const) -> bool {
    match value {
        Const::Address(cxx::Address { base: AddressBase::Variable(variable), .. }) => {
            matches!(tu.variables[*variable].storage, Storage::Shared | Storage::Managed)
        }
        Const::Aggregate(parts) => parts.iter().any(|&part| holds_moving_address(tu, part)),
        Const::Array { elements, filler } => elements.iter().chain(filler).any(|&it| holds_moving_address(tu, it)),
        Const::Union(_, &member) => holds_moving_address(tu, member),
        _ => false,
    }
}

/// Whether an initialiser leaves zeroed memory as it is.
pub(crate) fn does_nothing(tu: &mut Tu, initializer: &Expr) -> Sem<bool> {
    match initializer.kind {
        ExprKind::Uninitialized | ExprKind::Zero | ExprKind::Array { elements: [], filler: None } => Ok(true),
        ExprKind::Array { elements: [], filler: Some(filler) } => does_nothing(tu, filler),
        ExprKind::Construct { constructor, arguments: [], .. } => {
            let Some(body) = function::body(tu, constructor)? else { return Ok(false) };
            for member in body.initializers {
                if !does_nothing(tu, member.value)? {
                    return Ok(false);
                }
            }
            let is_dynamic = tu.class_of(initializer.ty).is_some_and(|class| tu.layout(class).is_dynamic);
            Ok(body.statements.is_empty() && !is_dynamic)
        }
        _ => Ok(false),
    }
}

fn destructor_acts(tu: &mut Tu, ty: Type, pos: Pos) -> Sem<bool> {
    let (Some(destructor), Some(class)) = (special::destructor(tu, ty, pos)?, tu.class_of(tu.innermost_element(ty)))
    else {
        return Ok(false);
    };
    let mut acts = function::body(tu, destructor)?.is_none_or(|body| !body.statements.is_empty());
    for part in if tu.classes[class].is_union { Vec::new() } else { special::part_classes(tu, class)? } {
        acts |= destructor_acts(tu, tu.classes[part].ty, pos)?;
    }
    Ok(acts)
}

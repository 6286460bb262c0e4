//! Texture and surface references.

use crate::attribute;
use crate::prelude::*;
use cxx::Handle;

/// How the variable holds its handle, if it is a reference. Toolkits have had none of their own since PTX 8.
pub(super) fn handle(tu: &Tu, variable: VariableId) -> Option<Handle> {
    let attributes = tu.class_info[tu.class_of(tu.variables[variable].ty)?].definition?.spec.attributes;
    let kinds = [
        ("device_builtin_texture_type", Handle::TextureReference),
        ("device_builtin_surface_type", Handle::SurfaceReference),
    ];
    let (_, kind) = kinds.into_iter().find(|(name, _)| attribute::find(tu, attributes, name).is_some())?;
    Some(if tu.target.ptx_version.0 >= 8 { Handle::Object } else { kind })
}

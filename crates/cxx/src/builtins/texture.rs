//! The operations that the first argument of `__nv_tex_surf_handler` spells: `__itex2DLayeredLod_sparse`,
//! `__surf1Dread_v2`. An `i` marks one on an object, and its absence one on a reference.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Geometry {
    Line,
    Plane,
    Volume,
    Cubemap,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureAction {
    Sample,
    /// By an integer index.
    Fetch,
    SampleLevel,
    SampleGradient,
    Gather,
    ReadSurface,
    WriteSurface,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Texture {
    pub action: TextureAction,
    pub geometry: Geometry,
    pub is_layered: bool,
    pub is_reference: bool,
    /// The last argument points to where it tells whether the texel is resident.
    pub is_sparse: bool,
    /// The first argument only tells the type that the texture stores.
    pub names_stored_type: bool,
}

impl Texture {
    pub fn named(name: &str) -> Option<Texture> {
        let mut words = name.strip_prefix("__")?.split('_');
        let first = words.next()?;
        let of_object = first.strip_prefix('i');
        let first = of_object.unwrap_or(first);
        let of_surface = first.strip_prefix("surf");
        let kind = of_surface.or(first.strip_prefix("tex"))?;
        let geometries =
            [("1D", Geometry::Line), ("2D", Geometry::Plane), ("3D", Geometry::Volume), ("Cubemap", Geometry::Cubemap)];
        let (rest, geometry) = geometries.into_iter().find_map(|(word, it)| Some((kind.strip_prefix(word)?, it)))?;
        let of_layers = rest.strip_prefix("Layered").filter(|_| geometry != Geometry::Volume);
        let action = match (of_surface.is_some(), of_layers.unwrap_or(rest)) {
            (true, "read") => TextureAction::ReadSurface,
            (true, "write") => TextureAction::WriteSurface,
            (false, "") => TextureAction::Sample,
            (false, "fetch") => TextureAction::Fetch,
            (false, "Lod") => TextureAction::SampleLevel,
            (false, "Grad") => TextureAction::SampleGradient,
            (false, "gather") => TextureAction::Gather,
            _ => return None,
        };
        let (is_reference, has_option) = (of_object.is_none(), |option| words.clone().any(|word| word == option));
        Some(Texture {
            action,
            geometry,
            is_layered: of_layers.is_some(),
            is_reference,
            is_sparse: has_option("sparse"),
            names_stored_type: has_option("rmnf") || is_reference && action == TextureAction::Gather,
        })
    }
}

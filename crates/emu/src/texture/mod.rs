#[derive(Default)] pub struct Textures; impl Textures { pub fn reserve(&self)->u64{0} }

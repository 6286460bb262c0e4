//! Where a class keeps its subobjects.

#[derive(Clone, Debug)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

//! PTX text and the fatbin container.

//! PTX text and the fatbin container.

pub mod fatbin;

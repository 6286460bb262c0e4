//! What passes need to know. Nothing here changes a body.

pub mod cost;
pub mod distance;
pub mod facts;
pub mod fold;
pub mod origins;

//! Untyped C++ trees, parsed on demand.

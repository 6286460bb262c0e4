//! Typed C++ trees to IR.

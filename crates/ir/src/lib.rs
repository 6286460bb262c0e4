//! The SSA intermediate representation and the libdevice reader.

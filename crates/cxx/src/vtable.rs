//! Virtual tables.
//!
//! Without virtual bases they are the Itanium ABI's. With them, each table is made for one complete class and one of
//! its subobjects under construction, so that every adjustment of `this` is a constant.

use crate::{ClassId, FunctionId, Program};

/// The bytes before the address point that hold the offset to the top and the (null) type information.
pub const VTABLE_HEADER: i64 = 16;

/// A place for one function pointer in a class's vtable. The class's primary base's slots come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The function that added the slot, whose return type it has.
    pub introducer: FunctionId,
    /// The last to override it among the class and its chain of primary bases.
    pub function: FunctionId,
    /// The second of a destructor's two slots.
    pub is_deleting: bool,
    /// `function` returns a pointer that this slot has to adjust, so that calls to it use a later one.
    pub is_superseded: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Vtables {
    /// One array of 8-byte entries that holds all the class's tables.
    pub entries: Vec<VtableEntry>,
    /// The vtable pointers that its constructors and destructors set, the class's own first.
    pub pointers: Vec<VtablePointer>,
    /// Indices into `entries`. The first `pointers.len()` are those pointers' values in a complete object.
    ///
    /// If the class has virtual bases, this is its table of tables: its base-object constructors and destructors take
    /// an array of the same shape (up to the parts for virtual bases) from the complete class, and use that instead.
    pub address_points: Vec<u32>,
    /// For each direct base that has virtual bases but is not virtual itself, by its index: where the part to pass it
    /// begins, in `address_points` or in the array that was passed.
    pub base_parts: Vec<(u32, u32)>,
    /// The same for the virtual bases that have virtual bases, in `address_points` only.
    pub virtual_base_parts: Vec<(ClassId, u32)>,
}

/// Where a vtable pointer is. The class's own pointer, once set, tells where the virtual base is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VtablePointer {
    pub virtual_base: Option<ClassId>,
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum VtableEntry {
    Integer(i64),
    Function(VirtualTarget),
    /// A pure or deleted function: a call traps.
    Missing,
}

/// A final overrider, with what a thunk has to do around it. A destructor is the complete-object one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VirtualTarget {
    pub function: FunctionId,
    /// Bytes to add to `this`.
    pub this_adjustment: i64,
    /// For a covariant result, which may be null: the indices of the direct bases to convert it to, one after another.
    pub result_path: Vec<u32>,
    /// For a deleting destructor, the function to call afterwards, as in [`crate::Delete`].
    pub deallocator: Option<FunctionId>,
}

impl Program<'_> {
    /// The index from the address point at which a virtual function is found, in an object of its own class. A deleting
    /// destructor is at the next index. The class's slots are known.
    pub fn slot_of(&self, function: FunctionId) -> Option<usize> {
        let slots = self.classes[self.class_of_method(function)?].layout.as_ref()?.slots.as_ref()?;
        slots.iter().position(|slot| slot.function == function && !slot.is_superseded)
    }
}

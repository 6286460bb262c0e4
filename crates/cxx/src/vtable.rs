//! Virtual tables.
//!
//! They have the layout of the Itanium ABI, sections 2.5 and 2.6. Each file has its own, and each is made for one complete
//! class, so their thunks adjust `this` by a constant. Only the thunks that other compilers' tables name read a vcall offset.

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
    /// The table of tables (VTT), as indices into `entries`. The base-object constructors and destructors of a class
    /// with virtual bases take an array of this shape, up to the parts for virtual bases, from the complete class.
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
    /// Its value in a complete object, as an index into the entries.
    pub address_point: u32,
    /// Its index in the table of tables, if its value depends on the complete class.
    pub listed_at: Option<u32>,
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
    /// After that, the vtable of `this` says how many more to add, this many bytes from its address point.
    pub vcall_offset: Option<i64>,
    /// For a covariant result, which may be null: the indices of the direct bases to convert it to, one after another.
    pub result_path: Vec<u32>,
    /// For a deleting destructor, the function to call afterwards, as in [`crate::Delete`].
    pub deallocator: Option<FunctionId>,
}

impl VirtualTarget {
    /// The function as it is.
    pub fn plain(function: FunctionId) -> VirtualTarget {
        VirtualTarget { function, this_adjustment: 0, vcall_offset: None, result_path: Vec::new(), deallocator: None }
    }
}

impl Program<'_> {
    /// The class that a function's result points or refers to.
    pub fn result_class(&self, function: FunctionId) -> Option<ClassId> {
        let result = self.signature_of(function).result;
        self.class_of(self.pointee(result).or(self.referent(result))?)
    }

    /// Where the class of a virtual function has the pointer through which that is called.
    pub fn table_offset_for(&self, function: FunctionId) -> u64 {
        self.class_of_method(function).map_or(0, |class| self.layout(class).table_offset)
    }

    /// The index from the address point at which a virtual function is found, in an object of its own class. A deleting
    /// destructor is at the next index. The class's slots are known.
    pub fn slot_of(&self, function: FunctionId) -> Option<usize> {
        let slots = self.classes[self.class_of_method(function)?].layout.as_ref()?.slots.as_ref()?;
        slots.iter().position(|slot| slot.function == function && !slot.is_superseded)
    }
}

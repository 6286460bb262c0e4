//! The rules of layout and mangling that changed from one release of a host compiler to the next.

use crate::{Dialect, HostAbi};

/// Which declarations of a constructor count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counted {
    All,
    /// Those that are neither defaulted nor deleted.
    Provided,
    ProvidedOrExplicit,
}

impl HostAbi {
    fn is_gcc_before_abi(&self, abi: u32) -> bool {
        self.is_gcc() && self.gcc_abi < abi
    }

    fn is_clang_before(&self, version: u32) -> bool {
        !self.is_gcc() && self.version < version
    }

    /// Whether `packed` on a class also packs its members that are no PODs.
    pub fn packs_every_member(&self) -> bool {
        self.is_clang_before(16)
    }

    /// Whether a defaulted special member keeps a class from being a POD for layout, as a provided one does.
    pub fn counts_defaulted_members(&self) -> bool {
        self.is_clang_before(16)
    }

    /// Those that keep a class from being a POD for layout.
    pub fn counted_constructors(&self, dialect: Dialect) -> Counted {
        if self.counts_defaulted_members() || self.is_gcc_before_abi(21) && dialect >= Dialect::Cxx20 {
            Counted::All
        } else if self.is_gcc() {
            Counted::ProvidedOrExplicit
        } else {
            Counted::Provided
        }
    }

    /// Whether a POD for layout may have default member initialisers.
    pub fn pods_have_initializers(&self, dialect: Dialect) -> bool {
        self.is_gcc_before_abi(17) && dialect >= Dialect::Cxx14
    }

    /// Whether a member's data reach over the whole of an empty virtual base, and not just over its parts.
    pub fn members_cover_empty_virtual_bases(&self) -> bool {
        self.is_gcc() && self.version < 12
    }

    /// Whether a member that ends in a bit-field may lose its last, partly used byte to the next.
    pub fn members_share_their_last_bits(&self) -> bool {
        self.is_gcc() && self.version == 12
    }

    /// Whether empty objects that differ only in their qualifiers may share an address.
    pub fn qualifiers_part_empty_objects(&self) -> bool {
        self.is_gcc_before_abi(19)
    }

    /// Whether a trivial special member can be `noexcept(false)`.
    pub fn trivial_members_may_throw(&self) -> bool {
        !self.is_gcc() || self.version >= 14
    }

    /// Whether a variable whose initialiser has a closure is a substitution in that closure's mangled name.
    pub fn substitutes_closure_owners(&self) -> bool {
        !self.is_gcc_before_abi(18)
    }

    /// Whether the `T::a` in `T::a::b` is a substitution.
    pub fn substitutes_dependent_prefixes(&self) -> bool {
        !self.is_clang_before(15)
    }
}

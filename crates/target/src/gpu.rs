//! GPU architectures.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ArchSuffix {
    #[default]
    None,
    /// `sm_100f`
    Family,
    /// `sm_90a`
    Specific,
}

/// A GPU architecture. It prints as the part after `sm_` or `compute_`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Arch {
    pub sm: u32,
    pub suffix: ArchSuffix,
}

impl Arch {
    pub const fn plain(sm: u32) -> Self {
        Arch { sm, suffix: ArchSuffix::None }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let suffix = match self.suffix {
            ArchSuffix::None => "",
            ArchSuffix::Family => "f",
            ArchSuffix::Specific => "a",
        };
        write!(f, "{}{suffix}", self.sm)
    }
}

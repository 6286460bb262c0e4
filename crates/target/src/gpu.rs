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

    /// Whether PTX for this architecture can be assembled for `gpu`.
    pub fn runs_on(self, gpu: Arch) -> bool {
        // sm_101 is the earlier name of sm_110.
        let family = |arch: Arch| if arch.sm == 101 { 11 } else { arch.sm / 10 };
        match self.suffix {
            ArchSuffix::None => self.sm <= gpu.sm,
            ArchSuffix::Family => self.sm <= gpu.sm && family(self) == family(gpu),
            ArchSuffix::Specific => self == gpu,
        }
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

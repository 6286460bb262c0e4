//! Every warning that warpcc gives, and what decides whether one is shown and whether it stops the build.

mod policy;
mod table;

pub use policy::{Action, Policy, Promotion};
pub use table::{FAMILIES, Warning};

/// The warnings that one name steers.
pub struct Family {
    /// Separated by spaces: its own, then those that other compilers have for it or for a group that it is in.
    names: &'static str,
    /// g++ and clang know its own name, so a flag with it is for host code too.
    pub is_of_cxx: bool,
    pub meaning: &'static str,
    pub members: &'static [Warning],
}

impl Family {
    pub fn name(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.names.split(' ')
    }
}

/// The first of these that turns a warning on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    Default,
    All,
    Extra,
    /// Only its own name or number.
    OnRequest,
}

/// The compiler under which the same code gets this warning too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Peer {
    /// By default.
    Nvcc,
    /// With `-Wall -Wextra`.
    Clang,
    None,
}

#[derive(Clone, Copy)]
pub struct Row {
    /// nvcc's number and its tag, which may be empty. nvcc reports all the code that such a warning is given for.
    pub number: Option<(u32, &'static str)>,
    pub tier: Tier,
    pub peer: Peer,
    /// It is given for text from the user's macros too. What is only odd may be right in one, which serves many places.
    pub sees_macros: bool,
}

impl Warning {
    pub fn family(self) -> &'static Family {
        FAMILIES.iter().find(|family| family.members.contains(&self)).expect("the table makes both")
    }

    pub fn number(self) -> Option<u32> {
        self.row().number.map(|(number, _)| number)
    }

    /// Those that have this number or tag under nvcc.
    pub fn numbered(key: &str) -> impl Iterator<Item = Warning> {
        let is_key = move |(number, tag): (u32, &str)| key.parse() == Ok(number) || !tag.is_empty() && tag == key;
        Warning::ALL.iter().copied().filter(move |warning| warning.row().number.is_some_and(is_key))
    }
}

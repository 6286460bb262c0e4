//! What each release of the CUDA toolkit can do.

use std::fmt;
use target::{Arch, ArchSuffix};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

impl Version {
    pub const OLDEST: Version = Version(11, 8);
    /// Installed when the user names none, and assumed when there is no toolkit.
    pub const DEFAULT: Version = Version(13, 0);
    const NEWEST_KNOWN: Version = Version(13, 5);

    /// Reads the `13.0` at the start of `text`.
    pub fn parse(text: &str) -> Option<Version> {
        let (major, rest) = text.split_once('.')?;
        let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
        Some(Version(major.parse().ok()?, minor.parse().ok()?))
    }

    pub fn ptx_version(self) -> (u32, u32) {
        match self.min(Version::NEWEST_KNOWN) {
            Version(..12, minor) => (7, minor),
            Version(12, minor @ ..6) => (8, minor),
            Version(12, minor) => (8, minor - 1),
            Version(_, minor) => (9, minor),
        }
    }

    pub fn default_arch(self) -> Arch {
        Arch::plain(if self < Version(13, 0) { 52 } else { 75 })
    }

    /// For when ptxas cannot be asked.
    pub fn archs(self) -> Vec<Arch> {
        let suffixes = [ArchSuffix::None, ArchSuffix::Family, ArchSuffix::Specific];
        let all = ARCHS.iter().flat_map(|row| row.0).flat_map(|&sm| suffixes.map(|suffix| Arch { sm, suffix }));
        let is_offered = |arch: &Arch| {
            releases(*arch).is_some_and(|(first, last)| first <= self && last.is_none_or(|last| self <= last))
        };
        all.filter(is_offered).collect()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

/// Architectures with the first supported release that has them, and the last unless they are current.
const ARCHS: &[(&[u32], Version, Option<Version>)] = &[
    (&[35, 37], Version(11, 8), Some(Version(11, 8))),
    (&[50, 52, 53, 60, 61, 62, 70, 72], Version(11, 8), Some(Version(12, 9))),
    (&[75, 80, 86, 87, 89, 90], Version(11, 8), None),
    (&[100, 120], Version(12, 8), None),
    (&[101], Version(12, 8), Some(Version(12, 9))),
    (&[103, 121], Version(12, 9), None),
    (&[88, 110], Version(13, 0), None),
    (&[107], Version(13, 5), None),
];

fn releases(arch: Arch) -> Option<(Version, Option<Version>)> {
    let &(_, first, last) = ARCHS.iter().find(|row| row.0.contains(&arch.sm))?;
    let suffix_since = match (arch.suffix, arch.sm) {
        (ArchSuffix::None, _) => first,
        (ArchSuffix::Specific, 90..) => Version(12, 0),
        (ArchSuffix::Family, 100..) => Version(12, 9),
        _ => return None,
    };
    Some((first.max(suffix_since), last))
}

/// Says which toolkits have `arch` and how to get one.
pub fn where_to_find(arch: Arch) -> String {
    let (range, install) = match releases(arch) {
        None => return "no toolkit that warpcc knows has it (--list-gpu-code lists this one's)".to_owned(),
        Some((first, None)) => (format!("{first} and later have"), first.max(Version::DEFAULT)),
        Some((first, Some(last))) if first == last => (format!("{first} has"), last),
        Some((first, Some(last))) => (format!("{first} to {last} have"), last),
    };
    format!("CUDA {range} it: run `warpcc toolkit install {install}` and pass the --cuda-path that it prints")
}

/// Reads the `90a` of `sm_90a`.
pub fn parse_arch(text: &str) -> Option<Arch> {
    let (digits, suffix) = match (text.strip_suffix('a'), text.strip_suffix('f')) {
        (Some(digits), _) => (digits, ArchSuffix::Specific),
        (_, Some(digits)) => (digits, ArchSuffix::Family),
        _ => (text, ArchSuffix::None),
    };
    digits.parse::<u16>().ok().map(|sm| Arch { sm: sm.into(), suffix })
}
